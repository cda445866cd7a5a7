#include <string.h>

#include "protocol/codec/frame.h"
#include "protocol/codec/schema.h"

static void put_record(lsw_buffer *out, const lsw_schema *schema, const uint8_t *record);

static void put_text(lsw_buffer *out, const char *text, size_t limit)
{
    size_t length = text != NULL ? strnlen(text, limit) : 0;
    /* A cut falls between UTF-8 characters. */
    while (length > 0 && (text[length] & 0xC0) == 0x80) {
        length--;
    }
    lsw_put_array(out, text, length, 1);
}

static void put_globs(lsw_buffer *out, const char *const *globs)
{
    uint32_t count = 0;
    while (globs != NULL && globs[count] != NULL) {
        count++;
    }
    lsw_put_u32(out, count);
    for (uint32_t i = 0; i < count; i++) {
        put_text(out, globs[i], LSW_MAX_LABEL);
    }
}

static void put_records(lsw_buffer *out, const lsw_schema *schema, const uint8_t *first,
                        size_t count)
{
    for (size_t i = 0; i < count; i++) {
        put_record(out, schema, first + i * schema->size);
    }
}

static void put_field(lsw_buffer *out, const lsw_field *field, const uint8_t *record)
{
    const void *value = record + field->offset;
    const size_t *count = (const void *)(record + field->count_offset);
    const void *items = NULL;
    switch (field->kind) {
    case LSW_FIELD_RAW:
        lsw_put_bytes(out, value, field->limit);
        break;
    case LSW_FIELD_BOOL:
        lsw_put_u8(out, *(const bool *)value);
        break;
    case LSW_FIELD_BELOW:
        lsw_put_bytes(out, value, sizeof(uint32_t));
        break;
    case LSW_FIELD_F64:
        lsw_put_f64(out, *(const double *)value);
        break;
    case LSW_FIELD_TEXT:
        put_text(out, *(const char *const *)value, field->limit);
        break;
    case LSW_FIELD_CHARS:
        lsw_put_array(out, value, strnlen(value, field->limit), 1);
        break;
    case LSW_FIELD_GLOBS:
        put_globs(out, *(const char *const *const *)value);
        break;
    case LSW_FIELD_BYTES:
        memcpy(&items, value, sizeof items);
        lsw_put_array(out, items, *count, 1);
        break;
    case LSW_FIELD_LIST:
        memcpy(&items, value, sizeof items);
        lsw_put_u32(out, (uint32_t)*count);
        put_records(out, field->schema, items, *count);
        break;
    case LSW_FIELD_RECORD:
        put_records(out, field->schema, value, field->limit);
        break;
    }
}

static void put_record(lsw_buffer *out, const lsw_schema *schema, const uint8_t *record)
{
    for (const lsw_field *field = schema->fields; field->name != NULL; field++) {
        put_field(out, field, record);
    }
}

static size_t begin_frame(lsw_buffer *out, lsw_message_type type)
{
    lsw_put_u32(out, 0);
    lsw_put_u16(out, LSW_PROTOCOL_VERSION);
    lsw_put_u16(out, (uint16_t)type);
    return out->size - LSW_FRAME_HEADER_BYTES;
}

static void end_frame(lsw_buffer *out, size_t start)
{
    uint32_t size = (uint32_t)(out->size - start - LSW_FRAME_HEADER_BYTES);
    memcpy(out->bytes + start, &size, sizeof size);
}

void lsw_message_encode(lsw_buffer *out, const lsw_message *message)
{
    size_t start = begin_frame(out, message->type);
    put_record(out, lsw_schema_of(message->type), (const uint8_t *)&message->stream);
    end_frame(out, start);
}

void lsw_batch_add(lsw_batch *batch, const void *item)
{
    lsw_buffer *out = &batch->frames;
    if (out->size == 0 || batch->open_count == LSW_MAX_BATCH ||
        out->size - batch->open_at > LSW_BATCH_BYTES) {
        batch->open_at = begin_frame(out, batch->type);
        batch->open_count = 0;
        lsw_put_u32(out, 0);
    }
    put_record(out, lsw_schema_of(batch->type)->fields->schema, item);
    batch->open_count++;
    memcpy(out->bytes + batch->open_at + LSW_FRAME_HEADER_BYTES, &batch->open_count,
           sizeof batch->open_count);
    end_frame(out, batch->open_at);
}
