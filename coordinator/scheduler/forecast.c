/* When work will end, and so where a task on which its job's end hangs should go. */

#include "coordinator/scheduler/state.h"

enum {
    MIN_WAIT_MS = 10, /* below which it is not worth looking for a better agent */
    CAUTION = 2,      /* a task may take this many times as long as expected */
    MAX_DEPTH = 3,    /* tasks for each thread of an agent that is chosen for its speed */
};

double lsw_cold_start_ms(const lsw_scheduled_job *job, lsw_agent_number agent)
{
    return job->standings.items[agent].warm ? 0 : job->cold_ms / LSW_MAX(job->cold_starts, 1);
}

double lsw_attempt_left_ms(const lsw_scheduler *scheduler, const lsw_attempt *attempt,
                           lsw_agent_number agent)
{
    double expected =
        lsw_task_expected_ms(attempt->job, attempt->task, &scheduler->agents.items[agent]);
    if (!(attempt->marks & LSW_MARK_STARTED)) {
        return expected;
    }
    double elapsed = (double)(scheduler->now_ms - attempt->started_ms);
    elapsed = LSW_MAX(elapsed - lsw_cold_start_ms(attempt->job, agent), 0);
    return elapsed < expected ? expected - elapsed : elapsed - expected;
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

static double end_ms(const lsw_scheduler *scheduler, const lsw_scheduled_job *job, uint32_t task,
                     lsw_agent_number number)
{
    const lsw_scheduled_agent *agent = &scheduler->agents.items[number];
    uint32_t threads = agent->traits->threads;
    double backlog_ms = 0;
    for (size_t i = 0; agent->attempts.count >= threads && i < agent->attempts.count; i++) {
        backlog_ms += lsw_attempt_left_ms(scheduler, &agent->attempts.items[i], number);
    }
    double start_ms =
        agent->attempts.count > 0 ? backlog_ms / threads : lsw_cold_start_ms(job, number);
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
    double most_ms = agents[asking].held_ms / agents[asking].traits->threads +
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
