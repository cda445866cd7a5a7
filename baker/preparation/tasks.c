#include "baker/preparation/tasks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "protocol/client/operator.h"

/* Starting a job and its workers takes up to a fifth of a second. */
static const double LEAST_SAVED_SECONDS = 1;
/* The farm spends a few milliseconds on each task. */
static const double LEAST_TASK_SECONDS = 0.1;
/* Anything quicker is made as soon as it is sent. */
static const float LEAST_SENT_SECONDS = 0.001F;

bool lsw_preparation_pays(const lsw_derive_batch *batch)
{
    /* The costliest takes as long wherever it runs. */
    double seconds = 0;
    for (size_t i = 1; i < batch->missing.count; i++) {
        float own = batch->missing.items[i]->seconds;
        seconds += own >= LEAST_SENT_SECONDS ? own : 0;
    }
    return seconds >= LEAST_SAVED_SECONDS;
}

static lsw_channel_name channel_of(const lsw_derived *item, const char *extension)
{
    lsw_channel_name name = {.version = 1};
    memcpy(name.guid.words, item->key.bytes, sizeof name.guid.words);
    snprintf(name.extension, sizeof name.extension, "%s", extension);
    return name;
}

static uint64_t task_key(lsw_channel_name output)
{
    return (uint64_t)output.guid.words[0] << 32 | output.guid.words[1];
}

static size_t task_start(const lsw_preparation *preparation, size_t task)
{
    return task > 0 ? preparation->task_ends.items[task - 1] : 0;
}

/* For the sent items that have no task yet. All tasks state one cost, so they run in this order. */
static lsw_status add_task(lsw_preparation *preparation, lsw_job *job, unsigned scope,
                           lsw_error *error)
{
    size_t number = preparation->task_ends.count;
    size_t first = task_start(preparation, number);
    size_t count = preparation->sent.count - first;
    lsw_derived *const *items = &preparation->sent.items[first];
    const char *stage = preparation->batch->derivation->name;
    lsw_upload *uploads = lsw_alloc(count, sizeof *uploads);
    lsw_hash *hashes = lsw_alloc(count, sizeof *hashes);
    lsw_channel_ref *inputs = lsw_alloc(count, sizeof *inputs);
    lsw_buffer params = {0};
    lsw_put_text(&params, stage);
    for (size_t i = 0; i < count; i++) {
        inputs[i] = (lsw_channel_ref){channel_of(items[i], "source"), scope};
        uploads[i] = (lsw_upload){inputs[i], items[i]->source, .size = items[i]->size};
        hashes[i] = items[i]->source_hash;
        lsw_put_u32(&params, items[i]->option);
    }
    lsw_channel_name output = channel_of(items[0], "derived");
    lsw_hash_table_add(&preparation->tasks, task_key(output), (uint32_t)number);
    LSW_PUSH(&preparation->task_ends, preparation->sent.count);
    lsw_task_spec task = {.stage = stage,
                          .subject = items[count - 1]->subject,
                          .parameters = params.bytes,
                          .parameter_size = params.size,
                          .inputs = inputs,
                          .input_count = count,
                          .outputs = &output,
                          .output_count = 1};
    lsw_status status = lsw_job_upload_hashed(job, uploads, hashes, count, error);
    status = status == LSW_OK ? lsw_job_add_task(job, &task, error) : status;
    lsw_buffer_free(&params);
    free(inputs);
    free(hashes);
    free(uploads);
    return status;
}

lsw_status lsw_preparation_add_tasks(lsw_preparation *preparation, lsw_job *job, unsigned scope,
                                     lsw_error *error)
{
    const lsw_derive_batch *batch = preparation->batch;
    double seconds = 0;
    for (size_t i = batch->missing.count; i-- > 0 && !batch->missing.items[i]->claimed;) {
        lsw_derived *item = batch->missing.items[i];
        if (item->seconds >= LEAST_SENT_SECONDS) {
            LSW_PUSH(&preparation->sent, item);
            seconds += item->seconds;
        }
        if (seconds >= LEAST_TASK_SECONDS) {
            LSW_TRY(add_task(preparation, job, scope, error));
            seconds = 0;
        }
    }
    return seconds > 0 ? add_task(preparation, job, scope, error) : LSW_OK;
}

static bool any_unclaimed(const lsw_preparation *preparation, size_t first, size_t end)
{
    while (first < end && preparation->sent.items[first]->claimed) {
        first++;
    }
    return first < end;
}

bool lsw_preparation_is_needed(const lsw_preparation *preparation)
{
    return any_unclaimed(preparation, 0, preparation->sent.count);
}

lsw_status lsw_preparation_receive(lsw_preparation *preparation, lsw_stack *stack,
                                   lsw_channel_name output, lsw_error *error)
{
    uint32_t task = lsw_hash_table_find(&preparation->tasks, task_key(output));
    if (task >= preparation->task_ends.count) {
        return LSW_OK;
    }
    size_t first = task_start(preparation, task);
    size_t end = preparation->task_ends.items[task];
    if (!any_unclaimed(preparation, first, end)) {
        return LSW_OK;
    }
    void *bytes = NULL;
    size_t size = 0;
    LSW_TRY(
        lsw_stack_load(stack, (lsw_channel_ref){output, LSW_CHANNEL_JOB}, &bytes, &size, error));
    lsw_reader in = lsw_reader_of(bytes, size, error);
    for (size_t i = first; i < end; i++) {
        uint32_t length = lsw_get_count(&in, 1, "result");
        const uint8_t *result = lsw_get_bytes(&in, length, "result");
        preparation->taken +=
            !in.failed &&
            lsw_derive_deliver(preparation->batch, preparation->sent.items[i], result, length);
    }
    free(bytes);
    return lsw_reader_finish(&in);
}

void lsw_preparation_free(lsw_preparation *preparation)
{
    free((void *)preparation->sent.items);
    free(preparation->task_ends.items);
    lsw_hash_table_free(&preparation->tasks);
}
