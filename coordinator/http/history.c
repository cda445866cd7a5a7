/* What a job has done so far, from the store, in pages of a bounded size. */

#include <stdlib.h>

#include "common/json.h"
#include "coordinator/http/routes.h"
#include "coordinator/scheduler/scheduler.h"
#include "coordinator/store/channels.h"
#include "coordinator/store/jobs.h"

enum {
    PAGE_ATTEMPTS = 5000,
    PAGE_CHANNELS = 100,
    PAGE_IMAGES = 48,
};

static json_t *number(sqlite3_stmt *row, int column)
{
    return json_integer(sqlite3_column_int64(row, column));
}

static json_t *attempt_row(sqlite3_stmt *row)
{
    uint64_t marks = lsw_row_number(row, 3);
    return json_pack("[oosbb oooo ooooo]", number(row, 0), number(row, 1),
                     lsw_attempt_outcome_name((lsw_attempt_outcome)lsw_row_number(row, 2)),
                     (marks & LSW_MARK_RETRY) != 0, (marks & LSW_MARK_DUPLICATE) != 0,
                     lsw_json_from_text(lsw_row_text(row, 4)),
                     lsw_json_from_text(lsw_row_text(row, 5)),
                     lsw_json_from_text(lsw_row_text(row, 6)), number(row, 7), number(row, 8),
                     number(row, 9), number(row, 10), number(row, 11), number(row, 12));
}

/* Rows and not objects, since a browser reads every one. */
void lsw_write_attempts(lsw_inquiry *inquiry, lsw_db *db)
{
    lsw_job_require(db, inquiry->job);
    int64_t after = inquiry->after[0] != '\0' ? strtoll(inquiry->after, NULL, 10) : -1;
    sqlite3_stmt *row =
        LSW_QUERY(db,
                  "SELECT serial, task, outcome, marks, stage, subject, agent, lane,"
                  " started, download, setup, work, upload FROM attempts"
                  " WHERE job = ? AND serial > ? ORDER BY serial LIMIT ?",
                  LSW_INT(inquiry->job), LSW_INT(after), LSW_INT(PAGE_ATTEMPTS));
    json_t *rows = json_array();
    while (lsw_db_next(db, row) != NULL) {
        json_array_append_new(rows, attempt_row(row));
    }
    lsw_inquiry_answer(inquiry, json_pack("{s[sssss ssss sssss] so sb}", "columns", "serial",
                                          "task", "outcome", "retry", "duplicate", "stage",
                                          "subject", "agent", "lane", "started_us", "download_us",
                                          "setup_us", "work_us", "upload_us", "rows", rows, "more",
                                          json_array_size(rows) == PAGE_ATTEMPTS));
}

/** From the columns name, size and task. */
static json_t *list_channels(lsw_db *db, sqlite3_stmt *row)
{
    json_t *list = json_array();
    while (lsw_db_next(db, row) != NULL) {
        json_t *task = sqlite3_column_int64(row, 2) >= 0 ? number(row, 2) : NULL;
        json_array_append_new(list, json_pack("{ss so so?}", "name", lsw_row_text(row, 0), "size",
                                              number(row, 1), "task", task));
    }
    return list;
}

void lsw_write_channels(lsw_inquiry *inquiry, lsw_db *db)
{
    lsw_job_require(db, inquiry->job);
    uint64_t total =
        LSW_NUMBER(db, "SELECT count(*) FROM channels WHERE job = ? AND name LIKE '%' || ? || '%'",
                   LSW_INT(inquiry->job), LSW_TEXT(inquiry->match));
    sqlite3_stmt *rows =
        LSW_QUERY(db,
                  "SELECT name, size, task FROM channels WHERE job = ? AND name > ?"
                  " AND name LIKE '%' || ? || '%' ORDER BY name LIMIT ?",
                  LSW_INT(inquiry->job), LSW_TEXT(inquiry->after), LSW_TEXT(inquiry->match),
                  LSW_INT(PAGE_CHANNELS));
    lsw_inquiry_answer(inquiry, json_pack("{sI so}", "total", (json_int_t)total, "channels",
                                          list_channels(db, rows)));
}

void lsw_write_images(lsw_inquiry *inquiry, lsw_db *db)
{
    lsw_job_require(db, inquiry->job);
    sqlite3_stmt *rows =
        LSW_QUERY(db,
                  "SELECT name, size, task FROM channels WHERE job = ?"
                  " AND task >= 0 AND name GLOB '*.png' ORDER BY used DESC LIMIT ?",
                  LSW_INT(inquiry->job), LSW_INT(PAGE_IMAGES));
    lsw_inquiry_answer(inquiry, list_channels(db, rows));
}

void lsw_write_channel(lsw_inquiry *inquiry, lsw_db *db)
{
    lsw_entry entry = {.channel.scope = LSW_CHANNEL_JOB};
    lsw_error error;
    lsw_job_require(db, inquiry->job);
    if (lsw_channel_parse(inquiry->channel, &entry.channel.name, &error) != LSW_OK) {
        lsw_db_fail(db, LSW_E_INPUT, "%s", error.message);
        return;
    }
    if (!lsw_channel_find(db, inquiry->job, &entry)) {
        entry.channel.scope = LSW_CHANNEL_PERSISTENT;
        if (!lsw_channel_find(db, inquiry->job, &entry)) {
            lsw_db_fail(db, LSW_E_NOT_FOUND, "job %lu has no channel %s", inquiry->job,
                        inquiry->channel);
            return;
        }
    }
    inquiry->download = lsw_download_open(db, &entry.body);
    lsw_download_next(inquiry->download, db, &inquiry->body);
}
