#ifndef LSW_PROTOCOL_WORKER_HEAD_START_H
#define LSW_PROTOCOL_WORKER_HEAD_START_H

/* An idle agent may start a job's worker before it has a task for it. */

#include "protocol/lightswarm.h"

/** Waits until the job's shared inputs are there. If no task has come with them, gives a stack
 * that reads them and lasts as long as the worker; else NULL. Call it once, before taking tasks.
 * Asking for the first task then tells the farm that the worker is ready. */
lsw_stack *lsw_worker_await_head_start(lsw_worker *worker);

#endif
