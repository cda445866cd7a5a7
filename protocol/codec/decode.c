#include <math.h>
#include <string.h>

#include "protocol/codec/frame.h"
#include "protocol/codec/schema.h"

typedef struct decoder {
    lsw_reader reader;
    lsw_arena *arena;
} decoder;

static void get_record(decoder *in, const lsw_schema *schema, uint8_t *record);

static size_t get_count(decoder *in, size_t limit, const char *name)
{
    size_t count = lsw_get_count(&in->reader, 1, name);
    return lsw_reader_require(&in->reader, count <= limit, name, "is past its limit") ? count : 0;
}

static void get_raw(decoder *in, void *value, size_t size, const char *name)
{
    const uint8_t *bytes = lsw_get_bytes(&in->reader, size, name);
    if (bytes != NULL) {
        memcpy(value, bytes, size);
    }
}

/* Into `place`, which is zeroed, or else into the arena. */
static const char *get_text(decoder *in, char *place, size_t limit, const char *name)
{
    size_t length = get_count(in, limit, name);
    if (length == 0) {
        return "";
    }
    char *text = place != NULL ? place : lsw_arena_alloc(in->arena, length + 1, 1);
    get_raw(in, text, length, name);
    lsw_reader_require(&in->reader, strlen(text) == length, name, "holds a zero byte");
    return text;
}

static const char *const *get_globs(decoder *in, const lsw_field *field)
{
    size_t count = get_count(in, field->limit, field->name);
    const char **globs = count > 0 ? lsw_arena_alloc(in->arena, count + 1, sizeof *globs) : NULL;
    for (size_t i = 0; i < count; i++) {
        globs[i] = get_text(in, NULL, LSW_MAX_LABEL, field->name);
    }
    return globs;
}

static void get_records(decoder *in, const lsw_schema *schema, uint8_t *first, size_t count)
{
    for (size_t i = 0; i < count && !in->reader.failed; i++) {
        get_record(in, schema, first + i * schema->size);
    }
}

static void get_span(decoder *in, const lsw_field *field, uint8_t *record)
{
    size_t count = get_count(in, field->limit, field->name);
    const void *items = NULL;
    if (field->kind == LSW_FIELD_BYTES) {
        items = lsw_get_bytes(&in->reader, count, field->name);
    } else if (count > 0) {
        uint8_t *records = lsw_arena_alloc(in->arena, count, field->schema->size);
        get_records(in, field->schema, records, count);
        items = records;
    }
    memcpy(record + field->offset, &items, sizeof items);
    memcpy(record + field->count_offset, &count, sizeof count);
}

static void get_field(decoder *in, const lsw_field *field, uint8_t *record)
{
    lsw_reader *reader = &in->reader;
    void *value = record + field->offset;
    uint32_t number = 0;
    switch (field->kind) {
    case LSW_FIELD_RAW:
        get_raw(in, value, field->limit, field->name);
        break;
    case LSW_FIELD_BOOL:
        number = lsw_get_u8(reader, field->name);
        lsw_reader_require(reader, number <= 1, field->name, "is neither true nor false");
        *(bool *)value = number == 1;
        break;
    case LSW_FIELD_BELOW:
        number = lsw_get_u32(reader, field->name);
        if (lsw_reader_require(reader, number < field->limit, field->name, "is out of range")) {
            memcpy(value, &number, sizeof number);
        }
        break;
    case LSW_FIELD_F64:
        *(double *)value = lsw_get_f64(reader, field->name);
        lsw_reader_require(reader, isfinite(*(double *)value), field->name, "is not finite");
        break;
    case LSW_FIELD_TEXT:
        *(const char **)value = get_text(in, NULL, field->limit, field->name);
        break;
    case LSW_FIELD_CHARS:
        get_text(in, value, field->limit, field->name);
        break;
    case LSW_FIELD_GLOBS:
        *(const char *const **)value = get_globs(in, field);
        break;
    case LSW_FIELD_BYTES:
    case LSW_FIELD_LIST:
        get_span(in, field, record);
        break;
    case LSW_FIELD_RECORD:
        get_records(in, field->schema, value, field->limit);
        break;
    }
}

static void get_record(decoder *in, const lsw_schema *schema, uint8_t *record)
{
    for (const lsw_field *field = schema->fields; field->name != NULL; field++) {
        get_field(in, field, record);
    }
    const char *problem =
        schema->check != NULL && !in->reader.failed ? schema->check(record) : NULL;
    lsw_reader_require(&in->reader, problem == NULL, schema->name, problem);
}

const char *lsw_message_name(lsw_message_type type)
{
#define MESSAGE_NAME(name) #name,
    static const char *const names[] = {LSW_MESSAGE_TABLE(MESSAGE_NAME)};
    return names[type];
}

lsw_status lsw_message_decode(unsigned type, lsw_bytes payload, lsw_arena *arena,
                              lsw_message *message, lsw_error *error)
{
    if (type >= LSW_MESSAGE_COUNT) {
        return lsw_error_set(error, LSW_E_PROTOCOL, "a message has the unknown type %u", type);
    }
    const lsw_schema *schema = lsw_schema_of(type);
    decoder in = {lsw_reader_of(payload.items, payload.count, error), arena};
    message->type = type;
    memset(&message->stream, 0, schema->size);
    get_record(&in, schema, (uint8_t *)&message->stream);
    if (lsw_reader_finish(&in.reader) != LSW_OK) {
        error->status = LSW_E_PROTOCOL;
        return lsw_error_wrap(error, "a %s message is malformed", lsw_message_name(type));
    }
    return LSW_OK;
}

lsw_status lsw_frame_decode(lsw_bytes input, lsw_arena *arena, lsw_message *message, size_t *used,
                            lsw_error *error)
{
    *used = 0;
    if (input.count < LSW_FRAME_HEADER_BYTES) {
        return LSW_OK;
    }
    lsw_reader header = lsw_reader_of(input.items, LSW_FRAME_HEADER_BYTES, error);
    size_t size = lsw_get_u32(&header, "size");
    unsigned version = lsw_get_u16(&header, "version");
    unsigned type = lsw_get_u16(&header, "type");
    if (version != LSW_PROTOCOL_VERSION) {
        return lsw_error_set(error, LSW_E_VERSION,
                             "the other side speaks protocol version %u, but lightswarm %s here "
                             "speaks version %d; upgrade the older one",
                             version, LSW_VERSION, LSW_PROTOCOL_VERSION);
    }
    if (size > LSW_MAX_FRAME_BYTES) {
        return lsw_error_set(error, LSW_E_LIMIT, "a frame of %zu bytes is past the limit of %d",
                             size, LSW_MAX_FRAME_BYTES);
    }
    if (input.count - LSW_FRAME_HEADER_BYTES < size) {
        return LSW_OK;
    }
    *used = LSW_FRAME_HEADER_BYTES + size;
    lsw_bytes payload = {input.items + LSW_FRAME_HEADER_BYTES, size};
    return lsw_message_decode(type, payload, arena, message, error);
}
