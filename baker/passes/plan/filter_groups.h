#ifndef LSW_BAKER_PASSES_PLAN_FILTER_GROUPS_H
#define LSW_BAKER_PASSES_PLAN_FILTER_GROUPS_H

/* Tiles that lie together are filtered in one task. In a furnished room a lone tile has some thirty
 * neighbours, and reading them would cost more than filtering it. */

#include "baker/passes/plan/work.h"

/** Both lists are of tiles, ascending. */
typedef struct lsw_filter_group {
    lsw_indices tiles;
    lsw_indices neighbours; /* that are not in the group */
} lsw_filter_group;

typedef LSW_LIST(lsw_filter_group) lsw_filter_groups;

/** In rays, of a tile's own texels and the points on its seams. */
static inline float lsw_tile_filter_cost(const lsw_tile *tile)
{
    return 3 * (tile->texels + tile->border_length);
}

/** In rays, to a group that has it as a neighbour. */
static inline float lsw_tile_reading_cost(const lsw_tile *tile)
{
    return 0.6F * tile->texels;
}

/** Every baked tile is in one group. */
lsw_filter_groups lsw_filter_groups_make(const lsw_plan *plan);
void lsw_filter_groups_free(lsw_filter_groups *groups);

#endif
