#include <sys/stat.h>
#include <unistd.h>

#include "common/file.h"
#include "tests/support/support.h"

START_TEST(a_file_past_the_limit_is_refused_by_name)
{
    lsw_error error;
    lsw_buffer content = {0};
    test_write("deep/er/file", "12345");
    ASSERT_FAILS(lsw_file_read("deep/er/file", 4, &content, &error), LSW_E_LIMIT, "deep/er/file");
    ASSERT_FAILS(lsw_file_read("absent", 4, &content, &error), LSW_E_NOT_FOUND, "absent");
    ASSERT_OK(lsw_file_read("deep/er/file", 5, &content, &error));
    ck_assert_str_eq((char *)content.bytes, "12345");
    lsw_buffer_free(&content);
}
END_TEST

START_TEST(replacing_sets_content_and_mode)
{
    lsw_error error;
    struct stat info;
    test_write("key", "old and longer");
    ASSERT_OK(lsw_file_replace("key", "new", 3, 0600, &error));
    ck_assert(stat("key", &info) == 0 && info.st_size == 3 && (info.st_mode & 0777) == 0600);
    ASSERT_FAILS(lsw_folder_make("key", &error), LSW_E_IO, "Not a directory");
}
END_TEST

START_TEST(removing_a_folder_follows_no_link)
{
    lsw_error error;
    test_write("kept/file", "");
    test_write("doomed/file", "");
    ck_assert_int_eq(symlink("../kept", "doomed/link"), 0);
    ASSERT_OK(lsw_path_remove("doomed", &error));
    ck_assert(access("doomed", F_OK) != 0 && access("kept/file", F_OK) == 0);
}
END_TEST

TEST_SUITE(file_test, a_file_past_the_limit_is_refused_by_name, replacing_sets_content_and_mode,
           removing_a_folder_follows_no_link)
