#include "baker/lighting/receivers/receivers.h"

#include <stdlib.h>
#include <string.h>

#include "baker/atlas/instances.h"
#include "baker/lighting/receivers/backs.h"
#include "baker/lighting/receivers/wall_lines.h"
#include "baker/scene/import/gltf/accessor.h"
#include "common/hash.h"
#include "common/hash_table.h"
#include "common/parallel.h"

enum {
    TRIANGLES_PER_SEARCH = 2048
};

/* One thread's share of the search for walls, so that one large mesh keeps all cores busy. */
typedef struct wall_search {
    uint32_t instance;
    lsw_triangle_run triangles;
    lsw_wall_lines lines;
} wall_search;

/* A mesh of the new world, and the first instance that has it. */
typedef struct mesh_variant {
    uint32_t instance;
    lsw_mesh mesh;
    vec2s *second_uvs;
    lsw_remesh remesh;
} mesh_variant;

typedef struct preparation {
    lsw_scene *scene;
    const lsw_settings *settings;
    lsw_occluders occluders;
    uint32_t material_stride;
    uint32_t *leaders;        /* for each instance, as lsw_find_backs takes them */
    uint8_t **backs;          /* likewise; a follower has its leader's */
    lsw_fragments *fragments; /* likewise */
    LSW_LIST(wall_search) searches;
    LSW_LIST(mesh_variant) variants;
} preparation;

static const lsw_mesh *mesh_of(const lsw_scene *scene, uint32_t instance)
{
    return &scene->world.meshes[scene->world.instances[instance].mesh];
}

static lsw_item node_of(const lsw_scene *scene, uint32_t instance)
{
    return lsw_table_item(scene->document, "nodes", scene->nodes[instance].node);
}

static const json_t *recorded(lsw_item item, const char *key)
{
    return json_object_get(json_object_get(json_object_get(item.json, "extras"), "lightswarm"),
                           key);
}

/* A given atlas has no room for more texels. */
static bool may_change(const preparation *work, uint32_t instance)
{
    return work->scene->nodes[instance].lightmap && work->settings->unwrap != LSW_UNWRAP_ATLAS;
}

/* In the scene.glb of an earlier bake, the two sides of a surface become one again to light. */
static void recognise_sides(lsw_scene *scene)
{
    bool *done = lsw_alloc(scene->world.mesh_count, sizeof *done);
    for (uint32_t i = 0; i < scene->world.instance_count; i++) {
        if (done[scene->world.instances[i].mesh]) {
            continue;
        }
        done[scene->world.instances[i].mesh] = true;
        const lsw_mesh_part *part = mesh_of(scene, i)->parts;
        lsw_item mesh = lsw_item_follow(node_of(scene, i), "mesh", "meshes");
        for (uint32_t p = 0; p < lsw_item_length(mesh, "primitives"); p++) {
            lsw_item primitive = lsw_item_element(mesh, "primitives", p);
            if (lsw_primitive_triangle_count(primitive) == 0) {
                continue;
            }
            lsw_material *material = &scene->world.materials[part++->material];
            const char *side = json_string_value(
                recorded(lsw_item_follow(primitive, "material", "materials"), LSW_SIDE_KEY));
            if (side != NULL) {
                *material = lsw_material_of_side(
                    *material, strcmp(side, "back") == 0 ? LSW_SIDES_BACK : LSW_SIDES_FRONT);
            }
        }
    }
    free(done);
}

/* In a given atlas, a mesh is as dense as its UVs make it. */
static void take_density_from_uvs(lsw_scene *scene, uint32_t instance, uint32_t atlas_size)
{
    const lsw_instance *placed = &scene->world.instances[instance];
    const lsw_mesh *mesh = mesh_of(scene, instance);
    const vec2s *uvs = scene->second_uvs[placed->mesh];
    double page_area = 0;
    double area = 0;
    for (size_t i = 0; uvs != NULL && i < mesh->triangle_count; i++) {
        const uint32_t *at = &mesh->indices[3 * i];
        vec3s sides[2];
        for (size_t k = 0; k < 2; k++) {
            sides[k] =
                lsw_transform_vector(&placed->to_world, glms_vec3_sub(mesh->positions[at[k + 1]],
                                                                      mesh->positions[at[0]]));
        }
        area += glms_vec3_norm(glms_vec3_cross(sides[0], sides[1]));
        page_area += fabsf(lsw_area2(uvs[at[0]], uvs[at[1]], uvs[at[2]]));
    }
    if (page_area > 0 && area > 0) {
        scene->nodes[instance].texels_per_meter = (float)fmin(
            fmax(atlas_size * sqrt(page_area / area), LSW_MIN_DENSITY), LSW_MAX_DENSITY);
    }
}

static bool has_backs_in_doubt(const lsw_scene *scene, uint32_t instance)
{
    const lsw_mesh *mesh = mesh_of(scene, instance);
    bool doubt = false;
    for (uint32_t p = 0; p < mesh->part_count; p++) {
        doubt |= lsw_back_is_in_doubt(&scene->world.materials[mesh->parts[p].material]);
    }
    return doubt;
}

static void search_for_walls(void *context, size_t index)
{
    preparation *work = context;
    wall_search *search = &work->searches.items[index];
    search->lines =
        lsw_find_wall_lines(&work->occluders, work->backs, search->instance, search->triangles,
                            work->scene->nodes[search->instance].texels_per_meter);
}

/* The first search of each instance takes the lines of the rest. */
static void cut_instance(void *context, size_t index)
{
    preparation *work = context;
    const wall_search *searches = work->searches.items;
    uint32_t instance = searches[index].instance;
    if (searches[index].triangles.first > 0) {
        return;
    }
    lsw_wall_lines lines = {0};
    for (size_t i = index; i < work->searches.count && searches[i].instance == instance; i++) {
        for (size_t k = 0; k < searches[i].lines.count; k++) {
            LSW_PUSH(&lines, searches[i].lines.items[k]);
        }
        free(searches[i].lines.items);
    }
    lsw_fragments fragments = lsw_cut_mesh(mesh_of(work->scene, instance), &lines);
    free(lines.items);
    if (fragments.count > 0 && lsw_instance_keeps_uvs(work->scene, work->settings, instance)) {
        free(fragments.items);
    } else {
        work->fragments[instance] = fragments;
    }
}

static void cut_at_walls(preparation *work)
{
    for (uint32_t i = 0; i < work->scene->world.instance_count; i++) {
        uint32_t count = may_change(work, i) ? mesh_of(work->scene, i)->triangle_count : 0;
        for (uint32_t first = 0; first < count; first += TRIANGLES_PER_SEARCH) {
            lsw_triangle_run run = {first, LSW_MIN(count - first, TRIANGLES_PER_SEARCH)};
            LSW_PUSH(&work->searches, (wall_search){i, .triangles = run});
        }
    }
    lsw_parallel_for(0, work->searches.count, search_for_walls, work);
    work->fragments = lsw_alloc(work->scene->world.instance_count, sizeof *work->fragments);
    lsw_parallel_for(0, work->searches.count, cut_instance, work);
    free(work->searches.items);
}

/* Copies without a lightmap share one verdict on their backs, and so go on sharing their mesh. */
static uint32_t *find_leaders(const lsw_scene *scene, const bool *in_doubt, const bool *copied)
{
    uint32_t *leaders = lsw_alloc(scene->world.instance_count, sizeof *leaders);
    lsw_hash_table firsts = {0};
    for (uint32_t i = 0; i < scene->world.instance_count; i++) {
        leaders[i] = in_doubt[i] ? i : LSW_NONE;
        if (in_doubt[i] && copied[i] && !scene->nodes[i].lightmap) {
            leaders[i] = lsw_hash_table_add(&firsts, scene->world.instances[i].mesh, i);
        }
    }
    lsw_hash_table_free(&firsts);
    return leaders;
}

static bool is_follower(const preparation *work, uint32_t instance)
{
    return work->leaders[instance] < instance;
}

static lsw_status look_at_scene(preparation *work, lsw_error *error)
{
    lsw_scene *scene = work->scene;
    uint32_t count = scene->world.instance_count;
    bool *in_doubt = lsw_alloc(count, sizeof *in_doubt);
    float least_size = INFINITY;
    for (uint32_t i = 0; i < count; i++) {
        in_doubt[i] = has_backs_in_doubt(scene, i);
        scene->nodes[i].backs_added = in_doubt[i] && may_change(work, i);
        /* An earlier bake's verdict stands, since another look might differ by chance. */
        in_doubt[i] &= !json_is_true(recorded(node_of(scene, i), LSW_BACKS_KEY));
        if (in_doubt[i] || may_change(work, i)) {
            /* Only the search for backs needs the small triangles, which are most of them. */
            least_size = lsw_minf(
                least_size, in_doubt[i] ? 0 : LSW_SHORTEST_WALL / scene->nodes[i].texels_per_meter);
        }
    }
    bool *copied = lsw_choose_copies(&scene->world);
    lsw_status status =
        least_size < INFINITY
            ? lsw_occluders_build(&scene->world, copied, least_size, &work->occluders, error)
            : LSW_OK;
    if (status == LSW_OK) {
        work->leaders = find_leaders(scene, in_doubt, copied);
        work->backs = lsw_find_backs(scene, &work->occluders, work->leaders);
        for (uint32_t i = 0; i < count; i++) {
            work->backs[i] = work->backs[is_follower(work, i) ? work->leaders[i] : i];
        }
        cut_at_walls(work);
    }
    lsw_occluders_free(&work->occluders);
    free(copied);
    free(in_doubt);
    return status;
}

/* The same for instances that can go on sharing a mesh. */
static uint64_t variant_key(const preparation *work, uint32_t instance)
{
    const uint8_t *backs = work->backs[instance];
    uint64_t key = lsw_mix(work->scene->world.instances[instance].mesh + 1);
    for (uint32_t i = 0; backs != NULL && i < mesh_of(work->scene, instance)->triangle_count; i++) {
        key = lsw_mix(key + (uint64_t)(2 * backs[i] + may_change(work, instance)));
    }
    return work->fragments[instance].count > 0 ? lsw_mix(~key + instance) : key;
}

static void make_variant(void *context, size_t index)
{
    preparation *work = context;
    mesh_variant *variant = &work->variants.items[index];
    uint32_t instance = variant->instance;
    const lsw_scene *scene = work->scene;
    lsw_remesh_request request = {.source = mesh_of(scene, instance),
                                  .second_uvs =
                                      scene->second_uvs[scene->world.instances[instance].mesh],
                                  .backs = work->backs[instance],
                                  .fragments = work->fragments[instance],
                                  .add_backs = may_change(work, instance),
                                  .material_stride = work->material_stride};
    if (request.backs != NULL || request.fragments.count > 0) {
        variant->remesh = lsw_remesh_make(&request, &variant->mesh, &variant->second_uvs);
    }
}

static void replace_meshes(preparation *work)
{
    lsw_scene *scene = work->scene;
    lsw_world *world = &scene->world;
    uint32_t *variant_of = lsw_alloc(world->instance_count, sizeof *variant_of);
    lsw_hash_table keys = {0};
    for (uint32_t i = 0; i < world->instance_count; i++) {
        variant_of[i] = is_follower(work, i) ? variant_of[work->leaders[i]]
                                             : lsw_hash_table_number(&keys, variant_key(work, i));
        if (variant_of[i] == work->variants.count) {
            LSW_PUSH(&work->variants, (mesh_variant){.instance = i});
        }
    }
    lsw_hash_table_free(&keys);
    size_t count = work->variants.count;
    lsw_parallel_for(0, count, make_variant, work);
    lsw_mesh *meshes = lsw_alloc(count, sizeof *meshes);
    vec2s **second_uvs = lsw_alloc(count, sizeof(vec2s *));
    scene->remeshes = lsw_alloc(count, sizeof *scene->remeshes);
    for (size_t i = 0; i < count; i++) {
        const mesh_variant *variant = &work->variants.items[i];
        uint32_t source = world->instances[variant->instance].mesh;
        bool changed = variant->remesh.vertices != NULL;
        meshes[i] = changed ? variant->mesh : world->meshes[source];
        second_uvs[i] = changed ? variant->second_uvs : scene->second_uvs[source];
        scene->remeshes[i] = variant->remesh;
        if (!changed) {
            world->meshes[source] = (lsw_mesh){0};
            scene->second_uvs[source] = NULL;
        }
    }
    for (uint32_t i = 0; i < world->mesh_count; i++) {
        lsw_mesh_free(&world->meshes[i]);
        free(scene->second_uvs[i]);
    }
    free(world->meshes);
    free((void *)scene->second_uvs);
    world->meshes = meshes;
    world->mesh_count = (uint32_t)count;
    scene->second_uvs = second_uvs;
    for (uint32_t i = 0; i < world->instance_count; i++) {
        world->instances[i].mesh = variant_of[i];
    }
    free(variant_of);
}

/* Adds the materials of single sides that the new parts ask for, and gives the parts their
 * numbers. */
static void add_side_materials(lsw_world *world, uint32_t stride)
{
    uint32_t *numbers = lsw_alloc(3 * (size_t)stride, sizeof *numbers);
    world->materials = lsw_resize(world->materials, 3 * (size_t)stride, sizeof *world->materials);
    for (const lsw_mesh *mesh = world->meshes; mesh < world->meshes + world->mesh_count; mesh++) {
        for (lsw_mesh_part *part = mesh->parts; part < mesh->parts + mesh->part_count; part++) {
            uint32_t *number = &numbers[part->material];
            if (part->material >= stride && *number == 0) {
                *number = world->material_count++;
                world->materials[*number] = lsw_material_of_side(
                    world->materials[part->material % stride], part->material / stride);
            }
            part->material = part->material >= stride ? *number : part->material;
        }
    }
    free(numbers);
}

lsw_status lsw_receivers_prepare(lsw_scene *scene, const lsw_settings *settings, lsw_error *error)
{
    /* The work grows with the texels, so a scene in the wrong units is refused first. */
    LSW_TRY(lsw_instances_check_size(scene, settings, error));
    recognise_sides(scene);
    for (uint32_t i = 0; settings->unwrap == LSW_UNWRAP_ATLAS && i < scene->world.instance_count;
         i++) {
        if (scene->nodes[i].lightmap) {
            take_density_from_uvs(scene, i, settings->atlas_size);
        }
    }
    preparation work = {
        .scene = scene, .settings = settings, .material_stride = scene->world.material_count};
    LSW_TRY(look_at_scene(&work, error));
    replace_meshes(&work);
    add_side_materials(&scene->world, work.material_stride);
    for (uint32_t i = 0; i < scene->world.instance_count; i++) {
        free(is_follower(&work, i) ? NULL : work.backs[i]);
        free(work.fragments[i].items);
    }
    free((void *)work.backs);
    free(work.leaders);
    free(work.fragments);
    free(work.variants.items);
    return LSW_OK;
}
