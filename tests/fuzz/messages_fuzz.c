/* A type and a payload. Whatever decodes must encode to the same bytes. The types past the last
 * message stand for the parameters of a listed task, a key's line and a channel's name. */

#include <stdlib.h>
#include <string.h>

#include "protocol/codec/frame.h"
#include "protocol/command.h"
#include "protocol/link/address.h"
#include "protocol/link/key.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void try_message(unsigned type, lsw_bytes payload)
{
    lsw_error error;
    lsw_arena decoded = {0}, kept = {0};
    lsw_message message;
    if (lsw_message_decode(type, payload, &decoded, &message, &error) == LSW_OK) {
        message = lsw_message_copy(&message, &kept);
        lsw_arena_free(&decoded);
        lsw_buffer frame = {0};
        lsw_message_encode(&frame, &message);
        if (frame.size != LSW_FRAME_HEADER_BYTES + payload.count ||
            memcmp(frame.bytes + LSW_FRAME_HEADER_BYTES, payload.items, payload.count) != 0) {
            abort();
        }
        lsw_buffer_free(&frame);
    }
    lsw_arena_free(&decoded);
    lsw_arena_free(&kept);
}

static void try_others(lsw_bytes bytes)
{
    lsw_error error;
    lsw_command command;
    if (lsw_command_read(bytes.items, bytes.count, &command, &error) == LSW_OK) {
        lsw_command_free(&command);
    }
    char *text = memcpy(lsw_alloc(bytes.count + 1, 1), bytes.items, bytes.count);
    lsw_key_parse(text, &(lsw_key){0}, &error);
    lsw_channel_parse(text, &(lsw_channel_name){0}, &error);
    lsw_address_parse(text, &(lsw_address){0}, &error);
    free(text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size > 0 && data[0] < LSW_MESSAGE_COUNT) {
        try_message(data[0], (lsw_bytes){data + 1, size - 1});
    } else if (size > 0) {
        try_others((lsw_bytes){data + 1, size - 1});
    }
    return 0;
}
