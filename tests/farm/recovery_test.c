/* Links that break, agents that stall and coordinators that die. */

#include <signal.h>
#include <stdlib.h>

#include "tests/farm/fixture.h"

static void expect_done_once_each(const farm *self, lsw_job_id job)
{
    lsw_job_status status = test_job_await(self->client, job, LSW_JOB_DONE, "");
    ck_assert_uint_eq(status.tasks_done, status.tasks);
    ck_assert_uint_eq(status.counters[0].value, status.tasks);
    ck_assert_uint_eq(farm_count_attempts(self, job, "done"), status.tasks);
}

START_TEST(of_two_agents_that_hold_a_task_one_commits_and_the_late_one_changes_nothing)
{
    farm self = farm_start("");
    test_puppet *first = farm_puppet("first");
    lsw_job_id job = test_toy_submit(self.client, (test_toy){.tasks = 2, .chained = true});
    lsw_assignment replaced = test_puppet_take(first);
    test_puppet_cut(first);
    test_puppet *second = farm_puppet("second");
    lsw_assignment winner = test_puppet_take(second);
    ck_assert(winner.id.task == replaced.id.task && winner.id.number != replaced.id.number);
    test_puppet_join(first, &replaced.id);
    test_puppet_finish(second, &winner, TEST_SMALL, 0);
    ck_assert_uint_eq(test_puppet_expect(first, LSW_MSG_REVOKE).attempts.items->number,
                      replaced.id.number);
    test_puppet_finish(first, &replaced, TEST_LARGE, 99);
    test_puppet_expect(first, LSW_MSG_ACK);
    test_puppet_report(first, replaced.id, LSW_OUTCOME_FAILED, "too late");
    test_puppet_expect(first, LSW_MSG_ACK);
    test_puppet_cut(first);
    farm_work(second, 1, TEST_SMALL);
    expect_done_once_each(&self, job);
    ck_assert_uint_eq(farm_count_attempts(&self, job, "failed"), 0);
    test_noise_expect(self.client, job, 0, TEST_SMALL, 0);
}
END_TEST

START_TEST(a_result_whose_link_drops_is_offered_again_and_counted_once)
{
    farm self = farm_start("");
    test_puppet *agent = farm_puppet("agent");
    lsw_job_id job = test_toy_submit(self.client, (test_toy){.tasks = 3, .chained = true});
    lsw_assignment unheard = test_puppet_take(agent);
    test_puppet_cut(agent);
    test_puppet_finish(test_puppet_join(agent, &unheard.id), &unheard, TEST_LARGE, 0);

    lsw_assignment unacknowledged = test_puppet_take(agent);
    ck_assert_uint_eq(unacknowledged.id.task, 1);
    test_puppet_finish(agent, &unacknowledged, TEST_LARGE, 1);
    EVENTUALLY(test_job_status(self.client, job).tasks_done == 2)
    test_puppet_cut(agent);
    test_puppet_finish(test_puppet_join(agent, &unacknowledged.id), &unacknowledged, TEST_LARGE, 1);
    test_puppet_expect(agent, LSW_MSG_ACK);
    farm_work(agent, 1, TEST_SMALL);
    expect_done_once_each(&self, job);
    ck_assert_uint_eq(json_array_size(test_ask(self.client, "agent list", "{}")), 1);
}
END_TEST

START_TEST(an_agent_that_dials_again_replaces_its_dead_link_and_a_namesake_does_not)
{
    farm self = farm_start("");
    test_puppet *old = farm_puppet("node"), *again = test_puppet_create("node");
    again->hello.instance = old->hello.instance;
    test_puppet_join(again, NULL);
    test_puppet_expect_close(old, LSW_E_STATE, "dialled again");
    farm_puppet("node");
    ck_assert(farm_agent_is(&self, "node", "idle") && farm_agent_is(&self, "node~2", "idle"));
    test_puppet_free(again);
}
END_TEST

START_TEST(a_frozen_agents_task_moves_by_heartbeat)
{
    farm self = farm_start("agent_timeout: 500ms");
    test_process *frozen = farm_agent("frozen", "1");
    char *gate = lsw_format("%s.gate", getenv("LIGHTSWARM_KEY_FILE"));
    lsw_job_id job =
        test_toy_submit(self.client, (test_toy){.tasks = 1, .stage = "await", .subject = gate});
    EVENTUALLY(farm_agent_is(&self, "frozen", "working"))
    test_signal(frozen, SIGSTOP);
    farm_agent("spare", "1");
    test_write(gate, "");
    free(gate);
    test_job_await(self.client, job, LSW_JOB_DONE, "");
    test_wait_for(self.coordinator, "agent 'frozen' left: no heartbeat came");
    ASSERT_CONTAINS(farm_text(&self, "job show", job), "\"agent\":\"frozen\",\"outcome\":\"lost\"");
    test_signal(frozen, SIGCONT);
    EVENTUALLY(farm_agent_is(&self, "frozen", "idle"))
}
END_TEST

START_TEST(by_default_ten_seconds_of_silence_are_too_many)
{
    test_start_coordinator("");
    test_puppet *agent = test_puppet_create("agent");
    test_puppet_dial(agent);
    test_puppet_send(agent, (lsw_message){LSW_MSG_HELLO, .hello = agent->hello});
    lsw_welcome terms = test_puppet_expect(agent, LSW_MSG_WELCOME).welcome;
    ck_assert(terms.silence_ms > 0 && terms.silence_ms + terms.heartbeat_ms <= 10000);
    test_puppet_free(agent);
}
END_TEST

START_TEST(after_a_kill_order_and_counts_survive_and_no_committed_task_is_redone)
{
    farm self = farm_start("");
    test_puppet *agent = farm_puppet("agent");
    farm_puppet("resting");
    test_ask(self.client, "agent drain", "{\"name\": \"resting\"}");
    lsw_job_id urgent =
        test_toy_submit(self.client, (test_toy){{.priority = 5}, .tasks = 3, .chained = true});
    farm_work(agent, 2, TEST_LARGE);
    lsw_assignment running = test_puppet_take(agent);
    lsw_job_id idle = test_toy_submit(self.client, (test_toy){{.priority = -1}, .tasks = 2});
    lsw_job_id usual = test_toy_submit(self.client, (test_toy){.tasks = 2});
    farm_restart(&self, SIGKILL);
    lsw_job_status status = test_job_status(self.client, urgent);
    ck_assert(status.tasks_done == 2 && status.counters[0].value == 2 && status.progress > 0.6);
    farm_puppet("resting");
    ck_assert(farm_agent_is(&self, "resting", "drained"));
    test_puppet_cut(agent);
    test_puppet_finish(test_puppet_join(agent, &running.id), &running, TEST_SMALL, 2);
    const lsw_job_id order[] = {usual, usual, idle, idle};
    for (size_t i = 0; i < LSW_COUNT(order); i++) {
        lsw_assignment task = test_puppet_take(agent);
        ck_assert_uint_eq(task.id.job, order[i]);
        test_puppet_finish(agent, &task, TEST_SMALL, task.id.task);
    }
    expect_done_once_each(&self, urgent);
    expect_done_once_each(&self, usual);
    expect_done_once_each(&self, idle);
    test_noise_expect(self.client, urgent, 1, TEST_LARGE, 1);
    ck_assert_uint_eq(test_toy_submit(self.client, (test_toy){0}), usual + 1);
}
END_TEST

static lsw_reply submit_by_hand(test_puppet *client, bool with_draft)
{
    const lsw_guid token = {{1, 2, 3, 4}};
    if (with_draft) {
        test_puppet_send(client,
                         (lsw_message){LSW_MSG_JOB_OPEN, .job_open = {token, {.worker = "work"}}});
        test_puppet_send(client,
                         (lsw_message){LSW_MSG_JOB_TASKS, .job_tasks = {&(lsw_task_spec){0}, 1}});
    }
    test_puppet_send(client, (lsw_message){LSW_MSG_JOB_SUBMIT, .job_submit = {1, token}});
    return test_puppet_expect(client, LSW_MSG_REPLY).reply;
}

START_TEST(a_submission_that_is_repeated_makes_one_job)
{
    farm self = farm_start("");
    ck_assert_int_eq(submit_by_hand(farm_puppet(NULL), false).status, LSW_E_NOT_FOUND);
    ck_assert_uint_eq(submit_by_hand(farm_puppet(NULL), true).number, 1);
    ck_assert_uint_eq(submit_by_hand(farm_puppet(NULL), true).number, 1);
    farm_restart(&self, SIGKILL);
    ck_assert_uint_eq(submit_by_hand(farm_puppet(NULL), false).number, 1);
    ck_assert_uint_eq(json_array_size(test_ask(self.client, "job list", "{}")), 1);
}
END_TEST

START_TEST(a_jobs_timeout_runs_on_while_the_coordinator_is_down)
{
    farm self = farm_start("");
    lsw_job_id job = test_toy_submit(self.client, (test_toy){{.timeout_ms = 200}, .tasks = 1});
    test_stop(self.coordinator, SIGKILL);
    uv_sleep(200);
    self = farm_start("");
    test_job_await(self.client, job, LSW_JOB_FAILED, "ran past its timeout of 0.2 seconds");
    ck_assert_ptr_null(strstr(farm_text(&self, "job show", job), "waiting"));
}
END_TEST

START_TEST(a_farm_is_upgraded_piece_by_piece_while_it_works)
{
    farm self = farm_start("");
    test_process *one = farm_agent("one", "1"), *two = farm_agent("two", "1");
    char *gate = lsw_format("%s.gate", getenv("LIGHTSWARM_KEY_FILE"));
    test_toy toy = {
        {.worker_version = "1", .cache = true}, 6, "await", gate, true, .input_size = TEST_LARGE};
    test_ask(self.client, "agent drain", "{\"name\": \"one\"}");
    lsw_job_id before = test_toy_submit(self.client, toy);
    EVENTUALLY(test_job_status(self.client, before).tasks_done == 5 &&
               farm_agent_is(&self, "two", "working"))

    farm_restart(&self, SIGTERM);
    test_wait_for(one, "joined the farm");
    test_wait_for(two, "joined the farm");
    toy.spec.worker_version = "2";
    lsw_job_id after = test_toy_submit(self.client, toy);
    EVENTUALLY(strstr(test_job_status(self.client, after).reason, "needs version 2 of the worker"))
    test_expect(test_stop(one, SIGTERM), 0, "");
    farm_agent("one", "2");
    test_ask(self.client, "agent resume", "{\"name\": \"one\"}");
    EVENTUALLY(test_job_status(self.client, after).tasks_done == 5)
    const char *listing = RUN_OK("agent", "list")->out;
    ck_assert(strstr(listing, "work 1") != NULL && strstr(listing, "work 2") != NULL);

    test_ask(self.client, "agent drain", "{\"name\": \"two\"}");
    ck_assert(farm_agent_is(&self, "two", "draining"));
    test_write(gate, "");
    free(gate);
    EVENTUALLY(farm_agent_is(&self, "two", "drained"))
    for (lsw_job_id job = before; job <= after; job++) {
        ck_assert_uint_eq(test_job_await(self.client, job, LSW_JOB_DONE, "").tasks_cached, 0);
        ck_assert_uint_eq(farm_count_attempts(&self, job, "done"), 6);
        ASSERT_CONTAINS(farm_text(&self, "job show", job), "\"failures\":[]");
        test_noise_expect(self.client, job, 5, TEST_LARGE, 0);
    }
}
END_TEST

TEST_SUITE(recovery_test,
           of_two_agents_that_hold_a_task_one_commits_and_the_late_one_changes_nothing,
           a_result_whose_link_drops_is_offered_again_and_counted_once,
           an_agent_that_dials_again_replaces_its_dead_link_and_a_namesake_does_not,
           a_frozen_agents_task_moves_by_heartbeat, by_default_ten_seconds_of_silence_are_too_many,
           after_a_kill_order_and_counts_survive_and_no_committed_task_is_redone,
           a_submission_that_is_repeated_makes_one_job,
           a_jobs_timeout_runs_on_while_the_coordinator_is_down,
           a_farm_is_upgraded_piece_by_piece_while_it_works)
