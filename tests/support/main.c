/* Runs the suite named by the first argument, or all that the build lists in TEST_SUITES. */

#include <check.h>
#include <stdbool.h>
#include <string.h>

#define DECLARE(name) Suite *name(void);
TEST_SUITES(DECLARE)

int main(int argc, char **argv)
{
    SRunner *runner = srunner_create(NULL);
#define ADD(name)                                                                                  \
    if (argc < 2 || strcmp(argv[1], #name) == 0) {                                                 \
        srunner_add_suite(runner, name());                                                         \
    }
    TEST_SUITES(ADD)
    srunner_run_all(runner, CK_ENV);
    bool passed = srunner_ntests_run(runner) > 0 && srunner_ntests_failed(runner) == 0;
    srunner_free(runner);
    return passed ? 0 : 1;
}
