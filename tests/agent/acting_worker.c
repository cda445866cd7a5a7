/* A worker that behaves as each task's stage says. It uses the public interface alone. */

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "protocol/lightswarm.h"

typedef struct company {
    lsw_worker *worker;
    atomic_uint running;
} company;

/* Each output becomes the inputs, then the shared input that the parameters name, joined. */
static lsw_status join(lsw_task *task, lsw_error *error)
{
    const lsw_task_spec *spec = lsw_task_describe(task);
    lsw_stack *stack = lsw_task_stack(task);
    lsw_channel_ref shared = {0};
    size_t count = spec->input_count;
    if (spec->parameter_size == sizeof shared) {
        memcpy(&shared, spec->parameters, sizeof shared);
        count++;
    }
    lsw_status status = LSW_OK;
    for (size_t output = 0; output < spec->output_count && status == LSW_OK; output++) {
        status = lsw_stack_open(stack, spec->outputs[output], LSW_CHANNEL_JOB | LSW_CHANNEL_WRITE,
                                error);
        for (size_t i = 0; i < count && status == LSW_OK; i++) {
            void *bytes = NULL;
            size_t size = 0;
            status = lsw_stack_load(stack, i < spec->input_count ? spec->inputs[i] : shared, &bytes,
                                    &size, error);
            lsw_stack_write(stack, bytes, size);
            lsw_task_count(task, "bytes", size);
            free(bytes);
        }
        status = status == LSW_OK ? lsw_stack_close(stack, error) : status;
    }
    return status;
}

/* These never return. */
static void misbehave(const char *stage)
{
    if (strcmp(stage, "crash") == 0) {
        fputs("about to fall\n", stderr);
        raise(SIGTERM);
    }
    while (strcmp(stage, "hang") == 0) {
        pause();
    }
    for (int held = 0; strcmp(stage, "hoard") == 0; held++) {
        enum {
            PIECE_BYTES = 16 << 20
        };
        volatile char *piece = held < 32 ? malloc(PIECE_BYTES) : NULL;
        for (size_t at = 0; piece != NULL && at < PIECE_BYTES; at += 4096) {
            piece[at] = 1;
        }
        usleep(10000);
    }
}

static void act(company *self, lsw_task *task)
{
    const lsw_task_spec *spec = lsw_task_describe(task);
    lsw_task_count(task, "running", ++self->running);
    if (strcmp(spec->stage, "join") != 0) {
        lsw_task_message(task, LSW_LEVEL_INFO, "%d", getpid());
    }
    misbehave(spec->stage);
    while (strcmp(spec->stage, "await") == 0 && access(spec->subject, F_OK) != 0 &&
           lsw_task_progress(task, 0.25)) {
        usleep(2000);
    }
    lsw_error error;
    lsw_status status = LSW_OK;
    if (strcmp(spec->stage, "leave open") == 0) {
        status = lsw_stack_open(lsw_task_stack(task), spec->outputs[0],
                                LSW_CHANNEL_JOB | LSW_CHANNEL_WRITE, &error);
    } else if (strcmp(spec->stage, "warn") == 0) {
        lsw_task_message(task, LSW_LEVEL_WARNING, "mind the %s", spec->subject);
    } else {
        status = join(task, &error);
    }
    self->running--;
    if (strcmp(spec->stage, "reject") == 0) {
        lsw_task_reject(task, "not here");
    } else if (status != LSW_OK) {
        lsw_task_fail(task, error.message);
    } else {
        lsw_task_complete(task);
    }
}

static void *serve(void *context)
{
    company *self = context;
    for (lsw_task *task = NULL; (task = lsw_worker_take(self->worker)) != NULL;) {
        act(self, task);
    }
    return NULL;
}

int main(void)
{
    company self = {0};
    lsw_error error;
    if (lsw_worker_open(&self.worker, &error) != LSW_OK) {
        fprintf(stderr, "%s\n", error.message);
        return 2;
    }
    pthread_t threads[8];
    unsigned count = lsw_worker_threads(self.worker) < 8 ? lsw_worker_threads(self.worker) : 8;
    for (unsigned i = 0; i < count; i++) {
        pthread_create(&threads[i], NULL, serve, &self);
    }
    for (unsigned i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
    }
    lsw_worker_close(self.worker);
    return 0;
}
