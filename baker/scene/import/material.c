#include <stdlib.h>
#include <string.h>

#include "baker/scene/import/gltf/load.h"
#include "baker/scene/import/import.h"
#include "baker/scene/material.h"
#include "common/image/write.h"

enum {
    TEXTURE_UNUSABLE = 1,
    TEXTURE_FIRST = 2,
    MASK_MAX_SIDE = 1024,
    GL_CLAMP_TO_EDGE = 33071,
    GL_MIRRORED_REPEAT = 33648,
};

#define BRIGHTEST 1e24

static const lsw_texture_use no_texture = {.texture = LSW_NONE};

static lsw_item image_of(lsw_item texture)
{
    static const char *const holders[] = {"EXT_texture_webp", "EXT_texture_avif",
                                          "KHR_texture_basisu"};
    lsw_item image = lsw_item_follow(texture, "source", "images");
    for (size_t i = 0; image.json == NULL && i < LSW_COUNT(holders); i++) {
        image = lsw_item_follow(lsw_item_extension(texture, holders[i]), "source", "images");
    }
    return image;
}

static lsw_view file_of(lsw_item image)
{
    lsw_item view = lsw_item_follow(image, "bufferView", "bufferViews");
    return view.json != NULL ? image.document->views.items[view.index] : (lsw_view){0};
}

static uint32_t add_texture(lsw_import *import, lsw_item image)
{
    lsw_view file = file_of(image);
    lsw_error error;
    lsw_status status = lsw_bitmap_measure(file.bytes, file.size, &(lsw_bitmap){0}, &error);
    if (status == LSW_E_LIMIT) {
        lsw_item_fail(image, "%s", error.message);
    } else if (status != LSW_OK) {
        lsw_texts_add(&import->scene->warnings, "texture '%s' (%s) counts as white: %s",
                      lsw_gltf_image_name(image), lsw_item_text(image, "mimeType", ""),
                      error.message);
    }
    if (status != LSW_OK) {
        return TEXTURE_UNUSABLE;
    }
    lsw_world *world = &import->scene->world;
    world->textures[world->texture_count] =
        (lsw_texture){(uint8_t *)file.bytes, file.size, lsw_gltf_image_name(image)};
    return TEXTURE_FIRST + world->texture_count++;
}

static lsw_wrap wrap_of(lsw_item sampler, const char *key)
{
    uint32_t mode = lsw_item_whole(sampler, key, 0);
    return mode == GL_CLAMP_TO_EDGE     ? LSW_WRAP_CLAMP
           : mode == GL_MIRRORED_REPEAT ? LSW_WRAP_MIRROR
                                        : LSW_WRAP_REPEAT;
}

static lsw_uv_source uv_source_of(lsw_item info)
{
    lsw_item transform = lsw_item_extension(info, "KHR_texture_transform");
    double offset[2] = {0, 0};
    double scale[2] = {1, 1};
    lsw_item_numbers(transform, "offset", offset, 2);
    lsw_item_numbers(transform, "scale", scale, 2);
    double turn = lsw_item_number(transform, "rotation", 0);
    return (lsw_uv_source){
        true,
        lsw_gltf_uv_set(info),
        {{(float)(cos(turn) * scale[0]), (float)(sin(turn) * scale[1]), (float)offset[0]},
         {(float)(-sin(turn) * scale[0]), (float)(cos(turn) * scale[1]), (float)offset[1]}}};
}

/* Reads a texture of the world in the way that `info` reads its own. Sets `uvs` too, unless an
 * earlier texture has. */
static lsw_texture_use wrap_texture(uint32_t texture, lsw_item info, lsw_uv_source *uvs)
{
    *uvs = uvs->used ? *uvs : uv_source_of(info);
    lsw_item sampler =
        lsw_item_follow(lsw_item_follow(info, "index", "textures"), "sampler", "samplers");
    return (lsw_texture_use){texture, wrap_of(sampler, "wrapS"), wrap_of(sampler, "wrapT")};
}

static lsw_texture_use use_texture(lsw_import *import, lsw_item info, lsw_uv_source *uvs)
{
    lsw_item image = image_of(lsw_item_follow(info, "index", "textures"));
    if (image.json == NULL) {
        return no_texture;
    }
    uint32_t *known = &import->textures[image.index];
    *known = *known != 0 ? *known : add_texture(import, image);
    return *known == TEXTURE_UNUSABLE ? no_texture
                                      : wrap_texture(*known - TEXTURE_FIRST, info, uvs);
}

static float share_of(double value)
{
    return (float)fmin(fmax(value, 0), 1);
}

static void read_color(lsw_import *import, lsw_item item, lsw_material *material,
                       lsw_material_use *use)
{
    const char *mode = lsw_item_text(item, "alphaMode", "OPAQUE");
    if (strcmp(mode, "MASK") == 0) {
        material->alpha_mode = LSW_ALPHA_MASK;
    } else if (strcmp(mode, "BLEND") == 0) {
        material->alpha_mode = LSW_ALPHA_BLEND;
    } else if (strcmp(mode, "OPAQUE") != 0) {
        lsw_item_fail(item, "the alphaMode '%.40s' is not OPAQUE, MASK or BLEND", mode);
    }
    material->alpha_cutoff = (float)lsw_item_number(item, "alphaCutoff", 0.5);
    lsw_item older = lsw_item_extension(item, "KHR_materials_pbrSpecularGlossiness");
    lsw_item model = older.json != NULL ? older : lsw_item_child(item, "pbrMetallicRoughness");
    double color[4] = {1, 1, 1, 1};
    lsw_item_numbers(model, older.json != NULL ? "diffuseFactor" : "baseColorFactor", color, 4);
    /* A colour from the job replaces the texture too, unless its alpha shapes the surface. */
    use->recolored = lsw_item_numbers(lsw_item_record(item), "color", color, 3) &&
                     material->alpha_mode == LSW_ALPHA_OPAQUE;
    material->color =
        (lsw_rgba){share_of(color[0]), share_of(color[1]), share_of(color[2]), share_of(color[3])};
    lsw_item info = lsw_item_child(model, older.json ? "diffuseTexture" : "baseColorTexture");
    material->color_texture = use->recolored ? no_texture : use_texture(import, info, &use->color);
}

static void read_emission(lsw_import *import, lsw_item item, lsw_material *material,
                          lsw_material_use *use)
{
    double nits[3] = {0, 0, 0};
    double strength = 1;
    if (!lsw_item_numbers(lsw_item_record(item), "emission", nits, 3)) {
        lsw_item_numbers(item, "emissiveFactor", nits, 3);
        strength = lsw_item_number(lsw_item_extension(item, "KHR_materials_emissive_strength"),
                                   "emissiveStrength", 1);
    }
    for (size_t c = 0; c < 3; c++) {
        if (nits[c] * strength > BRIGHTEST) {
            lsw_item_fail(item, "its emission is past the limit of 1e24 nits");
            return;
        }
        material->emission.raw[c] = (float)fmax(nits[c] * strength, 0);
    }
    if (glms_vec3_max(material->emission) > 0) {
        material->emissive_texture =
            use_texture(import, lsw_item_child(item, "emissiveTexture"), &use->emissive);
    }
}

/* No pixels if there is no such texture, or it is damaged. */
static lsw_bitmap decode_texture(lsw_item info)
{
    lsw_item image = image_of(lsw_item_follow(info, "index", "textures"));
    lsw_bitmap bitmap = {0};
    lsw_error unused;
    if (image.json != NULL) {
        lsw_view file = file_of(image);
        lsw_bitmap_decode(file.bytes, file.size, MASK_MAX_SIDE, &bitmap, &unused);
    }
    return bitmap;
}

/* One channel of `bitmap` at a pixel of another of any size, from 0 to 1. */
static float value_under(const lsw_bitmap *bitmap, size_t channel, const lsw_bitmap *other,
                         size_t pixel)
{
    if (bitmap->pixels == NULL) {
        return 1;
    }
    size_t x = pixel % other->width * bitmap->width / other->width;
    size_t y = pixel / other->width * bitmap->height / other->height;
    return (float)bitmap->pixels[4 * (y * bitmap->width + x) + channel] / 255;
}

/* The world has one texture for transmission, so that of metalness is multiplied into it. */
static uint32_t add_glass_mask(lsw_world *world, const lsw_bitmap *glass, const lsw_bitmap *metal,
                               float metalness)
{
    lsw_bitmap mask = {LSW_MAX(glass->width, metal->width), LSW_MAX(glass->height, metal->height),
                       1, NULL};
    size_t count = (size_t)mask.width * mask.height;
    mask.pixels = lsw_alloc(count, 1);
    for (size_t i = 0; i < count; i++) {
        mask.pixels[i] = (uint8_t)lroundf(255 * value_under(glass, 0, &mask, i) *
                                          (1 - metalness * value_under(metal, 2, &mask, i)));
    }
    lsw_buffer png = {0};
    lsw_png_encode(&mask, &png);
    free(mask.pixels);
    world->textures[world->texture_count] = (lsw_texture){png.bytes, .size = png.size};
    return world->texture_count++;
}

static void read_transmission(lsw_import *import, lsw_item item, lsw_material *material,
                              lsw_material_use *use)
{
    lsw_item record = lsw_item_record(item);
    lsw_item glass = lsw_item_extension(item, "KHR_materials_transmission");
    material->transmission = share_of(
        lsw_item_number(record, "transmission", lsw_item_number(glass, "transmissionFactor", 0)));
    if (material->transmission == 0 || lsw_item_has(record, "transmission")) {
        return;
    }
    lsw_item glass_info = lsw_item_child(glass, "transmissionTexture");
    material->transmission_texture = use_texture(import, glass_info, &use->color);

    /* Metal lets no light through. */
    lsw_item model = lsw_item_child(item, "pbrMetallicRoughness");
    lsw_item metal_info = lsw_item_child(model, "metallicRoughnessTexture");
    float metalness = share_of(lsw_item_number(model, "metallicFactor", 1));
    lsw_bitmap metal = metalness > 0 ? decode_texture(metal_info) : (lsw_bitmap){0};
    if (metal.pixels == NULL) {
        material->transmission *= 1 - metalness;
        return;
    }
    lsw_bitmap clear = decode_texture(glass_info);
    uint32_t mask = add_glass_mask(&import->scene->world, &clear, &metal, metalness);
    material->transmission_texture = wrap_texture(mask, metal_info, &use->color);
    free(clear.pixels);
    free(metal.pixels);
}

static bool is_invisible(const lsw_material *material)
{
    return (material->alpha_mode == LSW_ALPHA_BLEND && material->color.a == 0) ||
           (material->alpha_mode == LSW_ALPHA_MASK && material->color.a < material->alpha_cutoff);
}

static void read_material(lsw_import *import, lsw_item item, lsw_material *material,
                          lsw_material_use *use)
{
    static const lsw_option controls[] = {
        {.key = "cast_shadow", LSW_OPTION_BOOL, offsetof(lsw_material, cast_shadow)},
        {.key = "double_sided", LSW_OPTION_BOOL, offsetof(lsw_material, double_sided)},
        {0},
    };
    material->double_sided = lsw_item_truth(item, "doubleSided", false);
    lsw_controls_read(item, controls, material, &import->scene->warnings);
    read_color(import, item, material, use);
    read_emission(import, item, material, use);
    material->group = lsw_import_material_group(import, item);
    read_transmission(import, item, material, use);
    if (is_invisible(material)) {
        char *name = lsw_material_name(item);
        lsw_texts_add(&import->scene->warnings,
                      "material '%s' is invisible, so it neither blocks nor reflects light; raise "
                      "its opacity (in an MTL file, 'd 1' or 'Tr 0'), or 'exclude' its meshes",
                      name);
        free(name);
    }
}

char *lsw_material_name(lsw_item material)
{
    const char *name = lsw_item_text(material, "name", NULL);
    return name != NULL ? lsw_format("%s", name) : lsw_format("material_%u", material.index);
}

const lsw_material_use *lsw_import_material(lsw_import *import, lsw_item material)
{
    uint32_t count = lsw_table_size(import->document, "materials");
    lsw_material_use *use = &import->materials[material.json != NULL ? material.index : count];
    if (use->read) {
        return use;
    }
    lsw_world *world = &import->scene->world;
    *use = (lsw_material_use){.read = true, .material = world->material_count++};
    world->materials[use->material] = (lsw_material){
        .color = {LSW_DEFAULT_ALBEDO, LSW_DEFAULT_ALBEDO, LSW_DEFAULT_ALBEDO, 1},
        .color_texture = no_texture,
        .emissive_texture = no_texture,
        .transmission_texture = no_texture,
        .cast_shadow = true,
    };
    if (material.json != NULL) {
        LSW_PUSH(&import->scene->material_names, lsw_material_name(material));
        read_material(import, material, &world->materials[use->material], use);
    }
    return use;
}
