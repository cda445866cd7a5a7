/* `bake` with its private farm. */

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/print.h"
#include "tests/client/fixture.h"
#include "tests/support/scene_builder.h"

#define BAKE(...) RUN("bake", "job.yaml", "-o", "out", __VA_ARGS__)

static uint64_t stat_of(test_process *bake, const char *name)
{
    return lsw_json_count(json_object_get(answer_of(test_expect(bake, 0, "")), "stats"), name);
}

/* `script` gives it a terminal, so its progress bar tells when the work is under way. */
static test_process *start_endless_bake_on_a_terminal(void)
{
    setenv("TERM", "xterm", 1);
    setenv("SHELL", "/bin/sh", 1);
    const char *line = "echo pid $$; exec \"$LIGHTSWARM_PROGRAM\" bake job.yaml -o out --threads 1 "
                       "--samples 65536 --texels-per-meter 64";
    return test_spawn((const char *const[]){"script", "-qefc", line, "/dev/null", NULL});
}

START_TEST(a_bake_writes_its_folder_and_the_next_is_all_cached)
{
    write_small_job();
    test_process *first = RUN_OK("bake", "job.yaml", "-o", "my out");
    ASSERT_CONTAINS(first->out, "Baked 2 mappings on 1 page");
    ASSERT_CONTAINS(first->err, "lightswarm view 'my out'\n");
    ck_assert_ptr_null(strchr(first->err, '\r'));
    ck_assert(access("my out/preview.png", R_OK) == 0 &&
              access(".home/lightswarm/store", R_OK) == 0);
    test_process *second = BAKE("--json");
    ck_assert(stat_of(second, "tasks") > 0 && stat_of(second, "rays") == 0);
    ck_assert_uint_eq(stat_of(second, "tasks_cached"), stat_of(second, "tasks"));
    ck_assert_uint_eq(stat_of(BAKE("--json", "--no-cache", "--threads", "1"), "tasks_cached"), 0);
    ck_assert(same_content("my out/lightmap_0.exr", "out/lightmap_0.exr"));
}
END_TEST

static unsigned long count_bodies(const char *condition)
{
    char *line = lsw_format("find store/bodies -type f %s | wc -l", condition);
    unsigned long count = strtoul(RUN_TOOL("sh", "-c", line)->out, NULL, 10);
    free(line);
    return count;
}

START_TEST(a_private_farm_keeps_one_copy_of_a_body_and_outlasts_its_damage)
{
    test_scene scene = test_scene_new();
    test_mesh mesh = {0};
    for (int row = 0; row < 40; row++) {
        for (int column = 0; column < 40; column++) {
            test_mesh_floor(&mesh, V3(0.2 * column, 0, 0.2 * row), 0.2F, 0.2F);
        }
    }
    test_add_object(&scene, "Tiles", &mesh, test_add_matte(&scene, lsw_grey(0.5F)));
    test_add_sun(&scene, "Sun", V3(0.6, -0.8, 0), 3);
    test_scene_write(&scene, "scene.glb");
    /* The mesh and its charts are large inputs, and the page to encode is a large output. */
    test_write("job.yaml", "scene: scene.glb\nsamples: 4\ntexels_per_meter: 16\n"
                           "export: {three: {format: bc6h}}\n");
    RUN_OK("bake", "job.yaml", "-o", "whole", "--store", "store", "--preview-width", "16");
    ck_assert_uint_gt(count_bodies(""), 2);
    ck_assert_uint_eq(count_bodies("-links 1") + count_bodies("-perm /077"), 0);

    /* As a power cut may leave them: of the right size, with other bytes. */
    ck_assert_int_eq(RUN_TOOL("sh", "-c", "shred -x -n 1 $(find store/bodies -type f)")->status, 0);
    RUN_OK("bake", "job.yaml", "-o", "out", "--store", "store", "--preview-width", "16",
           "--no-cache");
    ck_assert(same_content("whole/lightmap_0.exr", "out/lightmap_0.exr"));
}
END_TEST

START_TEST(bad_input_gets_one_line_and_status_2)
{
    write_small_job();
    test_write("broken.glb", "glTF but no more");
    test_write("file", "");
    expect_refusal(RUN("bake", "absent.glb", "-o", "out"), 2, "absent.glb");
    expect_refusal(RUN("bake", "broken.glb", "-o", "out"), 2, "broken.glb");
    expect_refusal(RUN("bake", "job.yaml", "-o", "file/out"), 2, "file");
    expect_refusal(BAKE("--quality", "best"), 2, "'best' is not preview, medium");
    expect_refusal(BAKE("--avoid-local"), 2, "--coordinator");
    rewrite_small_job("bounce: 2\n");
    expect_refusal(RUN("bake", "job.yaml", "-o", "out"), 2, "job.yaml:4:1: unknown key 'bounce'");
    rewrite_small_job("bounces: many\n");
    expect_refusal(RUN("bake", "job.yaml", "-o", "out"), 2, "job.yaml:4:10:");
    rewrite_small_job("meshes: {'*': {lightmap: false}}\n");
    expect_refusal(RUN("bake", "job.yaml", "-o", "out"), 2, "lightmap");
    test_write("job.yaml", "worker: resize\n");
    expect_refusal(RUN("bake", "job.yaml", "-o", "out"), 2, "name a farm");
    ck_assert_int_ne(access("out", F_OK), 0);
}
END_TEST

START_TEST(a_dry_run_reports_and_writes_no_output)
{
    write_small_job();
    rewrite_small_job("lights: {Moon: {scale: 2}}\n");
    test_process *report = test_expect(RUN("bake", "job.yaml", "--dry-run"), 0, "Moon");
    const char *const words[] = {"Floor", "Roof", "Sun", "Texels", "Worker memory"};
    for (size_t i = 0; i < LSW_COUNT(words); i++) {
        ASSERT_CONTAINS(report->out, words[i]);
    }
    json_t *answer = answer_of(BAKE("--dry-run", "--json"));
    ck_assert_uint_eq(json_array_size(json_object_get(answer, "materials")), 1);
    ck_assert_uint_ge(lsw_json_count(answer, "texels"), 16 * 16 + 8 * 8);
    ck_assert_uint_eq(json_array_size(json_object_get(answer, "warnings")), 1);
    test_expect(BAKE("--strict"), 1, "--strict");
    ck_assert_int_ne(access("out", F_OK), 0);
}
END_TEST

START_TEST(only_keeps_the_other_meshes)
{
    write_small_job();
    expect_refusal(BAKE("--only", "Roof"), 2, "out");
    RUN_OK("bake", "job.yaml", "-o", "out");
    rewrite_small_job("lights: {Sun: {scale: 2}}\n");
    RUN_OK("bake", "job.yaml", "-o", "whole");
    ASSERT_CONTAINS(test_expect(BAKE("--only", "R*"), 0, "")->out, "Baked 1 of 2 mappings");
    ck_assert(!same_content("whole/lightmap_0.exr", "out/lightmap_0.exr"));
    test_expect(BAKE("--only", "Floor"), 0, "");
    ck_assert(same_content("whole/lightmap_0.exr", "out/lightmap_0.exr"));
}
END_TEST

START_TEST(a_timeout_fails_and_keeps_the_earlier_output)
{
    write_small_job();
    RUN_OK("bake", "job.yaml", "-o", "out");
    const char *manifest = content_of("out/manifest.json");
    test_expect(BAKE(ENDLESS, "--timeout", "100ms", "--threads", "1"), 1, "time");
    ck_assert_str_eq(content_of("out/manifest.json"), manifest);
}
END_TEST

static pid_t wait_for_progress_bar(test_process *terminal)
{
    pid_t bake = (pid_t)strtol(test_wait_for(terminal, "pid "), NULL, 10);
    while (strstr(terminal->out, " tasks") == NULL) {
        ck_assert_msg(test_is_running(terminal), "no bar in: %s", terminal->out);
        usleep(2000);
    }
    return bake;
}

START_TEST(ctrl_c_leaves_no_process_and_no_folder)
{
    write_small_job();
    ck_assert_int_eq(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    test_process *terminal = start_endless_bake_on_a_terminal();
    kill(-wait_for_progress_bar(terminal), SIGINT);
    test_expect(terminal, 128 + SIGINT, "");
    ASSERT_CONTAINS(terminal->out, "is cancelled");
    ck_assert(waitpid(-1, NULL, WNOHANG) < 0 && errno == ECHILD);
    ck_assert_int_ne(access("out", F_OK), 0);
}
END_TEST

START_TEST(a_busy_store_is_waited_for_and_a_killed_bake_frees_it)
{
    write_small_job();
    ck_assert_int_eq(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    test_process *terminal = start_endless_bake_on_a_terminal();
    pid_t first = wait_for_progress_bar(terminal);
    test_process *impatient = SPAWN("bake", "job.yaml", "-o", "never");
    test_process *patient = SPAWN("bake", "job.yaml", "-o", "out");
    test_expect(BAKE("--timeout", "1ms"), 1, "timed out waiting for the private farm's store");
    test_wait_for(impatient, "waiting");
    test_wait_for(patient, "waiting");
    test_expect(test_stop(impatient, SIGINT), 128 + SIGINT, "");
    kill(first, SIGKILL);
    test_finish(terminal);
    test_expect(patient, 0, "");
    /* The killed bake's farm and worker are now this process's to reap; a survivor would hang it.
     */
    while (wait(NULL) > 0) {
    }
}
END_TEST

START_TEST(watch_bakes_each_save_and_outlasts_a_mistake)
{
    write_small_job();
    test_process *watch = SPAWN("bake", "job.yaml", "-o", "out", "--watch");
    test_wait_for(watch, "Sketched 2 mappings");
    test_wait_for(watch, "Baked 2 mappings");
    rewrite_small_job("lights: [\n");
    test_wait_for(watch, "job.yaml:");
    rewrite_small_job("lights: {Sun: {scale: 3}}\nlight_groups: {}\n");
    test_wait_for(watch, "Baked 2 mappings");
    RUN_OK("bake", "job.yaml", "-o", "direct", "--store", "other");
    ck_assert(same_content("direct/lightmap_0.exr", "out/lightmap_0.exr"));
    test_write("scene.glb", "cut short");
    test_wait_for(watch, "scene.glb");
    test_expect(test_stop(watch, SIGINT), 128 + SIGINT, "");
}
END_TEST

/* Three floors far apart, and a crate that stands at `crate_x`. */
static void save_yards(double crate_x, float lux, float crate_nits)
{
    test_scene scene = test_scene_new();
    test_id grey = test_add_matte(&scene, V3(0.5, 0.5, 0.5));
    const char *const names[] = {"West", "Middle", "East"};
    test_mesh mesh = {0};
    for (int i = 0; i < 3; i++) {
        test_mesh_floor(&mesh, V3(10 * i, 0, 0), 3, 3);
        test_add_object(&scene, names[i], &mesh, grey);
    }
    test_mesh_box(&mesh, V3(0, 0, 0), V3(1, 1, 1));
    test_id paint = test_add_material(
        &scene, (test_material){.color = V3(0.5, 0.5, 0.5), .emission = V3(crate_nits, 0, 0)});
    test_add_node(&scene, (test_node){"Crate", .mesh = test_add_mesh(&scene, &mesh, paint),
                                      .translation = {crate_x, 0, 0}});
    test_add_sun(&scene, "Sun", V3(0.3, -1, 0.2), lux);
    test_scene_write(&scene, "scene.new");
    ck_assert_int_eq(rename("scene.new", "scene.glb"), 0);
}

static void expect_sketch(test_process *watch, const char *share)
{
    const char *said = test_wait_for(watch, "Sketched ");
    ck_assert_msg(strncmp(said, share, strlen(share)) == 0, "sketched %s, not %s", said, share);
    test_wait_for(watch, "Baked 4 mappings");
}

START_TEST(watch_sketches_only_what_is_near_an_edit)
{
    save_yards(0, 1000, 0);
    rewrite_small_job("light_groups: {day: Sun}\n");
    test_process *watch = SPAWN("bake", "job.yaml", "-o", "out", "--watch");
    expect_sketch(watch, "4 mappings");
    save_yards(-1, 1000, 0);
    expect_sketch(watch, "2 of 4");
    /* The floor that it left loses a shadow. */
    save_yards(10, 1000, 0);
    expect_sketch(watch, "3 of 4");
    RUN_OK("bake", "job.yaml", "-o", "direct", "--store", "other");
    ck_assert(same_content("direct/lightmap_0.exr", "out/lightmap_0.exr"));
    ck_assert(same_content("direct/scene.glb", "out/scene.glb"));
    /* With nothing to keep, or with other light, all is sketched. */
    ck_assert_int_eq(rename("out", "moved away"), 0);
    save_yards(9, 1000, 0);
    expect_sketch(watch, "4 mappings");
    save_yards(10, 2000, 0);
    expect_sketch(watch, "4 mappings");
    save_yards(10, 2000, 50);
    expect_sketch(watch, "4 mappings");
    test_expect(test_stop(watch, SIGINT), 128 + SIGINT, "");
}
END_TEST

TEST_SUITE(bake_test, a_private_farm_keeps_one_copy_of_a_body_and_outlasts_its_damage,
           a_bake_writes_its_folder_and_the_next_is_all_cached,
           bad_input_gets_one_line_and_status_2, a_dry_run_reports_and_writes_no_output,
           only_keeps_the_other_meshes, a_timeout_fails_and_keeps_the_earlier_output,
           ctrl_c_leaves_no_process_and_no_folder,
           a_busy_store_is_waited_for_and_a_killed_bake_frees_it,
           watch_bakes_each_save_and_outlasts_a_mistake, watch_sketches_only_what_is_near_an_edit)
