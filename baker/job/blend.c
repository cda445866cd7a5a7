#include "baker/job/blend.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "baker/job/blender.h"
#include "baker/scene/import/source/files.h"

/* What only has the name is left to the import, which knows an empty file or a Git LFS pointer. */
static bool is_blend(const char *path)
{
    static const char *const signatures[] = {"BLEN", "\x1F\x8B", "\x28\xB5\x2F\xFD"};
    char start[5] = "";
    FILE *file = lsw_path_has_extension(path, "blend") ? fopen(path, "rbe") : NULL;
    bool readable = file != NULL && fread(start, 4, 1, file) == 1;
    if (file != NULL) {
        fclose(file);
    }
    for (size_t i = 0; readable && i < LSW_COUNT(signatures); i++) {
        if (strncmp(start, signatures[i], strlen(signatures[i])) == 0) {
            return true;
        }
    }
    return false;
}

/* Reads the settings again, from the job file's keys and those of the scene's that it lacks. */
static lsw_status merge_keys(lsw_bake *bake, const lsw_yaml_node *job, const lsw_yaml_node *scene,
                             lsw_error *error)
{
    lsw_yaml_node merged = job != NULL ? *job : *scene;
    memset(&merged.entries, 0, sizeof merged.entries);
    for (size_t i = 0; job != NULL && i < job->entries.count; i++) {
        LSW_PUSH(&merged.entries, job->entries.items[i]);
    }
    for (size_t i = 0; i < scene->entries.count; i++) {
        if (lsw_yaml_find(job, scene->entries.items[i].key->text) == NULL) {
            LSW_PUSH(&merged.entries, scene->entries.items[i]);
        }
    }
    lsw_settings *settings = &bake->settings;
    const lsw_scene_rules before = *settings->rules;
    lsw_settings_free(settings);
    lsw_status status =
        lsw_settings_read(&merged, bake->request.flags, bake->request.flag_count, settings, error);
    free(merged.entries.items);
    if (settings->rules->group_names.count == 0) {
        settings->rules->automatic_groups = before.automatic_groups;
    }
    if (job == NULL) {
        free(settings->job_file);
        free(settings->scene);
        settings->job_file = NULL;
        settings->scene = lsw_format("%s", bake->request.path);
    }
    return status;
}

static lsw_status read_keys(lsw_bake *bake, const char *path, lsw_blend_export *conversion,
                            lsw_error *error)
{
    json_object_set_new(conversion->job, "scene", json_string("."));
    char *text = json_dumps(conversion->job, 0);
    char *label = lsw_format("%s's settings", path);
    lsw_yaml scene = {0};
    lsw_yaml job = {0};
    lsw_status status = lsw_yaml_parse(label, text, strlen(text), &scene, error);
    if (status == LSW_OK && bake->settings.job_file != NULL) {
        status = lsw_yaml_load(bake->settings.job_file, &job, error);
    }
    if (status == LSW_OK) {
        status = merge_keys(bake, job.root, scene.root, error);
    }
    if (status == LSW_OK && lsw_yaml_find(job.root, "sky") == NULL) {
        bake->settings.rules->sky.pixels = conversion->sky;
        conversion->sky = (lsw_image){0};
    }
    lsw_yaml_free(&job);
    lsw_yaml_free(&scene);
    free(label);
    free(text);
    return status;
}

static void append(lsw_texts *to, const lsw_texts *from)
{
    for (size_t i = 0; i < from->count; i++) {
        lsw_texts_add(to, "%s", from->items[i]);
    }
}

static lsw_status import_blend(lsw_bake *bake, const char *path, lsw_error *error)
{
    lsw_blend_export conversion;
    lsw_status status =
        lsw_blender_convert(path, bake->request.deriver.cache_folder, &conversion, error);
    if (status == LSW_OK) {
        status = read_keys(bake, path, &conversion, error);
    }
    if (status == LSW_OK) {
        status = lsw_scene_import_converted(&bake->settings, path, conversion.glb.bytes,
                                            conversion.glb.size, &bake->scene, error);
    }
    append(&bake->scene.source_files, &conversion.files);
    append(&bake->scene.warnings, &conversion.warnings);
    lsw_blend_export_free(&conversion);
    return status;
}

lsw_status lsw_bake_import(lsw_bake *bake, lsw_error *error)
{
    const lsw_settings *settings = &bake->settings;
    char *path = settings->job_file != NULL ? lsw_path_mend(settings->scene)
                                            : lsw_format("%s", settings->scene);
    lsw_status status = is_blend(path) ? import_blend(bake, path, error)
                                       : lsw_scene_import(settings, &bake->scene, error);
    free(path);
    return status;
}
