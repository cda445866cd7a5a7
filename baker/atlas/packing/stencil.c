#include "baker/atlas/packing/stencil.h"

#include <stdlib.h>
#include <string.h>

#include "baker/atlas/shape/raster.h"

lsw_pack_item lsw_piece_of_rectangle(uint32_t width, uint32_t height)
{
    return (lsw_pack_item){
        .turn_count = 1, .turns = {{.width = width, .height = height}}, .area = width * height};
}

vec2s lsw_quarter_turn(vec2s point, vec2s size, uint32_t turn)
{
    const vec2s turned[4] = {point, lsw_vec2(size.y - point.y, point.x), glms_vec2_sub(size, point),
                             lsw_vec2(point.y, size.x - point.x)};
    return turned[turn];
}

/* Marks the texels that the triangles touch. */
static uint8_t *draw(const vec2s *corners, size_t triangle_count, uint32_t width, uint32_t height)
{
    uint8_t *touched = lsw_alloc(width, height);
    for (const vec2s *at = corners; at < corners + 3 * triangle_count; at += 3) {
        lsw_texel_span rows = lsw_touched_rows(at, LSW_CHART_SLACK, height);
        for (uint32_t y = rows.first; y < rows.end; y++) {
            lsw_texel_span columns = lsw_touched_columns(at, LSW_CHART_SLACK, y, width);
            memset(&touched[(size_t)y * width + columns.first], 1, columns.end - columns.first);
        }
    }
    return touched;
}

/* Frees `touched`, and gives the same with `padding` more on every side. */
static uint8_t *pad(uint8_t *touched, uint32_t width, uint32_t height, uint32_t padding)
{
    size_t both = 2 * (size_t)padding;
    uint8_t *used = lsw_alloc(width + both, height + both);
    for (size_t y = 0; y < height; y++) {
        for (size_t x = 0; x < width; x++) {
            size_t first = x;
            while (x < width && touched[y * width + x]) {
                x++;
            }
            for (size_t row = y; x > first && row <= y + both; row++) {
                memset(&used[row * (width + both) + first], 1, x - first + both);
            }
        }
    }
    free(touched);
    return used;
}

/* Reads `used` by rows, or for one quarter turn by columns from the bottom. */
static void find_runs(const uint8_t *used, uint32_t turn, lsw_stencil *stencil)
{
    LSW_LIST(lsw_run) runs = {0};
    ptrdiff_t step = turn == 0 ? 1 : -(ptrdiff_t)stencil->height;
    for (uint32_t y = 0; y < stencil->height; y++) {
        const uint8_t *row = turn == 0 ? &used[(size_t)y * stencil->width]
                                       : &used[(size_t)(stencil->width - 1) * stencil->height + y];
        for (uint32_t x = 0; x < stencil->width; x++) {
            uint32_t first = x;
            while (x < stencil->width && row[x * step]) {
                x++;
            }
            if (x > first) {
                LSW_PUSH(&runs, (lsw_run){first, y, x - first});
            }
        }
    }
    stencil->runs = runs.items;
    stencil->run_count = (uint32_t)runs.count;
}

static lsw_stencil half_turned(const lsw_stencil *stencil)
{
    lsw_stencil turned = *stencil;
    turned.runs = lsw_alloc(stencil->run_count, sizeof *turned.runs);
    for (uint32_t i = 0; i < stencil->run_count; i++) {
        lsw_run run = stencil->runs[stencil->run_count - 1 - i];
        turned.runs[i] =
            (lsw_run){stencil->width - run.x - run.length, stencil->height - 1 - run.y, run.length};
    }
    return turned;
}

lsw_pack_item lsw_piece_of_triangles(const vec2s *corners, size_t triangle_count, uint32_t width,
                                     uint32_t height, uint32_t padding)
{
    lsw_pack_item piece = lsw_piece_of_rectangle(width + 2 * padding, height + 2 * padding);
    piece.turns[1] = (lsw_stencil){.width = piece.turns[0].height, .height = piece.turns[0].width};
    piece.turn_count = width == height ? 1 : 2;
    if (LSW_MIN(width, height) <= 2) {
        return piece;
    }
    uint8_t *used = pad(draw(corners, triangle_count, width, height), width, height, padding);
    uint32_t area = 0;
    for (uint32_t i = 0; i < piece.area; i++) {
        area += used[i];
    }
    if (area < piece.area - piece.area / 16) {
        piece.area = area;
        piece.turn_count = 4;
        for (uint32_t turn = 0; turn < 2; turn++) {
            find_runs(used, turn, &piece.turns[turn]);
            piece.turns[turn + 2] = half_turned(&piece.turns[turn]);
        }
    }
    free(used);
    return piece;
}

void lsw_piece_free(lsw_pack_item *piece)
{
    for (uint32_t turn = 0; turn < piece->turn_count; turn++) {
        free(piece->turns[turn].runs);
    }
}
