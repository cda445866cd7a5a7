#ifndef LSW_TESTS_SUPPORT_MESH_BUILDER_H
#define LSW_TESTS_SUPPORT_MESH_BUILDER_H

/* Meshes for tests. Each call adds a shape with vertices of its own, facing outward. */

#include "common/memory.h"
#include "common/public.h"
#include "common/vector.h"

#define V3(x, y, z) lsw_vec3((float)(x), (float)(y), (float)(z))

typedef struct test_vertex {
    vec3s position;
    vec3s normal; /* written if the mesh is `smooth` */
    vec2s uv;     /* 0 to 1 over each quad or surface */
    vec2s uv2;    /* starts as `uv`; written if the mesh `has_uv2` */
} test_vertex;

/** Empty when zeroed. */
typedef struct test_mesh {
    LSW_LIST(test_vertex) vertices;
    LSW_LIST(uint32_t) indices;
    bool smooth, has_uv2;
} test_mesh;

void test_mesh_free(test_mesh *mesh);

/** Counter-clockwise from the front. */
void test_mesh_triangle(test_mesh *mesh, vec3s a, vec3s b, vec3s c);
/** Spans `u` and `v` from `corner`, and faces along u x v. */
void test_mesh_quad(test_mesh *mesh, vec3s corner, vec3s u, vec3s v);
/** The same, cut into cells. */
void test_mesh_grid(test_mesh *mesh, vec3s corner, vec3s u, vec3s v, uint32_t columns,
                    uint32_t rows);
/** A level rectangle that faces up, with u along +X and v along +Z. */
void test_mesh_floor(test_mesh *mesh, vec3s centre, float size_x, float size_z);
void test_mesh_box(test_mesh *mesh, vec3s low, vec3s high);
/** A box that faces inward. */
void test_mesh_room(test_mesh *mesh, vec3s low, vec3s high);
/** With `segments` round the Y axis, and half as many from pole to pole. */
void test_mesh_sphere(test_mesh *mesh, vec3s centre, float radius, uint32_t segments);
/** Upright on `base`, with flat ends. */
void test_mesh_column(test_mesh *mesh, vec3s base, float radius, float height, uint32_t segments);

/** Gives the position, and the normal if it matters, for `uv` from 0 to 1. */
typedef test_vertex test_surface(const void *context, vec2s uv);
/** Faces along d/du x d/dv. Cells that collapse, as at a pole, lose their empty triangles. */
void test_mesh_surface(test_mesh *mesh, test_surface *surface, const void *context,
                       uint32_t columns, uint32_t rows);

/** Turns the mesh inside out. */
void test_mesh_flip(test_mesh *mesh);
/** Gives the vertices from `first` on second UVs that span `low` to `high` as their first span 0
 * to 1. */
void test_mesh_place_uv2(test_mesh *mesh, size_t first, vec2s low, vec2s high);

#endif
