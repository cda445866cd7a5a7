/* When work will end, and so where a task on which its job's end hangs should go. */

#include <math.h>

#include "coordinator/scheduler/state.h"

enum {
    MIN_WAIT_MS = 10,        /* below which it is not worth looking for a better agent */
    CAUTION = 2,             /* a task may take this many times as long as expected */
    MAX_DEPTH = 3,           /* tasks for each thread of an agent that is chosen for its speed */
    OVERDUE_GRACE_MS = 1000, /* which is how old an agent's last report may be */
};

/* A worker that is overdue is taken to need this share of its whole start yet. */
static const double OVERDUE_START = 0.25;

static double usual_start_ms(const lsw_scheduler *scheduler, const lsw_scheduled_job *job,
                             lsw_agent_number agent)
{
    return job->cold_ms / LSW_MAX(job->cold_starts, 1) * scheduler->agents.items[agent].slowness;
}

/* Others have said that they are ready, so this one would have too. */
static bool is_still_loading(const lsw_scheduled_job *job, lsw_agent_number agent)
{
    const lsw_standing *standing = &job->standings.items[agent];
    return job->loading.count > 0 && standing->told && !standing->warm && standing->held == 0;
}

/* When the agent was ready to work on the job, or will be if its start takes `caution` times as
 * long as expected. Not every worker says that it is ready, and a task that comes too early only
 * waits. */
static double ready_at_ms(const lsw_scheduler *scheduler, const lsw_scheduled_job *job,
                          lsw_agent_number agent, double caution)
{
    const lsw_standing *standing = &job->standings.items[agent];
    if (standing->warm) {
        return (double)LSW_MIN(standing->warm_ms, scheduler->now_ms);
    }
    return (double)(standing->told ? standing->told_ms : scheduler->now_ms) +
           caution * usual_start_ms(scheduler, job, agent);
}

double lsw_cold_start_ms(const lsw_scheduler *scheduler, const lsw_scheduled_job *job,
                         lsw_agent_number agent)
{
    double least_ms =
        is_still_loading(job, agent) ? OVERDUE_START * usual_start_ms(scheduler, job, agent) : 0;
    return LSW_MAX(ready_at_ms(scheduler, job, agent, CAUTION) - (double)scheduler->now_ms,
                   least_ms);
}

double lsw_attempt_left_ms(const lsw_scheduler *scheduler, const lsw_attempt *attempt,
                           lsw_agent_number agent)
{
    double expected =
        lsw_task_expected_ms(attempt->job, attempt->task, &scheduler->agents.items[agent]);
    if (!(attempt->marks & LSW_MARK_STARTED)) {
        return expected;
    }
    double elapsed =
        (double)scheduler->now_ms -
        LSW_MAX((double)attempt->started_ms, ready_at_ms(scheduler, attempt->job, agent, CAUTION));
    return fabs(expected - elapsed);
}

static double job_left_ms(const lsw_scheduler *scheduler, lsw_scheduled_job *job)
{
    if (job->left_ms == 0) {
        double speed = 0;
        for (size_t i = 0; i < scheduler->open.count; i++) {
            lsw_agent_number number = scheduler->open.items[i];
            const lsw_scheduled_agent *agent = &scheduler->agents.items[number];
            bool suits = job->standings.items[number].fit == LSW_FIT_ELIGIBLE;
            speed += suits ? agent->traits->threads / agent->slowness : 0;
        }
        job->left_ms = lsw_job_work_left_ms(job) / speed;
    }
    return job->left_ms;
}

bool lsw_comes_too_late(const lsw_scheduler *scheduler, lsw_scheduled_job *job, uint32_t task,
                        lsw_agent_number agent)
{
    return is_still_loading(job, agent) && job->held > 0 && job->pace.cost > 0 &&
           lsw_cold_start_ms(scheduler, job, agent) >
               LSW_MAX(job_left_ms(scheduler, job),
                       lsw_task_expected_ms(job, task, &scheduler->agents.items[agent]));
}

static double end_ms(const lsw_scheduler *scheduler, const lsw_scheduled_job *job, uint32_t task,
                     lsw_agent_number number)
{
    const lsw_scheduled_agent *agent = &scheduler->agents.items[number];
    uint32_t threads = agent->traits->threads;
    double backlog_ms = 0;
    for (size_t i = 0; agent->attempts.count >= threads && i < agent->attempts.count; i++) {
        backlog_ms += lsw_attempt_left_ms(scheduler, &agent->attempts.items[i], number);
    }
    double start_ms = LSW_MAX(backlog_ms / threads, lsw_cold_start_ms(scheduler, job, number));
    return start_ms + lsw_task_expected_ms(job, task, agent);
}

/* An agent that serves another job is left to that job's share. */
static bool may_stand_in(const lsw_scheduled_job *job, const lsw_scheduled_agent *agent,
                         lsw_agent_number number)
{
    const lsw_standing *standing = &job->standings.items[number];
    return standing->fit == LSW_FIT_ELIGIBLE && !standing->alone && standing->streak == 0 &&
           standing->held == agent->attempts.count &&
           standing->held < MAX_DEPTH * agent->traits->threads;
}

lsw_agent_number lsw_place(const lsw_scheduler *scheduler, lsw_scheduled_job *job, uint32_t task,
                           lsw_agent_number asking)
{
    const lsw_scheduled_agent *agents = scheduler->agents.items;
    double most_ms = lsw_cold_start_ms(scheduler, job, asking) +
                     agents[asking].held_ms / agents[asking].traits->threads +
                     lsw_task_expected_ms(job, task, &agents[asking]);
    if (job->pace.cost <= 0 || most_ms < MIN_WAIT_MS ||
        most_ms * CAUTION + lsw_task_chain_after_ms(job, task) < job_left_ms(scheduler, job)) {
        return asking;
    }
    lsw_agent_number best = asking;
    double best_ms = end_ms(scheduler, job, task, asking);
    for (size_t i = 0; i < scheduler->open.count; i++) {
        lsw_agent_number number = scheduler->open.items[i];
        if (lsw_task_expected_ms(job, task, &agents[number]) >= best_ms) {
            break; /* the rest are slower still */
        }
        double here_ms = may_stand_in(job, &agents[number], number)
                             ? end_ms(scheduler, job, task, number)
                             : best_ms;
        if (here_ms < best_ms) {
            best = number;
            best_ms = here_ms;
        }
    }
    return best;
}

/* ---- The time that a job has left ---- */

/** Sums over the attempts that a job is running. Work is in the time of a typical agent. */
typedef struct running_work {
    double speed;               /* of their threads and the idle ones, in typical threads */
    double left_ms, counted_ms; /* the second is what lsw_job_work_left_ms counts for them */
    double cost, whole_ms;      /* of those that report their progress */
    double longest_ms;          /* until the last ends, with all that waits for it */
    double overdue_ms;          /* of the one that is furthest past its time */
} running_work;

static void add_running(running_work *sum, const lsw_scheduler *scheduler, lsw_agent_number number,
                        const lsw_attempt *attempt, uint64_t now_ms)
{
    const lsw_scheduled_agent *agent = &scheduler->agents.items[number];
    const lsw_scheduled_job *job = attempt->job;
    double share = 1.0 / job->tasks[attempt->task].attempts / agent->slowness;
    double cost = job->traits.graph->costs[attempt->task];
    double expected_ms = lsw_task_expected_ms(job, attempt->task, agent);
    double whole_ms =
        expected_ms +
        LSW_MAX(ready_at_ms(scheduler, job, number, 1) - (double)attempt->started_ms, 0);
    sum->speed += 1 / agent->slowness;
    if (attempt->forecast_ms > 0) {
        whole_ms = attempt->forecast_ms;
        sum->cost += cost;
        sum->whole_ms += whole_ms;
    } else if (job->pace.cost <= 0) {
        return;
    }
    double left_ms = whole_ms - (double)(now_ms - attempt->started_ms);
    sum->overdue_ms = LSW_MAX(sum->overdue_ms, -left_ms);
    left_ms = LSW_MAX(left_ms, 0);
    sum->left_ms += left_ms * share;
    sum->counted_ms += expected_ms * share;
    sum->longest_ms =
        LSW_MAX(sum->longest_ms, left_ms + lsw_task_chain_after_ms(job, attempt->task));
}

static running_work sum_running(const lsw_scheduler *scheduler, const lsw_scheduled_job *job,
                                uint64_t now_ms)
{
    running_work sum = {0};
    for (lsw_agent_number number = 0; number < scheduler->agents.count; number++) {
        const lsw_scheduled_agent *agent = &scheduler->agents.items[number];
        const lsw_standing *standing = &job->standings.items[number];
        size_t running = lsw_agent_running(agent);
        if (standing->fit == LSW_FIT_ELIGIBLE && lsw_agent_takes_work(scheduler, agent)) {
            sum.speed += (double)(agent->traits->threads - running) / agent->slowness;
        }
        for (size_t i = 0; standing->held > 0 && i < running; i++) {
            if (agent->attempts.items[i].job == job) {
                add_running(&sum, scheduler, number, &agent->attempts.items[i], now_ms);
            }
        }
    }
    return sum;
}

/** The work that no thread has yet. Until a task has finished, it goes by those that run. */
static double other_work_ms(const lsw_scheduled_job *job, const running_work *running)
{
    if (job->pace.cost > 0) {
        return LSW_MAX(lsw_job_work_left_ms(job) - running->counted_ms, 0);
    }
    double cost = -running->cost;
    for (uint32_t stage = 0; stage < job->traits.graph->stage_count; stage++) {
        cost += job->costs_left[stage];
    }
    return LSW_MAX(cost, 0) * running->whole_ms / running->cost;
}

double lsw_job_remaining_ms(const lsw_scheduler *scheduler, const lsw_scheduled_job *job,
                            uint64_t now_ms)
{
    running_work running = sum_running(scheduler, job, now_ms);
    if (job->pace.cost <= 0 && running.cost <= 0) {
        return -1;
    }
    double spread_ms = (other_work_ms(job, &running) + running.left_ms) / running.speed;
    double remaining_ms = LSW_MAX(spread_ms, running.longest_ms);
    /* A task that is later than all the rest would take makes nonsense of the figure. */
    return running.overdue_ms > LSW_MAX(remaining_ms, OVERDUE_GRACE_MS) ? -1 : remaining_ms;
}
