/* A face is bounded by the planes through the eye and each of its edges, so one that reaches behind
 * the eye needs no clipping. */

#include "baker/output/preview/rasteriser.h"

#include <stdlib.h>

#include "common/lanes.h"

/* As shares of the distance. A back yields to a front in its plane, and of two fronts in one plane
 * the first stays. */
#define BACK_OFFSET 0x1p-13
#define TIE 0x1p-20F

/* In pixels; more than the rounding of a projection. */
#define MARGIN 0.01F

enum {
    STRIP_LINES = LSW_STRIP_ROWS * LSW_PIXEL_SAMPLES
};

/* A linear function of a place in the picture. Floats would misplace the edges of far faces. */
typedef struct gradient {
    double across, down, start;
} gradient;

typedef struct face_outline {
    gradient weights[3]; /* of each corner, times the nearness */
    gradient nearness;
    /* Where each edge crosses a line. Two faces that share an edge get the very same numbers. */
    double slopes[3], offsets[3];
    bool starts[3]; /* the face lies to its right */
} face_outline;

lsw_rasteriser lsw_rasteriser_make(const lsw_visibility *visibility)
{
    const lsw_lens *lens = &visibility->lens;
    vec2s middle = lsw_vec2((float)visibility->width / 2, (float)visibility->height / 2);
    vec3s forward = glms_vec3_normalize(
        glms_vec3_cross(glms_vec3_normalize(lens->across), glms_vec3_normalize(lens->down)));
    return (lsw_rasteriser){
        visibility,
        lsw_add_scaled(glms_vec3_divs(lens->across, glms_vec3_norm2(lens->across)), forward,
                       middle.x),
        lsw_add_scaled(glms_vec3_divs(lens->down, glms_vec3_norm2(lens->down)), forward, middle.y),
        forward, .bins = lsw_alloc(visibility->strip_count, sizeof(lsw_strip_bin))};
}

/* The least whole number from 0 to `limit` that is not below `value`. */
static uint32_t round_up(double value, uint32_t limit)
{
    double kept = value > 0 ? value : 0;
    kept = kept < limit ? kept : limit;
    int32_t whole = (int32_t)kept;
    return (uint32_t)(whole + (whole < kept));
}

/* False if the triangle's bounds in the picture hold no sample. */
static bool find_lines(const lsw_rasteriser *self, const vec3s corners[3], lsw_binned_face *binned)
{
    uint32_t width = self->visibility->width;
    uint32_t height = self->visibility->height;
    vec3s x;
    vec3s y;
    vec3s depth;
    for (size_t i = 0; i < 3; i++) {
        x.raw[i] = glms_vec3_dot(self->to_column, corners[i]);
        y.raw[i] = glms_vec3_dot(self->to_row, corners[i]);
        depth.raw[i] = glms_vec3_dot(self->to_depth, corners[i]);
    }
    if (!(glms_vec3_max(depth) > 0) || glms_vec3_max(x) < 0 || glms_vec3_max(y) < 0 ||
        glms_vec3_min(lsw_add_scaled(x, depth, -(float)width)) > 0 ||
        glms_vec3_min(lsw_add_scaled(y, depth, -(float)height)) > 0) {
        return false;
    }
    uint32_t lines = height * LSW_PIXEL_SAMPLES;
    if (glms_vec3_min(depth) <= 0) {
        binned->end_line = (uint16_t)lines;
        return true;
    }
    x = glms_vec3_div(x, depth);
    y = glms_vec3_div(y, depth);
    uint32_t first = round_up((glms_vec3_min(y) - MARGIN) * LSW_PIXEL_SAMPLES - 0.5F, lines);
    uint32_t end = round_up((glms_vec3_max(y) + MARGIN) * LSW_PIXEL_SAMPLES - 0.5F, lines);
    binned->first_line = (uint16_t)first;
    binned->end_line = (uint16_t)end;
    for (uint32_t line = first; line < LSW_MIN(end, first + LSW_PIXEL_SAMPLES); line++) {
        float shift = lsw_line_place(0, line).x;
        if (round_up(glms_vec3_min(x) - MARGIN - shift, width) <
            round_up(glms_vec3_max(x) + MARGIN - shift, width)) {
            return true;
        }
    }
    return false;
}

static bool faces_eye(const lsw_baked_triangle *triangle, const vec3s corners[3])
{
    return glms_vec3_dot(lsw_triangle_normal(triangle, corners), corners[0]) < 0;
}

void lsw_rasteriser_add(void *rasteriser, const lsw_baked_triangle *triangle,
                        const vec3s corners[3])
{
    lsw_rasteriser *self = rasteriser;
    const lsw_material *material =
        &self->visibility->description->world->materials[triangle->material];
    lsw_binned_face binned = {.face = (uint32_t)self->faces.count};
    if (!(material->double_sided || faces_eye(triangle, corners)) ||
        !find_lines(self, corners, &binned)) {
        return;
    }
    LSW_PUSH(&self->faces, (lsw_face){*triangle, {corners[0], corners[1], corners[2]}});
    for (size_t strip = binned.first_line / STRIP_LINES; strip * STRIP_LINES < binned.end_line;
         strip++) {
        lsw_strip_bin *bin = &self->bins[strip];
        LSW_PUSH(lsw_material_is_translucent(material) ? &bin->translucent : &bin->opaque, binned);
    }
}

static double dot(const double a[3], vec3s b)
{
    return a[0] * b.x + a[1] * b.y + a[2] * b.z;
}

/* False for a face that is seen edge on. */
static bool outline_of(const lsw_lens *lens, const lsw_face *face, face_outline *outline)
{
    double planes[3][3];
    for (size_t i = 0; i < 3; i++) {
        vec3s a = face->corners[(i + 1) % 3];
        vec3s b = face->corners[(i + 2) % 3];
        planes[i][0] = (double)a.y * b.z - (double)a.z * b.y;
        planes[i][1] = (double)a.z * b.x - (double)a.x * b.z;
        planes[i][2] = (double)a.x * b.y - (double)a.y * b.x;
    }
    double scale = 1 / dot(planes[0], face->corners[0]);
    double bias = (scale < 0) != face->triangle.mirrored ? 1 : 1 - BACK_OFFSET;
    outline->nearness = (gradient){0};
    for (size_t i = 0; i < 3; i++) {
        gradient edge = {dot(planes[i], lens->across), dot(planes[i], lens->down),
                         dot(planes[i], lens->top_left)};
        gradient weight = {edge.across * scale * bias, edge.down * scale * bias,
                           edge.start * scale * bias};
        outline->weights[i] = weight;
        outline->nearness.across += weight.across;
        outline->nearness.down += weight.down;
        outline->nearness.start += weight.start;
        /* A level edge is tilted by a hair, so that it needs no case of its own. */
        double across =
            edge.across != 0 ? edge.across : 1e-20 * (edge.down != 0 ? edge.down : edge.start);
        outline->slopes[i] = -edge.down / across;
        outline->offsets[i] = -edge.start / across;
        outline->starts[i] = (across > 0) == (scale > 0);
    }
    return isfinite(scale);
}

static float value_at(const gradient *function, vec2s place)
{
    return (float)(function->across * place.x + function->down * place.y + function->start);
}

/* Some samples of one line. */
typedef struct sample_run {
    uint32_t face, line, first, end;
} sample_run;

static void find_columns(const face_outline *outline, uint32_t width, sample_run *run)
{
    vec2s place = lsw_line_place(0, run->line);
    double left = -INFINITY;
    double right = INFINITY;
    for (size_t i = 0; i < 3; i++) {
        double x = outline->slopes[i] * place.y + outline->offsets[i];
        if (outline->starts[i]) {
            left = x > left ? x : left;
        } else {
            right = x < right ? x : right;
        }
    }
    run->first = round_up(left - place.x, width);
    run->end = round_up(right - place.x, width);
}

static void draw_opaque(const face_outline *outline, sample_run run, lsw_depth_buffer *buffer)
{
    size_t at = lsw_depth_buffer_line(buffer, run.line) + run.first;
    lsw_float4 *nearness = (lsw_float4 *)&buffer->nearness[at];
    lsw_int4 *faces = (lsw_int4 *)&buffer->faces[at];
    float start = value_at(&outline->nearness, lsw_line_place(run.first, run.line));
    float step = (float)outline->nearness.across;
    float count = (float)(run.end - run.first);
    lsw_float4 steps = {0, 1, 2, 3};
    for (uint32_t i = 0; 4 * i < run.end - run.first; i++, steps += 4) {
        lsw_float4 own = start + step * steps;
        lsw_int4 wins = (own * (1 - TIE) > nearness[i]) & (steps < count);
        nearness[i] = lsw_select4(wins, own, nearness[i]);
        faces[i] = (wins & (int32_t)run.face) | (~wins & faces[i]);
    }
}

static void draw_translucent(const lsw_rasteriser *self, const face_outline *outline,
                             sample_run run, lsw_depth_buffer *buffer)
{
    lsw_surface_point point = lsw_triangle_point(self->visibility->description->world,
                                                 &self->faces.items[run.face].triangle);
    for (uint32_t column = run.first; column < run.end; column++) {
        size_t at = lsw_depth_buffer_line(buffer, run.line) + column;
        vec2s place = lsw_line_place(column, run.line);
        float own = value_at(&outline->nearness, place);
        if (own * (1 + LSW_DECAL_SLACK) > buffer->nearness[at]) {
            point.at = lsw_vec2(lsw_clampf(value_at(&outline->weights[1], place) / own, 0, 1),
                                lsw_clampf(value_at(&outline->weights[2], place) / own, 0, 1));
            if (lsw_stops_sample(self->visibility, &point, run.line)) {
                buffer->nearness[at] = own;
                buffer->faces[at] = run.face;
            }
        }
    }
}

static void draw_face(const lsw_rasteriser *self, lsw_binned_face binned, bool opaque,
                      lsw_depth_buffer *buffer)
{
    face_outline outline;
    if (!outline_of(&self->visibility->lens, &self->faces.items[binned.face], &outline)) {
        return;
    }
    sample_run run = {binned.face, .line = LSW_MAX(binned.first_line, buffer->first_line)};
    for (; run.line < LSW_MIN(binned.end_line, buffer->end_line); run.line++) {
        find_columns(&outline, self->visibility->width, &run);
        if (run.first < run.end && opaque) {
            draw_opaque(&outline, run, buffer);
        } else if (run.first < run.end) {
            draw_translucent(self, &outline, run, buffer);
        }
    }
}

void lsw_rasteriser_draw(const lsw_rasteriser *rasteriser, size_t strip, lsw_depth_buffer *buffer)
{
    const lsw_strip_bin *bin = &rasteriser->bins[strip];
    for (size_t i = 0; i < bin->opaque.count; i++) {
        draw_face(rasteriser, bin->opaque.items[i], true, buffer);
    }
    for (size_t i = 0; i < bin->translucent.count; i++) {
        draw_face(rasteriser, bin->translucent.items[i], false, buffer);
    }
}

void lsw_rasteriser_free(lsw_rasteriser *rasteriser)
{
    for (size_t i = 0; i < rasteriser->visibility->strip_count; i++) {
        free(rasteriser->bins[i].opaque.items);
        free(rasteriser->bins[i].translucent.items);
    }
    free(rasteriser->bins);
    free(rasteriser->faces.items);
}
