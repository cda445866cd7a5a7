#ifndef LSW_COORDINATOR_STORE_CHANNELS_H
#define LSW_COORDINATOR_STORE_CHANNELS_H

/* The names that bodies have: channels, and the cached results of tasks. */

#include "coordinator/store/db.h"

/** Binds a name within `job`, or among the persistent names if that is 0. Other bytes under the
 * name fail with LSW_E_CONFLICT. `task` is the one that wrote it, or -1. */
void lsw_channel_bind(lsw_db *db, lsw_job_id job, const lsw_entry *entry, int64_t task);

/** Fills `entry->body`; false if `job` has no such channel. */
bool lsw_channel_find(lsw_db *db, lsw_job_id job, lsw_entry *entry);

/** Fails with LSW_E_VERSION if the channel exists in another version, else LSW_E_NOT_FOUND. */
void lsw_channel_report_missing(lsw_db *db, lsw_job_id job, lsw_channel_ref channel);

/** Keeps its outputs' bodies and its warnings. */
void lsw_result_save(lsw_db *db, const lsw_hash *key, const lsw_result *result);

/** Fills the bodies of `outputs`, and the warnings; false if no such result is cached. */
bool lsw_result_find(lsw_db *db, const lsw_hash *key, lsw_entry *outputs, size_t count,
                     lsw_arena *arena, lsw_text_span *warnings);
void lsw_result_touch(lsw_db *db, const lsw_hash *key);

#endif
