#include "common/parallel.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <uv.h>

#include "common/memory.h"

typedef struct shared_loop {
    atomic_size_t next;
    size_t count;
    void (*body)(void *context, size_t index);
    void *context;
} shared_loop;

static void *run_loop(void *argument)
{
    shared_loop *loop = argument;
    for (size_t index = loop->next++; index < loop->count; index = loop->next++) {
        loop->body(loop->context, index);
    }
    return NULL;
}

void lsw_parallel_for(unsigned threads, size_t count, void (*body)(void *context, size_t index),
                      void *context)
{
    shared_loop loop = {.count = count, .body = body, .context = context};
    size_t wanted = threads > 0 ? threads : uv_available_parallelism();
    pthread_t *helpers = lsw_alloc(wanted, sizeof *helpers);
    size_t started = 0;
    /* A thread that cannot start only makes the loop slower. */
    while (started + 1 < LSW_MIN(wanted, count) &&
           pthread_create(&helpers[started], NULL, run_loop, &loop) == 0) {
        started++;
    }
    run_loop(&loop);
    for (size_t i = 0; i < started; i++) {
        pthread_join(helpers[i], NULL);
    }
    free(helpers);
}
