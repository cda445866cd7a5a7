#include "baker/records/columns.h"

#include <stdlib.h>

#include "common/hash.h"
#include "common/memory.h"
#include "tests/baker/records/fixture.h"

enum {
    DIGITS = 10,
    FIXED_BITS = 8,
};

typedef struct test_row {
    float light, place;
    uint16_t words[2];
    uint8_t bytes[4];
} test_row;

static const lsw_row_layout LAYOUT = {sizeof(test_row),
                                      {{offsetof(test_row, light), 1, LSW_COLUMN_FLOAT, DIGITS},
                                       {offsetof(test_row, place), 1, LSW_COLUMN_FIXED, FIXED_BITS},
                                       {offsetof(test_row, words), 2, LSW_COLUMN_U16, 0},
                                       {offsetof(test_row, bytes), 4, LSW_COLUMN_U8, 0}}};

/* Reads from a block of its own, so that a sanitizer sees any read past its end. */
static lsw_status unpack(const lsw_buffer *packed, size_t size, test_row *rows, size_t count,
                         lsw_error *error)
{
    uint8_t *exact = lsw_copy(packed->bytes, size, 1);
    lsw_reader reader = lsw_reader_of(exact, size, error);
    lsw_get_rows(&reader, &LAYOUT, rows, count, "rows");
    free(exact);
    return lsw_reader_finish(&reader);
}

/* Replaces the rows with what comes back, and gives the bytes that they took. */
static size_t round_trip(test_row *rows, size_t count)
{
    lsw_error error;
    lsw_buffer packed = {0};
    lsw_put_rows(&packed, &LAYOUT, rows, count);
    memset(rows, 0xFF, count * sizeof *rows);
    size_t size = packed.size;
    ASSERT_OK(unpack(&packed, size, rows, count, &error));
    lsw_buffer_free(&packed);
    return size;
}

static test_row random_row(uint64_t *seed, uint32_t range)
{
    vec3s units = test_random_vector(seed);
    uint64_t bits = lsw_random(seed) & lsw_mix(range);
    test_row row = {ldexpf(units.x, (int)test_random_below(seed, 6 * range + 1) - 3 * (int)range),
                    ldexpf(units.y, (int)range - 8),
                    {0},
                    {0}};
    memcpy(row.words, &bits, sizeof row.words);
    memcpy(row.bytes, (uint8_t *)&bits + sizeof row.words, sizeof row.bytes);
    return row;
}

START_TEST(numbers_come_back_within_half_a_step_and_then_stay)
{
    for (uint32_t round = 0; round < 150; round++) {
        uint64_t seed = round;
        test_row put[150], got[150], again[150];
        for (size_t i = 0; i < round; i++) {
            got[i] = put[i] = random_row(&seed, round % 31);
        }
        round_trip(got, round);
        bool near = true;
        for (size_t i = 0; i < round; i++) {
            near &= fabsf(got[i].light - put[i].light) <= ldexpf(fabsf(put[i].light), -DIGITS - 1);
            near &= fabsf(got[i].place - put[i].place) <= ldexpf(1, -FIXED_BITS - 1);
            near &= got[i].place == lsw_fixed_rounded(put[i].place, FIXED_BITS);
            near &= memcmp(got[i].words, put[i].words, sizeof put->words) == 0;
            near &= memcmp(got[i].bytes, put[i].bytes, sizeof put->bytes) == 0;
            again[i] = got[i];
        }
        ck_assert_msg(near, "seed %u", round);
        round_trip(again, round);
        ck_assert_mem_eq(again, got, round * sizeof *got);
    }
}
END_TEST

START_TEST(rounding_adds_no_bias)
{
    const size_t count = 100000;
    test_row *rows = lsw_alloc(count, sizeof *rows);
    uint64_t seed = 1;
    double light = 0, place = 0;
    for (size_t i = 0; i < count; i++) {
        light -= rows[i].light = 1 + lsw_random_unit(&seed);
        place -= rows[i].place = -lsw_random_unit(&seed);
    }
    round_trip(rows, count);
    for (size_t i = 0; i < count; i++) {
        light += rows[i].light;
        place += rows[i].place;
    }
    ck_assert_double_lt(fabs(light) / (double)count, ldexp(0.01, -DIGITS));
    ck_assert_double_lt(fabs(place) / (double)count, ldexp(0.01, -FIXED_BITS));
    free(rows);
}
END_TEST

START_TEST(zero_stays_zero_and_everything_stays_finite)
{
    const float values[] = {0, FLT_MAX, -FLT_MAX, INFINITY, -INFINITY, NAN};
    test_row rows[LSW_COUNT(values)];
    for (size_t i = 0; i < LSW_COUNT(values); i++) {
        rows[i] = (test_row){.light = values[i], .place = values[i]};
    }
    round_trip(rows, LSW_COUNT(rows));
    ck_assert(rows[0].light == 0 && rows[0].place == 0);
    for (size_t i = 0; i < LSW_COUNT(rows); i++) {
        ck_assert(isfinite(rows[i].light) && isfinite(rows[i].place));
    }
}
END_TEST

START_TEST(what_changes_slowly_takes_little_room)
{
    test_row rows[1000];
    for (size_t i = 0; i < LSW_COUNT(rows); i++) {
        rows[i] = (test_row){100 + (float)i / 10, (float)i / 64, {(uint16_t)i, 7}, {1, 2, 3, 4}};
    }
    ck_assert_uint_lt(round_trip(rows, LSW_COUNT(rows)), sizeof rows / 8);
}
END_TEST

START_TEST(damage_is_refused_by_name)
{
    lsw_error error;
    uint64_t seed = 1;
    test_row rows[40];
    for (size_t i = 0; i < LSW_COUNT(rows); i++) {
        rows[i] = random_row(&seed, 20);
    }
    lsw_buffer packed = {0};
    lsw_put_rows(&packed, &LAYOUT, rows, LSW_COUNT(rows));
    for (size_t size = 0; size < packed.size; size++) {
        ASSERT_FAILS(unpack(&packed, size, rows, LSW_COUNT(rows), &error), LSW_E_CORRUPT, "'rows'");
    }
    packed.bytes[0] = 33;
    ASSERT_FAILS(unpack(&packed, packed.size, rows, LSW_COUNT(rows), &error), LSW_E_CORRUPT,
                 "more than 32 bits");
    lsw_buffer_free(&packed);

    lsw_reader reader = lsw_reader_of((uint8_t[8]){0xFF, 0xFF, 0xFF, 0xFF}, 8, &error);
    ck_assert_uint_eq(lsw_get_row_count(&reader, 1, "count"), 0);
    ASSERT_FAILS(lsw_reader_finish(&reader), LSW_E_CORRUPT, "more rows than can follow");
}
END_TEST

TEST_SUITE(columns_test, numbers_come_back_within_half_a_step_and_then_stay, rounding_adds_no_bias,
           zero_stays_zero_and_everything_stays_finite, what_changes_slowly_takes_little_room,
           damage_is_refused_by_name)
