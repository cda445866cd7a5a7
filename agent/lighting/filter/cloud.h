#ifndef LSW_AGENT_LIGHTING_FILTER_CLOUD_H
#define LSW_AGENT_LIGHTING_FILTER_CLOUD_H

/* Texels as points in the world, where charts and meshes make no difference. */

#include "agent/lighting/scene/sampling.h"
#include "agent/lighting/texels/texels.h"

typedef struct lsw_cloud_point {
    lsw_texel_guide guide;
    lsw_frame frame;
    vec3s exact;
    float size; /* of its mapping's texels */
} lsw_cloud_point;

typedef struct lsw_cloud {
    LSW_LIST(lsw_cloud_point) points; /* the sheet's own come first */
    float size;
    vec3s corner;
    uint32_t bucket_mask;
    uint32_t *bucket_starts;
    struct lsw_cloud_entry {
        vec3s position;
        uint32_t point;
        uint64_t cell;
    } * entries;
} lsw_cloud;

lsw_box lsw_sheet_bounds(const lsw_sheet *sheet);

/** Sheet `own`, and all of the others that is within the filter's reach of it. */
void lsw_cloud_make(const lsw_sheets *sheets, const lsw_box *bounds, size_t own, lsw_cloud *cloud);
void lsw_cloud_free(lsw_cloud *cloud);

typedef struct lsw_neighbour {
    uint32_t point;
    vec2s offset; /* along the surface, in texels */
    float weight; /* for how alike the two surfaces are, from 0 to 1 */
} lsw_neighbour;

typedef LSW_LIST(lsw_neighbour) lsw_neighbours;

/** The points within `radius` texels of `centre` that lie on its surface with no wall between. */
void lsw_cloud_around(const lsw_cloud *cloud, const lsw_cloud_point *centre, float radius,
                      lsw_neighbours *found);

#endif
