/* The numbers here gave the least error for the time on rooms and levels; docs/lighting.md has the
 * method. */

#include "baker/lighting/gather/budget.h"

#include "baker/lighting/lights/tree.h"
#include "baker/lighting/texels/clusters.h"
#include "common/memory.h"

/* A budget, as a share of the job's samples, is the relative noise of one sample times a gain. */
static const float GATHER_GAIN = 1.6F;

/* What differs when the results will be denoised. */
typedef struct budget_rules {
    float soft_gain, sharp_gain; /* the filter leaves hard shadows as they are */
    float least_gather;          /* of the job's samples, so that one stray ray does not show */
    bool by_nearness;            /* see nearness_share */
    /* Shadows need be found no more finely than the noise beside them, which the filter halves. */
    uint32_t fineness;
} budget_rules;

static const budget_rules RULES[2] = {
    [false] = {.soft_gain = 1.5F, .sharp_gain = 1.5F, .least_gather = 0.25F, .fineness = 1},
    [true] = {.soft_gain = 2.5F,
              .sharp_gain = 6,
              .least_gather = 0.125F,
              .by_nearness = true,
              .fineness = 2},
};

/* Shares of the job's samples. */
static const float MOST_GATHER = 2;
static const float MOST_SHADOW = 4;
/* Shares of the fineness. */
static const float FIRST_SHARP = 1.0F / 64;
static const float FIRST_SOFT = 1.0F / 16;
static const float LEARNING = 1.0F / 32; /* for each texel */

/* Rays: a texel needs two to judge its own noise, and a cut of lights only so many to be known. */
static const float FEWEST_RAYS = 2;
static const float MOST_LEARNING_RAYS = 96;

/* Nodes. A cut that is finer than a cluster's rays costs more than it tells. */
static const float COARSEST_CUT = 16;

/* A stratum with less than this share of the light starts with fewer rays. */
static const float FAINT = 0.5F;

static const float NEAR_SHARE = 10;    /* for each unit of nearness */
static const float CRACK_SHARE = 0.5F; /* its cluster may hold texels in plain sight */

/* Metres. Nearness is judged as if no texel were larger, or a whole room would pass for a crack. */
static const float COARSEST_TEXEL = 0.25F;

static uint32_t rays_for(uint32_t samples, float share, float fewest)
{
    return (uint32_t)lsw_maxf(ceilf((float)samples * share), fewest);
}

static uint32_t fineness(lsw_budget budget)
{
    return RULES[budget.filtered].fineness * budget.samples;
}

static uint32_t power_of_two_from(uint32_t count)
{
    return count > 1 ? 1U << (32 - __builtin_clz(count - 1)) : 1;
}

/* Sites resolve a hard shadow within a texel. */
uint32_t lsw_budget_sites(lsw_budget budget)
{
    uint32_t samples = fineness(budget);
    return samples >= 256  ? LSW_MAX_SITES
           : samples >= 64 ? 32
           : samples >= 32 ? 16
           : samples >= 16 ? 8
                           : 4;
}

uint32_t lsw_budget_pool_cut(lsw_budget budget)
{
    return LSW_MIN(rays_for(fineness(budget), 1, COARSEST_CUT), LSW_MAX_CUT);
}

uint32_t lsw_budget_learning(lsw_budget budget, uint32_t texel_count)
{
    return (uint32_t)lsw_minf((float)fineness(budget) * (float)texel_count * LEARNING,
                              MOST_LEARNING_RAYS);
}

/* A sharp light takes one ray to a site, and sites are even only in powers of two. */
static uint32_t fitted_to_sites(lsw_budget budget, uint32_t rays)
{
    return LSW_MIN(power_of_two_from(rays), lsw_budget_sites(budget));
}

uint32_t lsw_budget_first_shadow_rays(lsw_budget budget, bool sharp, float share)
{
    if (sharp) {
        return fitted_to_sites(budget, rays_for(fineness(budget), FIRST_SHARP, 1));
    }
    uint32_t rays = rays_for(fineness(budget), FIRST_SOFT, FEWEST_RAYS);
    return rays_for(rays, lsw_minf(share / FAINT, 1), 1);
}

uint32_t lsw_budget_shadow_rays(lsw_budget budget, bool sharp, float noise)
{
    const budget_rules *rules = &RULES[budget.filtered];
    float share = lsw_minf((sharp ? rules->sharp_gain : rules->soft_gain) * noise, MOST_SHADOW);
    uint32_t rays = rays_for(budget.samples, share, 0);
    return sharp ? fitted_to_sites(budget, rays) : rays;
}

/* In the open the filter pools many texels, and near other surfaces it cannot. But the more
 * enclosed a texel is, the fewer places it is seen from. So the corner of a room gets nearly twice
 * the rays of open ground, and a crack half. */
static float nearness_share(float nearness, float texel_size)
{
    float scaled = nearness * lsw_minf(COARSEST_TEXEL / texel_size, 1);
    nearness = scaled / (scaled + 1 - nearness + FLT_MIN);
    return lsw_maxf((1 + NEAR_SHARE * nearness) * (1 - nearness) * (1 - nearness), CRACK_SHARE);
}

uint32_t lsw_budget_gather_rays(lsw_budget budget, lsw_gather_outlook outlook)
{
    const budget_rules *rules = &RULES[budget.filtered];
    /* The noise is an estimate itself, so the budget follows it only three quarters of the way. */
    float root = sqrtf(GATHER_GAIN * outlook.noise);
    float share = outlook.prominence * root * sqrtf(root / outlook.cost) *
                  (rules->by_nearness ? nearness_share(outlook.nearness, outlook.texel_size) : 1);
    return rays_for(budget.samples, lsw_clampf(share, rules->least_gather, MOST_GATHER),
                    FEWEST_RAYS);
}
