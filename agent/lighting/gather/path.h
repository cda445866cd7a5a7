#ifndef LSW_AGENT_LIGHTING_GATHER_PATH_H
#define LSW_AGENT_LIGHTING_GATHER_PATH_H

/* The light that a surface reflects along a ray: from the cache where that is good enough, else by
 * following the path on, which is always right. */

#include "agent/lighting/cache/cache.h"

/** One thread's state. */
typedef struct lsw_path {
    lsw_direct direct;      /* over all lights, stationary ones too */
    const lsw_cache *cache; /* or NULL */
    uint32_t bounces;
    float harmless; /* see lsw_cache_read */
    uint64_t random;
    lsw_trail *trail; /* or NULL */
} lsw_path;

/** The radiance that `hit` reflects toward `origin`, after at most `path->bounces` reflections. */
vec3s lsw_path_reflected(lsw_path *path, vec3s origin, vec3s direction, const lsw_hit *hit);

#endif
