/* Each triangle is split into convex cells, as in a BSP tree. A point that is put on an edge is
 * remembered by the edge's ends, so every cell with that edge gains it too, and no T-junction is
 * left to sparkle in an engine. */

#include "baker/atlas/cut.h"

#include <stdlib.h>
#include <string.h>

#include "baker/atlas/shape/keys.h"
#include "common/hash.h"
#include "common/hash_table.h"

/* In texels: less than this is rounding. */
static const float HAIR = 0.02F;

enum {
    FACES_AT_EDGE = 4 /* that are compared */
};

typedef LSW_LIST(lsw_fragment_corner) outline;

typedef struct convex_cell {
    uint32_t triangle;
    outline corners;
    LSW_LIST(const lsw_wall_line *) lines; /* that may touch it, longest first */
} convex_cell;

typedef struct cutter {
    const lsw_mesh *mesh;
    uint32_t *point_of;         /* for each vertex */
    lsw_hash_table split_edges; /* from an edge's points to its place in `shares` */
    LSW_LIST(float) shares;     /* of the way from the lower point; the new points, in order */
    LSW_LIST(convex_cell) cells;
    lsw_fragments fragments;
} cutter;

static uint64_t edge_key(uint32_t a, uint32_t b)
{
    return (uint64_t)LSW_MIN(a, b) << 32 | LSW_MAX(a, b);
}

static uint32_t *weld_points(const lsw_mesh *mesh)
{
    uint64_t *keys = lsw_alloc(mesh->vertex_count, sizeof *keys);
    for (size_t i = 0; i < mesh->vertex_count; i++) {
        vec3s position = glms_vec3_adds(mesh->positions[i], 0); /* -0 becomes 0 */
        uint32_t bits[3];
        memcpy(bits, &position, sizeof bits);
        keys[i] = lsw_mix(lsw_mix((uint64_t)bits[0] << 32 | bits[1]) + bits[2]);
    }
    uint32_t *points = lsw_first_of_equals(keys, mesh->vertex_count);
    free(keys);
    return points;
}

static float value_at(const float values[3], const lsw_fragment_corner *corner)
{
    const float *weights = corner->weights;
    return values[0] * weights[0] + values[1] * weights[1] + values[2] * weights[2];
}

static lsw_fragment_corner split_point(const cutter *work, uint32_t split, lsw_fragment_corner a,
                                       lsw_fragment_corner b)
{
    const float *low = a.point < b.point ? a.weights : b.weights;
    const float *high = a.point < b.point ? b.weights : a.weights;
    lsw_fragment_corner corner = {work->mesh->vertex_count + split, {0}};
    for (size_t k = 0; k < 3; k++) {
        corner.weights[k] = low[k] + (high[k] - low[k]) * work->shares.items[split];
    }
    return corner;
}

/* Gives the outline the points that have been put on its edges since it was made. */
static void catch_up(const cutter *work, outline *corners)
{
    for (size_t i = 0; i < corners->count;) {
        lsw_fragment_corner a = corners->items[i];
        lsw_fragment_corner b = corners->items[i + 1 < corners->count ? i + 1 : 0];
        uint32_t split = lsw_hash_table_find(&work->split_edges, edge_key(a.point, b.point));
        if (split == LSW_NOT_FOUND) {
            i++;
            continue;
        }
        LSW_PUSH(corners, a);
        memmove(&corners->items[i + 1], &corners->items[i], (corners->count - 1 - i) * sizeof a);
        corners->items[i + 1] = split_point(work, split, a, b);
    }
}

static int side_of(const lsw_wall_line *line, const lsw_fragment_corner *corner)
{
    float across = value_at(line->across, corner);
    return (across > line->slack) - (across < -line->slack);
}

/* Whether the wall itself, and not just its line, comes within `margin` of the cell. */
static bool reaches(const lsw_wall_line *line, const outline *corners, float margin)
{
    float low = INFINITY;
    float high = -INFINITY;
    for (size_t i = 0; i < corners->count; i++) {
        const lsw_fragment_corner *a = &corners->items[i];
        const lsw_fragment_corner *b = &corners->items[(i + 1) % corners->count];
        float from = value_at(line->across, a);
        float to = value_at(line->across, b);
        float along = value_at(line->along, a);
        if (fabsf(from) <= line->slack + HAIR) {
            low = lsw_minf(low, along);
            high = lsw_maxf(high, along);
        }
        if (from * to < 0) {
            along += (value_at(line->along, b) - along) * (from / (from - to));
            low = lsw_minf(low, along);
            high = lsw_maxf(high, along);
        }
    }
    return low < line->end + margin && high > line->start - margin;
}

static bool divides(const lsw_wall_line *line, const outline *corners)
{
    bool sides[3] = {false};
    for (size_t i = 0; i < corners->count; i++) {
        sides[side_of(line, &corners->items[i]) + 1] = true;
    }
    return sides[0] && sides[2] && reaches(line, corners, -HAIR);
}

/* The point at which the outline leaves one side of a line that divides it: a corner that is close
 * enough, or else a new one. */
static uint32_t leaving_point(cutter *work, const lsw_wall_line *line, outline *corners, int side)
{
    size_t count = corners->count;
    size_t furthest = 0;
    for (size_t i = 1; i < count; i++) {
        if ((float)side * (value_at(line->across, &corners->items[i]) -
                           value_at(line->across, &corners->items[furthest])) >
            0) {
            furthest = i;
        }
    }
    size_t last = furthest;
    while (side_of(line, &corners->items[(last + 1) % count]) == side) {
        last++;
    }
    const lsw_fragment_corner *a = &corners->items[last % count];
    const lsw_fragment_corner *b = &corners->items[(last + 1) % count];
    if (side_of(line, b) == 0) {
        return b->point;
    }
    float from = value_at(line->across, a->point < b->point ? a : b);
    float to = value_at(line->across, a->point < b->point ? b : a);
    uint32_t split = lsw_hash_table_number(&work->split_edges, edge_key(a->point, b->point));
    LSW_PUSH(&work->shares, from / (from - to));
    catch_up(work, corners);
    return work->mesh->vertex_count + split;
}

/* The part of a cell from one of its points round to another. */
static convex_cell half_of(const convex_cell *whole, uint32_t from, uint32_t to)
{
    convex_cell half = {.triangle = whole->triangle};
    const outline *corners = &whole->corners;
    size_t at = 0;
    while (corners->items[at].point != from) {
        at++;
    }
    for (bool done = false; !done; at = (at + 1) % corners->count) {
        LSW_PUSH(&half.corners, corners->items[at]);
        done = corners->items[at].point == to;
    }
    for (size_t i = 0; i < whole->lines.count; i++) {
        if (reaches(whole->lines.items[i], &half.corners, HAIR)) {
            LSW_PUSH(&half.lines, whole->lines.items[i]);
        }
    }
    return half;
}

static void free_cell(convex_cell *cell)
{
    free(cell->corners.items);
    free(cell->lines.items);
}

/* Replaces the cell by one half and appends the other. False if no wall divides it. */
static bool split_cell(cutter *work, size_t index)
{
    convex_cell cell = work->cells.items[index];
    size_t chosen = 0;
    while (chosen < cell.lines.count && !divides(cell.lines.items[chosen], &cell.corners)) {
        chosen++;
    }
    if (chosen == cell.lines.count) {
        return false;
    }
    const lsw_wall_line *line = cell.lines.items[chosen];
    catch_up(work, &cell.corners);
    uint32_t a = leaving_point(work, line, &cell.corners, 1);
    uint32_t b = leaving_point(work, line, &cell.corners, -1);
    work->cells.items[index] = half_of(&cell, a, b);
    LSW_PUSH(&work->cells, half_of(&cell, b, a));
    free_cell(&cell);
    return true;
}

/* Replaces the outline's corners. */
static void outline_triangle(const cutter *work, uint32_t triangle, outline *corners)
{
    static const lsw_fragment_corner own[3] = {{0, {1, 0, 0}}, {0, {0, 1, 0}}, {0, {0, 0, 1}}};
    corners->count = 0;
    for (size_t k = 0; k < 3; k++) {
        LSW_PUSH(corners, own[k]);
        corners->items[k].point = work->point_of[work->mesh->indices[3 * (size_t)triangle + k]];
    }
}

/* `lines` are all those of one triangle. */
static void split_triangle(cutter *work, const lsw_wall_line *lines, size_t count)
{
    float *lengths = lsw_alloc(count, sizeof *lengths);
    for (size_t i = 0; i < count; i++) {
        lengths[i] = lines[i].end - lines[i].start;
    }
    uint32_t *order = lsw_order_descending(lengths, count);
    convex_cell cell = {.triangle = lines->triangle};
    outline_triangle(work, cell.triangle, &cell.corners);
    for (size_t i = 0; i < count; i++) {
        LSW_PUSH(&cell.lines, &lines[order[i]]);
    }
    free(order);
    free(lengths);
    size_t index = work->cells.count;
    LSW_PUSH(&work->cells, cell);
    while (index < work->cells.count) {
        index += !split_cell(work, index);
    }
}

static bool lies_under(const lsw_wall_line *line, const lsw_fragment_corner *a,
                       const lsw_fragment_corner *b)
{
    /* At an outer corner, the middle of a wall runs on past the middle of the next. */
    float overshoot = 3 * line->slack + HAIR;
    float from = value_at(line->along, a);
    float to = value_at(line->along, b);
    return lsw_maxf(fabsf(value_at(line->across, a)), fabsf(value_at(line->across, b))) <=
               line->slack + HAIR &&
           lsw_minf(from, to) < line->end - overshoot &&
           lsw_maxf(from, to) > line->start + overshoot;
}

static void add_cell_fragment(cutter *work, const convex_cell *cell, size_t tip)
{
    const outline *corners = &cell->corners;
    lsw_fragment fragment = {.triangle = cell->triangle};
    for (size_t k = 0, at = (tip > 0 ? tip : corners->count) - 1; k < 3; k++) {
        fragment.corners[k] = corners->items[at];
        at = at + 1 < corners->count ? at + 1 : 0;
    }
    for (size_t i = 0; i < 3 * cell->lines.count; i++) {
        if (lies_under(cell->lines.items[i / 3], &fragment.corners[i % 3],
                       &fragment.corners[(i + 1) % 3])) {
            fragment.walls |= (uint8_t)(1 << i % 3);
        }
    }
    LSW_PUSH(&work->fragments, fragment);
}

static vec2s place_of(const outline *corners, size_t index)
{
    const float *weights = corners->items[index % corners->count].weights;
    return lsw_vec2(weights[1], weights[2]);
}

/* The corner whose triangle is the least thin, of those that leave the rest some area. */
static size_t best_ear(const cutter *work, const convex_cell *cell)
{
    const outline *corners = &cell->corners;
    const uint32_t *vertices = &work->mesh->indices[3 * (size_t)cell->triangle];
    const vec3s *positions = work->mesh->positions;
    vec3s b = glms_vec3_sub(positions[vertices[1]], positions[vertices[0]]);
    vec3s c = glms_vec3_sub(positions[vertices[2]], positions[vertices[0]]);
    float whole = 0;
    for (size_t i = 2; i < corners->count; i++) {
        whole += lsw_area2(place_of(corners, 0), place_of(corners, i - 1), place_of(corners, i));
    }
    size_t best = 0;
    float best_shape = -INFINITY;
    for (size_t i = 0; i < corners->count; i++) {
        vec2s ear[3] = {place_of(corners, i), place_of(corners, i + 1), place_of(corners, i + 2)};
        float area = lsw_area2(ear[0], ear[1], ear[2]);
        float sides = FLT_MIN;
        for (size_t k = 0; k < 3; k++) {
            sides += glms_vec3_norm2(
                lsw_blend3(lsw_grey(0), b, c, glms_vec2_sub(ear[k], ear[(k + 1) % 3])));
        }
        float shape = lsw_minf(area, whole - area) / sides;
        if (shape > best_shape) {
            best_shape = shape;
            best = (i + 1) % corners->count;
        }
    }
    return best;
}

/* Uses up the cell's corners. */
static void triangulate(cutter *work, convex_cell *cell)
{
    outline *corners = &cell->corners;
    catch_up(work, corners);
    while (corners->count > 3) {
        size_t tip = best_ear(work, cell);
        add_cell_fragment(work, cell, tip);
        corners->count--;
        memmove(&corners->items[tip], &corners->items[tip + 1],
                (corners->count - tip) * sizeof *corners->items);
    }
    add_cell_fragment(work, cell, 1);
}

static vec3s normal_of(const lsw_mesh *mesh, uint32_t triangle)
{
    const uint32_t *at = &mesh->indices[3 * (size_t)triangle];
    return lsw_direction_of(
        lsw_area_normal(mesh->positions[at[0]], mesh->positions[at[1]], mesh->positions[at[2]]),
        lsw_grey(0));
}

/* Whether a wall stands between two fragments that one chart might hold. */
static bool has_wall_between(const lsw_mesh *mesh, const lsw_fragments *fragments)
{
    lsw_hash_table edges = {0};
    bool found = false;
    for (uint32_t i = 0; i < 3 * fragments->count && !found; i++) {
        const lsw_fragment *fragment = &fragments->items[i / 3];
        uint64_t key =
            edge_key(fragment->corners[i % 3].point, fragment->corners[(i + 1) % 3].point);
        for (int tries = 0; (fragment->walls >> i % 3 & 1) != 0 && tries < FACES_AT_EDGE; tries++) {
            uint32_t other = lsw_hash_table_add(&edges, key, i);
            if (other == i) {
                break;
            }
            found |= glms_vec3_dot(normal_of(mesh, fragment->triangle),
                                   normal_of(mesh, fragments->items[other / 3].triangle)) > 0.5F;
            key = lsw_mix(key);
        }
    }
    lsw_hash_table_free(&edges);
    return found;
}

lsw_fragments lsw_cut_mesh(const lsw_mesh *mesh, const lsw_wall_lines *lines)
{
    if (lines->count == 0) {
        return (lsw_fragments){0};
    }
    cutter work = {.mesh = mesh, .point_of = weld_points(mesh)};
    for (size_t first = 0, end = 0; first < lines->count; first = end) {
        while (end < lines->count && lines->items[end].triangle == lines->items[first].triangle) {
            end++;
        }
        split_triangle(&work, &lines->items[first], end - first);
    }
    size_t next = 0;
    convex_cell uncut = {0};
    for (uint32_t triangle = 0; triangle < mesh->triangle_count; triangle++) {
        if (next == work.cells.count || work.cells.items[next].triangle != triangle) {
            uncut.triangle = triangle;
            outline_triangle(&work, triangle, &uncut.corners);
            triangulate(&work, &uncut);
        }
        for (; next < work.cells.count && work.cells.items[next].triangle == triangle; next++) {
            triangulate(&work, &work.cells.items[next]);
            free_cell(&work.cells.items[next]);
        }
    }
    free_cell(&uncut);
    free(work.cells.items);
    free(work.shares.items);
    lsw_hash_table_free(&work.split_edges);
    free(work.point_of);
    if (!has_wall_between(mesh, &work.fragments)) {
        free(work.fragments.items);
        return (lsw_fragments){0};
    }
    return work.fragments;
}
