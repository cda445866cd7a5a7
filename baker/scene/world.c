#include "baker/scene/world.h"

#include <stdlib.h>

static uint32_t level_shown(const lsw_world *world, uint32_t group, uint32_t viewer)
{
    for (; viewer != 0; viewer = world->lods[viewer - 1].within) {
        if (world->lods[viewer - 1].group == group) {
            return world->lods[viewer - 1].level;
        }
    }
    return 0;
}

bool lsw_lod_is_shown(const lsw_world *world, uint32_t lod, uint32_t viewer)
{
    for (; lod != 0; lod = world->lods[lod - 1].within) {
        if (world->lods[lod - 1].level != level_shown(world, world->lods[lod - 1].group, viewer)) {
            return false;
        }
    }
    return true;
}

void lsw_mesh_free(lsw_mesh *mesh)
{
    free(mesh->positions);
    free(mesh->normals);
    free(mesh->color_uvs);
    free(mesh->emissive_uvs);
    free(mesh->colors);
    free(mesh->indices);
    free(mesh->parts);
    *mesh = (lsw_mesh){0};
}

void lsw_texture_free(lsw_texture *texture)
{
    if (texture->name == NULL) {
        free(texture->bytes);
    }
}

void lsw_world_free(lsw_world *world)
{
    for (uint32_t i = 0; i < world->mesh_count; i++) {
        lsw_mesh_free(&world->meshes[i]);
    }
    for (uint32_t i = 0; i < world->texture_count; i++) {
        lsw_texture_free(&world->textures[i]);
    }
    for (size_t i = 0; i < world->profiles.count; i++) {
        free(world->profiles.items[i]);
    }
    free(world->profiles.items);
    free(world->meshes);
    free(world->textures);
    free(world->materials);
    free(world->instances);
    free(world->lights);
    free(world->lods);
    free(world->sky.image.pixels);
    *world = (lsw_world){0};
}
