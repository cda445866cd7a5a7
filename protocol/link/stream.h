#ifndef LSW_PROTOCOL_LINK_STREAM_H
#define LSW_PROTOCOL_LINK_STREAM_H

/* One body on its way over a link. A sender may be ahead of its receiver by one window, so a slow
 * stream holds up no other. Daemons use transfer.h, which is built on this. */

#include "protocol/link/link.h"

enum {
    LSW_STREAM_WINDOW_BYTES = 2 << 20
};

/** Belongs to its user, who sets the first three fields and keeps it until it has `ended`. */
typedef struct lsw_stream {
    uint64_t number;
    bool sending;
    /** Runs when `pending` has left, `received` has grown or the stream has ended; or is NULL. */
    void (*on_change)(struct lsw_stream *stream);

    lsw_bytes pending;   /* borrowed until it is empty */
    lsw_buffer received; /* the user takes from it and frees it */
    bool ended;
    lsw_error outcome;

    lsw_link *link;
    size_t credit;
} lsw_stream;

/** On a link that is closing, the stream has ended on return. */
void lsw_stream_open(lsw_link *link, lsw_stream *stream);

/** Only while nothing is pending. */
void lsw_stream_send(lsw_stream *stream, lsw_bytes bytes);

/** Lets the sender replace `size` received bytes that have been dealt with. */
void lsw_stream_grant(lsw_stream *stream, size_t size);

/** Ends a stream that has not ended: whole if `why` is NULL, which only its sender may say. */
void lsw_stream_end(lsw_stream *stream, const lsw_error *why);

/** Delays the link's `on_close` until the matching release. */
void lsw_link_hold(lsw_link *link);
void lsw_link_release(lsw_link *link);

uv_loop_t *lsw_link_loop(const lsw_link *link);

#endif
