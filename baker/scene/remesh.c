#include "baker/scene/remesh.h"

#include <stdlib.h>

#include "common/hash.h"
#include "common/hash_table.h"

typedef struct remesher {
    const lsw_remesh_request *request;
    LSW_LIST(lsw_vertex_origin) vertices;
    LSW_LIST(uint32_t) triangle_of; /* beside those, counted within the whole source */
    uint32_t
        *copies; /* for each source vertex, unturned and turned: one more than its latest copy */
    LSW_LIST(uint32_t) indices;
    LSW_LIST(uint8_t) walls;
    LSW_LIST(lsw_mesh_part) parts;
    LSW_LIST(lsw_part_origin) part_origins;
} remesher;

/* One part of the source: its first triangle, and its fragments. */
typedef struct source_part {
    uint32_t index, first_triangle;
    size_t first, end;
} source_part;

lsw_material lsw_material_of_side(lsw_material material, lsw_sides sides)
{
    material.double_sided = sides == LSW_SIDES_FRONT;
    material.open_back = true;
    material.cast_shadow &= sides != LSW_SIDES_BACK;
    return material;
}

void lsw_blend_corners(const float *const corners[3], const float weights[3], size_t width,
                       float *out)
{
    double total = (double)weights[0] + weights[1] + weights[2];
    for (size_t i = 0; i < width; i++) {
        out[i] = (float)(((double)weights[0] * corners[0][i] + (double)weights[1] * corners[1][i] +
                          (double)weights[2] * corners[2][i]) /
                         total);
    }
}

static lsw_fragment fragment_at(const lsw_remesh_request *request, size_t index)
{
    if (request->fragments.count > 0) {
        return request->fragments.items[index];
    }
    return (lsw_fragment){(uint32_t)index, 0, {{0, {1, 0, 0}}, {0, {0, 1, 0}}, {0, {0, 0, 1}}}};
}

/* The same for corners that lie at one place between the same vertices. */
static uint64_t vertex_key(const uint32_t *vertices, const lsw_fragment_corner *corner, bool turned)
{
    uint64_t key = (uint64_t)corner->point << 1 | turned;
    for (size_t k = 0; k < 3; k++) {
        key += corner->weights[k] != 0 ? lsw_mix((uint64_t)vertices[k] + 1) : 0;
    }
    return key;
}

/* The vertices of the part that is being made. */
typedef struct known_vertices {
    uint32_t first;
    lsw_hash_table cuts; /* those that the source does not have */
} known_vertices;

/* The next number if the part has no such vertex yet. */
static uint32_t number_vertex(remesher *work, const uint32_t *vertices,
                              const lsw_fragment_corner *corner, bool turned, known_vertices *known)
{
    uint32_t next = (uint32_t)work->vertices.count;
    if (corner->point >= work->request->source->vertex_count) {
        return lsw_hash_table_add(&known->cuts, vertex_key(vertices, corner, turned), next);
    }
    uint32_t source = vertices[corner->weights[0] != 0 ? 0 : corner->weights[1] != 0 ? 1 : 2];
    uint32_t *copy = &work->copies[2 * (size_t)source + turned];
    *copy = *copy > known->first ? *copy : next + 1;
    return *copy - 1;
}

static void add_fragment(remesher *work, const source_part *part, const lsw_fragment *fragment,
                         bool reversed, bool turned, known_vertices *known)
{
    const uint32_t *vertices = &work->request->source->indices[3 * (size_t)fragment->triangle];
    for (size_t k = 0; k < 3; k++) {
        const lsw_fragment_corner *corner = &fragment->corners[reversed ? (3 - k) % 3 : k];
        uint32_t vertex = number_vertex(work, vertices, corner, turned, known);
        if (vertex == work->vertices.count) {
            const float *weights = corner->weights;
            LSW_PUSH(&work->vertices, (lsw_vertex_origin){fragment->triangle - part->first_triangle,
                                                          {weights[0], weights[1], weights[2]},
                                                          turned});
            LSW_PUSH(&work->triangle_of, fragment->triangle);
        }
        LSW_PUSH(&work->indices, vertex);
    }
    uint8_t walls = fragment->walls;
    if (reversed) {
        walls = (uint8_t)((walls & 2) | (walls & 1) << 2 | (walls & 4) >> 2);
    }
    LSW_PUSH(&work->walls, walls);
}

static bool belongs_to(lsw_sides sides, lsw_back back)
{
    return sides == LSW_SIDES_BACK ? back >= LSW_BACK_OPEN
                                   : (sides == LSW_SIDES_FRONT) == (back != LSW_BACK_HIDDEN);
}

static void add_part(remesher *work, const source_part *part, lsw_sides sides)
{
    const lsw_remesh_request *request = work->request;
    uint32_t first_vertex = (uint32_t)work->vertices.count;
    size_t first_triangle = work->walls.count;
    known_vertices known = {.first = first_vertex};
    for (size_t i = part->first; i < part->end; i++) {
        lsw_fragment fragment = fragment_at(request, i);
        lsw_back back = request->backs != NULL ? request->backs[fragment.triangle] : 0;
        if (belongs_to(sides, back)) {
            bool reversed = sides == LSW_SIDES_BACK;
            add_fragment(work, part, &fragment, reversed, reversed && back != LSW_BACK_FOLIAGE,
                         &known);
        }
    }
    lsw_hash_table_free(&known.cuts);
    if (work->walls.count > first_triangle) {
        uint32_t material = request->source->parts[part->index].material;
        LSW_PUSH(&work->parts, (lsw_mesh_part){(uint32_t)(work->walls.count - first_triangle),
                                               material + sides * request->material_stride});
        LSW_PUSH(&work->part_origins,
                 (lsw_part_origin){part->index, request->add_backs ? sides : LSW_SIDES_AS_GIVEN,
                                   first_vertex, (uint32_t)work->vertices.count - first_vertex});
    }
}

static void add_parts(remesher *work, lsw_sides first_sides, lsw_sides last_sides)
{
    const lsw_remesh_request *request = work->request;
    const lsw_mesh *source = request->source;
    size_t total = request->fragments.count > 0 ? request->fragments.count : source->triangle_count;
    for (source_part part = {0}; part.index < source->part_count; part.index++) {
        uint32_t end = part.first_triangle + source->parts[part.index].triangle_count;
        while (part.end < total && fragment_at(request, part.end).triangle < end) {
            part.end++;
        }
        for (lsw_sides sides = first_sides; sides <= last_sides; sides++) {
            add_part(work, &part, sides);
        }
        part.first = part.end;
        part.first_triangle = end;
    }
}

/* NULL for an attribute that the source lacks. */
static void *blend_attribute(const remesher *work, const void *source, size_t width)
{
    if (source == NULL) {
        return NULL;
    }
    const float *values = source;
    float *blended = lsw_resize(NULL, work->vertices.count, width * sizeof *blended);
    for (size_t i = 0; i < work->vertices.count; i++) {
        const uint32_t *at =
            &work->request->source->indices[3 * (size_t)work->triangle_of.items[i]];
        const float *corners[3] = {&values[width * at[0]], &values[width * at[1]],
                                   &values[width * at[2]]};
        lsw_blend_corners(corners, work->vertices.items[i].weights, width, &blended[width * i]);
    }
    return blended;
}

lsw_remesh lsw_remesh_make(const lsw_remesh_request *request, lsw_mesh *mesh, vec2s **second_uvs)
{
    const lsw_mesh *source = request->source;
    remesher work = {.request = request,
                     .copies = lsw_alloc(source->vertex_count, 2 * sizeof *work.copies)};
    LSW_RESERVE(&work.vertices, source->vertex_count);
    LSW_RESERVE(&work.triangle_of, source->vertex_count);
    LSW_RESERVE(&work.indices, 3 * (size_t)source->triangle_count);
    add_parts(&work, LSW_SIDES_AS_GIVEN, LSW_SIDES_FRONT);
    size_t front_count = work.walls.count;
    if (request->add_backs) {
        add_parts(&work, LSW_SIDES_BACK, LSW_SIDES_BACK);
    }
    *mesh = (lsw_mesh){.vertex_count = (uint32_t)work.vertices.count,
                       .triangle_count = (uint32_t)work.walls.count,
                       .part_count = (uint32_t)work.parts.count,
                       .positions = blend_attribute(&work, source->positions, 3),
                       .normals = blend_attribute(&work, source->normals, 3),
                       .color_uvs = blend_attribute(&work, source->color_uvs, 2),
                       .emissive_uvs = blend_attribute(&work, source->emissive_uvs, 2),
                       .colors = blend_attribute(&work, source->colors, 4),
                       .indices = work.indices.items,
                       .parts = work.parts.items};
    *second_uvs = blend_attribute(&work, request->second_uvs, 2);
    for (size_t i = 0; mesh->normals != NULL && i < work.vertices.count; i++) {
        vec3s normal = lsw_direction_of(mesh->normals[i], lsw_grey(0));
        mesh->normals[i] = work.vertices.items[i].turned ? glms_vec3_negate(normal) : normal;
    }
    free(work.copies);
    free(work.triangle_of.items);
    if (request->fragments.count == 0) {
        free(work.walls.items);
        work.walls.items = NULL;
    }
    return (lsw_remesh){work.vertices.items, work.part_origins.items,
                        (uint32_t)(work.walls.count - front_count), work.walls.items};
}

void lsw_remesh_free(lsw_remesh *remesh)
{
    free(remesh->vertices);
    free(remesh->parts);
    free(remesh->walls);
    *remesh = (lsw_remesh){0};
}
