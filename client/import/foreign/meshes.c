#include <stdlib.h>
#include <string.h>

#include "client/import/foreign/convert.h"
#include "client/import/gltf/accessor.h"
#include "common/image/image.h"
#include "common/vector.h"

static lsw_item add_attribute(lsw_document *document, json_t *primitive, const char *name,
                              const void *floats, uint32_t count, uint32_t width)
{
    lsw_accessor accessor = lsw_accessor_of(floats, count, width, LSW_GLTF_F32);
    lsw_item item = lsw_accessor_add(document, &accessor, false);
    lsw_json_set_whole(lsw_json_make_object(primitive, "attributes"), name, item.index);
    return item;
}

static bool normalize(vec3s *vector)
{
    float length = glms_vec3_norm(*vector);
    bool usable = length > 1e-18F && isfinite(length);
    *vector = usable ? glms_vec3_divs(*vector, length) : lsw_grey(0);
    return usable;
}

/* glTF wants every normal of unit length, so a vertex without one takes its face's. */
static vec3s *unit_normals(const struct aiMesh *mesh, const uint32_t *corners, size_t corner_count)
{
    const vec3s *positions = (const vec3s *)mesh->mVertices;
    vec3s *normals = lsw_copy(mesh->mNormals, mesh->mNumVertices, sizeof *normals);
    for (size_t i = 0; i < corner_count; i++) {
        const uint32_t *face = &corners[i / 3 * 3];
        if (!normalize(&normals[corners[i]])) {
            normals[corners[i]] =
                lsw_area_normal(positions[face[0]], positions[face[1]], positions[face[2]]);
        }
    }
    for (size_t i = 0; i < mesh->mNumVertices; i++) {
        normals[i] = normalize(&normals[i]) ? normals[i] : lsw_vec3(0, 1, 0);
    }
    return normals;
}

static void add_uvs_and_colors(lsw_document *document, const struct aiMesh *mesh, json_t *primitive)
{
    uint32_t count = mesh->mNumVertices;
    for (unsigned set = 0; set < AI_MAX_NUMBER_OF_TEXTURECOORDS && mesh->mTextureCoords[set];
         set++) {
        vec2s *uvs = lsw_alloc(count, sizeof *uvs);
        for (size_t i = 0; i < count; i++) {
            /* Assimp's v runs upward. */
            const struct aiVector3D *uv = &mesh->mTextureCoords[set][i];
            uvs[i] = isfinite(uv->x + uv->y) ? lsw_vec2(uv->x, 1 - uv->y) : lsw_vec2(0, 0);
        }
        char *name = lsw_format("TEXCOORD_%u", set);
        add_attribute(document, primitive, name, uvs, count, 2);
        free(name);
    }
    if (mesh->mColors[0] != NULL) {
        float *colors = lsw_copy(mesh->mColors[0], count, 4 * sizeof *colors);
        for (size_t i = 0; i < 4 * (size_t)count; i++) {
            float value = lsw_clampf(colors[i], 0, 1);
            colors[i] = i % 4 == 3 ? value : lsw_srgb_decode((uint8_t)lroundf(value * 255));
        }
        add_attribute(document, primitive, "COLOR_0", colors, count, 4);
    }
}

/* JSON's null for a mesh of lines or points. */
static json_t *convert_primitive(lsw_conversion *conversion, const struct aiMesh *mesh)
{
    lsw_document *document = conversion->document;
    uint32_t *corners = lsw_alloc(mesh->mNumFaces, 3 * sizeof *corners);
    uint32_t corner_count = 0;
    for (size_t i = 0; i < mesh->mNumFaces; i++) {
        const unsigned *face = mesh->mFaces[i].mIndices;
        if (mesh->mFaces[i].mNumIndices == 3 &&
            LSW_MAX(face[0], LSW_MAX(face[1], face[2])) < mesh->mNumVertices) {
            memcpy(&corners[corner_count], face, 3 * sizeof *corners);
            corner_count += 3;
        }
    }
    if (corner_count == 0) {
        free(corners);
        return json_null();
    }
    json_t *primitive = json_object();
    uint32_t count = mesh->mNumVertices;
    lsw_accessor_set_bounds(add_attribute(document, primitive, "POSITION",
                                          lsw_copy(mesh->mVertices, count, sizeof(vec3s)), count,
                                          3));
    if (mesh->mNormals != NULL) {
        add_attribute(document, primitive, "NORMAL", unit_normals(mesh, corners, corner_count),
                      count, 3);
    }
    add_uvs_and_colors(document, mesh, primitive);
    lsw_accessor indices = lsw_accessor_of(corners, corner_count, 1, LSW_GLTF_U32);
    lsw_json_set_whole(primitive, "indices", lsw_accessor_add(document, &indices, true).index);
    json_t *material = lsw_convert_material(conversion, mesh);
    if (material != NULL) {
        json_object_set(primitive, "material", material);
    }
    return primitive;
}

void lsw_convert_meshes(lsw_conversion *conversion, const struct aiNode *source, lsw_item node)
{
    json_t *primitives = json_array();
    lsw_buffer identity = {0};
    for (unsigned i = 0; i < source->mNumMeshes; i++) {
        const struct aiMesh *mesh = conversion->scene->mMeshes[source->mMeshes[i]];
        size_t start = identity.size;
        lsw_buffer_print(&identity, " %u", source->mMeshes[i]);
        const char *key = (const char *)&identity.bytes[start];
        if (json_object_get(conversion->primitives, key) == NULL) {
            json_object_set_new(conversion->primitives, key, convert_primitive(conversion, mesh));
        }
        json_t *primitive = json_object_get(conversion->primitives, key);
        if (json_is_object(primitive)) {
            json_array_append_new(primitives, json_deep_copy(primitive));
        }
        if (mesh->mNumBones > 0) {
            json_object_set_new(lsw_item_make_record(node), "skinned", json_true());
        }
    }
    if (json_array_size(primitives) > 0) {
        const char *key = (const char *)identity.bytes;
        if (json_object_get(conversion->meshes, key) == NULL) {
            json_t *mesh = json_pack("{so sO}", "name", lsw_assimp_name(source->mName.data),
                                     "primitives", primitives);
            lsw_json_set_whole(conversion->meshes, key,
                               lsw_table_add(node.document, "meshes", mesh).index);
        }
        json_object_set(node.json, "mesh", json_object_get(conversion->meshes, key));
    }
    json_decref(primitives);
    lsw_buffer_free(&identity);
}
