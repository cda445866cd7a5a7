#ifndef LSW_COMMON_IMAGE_DEFLATE_H
#define LSW_COMMON_IMAGE_DEFLATE_H

/* zlib for pixels that have been turned into differences. Those hold runs but few longer matches,
 * so searching for none is about three times as quick and no larger. */

#include "common/bytes.h"

typedef enum lsw_deflate_part {
    LSW_DEFLATE_WHOLE,  /* a zlib stream */
    LSW_DEFLATE_MIDDLE, /* bare blocks that others may follow */
    LSW_DEFLATE_LAST,   /* bare blocks that end a stream */
} lsw_deflate_part;

/** Appends fewer than 2 GiB in compressed form, and returns the size of that. */
size_t lsw_deflate_runs(lsw_buffer *out, const void *bytes, size_t size, lsw_deflate_part part);

#endif
