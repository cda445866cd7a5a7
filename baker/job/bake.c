#include "baker/job/bake.h"

#include <stdlib.h>
#include <uv.h>

#include "baker/job/blend.h"
#include "baker/job/only.h"
#include "baker/lighting/finish/oidn.h"
#include "baker/lighting/receivers/receivers.h"
#include "baker/passes/passes.h"
#include "baker/passes/worker.h"
#include "baker/scene/texture_reduction.h"
#include "baker/version/version.h"

/* Whatever stops a bake before it is submitted is a matter of its input. */
static lsw_status blame_input(lsw_status status, lsw_error *error)
{
    return status == LSW_OK ? LSW_OK : (error->status = LSW_E_INPUT);
}

lsw_status lsw_bake_load(lsw_bake *bake, lsw_error *error)
{
    const lsw_bake_request *request = &bake->request;
    bake->started_ns = uv_hrtime();
    return blame_input(lsw_settings_load(request->path, request->flags, request->flag_count,
                                         &bake->settings, error),
                       error);
}

static void normalise_groups(lsw_bake *bake)
{
    lsw_scene *scene = &bake->scene;
    if (scene->groups.count == 0) {
        return;
    }
    bake->emissions = lsw_world_emissions(&scene->world, &scene->groups);
    /* The debug texel's report adds all groups up, so it needs them at their true strengths. */
    if (bake->settings.debug_texel.mesh == NULL) {
        lsw_world_normalise(&scene->world, bake->settings.rules->sky.place != NULL, &scene->groups);
    }
}

static lsw_status lay_out(lsw_bake *bake, lsw_error *error)
{
    LSW_TRY(lsw_bake_import(bake, error));
    LSW_TRY(lsw_receivers_prepare(&bake->scene, &bake->settings, error));
    normalise_groups(bake);
    const lsw_deriver *deriver = &bake->request.deriver;
    LSW_TRY(lsw_layout_make(&bake->scene, &bake->settings, deriver, &bake->layout, error));
    if (!bake->request.dry_run) {
        lsw_world_reduce_textures(&bake->scene.world, deriver, &bake->scene.warnings);
    }
    return LSW_OK;
}

lsw_status lsw_bake_lay_out(lsw_bake *bake, lsw_error *error)
{
    return blame_input(lay_out(bake, error), error);
}

static lsw_status plan(lsw_bake *bake, lsw_error *error)
{
    const lsw_bake_request *request = &bake->request;
    if (request->only.count == 0) {
        return lsw_plan_make(&bake->scene, &bake->layout, &bake->settings, NULL, &bake->plan,
                             error);
    }
    bool *baked = lsw_alloc(bake->layout.mappings.count, sizeof *baked);
    lsw_status status = lsw_only_select(&bake->scene, &bake->layout, &bake->settings,
                                        &request->only, request->output.folder, baked, error);
    if (status == LSW_OK) {
        status =
            lsw_plan_make(&bake->scene, &bake->layout, &bake->settings, baked, &bake->plan, error);
    }
    free(baked);
    return status;
}

lsw_status lsw_bake_plan(lsw_bake *bake, lsw_error *error)
{
    return blame_input(plan(bake, error), error);
}

lsw_status lsw_bake_plan_near_edit(lsw_bake *bake, const lsw_snapshot *shown,
                                   const lsw_snapshot *saved, lsw_error *error)
{
    const lsw_bake_request *request = &bake->request;
    bool *near = lsw_alloc(bake->layout.mappings.count, sizeof *near);
    bool partial = request->only.count == 0 && shown->instances.count > 0 &&
                   lsw_snapshot_locate_edit(shown, saved, &bake->layout, near) &&
                   lsw_only_select(&bake->scene, &bake->layout, &bake->settings, &request->only,
                                   request->output.folder, near, error) == LSW_OK;
    lsw_status status = partial ? lsw_plan_make_sketch(&bake->scene, &bake->layout, &bake->settings,
                                                       near, &bake->plan, error)
                                : plan(bake, error);
    free(near);
    return blame_input(status, error);
}

lsw_status lsw_bake_prepare(lsw_bake *bake, lsw_error *error)
{
    LSW_TRY(lsw_bake_lay_out(bake, error));
    return lsw_bake_plan(bake, error);
}

lsw_status lsw_bake_check_this_machine(const lsw_bake *bake, lsw_error *error)
{
    lsw_oidn_version version;
    if (bake->settings.denoise != LSW_DENOISE_OIDN || lsw_oidn_find(&version, error) == LSW_OK) {
        return LSW_OK;
    }
    lsw_error cause = *error;
    return lsw_error_set(error, LSW_E_INPUT,
                         "'denoise: oidn' needs Open Image Denoise 2 (%s); install it, put its "
                         "path in " LSW_OIDN_VARIABLE ", or use 'denoise: true'",
                         cause.message);
}

lsw_job_spec lsw_bake_job_spec(const lsw_bake *bake)
{
    /* The library's version is in the agents' profiles. Keeping to one profile puts it in every
     * key, and keeps two versions from sharing one lightmap. */
    bool oidn = bake->settings.denoise == LSW_DENOISE_OIDN;
    return (lsw_job_spec){
        .worker = oidn ? LSW_OIDN_LIGHTING_WORKER : LSW_LIGHTING_WORKER,
        .worker_version = lsw_lighting_version,
        .cache = true,
        .reproducible = bake->settings.reproducible || oidn,
        .task_timeout_ms = bake->settings.task_timeout_ms,
    };
}

lsw_status lsw_bake_add_to_job(lsw_bake *bake, lsw_job *job, bool portable, lsw_error *error)
{
    LSW_TRY(lsw_plan_add_to_job(&bake->plan, job, error));
    if (bake->emissions.count > 0) {
        lsw_world_set_emissions(&bake->scene.world, &bake->emissions);
    }
    if (portable) {
        LSW_TRY(lsw_description_attach(&bake->settings, &bake->scene, &bake->layout, &bake->plan,
                                       job, &bake->description, error));
    }
    return LSW_OK;
}

lsw_status lsw_bake_start_collecting(lsw_bake *bake, lsw_error *error)
{
    /* A job that is not portable went without scene.glb, which is made while the workers load. */
    if (bake->description == NULL) {
        lsw_scene_glb glb = {0};
        if (lsw_scene_glb_make(&bake->settings, &bake->scene, &bake->layout, &glb, error) !=
            LSW_OK) {
            lsw_scene_glb_free(&glb);
            return error->status;
        }
        bake->description =
            lsw_description_make(&bake->settings, &bake->scene, &bake->layout, &bake->plan, &glb);
    }
    const lsw_collect_options *output = &bake->request.output;
    bake->preview = lsw_preview_start(bake->description, output->preview_width, output->threads);
    return LSW_OK;
}

lsw_status lsw_bake_collect(lsw_bake *bake, lsw_client *client, lsw_collected *result,
                            lsw_error *error)
{
    lsw_collect_options options = bake->request.output;
    options.held = bake->description;
    options.preview = bake->preview;
    lsw_status status = lsw_collect(client, bake->job, &options, result, error);
    lsw_preview_free(bake->preview);
    bake->preview = NULL;
    return status;
}

void lsw_bake_free(lsw_bake *bake)
{
    lsw_preview_free(bake->preview);
    lsw_description_free(bake->description);
    lsw_plan_free(&bake->plan);
    lsw_layout_free(&bake->layout);
    free(bake->emissions.items);
    lsw_scene_free(&bake->scene);
    lsw_settings_free(&bake->settings);
}
