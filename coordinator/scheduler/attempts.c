/* The attempts that agents hold, and what follows from each way that one can end. */

#include <math.h>
#include <string.h>

#include "coordinator/scheduler/state.h"

enum {
    REJECTED_MS = 10000, /* after this a task is offered again to an agent that rejected it */
    MAX_STRIKES = 3,
    ALIKE_LOADS = 25,
    LEAST_TIMED_LOAD_MS = 50, /* a shorter one says little of an agent's speed */
};

static void note_start(const lsw_scheduler *scheduler, lsw_attempt *attempt)
{
    attempt->marks |= LSW_MARK_STARTED;
    attempt->started_ms = attempt->ever_reported ? attempt->started_ms : scheduler->now_ms;
}

static void hold(lsw_scheduler *scheduler, lsw_agent_number number, lsw_attempt *attempt)
{
    lsw_scheduled_agent *agent = &scheduler->agents.items[number];
    lsw_scheduled_job *job = attempt->job;
    lsw_standing *standing = &job->standings.items[number];
    attempt->expected_ms = lsw_task_expected_ms(job, attempt->task, agent);
    if (lsw_agent_has_idle_thread(agent) && !(attempt->marks & LSW_MARK_STARTED)) {
        note_start(scheduler, attempt);
    }
    if (job->tasks[attempt->task].attempts++ == 0) {
        lsw_task_move(job, attempt->task, LSW_TASK_ASSIGNED);
    }
    standing->alone = (attempt->marks & LSW_MARK_ALONE) != 0;
    lsw_count_as_told(scheduler, job, number);
    agent->awaited_job = 0;
    standing->held++;
    job->held++;
    job->served = ++scheduler->assignments;
    agent->held_ms += attempt->expected_ms;
    LSW_PUSH(&agent->attempts, *attempt);
}

void lsw_attempt_assign(lsw_scheduler *scheduler, lsw_agent_number agent, lsw_scheduled_job *job,
                        uint32_t task, unsigned marks)
{
    lsw_attempt attempt = {job, task, marks, .number = scheduler->next_attempt++};
    hold(scheduler, agent, &attempt);
    lsw_emit(scheduler, LSW_EFFECT_RUN, agent, &attempt);
}

/* The agent has a head start or even the result, so it may race one that took its place. */
void lsw_attempt_kept(lsw_scheduler *scheduler, lsw_scheduled_job *job, const lsw_event *event)
{
    const lsw_task_slot *slot = &job->tasks[event->task];
    lsw_attempt attempt = {job, event->task, event->marks & ~(unsigned)LSW_MARK_ALONE,
                           event->attempt,
                           .started_ms = scheduler->now_ms - (uint64_t)event->busy_ms};
    bool is_wanted = slot->state == LSW_TASK_READY || slot->state == LSW_TASK_SHARING ||
                     slot->state == LSW_TASK_UNCHECKED ||
                     (slot->state == LSW_TASK_ASSIGNED && slot->attempts == 1);
    if (is_wanted && job->standings.items[event->agent].fit == LSW_FIT_ELIGIBLE &&
        !lsw_job_needs_pin(job)) {
        hold(scheduler, event->agent, &attempt);
    } else {
        lsw_emit(scheduler, LSW_EFFECT_CANCEL, event->agent, &attempt);
    }
}

lsw_attempt lsw_attempt_remove(lsw_scheduler *scheduler, lsw_agent_number number, size_t index)
{
    lsw_scheduled_agent *agent = &scheduler->agents.items[number];
    lsw_attempt *attempts = agent->attempts.items, attempt = attempts[index];
    memmove(&attempts[index], &attempts[index + 1],
            (--agent->attempts.count - index) * sizeof *attempts);
    uint32_t threads = agent->traits->threads;
    if (index < threads && agent->attempts.count >= threads) {
        note_start(scheduler, &attempts[threads - 1]);
    }
    agent->held_ms = agent->attempts.count > 0 ? agent->held_ms - attempt.expected_ms : 0;
    attempt.job->standings.items[number].held--;
    attempt.job->standings.items[number].alone = false;
    attempt.job->held--;
    attempt.job->tasks[attempt.task].attempts--;
    return attempt;
}

static void ready_unless_held(lsw_scheduled_job *job, uint32_t task)
{
    if (job->tasks[task].attempts == 0 && job->tasks[task].state == LSW_TASK_ASSIGNED) {
        lsw_task_make_ready(job, task);
    }
}

void lsw_attempt_abandon(lsw_scheduler *scheduler, lsw_agent_number agent, size_t index,
                         lsw_effect_kind kind)
{
    lsw_attempt attempt = lsw_attempt_remove(scheduler, agent, index);
    if (kind == LSW_EFFECT_CANCEL) {
        lsw_emit(scheduler, kind, agent, &attempt);
    } else if (attempt.marks & LSW_MARK_STARTED) {
        lsw_emit(scheduler, kind, agent, &attempt);
        lsw_task_trouble(attempt.job, attempt.task);
    }
    ready_unless_held(attempt.job, attempt.task);
}

static void cancel_rivals(lsw_scheduler *scheduler, lsw_scheduled_job *job, uint32_t task)
{
    for (lsw_agent_number number = 0; job->tasks[task].attempts > 0; number++) {
        const lsw_scheduled_agent *agent = &scheduler->agents.items[number];
        for (size_t i = agent->attempts.count; i-- > 0;) {
            if (agent->attempts.items[i].job == job && agent->attempts.items[i].task == task) {
                lsw_attempt_abandon(scheduler, number, i, LSW_EFFECT_CANCEL);
            }
        }
    }
}

/* An attempt that was slow for its stage tells of its agent only as far as the stage's tasks are
 * alike, so it counts by the inverse of their variance. All is in logarithms of time for cost. Old
 * times fade, since a desktop's speed changes with its owner's work. */
static void learn_slowness(lsw_scheduled_agent *agent, lsw_spread *stage, double log_rate)
{
    const double kept = 0.95, agents_variance = 0.25, least_variance = 0.01;
    if (stage->count > 0) {
        double weight =
            1 / LSW_MAX((stage->squares + agents_variance) / stage->count, least_variance);
        agent->evidence = agent->evidence * kept + weight * (log_rate - stage->mean);
        agent->evidence_weight = agent->evidence_weight * kept + weight;
        double slowness = exp(agent->evidence / (agent->evidence_weight + 1 / agents_variance));
        agent->slowness = LSW_MIN(LSW_MAX(slowness, 0.02), 50);
    }
    double typical = log_rate - log(agent->slowness), step = typical - stage->mean;
    stage->mean += step / ++stage->count;
    stage->squares += step * (typical - stage->mean);
}

/* A stage's pace is learnt in the time of a typical agent. */
static void learn_pace(lsw_scheduled_job *job, uint32_t task, lsw_scheduled_agent *agent,
                       double busy_ms)
{
    double cost = job->traits.graph->costs[task];
    uint8_t stage = job->traits.graph->stages[task];
    if (cost > 0 && busy_ms > 0) {
        learn_slowness(agent, &job->spreads[stage], log(busy_ms / cost));
    }
    lsw_pace *pace = &job->paces[stage];
    *pace = (lsw_pace){pace->ms + busy_ms / agent->slowness, pace->cost + cost};
    job->pace = (lsw_pace){job->pace.ms + busy_ms / agent->slowness, job->pace.cost + cost};
}

/* A stage's first results come from its shortest tasks on the quickest agents, so the rest all look
 * slow. Left to drift that way, an agent that had finished nothing would pass for the quickest. */
void lsw_recentre_slowness(lsw_scheduler *scheduler)
{
    const double tolerance = 0.05;
    lsw_scheduled_agent *agents = scheduler->agents.items;
    double sum = 0, count = 0;
    for (size_t i = 0; i < scheduler->agents.count; i++) {
        if (agents[i].traits != NULL && agents[i].evidence_weight > 0) {
            sum += agents[i].slowness;
            count++;
        }
    }
    if (fabs(sum - count) <= tolerance * count) {
        return;
    }
    double mean = sum / count, shift = log(mean);
    for (size_t i = 0; i < scheduler->agents.count; i++) {
        agents[i].slowness /= agents[i].evidence_weight > 0 ? mean : 1;
        agents[i].evidence -= agents[i].evidence_weight * shift;
    }
    for (size_t i = 0; i < scheduler->jobs.count; i++) {
        lsw_scheduled_job *job = scheduler->jobs.items[i];
        for (uint32_t stage = 0; stage < job->traits.graph->stage_count; stage++) {
            job->paces[stage].ms *= mean;
            job->spreads[stage].mean += shift;
        }
        job->loading.mean += shift;
        job->pace.ms *= mean;
        job->cold_ms *= mean;
    }
}

/* An agent that was ready before its first task came says nothing of how long that took. */
static void learn_cold_start(lsw_scheduler *scheduler, const lsw_attempt *attempt,
                             const lsw_event *event)
{
    lsw_scheduled_job *job = attempt->job;
    lsw_standing *standing = &job->standings.items[event->agent];
    standing->warm_ms = attempt->started_ms + (uint64_t)event->setup_ms;
    double ahead_ms = (double)attempt->started_ms - (double)standing->told_ms;
    if (event->setup_ms >= ahead_ms) {
        job->cold_ms += (LSW_MAX(ahead_ms, 0) + event->setup_ms) /
                        scheduler->agents.items[event->agent].slowness;
        job->cold_starts++;
    }
}

/* All agents load the same inputs, so the processor time that it takes compares them before any has
 * had a task. */
void lsw_worker_ready(lsw_scheduler *scheduler, lsw_scheduled_job *job, const lsw_event *event)
{
    lsw_scheduled_agent *agent = &scheduler->agents.items[event->agent];
    lsw_standing *standing = &job->standings.items[event->agent];
    if (!standing->told || standing->warm) {
        return;
    }
    if (event->setup_ms >= LEAST_TIMED_LOAD_MS) {
        /* The first is the quickest, so it must count as timed, if only against itself. The loads
         * are known to be alike, so it starts the spread as if many had agreed. */
        if (job->loading.count == 0) {
            job->loading = (lsw_spread){ALIKE_LOADS, log(event->setup_ms / agent->slowness), 0};
        }
        learn_slowness(agent, &job->loading, log(event->setup_ms));
    }
    job->cold_ms += (double)(scheduler->now_ms - standing->told_ms) / agent->slowness;
    job->cold_starts++;
    standing->warm = true;
    standing->warm_ms = scheduler->now_ms;
}

/* Only a task's success elsewhere shows that the fault was an agent's. So a broken job sets no
 * agent aside. */
static void blame_agents(lsw_scheduler *scheduler, lsw_scheduled_job *job, uint32_t task,
                         lsw_agent_number winner)
{
    const lsw_trouble *trouble = lsw_task_trouble(job, task);
    for (size_t i = 0; i < trouble->refusals.count; i++) {
        const lsw_refusal *refusal = &trouble->refusals.items[i];
        lsw_scheduled_agent *agent = &scheduler->agents.items[refusal->agent];
        if (refusal->rejected_until_ms == 0 && refusal->agent != winner &&
            refusal->visit == agent->visit && ++agent->strikes >= MAX_STRIKES &&
            agent->aside_until_ms <= scheduler->now_ms) {
            agent->aside_until_ms = scheduler->now_ms + LSW_SET_ASIDE_MS;
            LSW_PUSH(scheduler->out,
                     (lsw_effect){LSW_EFFECT_SET_ASIDE, refusal->agent, .job = job->id});
        }
    }
}

static void succeed(lsw_scheduler *scheduler, const lsw_attempt *attempt, const lsw_event *event)
{
    lsw_scheduled_job *job = attempt->job;
    lsw_scheduled_agent *agent = &scheduler->agents.items[event->agent];
    lsw_standing *standing = &job->standings.items[event->agent];
    lsw_task_move(job, attempt->task, LSW_TASK_COMMITTING);
    lsw_emit(scheduler, LSW_EFFECT_COMMIT, event->agent, attempt);
    cancel_rivals(scheduler, job, attempt->task);
    learn_pace(job, attempt->task, agent, event->busy_ms);
    standing->streak = 0;
    if (!standing->warm) {
        learn_cold_start(scheduler, attempt, event);
    }
    standing->warm = true;
    agent->strikes = 0;
    if (job->tasks[attempt->task].trouble != 0) {
        blame_agents(scheduler, job, attempt->task, event->agent);
    }
}

static void note_refusal(lsw_scheduler *scheduler, lsw_trouble *trouble, lsw_agent_number agent,
                         bool rejected)
{
    size_t at = 0;
    while (at < trouble->refusals.count && trouble->refusals.items[at].agent != agent) {
        at++;
    }
    if (at == trouble->refusals.count) {
        LSW_PUSH(&trouble->refusals, (lsw_refusal){0});
    }
    trouble->refusals.items[at] = (lsw_refusal){agent, scheduler->agents.items[agent].visit,
                                                rejected ? scheduler->now_ms + REJECTED_MS : 0};
}

static void fail(lsw_scheduler *scheduler, const lsw_attempt *attempt, const lsw_event *event)
{
    lsw_scheduled_job *job = attempt->job;
    lsw_standing *standing = &job->standings.items[event->agent];
    lsw_trouble *trouble = lsw_task_trouble(job, attempt->task);
    bool counts = event->end == LSW_END_FAILED ||
                  (event->end == LSW_END_CRASHED && (attempt->marks & LSW_MARK_ALONE));
    lsw_emit(scheduler, LSW_EFFECT_FAILURE, event->agent, attempt);
    trouble->suspect |= event->end == LSW_END_CRASHED;
    if (counts || event->end == LSW_END_REJECTED) {
        note_refusal(scheduler, trouble, event->agent, !counts);
        standing->streak = (uint8_t)LSW_MIN(standing->streak + 1, UINT8_MAX);
    }
    if (event->cannot_start && !standing->warm) {
        standing->fit = LSW_FIT_PROGRAM;
    }
    trouble->failures += counts;
    uint32_t limit = job->traits.spec->max_attempts;
    if (trouble->failures >= (limit > 0 ? limit : LSW_DEFAULT_ATTEMPTS) &&
        job->tasks[attempt->task].attempts == 0) {
        lsw_scheduler_end_job(scheduler, job, LSW_ENDING_OUT_OF_ATTEMPTS, attempt->task);
    } else {
        ready_unless_held(job, attempt->task);
    }
}

void lsw_attempt_ended(lsw_scheduler *scheduler, lsw_scheduled_job *job, const lsw_event *event)
{
    const lsw_scheduled_agent *agent = &scheduler->agents.items[event->agent];
    for (size_t i = 0; i < agent->attempts.count; i++) {
        const lsw_attempt *held = &agent->attempts.items[i];
        if (held->number != event->attempt || held->job != job || held->task != event->task) {
            continue;
        }
        lsw_attempt attempt = lsw_attempt_remove(scheduler, event->agent, i);
        if (event->end == LSW_END_SUCCEEDED) {
            succeed(scheduler, &attempt, event);
        } else if (event->end == LSW_END_RETURNED) {
            lsw_emit(scheduler, LSW_EFFECT_RETURNED, event->agent, &attempt);
            ready_unless_held(job, attempt.task);
        } else {
            fail(scheduler, &attempt, event);
        }
        return;
    }
}
