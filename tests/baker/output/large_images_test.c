#include <stdlib.h>

#include "baker/job/job_file.h"
#include "baker/output/export/scene_glb.h"
#include "common/hash.h"
#include "tests/support/scene_builder.h"
#include "tests/support/support.h"

enum {
    TILES = 6
};

/* Every third texture is small. */
static void write_tiles(void)
{
    test_scene scene = test_scene_new();
    uint64_t seed = 1;
    for (uint32_t i = 0; i < TILES; i++) {
        lsw_bitmap noise = {i % 3 == 0 ? 8 : 300 + i, 301, 1, lsw_alloc(300 + TILES, 301)};
        for (size_t k = 0; k < (size_t)noise.width * noise.height; k++) {
            noise.pixels[k] = (uint8_t)lsw_random(&seed);
        }
        test_material paint = {.color_texture = test_add_texture(&scene, &noise)};
        free(noise.pixels);
        test_mesh mesh = {0};
        test_mesh_floor(&mesh, V3(2 * i, 0, 0), 1, 1);
        test_add_object(&scene, "Tile", &mesh, test_add_material(&scene, paint));
    }
    test_scene_write(&scene, "tiles.glb");
}

START_TEST(large_images_of_any_length_reach_scene_glb_whole_without_being_copied)
{
    write_tiles();
    lsw_settings settings;
    lsw_scene source, again;
    lsw_layout layout;
    lsw_scene_glb glb;
    lsw_error error;
    ASSERT_OK(lsw_settings_load("tiles.glb", NULL, 0, &settings, &error));
    ASSERT_OK(lsw_scene_import(&settings, &source, &error));
    ASSERT_OK(lsw_layout_make(&source, &settings, NULL, &layout, &error));
    ASSERT_OK(lsw_scene_glb_make(&settings, &source, &layout, &glb, &error));
    const lsw_texture *textures = source.world.textures;
    ck_assert_uint_eq(glb.file.images.count, 4);
    ck_assert_ptr_eq(glb.file.images.items[0].bytes, textures[1].bytes);

    lsw_buffer file = lsw_glb_join(&glb.file);
    ck_assert_uint_eq(file.size % 4, 0);
    ASSERT_OK(lsw_scene_import_gltf(&settings, file.bytes, file.size, &again, &error));
    ck_assert_uint_eq(again.world.texture_count, TILES);
    for (size_t i = 0; i < TILES; i++) {
        ck_assert_uint_eq(again.world.textures[i].size, textures[i].size);
        ck_assert_mem_eq(again.world.textures[i].bytes, textures[i].bytes, textures[i].size);
    }
    lsw_buffer_free(&file);
    lsw_scene_glb_free(&glb);
    lsw_layout_free(&layout);
    lsw_scene_free(&again);
    lsw_scene_free(&source);
    lsw_settings_free(&settings);
}
END_TEST

TEST_SUITE(large_images_test, large_images_of_any_length_reach_scene_glb_whole_without_being_copied)
