#include "baker/output/description/pieces.h"

#include <stdlib.h>
#include <string.h>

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

typedef struct hashing {
    const lsw_view *parts;
    lsw_hash *hashes;
} hashing;

static void hash_part(void *context, size_t index)
{
    const hashing *work = context;
    work->hashes[index] = lsw_hash_of(work->parts[index].bytes, work->parts[index].size);
}

void lsw_pieces_add_whole(const lsw_view *parts, size_t count, lsw_pieces *pieces,
                          lsw_piece_uploads *uploads)
{
    hashing work = {parts, lsw_alloc(count, sizeof(lsw_hash))};
    lsw_parallel_for(0, count, hash_part, &work);
    for (size_t i = 0; i < count; i++) {
        lsw_guid name;
        memcpy(name.words, work.hashes[i].bytes, sizeof name.words);
        LSW_PUSH(pieces, name);
        uint32_t next = (uint32_t)uploads->hashes.count;
        uint32_t first = lsw_hash_table_add(&uploads->known,
                                            (uint64_t)name.words[0] << 32 | name.words[1], next);
        if (first == next || !lsw_hash_equal(&uploads->hashes.items[first], &work.hashes[i])) {
            LSW_PUSH(&uploads->uploads,
                     (lsw_upload){lsw_piece_channel(name), parts[i].bytes, .size = parts[i].size});
            LSW_PUSH(&uploads->hashes, work.hashes[i]);
        }
    }
    free(work.hashes);
}

void lsw_pieces_cut(const lsw_buffer *bytes, lsw_pieces *pieces, lsw_piece_uploads *uploads)
{
    uint64_t codes[256];
    for (size_t i = 0; i < LSW_COUNT(codes); i++) {
        codes[i] = lsw_mix(i + 1);
    }
    size_t stride = LEAST_STRIDE;
    while (bytes->size / stride > MOST_STRIDES) {
        stride *= 2;
    }
    LSW_LIST(lsw_view) parts = {0};
    for (size_t at = 0; at < bytes->size;) {
        size_t length = next_length(codes, bytes->bytes + at, bytes->size - at, stride);
        LSW_PUSH(&parts, (lsw_view){bytes->bytes + at, length});
        at += length;
    }
    lsw_pieces_add_whole(parts.items, parts.count, pieces, uploads);
    free(parts.items);
}

void lsw_piece_uploads_free(lsw_piece_uploads *uploads)
{
    free(uploads->uploads.items);
    free(uploads->hashes.items);
    lsw_hash_table_free(&uploads->known);
}
