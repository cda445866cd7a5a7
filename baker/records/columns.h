#ifndef LSW_BAKER_RECORDS_COLUMNS_H
#define LSW_BAKER_RECORDS_COLUMNS_H

/* Packs an array of structs one number of the struct at a time. Each number is rounded to an
 * integer, and the differences between rows are stored in as few bits as their block needs. So a
 * column that is constant takes next to no room, and one that changes slowly takes little. */

#include "common/bytes.h"

typedef enum lsw_column_kind {
    LSW_COLUMN_U8,
    LSW_COLUMN_U16,
    LSW_COLUMN_FLOAT, /* keeps `bits` of its 23 binary digits, and its whole range */
    LSW_COLUMN_FIXED, /* a float as a multiple of 2^-`bits`, of at most LSW_FIXED_LIMIT of them */
} lsw_column_kind;

#define LSW_FIXED_LIMIT 0x1p30F

/** `count` numbers of one kind that lie side by side in each row. */
typedef struct lsw_packed_column {
    size_t offset, count;
    lsw_column_kind kind;
    int bits;
} lsw_packed_column;

typedef struct lsw_row_layout {
    size_t stride;
    lsw_packed_column columns[4]; /* those that are not used have no count */
} lsw_row_layout;

/** Rounding is to the nearest, so it adds no bias, and what was read is stored again unchanged. */
void lsw_put_rows(lsw_buffer *out, const lsw_row_layout *layout, const void *rows, size_t count);

/** A count of rows, refused if so many cannot follow that each have `numbers` numbers. */
uint32_t lsw_get_row_count(lsw_reader *reader, size_t numbers, const char *field);

/** Sets the layout's columns in `count` rows, to zero after a failure. */
void lsw_get_rows(lsw_reader *reader, const lsw_row_layout *layout, void *rows, size_t count,
                  const char *field);

/** The value that a fixed column keeps of `value`. */
float lsw_fixed_rounded(float value, int bits);

#endif
