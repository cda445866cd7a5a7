#ifndef LSW_PROTOCOL_CODEC_SCHEMA_H
#define LSW_PROTOCOL_CODEC_SCHEMA_H

/* The layout of each message, as data that one encoder and one decoder walk. */

#include "protocol/message.h"

typedef enum lsw_field_kind {
    LSW_FIELD_RAW,    /* `limit` bytes as they lie: integers, GUIDs and hashes */
    LSW_FIELD_BOOL,   /* u8 */
    LSW_FIELD_BELOW,  /* a u32 or an enum below `limit` */
    LSW_FIELD_F64,    /* finite */
    LSW_FIELD_TEXT,   /* const char *, of at most `limit` bytes */
    LSW_FIELD_CHARS,  /* char[limit + 1], on the wire as a text */
    LSW_FIELD_GLOBS,  /* NULL-terminated texts, on the wire as a list */
    LSW_FIELD_BYTES,  /* a pointer and a count */
    LSW_FIELD_LIST,   /* a pointer to at most `limit` records, and a count */
    LSW_FIELD_RECORD, /* `limit` records in place */
} lsw_field_kind;

typedef struct lsw_field {
    const char *name;
    lsw_field_kind kind;
    size_t offset, limit;
    const struct lsw_schema *schema;
    size_t count_offset;
} lsw_field;

typedef struct lsw_schema {
    const char *name;
    size_t size;
    /** What is wrong with a decoded record, or NULL. May itself be NULL. */
    const char *(*check)(const void *record);
    const lsw_field *fields; /* ends with one that has no name */
} lsw_schema;

/** Describes the member of lsw_message's union that `type` uses. */
const lsw_schema *lsw_schema_of(lsw_message_type type);

#endif
