#include "agent/lighting/texels/burial.h"

#include "agent/lighting/scene/sampling.h"

/* The back of a double-sided surface is a proper wall, so what it encloses counts as a solid only
 * while it is too narrow to be a room. */
static const float NARROWEST_ROOM = 1.5F;

float lsw_site_burial(lsw_rays *rays, const lsw_site *site)
{
    lsw_frame frame = lsw_frame_around(site->face);
    float nearest = INFINITY;
    float chords[2] = {0, 0};
    bool double_sided = true;
    int open = 0;
    uint64_t random = 0;
    /* Four directions that no wall is likely to lie along, and straight up. */
    for (uint32_t i = 0; i < 5; i++) {
        vec2s around = lsw_circle(0.09F + (float)(i % 4) / 4);
        vec3s direction =
            i < 4 ? lsw_frame_apply(&frame, lsw_vec3(around.x, around.y, 0)) : site->face;
        lsw_hit hit;
        lsw_rays_follow(rays, site->position, direction, &random, &hit);
        if (hit.back && hit.span->layer == LSW_LAYER_OPAQUE) {
            double_sided &= hit.span->double_sided;
        } else if (++open > 1) {
            /* One is forgiven: solids overlap, and walls have open ends. */
            return 0;
        }
        if (i < 4) {
            chords[i % 2] += hit.distance;
            float slant = hit.span != NULL ? -glms_vec3_dot(hit.normal, direction) : 1;
            nearest = lsw_minf(nearest, hit.distance * slant);
        }
    }
    bool room = double_sided && lsw_minf(chords[0], chords[1]) > NARROWEST_ROOM;
    return room ? 0 : lsw_maxf(nearest, FLT_MIN);
}

uint32_t lsw_sites_hidden_from(lsw_rays *rays, vec3s from, lsw_site *sites, uint32_t count)
{
    if (count == 0) {
        return 0;
    }
    lsw_ray segments[LSW_MAX_SITES];
    bool blocked[LSW_MAX_SITES];
    for (uint32_t i = 0; i < count; i++) {
        segments[i] = lsw_segment(from, sites[i].position);
    }
    rays->count += count;
    lsw_tracer_blocked_many(rays->geometry->opaque, segments, count, blocked);
    uint32_t hidden = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (blocked[i]) {
            lsw_site site = sites[i];
            sites[i] = sites[hidden];
            sites[hidden++] = site;
        }
    }
    return hidden;
}
