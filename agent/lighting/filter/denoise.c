/* Light from lamps without size has no noise and is left alone, so hard shadows stay as they are.
 * Each noisy signal is fitted twice: narrowly, for a pilot that shows where real edges lie, then
 * widely, among those neighbours whose pilots agree within their noise. A texel's result depends on
 * the points around it alone, so both sides of a seam compute the same. */

#include "agent/lighting/filter/denoise.h"

#include "agent/lighting/filter/cloud.h"
#include "agent/lighting/filter/fit.h"
#include "agent/lighting/tune.h"

/* In texels. Together they stay within LSW_FILTER_REACH. */
#define PILOT_RADIUS TUNE(PR, 2)
#define WIDE_RADIUS TUNE(WR, 4.5)
static const float SEAM_RADIUS = 1.7F;

typedef struct estimate {
    enum {
        UNTOUCHED,
        PILOTED,
        FINISHED
    } stage;
    float pilots[LSW_SIGNAL_COUNT];
    float pilot_variances[LSW_SIGNAL_COUNT];
    vec3s total;
} estimate;

/* Each stage has its own, since one stage calls the one before. */
typedef struct scratch {
    lsw_neighbours neighbours;
    LSW_LIST(lsw_fit_sample) samples;
} scratch;

typedef struct denoising {
    lsw_cloud cloud;
    estimate *estimates;
    scratch pilot, wide, seam;
} denoising;

static void find_neighbours(const denoising *state, const lsw_cloud_point *centre, float radius,
                            scratch *space)
{
    lsw_cloud_around(&state->cloud, centre, radius, &space->neighbours);
    space->samples.items = lsw_grow(space->samples.items, &space->samples.capacity,
                                    space->neighbours.count, sizeof(lsw_fit_sample));
}

static lsw_fit_sample sample_of(const lsw_neighbour *neighbour, float radius, float feature)
{
    float falloff = lsw_maxf(1 - glms_vec2_norm2(neighbour->offset) / (radius * radius), 0);
    return (lsw_fit_sample){{neighbour->offset.x, neighbour->offset.y, feature},
                            neighbour->weight * falloff * falloff};
}

/* Near 1 for a difference that noise explains, and exactly 0 for one that it cannot. */
static float agreement(float difference, float variance, float tolerance)
{
    float allowed = tolerance * tolerance * variance;
    if (difference * difference >= allowed) {
        return difference == 0 ? 1 : 0;
    }
    float rest = 1 - difference * difference / allowed;
    return rest * rest;
}

static void pilot_signal(denoising *state, uint32_t index, lsw_signal signal)
{
    const lsw_cloud_point *points = state->cloud.points.items;
    const lsw_texel_guide *own = &points[index].guide;
    const lsw_neighbours *near = &state->pilot.neighbours;
    lsw_fit_sample *samples = state->pilot.samples.items;
    estimate *out = &state->estimates[index];
    float luminance = lsw_luminance(own->signals[signal]);
    float variance = 0;
    float total = 0;
    for (size_t i = 0; i < near->count; i++) {
        samples[i] = sample_of(&near->items[i], PILOT_RADIUS, 0);
        variance += samples[i].weight * points[near->items[i].point].guide.variances[signal];
        total += samples[i].weight;
    }
    variance = total > 0 ? variance / total : 0;
    for (size_t i = 0; i < near->count; i++) {
        const lsw_texel_guide *other = &points[near->items[i].point].guide;
        samples[i].weight *=
            agreement(lsw_luminance(other->signals[signal]) - luminance, 2 * variance, TUNE(PT, 5));
    }
    out->pilots[signal] = luminance;
    out->pilot_variances[signal] = variance;
    if (variance > 0 && lsw_fit_shares(samples, near->count, (const float[]){0.2F, 0.2F, 1})) {
        out->pilots[signal] = out->pilot_variances[signal] = 0;
        for (size_t i = 0; i < near->count; i++) {
            const lsw_texel_guide *other = &points[near->items[i].point].guide;
            out->pilots[signal] += samples[i].weight * lsw_luminance(other->signals[signal]);
            out->pilot_variances[signal] += samples[i].weight * samples[i].weight * variance;
        }
    }
}

static const estimate *piloted(denoising *state, uint32_t index)
{
    estimate *out = &state->estimates[index];
    if (out->stage == UNTOUCHED) {
        find_neighbours(state, &state->cloud.points.items[index], PILOT_RADIUS, &state->pilot);
        for (lsw_signal signal = 0; signal < LSW_SIGNAL_COUNT; signal++) {
            pilot_signal(state, index, signal);
        }
        out->stage = PILOTED;
    }
    return out;
}

static vec3s filter_signal(denoising *state, uint32_t index, lsw_signal signal)
{
    const lsw_cloud_point *points = state->cloud.points.items;
    const lsw_texel_guide *own = &points[index].guide;
    const estimate *centre = piloted(state, index);
    const lsw_neighbours *near = &state->wide.neighbours;
    lsw_fit_sample *samples = state->wide.samples.items;
    if (centre->pilot_variances[signal] <= 0) {
        return own->signals[signal];
    }
    for (size_t i = 0; i < near->count; i++) {
        uint32_t point = near->items[i].point;
        const estimate *other = piloted(state, point);
        float nearer =
            signal == LSW_SIGNAL_GATHERED ? points[point].guide.nearness - own->nearness : 0;
        samples[i] = sample_of(&near->items[i], WIDE_RADIUS, nearer);
        samples[i].weight *= agreement(
            other->pilots[signal] - centre->pilots[signal],
            other->pilot_variances[signal] + centre->pilot_variances[signal], TUNE(WT, 4));
    }
    if (!lsw_fit_shares(samples, near->count,
                        (const float[]){TUNE(RIDGE, 0.2), TUNE(RIDGE, 0.2), TUNE(NRIDGE, 0.001)})) {
        return own->signals[signal];
    }
    vec3s sum = lsw_grey(0);
    for (size_t i = 0; i < near->count; i++) {
        sum = lsw_add_scaled(sum, points[near->items[i].point].guide.signals[signal],
                             samples[i].weight);
    }
    return glms_vec3_maxv(sum, lsw_grey(0));
}

static vec3s denoised(denoising *state, uint32_t index)
{
    estimate *out = &state->estimates[index];
    if (out->stage != FINISHED) {
        const lsw_cloud_point *point = &state->cloud.points.items[index];
        find_neighbours(state, point, WIDE_RADIUS, &state->wide);
        out->total = point->exact;
        for (lsw_signal signal = 0; signal < LSW_SIGNAL_COUNT; signal++) {
            out->total = glms_vec3_add(out->total, filter_signal(state, index, signal));
        }
        out->stage = FINISHED;
    }
    return out->total;
}

/* Negative if no texel is near enough to say. */
static vec3s seam_target(denoising *state, const lsw_seam_point *seam)
{
    lsw_cloud_point centre = {.guide = {.position = seam->position, .normal = seam->normal},
                              .frame = lsw_frame_around(seam->normal),
                              .size = state->cloud.size};
    for (size_t i = 0; i < LSW_HORIZONS; i++) {
        centre.guide.horizons[i] = UINT8_MAX;
    }
    /* Where densities differ, both sides take the coarser one's radius. */
    find_neighbours(state, &centre, 2 * SEAM_RADIUS, &state->seam);
    const lsw_neighbours *near = &state->seam.neighbours;
    for (size_t i = 0; i < near->count; i++) {
        const lsw_cloud_point *other = &state->cloud.points.items[near->items[i].point];
        if (glms_vec3_distance(other->guide.position, seam->position) < other->size) {
            centre.size = lsw_maxf(centre.size, other->size);
        }
    }
    find_neighbours(state, &centre, SEAM_RADIUS, &state->seam);
    lsw_fit_sample *samples = state->seam.samples.items;
    for (size_t i = 0; i < near->count; i++) {
        samples[i] = sample_of(&near->items[i], SEAM_RADIUS, 0);
        samples[i].weight *= samples[i].weight;
    }
    if (!lsw_fit_shares(samples, near->count, (const float[]){0.05F, 0.05F, 1})) {
        return lsw_grey(-1);
    }
    vec3s sum = lsw_grey(0);
    for (size_t i = 0; i < near->count; i++) {
        sum = lsw_add_scaled(sum, denoised(state, near->items[i].point), samples[i].weight);
    }
    return glms_vec3_maxv(sum, lsw_grey(0));
}

static void free_scratch(scratch *space)
{
    free(space->neighbours.items);
    free(space->samples.items);
}

/* Returns the texels' totals, since other sheets still need this one as it is. */
static vec3s *denoise_sheet(lsw_sheets *sheets, const lsw_box *bounds, size_t own)
{
    lsw_sheet *sheet = &sheets->items[own];
    denoising state = {0};
    lsw_cloud_make(sheets, bounds, own, &state.cloud);
    state.estimates = lsw_alloc(state.cloud.points.count, sizeof *state.estimates);
    vec3s *totals = lsw_alloc(sheet->guides.count, sizeof *totals);
    for (uint32_t i = 0; i < sheet->guides.count; i++) {
        totals[i] = denoised(&state, i);
    }
    for (size_t i = 0; i < sheet->seams.count; i++) {
        sheet->seams.items[i].target = seam_target(&state, &sheet->seams.items[i]);
    }
    free_scratch(&state.pilot);
    free_scratch(&state.wide);
    free_scratch(&state.seam);
    free(state.estimates);
    lsw_cloud_free(&state.cloud);
    return totals;
}

void lsw_denoise_sheets(lsw_sheets *sheets, size_t own_count, bool keep_unfiltered)
{
    lsw_box *bounds = lsw_alloc(sheets->count, sizeof *bounds);
    for (size_t i = 0; i < sheets->count; i++) {
        bounds[i] = lsw_sheet_bounds(&sheets->items[i]);
    }
    vec3s **totals = lsw_alloc(own_count, sizeof(vec3s *));
    for (size_t own = 0; own < own_count; own++) {
        totals[own] = denoise_sheet(sheets, bounds, own);
    }
    for (size_t own = 0; own < own_count; own++) {
        lsw_sheet *sheet = &sheets->items[own];
        for (size_t i = 0; i < sheet->guides.count; i++) {
            vec3s *irradiance = &sheet->texels.items[i].irradiance;
            const vec3s *signals = sheet->guides.items[i].signals;
            if (keep_unfiltered) {
                LSW_PUSH(&sheet->unfiltered,
                         glms_vec3_add(*irradiance, glms_vec3_add(signals[0], signals[1])));
            }
            *irradiance = totals[own][i];
        }
        sheet->guides.count = 0;
        free(totals[own]);
    }
    free(totals);
    free(bounds);
}
