/* Least squares on relative errors, by Gauss-Seidel, which lets each step keep a texel within
 * bounds: a shadow's edge across a seam must not ring. */

#include "agent/lighting/finish/seams.h"

#include "common/bin.h"

enum {
    SWEEPS = 40
};

typedef struct tap {
    uint32_t point;
    float weight;
} tap;

typedef struct constraint {
    vec3s error; /* the target less the lookup */
    float weight;
} constraint;

typedef struct equations {
    LSW_LIST(constraint) points;
    LSW_LIST(tap) taps;
    LSW_LIST(uint32_t) texel_of;
} equations;

static void add_point(const lsw_canvas *canvas, const lsw_seam_point *point, equations *system)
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
        if (texels[k] == LSW_NONE) {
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
    LSW_PUSH(&system->points, (constraint){glms_vec3_sub(point->target, lookup), 1 / level});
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
    wanted = glms_vec3_minv(glms_vec3_maxv(wanted, glms_vec3_scale(original, 0.25F)),
                            glms_vec3_scale(original, 4));
    vec3s change = glms_vec3_sub(wanted, *value);
    *value = wanted;
    for (const tap *at = taps; at < taps + count; at++) {
        points[at->point].error = lsw_add_scaled(points[at->point].error, change, -at->weight);
    }
}

void lsw_canvas_mend_seams(lsw_canvas *canvas)
{
    equations system = {0};
    for (size_t i = 0; i < canvas->seams.count; i++) {
        add_point(canvas, &canvas->seams.items[i], &system);
    }
    if (system.points.count == 0) {
        return;
    }
    uint32_t *starts = lsw_bin(system.texel_of.items, system.taps.count, canvas->texels.count);
    tap *taps = lsw_alloc(system.taps.count, sizeof *taps);
    for (size_t i = 0; i < system.taps.count; i++) {
        taps[system.texel_of.items[i]] = system.taps.items[i];
    }
    typedef struct unknown {
        uint32_t texel;
        vec3s original;
    } unknown;
    LSW_LIST(unknown) unknowns = {0};
    for (uint32_t i = 0; i < canvas->texels.count; i++) {
        if (starts[i + 1] > starts[i]) {
            LSW_PUSH(&unknowns, (unknown){i, canvas->texels.items[i].paint.irradiance});
        }
    }
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        for (size_t i = 0; i < unknowns.count; i++) {
            uint32_t texel = unknowns.items[i].texel;
            relax(&canvas->texels.items[texel], unknowns.items[i].original, &taps[starts[texel]],
                  starts[texel + 1] - starts[texel], system.points.items);
        }
    }
    free(unknowns.items);
    free(taps);
    free(starts);
    free(system.points.items);
    free(system.taps.items);
    free(system.texel_of.items);
}
