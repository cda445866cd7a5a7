#ifndef LSW_COMMON_LANES_H
#define LSW_COMMON_LANES_H

#include <stdint.h>

#include "common/vector.h"

/** Red, green, blue and a spare, which the processor handles as one. */
typedef float lsw_lanes __attribute__((vector_size(16)));

static inline lsw_lanes lsw_lanes_of(vec3s color)
{
    return (lsw_lanes){color.x, color.y, color.z, 0};
}

static inline vec3s lsw_lanes_color(lsw_lanes lanes)
{
    return lsw_vec3(lanes[0], lanes[1], lanes[2]);
}

/** Four neighbours anywhere in an array. A comparison gives an lsw_int4 with 0 or -1 in each lane.
 */
typedef float lsw_float4 __attribute__((vector_size(16), aligned(4), may_alias));
typedef int32_t lsw_int4 __attribute__((vector_size(16), aligned(4), may_alias));

static inline lsw_float4 lsw_select4(lsw_int4 mask, lsw_float4 yes, lsw_float4 no)
{
    return (lsw_float4)((mask & (lsw_int4)yes) | (~mask & (lsw_int4)no));
}

#endif
