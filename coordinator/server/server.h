#ifndef LSW_COORDINATOR_SERVER_SERVER_H
#define LSW_COORDINATOR_SERVER_SERVER_H

/* What the server's own files share. All of it belongs to the loop's thread, which turns messages
 * into the scheduler's events and its effects into messages, and leaves the disk to the db pools.
 */

#include <stdatomic.h>
#include <sys/queue.h>

#include "coordinator/jobs/job.h"
#include "coordinator/server/config.h"
#include "coordinator/server/totals.h"
#include "coordinator/store/db_pool.h"
#include "coordinator/store/store.h"
#include "protocol/link/link.h"

typedef struct lsw_server lsw_server;
typedef struct lsw_member lsw_member;

/** The other end of one link. It outlives the link while anything holds it. */
typedef struct lsw_peer {
    lsw_server *server;
    lsw_link *link;  /* NULL once it has closed */
    uint64_t serial; /* under which it holds bodies in the store */
    uint64_t accepted_ms;
    TAILQ_ENTRY(lsw_peer) place;
    bool greeted, dropped, holds_bodies;
    unsigned holds, db_jobs;
    char host[LSW_MAX_LABEL + 1], user[LSW_MAX_NAME + 1];
    lsw_member *member; /* if it is an agent */
    struct lsw_pending_job *pending;
    struct lsw_grants *grants;   /* NULL for a full key, which may read anything */
    struct lsw_reading *reading; /* the job whose channels it is reading, or NULL */
} lsw_peer;

/* Each handler takes one type of message from a peer that may send it. */
typedef void lsw_handler(lsw_peer *peer, const lsw_message *message);

typedef TAILQ_HEAD(lsw_peer_queue, lsw_peer) lsw_peer_queue;

/** An agent, which stays in the list of members for a while after it has gone. */
struct lsw_member {
    lsw_peer *peer; /* NULL once it has gone */
    lsw_agent_number number;
    char label[LSW_MAX_NAME + 16]; /* its name, numbered if another agent has that too */
    char address[64];
    lsw_hello hello; /* without jobs and attempts */
    lsw_agent_traits traits;
    lsw_arena arena;
    lsw_availability availability;
    bool drained, paused, has_stalled_worker;
    double load;
    uint64_t cache_bytes, last_seen_us;
    uint64_t tasks_done, counted_since_us;
    LSW_LIST(lsw_running) running; /* as it last said */
    LSW_LIST(lsw_job_id) jobs;     /* that it has been told to start */
    lsw_batch batch;               /* leaves at the end of the turn */
};

typedef struct lsw_follower {
    lsw_peer *peer;
    lsw_job_request request;
} lsw_follower;

struct lsw_server {
    uv_loop_t loop;
    lsw_coordinator_config config; /* with its defaults filled in; it borrows no text */
    lsw_store store;
    lsw_db_pool *writer, *readers;
    lsw_db_pool *checkers; /* for what reads whole bodies, so that no query waits behind it */
    uint64_t started_us;
    lsw_server_totals totals;
    atomic_bool stopping;
    lsw_handler *on_request; /* takes CALL and CANCEL; its owner sets it before opening */
    lsw_dashboard_access dashboard;

    /* Unless NULL, hears that a job is "done", "failed", "cancelled" or "stalled". */
    void (*on_job_event)(void *context, lsw_job_id job, const char *event);
    void *job_event_context;

    uv_tcp_t listener;
    lsw_key_ring keys;
    lsw_link_server *links;
    lsw_peer_queue strangers, peers; /* before and after HELLO, oldest first */
    uint32_t stranger_count, peer_count, accepts_this_turn;
    uint64_t last_peer, last_complaint_ms;
    LSW_LIST(lsw_member *) known_members;
    LSW_LIST(lsw_member *) members; /* by number; NULL where one has gone */
    lsw_texts drained;

    lsw_scheduler *scheduler;
    lsw_effects effects;
    bool dispatch_is_due;
    char *hold_reason;             /* the scheduler borrows it */
    LSW_LIST(lsw_live_job *) jobs; /* by id */
    LSW_LIST(lsw_follower) followers;
    struct lsw_write_batch *write_batch; /* NULL while nothing waits to be written */
    size_t write_batch_bytes;            /* on their way to the disk */
    struct lsw_cache_lookup *lookup;

    uv_prepare_t turn;
    uv_timer_t wake, tick, moment, checkpoint, linger;
    uint64_t gc_due_ms, review_due_ms;
    bool collecting, collects_again, store_is_full;
};

/* server.c: the loop's rhythm. */

/** Opens the store, resumes its jobs and listens. Close the server whatever the outcome. */
lsw_status lsw_server_open(lsw_server *server, const lsw_coordinator_config *config,
                           char **key_file, lsw_error *error);
/** Lets the loop run dry. */
void lsw_server_stop(lsw_server *server);
void lsw_server_close(lsw_server *server);

/** Fails once the store's index has been found damaged. Any thread may ask. */
lsw_status lsw_server_check_store(lsw_server *server, lsw_error *error);

/** Sends a db job to the writer, behind all that the write batch has. */
void lsw_server_write(lsw_server *server, lsw_db_job *db_job);

/** Logs, unless the farm is private. */
void lsw_server_log(const lsw_server *server, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
/** Logs at most once a second, for what others can make happen at will. */
void lsw_server_complain(lsw_server *server, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void lsw_server_note_store_failure(lsw_server *server, const lsw_error *failure);

/* collector.c: keeping the store within its limits. */

/** Collects if the store is past a limit, and then looks whether new jobs must wait. */
void lsw_collector_start(lsw_server *server);
void lsw_collector_tick(lsw_server *server);
/** On any thread: why new jobs must wait, which the caller frees, or NULL. */
char *lsw_collector_reason_to_wait(const lsw_server *server, lsw_db *db);
void lsw_collector_set_full(lsw_server *server, const char *reason);

/* readings.c: clients that collect a job without saying so. */

void lsw_reading_add(lsw_peer *peer, lsw_job_id job, lsw_channel_name name);
/** The peer has finished with any job but this one, which may be 0. */
void lsw_reading_turn_to(lsw_peer *peer, lsw_job_id job);
void lsw_reading_abandon(lsw_peer *peer);

/* grants.c: the bodies that an agent's key may read. A peer that is not restricted may read all. */

void lsw_grants_restrict(lsw_peer *peer);
void lsw_grants_add_shared_inputs(lsw_peer *peer, const lsw_job_start *start);
void lsw_grants_add_task_inputs(lsw_peer *peer, const lsw_live_job *job, uint32_t task);
void lsw_grants_add_upload(lsw_peer *peer, const lsw_hash *hash);
bool lsw_grants_allow(const lsw_peer *peer, const lsw_hash *hash);
bool lsw_grants_allow_result(const lsw_peer *peer, const lsw_result *result);
/** Ends those of jobs that the agent no longer has. */
void lsw_grants_prune(lsw_peer *peer);
void lsw_grants_free(lsw_peer *peer);

/* peers.c: connections, and who may say what. */

void lsw_peers_accept(uv_stream_t *listener, int status);
void lsw_peers_begin_turn(lsw_server *server);
/** Drops those that have been slow to greet, or whose key has been revoked. */
void lsw_peers_review(lsw_server *server);
void lsw_peers_close_all(lsw_server *server);
void lsw_peer_drop(lsw_peer *peer, lsw_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
lsw_peer *lsw_peer_hold(lsw_peer *peer);
void lsw_peer_release(lsw_peer *peer);
void lsw_peer_send(lsw_peer *peer, const lsw_message *message);
void lsw_peer_reply(lsw_peer *peer, uint64_t request, const lsw_error *outcome, uint64_t number);

/** Work for a peer, which is not read from while it has too much. The first member of a struct. */
typedef struct lsw_peer_db_job {
    lsw_db_job db_job;
    lsw_peer *peer;
    lsw_message message;
    lsw_arena arena;
} lsw_peer_db_job;

/** Zeroed memory of `size` that begins with a db job, which has a copy of `message`. */
void *lsw_peer_db_job_create(lsw_peer *peer, const lsw_message *message, size_t size,
                             void (*run)(lsw_db_job *, lsw_db *), void (*done)(lsw_db_job *));
void lsw_peer_db_job_free(lsw_db_job *db_job);

/* bodies.c and channels.c. */

lsw_handler lsw_on_upload, lsw_on_download, lsw_on_fetch, lsw_on_offer, lsw_on_open, lsw_on_put;
/** Lets go of the bodies that were kept for the peer. */
void lsw_bodies_let_go(lsw_peer *peer);
void lsw_bodies_report_damage(lsw_server *server, const lsw_hash *hash);

/* pending_jobs.c: jobs that are being put together. */

lsw_handler lsw_on_job_open, lsw_on_job_channels, lsw_on_job_tasks, lsw_on_job_submit,
    lsw_on_job_discard;

/* job_status.c: clients that watch jobs. */

lsw_handler lsw_on_status, lsw_on_follow;
void lsw_followers_tell(lsw_server *server, const lsw_live_job *job);
lsw_job_status lsw_status_of_record(const lsw_job_record *record);
lsw_job_status lsw_status_of_live_job(const lsw_server *server, const lsw_live_job *job);

/* membership.c: agents. */

lsw_handler lsw_on_state;
void lsw_membership_admit(lsw_peer *peer, const lsw_hello *hello);
void lsw_membership_dismiss(lsw_member *member, const char *why);
void lsw_membership_set_drained(lsw_server *server, const char *name, bool drained);
/** Forgets those that went long ago, or with `all` everyone that has gone. */
void lsw_membership_prune(lsw_server *server, bool all);
void lsw_membership_end_job(lsw_server *server, lsw_job_id job);
/** Adds to a message that is one list. */
void lsw_member_post(lsw_member *member, lsw_message_type type, const void *item);
void lsw_member_flush(lsw_member *member);
/** The offer with which it would run the job, or NULL; and whether that is the job's own program.
 */
const lsw_worker_offer *lsw_member_worker_for(const lsw_member *member, const lsw_live_job *job);
bool lsw_member_runs_shipped(const lsw_member *member, const lsw_live_job *job);
/** Tells it of the job's worker and shared inputs, unless it knows of them. */
void lsw_member_start_job(lsw_member *member, const lsw_live_job *job);
void lsw_member_assign(lsw_member *member, const lsw_live_job *job, lsw_attempt_id id, bool alone);
/** What it last said of an attempt, or NULL. */
const lsw_running *lsw_member_running(const lsw_member *member, lsw_attempt_id id);

/* jobs.c: the jobs that have not ended. */

lsw_live_job *lsw_live_jobs_find(const lsw_server *server, lsw_job_id id);
/** NULL unless the scheduler has it. */
lsw_live_job *lsw_live_jobs_find_scheduled(const lsw_server *server, lsw_job_id id);
/** Holds and schedules a job, in place of any other of its id. */
void lsw_live_jobs_add(lsw_server *server, lsw_live_job *job);
/** Adds a line to the job's log, unless that is full. */
void lsw_live_jobs_remark(lsw_server *server, lsw_live_job *job, lsw_note note);
void lsw_live_jobs_announce(lsw_server *server, const lsw_live_job *job, const char *event);
/** Before the loop runs. */
lsw_status lsw_live_jobs_resume(lsw_server *server, lsw_error *error);
/** Ends a job for a cause that the scheduler does not know. */
void lsw_live_jobs_end(lsw_server *server, lsw_live_job *job, lsw_job_state state,
                       const char *reason);
/** Ends a job that the scheduler does not have. */
void lsw_live_jobs_conclude(lsw_server *server, lsw_live_job *job, lsw_job_state state,
                            const char *reason);
/** Writes the end of a job that has one, unless that is under way. */
void lsw_live_jobs_save_end(lsw_server *server, lsw_live_job *job);
/** Looks for damage among a task's inputs, and runs again whatever made a damaged one. */
void lsw_live_jobs_check_inputs(lsw_server *server, lsw_live_job *job, uint32_t task);

/* effects.c: between agents and the scheduler. */

lsw_handler lsw_on_results, lsw_on_log;
void lsw_server_step(lsw_server *server, lsw_event event);
/** Until it is called with NULL, jobs that have no task done or handed out wait for `reason`. */
void lsw_server_hold_new_jobs(lsw_server *server, const char *reason);

/* history.c: the trace that each attempt leaves. Each of the first five takes that effect. */

void lsw_history_add_start(lsw_server *server, lsw_live_job *job, const lsw_effect *effect);
void lsw_history_add_cancelled(lsw_server *server, lsw_live_job *job, const lsw_effect *effect);
void lsw_history_add_lost(lsw_server *server, lsw_live_job *job, const lsw_effect *effect);
void lsw_history_add_failure(lsw_server *server, lsw_live_job *job, const lsw_effect *effect,
                             const lsw_result *result);
void lsw_history_add_returned(lsw_server *server, lsw_live_job *job, const lsw_effect *effect,
                              const lsw_result *result);
/** Adds to an LSW_EVENT_ATTEMPT_KEPT what an earlier run recorded of that attempt. */
void lsw_history_claim(lsw_live_job *job, lsw_event *kept);
/** Gives up those of an earlier run that no agent has claimed. */
void lsw_history_lose_unclaimed(lsw_server *server, lsw_live_job *job);

/* write_batch.c: what happens to jobs, written at most once a turn. */

/** Both the attempt and the note get their serials here. */
void lsw_write_batch_add_attempt(lsw_server *server, lsw_live_job *job, lsw_attempt_record attempt);
void lsw_write_batch_add_note(lsw_server *server, lsw_live_job *job, lsw_note note);
/** Lists an attempt as running, until its row or its result is written. */
void lsw_write_batch_add_start(lsw_server *server, lsw_live_job *job, lsw_attempt_record attempt);
void lsw_write_batch_add_pin(lsw_server *server, lsw_live_job *job);
/** Commits a task, and then tells the scheduler. `member` is NULL for a cached result. */
void lsw_write_batch_add_result(lsw_server *server, lsw_live_job *job, lsw_member *member,
                                const lsw_result *result, unsigned marks);
/** The row of an attempt that `member` reported; it borrows from all three. */
lsw_attempt_record lsw_attempt_record_of(const lsw_live_job *job, const lsw_member *member,
                                         const lsw_result *result, unsigned marks);
bool lsw_write_batch_is_full(const lsw_server *server);
/** True if it is small, and holds only results for which no thread is about to wait. */
bool lsw_write_batch_may_wait(const lsw_server *server);
void lsw_write_batch_flush(lsw_server *server);

/* cache_lookups.c: looking for cached results. */

void lsw_cache_lookups_add(lsw_server *server, lsw_live_job *job, uint32_t task);
void lsw_cache_lookups_flush(lsw_server *server);

#endif
