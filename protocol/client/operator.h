#ifndef LSW_PROTOCOL_CLIENT_OPERATOR_H
#define LSW_PROTOCOL_CLIENT_OPERATOR_H

/* What the lightswarm commands need of a client beyond the public interface. */

#include <signal.h>

#include "common/hash.h"
#include "protocol/lightswarm.h"

/** Makes the request `name` with `json` (NULL for none). The caller frees `*answer`, which is JSON.
 * A failure is the coordinator's own status and message. */
lsw_status lsw_client_call(lsw_client *client, const char *name, const char *json, char **answer,
                           lsw_error *error);

/** Says that the job is about to be collected, so that it stays until lsw_client_release, even if
 * it was collected before and however much of it is read. */
lsw_status lsw_client_claim(lsw_client *client, lsw_job_id job, lsw_error *error);

/** Keeps lsw_client_close from counting as the end of a collection, whatever was read. */
void lsw_client_release_only_explicitly(lsw_client *client);

/** The coordinator's LSW_VERSION. */
const char *lsw_client_coordinator_version(const lsw_client *client);

/** Names the coordinator's store, and so the farm, whatever its address. */
lsw_guid lsw_client_farm(const lsw_client *client);

/** Makes any call that waits fail with LSW_E_CANCELLED while `*flag` is set, as by a signal
 * handler. The client stays usable. NULL ends this. */
void lsw_client_set_interrupt(lsw_client *client, const volatile sig_atomic_t *flag);

/** For a private farm, whose store has its large bodies in `folder`: a job's are then written
 * there, instead of being sent. */
void lsw_client_set_store_bodies(lsw_client *client, const char *folder);

/** lsw_job_upload for a caller that already has each upload's SHA-256. */
lsw_status lsw_job_upload_hashed(lsw_job *job, const lsw_upload *uploads, const lsw_hash *hashes,
                                 size_t count, lsw_error *error);

/** How long a call keeps dialling after its link is lost. By default lsw_client_follow never gives
 * up, and the others do after 30 seconds. */
void lsw_client_set_patience(lsw_client *client, uint64_t patience_ms);

#endif
