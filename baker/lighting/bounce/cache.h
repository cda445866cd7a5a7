#ifndef LSW_BAKER_LIGHTING_BOUNCE_CACHE_H
#define LSW_BAKER_LIGHTING_BOUNCE_CACHE_H

/* The bounce cache of one region of receivers. A survey makes its cells and pools, links measure
 * the cells, and the solve gives them their light. */

#include "baker/lighting/bounce/cells.h"
#include "baker/lighting/bounce/importons.h"
#include "baker/lighting/lights/pools.h"

/** As a number of bounces: until the light has faded. */
#define LSW_ALL_BOUNCES UINT32_MAX

enum {
    LSW_CACHE_LEVELS = 2 /* for a gather ray's first hit and, with one bounce less, its second */
};

/** All that most rays need of a cell, for one light group. In a pool it leaves out what photons
 * carry. */
typedef struct lsw_cell_light {
    vec3s irradiance[LSW_CACHE_LEVELS];
    vec3s lookout; /* these two are the cell's */
    float size;
    float brightest; /* of its family; INFINITY if those differ, so that it is never trusted */
    float near;      /* metres; a receiver that is nearer would see the cell's error */
} lsw_cell_light;

/** The irradiance from pools alone, which spares a path the rays to them. */
typedef struct lsw_pool_light {
    vec3s irradiance[LSW_CACHE_LEVELS];
} lsw_pool_light;

typedef struct lsw_bounce_cache {
    lsw_cells cells; /* without their sites, once it is solved */
    lsw_pools pools;
    uint32_t group_count;
    /* The rest is empty until then. */
    LSW_LIST(lsw_cell_light) light;      /* for each cell in turn, one for each group */
    LSW_LIST(lsw_pool_light) from_pools; /* likewise */
    float typical[LSW_MAX_LIGHT_GROUPS]; /* the median luminance of what is lit at all */
} lsw_bounce_cache;

/** A cell's light for each group. They differ only in `irradiance` and `brightest`. */
static inline const lsw_cell_light *lsw_cache_light(const lsw_bounce_cache *cache, uint32_t cell)
{
    return &cache->light.items[(size_t)cell * cache->group_count];
}

void lsw_cache_survey(const lsw_survey_work *work, const lsw_importon_source *sources,
                      size_t source_count, lsw_bounce_cache *cache);

/** False if the cache was made for another scene. */
bool lsw_cache_fits(const lsw_bounce_cache *cache, const lsw_geometry *geometry);

void lsw_cache_put(lsw_buffer *out, const lsw_bounce_cache *cache);

/** Free `cache` even after a failure. Its cells and pools are not yet indexed. */
void lsw_cache_get(lsw_reader *reader, lsw_bounce_cache *cache);
void lsw_cache_free(lsw_bounce_cache *cache);

#endif
