#include <stdio.h>
#include <stdlib.h>

#include "baker/scene/fields.h"
#include "baker/scene/world_record.h"

typedef struct world_writer {
    lsw_buffer record;
    lsw_buffer part; /* reused, so that its pages are touched once */
    LSW_LIST(const lsw_profile *) profiles;
    lsw_world_sink *sink;
    void *context;
    lsw_error *error;
} world_writer;

static lsw_channel_name name_by_content(const char *extension, const void *bytes, size_t size)
{
    lsw_channel_name name = {.guid = lsw_guid_of(bytes, size), .version = LSW_WORLD_VERSION};
    snprintf(name.extension, sizeof name.extension, "%s", extension);
    return name;
}

/* Sends bytes as a channel of their own, and names it in the world's record. */
static lsw_status put_channel(world_writer *writer, const char *extension, const void *bytes,
                              size_t size)
{
    lsw_channel_name name = name_by_content(extension, bytes, size);
    lsw_put_guid(&writer->record, name.guid);
    return writer->sink(writer->context, name, bytes, size, writer->error);
}

void lsw_mesh_put(lsw_buffer *out, const lsw_mesh *mesh)
{
    lsw_put_u32(out, mesh->vertex_count);
    lsw_put_array(out, mesh->positions, mesh->vertex_count, sizeof(vec3s));
    lsw_put_optional(out, mesh->normals, mesh->vertex_count, sizeof(vec3s));
    lsw_put_optional(out, mesh->color_uvs, mesh->vertex_count, sizeof(vec2s));
    lsw_put_optional(out, mesh->emissive_uvs, mesh->vertex_count, sizeof(vec2s));
    lsw_put_optional(out, mesh->colors, mesh->vertex_count, sizeof(lsw_rgba));
    lsw_put_array(out, mesh->indices, mesh->triangle_count, 3 * sizeof(uint32_t));
}

/* Parts stay in the world's record, since they hold indices into its materials. */
static lsw_status put_mesh(world_writer *writer, const lsw_mesh *mesh)
{
    lsw_buffer *out = &writer->part;
    out->size = 0;
    lsw_mesh_put(out, mesh);
    LSW_TRY(put_channel(writer, "mesh", out->bytes, out->size));
    lsw_put_array(&writer->record, mesh->parts, mesh->part_count, sizeof(lsw_mesh_part));
    return LSW_OK;
}

static void put_texture_use(lsw_buffer *out, lsw_texture_use use)
{
    lsw_put_u32(out, use.texture);
    lsw_put_u32(out, use.wrap_u);
    lsw_put_u32(out, use.wrap_v);
}

static void put_material(lsw_buffer *out, const lsw_material *material)
{
    lsw_put_vec3(out, lsw_vec3(material->color.r, material->color.g, material->color.b));
    lsw_put_f32(out, material->color.a);
    lsw_put_vec3(out, material->emission);
    lsw_put_f32(out, material->transmission);
    put_texture_use(out, material->color_texture);
    put_texture_use(out, material->emissive_texture);
    put_texture_use(out, material->transmission_texture);
    lsw_put_u32(out, material->alpha_mode);
    lsw_put_f32(out, material->alpha_cutoff);
    lsw_put_u8(out, (uint8_t)(material->double_sided | material->open_back << 1));
    lsw_put_u8(out, material->cast_shadow);
}

/* Profiles are numbered in the order of their first use, where each is written. */
static void put_profile(world_writer *writer, const lsw_profile *profile)
{
    uint32_t index = 0;
    while (index < writer->profiles.count && writer->profiles.items[index] != profile) {
        index++;
    }
    lsw_put_u32(&writer->record, index);
    if (index == writer->profiles.count) {
        LSW_PUSH(&writer->profiles, profile);
        lsw_profile_put(&writer->record, profile);
    }
}

static void put_light(lsw_buffer *out, const lsw_light *light)
{
    lsw_put_guid(out, light->guid);
    lsw_put_u32(out, light->type);
    lsw_put_u8(out, (uint8_t)(light->stationary | (light->profile != NULL) << 1));
    lsw_put_bytes(out, light->position, sizeof light->position);
    lsw_put_vec3(out, light->direction);
    lsw_put_vec3(out, light->right);
    lsw_put_vec3(out, light->intensity);
    const float sizes[] = {light->range,  light->inner_angle, light->outer_angle, light->angle,
                           light->radius, light->width,       light->height};
    lsw_put_bytes(out, sizes, sizeof sizes);
}

static lsw_status put_sky(world_writer *writer, const lsw_sky *sky)
{
    lsw_put_vec3(&writer->record, sky->color);
    lsw_put_f32(&writer->record, sky->rotation);
    lsw_put_u8(&writer->record, sky->image.pixels != NULL);
    if (sky->image.pixels == NULL) {
        return LSW_OK;
    }
    lsw_buffer *out = &writer->part;
    out->size = 0;
    lsw_put_u32(out, sky->image.width);
    lsw_put_u32(out, sky->image.height);
    lsw_put_array(out, sky->image.pixels, (size_t)sky->image.width * sky->image.height,
                  sizeof(vec3s));
    return put_channel(writer, "sky", out->bytes, out->size);
}

static void put_lods(lsw_buffer *out, const lsw_world *world)
{
    lsw_put_array(out, world->lods, world->lod_count, sizeof(lsw_lod));
    for (uint32_t i = 0; world->lod_count > 0 && i < world->instance_count; i++) {
        lsw_put_u32(out, world->instances[i].lod);
    }
}

static void put_groups(lsw_buffer *out, const lsw_world *world)
{
    lsw_put_u32(out, world->group_count);
    for (uint32_t i = 0; i < world->material_count; i++) {
        lsw_put_u32(out, world->materials[i].group);
    }
    for (uint32_t i = 0; i < world->light_count; i++) {
        lsw_put_u32(out, world->lights[i].group);
    }
    lsw_put_u32(out, world->sky.group);
}

static lsw_status put_world(world_writer *writer, const lsw_world *world)
{
    lsw_buffer *out = &writer->record;
    lsw_put_u32(out, world->texture_count);
    for (uint32_t i = 0; i < world->texture_count; i++) {
        LSW_TRY(put_channel(writer, "texture", world->textures[i].bytes, world->textures[i].size));
    }
    lsw_put_u32(out, world->material_count);
    for (uint32_t i = 0; i < world->material_count; i++) {
        put_material(out, &world->materials[i]);
    }
    lsw_put_u32(out, world->mesh_count);
    for (uint32_t i = 0; i < world->mesh_count; i++) {
        LSW_TRY(put_mesh(writer, &world->meshes[i]));
    }
    lsw_put_u32(out, world->instance_count);
    for (uint32_t i = 0; i < world->instance_count; i++) {
        const lsw_instance *instance = &world->instances[i];
        lsw_put_u32(out, instance->mesh);
        lsw_put_bytes(out, instance->to_world.rows, sizeof instance->to_world.rows);
        lsw_put_u8(out, instance->cast_shadow);
    }
    lsw_put_u32(out, world->light_count);
    for (uint32_t i = 0; i < world->light_count; i++) {
        put_light(out, &world->lights[i]);
        if (world->lights[i].profile != NULL) {
            put_profile(writer, world->lights[i].profile);
        }
    }
    LSW_TRY(put_sky(writer, &world->sky));
    /* The record ends as soon as the rest is empty. */
    if (world->lod_count > 0 || world->group_count > 0) {
        put_lods(out, world);
    }
    if (world->group_count > 0) {
        put_groups(out, world);
    }
    return LSW_OK;
}

lsw_status lsw_world_write(const lsw_world *world, lsw_world_sink *sink, void *context,
                           lsw_channel_name *name, lsw_error *error)
{
    world_writer writer = {.sink = sink, .context = context, .error = error};
    lsw_status status = put_world(&writer, world);
    if (status == LSW_OK) {
        *name = name_by_content("world", writer.record.bytes, writer.record.size);
        status = sink(context, *name, writer.record.bytes, writer.record.size, error);
    }
    lsw_buffer_free(&writer.record);
    lsw_buffer_free(&writer.part);
    free(writer.profiles.items);
    return status;
}
