#ifndef LSW_CLIENT_BAKE_PRIVATE_FARM_H
#define LSW_CLIENT_BAKE_PRIVATE_FARM_H

/* A real coordinator and agent on loopback, in a child process that never outlives this one. */

#include <pthread.h>
#include <sys/types.h>

#include "protocol/lightswarm.h"

typedef struct lsw_private_farm {
    pid_t process; /* 0 if there is none */
    int lifeline;  /* brings its address; closing it stops the farm */
    bool awaited;  /* lsw_private_farm_connect has given its answer */

    /* This thread shakes hands while the caller imports, and then has one of these. */
    pthread_t dialler;
    lsw_client *client;
    lsw_error failure;
} lsw_private_farm;

/** Forks, so call it before any thread exists. The farm comes up while the caller goes on, so
 * `farm` must stay where it is. */
lsw_status lsw_private_farm_start(const char *store, uint32_t threads, lsw_private_farm *farm,
                                  lsw_error *error);

/** Waits until the farm answers, which a busy store can delay; a `timeout_ms` of 0 sets no limit.
 */
lsw_status lsw_private_farm_connect(lsw_private_farm *farm, uint64_t timeout_ms,
                                    lsw_client **client, lsw_error *error);

/** Lets the farm shut down while the caller goes on. */
void lsw_private_farm_dismiss(lsw_private_farm *farm);

/** Returns once no process of the farm is left. */
void lsw_private_farm_stop(lsw_private_farm *farm);

#endif
