#ifndef LSW_COORDINATOR_STORE_CREW_H
#define LSW_COORDINATOR_STORE_CREW_H

/* Threads that run errands in the store, so that the event loop never waits for a disk. */

#include <uv.h>

#include "coordinator/store/db.h"

/** The first member of its user's struct, which `done` releases. */
typedef struct lsw_errand {
    /** On a crew's thread. It fails by way of `db`. */
    void (*run)(struct lsw_errand *errand, lsw_db *db);
    /** On the loop, once. */
    void (*done)(struct lsw_errand *errand);
    lsw_error outcome;
    struct lsw_errand *next;
} lsw_errand;

typedef struct lsw_crew lsw_crew;

/** One thread, which borrows `db`. Errands run and are done in order, each whole or not at all,
 * and are done only once durable. All that wait share one transaction, and so one sync. */
lsw_crew *lsw_crew_of_writer(uv_loop_t *loop, lsw_db *db);

/** Up to `threads`, started when needed, each with a connection of its own. */
lsw_crew *lsw_crew_of_readers(uv_loop_t *loop, const char *folder, unsigned threads);

/** An errand that is not done keeps the loop alive. */
void lsw_crew_send(lsw_crew *crew, lsw_errand *errand);

/** Only once every errand is done. The loop must run once more to release the crew. */
void lsw_crew_close(lsw_crew *crew);

#endif
