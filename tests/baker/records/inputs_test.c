/* The records that a job brings along, from seeds. One seed's are the golden files. */

#include <stdlib.h>

#include "baker/output/description/description.h"
#include "baker/scene/world_record.h"
#include "common/guid.h"
#include "common/hash.h"
#include "protocol/channel/name.h"
#include "tests/baker/records/fixture.h"

enum {
    SEEDS = 100,
    GOLDEN_SEED = 0,
};

/* Bits of `absent` leave attributes out. */
static lsw_mesh random_mesh(uint64_t *seed, uint32_t absent)
{
    uint32_t count = 3 + test_random_below(seed, 3);
    lsw_mesh mesh = {count, 3, 2, .positions = test_random_floats(seed, count, sizeof(vec3s))};
    mesh.normals = absent & 1 ? NULL : test_random_floats(seed, count, sizeof(vec3s));
    mesh.color_uvs = absent & 2 ? NULL : test_random_floats(seed, count, sizeof(vec2s));
    mesh.emissive_uvs = absent & 4 ? NULL : test_random_floats(seed, count, sizeof(vec2s));
    mesh.colors = absent & 8 ? NULL : test_random_floats(seed, count, sizeof(lsw_rgba));
    mesh.indices = lsw_alloc(9, sizeof(uint32_t));
    for (size_t i = 0; i < 9; i++) {
        mesh.indices[i] = test_random_below(seed, count);
    }
    mesh.parts = lsw_copy((lsw_mesh_part[]){{1, 1}, {2, 0}}, 2, sizeof(lsw_mesh_part));
    return mesh;
}

static lsw_world random_world(uint32_t round)
{
    uint64_t seed = round;
    lsw_world world = {1,
                       1,
                       2,
                       2,
                       2,
                       .meshes = lsw_alloc(1, sizeof(lsw_mesh)),
                       .textures = lsw_alloc(1, sizeof(lsw_texture)),
                       .materials = lsw_alloc(2, sizeof(lsw_material)),
                       .instances = lsw_alloc(2, sizeof(lsw_instance)),
                       .lights = lsw_alloc(2, sizeof(lsw_light))};
    world.meshes[0] = random_mesh(&seed, round);
    world.textures[0] = (lsw_texture){test_random_floats(&seed, 5, 4), .size = 20};
    for (uint32_t i = 0; i < 2; i++) {
        lsw_material *material = &world.materials[i];
        test_fill_floats(&seed, material, offsetof(lsw_material, color_texture));
        material->color_texture.wrap_u = test_random_below(&seed, 3);
        material->emissive_texture.texture = LSW_NONE;
        material->alpha_mode = test_random_below(&seed, 3);
        material->alpha_cutoff = lsw_random_unit(&seed);
        material->double_sided = test_random_below(&seed, 2);
        material->cast_shadow = test_random_below(&seed, 2);
        world.instances[i].cast_shadow = test_random_below(&seed, 2);
        test_fill_floats(&seed, &world.instances[i].to_world, sizeof(lsw_transform));
        lsw_light *light = &world.lights[i];
        light->guid = test_random_guid(&seed);
        light->type = test_random_below(&seed, 4);
        light->stationary = test_random_below(&seed, 2);
        test_fill_floats(&seed, light->position,
                         offsetof(lsw_light, height) + sizeof(float) -
                             offsetof(lsw_light, position));
    }
    if (round % 2 == 1) {
        const lsw_lod lods[] = {{0, 0, 0}, {1, test_random_below(&seed, 9), 1}};
        world.lod_count = LSW_COUNT(lods);
        world.lods = lsw_copy(lods, world.lod_count, sizeof *lods);
        world.instances[1].lod = 1 + test_random_below(&seed, 2);
    }
    world.sky.color = test_random_vector(&seed);
    world.sky.rotation = lsw_random_unit(&seed);
    if (round % 3 == 0) {
        world.sky.image = (lsw_image){4, 2, 3, test_random_floats(&seed, 8, sizeof(vec3s))};
    }
    return world;
}

typedef struct channel {
    lsw_channel_name name;
    lsw_buffer bytes;
} channel;

typedef LSW_LIST(channel) channels;

static lsw_status keep_channel(void *list, lsw_channel_name name, const void *bytes, size_t size,
                               lsw_error *error)
{
    (void)error;
    LSW_PUSH((channels *)list, (channel){name, {lsw_copy(bytes, size, 1), size, size}});
    return LSW_OK;
}

static lsw_status find_channel(void *list, lsw_channel_name name, lsw_buffer *bytes,
                               lsw_error *error)
{
    const channels *kept = list;
    for (size_t i = 0; i < kept->count; i++) {
        if (lsw_channel_name_compare(&kept->items[i].name, &name) == 0) {
            lsw_put_bytes(bytes, kept->items[i].bytes.bytes, kept->items[i].bytes.size);
            return LSW_OK;
        }
    }
    return lsw_error_set(error, LSW_E_NOT_FOUND, "no %s was written", name.extension);
}

static void expect_same(const void *got, const void *put, size_t count, size_t size)
{
    ck_assert((got == NULL) == (put == NULL));
    ck_assert(put == NULL || memcmp(got, put, count * size) == 0);
}

#define EXPECT_SAME(field, count) expect_same(got.field, put.field, count, sizeof *put.field)

START_TEST(a_world_comes_back_exactly)
{
    lsw_error error;
    for (uint32_t round = 0; round < SEEDS; round++) {
        lsw_world put = random_world(round);
        lsw_world got;
        channels kept = {0};
        lsw_channel_name name;
        ASSERT_OK(lsw_world_write(&put, keep_channel, &kept, &name, &error));
        ASSERT_OK(lsw_world_read(find_channel, &kept, name, &got, &error));
        EXPECT_SAME(materials, 2);
        EXPECT_SAME(instances, 2);
        EXPECT_SAME(lights, 2);
        EXPECT_SAME(lods, 2);
        EXPECT_SAME(textures->bytes, 20);
        EXPECT_SAME(sky.color.raw, 3);
        EXPECT_SAME(sky.image.pixels, 24);
        EXPECT_SAME(meshes->positions, put.meshes->vertex_count);
        EXPECT_SAME(meshes->normals, put.meshes->vertex_count);
        EXPECT_SAME(meshes->color_uvs, put.meshes->vertex_count);
        EXPECT_SAME(meshes->emissive_uvs, put.meshes->vertex_count);
        EXPECT_SAME(meshes->colors, put.meshes->vertex_count);
        EXPECT_SAME(meshes->indices, 9);
        EXPECT_SAME(meshes->parts, 2);
        for (size_t i = 0; i < kept.count; i++) {
            char *golden = lsw_format("small.%s", kept.items[i].name.extension);
            if (round == GOLDEN_SEED && strcmp(golden, "small.texture") != 0) {
                test_expect_golden(golden, &kept.items[i].bytes);
            }
            lsw_buffer_free(&kept.items[i].bytes);
            free(golden);
        }
        free(kept.items);
        lsw_world_free(&put);
        lsw_world_free(&got);
    }
}
END_TEST

static lsw_description *random_description(uint32_t round)
{
    uint64_t seed = round;
    lsw_description *made = lsw_alloc(1, sizeof *made);
    made->world_name = (lsw_channel_name){test_random_guid(&seed), 1, "world"};
    LSW_PUSH(&made->corners_pieces, test_random_guid(&seed));
    LSW_PUSH(&made->glb_pieces, test_random_guid(&seed));
    made->overlapping = round & 1;
    made->layers = (round & 6) | lsw_layer_bit(LSW_LAYER_IRRADIANCE);
    made->probes = round & 8;
    made->camera.vertical_fov = lsw_random_unit(&seed);
    for (uint32_t i = 0; i < 2 + round % 3; i++) {
        LSW_PUSH(&made->pages, (lsw_page){64, 32 + 4 * i});
        lsw_described_mapping mapping = {test_random_guid(&seed),
                                         lsw_format("Wall %u", i),
                                         .page = i,
                                         .y = 3,
                                         .width = 20,
                                         .height = 29};
        mapping.x = test_random_below(&seed, 44);
        mapping.plan = (lsw_planned_mapping){.baked = i % 2,
                                             .channel = {mapping.guid, 1, "tmap"},
                                             .shadow_range = lsw_random_unit(&seed)};
        LSW_PUSH(&made->mappings, mapping);
        LSW_PUSH(
            &made->lights,
            (lsw_described_light){{lsw_format("Lamp %u", i), test_random_guid(&seed), i % 3, i, i},
                                  {.shadow_channel = (int32_t)i - 1, .depth_bias = 0.01F}});
        LSW_PUSH(&made->exports, (lsw_export_preset){i % 3, i % 4, lsw_random_unit(&seed)});
        lsw_texts_add(&made->warnings, "warning %u", i);
    }
    return made;
}

START_TEST(a_description_comes_back_exactly)
{
    lsw_error error;
    for (uint32_t round = 0; round < SEEDS; round++) {
        lsw_description *put = random_description(round);
        lsw_description *got = lsw_alloc(1, sizeof *got);
        lsw_buffer first = {0};
        lsw_buffer second = {0};
        lsw_description_write(&first, put);
        lsw_reader reader = lsw_reader_of(first.bytes, first.size, &error);
        lsw_description_get(&reader, got);
        ASSERT_OK(lsw_reader_finish(&reader));
        lsw_description_write(&second, got);
        ck_assert(first.size == second.size && memcmp(first.bytes, second.bytes, first.size) == 0);
        ck_assert(got->overlapping == put->overlapping && got->layers == put->layers &&
                  got->probes == put->probes);
        ck_assert(got->mappings.items[1].x == put->mappings.items[1].x);
        if (round == GOLDEN_SEED) {
            test_expect_golden("small.bake", &first);
        }
        lsw_buffer_free(&first);
        lsw_buffer_free(&second);
        lsw_description_free(put);
        lsw_description_free(got);
    }
}
END_TEST

START_TEST(corners_come_back_within_a_step)
{
    lsw_error error;
    for (uint32_t round = 0; round < SEEDS; round++) {
        uint64_t seed = round;
        uint32_t triangles[] = {2, 3, 4 + round % 2, 9};
        vec2s corners[12];
        lsw_mapping put = {.width = 1 + test_random_below(&seed, 4096),
                           .height = 64,
                           .triangle_count = 4,
                           .triangles = triangles,
                           .corners = corners};
        test_fill_floats(&seed, corners, sizeof corners);
        for (size_t i = 0; i < 12; i++) {
            corners[i] = glms_vec2_mul(corners[i], lsw_vec2((float)put.width, 64));
        }
        lsw_buffer record = {0};
        lsw_put_i32(&record, 1);
        lsw_corners_put(&record, &put);
        lsw_described_mapping got = {.width = put.width, .height = 64};
        lsw_reader reader = lsw_reader_of(record.bytes + 4, record.size - 4, &error);
        lsw_corners_get(&reader, &got);
        ASSERT_OK(lsw_reader_finish(&reader));
        ck_assert(got.triangle_count == 4 && got.run_count == 2 + round % 2 &&
                  got.runs[0].first == 2);
        for (size_t i = 0; i < 12; i++) {
            ck_assert(glms_vec2_distance(lsw_described_corner(&got, i), corners[i]) < 1.0F / 30);
        }
        if (round == GOLDEN_SEED) {
            test_expect_golden("small.corners", &record);
        }
        free(got.runs);
        lsw_buffer_free(&record);
    }
}
END_TEST

TEST_SUITE(inputs_test, a_world_comes_back_exactly, a_description_comes_back_exactly,
           corners_come_back_within_a_step)
