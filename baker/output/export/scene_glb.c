/* Edits a copy of the imported document, so that whatever we do not understand passes through. */

#include "baker/output/export/scene_glb.h"

#include <stdlib.h>
#include <string.h>

#include "baker/output/export/container.h"
#include "baker/output/export/defaults.h"
#include "baker/output/export/meshes.h"
#include "baker/output/export/tidy.h"
#include "baker/scene/import/gltf/tree.h"
#include "common/hash_table.h"

/* Beside each mesh of the source. */
typedef struct source_mesh {
    lsw_item item;  /* holds a reference, since its place in the table may be taken */
    uint32_t users; /* nodes that still have it as it is */
} source_mesh;

/* The instances of one node, and their mappings. */
typedef struct node_span {
    uint32_t first_instance, instance_count;
    size_t first_mapping, mapping_count;
    uint32_t mesh; /* in the source */
} node_span;

typedef struct writer {
    const lsw_scene *scene;
    const lsw_layout *layout;
    lsw_document document;
    uint32_t mesh_count;
    source_mesh *meshes;
    lsw_mesh_exporter exporter;
    LSW_LIST(node_span) spans; /* of the nodes that change */
    uint32_t *mapping_nodes;
    lsw_uv_sharing *sharing;
    uint32_t *alike;              /* as lsw_find_alike_mappings gives; NULL to share no mesh */
    lsw_hash_table shared_meshes; /* by those numbers */
} writer;

static lsw_item node_of(writer *out, const node_span *span)
{
    return lsw_table_item(&out->document, "nodes", out->scene->nodes[span->first_instance].node);
}

/* True if the node's own TEXCOORD_1 is in atlas space already. */
static bool is_final(writer *out, const node_span *span)
{
    static const float identity[4] = {1, 1, 0, 0};
    const lsw_mapping *mapping = &out->layout->mappings.items[span->first_mapping];
    bool final = span->mapping_count == 1 && mapping->keeps_source_uvs &&
                 out->scene->nodes[span->first_instance].copy == LSW_NONE;
    /* Such a node has something to record, and its materials may have changed. */
    final &= !out->scene->nodes[span->first_instance].backs_added;
    for (size_t i = 0; i < LSW_COUNT(identity); i++) {
        final &= mapping->scale_offset[i] == identity[i];
    }
    lsw_item mesh = lsw_table_item(&out->document, "meshes", span->mesh);
    for (uint32_t p = 0; final && p < lsw_item_length(mesh, "primitives"); p++) {
        lsw_item primitive = lsw_item_element(mesh, "primitives", p);
        final = lsw_primitive_attribute(primitive, "TEXCOORD_1").json != NULL ||
                lsw_primitive_triangle_count(primitive) == 0;
    }
    return final;
}

static void find_changing_nodes(writer *out)
{
    const lsw_scene_node *nodes = out->scene->nodes;
    uint32_t instance = 0;
    size_t mapping = 0;
    while (instance < out->scene->world.instance_count) {
        node_span span = {.first_instance = instance, .first_mapping = mapping};
        uint32_t node = nodes[instance].node;
        for (; instance < out->scene->world.instance_count && nodes[instance].node == node;
             instance++) {
            span.instance_count++;
        }
        for (; mapping < out->layout->mappings.count &&
               out->layout->mappings.items[mapping].instance < instance;
             mapping++) {
            out->mapping_nodes[mapping] = node;
            span.mapping_count++;
        }
        span.mesh = lsw_item_follow(node_of(out, &span), "mesh", "meshes").index;
        if (span.mapping_count > 0 && !is_final(out, &span)) {
            LSW_PUSH(&out->spans, span);
        }
    }
}

static void prepare_meshes(writer *out)
{
    lsw_document *document = &out->document;
    out->mesh_count = lsw_table_size(document, "meshes");
    out->meshes = lsw_alloc(out->mesh_count, sizeof *out->meshes);
    for (uint32_t i = 0; i < lsw_table_size(document, "nodes"); i++) {
        lsw_item mesh = lsw_item_follow(lsw_table_item(document, "nodes", i), "mesh", "meshes");
        if (mesh.json != NULL) {
            out->meshes[mesh.index].users++;
        }
    }
    bool *changing = lsw_alloc(out->mesh_count, sizeof *changing);
    for (size_t i = 0; i < out->spans.count; i++) {
        const node_span *span = &out->spans.items[i];
        changing[span->mesh] = true;
        /* An instance without a mapping, having no area, goes on using the source's mesh. */
        uint32_t mapped = 0;
        const lsw_mapping *mappings = &out->layout->mappings.items[span->first_mapping];
        for (size_t k = 0; k < span->mapping_count; k++) {
            mapped += k == 0 || mappings[k].instance != mappings[k - 1].instance;
        }
        out->meshes[span->mesh].users -= mapped == span->instance_count;
    }
    lsw_move_texture_sets(document, changing);
    for (uint32_t i = 0; i < out->mesh_count; i++) {
        source_mesh *mesh = &out->meshes[i];
        mesh->item = lsw_table_item(document, "meshes", i);
        json_incref(mesh->item.json);
    }
    free(changing);
}

/* Lines and points go with the first mapping of an instance. Returns the new mesh's number, which
 * is that of its source if nothing else needs that. */
static uint32_t add_mesh(writer *out, uint32_t source, const lsw_mapping *mapping, bool with_lines,
                         bool shared)
{
    source_mesh *mesh = &out->meshes[source];
    json_t *json = json_copy(mesh->item.json);
    json_object_set_new(
        json, "primitives",
        lsw_mapping_primitives(&out->exporter, mesh->item, mapping, with_lines, shared));
    if (mesh->users > 0) {
        return lsw_table_add(&out->document, "meshes", json).index;
    }
    mesh->users = 1;
    json_array_set_new(json_object_get(out->document.root, "meshes"), source, json);
    return source;
}

static uint32_t first_alike(const writer *out, size_t mapping)
{
    return out->alike != NULL ? out->alike[mapping] : LSW_NONE;
}

/* The mesh that draws a mapping: a new one, unless a mapping like it has one already. */
static uint32_t mesh_for(writer *out, uint32_t source, size_t index)
{
    const lsw_mapping *mapping = &out->layout->mappings.items[index];
    bool with_lines = index == 0 || mapping[-1].instance != mapping->instance;
    uint32_t alike = first_alike(out, index);
    if (alike == LSW_NONE) {
        return add_mesh(out, source, mapping, with_lines, false);
    }
    out->sharing[index] = LSW_UVS_SHARED;
    uint32_t mesh = lsw_hash_table_find(&out->shared_meshes, alike);
    return mesh != LSW_NOT_FOUND
               ? mesh
               : lsw_hash_table_add(&out->shared_meshes, alike,
                                    add_mesh(out, source, mapping, with_lines, true));
}

static void set_pose(json_t *node, lsw_pose pose)
{
    double *q = pose.rotation;
    double length = sqrt(q[0] * q[0] + q[1] * q[1] + q[2] * q[2] + q[3] * q[3]);
    for (size_t i = 0; i < 4; i++) {
        q[i] = length > 1e-15 ? q[i] / length : i == 3;
    }
    json_object_set_new(node, "translation", lsw_json_numbers(pose.translation, 3));
    json_object_set_new(node, "rotation", lsw_json_numbers(q, 4));
    json_object_set_new(node, "scale", lsw_json_numbers(pose.scale, 3));
}

static uint32_t add_child(lsw_item parent, const char *name, uint32_t mesh, uint32_t copy,
                          const lsw_pose *copies)
{
    lsw_item child = lsw_node_add_child(parent, json_object());
    json_object_set_new(child.json, "name", json_string(name));
    lsw_json_set_whole(child.json, "mesh", mesh);
    if (lsw_item_has(parent, "weights")) {
        json_object_set(child.json, "weights", json_object_get(parent.json, "weights"));
    }
    json_t *record = lsw_item_make_record(child);
    lsw_json_set_whole(record, "source_node", parent.index);
    if (copy != LSW_NONE) {
        lsw_json_set_whole(record, "source_instance", copy);
        set_pose(child.json, copies[copy]);
    }
    return child.index;
}

/* GPU instances that are alike and on one page, and so stay instances of one child node. */
typedef struct gpu_batch {
    uint32_t node;
    LSW_LIST(uint32_t) copies;
} gpu_batch;

typedef struct gpu_batches {
    lsw_hash_table numbers;
    LSW_LIST(gpu_batch) list;
} gpu_batches;

static void join_batch(writer *out, const node_span *span, size_t index, gpu_batches *all)
{
    const lsw_mapping *mapping = &out->layout->mappings.items[index];
    uint32_t number = lsw_hash_table_number(&all->numbers, (uint64_t)first_alike(out, index) << 32 |
                                                               mapping->page);
    if (number == all->list.count) {
        uint32_t mesh = mesh_for(out, span->mesh, index);
        LSW_PUSH(&all->list, (gpu_batch){.node = add_child(node_of(out, span), mapping->name, mesh,
                                                           LSW_NONE, NULL)});
    }
    gpu_batch *joined = &all->list.items[number];
    LSW_PUSH(&joined->copies, out->scene->nodes[mapping->instance].copy);
    out->mapping_nodes[index] = joined->node;
    out->sharing[index] = LSW_UVS_GPU_SHARED;
}

/* Gives each batch its share of the parent's instance attributes, and frees them all. */
static void finish_batches(lsw_item parent, gpu_batches *all)
{
    lsw_vertex_source source = {.count = lsw_node_copy_count(parent)};
    for (size_t i = 0; i < all->list.count; i++) {
        const gpu_batch *next = &all->list.items[i];
        lsw_item child = lsw_table_item(parent.document, "nodes", next->node);
        json_object_update_new(lsw_item_make_extension(child, LSW_GPU_INSTANCING),
                               json_deep_copy(lsw_item_extension(parent, LSW_GPU_INSTANCING).json));
        lsw_attributes_gather(
            lsw_item_child(lsw_item_extension(child, LSW_GPU_INSTANCING), "attributes"), false,
            &source, next->copies.items, (uint32_t)next->copies.count);
        free(next->copies.items);
    }
    free(all->list.items);
    lsw_hash_table_free(&all->numbers);
}

static void divide_node(writer *out, const node_span *span)
{
    lsw_item node = node_of(out, span);
    lsw_pose *copies = lsw_node_copies(node);
    gpu_batches kept = {0};
    size_t next = span->first_mapping;
    size_t end = next + span->mapping_count;
    for (uint32_t i = span->first_instance; i < span->first_instance + span->instance_count; i++) {
        const lsw_scene_node *source = &out->scene->nodes[i];
        size_t first = next;
        for (; next < end && out->layout->mappings.items[next].instance == i; next++) {
            if (source->copy != LSW_NONE && first_alike(out, next) != LSW_NONE) {
                join_batch(out, span, next, &kept);
            } else {
                out->mapping_nodes[next] =
                    add_child(node, out->layout->mappings.items[next].name,
                              mesh_for(out, span->mesh, next), source->copy, copies);
            }
        }
        if (next == first) {
            add_child(node, source->name, span->mesh, source->copy, copies);
        }
    }
    free(copies);
    finish_batches(node, &kept);
    json_object_del(node.json, "mesh");
    json_object_del(node.json, "weights");
    lsw_item_drop_extension(node, LSW_GPU_INSTANCING);
    json_object_set_new(lsw_item_make_record(node), "divided", json_true());
}

static void record_grids(writer *out, const node_span *span)
{
    for (size_t i = span->first_mapping; i < span->first_mapping + span->mapping_count; i++) {
        const lsw_mapping *mapping = &out->layout->mappings.items[i];
        lsw_page page = out->layout->pages.items[mapping->page];
        lsw_texel_grid grid = {
            lsw_vec2((float)page.width, (float)page.height),
            lsw_vec2((float)mapping->x, (float)mapping->y),
            lsw_vec2((float)(mapping->x + mapping->width), (float)(mapping->y + mapping->height))};
        if (out->sharing[i] == LSW_UVS_SHARED) {
            vec2s size = lsw_vec2((float)mapping->width, (float)mapping->height);
            grid = (lsw_texel_grid){size, lsw_vec2(0, 0), size};
        }
        lsw_item node = lsw_table_item(&out->document, "nodes", out->mapping_nodes[i]);
        if (out->sharing[i] != LSW_UVS_GPU_SHARED) {
            lsw_texel_grid_put(lsw_item_make_record(node), grid,
                               &out->scene->world.instances[mapping->instance].to_world,
                               out->scene->nodes[mapping->instance].texels_per_meter);
        }
        json_t *record = lsw_item_make_record(node);
        if (mapping->keeps_source_uvs) {
            json_object_set_new(record, "wide_gutters", json_boolean(mapping->wide_gutters));
        } else {
            json_object_del(record, "wide_gutters");
        }
        if (out->scene->nodes[mapping->instance].backs_added) {
            json_object_set_new(lsw_item_make_record(node), LSW_BACKS_KEY, json_true());
        }
    }
}

static void change_nodes(writer *out)
{
    lsw_document *document = &out->document;
    lsw_usage before = lsw_usage_of(document);
    prepare_meshes(out);
    for (size_t i = 0; i < out->spans.count && lsw_document_is_sound(document); i++) {
        const node_span *span = &out->spans.items[i];
        if (span->mapping_count > 1 || out->scene->nodes[span->first_instance].copy != LSW_NONE) {
            divide_node(out, span);
        } else {
            lsw_json_set_whole(node_of(out, span).json, "mesh",
                               mesh_for(out, span->mesh, span->first_mapping));
        }
        record_grids(out, span);
    }
    for (uint32_t i = 0; i < out->mesh_count; i++) {
        json_decref(out->meshes[i].item.json);
    }
    lsw_mesh_exporter_free(&out->exporter);
    free(out->meshes);
    lsw_drop_unused(document, &before);
    bool instanced = false;
    for (uint32_t i = 0; i < lsw_table_size(document, "nodes"); i++) {
        instanced |=
            lsw_item_extension(lsw_table_item(document, "nodes", i), LSW_GPU_INSTANCING).json !=
            NULL;
    }
    if (!instanced) {
        lsw_document_drop_extension(document, LSW_GPU_INSTANCING);
    }
}

/* Nodes may be most of a large document, so they stay shared until `own_nodes`. */
static json_t *copy_all_but_nodes(json_t *root)
{
    json_t *copy = json_object();
    for (void *at = json_object_iter(root); at != NULL; at = json_object_iter_next(root, at)) {
        const char *key = json_object_iter_key(at);
        json_t *value = json_object_iter_value(at);
        json_object_set_new(copy, key,
                            strcmp(key, "nodes") == 0 ? json_copy(value) : json_deep_copy(value));
    }
    return copy;
}

/* Copies the nodes that may be edited: those that get a mesh of their own, and those whose
 * extensions may name accessors. */
static void own_nodes(writer *out)
{
    json_t *nodes = json_object_get(out->document.root, "nodes");
    bool *changing = lsw_alloc(json_array_size(nodes), sizeof *changing);
    for (size_t i = 0; i < out->spans.count; i++) {
        changing[out->scene->nodes[out->spans.items[i].first_instance].node] = true;
    }
    for (size_t i = 0; i < json_array_size(nodes); i++) {
        const json_t *node = json_array_get(nodes, i);
        if (changing[i] || json_object_get(node, "extensions") != NULL) {
            json_array_set_new(nodes, i, json_deep_copy(node));
        }
    }
    free(changing);
}

static bool should_compress(const lsw_settings *settings, const lsw_document *source)
{
    if (settings->mesh_compression != LSW_MESH_COMPRESSION_AUTO) {
        return settings->mesh_compression == LSW_MESH_COMPRESSION_MESHOPT;
    }
    bool readable = true;
    for (size_t i = 0; i < settings->exports.count; i++) {
        readable &= settings->exports.items[i].engine != LSW_ENGINE_GODOT; /* it has no decoder */
    }
    return source->was_compressed && readable;
}

lsw_status lsw_scene_glb_make(const lsw_settings *settings, const lsw_scene *scene,
                              const lsw_layout *layout, lsw_scene_glb *glb, lsw_error *error)
{
    const lsw_document *source = scene->document;
    *glb = (lsw_scene_glb){.mapping_nodes = lsw_alloc(layout->mappings.count, sizeof(uint32_t)),
                           .sharing = lsw_alloc(layout->mappings.count, sizeof(lsw_uv_sharing))};
    writer out = {
        .scene = scene,
        .layout = layout,
        .document = {.root = copy_all_but_nodes(source->root),
                     .views = {lsw_copy(source->views.items, source->views.count, sizeof(lsw_view)),
                               source->views.count, source->views.count},
                     .view_bytes = source->view_bytes},
        .exporter = {.scene = scene, .layout = layout},
        .mapping_nodes = glb->mapping_nodes,
        .sharing = glb->sharing,
        .alike = settings->keep_instances ? lsw_find_alike_mappings(scene, layout) : NULL,
    };
    find_changing_nodes(&out);
    if (out.spans.count > 0) {
        own_nodes(&out);
        change_nodes(&out);
    }
    lsw_spell_out_defaults(&out.document);
    if (lsw_document_is_sound(&out.document)) {
        lsw_glb_write(&out.document, should_compress(settings, source), &glb->file);
    }
    lsw_status status = out.document.fault.status;
    if (status != LSW_OK) {
        *error = out.document.fault;
        lsw_error_wrap(error, "writing scene.glb");
        lsw_scene_glb_free(glb);
    }
    free(out.spans.items);
    free(out.alike);
    lsw_hash_table_free(&out.shared_meshes);
    lsw_document_free(&out.document);
    return status;
}

void lsw_scene_glb_free(lsw_scene_glb *glb)
{
    lsw_glb_free(&glb->file);
    free(glb->mapping_nodes);
    free(glb->sharing);
    *glb = (lsw_scene_glb){0};
}
