#ifndef LSW_BAKER_LIGHTING_LIGHTS_POOLS_H
#define LSW_BAKER_LIGHTING_LIGHTS_POOLS_H

/* A pool is a small bright spot on a surface: the wall behind a sconce, or the foot of a sunbeam.
 * Gather rays would find it only by luck. So photons from the lights measure it, and each becomes a
 * virtual light that receivers sample as they sample a lamp.
 *
 * The photons carry all light that comes from a pooled luminaire and has been reflected only in
 * pools. Paths leave that light out where they meet a pool, so that none counts twice. */

#include "baker/lighting/lights/groups.h"
#include "common/bytes.h"

typedef struct lsw_virtual_light {
    vec3s position, normal;
    vec3s intensity;      /* candela, head on */
    uint32_t reflections; /* of its light, its own included */
    uint32_t group;
    /* Walker's alias table, which lsw_pools_index fills in. It lies here so that a sample reads one
     * place in memory, or two. */
    float kept;     /* the share of draws of this slot that take this light */
    uint32_t alias; /* within the pool, the light that the others take */
} lsw_virtual_light;

typedef struct lsw_pool {
    lsw_box zone;          /* the pool is what its cell of the bounce cache has in here */
    float near_field;      /* metres; see lsw_pool_far_share */
    uint32_t first, count; /* of the virtual lights */
    float intensity;       /* the sum of their luminance, once indexed */
} lsw_pool;

typedef struct lsw_pools {
    LSW_LIST(lsw_pool) pools;
    LSW_LIST(lsw_virtual_light) lights;
    LSW_LIST(uint8_t) pooled; /* for each luminaire */
    lsw_light_tree tree;      /* lsw_pools_index makes it */
} lsw_pools;

/** The share of a pool's light that virtual lights deliver over a distance. Close up each would
 * show as a speck, so there paths bring the rest. */
static inline float lsw_pool_far_share(const lsw_pool *pool, float distance2)
{
    return lsw_minf(distance2 / (pool->near_field * pool->near_field), 1);
}

/** Makes the pools ready for sampling. */
void lsw_pools_index(lsw_pools *pools);

/** Starts to fetch from memory what lsw_pool_sample will read for these arguments. */
static inline void lsw_pool_prefetch(const lsw_pools *pools, uint32_t pool, float random)
{
    const lsw_pool *among = &pools->pools.items[pool];
    const lsw_virtual_light *light =
        &pools->lights.items[among->first + (uint32_t)((double)random * among->count)];
    __builtin_prefetch(light);
    __builtin_prefetch(&light->alias);
}

/** Returns the virtual light that was sampled, or NULL if it brings nothing. */
const lsw_virtual_light *lsw_pool_sample(const lsw_pools *pools, uint32_t pool, vec3s point,
                                         vec3s normal, float random, lsw_light_sample *sample);

void lsw_pools_put(lsw_buffer *out, const lsw_pools *pools);
void lsw_pools_get(lsw_reader *reader, lsw_pools *pools);
void lsw_pools_free(lsw_pools *pools);

#endif
