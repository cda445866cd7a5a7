#include "tests/support/toy_job.h"

#include <stdlib.h>

static lsw_status fill(lsw_job *job, const test_toy *toy, lsw_error *error)
{
    lsw_channel_ref input = {test_channel(TEST_INPUT_CHANNEL + toy->input_seed),
                             LSW_CHANNEL_PERSISTENT};
    uint8_t *bytes = test_noise(toy->input_size, toy->input_seed);
    lsw_upload upload = {input, bytes, .size = toy->input_size};
    lsw_status status = lsw_job_upload(job, &upload, toy->input_size > 0, error);
    free(bytes);
    for (uint32_t task = 0; task < toy->tasks && status == LSW_OK; task++) {
        lsw_channel_name output = test_channel(task);
        bool is_special = task + 1 == toy->tasks && toy->stage != NULL;
        lsw_task_spec spec = {.stage = is_special ? toy->stage : "join",
                              .subject = is_special ? toy->subject : NULL,
                              .inputs = &input,
                              .input_count = task == 0 ? toy->input_size > 0 : toy->chained,
                              .outputs = &output,
                              .output_count = 1};
        status = lsw_job_add_task(job, &spec, error);
        input = (lsw_channel_ref){output, LSW_CHANNEL_JOB};
    }
    return status;
}

lsw_status test_toy_try(lsw_client *client, test_toy toy, lsw_job_id *id, lsw_error *error)
{
    lsw_job *job = NULL;
    *id = 0;
    toy.spec.worker = toy.spec.worker != NULL ? toy.spec.worker : "work";
    LSW_TRY(lsw_job_open(client, &toy.spec, &job, error));
    if (fill(job, &toy, error) != LSW_OK) {
        lsw_job_discard(job);
        return error->status;
    }
    return lsw_job_submit(job, id, error);
}

lsw_job_id test_toy_submit(lsw_client *client, test_toy toy)
{
    lsw_error error;
    lsw_job_id id = 0;
    ASSERT_OK(test_toy_try(client, toy, &id, &error));
    return id;
}

lsw_job_status test_job_status(lsw_client *client, lsw_job_id job)
{
    lsw_error error;
    lsw_job_status status;
    ASSERT_OK(lsw_client_status(client, job, &status, &error));
    return status;
}

lsw_job_status test_job_await(lsw_client *client, lsw_job_id job, lsw_job_state state,
                              const char *words)
{
    lsw_error error;
    lsw_job_status status;
    ASSERT_OK(lsw_client_follow(client, job, NULL, NULL, &status, &error));
    ck_assert_msg(status.state == state, "job %lu ended in state %d: %s", job, status.state,
                  status.reason);
    ASSERT_CONTAINS(status.reason, words);
    return status;
}

static unsigned scope_of(lsw_job_id job)
{
    return job != 0 ? LSW_CHANNEL_JOB : LSW_CHANNEL_PERSISTENT;
}

lsw_status test_noise_put(lsw_client *client, lsw_job_id job, uint32_t channel, size_t size,
                          uint64_t seed, lsw_error *error)
{
    uint8_t *bytes = test_noise(size, seed);
    lsw_status status = lsw_stack_save(lsw_client_stack(client, job), test_channel(channel),
                                       scope_of(job), bytes, size, error);
    free(bytes);
    return status;
}

void test_noise_expect(lsw_client *client, lsw_job_id job, uint32_t channel, size_t size,
                       uint64_t seed)
{
    lsw_error error;
    void *found = NULL;
    size_t found_size = 0;
    lsw_channel_ref ref = {test_channel(channel), scope_of(job)};
    ASSERT_OK(lsw_stack_load(lsw_client_stack(client, job), ref, &found, &found_size, &error));
    uint8_t *wanted = test_noise(size, seed);
    ck_assert_msg(found_size == size && memcmp(found, wanted, size) == 0,
                  "channel %u of job %lu has other bytes", channel, job);
    free(wanted);
    free(found);
}
