/* liblightswarm from both ends on a real farm, and the examples that show it. */

#include <stdlib.h>

#include "common/file.h"
#include "common/text.h"
#include "tests/support/farm.h"
#include "tests/support/peer.h"

enum {
    LARGE = 200000
};

typedef struct audience {
    lsw_client *client;
    unsigned channels, warnings;
    size_t last_size;
} audience;

static void start_acting_agent(void)
{
    char *config = lsw_format("workers: {acting: {program: ['%s/tests/agent/acting_worker']}}",
                              getenv("LIGHTSWARM_BUILD"));
    test_start_agent("actor", config);
    free(config);
}

static bool listen_and_read(void *context, const lsw_job_event *event)
{
    audience *self = context;
    if (event->kind == LSW_JOB_EVENT_CHANNEL) {
        lsw_error error;
        void *bytes = NULL;
        ASSERT_OK(lsw_stack_load(lsw_client_stack(self->client, event->status->id),
                                 (lsw_channel_ref){event->channel, LSW_CHANNEL_JOB}, &bytes,
                                 &self->last_size, &error));
        self->channels++;
        free(bytes);
        test_write("go", "");
    } else if (event->kind == LSW_JOB_EVENT_MESSAGE && event->level == LSW_LEVEL_WARNING) {
        ASSERT_CONTAINS(event->message, "mind the gap");
        self->warnings++;
    }
    return true;
}

/* The second task, which costs most and is added first, ends only once the first's output has been
 * read. */
static lsw_job_id submit_chain(lsw_client *client)
{
    lsw_error error;
    lsw_job *job = NULL;
    ASSERT_OK(
        lsw_job_open(client, &(lsw_job_spec){.worker = "acting", .cache = true}, &job, &error));
    const lsw_channel_ref large = {test_channel(1), LSW_CHANNEL_PERSISTENT},
                          small = {test_channel(2), LSW_CHANNEL_JOB},
                          middle = {test_channel(3), LSW_CHANNEL_JOB};
    const lsw_channel_name last = test_channel(4);
    uint8_t *bytes = test_noise(LARGE, 1);
    const lsw_upload uploads[] = {{.channel = large, .bytes = bytes, .size = LARGE},
                                  {.channel = small, .bytes = "abc", .size = 3}};
    ASSERT_OK(lsw_job_upload(job, uploads, LSW_COUNT(uploads), &error));
    free(bytes);
    const lsw_task_spec tasks[] = {
        {"await", "go", .cost = 9, (lsw_channel_ref[]){middle, large}, 2, &last, 1},
        {"join", .inputs = (lsw_channel_ref[]){large, small}, 2, &middle.name, 1},
        {"warn", .subject = "gap"},
    };
    for (size_t i = 0; i < LSW_COUNT(tasks); i++) {
        ASSERT_OK(lsw_job_add_task(job, &tasks[i], &error));
    }
    lsw_job_id id = 0;
    ASSERT_OK(lsw_job_submit(job, &id, &error));
    return id;
}

START_TEST(a_client_reads_channels_as_they_arrive_and_again_from_the_cache)
{
    lsw_error error;
    test_start_coordinator("");
    start_acting_agent();
    lsw_client *client = test_connect(NULL);
    for (uint64_t round = 0; round < 2; round++) {
        audience heard = {.client = client};
        lsw_job_status last;
        ASSERT_OK(lsw_client_follow(client, submit_chain(client), listen_and_read, &heard, &last,
                                    &error));
        ck_assert_msg(last.state == LSW_JOB_DONE, "%s", last.reason);
        ck_assert(heard.channels == 2 && heard.warnings == 1 && last.warnings == 1);
        ck_assert_uint_eq(heard.last_size, 2 * LARGE + 3);
        ck_assert_uint_eq(last.tasks_cached, 3 * round);
    }
    lsw_client_close(client);
}
END_TEST

START_TEST(a_drafts_first_mistake_is_kept_and_makes_no_job)
{
    lsw_error error;
    test_start_coordinator("");
    lsw_client *client = test_connect(NULL);
    lsw_job *job = NULL, *second = NULL;
    lsw_job_id id = 0;
    lsw_job_spec spec = {.reserved = {1}};
    ASSERT_FAILS(lsw_job_open(client, &spec, &job, &error), LSW_E_INPUT, "name its worker");
    spec.worker = "acting";
    ASSERT_FAILS(lsw_job_open(client, &spec, &job, &error), LSW_E_VERSION, "an option is set");
    spec.reserved[0] = 0;

    ASSERT_OK(lsw_job_open(client, &spec, &job, &error));
    ASSERT_FAILS(lsw_job_open(client, &spec, &second, &error), LSW_E_STATE, "the open job");
    lsw_job_add_task(job, &(lsw_task_spec){.cost = -1}, &error);
    lsw_job_add_task(job, &(lsw_task_spec){0}, &error);
    ASSERT_FAILS(lsw_job_submit(job, &id, &error), LSW_E_INPUT, "cannot cost -1");

    ASSERT_OK(lsw_job_open(client, &spec, &job, &error));
    ASSERT_OK(lsw_job_add_task(job, &(lsw_task_spec){0}, &error));
    ASSERT_OK(lsw_job_submit(job, &id, &error));
    ck_assert_uint_eq(id, 1);
    lsw_job_status status;
    ASSERT_OK(lsw_client_status(client, id, &status, &error));
    ck_assert_int_eq(status.state, LSW_JOB_WAITING);
    ASSERT_OK(lsw_client_cancel(client, id, &error));
    ASSERT_OK(lsw_client_follow(client, id, NULL, NULL, &status, &error));
    ck_assert_int_eq(status.state, LSW_JOB_CANCELLED);
    ck_assert_int_eq(lsw_client_status(client, 2, &status, &error), LSW_E_NOT_FOUND);
    lsw_client_close(client);
}
END_TEST

/* Each upload is its own call, and their buffer is overwritten after it. */
static void bring_uploads(lsw_client *client, uint32_t count, uint32_t step, lsw_job **job)
{
    lsw_error error;
    ASSERT_OK(lsw_job_open(client, &(lsw_job_spec){.worker = "acting"}, job, &error));
    ASSERT_OK(lsw_job_add_task(*job, &(lsw_task_spec){0}, &error));
    uint8_t *bytes = lsw_alloc(LARGE, 1);
    for (uint32_t i = 0; i < count; i += step) {
        memset(bytes, (int)i, LARGE);
        lsw_upload upload = {{test_channel(i), LSW_CHANNEL_JOB}, .bytes = bytes, .size = LARGE};
        ASSERT_OK(lsw_job_upload(*job, &upload, 1, &error));
    }
    free(bytes);
}

START_TEST(large_uploads_arrive_whole_though_no_call_waits_for_the_store)
{
    enum {
        COUNT = 40
    };
    lsw_error error;
    test_start_coordinator("");
    lsw_client *client = test_connect(NULL);
    lsw_job *job = NULL;
    lsw_job_id id = 0;
    bring_uploads(client, COUNT, 7, &job);
    lsw_job_discard(job);
    bring_uploads(client, COUNT, 1, &job);
    ASSERT_OK(lsw_job_submit(job, &id, &error));
    for (uint32_t i = 0; i < COUNT; i++) {
        void *loaded = NULL;
        size_t size = 0;
        ASSERT_OK(lsw_stack_load(lsw_client_stack(client, id),
                                 (lsw_channel_ref){test_channel(i), LSW_CHANNEL_JOB}, &loaded,
                                 &size, &error));
        const uint8_t *bytes = loaded;
        ck_assert(size == LARGE && bytes[0] == i && memcmp(bytes, bytes + 1, LARGE - 1) == 0);
        free(loaded);
    }
    lsw_client_close(client);
}
END_TEST

START_TEST(the_shared_library_exports_the_header_and_needs_no_renderer)
{
    char *library = lsw_format("%s/packaging/liblightswarm.so", getenv("LIGHTSWARM_BUILD"));
    const char *links = test_expect(RUN_TOOL("readelf", "--dynamic", library), 0, "")->out;
    ASSERT_CONTAINS(links, "[liblightswarm.so.0]");
    ck_assert_msg(!strstr(links, "embree") && !strstr(links, "assimp"), "%s", links);
    /* A sanitizer's own symbols begin with two underscores. */
    static const char exported[] =
        "nm --dynamic --defined-only \"$0\" | cut -d' ' -f3 | grep -v ^__ | sort";
    static const char declared[] = "cat \"$0/protocol/lightswarm.h\" \"$0/common/public.h\" | "
                                   "sed -n 's/^LSW_API[^(]*[ *]\\(lsw_[a-z_]*\\)(.*/\\1/p' | sort";
    const char *names = RUN_TOOL("sh", "-c", exported, library)->out;
    ASSERT_CONTAINS(names, "lsw_stack_open\n");
    ck_assert_str_eq(names, RUN_TOOL("sh", "-c", declared, test_source_path("."))->out);
    free(library);
}
END_TEST

/* The mean difference between two slices of the example's volume. */
static double step_between(const uint8_t *voxels, size_t first, size_t second)
{
    enum {
        SLICE = 64 * 64
    };
    int sum = 0;
    for (size_t i = 0; i < SLICE; i++) {
        sum += abs(voxels[first * SLICE + i] - voxels[second * SLICE + i]);
    }
    return (double)sum / SLICE;
}

START_TEST(the_examples_run_as_they_are_written)
{
    static const char header[] = "P5 64 4096 255\n";
    lsw_error error;
    test_expect(RUN_TOOL("cp", "-r", test_source_path("examples"), "."), 0, "");
    char *built = lsw_format("%s/tests/agent/clouds", getenv("LIGHTSWARM_BUILD"));
    test_expect(RUN_TOOL("ln", "-sf", built, "examples/workers/clouds"), 0, "");
    test_expect(RUN_TOOL(built), 2, "only an agent can start");
    free(built);
    test_start_coordinator("");
    SPAWN("agent", "start", "--config", "examples/workers/agent.yaml", "--normal-priority");

    RUN_OK("bake", "examples/workers/compress.yaml", "-o", "out");
    test_expect(RUN_TOOL("gzip", "-d", "out/room.glb.gz"), 0, "");
    test_expect(RUN_TOOL("cmp", "out/room.glb", "examples/demo/room.glb"), 0, "");

    RUN_OK("bake", "examples/workers/clouds.yaml", "-o", "out");
    lsw_buffer image = {0};
    ASSERT_OK(lsw_file_read("out/clouds.pgm", 1 << 20, &image, &error));
    ck_assert_uint_eq(image.size, strlen(header) + 64 * 64 * 64);
    const uint8_t *voxels = image.bytes + strlen(header);
    for (size_t z = 0; z < 64; z++) {
        ck_assert_double_lt(2 * step_between(voxels, z, (z + 1) % 64), step_between(voxels, 0, 32));
    }
    lsw_buffer_free(&image);
    test_expect(RUN_TOOL("grep", "stacked 64 slices", "out/logs/stack.log"), 0, "");
}
END_TEST

TEST_SUITE(library_test, a_client_reads_channels_as_they_arrive_and_again_from_the_cache,
           a_drafts_first_mistake_is_kept_and_makes_no_job,
           large_uploads_arrive_whole_though_no_call_waits_for_the_store,
           the_shared_library_exports_the_header_and_needs_no_renderer,
           the_examples_run_as_they_are_written)
