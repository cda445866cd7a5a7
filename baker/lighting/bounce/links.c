#include "baker/lighting/bounce/links.h"

#include <string.h>

#include "baker/lighting/bounce/path.h"
#include "baker/lighting/trace/sampling.h"
#include "baker/scene/fields.h"

enum {
    BATCH_CELLS = 8, /* neighbours share a cut through the light trees */
    BATCH_SITES = BATCH_CELLS * LSW_MAX_CELL_SITES,
    BATCH_CUT = 24,
    OWN_STRATA = 2,
};

/* Cells join a batch while they lie within this many of its first cell's sizes. */
static const float BATCH_REACH = 6;

typedef struct cell_linking {
    const lsw_link_work *work;
    lsw_cache_links *links;
    lsw_direct direct; /* for the batch in hand */
    lsw_path_tracer tracer;
    uint32_t group_count, reflection_count;
    /* Radiance summed over the cell's rays, by reflections and then by light group. */
    lsw_tally *own, *pooled;
} cell_linking;

static lsw_sample_point point_of(const lsw_geometry *geometry, const lsw_cell_site *site)
{
    const vec3s *corners = lsw_geometry_corners(geometry, site->side / 2);
    vec3s normal =
        lsw_direction_of(lsw_area_normal(corners[0], corners[1], corners[2]), lsw_vec3(0, 1, 0));
    return lsw_flat_site(site->position, site->side % 2 != 0 ? glms_vec3_negate(normal) : normal);
}

/* A weight above one, which glass or Russian roulette can give, takes several links. */
static void add_link(cell_linking *state, const lsw_gather_path *path)
{
    uint32_t copies = (uint32_t)ceilf(glms_vec3_max(path->weight));
    for (uint32_t i = 0; i < copies; i++) {
        lsw_cell_link link = {.cell = path->lookup.cell,
                              .reflections =
                                  (uint8_t)(state->tracer.tally_step > 0 ? path->reflections : 1)};
        float dither = lsw_random_unit(&state->tracer.random);
        for (size_t k = 0; k < 3; k++) {
            link.weight[k] = (uint8_t)lsw_minf(
                path->weight.raw[k] / (float)copies * UINT8_MAX + dither, UINT8_MAX);
        }
        LSW_PUSH(&state->links->links, link);
    }
}

static void trace_paths(cell_linking *state, const lsw_receiver *receiver, uint32_t ray_count,
                        float pooled)
{
    lsw_path_tracer *tracer = &state->tracer;
    uint64_t shift = lsw_random(&tracer->random);
    for (uint32_t first = 0; first < ray_count; first += LSW_RAY_BATCH) {
        uint32_t count = LSW_MIN(ray_count - first, LSW_RAY_BATCH);
        lsw_ray batch[LSW_RAY_BATCH];
        float cosines[LSW_RAY_BATCH];
        for (uint32_t i = 0; i < count; i++) {
            const lsw_sample_point *site = &receiver->sites[(first + i) % receiver->site_count];
            vec2s square = lsw_lattice(first + i, ray_count, shift);
            batch[i] =
                (lsw_ray){site->position, 0, lsw_around_normal(site->normal, square), INFINITY};
            cosines[i] = sqrtf(1 - square.x);
        }
        lsw_hit hits[LSW_RAY_BATCH];
        lsw_lookup lookups[LSW_RAY_BATCH] = {{0}};
        lsw_rays_follow_many(tracer->direct.rays, batch, count, &tracer->random, hits);
        if (tracer->bounces > 0) {
            lsw_gather_path_look_up(tracer, batch, hits, NULL, count, lookups);
        }
        for (uint32_t i = 0; i < count; i++) {
            lsw_tally *own = &state->own[lsw_hit_group(tracer->direct.rays->geometry, &hits[i])];
            own->sum = glms_vec3_add(
                own->sum, lsw_gather_path_seen(tracer, &batch[i], &hits[i], cosines[i], pooled));
            lsw_gather_path path = {batch[i], hits[i], lookups[i], lsw_grey(1), pooled, 0, 0};
            if (lsw_gather_path_follow(tracer, &path, state->own)) {
                add_link(state, &path);
            }
        }
    }
}

/* Samples the strata, and notes how much the sites' direct light differs. */
static void sample_lights(cell_linking *state, const lsw_receiver *receiver, uint32_t ray_count,
                          float pooled, lsw_linked_light *light)
{
    lsw_direct *direct = &state->direct;
    uint32_t site_count = receiver->site_count;
    size_t group_count = state->group_count;
    lsw_tally at_sites[LSW_MAX_CELL_SITES * LSW_MAX_LIGHT_GROUPS];
    memset(at_sites, 0, site_count * group_count * sizeof *at_sites);
    for (size_t s = 0; s < direct->strata.count; s++) {
        const lsw_stratum *stratum = &direct->strata.items[s];
        uint32_t each =
            stratum->kind == LSW_STRATUM_LIGHT ? 1 : (state->work->rays_per_site + 1) / 2;
        lsw_light_weight weight = {lsw_grey(1 / (float)each), pooled, state->tracer.bounces,
                                   state->tracer.tally_step};
        if (stratum->kind == LSW_STRATUM_POOLS) {
            weight.factor = lsw_grey((float)ray_count / (LSW_PI * (float)(each * site_count)));
            weight.pooled = 1;
            lsw_direct_sample_weighted(direct, s, receiver, 0, each * site_count, &weight,
                                       state->pooled);
            continue;
        }
        for (uint32_t i = 0; i < each * site_count; i++) {
            lsw_direct_sample_weighted(direct, s, receiver, i, i + 1, &weight,
                                       &at_sites[i % site_count * group_count]);
        }
    }
    lsw_direct_flush(direct);
    for (size_t g = 0; g < group_count; g++) {
        lsw_tally all = {.count = site_count};
        for (uint32_t i = 0; i < site_count; i++) {
            lsw_tally_add(&all, at_sites[i * group_count + g].sum, lsw_grey(0), 0);
        }
        state->own[g].sum =
            lsw_add_scaled(state->own[g].sum, lsw_tally_mean(&all), (float)ray_count / LSW_PI);
        light[g].direct_error = sqrtf(lsw_tally_variance(&all));
    }
}

/* Turns the tallies into the cell's sources, and clears them for the next cell. */
static void add_sources(cell_linking *state, float pooled, lsw_linked_cell *linked,
                        lsw_linked_light *light)
{
    float scale = LSW_PI / (float)linked->ray_count;
    for (uint32_t i = 0; i < state->reflection_count * state->group_count; i++) {
        uint32_t reflections = i / state->group_count;
        uint32_t group = i % state->group_count;
        vec3s from_pools = glms_vec3_scale(state->pooled[i].sum, scale);
        for (uint32_t level = 0; level < LSW_CACHE_LEVELS; level++) {
            vec3s *sum = &light[group].from_pools.irradiance[level];
            *sum = lsw_add_scaled(*sum, from_pools, reflections + level <= state->tracer.bounces);
        }
        vec3s irradiance =
            lsw_add_scaled(glms_vec3_scale(state->own[i].sum, scale), from_pools, pooled);
        if (glms_vec3_max(irradiance) > 0) {
            LSW_PUSH(&state->links->sources,
                     (lsw_cell_source){irradiance, (uint16_t)reflections, (uint16_t)group});
            linked->source_count++;
        }
        state->own[i] = state->pooled[i] = (lsw_tally){0};
    }
}

static void link_cell(cell_linking *state, uint32_t index, lsw_sample_point *sites)
{
    const lsw_cell *cell = &state->work->cache->cells.cells.items[index];
    lsw_cache_links *links = state->links;
    lsw_linked_cell linked = {.ray_count = cell->site_count * state->work->rays_per_site};
    for (uint32_t g = 0; g < state->group_count; g++) {
        LSW_PUSH(&links->light, (lsw_linked_light){0});
    }
    if (cell->site_count == 0) {
        LSW_PUSH(&links->cells, linked);
        return;
    }
    lsw_linked_light *light = &links->light.items[links->light.count - state->group_count];
    state->tracer.random = lsw_mix((uint64_t)state->work->seed << 32 | index);
    lsw_receiver receiver = {
        .sites = sites, .site_count = cell->site_count, .seed = lsw_random(&state->tracer.random)};
    float pooled = cell->pool == LSW_NONE ? 1 : 0;
    size_t first_link = links->links.count;
    sample_lights(state, &receiver, linked.ray_count, pooled, light);
    trace_paths(state, &receiver, linked.ray_count, pooled);
    linked.link_count = (uint32_t)(links->links.count - first_link);
    add_sources(state, pooled, &linked, light);
    LSW_PUSH(&links->cells, linked);
}

/* Links the cells from `first` that lie together, and returns the one after them. */
static uint32_t link_batch(cell_linking *state, uint32_t first, uint32_t limit)
{
    const lsw_cells *cells = &state->work->cache->cells;
    const lsw_cell *leader = &cells->cells.items[first];
    lsw_sample_point sites[BATCH_SITES];
    uint32_t site_count = 0;
    uint32_t end = first;
    for (; end < LSW_MIN(first + BATCH_CELLS, limit); end++) {
        const lsw_cell *cell = &cells->cells.items[end];
        if (glms_vec3_distance(cell->lookout, leader->lookout) > BATCH_REACH * leader->size &&
            end > first) {
            break;
        }
        for (uint32_t i = 0; i < cell->site_count; i++) {
            sites[site_count++] =
                point_of(state->work->rays->geometry, &cells->sites.items[cell->first_site + i]);
        }
    }
    if (site_count > 0) {
        lsw_patch patch = lsw_patch_around(sites, site_count);
        lsw_direct_choose(&state->direct, &patch, BATCH_CUT, OWN_STRATA);
        if (state->tracer.bounces > 0) {
            lsw_direct_choose_pools(&state->direct, &patch, BATCH_CUT);
        }
        lsw_receiver all = {.sites = sites,
                            .site_count = site_count,
                            .seed = lsw_mix((uint64_t)first << 32 | state->work->seed)};
        lsw_direct_learn(&state->direct, &all, site_count);
    }
    for (uint32_t cell = first, at = 0; cell < end; at += cells->cells.items[cell++].site_count) {
        link_cell(state, cell, &sites[at]);
    }
    return end;
}

void lsw_cache_links_trace(const lsw_link_work *work, uint32_t first, uint32_t end,
                           lsw_cache_links *links)
{
    bool limited = work->bounces != LSW_ALL_BOUNCES;
    lsw_direct direct = {.lights = work->lights, .pools = &work->cache->pools, .rays = work->rays};
    /* The gather makes one bounce, so the cache needs one less. */
    cell_linking state = {.work = work,
                          .links = links,
                          .direct = direct,
                          .tracer = {.direct = direct,
                                     .cache = work->cache,
                                     .bounces = limited ? work->bounces - 1 : LSW_ALL_BOUNCES,
                                     .tally_step = limited ? work->cache->group_count : 0},
                          .group_count = work->cache->group_count,
                          .reflection_count = limited ? work->bounces : 1};
    size_t tally_count = (size_t)state.reflection_count * state.group_count;
    state.own = lsw_alloc(2 * tally_count, sizeof *state.own);
    state.pooled = state.own + tally_count;
    while (first < end) {
        first = link_batch(&state, first, end);
    }
    lsw_direct_free(&state.direct);
    lsw_direct_free(&state.tracer.direct);
    free(state.own);
}

void lsw_cache_links_put(lsw_buffer *out, const lsw_cache_links *links)
{
    LSW_PUT_LIST(out, &links->cells);
    LSW_PUT_LIST(out, &links->light);
    LSW_PUT_LIST(out, &links->links);
    LSW_PUT_LIST(out, &links->sources);
}

void lsw_cache_links_get(lsw_reader *reader, lsw_cache_links *links)
{
    LSW_GET_LIST(reader, &links->cells, "cells");
    LSW_GET_LIST(reader, &links->light, "light");
    LSW_GET_LIST(reader, &links->links, "links");
    LSW_GET_LIST(reader, &links->sources, "sources");
    uint64_t link_count = 0;
    uint64_t source_count = 0;
    for (size_t i = 0; i < links->cells.count; i++) {
        link_count += links->cells.items[i].link_count;
        source_count += links->cells.items[i].source_count;
    }
    lsw_reader_require(reader, link_count == links->links.count, "links", "has the wrong count");
    lsw_reader_require(reader, source_count == links->sources.count, "sources",
                       "has the wrong count");
}

void lsw_cache_links_free(lsw_cache_links *links)
{
    free(links->cells.items);
    free(links->light.items);
    free(links->links.items);
    free(links->sources.items);
    *links = (lsw_cache_links){0};
}
