#include "baker/atlas/charts/links.h"

#include <stdlib.h>

#include "baker/atlas/charts/regions.h"
#include "baker/atlas/shape/keys.h"
#include "common/hash.h"
#include "common/memory.h"

/* Cosines of the sharpest bend that is no crease, where shading is flat and where it is smooth. */
#define FLAT_BEND 0.9F
#define SMOOTH_BEND 0.45F

enum {
    MAX_FACES_AT_EDGE = 16,
    MAX_EDGES_ALONG_EDGE = 256
};

typedef struct linker {
    const lsw_shape *shape;
    lsw_links links;
    float tolerance; /* nearer points are one */
    bool *closed;    /* for each edge: another face continues it, over a crease or not */
    LSW_LIST(lsw_edge_link) pairs;
} linker;

static uint32_t *weld(const lsw_shape *shape)
{
    size_t count = shape->mesh->vertex_count;
    uint64_t *keys = lsw_alloc(count, sizeof *keys);
    float scale = 0x1p20F / lsw_maxf(shape->extent, 1e-20F);
    for (size_t i = 0; i < count; i++) {
        for (int axis = 0; axis < 3; axis++) {
            float cell = lsw_clampf(shape->points[i].raw[axis] * scale, -1e6F, 1e6F);
            keys[i] = keys[i] << 21 | (uint64_t)(cell + 0x1p20 + 0.37);
        }
    }
    uint32_t *welded = lsw_first_of_equals(keys, count);
    free(keys);
    return welded;
}

static uint32_t vertex_at(const linker *work, uint32_t corner)
{
    return work->links.welded[work->shape->mesh->indices[corner]];
}

static float longest_edge(const lsw_shape *shape, uint32_t triangle)
{
    float longest = 0;
    for (uint32_t k = 0; k < 3; k++) {
        longest = lsw_maxf(longest, glms_vec3_norm2(lsw_shape_edge(shape, 3 * triangle + k)));
    }
    return sqrtf(longest);
}

static bool *find_slivers(const lsw_shape *shape, float tolerance)
{
    bool *slivers = lsw_alloc(shape->mesh->triangle_count, sizeof *slivers);
    for (uint32_t i = 0; i < shape->mesh->triangle_count; i++) {
        slivers[i] = 4 * shape->areas[i] <= tolerance * longest_edge(shape, i);
    }
    return slivers;
}

static bool shaded_alike(const lsw_mesh *mesh, uint32_t corner, uint32_t other)
{
    vec3s a = mesh->normals[mesh->indices[corner]];
    vec3s b = mesh->normals[mesh->indices[other]];
    return glms_vec3_dot(a, b) > 0.99F * sqrtf(glms_vec3_norm2(a) * glms_vec3_norm2(b));
}

/* A sliver that is longer than the edge it shares may end anywhere, even above its chart. */
static bool overhangs(const linker *work, uint32_t edge)
{
    return work->links.slivers[edge / 3] &&
           longest_edge(work->shape, edge / 3) >
               0.25F + glms_vec3_norm(lsw_shape_edge(work->shape, edge));
}

static void link_unless_creased(linker *work, uint32_t edge, uint32_t other)
{
    const lsw_shape *shape = work->shape;
    if (overhangs(work, edge) || overhangs(work, other)) {
        return;
    }
    float bend = glms_vec3_dot(shape->normals[edge / 3], shape->normals[other / 3]);
    if (bend > FLAT_BEND || work->links.slivers[edge / 3] || work->links.slivers[other / 3] ||
        (bend > SMOOTH_BEND && shape->mesh->normals != NULL &&
         shaded_alike(shape->mesh, edge, lsw_next_corner(other)) &&
         shaded_alike(shape->mesh, other, lsw_next_corner(edge)))) {
        LSW_PUSH(&work->pairs, (lsw_edge_link){edge, other});
    }
}

static vec3s inward(const lsw_shape *shape, uint32_t edge)
{
    return glms_vec3_normalize(
        glms_vec3_cross(shape->normals[edge / 3], lsw_shape_edge(shape, edge)));
}

/* Grows from 0 to 4 as the angle of (x, y) does from 0 to a whole turn, and alike near 0. */
static float pseudo_angle(float x, float y)
{
    float share = y / lsw_maxf(fabsf(x) + fabsf(y), FLT_MIN);
    return x < 0 ? 2 - share : y < 0 ? 4 + share : share;
}

/* Of the faces round one edge, the first that is met by turning from the front of face `own`. So a
 * wall that stands on the edge parts the floor, but a face's back-to-back twin does not. */
static uint32_t facing_edge(const linker *work, size_t own, const uint32_t *group,
                            const vec3s *inwards, size_t count)
{
    uint32_t edge = group[own];
    uint32_t best = LSW_NONE;
    float least = INFINITY;
    for (size_t i = 0; i < count; i++) {
        if (i == own || work->closed[group[i]]) {
            continue;
        }
        float angle = pseudo_angle(glms_vec3_dot(inwards[i], inwards[own]),
                                   glms_vec3_dot(inwards[i], work->shape->normals[edge / 3]));
        angle += angle < 0.01F ? 4 : 0;
        angle += vertex_at(work, group[i]) == vertex_at(work, edge) ? 0.01F : 0;
        if (angle < least) {
            least = angle;
            best = group[i];
        }
    }
    return best;
}

static void link_group(linker *work, const uint32_t *group, size_t count)
{
    vec3s inwards[MAX_FACES_AT_EDGE];
    for (size_t i = 0; count > 2 && i < count; i++) {
        inwards[i] = inward(work->shape, group[i]);
    }
    uint32_t facing[MAX_FACES_AT_EDGE];
    for (size_t i = 0; i < count; i++) {
        facing[i] = count == 2 ? group[1 - i] : facing_edge(work, i, group, inwards, count);
    }
    for (size_t i = 0; i < count; i++) {
        for (size_t k = i + 1; k < count; k++) {
            uint32_t a = group[i];
            uint32_t b = group[k];
            if (facing[i] == b && facing[k] == a && vertex_at(work, a) != vertex_at(work, b)) {
                /* The rim of a back-to-back pair, or a sliver's side, may lie on a T-junction. */
                work->closed[a] = work->closed[b] =
                    !work->links.slivers[a / 3] && !work->links.slivers[b / 3] &&
                    glms_vec3_dot(work->shape->normals[a / 3], work->shape->normals[b / 3]) >
                        -0.99F;
                link_unless_creased(work, a, b);
            }
        }
    }
    for (size_t i = 0; count > 2 && i < count; i++) {
        /* A face that looks at the back of a wall ends there too. */
        work->closed[group[i]] |=
            facing[i] != LSW_NONE && vertex_at(work, facing[i]) == vertex_at(work, group[i]);
    }
}

static void link_shared_edges(linker *work)
{
    const lsw_shape *shape = work->shape;
    uint32_t count = 3 * shape->mesh->triangle_count;
    uint64_t *keys = lsw_alloc(count, sizeof *keys);
    for (uint32_t edge = 0; edge < count; edge++) {
        uint64_t a = vertex_at(work, edge);
        uint64_t b = vertex_at(work, lsw_next_corner(edge));
        bool real = a != b && shape->areas[edge / 3] > 0;
        keys[edge] = real ? LSW_MIN(a, b) << 32 | LSW_MAX(a, b) : ~(uint64_t)edge;
    }
    uint32_t *firsts = lsw_first_of_equals(keys, count);
    free(keys);
    uint32_t *next = lsw_alloc(count, sizeof *next); /* edge 0 follows none, so 0 ends a chain */
    for (uint32_t edge = count; edge-- > 0;) {
        if (firsts[edge] != edge) {
            next[edge] = next[firsts[edge]];
            next[firsts[edge]] = edge;
        }
    }
    for (uint32_t edge = 0; edge < count; edge++) {
        if (firsts[edge] == edge && next[edge] != 0) {
            uint32_t group[MAX_FACES_AT_EDGE] = {edge};
            size_t size = 1;
            for (uint32_t at = next[edge]; at != 0 && size < MAX_FACES_AT_EDGE; at = next[at]) {
                group[size++] = at;
            }
            link_group(work, group, size);
        }
    }
    free(next);
    free(firsts);
}

/* An edge that no face continues, as an interval of the line that it lies on. */
typedef struct open_edge {
    uint64_t line;
    float start, end;
    uint32_t edge;
    bool reversed;
} open_edge;

static open_edge open_edge_of(const lsw_shape *shape, uint32_t edge)
{
    vec3s along = lsw_shape_edge(shape, edge);
    along = glms_vec3_divs(along, glms_vec3_norm(along));
    bool reversed = glms_vec3_dot(along, lsw_vec3(0.8219F, 0.4871F, 0.2953F)) < 0;
    along = reversed ? glms_vec3_negate(along) : along;
    vec3s point = lsw_shape_corner(shape, edge);
    vec3s moment = glms_vec3_divs(glms_vec3_cross(point, along), shape->extent);
    uint64_t line = 0;
    for (int axis = 0; axis < 3; axis++) {
        line = lsw_mix(line + (uint64_t)(along.raw[axis] * 128 + 1000.37F));
        line = lsw_mix(line + (uint64_t)(moment.raw[axis] * 1024 + 10000.37F));
    }
    float a = glms_vec3_dot(point, along);
    float b = glms_vec3_dot(lsw_shape_corner(shape, lsw_next_corner(edge)), along);
    return (open_edge){line, lsw_minf(a, b), lsw_maxf(a, b), edge, reversed};
}

static int compare_open_edges(const void *left, const void *right)
{
    const open_edge *a = left;
    const open_edge *b = right;
    if (a->line != b->line) {
        return a->line < b->line ? -1 : 1;
    }
    if (a->start != b->start) {
        return a->start < b->start ? -1 : 1;
    }
    return a->edge < b->edge ? -1 : 1;
}

static bool collinear(const linker *work, const open_edge *a, const open_edge *b)
{
    bool a_is_longer = a->end - a->start > b->end - b->start;
    uint32_t longer = a_is_longer ? a->edge : b->edge;
    uint32_t shorter = a_is_longer ? b->edge : a->edge;
    vec3s along = lsw_shape_edge(work->shape, longer);
    vec3s middle = lsw_add_scaled(lsw_shape_corner(work->shape, shorter),
                                  lsw_shape_edge(work->shape, shorter), 0.5F);
    vec3s offset = glms_vec3_sub(middle, lsw_shape_corner(work->shape, longer));
    return glms_vec3_norm(glms_vec3_cross(offset, along)) <=
           4 * work->tolerance * glms_vec3_norm(along);
}

static void link_t_junctions(linker *work)
{
    LSW_LIST(open_edge) open = {0};
    for (uint32_t edge = 0; edge < 3 * work->shape->mesh->triangle_count; edge++) {
        if (!work->closed[edge] && !work->links.slivers[edge / 3] &&
            glms_vec3_norm2(lsw_shape_edge(work->shape, edge)) > 0) {
            LSW_PUSH(&open, open_edge_of(work->shape, edge));
        }
    }
    if (open.count > 0) {
        qsort(open.items, open.count, sizeof *open.items, compare_open_edges);
    }
    for (size_t i = 0; i < open.count; i++) {
        const open_edge *a = &open.items[i];
        for (size_t k = i + 1; k < LSW_MIN(open.count, i + MAX_EDGES_ALONG_EDGE); k++) {
            const open_edge *b = &open.items[k];
            if (b->line != a->line || b->start > a->end - 4 * work->tolerance) {
                break;
            }
            if (a->reversed != b->reversed && collinear(work, a, b)) {
                link_unless_creased(work, a->edge, b->edge);
            }
        }
    }
    free(open.items);
}

static void index_by_triangle(linker *work)
{
    size_t count = work->shape->mesh->triangle_count;
    uint32_t *starts = lsw_alloc(count + 2, sizeof *starts);
    lsw_edge_link *items = lsw_alloc(2 * work->pairs.count, sizeof *items);
    for (size_t i = 0; i < work->pairs.count; i++) {
        starts[work->pairs.items[i].edge / 3 + 2]++;
        starts[work->pairs.items[i].other_edge / 3 + 2]++;
    }
    for (size_t i = 2; i < count + 2; i++) {
        starts[i] += starts[i - 1];
    }
    for (size_t i = 0; i < work->pairs.count; i++) {
        lsw_edge_link pair = work->pairs.items[i];
        items[starts[pair.edge / 3 + 1]++] = pair;
        items[starts[pair.other_edge / 3 + 1]++] = (lsw_edge_link){pair.other_edge, pair.edge};
    }
    work->links.starts = starts;
    work->links.items = items;
}

lsw_links lsw_links_find(const lsw_shape *shape)
{
    linker work = {.shape = shape,
                   .tolerance = shape->extent * 0x1p-20F,
                   .closed = lsw_alloc(shape->mesh->triangle_count, 3 * sizeof(bool))};
    work.links.welded = weld(shape);
    work.links.slivers = find_slivers(shape, work.tolerance);
    link_shared_edges(&work);
    link_t_junctions(&work);
    if (shape->walls != NULL) {
        work.pairs.count =
            lsw_part_at_walls(shape, work.links.welded, work.pairs.items, work.pairs.count);
    }
    index_by_triangle(&work);
    free(work.closed);
    free(work.pairs.items);
    return work.links;
}

void lsw_links_free(lsw_links *links)
{
    free(links->starts);
    free(links->items);
    free(links->welded);
    free(links->slivers);
    *links = (lsw_links){0};
}
