#include "baker/output/export/scene_glb.h"

#include <stdlib.h>

#include "baker/scene/import/gltf/accessor.h"
#include "common/file.h"
#include "common/guid.h"
#include "common/hash.h"
#include "tests/baker/scene/fixture.h"

#define ARTISTS_JOB                                                                                \
    "unit_scale: 0.5\nlight_scale: 3\nemissive_scale: 7\natlas_size: 32\nexclude: [Bent]\n"        \
    "meshes: {Twin: {texels_per_meter: 24, cast_shadow: false}}\n"                                 \
    "materials: {Glass: {emission: 2, transmission: 0.5, cast_shadow: false}}\n"                   \
    "lights:\n  Lamp: {scale: 2, mobility: stationary}\n  Sun: {angle: 5}\n"                       \
    "  Bulb: {type: point, position: [1, 2, 3], intensity: 5, scale: 3}\n"                         \
    "  Panel: {type: rectangle, node: Twin, intensity: 4, width: 2}\n"

/* A scene with its layout, and its scene.glb imported again. */
typedef struct round_trip {
    test_import source, again;
    lsw_layout layout;
    lsw_scene_glb glb;
} round_trip;

static void write_and_import(round_trip *trip, const char *job_again)
{
    lsw_error error;
    ASSERT_OK(lsw_scene_glb_make(&trip->source.settings, &trip->source.scene, &trip->layout,
                                 &trip->glb, &error));
    lsw_buffer file = lsw_glb_join(&trip->glb.file);
    ASSERT_OK(lsw_file_write("scene.glb", file.bytes, file.size, &error));
    lsw_buffer_free(&file);
    trip->again = test_import_job("scene.glb", job_again);
}

static round_trip travel(const char *scene, const char *job, const char *job_again)
{
    lsw_error error;
    round_trip trip = {.source = test_import_job(scene, job)};
    ASSERT_OK(
        lsw_layout_make(&trip.source.scene, &trip.source.settings, NULL, &trip.layout, &error));
    write_and_import(&trip, job_again);
    return trip;
}

static void end_trip(round_trip *trip)
{
    test_import_free(&trip->source);
    test_import_free(&trip->again);
    lsw_layout_free(&trip->layout);
    lsw_scene_glb_free(&trip->glb);
}

static void assert_same_corner(const lsw_mesh *old, uint32_t from, const lsw_mesh *new, uint32_t to)
{
    ck_assert((old->color_uvs == NULL) == (new->color_uvs == NULL) &&
              (old->colors == NULL) == (new->colors == NULL));
    ck_assert(!old->color_uvs || glms_vec2_eqv(old->color_uvs[from], new->color_uvs[to]));
    ck_assert(!old->normals || glms_vec3_eqv(old->normals[from], new->normals[to]));
    ck_assert(!old->colors || old->colors[from].r == new->colors[to].r);
}

/* Every mapping's node holds its triangles, where they were, as they looked, at their texels. */
static void assert_mappings_arrive(const round_trip *trip)
{
    const lsw_world *before = &trip->source.scene.world;
    const lsw_scene *after = &trip->again.scene;
    for (size_t m = 0; m < trip->layout.mappings.count; m++) {
        const lsw_mapping *mapping = &trip->layout.mappings.items[m];
        uint32_t instance = 0;
        while (after->nodes[instance].node != trip->glb.mapping_nodes[m]) {
            ck_assert_uint_lt(++instance, after->world.instance_count);
        }
        const lsw_mesh *old = &before->meshes[before->instances[mapping->instance].mesh];
        uint32_t mesh = after->world.instances[instance].mesh;
        const lsw_mesh *new = &after->world.meshes[mesh];
        ck_assert_uint_eq(new->triangle_count, mapping->triangle_count);
        ck_assert(before->instances[mapping->instance].cast_shadow ==
                  after->world.instances[instance].cast_shadow);
        lsw_page page = trip->layout.pages.items[mapping->page];
        for (size_t i = 0; i < 3 * (size_t)mapping->triangle_count; i++) {
            size_t corner = 3 * (size_t)mapping->triangles[i / 3] + i % 3;
            vec3s place = test_corner(before, mapping->instance, corner);
            ASSERT_VECTOR(test_corner(&after->world, instance, i), place.x, place.y, place.z);
            assert_same_corner(old, old->indices[corner], new, new->indices[i]);
            vec2s uv = after->second_uvs[mesh][new->indices[i]];
            ASSERT_NEAR(uv.x * (float)page.width, mapping->corners[i].x + (float)mapping->x);
            ASSERT_NEAR(uv.y * (float)page.height, mapping->corners[i].y + (float)mapping->y);
        }
    }
}

static void assert_same_light_and_materials(const lsw_world *a, const lsw_world *b)
{
    ck_assert(a->light_count == b->light_count && a->material_count == b->material_count);
    for (uint32_t i = 0; i < a->light_count; i++) {
        const lsw_light *old = &a->lights[i];
        const lsw_light *new = &b->lights[i];
        ck_assert(lsw_guid_equal(old->guid, new->guid) && old->stationary == new->stationary);
        ck_assert(glms_vec3_eqv(old->intensity, new->intensity) && old->range == new->range);
        ck_assert(glms_vec3_eqv(old->direction, new->direction) && old->angle == new->angle);
        ck_assert_mem_eq(old->position, new->position, sizeof old->position);
        ck_assert(old->radius == new->radius && old->width == new->width);
    }
    for (uint32_t i = 0; i < a->material_count; i++) {
        const lsw_material *old = &a->materials[i];
        const lsw_material *new = &b->materials[i];
        ck_assert(glms_vec3_eqv(old->emission, new->emission) &&
                  old->transmission == new->transmission && old->cast_shadow == new->cast_shadow);
    }
}

START_TEST(baking_it_again_gives_the_same_world_with_the_same_job_or_with_none)
{
    const char *const jobs[] = {"", ARTISTS_JOB};
    /* The first mesh has two sheets, which are too many for one page on Twin. */
    test_write_gltf("{'meshes': [{'primitives': [{'attributes': {'POSITION': 0, 'TEXCOORD_0': 2,"
                    "'TEXCOORD_1': 2}, 'indices': 1, 'material': 0}, {'attributes': {'POSITION': "
                    "0, 'TEXCOORD_0': 2,"
                    "'TEXCOORD_1': 2}, 'mode': 6, 'material': 0}]},"
                    "{'primitives': [{'attributes': {'POSITION': 0}, 'mode': 5, 'material': 1}]},"
                    "{'primitives': [{'attributes': {'POSITION': 0}}]}]}");
    for (size_t i = 0; i < LSW_COUNT(jobs); i++) {
        round_trip trip = travel("scene.gltf", ARTISTS_JOB, jobs[i]);
        ck_assert_uint_gt(trip.layout.mappings.count, trip.source.scene.world.instance_count);
        ck_assert_uint_eq(trip.again.scene.world.instance_count, trip.layout.mappings.count);
        ck_assert_uint_eq(trip.again.scene.warnings.count, 0);
        assert_mappings_arrive(&trip);
        assert_same_light_and_materials(&trip.source.scene.world, &trip.again.scene.world);
        end_trip(&trip);
    }
}
END_TEST

START_TEST(all_else_is_preserved_under_its_own_number)
{
    test_write_gltf("{}");
    round_trip trip = travel("scene.gltf", "", "");
    assert_mappings_arrive(&trip);
    lsw_document *document = trip.again.scene.document;
    json_t *source = json_load_file("scene.gltf", 0, NULL);
    json_t *lights = json_object_get(json_object_get(source, "extensions"), "KHR_lights_punctual");
    json_t *spot = json_array_get(json_object_get(lights, "lights"), 0);
    lsw_json_set_whole(json_object_get(spot, "spot"), "innerConeAngle", 0);
    const char *const kept[] = {"asset",      "extensions", "cameras",
                                "animations", "scenes",     "samplers"};
    for (size_t i = 0; i < LSW_COUNT(kept); i++) {
        ck_assert_msg(
            json_equal(json_object_get(source, kept[i]), json_object_get(document->root, kept[i])),
            "%s changed", kept[i]);
    }
    ck_assert_str_eq(lsw_item_text(lsw_table_item(document, "nodes", 8), "name", ""), "Bent");
    ck_assert_str_eq(lsw_item_text(lsw_table_item(document, "accessors", 8), "name", ""), "ACME");
    ck_assert_uint_eq(lsw_item_length(lsw_table_item(document, "meshes", 0), "primitives"), 2);
    ck_assert(!lsw_item_has(lsw_table_item(document, "images", 0), "uri"));
    lsw_item copy = lsw_item_record(lsw_table_item(document, "nodes", trip.glb.mapping_nodes[3]));
    ck_assert(lsw_item_whole(copy, "source_node", 0) == 3 &&
              lsw_item_whole(copy, "source_instance", 0) == 1);
    json_decref(source);
    end_trip(&trip);
}
END_TEST

static uint32_t accessor_of(const round_trip *trip, size_t mapping, const char *attribute)
{
    lsw_item node =
        lsw_table_item(trip->again.scene.document, "nodes", trip->glb.mapping_nodes[mapping]);
    lsw_item primitive = lsw_item_element(lsw_item_follow(node, "mesh", "meshes"), "primitives", 0);
    return lsw_primitive_attribute(primitive, attribute).index;
}

/* Gives each corner one of a few texels at random, so that vertices part in every possible way. */
static void scatter_corners(lsw_mapping *mapping, uint64_t seed)
{
    mapping->keeps_source_uvs = false;
    for (size_t i = 0; i < 3 * (size_t)mapping->triangle_count; i++) {
        mapping->corners[i] = lsw_vec2((float)(lsw_random(&seed) % 2), 1);
    }
}

START_TEST(instances_share_all_but_their_uvs_however_charts_cut_them)
{
    test_write_gltf("{}");
    for (uint64_t seed = 0; seed < 30; seed++) {
        lsw_error error;
        round_trip trip = {.source = test_import_job("scene.gltf", "")};
        ASSERT_OK(
            lsw_layout_make(&trip.source.scene, &trip.source.settings, NULL, &trip.layout, &error));
        for (size_t m = 0; m < trip.layout.mappings.count; m++) {
            scatter_corners(&trip.layout.mappings.items[m], m < 2 ? seed : seed * 100 + m);
        }
        write_and_import(&trip, "");
        assert_mappings_arrive(&trip);
        ck_assert_uint_eq(accessor_of(&trip, 0, "POSITION"), accessor_of(&trip, 1, "POSITION"));
        ck_assert_uint_ne(accessor_of(&trip, 0, "TEXCOORD_1"), accessor_of(&trip, 1, "TEXCOORD_1"));
        end_trip(&trip);
    }
}
END_TEST

START_TEST(a_finished_atlas_is_left_as_it_is)
{
    test_write_gltf("{'nodes': [{'mesh': 0}]}");
    round_trip trip = travel("scene.gltf", "unwrap: atlas\natlas_size: 16", "");
    assert_mappings_arrive(&trip);
    ck_assert_uint_eq(accessor_of(&trip, 0, "TEXCOORD_1"), 2);
    end_trip(&trip);
}
END_TEST

static bool head_has(const round_trip *trip, const char *text)
{
    return memmem(trip->glb.file.head.bytes, trip->glb.file.head.size, text, strlen(text)) != NULL;
}

START_TEST(compressed_and_foreign_scenes_arrive_whole)
{
    const char *const files[] = {"tests/fuzz/seeds/gltf/meshopt.gltf",
                                 "tests/baker/scene/samples/draco.gltf",
                                 "tests/baker/scene/samples/z-up.fbx"};
    for (size_t i = 0; i < LSW_COUNT(files); i++) {
        round_trip trip = travel(test_source_path(files[i]), "mesh_compression: none", "");
        assert_mappings_arrive(&trip);
        ck_assert(trip.source.scene.document->was_compressed == (i < 2));
        ck_assert(!head_has(&trip, "_compression"));
        end_trip(&trip);
    }
}
END_TEST

/* The same triangles in the same order, though each may start at another corner. */
static void assert_same_meshes(const lsw_scene *a, const lsw_scene *b)
{
    ck_assert_uint_eq(a->world.mesh_count, b->world.mesh_count);
    for (uint32_t m = 0; m < a->world.mesh_count; m++) {
        const lsw_mesh *old = &a->world.meshes[m];
        const lsw_mesh *new = &b->world.meshes[m];
        ck_assert_uint_eq(old->triangle_count, new->triangle_count);
        for (size_t i = 0; i < 3 * (size_t)old->triangle_count; i += 3) {
            size_t turns_that_fit = 0;
            for (size_t turn = 0; turn < 3; turn++) {
                bool same = true;
                for (size_t k = 0; k < 3; k++) {
                    uint32_t from = old->indices[i + k];
                    uint32_t to = new->indices[i + (k + turn) % 3];
                    same &= glms_vec3_eqv(old->positions[from], new->positions[to]) &&
                            (a->second_uvs[m] == NULL ||
                             glms_vec2_eqv(a->second_uvs[m][from], b->second_uvs[m][to]));
                }
                turns_that_fit += same;
            }
            ck_assert_uint_gt(turns_that_fit, 0);
        }
    }
}

START_TEST(a_compressed_source_stays_compressed_without_loss_unless_the_job_says_otherwise)
{
    const char *room = test_source_path("examples/demo/room.glb");
    round_trip plain = travel(room, "", "");
    round_trip packed = travel(room, "mesh_compression: meshopt", "");
    ck_assert(!head_has(&plain, "_compression") && head_has(&packed, "TRIANGLES"));
    ck_assert_uint_lt(packed.glb.file.body.size, plain.glb.file.body.size * 3 / 4);
    assert_same_meshes(&plain.again.scene, &packed.again.scene);
    ck_assert_int_eq(rename("scene.glb", "packed.glb"), 0);
    const char *const jobs[] = {"", "export: [three]", "mesh_compression: none", "export: [godot]"};
    for (size_t i = 0; i < LSW_COUNT(jobs); i++) {
        round_trip trip = travel("packed.glb", jobs[i], "");
        ck_assert(head_has(&trip, "EXT_meshopt_compression") == (i < 2));
        end_trip(&trip);
    }
    end_trip(&plain);
    end_trip(&packed);
}
END_TEST

START_TEST(what_the_bake_assumed_is_written_out)
{
    test_write_gltf("{'nodes': [{'mesh': 0}], 'animations': null, 'scenes': [{'nodes': [0]}],"
                    "'meshes': [{'primitives': [{'attributes': {'POSITION': 0}, 'indices': 1}]}]}");
    round_trip trip =
        travel("scene.gltf", "lights: {Spot: {type: spot, position: [0, 2, 0], intensity: 1}}", "");
    lsw_document *document = trip.again.scene.document;
    lsw_item primitive = lsw_item_element(lsw_table_item(document, "meshes", 0), "primitives", 0);
    lsw_item surface =
        lsw_item_child(lsw_item_follow(primitive, "material", "materials"), "pbrMetallicRoughness");
    double color[4] = {0};
    lsw_item_numbers(surface, "baseColorFactor", color, 4);
    ck_assert(color[0] == 0.5 && color[3] == 1 &&
              lsw_item_number(surface, "metallicFactor", 1) == 0);
    lsw_item cone = lsw_item_child(
        lsw_table_item(document, "lights", lsw_table_size(document, "lights") - 1), "spot");
    ASSERT_NEAR(lsw_item_number(cone, "innerConeAngle", -1), 0);
    ASSERT_NEAR(lsw_item_number(cone, "outerConeAngle", -1),
                test_light(&trip.source.scene, "Spot")->outer_angle);
    end_trip(&trip);
}
END_TEST

START_TEST(a_single_root_is_promised_only_while_there_is_one)
{
    test_write_gltf("{'nodes': [{'mesh': 0}], 'animations': null, 'scenes': [{'nodes': [0]}],"
                    "'extensionsUsed': ['GODOT_single_root']}");
    const char *const jobs[] = {"", "lights: {Sun: {type: sun, intensity: 1}}", "unit_scale: 0.5"};
    for (size_t i = 0; i < LSW_COUNT(jobs); i++) {
        round_trip trip = travel("scene.gltf", jobs[i], "");
        ck_assert(head_has(&trip, "GODOT_single_root") == (i == 0));
        end_trip(&trip);
    }
}
END_TEST

TEST_SUITE(scene_glb_test, baking_it_again_gives_the_same_world_with_the_same_job_or_with_none,
           all_else_is_preserved_under_its_own_number,
           instances_share_all_but_their_uvs_however_charts_cut_them,
           a_finished_atlas_is_left_as_it_is, compressed_and_foreign_scenes_arrive_whole,
           a_compressed_source_stays_compressed_without_loss_unless_the_job_says_otherwise,
           what_the_bake_assumed_is_written_out, a_single_root_is_promised_only_while_there_is_one)
