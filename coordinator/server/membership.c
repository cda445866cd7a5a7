/* The agents: who has joined, what each has been told, and whether it may take work. */

#include <stdio.h>
#include <stdlib.h>

#include "common/guid.h"
#include "coordinator/server/server.h"
#include "protocol/shipping.h"

#define GONE_FOR_US UINT64_C(3600000000)

enum {
    MAX_GONE = 1000
};

/* ---- Telling an agent ---- */

void lsw_member_flush(lsw_member *member)
{
    if (member->batch.frames.size > 0) {
        lsw_link_send_batch(member->peer->link, &member->batch);
    }
    if (member->batch.frames.capacity > LSW_INLINE_BYTES) {
        lsw_buffer_free(&member->batch.frames);
    }
}

void lsw_member_post(lsw_member *member, lsw_message_type type, const void *item)
{
    if (member->batch.type != type) {
        lsw_member_flush(member);
        member->batch.type = type;
    }
    lsw_batch_add(&member->batch, item);
}

static void tell(lsw_member *member, const lsw_message *message)
{
    lsw_member_flush(member);
    lsw_peer_send(member->peer, message);
}

static size_t place_of_job(const lsw_member *member, lsw_job_id job)
{
    size_t at = 0;
    while (at < member->jobs.count && member->jobs.items[at] != job) {
        at++;
    }
    return at;
}

const lsw_worker_offer *lsw_member_worker_for(const lsw_member *member, const lsw_live_job *job)
{
    return lsw_agent_worker_for(&member->traits, &job->record.spec, job->tasks.program);
}

bool lsw_member_runs_shipped(const lsw_member *member, const lsw_live_job *job)
{
    const lsw_worker_offer *worker =
        job->tasks.program != NULL ? lsw_member_worker_for(member, job) : NULL;
    return worker != NULL && lsw_version_is_shipped(worker->version);
}

void lsw_member_start_job(lsw_member *member, const lsw_live_job *job)
{
    const lsw_job_record *record = &job->record;
    if (place_of_job(member, record->id) < member->jobs.count) {
        return;
    }
    LSW_PUSH(&member->jobs, record->id);
    LSW_LIST(lsw_entry) inputs = {0};
    for (size_t i = 0; i < job->tasks.shared_inputs.count; i++) {
        LSW_PUSH(&inputs, job->tasks.shared_inputs.items[i]);
    }
    if (lsw_member_runs_shipped(member, job)) {
        LSW_PUSH(&inputs, *job->tasks.program);
    }
    lsw_job_start start = {record->id,
                           record->spec.worker,
                           record->spec.task_timeout_ms,
                           {inputs.items, inputs.count}};
    lsw_grants_add_shared_inputs(member->peer, &start);
    tell(member, &(lsw_message){LSW_MSG_JOB_START, .job_start = start});
    free(inputs.items);
}

void lsw_membership_end_job(lsw_server *server, lsw_job_id job)
{
    for (size_t i = 0; i < server->members.count; i++) {
        lsw_member *member = server->members.items[i];
        size_t at = member != NULL ? place_of_job(member, job) : 0;
        if (member != NULL && at < member->jobs.count) {
            member->jobs.items[at] = member->jobs.items[--member->jobs.count];
            tell(member, &(lsw_message){LSW_MSG_JOB_END, .job_end = job});
        }
    }
}

void lsw_member_assign(lsw_member *member, const lsw_live_job *job, lsw_attempt_id id, bool alone)
{
    lsw_member_start_job(member, job);
    lsw_grants_add_task_inputs(member->peer, job, id.task);
    lsw_task_view task = lsw_task_view_of(&job->tasks, id.task);
    lsw_entry *inputs = lsw_alloc(task.input_count, sizeof *inputs);
    lsw_channel_name *outputs = lsw_alloc(task.output_count, sizeof *outputs);
    for (uint32_t i = 0; i < task.input_count; i++) {
        inputs[i].channel = lsw_task_view_input(&task, i);
        inputs[i].body = lsw_task_list_find(&job->tasks, inputs[i].channel)->body;
    }
    for (uint32_t i = 0; i < task.output_count; i++) {
        outputs[i] = lsw_task_view_output(&task, i).name;
    }
    lsw_assignment assignment = {.id = id,
                                 .alone = alone,
                                 .stage = task.stage,
                                 .subject = task.subject,
                                 .parameters = task.parameters,
                                 .cost = task.cost,
                                 .inputs = {inputs, task.input_count},
                                 .outputs = {outputs, task.output_count}};
    lsw_member_post(member, LSW_MSG_TASKS, &assignment);
    free(outputs);
    free(inputs);
}

/* ---- Whether it takes work ---- */

static size_t place_of_drained(const lsw_server *server, const char *name)
{
    size_t at = 0;
    while (at < server->drained.count && strcmp(server->drained.items[at], name) != 0) {
        at++;
    }
    return at;
}

static void review(lsw_server *server, lsw_member *member)
{
    member->drained = place_of_drained(server, member->label) < server->drained.count ||
                      place_of_drained(server, member->hello.name) < server->drained.count;
    bool paused = member->drained || member->availability != LSW_AGENT_READY;
    if (member->peer != NULL && paused != member->paused) {
        member->paused = paused;
        lsw_event_kind kind = paused ? LSW_EVENT_AGENT_PAUSED : LSW_EVENT_AGENT_RESUMED;
        lsw_server_step(server, (lsw_event){kind, .agent = member->number});
    }
}

void lsw_membership_set_drained(lsw_server *server, const char *name, bool drained)
{
    size_t at = place_of_drained(server, name);
    if (drained && at == server->drained.count) {
        lsw_texts_add(&server->drained, "%s", name);
    } else if (!drained && at < server->drained.count) {
        free(server->drained.items[at]);
        server->drained.items[at] = server->drained.items[--server->drained.count];
    }
    for (size_t i = 0; i < server->known_members.count; i++) {
        lsw_member *member = server->known_members.items[i];
        review(server, member);
        if (!drained && member->peer != NULL && strcmp(member->label, name) == 0) {
            lsw_server_step(server, (lsw_event){LSW_EVENT_AGENT_PARDONED, .agent = member->number});
        }
    }
}

void lsw_on_state(lsw_peer *peer, const lsw_message *message)
{
    lsw_member *member = peer->member;
    const lsw_agent_state *state = &message->state;
    member->last_seen_us = lsw_wall_clock_us();
    member->load = state->load;
    member->cache_bytes = state->cache_bytes;
    member->running.count = 0;
    member->has_stalled_worker = false;
    for (size_t i = 0; i < state->running.count; i++) {
        const lsw_running *running = &state->running.items[i];
        if (running->id.task == LSW_WORKER_READY) {
            lsw_server_step(peer->server,
                            (lsw_event){LSW_EVENT_WORKER_READY, member->number, running->id.job,
                                        .setup_ms = running->running_ms});
            continue;
        }
        LSW_PUSH(&member->running, *running);
        member->has_stalled_worker |= lsw_running_is_stalled(running);
    }
    lsw_server_step(peer->server,
                    (lsw_event){LSW_EVENT_AGENT_REPORTED, member->number,
                                .running = {state->running.items, state->running.count}});
    if (member->availability != state->availability) {
        member->availability = state->availability;
        review(peer->server, member);
    }
}

const lsw_running *lsw_member_running(const lsw_member *member, lsw_attempt_id id)
{
    for (size_t i = 0; i < member->running.count; i++) {
        if (memcmp(&member->running.items[i].id, &id, sizeof id) == 0) {
            return &member->running.items[i];
        }
    }
    return NULL;
}

/* ---- Coming and going ---- */

static void forget_member(lsw_server *server, size_t at)
{
    lsw_member *member = server->known_members.items[at];
    memmove(&server->known_members.items[at], &server->known_members.items[at + 1],
            (--server->known_members.count - at) * sizeof(lsw_member *));
    lsw_arena_free(&member->arena);
    free(member);
}

void lsw_membership_prune(lsw_server *server, bool all)
{
    uint64_t now_us = lsw_wall_clock_us();
    for (size_t at = server->known_members.count, gone = 0; at-- > 0;) {
        const lsw_member *member = server->known_members.items[at];
        if (member->peer == NULL &&
            (all || ++gone > MAX_GONE || member->last_seen_us + GONE_FOR_US < now_us)) {
            forget_member(server, at);
        }
    }
}

void lsw_membership_dismiss(lsw_member *member, const char *why)
{
    lsw_server *server = member->peer->server;
    if (!server->stopping) {
        lsw_server_log(server, "agent '%s' left: %s", member->label, why);
        lsw_server_step(server, (lsw_event){LSW_EVENT_AGENT_LEFT, .agent = member->number});
    }
    server->members.items[member->number] = NULL;
    member->peer->member = NULL;
    member->peer = NULL;
    free(member->jobs.items);
    free(member->running.items);
    lsw_buffer_free(&member->batch.frames);
    member->jobs.count = member->running.count = 0;
}

/** Takes the first of NAME, NAME~2 and so on that no connected agent has, with its count. */
static void choose_label(lsw_server *server, lsw_member *member)
{
    snprintf(member->label, sizeof member->label, "%s", member->hello.name);
    for (size_t at = 0, number = 1; at < server->known_members.count;) {
        const lsw_member *other = server->known_members.items[at++];
        if (strcmp(other->label, member->label) != 0) {
            continue;
        }
        if (other->peer == NULL) {
            member->tasks_done = other->tasks_done;
            member->counted_since_us = other->counted_since_us;
            forget_member(server, at - 1);
            return;
        }
        snprintf(member->label, sizeof member->label, "%s~%u", member->hello.name,
                 (unsigned)++number);
        at = 0;
    }
}

static lsw_member *enrol(lsw_peer *peer, const lsw_hello *hello)
{
    lsw_server *server = peer->server;
    lsw_member *member = peer->member = lsw_alloc(1, sizeof *member);
    lsw_message kept = {LSW_MSG_HELLO, .hello = *hello};
    kept.hello.jobs.count = kept.hello.attempts.count = 0;
    member->hello = lsw_message_copy(&kept, &member->arena).hello;
    hello = &member->hello;
    member->traits = (lsw_agent_traits){hello->name,    hello->group,         hello->host,
                                        hello->threads, hello->workers.items, hello->workers.count};
    member->peer = peer;
    member->availability = hello->availability;
    member->last_seen_us = member->counted_since_us = lsw_wall_clock_us();
    snprintf(member->address, sizeof member->address, "%s", lsw_link_peer(peer->link));
    choose_label(server, member);
    LSW_PUSH(&server->known_members, member);
    while (member->number < server->members.count && server->members.items[member->number]) {
        member->number++;
    }
    if (member->number == server->members.count) {
        LSW_PUSH(&server->members, NULL);
    }
    return server->members.items[member->number] = member;
}

static void take_stock(lsw_server *server, lsw_member *member, const lsw_hello *hello)
{
    for (size_t i = 0; i < hello->jobs.count; i++) {
        const lsw_live_job *job = lsw_live_jobs_find_scheduled(server, hello->jobs.items[i]);
        if (job != NULL && lsw_scheduler_suits(server->scheduler, member->number, job->record.id)) {
            lsw_member_start_job(member, job);
        } else {
            tell(member, &(lsw_message){LSW_MSG_JOB_END, .job_end = hello->jobs.items[i]});
        }
    }
    for (size_t i = 0; i < hello->attempts.count; i++) {
        lsw_attempt_id id = hello->attempts.items[i];
        lsw_live_job *job = lsw_live_jobs_find_scheduled(server, id.job);
        if (job != NULL && id.task < job->record.tasks) {
            lsw_grants_add_task_inputs(member->peer, job, id.task);
            lsw_event kept = {LSW_EVENT_ATTEMPT_KEPT, member->number, id.job, id.task,
                              .attempt = id.number};
            lsw_history_claim(job, &kept);
            lsw_server_step(server, kept);
        } else {
            lsw_member_post(member, LSW_MSG_REVOKE, &id);
        }
    }
}

void lsw_membership_admit(lsw_peer *peer, const lsw_hello *hello)
{
    lsw_server *server = peer->server;
    for (size_t i = 0; i < server->members.count; i++) {
        const lsw_member *other = server->members.items[i];
        if (other != NULL && lsw_guid_equal(other->hello.instance, hello->instance)) {
            lsw_peer_drop(other->peer, LSW_E_STATE, "it has dialled again");
        }
    }
    lsw_member *member = enrol(peer, hello);
    lsw_server_log(server, "agent '%s' joined from %s, in group '%s', with %u thread%s",
                   member->label, member->address, hello->group, hello->threads,
                   hello->threads == 1 ? "" : "s");
    lsw_server_step(server, (lsw_event){LSW_EVENT_AGENT_JOINED, member->number,
                                        .agent_traits = &member->traits});
    review(server, member);
    if (lsw_guid_equal(hello->farm, server->store.farm)) {
        take_stock(server, member, hello);
    }
}
