#ifndef LSW_BAKER_OUTPUT_PREVIEW_VISIBILITY_H
#define LSW_BAKER_OUTPUT_PREVIEW_VISIBILITY_H

/* Which triangle each pixel shows. This is found once, before there is any light, and the answer
 * serves every page. Only the triangles that show are kept. */

#include "baker/output/preview/lens.h"
#include "baker/output/preview/triangles.h"
#include "baker/scene/material.h"

enum {
    LSW_PIXEL_SAMPLES = 4,
    LSW_STRIP_ROWS = 8, /* what one thread takes at a time */
};

/** Pixels of one row that a face fills, or the part of one pixel that it has. */
typedef struct lsw_pixel_span {
    uint32_t face; /* LSW_NONE for the sky */
    uint16_t row, first, last;
    uint8_t samples;      /* of each pixel */
    uint8_t first_sample; /* that met the face */
} lsw_pixel_span;

typedef LSW_LIST(lsw_pixel_span) lsw_pixel_spans;

/** Empty when zeroed. */
typedef struct lsw_visibility {
    const lsw_description *description;
    lsw_camera camera;
    uint32_t width, height; /* pixels */
    lsw_lens lens;
    LSW_LIST(lsw_face) faces; /* relative to the eye */
    size_t strip_count;
    lsw_pixel_spans *strips;
    bool *page_is_seen;
    lsw_palette palette; /* only the textures in view */
} lsw_visibility;

void lsw_visibility_find(const lsw_description *description, const lsw_camera *camera,
                         uint32_t longer_side, unsigned threads, lsw_visibility *visibility);
void lsw_visibility_free(lsw_visibility *visibility);

/** Where a pixel's sample lies: on the usual rotated grid. */
static inline vec2s lsw_sample_place(uint32_t column, uint32_t row, unsigned sample)
{
    static const float shifts[LSW_PIXEL_SAMPLES] = {0.375F, 0.875F, 0.125F, 0.625F};
    return lsw_vec2((float)column + shifts[sample],
                    (float)row + ((float)sample + 0.5F) / LSW_PIXEL_SAMPLES);
}

#endif
