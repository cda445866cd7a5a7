#ifndef LSW_COORDINATOR_STORE_GC_H
#define LSW_COORDINATOR_STORE_GC_H

#include <stdatomic.h>

#include "coordinator/store/store.h"

/** lsw_store_gc on a connection that is in no transaction. It ends early once `*stop` is set. */
lsw_status lsw_store_collect(lsw_db *db, lsw_store_limits limits, const atomic_bool *stop,
                             lsw_gc_report *report, lsw_error *error);

#endif
