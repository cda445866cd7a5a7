/* Priority sampling: a triangle is kept with a chance of its area over the threshold, which rises
 * whenever too many have been kept. */

#include "baker/output/preview/scenery.h"

#include <stdlib.h>

#include "baker/lighting/trace/sampling.h"

enum {
    MOST_FACES = 1 << 14
};

/* Stand-ins overlap, so they need more area than they stand for to close a wall. */
static const float OVERLAP = 2.5F;

static void thin_out(lsw_scenery *scenery)
{
    scenery->threshold = lsw_maxf(2 * scenery->threshold, 1e-10F);
    size_t count = 0;
    for (size_t i = 0; i < scenery->kept.count; i++) {
        if (scenery->kept.items[i].priority > scenery->threshold) {
            scenery->kept.items[count++] = scenery->kept.items[i];
        }
    }
    scenery->kept.count = count;
}

void lsw_scenery_add(lsw_scenery *scenery, const lsw_baked_triangle *triangle,
                     const vec3s corners[3])
{
    /* Steps of the golden ratio spread the kept ones more evenly over a mesh than chance would. */
    scenery->phase += 0x9E3779B9U;
    float chance = (float)((scenery->phase >> 8) + 1) * 0x1p-24F;
    float area = glms_vec3_norm(lsw_area_normal(corners[0], corners[1], corners[2])) / 2;
    if (area > scenery->threshold * chance) {
        lsw_face face = {*triangle, {corners[0], corners[1], corners[2]}};
        LSW_PUSH(&scenery->kept, (lsw_scenery_face){face, area, area / chance});
    }
    while (scenery->kept.count > MOST_FACES) {
        thin_out(scenery);
    }
}

/* Replaces a triangle by an equilateral one of `area`, with the same middle and normal. */
static void enlarge(vec3s corners[3], float area)
{
    vec3s middle = lsw_blend3(corners[0], corners[1], corners[2], glms_vec2_fill(1.0F / 3));
    lsw_frame frame = lsw_frame_around(
        lsw_direction_of(lsw_area_normal(corners[0], corners[1], corners[2]), lsw_vec3(0, 1, 0)));
    float radius = sqrtf(area * 4 / sqrtf(27));
    for (size_t i = 0; i < 3; i++) {
        vec2s way = lsw_circle((float)i / 3);
        corners[i] =
            lsw_add_scaled(middle, lsw_frame_apply(&frame, lsw_vec3(way.x, way.y, 0)), radius);
    }
}

void lsw_scenery_finish(lsw_scenery *scenery, lsw_triangle_set *set)
{
    for (size_t i = 0; i < scenery->kept.count; i++) {
        lsw_scenery_face *kept = &scenery->kept.items[i];
        if (kept->area < scenery->threshold) {
            enlarge(kept->face.corners, OVERLAP * scenery->threshold);
        }
        lsw_triangle_set_add(set, &kept->face.triangle, kept->face.corners);
    }
    free(scenery->kept.items);
    *scenery = (lsw_scenery){0};
}
