#ifndef LSW_PROTOCOL_CODEC_FRAME_H
#define LSW_PROTOCOL_CODEC_FRAME_H

/* A frame is u32 payload size, u16 protocol version, u16 message type, and the payload. Every
 * version of the protocol keeps this header, so that any two can name their mismatch. */

#include "protocol/message.h"

enum {
    LSW_PROTOCOL_VERSION = 1,
    LSW_FRAME_HEADER_BYTES = 8,
};

/** Decodes the frame at the start of `input`. `*used` is 0 while it is incomplete; a bad header is
 * refused without waiting for the rest. */
lsw_status lsw_frame_decode(lsw_bytes input, lsw_arena *arena, lsw_message *message, size_t *used,
                            lsw_error *error);

/** Gathers the items of a message that is one list, such as RESULTS, straight into frames. Empty
 * when zeroed but for its type. */
typedef struct lsw_batch {
    lsw_message_type type;
    lsw_buffer frames;
    size_t open_at; /* where the last frame starts */
    uint32_t open_count;
} lsw_batch;

/** `frames` holds whole frames after each call; set its size to 0 once they are sent. */
void lsw_batch_add(lsw_batch *batch, const void *item);

/** As lsw_message_copy, for the one item of a message of `type`. */
void *lsw_batch_item_copy(lsw_message_type type, const void *item, lsw_arena *arena);

#endif
