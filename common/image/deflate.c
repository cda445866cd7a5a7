#include "common/image/deflate.h"

#include <assert.h>
#include <stdlib.h>
#define ZLIB_CONST
#include <zlib.h>

size_t lsw_deflate_runs(lsw_buffer *out, const void *bytes, size_t size, lsw_deflate_part part)
{
    assert(size <= INT32_MAX);
    z_stream stream = {.next_in = bytes, .avail_in = (uInt)size};
    int window = part == LSW_DEFLATE_WHOLE ? MAX_WBITS : -MAX_WBITS;
    if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, window, 8, Z_RLE) != Z_OK) {
        abort(); /* Only memory can run out. */
    }
    stream.avail_out = (uInt)deflateBound(&stream, size) + 16; /* room for a flush's marker */
    stream.next_out = lsw_buffer_extend(out, stream.avail_out);
    deflate(&stream, part == LSW_DEFLATE_MIDDLE ? Z_SYNC_FLUSH : Z_FINISH);
    assert(stream.avail_in == 0 && stream.avail_out > 0);
    out->size -= stream.avail_out;
    size_t written = stream.total_out;
    deflateEnd(&stream);
    return written;
}
