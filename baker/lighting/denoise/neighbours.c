#include "baker/lighting/denoise/neighbours.h"

#include "baker/lighting/denoise/denoise.h"
#include "baker/scene/world.h"

/* Normals this far apart, about 29 degrees, share no light. */
static const float NORMAL_REACH = 0.5F;

enum {
    PREFETCH_AHEAD = 6
};

void lsw_centres_make(const lsw_point_tree *tree, size_t leaf, lsw_centres *centres)
{
    centres->leaf = tree->leaves.items[leaf];
    centres->bounds = tree->nodes.items[centres->leaf.node];
    for (size_t lane = 0; lane < LSW_LANES; lane++) {
        const lsw_filter_point *point = &tree->points[centres->leaf.points[lane]];
        lsw_set_lane(&centres->tangents, lane, point->tangent);
        lsw_set_lane(&centres->bitangents, lane, point->bitangent);
        centres->sizes[lane] = point->size;
        centres->nearness[lane] = point->nearness;
        centres->clear[lane] = point->clear;
        centres->buried[lane] = point->buried ? -1 : 0;
        for (size_t k = 0; k < LSW_HORIZONS; k++) {
            centres->horizons[k][lane] = point->horizons[k];
        }
    }
}

/* The square of the distance to a box whose corners are in the three lanes from `first`. */
LSW_KERNEL lsw_float8 gap2(lsw_vec3x8 at, const lsw_point_node *box, size_t first)
{
    lsw_vec3x8 gap = {
        lsw_positive8(box->low[first] - at.x) + lsw_positive8(at.x - box->high[first]),
        lsw_positive8(box->low[first + 1] - at.y) + lsw_positive8(at.y - box->high[first + 1]),
        lsw_positive8(box->low[first + 2] - at.z) + lsw_positive8(at.z - box->high[first + 2])};
    return lsw_dot3x8(gap, gap);
}

LSW_KERNEL void find_candidates(const lsw_point_tree *tree, const lsw_point_node *around,
                                float reach, lsw_neighbours *found)
{
    lsw_float8 margin = {reach, reach, reach, 1, NORMAL_REACH, NORMAL_REACH, NORMAL_REACH, 1};
    lsw_float8 low = around->low - margin;
    lsw_float8 high = around->high + margin;
    size_t count = 0;
    for (size_t at = 0; at < tree->nodes.count;) {
        const lsw_point_node *node = &tree->nodes.items[at];
        bool apart = lsw_any8(lsw_negative8(node->high - low) | lsw_negative8(high - node->low));
        at = apart ? node->after : at + 1;
        if (apart || node->leaf == LSW_NONE) {
            continue;
        }
        const lsw_point_leaf *leaf = &tree->leaves.items[node->leaf];
        lsw_mask8 near =
            lsw_negative8(gap2(leaf->positions, around, 0) - reach * reach) &
            lsw_negative8(gap2(leaf->normals, around, 4) - NORMAL_REACH * NORMAL_REACH) &
            lsw_negative8((lsw_float8){0, 1, 2, 3, 4, 5, 6, 7} - (float)leaf->count);
        if (count + LSW_LANES > found->candidates.capacity) {
            LSW_RESERVE(&found->candidates, count + LSW_LANES);
        }
        /* Without a branch, which nothing could predict. */
        for (size_t lane = 0; lane < LSW_LANES; lane++) {
            found->candidates.items[count] = leaf->points[lane];
            count += (size_t)(near[lane] & 1);
        }
    }
    found->candidates.count = count;
}

/* False if the point has no weight in any lane. */
LSW_KERNEL bool weigh(const lsw_centres *centres, lsw_float8 per_size, lsw_float8 reach2,
                      const lsw_filter_point *other, lsw_neighbour *out)
{
    lsw_vec3x8 back = lsw_sub3x8(centres->leaf.positions, lsw_fill3x8(other->position));
    lsw_vec3x8 normal = lsw_fill3x8(other->normal);
    lsw_float8 distance2 = lsw_dot3x8(back, back);
    lsw_vec3x8 turn = lsw_sub3x8(normal, centres->leaf.normals);
    /* Across the mean normal a sphere has no step, and a stair has one. */
    lsw_float8 step = lsw_dot3x8(back, lsw_add3x8(normal, centres->leaf.normals)) * per_size;
    lsw_float8 weight =
        lsw_positive8(1 - lsw_dot3x8(turn, turn) * (1 / (NORMAL_REACH * NORMAL_REACH))) *
        lsw_positive8(1 - 2 * step * step);
    lsw_mask8 kept = lsw_negative8(distance2 - reach2) & lsw_negative8(0 - weight);
    if (other->buried) {
        kept &= centres->buried;
    }
    if (!lsw_any8(kept)) {
        return false;
    }
    lsw_float8 x = -lsw_dot3x8(back, centres->tangents);
    lsw_float8 y = -lsw_dot3x8(back, centres->bitangents);
    if (lsw_any8(kept & (lsw_negative8(centres->clear * centres->clear - distance2) |
                         lsw_negative8(other->clear * other->clear - distance2)))) {
        kept &= lsw_within_horizons(centres->horizons, x, y) & lsw_point_sees(other, back);
    }
    /* A denser mesh has more points to an area, each of which then counts for less. */
    lsw_float8 ratio = 1 - lsw_positive8(1 - other->size * per_size);
    kept &= lsw_negative8(1 / LSW_FILTER_DENSEST - ratio);
    lsw_vec3x8 to_middle = lsw_fill3x8(other->to_middle);
    out->x = (x + lsw_dot3x8(to_middle, centres->tangents)) * per_size;
    out->y = (y + lsw_dot3x8(to_middle, centres->bitangents)) * per_size;
    out->distance2 = out->x * out->x + out->y * out->y;
    out->weight = lsw_where8(kept, weight * ratio * ratio);
    return lsw_any8(kept);
}

LSW_KERNEL void find(const lsw_point_tree *tree, const lsw_centres *centres, float radius,
                     lsw_neighbours *found)
{
    lsw_float8 reach = radius * centres->sizes;
    lsw_float8 per_size = 1 / centres->sizes;
    find_candidates(tree, &centres->bounds, lsw_largest8(reach), found);
    size_t candidates = found->candidates.count;
    LSW_RESERVE(found, candidates + 1);
    lsw_neighbour *next = found->items;
    for (size_t i = 0; i < candidates; i++) {
        size_t ahead = LSW_MIN(i + PREFETCH_AHEAD, candidates - 1);
        __builtin_prefetch(&tree->points[found->candidates.items[ahead]]);
        next->point = found->candidates.items[i];
        next += weigh(centres, per_size, reach * reach, &tree->points[next->point], next);
    }
    found->count = (size_t)(next - found->items);
}

LSW_AVX2 static void find_avx2(const lsw_point_tree *tree, const lsw_centres *centres, float radius,
                               lsw_neighbours *found)
{
    find(tree, centres, radius, found);
}

void lsw_neighbours_find(const lsw_point_tree *tree, const lsw_centres *centres, float radius,
                         lsw_neighbours *found)
{
    if (lsw_cpu_has_avx2()) {
        find_avx2(tree, centres, radius, found);
    } else {
        find(tree, centres, radius, found);
    }
}

void lsw_neighbours_free(lsw_neighbours *neighbours)
{
    free(neighbours->items);
    free(neighbours->candidates.items);
}
