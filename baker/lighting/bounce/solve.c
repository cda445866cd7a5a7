#include "baker/lighting/bounce/solve.h"

#include <string.h>

#include "common/lanes.h"
#include "common/parallel.h"

enum {
    MOST_BOUNCES = 256, /* ends the solve of a room that loses no light */
    TYPICAL_CELLS = 2048,
};

/* Light has faded once a bounce adds this share to the average cell. In the whitest room that is
 * allowed by default, nine times as much is still to come. */
static const double FADED = 2e-4;

/* A family is even while its brightest cell is within this factor of its darkest. */
static const float EVEN_RATIO = 4;

/* A receiver must be this many cell sizes from a cell to use it, and more by the cell's relative
 * error. Nearer, the cell would show as a blotch. */
static const float NEAR_SIZES = 0.15F;
static const float NEAR_SIZES_PER_ERROR = 0.5F;
static const float MOST_NEAR_SIZES = 3;

/* With fewer rays to a site than this, a bake is noisy enough to hide some of that error. */
static const float SMOOTH_RAYS = 6;

typedef int32_t solve_weights __attribute__((vector_size(4 * sizeof(int32_t))));

typedef struct share_solving {
    const lsw_cache_links *links;
    uint32_t first_cell;
    double growth; /* the sum of what the last bounce added to each cell, as a share of it */
    uint32_t lit_count;
} share_solving;

typedef struct cache_solving {
    share_solving *shares;
    uint32_t group;  /* light groups are solved in turn, each until it has faded */
    uint32_t bounce; /* the reflections that light may have in this round */
    /* The irradiance after this round, and after each one before, as far back as links reach. */
    lsw_lanes *rounds[UINT8_MAX + 1];
} cache_solving;

/* Returns the most reflections of any link, or LSW_NONE if the shares are not this cache's. */
static uint32_t check_links(const lsw_cache_links *shares, size_t share_count,
                            const lsw_bounce_cache *cache)
{
    size_t cell_count = cache->cells.cells.count;
    uint32_t longest = 1;
    size_t linked_count = 0;
    for (const lsw_cache_links *share = shares; share != shares + share_count; share++) {
        linked_count += share->cells.count;
        if (share->light.count != share->cells.count * cache->group_count) {
            return LSW_NONE;
        }
        for (size_t i = 0; i < share->links.count; i++) {
            const lsw_cell_link *link = &share->links.items[i];
            longest = LSW_MAX(longest, link->cell < cell_count && link->reflections > 0
                                           ? link->reflections
                                           : LSW_NONE);
        }
    }
    return linked_count == cell_count ? longest : LSW_NONE;
}

static inline lsw_lanes light_over(const cache_solving *state, const lsw_cell_link *link)
{
    int32_t bytes = 0; /* the weights, and the reflections after them */
    memcpy(&bytes, (const uint8_t *)link + offsetof(lsw_cell_link, weight), sizeof bytes);
    solve_weights weights = bytes & (solve_weights){0xFF, 0xFF00, 0xFF0000, 0};
    return __builtin_convertvector(weights, lsw_lanes) *
           state->rounds[link->reflections][link->cell];
}

static vec3s sum_links(const cache_solving *state, const lsw_cache_links *links, size_t first,
                       size_t end)
{
    lsw_lanes sums[2] = {{0}, {0}}; /* two, so that one need not wait for the other */
    for (; first + 1 < end; first += 2) {
        sums[0] += light_over(state, &links->links.items[first]);
        sums[1] += light_over(state, &links->links.items[first + 1]);
    }
    if (first < end) {
        sums[0] += light_over(state, &links->links.items[first]);
    }
    /* The weights were left where they lay in their word. */
    return lsw_lanes_color((sums[0] + sums[1]) * (lsw_lanes){1, 0x1p-8F, 0x1p-16F, 0});
}

static void bounce_share(void *context, size_t index)
{
    const cache_solving *state = context;
    share_solving *share = &state->shares[index];
    const lsw_cache_links *links = share->links;
    size_t link = 0;
    size_t source = 0;
    double growth = 0;
    uint32_t lit_count = 0;
    for (size_t i = 0; i < links->cells.count; i++) {
        const lsw_linked_cell *cell = &links->cells.items[i];
        vec3s sum = state->bounce > 0 ? sum_links(state, links, link, link + cell->link_count)
                                      : lsw_grey(0);
        link += cell->link_count;
        sum = glms_vec3_divs(sum, UINT8_MAX * (float)LSW_MAX(cell->ray_count, 1));
        for (size_t end = source + cell->source_count; source < end; source++) {
            const lsw_cell_source *own = &links->sources.items[source];
            sum =
                lsw_add_scaled(sum, own->irradiance,
                               (own->reflections <= state->bounce) & (own->group == state->group));
        }
        state->rounds[0][share->first_cell + i] = lsw_lanes_of(sum);
        float now = glms_vec3_max(sum);
        if (now > 0) {
            growth +=
                1 - glms_vec3_max(lsw_lanes_color(state->rounds[1][share->first_cell + i])) / now;
            lit_count++;
        }
    }
    share->growth = growth;
    share->lit_count = lit_count;
}

static bool has_faded(const share_solving *shares, size_t share_count)
{
    double growth = 0;
    double lit_count = 0;
    for (size_t i = 0; i < share_count; i++) {
        growth += shares[i].growth;
        lit_count += shares[i].lit_count;
    }
    return growth <= FADED * lit_count;
}

static int by_value(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static float typical_luminance(const lsw_lanes *irradiance, size_t count)
{
    LSW_LIST(float) lit = {0};
    for (size_t i = 0; i < count; i += count / TYPICAL_CELLS | 1) {
        if (lsw_luminance(lsw_lanes_color(irradiance[i])) > 0) {
            LSW_PUSH(&lit, lsw_luminance(lsw_lanes_color(irradiance[i])));
        }
    }
    float median = 0;
    if (lit.count > 0) {
        qsort(lit.items, lit.count, sizeof(float), by_value);
        median = lit.items[lit.count / 2];
    }
    free(lit.items);
    return median;
}

/* Gives a cell all that does not differ between groups, once each has its irradiance. */
static void finish_cell(lsw_bounce_cache *cache, size_t index, uint32_t ray_count,
                        const lsw_linked_light *linked)
{
    lsw_cell *cell = &cache->cells.cells.items[index];
    lsw_cell_light *light = &cache->light.items[index * cache->group_count];
    float levels[LSW_MAX_LIGHT_GROUPS];
    for (uint32_t g = 0; g < cache->group_count; g++) {
        levels[g] = lsw_luminance(light[g].irradiance[0]);
    }
    float error = 0;
    for (uint32_t g = 0; g < cache->group_count; g++) {
        error = lsw_maxf(error, linked[g].direct_error /
                                    (lsw_group_backdrop(levels, cache->group_count, g) + FLT_MIN));
    }
    float near = cell->size * lsw_minf(NEAR_SIZES + NEAR_SIZES_PER_ERROR * error, MOST_NEAR_SIZES);
    near *= lsw_minf((float)ray_count / (SMOOTH_RAYS * (float)LSW_MAX(cell->site_count, 1)), 1);
    if (cell->pool != LSW_NONE) {
        near = lsw_maxf(near, cache->pools.pools.items[cell->pool].near_field);
    }
    for (uint32_t g = 0; g < cache->group_count; g++) {
        light[g].lookout = cell->lookout;
        light[g].size = cell->size;
        light[g].near = near;
        LSW_PUSH(&cache->from_pools, linked[g].from_pools);
    }
    cell->first_site = cell->site_count = 0;
}

/* Moves a solved group's irradiance into the cache. */
static void keep_group(const cache_solving *state, lsw_bounce_cache *cache)
{
    const lsw_cell *cells = cache->cells.cells.items;
    size_t count = cache->cells.cells.count;
    const lsw_lanes *irradiance = state->rounds[0];
    for (size_t first = 0, end = 0; first < count; first = end) {
        float darkest = INFINITY;
        float brightest = 0;
        for (; end < count && cells[end].family == cells[first].family; end++) {
            darkest = lsw_minf(darkest, lsw_luminance(lsw_lanes_color(irradiance[end])));
            brightest = lsw_maxf(brightest, lsw_luminance(lsw_lanes_color(irradiance[end])));
        }
        bool even = brightest <= EVEN_RATIO * darkest;
        for (size_t i = first; i < end; i++) {
            cache->light.items[i * cache->group_count + state->group] = (lsw_cell_light){
                {lsw_lanes_color(irradiance[i]), lsw_lanes_color(state->rounds[1][i])},
                .brightest = even ? brightest : INFINITY};
        }
    }
    cache->typical[state->group] = typical_luminance(irradiance, count);
}

static void solve_group(cache_solving *state, size_t share_count, uint32_t longest,
                        uint32_t bounces, unsigned threads)
{
    for (state->bounce = 0; state->bounce < LSW_MIN(bounces, MOST_BOUNCES); state->bounce++) {
        lsw_lanes *oldest = state->rounds[longest];
        for (uint32_t back = longest; back > 0; back--) {
            state->rounds[back] = state->rounds[back - 1];
        }
        state->rounds[0] = oldest;
        lsw_parallel_for(threads, share_count, bounce_share, state);
        if (bounces == LSW_ALL_BOUNCES && has_faded(state->shares, share_count)) {
            break;
        }
    }
}

lsw_status lsw_cache_solve(const lsw_cache_links *shares, size_t share_count, uint32_t bounces,
                           unsigned threads, lsw_bounce_cache *cache, lsw_error *error)
{
    size_t cell_count = cache->cells.cells.count;
    uint32_t longest = check_links(shares, share_count, cache);
    if (longest == LSW_NONE || cache->light.count > 0) {
        return lsw_error_set(error, LSW_E_CORRUPT, "the links are not those of this bounce cache");
    }
    cache_solving state = {.shares = lsw_alloc(share_count, sizeof *state.shares)};
    for (uint32_t i = 0, first_cell = 0; i < share_count; i++) {
        state.shares[i] = (share_solving){.links = &shares[i], .first_cell = first_cell};
        first_cell += (uint32_t)shares[i].cells.count;
    }
    cache->light.count = cache->light.capacity = cell_count * cache->group_count;
    cache->light.items = lsw_resize(cache->light.items, cache->light.count, sizeof(lsw_cell_light));
    for (; state.group < cache->group_count; state.group++) {
        for (uint32_t back = 0; back <= longest; back++) {
            state.rounds[back] = lsw_alloc(cell_count, sizeof(lsw_lanes));
        }
        solve_group(&state, share_count, longest, bounces, threads);
        keep_group(&state, cache);
        for (uint32_t back = 0; back <= longest; back++) {
            free(state.rounds[back]);
        }
    }
    for (size_t i = 0; i < share_count; i++) {
        for (size_t k = 0; k < shares[i].cells.count; k++) {
            finish_cell(cache, state.shares[i].first_cell + k, shares[i].cells.items[k].ray_count,
                        &shares[i].light.items[k * cache->group_count]);
        }
    }
    cache->cells.sites.count = 0;
    free(state.shares);
    return LSW_OK;
}
