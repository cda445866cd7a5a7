#ifndef LSW_COMMON_LANES_H
#define LSW_COMMON_LANES_H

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

#endif
