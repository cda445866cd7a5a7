#include "baker/output/description/pieces.h"

#include "common/hash.h"
#include "common/parallel.h"

enum {
    LEAST_STRIDE = 8 << 10,
    MOST_STRIDES = 512,
    LONGEST_PIECE = 16, /* strides */
};

/* At least a stride, and on average two: up to where a hash of the last 64 bytes is small. */
static size_t next_length(const uint64_t codes[256], const uint8_t *bytes, size_t size,
                          size_t stride)
{
    const uint64_t small = UINT64_MAX / stride;
    const size_t end = LSW_MIN(size, LONGEST_PIECE * stride);
    uint64_t hash = 0;
    for (size_t i = stride - 64; i < end; i++) {
        hash = (hash << 1) + codes[bytes[i]];
        if (hash < small && i >= stride) {
            return i + 1;
        }
    }
    return end;
}

static void name_by_content(void *uploads, size_t index)
{
    lsw_upload *upload = (lsw_upload *)uploads + index;
    upload->channel = lsw_piece_channel(lsw_guid_of(upload->bytes, upload->size));
}

static void name_from(size_t first, lsw_pieces *pieces, lsw_uploads *uploads)
{
    lsw_parallel_for(0, uploads->count - first, name_by_content, &uploads->items[first]);
    for (size_t i = first; i < uploads->count; i++) {
        LSW_PUSH(pieces, uploads->items[i].channel.name.guid);
    }
}

void lsw_pieces_cut(const lsw_buffer *bytes, lsw_pieces *pieces, lsw_uploads *uploads)
{
    if (bytes->size == 0) {
        return;
    }
    uint64_t codes[256];
    for (size_t i = 0; i < LSW_COUNT(codes); i++) {
        codes[i] = lsw_mix(i + 1);
    }
    size_t stride = LEAST_STRIDE;
    while (bytes->size / stride > MOST_STRIDES) {
        stride *= 2;
    }
    size_t first = uploads->count;
    for (size_t at = 0; at < bytes->size;) {
        size_t length = next_length(codes, bytes->bytes + at, bytes->size - at, stride);
        LSW_PUSH(uploads, (lsw_upload){.bytes = bytes->bytes + at, .size = length});
        at += length;
    }
    name_from(first, pieces, uploads);
}

void lsw_pieces_add_whole(const lsw_view *parts, size_t count, lsw_pieces *pieces,
                          lsw_uploads *uploads)
{
    for (size_t i = 0; i < count; i++) {
        LSW_PUSH(uploads, (lsw_upload){.bytes = parts[i].bytes, .size = parts[i].size});
    }
    if (count > 0) {
        name_from(uploads->count - count, pieces, uploads);
    }
}
