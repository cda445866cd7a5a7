#ifndef LSW_BAKER_OUTPUT_PREVIEW_COPY_RAYS_H
#define LSW_BAKER_OUTPUT_PREVIEW_COPY_RAYS_H

/* A forest of copies has too many triangles to draw one by one, so rays find those that show. */

#include "baker/output/preview/depth_buffer.h"

/** `set` holds only copies, relative to the eye, and either all opaque or all translucent. Where
 * one is nearer than what the buffer holds, the sample gets its number plus `first_face`. */
void lsw_cast_at_copies(const lsw_visibility *visibility, const lsw_triangle_set *set,
                        uint32_t first_face, lsw_depth_buffer *buffer);

#endif
