#ifndef LSW_BAKER_OUTPUT_PREVIEW_SCENERY_H
#define LSW_BAKER_OUTPUT_PREVIEW_SCENERY_H

/* A rough likeness of a scene in a bounded number of triangles, which is enough to judge a view by.
 * Large triangles are kept as they are. Of the small ones a few stand in for the rest. */

#include "baker/output/preview/triangles.h"

typedef struct lsw_scenery_face {
    lsw_face face;
    float area, priority;
} lsw_scenery_face;

/** Empty when zeroed. */
typedef struct lsw_scenery {
    LSW_LIST(lsw_scenery_face) kept;
    float threshold; /* the area from which every triangle is kept */
    uint32_t phase;
} lsw_scenery;

void lsw_scenery_add(lsw_scenery *scenery, const lsw_baked_triangle *triangle,
                     const vec3s corners[3]);

/** Moves the likeness into `set`, and frees the rest. */
void lsw_scenery_finish(lsw_scenery *scenery, lsw_triangle_set *set);

#endif
