#include "baker/passes/plan/filter_groups.h"

/* Small groups let a farm end the job sooner, but waste more on their borders: for each texel, by
 * the inverse root of their size. So that the waste stays the same small share of the gather, a
 * group's cost times the square of the samples is at most this, within bounds on that cost. */
static const float COST_BY_SAMPLES = 0x1p28F;
static const float LEAST_LIMIT = 0x1p16F;
static const float LARGEST_LIMIT = 0x1p19F;

/* One group would leave all threads but one idle. The fraction allows for uneven parts. */
static const float FEWEST_GROUPS = 3.3F;

/* Scattered tiles have many neighbours. Their group is halved while it costs more than the first
 * multiple of the limit with those, and more than the second without. */
static const float MOST_WITH_NEIGHBOURS = 2.5F;
static const float LEAST_HALVED = 0.125F;

typedef struct placed_tile {
    vec3s centre;
    float key; /* to sort by */
    uint32_t tile;
} placed_tile;

typedef struct grouping {
    const lsw_plan_work *work;
    float most_cost;
    uint32_t *marks; /* for each tile, the last `mark` that it was given */
    uint32_t mark;
    lsw_filter_groups groups;
} grouping;

static int by_key(const void *a, const void *b)
{
    const placed_tile *left = a;
    const placed_tile *right = b;
    return left->key != right->key ? (left->key > right->key ? 1 : -1)
                                   : (left->tile > right->tile) - (left->tile < right->tile);
}

static int by_index(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* Makes a group of `seed` and all that its neighbours lead to among the tiles marked as free. Tiles
 * out of each other's reach stay apart, so that an edit redoes as little as it can. */
static void add_group(grouping *state, uint32_t seed, uint32_t free_mark)
{
    lsw_filter_group group = {0};
    uint32_t taken = ++state->mark;
    state->marks[seed] = taken;
    LSW_PUSH(&group.tiles, seed);
    for (size_t at = 0; at < group.tiles.count; at++) {
        const lsw_indices *around = &state->work->tiles.items[group.tiles.items[at]].neighbours;
        for (size_t i = 0; i < around->count; i++) {
            uint32_t *mark = &state->marks[around->items[i]];
            if (*mark != taken) {
                lsw_indices *list = *mark == free_mark ? &group.tiles : &group.neighbours;
                LSW_PUSH(list, around->items[i]);
                *mark = taken;
            }
        }
    }
    qsort(group.tiles.items, group.tiles.count, sizeof(uint32_t), by_index);
    group.neighbours.count =
        lsw_sort_unique(group.neighbours.items, group.neighbours.count, sizeof(uint32_t), by_index);
    LSW_PUSH(&state->groups, group);
}

static float neighbours_cost(grouping *state, const placed_tile *tiles, size_t count)
{
    uint32_t counted = ++state->mark;
    for (size_t i = 0; i < count; i++) {
        state->marks[tiles[i].tile] = counted;
    }
    const lsw_tile *all = state->work->tiles.items;
    float cost = 0;
    for (size_t i = 0; i < count; i++) {
        const lsw_indices *around = &all[tiles[i].tile].neighbours;
        for (size_t k = 0; k < around->count; k++) {
            uint32_t other = around->items[k];
            cost += state->marks[other] != counted ? lsw_tile_reading_cost(&all[other]) : 0;
            state->marks[other] = counted;
        }
    }
    return cost;
}

/* How many of the first tiles have about this cost: at least one, and not all. */
static size_t count_worth(const lsw_plan_work *work, const placed_tile *tiles, size_t count,
                          float cost)
{
    size_t taken = 0;
    for (; taken < count - 1; taken++) {
        float next = lsw_tile_filter_cost(&work->tiles.items[tiles[taken].tile]);
        if (taken > 0 && next / 2 > cost) {
            break;
        }
        cost -= next;
    }
    return taken;
}

/* Parts the tiles along their widest axis until each part is small enough. */
static void split(grouping *state, placed_tile *tiles, size_t count)
{
    lsw_box bounds = lsw_box_empty();
    float cost = 0;
    for (size_t i = 0; i < count; i++) {
        lsw_box_add(&bounds, tiles[i].centre);
        cost += lsw_tile_filter_cost(&state->work->tiles.items[tiles[i].tile]);
    }
    float parts = ceilf(cost / state->most_cost);
    if (parts <= 1 && cost > LEAST_HALVED * state->most_cost &&
        cost + neighbours_cost(state, tiles, count) > MOST_WITH_NEIGHBOURS * state->most_cost) {
        parts = 2;
    }
    if (parts > 1 && count > 1) {
        size_t axis = lsw_box_widest_axis(&bounds);
        for (size_t i = 0; i < count; i++) {
            tiles[i].key = tiles[i].centre.raw[axis];
        }
        qsort(tiles, count, sizeof *tiles, by_key);
        size_t low = count_worth(state->work, tiles, count, cost * floorf(parts / 2) / parts);
        split(state, tiles, low);
        split(state, tiles + low, count - low);
        return;
    }
    uint32_t free_mark = ++state->mark;
    for (size_t i = 0; i < count; i++) {
        state->marks[tiles[i].tile] = free_mark;
    }
    for (size_t i = 0; i < count; i++) {
        if (state->marks[tiles[i].tile] == free_mark) {
            add_group(state, tiles[i].tile, free_mark);
        }
    }
}

static vec3s centre_of(const lsw_plan_work *work, const lsw_tile *tile)
{
    lsw_box box = lsw_box_empty();
    for (uint32_t i = 0; i < tile->part_count; i++) {
        const lsw_box *part = &work->parts.items[tile->first_part + i].run.bounds;
        box = (lsw_box){glms_vec3_minv(box.low, part->low), glms_vec3_maxv(box.high, part->high)};
    }
    return box.low.x <= box.high.x ? glms_vec3_center(box.low, box.high) : lsw_grey(0);
}

lsw_filter_groups lsw_filter_groups_make(const lsw_plan *plan)
{
    const lsw_plan_work *work = plan->work;
    placed_tile *tiles = lsw_alloc(work->tiles.count, sizeof *tiles);
    size_t count = 0;
    float cost = 0;
    for (uint32_t i = 0; i < work->tiles.count; i++) {
        if (lsw_tile_is_baked(plan, &work->tiles.items[i])) {
            tiles[count++] = (placed_tile){centre_of(work, &work->tiles.items[i]), 0, i};
            cost += lsw_tile_filter_cost(&work->tiles.items[i]);
        }
    }
    float samples = (float)work->settings->samples;
    float most_cost = lsw_minf(COST_BY_SAMPLES / (samples * samples), cost / FEWEST_GROUPS);
    grouping state = {.work = work,
                      .most_cost = lsw_clampf(most_cost, LEAST_LIMIT, LARGEST_LIMIT),
                      .marks = lsw_alloc(work->tiles.count, sizeof(uint32_t))};
    split(&state, tiles, count);
    free(tiles);
    free(state.marks);
    return state.groups;
}

void lsw_filter_groups_free(lsw_filter_groups *groups)
{
    for (size_t i = 0; i < groups->count; i++) {
        free(groups->items[i].tiles.items);
        free(groups->items[i].neighbours.items);
    }
    free(groups->items);
}
