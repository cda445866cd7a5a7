#ifndef LSW_COORDINATOR_SCHEDULER_STATE_H
#define LSW_COORDINATOR_SCHEDULER_STATE_H

/* What the scheduler's own files share. */

#include "common/hash_table.h"
#include "coordinator/scheduler/scheduler.h"

enum {
    LSW_UNKNOWN_MS = 1000 /* taken for a task's time until one of its job has finished */
};

typedef enum lsw_task_state {
    LSW_TASK_BLOCKED,
    LSW_TASK_UNCHECKED,
    LSW_TASK_CHECKING,
    LSW_TASK_READY,
    LSW_TASK_SHARING, /* it waits for the result of an identical task of another job */
    LSW_TASK_ASSIGNED,
    LSW_TASK_COMMITTING,
    LSW_TASK_DONE,
} lsw_task_state;

/** Small, because there may be millions. */
typedef struct lsw_task_slot {
    float rank;       /* the cost of the longest chain that starts here */
    uint32_t missing; /* tasks that must still be done first */
    uint32_t trouble; /* 1 + an index in the job's troubles, or 0 */
    uint8_t state;
    uint8_t attempts; /* that agents hold now */
    bool rechecked;   /* its lookup has been repeated, since it may have missed only just */
} lsw_task_slot;

/** An agent that failed or rejected a task. */
typedef struct lsw_refusal {
    lsw_agent_number agent;
    uint64_t visit;
    uint64_t rejected_until_ms; /* 0 for a failure */
} lsw_refusal;

/** The history of a task that did not succeed at once. */
typedef struct lsw_trouble {
    uint32_t failures;
    bool suspect; /* it was running when a worker died */
    LSW_LIST(lsw_refusal) refusals;
} lsw_trouble;

/** Why an agent cannot take a job, in the order of asking. */
typedef enum lsw_task_fit {
    LSW_FIT_ABSENT,
    LSW_FIT_GROUP,
    LSW_FIT_NAME,
    LSW_FIT_LOCAL,
    LSW_FIT_WORKER,
    LSW_FIT_VERSION,
    LSW_FIT_PROGRAM, /* it could not start the job's own */
    LSW_FIT_PROFILE,
    LSW_FIT_ELIGIBLE,
} lsw_task_fit;

/** How one agent stands with one job. */
typedef struct lsw_standing {
    uint8_t fit;
    uint8_t streak; /* of failures and rejections */
    bool told;      /* of the job, by an attempt or by LSW_EFFECT_PREPARE */
    bool warm;      /* its worker has finished a task, or said that it is ready */
    bool alone;     /* it holds a suspect task */
    uint32_t held;
    uint64_t told_ms;
    uint64_t warm_ms; /* since when it has been ready */
} lsw_standing;

/** Time against cost, summed over finished attempts. */
typedef struct lsw_pace {
    double ms, cost;
} lsw_pace;

/** Of the logarithm of time for cost, over a stage's finished attempts. */
typedef struct lsw_spread {
    double count, mean, squares; /* the last sums the squared distances from the mean */
} lsw_spread;

/** A task that waits for the attempt at another job's. */
typedef struct lsw_shared_task {
    uint32_t task, other_task;
    lsw_job_id other_job;
} lsw_shared_task;

typedef struct lsw_scheduled_job {
    lsw_job_id id;
    lsw_job_traits traits;
    char *version, *profile; /* NULL until pinned */
    int32_t priority;
    lsw_task_slot *tasks;
    uint64_t *keys; /* by task, of those that the cache lacked; NULL until one has */
    lsw_hash_table tasks_by_key;
    LSW_LIST(lsw_shared_task) shared;
    uint32_t undone, checking, committing;
    uint32_t width;        /* the most tasks that lie equally deep in the graph */
    uint32_t told_threads; /* of the agents that have been told of it */
    uint32_t held;         /* attempts, on all agents */
    uint64_t served;       /* when it last got one, counted in assignments */
    LSW_LIST(uint32_t) unchecked;
    LSW_LIST(uint32_t) ready;   /* a heap by rank */
    LSW_LIST(uint32_t) retries; /* ready tasks that have had trouble */
    LSW_LIST(lsw_trouble) troubles;
    LSW_LIST(lsw_standing) standings; /* by agent number */
    lsw_pace *paces, pace;            /* by stage, and over all, for an agent of slowness 1 */
    lsw_spread *spreads;              /* likewise, by stage */
    lsw_spread loading; /* likewise, of the workers that loaded ahead of their tasks */
    double cold_ms;     /* that typical agents took from being told to being ready */
    uint32_t cold_starts;
    double left_ms;     /* with all its agents to itself; 0 until this dispatch needs it */
    double *costs_left; /* by stage */
} lsw_scheduled_job;

typedef struct lsw_attempt {
    lsw_scheduled_job *job;
    uint32_t task;
    unsigned marks;
    uint32_t number;
    uint64_t started_ms;
    double expected_ms; /* as it was when assigned */
    /* The rest is from its agent's reports. Times count from its start. */
    bool ever_reported, just_reported;
    uint32_t stalled_ms;
    float first_progress, first_progress_ms, progress;
    float forecast_ms; /* when its progress will reach 1; 0 while unknown */
} lsw_attempt;

typedef struct lsw_scheduled_agent {
    const lsw_agent_traits *traits; /* NULL while its number is free */
    uint64_t visit;                 /* tells it from others that had its number */
    bool paused;
    uint32_t strikes; /* tasks in a row that failed here and then succeeded elsewhere */
    uint64_t aside_until_ms;
    double slowness;
    double evidence, evidence_weight; /* a weighted sum of the logarithms that it is learnt from */
    double held_ms;
    lsw_job_id awaited_job;         /* for which it has prepared since its last attempt, or 0 */
    LSW_LIST(lsw_attempt) attempts; /* in order; the first `threads` of them run */
} lsw_scheduled_agent;

struct lsw_scheduler {
    uint64_t now_ms, wake_ms, next_relief_ms;
    uint64_t assignments, visits;
    uint32_t next_attempt;
    lsw_effects *out;
    bool dispatched;           /* and nothing has happened since that a dispatch would act on */
    const char *hold_reason;   /* for jobs that have not begun, or NULL */
    lsw_hash_table fresh_keys; /* of results that were stored while lookups were under way */
    LSW_LIST(lsw_scheduled_job *) jobs; /* by id */
    LSW_LIST(lsw_scheduled_agent) agents;
    LSW_LIST(lsw_agent_number) by_speed;
    LSW_LIST(lsw_agent_number) open; /* those that take work, quickest first, during a dispatch */
};

/* tasks.c: a job's tasks and their queues. */

lsw_scheduled_job *lsw_scheduled_job_create(lsw_job_id id, const lsw_job_traits *traits);
void lsw_scheduled_job_free(lsw_scheduled_job *job);
lsw_scheduled_job *lsw_scheduler_find(const lsw_scheduler *scheduler, lsw_job_id id);
void lsw_task_move(lsw_scheduled_job *job, uint32_t task, lsw_task_state state);
void lsw_task_make_ready(lsw_scheduled_job *job, uint32_t task);
void lsw_task_make_unchecked(lsw_scheduled_job *job, uint32_t task);
void lsw_task_make_done(lsw_scheduled_job *job, uint32_t task);
/** Removes and returns the ready task of the highest rank that has had no trouble. */
uint32_t lsw_task_take_fresh(lsw_scheduled_job *job);
/** Starts a history if the task has none. */
lsw_trouble *lsw_task_trouble(lsw_scheduled_job *job, uint32_t task);
/** Negative while no task of the job has finished. */
double lsw_stage_ms_per_cost(const lsw_scheduled_job *job, uint32_t stage);
/** For one thread of a typical agent: all that is not done, and the chain that waits for `task`. */
double lsw_job_work_left_ms(const lsw_scheduled_job *job);
double lsw_task_chain_after_ms(const lsw_scheduled_job *job, uint32_t task);
double lsw_task_expected_ms(const lsw_scheduled_job *job, uint32_t task,
                            const lsw_scheduled_agent *agent);

/* matching.c: which agents suit which jobs. */

/** Whether the job's keys, or the choice of its agents, still hang on some agent's worker. */
bool lsw_job_needs_pin(const lsw_scheduled_job *job);
/** Frees a job that is pinned to agents which then could not start its program. */
void lsw_job_review_pin(lsw_scheduler *scheduler, lsw_scheduled_job *job);
bool lsw_job_is_held(const lsw_scheduler *scheduler, const lsw_scheduled_job *job);
const char *lsw_job_group(const lsw_job_spec *spec);
/** Of any version if `version` is NULL. */
const lsw_worker_offer *lsw_agent_find_worker(const lsw_agent_traits *agent, const char *name,
                                              const char *version);
lsw_task_fit lsw_job_fit(const lsw_scheduled_job *job, const lsw_agent_traits *agent);
void lsw_match(lsw_scheduler *scheduler, lsw_scheduled_job *job, lsw_agent_number agent);
bool lsw_agent_takes_work(const lsw_scheduler *scheduler, const lsw_scheduled_agent *agent);
const lsw_refusal *lsw_refusal_by(const lsw_scheduler *scheduler, const lsw_scheduled_job *job,
                                  uint32_t task, lsw_agent_number agent);

/* attempts.c: what each agent holds. */

void lsw_attempt_assign(lsw_scheduler *scheduler, lsw_agent_number agent, lsw_scheduled_job *job,
                        uint32_t task, unsigned marks);
/** Takes an attempt off its agent, and returns it. The task's state is left to the caller. */
lsw_attempt lsw_attempt_remove(lsw_scheduler *scheduler, lsw_agent_number number, size_t index);
/** Removes an attempt with an effect of `kind`, and readies its task if no other holds it. */
void lsw_attempt_abandon(lsw_scheduler *scheduler, lsw_agent_number agent, size_t index,
                         lsw_effect_kind kind);
void lsw_attempt_kept(lsw_scheduler *scheduler, lsw_scheduled_job *job, const lsw_event *event);
void lsw_attempt_ended(lsw_scheduler *scheduler, lsw_scheduled_job *job, const lsw_event *event);
void lsw_worker_ready(lsw_scheduler *scheduler, lsw_scheduled_job *job, const lsw_event *event);
/** Keeps a slowness of 1 typical of the agents that have been timed. No expected time of theirs
 * changes. */
void lsw_recentre_slowness(lsw_scheduler *scheduler);
void lsw_scheduler_end_job(lsw_scheduler *scheduler, lsw_scheduled_job *job, lsw_job_ending ending,
                           uint32_t task);

/* reports.c: what agents say that they run. */

void lsw_attempts_reported(lsw_scheduler *scheduler, const lsw_event *event);
void lsw_attempts_checkpoint(lsw_scheduler *scheduler);

/* sharing.c: identical tasks of different jobs. */

void lsw_sharing_note_miss(lsw_scheduler *scheduler, lsw_scheduled_job *job, uint32_t task,
                           uint64_t key);
void lsw_sharing_note_done(lsw_scheduler *scheduler, const lsw_scheduled_job *job, uint32_t task);
/** True if an identical task is under way, for which this ready one now waits. */
bool lsw_sharing_defer(lsw_scheduler *scheduler, lsw_scheduled_job *job, uint32_t task);
/** Before tasks go out: readies those that no longer have an attempt to wait for. */
void lsw_sharing_review(lsw_scheduler *scheduler);
/** After they have: gives idle threads the shared tasks that are merely queued elsewhere. */
void lsw_sharing_take_over(lsw_scheduler *scheduler);

/* forecast.c: when work will end. */

/** Until the job ends, at the share of the farm that it has now. Negative while unknown. */
double lsw_job_remaining_ms(const lsw_scheduler *scheduler, const lsw_scheduled_job *job,
                            uint64_t now_ms);
/** Until an agent has started the job's worker and loaded its inputs, going by those that have. */
double lsw_cold_start_ms(const lsw_scheduler *scheduler, const lsw_scheduled_job *job,
                         lsw_agent_number agent);
/** Without any wait for a thread. One that is overdue is taken to need as long again as it is late.
 */
double lsw_attempt_left_ms(const lsw_scheduler *scheduler, const lsw_attempt *attempt,
                           lsw_agent_number agent);
/** Whether the agent is still getting ready, and those that are will have done the job by then. */
bool lsw_comes_too_late(const lsw_scheduler *scheduler, lsw_scheduled_job *job, uint32_t task,
                        lsw_agent_number agent);
/** `asking`, unless the task would delay its job's end there and another agent would finish it
 * sooner. */
lsw_agent_number lsw_place(const lsw_scheduler *scheduler, lsw_scheduled_job *job, uint32_t task,
                           lsw_agent_number asking);

/* preparing.c: idle agents get ready for tasks that are still blocked. */

void lsw_count_as_told(lsw_scheduler *scheduler, lsw_scheduled_job *job, lsw_agent_number agent);
void lsw_prepare_idle_agents(lsw_scheduler *scheduler);

/* dispatch.c and stragglers.c: who gets what next. */

void lsw_dispatch(lsw_scheduler *scheduler);
void lsw_relieve_stragglers(lsw_scheduler *scheduler);

/** How many of its attempts, from the first, have a thread. */
static inline size_t lsw_agent_running(const lsw_scheduled_agent *agent)
{
    return agent->traits != NULL ? LSW_MIN(agent->attempts.count, agent->traits->threads) : 0;
}

static inline bool lsw_agent_has_idle_thread(const lsw_scheduled_agent *agent)
{
    return agent->attempts.count < agent->traits->threads;
}

static inline void lsw_emit(lsw_scheduler *scheduler, lsw_effect_kind kind, lsw_agent_number agent,
                            const lsw_attempt *attempt)
{
    LSW_PUSH(scheduler->out,
             (lsw_effect){kind, agent, attempt->job->id, attempt->task, attempt->marks,
                          attempt->number, .started_ms = attempt->started_ms});
}

static inline void lsw_wake_by(lsw_scheduler *scheduler, uint64_t time_ms)
{
    scheduler->wake_ms = LSW_MIN(scheduler->wake_ms, time_ms);
}

#endif
