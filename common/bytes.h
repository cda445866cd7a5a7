#ifndef LSW_COMMON_BYTES_H
#define LSW_COMMON_BYTES_H

/* Little-endian fields into a growing buffer, and out through the one bounds-checked reader. */

#include "common/error.h"

/** Empty when zeroed. Release with lsw_buffer_free. */
typedef struct lsw_buffer {
    uint8_t *bytes;
    size_t size, capacity;
} lsw_buffer;

void lsw_buffer_free(lsw_buffer *buffer);
/** Adds `size` unset bytes and returns them; they move at the next addition. */
uint8_t *lsw_buffer_extend(lsw_buffer *buffer, size_t size);
/** Appends text, and keeps a terminator just past the end. */
void lsw_buffer_print(lsw_buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

void lsw_put_bytes(lsw_buffer *buffer, const void *bytes, size_t size);
void lsw_put_u8(lsw_buffer *buffer, uint8_t value);
void lsw_put_u16(lsw_buffer *buffer, uint16_t value);
void lsw_put_u32(lsw_buffer *buffer, uint32_t value);
void lsw_put_i32(lsw_buffer *buffer, int32_t value);
void lsw_put_u64(lsw_buffer *buffer, uint64_t value);
void lsw_put_f32(lsw_buffer *buffer, float value);
void lsw_put_f64(lsw_buffer *buffer, double value);
void lsw_put_guid(lsw_buffer *buffer, lsw_guid value);
/** An i32 count, then the elements, which must have no padding. */
void lsw_put_array(lsw_buffer *buffer, const void *elements, size_t count, size_t size);
/** An array of bytes without a terminator; NULL is written as empty. */
void lsw_put_text(lsw_buffer *buffer, const char *text);

/** Keeps its first failure, which names the field, and gives zeros from then on. So a decoder
 * reads straight through and asks once, with lsw_reader_finish. */
typedef struct lsw_reader {
    const uint8_t *bytes;
    size_t size, at;
    bool failed;
    lsw_error *error;
} lsw_reader;

lsw_reader lsw_reader_of(const void *bytes, size_t size, lsw_error *error);
/** Fails with LSW_E_CORRUPT, naming `field` and `problem`, unless `holds`. True while sound. */
bool lsw_reader_require(lsw_reader *reader, bool holds, const char *field, const char *problem);
/** The first failure, which may be that bytes are left over. */
lsw_status lsw_reader_finish(lsw_reader *reader);

/** Borrows the next bytes, which may be unaligned; NULL on failure. */
const uint8_t *lsw_get_bytes(lsw_reader *reader, size_t size, const char *field);
uint8_t lsw_get_u8(lsw_reader *reader, const char *field);
uint16_t lsw_get_u16(lsw_reader *reader, const char *field);
uint32_t lsw_get_u32(lsw_reader *reader, const char *field);
int32_t lsw_get_i32(lsw_reader *reader, const char *field);
uint64_t lsw_get_u64(lsw_reader *reader, const char *field);
float lsw_get_f32(lsw_reader *reader, const char *field);
double lsw_get_f64(lsw_reader *reader, const char *field);
lsw_guid lsw_get_guid(lsw_reader *reader, const char *field);
/** An i32 count of elements of at least `size` bytes, refused if so many cannot follow. */
uint32_t lsw_get_count(lsw_reader *reader, size_t size, const char *field);
/** A copy of an array, which the caller frees; NULL when it is empty or on failure. */
void *lsw_get_array(lsw_reader *reader, uint32_t *count, size_t size, const char *field);
/** Text of at most `limit` bytes, which the caller frees; empty on failure. */
char *lsw_get_text(lsw_reader *reader, size_t limit, const char *field);

#endif
