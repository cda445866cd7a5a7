#ifndef LSW_PROTOCOL_WORKER_INTERNAL_H
#define LSW_PROTOCOL_WORKER_INTERNAL_H

/* Shared by worker.c, which talks to the agent, task.c and channels.c, which backs a task's stack.
 */

#include <pthread.h>
#include <stdatomic.h>
#include <sys/queue.h>

#include "common/platform/socket.h"
#include "protocol/command.h"
#include "protocol/worker/pipe.h"

struct lsw_worker {
    uv_os_sock_t socket;
    pthread_t reader;
    pthread_mutex_t sending;
    lsw_buffer frame;

    /* The reader fills these before the first task. */
    lsw_arena arena;
    lsw_worker_start start;
    LSW_LIST(lsw_entry) shared_inputs;
    bool shared_inputs_sorted;
    lsw_task *head_start; /* no real task; it backs the stack of lsw_worker_await_head_start */
    atomic_bool said_ready;

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t task_came, answer_came;
    TAILQ_HEAD(, lsw_task) queued, running;
    struct lsw_fetch *fetches;
    uint64_t last_request;
    bool ended;
    lsw_error why_ended;
};

typedef struct lsw_output_place {
    lsw_channel_name name;
    size_t index;
    bool open, written;
} lsw_output_place;

struct lsw_task {
    lsw_worker *worker;
    TAILQ_ENTRY(lsw_task) siblings;
    lsw_arena arena; /* holds the task itself, and all that it points to but the last three */
    const lsw_assignment *assignment;
    lsw_task_spec spec;
    lsw_entry *inputs;        /* sorted */
    lsw_output_place *places; /* sorted */
    lsw_entry *outputs;       /* as declared */
    size_t inline_bytes;
    atomic_bool revoked;
    uint64_t taken_ns;
    _Atomic uint64_t working_ns, report_ms;
    const char **warnings;
    size_t warning_count;
    lsw_counter counters[LSW_MAX_COUNTERS];
    size_t counter_count;
    const char *const *arguments; /* set once `command` has been read */
    lsw_stack *stack;
    lsw_command command;
    lsw_buffer messages;
};

/** From any thread. */
void lsw_worker_send(lsw_worker *worker, const lsw_message *message);

/** Appends a small body that the agent holds. */
lsw_status lsw_worker_fetch(lsw_worker *worker, const lsw_body *body, lsw_buffer *out,
                            lsw_error *error);

/** Takes an ending task off the worker's list. */
void lsw_worker_drop(lsw_worker *worker, lsw_task *task);

lsw_task *lsw_task_create(lsw_worker *worker, const lsw_assignment *assignment);

/** Prepares a task on the thread that takes it. */
void lsw_task_begin(lsw_task *task);
void lsw_task_free(lsw_task *task);

#endif
