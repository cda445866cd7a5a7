#ifndef LSW_PROTOCOL_CHANNEL_STACK_H
#define LSW_PROTOCOL_CHANNEL_STACK_H

/* The stack buffers, compresses and hashes. Where stored bytes come from and go to is its backend's
 * business: a link for a client, the agent's folders for a worker. */

#include "protocol/message.h"

/** A `handle` starts as NULL, and is the backend's own state for one open channel. */
typedef struct lsw_stack_backend {
    /** Describes the channel of `entry`, and either appends all its stored bytes to `stored` or
     * sets `*handle`. */
    lsw_status (*open_reader)(void *context, lsw_entry *entry, lsw_buffer *stored, void **handle,
                              lsw_error *error);
    /** Gives exactly `size` more stored bytes. */
    lsw_status (*read)(void *context, void *handle, void *bytes, size_t size, lsw_error *error);
    lsw_status (*open_writer)(void *context, lsw_channel_ref channel, void **handle,
                              lsw_error *error);
    /** Takes the stored bytes of a body that is too large to be inline. */
    lsw_status (*write)(void *context, void *handle, lsw_bytes bytes, lsw_error *error);
    lsw_status (*commit)(void *context, void *handle, const lsw_entry *entry, lsw_error *error);
    /** Ends every channel that has a handle, committed or not. */
    void (*release)(void *context, void *handle);
    bool verifies_reads;
} lsw_stack_backend;

lsw_stack *lsw_stack_create(const lsw_stack_backend *backend, void *context);

/** Abandons the channels that are still open, popped ones too. */
void lsw_stack_free(lsw_stack *stack);

#endif
