#ifndef LSW_TESTS_SUPPORT_SUPPORT_H
#define LSW_TESTS_SUPPORT_SUPPORT_H

/* What every test may use. Each test runs in its own process, inside its own empty folder. */

#include <check.h>
#include <string.h>

#include "common/error.h"

/** Defines the suite of file NAME.c from its tests. */
#define TEST_SUITE(name, ...)                                                                      \
    Suite *name(void);                                                                             \
    Suite *name(void)                                                                              \
    {                                                                                              \
        return test_suite_of(#name, (const TTest *const[]){__VA_ARGS__, NULL});                    \
    }

/** Both expect an lsw_error named `error` in scope. */
#define ASSERT_OK(call) ck_assert_msg((call) == LSW_OK, "%s: %s", #call, error.message)
#define ASSERT_FAILS(call, wanted, words)                                                          \
    do {                                                                                           \
        ck_assert_int_eq((call), (wanted));                                                        \
        ASSERT_CONTAINS(error.message, words);                                                     \
    } while (0)

#define ASSERT_CONTAINS(text, words)                                                               \
    ck_assert_msg(strstr(text, words) != NULL, "'%s' is not in: %.2000s", words, text)

Suite *test_suite_of(const char *name, const TTest *const *tests);

/** Writes a file, making its folders. */
void test_write(const char *path, const char *text);

/** The path of a file of the project, valid until the next call. */
const char *test_source_path(const char *relative);

#endif
