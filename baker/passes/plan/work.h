#ifndef LSW_BAKER_PASSES_PLAN_WORK_H
#define LSW_BAKER_PASSES_PLAN_WORK_H

/* The inside of a plan: how the scene is cut up, from which each pass plans its tasks. */

#include "baker/lighting/bounce/cache.h"
#include "baker/lighting/shadows/depths.h"
#include "baker/passes/plan/plan.h"
#include "baker/passes/plan/probes.h"
#include "baker/passes/plan/reflections.h"
#include "baker/passes/plan/tiles.h"
#include "baker/passes/task/pass_graph.h"

/** A run of one mapping's pieces. */
typedef struct lsw_tile_part {
    uint32_t mapping, tile;
    lsw_cut_run run;
} lsw_tile_part;

typedef LSW_LIST(uint32_t) lsw_indices;

/** The work of one gather task: a part of a large mapping, or all of several small ones. */
typedef struct lsw_tile {
    lsw_guid guid;
    uint32_t first_part, part_count;
    float texels;
    float border_length; /* of its charts, in texels */
    bool needed;         /* false if `only` wants neither it nor a neighbour */
    lsw_indices neighbours;
    lsw_indices lights;          /* the stationary ones that may reach it, of the world */
    lsw_indices edge_neighbours; /* the tiles whose shadow edges may be within its range */
    bool edges_needed;
} lsw_tile;

/** The mappings of one `tmap` channel. */
typedef struct lsw_bundle {
    LSW_LIST(uint32_t) mappings;
    uint32_t first_tile, tile_count;
    float texels;
    bool baked;
} lsw_bundle;

typedef struct lsw_stationary {
    uint32_t index;  /* in the world */
    lsw_light light; /* around the origin of the cuts */
    const char *name;
    lsw_light_view view;
    uint32_t bands; /* of its depth map's rows, a task each */
} lsw_stationary;

/** The receivers that share a bounce cache. */
typedef struct lsw_cache_region {
    lsw_importon_sources sources;
    double sites; /* about */
    uint32_t link_tasks;
    bool needed;    /* false if `only` wants none of its tiles */
    bool of_volume; /* it serves probes, not tiles */
} lsw_cache_region;

typedef struct lsw_plan_work {
    const lsw_scene *scene;
    const lsw_layout *layout;
    const lsw_settings *settings;
    bool sketch;
    lsw_scene_params scene_params;
    LSW_LIST(lsw_cache_region) regions; /* none without bounces */
    uint32_t rays_per_site;
    lsw_cut_mapping *cuts; /* beside the layout's mappings */
    double cut_origin[3];
    lsw_box bounds; /* of all cuts */
    LSW_LIST(lsw_stationary) stationary;
    lsw_planned_probes probes;
    lsw_planned_reflections reflections;
    LSW_LIST(lsw_tile_part) parts;
    LSW_LIST(lsw_tile) tiles;
    LSW_LIST(lsw_bundle) bundles;
    lsw_pass_graph graph;
} lsw_plan_work;

/** The name of a tile's first mapping. */
static inline const char *lsw_tile_subject(const lsw_plan_work *work, const lsw_tile *tile)
{
    return work->layout->mappings.items[work->parts.items[tile->first_part].mapping].name;
}

/** A sketch pays no heed to the mappings that it leaves out. */
static inline bool lsw_plan_ignores(const lsw_plan *plan, uint32_t mapping)
{
    return plan->work->sketch && !plan->mappings[mapping].baked;
}

/** False if `only` left it out. */
static inline bool lsw_tile_is_baked(const lsw_plan *plan, const lsw_tile *tile)
{
    return plan->mappings[plan->work->parts.items[tile->first_part].mapping].baked;
}

/** In rays: what a texel costs beside its samples, to find its walls, shadows and horizons. */
#define LSW_TEXEL_COST 16.0F

/** In rays, of either shadow pass. No more than four stationary lights reach a texel. */
static inline double lsw_tile_shadow_cost(const lsw_tile *tile)
{
    return 6.0 * tile->texels * (double)LSW_MIN(tile->lights.count, 4);
}

/** Makes the regions, and names one in each run. The mappings must be cut and the probes laid out,
 * but not yet bundled. */
void lsw_plan_cache_regions(lsw_plan *plan);

/** Marks those of the needed tiles. */
void lsw_plan_needed_regions(lsw_plan_work *work);

/** Sorts the cut mappings into bundles and tiles, and finds each tile's lights and neighbours. */
void lsw_plan_bundle(lsw_plan *plan, float tile_texels, bool filtered);

/** From a place among the cuts to the same among the workers. */
static inline vec3s lsw_plan_to_worker_space(const lsw_plan_work *work, vec3s point)
{
    for (size_t axis = 0; axis < 3; axis++) {
        point.raw[axis] += (float)(work->cut_origin[axis] - work->scene_params.origin[axis]);
    }
    return point;
}

/** Sends the world and the charts, and names the world in the plan. */
lsw_status lsw_plan_upload(lsw_plan *plan, lsw_job *job, lsw_error *error);

#endif
