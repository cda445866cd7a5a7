/* All that happens to jobs in one turn of the loop is written as one db job. Only when that is
 * durable does a task count as done, and its agent hear so. While a job has plenty of ready tasks,
 * its results wait for those of a few more turns, since a transaction costs more than a result. */

#include <stdlib.h>

#include "coordinator/server/server.h"
#include "coordinator/store/bodies.h"
#include "coordinator/store/channels.h"

enum {
    MAX_BYTES = 32 << 20,   /* past which no task goes out until the disk has caught up */
    MAX_WAITING = 32,       /* entries */
    MAX_STORE_FAILURES = 3, /* in a row, after which a job fails */
};

typedef struct commit {
    lsw_attempt_record attempt;
    const lsw_result *result;
    lsw_peer *peer;          /* NULL for a cached result */
    lsw_worker_offer worker; /* that made it, if it is to be cached */
    bool lacks_bodies;
} commit;

typedef struct write_entry {
    enum {
        START,
        ATTEMPT,
        NOTE,
        PIN,
        COMMIT
    } kind;
    lsw_live_job *job;
    uint64_t last_note; /* of its job, once this is written */
    union {
        lsw_attempt_record attempt;
        lsw_note note;
        commit commit;
    };
} write_entry;

typedef struct lsw_write_batch {
    lsw_db_job db_job;
    lsw_server *server;
    LSW_LIST(write_entry) entries;
    lsw_arena arena;
    size_t bytes;
} lsw_write_batch;

/* ---- On the writer ---- */

static void write_notes(lsw_db *db, const commit *self, uint64_t last_note)
{
    const lsw_result *result = self->result;
    lsw_note note = {result->id.job, last_note - result->warnings.count - result->outputs.count,
                     LSW_NOTE_WARNING, result->id.task, .agent = self->attempt.agent};
    for (size_t i = 0; i < result->warnings.count; i++) {
        note.serial++;
        note.text = result->warnings.items[i];
        lsw_note_insert(db, &note);
    }
    note.kind = LSW_NOTE_CHANNEL;
    for (size_t i = 0; i < result->outputs.count; i++) {
        lsw_channel_text name = lsw_channel_format(result->outputs.items[i].channel.name);
        note.serial++;
        note.text = name.text;
        lsw_note_insert(db, &note);
    }
}

static void write_commit(lsw_db *db, write_entry *item)
{
    commit *self = &item->commit;
    const lsw_result *result = self->result;
    lsw_running_attempt_delete(db, &self->attempt);
    for (size_t i = 0; i < result->outputs.count; i++) {
        self->lacks_bodies |= !lsw_body_add_entry(db, &result->outputs.items[i]);
    }
    if (self->lacks_bodies) {
        return;
    }
    for (size_t i = 0; i < result->outputs.count; i++) {
        const lsw_entry *output = &result->outputs.items[i];
        lsw_channel_bind(db, result->id.job, output, result->id.task);
        if (self->peer != NULL && !lsw_entry_is_inline(output)) {
            lsw_body_release(db, self->peer->serial, &output->body.hash);
        }
    }
    if (self->worker.name != NULL) {
        lsw_hash key = lsw_task_key(&item->job->tasks, result->id.task, &self->worker);
        if (self->peer != NULL) {
            lsw_result_save(db, &key, result);
        } else {
            lsw_result_touch(db, &key);
        }
    }
    lsw_attempt_insert(db, &self->attempt);
    write_notes(db, self, item->last_note);
}

static void write_entries(lsw_db_job *db_job, lsw_db *db)
{
    lsw_write_batch *self = (lsw_write_batch *)db_job;
    for (size_t i = 0; i < self->entries.count && lsw_db_is_sound(db); i++) {
        write_entry *item = &self->entries.items[i];
        const lsw_job_record *record = &item->job->record;
        if (item->kind == COMMIT) {
            write_commit(db, item);
        } else if (item->kind == START) {
            lsw_running_attempt_insert(db, &item->attempt);
        } else if (item->kind == ATTEMPT) {
            lsw_running_attempt_delete(db, &item->attempt);
            lsw_attempt_insert(db, &item->attempt);
        } else if (item->kind == NOTE) {
            lsw_note_insert(db, &item->note);
        } else {
            lsw_job_pin(db, record->id, record->version, record->profile);
        }
    }
}

/* ---- Once written ---- */

static void count_commit(lsw_server *server, lsw_live_job *job, const commit *self)
{
    const lsw_result *result = self->result;
    for (size_t i = 0; i < result->outputs.count; i++) {
        lsw_task_list_commit(&job->tasks, &result->outputs.items[i]);
    }
    for (size_t i = 0; i < result->counters.count; i++) {
        lsw_tally_count(&job->record.tally, &result->counters.items[i]);
    }
    lsw_live_job_count(job, result->id.task, self->peer == NULL);
    job->record.tally.warnings += (uint32_t)result->warnings.count;
    job->store_failures = 0;
    server->totals.tasks_done++;
    server->totals.tasks_cached += self->peer == NULL;
    if (self->peer != NULL && self->peer->member != NULL) {
        self->peer->member->tasks_done++;
    }
}

/* A result that could not be stored is acknowledged too: its task runs again. */
static void settle_commit(lsw_write_batch *write_batch, lsw_live_job *job, const commit *self)
{
    lsw_server *server = write_batch->server;
    const lsw_error *outcome = &write_batch->db_job.outcome;
    lsw_attempt_id id = self->result->id;
    bool stored = outcome->status == LSW_OK && !self->lacks_bodies;
    if (stored) {
        count_commit(server, job, self);
    }
    if (self->peer != NULL && self->peer->member != NULL) {
        lsw_member_post(self->peer->member, LSW_MSG_ACK, &id);
    }
    if (job->phase != LSW_PHASE_SCHEDULED) {
        return;
    }
    lsw_event_kind kind = stored ? LSW_EVENT_COMMITTED : LSW_EVENT_COMMIT_FAILED;
    lsw_server_step(server, (lsw_event){kind, .job = id.job, id.task});
    if (stored || self->peer == NULL) {
        return;
    }
    /* One failure of the disk counts once, however many results it takes along. */
    job->store_failures += self->attempt.serial > job->last_failed_attempt;
    job->last_failed_attempt = LSW_MAX(job->last_failed_attempt, job->last_attempt);
    if (job->store_failures >= MAX_STORE_FAILURES) {
        char *reason = lsw_format("its results cannot be stored: %s",
                                  outcome->status != LSW_OK ? outcome->message
                                                            : "their bytes do not arrive whole");
        lsw_live_jobs_end(server, job, LSW_JOB_FAILED, reason);
        free(reason);
    }
}

static void on_written(lsw_db_job *db_job)
{
    lsw_write_batch *self = (lsw_write_batch *)db_job;
    lsw_server *server = self->server;
    server->write_batch_bytes -= self->bytes;
    lsw_server_note_store_failure(server, &db_job->outcome);
    for (size_t i = 0; i < self->entries.count; i++) {
        write_entry *item = &self->entries.items[i];
        lsw_live_job *job = item->job;
        bool is_commit = item->kind == COMMIT;
        if (db_job->outcome.status == LSW_OK && !(is_commit && item->commit.lacks_bodies) &&
            item->last_note > 0) {
            job->last_written_note = item->last_note;
        }
        if (is_commit) {
            settle_commit(self, job, &item->commit);
        }
        if (is_commit && item->commit.peer != NULL) {
            lsw_peer_release(item->commit.peer);
        }
        if (--job->unwritten == 0) {
            lsw_live_jobs_save_end(server, job);
        }
        if (i + 1 == self->entries.count || self->entries.items[i + 1].job != job) {
            lsw_followers_tell(server, job);
        }
        lsw_live_job_release(job);
    }
    lsw_arena_free(&self->arena);
    free(self->entries.items);
    free(self);
}

/* ---- Adding ---- */

static write_entry *add(lsw_server *server, lsw_live_job *job, write_entry item, size_t bytes)
{
    if (server->write_batch == NULL) {
        server->write_batch = lsw_alloc(1, sizeof *server->write_batch);
        *server->write_batch =
            (lsw_write_batch){{.run = write_entries, on_written}, .server = server};
    }
    lsw_write_batch *write_batch = server->write_batch;
    item.job = lsw_live_job_hold(job);
    job->unwritten++;
    write_batch->bytes += sizeof item + bytes;
    server->write_batch_bytes += sizeof item + bytes;
    LSW_PUSH(&write_batch->entries, item);
    return &write_batch->entries.items[write_batch->entries.count - 1];
}

static const char *keep(lsw_server *server, const char *text)
{
    return text != NULL ? lsw_arena_text(&server->write_batch->arena, text) : "";
}

lsw_attempt_record lsw_attempt_record_of(const lsw_live_job *job, const lsw_member *member,
                                         const lsw_result *result, unsigned marks)
{
    lsw_task_view task = lsw_task_view_of(&job->tasks, result->id.task);
    uint64_t now_us = lsw_wall_clock_us();
    return (lsw_attempt_record){
        .id = result->id,
        .outcome = member != NULL ? LSW_ATTEMPT_DONE : LSW_ATTEMPT_CACHED,
        .marks = marks,
        .stage = task.stage,
        .subject = task.subject,
        .agent = member != NULL ? member->label : NULL,
        .lane = result->lane,
        .started_us = now_us - LSW_MIN(result->times.started_ago_us, now_us),
        .times = result->times,
    };
}

void lsw_write_batch_add_attempt(lsw_server *server, lsw_live_job *job, lsw_attempt_record attempt)
{
    attempt.serial = ++job->last_attempt;
    write_entry *item = add(server, job, (write_entry){ATTEMPT, .attempt = attempt}, 0);
    item->attempt.agent = keep(server, attempt.agent);
}

void lsw_write_batch_add_start(lsw_server *server, lsw_live_job *job, lsw_attempt_record attempt)
{
    write_entry *item = add(server, job, (write_entry){START, .attempt = attempt}, 0);
    item->attempt.agent = keep(server, attempt.agent);
}

void lsw_write_batch_add_note(lsw_server *server, lsw_live_job *job, lsw_note note)
{
    note.job = job->record.id;
    note.serial = ++job->last_note;
    write_entry *item =
        add(server, job, (write_entry){NOTE, .last_note = note.serial, .note = note},
            strlen(note.text));
    item->note.agent = keep(server, note.agent);
    item->note.text = keep(server, note.text);
}

void lsw_write_batch_add_pin(lsw_server *server, lsw_live_job *job)
{
    add(server, job, (write_entry){.kind = PIN}, 0);
}

void lsw_write_batch_add_result(lsw_server *server, lsw_live_job *job, lsw_member *member,
                                const lsw_result *result, unsigned marks)
{
    size_t bytes = 0, notes = result->warnings.count + result->outputs.count;
    for (size_t i = 0; i < result->outputs.count; i++) {
        bytes += result->outputs.items[i].bytes.count;
    }
    server->totals.bytes_received += bytes;
    job->last_note += notes;
    write_entry item = {COMMIT, .last_note = notes > 0 ? job->last_note : 0};
    commit *self = &add(server, job, item, bytes)->commit;
    const lsw_result *kept =
        lsw_batch_item_copy(LSW_MSG_RESULTS, result, &server->write_batch->arena);
    *self = (commit){lsw_attempt_record_of(job, member, kept, marks), kept,
                     .peer = member != NULL ? lsw_peer_hold(member->peer) : NULL};
    self->attempt.serial = ++job->last_attempt;
    self->attempt.agent = keep(server, self->attempt.agent);
    self->attempt.counters.items = kept->counters.items;
    self->attempt.counters.count = kept->counters.count;
    const lsw_job_spec *spec = &job->record.spec;
    if (spec->cache) {
        self->worker = lsw_live_job_cache_worker(job);
    }
    /* An unpinned job takes any version of its worker, and a result is that version's alone. */
    if (spec->cache && member != NULL && spec->worker_version == NULL) {
        self->worker.version = keep(server, lsw_member_worker_for(member, job)->version);
    }
}

bool lsw_write_batch_is_full(const lsw_server *server)
{
    return server->write_batch_bytes > MAX_BYTES;
}

bool lsw_write_batch_may_wait(const lsw_server *server)
{
    const lsw_write_batch *batch = server->write_batch;
    bool may_wait = batch != NULL && batch->entries.count < MAX_WAITING;
    for (size_t i = 0; may_wait && i < batch->entries.count; i++) {
        const write_entry *item = &batch->entries.items[i];
        may_wait = (item->kind == COMMIT || item->kind == START) &&
                   lsw_scheduler_has_backlog(server->scheduler, item->job->record.id);
    }
    return may_wait && !lsw_write_batch_is_full(server);
}

void lsw_write_batch_flush(lsw_server *server)
{
    if (server->write_batch != NULL) {
        lsw_db_pool_send(server->writer, &server->write_batch->db_job);
        server->write_batch = NULL;
    }
}
