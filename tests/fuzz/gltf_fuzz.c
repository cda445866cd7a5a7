/* Any bytes as a glTF or GLB file: through the import, the unwrapper and scene.glb, and in again.
 */

#include <stdlib.h>

#include "client/export/scene_glb.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void write_and_import_again(lsw_scene *scene, const lsw_settings *settings)
{
    lsw_error error;
    lsw_layout layout;
    lsw_scene_glb glb;
    if (lsw_layout_make(scene, settings, NULL, &layout, &error) == LSW_OK &&
        lsw_scene_glb_make(scene, &layout, &glb, &error) == LSW_OK) {
        lsw_scene again;
        lsw_put_bytes(&glb.head, glb.body.bytes, glb.body.size);
        lsw_scene_import_gltf(settings, glb.head.bytes, glb.head.size, &again, &error);
        lsw_scene_free(&again);
        lsw_scene_glb_free(&glb);
    }
    lsw_layout_free(&layout);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    lsw_error error;
    lsw_settings settings;
    if (lsw_settings_read(NULL, NULL, 0, &settings, &error) != LSW_OK) {
        abort();
    }
    settings.unit_scale = size % 2 == 0 ? 1 : 0.5F;
    settings.texels_per_meter = 8;
    settings.atlas_size = 16;
    settings.max_texels = 20000;
    lsw_scene scene;
    if (lsw_scene_import_gltf(&settings, bytes, size, &scene, &error) == LSW_OK) {
        write_and_import_again(&scene, &settings);
    }
    lsw_scene_free(&scene);
    lsw_settings_free(&settings);
    return 0;
}
