#include "tests/support/mesh_builder.h"

#include <stdlib.h>

void test_mesh_free(test_mesh *mesh)
{
    free(mesh->vertices.items);
    free(mesh->indices.items);
    *mesh = (test_mesh){0};
}

void test_mesh_triangle(test_mesh *mesh, vec3s a, vec3s b, vec3s c)
{
    const vec3s corners[3] = {a, b, c};
    vec3s normal = glms_vec3_normalize(lsw_area_normal(a, b, c));
    for (int i = 0; i < 3; i++) {
        vec2s uv = lsw_vec2(i == 1, i == 2);
        LSW_PUSH(&mesh->indices, (uint32_t)mesh->vertices.count);
        LSW_PUSH(&mesh->vertices, (test_vertex){corners[i], normal, uv, uv});
    }
}

static void add_unless_collapsed(test_mesh *mesh, uint32_t a, uint32_t b, uint32_t c)
{
    const uint32_t corners[3] = {a, b, c};
    const test_vertex *vertices = mesh->vertices.items;
    for (int i = 0; i < 3; i++) {
        if (glms_vec3_eqv(vertices[corners[i]].position, vertices[corners[(i + 1) % 3]].position)) {
            return;
        }
    }
    for (int i = 0; i < 3; i++) {
        LSW_PUSH(&mesh->indices, corners[i]);
    }
}

void test_mesh_surface(test_mesh *mesh, test_surface *surface, const void *context,
                       uint32_t columns, uint32_t rows)
{
    for (uint32_t y = 0; y <= rows; y++) {
        for (uint32_t x = 0; x <= columns; x++) {
            vec2s uv = lsw_vec2((float)x / (float)columns, (float)y / (float)rows);
            test_vertex vertex = surface(context, uv);
            vertex.uv = vertex.uv2 = uv;
            uint32_t last = (uint32_t)mesh->vertices.count;
            LSW_PUSH(&mesh->vertices, vertex);
            if (x > 0 && y > 0) {
                add_unless_collapsed(mesh, last - columns - 2, last - columns - 1, last);
                add_unless_collapsed(mesh, last - columns - 2, last, last - 1);
            }
        }
    }
}

static test_vertex on_plane(const void *context, vec2s uv)
{
    const vec3s *frame = context;
    return (test_vertex){
        .position = lsw_add_scaled(lsw_add_scaled(frame[0], frame[1], uv.x), frame[2], uv.y),
        .normal = glms_vec3_normalize(glms_vec3_cross(frame[1], frame[2]))};
}

void test_mesh_grid(test_mesh *mesh, vec3s corner, vec3s u, vec3s v, uint32_t columns,
                    uint32_t rows)
{
    test_mesh_surface(mesh, on_plane, (const vec3s[]){corner, u, v}, columns, rows);
}

void test_mesh_quad(test_mesh *mesh, vec3s corner, vec3s u, vec3s v)
{
    test_mesh_grid(mesh, corner, u, v, 1, 1);
}

static void flip_from(test_mesh *mesh, size_t first_vertex, size_t first_index)
{
    for (size_t i = first_vertex; i < mesh->vertices.count; i++) {
        mesh->vertices.items[i].normal = glms_vec3_negate(mesh->vertices.items[i].normal);
    }
    for (size_t i = first_index; i < mesh->indices.count; i += 3) {
        uint32_t second = mesh->indices.items[i + 1];
        mesh->indices.items[i + 1] = mesh->indices.items[i + 2];
        mesh->indices.items[i + 2] = second;
    }
}

void test_mesh_flip(test_mesh *mesh)
{
    flip_from(mesh, 0, 0);
}

void test_mesh_floor(test_mesh *mesh, vec3s centre, float size_x, float size_z)
{
    test_mesh before = *mesh;
    test_mesh_quad(mesh, glms_vec3_sub(centre, V3(size_x / 2, 0, size_z / 2)), V3(size_x, 0, 0),
                   V3(0, 0, size_z));
    flip_from(mesh, before.vertices.count, before.indices.count);
}

/* Picks each coordinate from the two corners, so that faces meet exactly. */
static test_vertex on_box_face(const void *context, vec2s uv)
{
    const vec3s *face = context; /* low, high, normal */
    int axis = face[2].x != 0 ? 0 : face[2].y != 0 ? 1 : 2;
    bool positive = face[2].raw[axis] > 0;
    int u = (axis + (positive ? 1 : 2)) % 3;
    int v = 3 - axis - u;
    test_vertex vertex = {.position = face[positive], .normal = face[2]};
    vertex.position.raw[u] = face[uv.x > 0].raw[u];
    vertex.position.raw[v] = face[uv.y > 0].raw[v];
    return vertex;
}

void test_mesh_box(test_mesh *mesh, vec3s low, vec3s high)
{
    for (int face = 0; face < 6; face++) {
        vec3s normal = lsw_grey(0);
        normal.raw[face / 2] = face % 2 ? 1 : -1;
        test_mesh_surface(mesh, on_box_face, (const vec3s[]){low, high, normal}, 1, 1);
    }
}

void test_mesh_room(test_mesh *mesh, vec3s low, vec3s high)
{
    test_mesh before = *mesh;
    test_mesh_box(mesh, low, high);
    flip_from(mesh, before.vertices.count, before.indices.count);
}

typedef struct round_shape {
    vec3s centre;
    float radius, height;
    float facing; /* of a column's end: 1 up, -1 down */
} round_shape;

static vec3s around(float turns)
{
    float angle = 2 * LSW_PI * (turns < 1 ? turns : 0);
    return lsw_vec3(sinf(angle), 0, cosf(angle));
}

static test_vertex on_sphere(const void *context, vec2s uv)
{
    const round_shape *shape = context;
    vec3s normal = glms_vec3_scale(around(uv.x), sinf(LSW_PI * lsw_minf(uv.y, 1 - uv.y)));
    normal.y = -cosf(LSW_PI * uv.y);
    return (test_vertex){.position = lsw_add_scaled(shape->centre, normal, shape->radius),
                         .normal = normal};
}

void test_mesh_sphere(test_mesh *mesh, vec3s centre, float radius, uint32_t segments)
{
    test_mesh_surface(mesh, on_sphere, &(round_shape){.centre = centre, .radius = radius}, segments,
                      segments / 2);
}

static test_vertex on_column(const void *context, vec2s uv)
{
    const round_shape *shape = context;
    float out = shape->facing == 0 ? 1 : shape->facing > 0 ? 1 - uv.y : uv.y;
    vec3s position = lsw_add_scaled(shape->centre, around(uv.x), shape->radius * out);
    position.y += shape->height * (shape->facing == 0 ? uv.y : (float)(shape->facing > 0));
    return (test_vertex){.position = position,
                         .normal = shape->facing == 0 ? around(uv.x) : V3(0, shape->facing, 0)};
}

void test_mesh_column(test_mesh *mesh, vec3s base, float radius, float height, uint32_t segments)
{
    for (int facing = -1; facing <= 1; facing++) {
        test_mesh_surface(mesh, on_column, &(round_shape){base, radius, height, (float)facing},
                          segments, 1);
    }
}

void test_mesh_place_uv2(test_mesh *mesh, size_t first, vec2s low, vec2s high)
{
    mesh->has_uv2 = true;
    for (size_t i = first; i < mesh->vertices.count; i++) {
        test_vertex *vertex = &mesh->vertices.items[i];
        vertex->uv2 = glms_vec2_add(low, glms_vec2_mul(vertex->uv, glms_vec2_sub(high, low)));
    }
}
