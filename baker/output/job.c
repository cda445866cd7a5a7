/* Where collecting meets the farm: attaching a description to a job, and reading a job back. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "baker/output/assemble.h"
#include "protocol/client/operator.h"

lsw_status lsw_description_attach(const lsw_settings *settings, const lsw_scene *scene,
                                  const lsw_layout *layout, const lsw_plan *plan, lsw_job *job,
                                  lsw_description **description, lsw_error *error)
{
    *description = NULL;
    lsw_scene_glb glb = {0};
    if (lsw_scene_glb_make(settings, scene, layout, &glb, error) != LSW_OK) {
        lsw_scene_glb_free(&glb);
        return error->status;
    }
    lsw_description *made = lsw_description_make(settings, scene, layout, plan, &glb);
    lsw_piece_uploads uploads = {0};
    lsw_pieces_cut(&made->glb.file.head, &made->glb_pieces, &uploads);
    lsw_pieces_cut(&made->glb.file.body, &made->glb_pieces, &uploads);
    /* Whole, so that a farm which has reduced an image already has it. */
    lsw_pieces_add_whole(made->glb.file.images.items, made->glb.file.images.count,
                         &made->glb_pieces, &uploads);
    lsw_pieces_cut(&made->corners, &made->corners_pieces, &uploads);
    lsw_buffer record = {0};
    lsw_description_write(&record, made);
    lsw_upload upload = {
        {lsw_description_name(), LSW_CHANNEL_JOB}, record.bytes, .size = record.size};
    lsw_status status = lsw_job_upload_hashed(job, uploads.uploads.items, uploads.hashes.items,
                                              uploads.uploads.count, error);
    status = status == LSW_OK ? lsw_job_upload(job, &upload, 1, error) : status;
    lsw_piece_uploads_free(&uploads);
    lsw_buffer_free(&record);
    if (status == LSW_OK) {
        *description = made;
    } else {
        lsw_description_free(made);
    }
    return status;
}

static lsw_status load_from_stack(void *stack, lsw_channel_ref channel, lsw_buffer *bytes,
                                  lsw_error *error)
{
    void *content = NULL;
    size_t size = 0;
    LSW_TRY(lsw_stack_load(stack, channel, &content, &size, error));
    *bytes = (lsw_buffer){content, size, size};
    return LSW_OK;
}

static bool note_warning(void *warnings, const lsw_job_event *event)
{
    if (event->kind == LSW_JOB_EVENT_MESSAGE && event->level == LSW_LEVEL_WARNING) {
        lsw_texts_add(warnings, "%s", event->message);
    }
    return true;
}

/* Sorted, since tasks end in any order, and each once, since every worker may say the same. */
static lsw_status add_workers_warnings(lsw_client *client, lsw_job_status *job, lsw_texts *warnings,
                                       lsw_error *error)
{
    lsw_texts heard = {0};
    lsw_status status = lsw_client_follow(client, job->id, note_warning, &heard, job, error);
    lsw_texts_sort(&heard);
    for (size_t i = 0; i < heard.count; i++) {
        if (i == 0 || strcmp(heard.items[i], heard.items[i - 1]) != 0) {
            lsw_texts_add(warnings, "%s", heard.items[i]);
        }
    }
    lsw_texts_free(&heard);
    return status;
}

static lsw_status collect_described(lsw_client *client, lsw_job_status *job,
                                    lsw_description *description,
                                    const lsw_collect_options *options, lsw_collected *result,
                                    lsw_error *error)
{
    for (size_t i = 0; i < description->warnings.count; i++) {
        lsw_texts_add(&result->warnings, "%s", description->warnings.items[i]);
    }
    if (job->warnings > 0) {
        LSW_TRY(add_workers_warnings(client, job, &result->warnings, error));
    }
    lsw_channel_source source = {load_from_stack, lsw_client_stack(client, job->id)};
    return lsw_assemble(description, source, job, options, result, error);
}

lsw_status lsw_collect(lsw_client *client, lsw_job_id job, const lsw_collect_options *options,
                       lsw_collected *result, lsw_error *error)
{
    *result = (lsw_collected){0};
    lsw_job_status status;
    LSW_TRY(lsw_client_status(client, job, &status, error));
    if (status.state != LSW_JOB_DONE) {
        return lsw_error_set(error, LSW_E_STATE,
                             "job %" PRIu64 " is not done, so it cannot be collected", job);
    }
    if (options->held != NULL) {
        return collect_described(client, &status, options->held, options, result, error);
    }
    lsw_description *loaded = NULL;
    lsw_channel_source source = {load_from_stack, lsw_client_stack(client, job)};
    lsw_status outcome = lsw_description_load(source, &loaded, error);
    outcome = outcome == LSW_OK ? collect_described(client, &status, loaded, options, result, error)
                                : lsw_error_wrap(error, "reading job %" PRIu64 " as a bake", job);
    lsw_description_free(loaded);
    return outcome;
}
