#include "baker/scene/texture_reduction.h"

#include <stdlib.h>

#include "baker/scene/material.h"
#include "common/image/png_whole.h"
#include "common/image/write.h"

enum {
    /* For a texture that only colours bounced light, and the preview. One that emits or lets light
     * through casts its pattern, and keeps LSW_TEXTURE_MAX_SIDE. */
    ALBEDO_SIDE = 512,
    CACHE_BYTES = 1 << 30,
};

static const float SECONDS_PER_PIXEL = 8e-9F;

static void reduce(const uint8_t *file, size_t size, uint32_t side, lsw_buffer *result)
{
    lsw_bitmap bitmap;
    lsw_error ignored;
    if (lsw_png_shrink_whole(file, size, side, &bitmap) ||
        lsw_bitmap_decode(file, size, side, &bitmap, &ignored) == LSW_OK) {
        lsw_tga_encode(&bitmap, result);
        free(bitmap.pixels);
    }
}

const lsw_derivation lsw_texture_derivation = {"texture", "reducing textures", CACHE_BYTES, reduce};

/* Beside each item of the batch. The original must last until the batch has ended. */
typedef struct reduction {
    lsw_texture *original;
    lsw_texture reduced;
} reduction;

static bool take_reduced(void *context, size_t index, const uint8_t *result, size_t size)
{
    reduction *reductions = context;
    lsw_error ignored;
    if (lsw_bitmap_measure(result, size, &(lsw_bitmap){0}, &ignored) != LSW_OK) {
        return false;
    }
    reductions[index].reduced = (lsw_texture){.bytes = lsw_copy(result, size, 1), .size = size};
    return true;
}

static lsw_texture replace_damaged(const lsw_texture *texture, lsw_texts *warnings)
{
    lsw_bitmap bitmap = {0};
    lsw_error cause = {0};
    if (lsw_bitmap_decode(texture->bytes, texture->size, 1, &bitmap, &cause) == LSW_OK) {
        free(bitmap.pixels);
    }
    lsw_texts_add(warnings, "texture '%s' is damaged, and counts as white: %s",
                  texture->name != NULL ? texture->name : "unnamed", cause.message);
    lsw_buffer white = {0};
    lsw_tga_encode(&(lsw_bitmap){1, 1, 4, (uint8_t[]){255, 255, 255, 255}}, &white);
    return (lsw_texture){white.bytes, .size = white.size};
}

static bool *find_patterns(const lsw_world *world)
{
    bool *casts_pattern = lsw_alloc(world->texture_count, sizeof *casts_pattern);
    for (uint32_t i = 0; i < world->material_count; i++) {
        const lsw_material *material = &world->materials[i];
        const uint32_t patterns[] = {
            material->emissive_texture.texture, material->transmission_texture.texture,
            lsw_material_is_translucent(material) ? material->color_texture.texture : LSW_NONE};
        for (size_t k = 0; k < LSW_COUNT(patterns); k++) {
            if (patterns[k] != LSW_NONE) {
                casts_pattern[patterns[k]] = true;
            }
        }
    }
    return casts_pattern;
}

void lsw_world_reduce_textures(lsw_world *world, const lsw_deriver *deriver, lsw_texts *warnings)
{
    bool *casts_pattern = find_patterns(world);
    reduction *reductions = lsw_alloc(world->texture_count, sizeof *reductions);
    lsw_derive_batch batch = {&lsw_texture_derivation,
                              lsw_alloc(world->texture_count, sizeof(lsw_derived)),
                              .take = take_reduced, .context = reductions};
    for (uint32_t i = 0; i < world->texture_count; i++) {
        lsw_texture *texture = &world->textures[i];
        uint32_t side = casts_pattern[i] ? LSW_TEXTURE_MAX_SIDE : ALBEDO_SIDE;
        lsw_bitmap bitmap;
        lsw_error ignored;
        if (lsw_bitmap_measure(texture->bytes, texture->size, &bitmap, &ignored) == LSW_OK &&
            LSW_MAX(bitmap.width, bitmap.height) > side) {
            float seconds = (float)bitmap.width * (float)bitmap.height * SECONDS_PER_PIXEL;
            reductions[batch.count].original = texture;
            batch.items[batch.count++] = (lsw_derived){texture->bytes, texture->size, side, seconds,
                                                       .subject = texture->name};
        }
    }
    lsw_derive(deriver, &batch);
    for (size_t i = 0; i < batch.count; i++) {
        lsw_texture *texture = reductions[i].original;
        lsw_texture reduced = reductions[i].reduced.bytes != NULL
                                  ? reductions[i].reduced
                                  : replace_damaged(texture, warnings);
        lsw_texture_free(texture);
        *texture = reduced;
    }
    free(batch.items);
    free(reductions);
    free(casts_pattern);
}
