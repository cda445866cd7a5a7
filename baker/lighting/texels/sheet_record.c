/* The `texels` record. It is most of what a bake stores and sends, so its numbers are rounded to
 * what the next pass can use, and packed. */

#include <stddef.h>

#include "baker/lighting/texels/texels.h"
#include "baker/records/columns.h"
#include "baker/scene/fields.h"

/* Binary digits. A half float, as engines hold a lightmap, has ten. */
enum {
    LIGHT_DIGITS = 14,
    NOISY_DIGITS = 12,
    VARIANCE_DIGITS = 6,
    NORMAL_BITS = 14,
    NEARNESS_BITS = 10,
    TEXEL_BITS = 10,         /* of a place, within a texel */
    MOST_POSITION_BITS = 96, /* either way, which keeps every position finite */
};

static const lsw_row_layout TEXELS = {sizeof(lsw_texel), {{0, 4, LSW_COLUMN_U16, 0}}};
static const lsw_row_layout VALUES = {sizeof(vec3s), {{0, 3, LSW_COLUMN_FLOAT, LIGHT_DIGITS}}};

static lsw_row_layout guide_layout(int position_bits)
{
    return (lsw_row_layout){
        sizeof(lsw_texel_guide),
        {{offsetof(lsw_texel_guide, position), 3, LSW_COLUMN_FIXED, position_bits},
         {offsetof(lsw_texel_guide, normal), 3, LSW_COLUMN_FIXED, NORMAL_BITS},
         {offsetof(lsw_texel_guide, nearness), 1, LSW_COLUMN_FIXED, NEARNESS_BITS},
         {offsetof(lsw_texel_guide, horizons), LSW_HORIZONS, LSW_COLUMN_U8, 0}}};
}

/* Of one plane's estimates, among those of all. */
static lsw_row_layout estimate_layout(size_t plane_count)
{
    return (lsw_row_layout){
        plane_count * sizeof(lsw_texel_estimate),
        {{offsetof(lsw_texel_estimate, exact), 3, LSW_COLUMN_FLOAT, LIGHT_DIGITS},
         {offsetof(lsw_texel_estimate, signals), (size_t)3 * LSW_SIGNAL_COUNT, LSW_COLUMN_FLOAT,
          NOISY_DIGITS},
         {offsetof(lsw_texel_estimate, variances), LSW_SIGNAL_COUNT, LSW_COLUMN_FLOAT,
          VARIANCE_DIGITS}}};
}

static lsw_row_layout seam_layout(int position_bits)
{
    return (lsw_row_layout){
        sizeof(lsw_seam_point),
        {{offsetof(lsw_seam_point, texel), 2, LSW_COLUMN_FIXED, TEXEL_BITS},
         {offsetof(lsw_seam_point, position), 3, LSW_COLUMN_FIXED, position_bits},
         {offsetof(lsw_seam_point, normal), 3, LSW_COLUMN_FIXED, NORMAL_BITS}}};
}

vec3s lsw_guide_normal(vec3s normal)
{
    return lsw_vec3(lsw_fixed_rounded(normal.x, NORMAL_BITS),
                    lsw_fixed_rounded(normal.y, NORMAL_BITS),
                    lsw_fixed_rounded(normal.z, NORMAL_BITS));
}

/* Fine for the sheet's texels, unless they lie so far out that a float is coarser still. */
static int position_bits_for(const lsw_sheet *sheet)
{
    float farthest = FLT_MIN;
    for (size_t i = 0; i < sheet->guides.count; i++) {
        farthest =
            lsw_maxf(farthest, glms_vec3_max(glms_vec3_abs(sheet->guides.items[i].position)));
    }
    for (size_t i = 0; i < sheet->seams.count; i++) {
        farthest = lsw_maxf(farthest, glms_vec3_max(glms_vec3_abs(sheet->seams.items[i].position)));
    }
    int bits = LSW_MIN(TEXEL_BITS - ilogbf(sheet->texel_size),
                       ilogbf(LSW_FIXED_LIMIT) - 1 - ilogbf(lsw_minf(farthest, FLT_MAX)));
    return LSW_MAX(LSW_MIN(bits, MOST_POSITION_BITS), -MOST_POSITION_BITS);
}

static void put_list(lsw_buffer *out, lsw_row_layout layout, const void *rows, size_t count)
{
    lsw_put_u32(out, (uint32_t)count);
    lsw_put_rows(out, &layout, rows, count);
}

static void *get_list(lsw_reader *reader, lsw_row_layout layout, size_t *count, size_t *capacity,
                      const char *field)
{
    *count = *capacity = lsw_get_row_count(reader, layout.stride / sizeof(float), field);
    void *rows = *count > 0 ? lsw_resize(NULL, *count, layout.stride) : NULL;
    lsw_get_rows(reader, &layout, rows, *count, field);
    return rows;
}

#define PUT_LIST(out, layout, list) put_list(out, layout, (list)->items, (list)->count)
#define GET_LIST(reader, layout, list, field)                                                      \
    ((list)->items = get_list(reader, layout, &(list)->count, &(list)->capacity, field))

static void put_planes(lsw_buffer *out, const lsw_planes *planes)
{
    lsw_put_u32(out, (uint32_t)planes->length);
    for (size_t p = 0; p < planes->count; p++) {
        lsw_put_rows(out, &VALUES, planes->items[p].values, planes->length);
    }
}

static lsw_planes get_planes(lsw_reader *reader, lsw_layer_set layers, const char *field)
{
    lsw_planes planes = lsw_planes_make(layers, lsw_get_row_count(reader, 3, field));
    for (size_t p = 0; p < planes.count; p++) {
        lsw_get_rows(reader, &VALUES, planes.items[p].values, planes.length, field);
    }
    return planes;
}

static void put_estimates(lsw_buffer *out, const lsw_sheet *sheet)
{
    lsw_row_layout layout = estimate_layout(sheet->planes.count);
    for (size_t p = 0; p < sheet->planes.count && sheet->guides.count > 0; p++) {
        lsw_put_rows(out, &layout, &sheet->estimates.items[p], sheet->guides.count);
    }
}

static void get_estimates(lsw_reader *reader, lsw_sheet *sheet)
{
    size_t count = sheet->guides.count * sheet->planes.count;
    if (count == 0 || reader->failed) {
        return;
    }
    sheet->estimates.items = lsw_resize(NULL, count, sizeof(lsw_texel_estimate));
    sheet->estimates.count = sheet->estimates.capacity = count;
    lsw_row_layout layout = estimate_layout(sheet->planes.count);
    for (size_t p = 0; p < sheet->planes.count; p++) {
        lsw_get_rows(reader, &layout, &sheet->estimates.items[p], sheet->guides.count, "estimates");
    }
}

void lsw_sheets_put(lsw_buffer *out, const lsw_sheets *sheets)
{
    lsw_put_u32(out, (uint32_t)sheets->count);
    for (size_t i = 0; i < sheets->count; i++) {
        const lsw_sheet *sheet = &sheets->items[i];
        int position_bits = position_bits_for(sheet);
        lsw_put_guid(out, sheet->mapping);
        lsw_put_f32(out, sheet->texel_size);
        lsw_put_u32(out, sheet->coarse_lod);
        lsw_put_u32(out, lsw_planes_layers(&sheet->planes));
        lsw_put_i32(out, position_bits);
        PUT_LIST(out, TEXELS, &sheet->texels);
        put_planes(out, &sheet->planes);
        PUT_LIST(out, guide_layout(position_bits), &sheet->guides);
        put_estimates(out, sheet);
        PUT_LIST(out, VALUES, &sheet->unfiltered);
        PUT_LIST(out, seam_layout(position_bits), &sheet->seams);
        put_planes(out, &sheet->seam_targets);
        LSW_PUT_LIST(out, &sheet->lights);
        lsw_put_u8(out, sheet->debug != NULL);
        if (sheet->debug != NULL) {
            lsw_debug_texel_put(out, sheet->debug);
        }
    }
}

static bool lengths_agree(const lsw_sheet *sheet)
{
    size_t count = sheet->texels.count;
    size_t guided = sheet->guides.count;
    size_t group_count = lsw_layer_set_groups(lsw_planes_layers(&sheet->planes));
    return (guided == 0 || guided == count) && sheet->planes.length == count - guided &&
           (sheet->unfiltered.count == 0 ||
            sheet->unfiltered.count == sheet->planes.length * group_count) &&
           (sheet->seam_targets.length == 0 || sheet->seam_targets.length == sheet->seams.count);
}

static void get_sheet(lsw_reader *reader, lsw_sheet *sheet)
{
    sheet->mapping = lsw_get_guid(reader, "mapping");
    sheet->texel_size = lsw_get_finite(reader, "texel_size");
    lsw_reader_require(reader, sheet->texel_size > 0, "texel_size", "is not positive");
    sheet->coarse_lod = lsw_get_u32(reader, "coarse_lod");
    lsw_layer_set layers = lsw_get_u32(reader, "layers");
    lsw_reader_require(reader, lsw_layer_set_is_valid(layers), "layers", "is not known");
    int32_t position_bits = lsw_get_i32(reader, "position_bits");
    if (!lsw_reader_require(
            reader, position_bits >= -MOST_POSITION_BITS && position_bits <= MOST_POSITION_BITS,
            "position_bits", "is out of range")) {
        return;
    }
    GET_LIST(reader, TEXELS, &sheet->texels, "texels");
    sheet->planes = get_planes(reader, layers, "planes");
    GET_LIST(reader, guide_layout(position_bits), &sheet->guides, "guides");
    get_estimates(reader, sheet);
    GET_LIST(reader, VALUES, &sheet->unfiltered, "unfiltered");
    GET_LIST(reader, seam_layout(position_bits), &sheet->seams, "seams");
    sheet->seam_targets = get_planes(reader, layers, "seam_targets");
    lsw_reader_require(reader, lengths_agree(sheet), "planes", "differ in length");
    LSW_GET_LIST(reader, &sheet->lights, "lights");
    if (lsw_get_u8(reader, "debug") != 0) {
        sheet->debug = lsw_alloc(1, sizeof *sheet->debug);
        lsw_debug_texel_get(reader, sheet->debug);
    }
}

void lsw_sheets_get(lsw_reader *reader, lsw_sheets *sheets)
{
    uint32_t count = lsw_get_count(reader, sizeof(lsw_guid), "sheets");
    for (uint32_t i = 0; i < count && !reader->failed; i++) {
        lsw_sheet sheet = {0};
        get_sheet(reader, &sheet);
        LSW_PUSH(sheets, sheet);
        lsw_reader_require(
            reader, lsw_planes_layers(&sheet.planes) == lsw_planes_layers(&sheets->items[0].planes),
            "layers", "differs between sheets");
    }
}
