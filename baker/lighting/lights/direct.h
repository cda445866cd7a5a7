#ifndef LSW_BAKER_LIGHTING_LIGHTS_DIRECT_H
#define LSW_BAKER_LIGHTING_LIGHTS_DIRECT_H

/* Light by shadow rays. For a patch of surface it falls into strata: each sun, each of the few
 * strongest lamps, the sky's peaks, all other lamps and emitters together, and the pools. Every
 * stratum has its own budget, so a hard shadow costs rays only along its edge. */

#include "baker/lighting/lights/pools.h"
#include "baker/lighting/trace/debug_paths.h"
#include "baker/lighting/trace/sample_point.h"
#include "baker/lighting/trace/sampling.h"

typedef struct lsw_stratum {
    enum {
        LSW_STRATUM_LIGHT,
        LSW_STRATUM_SKY,
        LSW_STRATUM_OTHERS,
        LSW_STRATUM_POOLS,
    } kind;
    uint32_t light;
    bool sharp;  /* one ray settles it for a site */
    float bound; /* roughly the most lux that it brings; INFINITY if that is not known */
} lsw_stratum;

/** Sums over samples of one light group's irradiance. Whatever takes `tallies` takes one for each
 * group. */
typedef struct lsw_tally {
    vec3s sum;
    vec3s direction;           /* weighted by luminance */
    float squares;             /* of luminance */
    float peak, peak_distance; /* the luminance of the brightest, and how far it came */
    uint32_t count;
} lsw_tally;

static inline void lsw_tally_add(lsw_tally *tally, vec3s value, vec3s toward, float distance)
{
    float luminance = lsw_luminance(value);
    tally->sum = glms_vec3_add(tally->sum, value);
    tally->direction = lsw_add_scaled(tally->direction, toward, luminance);
    tally->squares += luminance * luminance;
    tally->peak_distance = luminance > tally->peak ? distance : tally->peak_distance;
    tally->peak = lsw_maxf(tally->peak, luminance);
}

static inline vec3s lsw_tally_mean(const lsw_tally *tally)
{
    return glms_vec3_scale(tally->sum, 1 / (float)LSW_MAX(tally->count, 1));
}

/** Of one sample's luminance. */
static inline float lsw_tally_variance(const lsw_tally *tally)
{
    float sum = lsw_luminance(tally->sum);
    float count = (float)tally->count;
    return count > 1 ? lsw_maxf(tally->squares - sum / count * sum, 0) / (count - 1) : 0;
}

/** What light is averaged over: a texel, or a cell of the cache. */
typedef struct lsw_receiver {
    lsw_sample_point *sites; /* any first few are spread evenly */
    uint32_t site_count;
    uint64_t seed;
    lsw_debug_paths *trail; /* NULL but for the debug texel */
    /* Texels that will be filtered together share a pattern, which their places shift. */
    struct {
        uint64_t seed; /* 0 for none */
        uint32_t x, y;
    } shared;
} lsw_receiver;

/** The shift for one of the receiver's patterns. */
static inline lsw_shift lsw_receiver_shift(const lsw_receiver *receiver, uint64_t pattern)
{
    uint64_t seed = receiver->shared.seed != 0 ? receiver->shared.seed : receiver->seed;
    return lsw_interleave(lsw_random_shift(seed + pattern), receiver->shared.x, receiver->shared.y);
}

/** How light counts at a point along a path. */
typedef struct lsw_light_weight {
    vec3s factor;
    float pooled;         /* a further factor on pools and pooled luminaires */
    uint32_t reflections; /* light that was reflected more often counts for nothing */
    /* Light that was reflected n times goes to the tallies n steps on from the given ones. */
    uint32_t tally_step;
} lsw_light_weight;

/** A cut through a tree, ready for picking from. */
typedef struct lsw_light_picker {
    lsw_light_cut cut;
    float sums[LSW_MAX_CUT + 1];
} lsw_light_picker;

enum {
    LSW_MAX_OWN_STRATA = 8,
    LSW_SHADOW_QUEUE = 64,
};

/** One thread's strata and waiting shadow rays. */
typedef struct lsw_direct {
    const lsw_lights *lights;
    const lsw_pools *pools; /* or NULL */
    lsw_rays *rays;
    bool *reached; /* NULL, or set for each light of the world whose light arrived */
    LSW_LIST(lsw_stratum) strata;
    lsw_light_picker others, pool_picker;
    size_t waiting;
    lsw_ray queue[LSW_SHADOW_QUEUE];
    struct lsw_claim {
        vec3s value;
        lsw_tally *tally;
        lsw_debug_paths *trail;
        uint32_t light;
        lsw_source_kind kind;
    } claims[LSW_SHADOW_QUEUE];
    /* Samples of pools, which wait for their virtual lights to arrive from memory. */
    size_t fetching;
    struct lsw_pool_draw {
        uint32_t pool;
        float probability, random;
        lsw_sample_point *site;
        lsw_light_weight weight;
        lsw_tally *tallies;
        lsw_debug_paths *trail;
    } draws[LSW_SHADOW_QUEUE];
} lsw_direct;

static inline uint32_t lsw_direct_group_count(const lsw_direct *direct)
{
    return lsw_group_count(&direct->rays->geometry->world);
}

/** Replaces the strata with those of real lights, giving at most `own_limit` lamps their own. */
void lsw_direct_choose(lsw_direct *direct, const lsw_patch *patch, uint32_t cut_limit,
                       uint32_t own_limit);

/** Adds a last stratum for the pools, if any can light the patch. */
void lsw_direct_choose_pools(lsw_direct *direct, const lsw_patch *patch, uint32_t cut_limit);

/** The trees know nothing of walls. This spends about `count` rays on each stratum of many lights,
 * to find which of them the receiver sees, and then samples the others less. */
void lsw_direct_learn(lsw_direct *direct, const lsw_receiver *receiver, uint32_t count);

/** Continues a stratum's sequence by `count` samples; the sites must last until the next flush,
 * after which `tallies` are whole. */
void lsw_direct_sample(lsw_direct *direct, size_t stratum, const lsw_receiver *receiver,
                       uint32_t count, lsw_tally *tallies);

/** The same for samples `first` up to `end` at a point of a path. It leaves the counts alone. */
void lsw_direct_sample_weighted(lsw_direct *direct, size_t stratum, const lsw_receiver *receiver,
                                uint32_t first, uint32_t end, const lsw_light_weight *weight,
                                lsw_tally *tallies);
void lsw_direct_flush(lsw_direct *direct);
void lsw_direct_free(lsw_direct *direct);

/** The patch that holds some sites. */
lsw_patch lsw_patch_around(const lsw_sample_point *sites, size_t count);

#endif
