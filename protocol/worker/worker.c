/* A worker's end of the pipe. One thread reads, so that a busy worker still hears of revocations.
 */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/platform/system.h"
#include "protocol/channel/name.h"
#include "protocol/codec/frame.h"
#include "protocol/worker/head_start.h"
#include "protocol/worker/internal.h"

enum {
    READ_BYTES = 256 << 10
};

typedef struct lsw_fetch {
    struct lsw_fetch *next;
    uint64_t request;
    lsw_buffer *out;
    bool answered;
} lsw_fetch;

void lsw_worker_send(lsw_worker *worker, const lsw_message *message)
{
    pthread_mutex_lock(&worker->sending);
    lsw_buffer *frame = &worker->frame;
    frame->size = 0;
    lsw_message_encode(frame, message);
    for (size_t done = 0; done < frame->size;) {
        ssize_t sent = lsw_socket_send(worker->socket, frame->bytes + done, frame->size - done);
        if (sent < 0) {
            break; /* the agent is gone, which the reader reports */
        }
        done += (size_t)sent;
    }
    pthread_mutex_unlock(&worker->sending);
}

/* ---- The reader; its handlers hold the lock ---- */

static void on_tasks(lsw_worker *worker, const lsw_message *message)
{
    if (!worker->shared_inputs_sorted && worker->shared_inputs.count > 0) {
        qsort(worker->shared_inputs.items, worker->shared_inputs.count, sizeof(lsw_entry),
              lsw_channel_ref_compare);
    }
    worker->shared_inputs_sorted = true;
    for (size_t i = 0; i < message->tasks.count; i++) {
        lsw_task *task = lsw_task_create(worker, &message->tasks.items[i]);
        TAILQ_INSERT_TAIL(&worker->queued, task, siblings);
    }
}

static void revoke_in(lsw_task *first, lsw_attempt_ids attempts)
{
    for (lsw_task *task = first; task != NULL; task = TAILQ_NEXT(task, siblings)) {
        for (size_t i = 0; i < attempts.count; i++) {
            if (lsw_attempt_equal(task->assignment->id, attempts.items[i])) {
                task->revoked = true;
            }
        }
    }
}

static void on_bodies(lsw_worker *worker, const lsw_bodies *answer)
{
    for (lsw_fetch *fetch = worker->fetches; fetch != NULL; fetch = fetch->next) {
        if (fetch->request == answer->request && answer->bodies.count == 1) {
            lsw_put_bytes(fetch->out, answer->bodies.items->items, answer->bodies.items->count);
            fetch->answered = true;
        }
    }
    pthread_cond_broadcast(&worker->answer_came);
}

static void on_message(lsw_worker *worker, const lsw_message *message)
{
    if (message->type == LSW_MSG_WORKER_START) {
        worker->start = lsw_message_copy(message, &worker->arena).worker_start;
        pthread_cond_broadcast(&worker->answer_came);
    } else if (message->type == LSW_MSG_JOB_CHANNELS) {
        lsw_entries entries = lsw_message_copy(message, &worker->arena).job_channels;
        for (size_t i = 0; i < entries.count; i++) {
            LSW_PUSH(&worker->shared_inputs, entries.items[i]);
        }
    } else if (message->type == LSW_MSG_TASKS) {
        on_tasks(worker, message);
    } else if (message->type == LSW_MSG_REVOKE) {
        revoke_in(TAILQ_FIRST(&worker->queued), message->attempts);
        revoke_in(TAILQ_FIRST(&worker->running), message->attempts);
    } else if (message->type == LSW_MSG_BODIES) {
        on_bodies(worker, &message->bodies);
    }
}

static lsw_status handle_input(lsw_worker *worker, lsw_buffer *input, lsw_error *error)
{
    lsw_status status = LSW_OK;
    size_t at = 0;
    pthread_mutex_lock(&worker->lock);
    for (size_t used = 1; used > 0 && status == LSW_OK; at += used) {
        lsw_arena arena = {0};
        lsw_message message;
        status = lsw_frame_decode((lsw_bytes){input->bytes + at, input->size - at}, &arena,
                                  &message, &used, error);
        if (status == LSW_OK && used > 0) {
            on_message(worker, &message);
        }
        lsw_arena_free(&arena);
    }
    pthread_mutex_unlock(&worker->lock);
    pthread_cond_broadcast(&worker->task_came);
    input->size -= at;
    memmove(input->bytes, input->bytes + at, input->size);
    return status;
}

static void *read_from_agent(void *context)
{
    lsw_worker *worker = context;
    lsw_buffer input = {0};
    lsw_error error;
    for (lsw_status status = LSW_OK; status == LSW_OK;) {
        ssize_t size =
            lsw_socket_receive(worker->socket, lsw_buffer_extend(&input, READ_BYTES), READ_BYTES);
        input.size -= READ_BYTES - (size_t)LSW_MAX(size, 0);
        status = size > 0 ? handle_input(worker, &input, &error)
                          : lsw_error_set(&error, LSW_E_UNREACHABLE, "the agent has gone");
    }
    lsw_buffer_free(&input);
    pthread_mutex_lock(&worker->lock);
    worker->ended = true;
    worker->why_ended = error;
    for (lsw_task *task = TAILQ_FIRST(&worker->running); task; task = TAILQ_NEXT(task, siblings)) {
        task->revoked = true;
    }
    pthread_cond_broadcast(&worker->task_came);
    pthread_cond_broadcast(&worker->answer_came);
    pthread_mutex_unlock(&worker->lock);
    return NULL;
}

/* ---- The program's threads ---- */

lsw_status lsw_worker_open(lsw_worker **worker, lsw_error *error)
{
    *worker = NULL;
    const char *variable = getenv(LSW_WORKER_SOCKET_VARIABLE);
    uv_os_sock_t socket =
        variable != NULL ? lsw_socket_inherit((int)strtol(variable, NULL, 10)) : LSW_NO_SOCKET;
    if (socket == LSW_NO_SOCKET) {
        return lsw_error_set(error, LSW_E_INPUT,
                             "this is a lightswarm worker, which only an agent can start: list it "
                             "under 'workers' in the agent's config");
    }
    lsw_worker *self = lsw_alloc(1, sizeof *self);
    *self = (lsw_worker){.socket = socket,
                         .sending = PTHREAD_MUTEX_INITIALIZER,
                         .lock = PTHREAD_MUTEX_INITIALIZER,
                         .task_came = PTHREAD_COND_INITIALIZER,
                         .answer_came = PTHREAD_COND_INITIALIZER};
    TAILQ_INIT(&self->queued);
    TAILQ_INIT(&self->running);
    errno = lsw_start_quiet_thread(&self->reader, read_from_agent, self);
    if (errno != 0) {
        lsw_error_from_errno(error, LSW_E_IO, "starting a thread");
        free(self);
        return LSW_E_IO;
    }
    pthread_mutex_lock(&self->lock);
    while (self->start.scratch == NULL && !self->ended) {
        pthread_cond_wait(&self->answer_came, &self->lock);
    }
    bool started = self->start.scratch != NULL;
    pthread_mutex_unlock(&self->lock);
    if (!started) {
        *error = self->why_ended;
        lsw_worker_close(self);
        return lsw_error_wrap(error, "joining the agent");
    }
    /* Any message tells the agent that the program has started. */
    lsw_worker_send(self, &(lsw_message){.type = LSW_MSG_RESULTS});
    *worker = self;
    return LSW_OK;
}

unsigned lsw_worker_threads(const lsw_worker *worker)
{
    return worker->start.threads;
}

lsw_stack *lsw_worker_await_head_start(lsw_worker *worker)
{
    pthread_mutex_lock(&worker->lock);
    while (!worker->shared_inputs_sorted && !worker->ended) {
        pthread_cond_wait(&worker->task_came, &worker->lock);
    }
    bool idle = !worker->ended && TAILQ_EMPTY(&worker->queued);
    pthread_mutex_unlock(&worker->lock);
    if (!idle) {
        return NULL;
    }
    worker->head_start = lsw_task_create(worker, &(lsw_assignment){.stage = "", .subject = ""});
    lsw_task_begin(worker->head_start);
    return lsw_task_stack(worker->head_start);
}

/* It gives the process's own time, which depends on the speed of a thread and not on their number.
 */
static void end_head_start(lsw_worker *worker)
{
    if (worker->head_start != NULL && !atomic_exchange(&worker->said_ready, true)) {
        uv_rusage_t used = {0};
        uv_getrusage(&used);
        uint64_t ms = (uint64_t)(used.ru_utime.tv_sec + used.ru_stime.tv_sec) * 1000 +
                      (uint64_t)(used.ru_utime.tv_usec + used.ru_stime.tv_usec) / 1000;
        lsw_running ready = {.id.task = LSW_WORKER_READY,
                             .running_ms = (uint32_t)LSW_MIN(ms, UINT32_MAX)};
        lsw_worker_send(worker, &(lsw_message){LSW_MSG_STATE, .state.running = {&ready, 1}});
    }
}

lsw_task *lsw_worker_take(lsw_worker *worker)
{
    end_head_start(worker);
    for (;;) {
        pthread_mutex_lock(&worker->lock);
        while (TAILQ_EMPTY(&worker->queued) && !worker->ended) {
            pthread_cond_wait(&worker->task_came, &worker->lock);
        }
        lsw_task *task = worker->ended ? NULL : TAILQ_FIRST(&worker->queued);
        if (task != NULL) {
            TAILQ_REMOVE(&worker->queued, task, siblings);
            TAILQ_INSERT_TAIL(&worker->running, task, siblings);
        }
        pthread_mutex_unlock(&worker->lock);
        if (task == NULL) {
            return NULL;
        }
        lsw_task_begin(task);
        if (!task->revoked) {
            return task;
        }
        lsw_task_reject(task, "it is no longer wanted");
    }
}

void lsw_worker_drop(lsw_worker *worker, lsw_task *task)
{
    pthread_mutex_lock(&worker->lock);
    TAILQ_REMOVE(&worker->running, task, siblings);
    pthread_mutex_unlock(&worker->lock);
}

lsw_status lsw_worker_fetch(lsw_worker *worker, const lsw_body *body, lsw_buffer *out,
                            lsw_error *error)
{
    pthread_mutex_lock(&worker->lock);
    lsw_fetch fetch = {worker->fetches, ++worker->last_request, out, false};
    worker->fetches = &fetch;
    pthread_mutex_unlock(&worker->lock);
    lsw_worker_send(worker,
                    &(lsw_message){LSW_MSG_FETCH, .hashes = {fetch.request, {&body->hash, 1}}});

    pthread_mutex_lock(&worker->lock);
    while (!fetch.answered && !worker->ended) {
        pthread_cond_wait(&worker->answer_came, &worker->lock);
    }
    lsw_fetch **at = &worker->fetches;
    while (*at != &fetch) {
        at = &(*at)->next;
    }
    *at = fetch.next;
    pthread_mutex_unlock(&worker->lock);
    return out->size == body->stored_size
               ? LSW_OK
               : lsw_error_set(error, LSW_E_UNREACHABLE, "the agent no longer has it");
}

void lsw_worker_close(lsw_worker *worker)
{
    if (worker == NULL) {
        return;
    }
    lsw_socket_interrupt(worker->socket);
    pthread_join(worker->reader, NULL);
    lsw_socket_close(worker->socket);
    TAILQ_CONCAT(&worker->queued, &worker->running, siblings);
    for (lsw_task *task = TAILQ_FIRST(&worker->queued), *next = NULL; task != NULL; task = next) {
        next = TAILQ_NEXT(task, siblings);
        lsw_task_free(task);
    }
    if (worker->head_start != NULL) {
        lsw_task_free(worker->head_start);
    }
    lsw_arena_free(&worker->arena);
    lsw_buffer_free(&worker->frame);
    free(worker->shared_inputs.items);
    free(worker);
}
