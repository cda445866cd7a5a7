#define ZLIB_CONST
#include "protocol/channel/stack.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "common/memory.h"
#include "protocol/channel/name.h"

enum {
    BUFFER_BYTES = 256 << 10,
    KNOWN_FLAGS = LSW_CHANNEL_JOB | LSW_CHANNEL_WRITE | LSW_CHANNEL_COMPRESS,
};

struct lsw_channel {
    lsw_stack *stack;
    lsw_channel *below;
    size_t place; /* in its stack's `open` */
    void *handle;
    bool writing;
    lsw_entry entry;
    lsw_buffer stored; /* what the backend has given from `stored_at` on, or is yet to be given */
    size_t stored_at;
    uint64_t stored_moved, size_read;
    lsw_hasher *hasher;
    z_stream zlib;
    lsw_error failure;
};

struct lsw_stack {
    const lsw_stack_backend *backend;
    void *context;
    lsw_channel *top;
    LSW_LIST(lsw_channel *) open;
};

lsw_stack *lsw_stack_create(const lsw_stack_backend *backend, void *context)
{
    lsw_stack *stack = lsw_alloc(1, sizeof *stack);
    *stack = (lsw_stack){.backend = backend, .context = context};
    return stack;
}

static lsw_hash finish_hash(lsw_channel *channel)
{
    lsw_hash hash = lsw_hasher_finish(channel->hasher);
    channel->hasher = NULL;
    return hash;
}

static void release(lsw_channel *channel)
{
    lsw_stack *stack = channel->stack;
    stack->open.items[channel->place] = stack->open.items[--stack->open.count];
    stack->open.items[channel->place]->place = channel->place;
    if (channel->handle != NULL) {
        stack->backend->release(stack->context, channel->handle);
    }
    if (channel->hasher != NULL) {
        finish_hash(channel);
    }
    if (channel->writing) {
        deflateEnd(&channel->zlib);
    } else {
        inflateEnd(&channel->zlib);
    }
    lsw_buffer_free(&channel->stored);
    free(channel);
}

void lsw_stack_free(lsw_stack *stack)
{
    if (stack != NULL) {
        while (stack->open.count > 0) {
            release(stack->open.items[stack->open.count - 1]);
        }
        free(stack->open.items);
        free(stack);
    }
}

/* ---- Writing ---- */

static lsw_status pass_on(lsw_channel *channel, const void *bytes, size_t size, lsw_error *error)
{
    const lsw_stack *stack = channel->stack;
    lsw_hasher_add(channel->hasher, bytes, size);
    channel->entry.body.stored_size += size;
    return stack->backend->write(stack->context, channel->handle, (lsw_bytes){bytes, size}, error);
}

static lsw_status flush_beyond(lsw_channel *channel, size_t kept, lsw_error *error)
{
    size_t size = channel->stored.size;
    if (size <= kept) {
        return LSW_OK;
    }
    channel->stored.size = 0;
    return pass_on(channel, channel->stored.bytes, size, error);
}

static lsw_status deflate_piece(lsw_channel *channel, const uint8_t *bytes, size_t size, int mode,
                                lsw_error *error)
{
    z_stream *zlib = &channel->zlib;
    zlib->next_in = bytes;
    zlib->avail_in = (uInt)size;
    do {
        zlib->avail_out = LSW_INLINE_BYTES;
        zlib->next_out = lsw_buffer_extend(&channel->stored, zlib->avail_out);
        deflate(zlib, mode);
        channel->stored.size -= zlib->avail_out;
        LSW_TRY(flush_beyond(channel, BUFFER_BYTES, error));
    } while (zlib->avail_out == 0);
    return LSW_OK;
}

static lsw_status append(lsw_channel *channel, const uint8_t *bytes, size_t size, lsw_error *error)
{
    if (!channel->writing) {
        return lsw_error_set(error, LSW_E_STATE, "it was opened for reading, not writing");
    }
    if (size > LSW_MAX_CHANNEL_BYTES - channel->entry.body.size) {
        return lsw_error_set(error, LSW_E_LIMIT, "a channel may hold at most 1 TiB");
    }
    channel->entry.body.size += size;
    for (size_t at = 0; at < size; at += BUFFER_BYTES) {
        size_t piece = LSW_MIN(size - at, BUFFER_BYTES);
        if (channel->entry.body.compressed) {
            LSW_TRY(deflate_piece(channel, bytes + at, piece, Z_NO_FLUSH, error));
        } else if (piece == BUFFER_BYTES) {
            LSW_TRY(flush_beyond(channel, 0, error));
            LSW_TRY(pass_on(channel, bytes + at, piece, error));
        } else {
            lsw_put_bytes(&channel->stored, bytes + at, piece);
            LSW_TRY(flush_beyond(channel, BUFFER_BYTES, error));
        }
    }
    return LSW_OK;
}

static lsw_status commit(lsw_channel *channel, lsw_error *error)
{
    lsw_entry *entry = &channel->entry;
    if (entry->body.compressed) {
        LSW_TRY(deflate_piece(channel, NULL, 0, Z_FINISH, error));
    }
    if (entry->body.stored_size == 0 && channel->stored.size <= LSW_INLINE_BYTES) {
        entry->bytes = (lsw_bytes){channel->stored.bytes, channel->stored.size};
        entry->body.stored_size = entry->bytes.count;
        lsw_hasher_add(channel->hasher, entry->bytes.items, entry->bytes.count);
    } else {
        LSW_TRY(flush_beyond(channel, 0, error));
    }
    entry->body.hash = finish_hash(channel);
    return channel->stack->backend->commit(channel->stack->context, channel->handle, entry, error);
}

void lsw_stack_write(lsw_stack *stack, const void *bytes, size_t size)
{
    lsw_channel *top = stack->top;
    if (top != NULL && top->failure.status == LSW_OK) {
        top->failure.status = append(top, bytes, size, &top->failure);
    }
}

void lsw_stack_write_array(lsw_stack *stack, const void *elements, size_t count,
                           size_t element_size)
{
    size_t size = 0;
    if (count <= INT32_MAX && !__builtin_mul_overflow(count, element_size, &size)) {
        lsw_stack_write(stack, &(int32_t){(int32_t)count}, sizeof(int32_t));
        lsw_stack_write(stack, elements, size);
    } else if (stack->top != NULL && stack->top->failure.status == LSW_OK) {
        lsw_error_set(&stack->top->failure, LSW_E_LIMIT, "an array of %zu elements is too long",
                      count);
    }
}

/* ---- Reading ---- */

/* Accounts for stored bytes that have come. The last are not released until the hash is known. */
static lsw_status check_stored(lsw_channel *channel, const void *bytes, size_t size,
                               lsw_error *error)
{
    channel->stored_moved += size;
    if (channel->hasher == NULL) {
        return LSW_OK;
    }
    lsw_hasher_add(channel->hasher, bytes, size);
    if (channel->stored_moved < channel->entry.body.stored_size) {
        return LSW_OK;
    }
    lsw_hash hash = finish_hash(channel);
    return lsw_hash_equal(&hash, &channel->entry.body.hash)
               ? LSW_OK
               : lsw_error_set(error, LSW_E_CORRUPT, "its bytes do not match their checksum");
}

static lsw_status take_stored(lsw_channel *channel, void *bytes, size_t size, lsw_error *error)
{
    const lsw_stack *stack = channel->stack;
    LSW_TRY(stack->backend->read(stack->context, channel->handle, bytes, size, error));
    return check_stored(channel, bytes, size, error);
}

/* Leaves the buffer empty only at the end of the stored bytes. */
static lsw_status refill(lsw_channel *channel, lsw_error *error)
{
    size_t size = LSW_MIN(channel->entry.body.stored_size - channel->stored_moved, BUFFER_BYTES);
    if (channel->stored_at < channel->stored.size || size == 0) {
        return LSW_OK;
    }
    channel->stored_at = channel->stored.size = 0;
    return take_stored(channel, lsw_buffer_extend(&channel->stored, size), size, error);
}

static lsw_status read_plain(lsw_channel *channel, uint8_t *bytes, size_t size, lsw_error *error)
{
    while (size > 0) {
        if (channel->stored_at == channel->stored.size && size >= BUFFER_BYTES) {
            return take_stored(channel, bytes, size, error);
        }
        LSW_TRY(refill(channel, error));
        size_t piece = LSW_MIN(size, channel->stored.size - channel->stored_at);
        memcpy(bytes, channel->stored.bytes + channel->stored_at, piece);
        channel->stored_at += piece;
        bytes += piece;
        size -= piece;
    }
    return LSW_OK;
}

static lsw_status read_inflated(lsw_channel *channel, uint8_t *bytes, size_t size, lsw_error *error)
{
    z_stream *zlib = &channel->zlib;
    bool to_end = channel->size_read + size == channel->entry.body.size;
    int result = Z_OK;
    while (result == Z_OK && (size > 0 || to_end)) {
        LSW_TRY(refill(channel, error));
        zlib->next_in = channel->stored.bytes + channel->stored_at;
        zlib->avail_in = (uInt)(channel->stored.size - channel->stored_at);
        zlib->next_out = bytes;
        zlib->avail_out = (uInt)LSW_MIN(size, INT32_MAX);
        result = inflate(zlib, Z_NO_FLUSH);
        channel->stored_at = channel->stored.size - zlib->avail_in;
        size -= (size_t)(zlib->next_out - bytes);
        bytes = zlib->next_out;
    }
    if (size > 0 || result != (to_end ? Z_STREAM_END : Z_OK)) {
        return lsw_error_set(error, LSW_E_CORRUPT, "its zlib stream is damaged or of another size");
    }
    return LSW_OK;
}

size_t lsw_stack_read(lsw_stack *stack, void *bytes, size_t size)
{
    lsw_channel *top = stack->top;
    if (top == NULL || top->failure.status != LSW_OK) {
        return 0;
    }
    if (top->writing) {
        lsw_error_set(&top->failure, LSW_E_STATE, "it was opened for writing, not reading");
        return 0;
    }
    size = LSW_MIN(size, top->entry.body.size - top->size_read);
    if (size > 0) {
        top->failure.status = top->entry.body.compressed
                                  ? read_inflated(top, bytes, size, &top->failure)
                                  : read_plain(top, bytes, size, &top->failure);
    }
    top->size_read += size;
    return top->failure.status == LSW_OK ? size : 0;
}

/* ---- The stack ---- */

static lsw_status start(lsw_channel *channel, lsw_error *error)
{
    const lsw_stack *stack = channel->stack;
    lsw_entry *entry = &channel->entry;
    if (channel->writing || stack->backend->verifies_reads) {
        channel->hasher = lsw_hasher_start();
    }
    if (channel->writing) {
        LSW_TRY(
            stack->backend->open_writer(stack->context, entry->channel, &channel->handle, error));
    } else {
        LSW_TRY(stack->backend->open_reader(stack->context, entry, &channel->stored,
                                            &channel->handle, error));
        LSW_TRY(check_stored(channel, channel->stored.bytes, channel->stored.size, error));
    }
    if (entry->body.compressed && (channel->writing ? deflateInit(&channel->zlib, Z_BEST_SPEED)
                                                    : inflateInit(&channel->zlib)) != Z_OK) {
        return lsw_error_set(error, LSW_E_IO, "zlib has no memory");
    }
    return LSW_OK;
}

static lsw_status name_failure(const lsw_channel *channel, lsw_error *error)
{
    lsw_channel_text name = lsw_channel_format(channel->entry.channel.name);
    return strstr(error->message, name.text) != NULL
               ? error->status
               : lsw_error_wrap(error, "%s channel %s", channel->writing ? "writing" : "reading",
                                name.text);
}

lsw_status lsw_stack_open(lsw_stack *stack, lsw_channel_name name, unsigned flags, lsw_error *error)
{
    LSW_TRY(lsw_channel_check(name, error));
    if ((flags & ~(unsigned)KNOWN_FLAGS) != 0) {
        return lsw_error_set(error, LSW_E_INPUT, "unknown channel flags in %#x", flags);
    }
    lsw_channel *channel = lsw_alloc(1, sizeof *channel);
    channel->stack = stack;
    channel->place = stack->open.count;
    channel->writing = (flags & LSW_CHANNEL_WRITE) != 0;
    channel->entry.channel = (lsw_channel_ref){name, flags & LSW_CHANNEL_JOB};
    channel->entry.body.compressed = (flags & LSW_CHANNEL_COMPRESS) != 0;
    LSW_PUSH(&stack->open, channel);
    if (start(channel, error) != LSW_OK) {
        lsw_status status = name_failure(channel, error);
        release(channel);
        return status;
    }
    lsw_stack_push(stack, channel);
    return LSW_OK;
}

uint64_t lsw_stack_size(const lsw_stack *stack)
{
    return stack->top != NULL ? stack->top->entry.body.size : 0;
}

lsw_status lsw_stack_close(lsw_stack *stack, lsw_error *error)
{
    lsw_channel *channel = lsw_stack_pop(stack);
    if (channel == NULL) {
        return lsw_error_set(error, LSW_E_STATE, "there is no open channel to close");
    }
    lsw_status status = channel->failure.status;
    if (status != LSW_OK) {
        *error = channel->failure;
    } else if (channel->writing) {
        status = commit(channel, error);
    }
    if (status != LSW_OK) {
        name_failure(channel, error);
    }
    release(channel);
    return status;
}

lsw_channel *lsw_stack_pop(lsw_stack *stack)
{
    lsw_channel *top = stack->top;
    stack->top = top != NULL ? top->below : NULL;
    return top;
}

void lsw_stack_push(lsw_stack *stack, lsw_channel *channel)
{
    if (channel != NULL) {
        channel->below = stack->top;
        stack->top = channel;
    }
}

lsw_status lsw_stack_load(lsw_stack *stack, lsw_channel_ref channel, void **bytes, size_t *size,
                          lsw_error *error)
{
    *bytes = NULL;
    *size = 0;
    LSW_TRY(lsw_stack_open(stack, channel.name, channel.scope & LSW_CHANNEL_JOB, error));
    size_t whole = lsw_stack_size(stack);
    char *loaded = malloc(whole + 1);
    if (loaded == NULL) {
        lsw_error_set(&stack->top->failure, LSW_E_LIMIT, "%zu bytes do not fit in memory", whole);
        return lsw_stack_close(stack, error);
    }
    loaded[lsw_stack_read(stack, loaded, whole)] = '\0';
    if (lsw_stack_close(stack, error) != LSW_OK) {
        free(loaded);
        return error->status;
    }
    *bytes = loaded;
    *size = whole;
    return LSW_OK;
}

lsw_status lsw_stack_save(lsw_stack *stack, lsw_channel_name name, unsigned flags,
                          const void *bytes, size_t size, lsw_error *error)
{
    LSW_TRY(lsw_stack_open(stack, name, flags | LSW_CHANNEL_WRITE, error));
    lsw_stack_write(stack, bytes, size);
    return lsw_stack_close(stack, error);
}
