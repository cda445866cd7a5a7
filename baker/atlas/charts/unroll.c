#include "baker/atlas/charts/unroll.h"

#include <stdlib.h>
#include <string.h>

#include "baker/atlas/charts/align.h"

/* Corners of one vertex that land nearer than this, in texels, are made one. */
#define MAX_GAP 0.05F
/* Radians per texel, on average. A tighter curl would put faces that look apart in one texel. */
#define MAX_CURL 0.8F

/* The set's next chart, in the making. */
typedef struct unroller {
    const lsw_shape *shape;
    const lsw_links *links;
    uint32_t *slots; /* for each triangle, its place in its surface plus one, once it is reached */
    vec2s *latest;   /* for each welded vertex, where it last landed */
    uint32_t *triangles;
    vec2s *corners;
    uint32_t count;
    double area, torn; /* the second is a length */
} unroller;

static uint32_t vertex_at(const unroller *work, uint32_t corner)
{
    return work->links->welded[work->shape->mesh->indices[corner]];
}

static vec2s *landed(const unroller *work, uint32_t corner)
{
    return &work->corners[3 * (size_t)(work->slots[corner / 3] - 1) + corner % 3];
}

/* Lays a triangle to the left of `edge`, which runs from `from` to `to`. */
static void lay(unroller *work, uint32_t edge, vec2s from, vec2s to)
{
    const lsw_shape *shape = work->shape;
    uint32_t second = lsw_next_corner(edge);
    uint32_t third = lsw_next_corner(second);
    vec3s base = lsw_shape_edge(shape, edge);
    vec3s side = glms_vec3_negate(lsw_shape_edge(shape, third));
    vec2s along = glms_vec2_sub(to, from);
    /* True lengths, so that an error in one edge does not scale all that follows. */
    float unit = lsw_maxf(glms_vec3_norm(base) * glms_vec2_norm(along), 1e-30F);
    float ahead = glms_vec3_dot(side, base) / unit;
    float aside = 2 * shape->areas[edge / 3] / unit;
    vec2s apex = lsw_vec2(from.x + along.x * ahead - along.y * aside,
                          from.y + along.y * ahead + along.x * aside);
    vec2s *latest = &work->latest[vertex_at(work, third)];
    if (!(glms_vec2_distance(apex, *latest) < MAX_GAP) || lsw_area2(from, to, *latest) <= 0) {
        *latest = apex;
    }
    work->triangles[work->count++] = edge / 3;
    work->slots[edge / 3] = work->count;
    *landed(work, edge) = from;
    *landed(work, second) = to;
    *landed(work, third) = *latest;
}

static void cross_link(unroller *work, lsw_edge_link link)
{
    vec2s from = *landed(work, link.edge);
    vec2s to = *landed(work, lsw_next_corner(link.edge));
    if (work->slots[link.other_edge / 3] == 0) {
        lay(work, link.other_edge, to, from);
    } else if (glms_vec2_distance2(to, *landed(work, link.other_edge)) > MAX_GAP * MAX_GAP ||
               glms_vec2_distance2(from, *landed(work, lsw_next_corner(link.other_edge))) >
                   MAX_GAP * MAX_GAP) {
        work->torn += glms_vec2_distance(from, to) / 2; /* each link is crossed both ways */
    }
}

static bool is_t_junction(const unroller *work, lsw_edge_link link)
{
    return vertex_at(work, lsw_next_corner(link.edge)) != vertex_at(work, link.other_edge) ||
           vertex_at(work, link.edge) != vertex_at(work, lsw_next_corner(link.other_edge));
}

/* Marks a surface as `seen`, and finds its area. Most are flat or tightly curled, or have a
 * T-junction that only projection keeps closed, and that is known without laying them out. */
static bool may_unroll(unroller *work, uint32_t seed, bool *seen)
{
    const lsw_shape *shape = work->shape;
    const lsw_links *links = work->links;
    double bending = 0; /* lengths times angles */
    bool bent = false;
    bool whole = true;
    work->triangles[0] = seed;
    seen[seed] = true;
    for (uint32_t i = 0, count = 1; i < count; i++) {
        uint32_t triangle = work->triangles[i];
        work->area += shape->areas[triangle];
        bent |= glms_vec3_dot(shape->normals[seed], shape->normals[triangle]) < 0.9F;
        for (uint32_t k = links->starts[triangle]; k < links->starts[triangle + 1]; k++) {
            lsw_edge_link link = links->items[k];
            uint32_t other = link.other_edge / 3;
            if (links->slivers[other]) {
                continue;
            }
            if (!seen[other]) {
                seen[other] = true;
                work->triangles[count++] = other;
            }
            if (whole && triangle < other) {
                whole = !is_t_junction(work, link);
                bending +=
                    sqrtf(glms_vec3_norm2(lsw_shape_edge(shape, link.edge)) *
                          glms_vec3_distance2(shape->normals[triangle], shape->normals[other]));
            }
        }
    }
    return whole && bent && bending <= MAX_CURL * work->area;
}

static void unroll_from(unroller *work, uint32_t seed)
{
    const lsw_links *links = work->links;
    float length = glms_vec3_norm(lsw_shape_edge(work->shape, 3 * seed));
    work->latest[vertex_at(work, 3 * seed)] = lsw_vec2(0, 0);
    work->latest[vertex_at(work, 3 * seed + 1)] = lsw_vec2(length, 0);
    lay(work, 3 * seed, lsw_vec2(0, 0), lsw_vec2(length, 0));
    for (uint32_t i = 0; i < work->count; i++) {
        uint32_t triangle = work->triangles[i];
        for (uint32_t k = links->starts[triangle]; k < links->starts[triangle + 1]; k++) {
            if (!links->slivers[links->items[k].other_edge / 3]) {
                cross_link(work, links->items[k]);
            }
        }
    }
}

static bool lies_well(const unroller *work, uint32_t max_side)
{
    /* A tube needs one tear, of its own length; a surface that curves both ways tears all over. */
    if (work->torn * work->torn > 64 * work->area) {
        return false;
    }
    lsw_corners_align(work->corners, 3 * (size_t)work->count);
    vec2s size = lsw_bounds_size(lsw_bounds_of(work->corners, 3 * (size_t)work->count));
    double error = 0;
    for (size_t i = 0; i < work->count; i++) {
        const vec2s *at = &work->corners[3 * i];
        error += fabsf(lsw_area2(at[0], at[1], at[2]) / 2 - work->shape->areas[work->triangles[i]]);
    }
    return work->torn <= size.x + size.y && size.x <= (float)max_side &&
           error < 0.03 * work->area && work->area > 0.5 * size.x * size.y;
}

void lsw_unroll_surfaces(const lsw_fitter *fitter, const uint32_t *by_area)
{
    const lsw_shape *shape = fitter->shape;
    const lsw_links *links = fitter->links;
    lsw_chart_set *set = fitter->set;
    uint32_t *slots = lsw_alloc(shape->mesh->triangle_count, sizeof *slots);
    bool *seen = lsw_alloc(shape->mesh->triangle_count, sizeof *seen);
    vec2s *latest = lsw_resize(NULL, shape->mesh->vertex_count, sizeof *latest);
    memset(latest, 0xFF, shape->mesh->vertex_count * sizeof *latest); /* not numbers */
    for (uint32_t i = 0; i < shape->mesh->triangle_count; i++) {
        if (seen[by_area[i]] || links->slivers[by_area[i]]) {
            continue;
        }
        lsw_chart chart = {.first = set->triangle_count};
        unroller work = {.shape = shape,
                         .links = links,
                         .slots = slots,
                         .latest = latest,
                         .triangles = &set->triangles[chart.first],
                         .corners = &set->corners[3 * (size_t)chart.first]};
        if (!may_unroll(&work, by_area[i], seen)) {
            continue;
        }
        unroll_from(&work, by_area[i]);
        chart.count = work.count;
        if (lies_well(&work, fitter->max_side) && !lsw_chart_overlap(fitter, chart).found) {
            set->triangle_count += chart.count;
            lsw_chart_fit(fitter, chart, shape->normals[by_area[i]]);
        }
    }
    free(latest);
    free(seen);
    free(slots);
}
