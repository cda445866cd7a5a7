#ifndef LSW_BAKER_PREPARATION_TASKS_H
#define LSW_BAKER_PREPARATION_TASKS_H

/* A batch of derivations as a job. A task's parameters are a derivation's name and an option for
 * each input. Its one output holds an array of bytes for each input. */

#include "baker/scene/derive.h"
#include "common/hash_table.h"
#include "protocol/lightswarm.h"

/** Empty when zeroed but for `batch`. */
typedef struct lsw_preparation {
    lsw_derive_batch *batch;
    LSW_LIST(lsw_derived *) sent; /* in the order of their tasks */
    LSW_LIST(size_t) task_ends;   /* in `sent` */
    lsw_hash_table tasks;         /* by their output */
    size_t taken;                 /* results that came in time, and were sound */
} lsw_preparation;

/** False if a job would cost about as much time as any number of agents could save. */
bool lsw_preparation_pays(const lsw_derive_batch *batch);

/** Uploads sources as channels of `scope` and adds their tasks, from the cheapest up to the first
 * that has been claimed meanwhile. So it meets lsw_derive_here, which starts at the other end. */
lsw_status lsw_preparation_add_tasks(lsw_preparation *preparation, lsw_job *job, unsigned scope,
                                     lsw_error *error);

/** Delivers the results in one of the job's outputs, unless they are no longer needed. */
lsw_status lsw_preparation_receive(lsw_preparation *preparation, lsw_stack *stack,
                                   lsw_channel_name output, lsw_error *error);

/** Whether a result that was asked for is still unclaimed. */
bool lsw_preparation_is_needed(const lsw_preparation *preparation);

void lsw_preparation_free(lsw_preparation *preparation);

#endif
