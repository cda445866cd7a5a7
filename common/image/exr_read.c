/* Neither of OpenEXR's C interfaces reads every file. The core library cannot decode DWA and
 * garbles floats in B44, and the RGBA one holds only half floats, which end at 65,504. So full
 * floats go through the first, and all else, those two codecs being made for halves, through the
 * second. */

#include "common/image/exr_read.h"

#include <ImfCRgbaFile.h>
#include <math.h>
#include <openexr.h>
#include <stdlib.h>
#include <string.h>

#include "common/memory.h"

#define LARGEST_HALF 65504.0F

/* Which of R, G and B a channel fills, or -1. */
static int color_index(const char *channel)
{
    const char *letter = channel[0] != '\0' && channel[1] == '\0' ? strchr("RGB", *channel) : NULL;
    return letter == NULL ? -1 : *letter == 'R' ? 0 : *letter == 'G' ? 1 : 2;
}

static lsw_status read_halves(const char *path, exr_attr_box2i_t window, lsw_image *image,
                              lsw_error *error)
{
    ImfInputFile *file = ImfOpenInputFile(path);
    if (file == NULL) {
        return lsw_error_set(error, LSW_E_INPUT, "%s", ImfErrorMessage());
    }
    ImfRgba *row = lsw_alloc(image->width, sizeof *row);
    /* The library adds the window's left edge back; a stride of 0 puts every row here. */
    uintptr_t origin = (uintptr_t)row - (uintptr_t)(intptr_t)window.min.x * sizeof *row;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): as a pointer, the difference would be undefined
    bool read = ImfInputSetFrameBuffer(file, (ImfRgba *)origin, 1, 0);
    float *out = image->pixels;
    for (int y = window.min.y; read && y <= window.max.y; y++) {
        read = ImfInputReadPixels(file, y, y);
        for (uint32_t x = 0; x < image->width; x++) {
            ImfHalf halves[] = {row[x].r, row[x].g, row[x].b};
            for (size_t c = 0; c < 3; c++) {
                float value = ImfHalfToFloat(halves[c]);
                *out++ = value > LARGEST_HALF ? LARGEST_HALF : value;
            }
        }
    }
    lsw_status status = read ? LSW_OK : lsw_error_set(error, LSW_E_INPUT, "%s", ImfErrorMessage());
    free(row);
    ImfCloseInputFile(file);
    return status;
}

/* Decodes to planes and interleaves here, because the library's own interleaving mixes channels
 * up. The chunk's top left pixel is (x, y). */
static exr_result_t read_chunk(exr_const_context_t file, const exr_chunk_info_t *chunk, uint32_t x,
                               uint32_t y, lsw_image *image)
{
    size_t width = (size_t)chunk->width;
    size_t area = width * (size_t)chunk->height;
    if (x + width > image->width || y + (size_t)chunk->height > image->height) {
        return EXR_ERR_CORRUPT_CHUNK;
    }
    exr_decode_pipeline_t decoder = EXR_DECODE_PIPELINE_INITIALIZER;
    exr_result_t result = exr_decoding_initialize(file, 0, chunk, &decoder);
    float *planes = lsw_alloc(3 * area, sizeof *planes);
    for (int c = 0; result == EXR_ERR_SUCCESS && c < decoder.channel_count; c++) {
        exr_coding_channel_info_t *channel = &decoder.channels[c];
        int index = color_index(channel->channel_name);
        channel->decode_to_ptr = index < 0 ? NULL : (uint8_t *)&planes[(size_t)index * area];
        channel->user_data_type = EXR_PIXEL_FLOAT;
        channel->user_bytes_per_element = sizeof(float);
        channel->user_pixel_stride = sizeof(float);
        channel->user_line_stride = (int32_t)(width * sizeof(float));
    }
    if (result == EXR_ERR_SUCCESS) {
        result = exr_decoding_choose_default_routines(file, 0, &decoder);
    }
    if (result == EXR_ERR_SUCCESS) {
        result = exr_decoding_run(file, 0, &decoder);
    }
    for (size_t i = 0; i < area; i++) {
        float *pixel = &image->pixels[3 * ((y + i / width) * image->width + x + i % width)];
        for (size_t c = 0; c < 3; c++) {
            pixel[c] = planes[c * area + i];
        }
    }
    free(planes);
    exr_decoding_destroy(file, &decoder);
    return result;
}

static exr_result_t read_floats(exr_const_context_t file, bool tiled, int top, lsw_image *image)
{
    int32_t step_x = (int32_t)image->width;
    int32_t step_y = 0;
    exr_result_t result = tiled ? exr_get_tile_sizes(file, 0, 0, 0, &step_x, &step_y)
                                : exr_get_scanlines_per_chunk(file, 0, &step_y);
    if (step_x < 1 || step_y < 1) {
        return EXR_ERR_INVALID_ATTR;
    }
    for (int y = 0; result == EXR_ERR_SUCCESS && y < (int)image->height; y += step_y) {
        for (int x = 0; result == EXR_ERR_SUCCESS && x < (int)image->width; x += step_x) {
            exr_chunk_info_t chunk;
            result = tiled ? exr_read_tile_chunk_info(file, 0, x / step_x, y / step_y, 0, 0, &chunk)
                           : exr_read_scanline_chunk_info(file, 0, top + y, &chunk);
            if (result == EXR_ERR_SUCCESS) {
                result = read_chunk(file, &chunk, (uint32_t)x, (uint32_t)y, image);
            }
        }
    }
    return result;
}

static lsw_status read_opened(exr_const_context_t file, const char *path, lsw_image *image,
                              lsw_error *error)
{
    exr_attr_box2i_t window;
    exr_compression_t compression;
    exr_storage_t storage;
    const exr_attr_chlist_t *channels = NULL;
    if (exr_get_data_window(file, 0, &window) || exr_get_compression(file, 0, &compression) ||
        exr_get_storage(file, 0, &storage) || exr_get_channels(file, 0, &channels) ||
        storage > EXR_STORAGE_TILED) {
        return lsw_error_set(error, LSW_E_INPUT, "not a flat EXR image");
    }
    int64_t width = (int64_t)window.max.x - window.min.x + 1;
    int64_t height = (int64_t)window.max.y - window.min.y + 1;
    if (LSW_MIN(width, height) < 1 || LSW_MAX(width, height) > LSW_IMAGE_MAX_SIDE) {
        return lsw_error_set(error, LSW_E_LIMIT, "%ld by %ld pixels is past the limit of %d a side",
                             (long)width, (long)height, LSW_IMAGE_MAX_SIDE);
    }
    bool visible = false;
    bool full_floats = false;
    for (int c = 0; c < channels->num_channels; c++) {
        const exr_attr_chlist_entry_t *channel = &channels->entries[c];
        bool color = color_index(channel->name.str) >= 0;
        visible |= color || strcmp(channel->name.str, "Y") == 0;
        full_floats |= color && channel->pixel_type != EXR_PIXEL_HALF;
    }
    if (!visible) {
        return lsw_error_set(error, LSW_E_INPUT,
                             "has no R, G, B or Y channel; save it without layers");
    }
    *image = (lsw_image){(uint32_t)width, (uint32_t)height, 3,
                         lsw_alloc((size_t)(width * height), 3 * sizeof(float))};
    if (!full_floats || compression >= EXR_COMPRESSION_B44) {
        return read_halves(path, window, image, error);
    }
    exr_result_t result = read_floats(file, storage == EXR_STORAGE_TILED, window.min.y, image);
    return result == EXR_ERR_SUCCESS
               ? LSW_OK
               : lsw_error_set(error, LSW_E_INPUT, "%s", exr_get_default_error_message(result));
}

/* Without a handler the library prints to stderr. */
static void stay_quiet(exr_const_context_t file, exr_result_t code, const char *message)
{
    (void)file, (void)code, (void)message;
}

lsw_status lsw_exr_read(const char *path, lsw_image *image, lsw_error *error)
{
    exr_context_initializer_t options = EXR_DEFAULT_CONTEXT_INITIALIZER;
    options.error_handler_fn = stay_quiet;
    exr_context_t file = NULL;
    exr_result_t result = exr_start_read(&file, path, &options);
    if (result != EXR_ERR_SUCCESS) {
        return lsw_error_set(error, LSW_E_INPUT, "%s", exr_get_default_error_message(result));
    }
    lsw_status status = read_opened(file, path, image, error);
    exr_finish(&file);
    return status;
}
