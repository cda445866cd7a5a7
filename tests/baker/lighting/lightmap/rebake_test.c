/* What changes, and what work is done, when a scene is baked again. */

#include <glob.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/baker/lighting/fixture.h"
#include "tests/support/farm.h"

#define KEYS "samples: 16\ntexels_per_meter: 8\nsky: {color: 1}\n"

typedef struct edits {
    float candela, ball_radius;
    uint32_t statue_segments;
} edits;

static const edits ORIGINAL = {20, 0.7F, 26};

/* A ball on a floor and, out of the filter's reach, a statue on a terrace. */
static void write_garden(edits garden)
{
    test_scene scene = test_scene_new();
    test_id stone = test_add_matte(&scene, V3(0.7, 0.6, 0.5));
    test_mesh mesh = {0};
    test_mesh_floor(&mesh, V3(0, 0, 0), 3, 3);
    test_add_object(&scene, "Floor", &mesh, stone);
    test_mesh_floor(&mesh, V3(9, 0, 0), 3, 3);
    test_add_object(&scene, "Terrace", &mesh, stone);
    mesh.smooth = true;
    test_mesh_sphere(&mesh, V3(0, 0.7, 0), garden.ball_radius, 26);
    test_add_object(&scene, "Ball", &mesh, stone);
    mesh.smooth = true;
    test_mesh_sphere(&mesh, V3(9, 0.8, 0), 0.8F, garden.statue_segments);
    test_add_object(&scene, "Statue", &mesh, stone);
    test_add_lamp(&scene, "Lamp", V3(4, 2, 1), garden.candela);
    test_scene_write(&scene, "scene.glb");
}

START_TEST(a_bake_has_the_same_bytes_on_one_thread_as_on_several)
{
    write_garden(ORIGINAL);
    test_baked *first = test_bake(
        "first", KEYS "outputs: [direction, ao]\nmeshes: {Floor: {texels_per_meter: 40}}\n");
    const char *counts[] = {"1", "5"};
    const json_t *atlas = json_array_get(json_object_get(first->manifest, "atlases"), 0);
    for (size_t i = 0; i < LSW_COUNT(counts); i++) {
        RUN_OK("bake", "job.yaml", "-o", "next", "--store", counts[i], "--threads", counts[i],
               "--preview-width", "64");
        test_baked *next = test_open_bake("next");
        ck_assert_int_eq(test_statistic(next, "tasks_cached"), 0);
        test_assert_same_file(first, next, "lightmap_0.exr");
        test_assert_same_file(first, next, json_string_value(json_object_get(atlas, "direction")));
        test_assert_same_file(first, next, json_string_value(json_object_get(atlas, "ao")));
        test_assert_same_file(first, next, "scene.glb");
        test_assert_same_file(first, next, "preview.png");
    }
}
END_TEST

START_TEST(all_light_131072_times_brighter_gives_the_same_picture_noise_and_all)
{
    write_garden(ORIGINAL);
    const char *keys = "samples: 16\ntexels_per_meter: 8\nsky: {color: %d}\nlight_scale: %d\n";
    test_baked *dim = test_bake("dim", keys, 1, 1);
    test_baked *bright = test_bake("bright", keys, 1 << 17, 1 << 17);
    for (int i = 0; i < 200; i++) {
        vec3s point = V3(0.015 * i - 1.5, 0, 3 * fmod(0.618 * i, 1) - 1.5);
        ASSERT_LIGHT(bright, "Floor", point,
                     glms_vec3_scale(test_irradiance(dim, "Floor", point), 1 << 17), 0.005, 0);
    }
}
END_TEST

START_TEST(the_same_job_again_traces_no_ray)
{
    write_garden(ORIGINAL);
    const char *keys =
        KEYS "outputs: [probes]\nprobe_spacing: 2\nlights: {Lamp: {mobility: stationary}}\n";
    test_baked *first = test_bake("first", "%s", keys);
    test_baked *again = test_bake("again", "%s", keys);
    ck_assert_int_gt(test_statistic(first, "rays"), 0);
    ck_assert_int_eq(test_statistic(again, "rays"), 0);
    ck_assert_int_eq(test_statistic(again, "tasks_cached"), test_statistic(first, "tasks"));
    ck_assert_int_eq(test_statistic(again, "tasks"), test_statistic(first, "tasks"));
    test_assert_same_file(first, again, "lightmap_0.exr");
}
END_TEST

/* Bakes on the test's farm, and lists the tasks that ran as "STAGE SUBJECT". */
static json_t *tasks_run(const char *keys)
{
    char *job = lsw_format("scene: scene.glb\n" KEYS "%s", keys);
    test_write("job.yaml", job);
    free(job);
    RUN_OK("submit", "job.yaml");
    RUN_OK("job", "wait", "last");
    RUN_OK("job", "show", "last", "--trace", "trace.json");
    json_t *trace = json_load_file("trace.json", 0, NULL);
    json_t *ran = json_object();
    const json_t *events = json_object_get(trace, "traceEvents");
    for (size_t i = 0; i < json_array_size(events); i++) {
        const json_t *event = json_array_get(events, i);
        if (json_object_get(json_object_get(event, "args"), "task") != NULL) {
            json_object_set_new(ran, json_string_value(json_object_get(event, "name")),
                                json_true());
        }
    }
    json_decref(trace);
    return ran;
}

START_TEST(a_change_of_density_redoes_that_mesh_and_its_neighbours_filtering)
{
    write_garden(ORIGINAL);
    test_start_coordinator("");
    test_start_agent("one", "");
    json_decref(tasks_run(""));
    json_t *ran = tasks_run("meshes: {Ball: {texels_per_meter: 13}}\n");
    /* One task filters the floor and the ball. The floor is finished again only if its filtered
     * texels changed. */
    json_object_del(ran, "finish Floor");
    char *names = json_dumps(ran, JSON_SORT_KEYS | JSON_COMPACT);
    ck_assert_str_eq(names, "{\"filter Floor\":true,\"finish Ball\":true,\"gather Ball\":true}");
    free(names);
    json_decref(ran);
}
END_TEST

/* Sums the inodes of the cached unwraps, which a rewrite would change. */
static uint64_t survey_unwraps(size_t *count)
{
    glob_t found;
    ck_assert_int_eq(glob("store/unwrap/*", 0, NULL, &found), 0);
    uint64_t sum = 0;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat facts;
        ck_assert_int_eq(stat(found.gl_pathv[i], &facts), 0);
        sum += facts.st_ino;
    }
    *count = found.gl_pathc;
    globfree(&found);
    return sum;
}

START_TEST(an_edit_unwraps_only_what_it_changed_and_light_or_quality_keeps_every_uv)
{
    write_garden(ORIGINAL);
    test_baked *first = test_bake("first", KEYS);
    size_t count = 0;
    uint64_t unwraps = survey_unwraps(&count);
    ck_assert_uint_eq(count, 2);
    write_garden((edits){35, ORIGINAL.ball_radius, ORIGINAL.statue_segments});
    test_baked *relit = test_bake("relit", "texels_per_meter: 8\nquality: preview\n");
    ck_assert_uint_eq(survey_unwraps(&count), unwraps);
    const lsw_world *world = &first->scene.world;
    for (uint32_t i = 0; i < world->mesh_count; i++) {
        ck_assert_mem_eq(first->scene.second_uvs[i], relit->scene.second_uvs[i],
                         world->meshes[i].vertex_count * sizeof(vec2s));
    }
    write_garden((edits){35, 0.6F, ORIGINAL.statue_segments});
    test_bake("remodelled", KEYS);
    survey_unwraps(&count);
    ck_assert_uint_eq(count, 3);
}
END_TEST

/* Submits the garden through a relay on loopback, and counts the bytes that the client sends. */
static size_t bytes_submitted(edits garden)
{
    write_garden(garden);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct sockaddr *place = (struct sockaddr *)&address;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    ck_assert(bind(listener, place, sizeof address) == 0 && listen(listener, 1) == 0 &&
              getsockname(listener, place, &(socklen_t){sizeof address}) == 0);
    char *relay = lsw_format("127.0.0.1:%d", ntohs(address.sin_port));
    test_process *submit = SPAWN("submit", "scene.glb", "--coordinator", relay);
    free(relay);
    struct pollfd ends[2] = {{accept(listener, NULL, NULL), POLLIN, 0},
                             {socket(AF_INET, SOCK_STREAM, 0), POLLIN, 0}};
    const char *farm = getenv("LIGHTSWARM_COORDINATOR");
    ck_assert_ptr_nonnull(farm);
    address.sin_port = htons((uint16_t)strtol(strrchr(farm, ':') + 1, NULL, 10));
    ck_assert_int_eq(connect(ends[1].fd, place, sizeof address), 0);
    size_t sent = 0;
    for (ssize_t size = 1; size > 0 && poll(ends, 2, -1) > 0;) {
        size_t from = ends[1].revents != 0;
        char bytes[1 << 16];
        size = recv(ends[from].fd, bytes, sizeof bytes, 0);
        size = size > 0 ? send(ends[1 - from].fd, bytes, (size_t)size, MSG_NOSIGNAL) : 0;
        sent += from == 0 && size > 0 ? (size_t)size : 0;
    }
    close(ends[0].fd);
    close(ends[1].fd);
    close(listener);
    test_expect(test_finish(submit), 0, "");
    return sent;
}

START_TEST(an_edit_uploads_only_what_it_changed)
{
    test_start_coordinator("");
    /* The farm's first bake also brings the program, which would dwarf the scene. */
    test_write("floor.obj", "v 0 0 0\nv 0 0 1\nv 1 0 0\nf 1 2 3\n");
    RUN_OK("submit", "floor.obj");
    size_t whole = bytes_submitted((edits){20, 0.7F, 120});
    size_t light = bytes_submitted((edits){35, 0.7F, 120});
    size_t ball = bytes_submitted((edits){35, 0.6F, 120});
    ck_assert_uint_lt(light, whole / 20);
    /* The statue's mesh and charts stay, as does its part of scene.glb. */
    ck_assert_uint_lt(ball, whole / 5);
}
END_TEST

TEST_SUITE(rebake_test, a_bake_has_the_same_bytes_on_one_thread_as_on_several,
           all_light_131072_times_brighter_gives_the_same_picture_noise_and_all,
           the_same_job_again_traces_no_ray,
           a_change_of_density_redoes_that_mesh_and_its_neighbours_filtering,
           an_edit_unwraps_only_what_it_changed_and_light_or_quality_keeps_every_uv,
           an_edit_uploads_only_what_it_changed)
