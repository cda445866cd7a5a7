#ifndef LSW_COORDINATOR_STORE_UPKEEP_H
#define LSW_COORDINATOR_STORE_UPKEEP_H

/* `store verify` and `store gc`. Both are safe beside a running coordinator. */

#include "common/text.h"

typedef struct lsw_verify_report {
    uint64_t bodies, bytes;
    lsw_texts problems; /* one line each; the caller frees them */
} lsw_verify_report;

/** Checks the index and reads every body against its hash. Damage is listed, and is no error.
 * A damaged body is forgotten, so that whatever made it is sent or run again. */
lsw_status lsw_store_verify(const char *folder, lsw_verify_report *report, lsw_error *error);

/** Zero means the limit that the store's coordinator last ran with. */
typedef struct lsw_store_limits {
    uint64_t max_size, max_age_ms;
    uint32_t max_jobs; /* that have ended */
} lsw_store_limits;

typedef struct lsw_gc_report {
    uint64_t jobs_removed, bodies_removed, bytes_removed, bytes_kept;
} lsw_gc_report;

/** Removes what nothing refers to, then the oldest of what no live job needs, until the store is
 * within its limits. */
lsw_status lsw_store_gc(const char *folder, lsw_store_limits limits, lsw_gc_report *report,
                        lsw_error *error);

#endif
