/* A job's life: what is refused, how it fails, and what an operator can do and see. */

#include <signal.h>
#include <stdlib.h>

#include "tests/farm/fixture.h"

static void expect_refused_call(const farm *self, const char *request, const char *fields,
                                lsw_status status, const char *words)
{
    lsw_error error;
    char *answer = NULL;
    ASSERT_FAILS(lsw_client_call(self->client, request, fields, &answer, &error), status, words);
}

START_TEST(a_crashing_task_fails_its_job_with_the_workers_last_output)
{
    farm self = farm_start("");
    farm_agent("one", "1");
    farm_agent("two", "1");
    lsw_job_id job =
        test_toy_submit(self.client, (test_toy){.tasks = 3, "crash", "Floor", .chained = true});
    lsw_job_status status =
        test_job_await(self.client, job, LSW_JOB_FAILED, "task 2 (crash, Floor) failed 3 times");
    ASSERT_CONTAINS(status.reason, "about to fall");
    ck_assert(status.tasks_done == 2 && status.warnings == 0);
    const char *shown = farm_text(&self, "job show", job);
    ASSERT_CONTAINS(shown, "\"agent\":\"one\",\"outcome\":\"failed\"");
    ASSERT_CONTAINS(shown, "\"agent\":\"two\",\"outcome\":\"failed\"");
    test_toy hung = {{.task_timeout_ms = 50, .max_attempts = 1}, 1, .stage = "hang"};
    test_job_await(self.client, test_toy_submit(self.client, hung), LSW_JOB_FAILED, "task_timeout");
}
END_TEST

START_TEST(a_retry_runs_only_what_is_missing)
{
    farm self = farm_start("");
    test_puppet *agent = farm_puppet("agent");
    lsw_job_id job =
        test_toy_submit(self.client, (test_toy){{.max_attempts = 1}, .tasks = 4, .chained = true});
    expect_refused_call(&self, "job retry", "{\"job\": 1}", LSW_E_STATE, "has not ended");
    expect_refused_call(&self, "job remove", "{\"job\": 1}", LSW_E_STATE, "has not ended");
    farm_work(agent, 1, TEST_SMALL);
    char *rambling = lsw_format("first words%4000slast words", "");
    test_puppet_report(agent, test_puppet_take(agent).id, LSW_OUTCOME_FAILED, rambling);
    free(rambling);
    lsw_job_status status = test_job_await(self.client, job, LSW_JOB_FAILED, "first words");
    ASSERT_CONTAINS(status.reason, "last words");

    farm_restart(&self, SIGKILL);
    agent = farm_puppet("agent");
    ASSERT_CONTAINS(farm_text(&self, "job retry", job), "\"tasks_done\":1");
    farm_work(agent, 1, TEST_SMALL);
    lsw_attempt_id running = test_puppet_take(agent).id;
    ASSERT_CONTAINS(farm_text(&self, "job cancel", job), "\"state\":\"cancelled\"");
    ASSERT_CONTAINS(farm_text(&self, "job retry", job), "\"tasks_done\":2");
    ck_assert_uint_eq(test_puppet_expect(agent, LSW_MSG_JOB_END).job_end, job);
    test_puppet_report(agent, running, LSW_OUTCOME_FAILED, "from before the retry");
    test_puppet_expect(agent, LSW_MSG_ACK);
    farm_work(agent, 2, TEST_SMALL);
    ck_assert_uint_eq(test_job_await(self.client, job, LSW_JOB_DONE, "").counters[0].value, 4);
    ASSERT_CONTAINS(farm_text(&self, "job cancel", job), "\"state\":\"done\"");
    expect_refused_call(&self, "job retry", "{\"job\": 1}", LSW_E_STATE, "lacks nothing");
    farm_text(&self, "job remove", job);
    expect_refused_call(&self, "job log", "{\"job\": 1}", LSW_E_NOT_FOUND, "there is no job 1");
}
END_TEST

START_TEST(a_job_fails_once_every_agent_that_suits_it_is_set_aside)
{
    farm self = farm_start("");
    test_puppet *faulty = farm_puppet("faulty"), *sound = farm_puppet("sound");
    lsw_job_id job = test_toy_submit(self.client, (test_toy){.tasks = 50});
    while (!farm_agent_is(&self, "faulty", "set aside")) {
        for (lsw_message given; test_puppet_poll(faulty, LSW_MSG_TASKS, &given);) {
            test_puppet_report(faulty, given.tasks.items->id, LSW_OUTCOME_FAILED, "bad memory");
        }
        farm_work(sound, 1, TEST_SMALL);
    }
    for (lsw_message given; test_puppet_poll(faulty, LSW_MSG_TASKS, &given);) {
        test_puppet_report(faulty, given.tasks.items->id, LSW_OUTCOME_RETURNED, "");
    }
    test_puppet_cut(sound);
    test_job_await(self.client, job, LSW_JOB_FAILED,
                   "every agent that suits it has been set aside");
    ASSERT_CONTAINS(farm_text(&self, "job log", job), "agent 'faulty' keeps failing");
    test_ask(self.client, "agent resume", "{\"name\": \"faulty\"}");
    farm_text(&self, "job retry", job);
    test_puppet_take(faulty);
}
END_TEST

START_TEST(a_worker_that_no_agent_lists_never_runs_and_job_show_says_so)
{
    farm self = farm_start("");
    farm_agent("one", "1");
    test_toy_submit(self.client, (test_toy){{.worker = "/bin/sh"}, .tasks = 1});
    ASSERT_CONTAINS(RUN_OK("job", "show", "1")->out,
                    "no agent that it may use lists the worker '/bin/sh'");
    ck_assert(farm_agent_is(&self, "one", "idle"));
}
END_TEST

typedef struct heard {
    unsigned channels, warnings;
} heard;

static bool listen_to(void *context, const lsw_job_event *event)
{
    heard *news = context;
    news->channels += event->kind == LSW_JOB_EVENT_CHANNEL;
    news->warnings += event->kind == LSW_JOB_EVENT_MESSAGE && event->level == LSW_LEVEL_WARNING &&
                      strcmp(event->message, "mind the gap") == 0;
    return true;
}

static lsw_job_status follow(const farm *self, test_toy toy, heard *news)
{
    lsw_error error;
    lsw_job_status status;
    lsw_job_id job = test_toy_submit(self->client, toy);
    *news = (heard){0};
    ASSERT_OK(lsw_client_follow(self->client, job, listen_to, news, &status, &error));
    ck_assert_msg(status.state == LSW_JOB_DONE, "%s", status.reason);
    return status;
}

START_TEST(a_long_job_is_heard_listed_and_traced_whole_and_then_comes_from_the_cache)
{
    enum {
        TASKS = 2500 /* more than a page of anything */
    };
    farm self = farm_start("");
    test_process *agent = farm_agent("one", "1");
    test_toy toy = {{.worker_version = "1", .cache = true}, TASKS, .input_size = TEST_SMALL};
    heard news;
    ck_assert_uint_eq(follow(&self, toy, &news).tasks_cached, 0);
    ck_assert_uint_eq(news.channels, TASKS);
    RUN_OK("job", "show", "1", "--trace", "trace.json");
    json_t *trace = json_load_file("trace.json", 0, NULL);
    ck_assert_uint_eq(farm_count_in_trace(trace, "done"), TASKS);
    json_decref(trace);
    json_t *channels = json_loads(RUN_OK("channel", "list", "--job", "1", "--json")->out, 0, NULL);
    ck_assert_uint_eq(json_array_size(channels), TASKS + 1);
    json_decref(channels);
    toy.input_seed = 1;
    ck_assert_uint_eq(follow(&self, toy, &news).tasks_cached, TASKS - 1);
    test_stop(agent, SIGTERM);
    ck_assert_uint_eq(follow(&self, toy, &news).tasks_cached, TASKS);
    ck_assert_uint_eq(news.channels, TASKS);
    test_noise_expect(self.client, 3, 0, TEST_SMALL, 1);
}
END_TEST

START_TEST(a_cached_result_keeps_its_warnings_and_belongs_to_its_workers_version)
{
    farm self = farm_start("");
    test_process *agent = farm_agent("one", "1");
    for (uint64_t round = 0; round < 3; round++) {
        if (round == 2) {
            test_stop(agent, SIGTERM);
            farm_agent("one", "2");
        }
        lsw_job *job = NULL;
        lsw_job_id id = 0;
        lsw_job_status status;
        lsw_error error;
        heard news = {0};
        ASSERT_OK(lsw_job_open(self.client, &(lsw_job_spec){.worker = "work", .cache = true}, &job,
                               &error));
        ASSERT_OK(lsw_job_add_task(job, &(lsw_task_spec){"warn", .subject = "gap"}, &error));
        ASSERT_OK(lsw_job_submit(job, &id, &error));
        ASSERT_OK(lsw_client_follow(self.client, id, listen_to, &news, &status, &error));
        ck_assert(news.warnings == 1 && status.warnings == 1);
        ck_assert_uint_eq(status.tasks_cached, round == 1);
    }
}
END_TEST

/** Each task reads the job channel of its first number, unless that is 0, and writes its second. */
static void expect_refused_tasks(const farm *self, const uint32_t tasks[2][2], lsw_status status,
                                 const char *words)
{
    lsw_error error;
    lsw_job *job = NULL;
    ASSERT_OK(lsw_job_open(self->client, &(lsw_job_spec){.worker = "work"}, &job, &error));
    lsw_upload upload = {{test_channel(9), LSW_CHANNEL_JOB}, "nine", .size = 4};
    ASSERT_OK(lsw_job_upload(job, &upload, 1, &error));
    for (size_t i = 0; i < 2; i++) {
        lsw_channel_ref input = {test_channel(tasks[i][0]), LSW_CHANNEL_JOB};
        lsw_channel_name output = test_channel(tasks[i][1]);
        lsw_task_spec task = {.inputs = &input, tasks[i][0] != 0, &output, 1};
        ASSERT_OK(lsw_job_add_task(job, &task, &error));
    }
    ASSERT_FAILS(lsw_job_submit(job, &(lsw_job_id){0}, &error), status, words);
}

START_TEST(a_job_that_could_never_finish_is_refused_whole)
{
    farm self = farm_start("");
    expect_refused_tasks(&self, (const uint32_t[][2]){{2, 1}, {1, 2}}, LSW_E_INPUT, "in a cycle");
    expect_refused_tasks(&self, (const uint32_t[][2]){{0, 1}, {2, 2}}, LSW_E_INPUT, "in a cycle");
    expect_refused_tasks(&self, (const uint32_t[][2]){{0, 1}, {0, 1}}, LSW_E_INPUT, "both write");
    expect_refused_tasks(&self, (const uint32_t[][2]){{0, 1}, {0, 9}}, LSW_E_INPUT, "is uploaded");
    expect_refused_tasks(&self, (const uint32_t[][2]){{9, 1}, {7, 2}}, LSW_E_NOT_FOUND,
                         "task 1 reads channel v1.00000007");
    lsw_error error;
    ASSERT_OK(test_noise_put(self.client, 0, TEST_INPUT_CHANNEL, TEST_SMALL, 5, &error));
    ASSERT_FAILS(test_toy_try(self.client, (test_toy){.tasks = 1, .input_size = TEST_SMALL},
                              &(lsw_job_id){0}, &error),
                 LSW_E_CONFLICT, "already exists with other bytes");
    ck_assert_uint_eq(json_array_size(test_ask(self.client, "job list", "{}")), 0);
    lsw_job_id job = test_toy_submit(self.client, (test_toy){.tasks = 1});
    ASSERT_FAILS(test_noise_put(self.client, job, 0, TEST_SMALL, 0, &error), LSW_E_CONFLICT,
                 "is for task 0 (join) to write");
}
END_TEST

START_TEST(bytes_that_change_after_they_are_hashed_never_get_a_name)
{
    farm self = farm_start("");
    test_puppet *client = farm_puppet(NULL);
    lsw_entry entry = {{test_channel(1), LSW_CHANNEL_PERSISTENT},
                       {lsw_hash_of("before", 6), 6, 6, false},
                       .bytes = {(const uint8_t *)"after!", 6}};
    for (int round = 0; round < 2; round++, entry.bytes.count = 0) {
        test_puppet_send(client, (lsw_message){LSW_MSG_JOB_OPEN, .job_open.spec.worker = "work"});
        test_puppet_send(client, (lsw_message){LSW_MSG_JOB_CHANNELS, .job_channels = {&entry, 1}});
        test_puppet_send(client, (lsw_message){.type = LSW_MSG_JOB_SUBMIT});
        const char *refusal = test_puppet_expect(client, LSW_MSG_REPLY).reply.text;
        ASSERT_CONTAINS(refusal, round == 0 ? "changed while it was being sent" : "did not arrive");
        test_puppet_send(client, (lsw_message){LSW_MSG_PUT, .channel.entry = entry});
        ck_assert_int_ne(test_puppet_expect(client, LSW_MSG_REPLY).reply.status, LSW_OK);
    }
    ck_assert_uint_eq(json_array_size(test_ask(self.client, "channel list", "{}")), 0);

    test_puppet *agent = farm_puppet("agent");
    lsw_job_id job = test_toy_submit(self.client, (test_toy){.tasks = 1});
    entry.channel = (lsw_channel_ref){test_channel(0), LSW_CHANNEL_JOB};
    entry.bytes.count = 6;
    for (int round = 0; round < 3; round++) {
        lsw_result result = {test_puppet_take(agent).id, .outputs = {&entry, 1}};
        test_puppet_send(agent, (lsw_message){LSW_MSG_RESULTS, .results = {&result, 1}});
    }
    test_job_await(self.client, job, LSW_JOB_FAILED, "do not arrive whole");
}
END_TEST

START_TEST(a_request_that_makes_no_sense_gets_its_cause)
{
    farm self = farm_start("");
    expect_refused_call(&self, "job juggle", NULL, LSW_E_VERSION, "does not know");
    expect_refused_call(&self, "job show", "[1]", LSW_E_INPUT, "JSON object");
    expect_refused_call(&self, "agent drain", "{\"name\": 3}", LSW_E_NOT_FOUND, "no agent ''");
    expect_refused_call(&self, "key create", "{\"role\": \"root\"}", LSW_E_INPUT, "role");
    const char *const requests[] = {"job show",  "job log",    "job trace",
                                    "job retry", "job cancel", "job remove"};
    const char *const fields[] = {NULL, "{\"job\": -1}", "{\"job\": 1e300}", "{\"job\": \"1\"}"};
    test_toy_submit(self.client, (test_toy){.spec.name = "caf\xe9 \"\\"});
    for (size_t i = 0; i < LSW_COUNT(requests) * LSW_COUNT(fields); i++) {
        expect_refused_call(&self, requests[i / LSW_COUNT(fields)], fields[i % LSW_COUNT(fields)],
                            LSW_E_NOT_FOUND, "there is no job");
    }
    json_t *job = json_array_get(test_ask(self.client, "job list", "{}"), 0);
    ck_assert_str_eq(lsw_json_text(job, "name"), "caf? \"\\");
}
END_TEST

TEST_SUITE(jobs_test, a_crashing_task_fails_its_job_with_the_workers_last_output,
           a_retry_runs_only_what_is_missing,
           a_job_fails_once_every_agent_that_suits_it_is_set_aside,
           a_worker_that_no_agent_lists_never_runs_and_job_show_says_so,
           a_long_job_is_heard_listed_and_traced_whole_and_then_comes_from_the_cache,
           a_cached_result_keeps_its_warnings_and_belongs_to_its_workers_version,
           a_job_that_could_never_finish_is_refused_whole,
           bytes_that_change_after_they_are_hashed_never_get_a_name,
           a_request_that_makes_no_sense_gets_its_cause)
