#ifndef LSW_AGENT_LIGHTING_CACHE_CELLS_H
#define LSW_AGENT_LIGHTING_CACHE_CELLS_H

/* Where the bounce cache measures light: points spread evenly over all reflecting surfaces, binned
 * into cells by a grid, the axis that they face, and their side. It knows nothing of charts or texels, and
 * every worker derives the same cells from the geometry, so they never cross the network. */

#include "agent/lighting/scene/rays.h"

enum {
/* Exporters mark everything double-sided, so most backs are the insides of solids. They get this many times fewer points. */
LSW_BACK_THINNING = 4 };

typedef struct lsw_cache_point {
    vec3s position; /* just clear of the surface */
    vec3s normal;
 bool back; /* of a double-sided surface */
} lsw_cache_point;

typedef struct lsw_cell_slot {
    uint32_t key_low, key_high; /* both zero in a free slot */
    uint32_t cell;
} lsw_cell_slot;

typedef struct lsw_cells {
    float size; /* of the grid, in metres */
    float per_metre;
    vec3s corner;
    uint32_t count, point_count;
    uint32_t *starts; /* of each cell's points, and one past the last */
    lsw_cache_point *points;
    uint32_t slot_mask;
    lsw_cell_slot *slots;
} lsw_cells;

/** Covers the triangles that lie within `bounds`, with about `wanted` full cells. */
void lsw_cells_place(const lsw_geometry *geometry, lsw_box bounds, uint32_t wanted, uint32_t seed,
                     lsw_cells *cells);
void lsw_cells_free(lsw_cells *cells);

/** The first cell of a share, when all shares have about as many points. */
uint32_t lsw_cells_share_start(const lsw_cells *cells, uint32_t share, uint32_t share_count);

/** Never zero. Far outside the bounds it is a key that no cell has. */
static inline uint64_t lsw_cell_key(const lsw_cells *cells, vec3s point, vec3s normal, bool back)
{
    /* The odd factors keep the common 45 degrees off the border between two axes. */
    float x = fabsf(normal.x);
    float y = fabsf(normal.y) * 1.07F;
    float z = fabsf(normal.z) * 1.03F;
    uint64_t axis = x >= y && x >= z ? 0 : y >= z ? 1 : 2;
    uint64_t key = 1 + 2 * axis + (normal.raw[axis] < 0) + 8 * (uint64_t)back;
    for (size_t k = 0; k < 3; k++) {
        float step = (point.raw[k] - cells->corner.raw[k]) * cells->per_metre;
        key = key << 20 | (uint32_t)(int32_t)lsw_clampf(step, 0, 0xFFFFF);
    }
    return key;
}

static inline lsw_cell_slot *lsw_cell_slot_of(const lsw_cells *cells, uint64_t key)
{
    for (uint32_t at = (uint32_t)(key * 0x9E3779B97F4A7C15U >> 40);; at++) {
        lsw_cell_slot *slot = &cells->slots[at & cells->slot_mask];
        if (slot->key_high == 0 ||
            (slot->key_low == (uint32_t)key && slot->key_high == key >> 32)) {
            return slot;
        }
    }
}

/** LSW_NONE if no point fell there. */
static inline uint32_t lsw_cells_find(const lsw_cells *cells, vec3s point, const lsw_hit *hit) { const lsw_cell_slot *slot = lsw_cell_slot_of(cells, lsw_cell_key(cells, point, hit->normal, hit->back));
    return slot->key_high != 0 ? slot->cell : LSW_NONE;
}

/** The point of `cell` that stands for a ray's hit, or LSW_NONE. It must be in sight from the last
 * stretch of that ray, which is what keeps light from crossing a wall that divides the cell. */
uint32_t lsw_cells_reach(const lsw_cells *cells, lsw_rays *rays, uint32_t cell, vec3s origin,
                         vec3s direction, float distance);

#endif
