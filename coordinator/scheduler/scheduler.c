/* Turns each event into changes of the scheduler's state. */

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "coordinator/scheduler/state.h"

lsw_scheduler *lsw_scheduler_create(uint32_t first_attempt)
{
    lsw_scheduler *scheduler = lsw_alloc(1, sizeof *scheduler);
    scheduler->next_attempt = first_attempt;
    scheduler->wake_ms = UINT64_MAX;
    return scheduler;
}

void lsw_scheduler_free(lsw_scheduler *scheduler)
{
    for (size_t i = 0; i < scheduler->jobs.count; i++) {
        lsw_scheduled_job_free(scheduler->jobs.items[i]);
    }
    for (size_t i = 0; i < scheduler->agents.count; i++) {
        free(scheduler->agents.items[i].attempts.items);
    }
    free(scheduler->jobs.items);
    free(scheduler->agents.items);
    free(scheduler->by_speed.items);
    free(scheduler->open.items);
    lsw_hash_table_free(&scheduler->fresh_keys);
    free(scheduler);
}

static size_t place_of(const lsw_scheduler *scheduler, lsw_job_id id)
{
    size_t low = 0, high = scheduler->jobs.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (scheduler->jobs.items[middle]->id < id) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

lsw_scheduled_job *lsw_scheduler_find(const lsw_scheduler *scheduler, lsw_job_id id)
{
    size_t at = place_of(scheduler, id);
    bool found = at < scheduler->jobs.count && scheduler->jobs.items[at]->id == id;
    return found ? scheduler->jobs.items[at] : NULL;
}

void lsw_scheduler_end_job(lsw_scheduler *scheduler, lsw_scheduled_job *job, lsw_job_ending ending,
                           uint32_t task)
{
    for (lsw_agent_number number = 0; job->held > 0; number++) {
        lsw_scheduled_agent *agent = &scheduler->agents.items[number];
        for (size_t i = agent->attempts.count; i-- > 0;) {
            if (agent->attempts.items[i].job == job) {
                lsw_attempt_abandon(scheduler, number, i, LSW_EFFECT_CANCEL);
            }
        }
    }
    LSW_PUSH(scheduler->out,
             (lsw_effect){LSW_EFFECT_JOB_ENDED, .job = job->id, .task = task, .ending = ending});
    size_t at = place_of(scheduler, job->id);
    memmove(&scheduler->jobs.items[at], &scheduler->jobs.items[at + 1],
            (--scheduler->jobs.count - at) * sizeof(lsw_scheduled_job *));
    lsw_scheduled_job_free(job);
}

static void add_job(lsw_scheduler *scheduler, lsw_job_id id, const lsw_job_traits *traits)
{
    assert(lsw_scheduler_find(scheduler, id) == NULL);
    lsw_scheduled_job *job = lsw_scheduled_job_create(id, traits);
    size_t at = place_of(scheduler, id);
    LSW_PUSH(&scheduler->jobs, job);
    memmove(&scheduler->jobs.items[at + 1], &scheduler->jobs.items[at],
            (scheduler->jobs.count - 1 - at) * sizeof(lsw_scheduled_job *));
    scheduler->jobs.items[at] = job;
    for (lsw_agent_number number = 0; number < scheduler->agents.count; number++) {
        lsw_match(scheduler, job, number);
    }
    if (job->undone == 0) {
        lsw_scheduler_end_job(scheduler, job, LSW_ENDING_DONE, LSW_NO_TASK);
    }
}

static void set_traits(lsw_scheduler *scheduler, lsw_agent_number number,
                       const lsw_agent_traits *traits)
{
    free(scheduler->agents.items[number].attempts.items);
    scheduler->agents.items[number] =
        (lsw_scheduled_agent){.traits = traits, .visit = ++scheduler->visits, .slowness = 1};
    for (size_t i = 0; i < scheduler->jobs.count; i++) {
        lsw_match(scheduler, scheduler->jobs.items[i], number);
    }
}

static void join(lsw_scheduler *scheduler, lsw_agent_number number, const lsw_agent_traits *traits)
{
    while (scheduler->agents.count <= number) {
        LSW_PUSH(&scheduler->by_speed, (lsw_agent_number)scheduler->agents.count);
        LSW_PUSH(&scheduler->agents, (lsw_scheduled_agent){0});
    }
    assert(scheduler->agents.items[number].traits == NULL && traits->threads > 0);
    set_traits(scheduler, number, traits);
}

static void take_back_all(lsw_scheduler *scheduler, lsw_agent_number number)
{
    for (size_t i = scheduler->agents.items[number].attempts.count; i-- > 0;) {
        lsw_attempt_abandon(scheduler, number, i, LSW_EFFECT_LOST);
    }
}

static void take_back_queued(lsw_scheduler *scheduler, lsw_agent_number number)
{
    const lsw_scheduled_agent *agent = &scheduler->agents.items[number];
    for (size_t i = agent->attempts.count; i-- > 0;) {
        if (!(agent->attempts.items[i].marks & LSW_MARK_STARTED)) {
            lsw_attempt_abandon(scheduler, number, i, LSW_EFFECT_CANCEL);
        }
    }
}

static void step_agent(lsw_scheduler *scheduler, const lsw_event *event)
{
    lsw_scheduled_agent *agent = &scheduler->agents.items[event->agent];
    assert(agent->traits != NULL);
    if (event->kind == LSW_EVENT_AGENT_LEFT) {
        take_back_all(scheduler, event->agent);
        set_traits(scheduler, event->agent, NULL);
    } else if (event->kind == LSW_EVENT_AGENT_PARDONED) {
        agent->aside_until_ms = 0;
        agent->strikes = 0;
    } else {
        agent->paused = event->kind == LSW_EVENT_AGENT_PAUSED;
        if (agent->paused) {
            take_back_queued(scheduler, event->agent);
        }
    }
}

static void step_job(lsw_scheduler *scheduler, const lsw_event *event)
{
    lsw_scheduled_job *job = lsw_scheduler_find(scheduler, event->job);
    if (job == NULL) {
        return;
    }
    if (event->kind == LSW_EVENT_JOB_WITHDRAWN) {
        lsw_scheduler_end_job(scheduler, job, LSW_ENDING_WITHDRAWN, LSW_NO_TASK);
    } else if (event->kind == LSW_EVENT_ATTEMPT_ENDED) {
        lsw_attempt_ended(scheduler, job, event);
    } else if (event->kind == LSW_EVENT_ATTEMPT_KEPT) {
        lsw_attempt_kept(scheduler, job, event);
    } else if (event->kind == LSW_EVENT_WORKER_READY) {
        lsw_worker_ready(scheduler, job, event);
    } else if (event->kind == LSW_EVENT_JOB_PRIORITY) {
        job->priority = event->priority;
    } else if (event->kind == LSW_EVENT_CACHE_MISSED) {
        lsw_sharing_note_miss(scheduler, job, event->task, event->key);
    } else if (event->kind == LSW_EVENT_COMMIT_FAILED) {
        lsw_task_make_ready(job, event->task);
    } else {
        lsw_task_make_done(job, event->task);
        lsw_sharing_note_done(scheduler, job, event->task);
        if (job->undone == 0) {
            lsw_scheduler_end_job(scheduler, job, LSW_ENDING_DONE, LSW_NO_TASK);
        }
    }
}

void lsw_scheduler_step(lsw_scheduler *scheduler, uint64_t now_ms, const lsw_event *event,
                        lsw_effects *out)
{
    scheduler->now_ms = now_ms;
    scheduler->out = out;
    scheduler->dispatched &= !lsw_event_needs_dispatch(event->kind);
    switch (event->kind) {
    case LSW_EVENT_AGENT_JOINED:
        join(scheduler, event->agent, event->agent_traits);
        break;
    case LSW_EVENT_AGENT_LEFT:
    case LSW_EVENT_AGENT_PAUSED:
    case LSW_EVENT_AGENT_RESUMED:
    case LSW_EVENT_AGENT_PARDONED:
        step_agent(scheduler, event);
        break;
    case LSW_EVENT_AGENT_REPORTED:
        lsw_attempts_reported(scheduler, event);
        break;
    case LSW_EVENT_HOLD_NEW_JOBS:
        scheduler->hold_reason = event->reason;
        break;
    case LSW_EVENT_CHECKPOINT:
        lsw_attempts_checkpoint(scheduler);
        break;
    case LSW_EVENT_JOB_ADDED:
        add_job(scheduler, event->job, event->job_traits);
        break;
    case LSW_EVENT_WORKER_READY:
    case LSW_EVENT_JOB_WITHDRAWN:
    case LSW_EVENT_JOB_PRIORITY:
    case LSW_EVENT_ATTEMPT_KEPT:
    case LSW_EVENT_ATTEMPT_ENDED:
    case LSW_EVENT_CACHE_MISSED:
    case LSW_EVENT_COMMITTED:
    case LSW_EVENT_COMMIT_FAILED:
        step_job(scheduler, event);
        break;
    case LSW_EVENT_DISPATCH:
        lsw_dispatch(scheduler);
        scheduler->dispatched = true;
        break;
    }
}

uint64_t lsw_scheduler_wake_ms(const lsw_scheduler *scheduler)
{
    return scheduler->wake_ms;
}

bool lsw_scheduler_running(const lsw_scheduler *scheduler, lsw_agent_number number, size_t index,
                           lsw_attempt_view *view)
{
    const lsw_scheduled_agent *agent = &scheduler->agents.items[number];
    if (index >= lsw_agent_running(agent)) {
        return false;
    }
    const lsw_attempt *attempt = &agent->attempts.items[index];
    *view = (lsw_attempt_view){attempt->job->id, attempt->task,       attempt->marks,
                               attempt->number,  attempt->started_ms, attempt->stalled_ms};
    return true;
}

bool lsw_scheduler_suits(const lsw_scheduler *scheduler, lsw_agent_number agent, lsw_job_id job)
{
    return lsw_scheduler_find(scheduler, job)->standings.items[agent].fit == LSW_FIT_ELIGIBLE;
}

bool lsw_scheduler_is_set_aside(const lsw_scheduler *scheduler, lsw_agent_number agent)
{
    return scheduler->agents.items[agent].aside_until_ms > scheduler->now_ms;
}
