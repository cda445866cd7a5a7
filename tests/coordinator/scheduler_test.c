/* The scheduler's policies, one at a time and in virtual time. */

#include "coordinator/scheduler/scheduler.h"

#include <stdlib.h>

#include "tests/support/support.h"

enum {
    TASKS = 64,
    SLOTS = 4,
};

static const lsw_worker_offer version_1 = {"work", "1", "avx"};

typedef struct trial {
    lsw_scheduler *scheduler;
    uint64_t now_ms;
    lsw_effects effects; /* all so far, but for those that a test has taken */
    lsw_agent_traits agents[SLOTS];
    lsw_job_spec specs[SLOTS];
    lsw_task_graph graphs[SLOTS];
    float costs[TASKS];
    uint8_t stages[TASKS];
    uint32_t first_dependent[TASKS + 1], dependent;
} trial;

static void release(int exit_status, void *context)
{
    (void)exit_status;
    trial *self = context;
    lsw_scheduler_free(self->scheduler);
    free(self->effects.items);
    free(self);
}

static trial *set_up(void)
{
    trial *self = lsw_alloc(1, sizeof *self);
    self->scheduler = lsw_scheduler_create(1);
    for (size_t i = 0; i < TASKS; i++) {
        self->costs[i] = 1;
    }
    on_exit(release, self);
    return self;
}

static void step(trial *self, lsw_event event)
{
    lsw_scheduler_step(self->scheduler, self->now_ms, &event, &self->effects);
}

static void dispatch(trial *self)
{
    step(self, (lsw_event){.kind = LSW_EVENT_DISPATCH});
}

static void join(trial *self, lsw_agent_number number, lsw_agent_traits traits)
{
    self->agents[number] = (lsw_agent_traits){
        traits.name ? traits.name : "agent",          traits.group ? traits.group : "default",
        traits.host ? traits.host : "rack",           LSW_MAX(traits.threads, 1),
        traits.workers ? traits.workers : &version_1, 1};
    step(self, (lsw_event){LSW_EVENT_AGENT_JOINED, number, .agent_traits = &self->agents[number]});
}

static void submit(trial *self, lsw_job_id id, uint32_t tasks, lsw_job_spec spec)
{
    spec.worker = spec.worker ? spec.worker : "work";
    self->specs[id] = spec;
    self->graphs[id] = (lsw_task_graph){
        tasks, 1, self->costs, self->stages, self->first_dependent, &self->dependent};
    lsw_job_traits traits = {&self->specs[id], "desk", .graph = &self->graphs[id]};
    step(self, (lsw_event){LSW_EVENT_JOB_ADDED, .job = id, .job_traits = &traits});
}

#define ANY UINT32_MAX

static size_t find(const trial *self, lsw_effect_kind kind, lsw_agent_number agent)
{
    size_t at = 0;
    while (at < self->effects.count && (self->effects.items[at].kind != kind ||
                                        (agent != ANY && self->effects.items[at].agent != agent))) {
        at++;
    }
    return at;
}

static bool has(trial *self, lsw_effect_kind kind, lsw_agent_number agent)
{
    dispatch(self);
    return find(self, kind, agent) < self->effects.count;
}

/** The earliest such effect. */
static lsw_effect take(trial *self, lsw_effect_kind kind, lsw_agent_number agent)
{
    ck_assert_msg(has(self, kind, agent), "no effect %d for agent %d", kind, (int)agent);
    size_t at = find(self, kind, agent);
    lsw_effect *place = &self->effects.items[at], taken = *place;
    memmove(place, place + 1, (--self->effects.count - at) * sizeof *place);
    return taken;
}

/** Each attempt takes a second. */
static void end(trial *self, lsw_effect run, lsw_attempt_end how)
{
    step(self, (lsw_event){LSW_EVENT_ATTEMPT_ENDED, run.agent, run.job, run.task, run.attempt, how,
                           .busy_ms = 1000});
    if (find(self, LSW_EFFECT_COMMIT, ANY) < self->effects.count) {
        step(self, (lsw_event){LSW_EVENT_COMMITTED, .job = run.job, run.task});
        take(self, LSW_EFFECT_COMMIT, run.agent);
    }
}

static lsw_effect run_one(trial *self, lsw_agent_number agent, lsw_attempt_end how)
{
    lsw_effect run = take(self, LSW_EFFECT_RUN, agent);
    end(self, run, how);
    return run;
}

START_TEST(a_higher_priority_takes_every_place_that_comes_free)
{
    trial *self = set_up();
    join(self, 0, (lsw_agent_traits){0});
    submit(self, 1, 10, (lsw_job_spec){0});
    dispatch(self);
    submit(self, 2, 5, (lsw_job_spec){.priority = 1});
    const lsw_job_id order[] = {1, 1, 2, 2, 2, 2, 2, 1};
    for (size_t i = 0; i < LSW_COUNT(order); i++) {
        ck_assert_uint_eq(run_one(self, 0, LSW_END_SUCCEEDED).job, order[i]);
    }
}
END_TEST

START_TEST(equal_jobs_share_the_farm_whichever_came_first)
{
    trial *self = set_up();
    join(self, 0, (lsw_agent_traits){.threads = 3});
    submit(self, 1, TASKS, (lsw_job_spec){0});
    dispatch(self);
    submit(self, 2, TASKS, (lsw_job_spec){0});
    submit(self, 3, TASKS, (lsw_job_spec){0});
    int shares[4] = {0};
    for (int i = 0; i < 66; i++) {
        shares[run_one(self, 0, LSW_END_SUCCEEDED).job] += i >= 6;
    }
    for (size_t job = 1; job <= 3; job++) {
        ck_assert_int_le(abs(shares[job] - 20), 2);
    }
}
END_TEST

START_TEST(the_task_that_heads_the_costliest_chain_goes_first)
{
    trial *self = set_up();
    memcpy(self->costs, (float[]){2, 9, 5, 1, 10}, 5 * sizeof(float));
    self->dependent = 4;
    self->first_dependent[4] = self->first_dependent[5] = 1; /* of task 3 */
    join(self, 0, (lsw_agent_traits){.threads = 4});
    submit(self, 1, 5, (lsw_job_spec){0});
    const uint32_t order[] = {3, 1, 2, 0};
    for (size_t i = 0; i < LSW_COUNT(order); i++) {
        ck_assert_uint_eq(take(self, LSW_EFFECT_RUN, 0).task, order[i]);
    }
    ck_assert(!has(self, LSW_EFFECT_RUN, 0));
}
END_TEST

static void expect_reason(trial *self, lsw_job_spec spec, const char *words)
{
    submit(self, 1, 1, spec);
    ck_assert(!has(self, LSW_EFFECT_RUN, ANY));
    lsw_job_outlook outlook;
    ck_assert(lsw_scheduler_outlook(self->scheduler, self->now_ms, 1, &outlook) && outlook.waiting);
    ASSERT_CONTAINS(outlook.reason, words);
    step(self, (lsw_event){LSW_EVENT_JOB_WITHDRAWN, .job = 1});
}

START_TEST(a_job_that_waits_says_why)
{
    trial *self = set_up();
    expect_reason(self, (lsw_job_spec){0}, "no agent is connected");
    join(self, 0, (lsw_agent_traits){.name = "desk-1", .host = "desk"});
    join(self, 1, (lsw_agent_traits){.name = "desk-2", .host = "desk"});
    expect_reason(self, (lsw_job_spec){.group = "night"},
                  "it needs group 'night', and the 2 connected agents are in 'default'");
    expect_reason(self, (lsw_job_spec){.allow = (const char *[]){"rack-*", NULL}},
                  "allow and deny");
    expect_reason(self, (lsw_job_spec){.deny = (const char *[]){"desk-?", NULL}}, "allow and deny");
    expect_reason(self, (lsw_job_spec){.avoid_local = true}, "avoids the machine");
    expect_reason(self, (lsw_job_spec){.worker = "resize"}, "lists the worker 'resize'");
    expect_reason(self, (lsw_job_spec){.worker_version = "2"}, "'desk-1' has version 1");
    submit(self, 2, TASKS, (lsw_job_spec){.priority = 1});
    dispatch(self);
    self->effects.count = 0;
    expect_reason(self, (lsw_job_spec){0}, "busy with other jobs");
    step(self, (lsw_event){LSW_EVENT_AGENT_PAUSED, .agent = 0});
    step(self, (lsw_event){LSW_EVENT_AGENT_PAUSED, .agent = 1});
    expect_reason(self, (lsw_job_spec){0}, "drained");
}
END_TEST

START_TEST(a_reproducible_job_keeps_to_the_profile_with_the_most_threads)
{
    trial *self = set_up();
    join(self, 0, (lsw_agent_traits){.threads = 3});
    join(self, 1, (lsw_agent_traits){.threads = 2, &(lsw_worker_offer){"work", "1", "sse"}});
    join(self, 2, (lsw_agent_traits){.threads = 2, &(lsw_worker_offer){"work", "1", "sse"}});
    submit(self, 1, TASKS, (lsw_job_spec){.reproducible = true});
    ck_assert_uint_ne(take(self, LSW_EFFECT_PIN, ANY).agent, 0);
    ck_assert(has(self, LSW_EFFECT_RUN, 1) && has(self, LSW_EFFECT_RUN, 2));
    step(self, (lsw_event){LSW_EVENT_AGENT_LEFT, .agent = 1});
    step(self, (lsw_event){LSW_EVENT_AGENT_LEFT, .agent = 2});
    ck_assert(!has(self, LSW_EFFECT_RUN, 0));
    lsw_job_outlook outlook;
    lsw_scheduler_outlook(self->scheduler, self->now_ms, 1, &outlook);
    ASSERT_CONTAINS(outlook.reason, "profile 'sse'");
}
END_TEST

static void pass_an_hour(trial *self)
{
    for (int seconds = 0; seconds < 3600; seconds++, self->now_ms += 1000) {
        dispatch(self);
    }
}

START_TEST(a_healthy_task_that_runs_for_an_hour_is_left_alone)
{
    trial *self = set_up();
    join(self, 0, (lsw_agent_traits){0});
    join(self, 1, (lsw_agent_traits){0});
    submit(self, 1, 1, (lsw_job_spec){0});
    lsw_effect run = take(self, LSW_EFFECT_RUN, ANY);
    pass_an_hour(self);
    ck_assert_uint_eq(self->effects.count, 0);
    end(self, run, LSW_END_SUCCEEDED);
    ck_assert_int_eq(take(self, LSW_EFFECT_JOB_ENDED, ANY).ending, LSW_ENDING_DONE);
}
END_TEST

START_TEST(a_straggler_is_duplicated_once_and_never_stopped_until_one_wins)
{
    trial *self = set_up();
    for (lsw_agent_number number = 0; number < 3; number++) {
        join(self, number, (lsw_agent_traits){0});
    }
    submit(self, 1, 2, (lsw_job_spec){0});
    lsw_effect straggler = take(self, LSW_EFFECT_RUN, 0);
    self->now_ms = 1000;
    run_one(self, 1, LSW_END_SUCCEEDED);
    ck_assert(!has(self, LSW_EFFECT_RUN, ANY));
    pass_an_hour(self);
    lsw_effect duplicate = take(self, LSW_EFFECT_RUN, ANY);
    ck_assert(duplicate.task == straggler.task && duplicate.marks & LSW_MARK_DUPLICATE);
    ck_assert_uint_eq(self->effects.count, 0);
    end(self, straggler, LSW_END_SUCCEEDED);
    ck_assert_uint_eq(take(self, LSW_EFFECT_CANCEL, duplicate.agent).attempt, duplicate.attempt);
}
END_TEST

START_TEST(a_last_task_waits_for_a_quick_agent_rather_than_start_on_a_slow_one)
{
    trial *self = set_up();
    join(self, 0, (lsw_agent_traits){0});
    join(self, 1, (lsw_agent_traits){0});
    submit(self, 1, 5, (lsw_job_spec){0});
    lsw_effect quick = take(self, LSW_EFFECT_RUN, 0), slow = take(self, LSW_EFFECT_RUN, 1);
    lsw_event ended = {LSW_EVENT_ATTEMPT_ENDED, 0, 1, quick.task, quick.attempt, .busy_ms = 100};
    step(self, ended);
    self->effects.count = 0;
    ended = (lsw_event){LSW_EVENT_ATTEMPT_ENDED, 1, 1, slow.task, slow.attempt, .busy_ms = 2000};
    step(self, ended);
    dispatch(self);
    ck_assert(has(self, LSW_EFFECT_RUN, 0) && !has(self, LSW_EFFECT_RUN, 1));
}
END_TEST

START_TEST(after_a_crash_its_tasks_retry_alone_and_only_a_lone_failure_counts)
{
    trial *self = set_up();
    join(self, 0, (lsw_agent_traits){.threads = 3});
    submit(self, 1, 3, (lsw_job_spec){.max_attempts = 1});
    lsw_effect runs[3];
    for (size_t i = 0; i < 3; i++) {
        runs[i] = take(self, LSW_EFFECT_RUN, 0);
    }
    for (size_t i = 0; i < 3; i++) {
        end(self, runs[i], LSW_END_CRASHED);
    }
    for (size_t i = 0; i < 3; i++) {
        runs[i] = take(self, LSW_EFFECT_RUN, 0);
        ck_assert(runs[i].marks & LSW_MARK_ALONE && !has(self, LSW_EFFECT_RUN, 0));
        end(self, runs[i], i < 2 ? LSW_END_SUCCEEDED : LSW_END_CRASHED);
    }
    lsw_effect ending = take(self, LSW_EFFECT_JOB_ENDED, ANY);
    ck_assert(ending.ending == LSW_ENDING_OUT_OF_ATTEMPTS && ending.task == runs[2].task);
}
END_TEST

START_TEST(a_broken_job_sets_no_agent_aside)
{
    trial *self = set_up();
    join(self, 0, (lsw_agent_traits){0});
    join(self, 1, (lsw_agent_traits){0});
    submit(self, 1, TASKS, (lsw_job_spec){0});
    int failures = 0;
    for (; !has(self, LSW_EFFECT_JOB_ENDED, ANY); failures++) {
        run_one(self, ANY, LSW_END_FAILED);
    }
    ck_assert_int_lt(failures, 20);
    ck_assert(!has(self, LSW_EFFECT_SET_ASIDE, ANY));
}
END_TEST

START_TEST(an_agent_that_fails_what_others_finish_is_set_aside_for_a_while)
{
    trial *self = set_up();
    join(self, 0, (lsw_agent_traits){0});
    join(self, 1, (lsw_agent_traits){0});
    submit(self, 1, TASKS, (lsw_job_spec){0});
    int failures = 0;
    while (!has(self, LSW_EFFECT_SET_ASIDE, 0)) {
        for (; has(self, LSW_EFFECT_RUN, 0); failures++) {
            run_one(self, 0, LSW_END_FAILED);
        }
        run_one(self, 1, LSW_END_SUCCEEDED);
    }
    ck_assert_int_lt(failures, 10);
    self->now_ms = LSW_SET_ASIDE_MS - 1;
    self->effects.count = 0;
    ck_assert(!has(self, LSW_EFFECT_RUN, 0));
    ck_assert_uint_eq(lsw_scheduler_wake_ms(self->scheduler), ++self->now_ms);
    submit(self, 2, 1, (lsw_job_spec){0});
    ck_assert(has(self, LSW_EFFECT_RUN, 0));
}
END_TEST

START_TEST(an_agent_holds_a_window_that_deepens_when_tasks_are_short)
{
    trial *self = set_up();
    join(self, 0, (lsw_agent_traits){.threads = 2});
    submit(self, 1, TASKS, (lsw_job_spec){0});
    dispatch(self);
    ck_assert_uint_eq(self->effects.count, 4);
    for (size_t i = 0; i < 4; i++) {
        lsw_effect run = self->effects.items[i];
        step(self, (lsw_event){LSW_EVENT_ATTEMPT_ENDED, 0, 1, run.task, run.attempt,
                               LSW_END_SUCCEEDED, .busy_ms = 0.01});
    }
    self->effects.count = 0;
    dispatch(self);
    ck_assert_uint_eq(self->effects.count, TASKS - 4);
}
END_TEST

static double remaining_ms(const trial *self)
{
    lsw_job_outlook outlook;
    lsw_scheduler_outlook(self->scheduler, self->now_ms, 1, &outlook);
    return outlook.remaining_ms;
}

static void report(trial *self, lsw_effect run, double progress, uint32_t running_ms,
                   uint32_t stalled_ms)
{
    lsw_running running = {lsw_attempt_of(&run), 0, progress, running_ms, stalled_ms};
    step(self, (lsw_event){LSW_EVENT_AGENT_REPORTED, run.agent, .running = {&running, 1}});
}

START_TEST(time_left_counts_down_through_a_long_task_until_it_is_overdue)
{
    trial *self = set_up();
    self->costs[0] = self->costs[1] = 60;
    join(self, 0, (lsw_agent_traits){0});
    submit(self, 1, 2, (lsw_job_spec){0});
    lsw_effect run = take(self, LSW_EFFECT_RUN, 0);
    ck_assert_double_lt(remaining_ms(self), 0);
    self->now_ms = 60000;
    step(self, (lsw_event){LSW_EVENT_ATTEMPT_ENDED, 0, 1, run.task, run.attempt, .busy_ms = 60000});
    step(self, (lsw_event){LSW_EVENT_COMMITTED, .job = 1, run.task});
    for (; self->now_ms <= 120000; self->now_ms += 10000) {
        ck_assert_double_eq_tol(remaining_ms(self), 120000 - (double)self->now_ms, 1);
    }
    ck_assert_double_lt(remaining_ms(self), 0);
}
END_TEST

START_TEST(time_left_follows_a_tasks_progress_and_is_unknown_while_it_stalls)
{
    trial *self = set_up();
    join(self, 0, (lsw_agent_traits){0});
    submit(self, 1, 2, (lsw_job_spec){0});
    lsw_effect run = take(self, LSW_EFFECT_RUN, 0);
    self->now_ms = 10000;
    report(self, run, 0.25, 10000, 0);
    ck_assert_double_eq_tol(remaining_ms(self), 30000 + 40000, 1);
    self->now_ms = 15000;
    report(self, run, 0.25, 15000, 0);
    ck_assert_double_eq_tol(remaining_ms(self), 25000 + 40000, 1);
    report(self, run, 0.25, 15000, 5000);
    report(self, run, 0.25, 15000, 5000);
    ck_assert_double_lt(remaining_ms(self), 0);
    take(self, LSW_EFFECT_STALLED, 0);
    ck_assert(!has(self, LSW_EFFECT_STALLED, 0));
}
END_TEST

/** Answers each lookup with a miss, as if all jobs had the same tasks. */
static void miss_all(trial *self)
{
    while (has(self, LSW_EFFECT_CHECK_CACHE, ANY)) {
        lsw_effect lookup = take(self, LSW_EFFECT_CHECK_CACHE, ANY);
        step(self, (lsw_event){LSW_EVENT_CACHE_MISSED, .job = lookup.job, lookup.task,
                               .key = 1 + lookup.task});
    }
}

START_TEST(a_shared_task_never_waits_for_another_groups_queue)
{
    trial *self = set_up();
    submit(self, 1, 3, (lsw_job_spec){.cache = true, .worker_version = "1"});
    submit(self, 2, 3, (lsw_job_spec){.cache = true, .worker_version = "1", .group = "night"});
    miss_all(self);
    join(self, 0, (lsw_agent_traits){0});
    lsw_effect running = take(self, LSW_EFFECT_RUN, 0), queued = take(self, LSW_EFFECT_RUN, 0);
    join(self, 1, (lsw_agent_traits){.group = "night", .threads = 4});
    ck_assert_uint_eq(take(self, LSW_EFFECT_CANCEL, 0).attempt, queued.attempt);
    for (int i = 0; i < 2; i++) {
        ck_assert_uint_ne(take(self, LSW_EFFECT_RUN, 1).task, running.task);
    }
    ck_assert(!has(self, LSW_EFFECT_RUN, ANY));
    end(self, running, LSW_END_SUCCEEDED);
    lsw_effect lookup = take(self, LSW_EFFECT_CHECK_CACHE, ANY);
    ck_assert(lookup.job == 2 && lookup.task == running.task);
}
END_TEST

START_TEST(a_job_does_not_wait_for_an_attempt_that_may_outrun_its_own_task_timeout)
{
    trial *self = set_up();
    join(self, 0, (lsw_agent_traits){.threads = 3});
    const uint64_t timeouts_ms[] = {0, 1000, 2000};
    for (lsw_job_id job = 1; job <= 3; job++) {
        submit(self, job, 1,
               (lsw_job_spec){
                   .cache = true, .worker_version = "1", .task_timeout_ms = timeouts_ms[job - 1]});
        miss_all(self);
    }
    ck_assert_uint_eq(take(self, LSW_EFFECT_RUN, 0).job, 1);
    ck_assert_uint_eq(take(self, LSW_EFFECT_RUN, 0).job, 2);
    ck_assert(!has(self, LSW_EFFECT_RUN, 0));
}
END_TEST

START_TEST(idle_agents_prepare_for_as_many_tasks_as_can_run_at_once)
{
    trial *self = set_up();
    for (lsw_agent_number agent = 0; agent < SLOTS; agent++) {
        join(self, agent, (lsw_agent_traits){0});
    }
    /* Three tasks wait for the first. */
    static uint32_t first_dependent[] = {0, 3, 3, 3, 3}, dependents[] = {1, 2, 3};
    self->specs[1] = (lsw_job_spec){.worker = "work", .worker_version = "1", .cache = true};
    self->graphs[1] =
        (lsw_task_graph){4, 1, self->costs, self->stages, first_dependent, dependents};
    lsw_job_traits traits = {&self->specs[1], "desk", .graph = &self->graphs[1]};
    step(self, (lsw_event){LSW_EVENT_JOB_ADDED, .job = 1, .job_traits = &traits});
    ck_assert(!has(self, LSW_EFFECT_PREPARE, ANY));
    step(self, (lsw_event){LSW_EVENT_CACHE_MISSED, .job = 1, .task = 0, .key = 7});
    take(self, LSW_EFFECT_RUN, 0);
    take(self, LSW_EFFECT_PREPARE, 1);
    take(self, LSW_EFFECT_PREPARE, 2);
    ck_assert(!has(self, LSW_EFFECT_PREPARE, ANY));
}
END_TEST

START_TEST(short_tasks_queue_on_a_ready_agent_rather_than_wait_for_one_that_loads)
{
    trial *self = set_up();
    join(self, 0, (lsw_agent_traits){0});
    static uint32_t first_dependent[] = {0, 3, 3, 3, 3}, dependents[] = {1, 2, 3};
    self->specs[1] = (lsw_job_spec){.worker = "work"};
    self->graphs[1] =
        (lsw_task_graph){4, 1, self->costs, self->stages, first_dependent, dependents};
    lsw_job_traits traits = {&self->specs[1], "desk", .graph = &self->graphs[1]};
    step(self, (lsw_event){LSW_EVENT_JOB_ADDED, .job = 1, .job_traits = &traits});
    lsw_effect first = take(self, LSW_EFFECT_RUN, 0);
    self->now_ms += 4000;
    join(self, 1, (lsw_agent_traits){0});
    take(self, LSW_EFFECT_PREPARE, 1);
    self->now_ms += 1100;
    step(self, (lsw_event){LSW_EVENT_ATTEMPT_ENDED, 0, 1, first.task, first.attempt, .busy_ms = 100,
                           .setup_ms = 5000});
    step(self, (lsw_event){LSW_EVENT_COMMITTED, .job = 1, first.task});
    ck_assert(has(self, LSW_EFFECT_RUN, 0) && !has(self, LSW_EFFECT_RUN, 1));
}
END_TEST

/* All of job 1's tasks wait for the first, which agent 0 runs while the others prepare. */
static lsw_effect start_fan(trial *self)
{
    static uint32_t first_dependent[TASKS + 1], dependents[TASKS - 1];
    for (uint32_t task = 1; task < TASKS; task++) {
        first_dependent[task] = first_dependent[task + 1] = TASKS - 1;
        dependents[task - 1] = task;
    }
    for (lsw_agent_number agent = 0; agent < SLOTS; agent++) {
        join(self, agent, (lsw_agent_traits){0});
    }
    self->specs[1] = (lsw_job_spec){.worker = "work"};
    self->graphs[1] =
        (lsw_task_graph){TASKS, 1, self->costs, self->stages, first_dependent, dependents};
    lsw_job_traits traits = {&self->specs[1], "desk", .graph = &self->graphs[1]};
    step(self, (lsw_event){LSW_EVENT_JOB_ADDED, .job = 1, .job_traits = &traits});
    return take(self, LSW_EFFECT_RUN, 0);
}

static void say_ready(trial *self, lsw_agent_number agent, uint64_t at_ms)
{
    self->now_ms = at_ms;
    step(self, (lsw_event){LSW_EVENT_WORKER_READY, agent, 1, .setup_ms = (double)at_ms});
}

static void end_fan_head(trial *self, lsw_effect head, double busy_ms)
{
    step(self, (lsw_event){LSW_EVENT_ATTEMPT_ENDED, 0, 1, head.task, head.attempt,
                           .busy_ms = busy_ms, .setup_ms = 5000});
    step(self, (lsw_event){LSW_EVENT_COMMITTED, .job = 1, head.task});
}

START_TEST(a_short_job_gives_nothing_to_an_agent_until_it_says_that_it_is_ready)
{
    trial *self = set_up();
    lsw_effect head = start_fan(self);
    say_ready(self, 1, 5000);
    self->now_ms = 20000;
    end_fan_head(self, head, 20);
    ck_assert(has(self, LSW_EFFECT_RUN, 1));
    ck_assert(!has(self, LSW_EFFECT_RUN, 2) && !has(self, LSW_EFFECT_RUN, 3));
    say_ready(self, 3, 20001);
    ck_assert(!has(self, LSW_EFFECT_RUN, 2) && has(self, LSW_EFFECT_RUN, 3));
}
END_TEST

/* As an agent of version 0.1.0 never does. */
START_TEST(an_agent_that_never_says_so_works_on_a_long_job_and_on_one_that_is_left_to_it)
{
    for (int left_to_it = 0; left_to_it < 2; left_to_it++) {
        trial *self = set_up();
        lsw_effect head = start_fan(self);
        say_ready(self, 1, 5000);
        self->now_ms = 20000;
        end_fan_head(self, head, left_to_it ? 1 : 15000);
        for (lsw_agent_number agent = 0; left_to_it && agent < 2; agent++) {
            step(self, (lsw_event){LSW_EVENT_AGENT_LEFT, .agent = agent});
        }
        ck_assert(has(self, LSW_EFFECT_RUN, 2));
    }
}
END_TEST

START_TEST(a_job_has_a_backlog_until_its_threads_are_about_to_run_dry)
{
    trial *self = set_up();
    join(self, 0, (lsw_agent_traits){0});
    submit(self, 1, 6, (lsw_job_spec){0});
    run_one(self, 0, LSW_END_SUCCEEDED);
    dispatch(self);
    ck_assert(lsw_scheduler_has_backlog(self->scheduler, 1));
    run_one(self, 0, LSW_END_SUCCEEDED);
    dispatch(self);
    ck_assert(!lsw_scheduler_has_backlog(self->scheduler, 1));
    ck_assert(!lsw_scheduler_has_backlog(self->scheduler, 2));
}
END_TEST

START_TEST(the_time_to_load_shows_which_agent_is_quickest)
{
    trial *self = set_up();
    start_fan(self);
    say_ready(self, 3, 1000);
    say_ready(self, 2, 3000);
    say_ready(self, 1, 4000);
    step(self, (lsw_event){LSW_EVENT_JOB_WITHDRAWN, .job = 1});
    step(self, (lsw_event){LSW_EVENT_AGENT_LEFT, .agent = 0});
    step(self, (lsw_event){LSW_EVENT_AGENT_LEFT, .agent = 2});
    self->effects.count = 0;
    submit(self, 2, 1, (lsw_job_spec){0});
    ck_assert_uint_eq(take(self, LSW_EFFECT_RUN, ANY).agent, 3);
}
END_TEST

START_TEST(an_agent_that_was_never_timed_does_not_pass_for_the_quickest)
{
    trial *self = set_up();
    join(self, 0, (lsw_agent_traits){0});
    join(self, 1, (lsw_agent_traits){0});
    submit(self, 1, 8, (lsw_job_spec){0});
    /* The first result is of an unusually short task. */
    const double times_ms[] = {100, 3000, 1000};
    for (lsw_agent_number i = 0; i < LSW_COUNT(times_ms); i++) {
        lsw_effect run = take(self, LSW_EFFECT_RUN, i % 2);
        step(self, (lsw_event){LSW_EVENT_ATTEMPT_ENDED, run.agent, 1, run.task, run.attempt,
                               .busy_ms = times_ms[i]});
    }
    step(self, (lsw_event){LSW_EVENT_JOB_WITHDRAWN, .job = 1});
    join(self, 2, (lsw_agent_traits){0});
    self->effects.count = 0;
    submit(self, 2, 1, (lsw_job_spec){0});
    ck_assert_uint_eq(take(self, LSW_EFFECT_RUN, ANY).agent, 0);
}
END_TEST

TEST_SUITE(scheduler_test, short_tasks_queue_on_a_ready_agent_rather_than_wait_for_one_that_loads,
           a_short_job_gives_nothing_to_an_agent_until_it_says_that_it_is_ready,
           an_agent_that_never_says_so_works_on_a_long_job_and_on_one_that_is_left_to_it,
           a_job_has_a_backlog_until_its_threads_are_about_to_run_dry,
           the_time_to_load_shows_which_agent_is_quickest,
           an_agent_that_was_never_timed_does_not_pass_for_the_quickest,
           time_left_counts_down_through_a_long_task_until_it_is_overdue,
           time_left_follows_a_tasks_progress_and_is_unknown_while_it_stalls,
           a_shared_task_never_waits_for_another_groups_queue,
           a_job_does_not_wait_for_an_attempt_that_may_outrun_its_own_task_timeout,
           a_higher_priority_takes_every_place_that_comes_free,
           equal_jobs_share_the_farm_whichever_came_first,
           the_task_that_heads_the_costliest_chain_goes_first, a_job_that_waits_says_why,
           a_reproducible_job_keeps_to_the_profile_with_the_most_threads,
           a_healthy_task_that_runs_for_an_hour_is_left_alone,
           a_straggler_is_duplicated_once_and_never_stopped_until_one_wins,
           a_last_task_waits_for_a_quick_agent_rather_than_start_on_a_slow_one,
           after_a_crash_its_tasks_retry_alone_and_only_a_lone_failure_counts,
           a_broken_job_sets_no_agent_aside,
           an_agent_that_fails_what_others_finish_is_set_aside_for_a_while,
           an_agent_holds_a_window_that_deepens_when_tasks_are_short,
           idle_agents_prepare_for_as_many_tasks_as_can_run_at_once)
