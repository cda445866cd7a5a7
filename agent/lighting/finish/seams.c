/* Least squares on relative errors, by Gauss-Seidel, which lets each step keep a texel within
 * bounds: a shadow's edge across a seam must not ring. */

#include "agent/lighting/finish/seams.h"

#include <string.h>

#include "common/bin.h"
#include "common/hash.h"

enum {
    SWEEPS = 40,
    PAIR_SWEEPS = 100,
    MOST_IN_CELL = 16, /* points that are compared; clutter may have any number */
};

/* How much more it matters that two sides agree than that each meets its target. */
static const float PAIR_WEIGHT = 2;

/* A lookup this near its target needs no pairing. */
static const float CLOSE_ENOUGH = 0.001F;

typedef struct tap {
    uint32_t point;
    float weight;
} tap;

typedef struct constraint {
    vec3s error; /* the target less the lookup */
    float weight;
} constraint;

/* A seam point that has a constraint, whose taps are the four from 4 * `index`. */
typedef struct stitch {
    uint64_t cell; /* of the world, a texel wide */
    uint32_t index;
    const lsw_seam_point *point;
} stitch;

typedef struct equations {
    LSW_LIST(stitch) stitches;
    LSW_LIST(constraint) points;
    LSW_LIST(tap) taps;
    LSW_LIST(uint32_t) texel_of;
} equations;

static uint64_t cell_of(vec3s position, float texel_size)
{
    uint64_t cell = 0;
    for (size_t axis = 0; axis < 3; axis++) {
        /* The shift keeps the round numbers where seams lie off the cells' borders. */
        float steps = lsw_clampf(position.raw[axis] / texel_size + 0.37F, -1e15F, 1e15F);
        cell = lsw_mix(cell + (uint64_t)(int64_t)floorf(steps));
    }
    return cell;
}

static void add_point(const lsw_canvas *canvas, const lsw_seam_point *point, float texel_size,
                      equations *system)
{
    float left = floorf(point->texel.x - 0.5F);
    float top = floorf(point->texel.y - 0.5F);
    if (!(left >= 0 && top >= 0 && left < (float)canvas->grid.width &&
          top < (float)canvas->grid.height)) {
        return;
    }
    vec2s inside = lsw_vec2(point->texel.x - 0.5F - left, point->texel.y - 0.5F - top);
    uint32_t texels[4];
    float weights[4];
    vec3s lookup = lsw_grey(0);
    for (uint32_t k = 0; k < 4; k++) {
        texels[k] = lsw_grid_find(&canvas->grid, (uint32_t)left + k % 2, (uint32_t)top + k / 2);
        if (texels[k] == LSW_NONE || canvas->texels.items[texels[k]].guarded) {
            return;
        }
        weights[k] = (k % 2 ? inside.x : 1 - inside.x) * (k / 2 ? inside.y : 1 - inside.y);
        lookup =
            lsw_add_scaled(lookup, canvas->texels.items[texels[k]].paint.irradiance, weights[k]);
    }
    float level = (lsw_luminance(lookup) + lsw_luminance(point->target)) / 2;
    if (!(level > 1e-15F) || point->target.x < 0) {
        return;
    }
    for (uint32_t k = 0; k < 4; k++) {
        LSW_PUSH(&system->taps, (tap){(uint32_t)system->points.count, weights[k]});
        LSW_PUSH(&system->texel_of, texels[k]);
    }
    LSW_PUSH(&system->stitches,
             (stitch){cell_of(point->position, texel_size), (uint32_t)system->points.count, point});
    LSW_PUSH(&system->points, (constraint){glms_vec3_sub(point->target, lookup), 1 / level});
}

static void add_pair(equations *system, uint32_t here, uint32_t there)
{
    for (size_t k = 0; k < 8; k++) {
        size_t from = 4 * (size_t)(k < 4 ? here : there) + k % 4;
        tap added = {(uint32_t)system->points.count,
                     system->taps.items[from].weight * (k < 4 ? 1.0F : -1.0F)};
        uint32_t texel = system->texel_of.items[from];
        LSW_PUSH(&system->taps, added);
        LSW_PUSH(&system->texel_of, texel);
    }
    constraint pair = {
        glms_vec3_sub(system->points.items[here].error, system->points.items[there].error),
        PAIR_WEIGHT *
            lsw_minf(system->points.items[here].weight, system->points.items[there].weight)};
    LSW_PUSH(&system->points, pair);
}

static int by_cell(const void *a, const void *b)
{
    const stitch *left = a;
    const stitch *right = b;
    return left->cell != right->cell ? (left->cell > right->cell ? 1 : -1)
                                     : (left->index > right->index) - (left->index < right->index);
}

static bool is_missed(const equations *system, const stitch *point)
{
    const constraint *tested = &system->points.items[point->index];
    return fabsf(lsw_luminance(tested->error)) * tested->weight > CLOSE_ENOUGH;
}

/* Neither side can follow a sharp bend in the targets, such as a terminator. Where both are in this
 * mapping, they can at least miss it alike. */
static void pair_sides(equations *system, float texel_size)
{
    stitch *all = system->stitches.items;
    size_t count = system->stitches.count;
    qsort(all, count, sizeof *all, by_cell);
    for (size_t i = 0; i < count; i++) {
        const lsw_seam_point *here = all[i].point;
        const stitch *nearest = NULL;
        float least = texel_size / 4;
        for (size_t j = i + 1; j < LSW_MIN(count, i + MOST_IN_CELL) && all[j].cell == all[i].cell;
             j++) {
            const lsw_seam_point *there = all[j].point;
            float distance = glms_vec3_distance(here->position, there->position);
            if (distance < least && glms_vec2_distance(here->texel, there->texel) > 3 &&
                glms_vec3_dot(here->normal, there->normal) > 0.95F) {
                least = distance;
                nearest = &all[j];
            }
        }
        if (nearest != NULL && (is_missed(system, &all[i]) || is_missed(system, nearest))) {
            add_pair(system, all[i].index, nearest->index);
        }
    }
}

static void relax(lsw_canvas_texel *texel, vec3s original, const tap *taps, size_t count,
                  constraint *points)
{
    float level = lsw_luminance(original);
    if (!(level > 1e-15F)) {
        return;
    }
    /* Padding is there to be bent; a texel that shows resists. */
    float stiffness = 0.002F + 0.03F * lsw_minf(texel->coverage, 1);
    vec3s *value = &texel->paint.irradiance;
    vec3s pull = glms_vec3_scale(glms_vec3_sub(original, *value), stiffness);
    for (const tap *at = taps; at < taps + count; at++) {
        float relative = lsw_minf(points[at->point].weight * level, 1e6F);
        pull = lsw_add_scaled(pull, points[at->point].error, at->weight * relative * relative);
        stiffness += at->weight * at->weight * relative * relative;
    }
    vec3s wanted = lsw_add_scaled(*value, pull, 1 / stiffness);
    /* A seam that would take more than this to close is better left than made a blotch. */
    float most = texel->coverage > 0 ? 1.6F - 0.5F * lsw_minf(texel->coverage, 1) : 2;
    wanted = glms_vec3_minv(glms_vec3_maxv(wanted, glms_vec3_divs(original, most)),
                            glms_vec3_scale(original, most));
    vec3s change = glms_vec3_sub(wanted, *value);
    *value = wanted;
    for (const tap *at = taps; at < taps + count; at++) {
        points[at->point].error = lsw_add_scaled(points[at->point].error, change, -at->weight);
    }
}

/* Moves the texels that have a tap from `first_tap` on. */
static void solve(lsw_canvas *canvas, const equations *system, const vec3s *originals,
                  size_t first_tap, int sweeps)
{
    size_t tap_count = system->taps.count;
    if (first_tap == tap_count) {
        return;
    }
    bool *moving = lsw_alloc(canvas->texels.count, sizeof *moving);
    LSW_LIST(uint32_t) unknowns = {0};
    for (size_t i = first_tap; i < tap_count; i++) {
        uint32_t texel = system->texel_of.items[i];
        if (!moving[texel]) {
            moving[texel] = true;
            LSW_PUSH(&unknowns, texel);
        }
    }
    uint32_t *places = lsw_alloc(tap_count, sizeof *places);
    memcpy(places, system->texel_of.items, tap_count * sizeof *places);
    uint32_t *starts = lsw_bin(places, tap_count, canvas->texels.count);
    tap *taps = lsw_alloc(tap_count, sizeof *taps);
    for (size_t i = 0; i < tap_count; i++) {
        taps[places[i]] = system->taps.items[i];
    }
    for (int sweep = 0; sweep < sweeps; sweep++) {
        for (size_t i = 0; i < unknowns.count; i++) {
            uint32_t texel = unknowns.items[i];
            relax(&canvas->texels.items[texel], originals[texel], &taps[starts[texel]],
                  starts[texel + 1] - starts[texel], system->points.items);
        }
    }
    free(moving);
    free(unknowns.items);
    free(places);
    free(starts);
    free(taps);
}

void lsw_canvas_mend_seams(lsw_canvas *canvas, float texel_size)
{
    equations system = {0};
    for (size_t i = 0; i < canvas->seams.count; i++) {
        add_point(canvas, &canvas->seams.items[i], texel_size, &system);
    }
    if (system.points.count == 0) {
        return;
    }
    vec3s *originals = lsw_alloc(canvas->texels.count, sizeof *originals);
    for (size_t i = 0; i < canvas->texels.count; i++) {
        originals[i] = canvas->texels.items[i].paint.irradiance;
    }
    solve(canvas, &system, originals, 0, SWEEPS);
    size_t first_pair = system.taps.count;
    pair_sides(&system, texel_size);
    solve(canvas, &system, originals, first_pair, PAIR_SWEEPS);
    free(originals);
    free(system.stitches.items);
    free(system.points.items);
    free(system.taps.items);
    free(system.texel_of.items);
}
