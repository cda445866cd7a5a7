#ifndef LSW_BAKER_SCENE_WORLD_RECORD_H
#define LSW_BAKER_SCENE_WORLD_RECORD_H

/* A world as persistent channels named by their content: one for each mesh, each texture and the
 * sky image, and a small `world` channel that holds the rest and names those. So an edit uploads
 * only what it changed. */

#include "baker/scene/world.h"
#include "common/bytes.h"
#include "protocol/lightswarm.h"

enum {
    LSW_WORLD_VERSION = 1
};

static inline lsw_channel_name lsw_world_name(lsw_guid content)
{
    return (lsw_channel_name){content, LSW_WORLD_VERSION, "world"};
}

/** Takes a channel, which it only borrows; the `world` channel comes last. */
typedef lsw_status lsw_world_sink(void *context, lsw_channel_name name, const void *bytes,
                                  size_t size, lsw_error *error);

/** Fills an empty buffer with a channel's bytes. */
typedef lsw_status lsw_world_source(void *context, lsw_channel_name name, lsw_buffer *bytes,
                                    lsw_error *error);

lsw_status lsw_world_write(const lsw_world *world, lsw_world_sink *sink, void *context,
                           lsw_channel_name *name, lsw_error *error);

/** Checks every index and number. Free `world` even after a failure. */
lsw_status lsw_world_read(lsw_world_source *source, void *context, lsw_channel_name name,
                          lsw_world *world, lsw_error *error);

/** The `world` channel alone: `note` hears of each channel that it names, and fills in nothing. */
lsw_status lsw_world_read_outline(const void *bytes, size_t size, lsw_world_source *note,
                                  void *context, lsw_world *world, lsw_error *error);

/** A `mesh` channel, which has no parts, and a `sky` channel. Free them even after a failure. */
void lsw_mesh_put(lsw_buffer *out, const lsw_mesh *mesh);
void lsw_mesh_get(lsw_reader *in, lsw_mesh *mesh);
void lsw_sky_image_get(lsw_reader *in, lsw_image *image);

/** lsw_world_read from the persistent channels of `stack`. */
lsw_status lsw_world_load(lsw_stack *stack, lsw_channel_name name, lsw_world *world,
                          lsw_error *error);

#endif
