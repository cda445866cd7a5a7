#ifndef LSW_TESTS_SUPPORT_SCENE_BUILDER_H
#define LSW_TESTS_SUPPORT_SCENE_BUILDER_H

/* Writes glTF scenes for tests. A field left zero takes glTF's default.
 *
 *     test_scene scene = test_scene_new();
 *     test_mesh floor = {0};
 *     test_mesh_floor(&floor, V3(0, 0, 0), 4, 4);
 *     test_add_object(&scene, "Floor", &floor, test_add_matte(&scene, V3(0.8, 0.2, 0.2)));
 *     test_add_sun(&scene, "Sun", V3(0, -1, 0), 1000);
 *     test_scene_write(&scene, "scene.glb");
 */

#include <jansson.h>

#include "common/bytes.h"
#include "common/image/image.h"
#include "tests/support/mesh_builder.h"

typedef struct test_scene {
    json_t *gltf; /* may be edited for what the calls below lack */
    lsw_buffer binary;
} test_scene;

/** An index in the glTF plus one, so that zero is none. */
typedef uint32_t test_id;

typedef struct test_material {
    const char *name;
    vec3s color;
    vec3s emission; /* nits */
    float transmission;
    float transparency;     /* one minus alpha */
    const char *alpha_mode; /* "MASK" or "BLEND" */
    bool double_sided;
    test_id color_texture, emissive_texture;
} test_material;

typedef struct test_light {
    const char *type; /* "directional", "point" or "spot" */
    float intensity;
    vec3s color; /* zero is white */
    float range, inner_angle, outer_angle;
} test_light;

typedef struct test_node {
    const char *name;
    test_id parent, mesh, light;
    float camera_fov; /* vertical, in radians; makes the node a camera */
    double translation[3];
    vec3s axis; /* turns by `angle` radians about this, */
    float angle;
    vec3s facing; /* or else so that -Z points this way, with +Y upmost */
    vec3s scale;  /* zero is none */
} test_node;

test_scene test_scene_new(void);
/** Writes a GLB file and releases the scene. A failure ends the process. */
void test_scene_write(test_scene *scene, const char *path);

/** With nearest filtering; the bitmap is borrowed. */
test_id test_add_texture(test_scene *scene, const lsw_bitmap *bitmap);
test_id test_add_material(test_scene *scene, test_material material);
/** Releases `mesh`, which is left empty for the next shape. */
test_id test_add_mesh(test_scene *scene, test_mesh *mesh, test_id material);
test_id test_add_light(test_scene *scene, test_light light);
test_id test_add_node(test_scene *scene, test_node node);

/* Short ways to the usual. All but the first give a node. */
test_id test_add_matte(test_scene *scene, vec3s color);
test_id test_add_object(test_scene *scene, const char *name, test_mesh *mesh, test_id material);
/** `direction` is the way that the light travels. */
test_id test_add_sun(test_scene *scene, const char *name, vec3s direction, float lux);
test_id test_add_lamp(test_scene *scene, const char *name, vec3s position, float candela);

#endif
