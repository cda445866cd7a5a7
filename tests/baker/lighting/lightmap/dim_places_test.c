/* Places that are far darker than the rest of a level get few rays, but all of their light. */

#include "tests/baker/lighting/fixture.h"

enum {
    SHELVES = 40,
    POINTS = 8, /* along a shelf */
};

static const double PITCH = 0.02;
static const double BOARD = 0.008;

/* A closet with a stack of shelves, between which nearly every ray goes on as a path. Behind its
 * wall is a large hall, whose lamp sets the level's typical light. */
static test_baked *bake_closet(const char *folder, float hall_candela, int seed)
{
    test_scene scene = test_scene_new();
    test_mesh mesh = {0};
    test_id white = test_add_matte(&scene, lsw_grey(0.8F));
    test_mesh_room(&mesh, V3(-1, 0, -1), V3(1, 1.5, 1));
    test_mesh_room(&mesh, V3(2, 0, -4), V3(10, 3, 4));
    test_add_object(&scene, "Rooms", &mesh, white);
    for (int i = 1; i <= SHELVES; i++) {
        test_mesh_box(&mesh, V3(-0.06, PITCH * i, -0.8), V3(0.06, PITCH * i + BOARD, 0.8));
    }
    test_add_object(&scene, "Shelves", &mesh, white);
    test_add_lamp(&scene, "Bulb", V3(0, 1.2, 0), 1);
    test_add_lamp(&scene, "Lamp", V3(6, 2, 0), hall_candela);
    test_scene_write(&scene, "scene.glb");
    return test_bake(folder, "texels_per_meter: 5\nsamples: 128\nseed: %d\n", seed);
}

static double light_between_shelves(test_baked *baked)
{
    double sum = 0;
    for (int shelf = 1; shelf < SHELVES; shelf++) {
        for (int i = 0; i < POINTS; i++) {
            vec3s point = V3(i % 2 ? 0.02 : -0.02, PITCH * shelf + BOARD, 0.2 * i - 0.7);
            sum += test_irradiance(baked, "Shelves", point).g;
        }
    }
    return sum / ((SHELVES - 1) * POINTS);
}

START_TEST(a_closet_keeps_its_light_and_gets_no_firefly_beside_a_floodlit_hall)
{
    double wanted = light_between_shelves(bake_closet("dim", 10, 0));
    ck_assert_double_gt(wanted, 0.1);
    ASSERT_NEAR(light_between_shelves(bake_closet("bright", 1e6F, 1)), wanted, 0.15);
    ASSERT_NEAR(light_between_shelves(bake_closet("again", 1e6F, 2)), wanted, 0.15);
}
END_TEST

TEST_SUITE(dim_places_test, a_closet_keeps_its_light_and_gets_no_firefly_beside_a_floodlit_hall)
