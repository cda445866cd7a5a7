#ifndef LSW_BAKER_PASSES_PLAN_PLAN_H
#define LSW_BAKER_PASSES_PLAN_PLAN_H

/* Turns a scene and its layout into a job's inputs and tasks. The plan depends on the scene and
 * the settings, never on the farm. */

#include "baker/atlas/layout.h"
#include "protocol/lightswarm.h"

/** Beside each light of the world. */
typedef struct lsw_planned_light {
    int32_t shadow_channel; /* 0 to 3 for a stationary light, else -1 */
    float depth_bias;       /* of its depth map, the job channel v1.<light's GUID>.doms */
} lsw_planned_light;

/** Beside each mapping of the layout. */
typedef struct lsw_planned_mapping {
    bool baked; /* false if `only` left it out */
    lsw_channel_name
        channel; /* the tmap that will hold it, which neighbours in the list may share */
    lsw_channel_name charts; /* the persistent channel of its triangles and their texels */
    float shadow_range;      /* metres */
} lsw_planned_mapping;

typedef struct lsw_plan {
    lsw_channel_name world; /* for lsw_world_load; known once the plan is added to a job */
    lsw_planned_light *lights;
    lsw_planned_mapping *mappings;
    uint32_t probe_count; /* some of which may find no open space; 0 without probes */
    lsw_channel_name probes;
    uint32_t reflection_count;
    uint64_t texels, worker_memory_bytes; /* estimates */
    struct lsw_plan_work *work;
} lsw_plan;

/** All of lsw_plan_make, or of lsw_plan_make_sketch, but the passes' tasks. */
lsw_status lsw_plan_cut_scene(lsw_scene *scene, const lsw_layout *layout,
                              const lsw_settings *settings, const bool *only, bool sketch,
                              lsw_plan *plan, lsw_error *error);

struct lsw_pass;

/** How many tasks one of `lsw_passes` has in the plan. */
size_t lsw_plan_task_count(const lsw_plan *plan, const struct lsw_pass *pass);

/** Uploads the plan's inputs, and moves its tasks, to a job for the lighting worker. Then
 * frees its work. */
lsw_status lsw_plan_add_to_job(lsw_plan *plan, lsw_job *job, lsw_error *error);

/** Frees the tiles, charts and tasks. They grow with the texels, and collecting needs none.
 */
void lsw_plan_free_work(lsw_plan *plan);
void lsw_plan_free(lsw_plan *plan);

#endif
