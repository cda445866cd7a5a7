/* Kruskal's method with a veto: regions merge unless they face each other across a wall. Links near
 * a wall go first, so that each side keeps the texels that its foot reads, and then the longest. */

#include "baker/atlas/charts/regions.h"

#include <stdlib.h>

#include "baker/atlas/shape/keys.h"
#include "common/memory.h"

/* In texels: how near a wall is near, and the steps in which that counts. */
static const float NEAR_WALL = 4;
static const float STEPS_PER_TEXEL = 4;

enum {
    SWEEPS = 6 /* each carries distances at least one triangle further */
};

/* Beside each triangle. The list is that of the whole region, and only its root has one. */
typedef struct wall_region {
    uint32_t parent;
    LSW_LIST(uint32_t) opposite; /* triangles across a wall from it */
} wall_region;

static uint32_t root_of(wall_region *regions, uint32_t triangle)
{
    while (regions[triangle].parent != triangle) {
        triangle = regions[triangle].parent = regions[regions[triangle].parent].parent;
    }
    return triangle;
}

static bool crosses_wall(const lsw_shape *shape, lsw_edge_link link)
{
    return ((shape->walls[link.edge / 3] >> link.edge % 3 |
             shape->walls[link.other_edge / 3] >> link.other_edge % 3) &
            1) != 0;
}

/* From an edge to the third corner of its triangle. */
static float apex_distance(const lsw_shape *shape, uint32_t edge)
{
    vec3s along = lsw_shape_edge(shape, edge);
    vec3s offset = glms_vec3_negate(lsw_shape_edge(shape, lsw_next_corner(lsw_next_corner(edge))));
    float share = glms_vec3_dot(offset, along) / lsw_maxf(glms_vec3_norm2(along), FLT_MIN);
    return glms_vec3_norm(lsw_add_scaled(offset, along, -lsw_clampf(share, 0, 1)));
}

/* For each triangle, whether a wall crosses the surface that it is part of. Few are. */
static bool *find_walled(const lsw_shape *shape, const lsw_edge_link *links, size_t count,
                         wall_region *regions)
{
    uint32_t triangle_count = shape->mesh->triangle_count;
    for (size_t i = 0; i < count; i++) {
        uint32_t a = root_of(regions, links[i].edge / 3);
        uint32_t b = root_of(regions, links[i].other_edge / 3);
        regions[LSW_MAX(a, b)].parent = LSW_MIN(a, b);
    }
    bool *walled = lsw_alloc(triangle_count, sizeof *walled);
    for (size_t i = 0; i < count; i++) {
        if (crosses_wall(shape, links[i])) {
            walled[root_of(regions, links[i].edge / 3)] = true;
        }
    }
    for (uint32_t i = 0; i < triangle_count; i++) {
        walled[i] = walled[regions[i].parent]; /* a parent comes before its children */
        regions[i].parent = i;
    }
    return walled;
}

/* For each corner, about how far it is from a wall along the surface, up to NEAR_WALL. */
static float *wall_distances(const lsw_shape *shape, const uint32_t *welded, const bool *walled)
{
    const lsw_mesh *mesh = shape->mesh;
    uint32_t count = 3 * mesh->triangle_count;
    float *of_vertex = lsw_alloc(mesh->vertex_count, sizeof *of_vertex);
    for (uint32_t i = 0; i < mesh->vertex_count; i++) {
        of_vertex[i] = NEAR_WALL;
    }
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (uint32_t edge = 0; edge < count; edge++) {
            if (!walled[edge / 3]) {
                continue;
            }
            uint32_t next = lsw_next_corner(edge);
            float *from = &of_vertex[welded[mesh->indices[edge]]];
            float *to = &of_vertex[welded[mesh->indices[next]]];
            if ((shape->walls[edge / 3] >> edge % 3 & 1) != 0) {
                float *apex = &of_vertex[welded[mesh->indices[lsw_next_corner(next)]]];
                *apex = lsw_minf(*apex, apex_distance(shape, edge));
                *from = *to = 0;
            } else if (*from != *to) {
                float reach = lsw_minf(*from, *to) + glms_vec3_norm(lsw_shape_edge(shape, edge));
                *from = lsw_minf(*from, reach);
                *to = lsw_minf(*to, reach);
            }
        }
    }
    float *of_corner = lsw_alloc(count, sizeof *of_corner);
    for (uint32_t corner = 0; corner < count; corner++) {
        of_corner[corner] = of_vertex[welded[mesh->indices[corner]]];
    }
    free(of_vertex);
    return of_corner;
}

static float edge_distance(const lsw_shape *shape, const float *distances, uint32_t edge)
{
    uint32_t next = lsw_next_corner(edge);
    return lsw_minf(lsw_minf(distances[edge], distances[next]),
                    distances[lsw_next_corner(next)] + apex_distance(shape, edge));
}

static float priority_of(const lsw_shape *shape, const float *distances, lsw_edge_link link)
{
    float distance = lsw_minf(edge_distance(shape, distances, link.edge),
                              edge_distance(shape, distances, link.other_edge));
    float length = glms_vec3_norm(lsw_shape_edge(shape, link.edge));
    return length / (length + NEAR_WALL) - floorf(distance * STEPS_PER_TEXEL);
}

static void merge_unless_opposite(wall_region *regions, uint32_t a, uint32_t b)
{
    uint32_t lesser = regions[a].opposite.count < regions[b].opposite.count ? a : b;
    uint32_t greater = a + b - lesser;
    wall_region *from = &regions[lesser];
    for (size_t i = 0; i < from->opposite.count; i++) {
        if (root_of(regions, from->opposite.items[i]) == greater) {
            return;
        }
    }
    for (size_t i = 0; i < from->opposite.count; i++) {
        LSW_PUSH(&regions[greater].opposite, from->opposite.items[i]);
    }
    free(from->opposite.items);
    *from = (wall_region){.parent = greater};
}

size_t lsw_part_at_walls(const lsw_shape *shape, const uint32_t *welded, lsw_edge_link *links,
                         size_t count)
{
    uint32_t triangle_count = shape->mesh->triangle_count;
    wall_region *regions = lsw_alloc(triangle_count, sizeof *regions);
    for (uint32_t i = 0; i < triangle_count; i++) {
        regions[i].parent = i;
    }
    bool *walled = find_walled(shape, links, count, regions);
    float *distances = wall_distances(shape, welded, walled);
    LSW_LIST(lsw_edge_link) doubted = {0};
    LSW_LIST(float) priorities = {0};
    for (size_t i = 0; i < count; i++) {
        if (walled[links[i].edge / 3]) {
            LSW_PUSH(&doubted, links[i]);
            LSW_PUSH(&priorities, priority_of(shape, distances, links[i]));
        }
        if (crosses_wall(shape, links[i])) {
            LSW_PUSH(&regions[links[i].edge / 3].opposite, links[i].other_edge / 3);
            LSW_PUSH(&regions[links[i].other_edge / 3].opposite, links[i].edge / 3);
        }
    }
    uint32_t *order = lsw_order_descending(priorities.items, priorities.count);
    for (size_t i = 0; i < doubted.count; i++) {
        uint32_t a = root_of(regions, doubted.items[order[i]].edge / 3);
        uint32_t b = root_of(regions, doubted.items[order[i]].other_edge / 3);
        if (a != b) {
            merge_unless_opposite(regions, a, b);
        }
    }
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (!walled[links[i].edge / 3] ||
            root_of(regions, links[i].edge / 3) == root_of(regions, links[i].other_edge / 3)) {
            links[kept++] = links[i];
        }
    }
    for (uint32_t i = 0; i < triangle_count; i++) {
        free(regions[i].opposite.items);
    }
    free(order);
    free(priorities.items);
    free(doubted.items);
    free(walled);
    free(distances);
    free(regions);
    return kept;
}
