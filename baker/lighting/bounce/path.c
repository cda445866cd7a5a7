#include "baker/lighting/bounce/path.h"

#include <string.h>

#include "baker/lighting/trace/sampling.h"

enum {
    VERTEX_CUT = 4 /* nodes of each light tree; a finer cut would cost more than its ray */
};

/* A sliver of a cell that lies beyond a wall cannot leak much, or take much away, while the cell is
 * within these multiples of the receiver's light. */
static const float BRIGHTEST_TRUSTED = 8;
static const float DARKEST_TRUSTED = 0.02F;

static bool is_trusted(const lsw_cell_light *light, const float *levels, uint32_t group_count)
{
    bool trusted = true;
    for (uint32_t g = 0; g < group_count; g++) {
        trusted &= (light[g].brightest <= BRIGHTEST_TRUSTED * levels[g]) &
                   (light[g].brightest >= DARKEST_TRUSTED * levels[g]);
    }
    return trusted;
}

void lsw_gather_path_look_up(lsw_path_tracer *tracer, const lsw_ray *batch, const lsw_hit *hits,
                             const float *const *levels, size_t count, lsw_lookup *lookups)
{
    const lsw_bounce_cache *cache = tracer->cache;
    if (cache == NULL) {
        for (size_t i = 0; i < count; i++) {
            lookups[i] = (lsw_lookup){LSW_NO_CELL, false};
        }
        return;
    }
    uint32_t found[LSW_RAY_BATCH];
    lsw_cells_find(&cache->cells, batch, hits, count, found);
    bool solved = cache->light.count > 0;
    for (size_t i = 0; i < count; i++) {
        __builtin_prefetch(solved ? (const void *)&lsw_cache_light(cache, found[i])->size
                                  : &cache->cells.cells.items[found[i]]);
    }
    lsw_ray sightlines[LSW_RAY_BATCH];
    uint8_t doubted[LSW_RAY_BATCH];
    size_t doubted_count = 0;
    for (size_t i = 0; i < count; i++) {
        lookups[i] = (lsw_lookup){found[i], false};
        if (found[i] == LSW_NO_CELL) {
            continue;
        }
        vec3s point = lsw_hit_point(&batch[i], &hits[i]);
        const lsw_cell_light *light = solved ? lsw_cache_light(cache, found[i]) : NULL;
        vec3s lookout = solved ? light->lookout : cache->cells.cells.items[found[i]].lookout;
        float size = solved ? light->size : cache->cells.cells.items[found[i]].size;
        lookups[i].stands = lsw_cell_is_close(lookout, size, point);
        const float *own = levels != NULL ? levels[i] : tracer->levels;
        if (lookups[i].stands && !(solved && is_trusted(light, own, cache->group_count))) {
            sightlines[doubted_count] =
                lsw_cell_sightline(lookout, size, point, batch[i].direction, hits[i].distance);
            doubted[doubted_count++] = (uint8_t)i;
        }
    }
    bool blocked[LSW_RAY_BATCH];
    tracer->direct.rays->count += doubted_count;
    lsw_tracer_blocked_each(tracer->direct.rays->geometry->opaque, sightlines, doubted_count,
                            blocked);
    for (size_t k = 0; k < doubted_count; k++) {
        lookups[doubted[k]].stands = !blocked[k];
    }
}

void lsw_gather_path_levels(const lsw_path_tracer *tracer, const lsw_sample_point *points,
                            size_t count, float (*levels)[LSW_MAX_LIGHT_GROUPS])
{
    /* As if a ray had just met each point head on. */
    static const lsw_triangle_range any_surface;
    lsw_ray arrivals[LSW_RAY_BATCH] = {0};
    lsw_hit hits[LSW_RAY_BATCH] = {0};
    for (size_t i = 0; i < count; i++) {
        arrivals[i] = (lsw_ray){points[i].position, 0, glms_vec3_negate(points[i].face), 0};
        hits[i] = (lsw_hit){.span = &any_surface, .normal = points[i].face, .shines = true};
    }
    lsw_path_tracer doubting = {.direct.rays = tracer->direct.rays, .cache = tracer->cache};
    lsw_lookup lookups[LSW_RAY_BATCH];
    lsw_gather_path_look_up(&doubting, arrivals, hits, NULL, count, lookups);
    for (size_t i = 0; i < count; i++) {
        for (uint32_t g = 0; g < lsw_direct_group_count(&tracer->direct); g++) {
            levels[i][g] =
                lookups[i].stands
                    ? lsw_luminance(
                          lsw_cache_light(tracer->cache, lookups[i].cell)[g].irradiance[0])
                    : 0;
        }
    }
}

vec3s lsw_gather_path_seen(const lsw_path_tracer *tracer, const lsw_ray *ray, const lsw_hit *hit,
                           float cosine, float pooled)
{
    const lsw_geometry *geometry = tracer->direct.rays->geometry;
    vec3s seen = lsw_lights_seen(tracer->direct.lights, geometry, hit, ray->direction, cosine);
    if (pooled < 1 && hit->span != NULL && hit->span->emits && !hit->span->coarse) {
        uint32_t luminaire = lsw_range_luminaire(geometry, geometry->span_of[hit->triangle]);
        return glms_vec3_scale(seen, tracer->cache->pools.pooled.items[luminaire] ? pooled : 1);
    }
    return seen;
}

/* With no limit on bounces, one level serves for all. */
static uint32_t level_after(const lsw_path_tracer *tracer, uint32_t reflections)
{
    return tracer->bounces == LSW_ALL_BOUNCES ? 0 : reflections - 1;
}

/* Adds the light that shadow rays find at a site, and traces the path's next ray from there.
 * `from_pools` is NULL unless the cache knows it. */
static void scatter(lsw_path_tracer *tracer, lsw_gather_path *path, lsw_sample_point *site,
                    const lsw_pool_light *from_pools, lsw_tally *tallies)
{
    lsw_direct *direct = &tracer->direct;
    lsw_tally *tally = tallies + (size_t)path->reflections * tracer->tally_step;
    lsw_light_weight weight = {glms_vec3_scale(path->weight, 1 / LSW_PI), path->pooled,
                               tracer->bounces - path->reflections, tracer->tally_step};
    lsw_patch patch = {.centre = site->position, .normal = site->normal, .cos_spread = 1};
    lsw_direct_choose(direct, &patch, VERTEX_CUT, 0);
    if (from_pools != NULL) {
        for (uint32_t g = 0; g < tracer->cache->group_count; g++) {
            vec3s irradiance = from_pools[g].irradiance[level_after(tracer, path->reflections)];
            tally[g].sum = lsw_add_scaled(tally[g].sum, glms_vec3_mul(weight.factor, irradiance),
                                          path->pooled);
        }
    } else if (path->pooled > 0 && weight.reflections > 0) {
        lsw_direct_choose_pools(direct, &patch, VERTEX_CUT);
    }
    lsw_receiver receiver = {.sites = site, .site_count = 1, .seed = lsw_random(&tracer->random)};
    for (size_t stratum = 0; stratum < direct->strata.count; stratum++) {
        lsw_direct_sample_weighted(direct, stratum, &receiver, 0, 1, &weight, tally);
    }
    lsw_direct_flush(direct);

    vec3s direction = lsw_around_normal(site->normal, lsw_random_square(&tracer->random));
    path->ray = (lsw_ray){site->position, 0, direction, INFINITY};
    lsw_rays_follow_many(direct->rays, &path->ray, 1, &tracer->random, &path->hit);
    if (tracer->trail != NULL) {
        lsw_debug_paths_extend(tracer->trail, site->position, direction, path->hit.distance);
    }
    vec3s seen = lsw_gather_path_seen(tracer, &path->ray, &path->hit,
                                      glms_vec3_dot(direction, site->normal), path->pooled);
    tally += lsw_hit_group(direct->rays->geometry, &path->hit);
    path->length += path->hit.distance;
    lsw_tally_add(tally, glms_vec3_mul(path->weight, seen), direction, path->length);
    if (path->reflections < tracer->bounces) {
        lsw_gather_path_look_up(tracer, &path->ray, &path->hit, NULL, 1, &path->lookup);
    }
}

/* Updates the share of photon-borne light that counts at the hit. Returns true if the hit's cell
 * lacks some of that. */
static bool enter_pool(const lsw_bounce_cache *cache, lsw_gather_path *path)
{
    uint32_t pool = cache == NULL ? LSW_NONE
                                  : lsw_pool_at(&cache->cells, &cache->pools, path->lookup.cell,
                                                lsw_hit_point(&path->ray, &path->hit));
    if (pool == LSW_NONE) {
        path->pooled = 1;
        return cache != NULL && cache->cells.cells.items[path->lookup.cell].pool != LSW_NONE;
    }
    path->pooled *= 1 - lsw_pool_far_share(&cache->pools.pools.items[pool],
                                           path->hit.distance * path->hit.distance);
    return path->pooled > 0;
}

bool lsw_gather_path_follow(lsw_path_tracer *tracer, lsw_gather_path *path, lsw_tally *tallies)
{
    const lsw_geometry *geometry = tracer->direct.rays->geometry;
    const lsw_bounce_cache *cache = tracer->cache;
    bool solved = cache != NULL && cache->light.count > 0;
    while (path->hit.shines && path->reflections < tracer->bounces) {
        bool first = path->reflections++ == 0;
        path->weight = glms_vec3_mul(
            path->weight, glms_vec3_mul(path->hit.weight, lsw_hit_albedo(geometry, &path->hit)));
        if (!(glms_vec3_max(path->weight) > 0)) {
            return false;
        }
        bool lacking = enter_pool(cache, path);
        uint32_t level = level_after(tracer, path->reflections);
        bool known = path->lookup.stands && (!solved || level < LSW_CACHE_LEVELS);
        bool too_near =
            solved && first && !lsw_gather_path_is_cached(tracer, &path->hit, path->lookup);
        if (known && !lacking && !too_near) {
            return true;
        }
        if (!first) {
            float survival = lsw_minf(glms_vec3_max(path->weight), LSW_MOST_SURVIVAL);
            if (lsw_random_unit(&tracer->random) >= survival) {
                return false;
            }
            path->weight = glms_vec3_scale(path->weight, 1 / survival);
        }
        lsw_sample_point site =
            lsw_flat_site(lsw_hit_departure(geometry, &path->hit), path->hit.normal);
        scatter(tracer, path, &site,
                known && solved
                    ? &cache->from_pools.items[(size_t)path->lookup.cell * cache->group_count]
                    : NULL,
                tallies);
    }
    return false;
}

float lsw_gather_path_reflected_slowly(lsw_path_tracer *tracer, const lsw_ray *ray,
                                       const lsw_hit *hit, lsw_lookup lookup, vec3s *radiance)
{
    uint32_t group_count = lsw_direct_group_count(&tracer->direct);
    lsw_gather_path path = {*ray, *hit, lookup, lsw_grey(1), 1, 0, 0};
    lsw_tally tallies[LSW_MAX_LIGHT_GROUPS];
    memset(tallies, 0, group_count * sizeof *tallies);
    bool cached = lsw_gather_path_follow(tracer, &path, tallies);
    const lsw_tally *brightest = tallies;
    for (uint32_t g = 0; g < group_count; g++) {
        if (cached) {
            const lsw_cell_light *light = &lsw_cache_light(tracer->cache, path.lookup.cell)[g];
            vec3s rest = glms_vec3_mul(path.weight,
                                       light->irradiance[level_after(tracer, path.reflections)]);
            lsw_tally_add(&tallies[g], glms_vec3_scale(rest, 1 / LSW_PI), ray->direction,
                          path.length);
        }
        radiance[g] = glms_vec3_add(radiance[g], tallies[g].sum);
        brightest = tallies[g].peak > brightest->peak ? &tallies[g] : brightest;
    }
    return brightest->peak_distance;
}

void lsw_gather_path_measure(lsw_path_tracer *tracer, lsw_sample_point *site, float *levels)
{
    lsw_gather_path path = {.weight = lsw_grey(1), .pooled = 1};
    lsw_tally tallies[LSW_MAX_LIGHT_GROUPS] = {0};
    scatter(tracer, &path, site, NULL, tallies);
    lsw_gather_path_follow(tracer, &path, tallies);
    for (uint32_t g = 0; g < lsw_direct_group_count(&tracer->direct); g++) {
        levels[g] += lsw_luminance(glms_vec3_scale(tallies[g].sum, LSW_PI));
    }
}
