#ifndef LSW_BAKER_OUTPUT_PREVIEW_RASTERISER_H
#define LSW_BAKER_OUTPUT_PREVIEW_RASTERISER_H

/* Draws triangles into depth buffers. For one picture that is several times quicker than building
 * a tree for rays. */

#include "baker/output/preview/depth_buffer.h"

/** A face, and the lines of the picture that it may reach. */
typedef struct lsw_binned_face {
    uint32_t face;
    uint16_t first_line, end_line;
} lsw_binned_face;

typedef struct lsw_strip_bin {
    LSW_LIST(lsw_binned_face) opaque, translucent;
} lsw_strip_bin;

typedef struct lsw_rasteriser {
    const lsw_visibility *visibility;
    vec3s to_column, to_row, to_depth; /* a point's products with the first two, over the third */
    LSW_LIST(lsw_face) faces;          /* relative to the eye */
    lsw_strip_bin *bins;
} lsw_rasteriser;

lsw_rasteriser lsw_rasteriser_make(const lsw_visibility *visibility);

/** An lsw_triangle_visitor. It leaves out what covers no sample, and backs that an engine culls. */
void lsw_rasteriser_add(void *rasteriser, const lsw_baked_triangle *triangle,
                        const vec3s corners[3]);

/** Gives samples the numbers of `faces`. The visibility's palette must be ready. */
void lsw_rasteriser_draw(const lsw_rasteriser *rasteriser, size_t strip, lsw_depth_buffer *buffer);
void lsw_rasteriser_free(lsw_rasteriser *rasteriser);

#endif
