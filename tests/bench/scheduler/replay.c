/* Replays a real bake, with its tasks' dependencies and recorded times, through the real scheduler
 * on simulated agents of uneven speed. The scheduler knows only what it would on a farm: the plan's
 * estimates, and the times that agents report. Each agent loads the scene for itself, and each
 * bounce cache that it reads. As a real one does, it says when it has loaded the scene ahead. The
 * network has a delay, but no limit to its bandwidth.
 *
 * It records a default bake of a generated town, or of the job file LIGHTSWARM_JOB. With
 * LIGHTSWARM_STORE it replays the last job of that store instead. */

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/bench/scheduler/recording.h"
#include "tests/bench/scheduler/town.h"
#include "tests/support/process.h"

enum {
    AGENTS = 200,
    FARMS = 9,
    MAX_STAGES = UINT8_MAX + 1,
};

#define SPEED_RANGE 4.0 /* the quickest agent against the slowest */
#define LINK_MS 0.25    /* each way */
#define COMMIT_MS 1.0

typedef struct happening {
    double due_ms;
    enum {
        IS_ANNOUNCED,
        ARRIVES,
        IS_REVOKED,
        IS_HEARD
    } kind;
    lsw_event event;
} happening;

typedef struct simulated_task {
    lsw_event report;
    double ends_ms; /* infinite until it has a thread */
    bool revoked;
} simulated_task;

typedef struct machine {
    double speed;
    double scene_ready_ms;          /* 0 until it begins to load */
    double *cache_ready_ms;         /* likewise, by the task that made the cache */
    LSW_LIST(simulated_task) tasks; /* those at the front have the threads */
} machine;

typedef struct simulated_farm {
    const recording *real;
    lsw_scheduler *scheduler;
    double now_ms;
    lsw_job_id job;
    bool done;
    double began_ms, stage_ends_ms[MAX_STAGES]; /* of the job; the ends count from its beginning */
    machine machines[AGENTS];
    LSW_LIST(happening) pending;
    lsw_effects effects;
} simulated_farm;

static void step(simulated_farm *self, lsw_event event)
{
    self->effects.count = 0;
    lsw_scheduler_step(self->scheduler, (uint64_t)self->now_ms, &event, &self->effects);
    for (size_t i = 0; i < self->effects.count; i++) {
        const lsw_effect *effect = &self->effects.items[i];
        happening next = {self->now_ms + LINK_MS,
                          ARRIVES,
                          {LSW_EVENT_ATTEMPT_ENDED, effect->agent, effect->job, effect->task,
                           .attempt = effect->attempt}};
        if (effect->kind == LSW_EFFECT_CANCEL) {
            next.kind = IS_REVOKED;
        } else if (effect->kind == LSW_EFFECT_PREPARE) {
            next.kind = IS_ANNOUNCED;
        } else if (effect->kind == LSW_EFFECT_COMMIT) {
            self->stage_ends_ms[self->real->job->tasks.graph.stages[effect->task]] =
                self->now_ms - self->began_ms;
            next.due_ms = self->now_ms + COMMIT_MS;
            next.kind = IS_HEARD;
            next.event.kind = LSW_EVENT_COMMITTED;
        } else if (effect->kind != LSW_EFFECT_RUN) {
            ck_assert(effect->kind == LSW_EFFECT_JOB_ENDED && effect->ending == LSW_ENDING_DONE);
            self->done = true;
            continue;
        }
        LSW_PUSH(&self->pending, next);
    }
}

/** When something that takes `ms` to load will be there, which another thread may have begun. */
static double load(double *ready_ms, double from_ms, double ms)
{
    *ready_ms = *ready_ms > 0 ? *ready_ms : from_ms + ms;
    return fmax(*ready_ms, from_ms);
}

static void start_task(const simulated_farm *self, machine *agent, simulated_task *held)
{
    const recording *real = self->real;
    const recorded_task *task = &real->tasks[held->report.task];
    double ready_ms = load(&agent->scene_ready_ms, self->now_ms, real->loading_ms / agent->speed);
    for (size_t i = 0; i < task->caches.count; i++) {
        uint32_t cache = task->caches.items[i];
        ready_ms = load(&agent->cache_ready_ms[cache], ready_ms,
                        real->tasks[cache].reading_ms / agent->speed);
    }
    held->report.setup_ms = ready_ms - self->now_ms;
    held->report.busy_ms = fmax(task->ms, 0.001) / agent->speed;
    held->ends_ms = ready_ms + held->report.busy_ms;
}

static void drop_task(const simulated_farm *self, machine *agent, size_t at)
{
    size_t threads = self->real->threads;
    memmove(&agent->tasks.items[at], &agent->tasks.items[at + 1],
            (--agent->tasks.count - at) * sizeof(simulated_task));
    if (at < threads && agent->tasks.count >= threads) {
        start_task(self, agent, &agent->tasks.items[threads - 1]);
    }
}

static void revoke(const simulated_farm *self, machine *agent, uint32_t attempt)
{
    for (size_t at = 0; at < agent->tasks.count; at++) {
        simulated_task *held = &agent->tasks.items[at];
        if (held->report.attempt != attempt) {
            continue;
        }
        held->revoked = true;
        if (at >= self->real->threads || !self->real->tasks[held->report.task].makes_cache) {
            drop_task(self, agent, at);
        }
    }
}

static void let_happen(simulated_farm *self, size_t place)
{
    happening next = self->pending.items[place];
    memmove(&self->pending.items[place], &self->pending.items[place + 1],
            (--self->pending.count - place) * sizeof next);
    machine *agent = &self->machines[next.event.agent];
    if (next.kind == IS_HEARD) {
        step(self, next.event);
        step(self, (lsw_event){.kind = LSW_EVENT_DISPATCH});
    } else if (next.kind == IS_ANNOUNCED) {
        lsw_event ready = {LSW_EVENT_WORKER_READY, next.event.agent, next.event.job,
                           .setup_ms = self->real->loading_ms / agent->speed};
        double ready_ms = load(&agent->scene_ready_ms, self->now_ms, ready.setup_ms);
        LSW_PUSH(&self->pending, (happening){ready_ms + LINK_MS, IS_HEARD, ready});
    } else if (next.kind == ARRIVES) {
        LSW_PUSH(&agent->tasks, (simulated_task){next.event, INFINITY, false});
        if (agent->tasks.count <= self->real->threads) {
            start_task(self, agent, &agent->tasks.items[agent->tasks.count - 1]);
        }
    } else {
        revoke(self, agent, next.event.attempt);
    }
}

static void advance(simulated_farm *self)
{
    machine *first = NULL;
    size_t first_at = 0;
    double ends_ms = INFINITY;
    for (machine *agent = self->machines; agent < self->machines + AGENTS; agent++) {
        for (size_t at = 0; at < agent->tasks.count; at++) {
            if (agent->tasks.items[at].ends_ms < ends_ms) {
                ends_ms = agent->tasks.items[at].ends_ms;
                first = agent;
                first_at = at;
            }
        }
    }
    size_t place = 0;
    double due_ms = INFINITY;
    for (size_t i = 0; i < self->pending.count; i++) {
        place = self->pending.items[i].due_ms < due_ms ? i : place;
        due_ms = self->pending.items[place].due_ms;
    }
    double wake_ms = fmax((double)lsw_scheduler_wake_ms(self->scheduler), floor(self->now_ms) + 1);
    self->now_ms = fmin(fmin(ends_ms, due_ms), wake_ms);
    if (self->now_ms == due_ms) {
        let_happen(self, place);
    } else if (first != NULL && self->now_ms == ends_ms) {
        const simulated_task *held = &first->tasks.items[first_at];
        if (!held->revoked) {
            LSW_PUSH(&self->pending, (happening){self->now_ms + LINK_MS, IS_HEARD, held->report});
        }
        drop_task(self, first, first_at);
    } else {
        step(self, (lsw_event){.kind = LSW_EVENT_DISPATCH});
    }
}

static double run_job(simulated_farm *self)
{
    static const lsw_job_spec spec = {.worker = "work"};
    lsw_job_traits job = {&spec, "desk", .graph = &self->real->job->tasks.graph};
    self->began_ms = self->now_ms;
    step(self, (lsw_event){LSW_EVENT_JOB_ADDED, .job = ++self->job, .job_traits = &job});
    step(self, (lsw_event){.kind = LSW_EVENT_DISPATCH});
    for (self->done = false; !self->done;) {
        advance(self);
    }
    double took_ms = self->now_ms - self->began_ms;
    while (self->pending.count > 0) {
        advance(self);
    }
    /* The job's workers end with it. */
    for (machine *agent = self->machines; agent < self->machines + AGENTS; agent++) {
        agent->tasks.count = 0;
        agent->scene_ready_ms = 0;
        memset(agent->cache_ready_ms, 0, self->real->job->record.tasks * sizeof(double));
    }
    return took_ms;
}

typedef struct outcome {
    double first_ms, second_ms, ideal_ms, shared_ms, stage_ends_ms[MAX_STAGES];
} outcome;

static void add_replay(const recording *real, uint64_t seed, outcome *mean)
{
    static const lsw_worker_offer worker = {"work", "1", "any"};
    lsw_agent_traits traits = {"node", "default", "rack", real->threads, &worker, 1};
    simulated_farm self = {real, .scheduler = lsw_scheduler_create(1)};
    uint64_t random = lsw_mix(seed);
    double total_speed = 0, best_speed = 0;
    for (lsw_agent_number number = 0; number < AGENTS; number++) {
        double speed = pow(SPEED_RANGE, (double)(lsw_random(&random) % 1001) / 1000 - 0.5);
        self.machines[number] =
            (machine){speed, .cache_ready_ms = lsw_alloc(real->job->record.tasks, sizeof(double))};
        total_speed += speed * real->threads;
        best_speed = fmax(best_speed, speed);
        step(&self, (lsw_event){LSW_EVENT_AGENT_JOINED, number, .agent_traits = &traits});
    }
    mean->first_ms += run_job(&self) / FARMS;
    mean->second_ms += run_job(&self) / FARMS;
    for (size_t i = 0; i < MAX_STAGES; i++) {
        mean->stage_ends_ms[i] += self.stage_ends_ms[i] / FARMS;
    }
    mean->ideal_ms += recording_ideal_ms(real, total_speed, best_speed) / FARMS;
    mean->shared_ms += real->work_ms / total_speed / FARMS;
    for (size_t i = 0; i < AGENTS; i++) {
        free(self.machines[i].tasks.items);
        free(self.machines[i].cache_ready_ms);
    }
    free(self.pending.items);
    free(self.effects.items);
    lsw_scheduler_free(self.scheduler);
}

static const char *record_a_bake(void)
{
    const char *job = getenv("LIGHTSWARM_JOB");
    if (job == NULL) {
        job = write_town();
    }
    RUN_OK("bake", job, "--private", "--threads", "2", "--store", "store", "-o", "out");
    return "store";
}

START_TEST(a_real_bake_on_simulated_agents)
{
    const char *store = getenv("LIGHTSWARM_STORE");
    recording real = recording_read(store != NULL ? store : record_a_bake());
    outcome mean = {0};
    for (uint64_t seed = 1; seed <= FARMS; seed++) {
        add_replay(&real, seed, &mean);
    }
    printf("recorded: %lu tasks, %.0f s of work, and %.0f ms to load the scene\n"
           "simulated: %d agents of %u threads, with speeds %.0fx apart; mean of %d farms\n"
           "  ideal, which no schedule of these dependencies beats: %.0f ms\n"
           "  as a new farm's first job: %.0f ms, %.1f%% of ideal\n"
           "  once agents' speeds are known: %.0f ms, %.1f%% of ideal (target 90%%)\n"
           "  the work shared evenly, with no loading or dependencies: %.0f ms, %.1f%% of that\n",
           real.job->record.tasks, real.work_ms / 1000, real.loading_ms, AGENTS, real.threads,
           SPEED_RANGE, FARMS, mean.ideal_ms, mean.first_ms, 100 * mean.ideal_ms / mean.first_ms,
           mean.second_ms, 100 * mean.ideal_ms / mean.second_ms, mean.shared_ms,
           100 * mean.shared_ms / mean.second_ms);
    for (uint32_t i = 0; i < real.job->tasks.graph.stage_count; i++) {
        printf("  the last %s task of the second job ends at %.0f ms\n",
               real.job->tasks.stage_names[i], mean.stage_ends_ms[i]);
    }
    fflush(stdout);
    recording_free(&real);
    ck_assert_msg(mean.ideal_ms >= 0.9 * mean.second_ms, "the target was missed");
}
END_TEST

TEST_SUITE(scheduler_bench, a_real_bake_on_simulated_agents)
