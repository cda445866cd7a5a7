#ifndef LSW_BAKER_LIGHTING_GATHER_BUDGET_H
#define LSW_BAKER_LIGHTING_GATHER_BUDGET_H

/* How many rays each part of a texel's light gets. Budgets change a bake's noise and time, never
 * its mean. They follow Neyman's rule: samples in proportion to the noise of one sample, relative
 * to the texel's whole light, and over the root of its cost. */

#include <stdbool.h>
#include <stdint.h>

typedef struct lsw_budget {
    uint32_t samples;
    bool filtered; /* the results will be denoised */
} lsw_budget;

/** The sample points in a texel: a power of two. */
uint32_t lsw_budget_sites(lsw_budget budget);

/** The most nodes in a cluster's cut through the pools. */
uint32_t lsw_budget_pool_cut(lsw_budget budget);

/** For a cluster of so many texels, the rays that learn which of many lights it sees. */
uint32_t lsw_budget_learning(lsw_budget budget, uint32_t texel_count);

/** The shadow rays that a stratum gets before its noise is known, and in all once it is. `share` is
 * the most that it may bring, against the other light. */
uint32_t lsw_budget_first_shadow_rays(lsw_budget budget, bool sharp, float share);
uint32_t lsw_budget_shadow_rays(lsw_budget budget, bool sharp, float noise);

/** What is expected of a texel's hemisphere before it is gathered. */
typedef struct lsw_gather_outlook {
    float noise;      /* of one sample */
    float cost;       /* the rays that one sample takes, those of its path included */
    float nearness;   /* how close what it sees is */
    float prominence; /* how much the texel's noise shows */
    float texel_size;
} lsw_gather_outlook;

uint32_t lsw_budget_gather_rays(lsw_budget budget, lsw_gather_outlook outlook);

#endif
