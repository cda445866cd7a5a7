#ifndef LSW_BAKER_LIGHTING_GATHER_HEMISPHERE_H
#define LSW_BAKER_LIGHTING_GATHER_HEMISPHERE_H

/* A texel's gather: a lattice of rays that brings the sky's glow, near emitters and all bounces. */

#include "baker/lighting/bounce/path.h"
#include "baker/lighting/gather/guide.h"

typedef struct lsw_gathered {
    lsw_tally tallies[LSW_MAX_LIGHT_GROUPS];
    /* Of one sample's luminance, less what the lattice evens out. */
    float variances[LSW_MAX_LIGHT_GROUPS];
    float nearness;
} lsw_gathered;

/** One texel's order. */
typedef struct lsw_hemisphere {
    const lsw_receiver *receiver;
    uint32_t ray_count;
    float levels[LSW_MAX_LIGHT_GROUPS]; /* as in lsw_path_tracer */
    lsw_gathered *gathered;
} lsw_hemisphere;

/** What neighbouring texels share. */
typedef struct lsw_hemisphere_work {
    lsw_path_tracer *path;
    lsw_guide *guide;
    float texel_size;
    float darknesses[LSW_MAX_LIGHT_GROUPS]; /* luminances that are too faint for noise to show */
} lsw_hemisphere_work;

/** Texels that lie together are quicker in one call than one by one. */
void lsw_hemispheres_gather(const lsw_hemisphere_work *work, const lsw_hemisphere *hemispheres,
                            size_t count);

#endif
