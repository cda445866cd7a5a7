#include "client/bake/private_farm.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <uv.h>

#include "baker/passes/worker.h"
#include "client/cli/interrupt.h"
#include "client/cli/workers.h"
#include "common/log.h"
#include "coordinator/coordinator.h"
#include "protocol/client/operator.h"

enum {
    PATIENCE_MS = 2000 /* a private farm that has gone does not come back */
};

typedef struct announcement {
    lsw_error error;
    char address[64], key_file[PATH_MAX], bodies[PATH_MAX];
} announcement;

typedef struct farm_child {
    int lifeline;
    lsw_agent *agent;
} farm_child;

static void stop_agent_at_dismissal(void *context)
{
    farm_child *child = context;
    char nothing = 0;
    while (read(child->lifeline, &nothing, 1) < 0 && errno == EINTR) {
    }
    lsw_agent_stop(child->agent);
}

static void work_until_dismissed(farm_child *child)
{
    uv_thread_t watcher;
    lsw_error error;
    if (uv_thread_create(&watcher, stop_agent_at_dismissal, child) != 0) {
        lsw_log("the private farm cannot start a thread");
        return;
    }
    if (lsw_agent_run(child->agent, false, &error) != LSW_OK) {
        lsw_log("the private farm's agent stopped: %s", error.message);
    }
    shutdown(child->lifeline, SHUT_RD);
    uv_thread_join(&watcher);
}

static void serve(const char *store, uint32_t threads, int lifeline)
{
    announcement news = {0};
    lsw_coordinator_config coordinator_config = {.store = (char *)store, .private_farm = true};
    snprintf(news.bodies, sizeof news.bodies, "%s/bodies", store);
    lsw_agent_config agent_config = {
        .coordinator = news.address,
        .key_file = news.key_file,
        .threads = threads,
        .cache = lsw_format("%s/agent", store),
        .normal_priority = true,
        .quiet = true,
        .expected_worker = LSW_LIGHTING_WORKER,
        .store_bodies = news.bodies,
    };
    lsw_workers_add_lighting(&agent_config);
    lsw_workers_add_preparation(&agent_config);
    lsw_coordinator *coordinator = NULL;
    farm_child child = {.lifeline = lifeline};
    lsw_status status = lsw_coordinator_start(&coordinator_config, &coordinator, &news.error);
    bool started = status == LSW_OK;
    if (started) {
        snprintf(news.address, sizeof news.address, "%s", lsw_coordinator_address(coordinator));
        snprintf(news.key_file, sizeof news.key_file, "%s", lsw_coordinator_key_file(coordinator));
        status = lsw_agent_open(&agent_config, &child.agent, &news.error);
    }
    news.error.status = status;
    send(lifeline, &news, sizeof news, MSG_NOSIGNAL);
    if (status == LSW_OK) {
        work_until_dismissed(&child);
        lsw_agent_close(child.agent);
    }
    if (started) {
        lsw_coordinator_stop(coordinator);
    }
    lsw_workers_free(&agent_config);
    free(agent_config.cache);
}

static lsw_status dial(lsw_private_farm *farm, lsw_error *error)
{
    /* The announcement stays in the socket, where lsw_private_farm_connect looks for it. */
    announcement news;
    if (recv(farm->lifeline, &news, sizeof news, MSG_PEEK) != sizeof news) {
        return lsw_error_set(error, LSW_E_FAILED, "the private farm died as it started");
    }
    if (news.error.status != LSW_OK) {
        *error = news.error;
        return lsw_error_wrap(error, "starting the private farm (--store picks another store)");
    }
    LSW_TRY(lsw_client_open(news.address, news.key_file, &farm->client, error));
    lsw_client_set_patience(farm->client, PATIENCE_MS);
    lsw_client_set_store_bodies(farm->client, news.bodies);
    return LSW_OK;
}

static void *run_dialler(void *context)
{
    lsw_private_farm *farm = context;
    farm->failure.status = dial(farm, &farm->failure);
    return NULL;
}

static void reap(lsw_private_farm *farm)
{
    close(farm->lifeline);
    waitpid(farm->process, NULL, 0);
    lsw_interrupt_adopt(0);
    farm->process = 0;
}

lsw_status lsw_private_farm_start(const char *store, uint32_t threads, lsw_private_farm *farm,
                                  lsw_error *error)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0) {
        return lsw_error_from_errno(error, LSW_E_IO, "starting the private farm");
    }
    pid_t parent = getpid();
    pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        /* Ctrl-C reaches the whole group, but the parent has a job to cancel first. */
        lsw_interrupt_ignore();
        if (prctl(PR_SET_PDEATHSIG, SIGKILL) == 0 && getppid() == parent) {
            serve(store, threads, ends[1]);
        }
        _exit(0);
    }
    close(ends[1]);
    if (child < 0) {
        close(ends[0]);
        return lsw_error_from_errno(error, LSW_E_IO, "starting the private farm");
    }
    *farm = (lsw_private_farm){.process = child, .lifeline = ends[0]};
    lsw_interrupt_adopt(child);
    int failure = pthread_create(&farm->dialler, NULL, run_dialler, farm);
    if (failure != 0) {
        kill(child, SIGKILL);
        reap(farm);
        return lsw_error_set(error, LSW_E_IO, "starting a thread: %s", strerror(failure));
    }
    return LSW_OK;
}

lsw_status lsw_private_farm_connect(lsw_private_farm *farm, uint64_t timeout_ms,
                                    lsw_client **client, lsw_error *error)
{
    int limit_ms = timeout_ms > 0 ? (int)LSW_MIN(LSW_MAX(timeout_ms, PATIENCE_MS), INT_MAX) : -1;
    if (poll(&(struct pollfd){.fd = farm->lifeline, .events = POLLIN}, 1, limit_ms) == 0) {
        return lsw_error_set(
            error, LSW_E_TIMEOUT,
            "timed out waiting for the private farm's store; --store picks another");
    }
    if (!farm->awaited) {
        pthread_join(farm->dialler, NULL);
    }
    farm->awaited = true;
    *client = farm->client;
    *error = farm->failure;
    return error->status;
}

void lsw_private_farm_dismiss(lsw_private_farm *farm)
{
    if (farm->process != 0) {
        shutdown(farm->lifeline, SHUT_WR);
    }
}

void lsw_private_farm_stop(lsw_private_farm *farm)
{
    if (farm->process == 0) {
        return;
    }
    if (!farm->awaited) {
        /* It has no work yet, and may be waiting for a busy store. */
        kill(farm->process, SIGKILL);
        pthread_join(farm->dialler, NULL);
        lsw_client_close(farm->client);
    }
    reap(farm);
}
