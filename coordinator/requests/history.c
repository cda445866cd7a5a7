/* A job's log, trace and channels, a page at a time. */

#include <stdlib.h>

#include "coordinator/requests/requests.h"

enum {
    PAGE_ROWS = 1000
};

static json_t *task_of(sqlite3_stmt *row, int column)
{
    return sqlite3_column_int64(row, column) >= 0 ? lsw_json_row_number(row, column) : json_null();
}

static void read_log(lsw_request *self, lsw_db *db)
{
    static const char *const levels[] = {"info", "warning", "error"};
    lsw_job_require(db, self->job);
    self->answer = json_array();
    sqlite3_stmt *row =
        LSW_QUERY(db,
                  "SELECT serial, time, kind, task, agent, text FROM events"
                  " WHERE job = ? AND serial > ? AND kind BETWEEN 0 AND ?"
                  " ORDER BY serial LIMIT ?",
                  LSW_INT(self->job), LSW_INT(lsw_json_count(self->fields, "after")),
                  LSW_INT(LSW_NOTE_ERROR), LSW_INT(PAGE_ROWS));
    while (lsw_db_next(db, row) != NULL) {
        json_array_append_new(self->answer,
                              json_pack("{so so ss so so so}", "event", lsw_json_row_number(row, 0),
                                        "time", lsw_json_seconds(lsw_row_number(row, 1)), "level",
                                        levels[lsw_row_number(row, 2)], "task", task_of(row, 3),
                                        "agent", lsw_json_optional(lsw_row_text(row, 4)), "text",
                                        lsw_json_from_text(lsw_row_text(row, 5))));
    }
}

const lsw_request_kind lsw_job_log_request = {"job log", .run = read_log};

static void read_channels(lsw_request *self, lsw_db *db)
{
    if (self->job != 0) {
        lsw_job_require(db, self->job);
    }
    self->answer = json_array();
    sqlite3_stmt *row = LSW_QUERY(
        db,
        "SELECT name, task, hash, stored_size, size, compressed FROM channels"
        " WHERE job = ?1 AND scope = 0 AND name > ?2 UNION ALL"
        " SELECT name, task, hash, stored_size, size, compressed FROM channels"
        " WHERE job = ?1 AND scope = 1 AND name > ?2 ORDER BY name LIMIT ?3",
        LSW_INT(self->job), LSW_TEXT(lsw_json_text(self->fields, "after")), LSW_INT(PAGE_ROWS));
    while (lsw_db_next(db, row) != NULL) {
        lsw_body body = lsw_row_body(row, 2);
        lsw_hash_text hash = lsw_hash_format(&body.hash);
        json_array_append_new(self->answer,
                              json_pack("{ss sI sI ss so}", "name", lsw_row_text(row, 0), "size",
                                        (json_int_t)body.size, "stored_size",
                                        (json_int_t)body.stored_size, "sha256", hash.text, "task",
                                        task_of(row, 1)));
    }
}

const lsw_request_kind lsw_channel_list_request = {"channel list", .run = read_channels};

/* ---- The trace: a process for each agent, with a thread for each lane. Transfers overlap other
 * tasks' work, so they are arguments and not slices. ---- */

enum {
    SERIAL,
    AGENT,
    LANE,
    STARTED,
    DOWNLOAD,
    SETUP,
    WORK,
    UPLOAD,
    STAGE,
    SUBJECT,
    TASK,
    OUTCOME,
    MARKS,
};

/** Comes from the name, so that every page agrees. */
static json_int_t process_of(const char *agent)
{
    return lsw_guid_of(agent, strlen(agent)).words[0] >> 2;
}

static json_t *slice(sqlite3_stmt *row, json_int_t process, const char *name, uint64_t duration_us)
{
    return json_pack("{ss so sI so so sI}", "ph", "X", "name", lsw_json_from_text(name), "pid",
                     process, "tid", lsw_json_row_number(row, LANE), "ts",
                     lsw_json_row_number(row, STARTED), "dur", (json_int_t)duration_us);
}

static void trace_attempt(sqlite3_stmt *row, json_int_t process, json_t *events)
{
    const char *stage = lsw_row_text(row, STAGE), *subject = lsw_row_text(row, SUBJECT);
    uint64_t setup_us = lsw_row_number(row, SETUP), marks = lsw_row_number(row, MARKS);
    char *name = lsw_format("%s%s%s", stage[0] ? stage : "task", subject[0] ? " " : "", subject);
    json_t *event = slice(row, process, name, setup_us + lsw_row_number(row, WORK));
    free(name);
    json_object_set_new(event, "cat", lsw_json_from_text(stage));
    json_object_set_new(
        event, "args",
        json_pack("{so ss sb sb so so}", "task", lsw_json_row_number(row, TASK), "outcome",
                  lsw_attempt_outcome_name((lsw_attempt_outcome)lsw_row_number(row, OUTCOME)),
                  "retry", (marks & LSW_MARK_RETRY) != 0, "duplicate",
                  (marks & LSW_MARK_DUPLICATE) != 0, "download_us",
                  lsw_json_row_number(row, DOWNLOAD), "upload_us",
                  lsw_json_row_number(row, UPLOAD)));
    json_array_append_new(events, event);
    if (setup_us > 0) {
        json_array_append_new(events, slice(row, process, "set-up", setup_us));
    }
}

static void read_trace(lsw_request *self, lsw_db *db)
{
    lsw_job_require(db, self->job);
    json_t *events = json_array(), *named = json_object();
    sqlite3_stmt *row = LSW_QUERY(
        db,
        "SELECT serial, agent, lane, max(attempts.started - submitted, 0), download, setup, work,"
        " upload, stage, subject, task, outcome, marks FROM attempts JOIN jobs ON id = job"
        " WHERE job = ? AND serial > ? AND agent != '' ORDER BY serial LIMIT ?",
        LSW_INT(self->job), LSW_INT(lsw_json_count(self->fields, "after")), LSW_INT(PAGE_ROWS));
    uint64_t last = 0, count = 0;
    for (; lsw_db_next(db, row) != NULL; count++) {
        const char *agent = lsw_row_text(row, AGENT);
        json_int_t process = process_of(agent);
        if (json_object_get(named, agent) == NULL) {
            json_object_set_new_nocheck(named, agent, json_true());
            json_array_append_new(events, json_pack("{ss ss sI s{so}}", "ph", "M", "name",
                                                    "process_name", "pid", process, "args", "name",
                                                    lsw_json_from_text(agent)));
        }
        trace_attempt(row, process, events);
        last = lsw_row_number(row, SERIAL);
    }
    json_decref(named);
    self->answer = json_pack("{so so}", "traceEvents", events, "next",
                             count == PAGE_ROWS ? json_integer((json_int_t)last) : json_null());
}

const lsw_request_kind lsw_job_trace_request = {"job trace", .run = read_trace};
