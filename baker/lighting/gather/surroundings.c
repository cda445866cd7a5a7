#include "baker/lighting/gather/surroundings.h"

#include <string.h>

#include "baker/lighting/gather/hot_spots.h"
#include "baker/lighting/trace/sampling.h"

/* The neighbours of a texel whose horizons are all this far need none of their own. Two of them on
 * either side of a wall are further apart than the filter's widest radius. */
static const float OPEN_TEXELS = 6;

/* In texels across the plane, and between unit normals. */
static const float SAME_PLANE = 0.05F;

float lsw_measure_occlusion(lsw_rays *rays, const lsw_receiver *receiver, uint32_t count,
                            float distance)
{
    uint64_t shift = lsw_mix(~receiver->seed);
    double open = 0;
    for (uint32_t first = 0; first < count; first += LSW_SHADOW_QUEUE) {
        lsw_ray batch[LSW_SHADOW_QUEUE];
        vec3s passed[LSW_SHADOW_QUEUE];
        uint32_t used = LSW_MIN(count - first, LSW_SHADOW_QUEUE);
        for (uint32_t i = 0; i < used; i++) {
            const lsw_sample_point *site = &receiver->sites[(first + i) % receiver->site_count];
            lsw_frame frame = lsw_frame_around(site->normal);
            vec3s direction =
                lsw_frame_apply(&frame, lsw_in_hemisphere(lsw_lattice(first + i, count, shift)));
            batch[i] =
                (lsw_ray){site->position, 0, lsw_sample_point_above(site, direction), distance};
        }
        lsw_rays_transmit(rays, batch, used, passed);
        for (uint32_t i = 0; i < used; i++) {
            open += lsw_luminance(passed[i]);
        }
    }
    return lsw_minf((float)(open / count), 1);
}

/* Sets the guide's position and normal, and returns the site that is nearest to them. */
static const lsw_sample_point *locate(const lsw_receiver *receiver, lsw_texel_guide *guide)
{
    const lsw_sample_point *sites = receiver->sites;
    vec3s offset = lsw_grey(0);
    vec3s normal = lsw_grey(0);
    for (uint32_t i = 0; i < receiver->site_count; i++) {
        offset = glms_vec3_add(offset, glms_vec3_sub(sites[i].position, sites[0].position));
        normal = glms_vec3_add(normal, sites[i].normal);
    }
    guide->position = lsw_add_scaled(sites[0].position, offset, 1 / (float)receiver->site_count);
    guide->normal = lsw_guide_normal(lsw_direction_of(normal, sites[0].normal));
    const lsw_sample_point *central = sites;
    for (const lsw_sample_point *site = sites; site < sites + receiver->site_count; site++) {
        if (glms_vec3_distance2(site->position, guide->position) <
            glms_vec3_distance2(central->position, guide->position)) {
            central = site;
        }
    }
    /* The mean may lie under a curved surface, or beyond a wall's corner. */
    float height = glms_vec3_dot(glms_vec3_sub(central->position, guide->position), central->face);
    guide->position = lsw_add_scaled(guide->position, central->face, height);
    return central;
}

static void measure_horizons(lsw_rays *rays, const lsw_sample_point *central, float texel_size,
                             lsw_texel_guide *guide)
{
    if (!lsw_rays_connect(rays, central->position, guide->position)) {
        guide->position = central->position;
    }
    lsw_frame frame = lsw_frame_around(guide->normal);
    lsw_ray fan[LSW_HORIZONS];
    for (uint32_t i = 0; i < LSW_HORIZONS; i++) {
        vec2s around = lsw_circle((float)i / LSW_HORIZONS);
        /* Slightly upward, to clear a surface that is gently hollow. */
        vec3s direction = lsw_sample_point_above(
            central, lsw_frame_apply(&frame, lsw_vec3(around.x, around.y, 0.1F)));
        fan[i] = (lsw_ray){guide->position, 0,
                           glms_vec3_scale(direction, LSW_HORIZON_REACH * texel_size), 1};
    }
    lsw_crossing crossings[LSW_HORIZONS];
    lsw_tracer_nearest_many(rays->geometry->opaque, fan, LSW_HORIZONS, crossings);
    for (uint32_t i = 0; i < LSW_HORIZONS; i++) {
        bool met = crossings[i].triangle != LSW_NONE;
        guide->horizons[i] = met ? (uint8_t)(crossings[i].distance * UINT8_MAX) : UINT8_MAX;
    }
    rays->count += LSW_HORIZONS;
}

static bool is_in_the_open(const lsw_texel_guide *guide)
{
    bool open = true;
    for (size_t i = 0; i < LSW_HORIZONS; i++) {
        open &= guide->horizons[i] >= OPEN_TEXELS / LSW_HORIZON_REACH * UINT8_MAX;
    }
    return open;
}

static bool lie_in_one_plane(const lsw_texel_guide *a, const lsw_texel_guide *b, float texel_size)
{
    return glms_vec3_distance2(a->normal, b->normal) < SAME_PLANE * SAME_PLANE &&
           fabsf(glms_vec3_dot(a->normal, glms_vec3_sub(a->position, b->position))) <
               SAME_PLANE * texel_size;
}

/* Of the first pending member and those beside it, the one with the most pending neighbours. */
static int most_surrounded(const lsw_cluster *cluster, uint64_t pending)
{
    int best = __builtin_ctzll(pending);
    int most = 0;
    for (uint64_t near = cluster->members[best].neighbours & pending; near != 0; near &= near - 1) {
        int other = __builtin_ctzll(near);
        int count = __builtin_popcountll(cluster->members[other].neighbours & pending);
        best = count > most ? other : best;
        most = LSW_MAX(most, count);
    }
    return best;
}

void lsw_measure_guides(lsw_rays *rays, const lsw_cluster *cluster, lsw_texel_guide *guides)
{
    const lsw_sample_point *centrals[LSW_MAX_CLUSTER];
    uint64_t pending = 0;
    uint64_t unobstructed = 0;
    for (uint32_t i = 0; i < cluster->count; i++) {
        guides[i].nearness = cluster->members[i].gathered.nearness;
        centrals[i] = locate(&cluster->members[i].receiver, &guides[i]);
        pending |= (uint64_t)1 << i;
        unobstructed |= (uint64_t)(cluster->members[i].flags == 0) << i;
    }
    while (pending != 0) {
        int i = most_surrounded(cluster, pending);
        pending &= ~((uint64_t)1 << i);
        measure_horizons(rays, centrals[i], cluster->texel_size, &guides[i]);
        uint64_t heirs = cluster->members[i].neighbours & pending & unobstructed;
        for (heirs = is_in_the_open(&guides[i]) ? heirs : 0; heirs != 0; heirs &= heirs - 1) {
            int heir = __builtin_ctzll(heirs);
            if (lie_in_one_plane(&guides[i], &guides[heir], cluster->texel_size)) {
                memset(guides[heir].horizons, UINT8_MAX, sizeof guides[heir].horizons);
                pending &= ~((uint64_t)1 << heir);
            }
        }
    }
    /* Without horizons a texel neither gives light nor takes any. */
    for (uint64_t hot = lsw_find_hot_spots(cluster); hot != 0; hot &= hot - 1) {
        memset(guides[__builtin_ctzll(hot)].horizons, 0, sizeof guides->horizons);
    }
}
