#include "baker/lighting/finish/canvas.h"

#include <assert.h>

#include "baker/lighting/finish/sides.h"
#include "common/guid.h"

enum {
    BURIED_RINGS = 2,
    WIDEST_SLAT = 3, /* texels */
};

/* A step of a running mean, in which `value` has this share of the weight so far. */
static vec3s blend(vec3s mean, vec3s value, float share)
{
    return lsw_add_scaled(glms_vec3_scale(mean, 1 - share), value, share);
}

static lsw_canvas_texel *claim(lsw_canvas *canvas, uint32_t x, uint32_t y, bool buried)
{
    uint32_t index = lsw_grid_claim(&canvas->grid, x, y);
    if (index == canvas->texels.count) {
        LSW_PUSH(&canvas->texels,
                 (lsw_canvas_texel){.x = (uint16_t)x, .y = (uint16_t)y, .buried = buried});
        lsw_planes_extend(&canvas->planes);
    }
    return &canvas->texels.items[index];
}

static void add_part(lsw_canvas *canvas, const lsw_texel *part, const lsw_planes *from,
                     size_t index)
{
    lsw_canvas_texel *texel = claim(canvas, part->x, part->y, true);
    bool buried = (part->flags & LSW_TEXEL_BURIED) != 0;
    float coverage = (float)part->coverage / UINT16_MAX;
    /* A part in the open outweighs any that is buried. */
    float weight = buried ? 1e-9F * coverage : coverage;
    texel->weight += weight;
    for (size_t p = 0; p < from->count; p++) {
        const lsw_plane *plane = &canvas->planes.items[p];
        vec3s *mean = &plane->values[lsw_canvas_index(canvas, texel)];
        *mean = blend(*mean, from->items[p].values[index], weight / texel->weight);
    }
    texel->coverage += coverage;
    texel->buried &= buried;
    texel->covered |= (part->flags & LSW_TEXEL_COVERED) != 0;
    if (!buried && (part->flags & ~LSW_TEXEL_COVERED) != 0) {
        lsw_side side = {part->flags, lsw_luminance(lsw_planes_irradiance(from)[index]),
                         (uint32_t)lsw_planes_extend(&canvas->side_planes)};
        lsw_planes_copy(&canvas->side_planes, side.values, from, index);
        lsw_canvas_offer_side(canvas, texel, side);
    }
}

static void add_sheet(lsw_canvas *canvas, const lsw_sheet *sheet, uint32_t group, bool unfiltered)
{
    lsw_planes from = lsw_planes_of_group(&sheet->planes, group);
    lsw_planes targets = lsw_planes_of_group(&sheet->seam_targets, group);
    if (unfiltered && sheet->unfiltered.count > 0) {
        from.items[0].values = &sheet->unfiltered.items[group * from.length];
    }
    for (size_t i = 0; i < from.length; i++) {
        const lsw_texel *part = &sheet->texels.items[i];
        if (part->x < canvas->grid.width && part->y < canvas->grid.height && part->coverage > 0) {
            add_part(canvas, part, &from, i);
        }
    }
    for (size_t i = 0; i < targets.length; i++) {
        LSW_PUSH(&canvas->seams, sheet->seams.items[i]);
        lsw_planes_copy(&canvas->seam_targets, lsw_planes_extend(&canvas->seam_targets), &targets,
                        i);
    }
}

lsw_canvas lsw_canvas_make(const lsw_sheets *sheets, lsw_guid mapping, uint32_t group,
                           uint32_t width, uint32_t height, bool unfiltered)
{
    lsw_layer_set layers = lsw_layer_bit(LSW_LAYER_IRRADIANCE);
    if (sheets->count > 0) {
        lsw_planes own = lsw_planes_of_group(&sheets->items[0].planes, group);
        layers |= lsw_planes_layers(&own);
    }
    lsw_canvas canvas = {.grid = lsw_grid_make(width, height),
                         .planes = lsw_planes_make(layers, 0),
                         .seam_targets = lsw_planes_make(layers, 0),
                         .side_planes = lsw_planes_make(layers, 0)};
    size_t parts = 0;
    for (size_t i = 0; i < sheets->count; i++) {
        parts +=
            lsw_guid_equal(sheets->items[i].mapping, mapping) ? sheets->items[i].texels.count : 0;
    }
    /* Padding seldom outnumbers them. */
    LSW_RESERVE(&canvas.texels, 2 * parts);
    lsw_planes_reserve(&canvas.planes, 2 * parts);
    for (size_t i = 0; i < sheets->count; i++) {
        if (lsw_guid_equal(sheets->items[i].mapping, mapping)) {
            add_sheet(&canvas, &sheets->items[i], group, unfiltered);
        }
    }
    return canvas;
}

static const lsw_canvas_texel *open_neighbour(const lsw_canvas *canvas,
                                              const lsw_canvas_texel *texel, size_t step)
{
    uint32_t index = lsw_canvas_neighbour(canvas, texel, step);
    const lsw_canvas_texel *other = index != LSW_NONE ? &canvas->texels.items[index] : NULL;
    return other != NULL && !other->buried ? other : NULL;
}

/* Whether it holds the light at the visible foot of a wall. */
static bool is_at_foot(const lsw_canvas *canvas, const lsw_canvas_texel *texel)
{
    return texel->guarded || (texel->side != 0 &&
                              (canvas->sides.items[texel->side - 1].flags & LSW_TEXEL_BEHIND) == 0);
}

/* The neighbours that a buried texel takes its values from; NULL for each step that gives none. */
typedef struct donors {
    const lsw_canvas_texel *at[LSW_AROUND];
    bool any;
} donors;

/* Under a thin wall a texel is read from both sides, and chooses as sides.h describes. */
static donors choose_donors(const lsw_canvas *canvas, const lsw_canvas_texel *texel)
{
    const lsw_canvas_texel *others[LSW_AROUND];
    bool any_at_foot = false;
    for (size_t step = 0; step < LSW_AROUND; step++) {
        others[step] = open_neighbour(canvas, texel, step);
        any_at_foot |= others[step] != NULL && is_at_foot(canvas, others[step]);
    }
    float darkest = INFINITY;
    for (size_t step = 0; step < LSW_AROUND; step++) {
        if (others[step] != NULL && is_at_foot(canvas, others[step]) == any_at_foot) {
            darkest = lsw_minf(darkest, lsw_canvas_luminance(canvas, others[step]));
        } else {
            others[step] = NULL;
        }
    }
    donors chosen = {0};
    for (size_t step = 0; step < LSW_AROUND; step++) {
        if (others[step] != NULL && lsw_canvas_luminance(canvas, others[step]) <= 3 * darkest) {
            chosen.at[step] = others[step];
            chosen.any = true;
        }
    }
    return chosen;
}

static vec3s mean_of(const lsw_canvas *canvas, const lsw_plane *plane, const donors *chosen)
{
    vec3s mean = lsw_grey(0);
    float total = 0;
    for (size_t step = 0; step < LSW_AROUND; step++) {
        if (chosen->at[step] != NULL) {
            float weight = step < 4 ? 1 : 0.25F;
            total += weight;
            mean = blend(mean, plane->values[lsw_canvas_index(canvas, chosen->at[step])],
                         weight / total);
        }
    }
    return mean;
}

/* False if no open texel is beside it. */
static bool fill_texel(lsw_canvas *canvas, size_t index)
{
    const lsw_canvas_texel *texel = &canvas->texels.items[index];
    donors chosen = choose_donors(canvas, texel);
    const lsw_plane *planes = canvas->planes.items;
    float beside = lsw_luminance(mean_of(canvas, &planes[0], &chosen));
    /* An enclosure with far more light of its own is no solid after all. A lesser difference may be
     * the noise of its few samples. */
    bool lit = lsw_canvas_luminance(canvas, texel) > 4 * beside && beside > 0;
    for (size_t p = 0; chosen.any && !lit && p < canvas->planes.count; p++) {
        planes[p].values[index] = mean_of(canvas, &planes[p], &chosen);
    }
    return chosen.any;
}

/* Under a narrow cover whose edges both lie on texel borders. The texels draw its shadow exactly,
 * and filling them would wipe a grating's whole pattern out. */
static bool is_under_slat(const lsw_canvas *canvas, const lsw_canvas_texel *texel)
{
    for (size_t axis = 0; texel->covered && axis < 2; axis++) {
        int width = 1;
        bool exact = true;
        int edges = 0; /* the chart may end first */
        for (size_t step = 2 * axis; step < 2 * axis + 2; step++) {
            const lsw_canvas_texel *next = texel;
            for (width--; next != NULL && next->buried && width <= WIDEST_SLAT; width++) {
                uint32_t index = lsw_canvas_neighbour(canvas, next, step);
                next = index != LSW_NONE ? &canvas->texels.items[index] : NULL;
            }
            exact &= next == NULL || !next->covered;
            edges += next != NULL;
        }
        if (exact && edges > 0 && width <= WIDEST_SLAT) {
            return true;
        }
    }
    return false;
}

void lsw_canvas_fill_buried(lsw_canvas *canvas)
{
    LSW_LIST(size_t) filled = {0};
    for (int ring = 0; ring < BURIED_RINGS; ring++) {
        filled.count = 0;
        for (size_t i = 0; i < canvas->texels.count; i++) {
            const lsw_canvas_texel *texel = &canvas->texels.items[i];
            if (texel->buried && !is_under_slat(canvas, texel) && fill_texel(canvas, i)) {
                LSW_PUSH(&filled, i);
            }
        }
        for (size_t i = 0; i < filled.count; i++) {
            canvas->texels.items[filled.items[i]].buried = false;
        }
    }
    free(filled.items);
}

static bool is_plain(const lsw_canvas_texel *texel)
{
    return texel->coverage > 0.9F && !texel->buried && !texel->guarded;
}

/* Finds the texel and the two behind it, if all three can be trusted to show a slope. */
static bool find_row(const lsw_canvas *canvas, const lsw_canvas_texel *texel, size_t step,
                     size_t row[3])
{
    for (size_t i = 0; i < 3; i++) {
        texel = i == 0 ? texel : open_neighbour(canvas, texel, step ^ 1);
        if (texel == NULL || !is_plain(texel)) {
            return false;
        }
        row[i] = lsw_canvas_index(canvas, texel);
    }
    return true;
}

/* A value that changes evenly goes on doing so, which makes a lookup on a chart's edge true and
 * lets it meet the next chart's. Of two slopes the gentler counts, so noise and shadows add little.
 */
static vec3s extrapolate(const lsw_plane *plane, const size_t row[3])
{
    const vec3s *values = plane->values;
    vec3s next = values[row[0]];
    for (size_t k = 0; k < 3; k++) {
        float near = values[row[0]].raw[k] - values[row[1]].raw[k];
        float far = values[row[1]].raw[k] - values[row[2]].raw[k];
        next.raw[k] += lsw_clampf(near, lsw_minf(far, 0), lsw_maxf(far, 0));
    }
    /* Light falls off toward zero, and does not get there. */
    return LSW_LAYERS[plane->layer].encoding == LSW_ENCODING_HDR16
               ? glms_vec3_maxv(next, glms_vec3_scale(values[row[0]], 0.5F))
               : lsw_layer_clamp(plane->layer, next);
}

/* Near a wall the padding continues one side, since a blend of both would leak. */
static void pad_from(lsw_canvas *canvas, const lsw_canvas_texel *texel, size_t step,
                     lsw_canvas_texel *padding)
{
    bool adjacent = step < 4;
    uint8_t rank =
        (uint8_t)(2 * (adjacent && (texel->guarded || texel->side != 0)) + texel->guarded);
    /* Under a wall it may have a neighbour on each side, and then takes the darker. */
    bool rival = rank == padding->rank && rank >= 2;
    if (rival && lsw_canvas_luminance(canvas, texel) >= lsw_canvas_luminance(canvas, padding)) {
        return;
    }
    if (rival || rank > padding->rank) {
        padding->rank = rank;
        padding->guarded = texel->guarded;
        padding->weight = 0;
    }
    if (rank != padding->rank) {
        return;
    }
    size_t row[3];
    bool sloped = find_row(canvas, texel, step, row);
    float weight = adjacent ? 1 : 0.05F;
    padding->weight += weight;
    for (size_t p = 0; p < canvas->planes.count; p++) {
        const lsw_plane *plane = &canvas->planes.items[p];
        vec3s value =
            sloped ? extrapolate(plane, row) : plane->values[lsw_canvas_index(canvas, texel)];
        vec3s *mean = &plane->values[lsw_canvas_index(canvas, padding)];
        *mean = blend(*mean, value, weight / padding->weight);
    }
}

void lsw_canvas_pad(lsw_canvas *canvas, uint32_t rings)
{
    size_t first = 0;
    for (uint32_t ring = 0; ring < rings; ring++) {
        size_t end = canvas->texels.count;
        for (size_t i = first; i < end; i++) {
            const lsw_canvas_texel *texel = &canvas->texels.items[i];
            if (lsw_grid_surrounds(&canvas->grid, texel->x, texel->y, (uint32_t)end)) {
                continue;
            }
            for (size_t step = 0; step < LSW_AROUND; step++) {
                uint32_t x = (uint32_t)(canvas->texels.items[i].x + LSW_STEPS[step][0]);
                uint32_t y = (uint32_t)(canvas->texels.items[i].y + LSW_STEPS[step][1]);
                if (x < canvas->grid.width && y < canvas->grid.height &&
                    lsw_grid_find(&canvas->grid, x, y) >= end) {
                    lsw_canvas_texel *padding = claim(canvas, x, y, false);
                    pad_from(canvas, &canvas->texels.items[i], step, padding);
                }
            }
        }
        first = end;
    }
}

typedef struct copying {
    const lsw_canvas *canvas;
    uint8_t *coverage;
    lsw_planes planes;
    LSW_LIST(lsw_texel_run) runs;
    size_t count;
} copying;

static void copy_texel(void *context, uint32_t x, uint32_t y, uint32_t index)
{
    copying *state = context;
    const lsw_canvas_texel *texel = &state->canvas->texels.items[index];
    lsw_texel_run *run = state->runs.count > 0 ? &state->runs.items[state->runs.count - 1] : NULL;
    if (run != NULL && run->y == y && run->x + run->length == x) {
        run->length++;
    } else {
        LSW_PUSH(&state->runs, (lsw_texel_run){x, y, 1});
    }
    size_t at = state->count++;
    state->coverage[at] = (uint8_t)ceilf(255 * lsw_minf(texel->coverage, 1));
    lsw_planes_copy(&state->planes, at, &state->canvas->planes, index);
}

void lsw_canvas_to_lightmap(const lsw_canvas *canvas, lsw_layer_set layers, uint32_t group,
                            lsw_lightmap *lightmap)
{
    size_t count = canvas->texels.count;
    if (group == 0) {
        *lightmap = (lsw_lightmap){.coverage = lsw_alloc(count, 1),
                                   .planes = lsw_planes_make(layers, count)};
    }
    /* Which texels there are does not depend on their light. */
    assert(count == lightmap->planes.length);
    copying state = {.canvas = canvas,
                     .coverage = lightmap->coverage,
                     .planes = lsw_planes_of_group(&lightmap->planes, group)};
    lsw_grid_visit(&canvas->grid, copy_texel, &state);
    free(lightmap->runs);
    lightmap->runs = state.runs.items;
    lightmap->run_count = (uint32_t)state.runs.count;
}

void lsw_canvas_free(lsw_canvas *canvas)
{
    lsw_grid_free(&canvas->grid);
    free(canvas->texels.items);
    free(canvas->seams.items);
    free(canvas->sides.items);
    lsw_planes_free(&canvas->planes);
    lsw_planes_free(&canvas->seam_targets);
    lsw_planes_free(&canvas->side_planes);
}
