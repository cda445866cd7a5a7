#include <ImfCRgbaFile.h>
#include <stdlib.h>

#include "baker/scene/texture_reduction.h"
#include "common/compress.h"
#include "common/file.h"
#include "common/hash.h"
#include "common/image/png_whole.h"
#include "common/image/write.h"
#include "tests/baker/scene/fixture.h"

enum {
    DWA_COMPRESSION = 8
};

static void write_exr(const char *path, const lsw_image *image)
{
    lsw_error error;
    lsw_buffer file = {0};
    lsw_exr_encode(image, LSW_EXR_FLOAT, 1, &file);
    ASSERT_OK(lsw_file_write(path, file.bytes, file.size, &error));
    lsw_buffer_free(&file);
}

START_TEST(a_float_exr_keeps_values_past_the_range_of_halves)
{
    lsw_error error;
    float pixels[2 * 40 * 3];
    for (size_t i = 0; i < LSW_COUNT(pixels); i++) {
        pixels[i] = 1000.5F * (float)i;
    }
    write_exr("sky.exr", &(lsw_image){2, 40, 3, pixels});
    lsw_image image;
    ASSERT_OK(lsw_image_read("sky.exr", &image, &error));
    ck_assert(image.width == 2 && image.height == 40);
    ck_assert_mem_eq(image.pixels, pixels, sizeof pixels);
    free(image.pixels);
}
END_TEST

START_TEST(a_dwa_exr_with_alpha_keeps_its_channels_in_order)
{
    ImfRgba row[32];
    for (size_t x = 0; x < LSW_COUNT(row); x++) {
        ImfFloatToHalfArray(4, (float[]){4, 2, 0.5F, 1}, (ImfHalf *)&row[x]);
    }
    ImfHeader *header = ImfNewHeader();
    ImfHeaderSetDataWindow(header, 0, 5, 31, 20);
    ImfHeaderSetCompression(header, DWA_COMPRESSION);
    ImfOutputFile *file = ImfOpenOutputFile("sky.exr", header, IMF_WRITE_RGBA);
    ck_assert(ImfOutputSetFrameBuffer(file, row, 1, 0) && ImfOutputWritePixels(file, 16));
    ImfCloseOutputFile(file);
    ImfDeleteHeader(header);
    lsw_error error;
    lsw_image image;
    ASSERT_OK(lsw_image_read("sky.exr", &image, &error));
    ck_assert(image.width == 32 && image.height == 16);
    ck_assert(glms_vec3_distance(((vec3s *)image.pixels)[511], lsw_vec3(4, 2, 0.5F)) < 0.1F);
    free(image.pixels);
}
END_TEST

START_TEST(a_shrunken_texture_averages_light_and_ignores_what_is_clear)
{
    uint8_t pixels[] = {255, 0, 0, 255, 0, 0, 0, 255, 0, 255, 0, 0, 0, 255, 0, 0};
    lsw_buffer png = {0};
    lsw_png_encode(&(lsw_bitmap){2, 2, 4, pixels}, &png);
    lsw_error error;
    lsw_bitmap bitmap;
    ASSERT_OK(lsw_bitmap_decode(png.bytes, png.size, 1, &bitmap, &error));
    ck_assert(bitmap.width == 1 && bitmap.height == 1);
    ck_assert_mem_eq(bitmap.pixels, ((uint8_t[]){188, 0, 0, 128}), 4);
    free(bitmap.pixels);
    ASSERT_FAILS(lsw_bitmap_decode(png.bytes, 40, 1, &bitmap, &error), LSW_E_INPUT,
                 "not a readable");
    lsw_buffer_free(&png);
}
END_TEST

static double red_power(const lsw_image *sky)
{
    double sum = 0;
    for (size_t y = 0; y < sky->height; y++) {
        double band =
            cos(M_PI * (double)y / sky->height) - cos(M_PI * (double)(y + 1) / sky->height);
        for (size_t x = 0; x < sky->width; x++) {
            sum += sky->pixels[3 * (y * sky->width + x)] * band / sky->width;
        }
    }
    return sum;
}

static lsw_bitmap noise(uint32_t width, uint32_t height, uint32_t channels)
{
    lsw_bitmap bitmap = {width, height, channels, lsw_alloc((size_t)width * height, channels)};
    for (size_t i = 0; i < (size_t)width * height * channels; i++) {
        bitmap.pixels[i] = (uint8_t)lsw_mix(i);
    }
    return bitmap;
}

static lsw_bitmap decoded(const void *bytes, size_t size, uint32_t max_side)
{
    lsw_error error;
    lsw_bitmap bitmap;
    ASSERT_OK(lsw_bitmap_decode(bytes, size, max_side, &bitmap, &error));
    return bitmap;
}

static void assert_same_and_free(lsw_bitmap a, lsw_bitmap b)
{
    ck_assert(a.width == b.width && a.height == b.height);
    ck_assert_mem_eq(a.pixels, b.pixels, (size_t)4 * a.width * a.height);
    free(a.pixels);
    free(b.pixels);
}

START_TEST(a_png_shrinks_row_by_row_as_its_whole_image_does)
{
    for (uint32_t channels = 1; channels <= 4; channels++) {
        lsw_bitmap source = noise(37 + channels, 21, channels);
        lsw_buffer png = {0};
        lsw_buffer tga = {0};
        lsw_png_encode(&source, &png);
        lsw_bitmap whole = decoded(png.bytes, png.size, 64);
        lsw_tga_encode(&whole, &tga);
        assert_same_and_free(whole, decoded(tga.bytes, tga.size, 64));
        assert_same_and_free(decoded(png.bytes, png.size, 8), decoded(tga.bytes, tga.size, 8));
        lsw_error error;
        ASSERT_FAILS(lsw_bitmap_decode(png.bytes, png.size / 2, 8, &whole, &error), LSW_E_INPUT,
                     "not a readable");
        free(source.pixels);
        lsw_buffer_free(&png);
        lsw_buffer_free(&tga);
    }
}
END_TEST

START_TEST(textures_are_reduced_by_their_use_and_alike_from_the_cache)
{
    lsw_bitmap source = noise(2048, 8, 4);
    lsw_buffer png = {0};
    lsw_png_encode(&source, &png);
    const lsw_texture_use none = {.texture = LSW_NONE};
    lsw_material materials[] = {
        {.color_texture = {.texture = 0}, .emissive_texture = none, .transmission_texture = none},
        {.color_texture = {.texture = 1},
         .emissive_texture = {.texture = 2},
         .transmission_texture = none,
         .alpha_mode = LSW_ALPHA_MASK}};
    for (int round = 0; round < 2; round++) {
        lsw_texture textures[4];
        for (size_t i = 0; i < 4; i++) {
            textures[i] =
                (lsw_texture){lsw_copy(png.bytes, png.size, 1), .size = i < 3 ? png.size : 200};
        }
        lsw_world world = {
            .texture_count = 4, .textures = textures, .material_count = 2, .materials = materials};
        lsw_texts warnings = {0};
        lsw_world_reduce_textures(&world, &(lsw_deriver){"cache", .threads = 2}, &warnings);
        for (size_t i = 0; i < 3; i++) {
            assert_same_and_free(decoded(textures[i].bytes, textures[i].size, 4096),
                                 decoded(png.bytes, png.size, i == 0 ? 512 : 1024));
            free(textures[i].bytes);
        }
        ck_assert_uint_eq(warnings.count, 1);
        ASSERT_CONTAINS(warnings.items[0], "is damaged");
        lsw_texts_free(&warnings);
        lsw_bitmap white = decoded(textures[3].bytes, textures[3].size, 4096);
        ck_assert_mem_eq(white.pixels, "\xFF\xFF\xFF\xFF", 4);
        free(white.pixels);
        free(textures[3].bytes);
    }
    free(source.pixels);
    lsw_buffer_free(&png);
}
END_TEST

START_TEST(a_large_sky_shrinks_and_keeps_its_energy)
{
    lsw_image sky = {5000, 50, 3, lsw_alloc(5000 * 50, 3 * sizeof(float))};
    sky.pixels[3 * (2 * 5000 + 1234)] = 1e6F;
    sky.pixels[1] = NAN;
    write_exr("sky.exr", &sky);
    test_write_gltf("{}");
    test_import import =
        test_import_job("scene.gltf", "sky: {image: .\\SKY.exr, intensity: 2, rotation: 90}");
    const lsw_sky *read = &import.scene.world.sky;
    ck_assert(read->image.width == 2048 && read->image.pixels[1] == 0 && read->color.x == 2);
    ASSERT_NEAR(red_power(&read->image) / red_power(&sky), 1);
    ASSERT_NEAR(read->rotation, M_PI / 2);
    ck_assert(test_mentions(&import.scene.warnings, "not finite"));
    test_import_free(&import);
    free(sky.pixels);
}
END_TEST

START_TEST(a_missing_or_broken_sky_is_an_error_at_its_place)
{
    test_write_gltf("{}");
    test_write("job.yaml", "scene: scene.gltf\nsky: {image: sky.exr}");
    test_import_fails("job.yaml", "job.yaml:2:6: sky: sky.exr: No such file");
    test_write("sky.exr", "v/1\x01 and no more");
    test_import_fails("job.yaml", "job.yaml:2:6: sky: sky.exr: ");
}
END_TEST

static void put_png_chunk(lsw_buffer *file, const char *type, const void *content, size_t size)
{
    lsw_put_u32(file, __builtin_bswap32((uint32_t)size));
    lsw_put_bytes(file, type, 4);
    lsw_put_bytes(file, content, size);
    lsw_put_u32(file, 0);
}

/* Any bytes are a valid image, once each row begins with the number of a filter. */
static lsw_buffer random_png(uint8_t width, uint8_t height, size_t channels, uint64_t seed)
{
    lsw_buffer rows = {0};
    for (size_t i = 0; i < height * (1 + width * channels); i++) {
        uint64_t random = lsw_mix(seed << 32 | (i + 1));
        bool small = i % (1 + width * channels) == 0 || seed % 3 == 0;
        lsw_put_u8(&rows, (uint8_t)(small ? random % 5 : random));
    }
    lsw_buffer stream = {0};
    lsw_buffer file = {0};
    lsw_deflate(&stream, rows.bytes, rows.size);
    lsw_put_bytes(&file, "\x89PNG\r\n\x1A\n", 8);
    put_png_chunk(&file, "IHDR", (uint8_t[13]){[3] = width, [7] = height, 8, channels == 4 ? 6 : 2},
                  13);
    put_png_chunk(&file, "IDAT", stream.bytes, 5);
    put_png_chunk(&file, "IDAT", stream.bytes + 5, stream.size - 5);
    put_png_chunk(&file, "IEND", "", 0);
    lsw_buffer_free(&rows);
    lsw_buffer_free(&stream);
    return file;
}

START_TEST(a_png_that_is_inflated_whole_shrinks_as_it_does_through_libpng)
{
    for (uint8_t seed = 0; seed < 24; seed++) {
        lsw_error error;
        lsw_buffer png =
            random_png((uint8_t)(33 + seed), (uint8_t)(64 - seed), 3U + seed % 2U, seed);
        lsw_bitmap by_rows;
        lsw_bitmap whole;
        ASSERT_OK(lsw_bitmap_decode(png.bytes, png.size, 32, &by_rows, &error));
        ck_assert(lsw_png_shrink_whole(png.bytes, png.size, 32, &whole));
        ck_assert(whole.width == by_rows.width && whole.height == by_rows.height);
        ck_assert_mem_eq(whole.pixels, by_rows.pixels, (size_t)whole.width * whole.height * 4);
        free(whole.pixels);
        free(by_rows.pixels);
        ck_assert(!lsw_png_shrink_whole(png.bytes, lsw_mix(seed + 1U) % png.size, 32, &whole));
        png.bytes[19]++; /* the width */
        ck_assert(!lsw_png_shrink_whole(png.bytes, png.size, 32, &whole));
        lsw_buffer_free(&png);
    }
}
END_TEST

TEST_SUITE(image_test, a_png_that_is_inflated_whole_shrinks_as_it_does_through_libpng,
           a_float_exr_keeps_values_past_the_range_of_halves,
           a_dwa_exr_with_alpha_keeps_its_channels_in_order,
           a_shrunken_texture_averages_light_and_ignores_what_is_clear,
           a_png_shrinks_row_by_row_as_its_whole_image_does,
           textures_are_reduced_by_their_use_and_alike_from_the_cache,
           a_large_sky_shrinks_and_keeps_its_energy,
           a_missing_or_broken_sky_is_an_error_at_its_place)
