/* The records that lighting passes read and hand on, from seeds. One seed's are the golden files.
 * Their layouts may change freely, since the worker's version changes with them. */

#include <stdlib.h>

#include "baker/lighting/bounce/solve.h"
#include "baker/lighting/shadows/field.h"
#include "baker/lighting/texels/texels.h"
#include "baker/records/charts.h"
#include "common/hash.h"
#include "tests/baker/records/fixture.h"

enum {
    SEEDS = 100,
    GOLDEN_SEED = 0,
};

#define FILL(list, length)                                                                         \
    do {                                                                                           \
        (list).count = (list).capacity = (length);                                                 \
        (list).items = test_random_floats(&seed, (list).count, sizeof *(list).items);              \
    } while (0)

#define EXPECT_SAME_LIST(list)                                                                     \
    expect_same(got.list.items, got.list.count, put.list.items, put.list.count,                    \
                sizeof *put.list.items)

static void expect_same(const void *got, size_t got_count, const void *put, size_t put_count,
                        size_t size)
{
    ck_assert(got_count == put_count &&
              (put_count == 0 || memcmp(got, put, put_count * size) == 0));
}

/* Some seeds give empty lists, but not the golden one. */
static uint32_t length_for(uint32_t round)
{
    return (round + 2) % 5;
}

static void finish(const char *golden, uint32_t round, lsw_reader *reader, lsw_buffer *record)
{
    ck_assert_msg(lsw_reader_finish(reader) == LSW_OK, "seed %u: %s", round,
                  reader->error->message);
    if (round == GOLDEN_SEED) {
        test_truncate_everywhere(golden, record);
        test_expect_golden(golden, record);
    }
    lsw_buffer_free(record);
}

static void try_charts(uint32_t round, lsw_error *error)
{
    uint64_t seed = round;
    uint32_t count = 1 + length_for(round);
    lsw_charts put = {test_random_guid(&seed), round, 64, 32, 0.25F, count, .piece_count = 1};
    put.triangles = test_random_floats(&seed, count, sizeof(uint32_t));
    put.corners = test_random_floats(&seed, count, 3 * sizeof(vec2s));
    put.borders = round % 2 == 0 ? test_random_floats(&seed, count, sizeof(float)) : NULL;
    put.pieces = lsw_copy(&(lsw_piece){count - 1, LSW_PIECE_WHOLE, 3}, 1, sizeof(lsw_piece));
    lsw_buffer record = {0};
    lsw_charts_put(&record, &put);
    lsw_reader reader = lsw_reader_of(record.bytes, record.size, error);
    lsw_charts got = {0};
    lsw_charts_get(&reader, &got);
    finish("small.charts", round, &reader, &record);
    expect_same(&got, 1, &put, 1, offsetof(lsw_charts, piece_count) + sizeof put.piece_count);
    expect_same(got.triangles, count, put.triangles, count, sizeof(uint32_t));
    expect_same(got.corners, count, put.corners, count, 3 * sizeof(vec2s));
    expect_same(got.borders, got.borders ? count : 0, put.borders, put.borders ? count : 0, 1);
    expect_same(got.pieces, 1, put.pieces, 1, sizeof(lsw_piece));
    lsw_charts_free(&put);
    lsw_charts_free(&got);
}

static void try_links(uint32_t round, lsw_error *error)
{
    uint64_t seed = round;
    lsw_cache_links put = {0};
    FILL(put.cells, length_for(round));
    for (size_t i = 0; i < put.cells.count; i++) {
        put.cells.items[i].link_count = 2;
        put.cells.items[i].source_count = 1;
    }
    FILL(put.light, put.cells.count);
    FILL(put.links, 2 * put.cells.count);
    FILL(put.sources, put.cells.count);
    lsw_buffer record = {0};
    lsw_cache_links_put(&record, &put);
    lsw_reader reader = lsw_reader_of(record.bytes, record.size, error);
    lsw_cache_links got = {0};
    lsw_cache_links_get(&reader, &got);
    finish("small.links", round, &reader, &record);
    EXPECT_SAME_LIST(cells);
    EXPECT_SAME_LIST(light);
    EXPECT_SAME_LIST(links);
    EXPECT_SAME_LIST(sources);
    lsw_cache_links_free(&put);
    lsw_cache_links_free(&got);
}

static void try_cache(uint32_t round, lsw_error *error)
{
    uint64_t seed = round;
    lsw_bounce_cache put = {.group_count = 1 + round % LSW_MAX_LIGHT_GROUPS};
    test_fill_floats(&seed, put.typical, put.group_count * sizeof *put.typical);
    uint32_t count = 1 + length_for(round);
    FILL(put.pools.lights, count);
    FILL(put.pools.pools, count);
    FILL(put.cells.sites, count);
    FILL(put.cells.cells, count);
    FILL(put.light, (size_t)count * put.group_count);
    FILL(put.from_pools, put.light.count);
    for (uint32_t i = 0; i < count; i++) {
        put.pools.pools.items[i].first = put.cells.cells.items[i].first_site = i;
        put.pools.pools.items[i].count = put.cells.cells.items[i].site_count = 1;
        put.cells.cells.items[i].family = put.cells.cells.items[i].pool = i;
        put.pools.lights.items[i].group = i % put.group_count;
        LSW_PUSH(&put.pools.pooled, i % 2 == 0);
    }
    for (uint32_t i = 0; i < LSW_FACINGS; i++) {
        LSW_PUSH(&put.cells.nodes,
                 (lsw_kd_node){INFINITY, 4 * test_random_below(&seed, count) + LSW_KD_LEAF});
    }
    lsw_buffer record = {0};
    lsw_cache_put(&record, &put);
    lsw_reader reader = lsw_reader_of(record.bytes, record.size, error);
    lsw_bounce_cache got;
    lsw_cache_get(&reader, &got);
    finish("small.cache", round, &reader, &record);
    EXPECT_SAME_LIST(pools.lights);
    EXPECT_SAME_LIST(pools.pools);
    EXPECT_SAME_LIST(pools.pooled);
    EXPECT_SAME_LIST(cells.nodes);
    EXPECT_SAME_LIST(cells.cells);
    EXPECT_SAME_LIST(cells.sites);
    EXPECT_SAME_LIST(light);
    EXPECT_SAME_LIST(from_pools);
    expect_same(got.typical, got.group_count, put.typical, put.group_count, sizeof *put.typical);
    lsw_cache_free(&put);
    lsw_cache_free(&got);
}

static lsw_planes random_planes(uint64_t *seed, lsw_layer_set layers, size_t length)
{
    lsw_planes planes = lsw_planes_make(layers, length);
    for (size_t p = 0; p < planes.count; p++) {
        test_fill_floats(seed, planes.items[p].values, length * sizeof(vec3s));
    }
    return planes;
}

/* For structs of floats from 0 to 1, the first `floats` of which are compared. */
static void expect_near(const void *got, size_t got_count, const void *put, size_t count,
                        size_t size, size_t floats, float tolerance)
{
    ck_assert_uint_eq(got_count, count);
    for (size_t i = 0; i < count * floats; i++) {
        size_t at = i / floats * (size / sizeof(float)) + i % floats;
        ck_assert_float_eq_tol(((const float *)got)[at], ((const float *)put)[at], tolerance);
    }
}

#define EXPECT_NEAR_LIST(list, floats, tolerance)                                                  \
    expect_near(got.list.items, got.list.count, put.list.items, put.list.count,                    \
                sizeof *put.list.items, floats, tolerance)

static void expect_near_planes(const lsw_planes *got, const lsw_planes *put)
{
    ck_assert_uint_eq(lsw_planes_layers(got), lsw_planes_layers(put));
    for (size_t p = 0; p < put->count; p++) {
        expect_near(got->items[p].values, got->length, put->items[p].values, put->length,
                    sizeof(vec3s), 3, 2e-5F);
    }
}

static void try_texels(uint32_t round, lsw_error *error)
{
    uint64_t seed = round;
    uint32_t count = length_for(round);
    uint32_t guided = round & 1 ? 0 : count;
    uint32_t group_count = 1 + round % 3;
    lsw_layer_set layers =
        lsw_layer_set_grouped((~round & 6) | lsw_layer_bit(LSW_LAYER_IRRADIANCE), group_count);
    lsw_sheet put = {.mapping = test_random_guid(&seed), .texel_size = 0.125F, .coarse_lod = round};
    put.planes = random_planes(&seed, layers, count - guided);
    put.seam_targets = random_planes(&seed, layers, (count - guided) / 2);
    FILL(put.texels, count);
    FILL(put.guides, guided);
    FILL(put.estimates, guided * put.planes.count);
    FILL(put.unfiltered, round & 8 ? 0 : (count - guided) * group_count);
    FILL(put.seams, count / 2);
    FILL(put.lights, count / 2);
    put.debug = round & 16 ? NULL : lsw_alloc(1, sizeof *put.debug);
    lsw_buffer record = {0};
    lsw_sheets_put(&record, &(lsw_sheets){&put, 1, 1});
    lsw_reader reader = lsw_reader_of(record.bytes, record.size, error);
    lsw_sheets sheets = {0};
    lsw_sheets_get(&reader, &sheets);
    finish("small.texels", round, &reader, &record);
    ck_assert_uint_eq(sheets.count, 1);
    lsw_sheet got = sheets.items[0];
    expect_same(&got.mapping, 1, &put.mapping, 1, sizeof(lsw_guid));
    ck_assert(got.texel_size == put.texel_size && (got.debug == NULL) == (put.debug == NULL));
    EXPECT_SAME_LIST(texels);
    ck_assert_uint_eq(got.coarse_lod, put.coarse_lod);
    EXPECT_NEAR_LIST(guides, 6, put.texel_size / 1000);
    EXPECT_NEAR_LIST(guides, 7, 1e-3F);
    for (uint32_t i = 0; i < guided; i++) {
        vec3s normal = lsw_guide_normal(put.guides.items[i].normal);
        ck_assert(glms_vec3_eqv(got.guides.items[i].normal, normal));
        ck_assert_mem_eq(got.guides.items[i].horizons, put.guides.items[i].horizons, LSW_HORIZONS);
    }
    EXPECT_NEAR_LIST(estimates, 9, 1e-4F);
    EXPECT_NEAR_LIST(estimates, 11, 0.01F);
    expect_near_planes(&got.planes, &put.planes);
    expect_near_planes(&got.seam_targets, &put.seam_targets);
    EXPECT_NEAR_LIST(unfiltered, 3, 2e-5F);
    EXPECT_NEAR_LIST(seams, 8, 1e-3F);
    EXPECT_SAME_LIST(lights);
    lsw_sheet_free(&put);
    lsw_sheets_free(&sheets);
}

static void try_edges(uint32_t round, lsw_error *error)
{
    uint64_t seed = round;
    lsw_edges put = {0};
    FILL(put.lines, length_for(round));
    FILL(put.walled, length_for(round + 1));
    lsw_buffer record = {0};
    lsw_edges_put(&record, &put);
    lsw_reader reader = lsw_reader_of(record.bytes, record.size, error);
    lsw_edges got = {0};
    lsw_edges_get(&reader, &got);
    finish("small.edges", round, &reader, &record);
    EXPECT_SAME_LIST(lines);
    EXPECT_SAME_LIST(walled);
    lsw_edges_free(&put);
    lsw_edges_free(&got);
}

static void try_field(uint32_t round, lsw_error *error)
{
    uint64_t seed = round;
    lsw_distance_field put = {.mapping = test_random_guid(&seed)};
    put.light = test_random_guid(&seed);
    FILL(put.texels, length_for(round));
    lsw_buffer record = {0};
    lsw_fields_put(&record, &(lsw_fields){&put, 1, 1});
    lsw_reader reader = lsw_reader_of(record.bytes, record.size, error);
    lsw_fields fields = {0};
    lsw_fields_get(&reader, &fields);
    finish("small.field", round, &reader, &record);
    ck_assert_uint_eq(fields.count, 1);
    lsw_distance_field got = fields.items[0];
    expect_same(&got.mapping, 1, &put.mapping, 1, sizeof(lsw_guid));
    expect_same(&got.light, 1, &put.light, 1, sizeof(lsw_guid));
    EXPECT_SAME_LIST(texels);
    free(put.texels.items);
    lsw_fields_free(&fields);
}

START_TEST(each_comes_back_and_is_refused_if_cut_at_any_byte)
{
    lsw_error error = {0};
    for (uint32_t round = 0; round < SEEDS; round++) {
        try_charts(round, &error);
        try_links(round, &error);
        try_cache(round, &error);
        try_texels(round, &error);
        try_edges(round, &error);
        try_field(round, &error);
    }
}
END_TEST

TEST_SUITE(passes_test, each_comes_back_and_is_refused_if_cut_at_any_byte)
