#include <string.h>

#include "protocol/codec/frame.h"
#include "protocol/codec/schema.h"

static void own_record(lsw_arena *arena, const lsw_schema *schema, uint8_t *record);

static void *copy_bytes(lsw_arena *arena, const void *bytes, size_t size)
{
    void *copy = lsw_arena_alloc(arena, size, 1);
    return size > 0 ? memcpy(copy, bytes, size) : copy;
}

static const char *copy_text(lsw_arena *arena, const char *text)
{
    return text != NULL && text[0] != '\0' ? copy_bytes(arena, text, strlen(text) + 1) : "";
}

static const char *const *copy_globs(lsw_arena *arena, const char *const *globs)
{
    size_t count = 0;
    while (globs != NULL && globs[count] != NULL) {
        count++;
    }
    const char **copy = count > 0 ? lsw_arena_alloc(arena, count + 1, sizeof *copy) : NULL;
    for (size_t i = 0; i < count; i++) {
        copy[i] = copy_text(arena, globs[i]);
    }
    return copy;
}

static void *own_records(lsw_arena *arena, const lsw_schema *schema, uint8_t *first, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        own_record(arena, schema, first + i * schema->size);
    }
    return first;
}

static void *copy_records(lsw_arena *arena, const lsw_schema *schema, const void *first,
                          size_t count)
{
    return own_records(arena, schema, copy_bytes(arena, first, count * schema->size), count);
}

static void own_span(lsw_arena *arena, const lsw_field *field, uint8_t *record)
{
    const void *items = NULL;
    size_t count = 0;
    memcpy(&items, record + field->offset, sizeof items);
    memcpy(&count, record + field->count_offset, sizeof count);
    items = field->kind == LSW_FIELD_BYTES ? copy_bytes(arena, items, count)
                                           : copy_records(arena, field->schema, items, count);
    memcpy(record + field->offset, &items, sizeof items);
}

/* Replaces each pointer in `record` by one to a copy. */
static void own_record(lsw_arena *arena, const lsw_schema *schema, uint8_t *record)
{
    for (const lsw_field *field = schema->fields; field->name != NULL; field++) {
        void *value = record + field->offset;
        if (field->kind == LSW_FIELD_TEXT) {
            *(const char **)value = copy_text(arena, *(const char **)value);
        } else if (field->kind == LSW_FIELD_GLOBS) {
            *(const char *const **)value = copy_globs(arena, *(const char *const **)value);
        } else if (field->kind == LSW_FIELD_BYTES || field->kind == LSW_FIELD_LIST) {
            own_span(arena, field, record);
        } else if (field->kind == LSW_FIELD_RECORD) {
            own_records(arena, field->schema, value, field->limit);
        }
    }
}

lsw_message lsw_message_copy(const lsw_message *message, lsw_arena *arena)
{
    lsw_message copy = *message;
    own_record(arena, lsw_schema_of(copy.type), (uint8_t *)&copy.stream);
    return copy;
}

void *lsw_batch_item_copy(lsw_message_type type, const void *item, lsw_arena *arena)
{
    return copy_records(arena, lsw_schema_of(type)->fields->schema, item, 1);
}
