/* The cells of a bounce cache, in two sealed rooms that share a floor and a thin, slanting wall. */

#include "baker/lighting/bounce/cache.h"
#include "baker/lighting/trace/sampling.h"
#include "tests/baker/lighting/sampling/lit_scene.h"

static float past_wall(vec3s point)
{
    return point.x - 0.3F * point.z;
}

static test_lit_scene *load_rooms(float terrain_size)
{
    test_scene scene = test_scene_new();
    test_mesh mesh = {0};
    test_mesh_room(&mesh, V3(-3, 0, -2), V3(3, 2.5, 2));
    test_mesh_quad(&mesh, V3(-0.601, 0, -2), V3(1.2, 0, 4), V3(0, 2.5, 0));
    test_mesh_quad(&mesh, V3(-0.599, 0, -2), V3(0, 2.5, 0), V3(1.2, 0, 4));
    test_add_object(&scene, "Rooms", &mesh, test_add_matte(&scene, lsw_grey(0.6F)));
    test_mesh_floor(&mesh, V3(0, -1, 0), terrain_size, terrain_size);
    test_add_object(&scene, "Terrain", &mesh, 0);
    test_add_lamp(&scene, "Lamp", V3(-2, 2, 0), 10);
    return test_lit_scene_load(&scene, NULL);
}

static lsw_bounce_cache survey(test_lit_scene *lit, float density, unsigned threads)
{
    lsw_survey_work work = {
        .lights = &lit->lights, .rays = &lit->rays, .bounces = 3, .threads = threads};
    lsw_importon_source source = {0, density, {lsw_grey(-INFINITY), lsw_grey(INFINITY)}};
    lsw_bounce_cache cache = {0};
    lsw_cache_survey(&work, &source, 1, &cache);
    return cache;
}

static uint32_t cell_hit_by(test_lit_scene *lit, const lsw_cells *cells, const lsw_ray *ray,
                            lsw_hit *hit)
{
    uint64_t random = 0;
    uint32_t found;
    lsw_rays_follow(&lit->rays, ray->origin, ray->direction, &random, hit);
    lsw_cells_find(cells, ray, hit, 1, &found);
    return found;
}

START_TEST(nearly_every_hit_finds_a_cell_and_none_finds_one_behind_the_wall)
{
    test_lit_scene *lit = load_rooms(10);
    lsw_bounce_cache cache = survey(lit, 100, 1);
    const uint32_t count = 30000;
    uint32_t served = 0;
    uint32_t across = 0;
    for (uint32_t i = 0; i < count; i++) {
        lsw_ray ray = {V3(i % 2 == 0 ? 0.5 : -0.5, 1.2, 0), 0,
                       lsw_in_cap(V3(0, 1, 0), 2, lsw_lattice(i, count, 0)), INFINITY};
        lsw_hit hit;
        const lsw_cell *cell = &cache.cells.cells.items[cell_hit_by(lit, &cache.cells, &ray, &hit)];
        vec3s point = lsw_hit_point(&ray, &hit);
        if (!lsw_cell_is_close(cell->lookout, cell->size, point)) {
            continue;
        }
        lsw_ray sightline =
            lsw_cell_sightline(cell->lookout, cell->size, point, ray.direction, hit.distance);
        if (lsw_tracer_blocked(lit->geometry.opaque, &sightline)) {
            continue;
        }
        served++;
        for (uint32_t k = 0; k < cell->site_count; k++) {
            vec3s site = cache.cells.sites.items[cell->first_site + k].position;
            across += past_wall(site) * ray.origin.x < 0;
        }
    }
    ck_assert_uint_eq(across, 0);
    ck_assert_uint_gt(served, count / 100 * 95);
    lsw_cache_free(&cache);
    test_lit_scene_free(lit);
}
END_TEST

START_TEST(each_site_lies_in_the_leaf_of_its_own_cell)
{
    test_lit_scene *lit = load_rooms(10);
    lsw_bounce_cache cache = survey(lit, 500, 3);
    const lsw_cells *cells = &cache.cells;
    ck_assert_uint_gt(cells->cells.count, 1000);
    for (uint32_t i = 0; i < cells->cells.count; i++) {
        const lsw_cell *cell = &cells->cells.items[i];
        for (uint32_t k = 0; k < cell->site_count; k++) {
            lsw_cell_site site = cells->sites.items[cell->first_site + k];
            const vec3s *corners = lsw_geometry_corners(&lit->geometry, site.side / 2);
            vec3s front = lsw_area_normal(corners[0], corners[1], corners[2]);
            lsw_hit hit = {.span = lsw_geometry_span(&lit->geometry, site.side / 2),
                           .normal = glms_vec3_scale_as(front, site.side % 2 == 0 ? 1 : -1),
                           .shines = true};
            uint32_t found;
            lsw_cells_find(cells, &(lsw_ray){.origin = site.position}, &hit, 1, &found);
            if (found != i) {
                ck_abort_msg("a site of cell %u is in the leaf of cell %u", i, found);
            }
        }
    }
    lsw_cache_free(&cache);
    test_lit_scene_free(lit);
}
END_TEST

START_TEST(the_lit_outside_of_a_dark_cupboard_is_no_pool)
{
    test_scene scene = test_scene_new();
    test_mesh mesh = {0};
    test_mesh_room(&mesh, V3(-3, 0, -2), V3(3, 2.5, 2));
    test_mesh_box(&mesh, V3(-1.01, 0, -1.01), V3(1.01, 1.01, 1.01));
    test_mesh_room(&mesh, V3(-1, 0.01, -1), V3(1, 1, 1));
    /* A shelf, which faces the same way as the top that the lamp lights. */
    test_mesh_floor(&mesh, V3(0, 0.95, 0), 1.6F, 1.6F);
    test_add_object(&scene, "Kitchen", &mesh, test_add_matte(&scene, lsw_grey(0.6F)));
    test_add_lamp(&scene, "Lamp", V3(-2, 1.8, 0), 10);
    test_lit_scene *lit = test_lit_scene_load(&scene, NULL);
    lsw_bounce_cache cache = survey(lit, 200, 1);
    uint32_t inside = 0;
    for (const lsw_cell *cell = cache.cells.cells.items;
         cell < cache.cells.cells.items + cache.cells.cells.count; cell++) {
        if (cell->size > 0 && glms_vec3_max(glms_vec3_abs(cell->lookout)) < 1) {
            inside++;
            ck_assert_uint_eq(cell->pool, LSW_NONE);
        }
    }
    ck_assert_uint_gt(inside, 100);
    lsw_cache_free(&cache);
    test_lit_scene_free(lit);
}
END_TEST

START_TEST(the_suns_pools_are_the_same_on_any_number_of_threads)
{
    test_scene scene = test_scene_new();
    test_mesh mesh = {0};
    test_mesh_floor(&mesh, V3(0, 0, 0), 20, 20);
    for (int side = -1; side <= 1; side += 2) {
        test_mesh_box(&mesh, V3(5.1 * side - 5, 1, -10), V3(5.1 * side + 5, 1.1, 10));
    }
    test_add_object(&scene, "Slit", &mesh, test_add_matte(&scene, lsw_grey(0.6F)));
    test_add_sun(&scene, "Sun", V3(0.1, -1, 0.1), 100);
    test_lit_scene *lit = test_lit_scene_load(&scene, NULL);
    lsw_buffer records[2] = {{0}};
    for (unsigned i = 0; i < 2; i++) {
        lsw_bounce_cache cache = survey(lit, 20, 1 + 3 * i);
        ck_assert_uint_gt(cache.cells.cells.count, 1000);
        ck_assert_uint_gt(cache.pools.pools.count, 10);
        lsw_cache_put(&records[i], &cache);
        lsw_cache_free(&cache);
    }
    ck_assert(records[0].size == records[1].size &&
              memcmp(records[0].bytes, records[1].bytes, records[0].size) == 0);
    lsw_buffer_free(&records[0]);
    lsw_buffer_free(&records[1]);
    test_lit_scene_free(lit);
}
END_TEST

START_TEST(nodes_that_share_a_child_are_refused)
{
    lsw_cells cells = {0};
    LSW_PUSH(&cells.cells, (lsw_cell){.pool = LSW_NONE});
    for (uint32_t i = 0; i < LSW_FACINGS + 2; i++) {
        LSW_PUSH(&cells.nodes, (lsw_kd_node){1, i < 2 ? 4 * LSW_FACINGS : LSW_KD_LEAF});
    }
    lsw_buffer record = {0};
    lsw_cells_put(&record, &cells);
    lsw_cells_free(&cells);
    lsw_error error;
    lsw_reader reader = lsw_reader_of(record.bytes, record.size, &error);
    lsw_cells_get(&reader, 0, &cells);
    ASSERT_FAILS(lsw_reader_finish(&reader), LSW_E_CORRUPT, "are not a tree");
    lsw_cells_free(&cells);
    lsw_buffer_free(&record);
}
END_TEST

static double cells_made(float terrain_size, float density)
{
    test_lit_scene *lit = load_rooms(terrain_size);
    lsw_bounce_cache cache = survey(lit, density, 1);
    size_t count = cache.cells.cells.count;
    lsw_cache_free(&cache);
    test_lit_scene_free(lit);
    return (double)count;
}

START_TEST(the_number_of_cells_follows_the_receivers_and_not_the_terrain)
{
    double usual = cells_made(10, 50);
    ASSERT_NEAR(cells_made(2000, 50), usual, 0.05);
    ASSERT_NEAR(cells_made(10, 200), 4 * usual, 0.2);
}
END_TEST

TEST_SUITE(cells_test, nearly_every_hit_finds_a_cell_and_none_finds_one_behind_the_wall,
           each_site_lies_in_the_leaf_of_its_own_cell,
           the_lit_outside_of_a_dark_cupboard_is_no_pool,
           the_suns_pools_are_the_same_on_any_number_of_threads,
           nodes_that_share_a_child_are_refused,
           the_number_of_cells_follows_the_receivers_and_not_the_terrain)
