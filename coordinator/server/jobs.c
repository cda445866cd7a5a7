/* The jobs that have not ended: how each enters the scheduler, and how it leaves. */

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "coordinator/server/server.h"
#include "coordinator/store/bodies.h"
#include "protocol/preparation.h"

enum {
    MAX_REMARKS = 20000 /* lines of one job's log, warnings apart */
};

static size_t place_of(const lsw_server *server, lsw_job_id id)
{
    size_t low = 0, high = server->jobs.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        bool before = server->jobs.items[middle]->record.id < id;
        *(before ? &low : &high) = middle + before;
    }
    return low;
}

lsw_live_job *lsw_live_jobs_find(const lsw_server *server, lsw_job_id id)
{
    size_t at = place_of(server, id);
    bool found = at < server->jobs.count && server->jobs.items[at]->record.id == id;
    return found ? server->jobs.items[at] : NULL;
}

lsw_live_job *lsw_live_jobs_find_scheduled(const lsw_server *server, lsw_job_id id)
{
    lsw_live_job *job = lsw_live_jobs_find(server, id);
    return job != NULL && job->phase == LSW_PHASE_SCHEDULED ? job : NULL;
}

static void forget(lsw_server *server, lsw_live_job *job)
{
    if (job != NULL && lsw_live_jobs_find(server, job->record.id) == job) {
        size_t at = place_of(server, job->record.id);
        memmove(&server->jobs.items[at], &server->jobs.items[at + 1],
                (--server->jobs.count - at) * sizeof(lsw_live_job *));
        lsw_live_job_release(job);
    }
}

/** A job's time runs on while no coordinator does. */
static uint64_t deadline_ms(const lsw_server *server, const lsw_job_record *record)
{
    uint64_t now_us = lsw_wall_clock_us();
    uint64_t spent_ms = (now_us - LSW_MIN(record->started_us, now_us)) / 1000;
    uint64_t allowed_ms = LSW_MIN(record->spec.timeout_ms, UINT64_MAX / 4);
    return allowed_ms > 0 ? uv_now(&server->loop) + allowed_ms - LSW_MIN(spent_ms, allowed_ms) : 0;
}

void lsw_live_jobs_add(lsw_server *server, lsw_live_job *job)
{
    const lsw_job_record *record = &job->record;
    forget(server, lsw_live_jobs_find(server, record->id));
    size_t at = place_of(server, record->id);
    LSW_PUSH(&server->jobs, job);
    memmove(&server->jobs.items[at + 1], &server->jobs.items[at],
            (server->jobs.count - 1 - at) * sizeof(lsw_live_job *));
    server->jobs.items[at] = lsw_live_job_hold(job);
    job->unclaimed_until_ms = uv_now(&server->loop) + server->config.agent_timeout_ms;
    lsw_job_traits traits = {
        &record->spec,   record->host,    &job->tasks.graph,           job->done,
        record->version, record->profile, deadline_ms(server, record), job->tasks.program};
    lsw_server_step(server,
                    (lsw_event){LSW_EVENT_JOB_ADDED, .job = record->id, .job_traits = &traits});
}

void lsw_live_jobs_remark(lsw_server *server, lsw_live_job *job, lsw_note note)
{
    if (job->remarks < MAX_REMARKS && !lsw_write_batch_is_full(server)) {
        if (++job->remarks == MAX_REMARKS) {
            note = (lsw_note){.task = -1, .text = "the log is full; only warnings follow"};
        }
        lsw_write_batch_add_note(server, job, note);
    }
}

void lsw_live_jobs_announce(lsw_server *server, const lsw_live_job *job, const char *event)
{
    if (server->on_job_event != NULL &&
        strcmp(job->record.spec.worker, LSW_PREPARATION_WORKER) != 0) {
        server->on_job_event(server->job_event_context, job->record.id, event);
    }
}

/* ---- Ending ---- */

typedef struct ending {
    lsw_db_job db_job;
    lsw_server *server;
    lsw_live_job *job;
    lsw_job_record record; /* a copy, which borrows the job's texts */
} ending;

static void write_end(lsw_db_job *db_job, lsw_db *db)
{
    lsw_job_save_end(db, &((ending *)db_job)->record);
}

/* An end that the disk refuses is told all the same, and the job stays until it is written. */
static void on_end_written(lsw_db_job *db_job)
{
    ending *self = (ending *)db_job;
    self->job->saving = false;
    self->job->phase = LSW_PHASE_ENDED;
    lsw_followers_tell(self->server, self->job);
    if (!self->job->end_announced) {
        self->job->end_announced = true;
        lsw_live_jobs_announce(self->server, self->job, lsw_job_state_name(self->record.state));
    }
    lsw_server_note_store_failure(self->server, &db_job->outcome);
    if (db_job->outcome.status == LSW_OK) {
        forget(self->server, self->job);
    }
    lsw_collector_start(self->server);
    lsw_live_job_release(self->job);
    free(self);
}

void lsw_live_jobs_save_end(lsw_server *server, lsw_live_job *job)
{
    if (job->phase >= LSW_PHASE_ENDING && !job->saving &&
        lsw_live_jobs_find(server, job->record.id) == job) {
        job->saving = true;
        ending *self = lsw_alloc(1, sizeof *self);
        *self = (ending){
            {.run = write_end, on_end_written}, server, lsw_live_job_hold(job), job->record};
        lsw_server_write(server, &self->db_job);
    }
}

static void set_end(lsw_job_record *record, lsw_job_state state, const char *reason)
{
    record->state = state;
    record->reason = lsw_arena_text(&record->arena, reason);
    record->ended_us = lsw_wall_clock_us();
}

void lsw_live_jobs_conclude(lsw_server *server, lsw_live_job *job, lsw_job_state state,
                            const char *reason)
{
    lsw_history_lose_unclaimed(server, job);
    set_end(&job->record, state, reason);
    job->phase = LSW_PHASE_ENDING;
    lsw_server_log(server, "job %" PRIu64 " %s %s%s%s", job->record.id,
                   state == LSW_JOB_FAILED ? "has" : "is", lsw_job_state_name(state),
                   reason[0] != '\0' ? ": " : "", reason);
    /* Otherwise the write batch does this, once the tally has all that is still being committed. */
    if (job->unwritten == 0) {
        lsw_live_jobs_save_end(server, job);
    }
}

static void withdraw(lsw_server *server, lsw_live_job *job)
{
    lsw_server_step(server, (lsw_event){LSW_EVENT_JOB_WITHDRAWN, .job = job->record.id});
    job->phase = LSW_PHASE_RELOADING;
}

void lsw_live_jobs_end(lsw_server *server, lsw_live_job *job, lsw_job_state state,
                       const char *reason)
{
    if (job->phase < LSW_PHASE_ENDING) {
        withdraw(server, job);
        lsw_live_jobs_conclude(server, job, state, reason);
    }
}

/* ---- Resuming ---- */

static lsw_status resume(lsw_server *server, lsw_job_id id, lsw_error *error)
{
    lsw_db *db = server->store.db;
    lsw_live_job *job = lsw_live_job_create();
    lsw_live_job_load(db, job, id);
    lsw_status status = lsw_db_finish(db, error);
    if (status == LSW_OK) {
        lsw_server_log(server,
                       "job %" PRIu64 " goes on, with %" PRIu64 " of %" PRIu64 " tasks done", id,
                       job->record.tally.done, job->record.tasks);
        LSW_PUSH(&server->jobs, job);
        return LSW_OK;
    }
    if (status == LSW_E_CORRUPT && job->record.id == id) {
        set_end(&job->record, LSW_JOB_FAILED, error->message);
        lsw_job_save_end(db, &job->record);
        status = lsw_db_finish(db, error);
    }
    lsw_live_job_release(job);
    return status;
}

/* All are read before any is scheduled, which may hand the connection to the writer. */
lsw_status lsw_live_jobs_resume(lsw_server *server, lsw_error *error)
{
    lsw_db *db = server->store.db;
    LSW_RUN(db,
            "UPDATE jobs SET state = ?, ended = ?, reason = 'its bake did not finish'"
            " WHERE private AND state = ?",
            LSW_INT(LSW_JOB_CANCELLED), LSW_INT(lsw_wall_clock_us()), LSW_INT(LSW_JOB_RUNNING));
    for (lsw_job_id id = 0;
         !server->config.private_farm &&
         (id = LSW_NUMBER(db, "SELECT id FROM jobs WHERE state = ? AND id > ? ORDER BY id",
                          LSW_INT(LSW_JOB_RUNNING), LSW_INT(id))) != 0;) {
        LSW_TRY(resume(server, id, error));
    }
    LSW_TRY(lsw_db_finish(db, error));
    for (size_t i = 0; i < server->jobs.count; i++) {
        lsw_live_job *job = lsw_live_job_hold(server->jobs.items[i]);
        lsw_live_jobs_add(server, job);
        lsw_live_job_release(job);
    }
    return LSW_OK;
}

/* ---- Damaged inputs: a checker looks for them, then the writer forgets them and reads the job
 * anew, which leaves undone each task that has lost an output. ---- */

typedef struct repair {
    lsw_db_job db_job;
    lsw_server *server;
    lsw_live_job *job, *reloaded;
    LSW_LIST(lsw_hash) suspects;
} repair;

static void free_repair(repair *self)
{
    self->job->checking_inputs = false;
    lsw_live_job_release(self->reloaded);
    lsw_live_job_release(self->job);
    free(self->suspects.items);
    free(self);
}

static void reload(lsw_db_job *db_job, lsw_db *db)
{
    repair *self = (repair *)db_job;
    lsw_live_job_load(db, self->reloaded, self->job->record.id);
}

static void on_reloaded(lsw_db_job *db_job)
{
    repair *self = (repair *)db_job;
    if (db_job->outcome.status != LSW_OK) {
        lsw_live_jobs_end(self->server, self->job, LSW_JOB_FAILED, db_job->outcome.message);
    } else if (self->job->phase == LSW_PHASE_RELOADING) {
        lsw_live_jobs_add(self->server, self->reloaded);
    }
    free_repair(self);
}

static void keep_damaged_suspects(lsw_db_job *db_job, lsw_db *db)
{
    repair *self = (repair *)db_job;
    size_t kept = 0;
    for (size_t i = 0; i < self->suspects.count; i++) {
        if (!lsw_body_is_whole(db, &self->suspects.items[i])) {
            self->suspects.items[kept++] = self->suspects.items[i];
        }
    }
    self->suspects.count = kept;
}

static void on_inputs_checked(lsw_db_job *db_job)
{
    repair *self = (repair *)db_job;
    if (db_job->outcome.status != LSW_OK || self->suspects.count == 0 ||
        self->job->phase != LSW_PHASE_SCHEDULED) {
        free_repair(self);
        return;
    }
    withdraw(self->server, self->job);
    for (size_t i = 0; i < self->suspects.count; i++) {
        lsw_bodies_report_damage(self->server, &self->suspects.items[i]);
    }
    self->reloaded = lsw_live_job_create();
    db_job->run = reload;
    db_job->done = on_reloaded;
    lsw_server_write(self->server, db_job);
}

void lsw_live_jobs_check_inputs(lsw_server *server, lsw_live_job *job, uint32_t task)
{
    if (job->checking_inputs) {
        return;
    }
    job->checking_inputs = true;
    repair *self = lsw_alloc(1, sizeof *self);
    *self = (repair){
        {.run = keep_damaged_suspects, on_inputs_checked}, server, .job = lsw_live_job_hold(job)};
    lsw_task_view view = lsw_task_view_of(&job->tasks, task);
    for (uint32_t i = 0; i < view.input_count; i++) {
        LSW_PUSH(&self->suspects,
                 lsw_task_list_find(&job->tasks, lsw_task_view_input(&view, i))->body.hash);
    }
    for (size_t i = 0; i < job->tasks.shared_inputs.count; i++) {
        LSW_PUSH(&self->suspects, job->tasks.shared_inputs.items[i].body.hash);
    }
    if (job->tasks.program != NULL) {
        LSW_PUSH(&self->suspects, job->tasks.program->body.hash);
    }
    lsw_db_pool_send(server->checkers, &self->db_job);
}
