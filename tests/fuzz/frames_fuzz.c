/* Bytes arriving at a link that has streams open, as from a peer that holds the key. */

#include <stdlib.h>
#include <unistd.h>

#include "protocol/link/stream.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void echo(void *context, const lsw_message *message)
{
    lsw_link_send(*(lsw_link **)context, message);
}

static void on_close(void *context, const lsw_error *why)
{
    (void)why;
    *(lsw_link **)context = NULL;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int ends[2];
    uv_loop_t loop;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) != 0 ||
        uv_loop_init(&loop) != 0) {
        abort();
    }
    lsw_link *link =
        lsw_link_adopt(&loop, ends[0], (lsw_link_handler){&link, NULL, echo, on_close});
    /* Numbered as in the seed. */
    lsw_stream streams[] = {{.number = 14}, {.number = 15, .sending = true}, {.number = 17}};
    for (size_t i = 0; i < LSW_COUNT(streams); i++) {
        lsw_stream_open(link, &streams[i]);
    }
    lsw_stream_send(&streams[1], (lsw_bytes){data, size});
    /* The input's own length decides where the reads cut it. */
    for (size_t at = 0, piece = size / (1 + size % 5) + 1; at < size && link != NULL; at += piece) {
        send(ends[1], data + at, LSW_MIN(piece, size - at), MSG_NOSIGNAL);
        uv_run(&loop, UV_RUN_NOWAIT);
    }
    close(ends[1]);
    uv_run(&loop, UV_RUN_DEFAULT);
    for (size_t i = 0; i < LSW_COUNT(streams); i++) {
        if (!streams[i].ended) {
            abort();
        }
        lsw_buffer_free(&streams[i].received);
    }
    if (link != NULL || uv_loop_close(&loop) != 0) {
        abort();
    }
    return 0;
}
