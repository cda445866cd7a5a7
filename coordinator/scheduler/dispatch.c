/* Hands out ready tasks: first one for every idle thread, quickest agents first, then enough more
 * that no thread waits for the network. */

#include <stdlib.h>
#include <string.h>

#include "coordinator/scheduler/state.h"

enum {
    MAX_CHECKING = 1024,    /* tasks of one job being looked up in the cache */
    MAX_COMMITTING = 16384, /* results of one job that wait for the disk */
    WINDOW_MS = 10,         /* of work for each thread, when tasks are that short */
    MAX_WINDOW = 256,       /* tasks for each thread */
    MAX_STREAK = 3,
    RETRIES_SEARCHED = 256,
};

static bool is_open_to(const lsw_scheduler *scheduler, const lsw_scheduled_job *job,
                       lsw_agent_number agent)
{
    return job->standings.items[agent].fit == LSW_FIT_ELIGIBLE &&
           lsw_agent_takes_work(scheduler, &scheduler->agents.items[agent]);
}

/** Pins the job to the worker that the most threads have. */
static void pin(lsw_scheduler *scheduler, lsw_scheduled_job *job)
{
    typedef struct {
        const lsw_worker_offer *worker;
        lsw_agent_number agent;
        uint64_t threads;
    } tally;
    LSW_LIST(tally) tallies = {0};
    tally best = {0};
    for (size_t i = 0; i < scheduler->open.count; i++) {
        lsw_agent_number number = scheduler->open.items[i];
        const lsw_agent_traits *agent = scheduler->agents.items[number].traits;
        if (!is_open_to(scheduler, job, number)) {
            continue;
        }
        const lsw_worker_offer *worker =
            lsw_agent_worker_for(agent, job->traits.spec, job->traits.program);
        size_t at = 0;
        while (at < tallies.count &&
               (strcmp(tallies.items[at].worker->version, worker->version) != 0 ||
                strcmp(tallies.items[at].worker->profile, worker->profile) != 0)) {
            at++;
        }
        if (at == tallies.count) {
            LSW_PUSH(&tallies, (tally){worker, number, 0});
        }
        tallies.items[at].threads += agent->threads;
        best = tallies.items[at].threads > best.threads ? tallies.items[at] : best;
    }
    free(tallies.items);
    if (best.worker != NULL) {
        job->version = strdup(best.worker->version);
        job->profile = strdup(best.worker->profile);
        LSW_PUSH(scheduler->out, (lsw_effect){LSW_EFFECT_PIN, best.agent, .job = job->id});
        for (lsw_agent_number number = 0; number < scheduler->agents.count; number++) {
            lsw_match(scheduler, job, number);
        }
    }
}

static void check_cache(lsw_scheduler *scheduler, lsw_scheduled_job *job)
{
    while (job->unchecked.count > 0 && job->checking < MAX_CHECKING) {
        uint32_t task = job->unchecked.items[--job->unchecked.count];
        if (job->tasks[task].state != LSW_TASK_UNCHECKED) {
            continue; /* an agent has come back with an attempt at it */
        }
        lsw_task_move(job, task, LSW_TASK_CHECKING);
        LSW_PUSH(scheduler->out,
                 (lsw_effect){LSW_EFFECT_CHECK_CACHE, .job = job->id, .task = task});
    }
}

static bool is_out_of_agents(const lsw_scheduler *scheduler, const lsw_scheduled_job *job)
{
    if (job->held + job->checking + job->committing + job->unchecked.count + job->shared.count >
        0) {
        return false;
    }
    bool any = false;
    for (lsw_agent_number number = 0; number < scheduler->agents.count; number++) {
        if (job->standings.items[number].fit == LSW_FIT_ELIGIBLE) {
            if (!lsw_scheduler_is_set_aside(scheduler, number)) {
                return false;
            }
            any = true;
        }
    }
    return any;
}

static void review_job(lsw_scheduler *scheduler, lsw_scheduled_job *job, bool any_aside)
{
    uint64_t deadline_ms = job->traits.deadline_ms > 0 ? job->traits.deadline_ms : UINT64_MAX;
    if (deadline_ms <= scheduler->now_ms) {
        lsw_scheduler_end_job(scheduler, job, LSW_ENDING_OUT_OF_TIME, LSW_NO_TASK);
        return;
    }
    lsw_wake_by(scheduler, deadline_ms);
    job->left_ms = 0;
    if (lsw_job_is_held(scheduler, job)) {
        return;
    }
    lsw_job_review_pin(scheduler, job);
    if (lsw_job_needs_pin(job)) {
        pin(scheduler, job);
    }
    if (!lsw_job_needs_pin(job)) {
        check_cache(scheduler, job);
    }
    if (any_aside && is_out_of_agents(scheduler, job)) {
        lsw_scheduler_end_job(scheduler, job, LSW_ENDING_OUT_OF_AGENTS, LSW_NO_TASK);
    }
}

/** A task goes back to an agent that failed it only when no other is left to try. */
static bool may_retry_on(lsw_scheduler *scheduler, const lsw_scheduled_job *job, uint32_t task,
                         lsw_agent_number agent)
{
    const lsw_refusal *refusal = lsw_refusal_by(scheduler, job, task, agent);
    if (refusal == NULL) {
        return true;
    }
    if (refusal->rejected_until_ms > scheduler->now_ms) {
        lsw_wake_by(scheduler, refusal->rejected_until_ms);
        return false;
    }
    for (size_t i = 0; i < scheduler->open.count; i++) {
        lsw_agent_number other = scheduler->open.items[i];
        if (is_open_to(scheduler, job, other) &&
            lsw_refusal_by(scheduler, job, task, other) == NULL) {
            return false;
        }
    }
    return true;
}

/** False if the job has nothing for this agent. */
static bool assign_from(lsw_scheduler *scheduler, lsw_scheduled_job *job, lsw_agent_number agent)
{
    const lsw_standing *standing = &job->standings.items[agent];
    for (size_t i = job->retries.count, searched = 0; i-- > 0 && searched < RETRIES_SEARCHED;) {
        uint32_t task = job->retries.items[i];
        if (job->tasks[task].state != LSW_TASK_READY || lsw_sharing_defer(scheduler, job, task)) {
            job->retries.items[i] = job->retries.items[--job->retries.count];
        } else if (!may_retry_on(scheduler, job, task, agent)) {
            searched++;
        } else {
            bool alone = lsw_task_trouble(job, task)->suspect;
            if (alone && standing->held > 0) {
                return false; /* so that the agent runs dry, and can take it */
            }
            job->retries.items[i] = job->retries.items[--job->retries.count];
            lsw_attempt_assign(scheduler, agent, job, task,
                               LSW_MARK_RETRY | (alone ? LSW_MARK_ALONE : 0));
            return true;
        }
    }
    /* An agent that fails at once would otherwise spoil the whole queue before anyone could tell
     * whose fault it is. */
    if (standing->streak >= MAX_STREAK && job->retries.count > 0) {
        return false;
    }
    if (job->ready.count > 0 && lsw_comes_too_late(scheduler, job, job->ready.items[0], agent)) {
        return false;
    }
    uint32_t task = lsw_task_take_fresh(job);
    while (task != LSW_NO_TASK && lsw_sharing_defer(scheduler, job, task)) {
        task = lsw_task_take_fresh(job);
    }
    if (task != LSW_NO_TASK) {
        lsw_attempt_assign(scheduler, lsw_place(scheduler, job, task, agent), job, task, 0);
    }
    return task != LSW_NO_TASK;
}

/** Among equal priorities the job that holds the least goes next. One that the agent has loaded
 * gets a little credit, so that agents are not passed to and fro. */
static bool goes_before(const lsw_scheduled_job *a, const lsw_scheduled_job *b,
                        lsw_agent_number agent)
{
    if (a->priority != b->priority) {
        return a->priority > b->priority;
    }
    uint64_t share_a = (uint64_t)a->held * (a->standings.items[agent].warm ? 4 : 5);
    uint64_t share_b = (uint64_t)b->held * (b->standings.items[agent].warm ? 4 : 5);
    if (share_a != share_b) {
        return share_a < share_b;
    }
    return a->served != b->served ? a->served < b->served : a->id < b->id;
}

typedef LSW_LIST(lsw_scheduled_job *) job_list;

static bool has_ready(const lsw_scheduled_job *job)
{
    return job->ready.count + job->retries.count > 0 && job->committing < MAX_COMMITTING &&
           !lsw_job_needs_pin(job);
}

static bool assign_next(lsw_scheduler *scheduler, const job_list *jobs, lsw_agent_number agent)
{
    for (const lsw_scheduled_job *passed = NULL;;) {
        lsw_scheduled_job *best = NULL;
        for (size_t i = 0; i < jobs->count; i++) {
            lsw_scheduled_job *job = jobs->items[i];
            const lsw_standing *standing = &job->standings.items[agent];
            if (standing->fit == LSW_FIT_ELIGIBLE && !standing->alone && has_ready(job) &&
                (passed == NULL || goes_before(passed, job, agent)) &&
                (best == NULL || goes_before(job, best, agent))) {
                best = job;
            }
        }
        if (best == NULL || assign_from(scheduler, best, agent)) {
            return best != NULL;
        }
        passed = best;
    }
}

static bool has_room(const lsw_scheduled_agent *agent)
{
    size_t threads = agent->traits->threads, held = agent->attempts.count;
    return held < 2 * threads || (held < LSW_MIN(MAX_WINDOW * threads, LSW_MAX_WINDOW) &&
                                  agent->held_ms < (double)(WINDOW_MS * threads));
}

static void fill(lsw_scheduler *scheduler, const job_list *jobs)
{
    LSW_LIST(lsw_agent_number) hungry = {0};
    for (size_t i = 0; i < scheduler->open.count; i++) {
        lsw_agent_number number = scheduler->open.items[i];
        const lsw_scheduled_agent *agent = &scheduler->agents.items[number];
        bool fed = true;
        while (fed && lsw_agent_has_idle_thread(agent)) {
            fed = assign_next(scheduler, jobs, number);
        }
        if (fed && has_room(agent)) {
            LSW_PUSH(&hungry, number);
        }
    }
    while (hungry.count > 0) {
        size_t kept = 0;
        for (size_t i = 0; i < hungry.count; i++) {
            lsw_agent_number number = hungry.items[i];
            if (assign_next(scheduler, jobs, number) &&
                has_room(&scheduler->agents.items[number])) {
                hungry.items[kept++] = number;
            }
        }
        hungry.count = kept;
    }
    free(hungry.items);
}

/** Sorts by insertion, as the order barely changes from one dispatch to the next. */
static void sort_quickest_first(lsw_scheduler *scheduler)
{
    lsw_agent_number *numbers = scheduler->by_speed.items;
    const lsw_scheduled_agent *agents = scheduler->agents.items;
    for (size_t i = 1; i < scheduler->by_speed.count; i++) {
        lsw_agent_number moved = numbers[i];
        size_t at = i;
        for (; at > 0 && agents[numbers[at - 1]].slowness > agents[moved].slowness; at--) {
            numbers[at] = numbers[at - 1];
        }
        numbers[at] = moved;
    }
}

void lsw_dispatch(lsw_scheduler *scheduler)
{
    scheduler->wake_ms = UINT64_MAX;
    scheduler->open.count = 0;
    lsw_recentre_slowness(scheduler);
    sort_quickest_first(scheduler);
    bool any_aside = false;
    for (size_t i = 0; i < scheduler->by_speed.count; i++) {
        lsw_agent_number number = scheduler->by_speed.items[i];
        const lsw_scheduled_agent *agent = &scheduler->agents.items[number];
        if (lsw_agent_takes_work(scheduler, agent)) {
            LSW_PUSH(&scheduler->open, number);
        } else if (agent->aside_until_ms > scheduler->now_ms) {
            any_aside = true;
            lsw_wake_by(scheduler, agent->aside_until_ms);
        }
    }
    for (size_t i = scheduler->jobs.count; i-- > 0;) {
        review_job(scheduler, scheduler->jobs.items[i], any_aside);
    }
    lsw_sharing_review(scheduler);
    job_list jobs = {0};
    for (size_t i = 0; i < scheduler->jobs.count; i++) {
        if (has_ready(scheduler->jobs.items[i]) &&
            !lsw_job_is_held(scheduler, scheduler->jobs.items[i])) {
            LSW_PUSH(&jobs, scheduler->jobs.items[i]);
        }
    }
    if (jobs.count > 0) {
        fill(scheduler, &jobs);
    }
    free(jobs.items);
    lsw_sharing_take_over(scheduler);
    lsw_prepare_idle_agents(scheduler);
    lsw_relieve_stragglers(scheduler);
}
