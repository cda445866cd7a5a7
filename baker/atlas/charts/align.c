#include "baker/atlas/charts/align.h"

#include <stdlib.h>
#include <string.h>

#include "baker/atlas/shape/raster.h"
#include "common/memory.h"

enum {
    MAX_DIRECTIONS = 48,
    RECENT_POINTS = 1024,
    FEW_POINTS = 24, /* are sorted by insertion */
};

static int compare_points(const void *left, const void *right)
{
    const vec2s *a = left;
    const vec2s *b = right;
    return a->x != b->x ? (a->x > b->x) - (a->x < b->x) : (a->y > b->y) - (a->y < b->y);
}

/* A vertex is a corner of several triangles. This copies the points without most such repeats. */
static size_t distinct_points(const vec2s *points, size_t count, vec2s *distinct)
{
    uint64_t recent[RECENT_POINTS];
    size_t slots = LSW_MIN(2 * count, RECENT_POINTS);
    memset(recent, 0xFF, slots * sizeof *recent);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = 0;
        memcpy(&bits, &points[i], sizeof bits);
        uint64_t *slot = &recent[(bits * 0x9E3779B97F4A7C15U >> 32) * slots >> 32];
        distinct[kept] = points[i];
        kept += *slot != bits || i == 0;
        *slot = bits;
    }
    return kept;
}

/* Copies the points that are not well inside the polygon of their extremes in eight directions. */
static size_t outer_points(const vec2s *points, size_t count, vec2s *outer)
{
    /* Four directions, each with its opposite four places on. */
    size_t extremes[8] = {0};
    float reaches[8] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY,
                        INFINITY,  INFINITY,  INFINITY,  INFINITY};
    for (size_t i = 0; i < count; i++) {
        vec2s point = points[i];
        const float along[4] = {point.x, point.x + point.y, point.y, point.y - point.x};
#pragma GCC unroll 4
        for (size_t k = 0; k < 4; k++) {
            extremes[k] = along[k] > reaches[k] ? i : extremes[k];
            extremes[k + 4] = along[k] < reaches[k + 4] ? i : extremes[k + 4];
            reaches[k] = lsw_maxf(along[k], reaches[k]);
            reaches[k + 4] = lsw_minf(along[k], reaches[k + 4]);
        }
    }
    for (size_t k = 0; k < 8; k++) {
        outer[k] = points[extremes[k]];
    }
    size_t kept = 8;
    for (size_t i = 0; i < count; i++) {
        bool outside = false;
#pragma GCC unroll 8
        for (size_t k = 0; k < 8; k++) {
            outside |= lsw_area2(outer[k], outer[(k + 1) % 8], points[i]) < 0;
        }
        outer[kept] = points[i];
        kept += outside;
    }
    return kept;
}

static void sort_points(vec2s *points, size_t count)
{
    if (count > FEW_POINTS) {
        qsort(points, count, sizeof *points, compare_points);
        return;
    }
    for (size_t i = 1; i < count; i++) {
        vec2s point = points[i];
        size_t at = i;
        for (; at > 0 && compare_points(&points[at - 1], &point) > 0; at--) {
            points[at] = points[at - 1];
        }
        points[at] = point;
    }
}

/* Andrew's monotone chain. The last point repeats the first. */
static vec2s *convex_hull(const vec2s *corners, size_t corner_count, size_t *hull_count)
{
    vec2s *room = lsw_resize(NULL, 2 * corner_count + 8, sizeof *room);
    vec2s *points = room;
    size_t count = distinct_points(corners, corner_count, points);
    if (count > FEW_POINTS) {
        points += count;
        count = outer_points(room, count, points);
    }
    sort_points(points, count);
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
    free(room);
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
