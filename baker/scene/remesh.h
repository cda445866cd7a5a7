#ifndef LSW_BAKER_SCENE_REMESH_H
#define LSW_BAKER_SCENE_REMESH_H

/* A mesh made over for lightmapping: cut along walls, and with triangles of their own for the backs
 * that can be seen. It remembers how it came from its source, so that scene.glb can do the same to
 * the attributes that the world does not hold. */

#include "baker/scene/world.h"
#include "common/memory.h"

/** What lies behind a double-sided triangle. */
typedef enum lsw_back {
    LSW_BACK_HIDDEN,  /* no open space; every single-sided triangle counts as this */
    LSW_BACK_TWINNED, /* open space, but another triangle faces it already */
    LSW_BACK_OPEN,
    LSW_BACK_FOLIAGE, /* open, and its normals are meant for both sides */
} lsw_back;

/** A corner of a fragment. Corners that lie at one place of a mesh have the same `point`. */
typedef struct lsw_fragment_corner {
    uint32_t point;   /* from the source's vertex count on, a place that a cut made */
    float weights[3]; /* of the source triangle's corners */
} lsw_fragment_corner;

/** A triangle within one of the source's. */
typedef struct lsw_fragment {
    uint32_t triangle;
    uint8_t walls; /* bit k: a wall stands on the edge from corner k */
    lsw_fragment_corner corners[3];
} lsw_fragment;

/** In the order of their triangles. */
typedef LSW_LIST(lsw_fragment) lsw_fragments;

typedef enum lsw_sides {
    LSW_SIDES_AS_GIVEN,
    LSW_SIDES_FRONT, /* of a double-sided surface whose back is drawn by other triangles */
    LSW_SIDES_BACK,
} lsw_sides;

typedef struct lsw_vertex_origin {
    uint32_t triangle; /* counted within the source's part */
    float weights[3];
    bool turned; /* its normal points the other way */
} lsw_vertex_origin;

typedef struct lsw_part_origin {
    uint32_t part; /* of the source */
    lsw_sides sides;
    uint32_t first_vertex, vertex_count;
} lsw_part_origin;

/** Beside a mesh of the world; all zero if that is as the source gave it. */
typedef struct lsw_remesh {
    lsw_vertex_origin *vertices;
    lsw_part_origin *parts;
    uint32_t back_count; /* the triangles at the mesh's end that are backs */
    uint8_t *walls;      /* for each triangle, as of a fragment; NULL if it was not cut */
} lsw_remesh;

/** Under `extras.lightswarm`: which side a material of scene.glb draws, and that a node's backs
 * have been looked at. */
#define LSW_SIDE_KEY "side"
#define LSW_BACKS_KEY "backs_added"

/** A material as it serves one side of a surface whose back is open. The front stands for both in
 * all that light does, so the back neither blocks nor emits. */
lsw_material lsw_material_of_side(lsw_material material, lsw_sides sides);

typedef struct lsw_remesh_request {
    const lsw_mesh *source;
    const vec2s *second_uvs; /* or NULL */
    const uint8_t *backs;    /* an lsw_back for each triangle, or NULL for all hidden */
    lsw_fragments fragments; /* none for the triangles as they are */
    bool add_backs;          /* else open backs are only given the front's material */
    /* Of material m, the front is m + material_stride and the back m + 2 * material_stride. */
    uint32_t material_stride;
} lsw_remesh_request;

/** Fills `mesh`, and `second_uvs` if the source has them. */
lsw_remesh lsw_remesh_make(const lsw_remesh_request *request, lsw_mesh *mesh, vec2s **second_uvs);
void lsw_remesh_free(lsw_remesh *remesh);

/** Blends `width` numbers from each corner. A point on an edge comes out the same to the bit from
 * both of the edge's triangles, so no crack opens. */
void lsw_blend_corners(const float *const corners[3], const float weights[3], size_t width,
                       float *out);

#endif
