#include "client/collect/preview/raster.h"

#include <stdlib.h>
#include <string.h>

typedef float float4 __attribute__((vector_size(16)));
typedef int32_t int4 __attribute__((vector_size(16)));

enum {
    LANES = 4
};

lsw_lens lsw_lens_of(const lsw_camera *camera, uint32_t columns, uint32_t rows)
{
    const lsw_transform *pose = &camera->to_world;
    lsw_lens lens = {.columns = columns, .rows = rows};
    lens.forward = glms_vec3_normalize(lsw_transform_vector(pose, lsw_vec3(0, 0, -1)));
    lens.right = glms_vec3_normalize(
        glms_vec3_cross(lens.forward, lsw_transform_vector(pose, lsw_vec3(0, 1, 0))));
    lens.up = glms_vec3_cross(lens.right, lens.forward);
    float slope = tanf(camera->vertical_fov / 2);
    lens.focal_x = (float)columns / (2 * slope * camera->aspect_ratio);
    lens.focal_y = (float)rows / (2 * slope);
    for (size_t axis = 0; axis < 3; axis++) {
        double forward = lens.forward.raw[axis];
        lens.project.rows[0][axis] = lens.focal_x * lens.right.raw[axis] + columns * forward / 2;
        lens.project.rows[1][axis] = -lens.focal_y * lens.up.raw[axis] + rows * forward / 2;
        lens.project.rows[2][axis] = forward;
        for (size_t i = 0; i < 3; i++) {
            lens.project.rows[i][3] -= lens.project.rows[i][axis] * pose->rows[axis][3];
        }
    }
    return lens;
}

static unsigned sides_beyond(const lsw_lens *lens, vec3s corner)
{
    return (unsigned)(corner.x < 0) | (unsigned)(corner.x > (float)lens->columns * corner.z) << 1 |
           (unsigned)(corner.y < 0) << 2 |
           (unsigned)(corner.y > (float)lens->rows * corner.z) << 3 |
           (unsigned)(corner.z <= 0) << 4;
}

/* The first sample at or after `place`, where samples lie on whole numbers. */
static inline uint32_t first_sample(float place, uint32_t count)
{
    float clamped = lsw_clampf(place, 0, (float)count);
    int32_t whole = (int32_t)clamped;
    return (uint32_t)(whole + ((float)whole < clamped));
}

static bool find_rows(const lsw_lens *lens, const vec3s corners[3], lsw_outline *outline)
{
    outline->first_row = 0;
    outline->end_row = (uint16_t)lens->rows;
    if (corners[0].z > 0 && corners[1].z > 0 && corners[2].z > 0) {
        vec3s rows = lsw_vec3(corners[0].y / corners[0].z, corners[1].y / corners[1].z,
                              corners[2].y / corners[2].z);
        /* A little wide, so that the edges alone decide about a row that a corner touches. */
        outline->first_row = (uint16_t)first_sample(glms_vec3_min(rows) - 0.51F, lens->rows);
        outline->end_row = (uint16_t)first_sample(glms_vec3_max(rows) - 0.49F, lens->rows);
    }
    return outline->first_row < outline->end_row;
}

lsw_facing lsw_outline_make(const lsw_lens *lens, const vec3s corners[3], bool keep_back,
                            lsw_outline *outline)
{
    if (sides_beyond(lens, corners[0]) & sides_beyond(lens, corners[1]) &
        sides_beyond(lens, corners[2])) {
        return LSW_FACING_UNSEEN;
    }
    double edges[3][3];
    for (size_t i = 0; i < 3; i++) {
        vec3s a = corners[i == 2 ? 0 : i + 1];
        vec3s b = corners[i == 0 ? 2 : i - 1];
        edges[i][0] = (double)a.y * b.z - (double)a.z * b.y;
        edges[i][1] = (double)a.z * b.x - (double)a.x * b.z;
        edges[i][2] = (double)a.x * b.y - (double)a.y * b.x;
    }
    /* Rows run downward, so a counter-clockwise triangle's volume is negative. */
    double volume =
        edges[0][0] * corners[0].x + edges[0][1] * corners[0].y + edges[0][2] * corners[0].z;
    if (!(volume < 0 || (volume > 0 && keep_back)) || !find_rows(lens, corners, outline)) {
        return LSW_FACING_UNSEEN;
    }
    double side = volume < 0 ? -1 : 1;
    double inverse = 1 / volume;
    for (size_t k = 0; k < 3; k++) {
        for (size_t i = 0; i < 3; i++) {
            outline->edges[i].raw[k] = (float)(edges[i][k] * side);
        }
        outline->nearness.raw[k] = (float)((edges[0][k] + edges[1][k] + edges[2][k]) * inverse);
    }
    return volume < 0 ? LSW_FACING_FRONT : LSW_FACING_BACK;
}

void lsw_strip_start(lsw_strip *strip, uint32_t columns, uint32_t first_row, uint32_t end_row)
{
    size_t count = (size_t)columns * (end_row - first_row) + LANES;
    *strip = (lsw_strip){columns, first_row, end_row, lsw_alloc(count, sizeof(float)),
                         lsw_alloc(count, sizeof(uint32_t))};
}

void lsw_strip_free(lsw_strip *strip)
{
    free(strip->nearness);
    free(strip->marks);
}

/* May rewrite, unchanged, up to three samples past the end. */
static void fill_span(float *nearness, uint32_t *marks, int32_t first, int32_t end, float slope,
                      float base, uint32_t mark)
{
    int4 columns = (int4){0, 1, 2, 3} + first;
    for (int32_t at = first; at < end; at += LANES, columns += LANES) {
        float4 old_nearness;
        int4 old_marks;
        memcpy(&old_nearness, nearness + at, sizeof old_nearness);
        memcpy(&old_marks, marks + at, sizeof old_marks);
        float4 new_nearness = __builtin_convertvector(columns, float4) * slope + base;
        int4 wins = (new_nearness > old_nearness) & (columns < end);
        int4 kept_nearness = ((int4)new_nearness & wins) | ((int4)old_nearness & ~wins);
        int4 kept_marks = (wins & (int32_t)mark) | (old_marks & ~wins);
        memcpy(nearness + at, &kept_nearness, sizeof kept_nearness);
        memcpy(marks + at, &kept_marks, sizeof kept_marks);
    }
}

void lsw_strip_draw(lsw_strip *strip, const lsw_outline *outline, uint32_t mark,
                    lsw_solid_test *is_solid, const void *context)
{
    float inverses[3];
    for (size_t i = 0; i < 3; i++) {
        /* A level edge is tilted a little, and the other way for the triangle across it. */
        vec3s edge = outline->edges[i];
        inverses[i] =
            -1 / (edge.x != 0 ? edge.x : copysignf(1e-25F, edge.y != 0 ? edge.y : edge.z));
    }
    uint32_t end_row = LSW_MIN(outline->end_row, strip->end_row);
    for (uint32_t row = LSW_MAX(outline->first_row, strip->first_row); row < end_row; row++) {
        float y = (float)row + 0.5F;
        float shift = lsw_sample_shift(row);
        float left = 0;
        float right = INFINITY;
        for (size_t i = 0; i < 3; i++) {
            float crossing = (outline->edges[i].y * y + outline->edges[i].z) * inverses[i];
            left = lsw_maxf(inverses[i] < 0 ? crossing : 0, left);
            right = lsw_minf(inverses[i] < 0 ? INFINITY : crossing, right);
        }
        uint32_t first = first_sample(left - shift, strip->columns);
        uint32_t end = first_sample(right - shift, strip->columns);
        size_t start = (size_t)(row - strip->first_row) * strip->columns;
        float base = lsw_plane_at(outline->nearness, shift, y);
        if (is_solid == NULL) {
            fill_span(strip->nearness + start, strip->marks + start, (int32_t)first, (int32_t)end,
                      outline->nearness.x, base, mark);
            continue;
        }
        for (uint32_t column = first; column < end; column++) {
            float nearness = (float)column * outline->nearness.x + base;
            if (nearness > strip->nearness[start + column] &&
                is_solid(context, mark, column, row)) {
                strip->nearness[start + column] = nearness;
                strip->marks[start + column] = mark;
            }
        }
    }
}
