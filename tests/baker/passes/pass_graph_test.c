/* What must hold of the graph, whichever passes the table has. */

#include "baker/passes/passes.h"
#include "baker/passes/plan/work.h"
#include "common/hash.h"
#include "tests/baker/output/fixture.h"

#define EVERYTHING                                                                                 \
    "outputs: [direction, ao, probes, reflections]\ntexels_per_meter: 40\ndepth_map_cell: 0.003\n" \
    "export: {three: {format: bc6h}, godot: {format: astc}}\natlas_size: 128\n"                    \
    "lights: {Sun: {type: sun, direction: [0.3, -1, 0.2], intensity: 9, mobility: stationary},\n"  \
    "  Moon: {type: sun, direction: [0, -1, 0.5], intensity: 1}}\nprobe_spacing: 2\n"

static lsw_buffer task_bytes(const lsw_pass_graph *graph, const lsw_graph_task *task)
{
    lsw_buffer bytes = {0};
    lsw_scene_params_put(&bytes, (lsw_scene_params){0});
    lsw_put_bytes(&bytes, graph->params.bytes + task->params.first, task->params.count);
    return bytes;
}

/* What the worker reads, written again, is what the planner wrote; and no shorter run is a task. */
static void check_params(const lsw_pass_graph *graph, const lsw_graph_task *task, uint64_t seed)
{
    lsw_error error;
    lsw_buffer bytes = task_bytes(graph, task);
    lsw_task_params params;
    ASSERT_OK(lsw_task_params_read(lsw_passes, bytes.bytes, bytes.size, &params, &error));
    ck_assert_ptr_eq(params.pass, task->pass);
    lsw_buffer again = {0};
    lsw_scene_params_put(&again, params.scene);
    lsw_pass_params_put(&again, params.pass, &params.inputs, &params.outputs, params.own);
    ck_assert(again.size == bytes.size && memcmp(again.bytes, bytes.bytes, bytes.size) == 0);
    lsw_task_params_free(&params);
    ASSERT_FAILS(
        lsw_task_params_read(lsw_passes, bytes.bytes, lsw_mix(seed) % bytes.size, &params, &error),
        LSW_E_CORRUPT, "a lighting task's parameters");
    lsw_task_params_free(&params);
    lsw_buffer_free(&again);
    lsw_buffer_free(&bytes);
}

static bool inputs_exist(const lsw_pass_graph *graph, const lsw_graph_task *task,
                         const json_t *written)
{
    for (size_t i = 0; i < task->inputs.count; i++) {
        const lsw_channel_ref *input = &graph->inputs.items[task->inputs.first + i];
        if (input->scope == LSW_CHANNEL_JOB &&
            json_object_get(written, lsw_channel_format(input->name).text) == NULL) {
            return false;
        }
    }
    return true;
}

/* Runs the tasks as a farm would, and returns the channels that they wrote. */
static json_t *simulate(const lsw_pass_graph *graph)
{
    json_t *written = json_object();
    bool *done = lsw_alloc(graph->tasks.count, sizeof *done);
    for (bool moved = true; moved;) {
        moved = false;
        for (size_t at = 0; at < graph->tasks.count; at++) {
            const lsw_graph_task *task = &graph->tasks.items[at];
            if (done[at] || !inputs_exist(graph, task, written)) {
                continue;
            }
            done[at] = moved = true;
            for (size_t i = 0; i < task->outputs.count; i++) {
                lsw_channel_text name =
                    lsw_channel_format(graph->outputs.items[task->outputs.first + i]);
                ck_assert_msg(json_object_get(written, name.text) == NULL, "%s is written twice",
                              name.text);
                json_object_set_new(written, name.text, json_string(task->pass->name));
            }
        }
    }
    for (size_t at = 0; at < graph->tasks.count; at++) {
        ck_assert_msg(done[at], "a %s task waits for ever", graph->tasks.items[at].pass->name);
    }
    free(done);
    return written;
}

static void check_graph(const lsw_pass_graph *graph)
{
    json_t *unread = simulate(graph);
    for (size_t i = 0; i < graph->inputs.count; i++) {
        json_object_del(unread, lsw_channel_format(graph->inputs.items[i].name).text);
    }
    for (void *at = json_object_iter(unread); at != NULL; at = json_object_iter_next(unread, at)) {
        const char *extension = strrchr(json_object_iter_key(at), '.');
        ck_assert_msg(strstr(".tmap .png .blocks .doms .prob .refl", extension) != NULL,
                      "nothing reads a %s channel of the %s pass", extension,
                      json_string_value(json_object_iter_value(at)));
    }
    json_decref(unread);
    for (size_t at = 0; at < graph->tasks.count; at++) {
        check_params(graph, &graph->tasks.items[at], at);
    }
}

/* A painted bake has let go of its graph, so this plans it again. */
static void check_plan_like(test_painted *bake)
{
    bool *baked = lsw_alloc(bake->layout.mappings.count, sizeof *baked);
    for (size_t i = 0; i < bake->layout.mappings.count; i++) {
        baked[i] = bake->plan.mappings[i].baked;
    }
    lsw_error error;
    lsw_plan plan;
    ASSERT_OK(lsw_plan_make(&bake->scene, &bake->layout, &bake->settings, baked, &plan, &error));
    check_graph(&plan.work->graph);
    lsw_plan_free(&plan);
    ASSERT_OK(
        lsw_plan_make_sketch(&bake->scene, &bake->layout, &bake->settings, baked, &plan, &error));
    check_graph(&plan.work->graph);
    lsw_plan_free(&plan);
    free(baked);
}

START_TEST(every_task_can_run_and_every_result_is_used)
{
    static const char *const jobs[] = {EVERYTHING, EVERYTHING "bounces: 0\n",
                                       EVERYTHING "denoise: false\n", "texels_per_meter: 2\n",
                                       "texels_per_meter: 30\nsamples: 4096\n"};
    for (size_t i = 0; i < 2 * LSW_COUNT(jobs); i++) {
        test_write_tiles(3, jobs[i / 2]);
        test_painted *bake = test_paint("job.yaml", i % 2 == 0 ? NULL : "*1");
        check_plan_like(bake);
        test_painted_free(bake);
    }
}
END_TEST

START_TEST(a_sketch_spends_nothing_on_what_it_leaves_out)
{
    test_write_tiles(3, "texels_per_meter: 8\n");
    test_painted *bake = test_paint("job.yaml", NULL);
    const bool middle[] = {false, true, false};
    for (int sketch = 0; sketch < 2; sketch++) {
        lsw_error error;
        lsw_plan plan;
        ASSERT_OK((sketch ? lsw_plan_make_sketch : lsw_plan_make)(
            &bake->scene, &bake->layout, &bake->settings, middle, &plan, &error));
        ck_assert_uint_eq(lsw_plan_task_count(&plan, &lsw_gather_pass) > 1, !sketch);
        ck_assert_uint_eq(plan.work->regions.items->sources.count, sketch ? 1 : 3);
        lsw_plan_free(&plan);
    }
    test_painted_free(bake);
}
END_TEST

/* Gives the number of the pass's tasks, and their greatest cost against their mean. */
static size_t count_tasks(const char *keys, const lsw_pass *pass, double *unevenness)
{
    test_write_tiles(1, keys);
    test_painted *bake = test_paint("job.yaml", NULL);
    lsw_error error;
    lsw_plan plan;
    ASSERT_OK(lsw_plan_make(&bake->scene, &bake->layout, &bake->settings, NULL, &plan, &error));
    size_t count = lsw_plan_task_count(&plan, pass);
    double sum = 0, most = 0;
    for (size_t i = 0; i < plan.work->graph.tasks.count; i++) {
        const lsw_graph_task *task = &plan.work->graph.tasks.items[i];
        sum += task->pass == pass ? task->cost : 0;
        most = fmax(most, task->pass == pass ? task->cost : 0);
    }
    *unevenness = most * (double)count / sum;
    lsw_plan_free(&plan);
    test_painted_free(bake);
    return count;
}

START_TEST(tasks_cost_alike_and_take_fewer_texels_at_more_samples)
{
    const lsw_pass *const passes[] = {&lsw_gather_pass, &lsw_filter_pass, NULL};
    for (size_t i = 0; passes[i] != NULL; i++) {
        double rough = 0, fine = 0;
        size_t few = count_tasks("texels_per_meter: 180\nsamples: 4\n", passes[i], &rough);
        size_t many = count_tasks("texels_per_meter: 180\nsamples: 128\n", passes[i], &fine);
        ck_assert_uint_ge(few, 3);
        ck_assert_uint_gt(many, few);
        ck_assert_double_lt(fmax(rough, fine), 1.5);
    }
}
END_TEST

static void plan_mixed_ports(const lsw_plan *plan, lsw_task_builder *builder)
{
    (void)plan;
    const char *const names[] = {"odd", "even", "odd", "last", "even", "odd"};
    for (uint32_t i = 0; i < LSW_COUNT(names); i++) {
        lsw_task_builder_input(builder, names[i], (lsw_channel_name){.version = i + 1});
    }
    lsw_task_builder_add(builder, "mixed", 1, NULL);
    lsw_task_builder_add(builder, "bare", 1, NULL);
}

START_TEST(inputs_keep_their_names_and_order_however_they_are_interleaved)
{
    static const lsw_pass mixed = {"mixed", .plan = plan_mixed_ports};
    lsw_error error;
    lsw_pass_graph graph = {0};
    lsw_pass_graph_add_pass(&graph, &mixed, NULL);
    ck_assert(lsw_pass_graph_count(&graph, &mixed) == 2 && graph.tasks.items[1].inputs.count == 0);
    lsw_buffer bytes = task_bytes(&graph, &graph.tasks.items[0]);
    lsw_task_params params;
    ASSERT_OK(lsw_task_params_read((const lsw_pass *[]){&mixed, NULL}, bytes.bytes, bytes.size,
                                   &params, &error));
    lsw_buffer found = {0};
    const lsw_channel_ref *input = graph.inputs.items;
    for (size_t port = 0; port < params.inputs.count; port++) {
        lsw_buffer_print(&found, " %s:", params.inputs.items[port].name);
        for (uint32_t i = 0; i < params.inputs.items[port].count; i++, input++) {
            lsw_buffer_print(&found, "%u", input->name.version);
        }
    }
    ck_assert_str_eq((const char *)found.bytes, " odd:136 even:25 last:4");
    lsw_task_params_free(&params);
    ASSERT_FAILS(lsw_task_params_read(lsw_passes, bytes.bytes, bytes.size, &params, &error),
                 LSW_E_CORRUPT, "is unknown");
    lsw_task_params_free(&params);
    lsw_buffer_free(&found);
    lsw_buffer_free(&bytes);
    lsw_pass_graph_free(&graph);
}
END_TEST

TEST_SUITE(pass_graph_test, every_task_can_run_and_every_result_is_used,
           a_sketch_spends_nothing_on_what_it_leaves_out,
           tasks_cost_alike_and_take_fewer_texels_at_more_samples,
           inputs_keep_their_names_and_order_however_they_are_interleaved)
