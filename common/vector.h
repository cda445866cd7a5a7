#ifndef LSW_COMMON_VECTOR_H
#define LSW_COMMON_VECTOR_H

/* cglm's value types (vec2s, vec3s and the glms_ functions), and the little that it lacks. */

#include <cglm/struct/vec2.h>
#include <cglm/struct/vec3.h>
#include <math.h>

#define LSW_PI 3.14159265358979323846F

static inline vec2s lsw_vec2(float x, float y)
{
    return (vec2s){{x, y}};
}

static inline vec3s lsw_vec3(float x, float y, float z)
{
    return (vec3s){{x, y, z}};
}

static inline vec3s lsw_grey(float value)
{
    return lsw_vec3(value, value, value);
}

/* Unlike fminf and fmaxf, these compile to one instruction. */
static inline float lsw_minf(float a, float b)
{
    return a < b ? a : b;
}

static inline float lsw_maxf(float a, float b)
{
    return a > b ? a : b;
}

/** lsw_maxf(value, 0) for a finite value, in a form that compilers never turn into a branch. */
static inline float lsw_positive(float value)
{
    return 0.5F * (value + fabsf(value));
}

static inline float lsw_clampf(float value, float low, float high)
{
    return lsw_minf(lsw_maxf(value, low), high);
}

/** a + b * scale */
static inline vec3s lsw_add_scaled(vec3s a, vec3s b, float scale)
{
    return lsw_vec3(a.x + b.x * scale, a.y + b.y * scale, a.z + b.z * scale);
}

/** `v` at unit length, however short it is, or `fallback` if it has none. */
static inline vec3s lsw_direction_of(vec3s v, vec3s fallback)
{
    float length2 = glms_vec3_norm2(v);
    return length2 > FLT_MIN && length2 < INFINITY ? glms_vec3_scale(v, 1 / sqrtf(length2))
                                                   : fallback;
}

/** The point of triangle abc at which b weighs `at.x` and c weighs `at.y`. */
static inline vec3s lsw_blend3(vec3s a, vec3s b, vec3s c, vec2s at)
{
    return lsw_add_scaled(lsw_add_scaled(a, glms_vec3_sub(b, a), at.x), glms_vec3_sub(c, a), at.y);
}

static inline vec2s lsw_blend2(vec2s a, vec2s b, vec2s c, vec2s at)
{
    return lsw_vec2(a.x + (b.x - a.x) * at.x + (c.x - a.x) * at.y,
                    a.y + (b.y - a.y) * at.x + (c.y - a.y) * at.y);
}

/** The counter-clockwise normal of triangle abc, as long as twice its area. */
static inline vec3s lsw_area_normal(vec3s a, vec3s b, vec3s c)
{
    return glms_vec3_cross(glms_vec3_sub(b, a), glms_vec3_sub(c, a));
}

/** Twice the signed area of triangle abc. */
static inline float lsw_area2(vec2s a, vec2s b, vec2s c)
{
    return (b.x - a.x) * (c.y - a.y) - (b.y - a.y) * (c.x - a.x);
}

/** Of linear Rec. 709 RGB. */
static inline float lsw_luminance(vec3s color)
{
    return 0.2126F * color.x + 0.7152F * color.y + 0.0722F * color.z;
}

typedef struct lsw_box {
    vec3s low, high;
} lsw_box;

static inline lsw_box lsw_box_empty(void)
{
    return (lsw_box){lsw_grey(INFINITY), lsw_grey(-INFINITY)};
}

static inline void lsw_box_add(lsw_box *box, vec3s point)
{
    box->low = glms_vec3_minv(box->low, point);
    box->high = glms_vec3_maxv(box->high, point);
}

static inline size_t lsw_box_widest_axis(const lsw_box *box)
{
    vec3s size = glms_vec3_sub(box->high, box->low);
    return size.x >= size.y && size.x >= size.z ? 0 : size.y >= size.z ? 1 : 2;
}

/** The squared distance from `point` to the nearest point of `box`. */
static inline float lsw_box_distance2(const lsw_box *box, vec3s point)
{
    return glms_vec3_distance2(point, glms_vec3_minv(glms_vec3_maxv(point, box->low), box->high));
}

/** True if the boxes come within `margin` of each other along every axis. */
static inline bool lsw_boxes_meet(const lsw_box *a, const lsw_box *b, float margin)
{
    vec3s gap = glms_vec3_maxv(glms_vec3_sub(a->low, b->high), glms_vec3_sub(b->low, a->high));
    return glms_vec3_max(gap) <= margin;
}

#endif
