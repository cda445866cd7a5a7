#include <fcntl.h>
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "baker/atlas/unwrap_record.h"
#include "tests/baker/atlas/fixture.h"

static void write_ball(float radius)
{
    test_mesh mesh = {.smooth = true};
    test_mesh_sphere(&mesh, V3(0, 0, 0), radius, 32);
    write_thing(&mesh);
}

/* Checks that the cache changes nothing, and gives the number of its entries. */
static size_t lay_out_cached(const char *keys, const char *folder)
{
    lsw_error error;
    laid_out cached;
    laid_out fresh = lay_out(keys);
    ASSERT_OK(try_lay_out(keys, folder, &cached, &error));
    ck_assert(same_texels(fresh.layout.mappings.items, cached.layout.mappings.items));
    laid_out_free(&fresh);
    laid_out_free(&cached);
    glob_t found = {0};
    glob("cache/*.unwrap", 0, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static char *first_entry(void)
{
    glob_t found;
    ck_assert_int_eq(glob("cache/*.unwrap", 0, NULL, &found), 0);
    char *path = lsw_format("%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

START_TEST(entries_are_keyed_by_all_that_shapes_an_unwrap_and_nothing_else)
{
    write_ball(1);
    ck_assert_uint_eq(lay_out_cached("", "cache"), 1);
    ck_assert_uint_eq(lay_out_cached("samples: 7", "cache"), 1);
    ck_assert_uint_eq(lay_out_cached("padding: 3", "cache"), 2);
    ck_assert_uint_eq(lay_out_cached("texels_per_meter: 7", "cache"), 3);
    ck_assert_uint_eq(lay_out_cached("atlas_size: 64", "cache"), 4);
    write_ball(1.5F);
    ck_assert_uint_eq(lay_out_cached("", "cache"), 5);
}
END_TEST

static void note_missing(void *missed, lsw_derive_batch *batch)
{
    *(bool *)missed = batch->missing.count > 0;
}

START_TEST(a_sound_entry_is_used_and_a_damaged_one_is_made_again)
{
    write_ball(1);
    laid_out out = lay_out("");
    const bool expected[] = {true, false, true, false, true, false};
    for (size_t step = 0; step < LSW_COUNT(expected); step++) {
        bool missed = false;
        lsw_deriver deriver = {"cache", .delegate = note_missing, .context = &missed};
        lsw_layout layout;
        lsw_error error;
        ASSERT_OK(lsw_layout_make(&out.scene, &out.settings, &deriver, &layout, &error));
        ck_assert_msg(missed == expected[step], "step %zu", step);
        ck_assert(same_texels(out.layout.mappings.items, layout.mappings.items));
        lsw_layout_free(&layout);
        char *path = first_entry();
        int file = open(path, O_WRONLY);
        ck_assert(step != 1 || pwrite(file, "junk", 4, 9000) == 4);
        ck_assert(step != 3 || ftruncate(file, 40) == 0);
        close(file);
        free(path);
    }
    laid_out_free(&out);
}
END_TEST

/* Delivers the true result, spoilt in the way that `*context` chooses. */
static void deliver_spoilt(void *context, lsw_derive_batch *batch)
{
    const size_t first_width = 32;
    const size_t first_triangle = 44;
    lsw_derived *item = batch->missing.items[0];
    lsw_buffer result = {0};
    batch->derivation->make(item->source, item->size, item->option, &result);
    const size_t places[] = {0, first_width, first_triangle, result.size - 4};
    size_t way = *(size_t *)context;
    if (way < LSW_COUNT(places)) {
        memset(result.bytes + places[way], 0xFF, 4);
    } else {
        result.size /= 2;
    }
    ck_assert(!lsw_derive_deliver(batch, item, result.bytes, result.size));
    lsw_buffer_free(&result);
}

START_TEST(a_wrong_result_from_elsewhere_is_made_again_here)
{
    write_ball(1);
    laid_out out = lay_out("");
    for (size_t way = 0; way < 5; way++) {
        lsw_deriver deriver = {.delegate = deliver_spoilt, .context = &way};
        lsw_layout layout;
        lsw_error error;
        ASSERT_OK(lsw_layout_make(&out.scene, &out.settings, &deriver, &layout, &error));
        ck_assert(same_texels(out.layout.mappings.items, layout.mappings.items));
        lsw_layout_free(&layout);
    }
    laid_out_free(&out);
}
END_TEST

START_TEST(a_folder_that_cannot_be_made_only_costs_time)
{
    write_ball(1);
    test_write("cache", "a file");
    ck_assert_uint_eq(lay_out_cached("", "cache"), 0);
}
END_TEST

START_TEST(trimming_removes_what_was_used_longest_ago)
{
    write_ball(1);
    lay_out_cached("", "cache");
    char *old = first_entry();
    struct stat info;
    ck_assert(stat(old, &info) == 0 && utimensat(AT_FDCWD, old, (struct timespec[2]){{0}}, 0) == 0);
    ck_assert_uint_eq(lay_out_cached("padding: 3", "cache"), 2);
    test_write("cache/not ours", "");
    lsw_file_cache_trim(&(lsw_file_cache){"cache", ".unwrap", (uint64_t)info.st_size});
    ck_assert_int_ne(access(old, F_OK), 0);
    free(first_entry());
    lsw_file_cache_trim(&(lsw_file_cache){"cache", ".unwrap", 0});
    ck_assert_int_eq(access("cache/not ours", F_OK), 0);
    free(old);
}
END_TEST

TEST_SUITE(unwrap_cache_test, a_wrong_result_from_elsewhere_is_made_again_here,
           entries_are_keyed_by_all_that_shapes_an_unwrap_and_nothing_else,
           a_sound_entry_is_used_and_a_damaged_one_is_made_again,
           a_folder_that_cannot_be_made_only_costs_time, trimming_removes_what_was_used_longest_ago)
