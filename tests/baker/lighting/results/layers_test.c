/* Direction, occlusion and soft shadows, each against a closed form. */

#include "baker/records/lightmap.h"
#include "tests/baker/lighting/fixture.h"
#include "tests/support/lookups.h"

#define DIRECT "bounces: 0\nmeshes: {Roof: {lightmap: false}}\n"

static test_scene start_with_strip(void)
{
    test_scene scene = test_scene_new();
    test_mesh mesh = {0};
    test_mesh_floor(&mesh, V3(0, 0, 0), 3, 1);
    test_add_object(&scene, "Floor", &mesh, 0);
    return scene;
}

static void add_blocker(test_scene *scene, vec3s corner, vec3s u, vec3s v)
{
    test_mesh mesh = {0};
    test_mesh_quad(&mesh, corner, u, v);
    test_add_object(scene, "Roof", &mesh, 0);
}

START_TEST(direction_relights_a_bent_normal_under_a_sun_or_an_even_sky)
{
    vec3s toward = V3(-0.48, 0.8, 0.36);
    vec3s up = V3(0, 1, 0);
    vec3s bent = V3(0.6, 0.8, 0);
    test_scene scene = start_with_strip();
    test_add_sun(&scene, "Sun", glms_vec3_negate(toward), 5);
    test_scene_write(&scene, "scene.glb");
    const struct {
        float sun, sky;
    } cases[] = {{1, 0}, {0, 1}, {1, 1}};
    for (size_t i = 0; i < LSW_COUNT(cases); i++) {
        double sky = cases[i].sky;
        test_baked *baked = test_bake("out",
                                      "bounces: 0\ntexels_per_meter: 4\noutputs: [direction]\n"
                                      "light_scale: %g\nsky: {color: [%g, %g, %g]}\n",
                                      (double)cases[i].sun, sky, sky, sky);
        vec3s found = lsw_grey(0);
        for (int k = 0; k < 40; k++) {
            int row = k / 10;
            test_place place =
                test_locate(baked, "Floor", V3(0.3 * (k % 10) - 1.35, 0, 0.25 * row - 0.375));
            found = lsw_add_scaled(found, test_read_rgb(baked, "direction", place), 1.0F / 40);
        }
        float from_sun = 5 * toward.y * cases[i].sun;
        float from_sky = LSW_PI * cases[i].sky;
        vec3s wanted = lsw_add_scaled(glms_vec3_scale(toward, from_sun), up, from_sky * 2 / 3);
        ASSERT_WITHIN(glms_vec3_distance(found, glms_vec3_divs(wanted, from_sun + from_sky)), 0,
                      0.015);
        if (i < 2) {
            ASSERT_NEAR(test_relight(found, up, bent),
                        i == 0 ? glms_vec3_dot(bent, toward) / toward.y : (1 + bent.y) / 2, 0.015);
        }
    }
}
END_TEST

START_TEST(occlusion_beside_a_wall_falls_off_over_its_distance)
{
    test_scene scene = start_with_strip();
    add_blocker(&scene, V3(-1.5, 0, -9), V3(0, 9, 0), V3(0, 0, 18));
    test_add_sun(&scene, "Sun", V3(0, -1, 0), 1);
    test_scene_write(&scene, "scene.glb");
    for (int reach = 1; reach <= 2; reach++) {
        test_baked *baked = test_bake("out", DIRECT "outputs: [ao]\nao_distance: %d\n", reach);
        for (int i = 1; i < 28; i++) {
            /* Projected onto the floor, the directions that hit the wall in time fill a segment of
             * the unit disc. */
            double chord = fmin(0.1 * i / reach, 1);
            double blocked = (acos(chord) - chord * sqrt(1 - chord * chord)) / M_PI;
            test_place place = test_locate(baked, "Floor", V3(0.1 * i - 1.5, 0, 0));
            ASSERT_WITHIN(test_read(baked, "ao", place, 0), 1 - blocked, 0.015);
        }
    }
}
END_TEST

/* The share of a disc of radius 1 that lies below `x`. */
static double disc_share(double x)
{
    x = fmin(fmax(x, -1), 1);
    return 0.5 + (asin(x) + x * sqrt(1 - x * x)) / M_PI;
}

START_TEST(static_lights_with_a_size_cast_true_soft_shadows)
{
    test_scene scene = start_with_strip();
    add_blocker(&scene, V3(0, 4, -9), V3(0, 0, 18), V3(-9, 0, 0));
    test_scene_write(&scene, "scene.glb");
    test_baked *baked = test_bake(
        "out", DIRECT "denoise: false\nsamples: 512\nlights:\n"
                      "  Sun: {type: sun, direction: [0, -1, 0], intensity: 1, angle: 10, "
                      "color: [1, 0, 0]}\n"
                      "  Lamp: {type: point, position: [0, 8, 0], intensity: 64, "
                      "radius: 0.5, color: [0, 1, 0]}\n");
    for (int i = -8; i <= 8; i++) {
        double x = 0.08 * i;
        vec3s found = test_irradiance(baked, "Floor", V3(x, 0, 0));
        double off_centre = atan(x / 4) - atan(x / 8);
        ASSERT_WITHIN(found.r, disc_share(x / 4 / tan(5 * M_PI / 180)), 0.02);
        ASSERT_WITHIN(found.g, disc_share(off_centre / asin(0.5 / 8)) * pow(1 + x * x / 64, -1.5),
                      0.02);
    }
}
END_TEST

TEST_SUITE(layers_test, direction_relights_a_bent_normal_under_a_sun_or_an_even_sky,
           occlusion_beside_a_wall_falls_off_over_its_distance,
           static_lights_with_a_size_cast_true_soft_shadows)
