#include <stdlib.h>

#include "common/image/write.h"
#include "tests/baker/output/fixture.h"

/* Irradiance is 2 and 4 on alternate mappings; a stationary light reaches the first alone. */
static void flatten(const test_painted *bake, uint32_t index, lsw_baked_mapping *mapping)
{
    (void)bake;
    for (size_t i = 0; i < mapping->lightmap.planes.length; i++) {
        lsw_planes_irradiance(&mapping->lightmap.planes)[i] = lsw_grey(index % 2 ? 4 : 2);
        for (size_t k = 0; k < mapping->shadow_maps.count; k++) {
            mapping->shadow_maps.items[k].texels[i].distance = index == 0 ? 255 : 0;
        }
    }
}

static test_painted *collect(test_scene *scene, const char *job)
{
    lsw_error error;
    test_scene_write(scene, "scene.glb");
    test_write("job.yaml", job);
    test_painted *bake = test_paint("job.yaml", NULL);
    bake->retouch = flatten;
    ASSERT_OK(test_collect(bake, "out", &error));
    return bake;
}

static void expect_pixel(const test_painted *bake, uint32_t x, uint32_t y, vec3s radiance)
{
    lsw_bitmap picture = test_read_png("out", test_at(bake->manifest, "preview.image"));
    float exposure = (float)json_real_value(test_at(bake->manifest, "preview.exposure"));
    for (size_t channel = 0; channel < 3; channel++) {
        float value = radiance.raw[channel] * exposure;
        int wanted = lsw_srgb_encode(value / sqrtf(1 + value * value));
        int got = picture.pixels[4 * (y * picture.width + x) + channel];
        ck_assert_msg(abs(got - wanted) <= 1 && wanted > 30 && wanted < 250,
                      "pixel %u, %u is %d, not %d", x, y, got, wanted);
    }
    free(picture.pixels);
}

START_TEST(a_pixel_is_albedo_times_baked_and_masked_light_from_the_scenes_camera)
{
    test_scene scene = test_scene_new();
    test_id clay = test_add_matte(&scene, V3(0.8, 0.4, 0.2));
    test_mesh mesh = {0};
    /* 9 pixels to the metre: the lower left, the upper right, and a back at the upper left. */
    test_mesh_quad(&mesh, V3(-2, -2, 0), V3(2, 0, 0), V3(0, 2, 0));
    test_add_object(&scene, "Lit", &mesh, clay);
    test_mesh_quad(&mesh, V3(0, 0, 0), V3(2, 0, 0), V3(0, 2, 0));
    test_add_object(&scene, "Shadowed", &mesh, clay);
    test_mesh_quad(&mesh, V3(-2, 0, 0), V3(0, 2, 0), V3(2, 0, 0));
    test_add_object(&scene, "Back", &mesh, clay);
    test_add_sun(&scene, "Sun", V3(0, -0.6, -0.8), 5);
    test_add_node(&scene, (test_node){.camera_fov = LSW_PI / 2, .translation = {0, 0, 2}});
    test_painted *bake = collect(&scene, "scene: scene.glb\natlas_size: 48\nsky: {color: [0.2, "
                                         "0.3, 0.5]}\nlights: {Sun: {mobility: stationary}}\n");
    ck_assert_uint_eq(json_array_size(test_at(bake->manifest, "atlases")), 3);
    expect_pixel(bake, 23, 27, glms_vec3_scale(V3(0.8, 0.4, 0.2), (2 + 5 * 0.8F) / LSW_PI));
    expect_pixel(bake, 41, 9, glms_vec3_scale(V3(0.8, 0.4, 0.2), 4 / LSW_PI));
    expect_pixel(bake, 23, 9, V3(0.2, 0.3, 0.5));
    expect_pixel(bake, 41, 27, V3(0.2, 0.3, 0.5));
    test_painted_free(bake);
}
END_TEST

/* A wall that fills the view, and in its very plane a second face of another colour. */
static test_painted *collect_overlaid(test_material wall, bool wall_faces_away,
                                      test_material overlay)
{
    test_scene scene = test_scene_new();
    test_mesh mesh = {0};
    vec3s across = V3(9, 0, 0);
    vec3s up = V3(0, 9, 0);
    test_mesh_quad(&mesh, V3(-4, -4, 0), wall_faces_away ? up : across,
                   wall_faces_away ? across : up);
    test_add_object(&scene, "Wall", &mesh, test_add_material(&scene, wall));
    test_mesh_quad(&mesh, V3(-5, -3, 0), across, up);
    test_add_object(&scene, "Overlay", &mesh, test_add_material(&scene, overlay));
    test_add_node(&scene, (test_node){.camera_fov = 1, .translation = {0, 0, 2}});
    return collect(&scene, "scene: scene.glb\ntexels_per_meter: 1\nsky: {color: 0}\n");
}

static void expect_diagonal(const test_painted *bake, vec3s radiance)
{
    for (uint32_t x = 0; x < 64; x++) {
        expect_pixel(bake, x, x / 2, radiance);
    }
}

START_TEST(of_two_faces_back_to_back_the_one_that_faces_the_camera_is_seen)
{
    for (int double_sided = 0; double_sided < 2; double_sided++) {
        test_material wall = {.color = V3(0.8, 0.2, 0.2), .double_sided = double_sided};
        test_painted *bake =
            collect_overlaid(wall, true, (test_material){.color = V3(0.2, 0.4, 0.8)});
        expect_diagonal(bake, glms_vec3_scale(V3(0.2, 0.4, 0.8), 4 / LSW_PI));
        test_painted_free(bake);
    }
}
END_TEST

START_TEST(a_decal_covers_its_wall_where_it_is_opaque_and_shows_it_where_it_is_not)
{
    for (int clear = 0; clear < 2; clear++) {
        test_material decal = {
            .color = V3(0.2, 0.4, 0.8), .transparency = clear ? 0.9F : 0.1F, .alpha_mode = "MASK"};
        test_painted *bake =
            collect_overlaid((test_material){.color = V3(0.8, 0.4, 0.2)}, false, decal);
        expect_diagonal(bake, clear ? glms_vec3_scale(V3(0.8, 0.4, 0.2), 2 / LSW_PI)
                                    : glms_vec3_scale(decal.color, 4 / LSW_PI));
        test_painted_free(bake);
    }
}
END_TEST

START_TEST(a_coarser_level_of_detail_is_not_drawn)
{
    test_scene scene = test_scene_new();
    test_mesh mesh = {0};
    test_mesh_quad(&mesh, V3(-4, -4, 0), V3(8, 0, 0), V3(0, 8, 0));
    test_add_object(&scene, "Wall_LOD0", &mesh, test_add_matte(&scene, V3(0.8, 0.4, 0.2)));
    test_mesh_quad(&mesh, V3(-4, -4, 0.1), V3(8, 0, 0), V3(0, 8, 0));
    test_add_object(&scene, "Wall_LOD1", &mesh, test_add_matte(&scene, V3(0.2, 0.4, 0.8)));
    test_add_node(&scene, (test_node){.camera_fov = 1, .translation = {0, 0, 2}});
    test_painted *bake = collect(&scene, "scene: scene.glb\ntexels_per_meter: 1\n");
    expect_diagonal(bake, glms_vec3_scale(V3(0.8, 0.4, 0.2), 2 / LSW_PI));
    test_painted_free(bake);
}
END_TEST

/* Its cells are from far smaller than a pixel to many pixels wide, and it reaches behind the eye.
 */
START_TEST(no_sky_shows_between_the_triangles_of_a_surface)
{
    test_scene scene = test_scene_new();
    test_mesh mesh = {0};
    test_mesh_sphere(&mesh, V3(0, 0, 0), 5, 96);
    test_mesh_flip(&mesh);
    test_mesh_grid(&mesh, V3(-4, -0.1, 4), V3(8, 0, 0), V3(0, 0, -8), 40, 40);
    test_add_object(&scene, "Dome", &mesh, test_add_matte(&scene, V3(0.8, 0.4, 0.2)));
    test_add_node(&scene, (test_node){.camera_fov = 1.5F, .translation = {0, 0, 2}});
    test_painted *bake = collect(&scene, "scene: scene.glb\ntexels_per_meter: 1\nsky: {color: 9}");
    lsw_bitmap picture = test_read_png("out", test_at(bake->manifest, "preview.image"));
    expect_pixel(bake, 0, 0, glms_vec3_scale(V3(0.8, 0.4, 0.2), 2 / LSW_PI));
    for (size_t i = 0; i < (size_t)picture.width * picture.height; i++) {
        ck_assert_int_le(abs(picture.pixels[4 * i + 2] - picture.pixels[2]), 1);
    }
    free(picture.pixels);
    test_painted_free(bake);
}
END_TEST

static vec3s camera_vector(const test_painted *bake, const char *name, double origin)
{
    vec3s vector;
    for (uint32_t axis = 0; axis < 3; axis++) {
        vector.raw[axis] =
            (float)(json_real_value(test_at(bake->manifest, "preview.camera.%s.%u", name, axis)) -
                    origin);
    }
    return vector;
}

START_TEST(without_a_camera_a_building_is_seen_from_inside_at_any_size_and_place)
{
    const double sizes[] = {0.1, 1, 30};
    for (size_t i = 0; i < LSW_COUNT(sizes); i++) {
        test_scene scene = test_scene_new();
        test_mesh mesh = {0};
        test_mesh_box(&mesh, V3(-3.2, -0.2, -2.2), V3(3.2, 3.2, 2.2));
        test_mesh_room(&mesh, V3(-3, 0, -2), V3(3, 3, 2));
        test_mesh_box(&mesh, V3(1, 0, 0), V3(2, 0.8, 1));
        test_mesh_floor(&mesh, V3(0, -0.2, 0), 9, 9);
        double far = 10000.0 * (double)i;
        test_add_node(&scene, (test_node){.mesh = test_add_mesh(&scene, &mesh, 0),
                                          .translation = {far, far, far},
                                          .scale = lsw_grey((float)sizes[i])});
        char *job = lsw_format("scene: scene.glb\ntexels_per_meter: %g\n", 2 / sizes[i]);
        test_painted *bake = collect(&scene, job);
        vec3s eye = glms_vec3_divs(camera_vector(bake, "position", far), (float)sizes[i]);
        ck_assert_msg(fabsf(eye.x) < 3 && eye.y > 0.3F && eye.y < 3 && fabsf(eye.z) < 2,
                      "at size %g it is at %g %g %g", sizes[i], eye.x, eye.y, eye.z);
        test_painted_free(bake);
        free(job);
    }
}
END_TEST

/* Views are judged by far fewer triangles than it has. */
START_TEST(without_a_camera_a_hall_of_tiny_triangles_is_seen_from_inside)
{
    test_scene scene = test_scene_new();
    test_mesh mesh = {0};
    const vec3s sides[] = {V3(6, 0, 0), V3(0, 3, 0), V3(0, 0, 4)};
    for (size_t i = 0; i < 3; i++) {
        vec3s u = sides[(i + 1) % 3];
        vec3s v = sides[(i + 2) % 3];
        test_mesh_grid(&mesh, V3(0, 0, 0), u, v, 64, 64);
        test_mesh_grid(&mesh, sides[i], v, u, 64, 64);
    }
    test_add_object(&scene, "Hall", &mesh, 0);
    test_painted *bake = collect(&scene, "scene: scene.glb\ntexels_per_meter: 2\n");
    vec3s eye = camera_vector(bake, "position", 0);
    ck_assert(glms_vec3_min(eye) > 0 && eye.x < 6 && eye.y < 3 && eye.z < 4);
    test_painted_free(bake);
}
END_TEST

static void light_one_room(const test_painted *bake, uint32_t index, lsw_baked_mapping *mapping)
{
    for (size_t i = 0; i < mapping->lightmap.planes.length; i++) {
        lsw_planes_irradiance(&mapping->lightmap.planes)[i] =
            lsw_grey((float)index == bake->tint ? 2 : 0);
    }
}

START_TEST(without_a_camera_the_lit_one_of_two_like_rooms_is_seen)
{
    lsw_error error;
    test_scene scene = test_scene_new();
    for (int i = 0; i < 2; i++) {
        test_mesh mesh = {0};
        test_mesh_room(&mesh, V3(7 * i, 0, 0), V3(7 * i + 6, 3, 4));
        test_mesh_box(&mesh, V3(7 * i + 1, 0, 1), V3(7 * i + 2, 0.8, 2));
        test_add_object(&scene, "Room", &mesh, 0);
    }
    test_scene_write(&scene, "scene.glb");
    test_write("job.yaml", "scene: scene.glb\ntexels_per_meter: 2\n");
    test_painted *bake = test_paint("job.yaml", NULL);
    bake->retouch = light_one_room;
    for (int lit = 0; lit < 2; lit++) {
        bake->tint = (float)lit;
        ASSERT_OK(test_collect(bake, "out", &error));
        ck_assert_float_eq_tol(camera_vector(bake, "position", 0).x, 7 * bake->tint + 3, 3);
    }
    test_painted_free(bake);
}
END_TEST

START_TEST(without_a_camera_a_thing_on_a_wide_ground_is_seen_from_near_by)
{
    test_scene scene = test_scene_new();
    test_mesh mesh = {0};
    test_mesh_floor(&mesh, V3(0, 0, 0), 200, 200);
    test_add_object(&scene, "Ground", &mesh, 0);
    test_mesh_sphere(&mesh, V3(20, 1, 0), 1, 16);
    test_add_object(&scene, "Ball", &mesh, 0);
    test_painted *bake =
        collect(&scene, "scene: scene.glb\nmeshes: {Ground: {texels_per_meter: 0.1}}\n");
    vec3s to_ball = glms_vec3_sub(V3(20, 1, 0), camera_vector(bake, "position", 0));
    ck_assert(glms_vec3_norm(to_ball) > 2 && glms_vec3_norm(to_ball) < 15);
    ck_assert(glms_vec3_dot(glms_vec3_normalize(to_ball), camera_vector(bake, "forward", 0)) >
              0.95F);
    test_painted_free(bake);
}
END_TEST

TEST_SUITE(preview_test, a_pixel_is_albedo_times_baked_and_masked_light_from_the_scenes_camera,
           of_two_faces_back_to_back_the_one_that_faces_the_camera_is_seen,
           a_decal_covers_its_wall_where_it_is_opaque_and_shows_it_where_it_is_not,
           a_coarser_level_of_detail_is_not_drawn,
           without_a_camera_a_building_is_seen_from_inside_at_any_size_and_place,
           no_sky_shows_between_the_triangles_of_a_surface,
           without_a_camera_a_hall_of_tiny_triangles_is_seen_from_inside,
           without_a_camera_the_lit_one_of_two_like_rooms_is_seen,
           without_a_camera_a_thing_on_a_wide_ground_is_seen_from_near_by)
