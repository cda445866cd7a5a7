#include <stdlib.h>

#include "baker/output/description/pieces.h"
#include "common/guid.h"
#include "common/hash.h"
#include "tests/support/support.h"

static lsw_buffer noise(uint64_t seed, size_t size)
{
    lsw_buffer bytes = {0};
    while (bytes.size < size) {
        lsw_put_u64(&bytes, lsw_random(&seed));
    }
    bytes.size = size;
    return bytes;
}

/* Also checks that the pieces are the bytes, in order. */
static lsw_piece_uploads cut(const lsw_buffer *bytes)
{
    lsw_pieces pieces = {0};
    lsw_piece_uploads all = {0};
    lsw_pieces_cut(bytes, &pieces, &all);
    const lsw_upload *uploads = all.uploads.items;
    size_t at = 0;
    bool sound = pieces.count == all.uploads.count && all.uploads.count <= 513;
    for (size_t i = 0; i < all.uploads.count && sound; at += uploads[i++].size) {
        sound = lsw_guid_equal(pieces.items[i], lsw_guid_of(bytes->bytes + at, uploads[i].size));
    }
    ck_assert(sound && at == bytes->size);
    free(pieces.items);
    return all;
}

START_TEST(a_file_of_any_size_is_whole_in_a_few_hundred_pieces)
{
    const size_t sizes[] = {0, 1, 8191, 8192, 8193, 200000, 20000000};
    for (size_t i = 0; i < LSW_COUNT(sizes); i++) {
        lsw_buffer bytes = noise(i, sizes[i]);
        lsw_piece_uploads uploads = cut(&bytes);
        lsw_piece_uploads_free(&uploads);
        lsw_buffer_free(&bytes);
    }
}
END_TEST

START_TEST(an_insertion_changes_only_the_pieces_around_it)
{
    for (uint64_t seed = 0; seed < 8; seed++) {
        lsw_buffer before = noise(seed, 2000000);
        lsw_buffer after = {0};
        size_t place = lsw_mix(seed + 1) % before.size;
        lsw_put_bytes(&after, before.bytes, place);
        lsw_put_text(&after, "moved");
        lsw_put_bytes(&after, before.bytes + place, before.size - place);
        lsw_piece_uploads known = cut(&before);
        lsw_piece_uploads offered = cut(&after);
        size_t sent = 0;
        for (size_t i = 0; i < offered.uploads.count; i++) {
            bool found = false;
            for (size_t k = 0; k < known.uploads.count; k++) {
                found |= lsw_guid_equal(known.uploads.items[k].channel.name.guid,
                                        offered.uploads.items[i].channel.name.guid);
            }
            sent += found ? 0 : offered.uploads.items[i].size;
        }
        ck_assert_msg(sent > 0 && sent < after.size / 20, "%zu bytes are new", sent);
        lsw_piece_uploads_free(&known);
        lsw_piece_uploads_free(&offered);
        lsw_buffer_free(&before);
        lsw_buffer_free(&after);
    }
}
END_TEST

START_TEST(a_piece_that_comes_twice_is_uploaded_once)
{
    const lsw_view parts[] = {
        {(const uint8_t *)"ab", 2}, {(const uint8_t *)"c", 1}, {(const uint8_t *)"abc", 2}};
    lsw_pieces pieces = {0};
    lsw_piece_uploads uploads = {0};
    lsw_pieces_add_whole(parts, LSW_COUNT(parts), &pieces, &uploads);
    ck_assert(pieces.count == 3 && lsw_guid_equal(pieces.items[0], pieces.items[2]));
    ck_assert_uint_eq(uploads.uploads.count, 2);
    free(pieces.items);
    lsw_piece_uploads_free(&uploads);
}
END_TEST

TEST_SUITE(pieces_test, a_piece_that_comes_twice_is_uploaded_once,
           a_file_of_any_size_is_whole_in_a_few_hundred_pieces,
           an_insertion_changes_only_the_pieces_around_it)
