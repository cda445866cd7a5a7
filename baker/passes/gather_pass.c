/* Lights the texels of one tile. */

#include "baker/lighting/gather/gather.h"
#include "baker/lighting/texels/covers.h"
#include "baker/lighting/texels/walls.h"
#include "baker/passes/channels.h"
#include "baker/passes/tile_pieces.h"
#include "common/hash_table.h"

static const char CACHES[] = "caches";
static const char TEXELS[] = "texels";

typedef struct gather_params {
    lsw_tile_pieces pieces;
    lsw_indices caches; /* beside the pieces: which of the task's caches lights each */
    lsw_gather_options options;
} gather_params;

static void transfer_params(lsw_param_stream *stream, void *own)
{
    gather_params *params = own;
    lsw_gather_options *options = &params->options;
    LSW_PARAM_LIST(stream, &params->pieces, "pieces");
    LSW_PARAM_LIST(stream, &params->caches, "caches");
    lsw_param_require(stream, params->caches.count == params->pieces.count, "caches",
                      "has the wrong count");
    lsw_param_sampling(stream, &options->samples, &options->bounces, &options->seed);
    lsw_param_bool(stream, &options->filtered, "filtered");
    lsw_param_u32(stream, &options->layers, 0, lsw_layer_bit(LSW_LAYER_COUNT) - 1, "layers");
    lsw_param_float(stream, &options->ao_distance, "ao_distance");
    lsw_param_bool(stream, &options->debug, "debug");
    if (options->debug) {
        lsw_param_guid(stream, &options->debug_mapping, "debug_mapping");
        lsw_param_u32(stream, &options->debug_x, 0, UINT32_MAX, "debug_x");
        lsw_param_u32(stream, &options->debug_y, 0, UINT32_MAX, "debug_y");
    }
}

static lsw_gather_options options_for(const lsw_plan_work *work, const lsw_tile *tile)
{
    const lsw_settings *settings = work->settings;
    const lsw_layout *layout = work->layout;
    lsw_gather_options options = {
        .samples = settings->samples,
        .bounces = settings->bounces,
        .seed = settings->seed,
        .filtered = settings->denoise != LSW_DENOISE_OFF,
        .layers = settings->outputs.layers,
        .ao_distance =
            lsw_layer_set_has(settings->outputs.layers, LSW_LAYER_AO) ? settings->ao_distance : 0,
    };
    for (uint32_t i = 0; i < tile->part_count; i++) {
        uint32_t mapping = work->parts.items[tile->first_part + i].mapping;
        if (mapping == layout->debug_texel.mapping) {
            options.debug = true;
            options.debug_mapping = layout->mappings.items[mapping].guid;
            options.debug_x = layout->debug_texel.x;
            options.debug_y = layout->debug_texel.y;
        }
    }
    return options;
}

/* A tile of small, scattered mappings may lie in several regions. */
static lsw_indices plan_caches(const lsw_plan_work *work, const lsw_tile *tile,
                               lsw_task_builder *builder)
{
    lsw_indices caches = {0};
    lsw_hash_table numbers = {0};
    for (uint32_t i = 0; i < tile->part_count; i++) {
        uint32_t region = work->parts.items[tile->first_part + i].run.region;
        size_t known = numbers.count;
        LSW_PUSH(&caches, lsw_hash_table_number(&numbers, region));
        if (numbers.count > known && work->regions.count > 0) {
            lsw_task_builder_input(builder, CACHES, lsw_cache_channel(region));
        }
    }
    lsw_hash_table_free(&numbers);
    return caches;
}

static void plan_tasks(const lsw_plan *plan, lsw_task_builder *builder)
{
    const lsw_plan_work *work = plan->work;
    for (size_t i = 0; i < work->tiles.count; i++) {
        const lsw_tile *tile = &work->tiles.items[i];
        if (!tile->needed) {
            continue;
        }
        gather_params params = {.options = options_for(work, tile)};
        params.pieces = lsw_tile_pieces_plan(plan, tile, builder);
        params.caches = plan_caches(work, tile, builder);
        lsw_task_builder_output(builder, TEXELS, lsw_gathered_channel(tile));
        lsw_task_builder_add(builder, lsw_tile_subject(work, tile),
                             tile->texels * ((float)params.options.samples + LSW_TEXEL_COST),
                             &params);
        free(params.pieces.items);
        free(params.caches.items);
    }
}

typedef struct gather_progress {
    lsw_task *handle;
    size_t ranges_done, range_count;
} gather_progress;

static bool report(void *context, double done)
{
    const gather_progress *at = context;
    return lsw_task_progress(at->handle,
                             ((double)at->ranges_done + done) / (double)at->range_count);
}

static lsw_status run_task(lsw_pass_task *task, const void *own)
{
    const gather_params *params = own;
    const lsw_job_context *job = task->job;
    LSW_TRY(lsw_pass_task_need_scene(task));
    for (size_t i = 0; i < job->warnings.count; i++) {
        lsw_task_message(task->handle, LSW_LEVEL_WARNING, "%s", job->warnings.items[i]);
    }
    gather_progress at = {task->handle, 0, params->pieces.count};
    lsw_gather gather = {&params->options, &task->rays, job->baked_lights, &job->all_lights, NULL,
                         report,           &at};
    lsw_sheets sheets = {0};
    lsw_status status = LSW_OK;
    for (; status == LSW_OK && at.ranges_done < at.range_count; at.ranges_done++) {
        lsw_raster raster = {0};
        status = lsw_pass_task_need_cache(task, CACHES, params->caches.items[at.ranges_done], true,
                                          &gather.cache);
        if (status == LSW_OK) {
            status = lsw_tile_pieces_draw(task, &params->pieces, at.ranges_done, &raster);
        }
        if (status == LSW_OK) {
            lsw_raster_find_walls(&task->rays, &raster);
            lsw_raster_find_covers(&task->rays, &raster);
            lsw_sheet sheet;
            lsw_gather_sheet(&gather, &raster, &sheet);
            sheet.coarse_lod = task->rays.geometry->viewer_lod;
            LSW_PUSH(&sheets, sheet);
        }
        lsw_raster_free(&raster);
    }
    if (status == LSW_OK) {
        lsw_buffer bytes = {0};
        lsw_sheets_put(&bytes, &sheets);
        status = lsw_pass_task_write(task, TEXELS, &bytes);
    }
    lsw_sheets_free(&sheets);
    return status;
}

const lsw_pass lsw_gather_pass = {"gather", sizeof(gather_params), transfer_params, plan_tasks,
                                  run_task};
