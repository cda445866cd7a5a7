#include "baker/lighting/bounce/pool_search.h"

#include "baker/lighting/lights/photon.h"
#include "baker/lighting/trace/sampling.h"
#include "common/hash_table.h"
#include "common/parallel.h"

enum {
    FEWEST_SCOUTS = 32, /* of a luminaire, or around a sunlit cell */
    MOST_SCOUTS = 4096,
    SCOUT_BOUNCES = 3,
    POLLED_CELLS = 32, /* give the usual threshold among a luminaire's cells */
    CELLS_PER_RUN = 1024,
    SCOUTED_PER_RUN = 256,        /* cells, for a distant luminaire */
    MOST_BEAM_SCOUTS = 512,       /* that look for a distant luminaire in one dark cell */
    FEWEST_BEAM_BUDGET = 1 << 18, /* for all cells; otherwise there is one for every site */
};

/* A pool reflects this many times the irradiance of the receivers that see it. */
static const float POOL_CONTRAST = 4;

/* Receivers that see a surface only through a window would mostly find its virtual lights hidden.
 * So the contrast must be greater where sites are this much sparser than importons start. */
static const float LEAST_OPENNESS = 0.25F;

/* A bounce that goes further than this many cell sizes has spread out. */
static const float SHORT_BOUNCE = 2;

/* Of a cell's scouts, as many may have come by chance. */
static const float STRAY_SCOUTS = 3;

/* A claim's weight is the pool's contrast, as far as this multiple of POOL_CONTRAST. */
static const float LARGEST_WEIGHT = 300;

/* What one luminaire's scouts reflected from one cell. */
typedef struct scout_report {
    uint32_t cell;
    float peak;                /* lux */
    float flux, largest_scout; /* lumens */
    vec3s brightest;           /* just clear of where the peak was */
    bool walled_off;           /* that place is out of the cell's sight */
    /* The same for bright scouts in the cell's leaf but outside its zone, and a box around them. */
    float outlying_peak;
    lsw_box outlying;
} scout_report;

typedef struct luminaire_search {
    uint32_t luminaire;
    const float *thresholds; /* those of its group */
    lsw_hash_table report_of;
    LSW_LIST(scout_report) reports;
    float highest_threshold;
    lsw_rays rays;
} luminaire_search;

typedef struct pool_searching {
    const lsw_survey_work *work;
    const lsw_importons *importons;
    const lsw_cells *cells;
    const lsw_box *zones;
    float *thresholds; /* the lux that each cell must reflect, for each light group in turn */
    LSW_LIST(luminaire_search) searches;
    uint32_t scouts; /* for each */
} pool_searching;

static float median(float *values, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++) {
        for (uint32_t k = i; k > 0 && values[k] < values[k - 1]; k--) {
            float moved = values[k];
            values[k] = values[k - 1];
            values[k - 1] = moved;
        }
    }
    return values[count / 2];
}

static float threshold_of(const pool_searching *state, const lsw_cell *cell, uint32_t group)
{
    uint32_t group_count = lsw_group_count(&state->work->rays->geometry->world);
    float levels[LSW_MAX_CELL_SITES];
    float area = 0;
    for (uint32_t i = 0; i < cell->site_count; i++) {
        const lsw_importon_origin *origin =
            &state->importons->origins
                 .items[state->importons->hits.items[cell->first_site + i].origin];
        levels[i] = lsw_group_backdrop(origin->irradiance, group_count, group);
        area += origin->area;
    }
    float openness = area / (cell->size * cell->size);
    return POOL_CONTRAST * median(levels, cell->site_count) /
           lsw_minf(openness / LEAST_OPENNESS, 1);
}

static void find_thresholds(void *context, size_t run)
{
    pool_searching *state = context;
    size_t cell_count = state->cells->cells.count;
    size_t end = LSW_MIN((run + 1) * CELLS_PER_RUN, cell_count);
    for (uint32_t g = 0; g < lsw_group_count(&state->work->rays->geometry->world); g++) {
        for (size_t index = run * CELLS_PER_RUN; index < end; index++) {
            const lsw_cell *cell = &state->cells->cells.items[index];
            state->thresholds[g * cell_count + index] =
                cell->size > 0 ? threshold_of(state, cell, g) : INFINITY;
        }
    }
}

static scout_report *report_on(luminaire_search *search, uint32_t cell)
{
    uint32_t index = lsw_hash_table_number(&search->report_of, cell);
    if (index == search->reports.count) {
        LSW_PUSH(&search->reports, (scout_report){.cell = cell, .outlying = lsw_box_empty()});
    }
    return &search->reports.items[index];
}

/* Returns false if the scout has gone where nothing could make a pool of it. */
static bool note_scout(const pool_searching *state, luminaire_search *search,
                       const lsw_photon *scout, float share, bool bounced)
{
    uint32_t cell = LSW_NO_CELL;
    lsw_cells_find(state->cells, &scout->ray, &scout->hit, 1, &cell);
    float size = state->cells->cells.items[cell].size;
    if (bounced && scout->hit.distance > SHORT_BOUNCE * size) {
        return false;
    }
    const lsw_geometry *geometry = search->rays.geometry;
    /* A floor's zone reaches under the wall, to the sunlit ground outside. */
    if (lsw_luminaire_is_distant(geometry, search->luminaire) &&
        !lsw_rays_connect(&search->rays, lsw_hit_departure(geometry, &scout->hit),
                          state->cells->cells.items[cell].lookout)) {
        return false;
    }
    float albedo = lsw_luminance(lsw_hit_albedo(geometry, &scout->hit));
    vec3s point = lsw_hit_point(&scout->ray, &scout->hit);
    if (lsw_box_distance2(&state->zones[cell], point) > 0) {
        bool bright = albedo * scout->peak > search->thresholds[cell];
        if (bright) {
            scout_report *report = report_on(search, cell);
            float margin = lsw_minf(scout->hit.distance, size) / 2;
            report->outlying_peak = lsw_maxf(report->outlying_peak, albedo * scout->peak);
            lsw_box_add(&report->outlying, glms_vec3_subs(point, margin));
            lsw_box_add(&report->outlying, glms_vec3_adds(point, margin));
        }
        return bright;
    }
    float flux = albedo * share * lsw_luminance(scout->flux);
    scout_report *report = report_on(search, cell);
    if (albedo * scout->peak > report->peak) {
        report->peak = albedo * scout->peak;
        report->brightest = lsw_hit_departure(geometry, &scout->hit);
    }
    report->flux += flux;
    report->largest_scout = lsw_maxf(report->largest_scout, flux);
    return true;
}

/* The few sites in a lamp's cup may all have come from its own bright faces, though the whole room
 * sees it too. So no cell's threshold counts as higher than is usual where the lamp shines. */
static float usual_threshold(const luminaire_search *search)
{
    float thresholds[POLLED_CELLS] = {INFINITY};
    uint32_t count = (uint32_t)LSW_MIN(search->reports.count, POLLED_CELLS);
    for (size_t i = 0; i < count; i++) {
        thresholds[i] =
            search->thresholds[search->reports.items[i * search->reports.count / count].cell];
    }
    return median(thresholds, count);
}

static float contrast_of(const pool_searching *state, const luminaire_search *search,
                         const scout_report *report)
{
    float size = state->cells->cells.items[report->cell].size;
    float spread = (report->flux - STRAY_SCOUTS * report->largest_scout) / (size * size);
    float lux = lsw_maxf(report->peak, spread);
    float own = report->walled_off ? INFINITY : search->thresholds[report->cell];
    float threshold = lsw_minf(own, search->highest_threshold);
    return size > 0 && lux > threshold ? lsw_minf(lux / threshold, LARGEST_WEIGHT) : 0;
}

/* The zone of a cell in a dark cupboard reaches through to the lit side of the door. Its receivers
 * do not see that, so the usual threshold holds there. */
static void find_walled_off(const pool_searching *state, luminaire_search *search)
{
    for (size_t i = 0; i < search->reports.count; i++) {
        scout_report *report = &search->reports.items[i];
        report->walled_off = contrast_of(state, search, report) > 0 &&
                             !lsw_rays_connect(&search->rays, report->brightest,
                                               state->cells->cells.items[report->cell].lookout);
    }
}

static void scout_near(const pool_searching *state, luminaire_search *search, uint64_t random)
{
    lsw_photon_number number = {0, state->scouts, lsw_random(&random), &random};
    for (; number.index < number.count; number.index++) {
        lsw_photon scout;
        bool going =
            lsw_photon_emit(state->work->lights, &search->rays, search->luminaire, number, &scout);
        for (uint32_t bounce = 0; going && bounce < LSW_MIN(state->work->bounces, SCOUT_BOUNCES);
             bounce++) {
            going = note_scout(state, search, &scout, 1 / (float)number.count, bounce > 0) &&
                    lsw_photon_bounce(&search->rays, &random, &scout);
        }
    }
    search->highest_threshold = usual_threshold(search);
    find_walled_off(state, search);
}

/* The most lux that any of a cell's sites reflects from a distant luminaire, if it might matter. */
static float light_on_sites(const pool_searching *state, luminaire_search *search, uint32_t index,
                            uint64_t shift)
{
    const lsw_cell *cell = &state->cells->cells.items[index];
    const lsw_geometry *geometry = search->rays.geometry;
    lsw_ray batch[LSW_MAX_CELL_SITES] = {0};
    float reflected[LSW_MAX_CELL_SITES];
    size_t count = 0;
    for (uint32_t i = cell->first_site; i < cell->first_site + cell->site_count; i++) {
        const lsw_importon_hit *site = &state->importons->hits.items[i];
        vec3s toward;
        vec3s lux = lsw_distant_sample(state->work->lights, geometry, search->luminaire,
                                       lsw_kronecker(i, shift), &toward);
        reflected[count] =
            lsw_luminance(glms_vec3_mul(lux, lsw_geometry_span(geometry, site->side / 2)->albedo)) *
            glms_vec3_dot(toward, site->normal);
        batch[count] = (lsw_ray){site->position, 0, toward, INFINITY};
        count += reflected[count] > search->thresholds[index];
    }
    vec3s passed[LSW_MAX_CELL_SITES];
    lsw_rays_transmit(&search->rays, batch, count, passed);
    float peak = 0;
    for (size_t i = 0; i < count; i++) {
        peak = lsw_maxf(peak, reflected[i] * lsw_luminance(passed[i]));
    }
    return peak;
}

static void aim_scouts(const pool_searching *state, luminaire_search *search, lsw_box box,
                       uint32_t count, uint64_t *random)
{
    lsw_photon_number number = {0, count, lsw_random(random), random};
    for (; number.index < number.count; number.index++) {
        lsw_photon scout;
        if (lsw_photon_aim(state->work->lights, &search->rays, search->luminaire, &box, number,
                           &scout)) {
            note_scout(state, search, &scout, 0, false);
        }
    }
}

/* The darker a cell's receivers, the thinner a beam that matters to them, and the more scouts it
 * takes to find one between the sites. */
static float beam_scouts(const pool_searching *state, const luminaire_search *search,
                         uint32_t index, vec3s toward, float lux)
{
    const lsw_cell *cell = &state->cells->cells.items[index];
    if (cell->site_count == 0) {
        return 0;
    }
    float facing = glms_vec3_dot(toward, state->importons->hits.items[cell->first_site].normal);
    float contrast = lux * facing / (search->thresholds[index] + FLT_MIN);
    return lsw_clampf(contrast - (float)cell->site_count, 0, MOST_BEAM_SCOUTS);
}

/* A distant luminaire's search, which goes cell by cell and so can be shared among threads. */
typedef struct distant_search {
    const pool_searching *state;
    luminaire_search *whole;
    uint64_t shift;
    vec3s toward;
    float lux;
    double beam_share; /* of the scouts that dark cells want */
    /* The step in hand, for each of `count` items. Each run of them reports to its own part. */
    void (*step)(const struct distant_search *self, luminaire_search *part, uint32_t item,
                 uint64_t *random);
    size_t count;
    uint64_t seed;
    luminaire_search *parts;
} distant_search;

static void scout_cell(const distant_search *self, luminaire_search *part, uint32_t cell,
                       uint64_t *random)
{
    float peak = light_on_sites(self->state, part, cell, self->shift);
    if (peak > part->thresholds[cell]) {
        scout_report *report = report_on(part, cell);
        report->peak = lsw_maxf(report->peak, peak);
    }
    float wanted = beam_scouts(self->state, part, cell, self->toward, self->lux);
    aim_scouts(self->state, part, self->state->zones[cell], (uint32_t)(self->beam_share * wanted),
               random);
}

static void scout_around(const distant_search *self, luminaire_search *part, uint32_t index,
                         uint64_t *random)
{
    const pool_searching *state = self->state;
    const scout_report *report = &self->whole->reports.items[index];
    if (report->peak > part->thresholds[report->cell]) {
        float margin = state->cells->cells.items[report->cell].size / 2;
        lsw_box around = {glms_vec3_subs(state->zones[report->cell].low, margin),
                          glms_vec3_adds(state->zones[report->cell].high, margin)};
        aim_scouts(state, part, around, LSW_MAX(MOST_SCOUTS / (uint32_t)self->count, FEWEST_SCOUTS),
                   random);
    }
}

static void scout_run(void *context, size_t run)
{
    const distant_search *self = context;
    luminaire_search *part = &self->parts[run];
    *part = (luminaire_search){self->whole->luminaire, self->whole->thresholds,
                               .rays = {self->whole->rays.geometry, 0}};
    uint64_t random = lsw_mix(self->seed + run);
    size_t end = LSW_MIN((run + 1) * SCOUTED_PER_RUN, self->count);
    for (size_t item = run * SCOUTED_PER_RUN; item < end; item++) {
        self->step(self, part, (uint32_t)item, &random);
    }
    lsw_hash_table_free(&part->report_of);
}

/* Such scouts carry no flux, so only their peaks are merged. */
static void take_step(distant_search *self, uint64_t *random)
{
    size_t run_count = self->count / SCOUTED_PER_RUN + 1;
    self->seed = lsw_random(random);
    self->parts = lsw_alloc(run_count, sizeof *self->parts);
    lsw_parallel_for(self->state->work->threads, run_count, scout_run, self);
    for (const luminaire_search *part = self->parts; part < self->parts + run_count; part++) {
        for (size_t i = 0; i < part->reports.count; i++) {
            const scout_report *from = &part->reports.items[i];
            scout_report *to = report_on(self->whole, from->cell);
            to->peak = lsw_maxf(to->peak, from->peak);
            to->outlying_peak = lsw_maxf(to->outlying_peak, from->outlying_peak);
            to->outlying = (lsw_box){glms_vec3_minv(to->outlying.low, from->outlying.low),
                                     glms_vec3_maxv(to->outlying.high, from->outlying.high)};
        }
        self->whole->rays.count += part->rays.count;
        free(part->reports.items);
    }
    free(self->parts);
}

/* A sun shines on far more than matters, so it is sought from the cells. A beam that is found in
 * one may also touch the next, so scouts then try all around. */
static void scout_distant(const pool_searching *state, luminaire_search *search, uint64_t random)
{
    distant_search self = {state, search, .shift = lsw_random(&random)};
    self.lux = lsw_luminance(lsw_distant_sample(state->work->lights, search->rays.geometry,
                                                search->luminaire, lsw_grey(0.5F), &self.toward));
    double wanted = 1;
    for (uint32_t cell = 0; cell < state->cells->cells.count; cell++) {
        wanted += beam_scouts(state, search, cell, self.toward, self.lux);
    }
    self.beam_share =
        fmin((double)LSW_MAX(state->cells->sites.count, FEWEST_BEAM_BUDGET) / wanted, 1);
    self.step = scout_cell;
    self.count = state->cells->cells.count;
    take_step(&self, &random);
    self.step = scout_around;
    self.count = search->reports.count;
    take_step(&self, &random);
}

/* No importon may have met a face of a lamp's cup, though it reflects much. But most outlying spots
 * are in rooms that no receiver sees, so they count only if their luminaire has another pool. */
static void admit_outlying(const pool_searching *state, luminaire_search *search)
{
    bool pooled = false;
    for (size_t i = 0; i < search->reports.count; i++) {
        pooled |= contrast_of(state, search, &search->reports.items[i]) > 0;
    }
    for (size_t i = 0; pooled && i < search->reports.count; i++) {
        scout_report *report = &search->reports.items[i];
        report->peak = lsw_maxf(report->peak, report->outlying_peak);
    }
}

static void search_luminaire(void *context, size_t index)
{
    const pool_searching *state = context;
    luminaire_search *search = &state->searches.items[index];
    uint64_t random = lsw_mix((uint64_t)search->luminaire << 32 | state->work->seed);
    (lsw_luminaire_is_distant(search->rays.geometry, search->luminaire)
         ? scout_distant
         : scout_near)(state, search, random);
    admit_outlying(state, search);
    lsw_hash_table_free(&search->report_of);
}

static int by_luminaire_and_pool(const void *a, const void *b)
{
    const lsw_pool_claim *left = a;
    const lsw_pool_claim *right = b;
    return left->luminaire != right->luminaire
               ? (left->luminaire > right->luminaire) - (left->luminaire < right->luminaire)
               : (left->pool > right->pool) - (left->pool < right->pool);
}

void lsw_pools_find(const lsw_survey_work *work, const lsw_importons *importons,
                    const lsw_box *zones, lsw_cells *cells, lsw_pools *pools,
                    lsw_pool_claims *claims)
{
    const lsw_geometry *geometry = work->rays->geometry;
    pool_searching state = {
        work, importons, cells, zones,
        .thresholds =
            lsw_alloc(cells->cells.count, lsw_group_count(&geometry->world) * sizeof(float))};
    lsw_parallel_for(work->threads, cells->cells.count / CELLS_PER_RUN + 1, find_thresholds,
                     &state);
    *pools = (lsw_pools){0};
    for (uint32_t luminaire = 0; luminaire < lsw_luminaire_count(geometry); luminaire++) {
        LSW_PUSH(&pools->pooled, false);
        if (lsw_luminaire_shines(work->lights, geometry, luminaire)) {
            size_t first = lsw_luminaire_group(geometry, luminaire) * cells->cells.count;
            LSW_PUSH(&state.searches, (luminaire_search){.luminaire = luminaire,
                                                         .thresholds = &state.thresholds[first],
                                                         .highest_threshold = INFINITY,
                                                         .rays = {geometry, 0}});
        }
    }
    state.scouts = (uint32_t)LSW_MAX(
        LSW_MIN(cells->sites.count / (2 * state.searches.count + 1), MOST_SCOUTS), FEWEST_SCOUTS);
    lsw_parallel_for(work->threads, state.searches.count, search_luminaire, &state);

    *claims = (lsw_pool_claims){0};
    for (size_t i = 0; i < state.searches.count; i++) {
        const luminaire_search *search = &state.searches.items[i];
        for (size_t k = 0; k < search->reports.count; k++) {
            const scout_report *report = &search->reports.items[k];
            lsw_cell *cell = &cells->cells.items[report->cell];
            float contrast = contrast_of(&state, search, report);
            if (contrast > 0 && cell->pool == LSW_NONE) {
                cell->pool = (uint32_t)pools->pools.count;
                LSW_PUSH(&pools->pools,
                         (lsw_pool){.zone = zones[report->cell], .near_field = cell->size});
            }
            if (contrast > 0 && report->outlying_peak > 0) {
                lsw_box_add(&pools->pools.items[cell->pool].zone, report->outlying.low);
                lsw_box_add(&pools->pools.items[cell->pool].zone, report->outlying.high);
            }
            if (contrast > 0) {
                pools->pooled.items[search->luminaire] = true;
                LSW_PUSH(claims, (lsw_pool_claim){search->luminaire, cell->pool, contrast});
            }
        }
        work->rays->count += search->rays.count;
        free(search->reports.items);
    }
    claims->count =
        lsw_sort_unique(claims->items, claims->count, sizeof *claims->items, by_luminaire_and_pool);
    free(state.searches.items);
    free(state.thresholds);
}
