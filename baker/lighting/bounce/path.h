#ifndef LSW_BAKER_LIGHTING_BOUNCE_PATH_H
#define LSW_BAKER_LIGHTING_BOUNCE_PATH_H

/* The light that a surface reflects along a ray. The path goes on from surface to surface, which is
 * always right, until it meets a cell of the cache that is good enough to stand for the rest. */

#include "baker/lighting/bounce/cache.h"
#include "baker/lighting/lights/direct.h"

/** One thread's state. */
typedef struct lsw_path_tracer {
    lsw_direct direct;             /* over all lights, stationary ones too, and the cache's pools */
    const lsw_bounce_cache *cache; /* or NULL; solved or not */
    uint32_t bounces;
    /* The receiver's own luminance from each light group, roughly. An even cell of a solved cache
     * that is about as bright in every group is taken on trust. Any other costs a sightline, so a
     * leak cannot matter. */
    float levels[LSW_MAX_LIGHT_GROUPS];
    uint32_t tally_step; /* see lsw_light_weight */
    uint64_t random;
    lsw_debug_paths *trail; /* or NULL */
} lsw_path_tracer;

static inline void lsw_path_tracer_use(lsw_path_tracer *tracer, const lsw_bounce_cache *cache)
{
    tracer->cache = cache;
    tracer->direct.pools = cache != NULL ? &cache->pools : NULL;
}

/** The pool at a point in a cell, or LSW_NONE. */
static inline uint32_t lsw_pool_at(const lsw_cells *cells, const lsw_pools *pools, uint32_t cell,
                                   vec3s point)
{
    uint32_t pool = cells->cells.items[cell].pool;
    return pool != LSW_NONE && lsw_box_distance2(&pools->pools.items[pool].zone, point) == 0
               ? pool
               : LSW_NONE;
}

typedef struct lsw_lookup {
    uint32_t cell;
    bool stands; /* the cell's light is that of the hit */
} lsw_lookup;

/** For up to LSW_RAY_BATCH hits. `levels` has those of each ray's receiver, or is NULL if all have
 * the tracer's. */
void lsw_gather_path_look_up(lsw_path_tracer *tracer, const lsw_ray *batch, const lsw_hit *hits,
                             const float *const *levels, size_t count, lsw_lookup *lookups);

/** The luminance of each group that a solved cache has at each of up to LSW_RAY_BATCH points, or 0
 * where it has none. It is rough, but comes from the right side of every wall, and from no
 * receiver's rays. */
void lsw_gather_path_levels(const lsw_path_tracer *tracer, const lsw_sample_point *points,
                            size_t count, float (*levels)[LSW_MAX_LIGHT_GROUPS]);

/** A path as it arrives at a surface. */
typedef struct lsw_gather_path {
    lsw_ray ray;
    lsw_hit hit;
    lsw_lookup lookup;
    vec3s weight;         /* on the radiance that comes back along the ray */
    float pooled;         /* the share of photon-borne light that the ray's origin counts */
    uint32_t reflections; /* so far */
    float length;         /* metres, from its first hit */
} lsw_gather_path;

/** Adds to `tallies` the radiance that the path brings back, beyond what its first hit emits. If it
 * returns true the rest is `path->weight / pi` times the irradiance of `path->lookup.cell`, after
 * `path->reflections`. */
bool lsw_gather_path_follow(lsw_path_tracer *tracer, lsw_gather_path *path, lsw_tally *tallies);

/** The unreflected radiance at a ray's end, with pooled luminaires counted by `pooled`. */
vec3s lsw_gather_path_seen(const lsw_path_tracer *tracer, const lsw_ray *ray, const lsw_hit *hit,
                           float cosine, float pooled);

float lsw_gather_path_reflected_slowly(lsw_path_tracer *tracer, const lsw_ray *ray,
                                       const lsw_hit *hit, lsw_lookup lookup, vec3s *radiance);

/** True if a solved cache has all there is to know of a receiver's first hit. */
static inline bool lsw_gather_path_is_cached(const lsw_path_tracer *tracer, const lsw_hit *hit,
                                             lsw_lookup lookup)
{
    return lookup.stands && hit->distance >= lsw_cache_light(tracer->cache, lookup.cell)->near;
}

/** Adds to each group's `radiance` what a receiver's first hit reflects, less what virtual lights
 * deliver. The cache must be solved, if there is one. Returns about how far most of that light had
 * come to the hit. */
static inline float lsw_gather_path_reflected(lsw_path_tracer *tracer, const lsw_ray *ray,
                                              const lsw_hit *hit, lsw_lookup lookup,
                                              vec3s *radiance)
{
    if (lsw_gather_path_is_cached(tracer, hit, lookup)) {
        vec3s albedo =
            glms_vec3_mul(hit->weight, lsw_hit_albedo(tracer->direct.rays->geometry, hit));
        const lsw_cell_light *light = lsw_cache_light(tracer->cache, lookup.cell);
        for (uint32_t g = 0; g < tracer->cache->group_count; g++) {
            radiance[g] = glms_vec3_add(
                radiance[g],
                glms_vec3_mul(albedo, glms_vec3_scale(light[g].irradiance[0], 1 / LSW_PI)));
        }
        return 0;
    }
    return hit->shines ? lsw_gather_path_reflected_slowly(tracer, ray, hit, lookup, radiance) : 0;
}

/** Adds to each group's level one path's estimate of its luminance at a point, for a tracer without
 * a cache. */
void lsw_gather_path_measure(lsw_path_tracer *tracer, lsw_sample_point *site, float *levels);

#endif
