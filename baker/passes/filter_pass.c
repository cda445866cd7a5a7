/* Denoises a group of tiles, with the help of the tiles near them in the world. */

#include "baker/lighting/denoise/denoise.h"
#include "baker/passes/channels.h"
#include "baker/passes/plan/filter_groups.h"
#include "baker/passes/task/pass_task.h"

static const char TILES[] = "tiles";
static const char NEIGHBOURS[] = "neighbours";
static const char FILTERED[] = "filtered";

typedef struct filter_params {
    bool keep_unfiltered; /* for Open Image Denoise, in the finish pass */
} filter_params;

static void transfer_params(lsw_param_stream *stream, void *own)
{
    filter_params *params = own;
    lsw_param_bool(stream, &params->keep_unfiltered, "keep_unfiltered");
}

static void plan_group(const lsw_plan_work *work, const lsw_filter_group *group,
                       lsw_task_builder *builder)
{
    const lsw_tile *tiles = work->tiles.items;
    double cost = 0;
    for (size_t i = 0; i < group->tiles.count; i++) {
        const lsw_tile *tile = &tiles[group->tiles.items[i]];
        lsw_task_builder_input(builder, TILES, lsw_gathered_channel(tile));
        lsw_task_builder_output(builder, FILTERED, lsw_filtered_channel(tile));
        cost += lsw_tile_filter_cost(tile);
    }
    for (size_t i = 0; i < group->neighbours.count; i++) {
        const lsw_tile *neighbour = &tiles[group->neighbours.items[i]];
        lsw_task_builder_input(builder, NEIGHBOURS, lsw_gathered_channel(neighbour));
        cost += lsw_tile_reading_cost(neighbour);
    }
    filter_params params = {work->settings->denoise == LSW_DENOISE_OIDN};
    lsw_task_builder_add(builder, lsw_tile_subject(work, &tiles[group->tiles.items[0]]), cost,
                         &params);
}

static void plan_tasks(const lsw_plan *plan, lsw_task_builder *builder)
{
    if (plan->work->settings->denoise == LSW_DENOISE_OFF) {
        return;
    }
    lsw_filter_groups groups = lsw_filter_groups_make(plan);
    for (size_t i = 0; i < groups.count; i++) {
        plan_group(plan->work, &groups.items[i], builder);
    }
    lsw_filter_groups_free(&groups);
}

static void get_sheets(lsw_reader *reader, void *sheets)
{
    lsw_sheets_get(reader, sheets);
}

static lsw_status run_task(lsw_pass_task *task, const void *own)
{
    const filter_params *params = own;
    lsw_input_channels tiles = lsw_pass_task_inputs(task, TILES);
    size_t *starts = lsw_alloc(tiles.count + 1, sizeof *starts); /* of each tile's sheets */
    lsw_sheets sheets = {0};
    lsw_status status = LSW_OK;
    for (size_t i = 0; status == LSW_OK && i < tiles.count; i++) {
        status = lsw_pass_task_read_channel(task, tiles.items[i], get_sheets, &sheets);
        starts[i + 1] = sheets.count;
    }
    if (status == LSW_OK) {
        status = lsw_pass_task_read_each(task, NEIGHBOURS, get_sheets, &sheets);
    }
    lsw_task_progress(task->handle, 0);
    if (status == LSW_OK) {
        lsw_denoise_sheets(&sheets, starts[tiles.count], params->keep_unfiltered);
    }
    for (size_t i = 0; status == LSW_OK && i < tiles.count; i++) {
        lsw_buffer bytes = {0};
        lsw_sheets_put(&bytes,
                       &(lsw_sheets){sheets.items + starts[i], starts[i + 1] - starts[i], 0});
        status = lsw_pass_task_write_nth(task, FILTERED, i, &bytes);
    }
    lsw_sheets_free(&sheets);
    free(starts);
    return status;
}

const lsw_pass lsw_filter_pass = {"filter", sizeof(filter_params), transfer_params, plan_tasks,
                                  run_task};
