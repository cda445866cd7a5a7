#ifndef LSW_CLIENT_SESSION_SESSION_H
#define LSW_CLIENT_SESSION_SESSION_H

/* What commands do with a farm, whatever the job's worker is. */

#include "client/cli/cli.h"

/** Opens `cli->client` to the farm that the flags name, unless it is open. */
lsw_status lsw_session_connect(lsw_cli *cli, lsw_error *error);

/** From now on Ctrl-C fails the client's calls, rather than ending the program at once. */
void lsw_session_defer_interrupts(lsw_cli *cli);

/** Makes an operator's request. Takes `fields`, which may be NULL. */
lsw_status lsw_session_call(lsw_cli *cli, const char *request, json_t *fields, json_t **answer,
                            lsw_error *error);

/** Joins the pages of a list, asking with `after` as the `cursor` field of the last row so far. */
lsw_status lsw_session_call_paged(lsw_cli *cli, const char *request, json_t *fields,
                                  const char *cursor, json_t **rows, lsw_error *error);

/** Connects, and reads a job's number or "last". */
lsw_status lsw_session_find_job(lsw_cli *cli, const char *text, lsw_job_id *id, lsw_error *error);

/** Opens a job; the flags beat what `spec` says. It is named after `source` by default. */
lsw_status lsw_session_open_job(lsw_cli *cli, lsw_job_spec spec, const char *source, lsw_job **job,
                                lsw_error *error);

/** `spec` with all that those flags say but the name. */
lsw_job_spec lsw_session_job_spec(lsw_cli *cli, lsw_job_spec spec);

/** Makes `id` what "last" means on this farm. */
void lsw_session_remember_job(lsw_cli *cli, lsw_job_id id);

typedef struct lsw_wait_options {
    uint64_t timeout_ms;             /* 0: none; else LSW_E_TIMEOUT follows */
    bool (*superseded)(void *token); /* if it says so, LSW_E_CANCELLED follows */
    void *token;
} lsw_wait_options;

/** Follows a job to its end, showing its progress, its warnings and why it waits. Fails unless the
 * job is done and, under --strict, had no warning. */
lsw_status lsw_session_wait(lsw_cli *cli, lsw_job_id id, lsw_wait_options options,
                            lsw_error *error);

/** Fails, with the job's reason, unless it is done. */
lsw_status lsw_session_require_done(const lsw_job_status *status, lsw_error *error);

/** These go before and after collecting a job. Release it only once its results are durable. */
lsw_status lsw_session_claim(lsw_cli *cli, lsw_job_id job, lsw_error *error);
void lsw_session_release(lsw_cli *cli, lsw_job_id job);

/** Fails if there were warnings and --strict was given. */
lsw_status lsw_session_check_strict(const lsw_cli *cli, size_t warnings, lsw_error *error);

/** Streams a channel to a descriptor, adding to `*size`. `name` is the descriptor's, for errors. */
lsw_status lsw_channel_copy(lsw_stack *stack, lsw_channel_ref channel, int descriptor,
                            const char *name, uint64_t *size, lsw_error *error);

/** As that, into a file of an open folder, which appears whole or not at all. */
lsw_status lsw_channel_download(lsw_stack *stack, lsw_channel_ref channel, int folder,
                                const char *name, uint64_t *size, lsw_error *error);

#endif
