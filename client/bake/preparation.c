#include "client/bake/preparation.h"

#include <inttypes.h>
#include <stdlib.h>

#include "baker/preparation/tasks.h"
#include "baker/preparation/worker.h"
#include "client/cli/interrupt.h"
#include "client/cli/workers.h"
#include "client/session/session.h"
#include "common/log.h"
#include "common/platform/system.h"
#include "protocol/client/operator.h"
#include "protocol/preparation.h"

enum {
    /* For a private farm, whose store another bake may be using. */
    CONNECT_MS = 2000,
    /* The job of a client that was killed must not wait for agents for ever. */
    JOB_TIMEOUT_MS = 60 * 60 * 1000,
    CANCEL_PATIENCE_MS = 3000,
};

void lsw_workers_add_preparation(lsw_agent_config *agent)
{
    lsw_agent_worker *worker =
        lsw_workers_add_own(agent, LSW_PREPARATION_WORKER, LSW_PREPARATION_WORKER);
    worker->version = lsw_format("%s", lsw_preparation_version_here().text);
    worker->replace_when_stalled = true;
}

typedef struct preparing_job {
    lsw_cli *cli;
    bool shared;
    lsw_job_id id; /* 0 until it is submitted */
    lsw_preparation preparation;
    lsw_error failure; /* of reading a result */
} preparing_job;

static lsw_status submit(preparing_job *self, lsw_error *error)
{
    lsw_preparation_version version = lsw_preparation_version_here();
    lsw_job_spec spec =
        lsw_session_job_spec(self->cli, (lsw_job_spec){.worker = LSW_PREPARATION_WORKER,
                                                       .worker_version = version.text,
                                                       .cache = true});
    spec.name = self->preparation.batch->derivation->title;
    spec.timeout_ms = spec.timeout_ms > 0 ? spec.timeout_ms : JOB_TIMEOUT_MS;
    lsw_job *job = NULL;
    LSW_TRY(lsw_job_open(self->cli->client, &spec, &job, error));
    /* A shared farm keeps the sources, since it is sent the images again within scene.glb. */
    lsw_status status = lsw_preparation_add_tasks(
        &self->preparation, job, self->shared ? LSW_CHANNEL_PERSISTENT : LSW_CHANNEL_JOB, error);
    if (status != LSW_OK || !lsw_preparation_is_needed(&self->preparation)) {
        lsw_job_discard(job);
        return status;
    }
    /* A signal must not come between making the job and learning its number. */
    lsw_client_set_interrupt(self->cli->client, NULL);
    lsw_interrupt_defer();
    return lsw_job_submit(job, &self->id, error);
}

static bool on_event(void *context, const lsw_job_event *event)
{
    preparing_job *self = context;
    if (event->kind == LSW_JOB_EVENT_CHANNEL) {
        self->failure.status = lsw_preparation_receive(
            &self->preparation, lsw_client_stack(self->cli->client, self->id), event->channel,
            &self->failure);
    }
    return self->failure.status == LSW_OK && lsw_preparation_is_needed(&self->preparation);
}

/* Its finished tasks stay in the farm's cache. */
static void remove_job(const preparing_job *self)
{
    lsw_client *client = self->cli->client;
    lsw_client_set_interrupt(client, NULL);
    if (lsw_interrupt_pending()) {
        lsw_client_set_patience(client, CANCEL_PATIENCE_MS);
    }
    lsw_error error;
    json_t *answer = NULL;
    lsw_status status = lsw_client_cancel(client, self->id, &error);
    if (status != LSW_E_UNREACHABLE) {
        status = lsw_session_call(self->cli, "job remove",
                                  json_pack("{sI}", "job", (json_int_t)self->id), &answer, &error);
    }
    if (status != LSW_OK && status != LSW_E_NOT_FOUND) {
        lsw_log("job %" PRIu64 " only prepared this bake, but could not be removed: %s", self->id,
                error.message);
    }
    json_decref(answer);
}

/* A farm that fails here is left to fail the bake's own job, which says why. */
static void run_job(preparing_job *self)
{
    lsw_error ignored;
    if (submit(self, &ignored) == LSW_OK && self->id != 0) {
        lsw_session_defer_interrupts(self->cli);
        lsw_client_follow(self->cli->client, self->id, on_event, self, NULL, &ignored);
        remove_job(self);
    }
    lsw_interrupt_deliver();
}

static void *derive_here(void *batch)
{
    lsw_derive_here(batch);
    return NULL;
}

void lsw_prepare_on_farm(void *context, lsw_derive_batch *batch)
{
    const lsw_preparing_farm *farm = context;
    preparing_job job = {farm->cli, farm->private_farm->process == 0, .preparation.batch = batch};
    if (!lsw_preparation_pays(batch) ||
        (farm->cli->client == NULL &&
         lsw_private_farm_connect(farm->private_farm, CONNECT_MS, &farm->cli->client,
                                  &(lsw_error){0}) != LSW_OK)) {
        return;
    }
    /* A shared farm may be busy, far away or without agents, so this machine works meanwhile. A
     * private one has this machine's cores. */
    pthread_t helper;
    if (job.shared && lsw_start_quiet_thread(&helper, derive_here, batch) != 0) {
        return;
    }
    run_job(&job);
    if (job.shared) {
        pthread_join(helper, NULL);
    }
    if (job.shared && job.preparation.taken > 0) {
        lsw_log("%s: the farm did %zu of %zu, as job %" PRIu64, batch->derivation->title,
                job.preparation.taken, batch->missing.count, job.id);
    }
    lsw_preparation_free(&job.preparation);
}
