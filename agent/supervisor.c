/* A lane is one of the agent's threads. Attempts take lanes in the order given, across jobs, so the
 * workers together never run more than --threads tasks. */

#include <inttypes.h>
#include <stdlib.h>

#include "agent/state.h"
#include "common/file.h"
#include "common/log.h"
#include "protocol/channel/name.h"

enum {
    /* Tasks so short that a round trip to the worker would show wait in the worker instead. */
    WORK_AHEAD_US = 50000,
    MAX_AHEAD_PER_LANE = 128,
    /* With this many waiting there, waking for each result would cost more than the tasks do. The
     * worker still sends each at once, so that a crash is blamed on the right task. */
    RESTFUL_AHEAD_PER_LANE = 64,
    /* Small inputs go along with their description up to these; the worker asks for the rest. */
    INLINE_TASK_BYTES = 3 << 20,
    INLINE_SHARED_BYTES = 64 << 20,
    REVOKED_GRACE_US = 5000000,
    DISMISSAL_GRACE_MS = 2000,
};

static void take_lane(lsw_held_attempt *held, uint32_t lane)
{
    lsw_agent *agent = held->job->agent;
    agent->lanes[lane] = held;
    agent->running_count++;
    held->job->running_count++;
    held->has_lane = true;
    held->lane = lane;
    held->started_us = lsw_now_us();
}

/* The caller moves the attempt on. With `pass_on`, its lane goes to the next that the worker has.
 */
static void take_back(lsw_held_attempt *held, bool pass_on)
{
    lsw_agent_job *job = held->job;
    lsw_held_attempt *next = TAILQ_NEXT(held, place);
    lsw_held_move(held, NULL);
    job->handed_count--;
    job->runs_one_alone = false;
    if (!held->has_lane) {
        return;
    }
    job->agent->lanes[held->lane] = NULL;
    job->agent->running_count--;
    job->running_count--;
    while (next != NULL && next->has_lane) {
        next = TAILQ_NEXT(next, place);
    }
    if (pass_on && next != NULL) {
        take_lane(next, held->lane);
    }
}

static void end_handed(lsw_agent_job *job, lsw_outcome of_running, const char *reason)
{
    for (lsw_held_attempt *held = NULL; (held = TAILQ_FIRST(&job->handed)) != NULL;) {
        take_back(held, false);
        lsw_results_add_failure(held, held->has_lane ? of_running : LSW_OUTCOME_RETURNED, reason);
    }
    job->child = NULL;
    job->idle_us = 0;
    job->child_has_started = job->child_has_inputs = job->culprit_known = false;
    job->to_child.frames.size = 0;
    lsw_agent_wake(job->agent);
}

void lsw_supervisor_clear(lsw_agent_job *job)
{
    if (job->child != NULL) {
        bool at_once = job->handed_count > 0 || job->agent->ended;
        lsw_child_dismiss(job->child, at_once ? 0 : DISMISSAL_GRACE_MS);
        end_handed(job, LSW_OUTCOME_RETURNED, "the agent stopped");
    }
}

/* ---- From the worker ---- */

/* As when it needs a library that this machine lacks, which is no fault of its tasks. */
static void reject_unstartable(lsw_agent_job *job, const char *why)
{
    char *reason = lsw_format("the program that the job ships could not start: %s", why);
    lsw_log("job %" PRIu64 ": %s", job->start.job, reason);
    end_handed(job, LSW_OUTCOME_REJECTED, reason);
    lsw_jobs_give_back(job->agent, job, LSW_OUTCOME_REJECTED, reason);
    free(reason);
}

static void on_worker_gone(void *context, const char *obituary)
{
    lsw_agent_job *job = context;
    if (lsw_job_runs_shipped(job) && !job->child_has_started) {
        reject_unstartable(job, obituary);
        return;
    }
    lsw_outcome outcome = job->running_count == 1 ? LSW_OUTCOME_FAILED : LSW_OUTCOME_INTERRUPTED;
    if (job->handed_count > 0 && !job->agent->config.quiet) {
        lsw_log("job %" PRIu64 ": %s", job->start.job, obituary);
    }
    if (job->culprit_known && job->handed_count > 0) {
        lsw_held_attempt *oldest = TAILQ_FIRST(&job->handed);
        take_back(oldest, false);
        lsw_results_add_failure(oldest, LSW_OUTCOME_FAILED, obituary);
        outcome = LSW_OUTCOME_RETURNED;
    }
    end_handed(job, outcome, obituary);
}

static lsw_held_attempt *find_handed(const lsw_agent_job *job, lsw_attempt_id id)
{
    lsw_held_attempt *held = TAILQ_FIRST(&job->handed);
    while (held != NULL && !lsw_attempt_equal(held->id, id)) {
        held = TAILQ_NEXT(held, place);
    }
    return held;
}

static bool fits_assignment(const lsw_result *result, const lsw_assignment *assignment)
{
    size_t count = result->outcome == LSW_OUTCOME_DONE ? assignment->outputs.count : 0;
    for (size_t i = 0; i < LSW_MIN(count, result->outputs.count); i++) {
        lsw_channel_ref declared = {assignment->outputs.items[i], LSW_CHANNEL_JOB};
        if (lsw_channel_ref_compare(&declared, &result->outputs.items[i].channel) != 0) {
            return false;
        }
    }
    return result->outputs.count == count;
}

static void on_result(lsw_agent_job *job, const lsw_result *result)
{
    lsw_held_attempt *held = find_handed(job, result->id);
    if (held == NULL || !fits_assignment(result, held->assignment)) {
        lsw_child_kill(job->child, "reported a result that fits no task of its own");
        return;
    }
    uint64_t took_us = result->times.setup_us + result->times.work_us + 1;
    job->typical_us = LSW_MAX(took_us, job->typical_us / 2);
    job->heard_result = true;
    job->culprit_known &= held != TAILQ_FIRST(&job->handed);
    take_back(held, true);
    lsw_results_add(held, result);
}

static void on_fetch(const lsw_agent_job *job, const lsw_hash_request *request)
{
    const lsw_cached_input *body =
        request->hashes.count == 1
            ? lsw_input_cache_find(&job->agent->fetcher.cache, request->hashes.items)
            : NULL;
    lsw_bytes bytes = {body ? body->bytes : NULL, body && body->bytes ? body->size : 0};
    lsw_link *link = lsw_child_link(job->child);
    if (link != NULL) {
        lsw_link_send(link,
                      &(lsw_message){LSW_MSG_BODIES, .bodies = {request->request, {&bytes, 1}}});
    }
}

static void on_progress(const lsw_agent_job *job, lsw_running report)
{
    lsw_held_attempt *held = find_handed(job, report.id);
    if (held != NULL) {
        held->progress = report.progress;
    } else if (report.id.task == LSW_WORKER_READY) {
        lsw_uplink_send_ready(job, report.running_ms);
    }
}

static void on_worker_message(void *context, const lsw_message *message)
{
    lsw_agent_job *job = context;
    lsw_agent *agent = job->agent;
    job->child_has_started = true;
    if (message->type == LSW_MSG_RESULTS) {
        for (size_t i = 0; i < message->results.count; i++) {
            on_result(job, &message->results.items[i]);
        }
    } else if (message->type == LSW_MSG_STATE && message->state.running.count == 1) {
        on_progress(job, *message->state.running.items);
    } else if (message->type == LSW_MSG_LOG) {
        if (agent->welcomed && find_handed(job, message->log.id) != NULL &&
            lsw_link_backlog(agent->link) < LSW_MAX_FRAME_BYTES) {
            lsw_link_send(agent->link, message);
        }
    } else if (message->type == LSW_MSG_FETCH) {
        on_fetch(job, &message->hashes);
    } else {
        lsw_child_kill(job->child, "sent a message that is not a worker's to send");
    }
}

/* ---- To the worker ---- */

static lsw_status start_child(lsw_agent_job *job, lsw_error *error)
{
    lsw_agent *agent = job->agent;
    lsw_agent_worker worker = *job->worker;
    char *program = NULL;
    if (lsw_job_runs_shipped(job)) {
        /* It runs from the cache, which has checked its hash and keeps it until the job ends. */
        const lsw_entry *last = &job->start.shared_inputs.items[job->start.shared_inputs.count - 1];
        worker.executable = program = lsw_input_cache_path(&agent->fetcher.cache, &last->body.hash);
        uv_fs_t request;
        uv_fs_chmod(&agent->loop, &request, program, 0700, NULL); /* a failure shows at the start */
        uv_fs_req_cleanup(&request);
    }
    lsw_child_handler handler = {job, on_worker_message, on_worker_gone};
    lsw_status status = lsw_child_start(&agent->loop, &worker, !agent->config.normal_priority,
                                        handler, &job->child, error);
    if (status != LSW_OK && program != NULL) {
        lsw_error_wrap(error, "the program that the job ships, %s, could not start", program);
    }
    free(program);
    return status;
}

void lsw_supervisor_start_worker(lsw_agent_job *job)
{
    lsw_agent *agent = job->agent;
    const lsw_agent_config *config = &agent->config;
    lsw_error error;
    if (lsw_input_cache_make_folders(&agent->fetcher.cache, &error) != LSW_OK ||
        lsw_folder_make(job->scratch, &error) != LSW_OK || start_child(job, &error) != LSW_OK) {
        lsw_log("%s", error.message);
        lsw_jobs_give_back(agent, job, LSW_OUTCOME_REJECTED, error.message);
        return;
    }
    lsw_worker_start start = {config->threads, agent->fetcher.cache.bodies, job->scratch};
    lsw_link_send(lsw_child_link(job->child),
                  &(lsw_message){LSW_MSG_WORKER_START, .worker_start = start});
}

static lsw_entry with_bytes(lsw_entry entry, const lsw_cached_input *body, size_t *budget)
{
    bool fits =
        body->bytes != NULL && body->size == entry.body.stored_size && body->size <= *budget;
    entry.bytes = (lsw_bytes){body->bytes, fits ? body->size : 0};
    *budget -= entry.bytes.count;
    return entry;
}

static void describe_shared_inputs(lsw_agent_job *job)
{
    lsw_batch batch = {.type = LSW_MSG_JOB_CHANNELS};
    size_t budget = INLINE_SHARED_BYTES;
    for (size_t i = 0; i < job->shared_inputs.count; i++) {
        lsw_entry entry =
            with_bytes(job->start.shared_inputs.items[i], job->shared_inputs.bodies[i], &budget);
        lsw_batch_add(&batch, &entry);
    }
    lsw_link_send_batch(lsw_child_link(job->child), &batch);
    lsw_buffer_free(&batch.frames);
    job->child_has_inputs = true;
}

static void hand_over(lsw_held_attempt *held)
{
    lsw_agent_job *job = held->job;
    lsw_agent *agent = job->agent;
    if (!job->child_has_inputs) {
        describe_shared_inputs(job);
    }
    lsw_assignment assignment = *held->assignment;
    lsw_entry *inputs = lsw_arena_alloc(&held->arena, assignment.inputs.count, sizeof *inputs);
    size_t budget = INLINE_TASK_BYTES;
    for (size_t i = 0; i < assignment.inputs.count; i++) {
        inputs[i] = with_bytes(assignment.inputs.items[i], held->inputs.bodies[i], &budget);
    }
    assignment.inputs.items = inputs;
    lsw_batch_add(&job->to_child, &assignment);
    lsw_held_move(held, &job->handed);
    job->handed_count++;
    job->runs_one_alone = assignment.alone;
    for (uint32_t lane = 0; agent->running_count < agent->config.threads && !held->has_lane;
         lane++) {
        if (agent->lanes[lane] == NULL) {
            take_lane(held, lane);
        }
    }
}

static bool has_room(const lsw_agent *agent, const lsw_agent_job *job)
{
    size_t threads = agent->config.threads;
    size_t ahead = job->typical_us > 0 ? WORK_AHEAD_US / job->typical_us : 0;
    return agent->running_count < threads ||
           (job->running_count == threads &&
            job->handed_count < threads * (1 + LSW_MIN(ahead, MAX_AHEAD_PER_LANE)));
}

/* Lets a worker that has no task yet load the shared inputs meanwhile. */
static void give_head_start(lsw_agent_job *job)
{
    lsw_link *link = job->child != NULL ? lsw_child_link(job->child) : NULL;
    if (link != NULL && !job->child_has_inputs && job->agent->held_count == 0 &&
        job->shared_inputs.count > 0 && job->shared_inputs.missing == 0) {
        describe_shared_inputs(job);
        lsw_link_send(link, &(lsw_message){.type = LSW_MSG_TASKS});
    }
}

void lsw_supervisor_fill(lsw_agent *agent)
{
    for (lsw_held_attempt *held = TAILQ_FIRST(&agent->queued), *next = NULL; held != NULL;
         held = next) {
        lsw_agent_job *job = held->job;
        next = TAILQ_NEXT(held, place);
        if (held->inputs.missing > 0 || job->shared_inputs.missing > 0) {
            continue;
        }
        if (job->child == NULL) {
            lsw_supervisor_start_worker(job);
            next = TAILQ_FIRST(&agent->queued);
            continue;
        }
        job->blocked |= job->runs_one_alone || (held->assignment->alone && job->handed_count > 0) ||
                        lsw_child_link(job->child) == NULL;
        if (job->blocked) {
            continue;
        }
        if (!has_room(agent, job)) {
            break;
        }
        hand_over(held);
    }
    for (size_t i = 0; i < agent->jobs.count; i++) {
        lsw_agent_job *job = agent->jobs.items[i];
        job->blocked = false;
        give_head_start(job);
        if (job->to_child.frames.size == 0) {
            continue;
        }
        lsw_link_send_batch(lsw_child_link(job->child), &job->to_child);
        if (job->handed_count > (size_t)agent->config.threads * RESTFUL_AHEAD_PER_LANE) {
            lsw_child_rest(job->child);
        }
    }
}

void lsw_supervisor_revoke(lsw_held_attempt *held)
{
    lsw_link *link = lsw_child_link(held->job->child);
    held->revoked_us = lsw_now_us();
    if (link != NULL) {
        lsw_link_send(link, &(lsw_message){LSW_MSG_REVOKE, .attempts = {&held->id, 1}});
    }
}

static bool runs_only_unwanted(const lsw_agent_job *job, uint64_t now_us)
{
    const lsw_held_attempt *held = TAILQ_FIRST(&job->handed);
    for (; held != NULL && held->has_lane; held = TAILQ_NEXT(held, place)) {
        if (held->revoked_us == 0 || now_us - held->revoked_us < REVOKED_GRACE_US) {
            return false;
        }
    }
    return true;
}

void lsw_supervisor_watch(lsw_agent *agent)
{
    uint64_t now_us = lsw_now_us();
    for (size_t i = 0; i < agent->jobs.count; i++) {
        lsw_agent_job *job = agent->jobs.items[i];
        const lsw_held_attempt *oldest = TAILQ_FIRST(&job->handed);
        uint64_t limit_ms = job->start.task_timeout_ms;
        if (oldest == NULL || lsw_child_link(job->child) == NULL) {
            continue;
        }
        if (limit_ms > 0 && (now_us - oldest->started_us) / 1000 > limit_ms) {
            char *why =
                lsw_format("ran past the task_timeout of %g seconds", (double)limit_ms / 1000);
            job->culprit_known = true;
            lsw_child_kill(job->child, why);
            free(why);
        } else if (runs_only_unwanted(job, now_us)) {
            lsw_child_kill(job->child, "did not stop a task that was no longer wanted");
        }
    }
}
