#ifndef LSW_TESTS_SUPPORT_TOY_JOB_H
#define LSW_TESTS_SUPPORT_TOY_JOB_H

/* Jobs for tests of the farm itself. Task N writes test_channel(N). */

#include "tests/support/farm.h"
#include "tests/support/peer.h"

enum {
    TEST_INPUT_CHANNEL = 1 << 30,
    TEST_SMALL = 100,
    TEST_LARGE = 100000, /* so it is a file in the store, and travels as a stream */
};

typedef struct test_toy {
    lsw_job_spec spec; /* its worker is "work" unless it names one */
    uint32_t tasks;
    const char *stage, *subject; /* of the last task; the others' stage is "join" */
    bool chained;                /* each task reads the output of the one before */
    /* Unless this is 0, the job brings test_noise(input_size, input_seed) as the persistent channel
     * TEST_INPUT_CHANNEL + input_seed, which the first task reads. */
    size_t input_size;
    uint32_t input_seed;
} test_toy;

lsw_status test_toy_try(lsw_client *client, test_toy toy, lsw_job_id *id, lsw_error *error);
lsw_job_id test_toy_submit(lsw_client *client, test_toy toy);

lsw_job_status test_job_status(lsw_client *client, lsw_job_id job);

/** Waits for the job's end, and asserts its state and that its reason holds `words`. */
lsw_job_status test_job_await(lsw_client *client, lsw_job_id job, lsw_job_state state,
                              const char *words);

/** Writes test_noise(size, seed) as a channel of `job`, or a persistent one if that is 0. */
lsw_status test_noise_put(lsw_client *client, lsw_job_id job, uint32_t channel, size_t size,
                          uint64_t seed, lsw_error *error);

/** Asserts that such a channel holds just that. */
void test_noise_expect(lsw_client *client, lsw_job_id job, uint32_t channel, size_t size,
                       uint64_t seed);

#endif
