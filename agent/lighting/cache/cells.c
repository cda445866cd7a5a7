#include "agent/lighting/cache/cells.h"

#include "agent/lighting/scene/sampling.h"
#include "agent/lighting/tune.h"
#include "common/bin.h"

#define POINTS_PER_CELL TUNE(PPC, 12)

typedef struct placing {
    const lsw_geometry *geometry;
    lsw_box bounds;
    LSW_LIST(lsw_cache_point) points;
} placing;

/* Zero for what needs no cache: a triangle that reflects nothing, or that leaves the bounds, such
 * as a ground plane that would draw most points to the horizon. */
static float cached_area(const placing *work, const lsw_span *span, uint32_t triangle)
{
    const vec3s *corners = lsw_geometry_corners(work->geometry, triangle);
    vec3s low = glms_vec3_minv(corners[0], glms_vec3_minv(corners[1], corners[2]));
    vec3s high = glms_vec3_maxv(corners[0], glms_vec3_maxv(corners[1], corners[2]));
    vec3s room = glms_vec3_minv(glms_vec3_sub(low, work->bounds.low),
                                glms_vec3_sub(work->bounds.high, high));
    if (glms_vec3_min(room) < 0 || glms_vec3_max(span->albedo) <= 0) {
        return 0;
    }
    return glms_vec3_norm(lsw_area_normal(corners[0], corners[1], corners[2])) / 2;
}

static void scatter(placing *work, uint32_t triangle, bool back, uint32_t count, uint64_t shift) {
    const vec3s *corners = lsw_geometry_corners(work->geometry, triangle);
    vec3s normal =
        lsw_direction_of(lsw_area_normal(corners[0], corners[1], corners[2]), lsw_vec3(0, 1, 0));
    float clearance = lsw_geometry_clearance(work->geometry, corners);
    vec3s inset = lsw_inset_for(corners, 3 * clearance);
    normal = back ? glms_vec3_negate(normal) : normal;
    for (uint32_t i = 0; i < count; i++) {
        vec2s at = lsw_inset(lsw_in_triangle(lsw_lattice(i, count, shift)), inset);
        vec3s point = lsw_blend3(corners[0], corners[1], corners[2], at);
        LSW_PUSH(&work->points,
                 (lsw_cache_point){lsw_add_scaled(point, normal, clearance), normal, back});
    }
}

/* Returns the area that each point stands for. */
static double scatter_all(placing *work, double wanted, uint32_t seed)
{
    const lsw_geometry *geometry = work->geometry;
    uint32_t count = geometry->layer_starts[LSW_LAYER_GHOST];
    float *areas = lsw_alloc(count, sizeof *areas);
    double total = 0;
    for (uint32_t i = 0; i < count; i++) {
        const lsw_span *span = lsw_geometry_span(geometry, i);
        areas[i] = cached_area(work, span, i);
        total += areas[i] * (span->double_sided ? 1 + 1.0 / LSW_BACK_THINNING : 1);
    }
    double share = total > 0 ? total / wanted : 1;
    double owed[2] = {0.5, 0.5};
for (uint32_t i = 0; i < count; i++) {
 owed[0] += areas[i] / share;
 owed[1] += lsw_geometry_span(geometry, i)->double_sided ? areas[i] / (share * LSW_BACK_THINNING) : 0;
 for (size_t side = 0; side < 2; side++) {
  uint32_t due = (uint32_t)owed[side];
  if (due > 0) { scatter(work, i, side == 1, due, lsw_mix((uint64_t)seed << 32 | i)); owed[side] -= due; } } }
    free(areas);
    return share;
}

static void grow_slots(lsw_cells *cells)
{
    lsw_cell_slot *old = cells->slots;
    size_t old_count = old != NULL ? (size_t)cells->slot_mask + 1 : 0;
    cells->slot_mask = old != NULL ? 2 * cells->slot_mask + 1 : 1023;
    cells->slots = lsw_alloc((size_t)cells->slot_mask + 1, sizeof *old);
    for (size_t i = 0; i < old_count; i++) {
        if (old[i].key_high != 0) {
            *lsw_cell_slot_of(cells, (uint64_t)old[i].key_high << 32 | old[i].key_low) = old[i];
        }
    }
    free(old);
}

static uint32_t claim_cell(lsw_cells *cells, const lsw_cache_point *point)
{
    if (2 * cells->count > cells->slot_mask) {
        grow_slots(cells);
    }
    uint64_t key = lsw_cell_key(cells, point->position, point->normal, point->back);
    lsw_cell_slot *slot = lsw_cell_slot_of(cells, key);
    if (slot->key_high == 0) {
        *slot = (lsw_cell_slot){(uint32_t)key, (uint32_t)(key >> 32), cells->count++};
    }
    return slot->cell;
}

void lsw_cells_place(const lsw_geometry *geometry, lsw_box bounds, uint32_t wanted, uint32_t seed,
                     lsw_cells *cells)
{
    placing work = {.geometry = geometry, .bounds = bounds};
    double share = scatter_all(&work, (double)wanted * POINTS_PER_CELL, seed);
    float size = (float)sqrt(share * POINTS_PER_CELL);
    size = lsw_maxf(size, glms_vec3_max(glms_vec3_sub(bounds.high, bounds.low)) * 0x1p-19F);
    /* Walls stand at round numbers, so the grid's planes must not. */
    *cells = (lsw_cells){.size = size,
                         .per_metre = 1 / size,
                         .corner = glms_vec3_subs(bounds.low, 1.381966F * size),
                         .point_count = (uint32_t)work.points.count};
    grow_slots(cells);
    uint32_t *cell_of = lsw_alloc(work.points.count, sizeof *cell_of);
    for (size_t i = 0; i < work.points.count; i++) {
        cell_of[i] = claim_cell(cells, &work.points.items[i]);
    }
    cells->starts = lsw_bin(cell_of, work.points.count, cells->count);
    cells->points = lsw_alloc(work.points.count, sizeof *cells->points);
    for (size_t i = 0; i < work.points.count; i++) {
        cells->points[cell_of[i]] = work.points.items[i];
    }
    free(cell_of);
    free(work.points.items);
}

void lsw_cells_free(lsw_cells *cells)
{
    free(cells->starts);
    free(cells->points);
    free(cells->slots);
}

uint32_t lsw_cells_share_start(const lsw_cells *cells, uint32_t share, uint32_t share_count)
{
    uint64_t point = (uint64_t)cells->point_count * share / share_count;
    uint32_t cell = 0;
    while (cells->starts[cell] < point) {
        cell++;
    }
    return cell;
}

uint32_t lsw_cells_reach(const lsw_cells *cells, lsw_rays *rays, uint32_t cell, vec3s origin,
                         vec3s direction, float distance)
{
    vec3s met = lsw_add_scaled(origin, direction, distance);
    uint32_t nearest = cells->starts[cell];
    float least = INFINITY;
    for (uint32_t i = cells->starts[cell]; i < cells->starts[cell + 1]; i++) {
        float distance2 = glms_vec3_distance2(met, cells->points[i].position);
        nearest = distance2 < least ? i : nearest;
        least = lsw_minf(distance2, least);
    }
    vec3s approach =
        lsw_add_scaled(origin, direction, lsw_maxf(distance - cells->size / 2, distance / 2));
    return lsw_rays_connect(rays, approach, cells->points[nearest].position) ? nearest : LSW_NONE;
}
