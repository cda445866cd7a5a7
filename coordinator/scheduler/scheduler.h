#ifndef LSW_COORDINATOR_SCHEDULER_SCHEDULER_H
#define LSW_COORDINATOR_SCHEDULER_SCHEDULER_H

/* Who runs what, as a pure state machine: events and the time in, effects out. It touches no
 * socket, clock or disk, so equal histories give equal effects. */

#include "common/memory.h"
#include "protocol/message.h"

#define LSW_NO_TASK UINT32_MAX

typedef struct lsw_scheduler lsw_scheduler;

/** The caller numbers connected agents densely from 0, and may reuse the number of one that left.
 */
typedef uint32_t lsw_agent_number;

/** Borrowed until the agent leaves. */
typedef struct lsw_agent_traits {
    const char *name, *group, *host;
    uint32_t threads;
    const lsw_worker_offer *workers;
    size_t worker_count;
} lsw_agent_traits;

/** A job's tasks, in which task t must be done before each of
 * dependents[first_dependent[t] .. first_dependent[t + 1]). It has no cycle. */
typedef struct lsw_task_graph {
    uint32_t task_count, stage_count;
    float *costs;
    uint8_t *stages; /* tasks of one stage take about the same time for their cost */
    uint32_t *first_dependent, *dependents;
} lsw_task_graph;

/** Lists tasks so that each follows those that it waits for, and returns how many there are. Those
 * in or behind a cycle are left out. */
uint32_t lsw_task_graph_order(const lsw_task_graph *graph, uint32_t *order);

/** `spec`, `host`, `graph` and `program` are borrowed until the job ends. */
typedef struct lsw_job_traits {
    const lsw_job_spec *spec;
    const char *host; /* that submitted it */
    const lsw_task_graph *graph;
    const bool *done;              /* for each task; NULL if none is */
    const char *version, *profile; /* from an earlier LSW_EFFECT_PIN, else NULL */
    uint64_t deadline_ms;          /* 0 for none */
    const lsw_entry *program;      /* the worker that it ships, or NULL */
} lsw_job_traits;

typedef enum lsw_attempt_end {
    LSW_END_SUCCEEDED,
    LSW_END_FAILED,   /* counts against the task */
    LSW_END_CRASHED,  /* its worker died with other tasks running, so any may be to blame */
    LSW_END_REJECTED, /* this agent will not run it */
    LSW_END_RETURNED, /* through nobody's fault */
} lsw_attempt_end;

typedef enum lsw_event_kind {
    LSW_EVENT_AGENT_JOINED,   /* agent, agent_traits */
    LSW_EVENT_AGENT_LEFT,     /* agent */
    LSW_EVENT_AGENT_PAUSED,   /* agent: it finishes what it runs, and gets no more */
    LSW_EVENT_AGENT_RESUMED,  /* agent */
    LSW_EVENT_AGENT_PARDONED, /* agent: it is no longer set aside */
    LSW_EVENT_AGENT_REPORTED, /* agent, running: what its threads are doing */
    LSW_EVENT_WORKER_READY,   /* agent, job, setup_ms: it has done as LSW_EFFECT_PREPARE asked */
    LSW_EVENT_JOB_ADDED,      /* job, job_traits */
    LSW_EVENT_JOB_WITHDRAWN,  /* job */
    LSW_EVENT_JOB_PRIORITY,   /* job, priority */
    LSW_EVENT_HOLD_NEW_JOBS,  /* reason, borrowed until the next such event; NULL lets them start */
    /* agent, job, task, attempt: held since an earlier connection. With marks and busy_ms so far,
     * if an earlier run recorded its start. */
    LSW_EVENT_ATTEMPT_KEPT,
    LSW_EVENT_ATTEMPT_ENDED, /* agent, job, task, attempt, end, both times */
    LSW_EVENT_CACHE_MISSED,  /* job, task, key: one answer to LSW_EFFECT_CHECK_CACHE */
    LSW_EVENT_COMMITTED,     /* job, task: the other, and the answer to LSW_EFFECT_COMMIT */
    LSW_EVENT_COMMIT_FAILED, /* job, task: it is to run again */
    LSW_EVENT_CHECKPOINT,    /* asks for LSW_EFFECT_RECORD_START for what runs, once each */
    LSW_EVENT_DISPATCH, /* after any run of events that need it, and at lsw_scheduler_wake_ms */
} lsw_event_kind;

static inline bool lsw_event_needs_dispatch(lsw_event_kind kind)
{
    return kind != LSW_EVENT_AGENT_REPORTED && kind != LSW_EVENT_CHECKPOINT &&
           kind != LSW_EVENT_DISPATCH;
}

typedef struct lsw_event {
    lsw_event_kind kind;
    lsw_agent_number agent;
    lsw_job_id job;
    uint32_t task;
    uint32_t attempt;
    lsw_attempt_end end;
    bool cannot_start; /* it was rejected by an agent that was to run the job's own program */
    double busy_ms, setup_ms; /* the second is for its inputs and its worker's start */
    const lsw_agent_traits *agent_traits;
    const lsw_job_traits *job_traits;
    uint64_t key; /* equal for tasks, of any jobs, that can take each other's result */
    int32_t priority;
    unsigned marks;
    const char *reason;
    LSW_SPAN(lsw_running) running;
} lsw_event;

typedef enum lsw_effect_kind {
    LSW_EFFECT_PIN, /* job, agent: keys take the version and profile of this agent's worker */
    LSW_EFFECT_CHECK_CACHE,  /* job, task: commit its cached result, if there is one */
    LSW_EFFECT_PREPARE,      /* agent, job: it is to fetch the shared inputs and start the worker */
    LSW_EFFECT_RUN,          /* agent, job, task, attempt, marks */
    LSW_EFFECT_CANCEL,       /* agent, job, task, attempt, marks, started_ms */
    LSW_EFFECT_LOST,         /* likewise, for a running attempt whose agent left */
    LSW_EFFECT_COMMIT,       /* agent, job, task, attempt, marks: the result just reported wins */
    LSW_EFFECT_FAILURE,      /* likewise: the attempt just reported came to nothing */
    LSW_EFFECT_RETURNED,     /* likewise: it was handed back, and costs its task nothing */
    LSW_EFFECT_RECORD_START, /* agent, job, task, attempt, marks, started_ms */
    LSW_EFFECT_STALLED,      /* likewise, for one attempt of a worker that has just stalled */
    LSW_EFFECT_SET_ASIDE,    /* agent, job */
    LSW_EFFECT_JOB_ENDED,    /* job, ending, task; the scheduler has forgotten the job */
} lsw_effect_kind;

enum {
    LSW_MARK_RETRY = 1,
    LSW_MARK_DUPLICATE = 2, /* of a straggler */
    LSW_MARK_ALONE = 4,     /* no other task of its job runs on that agent */
    LSW_MARK_STARTED = 8,   /* it had a thread, and not only a place in the queue */
    LSW_MARK_RECORDED = 16, /* it has had its LSW_EFFECT_RECORD_START */
};

typedef enum lsw_job_ending {
    LSW_ENDING_DONE,
    LSW_ENDING_WITHDRAWN,
    LSW_ENDING_OUT_OF_ATTEMPTS,
    LSW_ENDING_OUT_OF_AGENTS, /* every eligible one is set aside */
    LSW_ENDING_OUT_OF_TIME,
} lsw_job_ending;

typedef struct lsw_effect {
    lsw_effect_kind kind;
    lsw_agent_number agent;
    lsw_job_id job;
    uint32_t task;
    unsigned marks;
    uint32_t attempt;
    uint64_t started_ms;
    lsw_job_ending ending;
} lsw_effect;

typedef LSW_LIST(lsw_effect) lsw_effects;

static inline lsw_attempt_id lsw_attempt_of(const lsw_effect *effect)
{
    return (lsw_attempt_id){effect->job, effect->task, effect->attempt};
}

enum {
    LSW_DEFAULT_ATTEMPTS = 3,
    LSW_SET_ASIDE_MS = 300000,
};

/** Attempts are numbered from `first_attempt`, which should be far from an earlier run's. */
lsw_scheduler *lsw_scheduler_create(uint32_t first_attempt);
void lsw_scheduler_free(lsw_scheduler *scheduler);

/** Appends to `out`. An event about a job that has ended is ignored, and so is the end of an
 * attempt that its agent does not hold. */
void lsw_scheduler_step(lsw_scheduler *scheduler, uint64_t now_ms, const lsw_event *event,
                        lsw_effects *out);

/** When LSW_EVENT_DISPATCH is next due if nothing else happens; UINT64_MAX for never. */
uint64_t lsw_scheduler_wake_ms(const lsw_scheduler *scheduler);

/** The offer with which `agent` would run a job, or NULL. Its own build goes before `program`. */
const lsw_worker_offer *lsw_agent_worker_for(const lsw_agent_traits *agent,
                                             const lsw_job_spec *spec, const lsw_entry *program);

typedef struct lsw_job_outlook {
    uint32_t tasks_running, tasks_stalled; /* on threads; the first include the second */
    bool waiting;        /* no thread runs it, and the store has nothing of it in hand */
    char reason[768];    /* why it waits, else empty */
    double remaining_ms; /* negative while unknown */
} lsw_job_outlook;

/** False if the job has ended. */
bool lsw_scheduler_outlook(const lsw_scheduler *scheduler, uint64_t now_ms, lsw_job_id job,
                           lsw_job_outlook *outlook);

/** How many threads the job could keep busy; 0 if its group has agents and none of them suits it.
 */
uint32_t lsw_scheduler_threads_wanted(const lsw_scheduler *scheduler, lsw_job_id id);

/** Whether the job has several ready tasks for each thread that works on it. */
bool lsw_scheduler_has_backlog(const lsw_scheduler *scheduler, lsw_job_id id);

typedef struct lsw_demand {
    uint64_t jobs;    /* that would suit such an agent */
    uint64_t threads; /* that they could use beyond those that they have, or that stand idle */
} lsw_demand;

/** What awaits an agent that has not joined. An empty version or profile stands for any. */
lsw_demand lsw_scheduler_demand(const lsw_scheduler *scheduler, uint64_t now_ms,
                                const lsw_agent_traits *newcomer);

typedef struct lsw_attempt_view {
    lsw_job_id job;
    uint32_t task;
    unsigned marks;
    uint32_t attempt;
    uint64_t started_ms;
    uint32_t stalled_ms; /* 0 unless its worker has stalled */
} lsw_attempt_view;

/** The `index`th attempt that an agent is running; false past the last. */
bool lsw_scheduler_running(const lsw_scheduler *scheduler, lsw_agent_number agent, size_t index,
                           lsw_attempt_view *view);
/** Whether the job, which has not ended, may use this agent. */
bool lsw_scheduler_suits(const lsw_scheduler *scheduler, lsw_agent_number agent, lsw_job_id job);
bool lsw_scheduler_is_set_aside(const lsw_scheduler *scheduler, lsw_agent_number agent);

#endif
