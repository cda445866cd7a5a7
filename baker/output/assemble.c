#include "baker/output/assemble.h"

#include <pthread.h>
#include <stdlib.h>

#include "baker/output/folder/debugging.h"
#include "baker/output/folder/group_pages.h"
#include "baker/output/folder/manifest.h"
#include "baker/output/folder/presets.h"
#include "baker/output/folder/previous_bake.h"
#include "baker/output/folder/relight_file.h"
#include "baker/output/inspect/json.h"
#include "baker/output/pages/group_planes.h"
#include "baker/output/pages/layer_file.h"
#include "baker/output/pages/spool.h"
#include "baker/output/preview/preview.h"
#include "baker/output/probes/probe_file.h"
#include "baker/output/probes/reflection_files.h"
#include "baker/records/depth_map.h"
#include "common/parallel.h"

typedef struct assembly {
    const lsw_description *description;
    lsw_channel_source source;
    const lsw_collect_options *options;
    lsw_texts *warnings;
    lsw_staging_folder staging;
    lsw_spool spool;
    lsw_previous_bake previous; /* open only if some mapping is kept */
    lsw_preview *preview;
    lsw_mapping_facts *facts;
    json_t *manifest;
    uint64_t texels_covered;

    /* The page being made. Threads decode its mappings, then take the mutex to add them. */
    pthread_mutex_t mutex;
    LSW_LIST(uint32_t) queue;
    lsw_atlas atlas;
    bool keeps_any; /* of its mappings, from the earlier bake */
    lsw_error *error;
    lsw_status status;
} assembly;

static lsw_status add_mapping(void *context, uint32_t index, const lsw_baked_mapping *baked,
                              float shadow_range, lsw_error *error)
{
    assembly *work = context;
    const lsw_description *description = work->description;
    lsw_mapping_facts *facts = &work->facts[index];
    facts->shadow_range = shadow_range;
    facts->shadows = lsw_alloc(baked->shadow_maps.count, sizeof *facts->shadows);
    for (size_t i = 0; i < baked->shadow_maps.count; i++) {
        facts->shadows[i] =
            lsw_find_stationary_light(description, baked->shadow_maps.items[i].light);
        if (facts->shadows[i] == LSW_NONE) {
            return lsw_error_set(
                error, LSW_E_CORRUPT,
                "channel %s: field 'shadow map's light' is no stationary light of the job",
                lsw_channel_format(description->mappings.items[index].plan.channel).text);
        }
        facts->shadow_count++;
    }
    lsw_atlas_add(&work->atlas, description, index, baked, facts);
    if (baked->debug != NULL && json_is_null(json_object_get(work->manifest, "debug_texel"))) {
        json_object_set_new(
            work->manifest, "debug_texel",
            json_pack("{ss ss}", "report", "debug_texel.json", "paths", "debug_texel.obj"));
        LSW_TRY(lsw_write_debug_texel(&work->staging, description, index, baked->debug, error));
    }
    return work->options->dump_textures
               ? lsw_dump_textures(&work->staging, description, index, baked, error)
               : LSW_OK;
}

static void add_baked(void *context, size_t position)
{
    assembly *work = context;
    uint32_t index = work->queue.items[position];
    lsw_baked_mapping baked;
    lsw_error error;
    lsw_status status = lsw_spool_read(&work->spool, index, &baked, &error);
    lsw_planes_apply_gains(&baked.lightmap.planes, &work->description->groups);
    float shadow_range = work->description->mappings.items[index].plan.shadow_range;
    pthread_mutex_lock(&work->mutex);
    if (work->status == LSW_OK) {
        work->status =
            status == LSW_OK ? add_mapping(work, index, &baked, shadow_range, &error) : status;
        if (work->status != LSW_OK) {
            *work->error = error;
        }
    }
    pthread_mutex_unlock(&work->mutex);
    lsw_baked_mapping_free(&baked);
}

static lsw_status add_relit(void *context, uint32_t index, const lsw_baked_mapping *kept,
                            float shadow_range, lsw_error *error)
{
    const assembly *work = context;
    lsw_planes planes = kept->lightmap.planes;
    lsw_planes_apply_gains(&planes, &work->description->groups);
    return add_mapping(context, index, kept, shadow_range, error);
}

static lsw_status fill_page(assembly *work, lsw_error *error)
{
    const lsw_description *description = work->description;
    work->keeps_any = false;
    work->queue.count = 0;
    for (uint32_t i = 0; i < description->mappings.count; i++) {
        const lsw_described_mapping *mapping = &description->mappings.items[i];
        if (mapping->page == work->atlas.index && mapping->plan.baked) {
            LSW_PUSH(&work->queue, i);
        }
        work->keeps_any |= mapping->page == work->atlas.index && !mapping->plan.baked;
    }
    lsw_parallel_for(work->options->threads, work->queue.count, add_baked, work);
    if (work->status != LSW_OK || !work->keeps_any) {
        return work->status;
    }
    const char *relit_from = work->options->relit_from;
    if (work->previous.manifest == NULL) {
        LSW_TRY(lsw_previous_bake_open(relit_from != NULL ? relit_from : work->options->folder,
                                       description->layers, &description->groups, &work->previous,
                                       error));
    }
    return lsw_previous_bake_read(&work->previous, description, work->atlas.index,
                                  relit_from != NULL ? add_relit : add_mapping, work, error);
}

/* Writes and frees one image of the page, and names it in the page's entry of the manifest. */
static lsw_status write_image(assembly *work, json_t *entry, const char *key, const char *extension,
                              lsw_buffer *file, lsw_error *error)
{
    char *name = lsw_format("%s_%u.%s", key, work->atlas.index, extension);
    json_object_set_new(entry, key, json_string(name));
    lsw_status status = lsw_staging_folder_write(&work->staging, name, file, error);
    free(name);
    lsw_buffer_free(file);
    return status;
}

static lsw_status write_page(assembly *work, lsw_error *error)
{
    lsw_atlas *atlas = &work->atlas;
    uint32_t width = atlas->lightmap.width;
    uint32_t height = atlas->lightmap.height;
    unsigned threads = work->options->threads;
    json_t *entry = json_pack("{si si}", "width", width, "height", height);
    json_array_append_new(json_object_get(work->manifest, "atlases"), entry);
    for (lsw_layer layer = 0; layer < LSW_LAYER_COUNT; layer++) {
        json_object_set_new(entry, LSW_LAYERS[layer].page_name, json_null());
    }
    json_object_update_new(entry, json_pack("{sn sn sn}", "shadowmask", "penumbra", "groups"));
    LSW_TRY(lsw_group_pages_write(&work->description->groups, atlas, &work->staging, entry, error));
    lsw_buffer file = {0};
    for (size_t p = 0; p < atlas->planes.count; p++) {
        const lsw_plane *plane = &atlas->planes.items[p];
        lsw_layer_file_encode(plane, width, height, threads, &file);
        LSW_TRY(write_image(work, entry, LSW_LAYERS[plane->layer].page_name,
                            lsw_layer_extension(plane->layer), &file, error));
    }
    if (atlas->shadowmask.pixels != NULL) {
        lsw_png_encode_on(&atlas->shadowmask, threads, &file);
        LSW_TRY(write_image(work, entry, "shadowmask", "png", &file, error));
        lsw_png_encode_on(&atlas->penumbra, threads, &file);
        LSW_TRY(write_image(work, entry, "penumbra", "png", &file, error));
    }
    return lsw_presets_add_page(work->description, atlas, work->keeps_any ? NULL : &work->source,
                                &work->staging, json_object_get(work->manifest, "exports"),
                                work->warnings, error);
}

static lsw_status write_pages(assembly *work, lsw_error *error)
{
    for (uint32_t page = 0; page < work->description->pages.count; page++) {
        lsw_atlas_start(work->description, page, &work->atlas);
        LSW_TRY(fill_page(work, error));
        LSW_TRY(write_page(work, error));
        lsw_preview_add_page(work->preview, &work->atlas, work->facts);
        work->texels_covered += work->atlas.texels_covered;
        lsw_atlas_free(&work->atlas);
    }
    /* A relit bake is shown as the one that it came from, so that dimmer looks dimmer. */
    const json_t *earlier = work->options->relit_from != NULL
                                ? json_object_get(work->previous.manifest, "preview")
                                : NULL;
    lsw_preview_picture picture = lsw_preview_finish(
        work->preview, (float)json_number_value(json_object_get(earlier, "exposure")));
    json_object_set_new(work->manifest, "preview",
                        json_pack("{ss so sf sf so}", "image", "preview.png", "camera",
                                  lsw_manifest_camera(&picture.camera), "exposure",
                                  (double)picture.exposure, "ambient", (double)picture.ambient,
                                  "sky", lsw_json_vec3(picture.sky)));
    lsw_status status =
        lsw_staging_folder_write_png(&work->staging, "preview.png", &picture.bitmap, error);
    free(picture.bitmap.pixels);
    return status;
}

static lsw_status write_held_scene(assembly *work, const lsw_glb *glb, lsw_error *error)
{
    LSW_TRY(lsw_staging_folder_write(&work->staging, "scene.glb", &glb->head, error));
    LSW_TRY(lsw_staging_folder_write(&work->staging, "scene.glb", &glb->body, error));
    for (size_t i = 0; i < glb->images.count; i++) {
        const lsw_buffer image = {(uint8_t *)glb->images.items[i].bytes,
                                  .size = glb->images.items[i].size};
        LSW_TRY(lsw_staging_folder_write(&work->staging, "scene.glb", &image, error));
    }
    return LSW_OK;
}

static lsw_status write_scene(assembly *work, lsw_error *error)
{
    const lsw_description *description = work->description;
    if (description->glb.file.head.size > 0) {
        return write_held_scene(work, &description->glb.file, error);
    }
    lsw_status status = LSW_OK;
    for (size_t i = 0; i < description->glb_pieces.count && status == LSW_OK; i++) {
        lsw_buffer bytes = {0};
        lsw_channel_ref piece = lsw_piece_channel(description->glb_pieces.items[i]);
        LSW_TRY(work->source.load(work->source.context, piece, &bytes, error));
        status = lsw_staging_folder_write(&work->staging, "scene.glb", &bytes, error);
        lsw_buffer_free(&bytes);
    }
    return status;
}

static lsw_status load_record(assembly *work, lsw_channel_name name, lsw_buffer *bytes,
                              lsw_error *error)
{
    return work->source.load(work->source.context, (lsw_channel_ref){name, LSW_CHANNEL_JOB}, bytes,
                             error);
}

static lsw_status write_depth_map(assembly *work, size_t light, lsw_error *error)
{
    lsw_channel_name name = lsw_depth_map_name(work->description->lights.items[light].scene.guid);
    lsw_buffer bytes = {0};
    LSW_TRY(load_record(work, name, &bytes, error));
    lsw_depth_map map;
    lsw_status status =
        lsw_depth_map_read(bytes.bytes, bytes.size, &map, error) == LSW_OK
            ? lsw_staging_folder_write(&work->staging, lsw_channel_format(name).text, &bytes, error)
            : lsw_error_wrap(error, "channel %s", lsw_channel_format(name).text);
    lsw_preview_add_depth_map(work->preview, light, map);
    lsw_buffer_free(&bytes);
    return status;
}

static lsw_status write_probes(assembly *work, lsw_error *error)
{
    lsw_buffer bytes = {0};
    LSW_TRY(load_record(work, work->description->probes_name, &bytes, error));
    lsw_status status = lsw_probe_file_write(&bytes, &work->description->groups, &work->staging,
                                             work->manifest, error);
    lsw_buffer_free(&bytes);
    return status;
}

static lsw_status write_reflections(assembly *work, lsw_error *error)
{
    const lsw_light_groups *groups = &work->description->groups;
    const char *relit_from = work->options->relit_from;
    if (relit_from == NULL) {
        return lsw_reflection_files_write(work->source, groups, &work->staging, work->manifest,
                                          error);
    }
    json_t *earlier = lsw_manifest_read(relit_from);
    json_object_set(work->manifest, "reflections", json_object_get(earlier, "reflections"));
    json_decref(earlier);
    return lsw_reflection_files_relight(relit_from, groups, &work->staging, work->manifest, error);
}

static lsw_status write_records(assembly *work, lsw_error *error)
{
    const lsw_description *description = work->description;
    for (size_t i = 0; i < description->lights.count; i++) {
        if (description->lights.items[i].plan.shadow_channel >= 0) {
            LSW_TRY(write_depth_map(work, i, error));
        }
    }
    LSW_TRY(description->probes ? write_probes(work, error) : LSW_OK);
    return description->reflections ? write_reflections(work, error) : LSW_OK;
}

static lsw_status write_manifest(assembly *work, const lsw_job_status *job, lsw_error *error)
{
    lsw_texts names = {0};
    for (size_t i = 0; i < work->staging.swap.names.count; i++) {
        lsw_texts_add(&names, "%s", work->staging.swap.names.items[i]);
    }
    lsw_texts_sort(&names); /* Threads wrote some of them. */
    json_t *files = lsw_json_from_texts(&names);
    lsw_texts_free(&names);
    json_array_append_new(files, json_string("manifest.json"));
    json_object_update_new(work->manifest,
                           json_pack("{so? so so so so so}", "light_groups",
                                     lsw_manifest_groups(work->description), "mappings",
                                     lsw_manifest_mappings(work->description, work->facts),
                                     "lights", lsw_manifest_lights(work->description), "stats",
                                     lsw_manifest_stats(job, work->texels_covered), "warnings",
                                     lsw_json_from_texts(work->warnings), "files", files));
    return lsw_staging_folder_write_json(&work->staging, "manifest.json", work->manifest, error);
}

static lsw_status write_folder(assembly *work, const lsw_job_status *job, lsw_error *error)
{
    LSW_TRY(lsw_staging_folder_open(work->options->folder, work->options->threads, &work->staging,
                                    error));
    LSW_TRY(lsw_spool_fill(work->description, work->source, work->staging.swap.scratch,
                           &work->spool, error));
    LSW_TRY(write_scene(work, error));
    LSW_TRY(write_records(work, error));
    LSW_TRY(write_pages(work, error));
    if (work->description->groups.count > 0) {
        LSW_TRY(lsw_relight_file_write(work->description, &work->staging, error));
    }
    LSW_TRY(lsw_staging_folder_make_room(&work->staging, work->warnings, error));
    LSW_TRY(write_manifest(work, job, error));
    return lsw_staging_folder_publish(&work->staging, error);
}

lsw_status lsw_assemble(const lsw_description *description, lsw_channel_source source,
                        const lsw_job_status *job, const lsw_collect_options *options,
                        lsw_collected *result, lsw_error *error)
{
    LSW_TRY(lsw_output_check(options->folder, error));
    result->first_new_warning = result->warnings.count;
    result->manifest = json_pack(
        "{si ss s[] sn sn sn sn so? so sn sn}", "format", 1, "generator", "lightswarm " LSW_VERSION,
        "atlases", "mappings", "lights", "probes", "reflections", "ao_distance",
        lsw_layer_set_has(description->layers, LSW_LAYER_AO) ? json_real(description->ao_distance)
                                                             : NULL,
        "exports", lsw_presets_start(description), "debug_texel", "preview");
    assembly work = {
        .description = description,
        .source = source,
        .options = options,
        .warnings = &result->warnings,
        .preview = options->preview != NULL
                       ? options->preview
                       : lsw_preview_start(description, options->preview_width, options->threads),
        .facts = lsw_alloc(description->mappings.count, sizeof *work.facts),
        .manifest = result->manifest,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .error = error,
    };
    lsw_status status = write_folder(&work, job, error);
    for (size_t i = 0; i < description->mappings.count; i++) {
        free(work.facts[i].shadows);
    }
    free(work.facts);
    free(work.queue.items);
    lsw_atlas_free(&work.atlas);
    if (options->preview == NULL) {
        lsw_preview_free(work.preview);
    }
    lsw_previous_bake_close(&work.previous);
    lsw_spool_free(&work.spool);
    lsw_staging_folder_close(&work.staging);
    return status;
}

void lsw_collected_free(lsw_collected *result)
{
    json_decref(result->manifest);
    lsw_texts_free(&result->warnings);
    *result = (lsw_collected){0};
}
