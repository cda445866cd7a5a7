#include "baker/records/planes.h"

#include <assert.h>
#include <stdlib.h>

#include "common/memory.h"

lsw_planes lsw_planes_make(lsw_layer_set layers, size_t length)
{
    assert(lsw_layer_set_is_valid(layers));
    lsw_planes planes = {.length = length, .capacity = length};
    for (lsw_layer layer = 0; layer < LSW_LAYER_COUNT; layer++) {
        uint32_t copies = LSW_LAYERS[layer].groups_name != NULL ? lsw_layer_set_groups(layers) : 1;
        for (uint32_t group = 0; lsw_layer_set_has(layers, layer) && group < copies; group++) {
            planes.items[planes.count++] =
                (lsw_plane){layer, lsw_alloc(length, sizeof(vec3s)), group};
        }
    }
    return planes;
}

void lsw_planes_free(lsw_planes *planes)
{
    for (size_t p = 0; p < planes->count; p++) {
        free(planes->items[p].values);
    }
    *planes = (lsw_planes){0};
}

void lsw_planes_reserve(lsw_planes *planes, size_t length)
{
    planes->capacity = LSW_MAX(planes->capacity, length);
    for (lsw_plane *plane = planes->items; plane < planes->items + planes->count; plane++) {
        plane->values = lsw_resize(plane->values, planes->capacity, sizeof(vec3s));
    }
}

size_t lsw_planes_extend(lsw_planes *planes)
{
    if (planes->length == planes->capacity) {
        lsw_planes_reserve(planes, 2 * planes->capacity + 16);
    }
    for (lsw_plane *plane = planes->items; plane < planes->items + planes->count; plane++) {
        plane->values[planes->length] = lsw_grey(0);
    }
    return planes->length++;
}

lsw_layer_set lsw_planes_layers(const lsw_planes *planes)
{
    lsw_layer_set layers = 0;
    uint32_t last_group = 0;
    for (size_t p = 0; p < planes->count; p++) {
        layers |= lsw_layer_bit(planes->items[p].layer);
        last_group = LSW_MAX(last_group, planes->items[p].group);
    }
    return lsw_layer_set_grouped(layers, last_group + 1);
}

lsw_planes lsw_planes_of_group(const lsw_planes *planes, uint32_t group)
{
    lsw_planes own = {.length = planes->length, .capacity = planes->length};
    for (const lsw_plane *plane = planes->items; plane < planes->items + planes->count; plane++) {
        if (plane->group == group) {
            own.items[own.count++] = (lsw_plane){plane->layer, plane->values, 0};
        }
    }
    return own;
}
