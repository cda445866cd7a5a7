#include <glob.h>
#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mount.h>
#include <unistd.h>

#include "baker/passes/worker.h"
#include "common/file.h"
#include "common/text.h"
#include "tests/agent/rig.h"

enum {
    LARGE = 300000
};

static const lsw_channel_name output = {{{9999}}, 1, "out"};

static void assign_join(rig *self, const lsw_entry *inputs, size_t count)
{
    rig_assign(self, (lsw_assignment){
                         .stage = "join", .inputs = {inputs, count}, .outputs = {&output, 1}});
}

/* Runs a task that reads `input`, and adds a byte so that its output is another body. */
static void use(rig *self, lsw_entry input)
{
    assign_join(self, (lsw_entry[]){input, rig_input(self, 500, 1)}, 2);
    lsw_result result = rig_settle(self, LSW_OUTCOME_DONE, "");
    const lsw_buffer *wanted = test_peer_find_body(self->peer, &input.body.hash);
    ck_assert_mem_eq(rig_output(self, &result, 0).items, wanted->bytes, wanted->size);
}

static void restart_agent(rig *self)
{
    test_signal(self->agent, SIGTERM);
    TEST_PEER_AWAIT(self->peer, self->peer->link == NULL)
    test_expect(test_finish(self->agent), 0, "");
    rig_launch(self);
    rig_start_job(self, (lsw_job_start){.worker = "acting"});
}

static size_t count_files(const char *pattern)
{
    glob_t found = {0};
    glob(pattern, 0, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

START_TEST(inputs_of_every_size_reach_the_worker_in_order)
{
    rig self = rig_start("threads: 2");
    static const size_t sizes[] = {0,     1,     60000, LSW_INLINE_BYTES, LSW_INLINE_BYTES + 1,
                                   60000, 60000, 60000, 5 << 20};
    lsw_entry inputs[LSW_COUNT(sizes)];
    lsw_buffer joined = {0};
    for (uint32_t i = 0; i < LSW_COUNT(sizes); i++) {
        inputs[i] = rig_input(&self, 100 - i, sizes[i]);
        lsw_put_bytes(&joined, test_peer_find_body(self.peer, &inputs[i].body.hash)->bytes,
                      sizes[i]);
    }
    rig_start_job(&self, (lsw_job_start){.worker = "acting"});
    assign_join(&self, inputs, LSW_COUNT(inputs));
    lsw_result result = rig_settle(&self, LSW_OUTCOME_DONE, "");
    ck_assert_uint_eq(rig_output(&self, &result, 0).count, joined.size);
    ck_assert_mem_eq(rig_output(&self, &result, 0).items, joined.bytes, joined.size);
    ck_assert_str_eq(result.counters.items[1].name, "bytes");
    ck_assert_uint_eq(result.counters.items[1].value, joined.size);
    lsw_buffer_free(&joined);
    rig_stop(&self);
}
END_TEST

START_TEST(thousands_of_shared_inputs_are_fetched_once_for_all_tasks)
{
    enum {
        SHARED = 2000,
        TASKS = 500
    };
    rig self = rig_start("threads: 2");
    lsw_entry *shared = lsw_alloc(SHARED, sizeof *shared);
    for (uint32_t i = 0; i < SHARED; i++) {
        shared[i] = rig_input(&self, SHARED - i, 100);
    }
    rig_start_job(&self, (lsw_job_start){.worker = "acting", .shared_inputs = {shared, SHARED}});
    for (size_t i = 0; i < TASKS; i++) {
        lsw_bytes wanted = {(const uint8_t *)&shared[4 * i].channel, sizeof(lsw_channel_ref)};
        rig_assign(&self, (lsw_assignment){
                              .stage = "join", .parameters = wanted, .outputs = {&output, 1}});
    }
    for (size_t i = 0; i < TASKS; i++) {
        lsw_result result = rig_settle(&self, LSW_OUTCOME_DONE, "");
        ck_assert(lsw_hash_equal(&result.outputs.items->body.hash,
                                 &shared[4 * result.id.task].body.hash));
        ck_assert_uint_lt(result.lane, 2);
    }
    ck_assert_uint_eq(self.peer->bodies_served, SHARED);
    free(shared);
    rig_stop(&self);
}
END_TEST

START_TEST(a_worker_that_loads_ahead_of_its_tasks_says_when_it_is_ready)
{
    rig self = rig_start("threads: 2");
    lsw_entry shared = rig_input(&self, 1, 10);
    rig_start_job(&self,
                  (lsw_job_start){.worker = LSW_LIGHTING_WORKER, .shared_inputs = {&shared, 1}});
    lsw_agent_state state = {0};
    for (int reports = 0; reports < 60 && state.running.count == 0; reports++) {
        state = test_peer_expect(self.peer, LSW_MSG_STATE).state;
    }
    ck_assert_uint_eq(state.running.count, 1);
    ck_assert_uint_eq(state.running.items->id.job, self.job);
    ck_assert_uint_eq(state.running.items->id.task, LSW_WORKER_READY);
    rig_stop(&self);
}
END_TEST

START_TEST(a_task_opens_only_what_it_declared_and_in_that_version)
{
    rig self = rig_start("");
    lsw_entry shared = rig_input(&self, 1, 10);
    rig_start_job(&self, (lsw_job_start){.worker = "acting", .shared_inputs = {&shared, 1}});
    lsw_channel_ref wanted = shared.channel;
    lsw_assignment task = {.stage = "join",
                           .parameters = {(const uint8_t *)&wanted, sizeof wanted},
                           .outputs = {&output, 1}};
    wanted.name.version = 2;
    rig_assign(&self, task);
    rig_settle(&self, LSW_OUTCOME_FAILED, "only as version 1");
    wanted.name = test_channel(2);
    rig_assign(&self, task);
    rig_settle(&self, LSW_OUTCOME_FAILED, "not among the task's job inputs");
    rig_stop(&self);
}
END_TEST

START_TEST(an_agent_does_not_download_its_own_outputs)
{
    rig self = rig_start("");
    rig_start_job(&self, (lsw_job_start){.worker = "acting"});
    for (size_t size = 100; size <= LARGE; size += LARGE - 100) {
        assign_join(&self, (lsw_entry[]){rig_input(&self, 1, size), rig_input(&self, 2, size)}, 2);
        lsw_entry made = rig_settle(&self, LSW_OUTCOME_DONE, "").outputs.items[0];
        made.bytes.count = 0;
        made.channel.name = test_channel(3);
        unsigned served = self.peer->bodies_served;
        assign_join(&self, &made, 1);
        ck_assert_uint_eq(rig_settle(&self, LSW_OUTCOME_DONE, "").outputs.items->body.size,
                          2 * size);
        ck_assert_uint_eq(self.peer->bodies_served, served);
    }
    rig_stop(&self);
}
END_TEST

START_TEST(the_cache_outlives_the_agent_and_damage_is_fetched_again)
{
    lsw_error error;
    rig self = rig_start("");
    lsw_entry input = rig_input(&self, 1, LARGE);
    rig_start_job(&self, (lsw_job_start){.worker = "acting"});
    use(&self, input);
    restart_agent(&self);
    self.peer->bodies_served = 0;
    use(&self, input);
    ck_assert_uint_eq(self.peer->bodies_served, 1); /* the added byte alone */

    char *path = lsw_format("cache/0/bodies/%s", lsw_hash_format(&input.body.hash).text);
    uint8_t *damage = test_noise(LARGE, 77);
    for (size_t size = LARGE; size >= LARGE / 2; size -= LARGE / 2) {
        ASSERT_OK(lsw_file_write(path, damage, size, &error));
        restart_agent(&self);
        self.peer->bodies_served = 0;
        use(&self, input);
        ck_assert_uint_eq(self.peer->bodies_served, 2);
    }
    free(damage);
    free(path);
    rig_stop(&self);
}
END_TEST

START_TEST(the_cache_keeps_to_its_size_but_keeps_a_live_jobs_inputs)
{
    rig self = rig_start("cache_size: 100KiB");
    lsw_entry shared = rig_input(&self, 1, LARGE);
    rig_start_job(&self, (lsw_job_start){.worker = "acting", .shared_inputs = {&shared, 1}});
    use(&self, rig_input(&self, 2, LARGE));
    TEST_PEER_AWAIT(self.peer, count_files("cache/0/bodies/*") == 1)
    self.peer->bodies_served = 0;
    use(&self, shared);
    ck_assert_uint_eq(self.peer->bodies_served, 0);
    lsw_link_send(self.peer->link, &(lsw_message){LSW_MSG_JOB_END, .job_end = self.job});
    TEST_PEER_AWAIT(self.peer, count_files("cache/0/*/*") == 0)
    rig_stop(&self);
}
END_TEST

START_TEST(the_cache_gives_way_on_a_full_disk)
{
    enum {
        DISK = 2 << 20
    };
    lsw_error error;
    ASSERT_OK(lsw_folder_make("cache", &error));
    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
        mount("small", "cache", "tmpfs", 0, "size=2m") != 0) {
        SKIP_TEST("mounting a small disk needs root");
    }
    rig self = rig_start("");
    rig_start_job(&self, (lsw_job_start){.worker = "acting"});
    lsw_entry fitting = rig_input(&self, 1, DISK / 2), huge = rig_input(&self, 2, DISK + 1);
    rig_assign(&self, (lsw_assignment){.stage = "join", .inputs = {&fitting, 1}});
    rig_settle(&self, LSW_OUTCOME_DONE, "");
    rig_assign(&self, (lsw_assignment){.stage = "join", .inputs = {&huge, 1}});
    rig_settle(&self, LSW_OUTCOME_REJECTED, "No space left");
    test_wait_for(self.agent, "cannot keep an input");
    TEST_PEER_AWAIT(self.peer, count_files("cache/0/bodies/*") == 0)
    TEST_PEER_AWAIT(self.peer, count_files("cache/0/scratch/input-*") == 0)
    rig_assign(&self, (lsw_assignment){.stage = "join", .inputs = {&fitting, 1}});
    rig_settle(&self, LSW_OUTCOME_DONE, "");

    RUN_TOOL("cp", "/dev/zero", "cache/other");
    TEST_PEER_AWAIT(self.peer, count_files("cache/0/bodies/*") == 0)
    rig_stop(&self);
    ck_assert_int_eq(umount2("cache", MNT_DETACH), 0);
}
END_TEST

START_TEST(unused_bodies_leave_with_age)
{
    rig self = rig_start("cache_age: 1h");
    rig_start_job(&self, (lsw_job_start){.worker = "acting"});
    lsw_entry input = rig_input(&self, 1, LARGE);
    use(&self, input);
    TEST_PEER_AWAIT(self.peer, count_files("cache/0/bodies/*") == 2)
    char *path = lsw_format("cache/0/bodies/%s", lsw_hash_format(&input.body.hash).text);
    test_expect(RUN_TOOL("touch", "-d", "2 hours ago", path), 0, "");
    restart_agent(&self);
    TEST_PEER_AWAIT(self.peer, access(path, F_OK) != 0)
    ck_assert_uint_eq(count_files("cache/0/bodies/*"), 1);
    free(path);
    rig_stop(&self);
}
END_TEST

START_TEST(a_lost_or_damaged_input_never_reaches_the_worker)
{
    rig self = rig_start("");
    for (size_t size = 100; size <= LARGE; size += LARGE - 100) {
        lsw_entry input = rig_input(&self, 1, size), lost = input;
        lost.body.hash.bytes[0] ^= 1;
        uint8_t *first_byte = test_peer_find_body(self.peer, &input.body.hash)->bytes;
        *first_byte ^= 1;
        rig_start_job(&self, (lsw_job_start){.worker = "acting", .shared_inputs = {&input, 1}});
        assign_join(&self, NULL, 0);
        rig_settle(&self, LSW_OUTCOME_INPUT_LOST, "fetching the input");
        *first_byte ^= 1;
        assign_join(&self, &lost, 1);
        rig_settle(&self, LSW_OUTCOME_INPUT_LOST, "fetching the input");
        use(&self, input);
    }
    rig_stop(&self);
}
END_TEST

START_TEST(small_outputs_that_would_overfill_a_frame_are_uploaded)
{
    enum {
        OUTPUTS = 280
    };
    rig self = rig_start("");
    lsw_channel_name outputs[OUTPUTS];
    for (uint32_t i = 0; i < OUTPUTS; i++) {
        outputs[i] = test_channel(1000 - i);
    }
    lsw_entry input = rig_input(&self, 1, LSW_INLINE_BYTES);
    rig_start_job(&self, (lsw_job_start){.worker = "acting"});
    rig_assign(&self, (lsw_assignment){
                          .stage = "join", .inputs = {&input, 1}, .outputs = {outputs, OUTPUTS}});
    ck_assert_uint_eq(rig_settle(&self, LSW_OUTCOME_DONE, "").outputs.count, OUTPUTS);
    ck_assert_uint_eq(self.peer->bodies_taken, OUTPUTS - 128);
    rig_stop(&self);
}
END_TEST

START_TEST(an_output_that_cannot_be_stored_fails_with_the_cause)
{
    rig self = rig_start("");
    lsw_entry input = rig_input(&self, 1, 5 << 20);
    self.peer->refuses_uploads = true;
    rig_start_job(&self, (lsw_job_start){.worker = "acting"});
    assign_join(&self, &input, 1);
    rig_settle(&self, LSW_OUTCOME_FAILED, "storing an output: the disk is full");
    TEST_PEER_AWAIT(self.peer, count_files("cache/0/scratch/*/*") == 0)
    rig_stop(&self);
}
END_TEST

TEST_SUITE(agent_inputs_test, inputs_of_every_size_reach_the_worker_in_order,
           thousands_of_shared_inputs_are_fetched_once_for_all_tasks,
           a_worker_that_loads_ahead_of_its_tasks_says_when_it_is_ready,
           a_task_opens_only_what_it_declared_and_in_that_version,
           an_agent_does_not_download_its_own_outputs,
           the_cache_outlives_the_agent_and_damage_is_fetched_again,
           the_cache_keeps_to_its_size_but_keeps_a_live_jobs_inputs, unused_bodies_leave_with_age,
           the_cache_gives_way_on_a_full_disk, a_lost_or_damaged_input_never_reaches_the_worker,
           small_outputs_that_would_overfill_a_frame_are_uploaded,
           an_output_that_cannot_be_stored_fails_with_the_cause)
