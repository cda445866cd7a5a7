#include "common/bytes.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "fields are copied as they lie in memory");

void lsw_buffer_free(lsw_buffer *buffer)
{
    free(buffer->bytes);
    *buffer = (lsw_buffer){0};
}

uint8_t *lsw_buffer_extend(lsw_buffer *buffer, size_t size)
{
    buffer->bytes = lsw_grow(buffer->bytes, &buffer->capacity, buffer->size + size + 1, 1);
    buffer->size += size;
    return buffer->bytes + buffer->size - size;
}

void lsw_buffer_print(lsw_buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    assert(length >= 0);
    char *text = (char *)lsw_buffer_extend(buffer, (size_t)length);
    va_start(arguments, format);
    vsnprintf(text, (size_t)length + 1, format, arguments);
    va_end(arguments);
}

void lsw_put_bytes(lsw_buffer *buffer, const void *bytes, size_t size)
{
    if (size > 0) {
        memcpy(lsw_buffer_extend(buffer, size), bytes, size);
    }
}

void lsw_put_array(lsw_buffer *buffer, const void *elements, size_t count, size_t size)
{
    assert(count <= INT32_MAX);
    lsw_put_i32(buffer, (int32_t)count);
    lsw_put_bytes(buffer, elements, count * size);
}

void lsw_put_text(lsw_buffer *buffer, const char *text)
{
    lsw_put_array(buffer, text, text != NULL ? strlen(text) : 0, 1);
}

lsw_reader lsw_reader_of(const void *bytes, size_t size, lsw_error *error)
{
    return (lsw_reader){.bytes = size > 0 ? bytes : "", .size = size, .error = error};
}

bool lsw_reader_require(lsw_reader *reader, bool holds, const char *field, const char *problem)
{
    if (!holds && !reader->failed) {
        reader->failed = true;
        lsw_error_set(reader->error, LSW_E_CORRUPT, "field '%s' near byte %zu %s", field,
                      reader->at, problem);
    }
    return !reader->failed;
}

lsw_status lsw_reader_finish(lsw_reader *reader)
{
    if (!reader->failed && reader->at < reader->size) {
        reader->failed = true;
        lsw_error_set(reader->error, LSW_E_CORRUPT, "%zu bytes follow the last field",
                      reader->size - reader->at);
    }
    return reader->failed ? reader->error->status : LSW_OK;
}

const uint8_t *lsw_get_bytes(lsw_reader *reader, size_t size, const char *field)
{
    if (!lsw_reader_require(reader, size <= reader->size - reader->at, field, "is cut short")) {
        return NULL;
    }
    reader->at += size;
    return reader->bytes + reader->at - size;
}

#define DEFINE_FIELD(suffix, type)                                                                 \
    void lsw_put_##suffix(lsw_buffer *buffer, type value)                                          \
    {                                                                                              \
        lsw_put_bytes(buffer, &value, sizeof value);                                               \
    }                                                                                              \
    type lsw_get_##suffix(lsw_reader *reader, const char *field)                                   \
    {                                                                                              \
        type value = {0};                                                                          \
        const uint8_t *bytes = lsw_get_bytes(reader, sizeof value, field);                         \
        if (bytes != NULL) {                                                                       \
            memcpy(&value, bytes, sizeof value);                                                   \
        }                                                                                          \
        return value;                                                                              \
    }

DEFINE_FIELD(u8, uint8_t)
DEFINE_FIELD(u16, uint16_t)
DEFINE_FIELD(u32, uint32_t)
DEFINE_FIELD(i32, int32_t)
DEFINE_FIELD(u64, uint64_t)
DEFINE_FIELD(f32, float)
DEFINE_FIELD(f64, double)
DEFINE_FIELD(guid, lsw_guid)

uint32_t lsw_get_count(lsw_reader *reader, size_t size, const char *field)
{
    int32_t count = lsw_get_i32(reader, field);
    lsw_reader_require(reader, count >= 0, field, "has a negative count");
    bool fits = (size_t)count <= (reader->size - reader->at) / size;
    return lsw_reader_require(reader, fits, field, "counts more than follows") ? (uint32_t)count
                                                                               : 0;
}

void *lsw_get_array(lsw_reader *reader, uint32_t *count, size_t size, const char *field)
{
    *count = lsw_get_count(reader, size, field);
    return *count > 0 ? lsw_copy(lsw_get_bytes(reader, *count * size, field), *count, size) : NULL;
}

char *lsw_get_text(lsw_reader *reader, size_t limit, const char *field)
{
    uint32_t length = lsw_get_count(reader, 1, field);
    lsw_reader_require(reader, length <= limit, field, "is too long");
    const uint8_t *bytes = lsw_get_bytes(reader, length, field);
    if (bytes == NULL ||
        !lsw_reader_require(reader, memchr(bytes, 0, length) == NULL, field, "holds a zero byte")) {
        return lsw_alloc(1, 1);
    }
    return memcpy(lsw_alloc((size_t)length + 1, 1), bytes, length);
}
