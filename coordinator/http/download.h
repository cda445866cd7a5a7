#ifndef LSW_COORDINATOR_HTTP_DOWNLOAD_H
#define LSW_COORDINATOR_HTTP_DOWNLOAD_H

/* A channel's bytes as they were written, a chunk at a time. Failures are kept in `db`. */

#include "coordinator/store/db.h"

enum {
    LSW_DOWNLOAD_CHUNK_BYTES = 128 << 10
};

typedef struct lsw_download lsw_download;

lsw_download *lsw_download_open(lsw_db *db, const lsw_body *body);
uint64_t lsw_download_size(const lsw_download *download);

/** Replaces what `chunk` holds. A damaged body fails before it gives its last chunk. */
void lsw_download_next(lsw_download *download, lsw_db *db, lsw_buffer *chunk);

/** Takes NULL too. */
void lsw_download_free(lsw_download *download);

#endif
