#include "protocol/link/stream.h"

#include <inttypes.h>

#include "protocol/link/internal.h"

enum {
    SLICE_BYTES = 128 << 10 /* the most that a message waits behind */
};

static lsw_stream *find(const lsw_link *link, uint64_t number)
{
    for (size_t i = 0; i < LSW_MAX_STREAMS; i++) {
        if (link->streams[i] != NULL && link->streams[i]->number == number) {
            return link->streams[i];
        }
    }
    return NULL;
}

static void detach(lsw_stream *stream, lsw_status status, const char *text)
{
    for (size_t i = 0; i < LSW_MAX_STREAMS; i++) {
        if (stream->link->streams[i] == stream) {
            stream->link->streams[i] = NULL;
        }
    }
    stream->ended = true;
    stream->pending.count = 0;
    lsw_error_set(&stream->outcome, status, "%s", text);
}

static void detach_from_closed_link(lsw_stream *stream)
{
    const lsw_error *why = &stream->link->why;
    detach(stream, LSW_E_UNREACHABLE, why->status != LSW_OK ? why->message : "the link was closed");
}

static void notify(lsw_stream *stream)
{
    if (stream->on_change != NULL) {
        stream->on_change(stream);
    }
}

void lsw_stream_open(lsw_link *link, lsw_stream *stream)
{
    stream->link = link;
    stream->credit = LSW_STREAM_WINDOW_BYTES;
    size_t place = 0;
    while (place < LSW_MAX_STREAMS && link->streams[place] != NULL) {
        place++;
    }
    /* Holds also count the transfers that have ended but are still being synced. */
    if (place == LSW_MAX_STREAMS || link->holds > 4 * LSW_MAX_STREAMS ||
        find(link, stream->number) != NULL) {
        lsw_error why;
        lsw_error_set(&why, LSW_E_LIMIT,
                      "stream %" PRIu64 " is open already, or past the limit of %d at once",
                      stream->number, LSW_MAX_STREAMS);
        lsw_link_close(link, &why);
    }
    if (link->closing) {
        detach_from_closed_link(stream);
    } else {
        link->streams[place] = stream;
    }
}

void lsw_stream_send(lsw_stream *stream, lsw_bytes bytes)
{
    if (!stream->ended) {
        stream->pending = bytes;
        lsw_link_wake(stream->link);
    }
}

void lsw_stream_grant(lsw_stream *stream, size_t size)
{
    if (!stream->ended && size > 0) {
        stream->credit += size;
        lsw_stream_message credit = {.stream = stream->number, .credit = (uint32_t)size};
        lsw_link_send(stream->link, &(lsw_message){LSW_MSG_CREDIT, .stream = credit});
    }
}

void lsw_stream_end(lsw_stream *stream, const lsw_error *why)
{
    if (!stream->ended) {
        lsw_stream_message end = {.stream = stream->number,
                                  .status = why != NULL ? why->status : LSW_OK,
                                  .text = why != NULL ? why->message : ""};
        lsw_link_send(stream->link, &(lsw_message){LSW_MSG_END, .stream = end});
        detach(stream, end.status, end.text);
    }
}

lsw_status lsw_streams_receive(lsw_link *link, const lsw_message *message, lsw_error *error)
{
    const lsw_stream_message *news = &message->stream;
    lsw_stream *stream = find(link, news->stream);
    if (stream == NULL) {
        return LSW_OK; /* it was ended here while this was on its way */
    }
    if (message->type == LSW_MSG_CREDIT && stream->sending &&
        news->credit <= LSW_STREAM_WINDOW_BYTES - stream->credit) {
        stream->credit += news->credit;
        return LSW_OK;
    }
    if (message->type == LSW_MSG_DATA && !stream->sending && news->bytes.count <= stream->credit) {
        stream->credit -= news->bytes.count;
        lsw_put_bytes(&stream->received, news->bytes.items, news->bytes.count);
    } else if (message->type == LSW_MSG_END && (!stream->sending || news->status != LSW_OK)) {
        detach(stream, news->status, news->text);
    } else {
        return lsw_error_set(error, LSW_E_PROTOCOL, "a %s message does not fit stream %" PRIu64,
                             lsw_message_name(message->type), news->stream);
    }
    notify(stream);
    return LSW_OK;
}

bool lsw_streams_send_slice(lsw_link *link)
{
    for (size_t tried = 0; tried < LSW_MAX_STREAMS; tried++) {
        lsw_stream *stream = link->streams[link->next_stream++ % LSW_MAX_STREAMS];
        size_t size = stream != NULL ? LSW_MIN(stream->pending.count, stream->credit) : 0;
        if (size == 0) {
            continue;
        }
        lsw_bytes slice = {stream->pending.items, LSW_MIN(size, SLICE_BYTES)};
        lsw_link_send(link, &(lsw_message){LSW_MSG_DATA,
                                           .stream = {.stream = stream->number, .bytes = slice}});
        stream->credit -= slice.count;
        stream->pending =
            (lsw_bytes){slice.items + slice.count, stream->pending.count - slice.count};
        if (stream->pending.count == 0) {
            notify(stream);
        }
        return true;
    }
    return false;
}

void lsw_streams_fail(lsw_link *link)
{
    for (size_t i = 0; i < LSW_MAX_STREAMS; i++) {
        lsw_stream *stream = link->streams[i];
        if (stream != NULL) {
            detach_from_closed_link(stream);
            notify(stream);
        }
    }
}
