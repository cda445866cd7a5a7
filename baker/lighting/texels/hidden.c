#include "baker/lighting/texels/hidden.h"

#include "baker/lighting/trace/sampling.h"

enum {
    /* Solids overlap, so a path inside one may meet the front of another, and is mirrored there.
     * It has found open space once it has crossed this many wide spaces between visible sides. */
    WIDE_LEGS = 4,
    MAX_LEGS = 10,
    /* One path may get out through the open end of a wall, and one may meet a stray back. */
    AGREEING_PATHS = 2,
    RECALL_RAYS = 4, /* that seek a known verdict; a new one takes about fourteen */
};

static const float WIDE_TEXELS = 4;

/* A verdict is passed on no further, so that a wrong one stays small. */
static const float RECALL_TEXELS = 16;

/* It is passed on from this far along a way out, since more points see that than see the surface.
 */
static const float LOOKOUT_TEXELS = 1.5F;

/* The sine of each path's slope, and its turn about the normal. The level ones get out from under a
 * low roof. The steep ones get out from among grass, and go first since they take fewer legs. The
 * turns are steps of the golden angle, from one that no wall is likely to lie along. */
static const struct {
    float rise, turn;
} WAYS_OUT[] = {{0.9F, 0.618F},  {0.75F, 0.472F}, {0.5F, 0.236F},
                {0.25F, 0.999F}, {0, 0.09F},      {0, 0.854F}};

typedef enum path_end {
    PATH_OPEN,
    PATH_HIDDEN,
    PATH_TRAPPED, /* between visible sides that are close together, which tells nothing */
    PATH_END_COUNT,
} path_end;

/* Sets how far the first leg ran. */
static path_end follow_path(lsw_rays *rays, vec3s origin, vec3s direction, float texel_size,
                            float *first_leg)
{
    int wide_legs = 0;
    uint64_t random = 0;
    for (int leg = 0; leg < MAX_LEGS; leg++) {
        lsw_hit hit;
        lsw_rays_follow(rays, origin, direction, &random, &hit);
        *first_leg = leg == 0 ? hit.distance : *first_leg;
        if (hit.span == NULL || hit.span->opacity != LSW_OPACITY_OPAQUE) {
            return PATH_OPEN;
        }
        if (lsw_hit_is_hidden(&hit)) {
            return PATH_HIDDEN;
        }
        wide_legs += hit.distance > WIDE_TEXELS * texel_size;
        if (wide_legs == WIDE_LEGS) {
            return PATH_OPEN;
        }
        origin = lsw_hit_departure(rays->geometry, &hit);
        direction =
            lsw_add_scaled(direction, hit.normal, -2 * glms_vec3_dot(direction, hit.normal));
    }
    return PATH_TRAPPED;
}

/* Also sets the place from which the verdict may be passed on. */
static bool paths_end_hidden(lsw_rays *rays, const lsw_sample_point *point, float texel_size,
                             vec3s *lookout)
{
    lsw_frame frame = lsw_frame_around(point->face);
    int ends[PATH_END_COUNT] = {0};
    float highest = 0;
    *lookout = point->position;
    for (size_t i = 0; i < LSW_COUNT(WAYS_OUT); i++) {
        float rise = WAYS_OUT[i].rise;
        vec2s around = glms_vec2_scale(lsw_circle(WAYS_OUT[i].turn), sqrtf(1 - rise * rise));
        vec3s direction = lsw_frame_apply(&frame, lsw_vec3(around.x, around.y, rise));
        float first_leg = 0;
        ends[follow_path(rays, point->position, direction, texel_size, &first_leg)]++;
        float way = lsw_minf(first_leg / 2, LOOKOUT_TEXELS * texel_size);
        if (way * rise > highest) {
            highest = way * rise;
            *lookout = lsw_add_scaled(point->position, direction, way);
        }
        int left = (int)(LSW_COUNT(WAYS_OUT) - 1 - i);
        if (ends[PATH_OPEN] == AGREEING_PATHS || ends[PATH_HIDDEN] + left < AGREEING_PATHS) {
            return false;
        }
    }
    *lookout = point->position; /* a way may have led out */
    return true;
}

bool lsw_is_enclosed(lsw_rays *rays, lsw_enclosure_memo *memo, const lsw_sample_point *point,
                     float texel_size)
{
    size_t room = LSW_COUNT(memo->lookouts);
    size_t count = LSW_MIN(memo->count, room);
    float distances2[LSW_COUNT(memo->lookouts)];
    for (size_t i = 0; i < count; i++) {
        vec3s offset = glms_vec3_sub(memo->lookouts[i], point->position);
        bool behind = glms_vec3_dot(offset, point->face) < -0.01F * texel_size;
        distances2[i] = behind ? INFINITY : glms_vec3_norm2(offset);
    }
    for (int attempt = 0; attempt < RECALL_RAYS; attempt++) {
        size_t nearest = room;
        float least = RECALL_TEXELS * RECALL_TEXELS * texel_size * texel_size;
        for (size_t i = 0; i < count; i++) {
            nearest = distances2[i] < least ? i : nearest;
            least = lsw_minf(least, distances2[i]);
        }
        if (nearest == room) {
            break;
        }
        if (lsw_rays_connect(rays, point->position, memo->lookouts[nearest])) {
            return memo->enclosed[nearest];
        }
        distances2[nearest] = INFINITY;
    }
    size_t slot = memo->count++ % room;
    return memo->enclosed[slot] = paths_end_hidden(rays, point, texel_size, &memo->lookouts[slot]);
}

uint32_t lsw_keep_uncovered(lsw_rays *rays, lsw_sample_point *points, uint32_t count, vec3s slant,
                            float texel_size)
{
    lsw_ray upward[LSW_MAX_SITES] = {0};
    vec3s passed[LSW_MAX_SITES];
    for (uint32_t i = 0; i < count; i++) {
        vec3s way = glms_vec3_add(points[i].face, slant);
        upward[i] = lsw_cover_ray(points[i].position, way, texel_size);
    }
    lsw_rays_transmit(rays, upward, count, passed);
    uint32_t kept = 0;
    for (uint32_t i = 0; i < count; i++) {
        /* What lies under glass, or under the clear part of a decal, can be seen. */
        if (glms_vec3_max(passed[i]) >= 0.5F) {
            points[kept++] = points[i];
        }
    }
    return kept;
}

bool lsw_is_hidden(lsw_rays *rays, lsw_enclosure_memo *memo, const lsw_sample_point *point,
                   float texel_size)
{
    lsw_sample_point copy = *point;
    return lsw_keep_uncovered(rays, &copy, 1, lsw_grey(0), texel_size) == 0 ||
           lsw_is_enclosed(rays, memo, point, texel_size);
}
