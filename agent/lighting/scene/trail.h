#ifndef LSW_AGENT_LIGHTING_SCENE_TRAIL_H
#define LSW_AGENT_LIGHTING_SCENE_TRAIL_H

/* Notes, for the debug texel, where each sample went and whose light it brought. */

#include "agent/lighting/scene/geometry.h"
#include "protocol/records/debug_texel.h"

typedef struct lsw_credit {
    const uint32_t *sample_count; /* of its tally, which is final only at the end */
    lsw_source_kind kind;
    uint32_t light;
    vec3s sum;
} lsw_credit;

typedef struct lsw_trail {
    const lsw_geometry *geometry;
    lsw_debug_texel record;
    bool drawing; /* false once there are paths enough */
    LSW_LIST(lsw_credit) credits;
} lsw_trail;

void lsw_trail_start(lsw_trail *trail, vec3s point);

/** Adds the end of a ray to the path; one that leaves the scene gets the scene's length. */
void lsw_trail_extend(lsw_trail *trail, vec3s origin, vec3s direction, float distance);
void lsw_trail_credit(lsw_trail *trail, const uint32_t *sample_count, lsw_source_kind kind,
                      uint32_t light, vec3s value);

/** Forgets all samples, and frees what they took. */
void lsw_trail_clear(lsw_trail *trail);

/** Completes the record, and gives it to the caller. */
lsw_debug_texel lsw_trail_finish(lsw_trail *trail, vec3s position, vec3s normal);

#endif
