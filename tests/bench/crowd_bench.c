/* A coordinator with a thousand agents and a million queued tasks: its memory, and how long
 * `job list` takes. The agents are real links with heartbeats, but one loop plays them all, and
 * each reports a task done every few seconds without having run it. */

#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>

#include "common/text.h"
#include "protocol/link/address.h"
#include "protocol/link/greeting.h"
#include "tests/bench/measure.h"
#include "tests/support/toy_job.h"

enum {
    AGENTS = 1000,
    THREADS = 8,
    JOBS = 10,
    QUEUED = 1000000,
    SPARE = 100000, /* for agents to hold and finish meanwhile */
    PARAMETER_BYTES = 64,
    TASK_MS = 8000,
    TICK_MS = 10,
    DIALS_AT_ONCE = 16, /* since this one loop makes every handshake */
    STATE_MS = 1000,
    LISTINGS = 41,
};

typedef struct held_task {
    lsw_attempt_id id;
    lsw_channel_name output;
} held_task;

typedef struct extra {
    lsw_link *link;
    bool welcomed;
    LSW_LIST(held_task) held;
} extra;

typedef struct crowd {
    uv_loop_t loop;
    uv_timer_t tick;
    lsw_key key;
    uint64_t ticks;
    atomic_bool leaving;
    extra agents[AGENTS];
} crowd;

static void on_message(void *context, const lsw_message *message)
{
    extra *self = context;
    if (message->type == LSW_MSG_WELCOME) {
        self->welcomed = true;
        lsw_link_set_heartbeat(self->link, message->welcome.heartbeat_ms, 0);
    }
    for (size_t i = 0; message->type == LSW_MSG_TASKS && i < message->tasks.count; i++) {
        const lsw_assignment *task = &message->tasks.items[i];
        LSW_PUSH(&self->held, (held_task){task->id, task->outputs.items[0]});
    }
}

static void on_close(void *context, const lsw_error *why)
{
    (void)why;
    extra *self = context;
    free(self->held.items);
    *self = (extra){0};
}

static void dial(crowd *self, extra *agent)
{
    char *name = lsw_format("node%td", agent - self->agents);
    lsw_hello hello = {.is_agent = true,
                       .name = name,
                       .group = "default",
                       .instance = lsw_guid_random(),
                       .threads = THREADS,
                       .workers = {&(lsw_worker_offer){"work", "1", "any"}, 1}};
    agent->link = lsw_link_dial(&self->loop, lsw_address_or_default(NULL), &self->key,
                                (lsw_link_handler){agent, NULL, on_message, on_close});
    lsw_link_send(agent->link, &(lsw_message){LSW_MSG_HELLO, .hello = hello});
    free(name);
}

static void finish_task(extra *self)
{
    held_task task = self->held.items[0];
    memmove(self->held.items, self->held.items + 1, --self->held.count * sizeof task);
    lsw_entry output = {{task.output, LSW_CHANNEL_JOB},
                        {lsw_hash_of(&task, sizeof task), sizeof task, sizeof task, false},
                        .bytes = {(const uint8_t *)&task, sizeof task}};
    lsw_result result = {task.id, LSW_OUTCOME_DONE, .times.work_us = TASK_MS * UINT64_C(1000),
                         .outputs = {&output, 1}};
    lsw_link_send(self->link, &(lsw_message){LSW_MSG_RESULTS, .results = {&result, 1}});
}

static void send_state(const extra *self)
{
    lsw_running running[THREADS];
    size_t count = LSW_MIN(self->held.count, THREADS);
    for (uint32_t i = 0; i < count; i++) {
        running[i] = (lsw_running){self->held.items[i].id, i, .progress = 0.5};
    }
    lsw_link_send(self->link, &(lsw_message){LSW_MSG_STATE, .state.running = {running, count}});
}

static void on_tick(uv_timer_t *tick)
{
    crowd *self = tick->data;
    bool leaving = self->leaving;
    self->ticks++;
    for (size_t i = 0, dials = 0; i < AGENTS; i++) {
        extra *agent = &self->agents[i];
        uint64_t own_ms = (self->ticks + i) * TICK_MS;
        if (leaving && agent->link != NULL) {
            lsw_link_close(agent->link, NULL);
        } else if (!agent->welcomed) {
            if (!leaving && ++dials <= DIALS_AT_ONCE && agent->link == NULL) {
                dial(self, agent);
            }
        } else if (own_ms % STATE_MS == 0) {
            send_state(agent);
        } else if (agent->held.count > 0 && own_ms % (TASK_MS / THREADS) == TICK_MS) {
            finish_task(agent);
        }
    }
    if (leaving) {
        uv_close((uv_handle_t *)tick, NULL);
    }
}

static void *play(void *context)
{
    crowd *self = context;
    uv_run(&self->loop, UV_RUN_DEFAULT);
    return NULL;
}

static crowd *gather_crowd(void)
{
    lsw_error error;
    crowd *self = lsw_alloc(1, sizeof *self);
    ASSERT_OK(lsw_key_load(NULL, &self->key, &error));
    uv_loop_init(&self->loop);
    uv_timer_init(&self->loop, &self->tick);
    self->tick.data = self;
    uv_timer_start(&self->tick, on_tick, TICK_MS, TICK_MS);
    return self;
}

/** Each task has a subject, parameters, an input and an output, as a tile of a bake does. */
static void submit(lsw_client *client, uint32_t tasks)
{
    lsw_error error;
    lsw_job *job = NULL;
    uint8_t parameters[PARAMETER_BYTES] = {0};
    lsw_upload input = {{test_channel(TEST_INPUT_CHANNEL), LSW_CHANNEL_JOB}, "mesh", .size = 4};
    ASSERT_OK(lsw_job_open(client, &(lsw_job_spec){.worker = "work"}, &job, &error));
    lsw_status status = lsw_job_upload(job, &input, 1, &error);
    for (uint32_t task = 0; task < tasks && status == LSW_OK; task++) {
        lsw_channel_name output = test_channel(task);
        lsw_task_spec spec = {"gather", "Floor",        parameters, sizeof parameters,
                              1,        &input.channel, 1,          .outputs = &output,
                              1};
        status = lsw_job_add_task(job, &spec, &error);
    }
    ASSERT_OK(status);
    ASSERT_OK(lsw_job_submit(job, &(lsw_job_id){0}, &error));
}

static int ascending(const void *a, const void *b)
{
    return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static double median_listing_ms(void)
{
    double times[LISTINGS];
    for (size_t i = 0; i < LISTINGS; i++) {
        uv_sleep(100); /* so that the listings meet several seconds of the farm's life */
        uint64_t began_ns = uv_hrtime();
        test_process *listing = SPAWN("job", "list");
        siginfo_t ended; /* test_finish would round the time up to its next look */
        waitid(P_PID, (id_t)listing->pid, &ended, WEXITED | WNOWAIT);
        times[i] = seconds_since(began_ns) * 1000;
        test_expect(test_finish(listing), 0, "");
    }
    qsort(times, LISTINGS, sizeof *times, ascending);
    return times[LISTINGS / 2];
}

static uint64_t farm_figure(lsw_client *client, const char *name)
{
    return lsw_json_count(test_ask(client, "farm show", "{}"), name);
}

START_TEST(a_thousand_agents_and_a_million_tasks)
{
    struct rlimit descriptors;
    ck_assert_int_eq(getrlimit(RLIMIT_NOFILE, &descriptors), 0);
    descriptors.rlim_cur = descriptors.rlim_max;
    ck_assert_int_eq(setrlimit(RLIMIT_NOFILE, &descriptors), 0);
    const test_process *coordinator = test_start_coordinator("");
    lsw_client *client = test_connect(NULL);
    double idle_ms = median_listing_ms();

    crowd *agents = gather_crowd();
    pthread_t player;
    ck_assert_int_eq(pthread_create(&player, NULL, play, agents), 0);
    while (farm_figure(client, "agents") < AGENTS) {
        uv_sleep(200);
    }
    uint64_t began_ns = uv_hrtime();
    for (int job = 0; job < JOBS; job++) {
        submit(client, (QUEUED + SPARE) / JOBS);
    }
    double submit_seconds = seconds_since(began_ns);
    double busy_ms = median_listing_ms();
    uint64_t queued = farm_figure(client, "tasks_queued");
    double peak_mib = (double)test_memory_kib(coordinator, "VmHWM:") / 1024;
    ck_assert(queued >= QUEUED && farm_figure(client, "agents") == AGENTS);
    agents->leaving = true;
    pthread_join(player, NULL);
    uv_loop_close(&agents->loop);
    free(agents);
    lsw_client_close(client);

    printf("%d simulated agents of %d threads on real links, each task taking %d s\n"
           "  %lu tasks still queued in %d jobs, which took %.1f s to submit\n"
           "  coordinator's peak memory: %.0f MiB (target under 512 MiB)\n"
           "  `job list`, median of %d: %.1f ms against %.1f ms idle, %.2fx (target within 5x)\n",
           AGENTS, THREADS, TASK_MS / 1000, queued, JOBS, submit_seconds, peak_mib, LISTINGS,
           busy_ms, idle_ms, busy_ms / idle_ms);
    fflush(stdout);
    ck_assert_msg(peak_mib < 512 && busy_ms <= 5 * idle_ms, "a target was missed");
}
END_TEST

TEST_SUITE(crowd_bench, a_thousand_agents_and_a_million_tasks)
