/* How a bake's time and a worker's memory grow with texels, triangles, lights and agents. The scene
 * is a closed hall with a grid of balls, lit by lamps. Solve time runs from the job's submission to
 * its end, so it holds the worker's start, its inputs and its tree. */

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/file.h"
#include "common/hash.h"
#include "common/text.h"
#include "tests/bench/measure.h"
#include "tests/support/farm.h"
#include "tests/support/scene_builder.h"

enum {
    BALLS = 6, /* along each side */
    SEGMENTS = 40,
    TRIES = 2,
};

#define BALL_TRIANGLES(segments) ((double)BALLS * BALLS * (segments) * ((segments)-2))

static float random_unit(uint64_t *state)
{
    return (float)(lsw_random(state) >> 40) * 0x1p-24F;
}

/* No ball is an instance of another, which would flatter the memory. */
static void write_hall(uint32_t segments, uint32_t lamps)
{
    test_scene scene = test_scene_new();
    test_mesh mesh = {0};
    test_id grey = test_add_matte(&scene, V3(0.6, 0.6, 0.6));
    test_mesh_room(&mesh, V3(0, 0, 0), V3(2 * BALLS, 3, 2 * BALLS));
    test_add_object(&scene, "Hall", &mesh, grey);
    for (int row = 0; row < BALLS; row++) {
        for (int column = 0; column < BALLS; column++) {
            mesh.smooth = true;
            test_mesh_sphere(&mesh, V3(2 * row + 1, 0.6, 2 * column + 1), 0.5F, segments);
            test_add_object(&scene, "Ball", &mesh, grey);
        }
    }
    uint64_t random = 1;
    for (uint32_t i = 0; i < lamps; i++) {
        vec3s at = V3(0, 2, 0);
        at.x = 0.5F + (2 * BALLS - 1) * random_unit(&random);
        at.z = 0.5F + (2 * BALLS - 1) * random_unit(&random);
        test_add_lamp(&scene, "Lamp", at, 1000.0F / (float)lamps);
    }
    test_scene_write(&scene, "scene.glb");
}

static void write_job(double texels_per_meter, const char *more)
{
    char *text = lsw_format("scene: scene.glb\ntexels_per_meter: %g\n%s", texels_per_meter, more);
    test_write("job.yaml", text);
    free(text);
}

static double statistic(const char *folder, const char *name)
{
    char *path = lsw_format("%s/manifest.json", folder);
    json_t *manifest = json_load_file(path, 0, NULL);
    double value = json_number_value(json_object_get(json_object_get(manifest, "stats"), name));
    ck_assert_double_gt(value, 0);
    json_decref(manifest);
    free(path);
    return value;
}

static double solve_seconds(void)
{
    double best = INFINITY;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        RUN_OK("bake", "job.yaml", "-o", "out", "--store", "store", "--no-cache");
        best = fmin(best, statistic("out", "seconds"));
    }
    return best;
}

static bool report_growth(const char *what, double base, double limit)
{
    double seconds = solve_seconds();
    printf("%s: %.2f s against %.2f s, %.2fx (target under %gx)\n", what, seconds, base,
           seconds / base, limit);
    fflush(stdout);
    return seconds < limit * base;
}

START_TEST(solve_time_grows_gently)
{
    write_hall(SEGMENTS, 10);
    write_job(8, "");
    double base = solve_seconds();
    write_job(8 * sqrt(10), "");
    bool met = report_growth("ten times the texels", base, 11);
    write_job(8, "");
    write_hall(124, 10);
    met &= report_growth("ten times the triangles", base, 2);
    write_hall(SEGMENTS, 1000);
    met &= report_growth("1,000 lights against 10", base, 2);
    ck_assert_msg(met, "a target was missed");
}
END_TEST

START_TEST(two_agents_do_twice_the_work)
{
    write_hall(SEGMENTS, 10);
    write_job(16, "");
    double apart = INFINITY;
    double together = INFINITY;
    for (int attempt = 0; attempt < TRIES; attempt++) {
        uint64_t began = uv_hrtime();
        test_process *first =
            SPAWN("bake", "job.yaml", "-o", "a", "--store", "sa", "--threads", "1", "--no-cache");
        RUN_OK("bake", "job.yaml", "-o", "b", "--store", "sb", "--threads", "1", "--no-cache");
        test_expect(test_finish(first), 0, "");
        apart = fmin(apart, seconds_since(began));
    }
    test_start_coordinator("");
    test_start_agent("one", "");
    test_start_agent("two", "");
    for (int attempt = 0; attempt < TRIES; attempt++) {
        uint64_t began = uv_hrtime();
        RUN_OK("bake", "job.yaml", "-o", "out", "--no-cache");
        together = fmin(together, seconds_since(began));
    }
    double share = apart / (2 * together);
    printf("one bake on two agents %.2f s, two bakes side by side %.2f s: %.0f%% (target 90%%)\n",
           together, apart, 100 * share);
    fflush(stdout);
    ck_assert_double_ge(share, 0.9);
}
END_TEST

/* The peak so far of the agent's worker, or 0 while it has none. */
static double worker_peak_bytes(const test_process *agent)
{
    char *path = lsw_format("/proc/%d/task/%d/children", agent->pid, agent->pid);
    lsw_error error;
    lsw_buffer children = {0};
    lsw_buffer status = {0};
    ASSERT_OK(lsw_file_read(path, 1 << 16, &children, &error));
    free(path);
    path = lsw_format("/proc/%ld/status", strtol((char *)children.bytes, NULL, 10));
    const char *peak = lsw_file_read(path, 1 << 16, &status, &error) == LSW_OK
                           ? strstr((char *)status.bytes, "VmHWM:")
                           : NULL;
    double bytes = peak != NULL ? 1024 * strtod(peak + strlen("VmHWM:"), NULL) : 0;
    free(path);
    lsw_buffer_free(&children);
    lsw_buffer_free(&status);
    return bytes;
}

static double bake_peak_bytes(const test_process *agent)
{
    EVENTUALLY(worker_peak_bytes(agent) == 0);
    test_process *bake = SPAWN("bake", "job.yaml", "-o", "out");
    double peak = 0;
    while (test_is_running(bake)) {
        peak = fmax(peak, worker_peak_bytes(agent));
        usleep(5000);
    }
    test_expect(test_finish(bake), 0, "");
    ck_assert_double_gt(peak, 0);
    return peak;
}

/* Without bounces there is no cache, whose size is stated apart. */
START_TEST(a_worker_stays_small)
{
    test_start_coordinator("");
    test_process *agent = test_start_agent("one", "");
    const char *plain = "bounces: 0\nsamples: 4\natlas_size: 256\n";
    write_hall(SEGMENTS, 10);
    write_job(32, plain);
    double base = bake_peak_bytes(agent);
    write_job(101, plain);
    double pages = bake_peak_bytes(agent);
    write_hall(240, 10);
    write_job(32, plain);
    double dense = bake_peak_bytes(agent);
    double each = (dense - base) / (BALL_TRIANGLES(240) - BALL_TRIANGLES(SEGMENTS));
    printf("a worker's peak: %.0f MiB, %.0f MiB with ten times the pages (target under 1.25x), "
           "%.0f bytes for each further triangle (target under 200)\n",
           base / 0x1p20, pages / 0x1p20, each);
    fflush(stdout);
    ck_assert_double_lt(each, 200);
    ck_assert_double_lt(pages, 1.25 * base);
}
END_TEST

TEST_SUITE(scaling_bench, solve_time_grows_gently, two_agents_do_twice_the_work,
           a_worker_stays_small)
