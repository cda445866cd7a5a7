#include "baker/atlas/shape/raster.h"

#include <stdlib.h>

#include "common/memory.h"

static lsw_texel_span span_of(float low, float high, uint32_t limit)
{
    return (lsw_texel_span){(uint32_t)lsw_clampf(low, 0, (float)limit),
                            (uint32_t)lsw_clampf(high + 1, 0, (float)limit)};
}

lsw_texel_span lsw_touched_rows(const vec2s corners[3], float margin, uint32_t height)
{
    lsw_bounds bounds = lsw_bounds_of(corners, 3);
    return span_of(bounds.low.y - margin, bounds.high.y + margin, height);
}

/* The least and greatest x of a triangle between two heights; the wrong way round if it has none.
 */
static vec2s extent_between(const vec2s corners[3], float top, float bottom)
{
    float least = INFINITY;
    float greatest = -INFINITY;
    for (size_t i = 0; i < 3; i++) {
        vec2s from = corners[i];
        vec2s to = corners[i == 2 ? 0 : i + 1];
        if (lsw_maxf(from.y, to.y) < top || lsw_minf(from.y, to.y) > bottom) {
            continue;
        }
        /* Each end of the edge slides along it, until it is between the heights. */
        float rise = to.y - from.y;
        float start = from.x;
        float end = to.x;
        if (lsw_minf(from.y, to.y) < top || lsw_maxf(from.y, to.y) > bottom) {
            start += (to.x - from.x) * ((lsw_clampf(from.y, top, bottom) - from.y) / rise);
            end += (to.x - from.x) * ((lsw_clampf(to.y, top, bottom) - to.y) / rise);
        }
        least = lsw_minf(least, lsw_minf(start, end));
        greatest = lsw_maxf(greatest, lsw_maxf(start, end));
    }
    return lsw_vec2(least, greatest);
}

lsw_texel_span lsw_touched_columns(const vec2s corners[3], float margin, uint32_t row,
                                   uint32_t width)
{
    vec2s extent = extent_between(corners, (float)row - margin, (float)row + 1 + margin);
    return extent.x <= extent.y ? span_of(extent.x - margin, extent.y + margin, width)
                                : (lsw_texel_span){0, 0};
}

void lsw_give_area(vec2s corners[3], uint32_t page_size)
{
    float least = lsw_maxf(0x1p-10F, (float)page_size * 0x1p-22F);
    int longest = 0;
    float length = 0;
    for (int i = 0; i < 3; i++) {
        float side = glms_vec2_distance2(corners[i], corners[(i + 1) % 3]);
        longest = side > length ? i : longest;
        length = lsw_maxf(length, side);
    }
    length = sqrtf(length);
    vec2s *a = &corners[longest];
    vec2s *b = &corners[(longest + 1) % 3];
    vec2s *c = &corners[(longest + 2) % 3];
    if (length < least) {
        *b = lsw_vec2(a->x + least, a->y);
        *c = lsw_vec2(a->x, a->y + least);
        return;
    }
    float height = lsw_area2(*a, *b, *c) / length;
    if (fabsf(height) < least) {
        float step = (least - height) / length;
        *c = lsw_vec2(c->x - (b->y - a->y) * step, c->y + (b->x - a->x) * step);
    }
}

/* Where a sample lies in its cell: off the lines and diagonals that modelled edges follow. */
static const vec2s SAMPLE_AT = {{0.4871F, 0.5319F}};

lsw_overlap_grid lsw_overlap_grid_make(lsw_bounds bounds, float samples)
{
    vec2s size = glms_vec2_maxv(lsw_bounds_size(bounds), lsw_vec2(1e-12F, 1e-12F));
    float width = ceilf(lsw_clampf(sqrtf(samples * (size.x / size.y)), 1, samples));
    float height = ceilf(samples / width);
    return (lsw_overlap_grid){.origin = bounds.low,
                              .samples_per_unit = lsw_vec2(width / size.x, height / size.y),
                              .width = (uint32_t)width,
                              .height = (uint32_t)height,
                              .owners =
                                  lsw_alloc((size_t)width * (size_t)height, sizeof(uint32_t))};
}

void lsw_overlap_grid_add(lsw_overlap_grid *grid, const vec2s corners[3], uint32_t owner,
                          lsw_overlap_found *found, void *context)
{
    vec2s at[3];
    for (int i = 0; i < 3; i++) {
        vec2s scaled =
            glms_vec2_mul(glms_vec2_sub(corners[i], grid->origin), grid->samples_per_unit);
        at[i] = glms_vec2_sub(scaled, SAMPLE_AT);
    }
    lsw_bounds bounds = lsw_bounds_of(at, 3);
    lsw_texel_span rows = span_of(bounds.low.y + 1.02F, bounds.high.y - 0.02F, grid->height);
    for (uint32_t y = rows.first; y < rows.end; y++) {
        /* Only samples that lie inside the triangle by a hair at least. */
        vec2s extent = extent_between(at, (float)y, (float)y);
        lsw_texel_span columns = span_of(extent.x + 1.02F, extent.y - 0.02F, grid->width);
        uint32_t *owners = &grid->owners[(size_t)y * grid->width];
        for (uint32_t x = columns.first; x < columns.end; x++) {
            if (owners[x] != 0) {
                vec2s cell = glms_vec2_add(lsw_vec2((float)x, (float)y), SAMPLE_AT);
                found(context, owner, owners[x] - 1,
                      glms_vec2_add(grid->origin, glms_vec2_div(cell, grid->samples_per_unit)));
            }
            owners[x] = owner + 1;
        }
    }
}

vec2s lsw_weights_at(const vec2s corners[3], vec2s point)
{
    float area = lsw_area2(corners[0], corners[1], corners[2]);
    return lsw_vec2(lsw_area2(corners[0], point, corners[2]) / area,
                    lsw_area2(corners[0], corners[1], point) / area);
}
