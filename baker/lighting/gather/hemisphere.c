/* A look-up in the cache spends most of its time waiting for memory. So the few rays of several
 * texels go in one wave, in which those waits overlap. */

#include "baker/lighting/gather/hemisphere.h"

#include "baker/lighting/trace/sampling.h"
#include "common/cpu.h"

enum {
    NEAR_TEXELS = 4, /* a hit this far away has a nearness of a half */
    HISTORY = 256,   /* samples kept for comparing neighbours in the lattice */
};

/* A texel follows all of its paths from this share of the darkness up, which is low enough for a
 * lamplit room beside a sunlit street. In the black it follows the second share of them. */
static const float FULL_PATH_LEVEL = 0.1F;
static const float LEAST_SURVIVAL = 0.15F;

/* Up to LSW_RAY_BATCH rays of one hemisphere. */
typedef struct ray_fan {
    const lsw_hemisphere *hemisphere;
    uint32_t first, count; /* of its lattice */
    uint32_t place;        /* of its first ray in the wave */
} ray_fan;

typedef struct ray_wave {
    uint32_t fan_count, ray_count;
    ray_fan fans[LSW_RAY_BATCH];
    lsw_ray rays[LSW_RAY_BATCH];
    float weights[LSW_RAY_BATCH], cosines[LSW_RAY_BATCH];
    int32_t bins[LSW_RAY_BATCH];
    const float *levels[LSW_RAY_BATCH];
    lsw_hit hits[LSW_RAY_BATCH];
    lsw_lookup lookups[LSW_RAY_BATCH];
} ray_wave;

/* The sums of the hemisphere in hand, which may take several waves. */
typedef struct running_sums {
    float history[HISTORY * LSW_MAX_LIGHT_GROUPS];
    float emphases[LSW_MAX_LIGHT_GROUPS]; /* how much the guide makes of each group's light */
    uint32_t stride;
    float weights, nearness;
    float survival; /* the share of the fan's paths that are followed */
    float credit;   /* towards the next of those */
} running_sums;

static void launch(const lsw_guide *guide, ray_fan fan, ray_wave *wave)
{
    const lsw_receiver *receiver = fan.hemisphere->receiver;
    lsw_shift pattern = lsw_receiver_shift(receiver, 0);
    lsw_guided_rays aimed;
    lsw_guide_aim(guide, fan.first, fan.hemisphere->ray_count,
                  (uint64_t)pattern.y << 32 | pattern.x, &aimed);
    lsw_frame frame = lsw_frame_around(receiver->sites[0].normal);
    for (uint32_t i = 0, at = fan.first % receiver->site_count; i < fan.count; i++) {
        const lsw_sample_point *site = &receiver->sites[at];
        at = at + 1 < receiver->site_count ? at + 1 : 0;
        if (!glms_vec3_eqv(site->normal, frame.z)) {
            frame = lsw_frame_around(site->normal);
        }
        vec3s direction = lsw_frame_apply(&frame, lsw_vec3(aimed.x[i], aimed.y[i], aimed.z[i]));
        uint32_t place = fan.place + i;
        wave->rays[place] =
            (lsw_ray){site->position, 0, lsw_sample_point_above(site, direction), INFINITY};
        wave->weights[place] = LSW_PI * aimed.weights[i];
        wave->cosines[place] = aimed.z[i];
        wave->bins[place] = aimed.bins[i];
        wave->levels[place] = fan.hemisphere->levels;
    }
    wave->ray_count += fan.count;
    wave->fans[wave->fan_count++] = fan;
}

/* Most rays in a cupboard or a crack go on as long paths, and bring nothing that shows. Returns the
 * share of them to follow, by the light that the texel is known to have or to see. */
LSW_KERNEL float path_survival(const lsw_hemisphere_work *work, const ray_wave *wave, ray_fan fan,
                               uint32_t group_count)
{
    const lsw_bounce_cache *cache = work->path->cache;
    float survival = cache != NULL ? LEAST_SURVIVAL : 1;
    for (uint32_t g = 0; g < group_count && survival < 1; g++) {
        float full = FULL_PATH_LEVEL * work->darknesses[g];
        float level = fan.hemisphere->levels[g];
        for (uint32_t i = fan.place; i < fan.place + fan.count && level < full; i++) {
            const lsw_triangle_range *met = wave->hits[i].span;
            if (met == NULL || met->emits || met->coarse) {
                return 1;
            }
            lsw_lookup lookup = wave->lookups[i];
            float seen = lsw_luminance(lsw_cache_light(cache, lookup.cell)[g].irradiance[0]);
            level += lookup.stands ? seen / (float)fan.count : 0;
        }
        survival = lsw_maxf(survival, lsw_minf(level, full) / full);
    }
    return survival;
}

static void credit_trail(const lsw_path_tracer *path, const lsw_hit *hit, float weight,
                         const uint32_t *count, vec3s seen, const vec3s *reflected)
{
    vec3s bounced = lsw_grey(0);
    for (uint32_t g = 0; g < lsw_direct_group_count(&path->direct); g++) {
        bounced = lsw_add_scaled(bounced, reflected[g], weight);
    }
    lsw_debug_paths_credit(path->trail, count,
                           hit->span != NULL ? LSW_SOURCE_EMITTERS : LSW_SOURCE_SKY, LSW_NONE,
                           glms_vec3_scale(seen, weight));
    lsw_debug_paths_credit(path->trail, count, LSW_SOURCE_BOUNCE, LSW_NONE, bounced);
}

/* Returns about how far most of the light has come. */
LSW_KERNEL float sample_radiance(lsw_path_tracer *path, const ray_wave *wave, uint32_t i,
                                 running_sums *sums, const uint32_t *count, uint32_t group_count,
                                 vec3s *radiance)
{
    const lsw_geometry *geometry = path->direct.rays->geometry;
    const lsw_ray *ray = &wave->rays[i];
    const lsw_hit *hit = &wave->hits[i];
    lsw_lookup lookup = wave->lookups[i];
    if (path->trail != NULL) {
        lsw_debug_paths_start(path->trail, ray->origin);
        lsw_debug_paths_extend(path->trail, ray->origin, ray->direction, hit->distance);
    }
    vec3s seen =
        lsw_lights_seen(path->direct.lights, geometry, hit, ray->direction, wave->cosines[i]);
    for (uint32_t g = 0; g < group_count; g++) {
        radiance[g] = lsw_grey(0);
    }
    float further = 0;
    if (sums->survival == 1 || lsw_gather_path_is_cached(path, hit, lookup)) {
        further = lsw_gather_path_reflected(path, ray, hit, lookup, radiance);
    } else if ((sums->credit += sums->survival) >= 1) {
        sums->credit -= 1;
        further = lsw_gather_path_reflected(path, ray, hit, lookup, radiance);
        for (uint32_t g = 0; g < group_count; g++) {
            radiance[g] = glms_vec3_divs(radiance[g], sums->survival);
        }
    }
    if (path->trail != NULL) {
        credit_trail(path, hit, wave->weights[i], count, seen, radiance);
    }
    uint32_t group = group_count > 1 ? lsw_hit_group(geometry, hit) : 0;
    further = lsw_luminance(radiance[group]) >= lsw_luminance(seen) ? further : 0;
    radiance[group] = glms_vec3_add(seen, radiance[group]);
    return hit->distance + further;
}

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

LSW_KERNEL void start_sums(lsw_path_tracer *path, const lsw_hemisphere *hemisphere,
                           uint32_t group_count, running_sums *sums)
{
    path->trail = hemisphere->receiver->trail;
    float total = FLT_MIN;
    for (uint32_t g = 0; g < group_count; g++) {
        total += path->levels[g] = hemisphere->levels[g];
        hemisphere->gathered->tallies[g] = (lsw_tally){.count = hemisphere->ray_count};
        hemisphere->gathered->variances[g] = 0;
    }
    for (uint32_t g = 0; g < group_count; g++) {
        sums->emphases[g] = total / (lsw_group_backdrop(path->levels, group_count, g) + FLT_MIN);
    }
    sums->stride = neighbour_stride(hemisphere->ray_count);
    sums->weights = sums->nearness = 0;
}

LSW_KERNEL void add_fan(const lsw_hemisphere_work *work, const ray_wave *wave, ray_fan fan,
                        uint32_t group_count, running_sums *sums)
{
    lsw_gathered *gathered = fan.hemisphere->gathered;
    float near = NEAR_TEXELS * work->texel_size;
    sums->survival = path_survival(work, wave, fan, group_count);
    sums->credit = sums->survival < 1 ? lsw_random_unit(&work->path->random) : 0;
    for (uint32_t i = fan.place, index = fan.first; i < fan.place + fan.count; i++, index++) {
        vec3s radiance[LSW_MAX_LIGHT_GROUPS];
        float reach = sample_radiance(work->path, wave, i, sums, &gathered->tallies->count,
                                      group_count, radiance);
        float weight = wave->weights[i];
        float *now = &sums->history[(size_t)(index % HISTORY) * group_count];
        const float *before =
            &sums->history[(size_t)((index - sums->stride) % HISTORY) * group_count];
        float emphasised = 0;
        for (uint32_t g = 0; g < group_count; g++) {
            lsw_tally_add(&gathered->tallies[g], glms_vec3_scale(radiance[g], weight),
                          wave->rays[i].direction, reach);
            float luminance = lsw_luminance(radiance[g]);
            emphasised += sums->emphases[g] * luminance;
            now[g] = luminance * weight;
            float step = index >= sums->stride ? now[g] - before[g] : 0;
            gathered->variances[g] += step * step;
        }
        lsw_guide_learn(work->guide, wave->bins[i], emphasised);
        sums->nearness += weight * near / (near + wave->hits[i].distance);
        sums->weights += weight;
    }
}

LSW_KERNEL void add_wave(const lsw_hemisphere_work *work, const ray_wave *wave,
                         uint32_t group_count, running_sums *sums)
{
    for (const ray_fan *fan = wave->fans; fan < wave->fans + wave->fan_count; fan++) {
        const lsw_hemisphere *hemisphere = fan->hemisphere;
        if (fan->first == 0) {
            start_sums(work->path, hemisphere, group_count, sums);
        }
        add_fan(work, wave, *fan, group_count, sums);
        if (fan->first + fan->count < hemisphere->ray_count) {
            continue;
        }
        for (uint32_t g = 0; g < group_count; g++) {
            hemisphere->gathered->variances[g] /=
                2 * (float)LSW_MAX(hemisphere->ray_count - sums->stride, 1);
        }
        hemisphere->gathered->nearness = sums->nearness / sums->weights;
    }
}

static void finish_wave(const lsw_hemisphere_work *work, ray_wave *wave, running_sums *sums)
{
    lsw_path_tracer *path = work->path;
    lsw_rays_follow_many(path->direct.rays, wave->rays, wave->ray_count, &path->random, wave->hits);
    lsw_gather_path_look_up(path, wave->rays, wave->hits, wave->levels, wave->ray_count,
                            wave->lookups);
    /* A bake without groups gets a copy that has no loops over them. */
    uint32_t group_count = lsw_direct_group_count(&path->direct);
    if (group_count == 1) {
        add_wave(work, wave, 1, sums);
    } else {
        add_wave(work, wave, group_count, sums);
    }
    wave->fan_count = wave->ray_count = 0;
}

void lsw_hemispheres_gather(const lsw_hemisphere_work *work, const lsw_hemisphere *hemispheres,
                            size_t count)
{
    ray_wave wave;
    running_sums sums;
    wave.fan_count = wave.ray_count = 0;
    work->path->random = hemispheres->receiver->seed;
    for (ray_fan fan = {hemispheres, 0, 0, 0}; fan.hemisphere < hemispheres + count;
         fan.hemisphere++) {
        for (fan.first = 0; fan.first < fan.hemisphere->ray_count; fan.first += fan.count) {
            fan.count = LSW_MIN(fan.hemisphere->ray_count - fan.first, LSW_RAY_BATCH);
            if (wave.ray_count + fan.count > LSW_RAY_BATCH) {
                finish_wave(work, &wave, &sums);
            }
            fan.place = wave.ray_count;
            launch(work->guide, fan, &wave);
        }
    }
    finish_wave(work, &wave, &sums);
}
