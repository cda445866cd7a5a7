#include <string.h>

#include "baker/passes/plan/stationary.h"
#include "baker/records/charts.h"
#include "baker/scene/instancing.h"
#include "common/parallel.h"

enum {
    BYTES_PER_TRIANGLE = 200,
    BYTES_PER_CACHE_SITE = 160, /* at its largest, in the survey */
    BYTES_PER_TEXEL = 120,      /* of the mapping that is being finished */
    BYTES_PER_INSTANCE = 1000,
    BYTES_PER_TEXTURE = 4 << 20,
};

/* In rays, about 30 ms. A large farm ends a job evenly with such tiles, and handing one out costs a
 * fiftieth of that. But it needs enough texels for them to learn from each other. */
static const float TILE_COST = 0x1p16F;
static const float FEWEST_TILE_TEXELS = 512;
static const float MOST_TILE_TEXELS = 3072;

typedef struct cutting_all {
    lsw_cutting cutting;
    lsw_plan_work *work;
} cutting_all;

static void cut_one(void *context, size_t index)
{
    cutting_all *all = context;
    lsw_cut_mapping_make(&all->cutting, &all->work->layout->mappings.items[index],
                         &all->work->cuts[index]);
}

/* Any point of the scene keeps the floats of the plan small. */
static void first_vertex(const lsw_plan_work *work, double point[3])
{
    const lsw_world *world = &work->scene->world;
    const lsw_instance *instance = &world->instances[work->layout->mappings.items[0].instance];
    vec3s vertex =
        lsw_transform_vector(&instance->to_world, world->meshes[instance->mesh].positions[0]);
    for (size_t axis = 0; axis < 3; axis++) {
        point[axis] = instance->to_world.rows[axis][3] + vertex.raw[axis];
    }
}

static void frame_scene(lsw_plan_work *work)
{
    lsw_box bounds = {lsw_grey(0), lsw_grey(0)};
    for (size_t i = 0; i < work->layout->mappings.count; i++) {
        bounds.low = glms_vec3_minv(bounds.low, work->cuts[i].bounds.low);
        bounds.high = glms_vec3_maxv(bounds.high, work->cuts[i].bounds.high);
    }
    work->bounds = bounds;
    vec3s centre = glms_vec3_center(bounds.low, bounds.high);
    for (size_t axis = 0; axis < 3; axis++) {
        work->scene_params.origin[axis] = work->cut_origin[axis] + centre.raw[axis];
    }
}

static void estimate(lsw_plan *plan)
{
    const lsw_plan_work *work = plan->work;
    const lsw_world *world = &work->scene->world;
    float largest = 0;
    for (size_t i = 0; i < work->bundles.count; i++) {
        const lsw_bundle *bundle = &work->bundles.items[i];
        plan->texels += bundle->baked ? (uint64_t)bundle->texels : 0;
        largest = lsw_maxf(largest, bundle->texels);
    }
    double sites = 0;
    for (size_t i = 0; i < work->regions.count; i++) {
        sites = fmax(sites, work->regions.items[i].sites);
    }
    plan->worker_memory_bytes = (uint64_t)sites * BYTES_PER_CACHE_SITE +
                                (uint64_t)largest * BYTES_PER_TEXEL * lsw_group_count(world) +
                                (uint64_t)world->texture_count * BYTES_PER_TEXTURE;
    plan->worker_memory_bytes += lsw_flat_triangle_count(world) * BYTES_PER_TRIANGLE +
                                 (uint64_t)world->instance_count * BYTES_PER_INSTANCE;
}

lsw_status lsw_plan_cut_scene(lsw_scene *scene, const lsw_layout *layout,
                              const lsw_settings *settings, const bool *only, bool sketch,
                              lsw_plan *plan, lsw_error *error)
{
    size_t count = layout->mappings.count;
    *plan = (lsw_plan){.lights = lsw_alloc(scene->world.light_count, sizeof *plan->lights),
                       .mappings = lsw_alloc(count, sizeof *plan->mappings),
                       .work = lsw_alloc(1, sizeof *plan->work)};
    lsw_plan_work *work = plan->work;
    *work = (lsw_plan_work){.scene = scene,
                            .layout = layout,
                            .settings = settings,
                            .sketch = sketch,
                            .scene_params.max_albedo = settings->max_albedo,
                            .cuts = lsw_alloc(count, sizeof *work->cuts)};
    if (count == 0) {
        return lsw_error_set(error, LSW_E_INPUT, "%s has nothing to lightmap", settings->scene);
    }
    for (size_t i = 0; i < count; i++) {
        plan->mappings[i].baked = only == NULL || only[i];
    }

    float tile_texels = lsw_clampf(TILE_COST / ((float)settings->samples + LSW_TEXEL_COST),
                                   FEWEST_TILE_TEXELS, MOST_TILE_TEXELS);
    bool filtered = settings->denoise != LSW_DENOISE_OFF;
    cutting_all all = {{.world = &scene->world, .tile_texels = tile_texels, .borders = filtered},
                       work};
    first_vertex(work, work->cut_origin);
    memcpy(all.cutting.origin, work->cut_origin, sizeof work->cut_origin);
    lsw_parallel_for(0, count, cut_one, &all);
    for (size_t i = 0; i < count; i++) {
        plan->mappings[i].charts = lsw_charts_name(work->cuts[i].content);
    }
    frame_scene(work);
    LSW_TRY(lsw_plan_stationary(plan, scene, error));
    LSW_TRY(lsw_plan_probes(plan, error));
    LSW_TRY(lsw_plan_reflections(plan, scene, error));
    lsw_plan_cache_regions(plan);
    lsw_plan_bundle(plan, tile_texels, filtered);
    lsw_plan_needed_regions(work);
    estimate(plan);
    return LSW_OK;
}

size_t lsw_plan_task_count(const lsw_plan *plan, const lsw_pass *pass)
{
    return lsw_pass_graph_count(&plan->work->graph, pass);
}

lsw_status lsw_plan_add_to_job(lsw_plan *plan, lsw_job *job, lsw_error *error)
{
    LSW_TRY(lsw_plan_upload(plan, job, error));
    lsw_status status =
        lsw_pass_graph_submit(&plan->work->graph, plan->work->scene_params, job, error);
    lsw_plan_free_work(plan);
    return status;
}

void lsw_plan_free_work(lsw_plan *plan)
{
    lsw_plan_work *work = plan->work;
    if (work != NULL) {
        for (size_t i = 0; i < work->layout->mappings.count; i++) {
            lsw_cut_mapping_free(&work->cuts[i]);
        }
        for (size_t i = 0; i < work->tiles.count; i++) {
            free(work->tiles.items[i].neighbours.items);
            free(work->tiles.items[i].lights.items);
            free(work->tiles.items[i].edge_neighbours.items);
        }
        for (size_t i = 0; i < work->bundles.count; i++) {
            free(work->bundles.items[i].mappings.items);
        }
        for (size_t i = 0; i < work->regions.count; i++) {
            free(work->regions.items[i].sources.items);
        }
        free(work->regions.items);
        lsw_planned_probes_free(&work->probes);
        lsw_planned_reflections_free(&work->reflections);
        lsw_pass_graph_free(&work->graph);
        free(work->cuts);
        free(work->stationary.items);
        free(work->parts.items);
        free(work->tiles.items);
        free(work->bundles.items);
    }
    free(work);
    plan->work = NULL;
}

void lsw_plan_free(lsw_plan *plan)
{
    lsw_plan_free_work(plan);
    free(plan->lights);
    free(plan->mappings);
    *plan = (lsw_plan){0};
}
