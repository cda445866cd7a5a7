/* Keeps a store within its limits. Each step is a transaction of its own that decides under the
 * write lock, so a coordinator can work between them. */

#include "coordinator/store/gc.h"

#include <dirent.h>
#include <stdlib.h>
#include <unistd.h>

#include "coordinator/store/jobs.h"

#define DAY_US UINT64_C(86400000000)

#define UNUSED_BODIES                                                                              \
    " FROM bodies WHERE hash NOT IN"                                                               \
    " (SELECT hash FROM channels UNION ALL SELECT hash FROM outputs UNION ALL SELECT hash FROM "   \
    "holds)"

typedef struct collector {
    lsw_db *db;
    const atomic_bool *stop;
    lsw_gc_report *report;
} collector;

/** Removes ended jobs, oldest first, while they ended before `before_us` or are too many. */
static lsw_status remove_jobs(collector *self, uint64_t before_us, uint64_t kept, lsw_error *error)
{
    for (lsw_job_id id = 1; id != 0 && !*self->stop;) {
        lsw_db_begin(self->db);
        id =
            LSW_NUMBER(self->db,
                       "SELECT id FROM jobs WHERE state > ?1 AND (ended < ?2 OR"
                       " (SELECT count(*) FROM jobs WHERE state > ?1) > ?3) ORDER BY ended LIMIT 1",
                       LSW_INT(LSW_JOB_RUNNING), LSW_INT(before_us), LSW_INT(kept));
        if (id != 0) {
            lsw_job_delete(self->db, id);
            self->report->jobs_removed++;
        }
        LSW_TRY(lsw_db_commit(self->db, error));
    }
    return LSW_OK;
}

/** Removes what was last used before `before_us`, and then each body that has lost its last use. */
static lsw_status remove_unused(collector *self, uint64_t before_us, lsw_error *error)
{
    lsw_db *db = self->db;
    lsw_db_begin(db);
    LSW_RUN(db, "DELETE FROM holds WHERE since < ?", LSW_INT(lsw_wall_clock_us() - DAY_US));
    LSW_RUN(db,
            "DELETE FROM channels WHERE job = 0 AND used < ? AND name NOT IN"
            " (SELECT name FROM channels WHERE job > 0 AND scope = 0)",
            LSW_INT(before_us));
    LSW_RUN(db, "DELETE FROM outputs WHERE key IN (SELECT key FROM results WHERE used < ?)",
            LSW_INT(before_us));
    LSW_RUN(db, "DELETE FROM results WHERE used < ?", LSW_INT(before_us));
    uint64_t file_bytes = 0;
    sqlite3_stmt *row = LSW_QUERY(db, "DELETE" UNUSED_BODIES " RETURNING size", LSW_NO_VALUES);
    while (lsw_db_next(db, row) != NULL) {
        uint64_t size = lsw_row_number(row, 0);
        file_bytes += size > LSW_INLINE_BYTES ? size : 0;
        self->report->bodies_removed++;
        self->report->bytes_removed += size;
    }
    LSW_RUN(db, "UPDATE farm SET file_bytes = file_bytes - ?, collected = ?", LSW_INT(file_bytes),
            LSW_INT(lsw_wall_clock_us()));
    return lsw_db_commit(db, error);
}

/** A time just past the oldest tenth of all that may be removed; 0 if nothing may be. */
static uint64_t next_cut_us(lsw_db *db, uint64_t after_us)
{
    return LSW_NUMBER(db,
                      "WITH uses (time) AS (SELECT ended FROM jobs WHERE state > ?2 AND ended >= ?1"
                      " UNION ALL SELECT used FROM results WHERE used >= ?1"
                      " UNION ALL SELECT used FROM channels WHERE job = 0 AND used >= ?1)"
                      " SELECT time + 1 FROM uses ORDER BY time"
                      " LIMIT 1 OFFSET (SELECT count(*) / 10 FROM uses)",
                      LSW_INT(after_us), LSW_INT(LSW_JOB_RUNNING));
}

static bool parse_hash(const char *text, lsw_hash *hash)
{
    if (strlen(text) != 2 * sizeof *hash || text[strspn(text, "0123456789abcdef")] != '\0') {
        return false;
    }
    for (size_t i = 0; i < sizeof *hash; i++) {
        hash->bytes[i] = (uint8_t)strtoul((char[]){text[2 * i], text[2 * i + 1], '\0'}, NULL, 16);
    }
    return true;
}

static bool is_litter(lsw_db *db, const lsw_hash *hash)
{
    return LSW_NUMBER(db, "SELECT count(*) = 0 FROM bodies WHERE hash = ?", LSW_HASH(hash)) != 0;
}

static lsw_status remove_litter(collector *self, lsw_error *error)
{
    char *path = lsw_format("%s/bodies", self->db->folder);
    DIR *folder = opendir(path);
    free(path);
    if (folder == NULL) {
        return lsw_error_from_errno(error, LSW_E_IO, "reading %s/bodies", self->db->folder);
    }
    lsw_status status = LSW_OK;
    for (struct dirent *file; status == LSW_OK && !*self->stop && (file = readdir(folder));) {
        lsw_hash hash;
        if (parse_hash(file->d_name, &hash) && is_litter(self->db, &hash)) {
            /* Its row may be in a transaction that is still open. */
            lsw_db_begin(self->db);
            if (is_litter(self->db, &hash)) {
                unlinkat(dirfd(folder), file->d_name, 0);
            }
            status = lsw_db_commit(self->db, error);
        }
    }
    closedir(folder);
    return status;
}

lsw_status lsw_store_collect(lsw_db *db, lsw_store_limits limits, const atomic_bool *stop,
                             lsw_gc_report *report, lsw_error *error)
{
    *report = (lsw_gc_report){0};
    collector self = {db, stop, report};
    limits = lsw_store_limits_of(db, limits);
    uint64_t now_us = lsw_wall_clock_us();
    uint64_t cut_us = now_us - LSW_MIN(limits.max_age_ms, now_us / 1000 - 1) * 1000;
    /* First, since it frees space on a disk that is too full for any transaction. */
    LSW_TRY(remove_litter(&self, error));
    while (cut_us != 0 && !*stop) {
        LSW_TRY(remove_jobs(&self, cut_us, limits.max_jobs, error));
        LSW_TRY(remove_unused(&self, cut_us, error));
        report->bytes_kept = lsw_store_bytes(db);
        cut_us = report->bytes_kept > limits.max_size ? next_cut_us(db, cut_us) : 0;
    }
    if (report->bodies_removed + report->jobs_removed > 0) {
        LSW_TRY(remove_litter(&self, error));
        lsw_db_script(db, "PRAGMA incremental_vacuum; PRAGMA wal_checkpoint");
    }
    return lsw_db_finish(db, error);
}

static lsw_status visit_and_collect(const char *folder, lsw_store_limits limits,
                                    lsw_gc_report *report, lsw_error *error)
{
    lsw_db *db = NULL;
    const atomic_bool never = false;
    LSW_TRY(lsw_store_visit(folder, &db, error));
    lsw_status status = lsw_store_collect(db, limits, &never, report, error);
    lsw_db_close(db);
    return status;
}

lsw_status lsw_store_gc(const char *folder, lsw_store_limits limits, lsw_gc_report *report,
                        lsw_error *error)
{
    lsw_status status = visit_and_collect(folder, limits, report, error);
    if (status == LSW_E_IO && lsw_store_spend_reserve(folder)) {
        status = visit_and_collect(folder, limits, report, error);
        lsw_store_keep_reserve(folder);
    }
    return status;
}
