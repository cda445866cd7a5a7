#include "baker/atlas/layout.h"

#include <stdlib.h>
#include <string.h>

#include "baker/atlas/atlas.h"
#include "baker/atlas/debug_texel.h"
#include "baker/atlas/instances.h"
#include "baker/atlas/packing/packer.h"
#include "baker/atlas/source_uvs.h"
#include "common/guid.h"

enum {
    PAGE_STEP = 4
};

static void add_mapping(const lsw_scene *scene, lsw_mapping mapping, size_t part,
                        lsw_layout *layout)
{
    const lsw_scene_node *node = &scene->nodes[mapping.instance];
    mapping.guid = part == 0 ? node->guid : lsw_guid_derive(node->guid, "part", part);
    mapping.name =
        part == 0 ? lsw_format("%s", node->name) : lsw_format("%s.part%zu", node->name, part + 1);
    LSW_PUSH(&layout->mappings, mapping);
}

/* Until pages are known, `scale_offset` leads to the mapping's own texels. */
static void add_sheets(const lsw_scene *scene, uint32_t instance, const lsw_unwrapped *unwrapped,
                       lsw_layout *layout)
{
    for (size_t i = 0; i < unwrapped->sheets.count; i++) {
        const lsw_packed_charts *sheet = &unwrapped->sheets.items[i];
        lsw_mapping mapping = {
            .instance = instance,
            .width = sheet->width,
            .height = sheet->height,
            .triangle_count = sheet->triangle_count,
            .triangles = lsw_copy(sheet->triangles, sheet->triangle_count, sizeof(uint32_t)),
            .corners = lsw_copy(sheet->corners, sheet->triangle_count, sizeof(vec2s[3])),
            .keeps_source_uvs = unwrapped->verdict == LSW_UVS_KEPT && i == 0,
            .wide_gutters = unwrapped->wide_gutters,
            .scale_offset = {unwrapped->uv_scale.x, unwrapped->uv_scale.y, unwrapped->uv_offset.x,
                             unwrapped->uv_offset.y}};
        add_mapping(scene, mapping, i, layout);
    }
}

static void warn_of_compromises(const lsw_scene *scene, const lsw_unwraps *unwraps,
                                lsw_texts *warnings)
{
    /* Once for a mesh and cause, however many sizes it comes in. */
    unsigned *warned = lsw_alloc(scene->world.mesh_count, sizeof *warned);
    for (size_t i = 0; i < unwraps->shapes.count; i++) {
        const lsw_shared_unwrap *shape = &unwraps->shapes.items[i];
        const lsw_scene_node *node = &scene->nodes[shape->first_instance];
        unsigned *causes = &warned[scene->world.instances[shape->first_instance].mesh];
        const char *cause = lsw_uv_verdict_text(shape->result.verdict);
        if (cause != NULL && (*causes >> shape->result.verdict & 1) == 0) {
            *causes |= 1U << shape->result.verdict;
            lsw_texts_add(warnings, "mesh '%s' was unwrapped again: its second UVs (TEXCOORD_1) %s",
                          node->name, cause);
        }
        if (shape->result.least_density < 0.8F) {
            lsw_texts_add(warnings,
                          "mesh '%s' has triangles larger than a page, which get as few as %.3g "
                          "texels a metre; subdivide it or raise atlas_size",
                          node->name,
                          (double)(node->texels_per_meter * shape->result.least_density));
        }
    }
    free(warned);
}

static lsw_status take_atlas(const lsw_scene *scene, const lsw_settings *settings,
                             const lsw_instance_list *instances, lsw_layout *layout,
                             lsw_texts *warnings, lsw_error *error)
{
    for (size_t i = 0; i < instances->count; i++) {
        uint32_t instance = instances->items[i];
        if (scene->second_uvs[scene->world.instances[instance].mesh] == NULL) {
            lsw_texts_add(warnings,
                          "mesh '%s' gets no lightmap: `unwrap: atlas` needs second UVs "
                          "(TEXCOORD_1), and it has none",
                          scene->nodes[instance].name);
            continue;
        }
        lsw_mapping mapping;
        LSW_TRY(lsw_atlas_mapping(scene, instance, settings->atlas_size, settings->padding,
                                  &mapping, error));
        add_mapping(scene, mapping, 0, layout);
    }
    return LSW_OK;
}

/* Adds the mappings of the lightmapped instances, or of just those named `only`. */
static lsw_status make_mappings(const lsw_scene *scene, const lsw_settings *settings,
                                const char *only, const lsw_deriver *deriver, lsw_layout *layout,
                                lsw_texts *warnings, lsw_error *error)
{
    lsw_instance_list instances = lsw_instances_to_lightmap(scene, only);
    lsw_unwraps unwraps = {0};
    lsw_status status =
        settings->unwrap == LSW_UNWRAP_ATLAS
            ? take_atlas(scene, settings, &instances, layout, warnings, error)
            : lsw_instances_unwrap(scene, settings, &instances, deriver, &unwraps, error);
    if (status == LSW_OK && unwraps.shapes.count > 0) {
        warn_of_compromises(scene, &unwraps, warnings);
        for (size_t i = 0; i < instances.count; i++) {
            add_sheets(scene, instances.items[i], &unwraps.shapes.items[unwraps.shape_of[i]].result,
                       layout);
        }
    }
    lsw_unwraps_free(&unwraps);
    free(instances.items);
    return status;
}

static void put_on_page(lsw_mapping *mapping, const lsw_pack_item *piece, uint32_t page,
                        const lsw_bin *bin)
{
    mapping->page = page;
    mapping->x = piece->x;
    mapping->y = piece->y;
    float *map = mapping->scale_offset;
    map[0] /= (float)bin->width;
    map[1] /= (float)bin->height;
    map[2] = (map[2] + (float)piece->x) / (float)bin->width;
    map[3] = (map[3] + (float)piece->y) / (float)bin->height;
}

static lsw_status pack_pages(const lsw_settings *settings, lsw_layout *layout, lsw_error *error)
{
    uint64_t texels = 0;
    for (size_t i = 0; i < layout->mappings.count; i++) {
        texels += (uint64_t)layout->mappings.items[i].width * layout->mappings.items[i].height;
    }
    if (texels > settings->max_texels) {
        return lsw_error_set(error, LSW_E_INPUT,
                             "with padding the scene needs %ju texels, and max_texels is %u; check "
                             "unit_scale, lower texels_per_meter or padding, or raise max_texels",
                             (uintmax_t)texels, settings->max_texels);
    }
    lsw_pack_item *pieces = lsw_alloc(layout->mappings.count, sizeof *pieces);
    for (size_t i = 0; i < layout->mappings.count; i++) {
        pieces[i] = lsw_piece_of_rectangle(layout->mappings.items[i].width,
                                           layout->mappings.items[i].height);
    }
    lsw_bins bins = lsw_pack(pieces, layout->mappings.count, settings->atlas_size, PAGE_STEP);
    for (uint32_t page = 0; page < bins.count; page++) {
        const lsw_bin *bin = &bins.items[page];
        LSW_PUSH(&layout->pages, (lsw_page){bin->width, bin->height});
        for (uint32_t i = 0; i < bin->piece_count; i++) {
            put_on_page(&layout->mappings.items[bin->pieces[i]], &pieces[bin->pieces[i]], page,
                        bin);
        }
    }
    lsw_bins_free(&bins);
    free(pieces);
    return LSW_OK;
}

static lsw_status locate_debug_texel(lsw_scene *scene, const lsw_settings *settings,
                                     lsw_layout *layout, lsw_error *error)
{
    lsw_settings unpadded = *settings;
    unpadded.padding = 0;
    lsw_layout bare = {0};
    lsw_texts repeated = {0};
    lsw_status status =
        make_mappings(scene, &unpadded, settings->debug_texel.mesh, NULL, &bare, &repeated, error);
    if (status == LSW_OK) {
        status = lsw_debug_texel_locate(scene, settings, &bare, layout, error);
    }
    lsw_texts_free(&repeated);
    lsw_layout_free(&bare);
    return status;
}

lsw_status lsw_layout_make(lsw_scene *scene, const lsw_settings *settings,
                           const lsw_deriver *deriver, lsw_layout *layout, lsw_error *error)
{
    *layout = (lsw_layout){.debug_texel.mapping = LSW_NONE};
    bool given = settings->unwrap == LSW_UNWRAP_ATLAS;
    if (settings->atlas_size <= 2 * settings->padding) {
        return lsw_error_set(error, LSW_E_INPUT,
                             "a padding of %u leaves no room on a page of atlas_size %u",
                             settings->padding, settings->atlas_size);
    }
    LSW_TRY(make_mappings(scene, settings, NULL, deriver, layout, &scene->warnings, error));
    if (layout->mappings.count == 0) {
        return lsw_error_set(
            error, LSW_E_INPUT, "%s: nothing to lightmap: no static mesh has %s", settings->scene,
            given ? "both `lightmap: true` and the second UVs that `unwrap: atlas` needs"
                  : "both `lightmap: true` and a triangle with area");
    }
    if (given) {
        LSW_PUSH(&layout->pages, (lsw_page){settings->atlas_size, settings->atlas_size});
        lsw_atlas_warn_of_overlaps(scene, layout);
    } else {
        LSW_TRY(pack_pages(settings, layout, error));
    }
    return settings->debug_texel.mesh != NULL ? locate_debug_texel(scene, settings, layout, error)
                                              : LSW_OK;
}

void lsw_layout_free(lsw_layout *layout)
{
    for (size_t i = 0; i < layout->mappings.count; i++) {
        free(layout->mappings.items[i].name);
        free(layout->mappings.items[i].triangles);
        free(layout->mappings.items[i].corners);
    }
    free(layout->mappings.items);
    free(layout->pages.items);
    *layout = (lsw_layout){.debug_texel.mapping = LSW_NONE};
}
