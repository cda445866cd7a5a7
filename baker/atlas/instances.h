#ifndef LSW_BAKER_ATLAS_INSTANCES_H
#define LSW_BAKER_ATLAS_INSTANCES_H

/* Unwraps many instances at once, and those of one shape only once. */

#include "baker/atlas/sheets.h"
#include "baker/scene/derive.h"
#include "baker/scene/import/scene.h"

typedef LSW_LIST(uint32_t) lsw_instance_list;

typedef struct lsw_shared_unwrap {
    lsw_unwrap_request request;
    uint32_t first_instance, instance_count;
    double texels; /* of surface, for one instance */
    lsw_unwrapped result;
    bool unwrapped;
} lsw_shared_unwrap;

typedef struct lsw_unwraps {
    LSW_LIST(lsw_shared_unwrap) shapes;
    uint32_t *shape_of; /* beside the list of instances */
} lsw_unwraps;

/** The lightmapped instances, or just those named `only`. The caller frees the items. */
lsw_instance_list lsw_instances_to_lightmap(const lsw_scene *scene, const char *only);

/** Refuses a scene whose surface has more than the settings' `max_texels`. */
lsw_status lsw_instances_check_size(const lsw_scene *scene, const lsw_settings *settings,
                                    lsw_error *error);

/** Whether unwrapping would keep the instance's own second UVs. */
bool lsw_instance_keeps_uvs(const lsw_scene *scene, const lsw_settings *settings,
                            uint32_t instance);

/** Refuses, before any unwrapping, a surface of more than the settings' `max_texels`. Free
 * `unwraps` even after a failure. */
lsw_status lsw_instances_unwrap(const lsw_scene *scene, const lsw_settings *settings,
                                const lsw_instance_list *instances, const lsw_deriver *deriver,
                                lsw_unwraps *unwraps, lsw_error *error);
void lsw_unwraps_free(lsw_unwraps *unwraps);

#endif
