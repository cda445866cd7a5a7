#include <stdio.h>

#include "baker/scene/fields.h"
#include "baker/scene/world_record.h"
#include "common/memory.h"

typedef struct world_reader {
    lsw_reader record;
    lsw_world_source *source;
    void *context;
    bool outline; /* the source gives no bytes */
} world_reader;

/* Fetches the channel that the record names next. */
static lsw_status get_channel(world_reader *reader, const char *extension, lsw_channel_name *name,
                              lsw_buffer *bytes)
{
    *name = (lsw_channel_name){lsw_get_guid(&reader->record, extension), LSW_WORLD_VERSION, ""};
    snprintf(name->extension, sizeof name->extension, "%s", extension);
    if (reader->record.failed) {
        return reader->record.error->status;
    }
    return reader->source(reader->context, *name, bytes, reader->record.error);
}

void lsw_mesh_get(lsw_reader *in, lsw_mesh *mesh)
{
    uint32_t count = mesh->vertex_count = lsw_get_u32(in, "vertex_count");
    mesh->positions = lsw_get_floats(in, count, sizeof(vec3s), false, "positions");
    mesh->normals = lsw_get_floats(in, count, sizeof(vec3s), true, "normals");
    mesh->color_uvs = lsw_get_floats(in, count, sizeof(vec2s), true, "color_uvs");
    mesh->emissive_uvs = lsw_get_floats(in, count, sizeof(vec2s), true, "emissive_uvs");
    mesh->colors = lsw_get_floats(in, count, sizeof(lsw_rgba), true, "colors");
    mesh->indices = lsw_get_array(in, &mesh->triangle_count, 3 * sizeof(uint32_t), "indices");
    bool inside = true;
    for (size_t i = 0; i < 3 * (size_t)mesh->triangle_count; i++) {
        inside &= mesh->indices[i] < count;
    }
    lsw_reader_require(in, inside, "indices", "names a vertex that is not there");
}

static lsw_status get_mesh(world_reader *reader, uint32_t material_count, lsw_mesh *mesh)
{
    lsw_channel_name name;
    lsw_buffer bytes = {0};
    LSW_TRY(get_channel(reader, "mesh", &name, &bytes));
    if (!reader->outline) {
        lsw_reader in = lsw_reader_of(bytes.bytes, bytes.size, reader->record.error);
        lsw_mesh_get(&in, mesh);
        lsw_buffer_free(&bytes);
        LSW_TRY(lsw_reader_finish_channel(&in, name));
    }

    mesh->parts = lsw_get_array(&reader->record, &mesh->part_count, sizeof(lsw_mesh_part), "parts");
    uint64_t covered = 0;
    for (uint32_t i = 0; i < mesh->part_count; i++) {
        covered += mesh->parts[i].triangle_count;
        lsw_reader_require(&reader->record, mesh->parts[i].material < material_count, "parts",
                           "names a material that is not there");
    }
    lsw_reader_require(&reader->record, reader->outline || covered == mesh->triangle_count, "parts",
                       "does not cover the mesh");
    return LSW_OK;
}

static lsw_texture_use get_texture_use(lsw_reader *in, uint32_t texture_count)
{
    lsw_texture_use use = {.texture = lsw_get_u32(in, "texture")};
    lsw_reader_require(in, use.texture == LSW_NONE || use.texture < texture_count, "texture",
                       "is out of range");
    use.wrap_u = (lsw_wrap)lsw_get_index(in, LSW_WRAP_MIRROR + 1, "wrap_u");
    use.wrap_v = (lsw_wrap)lsw_get_index(in, LSW_WRAP_MIRROR + 1, "wrap_v");
    return use;
}

static void get_material(lsw_reader *in, uint32_t texture_count, lsw_material *material)
{
    vec3s color = lsw_get_vec3(in, "color");
    material->color = (lsw_rgba){color.x, color.y, color.z, lsw_get_finite(in, "alpha")};
    material->emission = lsw_get_vec3(in, "emission");
    material->transmission = lsw_get_finite(in, "transmission");
    material->color_texture = get_texture_use(in, texture_count);
    material->emissive_texture = get_texture_use(in, texture_count);
    material->transmission_texture = get_texture_use(in, texture_count);
    material->alpha_mode = (lsw_alpha_mode)lsw_get_index(in, LSW_ALPHA_BLEND + 1, "alpha_mode");
    material->alpha_cutoff = lsw_get_finite(in, "alpha_cutoff");
    uint8_t sides = lsw_get_u8(in, "sides");
    material->double_sided = (sides & 1) != 0;
    material->open_back = (sides & 2) != 0;
    material->cast_shadow = lsw_get_u8(in, "cast_shadow") != 0;
}

static void get_instance(lsw_reader *in, uint32_t mesh_count, lsw_instance *instance)
{
    instance->mesh = lsw_get_index(in, mesh_count, "mesh");
    for (size_t i = 0; i < 12; i++) {
        instance->to_world.rows[i / 4][i % 4] = lsw_get_finite_f64(in, "to_world");
    }
    instance->cast_shadow = lsw_get_u8(in, "cast_shadow") != 0;
}

static const lsw_profile *get_profile(lsw_reader *in, lsw_world *world)
{
    uint32_t index = lsw_get_index(in, (uint32_t)world->profiles.count + 1, "profile");
    if (index == world->profiles.count) {
        LSW_PUSH(&world->profiles, lsw_profile_get(in));
    }
    return world->profiles.items[index];
}

static void get_light(lsw_reader *in, lsw_world *world, lsw_light *light)
{
    light->guid = lsw_get_guid(in, "light");
    light->type = (lsw_light_type)lsw_get_index(in, LSW_LIGHT_RECTANGLE + 1, "type");
    uint8_t flags = lsw_get_u8(in, "flags");
    light->stationary = (flags & 1) != 0;
    for (size_t axis = 0; axis < 3; axis++) {
        light->position[axis] = lsw_get_finite_f64(in, "position");
    }
    light->direction = lsw_get_vec3(in, "direction");
    light->right = lsw_get_vec3(in, "right");
    light->intensity = lsw_get_vec3(in, "intensity");
    float *sizes[] = {&light->range,  &light->inner_angle, &light->outer_angle, &light->angle,
                      &light->radius, &light->width,       &light->height};
    for (size_t i = 0; i < LSW_COUNT(sizes); i++) {
        *sizes[i] = lsw_get_finite(in, "light size");
    }
    light->profile = (flags & 2) != 0 ? get_profile(in, world) : NULL;
}

void lsw_sky_image_get(lsw_reader *in, lsw_image *image)
{
    image->channels = 3;
    image->width = lsw_get_index(in, UINT16_MAX, "width");
    image->height = lsw_get_index(in, UINT16_MAX, "height");
    lsw_reader_require(in, image->width > 0 && image->height > 0, "width", "leaves no pixels");
    image->pixels =
        lsw_get_floats(in, image->width * image->height, sizeof(vec3s), false, "pixels");
}

static lsw_status get_sky(world_reader *reader, lsw_sky *sky)
{
    sky->color = lsw_get_vec3(&reader->record, "sky color");
    sky->rotation = lsw_get_finite(&reader->record, "sky rotation");
    if (lsw_get_u8(&reader->record, "sky image") == 0) {
        return LSW_OK;
    }
    lsw_channel_name name;
    lsw_buffer bytes = {0};
    LSW_TRY(get_channel(reader, "sky", &name, &bytes));
    lsw_reader in = lsw_reader_of(bytes.bytes, bytes.size, reader->record.error);
    if (!reader->outline) {
        lsw_sky_image_get(&in, &sky->image);
    }
    lsw_buffer_free(&bytes);
    return lsw_reader_finish_channel(&in, name);
}

/* Every table's entries take at least a GUID's room, which bounds what a count can allocate. */
static void *get_table(lsw_reader *in, uint32_t *count, size_t size, const char *field)
{
    *count = lsw_get_count(in, sizeof(lsw_guid), field);
    return lsw_alloc(*count, size);
}

static void get_lods(lsw_reader *in, lsw_world *world)
{
    world->lods = lsw_get_array(in, &world->lod_count, sizeof(lsw_lod), "lods");
    lsw_reader_require(in, world->lod_count > 0 || in->at < in->size, "lods", "is empty");
    for (uint32_t i = 0; i < world->lod_count; i++) {
        lsw_reader_require(in, world->lods[i].within <= i, "within", "is not an earlier level");
    }
    for (uint32_t i = 0; world->lod_count > 0 && i < world->instance_count; i++) {
        world->instances[i].lod = lsw_get_index(in, world->lod_count + 1, "lod");
    }
}

static void get_groups(lsw_reader *in, lsw_world *world)
{
    uint32_t count = world->group_count = lsw_get_index(in, LSW_MAX_LIGHT_GROUPS + 1, "groups");
    for (uint32_t i = 0; i < world->material_count; i++) {
        world->materials[i].group = lsw_get_index(in, count, "material's group");
    }
    for (uint32_t i = 0; i < world->light_count; i++) {
        world->lights[i].group = lsw_get_index(in, count, "light's group");
    }
    world->sky.group = lsw_get_index(in, count, "sky's group");
}

static lsw_status get_world(world_reader *reader, lsw_world *world)
{
    lsw_reader *in = &reader->record;
    world->textures = get_table(in, &world->texture_count, sizeof(lsw_texture), "textures");
    for (uint32_t i = 0; i < world->texture_count; i++) {
        lsw_channel_name name;
        lsw_buffer bytes = {0};
        LSW_TRY(get_channel(reader, "texture", &name, &bytes));
        world->textures[i] = (lsw_texture){bytes.bytes, .size = bytes.size};
    }
    world->materials = get_table(in, &world->material_count, sizeof(lsw_material), "materials");
    for (uint32_t i = 0; i < world->material_count; i++) {
        get_material(in, world->texture_count, &world->materials[i]);
    }
    world->meshes = get_table(in, &world->mesh_count, sizeof(lsw_mesh), "meshes");
    for (uint32_t i = 0; i < world->mesh_count; i++) {
        LSW_TRY(get_mesh(reader, world->material_count, &world->meshes[i]));
    }
    world->instances = get_table(in, &world->instance_count, sizeof(lsw_instance), "instances");
    for (uint32_t i = 0; i < world->instance_count; i++) {
        get_instance(in, world->mesh_count, &world->instances[i]);
    }
    world->lights = get_table(in, &world->light_count, sizeof(lsw_light), "lights");
    for (uint32_t i = 0; i < world->light_count; i++) {
        get_light(in, world, &world->lights[i]);
    }
    LSW_TRY(get_sky(reader, &world->sky));
    if (in->at < in->size) {
        get_lods(in, world);
    }
    if (in->at + sizeof(uint32_t) <= in->size) {
        get_groups(in, world);
    }
    return LSW_OK;
}

lsw_status lsw_world_read(lsw_world_source *source, void *context, lsw_channel_name name,
                          lsw_world *world, lsw_error *error)
{
    *world = (lsw_world){0};
    lsw_buffer bytes = {0};
    LSW_TRY(source(context, name, &bytes, error));
    world_reader reader = {lsw_reader_of(bytes.bytes, bytes.size, error), source, context, false};
    lsw_status status = get_world(&reader, world);
    if (status == LSW_OK || reader.record.failed) {
        status = lsw_reader_finish_channel(&reader.record, name);
    }
    lsw_buffer_free(&bytes);
    return status;
}

lsw_status lsw_world_read_outline(const void *bytes, size_t size, lsw_world_source *note,
                                  void *context, lsw_world *world, lsw_error *error)
{
    *world = (lsw_world){0};
    world_reader reader = {lsw_reader_of(bytes, size, error), note, context, true};
    LSW_TRY(get_world(&reader, world));
    return lsw_reader_finish(&reader.record);
}

static lsw_status load_persistent(void *stack, lsw_channel_name name, lsw_buffer *out,
                                  lsw_error *error)
{
    void *bytes = NULL;
    size_t size = 0;
    LSW_TRY(lsw_stack_load(stack, (lsw_channel_ref){name, LSW_CHANNEL_PERSISTENT}, &bytes, &size,
                           error));
    *out = (lsw_buffer){bytes, size, size};
    return LSW_OK;
}

lsw_status lsw_world_load(lsw_stack *stack, lsw_channel_name name, lsw_world *world,
                          lsw_error *error)
{
    return lsw_world_read(load_persistent, stack, name, world, error);
}
