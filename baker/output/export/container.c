#include "baker/output/export/container.h"

#include <meshoptimizer.h>
#include <stdlib.h>
#include <string.h>

#include "baker/scene/import/gltf/accessor.h"
#include "baker/scene/import/gltf/load.h"

#define MESHOPT "EXT_meshopt_compression"

enum {
    MODE_TRIANGLES = 4,
    LONGEST_STRIDE = 256,
    /* What the extension adds to a view's JSON, and so the least that compressing it must save. */
    JSON_BYTES = 128,
    LARGE_IMAGE_BYTES = 64 << 10,
};

/* What the accessors of one view agree on. */
typedef struct view_use {
    size_t element;  /* bytes in each; 0 if no accessor reads the view */
    bool mixed;      /* they differ in that */
    bool attributes; /* some hold other things than whole triangles */
} view_use;

static size_t padded(size_t size)
{
    return LSW_MAX((size + 3) / 4 * 4, 4);
}

/* For each accessor, true if primitives read it as a list of triangles and in no other mode. */
static bool *find_triangle_lists(lsw_document *document)
{
    uint32_t count = lsw_table_size(document, "accessors");
    bool *lists = lsw_alloc(count, sizeof *lists);
    bool *others = lsw_alloc(count, sizeof *others);
    for (uint32_t m = 0; m < lsw_table_size(document, "meshes"); m++) {
        lsw_item mesh = lsw_table_item(document, "meshes", m);
        for (uint32_t p = 0; p < lsw_item_length(mesh, "primitives"); p++) {
            lsw_item primitive = lsw_item_element(mesh, "primitives", p);
            lsw_item indices = lsw_item_follow(primitive, "indices", "accessors");
            if (indices.json != NULL) {
                others[indices.index] |=
                    lsw_item_whole(primitive, "mode", MODE_TRIANGLES) != MODE_TRIANGLES;
                lists[indices.index] = !others[indices.index] && !lsw_item_has(indices, "sparse");
            }
        }
    }
    free(others);
    return lists;
}

static view_use *find_uses(lsw_document *document)
{
    view_use *uses = lsw_alloc(document->views.count, sizeof *uses);
    bool *lists = find_triangle_lists(document);
    for (uint32_t i = 0; i < lsw_table_size(document, "accessors"); i++) {
        lsw_item accessor = lsw_table_item(document, "accessors", i);
        lsw_item view = lsw_item_follow(accessor, "bufferView", "bufferViews");
        size_t element = (size_t)lsw_accessor_width(accessor) *
                         lsw_component_size(lsw_item_whole(accessor, "componentType", 0));
        if (view.json != NULL && element > 0) {
            view_use *use = &uses[view.index];
            use->mixed |= use->element != 0 && use->element != element;
            use->attributes |=
                !lists[i] || lsw_item_whole(accessor, "byteOffset", 0) % (3 * element) != 0;
            use->element = element;
        }
    }
    free(lists);
    return uses;
}

typedef struct packed_view {
    const char *mode;
    size_t stride, count;
    lsw_buffer bytes; /* empty if the view has no such form */
} packed_view;

/* The codec may start a triangle at another of its corners. */
static packed_view pack_triangles(lsw_view view, size_t stride)
{
    packed_view packed = {"TRIANGLES", stride, .count = view.size / stride};
    unsigned *indices = lsw_alloc(packed.count, sizeof *indices);
    for (size_t i = 0; i < packed.count; i++) {
        memcpy(&indices[i], &view.bytes[i * stride], stride);
    }
    size_t room = meshopt_encodeIndexBufferBound(packed.count, UINT32_MAX);
    uint8_t *out = lsw_buffer_extend(&packed.bytes, room);
    packed.bytes.size = meshopt_encodeIndexBuffer(out, room, indices, packed.count);
    free(indices);
    return packed;
}

/* An interleaved view may end before its last vertex does. */
static packed_view pack_attributes(lsw_view view, size_t stride)
{
    packed_view packed = {"ATTRIBUTES", stride, .count = (view.size + stride - 1) / stride};
    void *whole = memcpy(lsw_alloc(packed.count, stride), view.bytes, view.size);
    size_t room = meshopt_encodeVertexBufferBound(packed.count, stride);
    uint8_t *out = lsw_buffer_extend(&packed.bytes, room);
    packed.bytes.size = meshopt_encodeVertexBuffer(out, room, whole, packed.count, stride);
    free(whole);
    return packed;
}

static packed_view pack(lsw_item item, view_use use)
{
    lsw_view view = item.document->views.items[item.index];
    if (use.element == 0 || view.size <= JSON_BYTES) {
        return (packed_view){0};
    }
    size_t stride = lsw_item_whole(item, "byteStride", 0);
    if (stride == 0 && !use.mixed && !use.attributes && (use.element == 2 || use.element == 4) &&
        view.size % (3 * use.element) == 0) {
        return pack_triangles(view, use.element);
    }
    if (stride == 0) {
        stride = use.mixed || use.element % 4 != 0 ? 4 : use.element;
    }
    return stride % 4 == 0 && stride <= LONGEST_STRIDE ? pack_attributes(view, stride)
                                                       : (packed_view){0};
}

static void set_range(json_t *json, size_t buffer, size_t offset, size_t size)
{
    lsw_json_set_whole(json, "buffer", buffer);
    lsw_json_set_whole(json, "byteOffset", offset);
    lsw_json_set_whole(json, "byteLength", LSW_MAX(size, 1));
}

/* Gives the document the view's compressed bytes, if they are worth it. The view then lies in a
 * second buffer, which exists only once it is decoded, and whose size so far is `*decoded`. */
static bool compress_view(lsw_item item, view_use use, size_t offset, size_t *decoded)
{
    lsw_view *view = &item.document->views.items[item.index];
    packed_view packed = pack(item, use);
    if (packed.bytes.size == 0 || packed.bytes.size + JSON_BYTES >= view->size) {
        lsw_buffer_free(&packed.bytes);
        return false;
    }
    void *bytes = lsw_resize(packed.bytes.bytes, packed.bytes.size, 1);
    *view = (lsw_view){lsw_document_keep(item.document, bytes), packed.bytes.size};
    json_t *compression = lsw_item_make_extension(item, MESHOPT);
    set_range(compression, 0, offset, view->size);
    lsw_json_set_whole(compression, "byteStride", packed.stride);
    lsw_json_set_whole(compression, "count", packed.count);
    json_object_set_new(compression, "mode", json_string(packed.mode));
    set_range(item.json, 1, *decoded, packed.count * packed.stride);
    *decoded += padded(packed.count * packed.stride);
    return true;
}

/* For each view, true if it holds a large image and nothing else. */
static bool *find_large_images(lsw_document *document, const view_use *uses)
{
    bool *large = lsw_alloc(document->views.count, sizeof *large);
    for (uint32_t i = 0; i < lsw_table_size(document, "images"); i++) {
        lsw_item view =
            lsw_item_follow(lsw_table_item(document, "images", i), "bufferView", "bufferViews");
        if (view.json != NULL) {
            large[view.index] = uses[view.index].element == 0 &&
                                document->views.items[view.index].size >= LARGE_IMAGE_BYTES;
        }
    }
    return large;
}

/* Images need no alignment, so the chunk's padding comes before them. Returns the chunk's size. */
static size_t place_images(lsw_document *document, const bool *last, size_t offset, lsw_glb *glb)
{
    size_t total = 0;
    for (uint32_t i = 0; i < document->views.count; i++) {
        total += last[i] ? document->views.items[i].size : 0;
    }
    offset = glb->body.size = padded(offset + total) - total;
    for (uint32_t i = 0; i < document->views.count; i++) {
        if (last[i]) {
            lsw_view image = document->views.items[i];
            set_range(lsw_table_item(document, "bufferViews", i).json, 0, offset, image.size);
            LSW_PUSH(&glb->images, image);
            offset += image.size;
        }
    }
    return offset;
}

/* Returns the size of the binary chunk. `uses` is NULL for no compression. */
static size_t place_views(lsw_document *document, const view_use *uses, const bool *last,
                          lsw_glb *glb)
{
    /* The only versions that the extension allows. */
    meshopt_encodeIndexVersion(1);
    meshopt_encodeVertexVersion(0);
    size_t size = 0;
    size_t decoded = 0;
    for (uint32_t i = 0; i < document->views.count; i++) {
        lsw_item view = lsw_table_item(document, "bufferViews", i);
        if (last[i]) {
            continue;
        }
        if (uses == NULL || !compress_view(view, uses[i], size, &decoded)) {
            set_range(view.json, 0, size, document->views.items[i].size);
        }
        size += padded(document->views.items[i].size);
    }
    size = place_images(document, last, size, glb);
    json_t *buffers = json_pack("[{sI}]", "byteLength", (json_int_t)size);
    json_object_set_new(document->root, "buffers", buffers);
    if (decoded > 0) {
        json_array_append_new(buffers, json_pack("{sI s{s{sb}}}", "byteLength", (json_int_t)decoded,
                                                 "extensions", MESHOPT, "fallback", true));
        json_array_append_new(lsw_json_make_array(document->root, "extensionsRequired"),
                              json_string(MESHOPT));
    }
    return size;
}

static void fill_body(const lsw_document *document, const bool *last, lsw_buffer *body)
{
    *body = (lsw_buffer){lsw_alloc(body->size, 1), body->size, body->size};
    uint8_t *at = body->bytes;
    for (size_t i = 0; i < document->views.count; i++) {
        lsw_view view = document->views.items[i];
        if (!last[i] && view.size > 0) {
            memcpy(at, view.bytes, view.size);
        }
        at += last[i] ? 0 : padded(view.size);
    }
}

void lsw_glb_write(lsw_document *document, bool compress, lsw_glb *glb)
{
    view_use *uses = find_uses(document);
    bool *last = find_large_images(document, uses);
    size_t size = place_views(document, compress ? uses : NULL, last, glb);
    lsw_glb_write_head(document->root, size, &glb->head);
    if (glb->head.size + size > LSW_MAX_SCENE_BYTES) {
        lsw_error_set(&document->fault, LSW_E_LIMIT, "%zu bytes is past a GLB's limit of 4 GiB",
                      glb->head.size + size);
    } else {
        fill_body(document, last, &glb->body);
    }
    free(last);
    free(uses);
}

lsw_buffer lsw_glb_join(const lsw_glb *glb)
{
    lsw_buffer file = {0};
    lsw_put_bytes(&file, glb->head.bytes, glb->head.size);
    lsw_put_bytes(&file, glb->body.bytes, glb->body.size);
    for (size_t i = 0; i < glb->images.count; i++) {
        lsw_put_bytes(&file, glb->images.items[i].bytes, glb->images.items[i].size);
    }
    return file;
}

void lsw_glb_free(lsw_glb *glb)
{
    lsw_buffer_free(&glb->head);
    lsw_buffer_free(&glb->body);
    free(glb->images.items);
    *glb = (lsw_glb){0};
}
