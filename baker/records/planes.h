#ifndef LSW_BAKER_RECORDS_PLANES_H
#define LSW_BAKER_RECORDS_PLANES_H

/* The values of some texels, as one array for each layer and light group. */

#include "baker/records/layers.h"

enum {
    LSW_MAX_PLANES = LSW_LAYER_COUNT * LSW_MAX_LIGHT_GROUPS
};

typedef struct lsw_plane {
    lsw_layer layer;
    vec3s *values; /* grey for a layer of one channel, so that one filter serves all */
    uint32_t group;
} lsw_plane;

/** Planes of one length, in the order of the table and then of the groups. So the first ones are
 * the irradiance of each group. */
typedef struct lsw_planes {
    size_t count;
    lsw_plane items[LSW_MAX_PLANES];
    size_t length, capacity;
} lsw_planes;

/** Every value is zero. */
lsw_planes lsw_planes_make(lsw_layer_set layers, size_t length);
void lsw_planes_free(lsw_planes *planes);

/** Makes room for this length. */
void lsw_planes_reserve(lsw_planes *planes, size_t length);

/** Adds a zero to each plane, and returns its index. The planes may move. */
size_t lsw_planes_extend(lsw_planes *planes);

lsw_layer_set lsw_planes_layers(const lsw_planes *planes);

/** The planes that a bake of one group alone would have. They are borrowed, and cannot grow. Only
 * the first group gets the layers that all share. */
lsw_planes lsw_planes_of_group(const lsw_planes *planes, uint32_t group);

/** That of the first group, which in a bake without groups is all there is. */
static inline vec3s *lsw_planes_irradiance(const lsw_planes *planes)
{
    return planes->items[0].values;
}

/** Copies one texel. Both must have the same layers. */
static inline void lsw_planes_copy(lsw_planes *to, size_t to_index, const lsw_planes *from,
                                   size_t from_index)
{
    for (size_t p = 0; p < to->count; p++) {
        to->items[p].values[to_index] = from->items[p].values[from_index];
    }
}

#endif
