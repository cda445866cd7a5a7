/* Rays skim each triangle along its edges and along a grid, and so meet every wall on it. */

#include "baker/lighting/receivers/wall_lines.h"

#include "common/hash_table.h"

/* All in texels. */
static const float SMALLEST_AREA = 0.5F; /* of a triangle that is worth cutting */
static const float SKIM_HEIGHT = 0.125F;
static const float SKIM_SPACING = 2.5F; /* under LSW_SHORTEST_WALL / sqrt(2) */
static const float LOWEST_WALL = 2;
static const float THICKEST_WALL = 4; /* no texel beside a thicker one is padded from both sides */
static const float SMALLEST_ROOM = 8;

/* Cosines: a face that is tilted less is a slope, and two that differ less are parallel. */
static const float SLOPE = 0.9F;
static const float PARALLEL = 0.9F;

enum {
    MOST_SKIMS = 4096,    /* of a triangle, each way */
    MOST_CROSSINGS = 1024 /* along one */
};

typedef struct skimmer {
    lsw_onlooker from;
    uint8_t *const *backs;
    float texel_size, clearance;
    lsw_hash_table met; /* pairs of a triangle and an occluder */
    lsw_wall_lines lines;
    /* The triangle in hand, and the normal of the side that is skimmed. */
    uint32_t triangle;
    vec3s corners[3];
    vec3s up;
} skimmer;

static lsw_occluder occluder_at(const skimmer *work, uint32_t index)
{
    return lsw_occluder_at(work->from.occluders, index);
}

static const lsw_material *material_at(const skimmer *work, uint32_t index)
{
    return &work->from.occluders->world->materials[occluder_at(work, index).material];
}

static bool has_open_back(const skimmer *work, uint32_t index)
{
    lsw_occluder face = occluder_at(work, index);
    const uint8_t *backs = work->backs[face.instance];
    return material_at(work, index)->open_back ||
           (backs != NULL && backs[face.triangle] != LSW_BACK_HIDDEN);
}

/* Steps the ray past its next crossing. */
static bool next_crossing(const skimmer *work, lsw_ray *ray, lsw_crossing *crossing)
{
    if (ray->near >= ray->far || !lsw_tracer_nearest(&work->from.tracer, ray, crossing)) {
        return false;
    }
    ray->near = crossing->distance * (1 + 0x1p-20F) + work->clearance;
    return true;
}

/* In metres, from a point of a face along `inward`: 0 for a sheet, and less for the face of a solid
 * that needs no cut. A skirting board counts as part of its wall. */
static float thickness_behind(const skimmer *work, uint32_t face, vec3s point, vec3s inward,
                              float height)
{
    lsw_ray ray = {point, 4 * work->clearance, inward, INFINITY};
    lsw_crossing crossing;
    float thickness = 0;
    for (int i = 0; i < MOST_CROSSINGS && next_crossing(work, &ray, &crossing); i++) {
        float facing = glms_vec3_dot(crossing.normal, inward) / glms_vec3_norm(crossing.normal);
        if (crossing.distance <= THICKEST_WALL * work->texel_size) {
            thickness = facing > PARALLEL ? crossing.distance : thickness;
            continue;
        }
        /* A large double-sided box may be a room without a lamp, which must stay dark inside. */
        bool room = material_at(work, face)->double_sided &&
                    lsw_minf(crossing.distance, height) >= SMALLEST_ROOM * work->texel_size;
        if (thickness == 0 && facing > 0 && !room &&
            occluder_at(work, crossing.triangle).instance == occluder_at(work, face).instance) {
            return -1;
        }
        break;
    }
    return thickness;
}

/* The range of `along` over the part of a triangle that lies at height zero. */
static void slice(const float heights[3], const float along[3], lsw_wall_line *line)
{
    line->start = INFINITY;
    line->end = -INFINITY;
    for (size_t k = 0; k < 3; k++) {
        size_t next = (k + 1) % 3;
        if ((heights[k] < 0) != (heights[next] < 0)) {
            float at =
                along[k] + (along[next] - along[k]) * (heights[k] / (heights[k] - heights[next]));
            line->start = lsw_minf(line->start, at);
            line->end = lsw_maxf(line->end, at);
        }
    }
}

static void consider_face(skimmer *work, vec3s point, const lsw_crossing *crossing)
{
    const lsw_occluders *occluders = work->from.occluders;
    uint32_t face = crossing->triangle;
    vec3s wall[3];
    lsw_occluder_corners(occluders, face, wall);
    vec3s normal = lsw_direction_of(crossing->normal, work->up);
    if (fabsf(glms_vec3_dot(normal, work->up)) > SLOPE || !material_at(work, face)->cast_shadow ||
        !occluders->world->instances[occluder_at(work, face).instance].cast_shadow) {
        return;
    }
    vec3s way = glms_vec3_normalize(glms_vec3_cross(normal, work->up));
    vec3s outward = glms_vec3_cross(work->up, way);
    float per_meter = 1 / work->texel_size;
    vec3s heights;
    vec3s along;
    for (size_t k = 0; k < 3; k++) {
        heights.raw[k] = glms_vec3_dot(glms_vec3_sub(wall[k], point), work->up);
        along.raw[k] = glms_vec3_dot(glms_vec3_sub(wall[k], point), way) * per_meter;
    }
    size_t known = work->met.count;
    if (glms_vec3_max(along) - glms_vec3_min(along) < LSW_SHORTEST_WALL ||
        glms_vec3_max(heights) * per_meter < LOWEST_WALL ||
        lsw_hash_table_number(&work->met, (uint64_t)work->triangle << 32 | face) < known) {
        return;
    }
    float thickness = has_open_back(work, face)
                          ? 0
                          : thickness_behind(work, face, point, glms_vec3_negate(outward),
                                             glms_vec3_max(heights) - glms_vec3_min(heights));
    lsw_wall_line line = {.triangle = work->triangle,
                          .slack = lsw_maxf(thickness / 5, work->clearance / 4) * per_meter};
    slice(heights.raw, along.raw, &line);
    for (size_t k = 0; k < 3; k++) {
        float distance = glms_vec3_dot(glms_vec3_sub(work->corners[k], wall[0]), normal) /
                         glms_vec3_dot(outward, normal);
        line.across[k] = (distance + thickness / 2) * per_meter;
        line.along[k] = glms_vec3_dot(glms_vec3_sub(work->corners[k], point), way) * per_meter;
    }
    if (thickness >= 0 && line.start < line.end) {
        LSW_PUSH(&work->lines, line);
    }
}

/* It reaches a little past both ends, for a wall that stands on an edge. */
static void skim(skimmer *work, vec3s from, vec3s to)
{
    float margin = SKIM_HEIGHT * work->texel_size + 4 * work->clearance;
    vec3s direction = lsw_direction_of(glms_vec3_sub(to, from), work->up);
    lsw_ray ray = {lsw_add_scaled(lsw_add_scaled(from, work->up, margin), direction, -margin), 0,
                   direction, glms_vec3_distance(from, to) + 2 * margin};
    lsw_crossing crossing;
    for (int i = 0; i < MOST_CROSSINGS && next_crossing(work, &ray, &crossing); i++) {
        consider_face(work, lsw_add_scaled(ray.origin, direction, crossing.distance), &crossing);
    }
}

/* Along lines that lie across `axis`. */
static void skim_across(skimmer *work, vec3s axis)
{
    const vec3s *corners = work->corners;
    vec3s places;
    for (size_t k = 0; k < 3; k++) {
        places.raw[k] = glms_vec3_dot(glms_vec3_sub(corners[k], corners[0]), axis);
    }
    float low = glms_vec3_min(places);
    float width = glms_vec3_max(places) - low;
    uint32_t count = (uint32_t)lsw_minf(width / (SKIM_SPACING * work->texel_size), MOST_SKIMS);
    for (uint32_t i = 1; i <= count; i++) {
        float place = low + width * (float)i / (float)(count + 1);
        vec3s ends[3];
        size_t found = 0;
        for (size_t k = 0; k < 3; k++) {
            float from = places.raw[k] - place;
            float to = places.raw[(k + 1) % 3] - place;
            if ((from < 0) != (to < 0)) {
                ends[found++] =
                    glms_vec3_lerp(corners[k], corners[(k + 1) % 3], from / (from - to));
            }
        }
        if (found == 2) {
            skim(work, ends[0], ends[1]);
        }
    }
}

static void skim_side(skimmer *work, vec3s up)
{
    const vec3s *corners = work->corners;
    work->up = up;
    vec3s longest = lsw_grey(0);
    float double_area = glms_vec3_norm(lsw_area_normal(corners[0], corners[1], corners[2]));
    for (size_t k = 0; k < 3; k++) {
        /* Just inside the edge, or the ray would run in the plane of a wall that stands on it. */
        vec3s apex = corners[(k + 2) % 3];
        float height = double_area / glms_vec3_distance(corners[k], corners[(k + 1) % 3]);
        float share = lsw_minf(2 * work->clearance / height, 0.1F);
        vec3s from = glms_vec3_lerp(corners[k], apex, share);
        vec3s to = glms_vec3_lerp(corners[(k + 1) % 3], apex, share);
        skim(work, from, to);
        vec3s edge = glms_vec3_sub(to, from);
        longest = glms_vec3_norm2(edge) > glms_vec3_norm2(longest) ? edge : longest;
    }
    longest = glms_vec3_normalize(longest);
    skim_across(work, longest);
    skim_across(work, glms_vec3_cross(up, longest));
}

/* No area grows by a larger factor. */
static double most_area_scale(const lsw_transform *transform)
{
    double sum = 0;
    for (size_t i = 0; i < 9; i++) {
        sum += transform->rows[i / 3][i % 3] * transform->rows[i / 3][i % 3];
    }
    return sum / 2;
}

lsw_wall_lines lsw_find_wall_lines(const lsw_occluders *occluders, uint8_t *const *backs,
                                   uint32_t instance, lsw_triangle_run triangles,
                                   float texels_per_meter)
{
    skimmer work = {.backs = backs,
                    .texel_size = 1 / texels_per_meter,
                    .clearance = lsw_occluders_clearance(occluders)};
    lsw_onlooker_start(occluders, instance, &work.from);
    const lsw_mesh *mesh = work.from.mesh;
    double least = 2 * SMALLEST_AREA * work.texel_size * work.texel_size /
                   most_area_scale(&work.from.to_world);
    for (work.triangle = triangles.first; work.triangle < triangles.first + triangles.count;
         work.triangle++) {
        /* Most triangles of a dense mesh are too small, which is known before they are placed. */
        const uint32_t *at = &mesh->indices[3 * (size_t)work.triangle];
        if (glms_vec3_norm(lsw_area_normal(mesh->positions[at[0]], mesh->positions[at[1]],
                                           mesh->positions[at[2]])) < least) {
            continue;
        }
        vec3s front = lsw_onlooker_triangle(&work.from, work.triangle, work.corners);
        float area = glms_vec3_norm(front) / 2 * texels_per_meter * texels_per_meter;
        if (!(area >= SMALLEST_AREA && area < INFINITY)) {
            continue;
        }
        front = lsw_direction_of(front, lsw_vec3(0, 1, 0));
        skim_side(&work, front);
        if (backs[instance] != NULL && backs[instance][work.triangle] >= LSW_BACK_OPEN) {
            skim_side(&work, glms_vec3_negate(front));
        }
    }
    lsw_hash_table_free(&work.met);
    return work.lines;
}
