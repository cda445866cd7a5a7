#include "agent/process/child.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "agent/process/machine.h"
#include "agent/process/tail.h"
#include "protocol/worker/pipe.h"

enum {
    LINGER_MS = 2000, /* for a worker that has closed its socket */
    REST_MS = 1,
    OURS = 0,
    THEIRS = 1,
};

struct lsw_child {
    lsw_child_handler handler; /* zero once dismissed */
    uv_process_t process;
    uv_poll_t output_poll;
    uv_timer_t deadline, rest;
    lsw_link *link;
    int socket[2], output[2], lifeline[2];
    unsigned open_parts;
    bool exited, link_closing;
    char *fate;
    lsw_tail tail;
};

static void close_end(int *descriptor)
{
    if (*descriptor >= 0) {
        close(*descriptor);
    }
    *descriptor = -1;
}

static void part_closed(lsw_child *child)
{
    if (--child->open_parts > 0) {
        return;
    }
    if (child->handler.on_gone != NULL) {
        char *fate = lsw_format("the worker %s", child->fate);
        char *obituary = lsw_tail_describe(&child->tail, fate);
        free(fate);
        child->handler.on_gone(child->handler.context, obituary);
        free(obituary);
    }
    for (int end = OURS; end <= THEIRS; end++) {
        close_end(&child->socket[end]);
        close_end(&child->output[end]);
        close_end(&child->lifeline[end]);
    }
    free(child->fate);
    free(child);
}

static void on_handle_closed(uv_handle_t *handle)
{
    part_closed(handle->data);
}

void lsw_child_kill(lsw_child *child, const char *why)
{
    if (!child->exited) {
        child->fate = child->fate != NULL ? child->fate : lsw_format("%s", why);
        kill(-child->process.pid, SIGKILL);
    }
}

static void on_deadline(uv_timer_t *timer)
{
    lsw_child_kill(timer->data, "stopped taking tasks");
}

static void end_rest(uv_timer_t *rest)
{
    const lsw_child *child = rest->data;
    if (child->link != NULL) {
        lsw_link_pause(child->link, false);
    }
}

void lsw_child_rest(lsw_child *child)
{
    if (lsw_child_link(child) != NULL && !uv_is_active((uv_handle_t *)&child->rest)) {
        lsw_link_pause(child->link, true);
        uv_timer_start(&child->rest, end_rest, REST_MS, 0);
    }
}

/* True while more may be waiting. */
static bool read_output(lsw_child *child)
{
    char bytes[16 << 10];
    ssize_t size = read(child->output[OURS], bytes, sizeof bytes);
    if (size == 0) {
        uv_poll_stop(&child->output_poll);
    }
    lsw_tail_add(&child->tail, bytes, (size_t)LSW_MAX(size, 0));
    return size > 0;
}

static void on_output(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    read_output(poll->data);
}

static void on_exited(uv_process_t *process, int64_t exit_status, int signal_number)
{
    lsw_child *child = process->data;
    kill(-process->pid, SIGKILL);
    child->exited = true;
    if (child->fate == NULL) {
        child->fate = lsw_describe_exit((int)exit_status, signal_number);
    }
    for (int round = 0; round < 64 && read_output(child); round++) {
    }
    if (child->link != NULL) {
        /* The link reads what is left and then ends, even if a stray process holds the other end.
         */
        shutdown(child->socket[OURS], SHUT_RD);
    }
    end_rest(&child->rest);
    uv_close((uv_handle_t *)process, on_handle_closed);
    uv_close((uv_handle_t *)&child->output_poll, on_handle_closed);
    uv_close((uv_handle_t *)&child->deadline, on_handle_closed);
    uv_close((uv_handle_t *)&child->rest, on_handle_closed);
}

static void on_message(void *context, const lsw_message *message)
{
    const lsw_child *child = context;
    child->handler.on_message(child->handler.context, message);
}

static void on_link_closed(void *context, const lsw_error *why)
{
    lsw_child *child = context;
    child->link = NULL;
    child->socket[OURS] = -1;
    if (why->status != LSW_OK && why->status != LSW_E_UNREACHABLE) {
        char *text = lsw_format("could not be understood (%s)", why->message);
        lsw_child_kill(child, text);
        free(text);
    } else if (!child->exited && !child->link_closing) {
        uv_timer_start(&child->deadline, on_deadline, LINGER_MS, 0);
    }
    part_closed(child);
}

static lsw_texts worker_environment(void)
{
    lsw_texts variables = {0};
    for (char **variable = environ; *variable != NULL; variable++) {
        if (strncmp(*variable, "LIGHTSWARM_KEY_FILE=", strlen("LIGHTSWARM_KEY_FILE=")) != 0 &&
            strncmp(*variable, "LIGHTSWARM_WORKER_", strlen("LIGHTSWARM_WORKER_")) != 0) {
            lsw_texts_add(&variables, "%s", *variable);
        }
    }
    lsw_texts_add(&variables, LSW_WORKER_SOCKET_VARIABLE "=3");
    LSW_PUSH(&variables, NULL);
    return variables;
}

static int spawn(uv_loop_t *loop, lsw_child *child, const lsw_agent_worker *worker)
{
    uv_stdio_container_t descriptors[] = {
        {UV_IGNORE, {.fd = -1}},
        {UV_INHERIT_FD, {.fd = child->output[THEIRS]}},
        {UV_INHERIT_FD, {.fd = child->output[THEIRS]}},
        {UV_INHERIT_FD, {.fd = child->socket[THEIRS]}},
        {UV_INHERIT_FD, {.fd = child->lifeline[THEIRS]}},
    };
    char **words = lsw_alloc(worker->argv.count + 1, sizeof *words);
    memcpy(words, worker->argv.items, worker->argv.count * sizeof *words);
    lsw_texts variables = worker_environment();
    uv_process_options_t options = {.exit_cb = on_exited,
                                    .file = worker->executable ? worker->executable : words[0],
                                    .args = words,
                                    .env = variables.items,
                                    .flags = UV_PROCESS_DETACHED,
                                    .stdio_count = LSW_COUNT(descriptors),
                                    .stdio = descriptors};
    int failure = uv_spawn(loop, &child->process, &options);
    lsw_texts_free(&variables);
    free(words);
    return failure;
}

/* Nothing is ever written to the lifeline. When the agent dies its end closes, and the kernel's
 * notice of that to the worker's group is made SIGKILL: no help from the worker is needed. */
static void tie_to_agent(const lsw_child *child)
{
    fcntl(child->lifeline[THEIRS], F_SETOWN, -child->process.pid);
    fcntl(child->lifeline[THEIRS], F_SETSIG, SIGKILL);
    fcntl(child->lifeline[THEIRS], F_SETFL, O_ASYNC);
}

lsw_status lsw_child_start(uv_loop_t *loop, const lsw_agent_worker *worker, bool low_priority,
                           lsw_child_handler handler, lsw_child **child, lsw_error *error)
{
    lsw_child *self = lsw_alloc(1, sizeof *self);
    *self =
        (lsw_child){.socket = {-1, -1}, .output = {-1, -1}, .lifeline = {-1, -1}, .open_parts = 1};
    int lifeline[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, self->socket) != 0 ||
        pipe2(self->output, O_CLOEXEC) != 0 || pipe2(lifeline, O_CLOEXEC) != 0) {
        lsw_error_from_errno(error, LSW_E_IO, "starting the worker '%s'", worker->name);
        part_closed(self);
        return LSW_E_IO;
    }
    self->lifeline[THEIRS] = lifeline[0];
    self->lifeline[OURS] = lifeline[1];
    int failure = spawn(loop, self, worker);
    self->process.data = self;
    if (failure != 0) {
        uv_close((uv_handle_t *)&self->process, on_handle_closed);
        return lsw_error_set(error, LSW_E_IO, "starting the worker '%s' as %s: %s", worker->name,
                             worker->argv.items[0], uv_strerror(failure));
    }
    tie_to_agent(self);
    if (low_priority) {
        lsw_machine_demote(self->process.pid);
    }
    close_end(&self->socket[THEIRS]);
    close_end(&self->output[THEIRS]);
    close_end(&self->lifeline[THEIRS]);
    uv_poll_init(loop, &self->output_poll, self->output[OURS]);
    uv_timer_init(loop, &self->deadline);
    uv_timer_init(loop, &self->rest);
    self->output_poll.data = self->deadline.data = self->rest.data = self;
    uv_poll_start(&self->output_poll, UV_READABLE, on_output);
    self->handler = handler;
    self->open_parts = 5;
    self->link = lsw_link_adopt(loop, self->socket[OURS],
                                (lsw_link_handler){self, NULL, on_message, on_link_closed});
    *child = self;
    return LSW_OK;
}

lsw_link *lsw_child_link(const lsw_child *child)
{
    return child->exited || child->fate != NULL ? NULL : child->link;
}

pid_t lsw_child_group(const lsw_child *child)
{
    return child->process.pid;
}

void lsw_child_dismiss(lsw_child *child, uint64_t grace_ms)
{
    child->handler = (lsw_child_handler){0};
    child->link_closing = true;
    if (child->link != NULL) {
        lsw_link_close(child->link, NULL);
    }
    if (!child->exited) {
        uv_timer_start(&child->deadline, on_deadline, grace_ms, 0);
    }
}
