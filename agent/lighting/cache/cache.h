#ifndef LSW_AGENT_LIGHTING_CACHE_CACHE_H
#define LSW_AGENT_LIGHTING_CACHE_CACHE_H

/* Reading the solved cache at a ray's hit. */

#include "agent/lighting/cache/solve.h"

typedef struct lsw_cell_summary {
    lsw_cached mean;
    float brightest; /* INFINITY if its nodes differ, so that the mean is never enough */
} lsw_cell_summary;

typedef struct lsw_cache {
    const lsw_cells *cells;
    lsw_solution solution;
    lsw_cell_summary *summaries;
} lsw_cache;

/** Takes over `solution`. Free `cache` even after a failure. */
lsw_status lsw_cache_adopt(const lsw_cells *cells, lsw_solution *solution, lsw_cache *cache,
                           lsw_error *error);
void lsw_cache_free(lsw_cache *cache);

/** The irradiance at a hit, or NULL if the cache does not know it. A cell that is even, and no
 * brighter than `harmless`, is taken on trust; any other costs a ray, so a leak cannot matter. */
static inline const lsw_cached *lsw_cache_read(const lsw_cache *cache, lsw_rays *rays, vec3s origin,
                                               vec3s direction, const lsw_hit *hit, float harmless)
{
    uint32_t cell =
        lsw_cells_find(cache->cells, lsw_add_scaled(origin, direction, hit->distance), hit);
    if (cell == LSW_NONE) {
        return NULL;
    }
    if (cache->summaries[cell].brightest <= harmless) {
        return &cache->summaries[cell].mean;
    }
    uint32_t point = lsw_cells_reach(cache->cells, rays, cell, origin, direction, hit->distance);
    return point != LSW_NONE ? &cache->solution.values.items[cache->solution.value_of.items[point]]
                             : NULL;
}

#endif
