#ifndef LSW_BAKER_LIGHTING_DENOISE_FLOAT8_H
#define LSW_BAKER_LIGHTING_DENOISE_FLOAT8_H

/* Arithmetic on eight points at once, one in each lane. Tests read sign bits, because without AVX2
 * the compiler splits arithmetic into halves but compares lane by lane. */

#include "common/cpu.h"
#include "common/vector.h"

enum {
    LSW_LANES = 8
};

typedef float lsw_float8 __attribute__((vector_size(32), aligned(4)));
typedef int32_t lsw_mask8 __attribute__((vector_size(32), aligned(4))); /* each lane 0 or -1 */

typedef struct lsw_vec3x8 {
    lsw_float8 x, y, z;
} lsw_vec3x8;

LSW_KERNEL lsw_float8 lsw_fill8(float value)
{
    /* From a plain list of lanes, GCC 12 makes eight inserts in place of one broadcast. */
    return value + (lsw_float8){0};
}

LSW_KERNEL lsw_mask8 lsw_negative8(lsw_float8 value)
{
    return (lsw_mask8)value >> 31;
}

/** Zero in the other lanes. */
LSW_KERNEL lsw_float8 lsw_where8(lsw_mask8 mask, lsw_float8 value)
{
    return (lsw_float8)(mask & (lsw_mask8)value);
}

LSW_KERNEL lsw_float8 lsw_select8(lsw_mask8 mask, lsw_float8 yes, lsw_float8 no)
{
    return (lsw_float8)((mask & (lsw_mask8)yes) | (~mask & (lsw_mask8)no));
}

LSW_KERNEL lsw_float8 lsw_positive8(lsw_float8 value)
{
    return lsw_where8(~lsw_negative8(value), value);
}

LSW_KERNEL lsw_float8 lsw_abs8(lsw_float8 value)
{
    return (lsw_float8)((lsw_mask8)value & INT32_MAX);
}

LSW_KERNEL lsw_float8 lsw_min8(lsw_float8 a, lsw_float8 b)
{
    return lsw_select8(lsw_negative8(a - b), a, b);
}

LSW_KERNEL lsw_float8 lsw_max8(lsw_float8 a, lsw_float8 b)
{
    return lsw_select8(lsw_negative8(a - b), b, a);
}

/** Whether any bit is set. */
LSW_KERNEL bool lsw_any8(lsw_mask8 mask)
{
    typedef int64_t pairs __attribute__((vector_size(32), aligned(4)));
    pairs bits = (pairs)mask;
    return (bits[0] | bits[1] | bits[2] | bits[3]) != 0;
}

LSW_KERNEL float lsw_largest8(lsw_float8 value)
{
    float largest = value[0];
    for (size_t lane = 1; lane < LSW_LANES; lane++) {
        largest = lsw_maxf(largest, value[lane]);
    }
    return largest;
}

LSW_KERNEL lsw_vec3x8 lsw_fill3x8(vec3s value)
{
    return (lsw_vec3x8){lsw_fill8(value.x), lsw_fill8(value.y), lsw_fill8(value.z)};
}

LSW_KERNEL lsw_vec3x8 lsw_add3x8(lsw_vec3x8 a, lsw_vec3x8 b)
{
    return (lsw_vec3x8){a.x + b.x, a.y + b.y, a.z + b.z};
}

LSW_KERNEL lsw_vec3x8 lsw_sub3x8(lsw_vec3x8 a, lsw_vec3x8 b)
{
    return (lsw_vec3x8){a.x - b.x, a.y - b.y, a.z - b.z};
}

/** a + b * scale */
LSW_KERNEL lsw_vec3x8 lsw_add_scaled3x8(lsw_vec3x8 a, lsw_vec3x8 b, lsw_float8 scale)
{
    return (lsw_vec3x8){a.x + b.x * scale, a.y + b.y * scale, a.z + b.z * scale};
}

LSW_KERNEL lsw_float8 lsw_dot3x8(lsw_vec3x8 a, lsw_vec3x8 b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

LSW_KERNEL void lsw_set_lane(lsw_vec3x8 *all, size_t lane, vec3s value)
{
    all->x[lane] = value.x;
    all->y[lane] = value.y;
    all->z[lane] = value.z;
}

LSW_KERNEL vec3s lsw_get_lane(const lsw_vec3x8 *all, size_t lane)
{
    return lsw_vec3(all->x[lane], all->y[lane], all->z[lane]);
}

#endif
