/* Putting a job together. Its parts stream to the coordinator unanswered, and gather there on
 * one link; only the submission waits, and its token makes it safe to repeat. */

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/file.h"
#include "common/text.h"
#include "protocol/channel/name.h"
#include "protocol/client/session.h"
#include "protocol/link/greeting.h"

enum {
    UPLOADS_IN_FLIGHT = LSW_MAX_STREAMS / 2
};

/* A large body that has left, and the entry that may name it once the store has answered. */
typedef struct pending_upload {
    lsw_client_upload upload;
    lsw_entry entry;
} pending_upload;

struct lsw_job {
    lsw_client *client;
    uint64_t generation;
    lsw_guid token;
    lsw_batch channels, tasks;
    pending_upload uploads[UPLOADS_IN_FLIGHT];
    size_t task_count, upload_count, shared_count, started_uploads;
    lsw_error failure; /* the first, after which the job can only be released */
};

static lsw_status check_count(size_t count, size_t limit, const char *what, lsw_error *error)
{
    if (count > limit) {
        return lsw_error_set(error, LSW_E_LIMIT, "%zu %s are past the limit of %zu", count, what,
                             limit);
    }
    return LSW_OK;
}

static lsw_status check_text(const char *text, size_t limit, const char *what, lsw_error *error)
{
    return check_count(text != NULL ? strlen(text) : 0, limit, what, error);
}

static lsw_status check_globs(const char *const *globs, lsw_error *error)
{
    for (size_t i = 0; globs != NULL && globs[i] != NULL; i++) {
        LSW_TRY(check_count(i + 1, LSW_MAX_GLOBS, "globs of agent names", error));
        LSW_TRY(check_text(globs[i], LSW_MAX_LABEL, "bytes in a glob of agent names", error));
    }
    return LSW_OK;
}

/* A program that sets a later release's option must not have it ignored. */
static lsw_status check_reserved(const uint64_t *words, size_t count, lsw_error *error)
{
    for (size_t i = 0; i < count; i++) {
        if (words[i] != 0) {
            return lsw_error_set(error, LSW_E_VERSION,
                                 "an option is set that liblightswarm " LSW_VERSION " lacks");
        }
    }
    return LSW_OK;
}

static lsw_status check_job(const lsw_job_spec *spec, lsw_error *error)
{
    if (spec->worker == NULL || spec->worker[0] == '\0') {
        return lsw_error_set(error, LSW_E_INPUT, "a job must name its worker");
    }
    LSW_TRY(check_text(spec->name, LSW_MAX_LABEL, "bytes in the job's name", error));
    LSW_TRY(check_text(spec->worker, LSW_MAX_NAME, "bytes in the worker's name", error));
    LSW_TRY(check_text(spec->worker_version, LSW_MAX_NAME, "bytes in the worker's version", error));
    LSW_TRY(check_text(spec->group, LSW_MAX_NAME, "bytes in the group's name", error));
    LSW_TRY(check_globs(spec->allow, error));
    LSW_TRY(check_globs(spec->deny, error));
    return check_reserved(spec->reserved, LSW_COUNT(spec->reserved), error);
}

static lsw_status check_ref(lsw_channel_ref channel, lsw_error *error)
{
    if (channel.scope > LSW_CHANNEL_JOB) {
        return lsw_error_set(error, LSW_E_INPUT, "channel %s: its scope is neither of the two",
                             lsw_channel_format(channel.name).text);
    }
    return lsw_channel_check(channel.name, error);
}

static lsw_status check_task(const lsw_task_spec *task, lsw_error *error)
{
    if (!isfinite(task->cost) || task->cost < 0) {
        return lsw_error_set(error, LSW_E_INPUT, "a task cannot cost %g", task->cost);
    }
    LSW_TRY(check_count(task->parameter_size, LSW_MAX_PARAMETER_BYTES,
                        "bytes of a task's parameters", error));
    LSW_TRY(check_count(task->input_count, LSW_MAX_INPUTS, "inputs of a task", error));
    LSW_TRY(check_count(task->output_count, LSW_MAX_OUTPUTS, "outputs of a task", error));
    for (size_t i = 0; i < task->input_count; i++) {
        LSW_TRY(check_ref(task->inputs[i], error));
    }
    for (size_t i = 0; i < task->output_count; i++) {
        LSW_TRY(lsw_channel_check(task->outputs[i], error));
    }
    return check_reserved(task->reserved, LSW_COUNT(task->reserved), error);
}

static lsw_status check_open(const lsw_job *job, lsw_error *error)
{
    if (job->failure.status == LSW_OK && job->generation == job->client->generation) {
        return LSW_OK;
    }
    *error = job->failure.status != LSW_OK ? job->failure : job->client->lost;
    return error->status;
}

static lsw_status keep(lsw_job *job, lsw_status status, const lsw_error *error)
{
    if (status != LSW_OK) {
        job->failure = *error;
    }
    return status;
}

static bool is_sent(const void *subject)
{
    const lsw_job *job = subject;
    return job->generation == job->client->generation && lsw_link_backlog(job->client->link) == 0;
}

static lsw_status send_beyond(lsw_job *job, lsw_batch *batch, size_t kept, lsw_error *error)
{
    LSW_TRY(check_open(job, error));
    if (batch->frames.size <= kept) {
        return LSW_OK;
    }
    lsw_link_send_batch(job->client->link, batch);
    return lsw_client_wait(job->client, job->generation, is_sent, job, error);
}

lsw_status lsw_job_open(lsw_client *client, const lsw_job_spec *spec, lsw_job **job,
                        lsw_error *error)
{
    *job = NULL;
    if (client->has_open_job) {
        return lsw_error_set(error, LSW_E_STATE, "submit or discard the open job first");
    }
    LSW_TRY(check_job(spec, error));
    uv_run(&client->loop, UV_RUN_NOWAIT);
    LSW_TRY(lsw_client_connect(client, client->patience_ms, error));
    *job = lsw_alloc(1, sizeof **job);
    **job = (lsw_job){client, client->generation, lsw_guid_random(),
                      .channels.type = LSW_MSG_JOB_CHANNELS, .tasks.type = LSW_MSG_JOB_TASKS};
    client->has_open_job = true;
    lsw_link_send(client->link,
                  &(lsw_message){LSW_MSG_JOB_OPEN, .job_open = {(*job)->token, *spec}});
    return LSW_OK;
}

/* ---- Uploads ---- */

static lsw_status describe(lsw_job *job, const lsw_upload *upload, const lsw_hash *hash,
                           lsw_entry *entry, lsw_error *error)
{
    job->shared_count += upload->shared_input;
    LSW_TRY(check_count(++job->upload_count, LSW_MAX_JOB_UPLOADS, "uploads of a job", error));
    LSW_TRY(check_count(job->shared_count, LSW_MAX_INPUTS, "shared inputs of a job", error));
    LSW_TRY(check_count(upload->size, LSW_MAX_CHANNEL_BYTES, "bytes in a channel", error));
    LSW_TRY(check_ref(upload->channel, error));
    LSW_TRY(check_reserved(upload->reserved, LSW_COUNT(upload->reserved), error));
    lsw_body body = {hash != NULL ? *hash : lsw_hash_of(upload->bytes, upload->size), upload->size,
                     upload->size, false};
    *entry = (lsw_entry){.channel = upload->channel, body, upload->shared_input, {0}};
    return LSW_OK;
}

static lsw_status add_entry(lsw_job *job, const lsw_entry *entry, lsw_error *error)
{
    lsw_batch_add(&job->channels, entry);
    return send_beyond(job, &job->channels, LSW_BATCH_BYTES, error);
}

static lsw_status finish_upload(lsw_job *job, pending_upload *self, lsw_error *error)
{
    if (self->upload.stored.number == 0) {
        return LSW_OK;
    }
    LSW_TRY(lsw_client_await(job->client, &self->upload.stored, LSW_MSG_REPLY, error));
    lsw_client_upload_release(job->client, &self->upload);
    return add_entry(job, &self->entry, error);
}

/* Does not wait for the store, which hashes and syncs this body while the caller makes the next. */
static lsw_status start_upload(lsw_job *job, const lsw_entry *entry, lsw_bytes bytes,
                               lsw_error *error)
{
    pending_upload *self = &job->uploads[job->started_uploads++ % UPLOADS_IN_FLIGHT];
    LSW_TRY(finish_upload(job, self, error));
    LSW_TRY(check_open(job, error));
    self->entry = *entry;
    LSW_TRY(lsw_client_upload_write(job->client, &self->upload, bytes, error));
    lsw_client_upload_end(job->client, &self->upload);
    return LSW_OK;
}

/* Leaves a body where a private farm's coordinator will look for it. */
static lsw_status hand_over(lsw_job *job, const lsw_entry *entry, lsw_bytes bytes, lsw_error *error)
{
    char *path = lsw_format("%s/incoming/%s", job->client->store_bodies,
                            lsw_hash_format(&entry->body.hash).text);
    lsw_status status = lsw_file_write(path, bytes.items, bytes.count, error);
    status = status == LSW_OK ? lsw_path_make_private(path, error) : status;
    if (status != LSW_OK) {
        lsw_path_remove(path, &(lsw_error){0});
    }
    free(path);
    return status == LSW_OK ? add_entry(job, entry, error) : status;
}

/* Asks which of the entries' bodies the store lacks. */
static lsw_status offer(lsw_job *job, const lsw_entry *entries, size_t count, bool *lacked,
                        lsw_error *error)
{
    lsw_hash *hashes = lsw_alloc(count, sizeof *hashes);
    for (size_t i = 0; i < count; i++) {
        hashes[i] = entries[i].body.hash;
    }
    lsw_pending_request pending;
    lsw_client_send(job->client, &(lsw_message){LSW_MSG_OFFER, .hashes = {0, {hashes, count}}},
                    &pending);
    free(hashes);
    lsw_status status = lsw_client_await(job->client, &pending, LSW_MSG_MISSING, error);
    const lsw_missing *missing = &pending.answer.missing;
    for (size_t i = 0; status == LSW_OK && i < missing->indices.count; i++) {
        if (missing->indices.items[i] < count) {
            lacked[missing->indices.items[i]] = true;
        } else {
            status =
                lsw_error_set(error, LSW_E_PROTOCOL, "the coordinator wants an unoffered body");
        }
    }
    lsw_client_forget(job->client, &pending);
    return status;
}

static lsw_status upload_batch(lsw_job *job, const lsw_upload *uploads, const lsw_hash *hashes,
                               lsw_entry *entries, size_t count, lsw_error *error)
{
    LSW_TRY(check_open(job, error));
    for (size_t i = 0; i < count; i++) {
        LSW_TRY(describe(job, &uploads[i], hashes != NULL ? &hashes[i] : NULL, &entries[i], error));
    }
    bool lacked[LSW_MAX_BATCH] = {0};
    LSW_TRY(offer(job, entries, count, lacked, error));
    for (size_t i = 0; i < count; i++) {
        lsw_bytes bytes = {uploads[i].bytes, lacked[i] ? uploads[i].size : 0};
        if (bytes.count > LSW_INLINE_BYTES && job->client->store_bodies != NULL) {
            LSW_TRY(hand_over(job, &entries[i], bytes, error));
        } else if (bytes.count > LSW_INLINE_BYTES) {
            LSW_TRY(start_upload(job, &entries[i], bytes, error));
        } else {
            entries[i].bytes = bytes;
            LSW_TRY(add_entry(job, &entries[i], error));
        }
    }
    LSW_TRY(send_beyond(job, &job->channels, 0, error));
    return lsw_client_wait(job->client, job->generation, is_sent, job, error);
}

lsw_status lsw_job_upload_hashed(lsw_job *job, const lsw_upload *uploads, const lsw_hash *hashes,
                                 size_t count, lsw_error *error)
{
    lsw_entry *entries = lsw_alloc(LSW_MIN(count, LSW_MAX_BATCH), sizeof *entries);
    lsw_status status = LSW_OK;
    for (size_t at = 0; at < count && status == LSW_OK; at += LSW_MAX_BATCH) {
        status = upload_batch(job, uploads + at, hashes != NULL ? hashes + at : NULL, entries,
                              LSW_MIN(count - at, LSW_MAX_BATCH), error);
    }
    free(entries);
    return keep(job, status, error);
}

lsw_status lsw_job_upload(lsw_job *job, const lsw_upload *uploads, size_t count, lsw_error *error)
{
    return lsw_job_upload_hashed(job, uploads, NULL, count, error);
}

/* ---- Tasks and submission ---- */

static lsw_status add_task(lsw_job *job, const lsw_task_spec *task, lsw_error *error)
{
    LSW_TRY(check_count(++job->task_count, LSW_MAX_JOB_TASKS, "tasks of a job", error));
    LSW_TRY(check_task(task, error));
    lsw_batch_add(&job->tasks, task);
    return send_beyond(job, &job->tasks, LSW_INLINE_BYTES, error);
}

lsw_status lsw_job_add_task(lsw_job *job, const lsw_task_spec *task, lsw_error *error)
{
    return keep(job, add_task(job, task, error), error);
}

static lsw_status submit(lsw_job *job, lsw_job_id *id, lsw_error *error)
{
    lsw_client *client = job->client;
    LSW_TRY(send_beyond(job, &job->tasks, 0, error));
    for (size_t i = 0; i < UPLOADS_IN_FLIGHT; i++) {
        LSW_TRY(finish_upload(job, &job->uploads[i], error));
    }
    LSW_TRY(check_open(job, error));
    lsw_link_send_batch(client->link, &job->channels);
    lsw_pending_request pending = {0};
    lsw_message request = {LSW_MSG_JOB_SUBMIT, .job_submit = {.token = job->token}};
    lsw_status status = lsw_client_ask(client, &request, LSW_MSG_REPLY, &pending, error);
    *id = status == LSW_OK ? pending.answer.reply.number : 0;
    lsw_client_forget(client, &pending);
    if (status == LSW_E_NOT_FOUND && job->generation != client->generation) {
        return lsw_error_set(error, LSW_E_UNREACHABLE,
                             "the link to %s broke before the job was stored; submit it again",
                             client->address);
    }
    return status;
}

lsw_status lsw_job_submit(lsw_job *job, lsw_job_id *id, lsw_error *error)
{
    lsw_status status = submit(job, id, error);
    lsw_job_discard(job);
    return status;
}

void lsw_job_discard(lsw_job *job)
{
    if (job == NULL) {
        return;
    }
    for (size_t i = 0; i < UPLOADS_IN_FLIGHT; i++) {
        lsw_client_upload_release(job->client, &job->uploads[i].upload);
    }
    if (job->generation == job->client->generation) {
        lsw_link_send(job->client->link, &(lsw_message){.type = LSW_MSG_JOB_DISCARD});
    }
    job->client->has_open_job = false;
    lsw_buffer_free(&job->channels.frames);
    lsw_buffer_free(&job->tasks.frames);
    free(job);
}
