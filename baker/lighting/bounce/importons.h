#ifndef LSW_BAKER_LIGHTING_BOUNCE_IMPORTONS_H
#define LSW_BAKER_LIGHTING_BOUNCE_IMPORTONS_H

/* Importons are paths that start at the receivers. They land where gather rays will, and as often,
 * so they show where a cache must be fine, and never reach what no receiver can see. */

#include "baker/lighting/lights/lights.h"

/** Where importons start: on the part of an instance that lies in a box, or anywhere in the box. */
typedef struct lsw_importon_source {
    uint32_t instance; /* LSW_NONE for the whole volume, in which probes lie */
    float density;     /* importons to a square metre; for a volume, in all */
    lsw_box box;
} lsw_importon_source;

typedef LSW_LIST(lsw_importon_source) lsw_importon_sources;

/** In a usual room. */
#define LSW_SITES_PER_IMPORTON 1.8

typedef struct lsw_importon_hit {
    vec3s position; /* just clear of the surface */
    vec3s normal;
    vec3s direction; /* with `distance`, of the ray that came */
    float distance;
    uint32_t side; /* see lsw_cell_site */
    uint32_t origin;
} lsw_importon_hit;

/** What is known of the receivers where some importons started. */
typedef struct lsw_importon_origin {
    float irradiance[LSW_MAX_LIGHT_GROUPS]; /* a rough luminance, which misses small pools */
    float area;                             /* square metres to an importon */
} lsw_importon_origin;

typedef struct lsw_importons {
    LSW_LIST(lsw_importon_hit) hits; /* in the order of lsw_facing */
    LSW_LIST(lsw_importon_origin) origins;
} lsw_importons;

/** What each step of a survey works with. */
typedef struct lsw_survey_work {
    const lsw_lights *lights;
    lsw_rays *rays;
    uint32_t bounces, seed;
    unsigned threads; /* which changes no result */
} lsw_survey_work;

void lsw_importons_trace(const lsw_survey_work *work, const lsw_importon_source *sources,
                         size_t source_count, lsw_importons *importons);
void lsw_importons_free(lsw_importons *importons);

#endif
