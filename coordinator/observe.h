#ifndef LSW_COORDINATOR_OBSERVE_H
#define LSW_COORDINATOR_OBSERVE_H

/* What a dashboard may see of a running coordinator. Call these on its loop; none waits. */

#include <jansson.h>

#include "common/error.h"

typedef struct lsw_server lsw_server;

/** Takes `answer`, which is NULL after a failure. */
typedef void lsw_answer_handler(void *context, json_t *answer, const lsw_error *outcome);

/** Makes one of the requests in docs/farm.md that change nothing, such as "job show". Takes
 * `fields`, which may be NULL. `handler` runs once, on the loop and after this has returned. */
void lsw_observe(lsw_server *server, const char *request, json_t *fields,
                 lsw_answer_handler *handler, void *context);

/** Counted since the coordinator started. */
typedef struct lsw_server_totals {
    uint64_t jobs_submitted;
    uint64_t tasks_done, tasks_cached; /* the done include the cached */
    uint64_t attempts_failed, attempts_lost, attempts_duplicated;
    uint64_t bytes_received, bytes_sent; /* of bodies */
    uint64_t connections_refused, store_failures;
} lsw_server_totals;

lsw_server_totals lsw_observe_totals(const lsw_server *server);

#endif
