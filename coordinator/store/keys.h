#ifndef LSW_COORDINATOR_STORE_KEYS_H
#define LSW_COORDINATOR_STORE_KEYS_H

/* The keys that a farm accepts: its own in `farm.key`, and the others in `keys`. The index holds
 * only when each was made, so it holds no secret. Call these within a transaction. */

#include "coordinator/store/db.h"
#include "protocol/link/key.h"

/** Fills an empty ring, the farm's own key first. That one is made if it is missing. */
void lsw_keys_load(lsw_db *db, lsw_key_ring *ring);

/** These change the files and a ring that was loaded. With `as_own`, the key replaces `farm.key`.
 */
void lsw_keys_add(lsw_db *db, lsw_key_ring *ring, const lsw_key *key, bool as_own);
void lsw_keys_revoke(lsw_db *db, lsw_key_ring *ring, const char *id);

/** Fills an empty ring with a key that lasts for one private farm, and returns its file's path. */
char *lsw_keys_improvise(lsw_db *db, lsw_key_ring *ring);

/** The path of `farm.key`, which the caller frees. */
char *lsw_keys_own_path(const char *folder);

#endif
