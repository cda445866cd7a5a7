/* Turns the tiles of a bundle into finished mappings: padded, with their seams mended, in a `tmap`.
 */

#include <time.h>

#include "baker/lighting/finish/oidn.h"
#include "baker/lighting/finish/seams.h"
#include "baker/lighting/finish/sides.h"
#include "baker/lighting/finish/thumbnail.h"
#include "baker/lighting/shadows/shadow_map.h"
#include "baker/passes/channels.h"
#include "baker/passes/task/pass_task.h"

static const char CHARTS[] = "charts";
static const char TEXELS[] = "texels";
static const char FIELDS[] = "fields";
static const char TMAP[] = "tmap";
static const char THUMBNAIL[] = "thumbnail";

typedef struct finish_params {
    uint32_t padding;
    bool oidn;
} finish_params;

static void transfer_params(lsw_param_stream *stream, void *own)
{
    finish_params *params = own;
    lsw_param_u32(stream, &params->padding, 0, 1024, "padding");
    lsw_param_bool(stream, &params->oidn, "oidn");
}

static void plan_bundle(const lsw_plan *plan, const lsw_bundle *bundle, lsw_task_builder *builder)
{
    const lsw_plan_work *work = plan->work;
    const lsw_settings *settings = work->settings;
    double cost = 0.4 * bundle->texels;
    for (size_t i = 0; i < bundle->mappings.count; i++) {
        uint32_t mapping = bundle->mappings.items[i];
        lsw_task_builder_persistent_input(builder, CHARTS, plan->mappings[mapping].charts);
        /* For the seams, where the border is not a hard edge. */
        cost += 2.6 * work->cuts[mapping].border_length;
    }
    const lsw_tile *tiles = &work->tiles.items[bundle->first_tile];
    for (uint32_t i = 0; i < bundle->tile_count; i++) {
        lsw_task_builder_input(builder, TEXELS,
                               settings->denoise != LSW_DENOISE_OFF
                                   ? lsw_filtered_channel(&tiles[i])
                                   : lsw_gathered_channel(&tiles[i]));
    }
    for (uint32_t i = 0; i < bundle->tile_count; i++) {
        if (tiles[i].lights.count > 0) {
            lsw_task_builder_input(builder, FIELDS, lsw_field_channel(&tiles[i]));
        }
    }
    lsw_channel_name tmap = plan->mappings[bundle->mappings.items[0]].channel;
    lsw_task_builder_output(builder, TMAP, tmap);
    if (bundle->mappings.count == 1) {
        lsw_task_builder_output(builder, THUMBNAIL, lsw_pass_channel(tmap.guid, "png"));
    }
    finish_params params = {.padding = settings->padding,
                            .oidn = settings->denoise == LSW_DENOISE_OIDN};
    lsw_task_builder_add(builder, lsw_tile_subject(work, tiles), cost, &params);
}

static void plan_tasks(const lsw_plan *plan, lsw_task_builder *builder)
{
    for (size_t i = 0; i < plan->work->bundles.count; i++) {
        if (plan->work->bundles.items[i].baked) {
            plan_bundle(plan, &plan->work->bundles.items[i], builder);
        }
    }
}

static lsw_canvas paint(const lsw_charts *charts, const lsw_sheets *sheets, uint32_t group,
                        uint32_t padding, bool unfiltered)
{
    lsw_canvas canvas =
        lsw_canvas_make(sheets, charts->mapping, group, charts->width, charts->height, unfiltered);
    lsw_canvas_take_sides(&canvas);
    lsw_canvas_fill_buried(&canvas);
    lsw_canvas_pad(&canvas, padding);
    return canvas;
}

/* Free `canvas` even after a failure. */
static lsw_status finish_group(lsw_pass_task *task, const finish_params *params,
                               const lsw_sheets *sheets, uint32_t group, lsw_canvas *canvas)
{
    *canvas = paint(&task->charts, sheets, group, params->padding, false);
    if (params->oidn) {
        lsw_canvas noisy = paint(&task->charts, sheets, group, params->padding, true);
        lsw_status status = lsw_canvas_run_oidn(canvas, &noisy, &task->error);
        lsw_canvas_free(&noisy);
        LSW_TRY(status);
    }
    lsw_canvas_mend_seams(canvas, task->charts.texel_size);
    return LSW_OK;
}

/* Fills the lightmap, and leaves `sum` with the irradiance of all groups. Free both even after a
 * failure. */
static lsw_status finish_groups(lsw_pass_task *task, const finish_params *params,
                                const lsw_sheets *sheets, lsw_canvas *sum, lsw_lightmap *lightmap)
{
    lsw_layer_set layers = lsw_sheets_layers(sheets);
    LSW_TRY(finish_group(task, params, sheets, 0, sum));
    lsw_canvas_to_lightmap(sum, layers, 0, lightmap);
    vec3s *total = lsw_planes_irradiance(&sum->planes);
    lsw_status status = LSW_OK;
    for (uint32_t group = 1; status == LSW_OK && group < lsw_layer_set_groups(layers); group++) {
        lsw_canvas canvas;
        status = finish_group(task, params, sheets, group, &canvas);
        lsw_canvas_to_lightmap(&canvas, layers, group, lightmap);
        for (size_t i = 0; i < canvas.texels.count; i++) {
            total[i] = glms_vec3_add(total[i], lsw_planes_irradiance(&canvas.planes)[i]);
        }
        lsw_canvas_free(&canvas);
    }
    return status;
}

/* Takes the lights and the debug texel from the mapping's sheets. */
static void take_notes(lsw_sheets *sheets, const lsw_canvas *canvas, lsw_baked_mapping *mapping)
{
    for (size_t at = 0; at < sheets->count; at++) {
        lsw_sheet *sheet = &sheets->items[at];
        if (!lsw_guid_equal(sheet->mapping, mapping->guid)) {
            continue;
        }
        for (size_t i = 0; i < sheet->lights.count; i++) {
            LSW_PUSH(&mapping->lights, sheet->lights.items[i]);
        }
        uint32_t texel = sheet->debug != NULL
                             ? lsw_grid_find(&canvas->grid, sheet->debug->x, sheet->debug->y)
                             : LSW_NONE;
        if (mapping->debug == NULL && texel != LSW_NONE) {
            mapping->debug = sheet->debug;
            mapping->debug->value = lsw_planes_irradiance(&canvas->planes)[texel];
            sheet->debug = NULL;
        }
    }
    mapping->lights.count = lsw_sort_unique(mapping->lights.items, mapping->lights.count,
                                            sizeof(lsw_guid), lsw_guid_compare);
}

static lsw_status finish_mapping(lsw_pass_task *task, const finish_params *params,
                                 lsw_sheets *sheets, const lsw_fields *fields, lsw_buffer *tmap,
                                 lsw_buffer *thumbnail)
{
    struct timespec start, end;
    clock_gettime(CLOCK_MONOTONIC, &start);
    const lsw_charts *charts = &task->charts;
    lsw_baked_mapping mapping = {
        .guid = charts->mapping, .size_x = charts->width, .size_y = charts->height};
    lsw_canvas canvas;
    if (finish_groups(task, params, sheets, &canvas, &mapping.lightmap) != LSW_OK) {
        lsw_baked_mapping_free(&mapping);
        lsw_canvas_free(&canvas);
        return task->error.status;
    }
    take_notes(sheets, &canvas, &mapping);
    lsw_add_shadow_maps(fields, &canvas, params->padding, &mapping);
    clock_gettime(CLOCK_MONOTONIC, &end);
    mapping.execution_seconds =
        (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec) * 1e-9;
    lsw_tmap_put(tmap, &mapping);
    if (thumbnail != NULL) {
        lsw_canvas_thumbnail(&canvas, thumbnail);
    }
    lsw_baked_mapping_free(&mapping);
    lsw_canvas_free(&canvas);
    return LSW_OK;
}

static void get_sheets(lsw_reader *reader, void *sheets)
{
    lsw_sheets_get(reader, sheets);
}

static void get_fields(lsw_reader *reader, void *fields)
{
    lsw_fields_get(reader, fields);
}

static lsw_status run_task(lsw_pass_task *task, const void *own)
{
    lsw_input_channels charts = lsw_pass_task_inputs(task, CHARTS);
    bool pictured = lsw_pass_task_output_count(task, THUMBNAIL) > 0;
    lsw_sheets sheets = {0};
    lsw_fields fields = {0};
    lsw_buffer tmap = {0};
    lsw_buffer thumbnail = {0};
    lsw_status status = lsw_pass_task_read_each(task, TEXELS, get_sheets, &sheets);
    status = status == LSW_OK ? lsw_pass_task_read_each(task, FIELDS, get_fields, &fields) : status;
    lsw_tmap_begin(&tmap, (uint32_t)charts.count);
    for (size_t i = 0; status == LSW_OK && i < charts.count; i++) {
        lsw_task_progress(task->handle, (double)i / (double)charts.count);
        status = lsw_pass_task_need_charts(task, charts.items[i].name.guid);
        if (status == LSW_OK) {
            status = finish_mapping(task, own, &sheets, &fields, &tmap,
                                    pictured && i == 0 ? &thumbnail : NULL);
        }
    }
    lsw_sheets_free(&sheets);
    lsw_fields_free(&fields);
    status = status == LSW_OK ? lsw_pass_task_write(task, TMAP, &tmap) : status;
    status =
        status == LSW_OK && pictured ? lsw_pass_task_write(task, THUMBNAIL, &thumbnail) : status;
    lsw_buffer_free(&tmap);
    lsw_buffer_free(&thumbnail);
    return status;
}

const lsw_pass lsw_finish_pass = {"finish", sizeof(finish_params), transfer_params, plan_tasks,
                                  run_task};
