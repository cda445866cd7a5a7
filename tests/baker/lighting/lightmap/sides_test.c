/* Each side of a double-sided surface that can be seen has its own light, and no other has texels.
 */

#include <stdio.h>
#include <unistd.h>

#include "baker/scene/import/gltf/accessor.h"
#include "tests/baker/lighting/pose.h"

#define DIRECT "bounces: 0\nsamples: 16\n"

static const vec3s UP = {{0, 1, 0}};
static const vec3s DOWN = {{0, -1, 0}};
static const vec3s SOUTH = {{0, 0, 1}};
static const vec3s NORTH = {{0, 0, -1}};

static test_id add_two_sided(test_scene *scene)
{
    return test_add_material(scene, (test_material){.color = lsw_grey(0.5F), .double_sided = true});
}

/* Counts the triangles of the nodes with this name, or just those that are drawn from both sides.
 */
static uint32_t count_triangles(const test_baked *baked, const char *name, bool double_sided)
{
    const lsw_world *world = &baked->scene.world;
    uint32_t count = 0;
    for (uint32_t i = 0; i < world->instance_count; i++) {
        const lsw_mesh *mesh = &world->meshes[world->instances[i].mesh];
        for (uint32_t p = 0; p < mesh->part_count; p++) {
            if (strcmp(baked->scene.nodes[i].name, name) == 0 &&
                (!double_sided || world->materials[mesh->parts[p].material].double_sided)) {
                count += mesh->parts[p].triangle_count;
            }
        }
    }
    return count;
}

START_TEST(each_side_of_a_card_has_its_own_light_and_draws_only_that_side)
{
    for (uint64_t seed = 0; seed < 4; seed++) {
        test_scene scene = test_scene_new();
        test_mesh mesh = {.has_uv2 = seed % 2 == 1, .smooth = seed >= 2};
        test_mesh_quad(&mesh, V3(-0.5, 0, 0), V3(1, 0, 0), V3(0, 1, 0));
        test_id card = test_add_mesh(&scene, &mesh, add_two_sided(&scene));
        test_add_node(&scene, (test_node){"Card", .mesh = card});
        test_add_node(&scene, (test_node){"Mirrored", .mesh = card, .translation = {2, 0, 0},
                                          .scale = V3(1, 1, -1)});
        test_add_sun(&scene, "South", V3(0, -0.6, -0.8), 10);
        test_add_sun(&scene, "North", V3(0, 0, 1), 3);
        test_pose pose = test_random_pose(seed);
        test_baked *baked = test_bake_posed(&scene, &pose, 8, DIRECT);
        for (int i = 0; i < 2; i++) {
            ASSERT_NEAR(test_side_irradiance(baked, "*", V3(2 * i, 0.5, 0), SOUTH).g, 8, 0.01);
            ASSERT_NEAR(test_side_irradiance(baked, "*", V3(2 * i, 0.5, 0), NORTH).g, 3, 0.01);
        }
        for (uint32_t i = 0; i < baked->scene.world.material_count; i++) {
            ck_assert(!baked->scene.world.materials[i].double_sided);
        }
        /* A mesh's own UVs are kept, and its backs get a mapping beside them. */
        ck_assert_uint_eq(json_array_size(json_object_get(baked->manifest, "mappings")),
                          seed % 2 == 1 ? 4 : 2);
    }
}
END_TEST

START_TEST(a_sealed_box_has_backs_only_with_a_lamp_or_camera_in_it_or_if_it_is_inside_out)
{
    for (uint64_t seed = 10; seed < 13; seed++) {
        test_scene scene = test_scene_new();
        test_id paint = add_two_sided(&scene);
        test_mesh mesh = {0};
        test_mesh_box(&mesh, V3(-1, 0, -1), V3(1, 2, 1));
        test_id box = test_add_mesh(&scene, &mesh, paint);
        const char *names[] = {"Solid", "Lit", "Filmed"};
        for (size_t i = 0; i < LSW_COUNT(names); i++) {
            test_add_node(&scene,
                          (test_node){names[i], .mesh = box, .translation = {3 * (double)i}});
        }
        test_mesh_room(&mesh, V3(8, 0, -1), V3(10, 2, 1));
        test_add_object(&scene, "InsideOut", &mesh, paint);
        test_pose pose = test_random_pose(seed);
        test_add_lamp(&scene, "Lamp", V3(3, 1, 0), 5 * pose.scale * pose.scale);
        test_add_node(&scene, (test_node){"Camera", .camera_fov = 1, .translation = {6, 1, 0}});
        test_add_sun(&scene, "Sun", DOWN, 100);
        test_baked *baked = test_bake_posed(&scene, &pose, 8, DIRECT);
        ck_assert_uint_eq(count_triangles(baked, "Solid", true), 12);
        ck_assert_uint_eq(count_triangles(baked, "Solid", false), 12);
        ck_assert_uint_eq(count_triangles(baked, "Lit", false), 24);
        ck_assert_uint_eq(count_triangles(baked, "Filmed", false), 24);
        ASSERT_NEAR(test_side_irradiance(baked, "Lit", V3(3, 0, 0), UP).g, 5, 0.03);
        ASSERT_NEAR(test_side_irradiance(baked, "Lit", V3(3, 2, 0), UP).g, 100, 0.01);
        ASSERT_WITHIN(test_side_irradiance(baked, "Filmed", V3(6, 2, 0), DOWN).g, 0, 1e-3);
        ASSERT_NEAR(test_side_irradiance(baked, "InsideOut", V3(9, 2, 0), UP).g, 100, 0.01);
    }
}
END_TEST

START_TEST(small_cards_have_backs_in_a_room_that_only_a_far_window_lights)
{
    test_scene scene = test_scene_new();
    test_id paint = add_two_sided(&scene);
    test_mesh mesh = {0};
    /* A corridor that faces outwards, and lacks one end. */
    test_mesh_quad(&mesh, V3(0, 0, 0), V3(8, 0, 0), V3(0, 0, 2));
    test_mesh_quad(&mesh, V3(0, 2, 0), V3(0, 0, 2), V3(8, 0, 0));
    test_mesh_quad(&mesh, V3(0, 0, 0), V3(0, 2, 0), V3(8, 0, 0));
    test_mesh_quad(&mesh, V3(0, 0, 2), V3(8, 0, 0), V3(0, 2, 0));
    test_mesh_quad(&mesh, V3(0, 0, 0), V3(0, 0, 2), V3(0, 2, 0));
    test_add_object(&scene, "Corridor", &mesh, paint);
    for (int i = 0; i < 20; i++) {
        test_mesh_quad(&mesh, V3(1, 0.3 + 0.3 * (i % 5), 0.2 + 0.08 * i), V3(0, 0.04, 0),
                       V3(0, 0, 0.04));
    }
    test_add_object(&scene, "Leaves", &mesh, paint);
    test_baked *baked = test_bake_posed(&scene, &TEST_ASKEW, 8, DIRECT "sky: {color: 1}\n");
    ck_assert_uint_eq(count_triangles(baked, "Corridor", false), 20);
    ck_assert_uint_eq(count_triangles(baked, "Leaves", false), 80);
}
END_TEST

START_TEST(a_card_that_only_peeps_out_of_a_crate_in_a_sealed_room_has_a_back)
{
    test_scene scene = test_scene_new();
    test_id paint = add_two_sided(&scene);
    test_mesh mesh = {0};
    test_mesh_room(&mesh, V3(-2, 0, -2), V3(2, 3, 2));
    test_mesh_box(&mesh, V3(-1, 0, -1), V3(1, 2, 1));
    test_add_object(&scene, "Room", &mesh, 0);
    test_mesh_quad(&mesh, V3(-0.9, 0.1, 0.3), V3(1.8, 0, 0), V3(0, 2, 0));
    test_add_object(&scene, "Peeping", &mesh, paint);
    test_mesh_quad(&mesh, V3(-0.9, 0.1, -0.3), V3(1.8, 0, 0), V3(0, 1.8, 0));
    test_add_object(&scene, "Buried", &mesh, paint);
    test_add_lamp(&scene, "Lamp", V3(0, 2.8, 1.5), 5);
    test_baked *baked = test_bake_posed(&scene, &TEST_ASKEW, 8, DIRECT);
    ck_assert_uint_eq(count_triangles(baked, "Peeping", true), 0);
    ck_assert_uint_gt(count_triangles(baked, "Buried", true), 0);
}
END_TEST

START_TEST(double_sided_faces_that_lie_back_to_back_get_no_third)
{
    test_scene scene = test_scene_new();
    test_mesh mesh = {0};
    test_mesh_quad(&mesh, V3(0, 0, 0), V3(1, 0, 0), V3(0, 1, 0));
    test_mesh_quad(&mesh, V3(0, 0, 0), V3(0, 1, 0), V3(1, 0, 0));
    test_add_object(&scene, "Sign", &mesh, add_two_sided(&scene));
    test_add_sun(&scene, "Sun", SOUTH, 3);
    test_baked *baked = test_bake_posed(&scene, &TEST_ASKEW, 8, DIRECT);
    ck_assert_uint_eq(count_triangles(baked, "Sign", false), 4);
    ck_assert_uint_eq(count_triangles(baked, "Sign", true), 0);
    ASSERT_NEAR(test_side_irradiance(baked, "Sign", V3(0.3, 0.5, 0), NORTH).g, 3, 0.01);
}
END_TEST

START_TEST(grass_with_upward_normals_is_lit_alike_on_both_sides_however_it_leans)
{
    uint64_t random = 1;
    test_scene scene = test_scene_new();
    test_mesh mesh = {.smooth = true};
    double leans[8];
    for (size_t i = 0; i < LSW_COUNT(leans); i++) {
        leans[i] = test_between(&random, -0.2, 0.2);
        test_mesh_quad(&mesh, V3(i, 0, 0), V3(0.6, 0, 0), V3(0, 0.5, leans[i]));
    }
    for (size_t i = 0; i < mesh.vertices.count; i++) {
        mesh.vertices.items[i].normal = UP;
    }
    test_add_object(&scene, "Grass", &mesh, add_two_sided(&scene));
    test_add_sun(&scene, "Sun", V3(0, -0.8, -0.6), 10);
    test_baked *baked = test_bake_posed(&scene, &TEST_ASKEW, 8, DIRECT);
    for (size_t i = 0; i < LSW_COUNT(leans); i++) {
        vec3s point = V3((double)i + 0.3, 0.25, leans[i] / 2);
        ASSERT_NEAR(test_side_irradiance(baked, "Grass", point, SOUTH).g, 8, 0.01);
        ASSERT_NEAR(test_side_irradiance(baked, "Grass", point, NORTH).g, 8, 0.01);
    }
}
END_TEST

/* A glowing screen and a crate on a floor, all double-sided, and a smooth bowl. */
static void write_stage(void)
{
    test_scene scene = test_scene_new();
    test_id paint = add_two_sided(&scene);
    test_mesh mesh = {0};
    test_mesh_floor(&mesh, V3(0, 0, 0), 4, 4);
    test_add_object(&scene, "Floor", &mesh, paint);
    test_mesh_box(&mesh, V3(0.5, -0.1, 0.5), V3(1.3, 0.6, 0.6));
    test_add_object(&scene, "Crate", &mesh, paint);
    test_mesh_quad(&mesh, V3(-1.5, 0, -0.3), V3(2, 0, 0.4), V3(0, 1, 0));
    test_add_object(
        &scene, "Screen", &mesh,
        test_add_material(&scene, (test_material){.emission = lsw_grey(4), .double_sided = true}));
    mesh.smooth = true;
    test_mesh_sphere(&mesh, V3(-1, 1.6, 1), 0.4F, 12);
    mesh.indices.count = mesh.indices.count / 6 * 3;
    test_add_object(&scene, "Bowl", &mesh, paint);
    test_scene_write(&scene, "scene.glb");
}

START_TEST(baking_scene_glb_again_adds_nothing_and_gives_the_same_light)
{
    write_stage();
    const char *keys = "samples: 64\ntexels_per_meter: 8\nbounces: 1\n";
    test_baked *first = test_bake("first", "%s", keys);
    ck_assert_uint_gt(count_triangles(first, "Floor", false), 4);
    RUN_OK("bake", "job.yaml", "-o", "alone", "--store", "other", "--threads", "1");
    test_assert_same_file(first, test_open_bake("alone"), "scene.glb");
    test_assert_same_file(first, test_open_bake("alone"), "lightmap_0.exr");
    ck_assert_int_eq(link("first/scene.glb", "baked.glb") | rename("baked.glb", "scene.glb"), 0);
    test_baked *again = test_bake("again", "%s", keys);
    ck_assert_ptr_null(strstr(again->messages, "warning"));
    const char *names[] = {"Floor", "Crate", "Screen", "Bowl"};
    for (size_t i = 0; i < LSW_COUNT(names); i++) {
        ck_assert_uint_eq(count_triangles(again, names[i], false),
                          count_triangles(first, names[i], false));
    }
    ck_assert_int_eq(test_statistic(again, "texels_covered"),
                     test_statistic(first, "texels_covered"));
    for (int i = 0; i < 20; i++) {
        vec3s point = V3(0.1 * i - 1.5, 0, i % 2 == 0 ? 0.3 : -0.8);
        ASSERT_NEAR(test_side_irradiance(again, "Floor", point, UP).g,
                    test_side_irradiance(first, "Floor", point, UP).g, 0.08);
    }
}
END_TEST

START_TEST(cut_and_turned_vertices_keep_their_texture_and_normals)
{
    write_stage();
    test_baked *baked = test_bake("out", DIRECT "texels_per_meter: 8\n");
    lsw_document *document = baked->scene.document;
    for (uint32_t m = 0; m < lsw_table_size(document, "meshes"); m++) {
        lsw_item mesh = lsw_table_item(document, "meshes", m);
        for (uint32_t p = 0; p < lsw_item_length(mesh, "primitives"); p++) {
            lsw_item primitive = lsw_item_element(mesh, "primitives", p);
            lsw_accessor positions;
            lsw_accessor other;
            bool smooth = lsw_primitive_attribute(primitive, "NORMAL").json != NULL;
            ck_assert(
                lsw_accessor_open(lsw_primitive_attribute(primitive, "POSITION"), &positions));
            ck_assert(lsw_accessor_open(
                lsw_primitive_attribute(primitive, smooth ? "NORMAL" : "TEXCOORD_0"), &other));
            uint32_t *corners = lsw_primitive_triangles(primitive);
            for (size_t i = 0; i < lsw_primitive_triangle_count(primitive); i++) {
                vec3s at[3];
                vec3s value = {0};
                lsw_accessor_read(&positions, &corners[3 * i], 3, 3, at->raw);
                lsw_accessor_read(&other, &corners[3 * i], 1, 3, value.raw);
                if (smooth) {
                    vec3s face = glms_vec3_normalize(lsw_area_normal(at[0], at[1], at[2]));
                    ck_assert_float_gt(glms_vec3_dot(face, value), 0.9F);
                } else if (m == 0) {
                    ASSERT_WITHIN(value.x, (at[0].x + 2) / 4, 1e-6);
                }
            }
            free(corners);
            lsw_accessor_close(&positions);
            lsw_accessor_close(&other);
        }
    }
}
END_TEST

TEST_SUITE(sides_test, each_side_of_a_card_has_its_own_light_and_draws_only_that_side,
           a_sealed_box_has_backs_only_with_a_lamp_or_camera_in_it_or_if_it_is_inside_out,
           small_cards_have_backs_in_a_room_that_only_a_far_window_lights,
           a_card_that_only_peeps_out_of_a_crate_in_a_sealed_room_has_a_back,
           double_sided_faces_that_lie_back_to_back_get_no_third,
           grass_with_upward_normals_is_lit_alike_on_both_sides_however_it_leans,
           baking_scene_glb_again_adds_nothing_and_gives_the_same_light,
           cut_and_turned_vertices_keep_their_texture_and_normals)
