/* How many threads the jobs could use, for whoever supplies agents. */

#include <stdlib.h>

#include "coordinator/scheduler/state.h"

enum {
    BACKLOG_TASKS = 2,  /* for each thread, beyond those that its agent holds */
    TOO_LATE_MS = 20000 /* about what a cluster takes to start an agent, and that to load a job */
};

/* Later stages count too, so that their agents are started while the first ones run. */
static uint32_t threads_wanted(const lsw_scheduler *scheduler, const lsw_scheduled_job *job)
{
    uint32_t at_once = LSW_MAX(job->width, job->held + (uint32_t)job->ready.count);
    return lsw_job_is_held(scheduler, job) ? 0 : LSW_MIN(at_once, job->undone);
}

uint32_t lsw_scheduler_threads_wanted(const lsw_scheduler *scheduler, lsw_job_id id)
{
    const lsw_scheduled_job *job = lsw_scheduler_find(scheduler, id);
    if (job == NULL) {
        return 0;
    }
    uint8_t best = LSW_FIT_ABSENT;
    for (lsw_agent_number number = 0; number < scheduler->agents.count; number++) {
        best = LSW_MAX(best, job->standings.items[number].fit);
    }
    return best <= LSW_FIT_GROUP || best == LSW_FIT_ELIGIBLE ? threads_wanted(scheduler, job) : 0;
}

bool lsw_scheduler_has_backlog(const lsw_scheduler *scheduler, lsw_job_id id)
{
    const lsw_scheduled_job *job = lsw_scheduler_find(scheduler, id);
    return job != NULL && job->ready.count > (size_t)BACKLOG_TASKS * job->told_threads;
}

static const char *or_else(const char *text, const char *fallback)
{
    return text != NULL && text[0] != '\0' ? text : fallback;
}

static bool might_suit(const lsw_scheduled_job *job, lsw_agent_traits newcomer)
{
    const char *version = or_else(job->traits.spec->worker_version, or_else(job->version, ""));
    lsw_worker_offer *offers = lsw_copy(newcomer.workers, newcomer.worker_count, sizeof *offers);
    for (size_t i = 0; i < newcomer.worker_count; i++) {
        offers[i].version = or_else(offers[i].version, version);
        offers[i].profile = or_else(offers[i].profile, or_else(job->profile, ""));
    }
    newcomer.workers = offers;
    bool suits = lsw_job_fit(job, &newcomer) == LSW_FIT_ELIGIBLE;
    free(offers);
    return suits;
}

/* A task that may yet come from the cache does not wait for a thread, unless no agent is there to
 * say whose results the job takes. */
static bool waits_for_threads(const lsw_scheduled_job *job, const lsw_job_outlook *outlook)
{
    if (outlook->remaining_ms >= 0 && outlook->remaining_ms < TOO_LATE_MS) {
        return false;
    }
    return lsw_job_needs_pin(job) ||
           job->ready.count + job->retries.count + job->held > outlook->tasks_running;
}

lsw_demand lsw_scheduler_demand(const lsw_scheduler *scheduler, uint64_t now_ms,
                                const lsw_agent_traits *newcomer)
{
    uint32_t *idle = lsw_alloc(scheduler->agents.count, sizeof *idle);
    for (lsw_agent_number number = 0; number < scheduler->agents.count; number++) {
        const lsw_scheduled_agent *agent = &scheduler->agents.items[number];
        if (lsw_agent_takes_work(scheduler, agent)) {
            idle[number] = agent->traits->threads - (uint32_t)lsw_agent_running(agent);
        }
    }
    lsw_demand demand = {0};
    for (size_t i = 0; i < scheduler->jobs.count; i++) {
        const lsw_scheduled_job *job = scheduler->jobs.items[i];
        lsw_job_outlook outlook;
        if (!might_suit(job, *newcomer) ||
            !lsw_scheduler_outlook(scheduler, now_ms, job->id, &outlook)) {
            continue;
        }
        demand.jobs++;
        uint32_t lacking = waits_for_threads(job, &outlook) ? threads_wanted(scheduler, job) : 0;
        lacking -= LSW_MIN(lacking, outlook.tasks_running);
        for (lsw_agent_number number = 0; number < scheduler->agents.count; number++) {
            if (job->standings.items[number].fit == LSW_FIT_ELIGIBLE) {
                uint32_t taken = LSW_MIN(lacking, idle[number]);
                idle[number] -= taken;
                lacking -= taken;
            }
        }
        demand.threads += lacking;
    }
    free(idle);
    return demand;
}
