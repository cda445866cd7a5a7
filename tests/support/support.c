#include "tests/support/support.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/file.h"

/* Check's fixtures take no argument, so the suite's folder has to live here. */
static char suite_folder[PATH_MAX];

static void make_suite_folder(void)
{
    const char *base = getenv("TMPDIR");
    snprintf(suite_folder, sizeof suite_folder, "%s/lightswarm-test-XXXXXX", base ? base : "/tmp");
    ck_assert_ptr_nonnull(mkdtemp(suite_folder));
}

static void remove_suite_folder(void)
{
    lsw_error error;
    ASSERT_OK(lsw_path_remove(suite_folder, &error));
}

static void enter_empty_folder(void)
{
    char name[] = "XXXXXX";
    char cache[PATH_MAX];
    ck_assert(chdir(suite_folder) == 0 && mkdtemp(name) != NULL && chdir(name) == 0);
    /* No test may reach the user's own farm, cache or list of jobs. */
    ck_assert_ptr_nonnull(getcwd(cache, sizeof cache - sizeof "/.home"));
    strcat(cache, "/.home");
    const char *homes[] = {"XDG_CACHE_HOME", "XDG_STATE_HOME", "XDG_CONFIG_HOME"};
    for (size_t i = 0; i < sizeof homes / sizeof *homes; i++) {
        setenv(homes[i], cache, 1);
    }
    unsetenv("LIGHTSWARM_COORDINATOR");
    unsetenv("LIGHTSWARM_KEY_FILE");
}

Suite *test_suite_of(const char *name, const TTest *const *tests)
{
    TCase *cases = tcase_create(name);
    tcase_set_timeout(cases, 240);
    tcase_add_unchecked_fixture(cases, make_suite_folder, remove_suite_folder);
    tcase_add_checked_fixture(cases, enter_empty_folder, NULL);
    for (; *tests != NULL; tests++) {
        /* CK_ONLY=words runs just the tests whose names hold them. */
        const char *only = getenv("CK_ONLY");
        if (only == NULL || strstr((*tests)->name, only) != NULL) {
            tcase_add_test(cases, *tests);
        }
    }
    Suite *suite = suite_create(name);
    suite_add_tcase(suite, cases);
    return suite;
}

void test_write(const char *path, const char *text)
{
    lsw_error error;
    char *folder = lsw_path_beside(path, ".");
    ASSERT_OK(lsw_folder_make(folder, &error));
    free(folder);
    ASSERT_OK(lsw_file_write(path, text, strlen(text), &error));
}

const char *test_source_path(const char *relative)
{
    static char path[PATH_MAX];
    const char *root = getenv("LIGHTSWARM_SOURCE");
    ck_assert_msg(root != NULL, "run tests through `meson test`, which sets LIGHTSWARM_SOURCE");
    snprintf(path, sizeof path, "%s/%s", root, relative);
    return path;
}
