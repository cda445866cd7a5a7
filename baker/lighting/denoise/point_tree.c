#include "baker/lighting/denoise/point_tree.h"

#include <string.h>

#include "baker/scene/world.h"
#include "common/lanes.h"

/* Normals that differ by 1 are as far apart as points this many texels from each other. */
static const float TURN_IN_TEXELS = 12;

enum {
    FIRST_NORMAL_AXIS = 4,
    /* Up to this many points are sorted, and parted so that their leaves are full. */
    FEW_POINTS = 4 * LSW_LANES,
    /* Halving space may peel off one point at a time, so deeper nodes halve their count. */
    DEEPEST_BY_SPACE = 48,
};

typedef struct sort_key {
    float along[LSW_LANES]; /* each axis, as in a node */
} sort_key;

typedef struct tree_builder {
    lsw_point_tree *tree;
    const sort_key *keys; /* beside the points */
    const float *sizes;   /* likewise */
    uint32_t *spare;
} tree_builder;

/* By halves of a key, since without AVX2 no wider vector stays in a register. */
static lsw_point_node enclose(const sort_key *keys, const uint32_t *points, uint32_t count)
{
    const lsw_float4 *key = (const lsw_float4 *)keys[points[0]].along;
    lsw_float4 low[2] = {key[0], key[1]};
    lsw_float4 high[2] = {key[0], key[1]};
    for (uint32_t i = 1; i < count; i++) {
        key = (const lsw_float4 *)keys[points[i]].along;
#pragma GCC unroll 2
        for (size_t half = 0; half < 2; half++) {
            low[half] = lsw_select4(low[half] < key[half], low[half], key[half]);
            high[half] = lsw_select4(high[half] > key[half], high[half], key[half]);
        }
    }
    lsw_point_node node = {.leaf = LSW_NONE};
    memcpy(&node.low, low, sizeof low);
    memcpy(&node.high, high, sizeof high);
    return node;
}

static size_t widest_axis(const lsw_point_node *node, float texel_size)
{
    size_t widest = 0;
    float most = 0;
    for (size_t axis = 0; axis < LSW_LANES; axis++) {
        float width = (node->high[axis] - node->low[axis]) *
                      (axis >= FIRST_NORMAL_AXIS ? TURN_IN_TEXELS * texel_size : 1);
        widest = width > most ? axis : widest;
        most = lsw_maxf(most, width);
    }
    return widest;
}

/* Moves the points below `border` to the front, and counts them. */
static uint32_t partition(const tree_builder *work, uint32_t *points, uint32_t count, size_t axis,
                          float border)
{
    uint32_t below = 0;
    uint32_t above = 0;
    /* Without a branch, which nothing could predict. */
    for (uint32_t i = 0; i < count; i++) {
        uint32_t point = points[i];
        bool is_below = work->keys[point].along[axis] < border;
        points[below] = work->spare[above] = point;
        below += is_below;
        above += !is_below;
    }
    memcpy(points + below, work->spare, above * sizeof *points);
    return below;
}

static void sort_few(const tree_builder *work, uint32_t *points, uint32_t count, size_t axis)
{
    float keys[FEW_POINTS];
    int32_t ranks[FEW_POINTS] = {0};
    for (uint32_t i = 0; i < FEW_POINTS; i++) {
        keys[i] = i < count ? work->keys[points[i]].along[axis] : INFINITY;
    }
    /* Counting takes more steps than moving, but eight at a time and without a branch. */
    for (int32_t other = 0; other < (int32_t)count; other++) {
        for (int32_t i = 0; i < FEW_POINTS; i++) {
            ranks[i] += (keys[other] < keys[i]) | ((keys[other] == keys[i]) & (other < i));
        }
    }
    for (uint32_t i = 0; i < count; i++) {
        work->spare[ranks[i]] = points[i];
    }
    memcpy(points, work->spare, count * sizeof *points);
}

static void add_leaf(const tree_builder *work, const uint32_t *points, uint32_t count,
                     uint32_t node)
{
    lsw_point_tree *tree = work->tree;
    lsw_point_leaf leaf = {.count = count, .node = node};
    for (uint32_t lane = 0; lane < LSW_LANES; lane++) {
        leaf.points[lane] = points[lane < count ? lane : 0];
        const float *key = work->keys[leaf.points[lane]].along;
        lsw_set_lane(&leaf.positions, lane, lsw_vec3(key[0], key[1], key[2]));
        key += FIRST_NORMAL_AXIS;
        lsw_set_lane(&leaf.normals, lane, lsw_vec3(key[0], key[1], key[2]));
    }
    tree->nodes.items[node].leaf = (uint32_t)tree->leaves.count;
    LSW_PUSH(&tree->leaves, leaf);
}

static void add_node(const tree_builder *work, uint32_t *points, uint32_t count, unsigned depth)
{
    lsw_point_tree *tree = work->tree;
    uint32_t index = (uint32_t)tree->nodes.count;
    lsw_point_node node = enclose(work->keys, points, count);
    LSW_PUSH(&tree->nodes, node);
    if (count <= LSW_LANES) {
        add_leaf(work, points, count, index);
    } else {
        size_t axis = widest_axis(&node, work->sizes[points[0]]);
        uint32_t below = 0;
        if (count <= FEW_POINTS && axis < FIRST_NORMAL_AXIS) {
            sort_few(work, points, count, axis);
        } else if (depth < DEEPEST_BY_SPACE) {
            below = partition(work, points, count, axis, (node.low[axis] + node.high[axis]) / 2);
        }
        if (below == 0 || below == count) {
            below = (count + LSW_LANES - 1) / LSW_LANES / 2 * LSW_LANES;
        }
        add_node(work, points, below, depth + 1);
        add_node(work, points + below, count - below, depth + 1);
    }
    tree->nodes.items[index].after = (uint32_t)tree->nodes.count;
}

lsw_point_tree lsw_point_tree_make(const lsw_filter_point *points, size_t first, size_t end)
{
    lsw_point_tree tree = {.points = points};
    if (first == end) {
        return tree;
    }
    sort_key *keys = lsw_resize(NULL, end, sizeof *keys);
    float *sizes = lsw_resize(NULL, end, sizeof *sizes);
    uint32_t *order = lsw_resize(NULL, end - first, 2 * sizeof *order);
    for (size_t i = first; i < end; i++) {
        vec3s at = points[i].position;
        vec3s normal = points[i].normal;
        keys[i] = (sort_key){{at.x, at.y, at.z, 0, normal.x, normal.y, normal.z, 0}};
        sizes[i] = points[i].size;
        order[i - first] = (uint32_t)i;
    }
    add_node(&(tree_builder){&tree, keys, sizes, order + (end - first)}, order,
             (uint32_t)(end - first), 0);
    free(order);
    free(sizes);
    free(keys);
    return tree;
}

void lsw_point_tree_free(lsw_point_tree *tree)
{
    free(tree->nodes.items);
    free(tree->leaves.items);
    *tree = (lsw_point_tree){0};
}
