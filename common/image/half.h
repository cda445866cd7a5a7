#ifndef LSW_COMMON_IMAGE_HALF_H
#define LSW_COMMON_IMAGE_HALF_H

/* IEEE 754 half-precision numbers, as their bits. */

#include <math.h>
#include <stdint.h>
#include <string.h>

#define LSW_HALF_MAX 65504.0F

static inline uint32_t lsw_float_bits(float value)
{
    uint32_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline float lsw_float_of_bits(uint32_t bits)
{
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

/** The nearest half; what lies beyond LSW_HALF_MAX becomes that. */
static inline uint16_t lsw_half_of(float value)
{
    uint32_t sign = lsw_float_bits(value) >> 16 & 0x8000;
    float size = fabsf(value) < LSW_HALF_MAX ? fabsf(value) : LSW_HALF_MAX;
    uint32_t bits = size < 0x1p-14F ? (uint32_t)(size * 0x1p24F + 0.5F)
                                    : (lsw_float_bits(size) - (112U << 23) + 0x1000) >> 13;
    return (uint16_t)(sign | bits);
}

/** Of a finite half. */
static inline float lsw_half_value(uint16_t half)
{
    uint32_t bits = half & 0x7FFFU;
    float size =
        bits < 0x400 ? (float)bits * 0x1p-24F : lsw_float_of_bits((bits << 13) + (112U << 23));
    return half & 0x8000 ? -size : size;
}

#endif
