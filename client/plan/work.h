#ifndef LSW_CLIENT_PLAN_WORK_H
#define LSW_CLIENT_PLAN_WORK_H

/* The inside of a plan: what lsw_plan_make decides, and lsw_plan_add_to_job turns into tasks. */

#include "client/plan/plan.h"
#include "client/plan/tiles.h"
#include "protocol/passes/order.h"

/** A run of one mapping's pieces. */
typedef struct lsw_tile_part {
    uint32_t mapping, tile;
    lsw_cut_run run;
} lsw_tile_part;

/** The work of one gather task: a part of a large mapping, or all of several small ones. */
typedef struct lsw_tile {
    lsw_guid guid;
    uint32_t first_part, part_count;
    float texels;
    bool needed; /* false if `only` wants neither it nor a neighbour */
    LSW_LIST(uint32_t) neighbours;
} lsw_tile;

/** The mappings of one `tmap` channel. */
typedef struct lsw_bundle {
    LSW_LIST(uint32_t) mappings;
    uint32_t first_tile, tile_count;
    float texels;
    bool baked;
} lsw_bundle;

typedef struct lsw_plan_work {
    const lsw_scene *scene;
    const lsw_layout *layout;
    const lsw_settings *settings;
    lsw_order common; /* what all tasks share */
    uint32_t link_tasks;
    lsw_cut_mapping *cuts; /* beside the layout's mappings */
    LSW_LIST(lsw_tile_part) parts;
    LSW_LIST(lsw_tile) tiles;
    LSW_LIST(lsw_bundle) bundles;
} lsw_plan_work;

/** Sorts the cut mappings into bundles and tiles, and finds each tile's neighbours if `linked`. */
void lsw_plan_bundle(lsw_plan *plan, float tile_texels, bool linked);

/** Sends the world and the charts, and names the world in the plan. */
lsw_status lsw_plan_upload(lsw_plan *plan, lsw_job *job, lsw_error *error);

#endif
