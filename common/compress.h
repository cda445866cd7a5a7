#ifndef LSW_COMMON_COMPRESS_H
#define LSW_COMMON_COMPRESS_H

/* Whole zlib streams in memory. */

#include "common/bytes.h"

/** zlib shrinks nothing by more than this, so a larger claim is refused before allocating. */
enum {
    LSW_ZLIB_MAX_RATIO = 1032
};

/** Appends a stream made at zlib's quickest level, and returns its size. */
size_t lsw_deflate(lsw_buffer *out, const void *bytes, size_t size);

/** True if `stream` is exactly one zlib stream of exactly `size` bytes. */
bool lsw_inflate(const void *stream, size_t stream_size, void *out, size_t size);

#endif
