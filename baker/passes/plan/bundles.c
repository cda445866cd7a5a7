#include "baker/lighting/denoise/denoise.h"
#include "baker/lighting/shadows/edges.h"
#include "baker/passes/plan/work.h"
#include "baker/records/tmap.h"
#include "baker/scene/light_reach.h"
#include "common/guid.h"

/* A mapping with fewer texels shares its tasks and its channel with others. */
static const float SMALL_TEXELS = 400;

enum {
    /* On average every so many small mappings end a bundle, as their GUIDs decide. So an edit
     * regroups only its own few neighbours in the list, and the rest stay cached. */
    BUNDLE_ANCHOR = 128,
    MAX_BUNDLE = 512,
    PLACE_BITS = 16, /* along each axis */
};

static void open_tile(lsw_plan_work *work, lsw_bundle *bundle)
{
    lsw_guid first = work->layout->mappings.items[bundle->mappings.items[0]].guid;
    LSW_PUSH(&work->tiles, (lsw_tile){.guid = lsw_guid_derive(first, "tile", bundle->tile_count++),
                                      .first_part = (uint32_t)work->parts.count,
                                      .needed = bundle->baked});
}

static void close_bundle(lsw_plan *plan, lsw_bundle *bundle)
{
    lsw_plan_work *work = plan->work;
    if (bundle->mappings.count == 0) {
        return;
    }
    bundle->first_tile = (uint32_t)work->tiles.count;
    for (size_t i = 0; i < bundle->mappings.count; i++) {
        uint32_t mapping = bundle->mappings.items[i];
        const lsw_cut_mapping *cut = &work->cuts[mapping];
        plan->mappings[mapping].channel =
            lsw_tmap_name(work->layout->mappings.items[bundle->mappings.items[0]].guid);
        for (size_t run = 0; run < cut->runs.count; run++) {
            if (i == 0 || run > 0) {
                open_tile(work, bundle);
            }
            lsw_tile *tile = &work->tiles.items[work->tiles.count - 1];
            tile->part_count++;
            tile->texels += cut->runs.items[run].texels;
            tile->border_length += cut->border_length / (float)cut->runs.count;
            LSW_PUSH(&work->parts, (lsw_tile_part){mapping, (uint32_t)work->tiles.count - 1,
                                                   cut->runs.items[run]});
        }
    }
    LSW_PUSH(&work->bundles, *bundle);
    *bundle = (lsw_bundle){.baked = bundle->baked};
}

typedef struct placed_mapping {
    uint64_t place;
    uint32_t mapping;
} placed_mapping;

static int by_place(const void *a, const void *b)
{
    const placed_mapping *left = a;
    const placed_mapping *right = b;
    return left->place != right->place
               ? (left->place > right->place ? 1 : -1)
               : (left->mapping > right->mapping) - (left->mapping < right->mapping);
}

/* Along a Morton curve through the cube from -`extent` to `extent`. */
static uint64_t place_of(const lsw_box *box, float extent)
{
    uint64_t place = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        float share = (box->low.raw[axis] + box->high.raw[axis]) / (4 * extent) + 0.5F;
        uint64_t cell = (uint32_t)lsw_clampf(share * (1 << PLACE_BITS), 0, (1 << PLACE_BITS) - 1);
        for (size_t bit = 0; bit < PLACE_BITS; bit++) {
            place |= (cell >> bit & 1) << (3 * bit + axis);
        }
    }
    return place;
}

/* The large mappings in their own order, then the small ones so that each lies near the last. A
 * bundle is then compact, and has few neighbours. */
static placed_mapping *order_mappings(const lsw_plan_work *work)
{
    size_t count = work->layout->mappings.count;
    /* A power of two, so that few edits change it. */
    float extent = exp2f(
        ceilf(log2f(glms_vec3_max(glms_vec3_sub(work->bounds.high, work->bounds.low)) + FLT_MIN)));
    placed_mapping *order = lsw_alloc(count, sizeof *order);
    for (uint32_t i = 0; i < count; i++) {
        const lsw_cut_mapping *cut = &work->cuts[i];
        bool placed = cut->texels < SMALL_TEXELS && cut->area > 0;
        order[i] = (placed_mapping){placed ? 1 + place_of(&cut->bounds, extent) : 0, i};
    }
    qsort(order, count, sizeof *order, by_place);
    return order;
}

static void bundle_mappings(lsw_plan *plan, const placed_mapping *order, float tile_texels,
                            bool baked)
{
    const lsw_plan_work *work = plan->work;
    lsw_bundle shared = {.baked = baked};
    for (size_t at = 0; at < work->layout->mappings.count; at++) {
        uint32_t i = order[at].mapping;
        if (plan->mappings[i].baked != baked) {
            continue;
        }
        lsw_bundle own = {.baked = baked};
        lsw_bundle *bundle = work->cuts[i].texels < SMALL_TEXELS ? &shared : &own;
        LSW_PUSH(&bundle->mappings, i);
        bundle->texels += work->cuts[i].texels;
        if (bundle == &own || bundle->texels >= tile_texels ||
            bundle->mappings.count == MAX_BUNDLE ||
            work->layout->mappings.items[i].guid.words[0] % BUNDLE_ANCHOR == 0) {
            close_bundle(plan, bundle);
        }
    }
    close_bundle(plan, &shared);
}

typedef struct swept_part {
    float start, end; /* along the axis of the sweep, reach included */
    float reach;
    const lsw_tile_part *part;
} swept_part;

static int by_start(const void *a, const void *b)
{
    float left = ((const swept_part *)a)->start;
    float right = ((const swept_part *)b)->start;
    return (left > right) - (left < right);
}

static int by_index(const void *a, const void *b)
{
    return (*(const uint32_t *)a > *(const uint32_t *)b) -
           (*(const uint32_t *)a < *(const uint32_t *)b);
}

/* The filter and the distance fields each look across tiles, and each as far as it needs. */
typedef enum looker {
    FILTER,
    FIELD,
} looker;

static lsw_indices *neighbours_of(lsw_tile *tile, looker who)
{
    return who == FILTER ? &tile->neighbours : &tile->edge_neighbours;
}

static void link_if_near(lsw_plan_work *work, looker who, const swept_part *from,
                         const swept_part *to)
{
    lsw_indices *neighbours = neighbours_of(&work->tiles.items[from->part->tile], who);
    /* One tile of coarse ground would otherwise read every texel of the town on it. */
    bool much_finer =
        who == FILTER && work->cuts[to->part->mapping].texel_size <
                             work->cuts[from->part->mapping].texel_size / LSW_FILTER_DENSEST;
    if (from->part->tile != to->part->tile && !much_finer &&
        lsw_boxes_meet(&from->part->run.bounds, &to->part->run.bounds, from->reach)) {
        LSW_PUSH(neighbours, to->part->tile);
    }
}

static void drop_repeats(lsw_indices *list)
{
    list->count = lsw_sort_unique(list->items, list->count, sizeof *list->items, by_index);
}

static void find_neighbours(const lsw_plan *plan, looker who)
{
    lsw_plan_work *work = plan->work;
    size_t axis = lsw_box_widest_axis(&work->bounds);
    swept_part *swept = lsw_alloc(work->parts.count, sizeof *swept);
    size_t count = 0;
    for (size_t i = 0; i < work->parts.count; i++) {
        const lsw_tile_part *part = &work->parts.items[i];
        float texel = work->cuts[part->mapping].texel_size;
        float reach = who == FILTER
                          ? LSW_FILTER_REACH * texel
                          : plan->mappings[part->mapping].shadow_range + LSW_EDGE_SLACK * texel;
        if (who == FILTER ? !lsw_plan_ignores(plan, part->mapping)
                          : work->tiles.items[part->tile].lights.count > 0) {
            swept[count++] = (swept_part){part->run.bounds.low.raw[axis] - reach,
                                          part->run.bounds.high.raw[axis] + reach, reach, part};
        }
    }
    qsort(swept, count, sizeof *swept, by_start);
    for (size_t i = 0; i < count; i++) {
        for (size_t j = i + 1; j < count && swept[j].start <= swept[i].end; j++) {
            link_if_near(work, who, &swept[i], &swept[j]);
            link_if_near(work, who, &swept[j], &swept[i]);
        }
    }
    free(swept);
    for (size_t i = 0; i < work->tiles.count; i++) {
        drop_repeats(neighbours_of(&work->tiles.items[i], who));
    }
}

static void find_lights(lsw_plan_work *work)
{
    for (size_t i = 0; i < work->parts.count; i++) {
        const lsw_tile_part *part = &work->parts.items[i];
        float margin = LSW_LIGHT_MARGIN * work->cuts[part->mapping].texel_size;
        for (size_t k = 0; k < work->stationary.count; k++) {
            const lsw_stationary *light = &work->stationary.items[k];
            if (lsw_light_reaches(&light->light, &part->run.bounds, margin)) {
                LSW_PUSH(&work->tiles.items[part->tile].lights, light->index);
            }
        }
    }
    for (size_t i = 0; i < work->tiles.count; i++) {
        drop_repeats(&work->tiles.items[i].lights);
    }
}

void lsw_plan_bundle(lsw_plan *plan, float tile_texels, bool filtered)
{
    lsw_plan_work *work = plan->work;
    placed_mapping *order = order_mappings(work);
    bundle_mappings(plan, order, tile_texels, true);
    size_t baked_tiles = work->tiles.count;
    /* What `only` leaves out may still be needed, as a neighbour. */
    bundle_mappings(plan, order, tile_texels, false);
    free(order);
    if (filtered) {
        find_neighbours(plan, FILTER);
    }
    find_lights(work);
    find_neighbours(plan, FIELD);
    for (size_t at = 0; at < baked_tiles; at++) {
        lsw_tile *tile = &work->tiles.items[at];
        for (size_t i = 0; i < tile->neighbours.count; i++) {
            work->tiles.items[tile->neighbours.items[i]].needed = true;
        }
        tile->edges_needed |= tile->lights.count > 0;
        for (size_t i = 0; i < tile->edge_neighbours.count; i++) {
            work->tiles.items[tile->edge_neighbours.items[i]].edges_needed = true;
        }
    }
}
