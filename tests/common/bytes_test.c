#include <stdlib.h>

#include "common/compress.h"
#include "common/guid.h"
#include "common/hash.h"
#include "tests/support/support.h"

START_TEST(a_reader_names_the_first_field_that_is_cut_short)
{
    lsw_error error;
    lsw_reader reader = lsw_reader_of("\x01\x02\x00\x00\x07", 5, &error);
    ck_assert_uint_eq(lsw_get_u32(&reader, "first"), 0x201);
    ck_assert_uint_eq(lsw_get_u16(&reader, "second"), 0);
    ck_assert_uint_eq(lsw_get_u8(&reader, "third"), 0);
    ASSERT_FAILS(lsw_reader_finish(&reader), LSW_E_CORRUPT, "'second' near byte 4");
}
END_TEST

START_TEST(a_count_beyond_the_input_allocates_nothing)
{
    lsw_error error;
    uint32_t count = 1;
    lsw_reader reader = lsw_reader_of("\xFF\xFF\xFF\x7F....", 8, &error);
    ck_assert_ptr_null(lsw_get_array(&reader, &count, 4, "items"));
    ck_assert_uint_eq(count, 0);
    ASSERT_FAILS(lsw_reader_finish(&reader), LSW_E_CORRUPT, "counts more than follows");
}
END_TEST

START_TEST(inflating_wants_the_exact_sizes)
{
    lsw_buffer stream = {0};
    char out[8];
    size_t size = lsw_deflate(&stream, "banana", 6);
    ck_assert(lsw_inflate(stream.bytes, size, out, 6));
    ck_assert_mem_eq(out, "banana", 6);
    ck_assert(!lsw_inflate(stream.bytes, size, out, 5));
    ck_assert(!lsw_inflate(stream.bytes, size, out, 7));
    ck_assert(!lsw_inflate(stream.bytes, size - 1, out, 6));
    lsw_buffer_free(&stream);
}
END_TEST

START_TEST(a_content_guid_is_half_of_sha256_and_survives_printing)
{
    lsw_hash hash = lsw_hash_of("abc", 3);
    lsw_hash_text hex = lsw_hash_format(&hash);
    ASSERT_CONTAINS(hex.text, "ba7816bf8f01cfea414140de5dae2223b00361a3");
    lsw_guid guid = lsw_guid_of("abc", 3);
    lsw_guid_text printed = lsw_guid_format(guid);
    ck_assert_str_eq(printed.text, "BF1678BAEACF018FDE4041412322AE5D");
    lsw_guid parsed;
    ck_assert(lsw_guid_parse(printed.text, &parsed) && lsw_guid_equal(parsed, guid));
    ck_assert(!lsw_guid_parse(printed.text + 1, &parsed));
}
END_TEST

TEST_SUITE(bytes_test, a_reader_names_the_first_field_that_is_cut_short,
           a_count_beyond_the_input_allocates_nothing, inflating_wants_the_exact_sizes,
           a_content_guid_is_half_of_sha256_and_survives_printing)
