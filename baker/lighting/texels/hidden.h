#ifndef LSW_BAKER_LIGHTING_TEXELS_HIDDEN_H
#define LSW_BAKER_LIGHTING_TEXELS_HIDDEN_H

/* Points that no open space reaches, such as floor under a crate or a decal. Nobody sees them, so
 * they must not darken the texels that they share with points in sight. */

#include "baker/lighting/trace/sample_point.h"

/** True for a side that is never drawn: a back, unless open space was found behind it. */
static inline bool lsw_hit_is_hidden(const lsw_hit *hit)
{
    return hit->back && hit->span->opacity == LSW_OPACITY_OPAQUE && !hit->span->material->open_back;
}

/** The latest answers of lsw_is_enclosed. Empty when zeroed. */
typedef struct lsw_enclosure_memo {
    size_t count; /* of all that were ever added */
    vec3s lookouts[32];
    bool enclosed[32];
} lsw_enclosure_memo;

/** True if the ways out from the point end at hidden sides, as they do inside a solid. A few rays
 * are enough if one leads to the lookout of a nearby point that was asked about. */
bool lsw_is_enclosed(lsw_rays *rays, lsw_enclosure_memo *memo, const lsw_sample_point *point,
                     float texel_size);

/** The ray that meets whatever lies too close above a point to be looked under. */
static inline lsw_ray lsw_cover_ray(vec3s position, vec3s face, float texel_size)
{
    /* Under a higher gap the eye sees a shadow, unless the texels are far too coarse to show it. */
    const float decal_metres = 0.01F;
    return (lsw_ray){position, 0, face, lsw_clampf(decal_metres, texel_size / 32, texel_size / 4)};
}

/** Moves those of up to LSW_MAX_SITES points that are not covered to the front, and counts them.
 * The rays go along each face's normal plus `slant`. */
uint32_t lsw_keep_uncovered(lsw_rays *rays, lsw_sample_point *points, uint32_t count, vec3s slant,
                            float texel_size);

/** Enclosed or covered. */
bool lsw_is_hidden(lsw_rays *rays, lsw_enclosure_memo *memo, const lsw_sample_point *point,
                   float texel_size);

#endif
