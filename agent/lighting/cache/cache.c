#include "agent/lighting/cache/cache.h"

#include "agent/lighting/tune.h"

static lsw_cell_summary summarise(const lsw_cache *cache, uint32_t cell)
{
    const uint32_t *starts = cache->cells->starts;
    float share = 1 / (float)(starts[cell + 1] - starts[cell]);
    lsw_cell_summary summary = {0};
    float darkest = INFINITY;
    for (uint32_t point = starts[cell]; point < starts[cell + 1]; point++) {
        const lsw_cached *value =
            &cache->solution.values.items[cache->solution.value_of.items[point]];
        for (size_t level = 0; level < LSW_CACHE_LEVELS; level++) {
            summary.mean.levels[level] =
                lsw_add_scaled(summary.mean.levels[level], value->levels[level], share);
        }
        darkest = lsw_minf(darkest, lsw_luminance(value->levels[0]));
        summary.brightest = lsw_maxf(summary.brightest, lsw_luminance(value->levels[0]));
    }
    /* A black cell may have only buried points, though a sliver of it is in the open. */
    bool suspect = darkest < cache->solution.typical * TUNE(DARK, 0.02) && summary.brightest > 0;
    if (summary.brightest > TUNE(EVEN, 3) * darkest || suspect || summary.brightest == 0) {
        summary.brightest = INFINITY;
    }
    return summary;
}

lsw_status lsw_cache_adopt(const lsw_cells *cells, lsw_solution *solution, lsw_cache *cache,
                           lsw_error *error)
{
    *cache = (lsw_cache){cells, *solution, lsw_alloc(cells->count, sizeof(lsw_cell_summary))};
    *solution = (lsw_solution){0};
    if (cache->solution.value_of.count != cells->point_count) {
        return lsw_error_set(error, LSW_E_CORRUPT, "the bounce cache has %zu points, not %u",
                             cache->solution.value_of.count, cells->point_count);
    }
    for (uint32_t cell = 0; cell < cells->count; cell++) {
        cache->summaries[cell] = summarise(cache, cell);
    }
    return LSW_OK;
}

void lsw_cache_free(lsw_cache *cache)
{
    lsw_solution_free(&cache->solution);
    free(cache->summaries);
}
