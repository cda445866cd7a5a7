#include "protocol/link/transfer.h"

#include <stdlib.h>

#include "protocol/link/stream.h"

enum {
    CHUNK_BYTES = 256 << 10
};

/* While `busy`, the thread pool owns `chunk` and all that follows it. */
typedef struct transfer {
    lsw_stream stream;
    uv_work_t work;
    lsw_source source;
    lsw_sink sink;
    lsw_buffer leaving; /* what a sender's stream borrows */
    bool busy;
    lsw_buffer chunk;
    bool last; /* the chunk ends the body */
    lsw_hasher *hasher;
    uint64_t size;
    lsw_error outcome;
} transfer;

static void advance(lsw_stream *stream);

static void swap(lsw_buffer *a, lsw_buffer *b)
{
    lsw_buffer kept = *a;
    *a = *b;
    *b = kept;
}

static void read_chunk(uv_work_t *work)
{
    transfer *self = work->data;
    uint8_t *bytes = lsw_buffer_extend(&self->chunk, CHUNK_BYTES);
    size_t size = 0;
    self->outcome.status =
        self->source.read(self->source.context, bytes, CHUNK_BYTES, &size, &self->outcome);
    self->chunk.size = size;
    self->last = size < CHUNK_BYTES;
}

static lsw_status store_chunk(transfer *self, lsw_error *error)
{
    const lsw_sink *sink = &self->sink;
    self->size += self->chunk.size;
    if (self->size > LSW_MAX_CHANNEL_BYTES) {
        return lsw_error_set(error, LSW_E_LIMIT, "a channel may hold at most 1 TiB");
    }
    if (self->chunk.size > 0) {
        lsw_hasher_add(self->hasher, self->chunk.bytes, self->chunk.size);
        LSW_TRY(sink->write(sink->context, self->chunk.bytes, self->chunk.size, error));
    }
    if (!self->last) {
        return LSW_OK;
    }
    lsw_hash hash = lsw_hasher_finish(self->hasher);
    self->hasher = NULL;
    return sink->finish(sink->context, &hash, self->size, error);
}

static void write_chunk(uv_work_t *work)
{
    transfer *self = work->data;
    self->outcome.status = store_chunk(self, &self->outcome);
}

static void after_work(uv_work_t *work, int status)
{
    (void)status;
    transfer *self = work->data;
    self->busy = false;
    if (self->outcome.status != LSW_OK) {
        lsw_stream_end(&self->stream, &self->outcome);
    } else if (!self->stream.sending) {
        lsw_stream_grant(&self->stream, self->chunk.size);
        self->chunk.size = 0;
    }
    advance(&self->stream);
}

static void start_work(transfer *self, uv_work_cb step)
{
    self->busy = true;
    uv_queue_work(lsw_link_loop(self->stream.link), &self->work, step, after_work);
}

static void conclude(transfer *self)
{
    lsw_link *link = self->stream.link;
    const lsw_error *outcome =
        self->outcome.status != LSW_OK ? &self->outcome : &self->stream.outcome;
    if (self->stream.sending) {
        self->source.done(self->source.context, outcome);
    } else {
        self->sink.done(self->sink.context, outcome);
    }
    if (self->hasher != NULL) {
        lsw_hasher_finish(self->hasher);
    }
    lsw_buffer_free(&self->stream.received);
    lsw_buffer_free(&self->leaving);
    lsw_buffer_free(&self->chunk);
    free(self);
    lsw_link_release(link);
}

/* One chunk is read while the one before it leaves. */
static void advance_sender(transfer *self)
{
    lsw_stream *stream = &self->stream;
    if (stream->pending.count == 0 && self->chunk.size > 0) {
        swap(&self->leaving, &self->chunk);
        self->chunk.size = 0;
        lsw_stream_send(stream, (lsw_bytes){self->leaving.bytes, self->leaving.size});
    }
    if (self->last && stream->pending.count == 0) {
        lsw_stream_end(stream, NULL);
    }
    if (stream->ended) {
        conclude(self);
    } else if (!self->last && self->chunk.size == 0) {
        start_work(self, read_chunk);
    }
}

static void advance_receiver(transfer *self)
{
    lsw_stream *stream = &self->stream;
    if (self->last || self->outcome.status != LSW_OK || stream->outcome.status != LSW_OK) {
        conclude(self);
    } else if (stream->ended || stream->received.size > 0) {
        swap(&stream->received, &self->chunk);
        self->last = stream->ended;
        start_work(self, write_chunk);
    }
}

static void advance(lsw_stream *stream)
{
    transfer *self = (transfer *)stream;
    if (self->busy) {
        return;
    }
    if (stream->sending) {
        advance_sender(self);
    } else {
        advance_receiver(self);
    }
}

static void do_nothing(uv_work_t *work)
{
    (void)work;
}

static transfer *begin(lsw_link *link, uint64_t number, bool sending)
{
    transfer *self = lsw_alloc(1, sizeof *self);
    self->stream = (lsw_stream){.number = number, .sending = sending, .on_change = advance};
    self->work.data = self;
    lsw_link_hold(link);
    lsw_stream_open(link, &self->stream);
    if (self->stream.ended) {
        start_work(self, do_nothing); /* `done` must not run inside this call */
    }
    return self;
}

void lsw_transfer_send(lsw_link *link, uint64_t stream, lsw_source source)
{
    transfer *self = begin(link, stream, true);
    self->source = source;
    advance(&self->stream);
}

void lsw_transfer_receive(lsw_link *link, uint64_t stream, lsw_sink sink)
{
    transfer *self = begin(link, stream, false);
    self->sink = sink;
    self->hasher = lsw_hasher_start();
}

void lsw_transfer_refuse(lsw_link *link, uint64_t stream, const lsw_error *why)
{
    lsw_stream_message end = {.stream = stream, .status = why->status, .text = why->message};
    lsw_link_send(link, &(lsw_message){LSW_MSG_END, .stream = end});
}
