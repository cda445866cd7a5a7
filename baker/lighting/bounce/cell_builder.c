#include "baker/lighting/bounce/cell_builder.h"

#include "common/parallel.h"

enum {
    SUBTREE_HITS = 32768, /* a subtree with no more is built by one thread */
    SIZED_HITS = 6,       /* fewer say too little of a cell's size */
    MOST_DIVISIONS = 4,   /* of a cell by obstacles; sites that are still hidden are dropped */
};

/* In cell sizes. */
static const float LOOKOUT_HEIGHT = 0.25F;
static const float ZONE_MARGIN = 0.75F;

/* A node that is yet to be built. */
typedef struct kd_branch {
    uint32_t node;
    uint32_t first, count; /* of the hits */
    lsw_box bounds;
    float size;         /* as guessed from its parent */
    uint32_t divisions; /* by obstacles, so far */
    uint32_t family;
} kd_branch;

typedef struct kd_subtree {
    lsw_importon_hit *hits;
    uint32_t *spare; /* two for each hit */
    lsw_rays rays;
    kd_branch root;
    lsw_cells cells; /* numbered from its own root and first cell */
    LSW_LIST(lsw_box) zones;
} kd_subtree;

typedef LSW_LIST(kd_subtree) kd_subtrees;

typedef struct hit_spread {
    vec3s mean, variance;
} hit_spread;

static hit_spread spread_of(const lsw_importon_hit *hits, uint32_t count)
{
    /* Around one of them, or a small cell far from the origin would lose its size to rounding. */
    vec3s sum = lsw_grey(0);
    vec3s squares = lsw_grey(0);
    uint32_t stride = 1 + count / 256;
    float used = 0;
    for (uint32_t i = 0; i < count; i += stride) {
        vec3s offset = glms_vec3_sub(hits[i].position, hits->position);
        sum = glms_vec3_add(sum, offset);
        squares = glms_vec3_add(squares, glms_vec3_mul(offset, offset));
        used += 1;
    }
    vec3s mean = glms_vec3_divs(sum, used);
    vec3s variance = glms_vec3_sub(squares, glms_vec3_mul(mean, sum));
    return (hit_spread){
        glms_vec3_add(hits->position, mean),
        glms_vec3_divs(glms_vec3_maxv(variance, lsw_grey(0)), lsw_maxf(used - 1, 1))};
}

/* Of the square whose points are as spread out. */
static float size_of(hit_spread spread)
{
    return sqrtf(6 * (spread.variance.x + spread.variance.y + spread.variance.z));
}

static size_t largest_axis(vec3s extents)
{
    return lsw_box_widest_axis(&(lsw_box){lsw_grey(0), extents});
}

/* Moves the hits below the plane to the front, and counts them. It sorts their numbers first, with
 * no branch, since nothing could predict one. */
static uint32_t partition(const kd_subtree *tree, const kd_branch *branch, size_t axis, float plane)
{
    lsw_importon_hit *hits = tree->hits + branch->first;
    uint32_t *below = tree->spare + 2 * (size_t)branch->first;
    uint32_t *above = below + branch->count;
    uint32_t left = 0;
    for (uint32_t i = 0; i < branch->count; i++) {
        below[left] = above[i - left] = i;
        left += hits[i].position.raw[axis] < plane;
    }
    for (uint32_t k = 0; k < branch->count - left && above[k] < left; k++) {
        lsw_importon_hit moved = hits[above[k]];
        hits[above[k]] = hits[below[left - 1 - k]];
        hits[below[left - 1 - k]] = moved;
    }
    return left;
}

/* False if all hits lie on one side. */
static bool split_at(kd_subtree *tree, const kd_branch *branch, size_t axis, float plane,
                     kd_branch halves[2])
{
    uint32_t left = partition(tree, branch, axis, plane);
    if (left == 0 || left == branch->count) {
        return false;
    }
    lsw_cells *cells = &tree->cells;
    uint32_t child = (uint32_t)cells->nodes.count;
    cells->nodes.items[branch->node] = (lsw_kd_node){plane, 4 * child + (uint32_t)axis};
    for (uint32_t side = 0; side < 2; side++) {
        LSW_PUSH(&cells->nodes, (lsw_kd_node){0});
        halves[side] = *branch;
        halves[side].node = child + side;
        halves[side].first += side * left;
        halves[side].count = side == 0 ? left : branch->count - left;
        halves[side].size *= sqrtf((float)halves[side].count / (float)branch->count);
    }
    halves[0].bounds.high.raw[axis] = halves[1].bounds.low.raw[axis] = plane;
    return true;
}

static bool split_at_mean(kd_subtree *tree, kd_branch *branch, kd_branch halves[2])
{
    hit_spread spread = spread_of(tree->hits + branch->first, branch->count);
    size_t axis = largest_axis(spread.variance);
    branch->size = size_of(spread);
    return split_at(tree, branch, axis, spread.mean.raw[axis], halves);
}

static lsw_cell cell_around(kd_subtree *tree, const kd_branch *branch)
{
    const lsw_importon_hit *hits = tree->hits + branch->first;
    hit_spread spread = spread_of(hits, branch->count);
    const lsw_importon_hit *middle = hits;
    for (const lsw_importon_hit *hit = hits; hit < hits + branch->count; hit++) {
        if (glms_vec3_distance2(hit->position, spread.mean) <
            glms_vec3_distance2(middle->position, spread.mean)) {
            middle = hit;
        }
    }
    float size = size_of(spread);
    size = branch->count >= SIZED_HITS ? size : lsw_maxf(size, branch->size);
    lsw_crossing above = {.distance = 2 * LOOKOUT_HEIGHT * size};
    tree->rays.count++;
    lsw_tracer_nearest(tree->rays.geometry->opaque,
                       &(lsw_ray){middle->position, 0, middle->normal, above.distance}, &above);
    return (lsw_cell){lsw_add_scaled(middle->position, middle->normal, above.distance / 2),
                      size,
                      branch->first,
                      branch->count,
                      branch->family != LSW_NONE ? branch->family
                                                 : (uint32_t)tree->cells.cells.count,
                      LSW_NONE};
}

/* Moves the hits for which the cell stands to the front, and counts them. */
static uint32_t sort_by_sight(kd_subtree *tree, const lsw_cell *cell)
{
    lsw_importon_hit *hits = tree->hits + cell->first_site;
    lsw_ray sightlines[LSW_MAX_CELL_SITES];
    bool blocked[LSW_MAX_CELL_SITES];
    for (uint32_t i = 0; i < cell->site_count; i++) {
        sightlines[i] = lsw_cell_sightline(cell->lookout, cell->size, hits[i].position,
                                           hits[i].direction, hits[i].distance);
    }
    tree->rays.count += cell->site_count;
    lsw_tracer_blocked_many(tree->rays.geometry->opaque, sightlines, cell->site_count, blocked);
    uint32_t seen = 0;
    for (uint32_t i = 0; i < cell->site_count; i++) {
        if (!blocked[i]) {
            lsw_importon_hit moved = hits[seen];
            hits[seen++] = hits[i];
            hits[i] = moved;
        }
    }
    return seen;
}

static void add_leaf(kd_subtree *tree, const kd_branch *branch, lsw_cell cell)
{
    lsw_box zone = {cell.lookout, cell.lookout};
    for (uint32_t i = 0; i < cell.site_count; i++) {
        lsw_box_add(&zone, tree->hits[cell.first_site + i].position);
    }
    zone.low =
        glms_vec3_maxv(glms_vec3_subs(zone.low, ZONE_MARGIN * cell.size), branch->bounds.low);
    zone.high =
        glms_vec3_minv(glms_vec3_adds(zone.high, ZONE_MARGIN * cell.size), branch->bounds.high);
    tree->cells.nodes.items[branch->node] =
        (lsw_kd_node){INFINITY, 4 * (uint32_t)tree->cells.cells.count + LSW_KD_LEAF};
    cell.size = cell.site_count > 0 ? cell.size : 0;
    LSW_PUSH(&tree->cells.cells, cell);
    LSW_PUSH(&tree->zones, zone);
}

/* Makes the branch a leaf, or else gives the halves into which an obstacle parts it. */
static bool split_by_sight(kd_subtree *tree, kd_branch *branch, kd_branch halves[2])
{
    /* Only hits in one spot can be too many here. */
    branch->count = LSW_MIN(branch->count, LSW_MAX_CELL_SITES);
    lsw_cell cell = cell_around(tree, branch);
    cell.site_count = sort_by_sight(tree, &cell);
    if (cell.site_count > 0 && cell.site_count < branch->count &&
        branch->divisions < MOST_DIVISIONS) {
        const lsw_importon_hit *hits = tree->hits + branch->first;
        vec3s seen = spread_of(hits, cell.site_count).mean;
        vec3s hidden = spread_of(hits + cell.site_count, branch->count - cell.site_count).mean;
        size_t axis = largest_axis(glms_vec3_abs(glms_vec3_sub(seen, hidden)));
        branch->size = cell.size;
        branch->family = cell.family;
        branch->divisions++;
        if (split_at(tree, branch, axis, (seen.raw[axis] + hidden.raw[axis]) / 2, halves)) {
            return true;
        }
    }
    add_leaf(tree, branch, cell);
    return false;
}

static void build_branch(kd_subtree *tree, kd_branch branch)
{
    kd_branch halves[2];
    if ((branch.count > LSW_MAX_CELL_SITES && split_at_mean(tree, &branch, halves)) ||
        split_by_sight(tree, &branch, halves)) {
        build_branch(tree, halves[0]);
        build_branch(tree, halves[1]);
    }
}

static void build_subtree(void *subtrees, size_t index)
{
    kd_subtree *tree = &((kd_subtrees *)subtrees)->items[index];
    kd_branch root = tree->root;
    root.node = 0;
    LSW_PUSH(&tree->cells.nodes, (lsw_kd_node){0});
    build_branch(tree, root);
}

static void build_top(kd_subtree *top, kd_branch branch, kd_subtrees *subtrees)
{
    kd_branch halves[2];
    if (branch.count == 0) {
        top->cells.nodes.items[branch.node] =
            (lsw_kd_node){INFINITY, 4 * LSW_NO_CELL + LSW_KD_LEAF};
    } else if (branch.count > SUBTREE_HITS && split_at_mean(top, &branch, halves)) {
        build_top(top, halves[0], subtrees);
        build_top(top, halves[1], subtrees);
    } else {
        LSW_PUSH(subtrees, (kd_subtree){top->hits, top->spare, top->rays, .root = branch});
    }
}

static void graft(const kd_subtree *tree, lsw_cells *cells)
{
    uint32_t first_cell = (uint32_t)cells->cells.count;
    uint32_t node_shift = (uint32_t)cells->nodes.count - 1;
    for (size_t i = 0; i < tree->cells.nodes.count; i++) {
        lsw_kd_node node = tree->cells.nodes.items[i];
        node.next += 4 * (node.next % 4 == LSW_KD_LEAF ? first_cell : node_shift);
        if (i == 0) {
            cells->nodes.items[tree->root.node] = node;
        } else {
            LSW_PUSH(&cells->nodes, node);
        }
    }
    for (size_t i = 0; i < tree->cells.cells.count; i++) {
        lsw_cell cell = tree->cells.cells.items[i];
        cell.family += first_cell;
        LSW_PUSH(&cells->cells, cell);
    }
}

/* Of the hits from `first` on, the first with a later facing. */
static uint32_t end_of_facing(const lsw_importons *importons, uint32_t first, uint32_t facing)
{
    for (uint32_t end = (uint32_t)importons->hits.count; first < end;) {
        uint32_t middle = first + (end - first) / 2;
        if (lsw_facing(importons->hits.items[middle].normal) <= facing) {
            first = middle + 1;
        } else {
            end = middle;
        }
    }
    return first;
}

lsw_box *lsw_cells_build(const lsw_survey_work *work, lsw_importons *importons, lsw_cells *cells)
{
    size_t hit_count = importons->hits.count;
    kd_subtree top = {importons->hits.items, lsw_resize(NULL, 2 * hit_count, sizeof(uint32_t)),
                      .rays = {work->rays->geometry, 0}};
    LSW_PUSH(&top.cells.cells, (lsw_cell){.pool = LSW_NONE});
    for (uint32_t facing = 0; facing < LSW_FACINGS; facing++) {
        LSW_PUSH(&top.cells.nodes, (lsw_kd_node){0});
    }
    kd_subtrees subtrees = {0};
    for (uint32_t facing = 0, first = 0; facing < LSW_FACINGS; facing++) {
        kd_branch root = {.node = facing,
                          .first = first,
                          .count = end_of_facing(importons, first, facing) - first,
                          .bounds = {lsw_grey(-INFINITY), lsw_grey(INFINITY)},
                          .family = LSW_NONE};
        build_top(&top, root, &subtrees);
        first += root.count;
    }
    *cells = top.cells;
    lsw_parallel_for(work->threads, subtrees.count, build_subtree, &subtrees);
    LSW_LIST(lsw_box) zones = {0};
    LSW_PUSH(&zones, lsw_box_empty());
    for (size_t k = 0; k < subtrees.count; k++) {
        kd_subtree *tree = &subtrees.items[k];
        graft(tree, cells);
        for (size_t i = 0; i < tree->zones.count; i++) {
            LSW_PUSH(&zones, tree->zones.items[i]);
        }
        work->rays->count += tree->rays.count;
        lsw_cells_free(&tree->cells);
        free(tree->zones.items);
    }
    free(top.spare);
    LSW_RESERVE(&cells->sites, hit_count);
    for (size_t i = 0; i < hit_count; i++) {
        const lsw_importon_hit *hit = &importons->hits.items[i];
        LSW_PUSH(&cells->sites, (lsw_cell_site){hit->position, hit->side});
    }
    lsw_cells_index(cells);
    free(subtrees.items);
    return zones.items;
}
