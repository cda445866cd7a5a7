#include "baker/lighting/lights/direct.h"

#include "baker/scene/light.h"

/* A lamp gets a stratum of its own from this share of all lamps' unshadowed light. */
static const float OWN_SHARE = 0.02F;

/* This share of the picks from a cut is spread evenly. Otherwise a floodlight behind a wall takes
 * nearly all, and the rare pick of the room's own bulb is a firefly. */
static const float EVEN_SHARE = 0.1F;

/* Before any ray, a node of a cut counts as if this share of a ray had reached it. A node that is
 * seen only through a doorway may be missed by all, and must still be sampled. */
static const float PRIOR_RAYS = 0.05F;

enum {
    LEARNING_ROUNDS = 2 /* the second spends its rays on what the first left in doubt */
};

lsw_patch lsw_patch_around(const lsw_sample_point *sites, size_t count)
{
    lsw_box box = lsw_box_empty();
    vec3s normals = lsw_grey(0);
    for (size_t i = 0; i < count; i++) {
        lsw_box_add(&box, sites[i].position);
        normals = glms_vec3_add(normals, sites[i].normal);
    }
    lsw_patch patch = {.centre = glms_vec3_center(box.low, box.high),
                       .normal = lsw_direction_of(normals, sites[0].normal),
                       .radius = glms_vec3_distance(box.low, box.high) / 2,
                       .cos_spread = 1};
    for (size_t i = 0; i < count; i++) {
        patch.cos_spread = lsw_minf(patch.cos_spread, glms_vec3_dot(sites[i].normal, patch.normal));
    }
    patch.sin_spread = sqrtf(lsw_maxf(1 - patch.cos_spread * patch.cos_spread, 0));
    return patch;
}

static void add_light(lsw_direct *direct, uint32_t light)
{
    bool sharp = lsw_light_is_sharp(&direct->rays->geometry->world.lights[light]);
    LSW_PUSH(&direct->strata, (lsw_stratum){LSW_STRATUM_LIGHT, light, sharp, INFINITY});
}

/* Moves the strongest single lamp of the others into a stratum, if it is strong enough. */
static bool promote_strongest(lsw_direct *direct, float least)
{
    const lsw_light_node *nodes = direct->lights->tree.nodes;
    lsw_light_cut *cut = &direct->others.cut;
    uint32_t best = LSW_NONE;
    for (uint32_t i = 0; i < cut->count; i++) {
        const lsw_light_node *node = &nodes[cut->nodes[i]];
        if (node->count == 1 && node->item < direct->rays->geometry->world.light_count &&
            cut->importances[i] >= least) {
            least = cut->importances[i];
            best = i;
        }
    }
    if (best == LSW_NONE) {
        return false;
    }
    add_light(direct, nodes[cut->nodes[best]].item);
    cut->count--;
    cut->nodes[best] = cut->nodes[cut->count];
    cut->importances[best] = cut->importances[cut->count];
    return true;
}

static float sum_importances(lsw_light_picker *picker)
{
    picker->sums[0] = 0;
    for (uint32_t i = 0; i < picker->cut.count; i++) {
        picker->sums[i + 1] = picker->sums[i] + picker->cut.importances[i];
    }
    return picker->sums[picker->cut.count];
}

void lsw_direct_choose(lsw_direct *direct, const lsw_patch *patch, uint32_t cut_limit,
                       uint32_t own_limit)
{
    const lsw_lights *lights = direct->lights;
    direct->strata.count = 0;
    for (size_t i = 0; i < lights->suns.count; i++) {
        add_light(direct, lights->suns.items[i]);
    }
    if (lights->sky.peak_count > 0) {
        LSW_PUSH(&direct->strata, (lsw_stratum){.kind = LSW_STRATUM_SKY, .bound = INFINITY});
    }
    lsw_light_picker *others = &direct->others;
    lsw_light_tree_cut(&lights->tree, patch, cut_limit, &others->cut);
    /* If all fit, none is left to chance. */
    float least = others->cut.count <= own_limit ? 0 : OWN_SHARE * sum_importances(others);
    for (uint32_t own = 0; own < own_limit && promote_strongest(direct, least); own++) {
    }
    float even = EVEN_SHARE * sum_importances(others) / (float)LSW_MAX(others->cut.count, 1);
    for (uint32_t i = 0; i < others->cut.count; i++) {
        others->cut.importances[i] += even;
    }
    float bound = sum_importances(others);
    if (bound > 0) {
        LSW_PUSH(&direct->strata, (lsw_stratum){.kind = LSW_STRATUM_OTHERS, .bound = bound});
    }
}

void lsw_direct_choose_pools(lsw_direct *direct, const lsw_patch *patch, uint32_t cut_limit)
{
    if (direct->pools != NULL) {
        lsw_light_tree_cut(&direct->pools->tree, patch, cut_limit, &direct->pool_picker.cut);
        float bound = sum_importances(&direct->pool_picker);
        if (bound > 0) {
            LSW_PUSH(&direct->strata, (lsw_stratum){.kind = LSW_STRATUM_POOLS, .bound = bound});
        }
    }
}

/* A sample of a stratum, and where it came from. */
typedef struct drawn_light {
    lsw_light_sample sample;
    lsw_source_kind kind;
    uint32_t luminaire; /* or LSW_NONE, for a pool */
    uint32_t group;
    uint32_t reflections;
    uint32_t entry; /* of the cut */
} drawn_light;

static uint32_t pick_item(const lsw_light_tree *tree, const lsw_light_picker *picker, float random,
                          float *probability, uint32_t *entry)
{
    const lsw_light_cut *cut = &picker->cut;
    *entry = lsw_pick(picker->sums, cut->count, &random);
    *probability = cut->importances[*entry] / picker->sums[cut->count];
    return lsw_light_tree_pick(tree, cut->nodes[*entry], random, probability);
}

static bool draw_item(const lsw_direct *direct, uint32_t item, const lsw_sample_point *site,
                      vec2s random, drawn_light *drawn)
{
    const lsw_geometry *geometry = direct->rays->geometry;
    if (item < geometry->world.light_count) {
        drawn->kind = LSW_SOURCE_LIGHT;
        drawn->luminaire = item;
        drawn->group = geometry->world.lights[item].group;
        return lsw_lamp_sample(geometry, &geometry->world.lights[item], site->position,
                               site->normal, random, &drawn->sample);
    }
    const lsw_emitters *emitters = &direct->lights->emitters;
    uint32_t emitter = item - geometry->world.light_count;
    drawn->kind = LSW_SOURCE_EMITTERS;
    drawn->luminaire =
        lsw_range_luminaire(geometry, geometry->span_of[emitters->parts.items[emitter].triangle]);
    drawn->group = lsw_luminaire_group(geometry, drawn->luminaire);
    return lsw_emitter_sample(geometry, emitters, emitter, site->position, site->normal, random,
                              &drawn->sample);
}

static bool draw_sky(const lsw_direct *direct, const lsw_sample_point *site, vec3s random,
                     drawn_light *drawn)
{
    lsw_light_sample *sample = &drawn->sample;
    vec3s radiance = lsw_sky_sample_peaks(&direct->lights->sky, random, &sample->toward);
    float cosine = glms_vec3_dot(site->normal, sample->toward);
    sample->distance = INFINITY;
    sample->value = glms_vec3_scale(radiance, cosine);
    drawn->kind = LSW_SOURCE_SKY;
    drawn->luminaire = lsw_sky_luminaire(direct->rays->geometry);
    drawn->group = direct->rays->geometry->world.sky.group;
    return cosine > 0;
}

static bool draw_from_pool(const lsw_direct *direct, uint32_t pool, const lsw_sample_point *site,
                           float random, drawn_light *drawn)
{
    const lsw_virtual_light *light =
        lsw_pool_sample(direct->pools, pool, site->position, site->normal, random, &drawn->sample);
    drawn->kind = LSW_SOURCE_BOUNCE;
    drawn->luminaire = LSW_NONE;
    drawn->reflections = light != NULL ? light->reflections : 0;
    drawn->group = light != NULL ? light->group : 0;
    return light != NULL;
}

static inline bool draw(const lsw_direct *direct, const lsw_stratum *stratum,
                        const lsw_sample_point *site, vec3s random, drawn_light *drawn)
{
    vec2s square = lsw_vec2(random.y, random.z);
    float probability = 1;
    bool found = false;
    drawn->reflections = 0;
    if (stratum->kind == LSW_STRATUM_LIGHT) {
        return draw_item(direct, stratum->light, site, square, drawn);
    }
    if (stratum->kind == LSW_STRATUM_SKY) {
        return draw_sky(direct, site, random, drawn);
    }
    if (stratum->kind == LSW_STRATUM_OTHERS) {
        uint32_t item = pick_item(&direct->lights->tree, &direct->others, random.x, &probability,
                                  &drawn->entry);
        found = draw_item(direct, item, site, square, drawn);
    } else {
        uint32_t pool = pick_item(&direct->pools->tree, &direct->pool_picker, random.x,
                                  &probability, &drawn->entry);
        found = draw_from_pool(direct, pool, site, random.y, drawn);
    }
    if (found) {
        drawn->sample.value = glms_vec3_scale(drawn->sample.value, 1 / probability);
    }
    return found;
}

/* Adds one round's rays to `tried` and `seen`, for each entry of the stratum's cut. */
static void try_entries(lsw_direct *direct, const lsw_stratum *stratum,
                        const lsw_receiver *receiver, uint32_t count, uint64_t *random,
                        float *tried, float *seen)
{
    lsw_ray batch[LSW_SHADOW_QUEUE];
    uint32_t entries[LSW_SHADOW_QUEUE];
    vec3s passed[LSW_SHADOW_QUEUE];
    uint64_t shift = lsw_random(random);
    size_t used = 0;
    for (uint32_t i = 0; i < count; i++) {
        lsw_sample_point *site = &receiver->sites[lsw_random(random) % receiver->site_count];
        vec2s square = lsw_random_square(random);
        drawn_light drawn = {0};
        if (draw(direct, stratum, site,
                 lsw_vec3(lsw_lattice(i, count, shift).x, square.x, square.y), &drawn)) {
            entries[used] = drawn.entry;
            lsw_sample_point_shadow_ray(direct->rays, site, drawn.sample.toward,
                                        drawn.sample.distance, &batch[used++]);
        }
        tried[drawn.entry] += 1;
        if (used == LSW_SHADOW_QUEUE || (i + 1 == count && used > 0)) {
            lsw_rays_transmit(direct->rays, batch, used, passed);
            for (; used > 0; used--) {
                seen[entries[used - 1]] += lsw_luminance(passed[used - 1]);
            }
        }
    }
}

void lsw_direct_learn(lsw_direct *direct, const lsw_receiver *receiver, uint32_t count)
{
    uint64_t random = ~receiver->seed;
    for (size_t s = 0; s < direct->strata.count; s++) {
        lsw_stratum *stratum = &direct->strata.items[s];
        lsw_light_picker *picker = stratum->kind == LSW_STRATUM_OTHERS  ? &direct->others
                                   : stratum->kind == LSW_STRATUM_POOLS ? &direct->pool_picker
                                                                        : NULL;
        if (picker == NULL || picker->cut.count < 2) {
            continue;
        }
        const lsw_light_cut unshadowed = picker->cut;
        float tried[LSW_MAX_CUT] = {0};
        float seen[LSW_MAX_CUT] = {0};
        for (int round = 0; round < LEARNING_ROUNDS; round++) {
            try_entries(direct, stratum, receiver, count / LEARNING_ROUNDS, &random, tried, seen);
            /* The noise is least if a node is sampled by the root of the share that is seen. */
            for (uint32_t i = 0; i < unshadowed.count; i++) {
                picker->cut.importances[i] =
                    unshadowed.importances[i] *
                    sqrtf((seen[i] + PRIOR_RAYS) / (tried[i] + 2 * PRIOR_RAYS));
            }
            stratum->bound = sum_importances(picker);
        }
    }
}

static void trace_queue(lsw_direct *direct)
{
    vec3s passed[LSW_SHADOW_QUEUE];
    lsw_rays_transmit(direct->rays, direct->queue, direct->waiting, passed);
    for (size_t i = 0; i < direct->waiting; i++) {
        const struct lsw_claim *claim = &direct->claims[i];
        const lsw_ray *ray = &direct->queue[i];
        if (passed[i].x + passed[i].y + passed[i].z == 0) {
            continue;
        }
        vec3s value = glms_vec3_mul(claim->value, passed[i]);
        lsw_tally_add(claim->tally, value, ray->direction, ray->far);
        if (direct->reached != NULL && claim->light != LSW_NONE) {
            direct->reached[claim->light] = true;
        }
        if (claim->trail != NULL) {
            lsw_debug_paths_start(claim->trail, ray->origin);
            lsw_debug_paths_extend(claim->trail, ray->origin, ray->direction, ray->far);
            lsw_debug_paths_credit(claim->trail, &claim->tally->count, claim->kind, claim->light,
                                   value);
        }
    }
    direct->waiting = 0;
}

static inline void queue_ray(lsw_direct *direct, lsw_sample_point *site, const drawn_light *drawn,
                             const lsw_light_weight *weight, lsw_tally *tallies,
                             lsw_debug_paths *trail)
{
    if (drawn->reflections > weight->reflections) {
        return;
    }
    vec3s value = glms_vec3_mul(drawn->sample.value, weight->factor);
    if (weight->pooled < 1 &&
        (drawn->luminaire == LSW_NONE || direct->pools->pooled.items[drawn->luminaire])) {
        if (weight->pooled == 0) {
            return;
        }
        value = glms_vec3_scale(value, weight->pooled);
    }
    direct->claims[direct->waiting] = (struct lsw_claim){
        value, tallies + (size_t)drawn->reflections * weight->tally_step + drawn->group, trail,
        drawn->kind == LSW_SOURCE_LIGHT ? drawn->luminaire : LSW_NONE, drawn->kind};
    lsw_sample_point_shadow_ray(direct->rays, site, drawn->sample.toward, drawn->sample.distance,
                                &direct->queue[direct->waiting++]);
    if (direct->waiting == LSW_SHADOW_QUEUE) {
        trace_queue(direct);
    }
}

static void queue_pool_draws(lsw_direct *direct)
{
    for (struct lsw_pool_draw *at = direct->draws; at < direct->draws + direct->fetching; at++) {
        drawn_light drawn;
        if (draw_from_pool(direct, at->pool, at->site, at->random, &drawn)) {
            drawn.sample.value = glms_vec3_scale(drawn.sample.value, 1 / at->probability);
            queue_ray(direct, at->site, &drawn, &at->weight, at->tallies, at->trail);
        }
    }
    direct->fetching = 0;
}

void lsw_direct_sample_weighted(lsw_direct *direct, size_t stratum, const lsw_receiver *receiver,
                                uint32_t first, uint32_t end, const lsw_light_weight *weight,
                                lsw_tally *tallies)
{
    const lsw_stratum *among = &direct->strata.items[stratum];
    lsw_shift shift = lsw_receiver_shift(receiver, 1 + among->kind + 4 * (uint64_t)among->light);
    for (uint32_t i = first, at = first % receiver->site_count; i < end; i++) {
        lsw_sample_point *site = &receiver->sites[at];
        at = at + 1 < receiver->site_count ? at + 1 : 0;
        vec3s random = lsw_kronecker_at(i, shift);
        drawn_light drawn;
        if (among->kind == LSW_STRATUM_POOLS) {
            float probability = 1;
            uint32_t pool = pick_item(&direct->pools->tree, &direct->pool_picker, random.x,
                                      &probability, &drawn.entry);
            lsw_pool_prefetch(direct->pools, pool, random.y);
            direct->draws[direct->fetching++] = (struct lsw_pool_draw){
                pool, probability, random.y, site, *weight, tallies, receiver->trail};
        } else if (draw(direct, among, site, random, &drawn)) {
            queue_ray(direct, site, &drawn, weight, tallies, receiver->trail);
        }
        if (direct->fetching == LSW_SHADOW_QUEUE) {
            queue_pool_draws(direct);
        }
    }
}

void lsw_direct_sample(lsw_direct *direct, size_t stratum, const lsw_receiver *receiver,
                       uint32_t count, lsw_tally *tallies)
{
    static const lsw_light_weight whole = {{{1, 1, 1}}, 1, UINT32_MAX, 0};
    uint32_t first = tallies->count;
    for (uint32_t g = 0; g < lsw_direct_group_count(direct); g++) {
        tallies[g].count = first + count;
    }
    lsw_direct_sample_weighted(direct, stratum, receiver, first, first + count, &whole, tallies);
}

void lsw_direct_flush(lsw_direct *direct)
{
    queue_pool_draws(direct);
    trace_queue(direct);
}

void lsw_direct_free(lsw_direct *direct)
{
    free(direct->strata.items);
}
