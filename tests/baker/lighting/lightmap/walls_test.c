/* Random walls, kits and decals, at any size and angle: what can be seen has its true light right
 * up to whatever stands or lies on it. */

#include "tests/baker/lighting/pose.h"

enum {
    SEEDS = 6,
    KIT_BOXES = 14,
};

static const double LUX = 1000;
static const double HAIR = 0.003; /* metres from a wall's foot */

/* A rectangle on the ground. */
typedef struct ground_plan {
    vec3s centre;
    float turn;
    double half_x, half_z;
} ground_plan;

static vec3s on_plan(const ground_plan *plan, double x, double y, double z)
{
    return glms_vec3_add(plan->centre, glms_vec3_rotate(V3(x, y, z), plan->turn, V3(0, 1, 0)));
}

/* `share` of the way round, and `out` metres outside. */
static vec3s round_plan(const ground_plan *plan, double share, double out)
{
    int side = (int)(4 * share);
    double along = 2 * (4 * share - side) - 1;
    double sign = side < 2 ? 1 : -1;
    return side % 2 == 0
               ? on_plan(plan, along * (plan->half_x + out), 0, sign * (plan->half_z + out))
               : on_plan(plan, sign * (plan->half_x + out), 0, along * (plan->half_z + out));
}

static bool is_within(const ground_plan *plan, vec3s point, double out)
{
    vec3s own = glms_vec3_rotate(glms_vec3_sub(point, plan->centre), -plan->turn, V3(0, 1, 0));
    return fabsf(own.x) < plan->half_x + out && fabsf(own.z) < plan->half_z + out;
}

static ground_plan random_plan(uint64_t *random, double spread, double least, double most)
{
    ground_plan plan = {.turn = (float)test_between(random, 0, LSW_PI)};
    plan.centre.x = (float)test_between(random, -spread, spread);
    plan.centre.z = (float)test_between(random, -spread, spread);
    plan.half_x = test_between(random, least, most);
    plan.half_z = test_between(random, least, most);
    return plan;
}

static void place_on_plan(test_scene *scene, const char *name, const ground_plan *plan,
                          test_mesh *mesh, test_id material)
{
    test_add_node(scene, (test_node){name, .mesh = test_add_mesh(scene, mesh, material),
                                     .translation = {plan->centre.x, 0, plan->centre.z},
                                     .axis = V3(0, 1, 0), .angle = plan->turn});
}

static void add_box(test_mesh *mesh, const ground_plan *plan, double out, double low, double high)
{
    test_mesh_box(mesh, V3(-plan->half_x - out, low, -plan->half_z - out),
                  V3(plan->half_x + out, high, plan->half_z + out));
}

/* Six metres square, in up to five by five cells. */
static test_scene start_with_ground(uint64_t *random, bool own_uvs)
{
    test_scene scene = test_scene_new();
    test_mesh mesh = {.has_uv2 = own_uvs};
    uint32_t cells = (uint32_t)test_between(random, 1, 6);
    test_mesh_grid(&mesh, V3(-3, 0, 3), V3(6, 0, 0), V3(0, 0, -6), cells, cells);
    test_add_object(&scene, "Ground", &mesh, 0);
    return scene;
}

static test_baked *bake_in_pose(test_scene *scene, const test_pose *pose, uint64_t seed,
                                double density)
{
    return test_bake_posed(scene, pose, density,
                           seed % 2 == 0 ? "bounces: 0\nsamples: 16\n"
                                         : "bounces: 0\nsamples: 16\ndenoise: false\n");
}

static test_baked *bake_at_random(test_scene *scene, uint64_t seed, double density)
{
    test_pose pose = test_random_pose(seed);
    return bake_in_pose(scene, &pose, seed, density);
}

START_TEST(a_thin_wall_neither_shades_its_sunny_foot_nor_lets_the_sun_in)
{
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        uint64_t random = seed;
        test_scene scene = start_with_ground(&random, false);
        ground_plan hut = random_plan(&random, 0.5, 0.8, 1.5);
        double density = test_between(&random, 6, 14);
        /* A sheet that faces in, one that is double-sided, or a solid of up to three texels. */
        double thickness = seed % 3 < 2 ? 0 : test_between(&random, 0.05, 3) / density;
        test_mesh mesh = {0};
        add_box(&mesh, &hut, 0, -0.3, 1.6);
        test_mesh_flip(&mesh);
        if (thickness > 0) {
            add_box(&mesh, &hut, thickness, -0.3 - thickness, 1.6 + thickness);
        }
        place_on_plan(&scene, "Hut", &hut, &mesh,
                      test_add_material(&scene, (test_material){.double_sided = seed % 3 == 1}));
        test_add_sun(&scene, "Sun", V3(0, -1, 0), (float)LUX);
        test_baked *baked = bake_at_random(&scene, seed, density);
        for (int i = 0; i < 200; i++) {
            ASSERT_LIGHT(baked, "Ground", round_plan(&hut, i / 200.0, thickness + HAIR),
                         lsw_grey((float)LUX), 0.03, 0);
            ASSERT_LIGHT(baked, "Ground", round_plan(&hut, i / 200.0, -HAIR), lsw_grey(0), 0, 0.01);
        }
    }
}
END_TEST

/* Several threads share the search for walls on such a ground. */
START_TEST(a_ground_of_many_triangles_is_cut_at_a_wall_from_end_to_end)
{
    test_scene scene = test_scene_new();
    test_mesh mesh = {0};
    test_mesh_grid(&mesh, V3(-3, 0, 3), V3(6, 0, 0), V3(0, 0, -6), 48, 48);
    test_add_object(&scene, "Ground", &mesh, 0);
    ground_plan hut = {.turn = 0.1F, .half_x = 1, .half_z = 2.7};
    add_box(&mesh, &hut, 0, -0.3, 1.6);
    test_mesh_flip(&mesh);
    place_on_plan(&scene, "Hut", &hut, &mesh, 0);
    test_add_sun(&scene, "Sun", V3(0, -1, 0), (float)LUX);
    test_baked *baked = bake_at_random(&scene, 1, 12);
    for (int i = 0; i < 200; i++) {
        ASSERT_LIGHT(baked, "Ground", round_plan(&hut, i / 200.0, HAIR), lsw_grey((float)LUX), 0.03,
                     0);
        ASSERT_LIGHT(baked, "Ground", round_plan(&hut, i / 200.0, -HAIR), lsw_grey(0), 0, 0.01);
    }
}
END_TEST

START_TEST(a_wall_that_the_floor_goes_round_has_a_sunny_foot_and_a_shaded_one)
{
    for (uint64_t seed = 100; seed < 100 + SEEDS; seed++) {
        uint64_t random = seed;
        test_scene scene = start_with_ground(&random, false);
        ground_plan wall = random_plan(&random, 0.7, 0.8, 1.5);
        double density = test_between(&random, 6, 14);
        wall.half_z = seed % 3 == 0 ? 0 : test_between(&random, 0.02, 1.2) / density;
        test_mesh mesh = {0};
        if (wall.half_z > 0) {
            add_box(&mesh, &wall, 0, seed % 3 == 1 ? 0 : -0.1, 1);
        } else {
            test_mesh_quad(&mesh, V3(-wall.half_x, 0, 0), V3(2 * wall.half_x, 0, 0), V3(0, 1, 0));
        }
        place_on_plan(&scene, "Wall", &wall, &mesh,
                      test_add_material(&scene, (test_material){.double_sided = true}));
        test_add_sun(&scene, "Sun", glms_vec3_rotate(V3(0, -0.6, -0.8), wall.turn, V3(0, 1, 0)),
                     (float)LUX);
        test_baked *baked = bake_at_random(&scene, seed, density);
        for (int i = -20; i <= 20; i++) {
            double x = (wall.half_x - 3.5 / density) * i / 20;
            ASSERT_LIGHT(baked, "Ground", on_plan(&wall, x, 0, wall.half_z + HAIR),
                         lsw_grey(0.6F * (float)LUX), 0.03, 0);
            ASSERT_LIGHT(baked, "Ground", on_plan(&wall, x, 0, -wall.half_z - HAIR), lsw_grey(0), 0,
                         0.01);
        }
    }
}
END_TEST

/* With UVs of its own the ground cannot be cut, so the texels' values alone must do. */
START_TEST(overlapping_double_sided_boxes_leave_no_dark_spot_and_get_no_backs)
{
    for (uint64_t seed = 200; seed < 200 + SEEDS; seed++) {
        uint64_t random = seed;
        test_scene scene = start_with_ground(&random, seed % 3 == 0);
        test_id paint = test_add_material(&scene, (test_material){.double_sided = true});
        ground_plan boxes[KIT_BOXES];
        for (size_t i = 0; i < KIT_BOXES; i++) {
            boxes[i] = random_plan(&random, 1.5, 0.02, 0.9);
            boxes[i].half_z *= i % 2 == 0 ? 0.1 : 1;
            test_mesh mesh = {0};
            add_box(&mesh, &boxes[i], 0, i % 3 == 0 ? 0 : -0.05, test_between(&random, 0.08, 2.5));
            place_on_plan(&scene, "Box", &boxes[i], &mesh, paint);
        }
        test_add_sun(&scene, "Sun", V3(0, -1, 0), (float)LUX);
        test_baked *baked = bake_at_random(&scene, seed, test_between(&random, 4, 10));
        ck_assert_uint_eq(baked->scene.world.material_count, 2);
        for (int i = 0; i < 40 * KIT_BOXES; i++) {
            vec3s point = round_plan(&boxes[i / 40], i % 40 / 40.0, HAIR);
            bool open = true;
            for (size_t k = 0; k < KIT_BOXES; k++) {
                open &= !is_within(&boxes[k], point, HAIR / 2);
            }
            /* A box's very corner may reach into a texel unnoticed. */
            if (open) {
                ASSERT_LIGHT(baked, "Ground", point, lsw_grey((float)LUX), 0.2, 0);
            }
        }
    }
}
END_TEST

START_TEST(the_dark_joints_between_kerb_stones_do_not_spread_over_the_road)
{
    uint64_t random = 500;
    test_scene scene = start_with_ground(&random, true);
    ground_plan kerb = {.turn = 0.3F};
    test_mesh mesh = {0};
    for (int i = -4; i < 4; i++) {
        test_mesh_box(&mesh, V3(0.6 * i, -0.1, -0.4), V3(0.6 * i + 0.59, 0.1, 0));
    }
    test_mesh_box(&mesh, V3(-2.5, 0.1, -0.5), V3(2.5, 0.15, 0));
    test_mesh_box(&mesh, V3(-2.5, -0.1, -0.5), V3(2.5, 0.1, -0.39));
    place_on_plan(&scene, "Kerb", &kerb, &mesh, 0);
    test_add_sun(&scene, "Sun", V3(0, -1, 0), (float)LUX);
    test_baked *baked = bake_at_random(&scene, 501, 4);
    for (int i = -40; i <= 40; i++) {
        ASSERT_LIGHT(baked, "Ground", on_plan(&kerb, 0.05 * i, 0, 0.05), lsw_grey((float)LUX), 0.2,
                     0);
    }
}
END_TEST

START_TEST(a_ridge_at_the_edge_of_a_shadow_does_not_spread_it)
{
    uint64_t random = 600;
    test_scene scene = start_with_ground(&random, true);
    ground_plan ridge = {.turn = 0.3F};
    test_mesh mesh = {0};
    test_mesh_box(&mesh, V3(-2.5, -0.1, -0.03), V3(2.5, 0.08, 0));
    test_mesh_box(&mesh, V3(-2.5, 2, -1), V3(2.5, 2.1, 0));
    place_on_plan(&scene, "RidgeAndRoof", &ridge, &mesh, 0);
    test_add_sun(&scene, "Sun", V3(0, -1, 0), (float)LUX);
    test_baked *baked = test_bake_posed(&scene, &TEST_ASKEW, 4, "bounces: 0\nsamples: 16\n");
    for (int i = -40; i <= 40; i++) {
        ASSERT_LIGHT(baked, "Ground", on_plan(&ridge, 0.05 * i, 0, 0.25), lsw_grey((float)LUX), 0.2,
                     0);
    }
}
END_TEST

START_TEST(a_sealed_pocket_does_not_darken_the_ground_under_an_overhang)
{
    uint64_t random = 700;
    test_scene scene = start_with_ground(&random, true);
    test_mesh mesh = {0};
    test_mesh_box(&mesh, V3(-2.8, 0.2, -0.5), V3(2.8, 0.22, 0.35));
    for (int i = -2; i <= 2; i++) {
        test_mesh_room(&mesh, V3(0.9 * i, -0.05, -0.05), V3(0.9 * i + 0.08, 0.02, 0.03));
    }
    test_add_object(&scene, "ShelfAndPockets", &mesh, 0);
    test_add_sun(&scene, "Sun", V3(0, -0.28, -0.96), (float)LUX);
    test_baked *baked = test_bake_posed(&scene, &TEST_ASKEW, 4, "bounces: 0\nsamples: 16\n");
    for (int i = -2; i <= 2; i++) {
        ASSERT_LIGHT(baked, "Ground", V3(0.9 * i + 0.04, 0, 0.06), lsw_grey(0.28F * (float)LUX),
                     0.2, 0);
    }
}
END_TEST

START_TEST(a_decal_has_no_dark_outline)
{
    uint8_t white[4] = {255, 255, 255, 255};
    for (uint64_t seed = 300; seed < 300 + SEEDS; seed++) {
        uint64_t random = seed;
        test_scene scene = start_with_ground(&random, false);
        ground_plan decal = random_plan(&random, 0.5, 0.05, 1);
        double density = test_between(&random, 8, 16);
        double centimetre = 0.01 / test_random_pose(seed).scale;
        double highest = fmin(fmax(centimetre, 1 / (32 * density)), 0.01);
        /* A low sun draws a hairline of shadow beside the decal. */
        bool low_sun = seed % 2 == 0;
        double height = test_between(&random, 0.0005, low_sun ? 0.001 : 0.9 * highest);
        test_mesh mesh = {0};
        test_mesh_floor(&mesh, V3(0, height, 0), 2 * (float)decal.half_x, 2 * (float)decal.half_z);
        test_material paint = {.double_sided = seed % 3 > 0};
        if (seed % 3 == 2) {
            paint.alpha_mode = "MASK";
            paint.color_texture = test_add_texture(&scene, &(lsw_bitmap){1, 1, 4, white});
        }
        place_on_plan(&scene, "Decal", &decal, &mesh, test_add_material(&scene, paint));
        test_add_sun(&scene, "Sun", low_sun ? V3(0.6, -0.8, 0) : V3(0, -1, 0),
                     (float)(low_sun ? LUX / 0.8 : LUX));
        /* Enlarged, the gap would pass a centimetre and cast a shadow. */
        test_pose pose = test_random_pose(seed);
        pose.scale = lsw_minf(pose.scale, 1 / pose.scale);
        test_baked *baked = bake_in_pose(&scene, &pose, seed, density);
        ck_assert_uint_eq(baked->scene.world.meshes[1].triangle_count, 2);
        for (int i = 0; i < 200; i++) {
            vec3s inside = glms_vec3_add(round_plan(&decal, i / 200.0, -HAIR), V3(0, height, 0));
            ASSERT_LIGHT(baked, "Decal", inside, lsw_grey((float)LUX), 0.02, 0);
            ASSERT_LIGHT(baked, "Ground", round_plan(&decal, i / 200.0, HAIR), lsw_grey((float)LUX),
                         0.05, 0);
        }
    }
}
END_TEST

START_TEST(light_keeps_its_place_on_a_long_thin_strip_in_a_large_scene)
{
    for (uint64_t seed = 400; seed < 402; seed++) {
        uint64_t random = seed;
        test_scene scene = test_scene_new();
        test_mesh mesh = {0};
        test_mesh_floor(&mesh, V3(0, -1, 0), 2000, 2000);
        test_add_object(&scene, "Land", &mesh, 0);
        test_mesh_floor(&mesh, V3(0, 0, 0), 60, 0.1F);
        test_add_object(&scene, "Kerb", &mesh, 0);
        vec3s lamp = V3(test_between(&random, -25, 25), 1, 0);
        test_pose pose = test_random_pose(seed);
        test_add_lamp(&scene, "Lamp", lamp, 10 * pose.scale * pose.scale);
        test_baked *baked = test_bake_posed(
            &scene, &pose, 16, "bounces: 0\nsamples: 16\nmeshes: {Land: {lightmap: false}}\n");
        for (int i = -10; i <= 10; i++) {
            vec3s point = V3(lamp.x + 0.15 * i, 0, i % 2 == 0 ? 0.045 : -0.045);
            ASSERT_LIGHT(baked, "Kerb", point,
                         lsw_grey(10 / powf(glms_vec3_distance(lamp, point), 3)), 0.03, 0);
        }
    }
}
END_TEST

TEST_SUITE(walls_test, a_thin_wall_neither_shades_its_sunny_foot_nor_lets_the_sun_in,
           a_ground_of_many_triangles_is_cut_at_a_wall_from_end_to_end,
           a_wall_that_the_floor_goes_round_has_a_sunny_foot_and_a_shaded_one,
           overlapping_double_sided_boxes_leave_no_dark_spot_and_get_no_backs,
           the_dark_joints_between_kerb_stones_do_not_spread_over_the_road,
           a_ridge_at_the_edge_of_a_shadow_does_not_spread_it,
           a_sealed_pocket_does_not_darken_the_ground_under_an_overhang,
           a_decal_has_no_dark_outline, light_keeps_its_place_on_a_long_thin_strip_in_a_large_scene)
