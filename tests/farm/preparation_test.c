/* A farm unwraps meshes and reduces textures for a client, which gets the same bytes without it. */

#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "baker/atlas/layout.h"
#include "baker/job/job_file.h"
#include "baker/preparation/tasks.h"
#include "baker/preparation/worker.h"
#include "common/hash.h"
#include "protocol/preparation.h"
#include "tests/farm/fixture.h"
#include "tests/support/scene_builder.h"

#define DAMAGED "texture 'wall10.png' is damaged, and counts as white"

enum {
    BALLS = 40,
    WALLS = 10,
    SIDE = 4096,
};

typedef struct delegation {
    lsw_client *client;
    lsw_job_id job;
    lsw_preparation preparation;
    size_t missing, taken;
} delegation;

static bool receive(void *context, const lsw_job_event *event)
{
    delegation *self = context;
    lsw_error error;
    if (event->kind == LSW_JOB_EVENT_CHANNEL) {
        ASSERT_OK(lsw_preparation_receive(
            &self->preparation, lsw_client_stack(self->client, self->job), event->channel, &error));
    }
    return true;
}

static void delegate_all(void *context, lsw_derive_batch *batch)
{
    delegation *self = context;
    self->preparation = (lsw_preparation){.batch = batch};
    lsw_preparation_version version = lsw_preparation_version_here();
    lsw_job_spec spec = {
        .worker = LSW_PREPARATION_WORKER, .worker_version = version.text, .cache = true};
    lsw_job *job = NULL;
    lsw_error error;
    ck_assert(!lsw_preparation_pays(batch));
    ASSERT_OK(lsw_job_open(self->client, &spec, &job, &error));
    ASSERT_OK(lsw_preparation_add_tasks(&self->preparation, job, LSW_CHANNEL_PERSISTENT, &error));
    ASSERT_OK(lsw_job_submit(job, &self->job, &error));
    ASSERT_OK(lsw_client_follow(self->client, self->job, receive, self, NULL, &error));
    ck_assert(!lsw_preparation_is_needed(&self->preparation));
    self->missing = batch->missing.count;
    self->taken = self->preparation.taken;
    lsw_preparation_free(&self->preparation);
}

/* Each ball comes twice, as two meshes. The floor is too small to be worth sending. */
static void write_balls(void)
{
    test_scene scene = test_scene_new();
    test_mesh mesh = {0};
    for (uint32_t i = 0; i < 2 * BALLS; i++) {
        mesh.smooth = i % BALLS % 2 == 0;
        test_mesh_sphere(&mesh, V3(0, 0, 0), 0.3F, 40 + i % BALLS);
        test_add_object(&scene, "Ball", &mesh, 0);
    }
    test_mesh_floor(&mesh, V3(0, 0, 0), 2, 2);
    test_add_object(&scene, "Floor", &mesh, 0);
    test_scene_write(&scene, "scene.glb");
}

static void assert_same_layout(const lsw_layout *a, const lsw_layout *b)
{
    ck_assert_uint_eq(a->mappings.count, b->mappings.count);
    for (size_t i = 0; i < a->mappings.count; i++) {
        const lsw_mapping *left = &a->mappings.items[i], *right = &b->mappings.items[i];
        ck_assert(left->x == right->x && left->y == right->y && left->width == right->width &&
                  left->triangle_count == right->triangle_count);
        ck_assert_mem_eq(left->corners, right->corners, left->triangle_count * sizeof(vec2s[3]));
    }
}

START_TEST(an_agent_unwraps_as_the_client_does_and_the_farm_remembers_it)
{
    farm self = farm_start("");
    test_start_agent("node", "threads: 2");
    write_balls();
    lsw_settings settings;
    lsw_scene scene;
    lsw_layout here;
    lsw_error error;
    ASSERT_OK(lsw_settings_load("scene.glb", NULL, 0, &settings, &error));
    ASSERT_OK(lsw_scene_import(&settings, &scene, &error));
    ASSERT_OK(lsw_layout_make(&scene, &settings, NULL, &here, &error));
    for (uint64_t round = 0; round < 2; round++) {
        delegation there = {.client = self.client};
        lsw_deriver deriver = {.delegate = delegate_all, .context = &there};
        lsw_layout layout;
        ASSERT_OK(lsw_layout_make(&scene, &settings, &deriver, &layout, &error));
        assert_same_layout(&here, &layout);
        lsw_layout_free(&layout);
        ck_assert_uint_eq(there.missing, BALLS + 1);
        ck_assert_uint_eq(there.taken, BALLS);
        lsw_job_status status = test_job_status(self.client, there.job);
        ck_assert(status.tasks > 1 && status.tasks < BALLS / 4);
        ck_assert_uint_eq(status.tasks_cached, round * status.tasks);
        test_ask(self.client, "job remove", "{\"job\": %d}", (int)there.job);
    }
    lsw_layout_free(&here);
    lsw_scene_free(&scene);
    lsw_settings_free(&settings);
}
END_TEST

/* Another file of the first image: its first `size` bytes, and then noise. */
static test_id add_variant(test_scene *scene, size_t size, uint64_t seed)
{
    size_t start = scene->binary.size;
    uint8_t *copy = lsw_copy(scene->binary.bytes, size, 1);
    lsw_put_bytes(&scene->binary, copy, size);
    free(copy);
    for (size_t i = 0; i < 10000; i++) {
        lsw_put_u64(&scene->binary, lsw_random(&seed));
    }
    json_t *views = json_object_get(scene->gltf, "bufferViews");
    json_t *images = json_object_get(scene->gltf, "images");
    json_t *textures = json_object_get(scene->gltf, "textures");
    json_array_append_new(textures, json_pack("{si}", "source", (int)json_array_size(images)));
    json_array_append_new(images,
                          json_pack("{si so}", "bufferView", (int)json_array_size(views), "name",
                                    json_sprintf("wall%zu.png", json_array_size(images))));
    json_array_append_new(views, json_pack("{si si si}", "buffer", 0, "byteOffset", (int)start,
                                           "byteLength", (int)(scene->binary.size - start)));
    return (test_id)json_array_size(textures);
}

/* Enough large textures for a job of their own. The last is damaged. */
static void write_walls(void)
{
    test_scene scene = test_scene_new();
    lsw_bitmap stripes = {SIDE, SIDE, 1, lsw_alloc(SIDE, SIDE)};
    for (size_t row = 0; row < SIDE; row++) {
        memset(&stripes.pixels[row * SIDE], (int)(row / 16), SIDE);
    }
    test_add_texture(&scene, &stripes);
    free(stripes.pixels);
    size_t size = scene.binary.size;
    test_mesh mesh = {0};
    for (uint32_t i = 0; i < WALLS; i++) {
        test_id texture = add_variant(&scene, i + 1 < WALLS ? size : 100, i);
        test_material paint = {.color = V3(1, 1, 1), .color_texture = texture};
        test_mesh_quad(&mesh, V3(0, 0, i), V3(1, 0, 0), V3(0, 1, 0));
        test_add_object(&scene, "Wall", &mesh, test_add_material(&scene, paint));
    }
    test_scene_write(&scene, "scene.glb");
    test_write("job.yaml", "scene: scene.glb\ntexels_per_meter: 4\nsamples: 4\n"
                           "sky: {color: [1, 1, 1]}\n");
}

static json_int_t job_of(const test_process *bake)
{
    json_t *answer = json_loads(bake->out, 0, NULL);
    json_int_t job = json_integer_value(json_object_get(answer, "job"));
    json_decref(answer);
    return job;
}

START_TEST(a_bake_is_the_same_whether_tasks_or_the_client_reduce_its_textures)
{
    farm self = farm_start("");
    write_walls();
    /* With no agent, the client does it all, and leaves only the bake's own job. */
    RUN_OK("submit", "job.yaml", "--no-cache");
    json_t *jobs = test_ask(self.client, "job list", "{}");
    ck_assert_uint_eq(json_array_size(jobs), 1);
    ck_assert_str_eq(lsw_json_text(json_array_get(jobs, 0), "name"), "job.yaml");
    test_start_agent("node", "");
    test_expect(RUN("job", "collect", "last", "--wait", "-o", "farm", "--preview-width", "64"), 0,
                DAMAGED);

    /* The first has a job before its own. The second finds all in the client's cache. */
    for (json_int_t expected = 2; expected <= 3; expected++) {
        test_process *bake =
            RUN("bake", "job.yaml", "--private", "-o", "here", "--preview-width", "64", "--json");
        ck_assert_int_eq(job_of(test_expect(bake, 0, DAMAGED)), expected);
        test_expect(RUN_TOOL("cmp", "here/lightmap_0.exr", "farm/lightmap_0.exr"), 0, "");
        test_expect(RUN_TOOL("cmp", "here/preview.png", "farm/preview.png"), 0, "");
        test_expect(RUN_TOOL("cmp", "here/scene.glb", "farm/scene.glb"), 0, "");
    }
}
END_TEST

START_TEST(the_hook_hears_nothing_of_a_job_that_only_prepares_another)
{
    farm self = farm_start("job_hook: [sh, -c, 'cat >> events']");
    test_toy_submit(self.client, (test_toy){.spec.worker = LSW_PREPARATION_WORKER, .tasks = 1});
    test_toy_submit(self.client, (test_toy){.spec.name = "the real one", .tasks = 1});
    RUN_OK("job", "cancel", "1");
    RUN_OK("job", "cancel", "2");
    test_stop(self.coordinator, SIGTERM);
    const char *events = RUN_TOOL("cat", "events")->out;
    ASSERT_CONTAINS(events, "the real one");
    ck_assert_str_eq(strchr(events, '\n'), "\n");
}
END_TEST

TEST_SUITE(preparation_test, an_agent_unwraps_as_the_client_does_and_the_farm_remembers_it,
           a_bake_is_the_same_whether_tasks_or_the_client_reduce_its_textures,
           the_hook_hears_nothing_of_a_job_that_only_prepares_another)
