#include "agent/lighting/gather/hemisphere.h"

#include "agent/lighting/scene/sampling.h"
#include "agent/lighting/texels/burial.h"
#include "agent/lighting/tune.h"

enum {
    HISTORY = 256, /* samples kept for comparing neighbours in the lattice */
    FAR_TESTS = 2,
    NEAR_TESTS = 6,
};

/* Points of a Fibonacci lattice are neighbours if their indices are this far apart. */
static uint32_t neighbour_stride(uint32_t count)
{
    uint32_t stride = 1;
    for (uint32_t next = 2; next * next <= count && next < HISTORY;) {
        uint32_t sum = stride + next;
        stride = next;
        next = sum;
    }
    return stride;
}

typedef struct suspicion {
    uint64_t cleared; /* sites that are known to be in the open */
    uint32_t tests;
} suspicion;

/* Only the sight of a back gives cause for the test, and open meshes show backs all the time. */
static float test_burial(const lsw_hemisphere *hemisphere, const lsw_receiver *receiver,
                         uint32_t site, const lsw_hit *hit, suspicion *state)
{
    uint32_t allowed = hit->distance < 3 * hemisphere->texel_size ? NEAR_TESTS : FAR_TESTS;
    if (!hemisphere->screen || state->tests >= allowed || (state->cleared >> site & 1) != 0) {
        return 0;
    }
    state->tests++;
    state->cleared |= (uint64_t)1 << site;
    return lsw_site_burial(hemisphere->path->direct.rays, &receiver->sites[site]);
}

static vec3s sample_radiance(lsw_path *path, const lsw_site *site, vec3s direction, float cosine,
                             const lsw_hit *hit, float weight, const lsw_tally *tally)
{
    lsw_trail *trail = path->trail;
    if (trail != NULL) {
        lsw_trail_start(trail, site->position);
        lsw_trail_extend(trail, site->position, direction, hit->distance);
    }
    vec3s seen =
        lsw_lights_seen(path->direct.lights, path->direct.rays->geometry, hit, direction, cosine);
    vec3s reflected = lsw_path_reflected(path, site->position, direction, hit);
    if (trail != NULL) {
        lsw_trail_credit(trail, &tally->count,
                         hit->span != NULL ? LSW_SOURCE_EMITTERS : LSW_SOURCE_SKY, LSW_NONE,
                         glms_vec3_scale(seen, weight));
        lsw_trail_credit(trail, &tally->count, LSW_SOURCE_BOUNCE, LSW_NONE,
                         glms_vec3_scale(reflected, weight));
    }
    return glms_vec3_add(seen, reflected);
}

void lsw_hemisphere_gather(const lsw_hemisphere *hemisphere, const lsw_receiver *receiver,
                           uint32_t count, lsw_gathered *gathered)
{
    lsw_path *path = hemisphere->path;
    path->random = receiver->seed;
    path->trail = receiver->trail;
    uint64_t shift = lsw_random(&path->random);
    *gathered = (lsw_gathered){.tally.count = count};
    lsw_guided_rays aimed;
    lsw_frame frame = lsw_frame_around(receiver->sites[0].normal);
    suspicion suspected = {0};
    float history[HISTORY];
    uint32_t stride = neighbour_stride(count);
    float weights = 0;
    for (uint32_t i = 0, at = 0; i < count; i++, at = at + 1 < receiver->site_count ? at + 1 : 0) {
        uint32_t lane = i % LSW_GUIDE_BATCH;
        if (lane == 0) {
            lsw_guide_aim(hemisphere->guide, i, count, shift, &aimed);
        }
        const lsw_site *site = &receiver->sites[at];
        if (!glms_vec3_eqv(site->normal, frame.z)) {
            frame = lsw_frame_around(site->normal);
        }
        vec3s direction = lsw_site_above(
            site, lsw_frame_apply(&frame, lsw_vec3(aimed.x[lane], aimed.y[lane], aimed.z[lane])));
        lsw_hit hit;
        lsw_rays_follow(path->direct.rays, site->position, direction, &path->random, &hit);
        if (hit.back) {
            gathered->burial = test_burial(hemisphere, receiver, at, &hit, &suspected);
            gathered->buried_site = at;
            if (gathered->burial > 0) {
                return;
            }
        }
        float weight = LSW_PI * aimed.weights[lane];
        vec3s radiance =
            sample_radiance(path, site, direction, aimed.z[lane], &hit, weight, &gathered->tally);
        lsw_tally_add(&gathered->tally, glms_vec3_scale(radiance, weight), direction);
        float luminance = lsw_luminance(radiance);
        lsw_guide_learn(hemisphere->guide, aimed.bins[lane], luminance);
        float step = i >= stride ? luminance * weight - history[(i - stride) % HISTORY] : 0;
        history[i % HISTORY] = luminance * weight;
        gathered->variance += step * step;
        gathered->nearness +=
            aimed.weights[lane] / (1 + hit.distance / (TUNE(NEARNESS, 4) * hemisphere->texel_size));
        weights += aimed.weights[lane];
    }
    gathered->variance /= 2 * (float)LSW_MAX(count - stride, 1);
    gathered->nearness /= weights;
}
