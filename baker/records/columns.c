/* A block is a byte that gives a width, and then that many bits for each of its rows. */

#include "baker/records/columns.h"

#include "common/image/half.h"
#include "common/memory.h"
#include "common/vector.h"

enum {
    BLOCK_ROWS = 32,
    FLOAT_DIGITS = 23,
    /* A block at its widest, and room to move eight bytes at its last number. */
    BLOCK_BYTES = BLOCK_ROWS * sizeof(uint32_t) + sizeof(uint64_t),
};

static const uint32_t LARGEST_FLOAT = 0x7F7FFFFF; /* its bits */

static size_t size_of(lsw_column_kind kind)
{
    return kind == LSW_COLUMN_U8 ? 1 : kind == LSW_COLUMN_U16 ? 2 : 4;
}

static inline uint32_t fixed_code(float value, float scale)
{
    float steps = lsw_clampf(value * scale, -LSW_FIXED_LIMIT, LSW_FIXED_LIMIT);
    int32_t whole = (int32_t)steps;
    return (uint32_t)(whole + (int32_t)(2 * (steps - (float)whole)));
}

float lsw_fixed_rounded(float value, int bits)
{
    return ldexpf((float)(int32_t)fixed_code(value, ldexpf(1, bits)), -bits);
}

/* Floats that are near in value have codes that are near, whatever their signs. */
static inline uint32_t float_code(uint32_t bits, int dropped)
{
    uint32_t negative = 0 - (bits >> 31);
    uint32_t code = ((bits & INT32_MAX) + (1U << dropped >> 1)) >> dropped;
    return (LSW_MIN(code, LARGEST_FLOAT >> dropped) ^ negative) - negative;
}

static inline uint32_t float_bits(uint32_t code, int dropped)
{
    uint32_t negative = 0 - (code >> 31);
    return negative << 31 | LSW_MIN((code ^ negative) - negative, LARGEST_FLOAT >> dropped)
                                << dropped;
}

/* These two take whole blocks, which lets the compiler use vectors. */
static void encode(lsw_packed_column column, float scale, uint32_t numbers[BLOCK_ROWS])
{
    if (column.kind == LSW_COLUMN_FLOAT) {
        for (size_t i = 0; i < BLOCK_ROWS; i++) {
            numbers[i] = float_code(numbers[i], FLOAT_DIGITS - column.bits);
        }
    } else if (column.kind == LSW_COLUMN_FIXED) {
        for (size_t i = 0; i < BLOCK_ROWS; i++) {
            numbers[i] = fixed_code(lsw_float_of_bits(numbers[i]), scale);
        }
    }
}

static void decode(lsw_packed_column column, float step, uint32_t numbers[BLOCK_ROWS])
{
    if (column.kind == LSW_COLUMN_FLOAT) {
        for (size_t i = 0; i < BLOCK_ROWS; i++) {
            numbers[i] = float_bits(numbers[i], FLOAT_DIGITS - column.bits);
        }
    } else if (column.kind == LSW_COLUMN_FIXED) {
        for (size_t i = 0; i < BLOCK_ROWS; i++) {
            numbers[i] = lsw_float_bits((float)(int32_t)numbers[i] * step);
        }
    }
}

static inline void copy_each(void *to, size_t to_stride, const void *from, size_t from_stride,
                             size_t count, size_t size)
{
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        memcpy((uint8_t *)to + i * to_stride, (const uint8_t *)from + i * from_stride, size);
    }
}

/* A size that the compiler knows makes each copy one move. */
static void copy_numbers(void *to, size_t to_stride, const void *from, size_t from_stride,
                         size_t count, lsw_column_kind kind)
{
    if (kind == LSW_COLUMN_U8) {
        copy_each(to, to_stride, from, from_stride, count, sizeof(uint8_t));
    } else if (kind == LSW_COLUMN_U16) {
        copy_each(to, to_stride, from, from_stride, count, sizeof(uint16_t));
    } else {
        copy_each(to, to_stride, from, from_stride, count, sizeof(uint32_t));
    }
}

/* `codes` starts with the one before the block. Returns the end of what it wrote. */
static uint8_t *put_block(uint8_t *at, const uint32_t codes[1 + BLOCK_ROWS], size_t count)
{
    uint32_t folded[BLOCK_ROWS]; /* differences, with the sign as the lowest bit */
    uint32_t all = 0;
    for (uint32_t i = 0; i < BLOCK_ROWS; i++) {
        uint32_t difference = (codes[i + 1] - codes[i]) & (0U - (i < (uint32_t)count));
        all |= folded[i] = difference << 1 ^ (0 - (difference >> 31));
    }
    size_t width = all != 0 ? 32 - (size_t)__builtin_clz(all) : 0;
    *at++ = (uint8_t)width;
    uint8_t *end = at + (count * width + 7) / 8;
    uint64_t pending = 0;
    for (size_t i = 0, bits = 0; width > 0 && i < count; i++) {
        pending |= (uint64_t)folded[i] << bits;
        memcpy(at, &pending, sizeof pending);
        bits += width;
        at += bits / 8;
        pending >>= bits / 8 * 8;
        bits %= 8;
    }
    return end;
}

static void get_block(lsw_reader *reader, uint32_t codes[BLOCK_ROWS], size_t count, uint32_t *last,
                      const char *field)
{
    size_t width = lsw_get_u8(reader, field);
    lsw_reader_require(reader, width <= 32, field, "has numbers of more than 32 bits");
    const uint8_t *stored = lsw_get_bytes(reader, (count * width + 7) / 8, field);
    uint32_t code = reader->failed ? 0 : *last;
    if (width == 0 || reader->failed) {
        for (size_t i = 0; i < BLOCK_ROWS; i++) {
            codes[i] = code;
        }
        return;
    }
    uint8_t padded[BLOCK_BYTES];
    if (reader->size - reader->at < sizeof(uint64_t)) {
        stored = memcpy(memset(padded, 0, sizeof padded), stored, (count * width + 7) / 8);
    }
    uint32_t mask = UINT32_MAX >> (32 - width);
#pragma GCC unroll 4
    for (size_t i = 0; i < count; i++) {
        uint64_t word = 0;
        memcpy(&word, stored + i * width / 8, sizeof word);
        uint32_t folded = (uint32_t)(word >> i * width % 8) & mask;
        codes[i] = code += folded >> 1 ^ (0 - (folded & 1));
    }
    *last = code;
}

static void put_column(lsw_buffer *out, lsw_packed_column column, const uint8_t *rows,
                       size_t stride, size_t count)
{
    float scale = ldexpf(1, column.bits);
    uint8_t *at = lsw_buffer_extend(out, (count / BLOCK_ROWS + 1) * (1 + BLOCK_BYTES));
    uint32_t last = 0;
    for (size_t first = 0; first < count; first += BLOCK_ROWS) {
        size_t length = LSW_MIN(count - first, BLOCK_ROWS);
        uint32_t codes[1 + BLOCK_ROWS] = {last};
        copy_numbers(codes + 1, sizeof *codes, rows + first * stride + column.offset, stride,
                     length, column.kind);
        encode(column, scale, codes + 1);
        at = put_block(at, codes, length);
        last = codes[BLOCK_ROWS];
    }
    out->size = (size_t)(at - out->bytes);
}

static void get_column(lsw_reader *reader, lsw_packed_column column, uint8_t *rows, size_t stride,
                       size_t count, const char *field)
{
    float step = ldexpf(1, -column.bits);
    uint32_t codes[BLOCK_ROWS] = {0};
    uint32_t last = 0;
    for (size_t first = 0; first < count; first += BLOCK_ROWS) {
        size_t length = LSW_MIN(count - first, BLOCK_ROWS);
        get_block(reader, codes, length, &last, field);
        decode(column, step, codes);
        copy_numbers(rows + first * stride + column.offset, stride, codes, sizeof *codes, length,
                     column.kind);
    }
}

void lsw_put_rows(lsw_buffer *out, const lsw_row_layout *layout, const void *rows, size_t count)
{
    for (size_t c = 0; count > 0 && c < LSW_COUNT(layout->columns); c++) {
        for (lsw_packed_column column = layout->columns[c]; column.count > 0; column.count--) {
            put_column(out, column, rows, layout->stride, count);
            column.offset += size_of(column.kind);
        }
    }
}

uint32_t lsw_get_row_count(lsw_reader *reader, size_t numbers, const char *field)
{
    uint32_t count = lsw_get_u32(reader, field);
    uint64_t least_bytes = ((uint64_t)count + BLOCK_ROWS - 1) / BLOCK_ROWS * numbers;
    return lsw_reader_require(reader, least_bytes <= reader->size - reader->at, field,
                              "has more rows than can follow")
               ? count
               : 0;
}

void lsw_get_rows(lsw_reader *reader, const lsw_row_layout *layout, void *rows, size_t count,
                  const char *field)
{
    for (size_t c = 0; count > 0 && c < LSW_COUNT(layout->columns); c++) {
        for (lsw_packed_column column = layout->columns[c]; column.count > 0; column.count--) {
            get_column(reader, column, rows, layout->stride, count, field);
            column.offset += size_of(column.kind);
        }
    }
}
