#include "baker/atlas/unwrap_record.h"

#include <stdlib.h>

#include "baker/records/tmap.h"
#include "baker/scene/fields.h"
#include "baker/scene/world_record.h"

enum {
    CACHE_BYTES = 512 << 20
};

static void put_vec2(lsw_buffer *out, vec2s value)
{
    lsw_put_f32(out, value.x);
    lsw_put_f32(out, value.y);
}

static vec2s get_vec2(lsw_reader *in, const char *field)
{
    float x = lsw_get_finite(in, field);
    return lsw_vec2(x, lsw_get_finite(in, field));
}

void lsw_unwrap_request_put(lsw_buffer *out, const lsw_unwrap_request *request)
{
    /* What does not shape an unwrap is left out, so that editing it finds the same result. */
    const lsw_mesh *mesh = request->mesh;
    lsw_mesh_put(out, &(lsw_mesh){.vertex_count = mesh->vertex_count,
                                  .triangle_count = mesh->triangle_count,
                                  .positions = mesh->positions,
                                  .normals = mesh->normals,
                                  .indices = mesh->indices});
    lsw_put_optional(out, request->source_uvs, mesh->vertex_count, sizeof(vec2s));
    lsw_put_optional(out, request->walls, mesh->triangle_count, 1);
    lsw_put_u32(out, request->back_count);
    put_vec2(out, request->grid.page);
    put_vec2(out, request->grid.low);
    put_vec2(out, request->grid.high);
    lsw_put_bytes(out, &request->stretch, sizeof request->stretch);
    lsw_put_u32(out, request->atlas_size);
    lsw_put_u32(out, request->padding);
}

/* The request borrows `mesh`. The caller frees that, and the request's arrays. */
static lsw_unwrap_request get_request(lsw_reader *in, lsw_mesh *mesh)
{
    lsw_unwrap_request request = {.mesh = mesh};
    lsw_mesh_get(in, mesh);
    request.source_uvs = lsw_get_exactly(in, mesh->vertex_count, sizeof(vec2s), true, "uvs");
    request.walls = lsw_get_exactly(in, mesh->triangle_count, 1, true, "walls");
    request.back_count = lsw_get_index(in, mesh->triangle_count + 1, "back_count");
    request.grid.page = get_vec2(in, "grid");
    request.grid.low = get_vec2(in, "grid");
    request.grid.high = get_vec2(in, "grid");
    lsw_stretch *stretch = &request.stretch;
    double *numbers[] = {&stretch->xx, &stretch->xy, &stretch->xz,
                         &stretch->yy, &stretch->yz, &stretch->zz};
    for (size_t i = 0; i < LSW_COUNT(numbers); i++) {
        *numbers[i] = lsw_get_finite_f64(in, "stretch");
    }
    request.atlas_size = lsw_get_index(in, LSW_TMAP_MAX_SIDE + 1, "atlas_size");
    request.padding = lsw_get_index(in, (request.atlas_size + 1) / 2, "padding");
    return request;
}

static void put_unwrapped(lsw_buffer *out, const lsw_unwrapped *unwrapped)
{
    lsw_put_u32(out, unwrapped->verdict);
    put_vec2(out, unwrapped->uv_scale);
    put_vec2(out, unwrapped->uv_offset);
    lsw_put_u32(out, unwrapped->wide_gutters);
    lsw_put_f32(out, unwrapped->least_density);
    lsw_put_u32(out, (uint32_t)unwrapped->sheets.count);
    for (size_t i = 0; i < unwrapped->sheets.count; i++) {
        const lsw_packed_charts *sheet = &unwrapped->sheets.items[i];
        lsw_put_u32(out, sheet->width);
        lsw_put_u32(out, sheet->height);
        lsw_put_array(out, sheet->triangles, sheet->triangle_count, sizeof(uint32_t));
        lsw_put_array(out, sheet->corners, sheet->triangle_count, sizeof(vec2s[3]));
    }
}

static lsw_packed_charts get_sheet(lsw_reader *in, const lsw_unwrap_request *request)
{
    lsw_packed_charts sheet = {.width = lsw_get_index(in, request->atlas_size + 1, "width")};
    sheet.height = lsw_get_index(in, request->atlas_size + 1, "height");
    sheet.triangles = lsw_get_array(in, &sheet.triangle_count, sizeof(uint32_t), "triangles");
    sheet.corners = lsw_get_floats(in, sheet.triangle_count, sizeof(vec2s[3]), false, "corners");
    bool sound = sheet.width > 0 && sheet.height > 0;
    for (uint32_t i = 0; i < sheet.triangle_count; i++) {
        sound &= sheet.triangles[i] < request->mesh->triangle_count &&
                 (i == 0 || sheet.triangles[i] > sheet.triangles[i - 1]);
    }
    lsw_reader_require(in, sound, "sheets", "does not suit the mesh");
    return sheet;
}

bool lsw_unwrapped_read(const uint8_t *bytes, size_t size, const lsw_unwrap_request *request,
                        lsw_unwrapped *unwrapped)
{
    lsw_error ignored;
    lsw_reader in = lsw_reader_of(bytes, size, &ignored);
    *unwrapped = (lsw_unwrapped){.verdict = lsw_get_index(&in, LSW_UV_VERDICT_COUNT, "verdict")};
    unwrapped->uv_scale = get_vec2(&in, "scale");
    unwrapped->uv_offset = get_vec2(&in, "offset");
    unwrapped->wide_gutters = lsw_get_u32(&in, "gutters") != 0;
    unwrapped->least_density = lsw_get_f32(&in, "density");
    for (uint32_t left = lsw_get_count(&in, 16, "sheets"); left > 0; left--) {
        LSW_PUSH(&unwrapped->sheets, get_sheet(&in, request));
    }
    if (lsw_reader_finish(&in) != LSW_OK) {
        lsw_unwrapped_free(unwrapped);
        return false;
    }
    return true;
}

static void unwrap(const uint8_t *source, size_t size, uint32_t option, lsw_buffer *result)
{
    (void)option;
    lsw_error ignored;
    lsw_reader in = lsw_reader_of(source, size, &ignored);
    lsw_mesh mesh = {0};
    lsw_unwrap_request request = get_request(&in, &mesh);
    if (lsw_reader_finish(&in) == LSW_OK) {
        lsw_unwrapped unwrapped = lsw_unwrap(&request);
        put_unwrapped(result, &unwrapped);
        lsw_unwrapped_free(&unwrapped);
    }
    free((void *)request.source_uvs);
    free((void *)request.walls);
    lsw_mesh_free(&mesh);
}

const lsw_derivation lsw_unwrap_derivation = {"unwrap", "unwrapping meshes", CACHE_BYTES, unwrap};
