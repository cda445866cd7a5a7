/* No-op tasks a second on two workers: durable and encrypted through lightswarm, and in memory and
 * in the clear through Gearman. Each is timed from the first submission to the last result. */

#include <libgearman/gearman.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/text.h"
#include "tests/bench/measure.h"
#include "tests/protocol/caller.h"
#include "tests/support/toy_job.h"

enum {
    WORKERS = 2,
    TASKS = 50000,
    ROUNDS = 3,
};

static void *do_nothing(gearman_job_st *job, void *context, size_t *size, gearman_return_t *outcome)
{
    (void)job, (void)context;
    *size = 0;
    *outcome = GEARMAN_SUCCESS;
    return NULL;
}

static pid_t start_gearman_worker(const char *address)
{
    pid_t child = fork();
    ck_assert_int_ge(child, 0);
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        gearman_worker_st *worker = gearman_worker_create(NULL);
        gearman_worker_add_servers(worker, address);
        gearman_worker_add_function(worker, "nothing", 0, do_nothing, NULL);
        while (gearman_worker_work(worker) == GEARMAN_SUCCESS) {
        }
        _exit(1);
    }
    return child;
}

static gearman_return_t count_result(gearman_task_st *task)
{
    ++*(uint32_t *)gearman_task_context(task);
    return GEARMAN_SUCCESS;
}

static double rate_of_batches(gearman_client_st *client, uint32_t batch)
{
    uint32_t done = 0;
    uint64_t began_ns = uv_hrtime();
    for (uint32_t sent = 1; sent <= TASKS; sent++) {
        gearman_client_add_task(client, NULL, &done, "nothing", NULL, NULL, 0,
                                &(gearman_return_t){0});
        if (sent % batch == 0) {
            ck_assert_int_eq(gearman_client_run_tasks(client), GEARMAN_SUCCESS);
        }
    }
    ck_assert_uint_eq(done, TASKS);
    return TASKS / seconds_since(began_ns);
}

/** Its client slows down with many tasks open, so it gets the best of several sizes of batch. */
static double rate_of_gearman(void)
{
    lsw_address_text address;
    close(plain_listen(&address));
    test_process *server = test_spawn(
        (const char *const[]){GEARMAND, "-L", "127.0.0.1", "-p", strchr(address.text, ':') + 1,
                              "-t", "1", "-l", "stderr", "-P", "gearmand.pid", NULL});
    gearman_client_st *client = gearman_client_create(NULL);
    gearman_client_add_servers(client, address.text);
    gearman_client_add_options(client, GEARMAN_CLIENT_FREE_TASKS);
    gearman_client_set_complete_fn(client, count_result);
    EVENTUALLY(gearman_client_echo(client, "?", 1) == GEARMAN_SUCCESS)
    pid_t workers[WORKERS];
    for (size_t i = 0; i < WORKERS; i++) {
        workers[i] = start_gearman_worker(address.text);
    }
    double best = 0;
    for (uint32_t round = 0, batch = 50; round < ROUNDS; round++, batch *= 5) {
        double rate = rate_of_batches(client, batch);
        best = LSW_MAX(best, rate);
    }
    for (size_t i = 0; i < WORKERS; i++) {
        kill(workers[i], SIGKILL);
        waitpid(workers[i], NULL, 0);
    }
    gearman_client_free(client);
    test_stop(server, SIGKILL);
    return best;
}

static double rate_of_job(lsw_client *client, size_t outputs)
{
    lsw_error error;
    lsw_job *job = NULL;
    lsw_job_id id = 0;
    uint64_t began_ns = uv_hrtime();
    lsw_status status = lsw_job_open(client, &(lsw_job_spec){.worker = "work"}, &job, &error);
    for (uint32_t task = 0; task < TASKS && status == LSW_OK; task++) {
        lsw_channel_name output = test_channel(task);
        status =
            lsw_job_add_task(job, &(lsw_task_spec){"join", .outputs = &output, outputs}, &error);
    }
    ASSERT_OK(status);
    ASSERT_OK(lsw_job_submit(job, &id, &error));
    lsw_job_status last = test_job_await(client, id, LSW_JOB_DONE, "");
    double seconds = seconds_since(began_ns);
    ck_assert(last.tasks_done == TASKS && last.tasks_cached == 0);
    return TASKS / seconds;
}

static double best_rate_of_jobs(lsw_client *client, size_t outputs)
{
    double best = 0;
    for (int round = 0; round < ROUNDS; round++) {
        double rate = rate_of_job(client, outputs);
        best = LSW_MAX(best, rate);
    }
    return best;
}

START_TEST(tasks_that_do_nothing)
{
    double gearman = rate_of_gearman();
    char *config = lsw_format("workers: {work: {program: ['%s/tests/agent/acting_worker']}}",
                              getenv("LIGHTSWARM_BUILD"));
    test_start_coordinator("");
    test_start_agent("one", config);
    test_start_agent("two", config);
    free(config);
    lsw_client *client = test_connect(NULL);
    double bare = best_rate_of_jobs(client, 0), writing = best_rate_of_jobs(client, 1);
    lsw_client_close(client);
    printf("%d no-op tasks on %d workers, best of %d runs\n"
           "  Gearman %s, in memory, unencrypted: %.0f a second\n"
           "  lightswarm, durable and encrypted: %.0f a second, %.2fx (target 1x)\n"
           "  with an empty channel from each: %.0f a second, %.2fx\n",
           TASKS, WORKERS, ROUNDS, gearman_version(), gearman, bare, bare / gearman, writing,
           writing / gearman);
    fflush(stdout);
    ck_assert_msg(bare >= gearman, "the target was missed");
}
END_TEST

TEST_SUITE(dispatch_bench, tasks_that_do_nothing)
