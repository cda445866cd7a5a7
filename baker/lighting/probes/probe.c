/* The lights are sampled for surfaces, so a probe stands in as six: one facing along each axis,
 * each way. Their squared cosines add up to 1 in every direction, which makes those the shares in
 * which they count. */

#include "baker/lighting/probes/probe.h"

#include <string.h>

#include "baker/lighting/probes/sun_shadow.h"
#include "baker/lighting/trace/sampling.h"

/* A side's shadow rays to one lamp and to any other stratum, as divisors of the probe's rays. */
enum {
    LAMP_DIVISOR = 64,
    STRATUM_DIVISOR = 16,
};

static void add_stratum(lsw_direct *direct, size_t stratum, const lsw_receiver *receiver,
                        uint32_t count, lsw_sh *groups)
{
    size_t group_count = lsw_direct_group_count(direct);
    for (uint32_t first = 0; first < count; first += LSW_SHADOW_QUEUE) {
        /* Tallies for each sample keep its direction. */
        lsw_tally tallies[LSW_SHADOW_QUEUE * LSW_MAX_LIGHT_GROUPS];
        uint32_t used = LSW_MIN(count - first, LSW_SHADOW_QUEUE);
        memset(tallies, 0, used * group_count * sizeof *tallies);
        for (uint32_t i = 0; i < used; i++) {
            tallies[i * group_count].count = first + i;
            lsw_direct_sample(direct, stratum, receiver, 1, &tallies[i * group_count]);
        }
        lsw_direct_flush(direct);
        for (size_t i = 0; i < used * group_count; i++) {
            float luminance = lsw_luminance(tallies[i].sum);
            if (luminance > FLT_MIN) {
                vec3s toward = glms_vec3_divs(tallies[i].direction, luminance);
                float cosine = glms_vec3_dot(toward, receiver->sites->normal);
                lsw_sh_add_light(&groups[i % group_count], toward,
                                 glms_vec3_scale(tallies[i].sum, cosine / (float)count));
            }
        }
    }
}

static void add_direct(lsw_probe_work *work, vec3s position, uint64_t seed, lsw_sh *groups)
{
    lsw_direct *direct = &work->direct;
    for (size_t side = 0; side < 6; side++) {
        vec3s normal = lsw_grey(0);
        normal.raw[side / 2] = side % 2 == 0 ? 1 : -1;
        lsw_sample_point site = lsw_flat_site(position, normal);
        lsw_patch patch = {.centre = position, .normal = normal, .cos_spread = 1};
        lsw_receiver receiver = {.sites = &site, .site_count = 1, .seed = lsw_random(&seed)};
        lsw_direct_choose(direct, &patch, LSW_MAX_CUT, LSW_MAX_OWN_STRATA);
        lsw_direct_choose_pools(direct, &patch, LSW_MAX_CUT);
        for (size_t s = 0; s < direct->strata.count; s++) {
            const lsw_stratum *stratum = &direct->strata.items[s];
            bool lamp = stratum->kind == LSW_STRATUM_LIGHT;
            uint32_t count = work->ray_count / (lamp ? LAMP_DIVISOR : STRATUM_DIVISOR);
            if (!lamp || !lsw_sun_has_shadow_maps(&direct->rays->geometry->world, stratum->light)) {
                add_stratum(direct, s, &receiver, stratum->sharp ? 1 : count, groups);
            }
        }
    }
}

static vec3s unreflected(const lsw_probe_work *work, const lsw_hit *hit, vec3s direction)
{
    const lsw_geometry *geometry = work->direct.rays->geometry;
    if (hit->span == NULL) {
        return lsw_lights_seen(work->direct.lights, geometry, hit, direction, 1);
    }
    vec3s sum = lsw_grey(0);
    for (size_t axis = 0; axis < 3; axis++) {
        float cosine = fabsf(direction.raw[axis]);
        sum = lsw_add_scaled(sum,
                             lsw_lights_seen(work->direct.lights, geometry, hit, direction, cosine),
                             cosine * cosine);
    }
    return sum;
}

static void add_batch(lsw_probe_work *work, const lsw_ray *batch, size_t count, lsw_sh *groups)
{
    lsw_path_tracer *path = &work->path;
    const lsw_geometry *geometry = path->direct.rays->geometry;
    lsw_hit hits[LSW_RAY_BATCH];
    lsw_lookup lookups[LSW_RAY_BATCH];
    lsw_rays_follow_many(path->direct.rays, batch, count, &path->random, hits);
    lsw_gather_path_look_up(path, batch, hits, NULL, count, lookups);
    for (size_t i = 0; i < count; i++) {
        vec3s radiance[LSW_MAX_LIGHT_GROUPS] = {0};
        radiance[lsw_hit_group(geometry, &hits[i])] =
            unreflected(work, &hits[i], batch[i].direction);
        lsw_gather_path_reflected(path, &batch[i], &hits[i], lookups[i], radiance);
        for (size_t g = 0; g < lsw_group_count(&geometry->world); g++) {
            lsw_sh_add_light(&groups[g], batch[i].direction,
                             glms_vec3_scale(radiance[g], 4 * LSW_PI / (float)work->ray_count));
        }
    }
}

void lsw_probe_gather(lsw_probe_work *work, vec3s position, uint64_t seed, lsw_sh *groups)
{
    work->path.random = seed;
    uint64_t shift = lsw_random(&work->path.random);
    for (uint32_t first = 0; first < work->ray_count; first += LSW_RAY_BATCH) {
        lsw_ray batch[LSW_RAY_BATCH];
        uint32_t used = LSW_MIN(work->ray_count - first, LSW_RAY_BATCH);
        for (uint32_t i = 0; i < used; i++) {
            vec2s square = lsw_lattice(first + i, work->ray_count, shift);
            batch[i] = (lsw_ray){position, 0, lsw_in_cap(lsw_vec3(0, 1, 0), 2, square), INFINITY};
        }
        add_batch(work, batch, used, groups);
    }
    add_direct(work, position, ~seed, groups);
}
