#ifndef LSW_BAKER_SCENE_WORLD_H
#define LSW_BAKER_SCENE_WORLD_H

/* All of a scene that light can meet, with the job's overrides applied, in metres. It says nothing
 * of texels, so a change of density leaves it as it is. Pointers are owned, from malloc. */

#include "baker/scene/profile.h"
#include "baker/settings/limits.h"
#include "common/image/image.h"
#include "common/memory.h"
#include "common/transform.h"

#define LSW_NONE UINT32_MAX

typedef struct lsw_triangle_run {
    uint32_t first, count;
} lsw_triangle_run;

/** A run of triangles with one material: a glTF primitive. */
typedef struct lsw_mesh_part {
    uint32_t triangle_count;
    uint32_t material;
} lsw_mesh_part;

typedef struct lsw_rgba {
    float r, g, b, a;
} lsw_rgba;

/** Finite numbers in the mesh's own space. Triangles may have no area. */
typedef struct lsw_mesh {
    uint32_t vertex_count, triangle_count, part_count;
    vec3s *positions;
    vec3s *normals;       /* NULL, or zero at a vertex, means flat */
    vec2s *color_uvs;     /* for base colour and transmission, transform applied; NULL if unused */
    vec2s *emissive_uvs;  /* likewise, for emission */
    lsw_rgba *colors;     /* linear; NULL means white */
    uint32_t *indices;    /* three for each triangle, counter-clockwise from the front */
    lsw_mesh_part *parts; /* in order, covering every triangle */
} lsw_mesh;

/** An image file, as the artist made it or reduced; whoever needs its pixels decodes it. */
typedef struct lsw_texture {
    uint8_t *bytes;
    size_t size;
    const char *name; /* NULL, unless this and the bytes are borrowed from the scene's document */
} lsw_texture;

typedef enum lsw_wrap {
    LSW_WRAP_REPEAT,
    LSW_WRAP_CLAMP,
    LSW_WRAP_MIRROR,
} lsw_wrap;

typedef struct lsw_texture_use {
    uint32_t texture; /* or LSW_NONE */
    lsw_wrap wrap_u, wrap_v;
} lsw_texture_use;

typedef enum lsw_alpha_mode {
    LSW_ALPHA_OPAQUE,
    LSW_ALPHA_MASK,
    LSW_ALPHA_BLEND,
} lsw_alpha_mode;

typedef struct lsw_material {
    lsw_rgba color;
    vec3s emission;     /* nits */
    float transmission; /* the share of light that passes straight through, tinted by the colour */
    lsw_texture_use color_texture, emissive_texture, transmission_texture;
    lsw_alpha_mode alpha_mode;
    float alpha_cutoff;
    bool double_sided;
    bool open_back; /* open space was found behind it */
    bool cast_shadow;
    uint32_t group; /* the light group of its emission */
} lsw_material;

/** One level of detail of one object. Levels are numbered from 1, in the world's order. */
typedef struct lsw_lod {
    uint32_t group;  /* the same for all levels of an object */
    uint32_t level;  /* 0 is the finest */
    uint32_t within; /* the earlier level that the whole object is part of, or 0 */
} lsw_lod;

/** What casts no shadow is not met by any ray, though it may still be lightmapped and emit. */
typedef struct lsw_instance {
    uint32_t mesh;
    lsw_transform to_world;
    bool cast_shadow;
    uint32_t lod; /* the level of detail that it belongs to, or 0 */
} lsw_instance;

typedef enum lsw_light_type {
    LSW_LIGHT_SUN,
    LSW_LIGHT_POINT,
    LSW_LIGHT_SPOT,
    LSW_LIGHT_RECTANGLE,
} lsw_light_type;

typedef struct lsw_light {
    lsw_guid guid;
    lsw_light_type type;
    bool stationary; /* else static; a movable light is not part of the world */
    double position[3];
    vec3s direction; /* unit; the way that the light travels */
    vec3s right;     /* unit, across `direction`; along a rectangle's width */
    vec3s intensity; /* colour included: lux for a sun, nits for a rectangle, else candela */
    float range;     /* metres; 0 is endless */
    float inner_angle, outer_angle; /* a spot's, from its axis, in radians */
    float angle;                    /* a sun's full width, in radians */
    float radius;                   /* of a point or spot */
    float width, height;            /* of a rectangle */
    uint32_t group;
    /* One of the world's, or NULL. It multiplies `intensity`, in place of a spot's fade or a
     * rectangle's cosine. Azimuth 0 is `right`, and rises counter-clockwise as seen from behind the
     * light. */
    const lsw_profile *profile;
} lsw_light;

typedef struct lsw_sky {
    vec3s color;     /* radiance, or a factor on the image; zero for no sky */
    lsw_image image; /* RGB, finite and not negative; no pixels for a uniform sky */
    float rotation;  /* radians about +Y */
    uint32_t group;
} lsw_sky;

typedef struct lsw_world {
    uint32_t mesh_count, texture_count, material_count, instance_count, light_count, lod_count;
    lsw_mesh *meshes;
    lsw_texture *textures;
    lsw_material *materials;
    lsw_instance *instances;
    lsw_light *lights;
    lsw_lod *lods;
    LSW_LIST(lsw_profile *) profiles;
    lsw_sky sky;
    uint32_t group_count; /* of light groups; 0 if the job has none */
} lsw_world;

/** How many lightmaps are kept apart. Without light groups, all light is in the first. */
static inline uint32_t lsw_group_count(const lsw_world *world)
{
    return world->group_count > 0 ? world->group_count : 1;
}

/** True if level `lod` is on screen while level `viewer` is. Objects that the viewer is no part of
 * show their finest level. Either may be 0, for what has no levels. */
bool lsw_lod_is_shown(const lsw_world *world, uint32_t lod, uint32_t viewer);

/** The instance's level of detail if it is a coarser one, which the rest of the scene never sees;
 * else 0. */
static inline uint32_t lsw_coarse_lod(const lsw_world *world, uint32_t instance)
{
    uint32_t lod = world->instances[instance].lod;
    return lod == 0 || lsw_lod_is_shown(world, lod, 0) ? 0 : lod;
}

void lsw_mesh_free(lsw_mesh *mesh);
void lsw_texture_free(lsw_texture *texture);
void lsw_world_free(lsw_world *world);

#endif
