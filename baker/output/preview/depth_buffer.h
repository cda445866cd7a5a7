#ifndef LSW_BAKER_OUTPUT_PREVIEW_DEPTH_BUFFER_H
#define LSW_BAKER_OUTPUT_PREVIEW_DEPTH_BUFFER_H

/* The nearest face at each sample of a strip of the picture. No two samples of a pixel lie at one
 * height, so a row of pixels is LSW_PIXEL_SAMPLES lines with a sample for each column. */

#include "baker/output/preview/visibility.h"

/** As a share of the distance. It lets a decal win over the wall that it lies in. */
#define LSW_DECAL_SLACK 0x1p-16F

typedef struct lsw_depth_buffer {
    uint32_t first_line, end_line; /* of the whole picture */
    size_t stride;                 /* from line to line */
    float *nearness;               /* one over the depth; 0 for the sky */
    uint32_t *faces;               /* LSW_NONE for the sky */
} lsw_depth_buffer;

/** Shows only sky. */
lsw_depth_buffer lsw_depth_buffer_make(const lsw_visibility *visibility, size_t strip);
void lsw_depth_buffer_free(lsw_depth_buffer *buffer);

/** Where a line's first sample is kept. */
static inline size_t lsw_depth_buffer_line(const lsw_depth_buffer *buffer, uint32_t line)
{
    return (line - buffer->first_line) * buffer->stride;
}

static inline vec2s lsw_line_place(uint32_t column, uint32_t line)
{
    return lsw_sample_place(column, line / LSW_PIXEL_SAMPLES, line % LSW_PIXEL_SAMPLES);
}

/** A translucent surface stops as many of a pixel's samples as it is opaque. */
static inline bool lsw_stops_sample(const lsw_visibility *visibility,
                                    const lsw_surface_point *point, uint32_t line)
{
    return lsw_surface_finish(&visibility->palette, point).diffuse >
           ((float)(line % LSW_PIXEL_SAMPLES) + 0.5F) / LSW_PIXEL_SAMPLES;
}

#endif
