#include "baker/output/preview/depth_buffer.h"

#include <stdlib.h>
#include <string.h>

enum {
    SPARE_SAMPLES = 4 /* after each line, since they are drawn four at a time */
};

lsw_depth_buffer lsw_depth_buffer_make(const lsw_visibility *visibility, size_t strip)
{
    uint32_t first_row = (uint32_t)strip * LSW_STRIP_ROWS;
    lsw_depth_buffer buffer = {.first_line = first_row * LSW_PIXEL_SAMPLES,
                               .end_line = LSW_MIN(first_row + LSW_STRIP_ROWS, visibility->height) *
                                           LSW_PIXEL_SAMPLES,
                               .stride = (size_t)visibility->width + SPARE_SAMPLES};
    size_t count = lsw_depth_buffer_line(&buffer, buffer.end_line);
    buffer.nearness = lsw_alloc(count, sizeof *buffer.nearness);
    buffer.faces = lsw_resize(NULL, count, sizeof *buffer.faces);
    memset(buffer.faces, 0xFF, count * sizeof *buffer.faces);
    return buffer;
}

void lsw_depth_buffer_free(lsw_depth_buffer *buffer)
{
    free(buffer->nearness);
    free(buffer->faces);
}
