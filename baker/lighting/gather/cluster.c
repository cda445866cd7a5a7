/* A texel's light is the sum of its strata and its hemisphere. Their noise is always judged from
 * other texels or from many samples, because a texel that stops when its own few samples look quiet
 * comes out too dark. */

#include "baker/lighting/gather/cluster.h"

#include <string.h>

/* Texels are neighbours within this squared distance, in texels: those at a side or a corner. */
static const float NEIGHBOUR_REACH2 = 2.6F;

/* Noise cannot be seen in light that is this much darker than the region's typical light. */
static const float DARKNESS = 0.02F;

/* A cluster is like the last one if their normals have this cosine, and they are within this many
 * texels. Its guide then keeps about as many of the rays that it has learned from. */
static const float ALIKE_COSINE = 0.8F;
static const float ALIKE_REACH = 20;
static const float REMEMBERED_RAYS = 2500;

/* The guide is brought up to date whenever it has learned from this share more rays. */
static const float GUIDE_STEP = 0.25F;
static const float FEWEST_GUIDE_RAYS = 96;

/* The relative noise of one sample and the rays that it takes, where nothing is known yet. */
static const float UNKNOWN_NOISE = 0.8F;
static const float UNKNOWN_COST = 1.5F;

/* Between texels whose light differs by a step, an edge gives the step's square over this as
 * variance, as for a uniform distribution. */
static const float STEP_VARIANCE_DIVISOR = 12;

static void find_neighbours(lsw_cluster *cluster)
{
    float reach2 = NEIGHBOUR_REACH2 * cluster->texel_size * cluster->texel_size;
    for (uint32_t i = 0; i < cluster->count; i++) {
        lsw_cluster_texel *member = &cluster->members[i];
        member->neighbours = (uint64_t)1 << i;
        for (uint32_t j = 0; j < i; j++) {
            uint64_t near =
                glms_vec3_distance2(member->position, cluster->members[j].position) < reach2;
            member->neighbours |= near << j;
            cluster->members[j].neighbours |= near << i;
        }
    }
}

float lsw_cluster_darkness(const lsw_cluster *cluster, uint32_t group)
{
    const lsw_bounce_cache *cache = cluster->path.cache;
    return (cache != NULL ? DARKNESS * cache->typical[group] : 0) + FLT_MIN;
}

static lsw_tally *tallies_of(const lsw_cluster *cluster, uint32_t member, size_t stratum)
{
    return &cluster->members[member].tallies[stratum * cluster->group_count];
}

static float direct_level(const lsw_cluster *cluster, uint32_t member, uint32_t group)
{
    float level = 0;
    for (size_t s = 0; s < cluster->direct.strata.count; s++) {
        level += lsw_luminance(lsw_tally_mean(&tallies_of(cluster, member, s)[group]));
    }
    return level;
}

static void choose_strata(lsw_cluster *cluster, const lsw_patch *patch, const lsw_receiver *all)
{
    lsw_direct_choose(&cluster->direct, patch, LSW_MAX_CUT, LSW_MAX_OWN_STRATA);
    lsw_direct_choose_pools(&cluster->direct, patch, lsw_budget_pool_cut(cluster->budget));
    lsw_direct_learn(&cluster->direct, all, lsw_budget_learning(cluster->budget, cluster->count));
    size_t each = cluster->direct.strata.count * cluster->group_count;
    LSW_RESERVE(&cluster->tallies, each * cluster->count + 1);
    memset(cluster->tallies.items, 0, each * cluster->count * sizeof(lsw_tally));
    for (uint32_t i = 0; i < cluster->count; i++) {
        cluster->members[i].tallies = &cluster->tallies.items[i * each];
    }
}

/* The least light that hides a group's noise, as the last clusters gathered it. */
static float expected_backdrop(const lsw_cluster *cluster)
{
    const lsw_gather_history *seen = &cluster->history;
    float least = INFINITY;
    for (uint32_t g = 0; g < cluster->group_count; g++) {
        least = lsw_minf(least, lsw_group_backdrop(seen->levels, cluster->group_count, g));
    }
    return least / (seen->texels + 1) + FLT_MIN;
}

static void start_strata(lsw_cluster *cluster)
{
    float backdrop = expected_backdrop(cluster);
    for (size_t s = 0; s < cluster->direct.strata.count; s++) {
        const lsw_stratum *stratum = &cluster->direct.strata.items[s];
        uint32_t count = lsw_budget_first_shadow_rays(cluster->budget, stratum->sharp,
                                                      stratum->bound / backdrop);
        for (uint32_t i = 0; i < cluster->count; i++) {
            lsw_direct_sample(&cluster->direct, s, &cluster->members[i].receiver, count,
                              tallies_of(cluster, i, s));
        }
    }
    lsw_direct_flush(&cluster->direct);
}

static void inherit_from_previous(lsw_cluster *cluster, const lsw_patch *patch)
{
    lsw_gather_history *history = &cluster->history;
    bool alike = glms_vec3_dot(patch->normal, history->patch.normal) > ALIKE_COSINE &&
                 glms_vec3_distance(patch->centre, history->patch.centre) <
                     ALIKE_REACH * cluster->texel_size;
    float kept = alike ? REMEMBERED_RAYS / (REMEMBERED_RAYS + history->rays) : 0;
    lsw_guide_fade(&cluster->guide, kept);
    history->patch = *patch;
    history->rays *= kept;
    history->texels *= kept;
    history->nearness *= kept;
    history->cost *= kept;
    for (uint32_t g = 0; g < cluster->group_count; g++) {
        history->variances[g] *= kept;
        history->levels[g] *= kept;
    }
}

/* The relative noise of one ray: a mean over the light groups, as far as each shows here. */
static float gather_noise(const lsw_cluster *cluster, const float *direct)
{
    const lsw_gather_history *seen = &cluster->history;
    float levels[LSW_MAX_LIGHT_GROUPS];
    for (uint32_t g = 0; g < cluster->group_count; g++) {
        levels[g] = seen->levels[g] / seen->texels + direct[g] + lsw_cluster_darkness(cluster, g);
    }
    float squares = 0;
    float shown = 0;
    for (uint32_t g = 0; g < cluster->group_count; g++) {
        float backdrop = lsw_group_backdrop(levels, cluster->group_count, g);
        float noise = sqrtf(seen->variances[g] / seen->texels) / backdrop;
        squares += noise * noise;
        shown += levels[g] / backdrop * (levels[g] / backdrop);
    }
    return sqrtf(squares / shown);
}

static uint32_t gather_rays_for(const lsw_cluster *cluster, const lsw_cluster_texel *member,
                                const float *direct)
{
    const lsw_gather_history *seen = &cluster->history;
    lsw_gather_outlook outlook = {UNKNOWN_NOISE, UNKNOWN_COST, 0, member->prominence,
                                  cluster->texel_size};
    if (seen->texels > 0) {
        /* A few texels may all have missed a small window. */
        float noise = gather_noise(cluster, direct);
        outlook.noise = noise + lsw_maxf(UNKNOWN_NOISE - noise, 0) / (1 + seen->texels);
        outlook.cost = seen->cost / seen->texels;
        outlook.nearness = seen->nearness / seen->texels;
    }
    return lsw_budget_gather_rays(cluster->budget, outlook);
}

/* Bit-reversed order spreads the first members over the cluster. */
static uint32_t member_for(uint32_t turn)
{
    _Static_assert(LSW_MAX_CLUSTER == 64, "a turn has six bits");
    return (turn & 1) << 5 | (turn & 2) << 3 | (turn & 4) << 1 | (turn & 8) >> 1 |
           (turn & 16) >> 3 | (turn & 32) >> 5;
}

/* `cached` is the light of each group that the cache has at the member. */
static lsw_hemisphere plan_hemisphere(lsw_cluster *cluster, uint32_t index, const float *cached)
{
    lsw_cluster_texel *member = &cluster->members[index];
    lsw_hemisphere hemisphere = {.receiver = &member->receiver, .gathered = &member->gathered};
    float direct[LSW_MAX_LIGHT_GROUPS];
    for (uint32_t g = 0; g < cluster->group_count; g++) {
        direct[g] = direct_level(cluster, index, g);
        hemisphere.levels[g] = lsw_maxf(cached[g], direct[g]);
    }
    hemisphere.ray_count = gather_rays_for(cluster, member, direct);
    return hemisphere;
}

/* Gathers some members together, and adds them to the history. */
static void gather_round(lsw_cluster *cluster, const lsw_hemisphere *round, size_t count)
{
    lsw_hemisphere_work work = {.path = &cluster->path, &cluster->guide, cluster->texel_size};
    for (uint32_t g = 0; g < cluster->group_count; g++) {
        work.darknesses[g] = lsw_cluster_darkness(cluster, g);
    }
    uint64_t traced = cluster->direct.rays->count;
    lsw_hemispheres_gather(&work, round, count);
    lsw_gather_history *seen = &cluster->history;
    float rays = 0;
    for (const lsw_hemisphere *done = round; done < round + count; done++) {
        rays += (float)done->ray_count;
        seen->nearness += done->gathered->nearness;
        for (uint32_t g = 0; g < cluster->group_count; g++) {
            seen->variances[g] += done->gathered->variances[g];
            seen->levels[g] += lsw_luminance(lsw_tally_mean(&done->gathered->tallies[g]));
        }
    }
    seen->rays += rays;
    seen->texels += (float)count;
    seen->cost += (float)count * (float)(cluster->direct.rays->count - traced) / rays;
}

/* A round ends when the guide is due to learn from it, or when it would double the history from
 * which its budgets were judged. */
static void gather_all(lsw_cluster *cluster)
{
    lsw_sample_point points[LSW_MAX_CLUSTER];
    float cached[LSW_MAX_CLUSTER][LSW_MAX_LIGHT_GROUPS];
    for (uint32_t i = 0; i < cluster->count; i++) {
        points[i] = cluster->members[i].receiver.sites[0];
    }
    lsw_gather_path_levels(&cluster->path, points, cluster->count, cached);
    const lsw_gather_history *seen = &cluster->history;
    lsw_hemisphere round[LSW_MAX_CLUSTER];
    size_t count = 0;
    float rays_to_update = FEWEST_GUIDE_RAYS + GUIDE_STEP * seen->rays;
    for (uint32_t turn = 0; turn < LSW_MAX_CLUSTER; turn++) {
        uint32_t i = member_for(turn);
        if (i >= cluster->count) {
            continue;
        }
        lsw_cluster_texel *member = &cluster->members[i];
        if ((member->flags & LSW_TEXEL_BURIED) != 0) {
            /* Nobody sees it, and it takes its neighbours' light if any is near. */
            member->gathered = (lsw_gathered){.tallies[0].count = 1, .nearness = 1};
            continue;
        }
        round[count] = plan_hemisphere(cluster, i, cached[i]);
        rays_to_update -= (float)round[count++].ray_count;
        if (rays_to_update <= 0 || (float)count >= seen->texels) {
            gather_round(cluster, round, count);
            count = 0;
        }
        if (rays_to_update <= 0) {
            lsw_guide_update(&cluster->guide);
            rays_to_update = FEWEST_GUIDE_RAYS + GUIDE_STEP * seen->rays;
        }
    }
    if (count > 0) {
        gather_round(cluster, round, count);
    }
}

/* The noise of a stratum around a member. A lit texel beside a dark one marks a shadow's edge,
 * even if it has slipped between the samples of both. */
static float stratum_deviation(const lsw_cluster_texel *member, const float *means,
                               const float *variances, bool sharp, uint32_t own)
{
    float sum = 0;
    float largest = 0;
    float count = 0;
    for (uint64_t near = member->neighbours; near != 0; near &= near - 1) {
        int other = __builtin_ctzll(near);
        float step = means[other] - means[own];
        float variance = lsw_maxf(variances[other], step * step / STEP_VARIANCE_DIVISOR);
        sum += variance;
        largest = lsw_maxf(largest, variance);
        count += 1;
    }
    return sqrtf(sharp ? largest : sum / count);
}

/* Raises each member's `noises` to that of a stratum's light from one group. */
static void judge_stratum(const lsw_cluster *cluster, size_t stratum, uint32_t group,
                          const float *backdrops, float *noises)
{
    bool sharp = cluster->direct.strata.items[stratum].sharp;
    float means[LSW_MAX_CLUSTER];
    float variances[LSW_MAX_CLUSTER];
    float total = 0;
    for (uint32_t i = 0; i < cluster->count; i++) {
        const lsw_tally *tally = &tallies_of(cluster, i, stratum)[group];
        means[i] = lsw_luminance(lsw_tally_mean(tally));
        variances[i] = lsw_tally_variance(tally);
        total += means[i];
    }
    for (uint32_t i = 0; total > 0 && i < cluster->count; i++) {
        const lsw_cluster_texel *member = &cluster->members[i];
        noises[i] = lsw_maxf(noises[i], stratum_deviation(member, means, variances, sharp, i) *
                                            member->prominence / backdrops[i]);
    }
}

static void refine_strata(lsw_cluster *cluster)
{
    float backdrops[LSW_MAX_LIGHT_GROUPS][LSW_MAX_CLUSTER];
    for (uint32_t i = 0; i < cluster->count; i++) {
        float levels[LSW_MAX_LIGHT_GROUPS];
        for (uint32_t g = 0; g < cluster->group_count; g++) {
            levels[g] = direct_level(cluster, i, g) + lsw_cluster_darkness(cluster, g) +
                        lsw_luminance(lsw_tally_mean(&cluster->members[i].gathered.tallies[g]));
        }
        for (uint32_t g = 0; g < cluster->group_count; g++) {
            backdrops[g][i] = lsw_group_backdrop(levels, cluster->group_count, g);
        }
    }
    for (size_t s = 0; s < cluster->direct.strata.count; s++) {
        float noises[LSW_MAX_CLUSTER] = {0};
        for (uint32_t g = 0; g < cluster->group_count; g++) {
            judge_stratum(cluster, s, g, backdrops[g], noises);
        }
        bool sharp = cluster->direct.strata.items[s].sharp;
        for (uint32_t i = 0; i < cluster->count; i++) {
            lsw_cluster_texel *member = &cluster->members[i];
            lsw_tally *tallies = tallies_of(cluster, i, s);
            uint32_t wanted =
                noises[i] > 0 ? lsw_budget_shadow_rays(cluster->budget, sharp, noises[i]) : 0;
            if (wanted > tallies->count && (member->flags & LSW_TEXEL_BURIED) == 0) {
                lsw_direct_sample(&cluster->direct, s, &member->receiver, wanted - tallies->count,
                                  tallies);
            }
        }
    }
    lsw_direct_flush(&cluster->direct);
}

void lsw_cluster_light(lsw_cluster *cluster)
{
    lsw_receiver all = {.sites = cluster->sites,
                        .site_count = cluster->count * lsw_budget_sites(cluster->budget),
                        .seed = cluster->members->receiver.seed};
    lsw_patch patch = lsw_patch_around(all.sites, all.site_count);
    choose_strata(cluster, &patch, &all);
    find_neighbours(cluster);
    inherit_from_previous(cluster, &patch);
    start_strata(cluster);
    gather_all(cluster);
    refine_strata(cluster);
}
