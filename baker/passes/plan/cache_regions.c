/* Parts the receivers into regions, each with a bounce cache of its own. A cache is fine around its
 * receivers and coarse elsewhere, so caches need nothing from each other, and no task grows with
 * the level. */

#include "baker/passes/plan/work.h"
#include "common/hash.h"

enum {
    FEWEST_TEXELS = 12000, /* a region with fewer gets as many importons all the same */
    MOST_RUNS = 1 << 16,   /* keeps the sources within a task's parameters */
    LINK_RAYS_PER_TASK = 1 << 15,
};

/* Both grow with the root of the samples, so that the cache's error falls as the noise does. */
static const double IMPORTONS_PER_TEXEL = 0.16;
static const double RAYS_PER_SITE = 0.75;
static const double FEWEST_RAYS_PER_SITE = 3;
static const double MOST_RAYS_PER_SITE = 16;

/* Without the filter, the texels' noise hides the cells', and both get this share. */
static const double UNFILTERED_SHARE = 0.6;

/* With fewer than these, both shrink faster, or the cache would cost more than the gather. */
static const double FEW_SAMPLES = 8;

/* A probe counts as this many texels. */
static const double PROBE_TEXELS = 4;
static const double CELL_IMPORTONS = 128;

/* A region's importons, and its importons times rays to a site. These bound a task's memory. */
static const double MOST_IMPORTONS = 6e5;
static const double MOST_LINK_RAYS = 4.5e6;

typedef struct weighed_run {
    uint32_t mapping;
    lsw_cut_run *run;
    double importons;
} weighed_run;

typedef struct region_planning {
    lsw_plan_work *work;
    double per_texel, most_importons;
} region_planning;

/* Importons to a square metre. A mesh's own density counts only in steps of four, so that a small
 * change to it leaves the cache, and with it every other mapping, as it was. */
static double density_of(const region_planning *state, uint32_t mapping)
{
    const lsw_cut_mapping *cut = &state->work->cuts[mapping];
    uint32_t instance = state->work->layout->mappings.items[mapping].instance;
    if (!(cut->texel_size > 0) || lsw_coarse_lod(&state->work->scene->world, instance) != 0) {
        return 0;
    }
    const lsw_settings *settings = state->work->settings;
    double usual = settings->unwrap == LSW_UNWRAP_ATLAS
                       ? state->work->scene->nodes[instance].texels_per_meter
                       : settings->texels_per_meter;
    double steps = round(log2(1 / (cut->texel_size * usual)) / 2 + 0.01);
    double per_metre = usual * exp2(2 * steps);
    return state->per_texel * per_metre * per_metre;
}

/* In coarse steps, which the rounding of a sum cannot change. */
static double rounded(double count)
{
    return exp2(round(4 * log2(fmax(count, 1))) / 4);
}

static void add_region(const region_planning *state, lsw_cache_region region, double importons)
{
    lsw_plan_work *work = state->work;
    double boost = fmax(FEWEST_TEXELS * state->per_texel / rounded(importons), 1);
    for (size_t i = 0; i < region.sources.count; i++) {
        region.sources.items[i].density *= (float)boost;
    }
    region.sites = rounded(importons) * boost * LSW_SITES_PER_IMPORTON;
    region.link_tasks = 2 + (uint32_t)(region.sites * work->rays_per_site / LINK_RAYS_PER_TASK);
    LSW_PUSH(&work->regions, region);
}

/* The runs must be in the order of their mappings. */
static void add_runs(const region_planning *state, const weighed_run *runs, size_t count,
                     double importons)
{
    lsw_plan_work *work = state->work;
    lsw_cache_region region = {0};
    for (size_t first = 0, end = 0; first < count; first = end) {
        uint32_t mapping = runs[first].mapping;
        const lsw_cut_mapping *cut = &work->cuts[mapping];
        lsw_box box = lsw_box_empty();
        for (; end < count && runs[end].mapping == mapping; end++) {
            lsw_box_add(&box, lsw_plan_to_worker_space(work, runs[end].run->bounds.low));
            lsw_box_add(&box, lsw_plan_to_worker_space(work, runs[end].run->bounds.high));
            runs[end].run->region = (uint32_t)work->regions.count;
        }
        float margin = end - first == cut->runs.count ? INFINITY : cut->texel_size;
        lsw_importon_source source = {
            work->layout->mappings.items[mapping].instance,
            (float)density_of(state, mapping),
            {glms_vec3_subs(box.low, margin), glms_vec3_adds(box.high, margin)}};
        if (source.density > 0) {
            LSW_PUSH(&region.sources, source);
        }
    }
    add_region(state, region, importons);
}

static vec3s middle_of(const weighed_run *run)
{
    return glms_vec3_center(run->run->bounds.low, run->run->bounds.high);
}

/* Halves the box until its runs are few enough. The planes depend on the scene's bounds alone, so
 * an edit seldom moves them. `spare` has room for the runs. */
static void split(const region_planning *state, lsw_box box, weighed_run *runs, size_t count,
                  weighed_run *spare)
{
    double importons = 0;
    for (size_t i = 0; i < count; i++) {
        importons += runs[i].importons;
    }
    if (count == 1 || (importons <= state->most_importons && count <= MOST_RUNS)) {
        add_runs(state, runs, count, importons);
        return;
    }
    size_t axis = lsw_box_widest_axis(&box);
    float plane = (box.low.raw[axis] + box.high.raw[axis]) / 2;
    bool too_small = !(plane > box.low.raw[axis] && plane < box.high.raw[axis]) ||
                     box.high.raw[axis] - plane < state->work->cuts[runs->mapping].texel_size;
    size_t left = 0;
    size_t right = 0;
    for (size_t i = 0; i < count; i++) {
        bool low = too_small ? i < count / 2 : middle_of(&runs[i]).raw[axis] < plane;
        *(low ? &runs[left++] : &spare[right++]) = runs[i];
    }
    for (size_t i = 0; i < right; i++) {
        runs[left + i] = spare[i];
    }
    lsw_box halves[2] = {box, box};
    halves[0].high.raw[axis] = halves[1].low.raw[axis] = plane;
    if (left > 0) {
        split(state, halves[0], runs, left, spare);
    }
    if (right > 0) {
        split(state, halves[1], runs + left, right, spare);
    }
}

/* Probes have a region of their own, so that asking for them changes no lightmap. Its importons
 * start in an even pick of the cells, and so are dense where the probes are. */
static void add_probes(const region_planning *state)
{
    lsw_planned_probes *probes = &state->work->probes;
    const lsw_probe_lattice *lattice = &probes->lattice;
    double importons =
        fmin((double)lattice->sites.count * PROBE_TEXELS * state->per_texel, state->most_importons);
    size_t count = LSW_MIN(1 + (size_t)(importons / CELL_IMPORTONS), lattice->cubes.count);
    lsw_cache_region region = {.needed = true, .of_volume = true};
    for (size_t i = 0; i < count; i++) {
        size_t cell = i * lattice->cubes.count / count;
        cell += lsw_mix(i) % (lattice->cubes.count / count);
        vec3s low = glms_vec3_add(probes->origin, lattice->cubes.items[cell].low);
        lsw_box box = {low, glms_vec3_adds(low, lattice->cubes.items[cell].size)};
        LSW_PUSH(&region.sources,
                 (lsw_importon_source){LSW_NONE, (float)(importons / (double)count), box});
    }
    probes->region = (uint32_t)state->work->regions.count;
    add_region(state, region, importons);
}

/* So have reflection probes, whose importons start in the rooms around them. */
static void add_reflections(const region_planning *state)
{
    lsw_planned_reflections *planned = &state->work->reflections;
    double count = (double)planned->probes.count;
    double importons =
        fmin(count * planned->size * planned->size * state->per_texel, state->most_importons);
    lsw_cache_region region = {.needed = true, .of_volume = true};
    for (size_t i = 0; i < planned->probes.count; i++) {
        const lsw_planned_reflection *probe = &planned->probes.items[i];
        vec3s reach = glms_vec3_scale(probe->site.size, 1.0F / 3);
        lsw_box box = {glms_vec3_sub(probe->position, reach),
                       glms_vec3_add(probe->position, reach)};
        LSW_PUSH(&region.sources, (lsw_importon_source){LSW_NONE, (float)(importons / count), box});
    }
    planned->region = (uint32_t)state->work->regions.count;
    add_region(state, region, importons);
}

void lsw_plan_cache_regions(lsw_plan *plan)
{
    lsw_plan_work *work = plan->work;
    if (work->settings->bounces == 0) {
        return;
    }
    double root = sqrt(work->settings->samples);
    double share = work->settings->denoise == LSW_DENOISE_OFF ? UNFILTERED_SHARE : 1;
    share *= fmin(root / sqrt(FEW_SAMPLES), 1);
    double rays = share * fmax(RAYS_PER_SITE * root, FEWEST_RAYS_PER_SITE);
    work->rays_per_site = (uint32_t)round(fmin(rays, MOST_RAYS_PER_SITE));
    region_planning state = {work, share * IMPORTONS_PER_TEXEL * root,
                             fmin(MOST_IMPORTONS, MOST_LINK_RAYS / work->rays_per_site)};
    LSW_LIST(weighed_run) runs = {0};
    for (uint32_t i = 0; i < work->layout->mappings.count; i++) {
        lsw_cut_mapping *cut = &work->cuts[i];
        double importons = cut->area * density_of(&state, i);
        for (size_t k = 0; k < cut->runs.count && !lsw_plan_ignores(plan, i); k++) {
            LSW_PUSH(&runs,
                     (weighed_run){i, &cut->runs.items[k], importons / (double)cut->runs.count});
        }
    }
    weighed_run *spare = lsw_alloc(runs.count, sizeof *spare);
    if (runs.count > 0) {
        split(&state, work->bounds, runs.items, runs.count, spare);
    }
    if (work->probes.tasks > 0) {
        add_probes(&state);
    }
    if (work->reflections.probes.count > 0) {
        add_reflections(&state);
    }
    free(spare);
    free(runs.items);
}

void lsw_plan_needed_regions(lsw_plan_work *work)
{
    for (size_t i = 0; work->regions.count > 0 && i < work->parts.count; i++) {
        const lsw_tile_part *part = &work->parts.items[i];
        work->regions.items[part->run.region].needed |= work->tiles.items[part->tile].needed;
    }
}
