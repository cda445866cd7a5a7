#include "baker/output/preview/copy_rays.h"

enum {
    MAX_TRANSPARENT_LAYERS = 64
};

typedef struct copy_caster {
    const lsw_visibility *visibility;
    const lsw_triangle_set *set;
    uint32_t first_face;
    lsw_depth_buffer *buffer;
} copy_caster;

static bool is_drawn(const void *context, uint32_t triangle)
{
    const copy_caster *caster = context;
    lsw_face face = lsw_triangle_set_face(caster->set, triangle);
    return caster->visibility->description->world->materials[face.triangle.material].double_sided ||
           glms_vec3_dot(lsw_triangle_normal(&face.triangle, face.corners), face.corners[0]) < 0;
}

/* Goes on from `crossing` to the first triangle that stops a sample of this line. */
static lsw_crossing pass_through(const copy_caster *caster, lsw_ray ray, lsw_crossing crossing,
                                 uint32_t line)
{
    for (int layer = 0; crossing.triangle != LSW_NONE && layer < MAX_TRANSPARENT_LAYERS; layer++) {
        lsw_copied_triangle found = lsw_copies_find(&caster->set->copies, crossing.triangle);
        lsw_surface_point point = lsw_triangle_point(
            caster->visibility->description->world,
            &(lsw_baked_triangle){found.placement->instance, found.source.triangle,
                                  .material = found.source.material});
        /* The tracer swaps the corners of a mirrored copy. */
        point.at = found.placement->mirrored ? lsw_vec2(crossing.at.y, crossing.at.x) : crossing.at;
        /* Only the few rays that meet a culled back pay for a filter. */
        if (!point.material->double_sided && glms_vec3_dot(crossing.normal, ray.direction) >= 0) {
            lsw_tracer_nearest(&(lsw_tracer){caster->set->tracer->main, NULL, is_drawn, caster},
                               &ray, &crossing);
        } else if (lsw_material_is_translucent(point.material) &&
                   !lsw_stops_sample(caster->visibility, &point, line)) {
            ray.near = lsw_minf(crossing.distance * (1 + LSW_DECAL_SLACK), ray.far);
            lsw_triangle_set_cast(caster->set, &ray, 1, &crossing);
        } else {
            break;
        }
    }
    return crossing;
}

static void cast_batch(const copy_caster *caster, uint32_t line, uint32_t first_column)
{
    size_t start = lsw_depth_buffer_line(caster->buffer, line) + first_column;
    float *nearness = &caster->buffer->nearness[start];
    uint32_t count = LSW_MIN(caster->visibility->width - first_column, LSW_RAY_BATCH);
    lsw_ray rays[LSW_RAY_BATCH] = {0};
    lsw_crossing crossings[LSW_RAY_BATCH];
    for (uint32_t i = 0; i < count; i++) {
        rays[i].direction =
            lsw_lens_ray(&caster->visibility->lens, lsw_line_place(first_column + i, line));
        rays[i].far = (1 + LSW_DECAL_SLACK) / lsw_maxf(nearness[i], FLT_MIN);
    }
    lsw_triangle_set_cast(caster->set, rays, count, crossings);
    for (uint32_t i = 0; i < count; i++) {
        lsw_crossing crossing = pass_through(caster, rays[i], crossings[i], line);
        if (crossing.triangle != LSW_NONE) {
            nearness[i] = 1 / lsw_maxf(crossing.distance, FLT_MIN);
            caster->buffer->faces[start + i] = caster->first_face + crossing.triangle;
        }
    }
}

void lsw_cast_at_copies(const lsw_visibility *visibility, const lsw_triangle_set *set,
                        uint32_t first_face, lsw_depth_buffer *buffer)
{
    copy_caster caster = {visibility, set, first_face, buffer};
    for (uint32_t line = buffer->first_line; set->tracer != NULL && line < buffer->end_line;
         line++) {
        for (uint32_t column = 0; column < visibility->width; column += LSW_RAY_BATCH) {
            cast_batch(&caster, line, column);
        }
    }
}
