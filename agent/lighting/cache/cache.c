#include "agent/lighting/cache/cache.h"

/* A cell is even while its brightest node is within this factor of its darkest. */
static const float EVEN_RATIO = 3;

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
    bool suspect = darkest < cache->solution.typical * 0.02F && summary.brightest > 0;
    if (summary.brightest > EVEN_RATIO * darkest || suspect || summary.brightest == 0) {
        summary.brightest = INFINITY;
    }
    return summary;
}

lsw_status lsw_cache_adopt(const lsw_cells *cells, lsw_solution *solution, lsw_cache *cache,
                           lsw_error *error)
{
    *cache = (lsw_cache){cells, *solution, lsw_alloc(cells->count + 1, sizeof(lsw_cell_summary))};
    cache->summaries[cells->count].brightest = INFINITY;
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

void lsw_cache_read(const lsw_cache *cache, lsw_rays *rays, const lsw_ray *batch,
                    const lsw_hit *hits, size_t count, float nearest, float harmless,
                    const lsw_cached **known)
{
    uint32_t found[LSW_RAY_BATCH];
    lsw_cells_find(cache->cells, batch, hits, count, nearest, found);
    for (size_t i = 0; i < count; i++) {
        /* The summary after the last is never trusted, and stands for no cell. */
        const lsw_cell_summary *summary = &cache->summaries[LSW_MIN(found[i], cache->cells->count)];
        bool trusted = summary->brightest <= harmless;
        const lsw_cached *const choices[2] = {NULL, &summary->mean};
        known[i] = choices[trusted];
        found[i] |= -(uint32_t)trusted;
    }
    lsw_cells_reach(cache->cells, rays, batch, hits, count, found);
    for (size_t i = 0; i < count; i++) {
        if (found[i] != LSW_NONE) {
            known[i] = &cache->solution.values.items[cache->solution.value_of.items[found[i]]];
            __builtin_prefetch(known[i]);
        }
    }
}
