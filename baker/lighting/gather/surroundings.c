#include "baker/lighting/gather/surroundings.h"

#include <string.h>

#include "baker/lighting/denoise/float8.h"
#include "baker/lighting/gather/hot_spots.h"
#include "baker/lighting/trace/sampling.h"

/* A texel's horizons also serve those around it, as far as this share of the way to the nearest
 * horizon, and so many texels. */
static const float HEIR_SHARE = 0.7F;
static const float FARTHEST_HEIR = 2.9F;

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

/* The polygon that the ends of a texel's horizons span, in texels along `frame`. */
typedef struct free_polygon {
    lsw_frame frame;
    vec2s corners[LSW_HORIZONS];
    float clear; /* the nearest of them */
} free_polygon;

static vec2s horizon_direction(size_t i)
{
    static const float diagonal = 0.70710678F;
    static const float cosines[LSW_HORIZONS] = {1,  diagonal,  0, -diagonal,
                                                -1, -diagonal, 0, diagonal};
    return lsw_vec2(cosines[i], cosines[(i + 6) % LSW_HORIZONS]);
}

static uint8_t horizon_code(float texels)
{
    return (uint8_t)lsw_minf(texels * (UINT8_MAX / LSW_HORIZON_REACH), UINT8_MAX);
}

static free_polygon measure_horizons(lsw_rays *rays, const lsw_sample_point *central,
                                     float texel_size, lsw_texel_guide *guide)
{
    if (!lsw_rays_connect(rays, central->position, guide->position)) {
        guide->position = central->position;
    }
    free_polygon polygon = {.frame = lsw_frame_around(guide->normal), .clear = INFINITY};
    lsw_ray fan[LSW_HORIZONS];
    for (uint32_t i = 0; i < LSW_HORIZONS; i++) {
        vec2s around = horizon_direction(i);
        /* Slightly upward, to clear a surface that is gently hollow. */
        vec3s direction = lsw_sample_point_above(
            central, lsw_frame_apply(&polygon.frame, lsw_vec3(around.x, around.y, 0.1F)));
        fan[i] = (lsw_ray){guide->position, 0, glms_vec3_scale(direction, texel_size),
                           LSW_HORIZON_REACH + FARTHEST_HEIR};
    }
    lsw_crossing crossings[LSW_HORIZONS];
    lsw_tracer_nearest_many(rays->geometry->opaque, fan, LSW_HORIZONS, crossings);
    rays->count += LSW_HORIZONS;
    for (uint32_t i = 0; i < LSW_HORIZONS; i++) {
        guide->horizons[i] = horizon_code(crossings[i].distance);
        polygon.corners[i] = glms_vec2_scale(horizon_direction(i), crossings[i].distance);
        polygon.clear = lsw_minf(polygon.clear, crossings[i].distance);
    }
    return polygon;
}

/* Gives a texel at `offset` inside the polygon the horizons that end on its sides. */
static void inherit_horizons(const free_polygon *polygon, vec3s offset, lsw_texel_guide *guide)
{
    vec2s at =
        lsw_vec2(glms_vec3_dot(offset, polygon->frame.x), glms_vec3_dot(offset, polygon->frame.y));
    lsw_float8 x;
    lsw_float8 y;
    for (size_t i = 0; i < LSW_HORIZONS; i++) {
        x[i] = horizon_direction(i).x;
        y[i] = horizon_direction(i).y;
    }
    lsw_float8 nearest = lsw_fill8(LSW_HORIZON_REACH);
    for (size_t k = 0; k < LSW_HORIZONS; k++) {
        vec2s from = glms_vec2_sub(polygon->corners[k], at);
        vec2s to = glms_vec2_sub(polygon->corners[(k + 1) % LSW_HORIZONS], at);
        /* How far each end lies to the right and to the left of each direction. The slack lets no
         * direction slip between two sides. */
        lsw_float8 right = from.x * y - from.y * x;
        lsw_float8 left = to.y * x - to.x * y;
        lsw_mask8 crosses = lsw_negative8(-1e-4F - right) & lsw_negative8(-1e-4F - left);
        lsw_float8 distance = lsw_abs8((from.x * to.y - from.y * to.x) / (right + left + 3e-4F));
        nearest = lsw_select8(crosses, lsw_min8(nearest, distance), nearest);
    }
    for (size_t i = 0; i < LSW_HORIZONS; i++) {
        guide->horizons[i] = horizon_code(nearest[i]);
    }
}

/* Horizons are counted from a tangent, which must be the same too. */
static bool shares_plane(const lsw_frame *frame, vec3s offset, vec3s normal)
{
    return glms_vec3_distance2(frame->z, normal) < SAME_PLANE * SAME_PLANE &&
           fabsf(glms_vec3_dot(frame->z, offset)) < SAME_PLANE &&
           glms_vec3_dot(frame->x, lsw_frame_around(normal).x) > 1 - SAME_PLANE;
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
        free_polygon polygon = measure_horizons(rays, centrals[i], cluster->texel_size, &guides[i]);
        float reach = lsw_minf(HEIR_SHARE * polygon.clear, FARTHEST_HEIR);
        for (uint64_t heirs = reach > 0.5F ? pending & unobstructed : 0; heirs != 0;
             heirs &= heirs - 1) {
            int heir = __builtin_ctzll(heirs);
            vec3s offset = glms_vec3_scale(glms_vec3_sub(guides[heir].position, guides[i].position),
                                           1 / cluster->texel_size);
            if (glms_vec3_norm2(offset) < reach * reach &&
                shares_plane(&polygon.frame, offset, guides[heir].normal)) {
                inherit_horizons(&polygon, offset, &guides[heir]);
                pending &= ~((uint64_t)1 << heir);
            }
        }
    }
    /* Without horizons a texel neither gives light nor takes any. */
    for (uint64_t hot = lsw_find_hot_spots(cluster); hot != 0; hot &= hot - 1) {
        memset(guides[__builtin_ctzll(hot)].horizons, 0, sizeof guides->horizons);
    }
}
