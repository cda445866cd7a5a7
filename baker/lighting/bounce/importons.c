#include "baker/lighting/bounce/importons.h"

#include "baker/lighting/bounce/cells.h"
#include "baker/lighting/bounce/path.h"
#include "baker/lighting/texels/hidden.h"
#include "baker/lighting/trace/sampling.h"
#include "common/parallel.h"

enum {
    GROUP_IMPORTONS = 512, /* these many share a thread, and an origin for each facing */
    PATCH_IMPORTONS = 128, /* a triangle with more is halved, which keeps a group compact */
    LEVEL_PATHS = 16,      /* measure an origin's irradiance */
};

/* Importons fade as light does, but no more slowly than this: in a white room the later bounces
 * would add hits and show nothing new. */
static const float MOST_SURVIVAL = 0.6F;

/* A part of a receiving triangle, or of a volume. */
typedef struct start_patch {
    vec3s corners[3];
    vec3s normal; /* zero for a volume */
    const lsw_importon_source *source;
    uint32_t count;
} start_patch;

typedef struct importon_group {
    size_t first_patch, patch_count;
    uint32_t count;
    lsw_importon_origin origins[LSW_FACINGS]; /* a roof's two sides have nothing in common */
    LSW_LIST(lsw_importon_hit) hits;
    uint32_t hit_counts[LSW_FACINGS];
    uint32_t places[LSW_FACINGS]; /* of its next hit of each facing, among all groups' */
    uint64_t ray_count;
} importon_group;

typedef struct importon_tracing {
    const lsw_survey_work *work;
    LSW_LIST(start_patch) patches;
    LSW_LIST(importon_group) groups;
    lsw_importon_hit *all_hits;
    double owed; /* the fraction of an importon that earlier triangles have earned */
} importon_tracing;

static void add_patch(importon_tracing *state, start_patch patch)
{
    importon_group *last =
        state->groups.count > 0 ? &state->groups.items[state->groups.count - 1] : NULL;
    /* Small meshes share a group, unless their densities differ. */
    if (last == NULL || last->count >= GROUP_IMPORTONS ||
        state->patches.items[last->first_patch].source->density != patch.source->density) {
        LSW_PUSH(&state->groups, (importon_group){.first_patch = state->patches.count});
        last = &state->groups.items[state->groups.count - 1];
    }
    last->patch_count++;
    last->count += patch.count;
    LSW_PUSH(&state->patches, patch);
}

static void add_triangle(importon_tracing *state, start_patch patch, double wanted)
{
    const vec3s *corners = patch.corners;
    lsw_box box = {corners[0], corners[0]};
    lsw_box_add(&box, corners[1]);
    lsw_box_add(&box, corners[2]);
    if (!lsw_boxes_meet(&box, &patch.source->box, 0)) {
        return;
    }
    if (wanted <= PATCH_IMPORTONS) {
        state->owed += wanted;
        patch.count = (uint32_t)state->owed;
        state->owed -= patch.count;
        if (patch.count > 0) {
            add_patch(state, patch);
        }
        return;
    }
    size_t from = 0;
    for (size_t k = 1; k < 3; k++) {
        if (glms_vec3_distance2(corners[k], corners[(k + 1) % 3]) >
            glms_vec3_distance2(corners[from], corners[(from + 1) % 3])) {
            from = k;
        }
    }
    for (size_t side = 0; side < 2; side++) {
        start_patch half = patch;
        half.corners[(from + side) % 3] = glms_vec3_center(corners[from], corners[(from + 1) % 3]);
        add_triangle(state, half, wanted / 2);
    }
}

static void add_instance(importon_tracing *state, const lsw_importon_source *source)
{
    const lsw_geometry *geometry = state->work->rays->geometry;
    const lsw_instance *instance = &geometry->world.instances[source->instance];
    const lsw_mesh *mesh = &geometry->world.meshes[instance->mesh];
    float turn = lsw_transform_determinant(&instance->to_world) < 0 ? -1 : 1;
    for (size_t triangle = 0; triangle < mesh->triangle_count; triangle++) {
        start_patch patch = {.source = source};
        for (size_t k = 0; k < 3; k++) {
            patch.corners[k] = lsw_transform_point(
                &instance->to_world, mesh->positions[mesh->indices[3 * triangle + k]]);
        }
        vec3s across = lsw_area_normal(patch.corners[0], patch.corners[1], patch.corners[2]);
        float double_area = glms_vec3_norm(across);
        if (double_area > FLT_MIN && double_area < INFINITY) {
            patch.normal = glms_vec3_scale(across, turn / double_area);
            add_triangle(state, patch, (double)double_area / 2 * source->density);
        }
    }
}

static void add_volume(importon_tracing *state, const lsw_importon_source *source)
{
    for (uint32_t done = 0; done < (uint32_t)source->density; done += PATCH_IMPORTONS) {
        add_patch(state, (start_patch){.source = source, .count = PATCH_IMPORTONS});
    }
}

static lsw_sample_point start_of(const lsw_geometry *geometry, const start_patch *patch,
                                 uint64_t *random)
{
    vec2s square = lsw_random_square(random);
    if (patch->source->instance == LSW_NONE) {
        const lsw_box *box = &patch->source->box;
        vec3s within = lsw_vec3(square.x, square.y, lsw_random_unit(random));
        return lsw_flat_site(
            glms_vec3_add(box->low, glms_vec3_mul(glms_vec3_sub(box->high, box->low), within)),
            lsw_in_cap(lsw_vec3(0, 1, 0), 2, lsw_random_square(random)));
    }
    const vec3s *corners = patch->corners;
    vec3s point = lsw_blend3(corners[0], corners[1], corners[2], lsw_in_triangle(square));
    return lsw_flat_site(
        lsw_add_scaled(point, patch->normal, 2 * lsw_geometry_clearance(geometry, corners)),
        patch->normal);
}

static void follow_importon(const lsw_survey_work *work, lsw_rays *rays, lsw_sample_point site,
                            uint32_t origin, uint64_t *random, importon_group *group)
{
    for (uint32_t depth = 0; depth < work->bounces; depth++) {
        vec3s direction = lsw_around_normal(site.normal, lsw_random_square(random));
        lsw_hit hit;
        lsw_rays_follow(rays, site.position, direction, random, &hit);
        float albedo = hit.shines && !lsw_hit_is_hidden(&hit)
                           ? glms_vec3_max(lsw_hit_albedo(rays->geometry, &hit))
                           : 0;
        if (!(albedo > 0)) {
            return;
        }
        site = lsw_flat_site(lsw_hit_departure(rays->geometry, &hit), hit.normal);
        LSW_PUSH(&group->hits,
                 (lsw_importon_hit){site.position, hit.normal, direction, hit.distance,
                                    2 * hit.triangle + hit.back, origin});
        group->hit_counts[lsw_facing(hit.normal)]++;
        if (lsw_random_unit(random) >= lsw_minf(albedo, MOST_SURVIVAL)) {
            return;
        }
    }
}

static void trace_group(void *context, size_t index)
{
    importon_tracing *state = context;
    const lsw_survey_work *work = state->work;
    importon_group *group = &state->groups.items[index];
    const start_patch *patches = &state->patches.items[group->first_patch];
    lsw_rays rays = {work->rays->geometry, 0};
    lsw_path_tracer tracer = {.direct = {.lights = work->lights, .rays = &rays}, .bounces = 1};
    uint64_t random = lsw_mix((uint64_t)work->seed << 32 | index);
    const start_patch *end = patches + group->patch_count;
    uint32_t left[LSW_FACINGS] = {0};
    for (const start_patch *patch = patches; patch < end; patch++) {
        left[lsw_facing(patch->normal)] += patch->count;
    }
    uint32_t strides[LSW_FACINGS];
    for (size_t facing = 0; facing < LSW_FACINGS; facing++) {
        strides[facing] = LSW_MAX(left[facing] / LEVEL_PATHS, 1);
    }
    float measured[LSW_FACINGS] = {0};
    for (const start_patch *patch = patches; patch < end; patch++) {
        uint32_t facing = lsw_facing(patch->normal);
        for (uint32_t i = 0; i < patch->count; i++) {
            lsw_sample_point site = start_of(rays.geometry, patch, &random);
            follow_importon(work, &rays, site, (uint32_t)index * LSW_FACINGS + facing, &random,
                            group);
            if (--left[facing] % strides[facing] == 0) {
                tracer.random = lsw_random(&random);
                lsw_gather_path_measure(&tracer, &site, group->origins[facing].irradiance);
                measured[facing] += 1;
            }
        }
    }
    for (size_t facing = 0; facing < LSW_FACINGS; facing++) {
        for (size_t g = 0; g < LSW_MAX_LIGHT_GROUPS; g++) {
            group->origins[facing].irradiance[g] /= lsw_maxf(measured[facing], 1);
        }
        group->origins[facing].area =
            patches->source->instance != LSW_NONE ? 1 / patches->source->density : INFINITY;
    }
    group->ray_count = rays.count;
    lsw_direct_free(&tracer.direct);
}

static void move_hits(void *context, size_t index)
{
    const importon_tracing *state = context;
    importon_group *group = &state->groups.items[index];
    for (size_t i = 0; i < group->hits.count; i++) {
        const lsw_importon_hit *hit = &group->hits.items[i];
        state->all_hits[group->places[lsw_facing(hit->normal)]++] = *hit;
    }
    free(group->hits.items);
}

void lsw_importons_trace(const lsw_survey_work *work, const lsw_importon_source *sources,
                         size_t source_count, lsw_importons *importons)
{
    importon_tracing state = {.work = work, .owed = 0.5};
    for (const lsw_importon_source *source = sources; source < sources + source_count; source++) {
        (source->instance != LSW_NONE ? add_instance : add_volume)(&state, source);
    }
    lsw_parallel_for(work->threads, state.groups.count, trace_group, &state);
    uint32_t hit_count = 0;
    for (size_t facing = 0; facing < LSW_FACINGS; facing++) {
        for (size_t i = 0; i < state.groups.count; i++) {
            state.groups.items[i].places[facing] = hit_count;
            hit_count += state.groups.items[i].hit_counts[facing];
        }
    }
    state.all_hits = lsw_resize(NULL, hit_count, sizeof *state.all_hits);
    lsw_parallel_for(work->threads, state.groups.count, move_hits, &state);
    *importons = (lsw_importons){.hits = {state.all_hits, hit_count, hit_count}};
    for (size_t i = 0; i < state.groups.count; i++) {
        const importon_group *group = &state.groups.items[i];
        for (size_t facing = 0; facing < LSW_FACINGS; facing++) {
            LSW_PUSH(&importons->origins, group->origins[facing]);
        }
        work->rays->count += group->ray_count;
    }
    free(state.patches.items);
    free(state.groups.items);
}

void lsw_importons_free(lsw_importons *importons)
{
    free(importons->hits.items);
    free(importons->origins.items);
}
