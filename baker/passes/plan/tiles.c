#include "baker/passes/plan/tiles.h"

#include <string.h>

#include "baker/records/charts.h"
#include "baker/records/clip.h"
#include "common/hash.h"
#include "common/hash_table.h"

enum {
    SPLIT_BINS = 256
};

/* The texels that a chart's border adds for each texel of its length, by touching them in part. On
 * railings they outnumber those of the area many times. */
static const float TEXELS_PER_BORDER = 0.6F;

typedef struct placed_piece {
    lsw_piece piece;
    float texels;
    lsw_box bounds;
} placed_piece;

typedef struct piecing {
    LSW_LIST(placed_piece) pieces;
    uint32_t slot;
    vec3s corners[3];
} piecing;

/* Even a speck of a triangle takes some time to draw. */
static float cost_in_texels(float area, float girth)
{
    return area + 0.1F * girth + 0.05F;
}

static void add_square(void *context, uint32_t x, uint32_t y, const lsw_polygon *part)
{
    piecing *state = context;
    if (part->count < 3 || x >= LSW_PIECE_WHOLE || y >= LSW_PIECE_WHOLE) {
        return;
    }
    placed_piece placed = {{state->slot, (uint16_t)x, (uint16_t)y},
                           cost_in_texels(lsw_polygon_area(part), LSW_PIECE_SIDE),
                           lsw_box_empty()};
    for (unsigned i = 0; i < part->count; i++) {
        lsw_box_add(&placed.bounds, lsw_blend3(state->corners[0], state->corners[1],
                                               state->corners[2], part->corners[i].at));
    }
    LSW_PUSH(&state->pieces, placed);
}

static float border_length(const vec2s corners[3], uint8_t borders)
{
    float length = 0;
    for (size_t edge = 0; edge < 3; edge++) {
        if ((borders >> edge & 1) != 0) {
            length += glms_vec2_distance(corners[edge], corners[(edge + 1) % 3]);
        }
    }
    return length;
}

static void add_triangle(piecing *state, const vec2s corners[3], float border, lsw_cut_mapping *cut)
{
    float area =
        glms_vec3_norm(lsw_area_normal(state->corners[0], state->corners[1], state->corners[2])) /
        2;
    if (!(area > 0)) {
        return;
    }
    lsw_box bounds = {state->corners[0], state->corners[0]};
    lsw_box_add(&bounds, state->corners[1]);
    lsw_box_add(&bounds, state->corners[2]);
    lsw_box_add(&cut->bounds, bounds.low);
    lsw_box_add(&cut->bounds, bounds.high);
    float texel_area = fabsf(lsw_area2(corners[0], corners[1], corners[2])) / 2;
    cut->area += area;
    cut->texel_area += texel_area;
    vec2s extent =
        glms_vec2_sub(glms_vec2_maxv(corners[0], glms_vec2_maxv(corners[1], corners[2])),
                      glms_vec2_minv(corners[0], glms_vec2_minv(corners[1], corners[2])));
    if (lsw_maxf(extent.x, extent.y) <= 2 * LSW_PIECE_SIDE) {
        float texels = cost_in_texels(texel_area + TEXELS_PER_BORDER * border, extent.x + extent.y);
        LSW_PUSH(&state->pieces, (placed_piece){{state->slot, LSW_PIECE_WHOLE, 0}, texels, bounds});
        return;
    }
    lsw_polygon polygon;
    lsw_polygon_of_triangle(corners, &polygon);
    lsw_polygon_dice(&polygon, LSW_PIECE_SIDE, add_square, state);
}

static lsw_cut_run measure(const placed_piece *pieces, uint32_t first, uint32_t count)
{
    lsw_cut_run run = {first, count, 0, lsw_box_empty(), 0};
    double texels = 0;
    for (uint32_t i = first; i < first + count; i++) {
        texels += pieces[i].texels;
        run.bounds.low = glms_vec3_minv(run.bounds.low, pieces[i].bounds.low);
        run.bounds.high = glms_vec3_maxv(run.bounds.high, pieces[i].bounds.high);
    }
    run.texels = (float)texels;
    return run;
}

static size_t bin_of(const placed_piece *piece, const lsw_box *bounds, size_t axis)
{
    float middle = (piece->bounds.low.raw[axis] + piece->bounds.high.raw[axis]) / 2;
    float share =
        (middle - bounds->low.raw[axis]) / (bounds->high.raw[axis] - bounds->low.raw[axis]);
    return (uint32_t)lsw_clampf(share * SPLIT_BINS, 0, SPLIT_BINS - 1);
}

/* Moves about `texels` worth of pieces from the low end of the widest axis to the front, keeping
 * their order, and counts them. */
static uint32_t partition(placed_piece *pieces, placed_piece *spare, const lsw_cut_run *run,
                          float texels)
{
    size_t axis = lsw_box_widest_axis(&run->bounds);
    float bins[SPLIT_BINS] = {0};
    for (uint32_t i = 0; i < run->count; i++) {
        bins[bin_of(&pieces[i], &run->bounds, axis)] += pieces[i].texels;
    }
    size_t border = 0;
    for (; border < SPLIT_BINS && bins[border] / 2 < texels; border++) {
        texels -= bins[border];
    }
    uint32_t low = 0;
    uint32_t high = 0;
    for (uint32_t i = 0; i < run->count; i++) {
        *(bin_of(&pieces[i], &run->bounds, axis) < border ? &pieces[low++] : &spare[high++]) =
            pieces[i];
    }
    memcpy(pieces + low, spare, high * sizeof *spare);
    return low > 0 && high > 0 ? low : run->count / 2;
}

static void split(placed_piece *pieces, placed_piece *spare, lsw_cut_run run, float tile_texels,
                  lsw_cut_mapping *cut)
{
    float tiles = roundf(run.texels / tile_texels);
    if (tiles < 2 || run.count < 2) {
        LSW_PUSH(&cut->runs, run);
        return;
    }
    uint32_t low =
        partition(pieces + run.first, spare, &run, run.texels * floorf(tiles / 2) / tiles);
    split(pieces, spare, measure(pieces, run.first, low), tile_texels, cut);
    split(pieces, spare, measure(pieces, run.first + low, run.count - low), tile_texels, cut);
}

static uint64_t corner_hash(vec2s corner)
{
    uint64_t bits = 0;
    memcpy(&bits, corner.raw, sizeof bits);
    return lsw_mix(bits + 1);
}

static size_t next_corner(size_t corner)
{
    return corner % 3 == 2 ? corner - 2 : corner + 1;
}

/* An edge ends a chart unless another triangle has an edge between the same two places. */
static uint8_t *find_borders(const lsw_mapping *mapping)
{
    size_t edge_count = 3 * (size_t)mapping->triangle_count;
    lsw_hash_table edges = {0};
    lsw_hash_table_reserve(&edges, edge_count * 2 / 3); /* most are shared */
    uint8_t *borders = lsw_alloc(mapping->triangle_count, 1);
    for (size_t edge = 0; edge < edge_count; edge++) {
        uint64_t key =
            corner_hash(mapping->corners[edge]) + corner_hash(mapping->corners[next_corner(edge)]);
        uint32_t first = lsw_hash_table_add(&edges, key, (uint32_t)edge);
        if (first == edge) {
            borders[edge / 3] |= (uint8_t)(1 << edge % 3);
        } else {
            borders[first / 3] &= (uint8_t) ~(1 << first % 3);
        }
    }
    lsw_hash_table_free(&edges);
    return borders;
}

/* Frees `borders`. */
static void encode(const lsw_cutting *cutting, const lsw_mapping *mapping, uint8_t *borders,
                   const piecing *state, lsw_cut_mapping *cut)
{
    lsw_charts charts = {
        .mapping = mapping->guid,
        .instance = mapping->instance,
        .width = mapping->width,
        .height = mapping->height,
        .texel_size = cut->texel_size,
        .triangle_count = mapping->triangle_count,
        .piece_count = (uint32_t)state->pieces.count,
        .triangles = mapping->triangles,
        .corners = mapping->corners,
        .borders = cutting->borders ? borders : NULL,
        .pieces = lsw_alloc(state->pieces.count, sizeof(lsw_piece)),
    };
    for (size_t i = 0; i < state->pieces.count; i++) {
        charts.pieces[i] = state->pieces.items[i].piece;
    }
    lsw_charts_put(&cut->record, &charts);
    cut->content = lsw_guid_of(cut->record.bytes, cut->record.size);
    free(borders);
    free(charts.pieces);
}

void lsw_cut_mapping_make(const lsw_cutting *cutting, const lsw_mapping *mapping,
                          lsw_cut_mapping *cut)
{
    *cut = (lsw_cut_mapping){.bounds = lsw_box_empty()};
    const lsw_instance *instance = &cutting->world->instances[mapping->instance];
    const lsw_mesh *mesh = &cutting->world->meshes[instance->mesh];
    lsw_transform to_world = instance->to_world;
    for (size_t axis = 0; axis < 3; axis++) {
        to_world.rows[axis][3] -= cutting->origin[axis];
    }
    uint8_t *borders = find_borders(mapping);
    piecing state = {0};
    for (; state.slot < mapping->triangle_count; state.slot++) {
        const uint32_t *vertices = &mesh->indices[3 * (size_t)mapping->triangles[state.slot]];
        for (size_t k = 0; k < 3; k++) {
            state.corners[k] = lsw_transform_point(&to_world, mesh->positions[vertices[k]]);
        }
        const vec2s *corners = &mapping->corners[3 * (size_t)state.slot];
        float border = border_length(corners, borders[state.slot]);
        cut->border_length += cutting->borders ? border : 0;
        add_triangle(&state, corners, border, cut);
    }
    lsw_cut_run whole = measure(state.pieces.items, 0, (uint32_t)state.pieces.count);
    cut->texels = whole.texels;
    cut->texel_size = lsw_maxf((float)sqrt(cut->area / fmax(cut->texel_area, 0.01)), 1e-9F);
    placed_piece *spare = lsw_resize(NULL, state.pieces.count, sizeof *spare);
    split(state.pieces.items, spare, whole, cutting->tile_texels, cut);
    encode(cutting, mapping, borders, &state, cut);
    free(spare);
    free(state.pieces.items);
}

void lsw_cut_mapping_free(lsw_cut_mapping *cut)
{
    lsw_buffer_free(&cut->record);
    free(cut->runs.items);
}
