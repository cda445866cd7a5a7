#ifndef LSW_CLIENT_UNWRAP_CHARTS_FIT_H
#define LSW_CLIENT_UNWRAP_CHARTS_FIT_H

/* From a flattened run of triangles to charts that lie on the texel grid and fit a page. */

#include "client/unwrap/charts/charts.h"
#include "client/unwrap/raster.h"

/** Turns corners so that their bounds are least, and no taller than wide. */
void lsw_corners_align(vec2s *corners, size_t count);

bool lsw_chart_overlaps(const lsw_shape *shape, const lsw_chart_set *set, lsw_chart chart);

/** Adds `chart`, whose triangles and corners are in `set` already, to the set's charts. It is
 * split while it is larger than `max_side` or overlaps itself as seen along `axis`. */
void lsw_chart_fit(const lsw_shape *shape, lsw_chart chart, vec3s axis, uint32_t max_side,
                   lsw_chart_set *set);

#endif
