/* Who gets which task, as a real coordinator decides it from what users really submit. */

#include <signal.h>

#include "tests/farm/fixture.h"

static void expect_waiting(const char *job, const char *words)
{
    ASSERT_CONTAINS(RUN_OK("job", "show", job)->out, words);
}

START_TEST(each_demand_of_a_job_outlasts_a_restart_and_is_named_while_it_waits)
{
    farm self = farm_start("");
    const char *worker = "workers: {work: {command: [\"true\"]}}";
    test_write("tasks.yaml", "worker: work\ntasks: [{name: t}]\n");
    RUN_OK("submit", "tasks.yaml", "--group", "night");
    RUN_OK("submit", "tasks.yaml", "--allow", "rack-*", "--deny", "*-1");
    RUN_OK("submit", "tasks.yaml", "--avoid-local");
    farm_restart(&self, SIGKILL);
    test_process *waiter = SPAWN("job", "wait", "1");
    test_wait_for(waiter, "no agent is connected");
    test_start_agent("rack-1", worker);
    test_wait_for(waiter, "it needs group 'night', and the only connected agent is in 'default'");
    expect_waiting("2", "its allow and deny lists rule out every agent");
    expect_waiting("3", "it avoids the machine that submitted it");

    test_start_agent("rack-2", worker);
    RUN_OK("job", "wait", "2");
    ASSERT_CONTAINS(farm_text(&self, "job show", 2), "\"agents\":[{\"name\":\"rack-2\"");
    ck_assert_uint_eq(test_puppet_take(farm_puppet("elsewhere")).id.job, 3);
    test_puppet *night = test_puppet_create("owl");
    night->hello.group = "night";
    ck_assert_uint_eq(test_puppet_take(test_puppet_join(night, NULL)).id.job, 1);
    RUN_OK("job", "cancel", "1");
    test_expect(test_finish(waiter), 1, "cancelled");
    test_puppet_free(night);
}
END_TEST

START_TEST(equal_jobs_share_an_agent_and_the_costliest_tasks_go_first)
{
    enum {
        TASKS = 6
    };
    farm self = farm_start("");
    for (int round = 0; round < 2; round++) {
        lsw_error error;
        lsw_job *job = NULL;
        ASSERT_OK(lsw_job_open(self.client, &(lsw_job_spec){.worker = "work"}, &job, &error));
        for (int task = 0; task < TASKS; task++) {
            ASSERT_OK(lsw_job_add_task(job, &(lsw_task_spec){.cost = 1 + task}, &error));
        }
        ASSERT_OK(lsw_job_submit(job, &(lsw_job_id){0}, &error));
    }
    test_puppet *agent = test_puppet_create("agent");
    agent->hello.threads = TASKS / 2; /* it holds two tasks for each */
    test_puppet_join(agent, NULL);
    uint32_t given[2] = {0};
    for (int i = 0; i < TASKS; i++) {
        lsw_attempt_id id = test_puppet_take(agent).id;
        ck_assert_uint_eq(id.task, TASKS - ++given[id.job - 1]);
    }
    ck_assert_uint_eq(given[0], given[1]);
    test_puppet_free(agent);
}
END_TEST

START_TEST(a_reproducible_job_keeps_its_profile_through_a_restart)
{
    farm self = farm_start("");
    test_puppet *first = farm_puppet("first"), *other = test_puppet_create("other");
    lsw_job_id job =
        test_toy_submit(self.client, (test_toy){{.reproducible = true}, 2, .chained = true});
    farm_work(first, 1, TEST_SMALL);
    farm_restart(&self, SIGKILL);
    other->worker.profile = "odd";
    test_puppet_join(other, NULL);
    expect_waiting("1", "pinned to the numeric profile 'any'");
    farm_work(farm_puppet("same"), 1, TEST_SMALL);
    test_job_await(self.client, job, LSW_JOB_DONE, "");
    test_puppet_free(other);
}
END_TEST

START_TEST(a_straggler_is_duplicated_on_an_idle_agent_and_the_trace_shows_it)
{
    farm self = farm_start("");
    test_puppet *slow = farm_puppet("slow");
    lsw_job_id job = test_toy_submit(self.client, (test_toy){.tasks = 4});
    lsw_attempt_id stuck = test_puppet_take(slow).id;
    farm_agent("quick", "1");
    test_job_await(self.client, job, LSW_JOB_DONE, "");
    RUN_OK("job", "show", "1", "--trace", "trace.json");
    json_t *trace = json_load_file("trace.json", 0, NULL);
    json_t *events = json_object_get(trace, "traceEvents");
    unsigned processes = 0, won = 0, cancelled = 0;
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *event = json_array_get(events, i), *arguments = json_object_get(event, "args");
        const char *outcome = lsw_json_text(arguments, "outcome");
        processes += strcmp(lsw_json_text(event, "name"), "process_name") == 0;
        if (outcome[0] != '\0' && lsw_json_count(arguments, "task") == stuck.task) {
            ck_assert(strcmp(lsw_json_text(event, "ph"), "X") == 0 &&
                      json_is_integer(json_object_get(event, "ts")) &&
                      json_is_integer(json_object_get(event, "dur")));
            bool duplicate = json_is_true(json_object_get(arguments, "duplicate"));
            won += duplicate && strcmp(outcome, "done") == 0;
            cancelled += !duplicate && strcmp(outcome, "cancelled") == 0;
        }
    }
    json_decref(trace);
    ck_assert(processes == 2 && won == 1 && cancelled == 1);
}
END_TEST

TEST_SUITE(sharing_test, each_demand_of_a_job_outlasts_a_restart_and_is_named_while_it_waits,
           equal_jobs_share_an_agent_and_the_costliest_tasks_go_first,
           a_reproducible_job_keeps_its_profile_through_a_restart,
           a_straggler_is_duplicated_on_an_idle_agent_and_the_trace_shows_it)
