#ifndef LSW_BAKER_ATLAS_LAYOUT_H
#define LSW_BAKER_ATLAS_LAYOUT_H

/* Where every lightmapped triangle lies: in its mapping's own texels, and the mapping on a page. */

#include "baker/scene/derive.h"
#include "baker/scene/import/scene.h"

/** One instance, or a part of one too large for a page, as a rectangle of packed charts. Texel
 * (x, y) spans x to x + 1 and y to y + 1. With `unwrap: atlas` rectangles may overlap. */
typedef struct lsw_mapping {
    lsw_guid guid;
    char *name;
    uint32_t instance;
    uint32_t width, height;
    uint32_t triangle_count;
    uint32_t *triangles; /* of the instance's mesh, ascending */
    vec2s *corners;      /* three for each of those, in the mesh's index order, in texels */
    uint32_t page, x, y; /* the rectangle's top left corner */
    bool keeps_source_uvs;
    bool wide_gutters;     /* those leave room for a smooth filter */
    float scale_offset[4]; /* if so: page UV = source UV * [0, 1] + [2, 3] */
} lsw_mapping;

typedef struct lsw_page {
    uint32_t width, height;
} lsw_page;

typedef struct lsw_layout {
    LSW_LIST(lsw_mapping) mappings; /* by instance; an instance's cover each triangle once */
    LSW_LIST(lsw_page) pages;
    struct {
        uint32_t mapping; /* or LSW_NONE */
        uint32_t x, y;    /* in that mapping's texels, as padded */
    } debug_texel;
} lsw_layout;

/** Unwraps and packs, adding to the scene's warnings. `deriver` may be NULL. Free `layout` even
 * after a failure. */
lsw_status lsw_layout_make(lsw_scene *scene, const lsw_settings *settings,
                           const lsw_deriver *deriver, lsw_layout *layout, lsw_error *error);
void lsw_layout_free(lsw_layout *layout);

#endif
