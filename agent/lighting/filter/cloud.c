#include "agent/lighting/filter/cloud.h"

#include "common/bin.h"
#include "protocol/passes/order.h"

static const float CELL = 4; /* texels */

lsw_box lsw_sheet_bounds(const lsw_sheet *sheet)
{
    lsw_box box = lsw_box_empty();
    for (size_t i = 0; i < sheet->guides.count; i++) {
        lsw_box_add(&box, sheet->guides.items[i].position);
    }
    return box;
}

static void add_points(lsw_cloud *cloud, const lsw_sheet *sheet, const lsw_box *within, float reach)
{
    for (size_t i = 0; i < sheet->guides.count; i++) {
        const lsw_texel_guide *guide = &sheet->guides.items[i];
        if (within == NULL || lsw_box_distance2(within, guide->position) <= reach * reach) {
            LSW_PUSH(&cloud->points,
                     (lsw_cloud_point){*guide, lsw_frame_around(guide->normal),
                                       sheet->texels.items[i].irradiance, sheet->texel_size});
        }
    }
}

static uint64_t cell_along(const lsw_cloud *cloud, vec3s position, size_t axis, float shift)
{
    float steps = (position.raw[axis] + shift - cloud->corner.raw[axis]) / (CELL * cloud->size);
    return (uint32_t)lsw_clampf(steps, 0, 0x1FFFFF);
}

static uint64_t cell_key(uint64_t x, uint64_t y, uint64_t z)
{
    return x << 42 | y << 21 | z;
}

static uint32_t bucket_of(const lsw_cloud *cloud, uint64_t cell)
{
    return (uint32_t)lsw_mix(cell) & cloud->bucket_mask;
}

static uint64_t cell_of(const lsw_cloud *cloud, size_t point)
{
    vec3s at = cloud->points.items[point].guide.position;
    return cell_key(cell_along(cloud, at, 0, 0), cell_along(cloud, at, 1, 0),
                    cell_along(cloud, at, 2, 0));
}

void lsw_cloud_make(const lsw_sheets *sheets, const lsw_box *bounds, size_t own, lsw_cloud *cloud)
{
    *cloud = (lsw_cloud){.size = sheets->items[own].texel_size};
    float reach = LSW_FILTER_REACH * cloud->size;
    cloud->corner = glms_vec3_subs(bounds[own].low, reach);
    add_points(cloud, &sheets->items[own], NULL, 0);
    for (size_t i = 0; i < sheets->count; i++) {
        if (i != own && lsw_boxes_meet(&bounds[i], &bounds[own], reach)) {
            add_points(cloud, &sheets->items[i], &bounds[own], reach);
        }
    }
    size_t count = cloud->points.count;
    while (cloud->bucket_mask < count) {
        cloud->bucket_mask = 2 * cloud->bucket_mask + 1;
    }
    uint32_t *places = lsw_alloc(count, sizeof *places);
    for (size_t i = 0; i < count; i++) {
        places[i] = bucket_of(cloud, cell_of(cloud, i));
    }
    cloud->bucket_starts = lsw_bin(places, count, (size_t)cloud->bucket_mask + 1);
    cloud->entries = lsw_alloc(count, sizeof *cloud->entries);
    for (uint32_t i = 0; i < count; i++) {
        cloud->entries[places[i]] =
            (struct lsw_cloud_entry){cloud->points.items[i].guide.position, i, cell_of(cloud, i)};
    }
    free(places);
}

void lsw_cloud_free(lsw_cloud *cloud)
{
    free(cloud->points.items);
    free(cloud->bucket_starts);
    free(cloud->entries);
}

static vec2s along_surface(const lsw_cloud_point *point, vec3s offset)
{
    return lsw_vec2(glms_vec3_dot(offset, point->frame.x), glms_vec3_dot(offset, point->frame.y));
}

/* A wall between two points is nearer than half their distance to one of them, and that one's
 * horizon, a ray at most an eighth of a turn off, finds it. */
static bool within_horizon(const lsw_cloud_point *point, vec2s toward, float distance)
{
    static const uint8_t eighths[8] = {0, 1, 3, 2, 7, 6, 4, 5};
    uint8_t horizon = point->guide.horizons[eighths[(toward.y < 0) * 4 + (toward.x < 0) * 2 +
                                                    (fabsf(toward.y) > fabsf(toward.x))]];
    return horizon == UINT8_MAX ||
           distance * UINT8_MAX < (float)(horizon + 1) * LSW_HORIZON_REACH * point->size;
}

static void consider(const lsw_cloud *cloud, const lsw_cloud_point *centre, uint32_t index,
                     float distance, lsw_neighbours *found)
{
    const lsw_cloud_point *other = &cloud->points.items[index];
    vec3s offset = glms_vec3_sub(other->guide.position, centre->guide.position);
    float facing = glms_vec3_dot(other->guide.normal, centre->guide.normal);
    /* Across the mean normal a sphere has no step, and a stair has one. */
    float step =
        glms_vec3_dot(offset, glms_vec3_center(other->guide.normal, centre->guide.normal)) /
        centre->size;
    float weight = lsw_maxf(1 - 8 * (1 - facing), 0) * lsw_maxf(1 - 8 * step * step, 0);
    vec2s toward = along_surface(centre, offset);
    if (weight > 0 && within_horizon(centre, toward, distance) &&
        within_horizon(other, along_surface(other, glms_vec3_negate(offset)), distance)) {
        /* A denser mesh has more points to an area, each of which then counts for less. */
        float ratio = other->size / centre->size;
        LSW_PUSH(found, (lsw_neighbour){index, glms_vec2_scale(toward, 1 / centre->size),
                                        weight * lsw_minf(ratio * ratio, 1)});
    }
}

static void search_cell(const lsw_cloud *cloud, const lsw_cloud_point *centre, uint64_t cell,
                        float reach, lsw_neighbours *found)
{
    const uint32_t *starts = &cloud->bucket_starts[bucket_of(cloud, cell)];
    for (uint32_t i = starts[0]; i < starts[1]; i++) {
        const struct lsw_cloud_entry *entry = &cloud->entries[i];
        float distance2 = glms_vec3_distance2(entry->position, centre->guide.position);
        if (distance2 < reach * reach && entry->cell == cell) {
            consider(cloud, centre, entry->point, sqrtf(distance2), found);
        }
    }
}

void lsw_cloud_around(const lsw_cloud *cloud, const lsw_cloud_point *centre, float radius,
                      lsw_neighbours *found)
{
    float reach = radius * lsw_minf(centre->size, 2 * cloud->size);
    uint64_t low[3];
    uint64_t high[3];
    for (size_t axis = 0; axis < 3; axis++) {
        low[axis] = cell_along(cloud, centre->guide.position, axis, -reach);
        high[axis] = cell_along(cloud, centre->guide.position, axis, reach);
    }
    found->count = 0;
    for (uint64_t x = low[0]; x <= high[0]; x++) {
        for (uint64_t y = low[1]; y <= high[1]; y++) {
            for (uint64_t z = low[2]; z <= high[2]; z++) {
                search_cell(cloud, centre, cell_key(x, y, z), reach, found);
            }
        }
    }
}
