#include "tests/support/process.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "common/bytes.h"
#include "common/text.h"

enum {
    PATIENCE_SECONDS = 120,
    LOOK_EVERY_MS = 2
};

/* Output goes to files in memory, so that a daemon which nobody reads never blocks on a pipe. */
typedef struct capture {
    int descriptor;
    lsw_buffer text;
    size_t searched;
} capture;

struct test_process_state {
    capture out, err;
    bool ended;
    char *command;
    char *found;
};

const char *test_program(void)
{
    const char *path = getenv("LIGHTSWARM_PROGRAM");
    ck_assert_msg(path != NULL, "run tests through `meson test`, which sets LIGHTSWARM_PROGRAM");
    return path;
}

static capture capture_open(void)
{
    capture opened = {.descriptor = memfd_create("output", MFD_CLOEXEC)};
    ck_assert(opened.descriptor >= 0 && fcntl(opened.descriptor, F_SETFL, O_APPEND) == 0);
    return opened;
}

static const char *capture_read(capture *from)
{
    uint8_t chunk[65536];
    ssize_t got = 0;
    while ((got = pread(from->descriptor, chunk, sizeof chunk, (off_t)from->text.size)) > 0) {
        lsw_put_bytes(&from->text, chunk, (size_t)got);
    }
    lsw_buffer_print(&from->text, "%s", "");
    return (const char *)from->text.bytes;
}

static void release(int exit_status, void *argument)
{
    (void)exit_status;
    test_process *process = argument;
    if (!process->state->ended) {
        kill(-process->pid, SIGKILL);
        waitpid(process->pid, NULL, 0);
    }
    lsw_buffer_free(&process->state->out.text);
    lsw_buffer_free(&process->state->err.text);
    free(process->state->command);
    free(process->state->found);
    free(process->state);
    free(process);
}

static _Noreturn void become(const char *const *arguments, const struct test_process_state *state,
                             pid_t parent)
{
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent && setpgid(0, 0) == 0 &&
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO) >= 0 &&
        dup2(state->out.descriptor, STDOUT_FILENO) >= 0 &&
        dup2(state->err.descriptor, STDERR_FILENO) >= 0) {
        /* A shell starts its background jobs with this ignored. */
        signal(SIGINT, SIG_DFL);
        execvp(arguments[0], (char *const *)arguments);
    }
    perror(arguments[0]);
    _exit(127);
}

test_process *test_spawn(const char *const *arguments)
{
    test_process *process = lsw_alloc(1, sizeof *process);
    struct test_process_state *state = process->state = lsw_alloc(1, sizeof *state);
    lsw_buffer command = {0};
    for (const char *const *word = arguments; *word != NULL; word++) {
        lsw_buffer_print(&command, "%s%s", word == arguments ? "" : " ", *word);
    }
    state->command = (char *)command.bytes;
    state->out = capture_open();
    state->err = capture_open();
    process->out = process->err = "";
    pid_t parent = getpid();
    process->pid = fork();
    if (process->pid == 0) {
        become(arguments, state, parent);
    }
    ck_assert_int_gt(process->pid, 0);
    setpgid(process->pid, process->pid);
    on_exit(release, process);
    return process;
}

bool test_is_running(test_process *process)
{
    int status = 0;
    if (!process->state->ended && waitpid(process->pid, &status, WNOHANG) == process->pid) {
        process->state->ended = true;
        process->status = WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
    }
    process->out = capture_read(&process->state->out);
    process->err = capture_read(&process->state->err);
    return !process->state->ended;
}

static void fail_showing(const test_process *process, const char *problem, const char *words)
{
    fprintf(stderr, "--- %s\n%s--- stdout\n%.4000s\n", process->state->command, process->err,
            process->out);
    size_t length = strlen(process->err);
    ck_abort_msg("`%.300s` %s '%s' (status %d); it said: %s", process->state->command, problem,
                 words, process->status, process->err + length - LSW_MIN(length, 1200));
}

/* Stretched by the same variable as Check's limit on the whole test. */
static bool waited_too_long(time_t start)
{
    const char *multiplier = getenv("CK_TIMEOUT_MULTIPLIER");
    double stretch = multiplier ? strtod(multiplier, NULL) : 1;
    return difftime(time(NULL), start) > PATIENCE_SECONDS * stretch;
}

test_process *test_finish(test_process *process)
{
    for (time_t start = time(NULL); test_is_running(process); poll(NULL, 0, LOOK_EVERY_MS)) {
        if (waited_too_long(start)) {
            fail_showing(process, "did not reach", "its end");
        }
    }
    const char *const reports[] = {"Sanitizer:", ": runtime error: "};
    for (size_t i = 0; i < LSW_COUNT(reports); i++) {
        if (strstr(process->err, reports[i]) != NULL) {
            fail_showing(process, "reported", reports[i]);
        }
    }
    return process;
}

test_process *test_expect(test_process *process, int status, const char *words)
{
    if (test_finish(process)->status != status || strstr(process->err, words) == NULL) {
        char wanted[64];
        snprintf(wanted, sizeof wanted, "should have ended with %d, saying", status);
        fail_showing(process, wanted, words);
    }
    return process;
}

static char *rest_of_next_line(capture *within, const char *words)
{
    const char *text = (const char *)within->text.bytes;
    const char *rest = strstr(text + within->searched, words);
    const char *end = rest ? strchr(rest += strlen(words), '\n') : NULL;
    if (end == NULL) {
        return NULL;
    }
    within->searched = (size_t)(end - text);
    return lsw_format("%.*s", (int)(end - rest), rest);
}

const char *test_wait_for(test_process *process, const char *words)
{
    struct test_process_state *state = process->state;
    for (time_t start = time(NULL);; poll(NULL, 0, LOOK_EVERY_MS)) {
        bool running = test_is_running(process);
        char *found = rest_of_next_line(&state->err, words);
        if (found != NULL || (found = rest_of_next_line(&state->out, words)) != NULL) {
            free(state->found);
            return state->found = found;
        }
        if (!running || waited_too_long(start)) {
            fail_showing(process, running ? "never said" : "ended without saying", words);
        }
    }
}

void test_signal(test_process *process, int signal_number)
{
    if (!test_is_running(process)) {
        fail_showing(process, "ended before", strsignal(signal_number));
    }
    kill(process->pid, signal_number);
}

test_process *test_stop(test_process *process, int signal_number)
{
    test_signal(process, signal_number);
    return test_finish(process);
}

void test_note_skip(const char *test, const char *reason)
{
    printf("SKIPPED %s: %s\n", test, reason);
    fflush(stdout);
}
