/* The agent's link to its coordinator. Work goes on while there is none. */

#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "agent/state.h"
#include "common/guid.h"
#include "common/log.h"
#include "protocol/link/greeting.h"

static const char *address_of(const lsw_agent *agent)
{
    return lsw_key_farm_address(&agent->key, agent->config.coordinator);
}

static void send_state(lsw_agent *agent, const lsw_running *more)
{
    if (!agent->welcomed) {
        return;
    }
    lsw_running *running = lsw_alloc(agent->config.threads + 1, sizeof *running);
    size_t count = 0;
    for (uint32_t lane = 0; lane < agent->config.threads; lane++) {
        const lsw_held_attempt *held = agent->lanes[lane];
        if (held != NULL && held->revoked_us == 0) {
            running[count++] = (lsw_running){
                held->id, lane, held->progress,
                (uint32_t)LSW_MIN((lsw_now_us() - held->started_us) / 1000, UINT32_MAX),
                lsw_stalled_ms(held->job)};
        }
    }
    if (more != NULL && count < LSW_MAX_THREADS) {
        running[count++] = *more;
    }
    lsw_agent_state state = {
        agent->availability, agent->load, agent->fetcher.cache.file_bytes, {running, count}};
    lsw_link_send(agent->link, &(lsw_message){LSW_MSG_STATE, .state = state});
    free(running);
}

void lsw_uplink_send_state(lsw_agent *agent)
{
    send_state(agent, NULL);
}

void lsw_uplink_send_ready(const lsw_agent_job *job, uint32_t loading_ms)
{
    send_state(job->agent,
               &(lsw_running){{job->start.job, LSW_WORKER_READY, 0}, .running_ms = loading_ms});
}

static void on_welcome(lsw_agent *agent, const lsw_welcome *welcome)
{
    if (!lsw_guid_equal(agent->farm, welcome->farm)) {
        lsw_jobs_end_all(agent);
    }
    if (!agent->ever_welcomed && agent->config.expected_worker != NULL) {
        lsw_jobs_expect(agent, agent->config.expected_worker);
    }
    agent->farm = welcome->farm;
    agent->welcomed = agent->ever_welcomed = true;
    agent->failed_dials = 0;
    agent->last_complaint.message[0] = '\0';
    if (!agent->config.quiet) {
        lsw_log("agent '%s' joined the farm at %s, in group '%s', with %u thread%s",
                agent->config.name, address_of(agent), agent->config.group, agent->config.threads,
                agent->config.threads == 1 ? "" : "s");
    }
    lsw_link_set_heartbeat(agent->link, welcome->heartbeat_ms, welcome->silence_ms);
    lsw_fetcher_set_link(&agent->fetcher, agent->link);
    lsw_uplink_send_state(agent);
}

static void forget_attempts(lsw_agent *agent, lsw_attempt_ids ids, bool even_unfinished)
{
    for (size_t i = 0; i < ids.count; i++) {
        lsw_held_attempt *held = lsw_held_find(agent, ids.items[i]);
        if (held == NULL || (held->result == NULL && !even_unfinished)) {
            continue;
        }
        if (held->queue == &held->job->handed) {
            lsw_supervisor_revoke(held);
        } else {
            lsw_held_drop(held);
        }
    }
}

/* False if the message makes no sense here. */
static bool handle(lsw_agent *agent, const lsw_message *message)
{
    bool sound = true;
    lsw_agent_job *job = NULL;
    switch (message->type) {
    case LSW_MSG_JOB_START:
        lsw_jobs_start(agent, message);
        break;
    case LSW_MSG_JOB_END:
        job = lsw_jobs_find(agent, message->job_end);
        if (job != NULL) {
            lsw_jobs_end(job);
        }
        break;
    case LSW_MSG_TASKS:
        for (size_t i = 0; i < message->tasks.count && sound; i++) {
            sound = lsw_jobs_accept(agent, &message->tasks.items[i]);
        }
        break;
    case LSW_MSG_REVOKE:
    case LSW_MSG_ACK:
        forget_attempts(agent, message->attempts, message->type == LSW_MSG_REVOKE);
        break;
    case LSW_MSG_BODIES:
        lsw_fetcher_on_bodies(&agent->fetcher, &message->bodies);
        break;
    case LSW_MSG_REPLY:
        if (!lsw_fetcher_on_reply(&agent->fetcher, &message->reply)) {
            lsw_results_on_reply(agent, &message->reply);
        }
        break;
    default:
        sound = false;
    }
    return sound;
}

static void on_message(void *context, const lsw_message *message)
{
    lsw_agent *agent = context;
    if (!agent->welcomed && message->type == LSW_MSG_WELCOME) {
        on_welcome(agent, &message->welcome);
    } else if (!agent->welcomed || !handle(agent, message)) {
        lsw_error why;
        lsw_error_set(&why, LSW_E_PROTOCOL, "the agent did not expect this %s message",
                      lsw_message_name(message->type));
        lsw_link_close(agent->link, &why);
    }
    lsw_agent_wake(agent);
}

static void on_redial(uv_timer_t *timer)
{
    lsw_uplink_dial(timer->data);
}

static void retry_or_end(lsw_agent *agent, const lsw_error *why)
{
    bool hopeless =
        why->status == LSW_E_DENIED || why->status == LSW_E_VERSION || why->status == LSW_E_INPUT;
    if (hopeless && !agent->ever_welcomed) {
        lsw_agent_end(agent, why);
        return;
    }
    if (!agent->config.quiet && strcmp(why->message, agent->last_complaint.message) != 0) {
        lsw_log("%s; trying again", why->message);
    }
    agent->last_complaint = *why;
    uv_timer_start(&agent->redial, on_redial, lsw_redial_delay_ms(agent->failed_dials++), 0);
}

static void on_close(void *context, const lsw_error *why)
{
    lsw_agent *agent = context;
    lsw_error error;
    lsw_error_set(&error, why->status, "%s the coordinator at %s: %s",
                  agent->welcomed ? "lost" : "cannot join", address_of(agent),
                  why->status == LSW_OK ? "it stopped" : why->message);
    agent->link = NULL;
    agent->welcomed = false;
    lsw_fetcher_set_link(&agent->fetcher, NULL);
    lsw_results_rewind(agent);
    if (!agent->ended) {
        retry_or_end(agent, &error);
    }
}

typedef LSW_LIST(lsw_attempt_id) attempt_list;

static void list_attempt(const void *node, VISIT visit, void *context)
{
    const lsw_held_attempt *held = *(const lsw_held_attempt *const *)node;
    if ((visit == postorder || visit == leaf) && held->revoked_us == 0) {
        LSW_PUSH((attempt_list *)context, held->id);
    }
}

static void send_hello(const lsw_agent *agent)
{
    const lsw_agent_config *config = &agent->config;
    lsw_worker_offer *workers = lsw_alloc(config->workers.count, sizeof *workers);
    for (size_t i = 0; i < config->workers.count; i++) {
        const lsw_agent_worker *worker = &config->workers.items[i];
        workers[i] = (lsw_worker_offer){worker->name, worker->version ? worker->version : "1",
                                        worker->profile};
    }
    lsw_job_id *jobs = lsw_alloc(agent->jobs.count, sizeof *jobs);
    for (size_t i = 0; i < agent->jobs.count; i++) {
        jobs[i] = agent->jobs.items[i]->start.job;
    }
    attempt_list attempts = {0};
    twalk_r(agent->held_by_id, list_attempt, &attempts);
    lsw_identity identity = lsw_identity_of_process();
    lsw_hello hello = {.is_agent = true,
                       .software = LSW_VERSION,
                       .host = identity.host,
                       .user = identity.user,
                       .name = config->name,
                       .group = config->group,
                       .instance = agent->instance,
                       .threads = config->threads,
                       .availability = agent->availability,
                       .workers = {workers, config->workers.count},
                       .farm = agent->farm,
                       .jobs = {jobs, agent->jobs.count},
                       .attempts = {attempts.items, attempts.count}};
    lsw_link_send(agent->link, &(lsw_message){LSW_MSG_HELLO, .hello = hello});
    free(attempts.items);
    free(jobs);
    free(workers);
}

void lsw_uplink_dial(lsw_agent *agent)
{
    lsw_error error;
    if (lsw_key_load(agent->config.key_file, &agent->key, &error) != LSW_OK) {
        retry_or_end(agent, &error);
        return;
    }
    agent->link = lsw_link_dial(&agent->loop, address_of(agent), &agent->key,
                                (lsw_link_handler){agent, NULL, on_message, on_close});
    lsw_link_set_heartbeat(agent->link, LSW_HANDSHAKE_MS / 10, LSW_HANDSHAKE_MS);
    send_hello(agent);
}
