/* Bands of rows are compressed apart, so that threads can share the work, and joined into one zlib
 * stream. */

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "common/image/deflate.h"
#include "common/image/write.h"
#include "common/memory.h"
#include "common/parallel.h"

#define ZLIB_HEADER "\x78\x01"

enum {
    BAND_ROWS = 64,
    FILTER_NONE = 0,
    FILTER_UP = 2,
};

typedef struct band {
    lsw_buffer packed;
    uLong checksum;
    size_t size;
} band;

typedef struct encoding {
    const lsw_bitmap *bitmap;
    band *bands;
} encoding;

static void pack_band(void *context, size_t index)
{
    const encoding *work = context;
    const lsw_bitmap *bitmap = work->bitmap;
    size_t stride = (size_t)bitmap->width * bitmap->channels;
    size_t first = index * BAND_ROWS;
    size_t end = LSW_MIN(first + BAND_ROWS, bitmap->height);
    band *result = &work->bands[index];
    result->size = (end - first) * (stride + 1);
    uint8_t *filtered = lsw_resize(NULL, result->size, 1);
    for (size_t y = first; y < end; y++) {
        const uint8_t *row = bitmap->pixels + y * stride;
        uint8_t *restrict out = filtered + (y - first) * (stride + 1);
        *out++ = FILTER_UP;
        if (y == 0) {
            memcpy(out, row, stride);
            continue;
        }
        const uint8_t *above = row - stride;
        for (size_t i = 0; i < stride; i++) {
            out[i] = (uint8_t)(row[i] - above[i]);
        }
    }
    result->checksum = adler32_z(1, filtered, result->size);
    lsw_deflate_runs(&result->packed, filtered, result->size,
                     end == bitmap->height ? LSW_DEFLATE_LAST : LSW_DEFLATE_MIDDLE);
    free(filtered);
}

static void put_big_endian(lsw_buffer *out, size_t value)
{
    lsw_put_u32(out, __builtin_bswap32((uint32_t)value));
}

static void put_chunk(lsw_buffer *out, const char *type, const lsw_buffer *content)
{
    put_big_endian(out, content->size);
    size_t start = out->size;
    lsw_put_bytes(out, type, 4);
    lsw_put_bytes(out, content->bytes, content->size);
    put_big_endian(out, crc32_z(0, out->bytes + start, out->size - start));
}

static void put_file(lsw_buffer *out, const lsw_bitmap *bitmap, const lsw_buffer *stream)
{
    static const uint8_t color_types[] = {[1] = 0, [2] = 4, [3] = 2, [4] = 6};
    assert(bitmap->channels < LSW_COUNT(color_types) && bitmap->width > 0 && bitmap->height > 0);
    lsw_put_bytes(out, "\x89PNG\r\n\x1A\n", 8);
    lsw_buffer chunk = {0};
    put_big_endian(&chunk, bitmap->width);
    put_big_endian(&chunk, bitmap->height);
    lsw_put_bytes(&chunk, (uint8_t[]){8, color_types[bitmap->channels], 0, 0, 0}, 5);
    put_chunk(out, "IHDR", &chunk);
    put_chunk(out, "IDAT", stream);
    lsw_buffer_free(&chunk);
    put_chunk(out, "IEND", &chunk);
}

void lsw_png_encode(const lsw_bitmap *bitmap, unsigned threads, lsw_buffer *out)
{
    size_t band_count = (bitmap->height + BAND_ROWS - 1) / BAND_ROWS;
    encoding work = {bitmap, lsw_alloc(band_count, sizeof(band))};
    lsw_parallel_for(threads, band_count, pack_band, &work);
    lsw_buffer stream = {0};
    lsw_put_bytes(&stream, ZLIB_HEADER, 2);
    uLong checksum = 1;
    for (size_t i = 0; i < band_count; i++) {
        band *next = &work.bands[i];
        lsw_put_bytes(&stream, next->packed.bytes, next->packed.size);
        checksum = adler32_combine(checksum, next->checksum, (z_off_t)next->size);
        lsw_buffer_free(&next->packed);
    }
    put_big_endian(&stream, checksum);
    put_file(out, bitmap, &stream);
    lsw_buffer_free(&stream);
    free(work.bands);
}

/* Each row, after its filter's byte, is one stored block. */
void lsw_png_store(const lsw_bitmap *bitmap, lsw_buffer *out)
{
    size_t stride = (size_t)bitmap->width * bitmap->channels;
    assert(stride < UINT16_MAX);
    lsw_buffer stream = {0};
    lsw_put_bytes(&stream, ZLIB_HEADER, 2);
    uLong checksum = 1;
    for (size_t y = 0; y < bitmap->height; y++) {
        lsw_put_u8(&stream, y + 1 == bitmap->height);
        lsw_put_bytes(&stream, (uint16_t[]){(uint16_t)(stride + 1), (uint16_t) ~(stride + 1)}, 4);
        lsw_put_u8(&stream, FILTER_NONE);
        lsw_put_bytes(&stream, bitmap->pixels + y * stride, stride);
        checksum = adler32_z(checksum, stream.bytes + stream.size - stride - 1, stride + 1);
    }
    put_big_endian(&stream, checksum);
    put_file(out, bitmap, &stream);
    lsw_buffer_free(&stream);
}

uint8_t lsw_srgb_encode(float linear)
{
    if (!(linear > 0.0031308F)) {
        return linear > 0 ? (uint8_t)lrintf(linear * 12.92F * 255) : 0;
    }
    return linear < 1 ? (uint8_t)lrintf((1.055F * powf(linear, 1 / 2.4F) - 0.055F) * 255) : 255;
}
