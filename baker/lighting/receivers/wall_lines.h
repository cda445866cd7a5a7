#ifndef LSW_BAKER_LIGHTING_RECEIVERS_WALL_LINES_H
#define LSW_BAKER_LIGHTING_RECEIVERS_WALL_LINES_H

/* Finds the walls that are too thin for a chart to pass under. A bilinear lookup at one foot of
 * such a wall reads the same texels as a lookup at the other, so no values could suit both. */

#include "baker/atlas/cut.h"
#include "baker/lighting/receivers/occluders.h"

/** In texels. Light goes round a face that is shorter, so its two sides are much alike. */
#define LSW_SHORTEST_WALL 4.0F

/** The lines on some triangles of an instance, in their order. `backs` is what lsw_find_backs gave.
 * The caller frees the items. */
lsw_wall_lines lsw_find_wall_lines(const lsw_occluders *occluders, uint8_t *const *backs,
                                   uint32_t instance, lsw_triangle_run triangles,
                                   float texels_per_meter);

#endif
