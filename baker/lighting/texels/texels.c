#include "baker/lighting/texels/texels.h"

#include "baker/scene/fields.h"

lsw_sheet lsw_sheet_make(lsw_guid mapping, float texel_size, lsw_layer_set layers)
{
    return (lsw_sheet){.mapping = mapping,
                       .texel_size = texel_size,
                       .planes = lsw_planes_make(layers, 0),
                       .seam_targets = lsw_planes_make(layers, 0)};
}

void lsw_planes_resolve(lsw_planes *planes, size_t index)
{
    for (lsw_plane *plane = planes->items; plane < planes->items + planes->count; plane++) {
        if (LSW_LAYERS[plane->layer].filter == LSW_FILTERED_WITH_LIGHT) {
            float luminance = lsw_luminance(planes->items[plane->group].values[index]);
            vec3s mean =
                luminance > 1e-30F ? glms_vec3_divs(plane->values[index], luminance) : lsw_grey(0);
            plane->values[index] = lsw_layer_clamp(plane->layer, mean);
        }
    }
}

static const lsw_texel_estimate *estimate_for(const lsw_plane *plane,
                                              const lsw_texel_estimate *estimates)
{
    return &estimates[plane->group * LSW_LAYER_COUNT + plane->layer];
}

void lsw_sheet_add(lsw_sheet *sheet, lsw_texel texel, const lsw_texel_guide *guide,
                   const lsw_texel_estimate *estimates)
{
    lsw_planes *planes = &sheet->planes;
    LSW_PUSH(&sheet->texels, texel);
    if (guide != NULL) {
        LSW_PUSH(&sheet->guides, *guide);
        for (size_t p = 0; p < planes->count; p++) {
            LSW_PUSH(&sheet->estimates, *estimate_for(&planes->items[p], estimates));
        }
        return;
    }
    size_t index = lsw_planes_extend(planes);
    for (size_t p = 0; p < planes->count; p++) {
        planes->items[p].values[index] =
            lsw_estimate_total(estimate_for(&planes->items[p], estimates));
    }
    lsw_planes_resolve(planes, index);
}

void lsw_sheet_free(lsw_sheet *sheet)
{
    free(sheet->texels.items);
    free(sheet->guides.items);
    free(sheet->estimates.items);
    lsw_planes_free(&sheet->planes);
    lsw_planes_free(&sheet->seam_targets);
    free(sheet->unfiltered.items);
    free(sheet->seams.items);
    free(sheet->lights.items);
    if (sheet->debug != NULL) {
        lsw_debug_texel_free(sheet->debug);
    }
    free(sheet->debug);
    *sheet = (lsw_sheet){0};
}

void lsw_sheets_free(lsw_sheets *sheets)
{
    for (size_t i = 0; i < sheets->count; i++) {
        lsw_sheet_free(&sheets->items[i]);
    }
    free(sheets->items);
    *sheets = (lsw_sheets){0};
}
