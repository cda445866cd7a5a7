#ifndef LSW_BAKER_LIGHTING_BOUNCE_CELLS_H
#define LSW_BAKER_LIGHTING_BOUNCE_CELLS_H

/* The cells of a bounce cache: the leaves of a k-d tree for each of the six ways that a surface may
 * face. Each holds a few sites, at which its light is measured. */

#include "baker/lighting/trace/rays.h"
#include "common/bytes.h"

enum {
    LSW_FACINGS = 6,
    LSW_KD_LEAF = 3, /* in place of an axis */
    LSW_MAX_CELL_SITES = 12,
};

typedef struct lsw_kd_node {
    float plane;   /* INFINITY in a leaf */
    uint32_t next; /* 4 * (the first of two children, or a leaf's cell) + axis */
} lsw_kd_node;

/** Three levels of a tree in one cache line, numbered as in a heap. */
typedef struct lsw_kd_block {
    float planes[7];
    uint32_t axes;    /* two bits for each */
    uint32_t next[8]; /* 2 * a block, or 2 * a cell + 1 */
} lsw_kd_block;

typedef struct lsw_cell_site {
    vec3s position; /* just clear of the surface */
    uint32_t side;  /* 2 * triangle, and 1 more for its back */
} lsw_cell_site;

typedef struct lsw_cell {
    vec3s lookout; /* a little above its middle; all its sites see it */
    float size;    /* metres across */
    uint32_t first_site, site_count;
    uint32_t family; /* the first of the cells that an obstacle has parted it from, or itself */
    uint32_t pool;   /* or LSW_NONE */
} lsw_cell;

typedef struct lsw_cells {
    LSW_LIST(lsw_kd_node) nodes; /* the roots come first */
    LSW_LIST(lsw_cell) cells;    /* the first has no size, and stands for none */
    LSW_LIST(lsw_cell_site) sites;
    lsw_kd_block *blocks; /* the same trees, as lsw_cells_find reads them */
} lsw_cells;

#define LSW_NO_CELL 0U

static inline uint32_t lsw_facing(vec3s normal)
{
    /* The odd factors keep the common 45 degrees off the border between two axes. */
    float x = fabsf(normal.x);
    float y = fabsf(normal.y) * 1.07F;
    float z = fabsf(normal.z) * 1.03F;
    /* Arithmetic, since no branch on a random direction can be predicted. */
    uint32_t axis = (uint32_t)(x < lsw_maxf(y, z)) << (y < z);
    return 2 * axis + (normal.raw[axis] < 0);
}

static inline vec3s lsw_hit_point(const lsw_ray *ray, const lsw_hit *hit)
{
    return lsw_add_scaled(ray->origin, ray->direction, hit->distance);
}

/** Makes the blocks, once the nodes are complete. */
void lsw_cells_index(lsw_cells *cells);

/** For each of up to LSW_RAY_BATCH rays, the cell at its hit, if that reflects. */
void lsw_cells_find(const lsw_cells *cells, const lsw_ray *batch, const lsw_hit *hits, size_t count,
                    uint32_t *found);

/** The leaves fill all space, but a cell says nothing of a point that is far from its sites. */
static inline bool lsw_cell_is_close(vec3s lookout, float size, vec3s point)
{
    const float reach = 2.5F;
    return glms_vec3_distance2(lookout, point) < reach * reach * size * size;
}

/** A cell stands for a hit if this ray is free, which keeps light from crossing a wall that divides
 * the cell. It starts on the last stretch of the ray that came from `direction` over `distance`. */
static inline lsw_ray lsw_cell_sightline(vec3s lookout, float size, vec3s point, vec3s direction,
                                         float distance)
{
    return lsw_segment(lsw_add_scaled(point, direction, -lsw_minf(size, distance) / 2), lookout);
}

void lsw_cells_put(lsw_buffer *out, const lsw_cells *cells);
void lsw_cells_get(lsw_reader *reader, size_t pool_count, lsw_cells *cells);
void lsw_cells_free(lsw_cells *cells);

#endif
