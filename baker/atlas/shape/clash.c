#include "baker/atlas/shape/clash.h"

#include <stdlib.h>

#include "baker/atlas/shape/raster.h"
#include "common/memory.h"

/* In texels. The two slopes of a fold within a chart part by less over a filter's reach. */
#define CLIFF_HEIGHT 2.5F

typedef struct overlap_search {
    const lsw_flat_mesh *flat;
    int64_t patience; /* harmless overlaps still allowed, lest a deep stack take quadratic time */
    uint32_t hits, tolerated;
    lsw_clash clash;
} overlap_search;

vec3s lsw_place_at(const lsw_flat_mesh *flat, uint32_t index, vec2s point)
{
    const lsw_shape *shape = flat->shape;
    uint32_t corner = 3 * flat->triangles[index];
    return lsw_blend3(lsw_shape_corner(shape, corner), lsw_shape_corner(shape, corner + 1),
                      lsw_shape_corner(shape, corner + 2),
                      lsw_weights_at(&flat->corners[3 * (size_t)index], point));
}

/* Too thin to weigh in a texel or to have a plane; lsw_give_area may have put it on a neighbour. */
static bool is_sliver(const lsw_flat_mesh *flat, uint32_t index)
{
    const vec2s *at = &flat->corners[3 * (size_t)index];
    float sides = glms_vec2_distance(at[0], at[1]) + glms_vec2_distance(at[0], at[2]);
    return fabsf(lsw_area2(at[0], at[1], at[2])) <= 0.25F * LSW_CHART_SLACK * sides;
}

static float apart(const lsw_flat_mesh *flat, uint32_t a, uint32_t b, vec2s point)
{
    return glms_vec3_distance(lsw_place_at(flat, a, point), lsw_place_at(flat, b, point));
}

static void judge_overlap(void *context, uint32_t owner, uint32_t earlier, vec2s point)
{
    overlap_search *work = context;
    const lsw_flat_mesh *flat = work->flat;
    uint32_t a = flat->triangles[owner];
    uint32_t b = flat->triangles[earlier];
    if (!is_sliver(flat, owner) && !is_sliver(flat, earlier) &&
        (work->patience-- <= 0 || apart(flat, owner, earlier, point) > 0.25F ||
         glms_vec3_dot(flat->shape->normals[a], flat->shape->normals[b]) < 0.5F)) {
        work->clash = (lsw_clash){++work->hits > work->tolerated, {a, b}};
    }
}

lsw_clash lsw_find_overlap(const lsw_flat_mesh *flat, float samples, uint32_t tolerated)
{
    overlap_search work = {.flat = flat, .tolerated = tolerated, .patience = 4 * (int64_t)samples};
    lsw_overlap_grid grid =
        lsw_overlap_grid_make(lsw_bounds_of(flat->corners, 3 * flat->count), samples);
    for (size_t i = 0; i < flat->count && !work.clash.found; i++) {
        lsw_overlap_grid_add(&grid, &flat->corners[3 * i], (uint32_t)i, judge_overlap, &work);
    }
    free(grid.owners);
    return work.clash;
}

/* A triangle's plane: where a point of the chart lies on the shape. */
typedef struct chart_plane {
    vec2s anchor;
    vec3s place, per_x, per_y;
} chart_plane;

static chart_plane plane_of(const lsw_flat_mesh *flat, uint32_t index)
{
    const vec2s *at = &flat->corners[3 * (size_t)index];
    uint32_t corner = 3 * flat->triangles[index];
    vec3s place = lsw_shape_corner(flat->shape, corner);
    vec3s second = glms_vec3_sub(lsw_shape_corner(flat->shape, corner + 1), place);
    vec3s third = glms_vec3_sub(lsw_shape_corner(flat->shape, corner + 2), place);
    float scale = 1 / lsw_area2(at[0], at[1], at[2]);
    vec2s b = glms_vec2_scale(glms_vec2_sub(at[1], at[0]), scale);
    vec2s c = glms_vec2_scale(glms_vec2_sub(at[2], at[0]), scale);
    return (chart_plane){at[0], place, lsw_add_scaled(glms_vec3_scale(second, c.y), third, -b.y),
                         lsw_add_scaled(glms_vec3_scale(third, b.x), second, -c.x)};
}

static inline vec3s place_on(const chart_plane *plane, vec2s point)
{
    return lsw_add_scaled(lsw_add_scaled(plane->place, plane->per_x, point.x - plane->anchor.x),
                          plane->per_y, point.y - plane->anchor.y);
}

lsw_clash lsw_find_cliff(const lsw_flat_mesh *flat)
{
    lsw_bounds bounds = lsw_bounds_of(flat->corners, 3 * flat->count);
    uint32_t width = (uint32_t)lsw_bounds_size(bounds).x + 1;
    uint32_t height = (uint32_t)lsw_bounds_size(bounds).y + 1;
    uint32_t *owners = lsw_alloc((size_t)width * height, sizeof *owners);
    chart_plane *planes = lsw_resize(NULL, flat->count, sizeof *planes);
    lsw_clash clash = {0};
    for (uint32_t i = 0; i < flat->count && !clash.found; i++) {
        vec2s at[3];
        for (size_t k = 0; k < 3; k++) {
            at[k] = glms_vec2_sub(flat->corners[3 * (size_t)i + k], bounds.low);
        }
        if (is_sliver(flat, i)) {
            continue;
        }
        planes[i] = plane_of(flat, i);
        lsw_texel_span rows = lsw_touched_rows(at, 0.5F, height);
        for (uint32_t y = rows.first; y < rows.end; y++) {
            lsw_texel_span columns = lsw_touched_columns(at, 0.5F, y, width);
            for (uint32_t x = columns.first; x < columns.end; x++) {
                uint32_t *owner = &owners[(size_t)y * width + x];
                vec2s centre =
                    glms_vec2_add(bounds.low, lsw_vec2((float)x + 0.5F, (float)y + 0.5F));
                if (*owner != 0 && glms_vec3_distance2(place_on(&planes[i], centre),
                                                       place_on(&planes[*owner - 1], centre)) >
                                       CLIFF_HEIGHT * CLIFF_HEIGHT) {
                    clash = (lsw_clash){true, {flat->triangles[i], flat->triangles[*owner - 1]}};
                }
                *owner = i + 1;
            }
        }
    }
    free(planes);
    free(owners);
    return clash;
}
