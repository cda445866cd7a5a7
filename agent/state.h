#ifndef LSW_AGENT_STATE_H
#define LSW_AGENT_STATE_H

/* What the daemon's files share. An attempt passes through them in this order:
 *
 *   uplink.c      hears of it from the coordinator
 *   jobs.c        keeps it queued until its inputs have come
 *   supervisor.c  hands it to its job's worker when a thread is free, and watches it
 *   results.c     uploads its outputs, and offers its result until that is acknowledged */

#include "agent/agent.h"
#include "agent/inputs/fetcher.h"
#include "agent/process/child.h"
#include "agent/process/quietness.h"
#include "common/platform/machine.h"
#include "protocol/shipping.h"
#include "protocol/worker/pipe.h"

enum {
    LSW_AGENT_UPLOADS = 6
};

typedef TAILQ_HEAD(lsw_held_queue, lsw_held_attempt) lsw_held_queue;

/** An attempt that the agent holds. */
typedef struct lsw_held_attempt {
    lsw_attempt_id id;
    struct lsw_agent_job *job;
    lsw_arena arena; /* holds this, the assignment and the result */
    const lsw_assignment *assignment;
    lsw_result *result;
    lsw_held_queue *queue; /* the one that it is in */
    TAILQ_ENTRY(lsw_held_attempt) place;
    lsw_need inputs;
    bool has_lane;
    uint32_t lane;
    double progress;
    uint64_t given_us, supplied_us, started_us, finished_us;
    uint64_t revoked_us; /* 0 while it is wanted */
    size_t next_output;
    unsigned uploads;
} lsw_held_attempt;

typedef struct lsw_agent_job {
    lsw_agent *agent;
    lsw_arena arena;
    lsw_job_start start;
    const lsw_agent_worker *worker; /* NULL if the config has none of that name */
    char *scratch;
    lsw_need shared_inputs;
    uint64_t supplied_us;
    lsw_child *child;
    bool child_has_started, child_has_inputs;
    bool culprit_known; /* the child was killed for one attempt, so the others are blameless */
    lsw_held_queue handed;
    size_t handed_count, running_count;
    bool runs_one_alone, blocked;
    uint64_t typical_us; /* of its recent tasks; 0 while unknown */
    lsw_batch to_child;
    bool heard_result; /* since the last sample */
    uint64_t processor_ns, sampled_us, idle_us;
} lsw_agent_job;

typedef struct lsw_upload_slot {
    uint64_t request;       /* 0 if the slot is free */
    lsw_held_attempt *held; /* NULL if it was dropped meanwhile */
} lsw_upload_slot;

struct lsw_agent {
    lsw_agent_config config; /* with defaults filled in; borrows its texts */
    char default_name[LSW_MAX_NAME + 1];
    uv_loop_t loop;
    uv_async_t stop_request, service_stop;
    uv_signal_t signals[2];
    uv_timer_t tick, redial;
    uv_idle_t turn;
    lsw_fetcher fetcher;

    lsw_link *link;
    lsw_key key; /* as it was at the last dial */
    bool welcomed, ever_welcomed;
    unsigned failed_dials;
    lsw_error last_complaint;
    lsw_guid instance, farm;

    LSW_LIST(lsw_agent_job *) jobs;
    void *held_by_id;
    size_t held_count;
    lsw_held_queue queued, unsent, uploading, reported;
    lsw_held_attempt **lanes; /* one for each thread */
    size_t running_count;
    lsw_upload_slot uploads[LSW_AGENT_UPLOADS];
    lsw_batch results;

    lsw_availability availability;
    uint64_t ticks, samples, active_us, stop_by_us;
    bool ended, measuring, handles_signals;
    lsw_error outcome;
    double load;
    lsw_machine_time machine_time;
    uint64_t worker_ticks;
    lsw_quietness quietness;
};

/** Whether its worker is the program among its shared inputs, in place of the agent's own. */
static inline bool lsw_job_runs_shipped(const lsw_agent_job *job)
{
    return job->worker != NULL && lsw_version_is_shipped(job->worker->version);
}

static inline uint64_t lsw_now_us(void)
{
    return uv_hrtime() / 1000;
}

/* ---- agent.c ---- */

/** Has the agent move all that can move, before the loop next waits. */
void lsw_agent_wake(lsw_agent *agent);
void lsw_agent_end(lsw_agent *agent, const lsw_error *failure);
void lsw_agent_set_availability(lsw_agent *agent, lsw_availability availability);

/* ---- config.c ---- */

/** Fills `agent->config` and opens the cache. */
lsw_status lsw_agent_configure(lsw_agent *agent, const lsw_agent_config *given, lsw_error *error);

/* ---- uplink.c ---- */

void lsw_uplink_dial(lsw_agent *agent);
void lsw_uplink_send_state(lsw_agent *agent);
void lsw_uplink_send_ready(const lsw_agent_job *job, uint32_t loading_ms);

/* ---- jobs.c ---- */

/** Starts a worker that the next job of its kind takes over. */
void lsw_jobs_expect(lsw_agent *agent, const char *worker_name);
void lsw_jobs_start(lsw_agent *agent, const lsw_message *message);
lsw_agent_job *lsw_jobs_find(const lsw_agent *agent, lsw_job_id id);
void lsw_jobs_end(lsw_agent_job *job);
void lsw_jobs_end_all(lsw_agent *agent);

/** False if the assignment breaks the protocol. */
bool lsw_jobs_accept(lsw_agent *agent, const lsw_assignment *assignment);

/** Ends every queued attempt, or those of `job`, without running it. */
void lsw_jobs_give_back(lsw_agent *agent, const lsw_agent_job *job, lsw_outcome outcome,
                        const char *reason);

lsw_held_attempt *lsw_held_find(const lsw_agent *agent, lsw_attempt_id id);
void lsw_held_move(lsw_held_attempt *held, lsw_held_queue *queue);

/** Not for one that has been handed to a worker. */
void lsw_held_drop(lsw_held_attempt *held);

/* ---- supervisor.c ---- */

/** Starts a worker for a job that has none; a failure rejects the job's queued attempts. */
void lsw_supervisor_start_worker(lsw_agent_job *job);
void lsw_supervisor_fill(lsw_agent *agent);
void lsw_supervisor_revoke(lsw_held_attempt *held);

/** Dismisses the job's worker, and gives back what it had been handed. */
void lsw_supervisor_clear(lsw_agent_job *job);

/** Kills the workers whose tasks are overdue. */
void lsw_supervisor_watch(lsw_agent *agent);

/* ---- results.c ---- */

void lsw_results_add(lsw_held_attempt *held, const lsw_result *result);
void lsw_results_add_failure(lsw_held_attempt *held, lsw_outcome outcome, const char *reason);
void lsw_results_pump(lsw_agent *agent);
void lsw_results_on_reply(lsw_agent *agent, const lsw_reply *reply);

/** After a lost link: everything unacknowledged is to be uploaded and offered again. */
void lsw_results_rewind(lsw_agent *agent);

/** Lets go of the uploads and files of an attempt that is being dropped. */
void lsw_results_forget(lsw_held_attempt *held);

/* ---- stalls.c ---- */

/** Once a second. True if the job's worker may be idle, and is to be measured. */
bool lsw_stalls_suspect(lsw_agent_job *job);
void lsw_stalls_note_usage(lsw_agent_job *job, const lsw_group_usage *usage);

/** For how long the job's worker has been idle, or 0 if that is within the stall_timeout. */
uint32_t lsw_stalled_ms(const lsw_agent_job *job);

/* ---- resource_limits.c ---- */

/** Samples the machine and the workers off the loop, enforces --memory-limit and --when-idle, looks
 * for stalls, and keeps the cache from filling its disk. */
void lsw_resource_limits_check(lsw_agent *agent, bool sample_load);

#endif
