#ifndef LSW_PROTOCOL_LINK_TRANSFER_H
#define LSW_PROTOCOL_LINK_TRANSFER_H

/* Moves a body between a link and a disk under back-pressure, in bounded memory.
 *
 * `read`, `write` and `finish` run on libuv's thread pool, one call at a time and in order, so they
 * may block, and may open their file on first use. `done` runs on the loop, exactly once and last.
 * A failure on either side reaches both. A stream's number is that of the UPLOAD or DOWNLOAD that
 * began it; start the transfer within that message's callback. One stream more than
 * LSW_MAX_STREAMS, or a number in use, closes the link. */

#include "protocol/link/link.h"

typedef struct lsw_source {
    void *context;
    /** Fills up to `capacity` bytes; a `*size` below that ends the body. */
    lsw_status (*read)(void *context, void *bytes, size_t capacity, size_t *size, lsw_error *error);
    void (*done)(void *context, const lsw_error *outcome);
} lsw_source;

typedef struct lsw_sink {
    void *context;
    lsw_status (*write)(void *context, const void *bytes, size_t size, lsw_error *error);
    /** The body has come whole, with this hash and size: check, sync and rename here. */
    lsw_status (*finish)(void *context, const lsw_hash *hash, uint64_t size, lsw_error *error);
    void (*done)(void *context, const lsw_error *outcome);
} lsw_sink;

void lsw_transfer_send(lsw_link *link, uint64_t stream, lsw_source source);
void lsw_transfer_receive(lsw_link *link, uint64_t stream, lsw_sink sink);

/** Fails a stream that the peer asked for, without starting it. */
void lsw_transfer_refuse(lsw_link *link, uint64_t stream, const lsw_error *why);

#endif
