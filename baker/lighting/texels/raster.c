#include "baker/lighting/texels/raster.h"

#include "baker/lighting/texels/grid.h"
#include "baker/lighting/trace/sampling.h"
#include "baker/records/clip.h"
#include "common/bin.h"

/* Less than this of a texel is rounding along an edge, unless it is all that a triangle has. */
static const float LEAST_AREA = 1e-5F;

typedef struct drawing {
    lsw_raster *raster;
    lsw_grid grid;
    LSW_LIST(lsw_shard) shards;
    LSW_LIST(uint32_t) texel_of;
    float least_area;
    vec2s per_x, per_y; /* how the weights change from one texel to the next */
} drawing;

static void add_shard(drawing *state, uint32_t x, uint32_t y, lsw_shard shard)
{
    lsw_raster *raster = state->raster;
    shard.facet = (uint32_t)raster->pieces.count - 1;
    uint32_t texel = lsw_grid_claim(&state->grid, x, y);
    if (texel == raster->texels.count) {
        LSW_PUSH(&raster->texels, (lsw_footprint){.x = (uint16_t)x, .y = (uint16_t)y});
    }
    raster->texels.items[texel].coverage += shard.area;
    LSW_PUSH(&state->shards, shard);
    LSW_PUSH(&state->texel_of, texel);
}

static void draw_part(void *context, uint32_t x, uint32_t y, const lsw_polygon *part)
{
    drawing *state = context;
    const lsw_clip_corner *corners = part->corners;
    if (x >= state->grid.width || y >= state->grid.height) {
        return;
    }
    if (part->count == 4 && lsw_polygon_area(part) > 1 - LEAST_AREA) {
        vec2s start = glms_vec2_sub(
            corners[0].at,
            glms_vec2_add(glms_vec2_scale(state->per_x, corners[0].texel.x - (float)x),
                          glms_vec2_scale(state->per_y, corners[0].texel.y - (float)y)));
        add_shard(state, x, y, (lsw_shard){0, true, 1, start, state->per_x, state->per_y});
        return;
    }
    for (unsigned i = 2; i < part->count; i++) {
        float area = fabsf(lsw_area2(corners[0].texel, corners[i - 1].texel, corners[i].texel)) / 2;
        if (area >= state->least_area) {
            add_shard(state, x, y,
                      (lsw_shard){0, false, lsw_maxf(area, 1e-12F), corners[0].at,
                                  glms_vec2_sub(corners[i - 1].at, corners[0].at),
                                  glms_vec2_sub(corners[i].at, corners[0].at)});
        }
    }
}

static void draw_piece(drawing *state, lsw_piece piece)
{
    const vec2s *corners = &state->raster->charts->corners[3 * (size_t)piece.slot];
    vec2s b = glms_vec2_sub(corners[1], corners[0]);
    vec2s c = glms_vec2_sub(corners[2], corners[0]);
    float double_area = lsw_area2(corners[0], corners[1], corners[2]);
    state->least_area = LEAST_AREA * lsw_minf(fabsf(double_area), 1);
    if (fabsf(double_area) >= 1) {
        state->per_x = lsw_vec2(c.y / double_area, -b.y / double_area);
        state->per_y = lsw_vec2(-c.x / double_area, b.x / double_area);
    }
    lsw_polygon polygon;
    lsw_polygon_of_triangle(corners, &polygon);
    if (piece.x != LSW_PIECE_WHOLE) {
        lsw_polygon_keep(&polygon, 0, (float)(piece.x * LSW_PIECE_SIDE),
                         (float)((piece.x + 1) * LSW_PIECE_SIDE));
        lsw_polygon_keep(&polygon, 1, (float)(piece.y * LSW_PIECE_SIDE),
                         (float)((piece.y + 1) * LSW_PIECE_SIDE));
    }
    lsw_polygon_dice(&polygon, 1, draw_part, state);
}

static vec2s shard_point(const lsw_shard *shard, vec2s square)
{
    return lsw_shard_at(shard, shard->parallelogram ? square : lsw_in_triangle(square));
}

const lsw_shard *lsw_largest_shard(const lsw_shard *first, const lsw_shard *end)
{
    const lsw_shard *largest = first;
    for (const lsw_shard *shard = first; shard < end; shard++) {
        largest = shard->area > largest->area ? shard : largest;
    }
    return largest;
}

void lsw_footprint_locate(const lsw_raster *raster, const lsw_shard *shard,
                          lsw_footprint *footprint)
{
    lsw_sample_point site;
    lsw_facet_site(&raster->pieces.items[shard->facet].facet, lsw_shard_middle(shard), &site);
    footprint->position = site.position;
    footprint->normal = site.normal;
    footprint->face = site.face;
}

vec2s lsw_raster_to_centre(const lsw_raster *raster, const lsw_footprint *footprint,
                           const lsw_shard *shard, vec2s at)
{
    const vec2s *corners = lsw_raster_corners(raster, shard);
    return glms_vec2_sub(lsw_vec2((float)footprint->x + 0.5F, (float)footprint->y + 0.5F),
                         lsw_blend2(corners[0], corners[1], corners[2], at));
}

void lsw_raster_steps(const lsw_raster *raster, const lsw_shard *shard, vec3s steps[2])
{
    const lsw_facet *facet = &raster->pieces.items[shard->facet].facet;
    const vec2s *corners = lsw_raster_corners(raster, shard);
    float area = lsw_area2(corners[0], corners[1], corners[2]);
    vec3s b = glms_vec3_sub(facet->corners[1], facet->corners[0]);
    vec3s c = glms_vec3_sub(facet->corners[2], facet->corners[0]);
    steps[0] = steps[1] = lsw_grey(0);
    for (size_t axis = 0; axis < 2 && fabsf(area) > 1e-12F; axis++) {
        size_t other = 1 - axis;
        vec3s step =
            lsw_add_scaled(glms_vec3_scale(b, corners[2].raw[other] - corners[0].raw[other]), c,
                           corners[0].raw[other] - corners[1].raw[other]);
        /* A sliver's steps can be of any length. */
        float scale = lsw_minf(1 / fabsf(area), 4 * raster->charts->texel_size /
                                                    lsw_maxf(glms_vec3_norm(step), 1e-20F));
        steps[axis] = glms_vec3_scale(step, (area > 0) == (axis == 0) ? scale : -scale);
    }
}

static bool fits_world(const lsw_world *world, const lsw_charts *charts, uint32_t first,
                       uint32_t count)
{
    bool fits = charts->instance < world->instance_count && first <= charts->piece_count &&
                count <= charts->piece_count - first;
    for (uint32_t i = first; fits && i < first + count; i++) {
        fits = charts->triangles[charts->pieces[i].slot] <
               world->meshes[world->instances[charts->instance].mesh].triangle_count;
    }
    return fits;
}

lsw_status lsw_raster_make(const lsw_geometry *geometry, const lsw_charts *charts, uint32_t first,
                           uint32_t count, lsw_raster *raster, lsw_error *error)
{
    *raster = (lsw_raster){.charts = charts};
    if (!fits_world(&geometry->world, charts, first, count)) {
        return lsw_error_set(error, LSW_E_CORRUPT, "the charts of mapping %s do not fit the world",
                             lsw_guid_format(charts->mapping).text);
    }
    lsw_placement placement = lsw_placement_of(geometry, charts->instance);
    drawing state = {.raster = raster, .grid = lsw_grid_make(charts->width, charts->height)};
    LSW_RESERVE(&raster->pieces, count);
    for (uint32_t i = first; i < first + count; i++) {
        lsw_drawn_piece *drawn = &raster->pieces.items[raster->pieces.count];
        drawn->piece = charts->pieces[i];
        if (lsw_facet_make(&placement, charts->triangles[drawn->piece.slot], &drawn->facet)) {
            raster->pieces.count++;
            draw_piece(&state, drawn->piece);
        }
    }
    raster->shard_starts = lsw_bin(state.texel_of.items, state.shards.count, raster->texels.count);
    raster->shards = lsw_resize(NULL, state.shards.count, sizeof(lsw_shard));
    for (size_t i = 0; i < state.shards.count; i++) {
        raster->shards[state.texel_of.items[i]] = state.shards.items[i];
    }
    for (size_t texel = 0; texel < raster->texels.count; texel++) {
        const lsw_shard *largest =
            lsw_largest_shard(&raster->shards[raster->shard_starts[texel]],
                              &raster->shards[raster->shard_starts[texel + 1]]);
        lsw_footprint_locate(raster, largest, &raster->texels.items[texel]);
    }
    lsw_grid_free(&state.grid);
    free(state.shards.items);
    free(state.texel_of.items);
    return LSW_OK;
}

void lsw_raster_free(lsw_raster *raster)
{
    free(raster->pieces.items);
    free(raster->texels.items);
    free(raster->shard_starts);
    free(raster->shards);
}

void lsw_raster_sites(const lsw_raster *raster, uint32_t texel, uint64_t shift, uint32_t count,
                      lsw_sample_point *sites)
{
    const lsw_shard *first = &raster->shards[raster->shard_starts[texel]];
    const lsw_shard *last = &raster->shards[raster->shard_starts[texel + 1] - 1];
    float coverage = raster->texels.items[texel].coverage;
    for (uint32_t i = 0; i < count; i++) {
        vec2s square = lsw_sobol(i, shift);
        const lsw_shard *shard = first;
        if (first != last) {
            float area = square.x * coverage;
            for (; shard < last && area >= shard->area; shard++) {
                area -= shard->area;
            }
            square.x = lsw_minf(area / shard->area, 1);
        }
        lsw_facet_site(&raster->pieces.items[shard->facet].facet, shard_point(shard, square),
                       &sites[i]);
    }
}
