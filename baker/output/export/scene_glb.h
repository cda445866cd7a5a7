#ifndef LSW_BAKER_OUTPUT_EXPORT_SCENE_GLB_H
#define LSW_BAKER_OUTPUT_EXPORT_SCENE_GLB_H

#include "baker/output/export/container.h"
#include "baker/output/export/sharing.h"

/** scene.glb, which borrows its large images from the scene. */
typedef struct lsw_scene_glb {
    lsw_glb file;
    uint32_t *mapping_nodes; /* for each mapping of the layout, its node in the file */
    lsw_uv_sharing *sharing; /* for each mapping */
} lsw_scene_glb;

lsw_status lsw_scene_glb_make(const lsw_settings *settings, const lsw_scene *scene,
                              const lsw_layout *layout, lsw_scene_glb *glb, lsw_error *error);
void lsw_scene_glb_free(lsw_scene_glb *glb);

#endif
