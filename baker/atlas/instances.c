#include "baker/atlas/instances.h"

#include <stdlib.h>
#include <string.h>

#include "baker/atlas/shape/keys.h"
#include "baker/atlas/unwrap_record.h"
#include "common/hash.h"

/* Beyond this many texels from end to end, squared lengths would soon overflow a float. */
#define MAX_EXTENT 1e9

static const float SECONDS_PER_TRIANGLE = 1e-6F;

/* To a power of the square root of two, times `unit`. */
static double nearest_step(double length, double unit)
{
    return length > 0 ? unit * exp2(round(2 * log2(length / unit)) / 2) : 0;
}

/* To a whole number of halves of `length`. Never -0. */
static double nearest_shear(double shear, double given_length, double length)
{
    return given_length > 0 ? round(2 * shear / given_length) / 2 * length + 0.0 : 0;
}

/* Instances can share a mesh only if they share its unwrap, so those that are to be kept take one
 * of a few sizes. Their texels are then up to a fifth larger or smaller than was asked for. */
static lsw_stretch stretch_for(const lsw_scene *scene, const lsw_settings *settings,
                               uint32_t instance)
{
    const lsw_scene_node *node = &scene->nodes[instance];
    lsw_stretch exact =
        lsw_stretch_of(&scene->world.instances[instance].to_world, node->texels_per_meter);
    if (!settings->keep_instances || !node->repeated) {
        return exact;
    }
    lsw_stretch stepped = {.xx = nearest_step(exact.xx, node->texels_per_meter),
                           .yy = nearest_step(exact.yy, node->texels_per_meter),
                           .zz = nearest_step(exact.zz, node->texels_per_meter)};
    stepped.xy = nearest_shear(exact.xy, exact.yy, stepped.yy);
    stepped.xz = nearest_shear(exact.xz, exact.zz, stepped.zz);
    stepped.yz = nearest_shear(exact.yz, exact.zz, stepped.zz);
    return stepped;
}

static lsw_unwrap_request request_for(const lsw_scene *scene, const lsw_settings *settings,
                                      uint32_t instance)
{
    const lsw_instance *placed = &scene->world.instances[instance];
    return (lsw_unwrap_request){
        .mesh = &scene->world.meshes[placed->mesh],
        .source_uvs = settings->unwrap == LSW_UNWRAP_AUTO ? scene->second_uvs[placed->mesh] : NULL,
        .grid = scene->nodes[instance].grid,
        .walls = lsw_scene_remesh(scene, instance).walls,
        .back_count = lsw_scene_remesh(scene, instance).back_count,
        .stretch = stretch_for(scene, settings, instance),
        .padding = settings->padding,
        .atlas_size = settings->atlas_size};
}

static void group_by_shape(const lsw_scene *scene, const lsw_settings *settings,
                           const lsw_instance_list *instances, lsw_unwraps *unwraps)
{
    uint64_t *keys = lsw_alloc(instances->count, sizeof *keys);
    for (size_t i = 0; i < instances->count; i++) {
        lsw_stretch stretch = request_for(scene, settings, instances->items[i]).stretch;
        uint64_t bits[sizeof stretch / sizeof(uint64_t)];
        memcpy(bits, &stretch, sizeof bits);
        keys[i] = lsw_mix(scene->world.instances[instances->items[i]].mesh);
        for (size_t k = 0; k < LSW_COUNT(bits); k++) {
            keys[i] = lsw_mix(keys[i] + bits[k]);
        }
    }
    uint32_t *shape_of = lsw_first_of_equals(keys, instances->count);
    for (size_t i = 0; i < instances->count; i++) {
        if (shape_of[i] == i) {
            shape_of[i] = (uint32_t)unwraps->shapes.count;
            LSW_PUSH(
                &unwraps->shapes,
                (lsw_shared_unwrap){.request = request_for(scene, settings, instances->items[i]),
                                    .first_instance = instances->items[i]});
        } else {
            shape_of[i] = shape_of[shape_of[i]];
        }
        unwraps->shapes.items[shape_of[i]].instance_count++;
    }
    unwraps->shape_of = shape_of;
    free(keys);
}

static lsw_status check_size(const lsw_scene *scene, const lsw_settings *settings,
                             lsw_unwraps *unwraps, lsw_error *error)
{
    double total = 0;
    const lsw_shared_unwrap *largest = unwraps->shapes.items;
    for (size_t i = 0; i < unwraps->shapes.count; i++) {
        lsw_shared_unwrap *shape = &unwraps->shapes.items[i];
        shape->texels = lsw_stretched_area(shape->request.mesh, &shape->request.stretch);
        total += shape->texels * shape->instance_count;
        largest = shape->texels > largest->texels ? shape : largest;
        if (!(lsw_stretched_extent(shape->request.mesh, &shape->request.stretch) <= MAX_EXTENT)) {
            return lsw_error_set(
                error, LSW_E_INPUT,
                "mesh '%s' is more than %g texels across; look for a stray vertex, "
                "or set unit_scale to the metres in one unit of the scene",
                scene->nodes[shape->first_instance].name, MAX_EXTENT);
        }
    }
    if (total <= settings->max_texels) {
        return LSW_OK;
    }
    const lsw_scene_node *node = &scene->nodes[largest->first_instance];
    double density = node->texels_per_meter;
    return lsw_error_set(
        error, LSW_E_INPUT,
        "the scene needs about %.0f texels, and max_texels is %u; its largest mesh, "
        "'%s', has %.0f square metres. If it is not in metres, set unit_scale "
        "(0.01 for centimetres, 0.001 for millimetres); else lower "
        "texels_per_meter or raise max_texels",
        total, settings->max_texels, node->name, largest->texels / density / density);
}

lsw_instance_list lsw_instances_to_lightmap(const lsw_scene *scene, const char *only)
{
    lsw_instance_list instances = {0};
    for (uint32_t i = 0; i < scene->world.instance_count; i++) {
        if (scene->nodes[i].lightmap && (only == NULL || strcmp(scene->nodes[i].name, only) == 0) &&
            scene->world.meshes[scene->world.instances[i].mesh].triangle_count > 0) {
            LSW_PUSH(&instances, i);
        }
    }
    return instances;
}

lsw_status lsw_instances_check_size(const lsw_scene *scene, const lsw_settings *settings,
                                    lsw_error *error)
{
    if (settings->unwrap == LSW_UNWRAP_ATLAS) {
        return LSW_OK;
    }
    lsw_instance_list instances = lsw_instances_to_lightmap(scene, NULL);
    lsw_unwraps unwraps = {0};
    group_by_shape(scene, settings, &instances, &unwraps);
    lsw_status status = check_size(scene, settings, &unwraps, error);
    lsw_unwraps_free(&unwraps);
    free(instances.items);
    return status;
}

bool lsw_instance_keeps_uvs(const lsw_scene *scene, const lsw_settings *settings, uint32_t instance)
{
    lsw_unwrap_request request = request_for(scene, settings, instance);
    return settings->atlas_size > 2 * settings->padding && lsw_unwrap_keeps_uvs(&request);
}

static bool take_unwrap(void *context, size_t index, const uint8_t *result, size_t size)
{
    lsw_shared_unwrap *shape = &((lsw_unwraps *)context)->shapes.items[index];
    shape->unwrapped = lsw_unwrapped_read(result, size, &shape->request, &shape->result);
    return shape->unwrapped;
}

lsw_status lsw_instances_unwrap(const lsw_scene *scene, const lsw_settings *settings,
                                const lsw_instance_list *instances, const lsw_deriver *deriver,
                                lsw_unwraps *unwraps, lsw_error *error)
{
    *unwraps = (lsw_unwraps){0};
    group_by_shape(scene, settings, instances, unwraps);
    LSW_TRY(check_size(scene, settings, unwraps, error));
    size_t count = unwraps->shapes.count;
    lsw_buffer *requests = lsw_alloc(count, sizeof *requests);
    lsw_derive_batch batch = {&lsw_unwrap_derivation, lsw_alloc(count, sizeof(lsw_derived)), count,
                              take_unwrap, .context = unwraps};
    for (size_t i = 0; i < count; i++) {
        const lsw_shared_unwrap *shape = &unwraps->shapes.items[i];
        lsw_unwrap_request_put(&requests[i], &shape->request);
        batch.items[i] = (lsw_derived){requests[i].bytes, requests[i].size,
                                       .seconds = (float)shape->request.mesh->triangle_count *
                                                  SECONDS_PER_TRIANGLE,
                                       .subject = scene->nodes[shape->first_instance].name};
    }
    lsw_derive(deriver, &batch);
    lsw_status status = LSW_OK;
    for (size_t i = 0; i < count; i++) {
        if (!unwraps->shapes.items[i].unwrapped) {
            status = lsw_error_set(error, LSW_E_INPUT, "%s: mesh '%s' could not be unwrapped",
                                   settings->scene, batch.items[i].subject);
        }
        lsw_buffer_free(&requests[i]);
    }
    free(batch.items);
    free(requests);
    return status;
}

void lsw_unwraps_free(lsw_unwraps *unwraps)
{
    for (size_t i = 0; i < unwraps->shapes.count; i++) {
        lsw_unwrapped_free(&unwraps->shapes.items[i].result);
    }
    free(unwraps->shapes.items);
    free(unwraps->shape_of);
    *unwraps = (lsw_unwraps){0};
}
