#ifndef LSW_BAKER_PREPARATION_WORKER_H
#define LSW_BAKER_PREPARATION_WORKER_H

/* The built-in worker that runs derivations, which an agent starts as `lightswarm worker
 * input-preparation`. */

#include "protocol/limits.h"

typedef struct lsw_preparation_version {
    char text[LSW_MAX_NAME + 1];
} lsw_preparation_version;

/** Names the compiler, the C library and the kind of processor beside the sources, since the last
 * bit of a number can move a whole chart. */
lsw_preparation_version lsw_preparation_version_here(void);

/** Runs tasks until the agent has no more, and returns the process's exit status. */
int lsw_preparation_main(void);

#endif
