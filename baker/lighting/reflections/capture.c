#include "baker/lighting/reflections/capture.h"

#include <stdlib.h>
#include <string.h>

#include "baker/lighting/texels/hidden.h"

enum {
    MAX_BACKS = 8,
    LIGHT_CUT = 16,
    OWN_STRATA = 2,
    SOFT_ROUNDS = 3, /* of the filter, each reaching twice as far */
};

/* Texels are filtered together while their normals agree this well, and the line between them rises
 * no more steeply from the surface. */
static const float SAME_FACING = 0.9F;
static const float SAME_PLANE = 0.2F;

/* What a texel shows. The albedo is taken out of its light while that is filtered. */
typedef struct texel_surface {
    vec3s point, normal; /* the normal is zero for the sky */
    vec3s albedo;
} texel_surface;

typedef struct face_film {
    const lsw_capture *capture;
    lsw_path_tracer *path;
    texel_surface *surfaces;
    lsw_cube_map emitted, sharp, soft; /* sharp light has edges to keep, and little noise */
} face_film;

/* An engine draws no back of a solid, so a probe inside a mirror ball sees the room around it. */
static void look(lsw_path_tracer *path, lsw_ray *ray, lsw_hit *hit)
{
    lsw_rays *rays = path->direct.rays;
    lsw_rays_follow_many(rays, ray, 1, &path->random, hit);
    for (int i = 0; i < MAX_BACKS && lsw_hit_is_hidden(hit); i++) {
        ray->near = hit->distance + 0x1p-18F * rays->geometry->radius;
        lsw_rays_follow_many(rays, ray, 1, &path->random, hit);
    }
}

static void sample_lights(lsw_direct *direct, const lsw_receiver *receiver, uint32_t sample,
                          lsw_tally *sharp, lsw_tally *soft)
{
    const lsw_sample_point *site = receiver->sites;
    lsw_patch patch = {.centre = site->position, .normal = site->normal, .cos_spread = 1};
    lsw_direct_choose(direct, &patch, LIGHT_CUT, OWN_STRATA);
    lsw_direct_choose_pools(direct, &patch, LIGHT_CUT);
    for (size_t s = 0; s < direct->strata.count; s++) {
        lsw_tally *tallies = direct->strata.items[s].kind == LSW_STRATUM_LIGHT ? sharp : soft;
        tallies->count = sample;
        lsw_direct_sample(direct, s, receiver, 1, tallies);
    }
    lsw_direct_flush(direct);
}

static void sample_hemisphere(lsw_path_tracer *path, const lsw_receiver *receiver, uint32_t sample,
                              vec3s *radiance)
{
    const lsw_geometry *geometry = path->direct.rays->geometry;
    const lsw_sample_point *site = receiver->sites;
    vec3s cube = lsw_kronecker_at(sample, lsw_receiver_shift(receiver, 0));
    lsw_ray ray = {site->position, 0, lsw_around_normal(site->normal, lsw_vec2(cube.y, cube.z)),
                   INFINITY};
    lsw_hit hit;
    lsw_lookup lookup;
    lsw_rays_follow_many(path->direct.rays, &ray, 1, &path->random, &hit);
    lsw_gather_path_look_up(path, &ray, &hit, NULL, 1, &lookup);
    radiance[lsw_hit_group(geometry, &hit)] =
        lsw_lights_seen(path->direct.lights, geometry, &hit, ray.direction,
                        glms_vec3_dot(ray.direction, site->normal));
    lsw_gather_path_reflected(path, &ray, &hit, lookup, radiance);
}

static void add_to(lsw_cube_map *map, uint32_t group, size_t texel, vec3s value)
{
    vec3s *sum = &map->texels[(size_t)group * map->size * map->size + texel];
    *sum = glms_vec3_add(*sum, value);
}

static void add_reflected(face_film *film, lsw_receiver receiver, const lsw_hit *hit,
                          uint32_t sample, vec3s albedo)
{
    lsw_path_tracer *path = film->path;
    lsw_sample_point site =
        lsw_flat_site(lsw_hit_departure(path->direct.rays->geometry, hit), hit->normal);
    receiver.sites = &site;
    size_t texel = (size_t)receiver.shared.y * film->capture->size + receiver.shared.x;
    texel_surface *surface = &film->surfaces[texel];
    *surface = (texel_surface){site.position, site.normal, glms_vec3_add(surface->albedo, albedo)};
    lsw_tally sharp[LSW_MAX_LIGHT_GROUPS];
    lsw_tally soft[LSW_MAX_LIGHT_GROUPS];
    memset(sharp, 0, film->sharp.groups * sizeof *sharp);
    memset(soft, 0, film->soft.groups * sizeof *soft);
    vec3s gathered[LSW_MAX_LIGHT_GROUPS] = {0};
    sample_lights(&path->direct, &receiver, sample, sharp, soft);
    sample_hemisphere(path, &receiver, sample, gathered);
    for (uint32_t g = 0; g < film->sharp.groups; g++) {
        add_to(&film->sharp, g, texel,
               glms_vec3_mul(albedo, glms_vec3_scale(sharp[g].sum, 1 / LSW_PI)));
        add_to(&film->soft, g, texel,
               glms_vec3_mul(albedo, lsw_add_scaled(gathered[g], soft[g].sum, 1 / LSW_PI)));
    }
}

static void expose(face_film *film, uint32_t x, uint32_t y)
{
    const lsw_capture *capture = film->capture;
    lsw_path_tracer *path = film->path;
    const lsw_geometry *geometry = path->direct.rays->geometry;
    lsw_receiver receiver = {.site_count = 1, .shared = {capture->seed | 1, x, y}};
    uint64_t shift = lsw_random(&path->random);
    for (uint32_t sample = 0; sample < capture->samples; sample++) {
        vec2s place = glms_vec2_add(lsw_vec2((float)x, (float)y), lsw_sobol(sample, shift));
        place = glms_vec2_subs(glms_vec2_scale(place, 2 / (float)capture->size), 1);
        lsw_ray ray = {capture->position, 0,
                       glms_vec3_normalize(lsw_cube_direction(capture->face, place)), INFINITY};
        lsw_hit hit;
        look(path, &ray, &hit);
        vec3s weight = glms_vec3_divs(hit.weight, (float)capture->samples);
        /* The sky's peaks are left to highlights, as lamps are: a texel would hit a sun by luck. */
        vec3s emitted = hit.span == NULL ? lsw_sky_glow(&path->direct.lights->sky, ray.direction)
                        : hit.shines && hit.span->emits
                            ? lsw_geometry_emission(geometry, hit.triangle, hit.at)
                            : lsw_grey(0);
        add_to(&film->emitted, lsw_hit_group(geometry, &hit), (size_t)y * capture->size + x,
               glms_vec3_mul(weight, emitted));
        if (hit.span != NULL && hit.shines) {
            add_reflected(film, receiver, &hit, sample,
                          glms_vec3_mul(weight, lsw_hit_albedo(geometry, &hit)));
        }
    }
}

static bool lie_together(const texel_surface *a, const texel_surface *b)
{
    vec3s between = glms_vec3_sub(b->point, a->point);
    float rise = glms_vec3_dot(between, a->normal);
    return glms_vec3_dot(a->normal, b->normal) > SAME_FACING &&
           rise * rise <= SAME_PLANE * SAME_PLANE * glms_vec3_norm2(between);
}

/* One round of an a-trous filter along one axis. It is guided by geometry alone, so the groups
 * still add up. Summing light and albedo apart divides the one by the other. */
static void smooth(const texel_surface *surfaces, int across, int down, int radius,
                   lsw_cube_map *light)
{
    static const float TAPS[] = {6, 4, 1};
    int size = (int)light->size;
    size_t count = (size_t)light->size * light->size;
    lsw_cube_map smoothed = lsw_cube_map_make(light->size, 1, 1, light->groups);
    for (size_t i = 0; i < count; i++) {
        vec3s albedo = lsw_grey(FLT_MIN);
        vec3s sums[LSW_MAX_LIGHT_GROUPS] = {0};
        for (int tap = -radius; tap <= radius; tap++) {
            int x = (int)i % size + tap * across;
            int y = (int)i / size + tap * down;
            size_t other = (size_t)y * light->size + (size_t)x;
            if (x >= 0 && x < size && y >= 0 && y < size &&
                lie_together(&surfaces[i], &surfaces[other])) {
                albedo = lsw_add_scaled(albedo, surfaces[other].albedo, TAPS[abs(tap)]);
                for (size_t g = 0; g < light->groups; g++) {
                    sums[g] =
                        lsw_add_scaled(sums[g], light->texels[g * count + other], TAPS[abs(tap)]);
                }
            }
        }
        for (size_t g = 0; g < light->groups; g++) {
            smoothed.texels[g * count + i] =
                glms_vec3_mul(sums[g], glms_vec3_div(surfaces[i].albedo, albedo));
        }
    }
    free(light->texels);
    *light = smoothed;
}

lsw_cube_map lsw_capture_face(const lsw_capture *capture, lsw_path_tracer *path)
{
    uint32_t size = capture->size;
    uint32_t groups = lsw_direct_group_count(&path->direct);
    face_film film = {capture,
                      path,
                      lsw_alloc((size_t)size * size, sizeof *film.surfaces),
                      lsw_cube_map_make(size, 1, 1, groups),
                      lsw_cube_map_make(size, 1, 1, groups),
                      lsw_cube_map_make(size, 1, 1, groups)};
    path->random = capture->seed;
    for (uint32_t y = 0; y < size && capture->goes_on(capture->context, (double)y / size); y++) {
        for (uint32_t x = 0; x < size; x++) {
            expose(&film, x, y);
        }
    }
    smooth(film.surfaces, 1, 0, 1, &film.sharp);
    smooth(film.surfaces, 0, 1, 1, &film.sharp);
    for (int round = 0; round < SOFT_ROUNDS; round++) {
        smooth(film.surfaces, 1 << round, 0, 2, &film.soft);
        smooth(film.surfaces, 0, 1 << round, 2, &film.soft);
    }
    for (size_t i = 0; i < (size_t)groups * size * size; i++) {
        film.emitted.texels[i] = glms_vec3_add(
            film.emitted.texels[i], glms_vec3_add(film.sharp.texels[i], film.soft.texels[i]));
    }
    free(film.surfaces);
    free(film.sharp.texels);
    free(film.soft.texels);
    return film.emitted;
}
