#ifndef LSW_TESTS_SUPPORT_PROCESS_H
#define LSW_TESTS_SUPPORT_PROCESS_H

/* Real processes for tests. Each is killed when the test ends, however it ends, and its memory
 * lasts until then. A wait that times out fails the test and shows what the process wrote. */

#include <sys/types.h>

#include "tests/support/support.h"

typedef struct test_process {
    pid_t pid;
    int status;      /* once it has ended: the exit status, or 128 plus the signal */
    const char *out; /* what it had written when it was last waited for */
    const char *err;
    struct test_process_state *state;
} test_process;

/** Start the program under test with these arguments; RUN also waits for its end. */
#define SPAWN(...) test_spawn((const char *const[]){test_program(), __VA_ARGS__, NULL})
#define RUN(...) test_finish(SPAWN(__VA_ARGS__))
#define RUN_OK(...) test_expect(RUN(__VA_ARGS__), 0, "")

/** Runs any program, looked up in PATH, to its end. */
#define RUN_TOOL(...) test_finish(test_spawn((const char *const[]){__VA_ARGS__, NULL}))

/** Ends the calling test, which `./dev test` then lists and counts as skipped. */
#define SKIP_TEST(reason)                                                                          \
    do {                                                                                           \
        test_note_skip(__func__, reason);                                                          \
        return;                                                                                    \
    } while (0)

const char *test_program(void);

/** `arguments` ends with NULL. The process leads a process group of its own. */
test_process *test_spawn(const char *const *arguments);

/** Waits for its end. A sanitizer's report fails the test. */
test_process *test_finish(test_process *process);

/** Asserts its exit status, and that its stderr holds `words`. */
test_process *test_expect(test_process *process, int status, const char *words);

/** Waits for a line that holds `words`, on stderr or stdout, after the last one waited for there.
 * Returns what follows the words on that line, valid until the next call. */
const char *test_wait_for(test_process *process, const char *words);

/** To the process alone; kill(-process->pid, ...) reaches its group, as Ctrl-C does. */
void test_signal(test_process *process, int signal_number);

/** Signals, then waits for its end. */
test_process *test_stop(test_process *process, int signal_number);

bool test_is_running(test_process *process);
void test_note_skip(const char *test, const char *reason);

#endif
