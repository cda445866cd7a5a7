#include "client/unwrap/charts/fit.h"

#include <stdlib.h>

#include "client/unwrap/keys.h"

/* How far a side may be scaled to end on a texel's edge, and the least that it spans. */
#define MAX_SNAP 0.12F
#define THINNEST_SIDE 0.0625F

enum {
    MAX_DIRECTIONS = 48
};

static int compare_points(const void *left, const void *right)
{
    const vec2s *a = left;
    const vec2s *b = right;
    return a->x != b->x ? (a->x > b->x) - (a->x < b->x) : (a->y > b->y) - (a->y < b->y);
}

/* Copies the points that are not well inside the polygon of their extremes in eight directions. */
static size_t outer_points(const vec2s *points, size_t count, vec2s *outer)
{
    static const vec2s ways[8] = {{{1, 0}},  {{1, 1}},   {{0, 1}},  {{-1, 1}},
                                  {{-1, 0}}, {{-1, -1}}, {{0, -1}}, {{1, -1}}};
    vec2s extremes[8];
    for (int k = 0; k < 8; k++) {
        extremes[k] = points[0];
        float furthest = -INFINITY;
        for (size_t i = 0; i < count; i++) {
            if (glms_vec2_dot(points[i], ways[k]) > furthest) {
                furthest = glms_vec2_dot(points[i], ways[k]);
                extremes[k] = points[i];
            }
        }
        outer[k] = extremes[k];
    }
    size_t kept = 8;
    for (size_t i = 0; i < count; i++) {
        for (int k = 0; k < 8; k++) {
            if (lsw_area2(extremes[k], extremes[(k + 1) % 8], points[i]) < 0) {
                outer[kept++] = points[i];
                break;
            }
        }
    }
    return kept;
}

/* Andrew's monotone chain. The last point repeats the first. */
static vec2s *convex_hull(const vec2s *corners, size_t corner_count, size_t *hull_count)
{
    vec2s *points = lsw_resize(NULL, corner_count + 8, sizeof *points);
    size_t count = outer_points(corners, corner_count, points);
    qsort(points, count, sizeof *points, compare_points);
    vec2s *hull = lsw_resize(NULL, 2 * count, sizeof *hull);
    size_t size = 0;
    for (size_t step = 0, floor = 1; step < 2 * count - 1; step++) {
        vec2s point = points[step < count ? step : 2 * count - 2 - step];
        floor = step == count ? size : floor;
        while (size > floor && lsw_area2(hull[size - 2], hull[size - 1], point) <= 0) {
            size--;
        }
        hull[size++] = point;
    }
    free(points);
    *hull_count = size;
    return hull;
}

static vec2s turned(vec2s point, vec2s along)
{
    return lsw_vec2(glms_vec2_dot(point, along), glms_vec2_cross(along, point));
}

void lsw_corners_align(vec2s *corners, size_t count)
{
    size_t hull_count = 0;
    vec2s *hull = convex_hull(corners, count, &hull_count);
    vec2s best = lsw_vec2(1, 0);
    float least = INFINITY;
    /* The least rectangle lies along a side of the hull; of many, each stride's longest is tried.
     */
    size_t stride = hull_count / MAX_DIRECTIONS + 1;
    for (size_t first = 0; first + 1 < hull_count; first += stride) {
        vec2s along = lsw_vec2(0, 0);
        for (size_t i = first; i < first + stride && i + 1 < hull_count; i++) {
            vec2s side = glms_vec2_sub(hull[i + 1], hull[i]);
            along = glms_vec2_norm2(side) > glms_vec2_norm2(along) ? side : along;
        }
        if (glms_vec2_norm2(along) < 1e-30F) {
            continue;
        }
        along = glms_vec2_divs(along, glms_vec2_norm(along));
        lsw_bounds bounds = lsw_bounds_empty();
        for (size_t i = 0; i < hull_count; i++) {
            lsw_bounds_add(&bounds, turned(hull[i], along));
        }
        vec2s size = lsw_bounds_size(bounds);
        float cost = size.x * size.y + size.x + size.y;
        if (cost < least * 0.9999F) {
            least = cost;
            best = size.x >= size.y * 0.9999F ? along : lsw_vec2(-along.y, along.x);
        }
    }
    free(hull);
    for (size_t i = 0; i < count; i++) {
        corners[i] = turned(corners[i], best);
    }
}

/* Moves one axis of the corners into whole texels from 0, and gives their number. */
static uint32_t snap_axis(vec2s *corners, size_t count, lsw_bounds bounds, int axis, float shrink)
{
    float size = lsw_bounds_size(bounds).raw[axis];
    float wanted = lsw_maxf(size * shrink, THINNEST_SIDE);
    float texels = roundf(wanted);
    if (fabsf(texels - wanted) <= MAX_SNAP * wanted) {
        wanted = texels;
    }
    texels = ceilf(wanted);
    wanted = lsw_minf(wanted, texels - 2 * LSW_CHART_INSET);
    for (size_t i = 0; i < count; i++) {
        float share = size > 0 ? (corners[i].raw[axis] - bounds.low.raw[axis]) / size : 0.5F;
        corners[i].raw[axis] = (texels - wanted) / 2 + share * wanted;
    }
    return (uint32_t)texels;
}

bool lsw_chart_overlaps(const lsw_shape *shape, const lsw_chart_set *set, lsw_chart chart)
{
    const vec2s *corners = &set->corners[3 * (size_t)chart.first];
    vec2s size = lsw_bounds_size(lsw_bounds_of(corners, 3 * (size_t)chart.count));
    float samples = lsw_clampf(8 * size.x * size.y, 64, 256 + 32 * (float)chart.count);
    return chart.count > 2 && lsw_uvs_overlap(shape, &set->triangles[chart.first], corners,
                                              chart.count, lsw_minf(samples, 0x1p23F));
}

/* Sorts the chart's triangles by their keys, and gives how many of them make the first part. */
static uint32_t split_by(lsw_chart_set *set, lsw_chart chart, const float *keys, float share)
{
    uint32_t *triangles = &set->triangles[chart.first];
    vec2s *corners = &set->corners[3 * (size_t)chart.first];
    uint32_t *old_triangles = lsw_copy(triangles, chart.count, sizeof *triangles);
    vec2s *old_corners = lsw_copy(corners, chart.count, 3 * sizeof *corners);
    uint32_t *order = lsw_order_descending(keys, chart.count);
    float cut = keys[order[0]] + (keys[order[chart.count - 1]] - keys[order[0]]) * share;
    uint32_t first_part = 0;
    for (size_t i = 0; i < chart.count; i++) {
        triangles[i] = old_triangles[order[i]];
        for (size_t k = 0; k < 3; k++) {
            corners[3 * i + k] = old_corners[3 * (size_t)order[i] + k];
        }
        first_part += keys[order[i]] > cut;
    }
    free(order);
    free(old_corners);
    free(old_triangles);
    /* Lopsided cuts would make the recursion as deep as the chart is long. */
    uint32_t fewest = chart.count / 16 + 1;
    return first_part < fewest || chart.count - first_part < fewest ? chart.count / 2 : first_part;
}

/* Cuts across its width into `pieces` or, if that is 0, into a near and a far half. */
static void split(const lsw_shape *shape, lsw_chart chart, vec3s axis, float pieces,
                  uint32_t max_side, lsw_chart_set *set)
{
    float *keys = lsw_alloc(chart.count, sizeof *keys);
    for (uint32_t i = 0; i < chart.count; i++) {
        lsw_bounds bounds = lsw_bounds_of(&set->corners[3 * (size_t)(chart.first + i)], 3);
        keys[i] = pieces > 0 ? bounds.low.x + bounds.high.x : 0;
        for (uint32_t k = 0; pieces == 0 && k < 3; k++) {
            keys[i] += glms_vec3_dot(
                lsw_shape_corner(shape, 3 * set->triangles[chart.first + i] + k), axis);
        }
    }
    uint32_t part = split_by(set, chart, keys, pieces > 0 ? floorf(pieces / 2) / pieces : 0.5F);
    free(keys);
    lsw_chart_fit(shape, (lsw_chart){.first = chart.first, .count = part}, axis, max_side, set);
    lsw_chart_fit(shape, (lsw_chart){.first = chart.first + part, .count = chart.count - part},
                  axis, max_side, set);
}

static float widest_triangle(const vec2s *corners, size_t count)
{
    float widest = 0;
    for (size_t i = 0; i < count; i += 3) {
        widest = lsw_maxf(widest, lsw_bounds_size(lsw_bounds_of(&corners[i], 3)).x);
    }
    return widest;
}

void lsw_chart_fit(const lsw_shape *shape, lsw_chart chart, vec3s axis, uint32_t max_side,
                   lsw_chart_set *set)
{
    vec2s *corners = &set->corners[3 * (size_t)chart.first];
    size_t count = 3 * (size_t)chart.count;
    lsw_corners_align(corners, count);
    if (lsw_chart_overlaps(shape, set, chart)) {
        split(shape, chart, axis, 0, max_side, set);
        return;
    }
    lsw_bounds bounds = lsw_bounds_of(corners, count);
    vec2s size = lsw_bounds_size(bounds);
    float limit = (float)max_side - 0.01F;
    if (size.x > limit * 1.03F && chart.count > 1 &&
        widest_triangle(corners, count) < 0.9F * size.x) {
        split(shape, chart, axis, ceilf(size.x / limit), max_side, set);
        return;
    }
    vec2s shrink = lsw_vec2(lsw_minf(1, limit / size.x), lsw_minf(1, limit / size.y));
    set->least_density = lsw_minf(set->least_density, lsw_minf(shrink.x, shrink.y));
    chart.width = snap_axis(corners, count, bounds, 0, shrink.x);
    chart.height = snap_axis(corners, count, bounds, 1, shrink.y);
    LSW_PUSH(&set->charts, chart);
}
