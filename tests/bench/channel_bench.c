/* One large channel into the store, against the least that this takes: OpenSSL on a blocking
 * loopback socket, SHA-256 and a synced write. An agent then fetches it for a task.
 * CHANNEL_BENCH_MIB sets another size than 4 GiB. */

#include <fcntl.h>
#include <openssl/ssl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/file.h"
#include "common/text.h"
#include "tests/bench/measure.h"
#include "tests/protocol/caller.h"
#include "tests/support/farm.h"

enum {
    MIB = 1 << 20,
    READ_BYTES = 256 << 10,
};

static unsigned total_mib(void)
{
    const char *given = getenv("CHANNEL_BENCH_MIB");
    return given != NULL ? (unsigned)strtoul(given, NULL, 10) : 4096;
}

static unsigned find_key(SSL *ssl, const char *identity, unsigned char *key, unsigned capacity)
{
    (void)ssl, (void)identity, (void)capacity;
    memset(key, 7, 32);
    return 32;
}

static unsigned use_key(SSL *ssl, const char *hint, char *identity, unsigned identity_capacity,
                        unsigned char *key, unsigned capacity)
{
    snprintf(identity, identity_capacity, "bench");
    return find_key(ssl, hint, key, capacity);
}

static SSL *session_on(int connection)
{
    SSL_CTX *context = SSL_CTX_new(TLS_method());
    SSL_CTX_set_ciphersuites(context, "TLS_AES_128_GCM_SHA256");
    SSL_CTX_set_num_tickets(context, 0);
    SSL_CTX_set_read_ahead(context, 1);
    SSL_CTX_set_default_read_buffer_len(context, READ_BYTES);
    SSL_CTX_set_psk_server_callback(context, find_key);
    SSL_CTX_set_psk_client_callback(context, use_key);
    SSL *session = SSL_new(context);
    SSL_CTX_free(context);
    SSL_set_fd(session, connection);
    return session;
}

static void *receive_bare(void *listener)
{
    SSL *session = session_on(accept(*(int *)listener, NULL, NULL));
    int file = open("bare", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    uint8_t *bytes = lsw_alloc(READ_BYTES, 1);
    lsw_hasher *hasher = lsw_hasher_start();
    bool sound = SSL_accept(session) == 1;
    uint64_t goal = (uint64_t)total_mib() * MIB;
    for (uint64_t total = 0; sound && total < goal; total += READ_BYTES) {
        for (size_t at = 0, size = 0; sound && at < READ_BYTES; at += size) {
            sound = SSL_read_ex(session, bytes + at, READ_BYTES - at, &size) == 1;
        }
        lsw_hasher_add(hasher, bytes, READ_BYTES);
        sound = sound && lsw_write_all(file, bytes, READ_BYTES);
        /* As the store does, so that the disk works while the rest arrives. */
        if (total % (8 * MIB) == 0) {
            sync_file_range(file, 0, 0, SYNC_FILE_RANGE_WRITE);
        }
    }
    lsw_hasher_finish(hasher);
    ck_assert(sound && fdatasync(file) == 0 && close(file) == 0);
    free(bytes);
    SSL_free(session);
    return NULL;
}

static double time_bare(const uint8_t *block)
{
    lsw_address_text address;
    int listener = plain_listen(&address);
    pthread_t receiver;
    pthread_create(&receiver, NULL, receive_bare, &listener);
    uint64_t began_ns = uv_hrtime();
    SSL *session = session_on(plain_connect(address.text));
    bool sound = SSL_connect(session) == 1;
    for (unsigned left = total_mib(); sound && left > 0; left--) {
        sound = SSL_write(session, block, MIB) == MIB;
    }
    ck_assert(sound);
    pthread_join(receiver, NULL);
    double seconds = seconds_since(began_ns);
    SSL_free(session);
    unlink("bare");
    sync();
    return seconds;
}

static double time_put(lsw_client *client, const uint8_t *block)
{
    lsw_error error;
    lsw_stack *stack = lsw_client_stack(client, 0);
    uint64_t began_ns = uv_hrtime();
    ASSERT_OK(lsw_stack_open(stack, test_channel(1), LSW_CHANNEL_WRITE, &error));
    for (unsigned left = total_mib(); left > 0; left--) {
        lsw_stack_write(stack, block, MIB);
    }
    ASSERT_OK(lsw_stack_close(stack, &error));
    return seconds_since(began_ns);
}

static double time_fetch(lsw_client *client)
{
    lsw_error error;
    lsw_job *job = NULL;
    lsw_job_id id = 0;
    lsw_job_status last;
    lsw_task_spec task = {"join", .inputs = &(lsw_channel_ref){.name = test_channel(1)}, 1};
    uint64_t began_ns = uv_hrtime();
    ASSERT_OK(lsw_job_open(client, &(lsw_job_spec){.worker = "acting"}, &job, &error));
    ASSERT_OK(lsw_job_add_task(job, &task, &error));
    ASSERT_OK(lsw_job_submit(job, &id, &error));
    ASSERT_OK(lsw_client_follow(client, id, NULL, NULL, &last, &error));
    ck_assert_msg(last.state == LSW_JOB_DONE, "%s", last.reason);
    return seconds_since(began_ns);
}

static double peak_mib(const test_process *process)
{
    return (double)test_memory_kib(process, "VmHWM:") / 1024;
}

START_TEST(one_large_channel)
{
    uint8_t *block = test_noise(MIB, 1);
    char *config = lsw_format("workers: {acting: {program: ['%s/tests/agent/acting_worker']}}",
                              getenv("LIGHTSWARM_BUILD"));
    const test_process *coordinator = test_start_coordinator("");
    const test_process *agent = test_start_agent("fetcher", config);
    /* The first run also pays for memory that the machine has never touched. */
    double first = time_bare(block), second = time_bare(block), bare = LSW_MIN(first, second);
    lsw_client *client = test_connect(NULL);
    double put = time_put(client, block), fetch = time_fetch(client);
    double peaks[] = {peak_mib(coordinator), peak_mib(agent)};
    double mib = total_mib();
    printf("%.0f MiB through bare TLS, SHA-256 and a synced write: %.0f MiB/s\n"
           "  client to store: %.0f MiB/s, %.0f%% of that (target 70%%)\n"
           "  store to agent:  %.0f MiB/s, %.0f%% (checked at both ends, not synced)\n"
           "  peak memory: coordinator %.0f MiB, agent %.0f MiB (target under 100 MiB)\n",
           mib, mib / bare, mib / put, 100 * bare / put, mib / fetch, 100 * bare / fetch, peaks[0],
           peaks[1]);
    fflush(stdout);
    lsw_client_close(client);
    free(config);
    free(block);
    ck_assert_msg(bare / put >= 0.7 && peaks[0] < 100 && peaks[1] < 100, "a target was missed");
}
END_TEST

TEST_SUITE(channel_bench, one_large_channel)
