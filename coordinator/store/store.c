#include "coordinator/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

#include "common/file.h"
#include "common/log.h"

enum {
    FORMAT = 1,
    RESERVE_BYTES = 8 << 20,
};

#define FORMAT_PREFIX "lightswarm store "

static const lsw_store_limits default_limits = {UINT64_C(50) << 30, UINT64_C(30) * 86400000, 1000};

/* Channels of job 0 are the persistent names. A job also lists each persistent channel that it
 * uses, which keeps the body for as long as the job. A hold keeps a body that has no name yet. */
static const char schema[] =
    "CREATE TABLE farm (id, runs, collected, max_size, max_age_ms, max_jobs, file_bytes);"
    "CREATE TABLE drained (name PRIMARY KEY) WITHOUT ROWID;"
    "CREATE TABLE keys (id PRIMARY KEY, created) WITHOUT ROWID;"
    "CREATE TABLE bodies (hash UNIQUE, size, bytes);"
    "CREATE TABLE holds (holder, hash, since, PRIMARY KEY (holder, hash)) WITHOUT ROWID;"
    "CREATE TABLE channels (job, scope, name, hash, stored_size, size, compressed, shared, task,"
    " used, PRIMARY KEY (job, scope, name)) WITHOUT ROWID;"
    "CREATE TABLE results (key PRIMARY KEY, used, warnings) WITHOUT ROWID;"
    "CREATE TABLE outputs (key, place, hash, stored_size, size, compressed,"
    " PRIMARY KEY (key, place)) WITHOUT ROWID;"
    "CREATE TABLE jobs (id INTEGER PRIMARY KEY AUTOINCREMENT, token UNIQUE, private, state,"
    " submitted, started, ended, tasks, tally, reason, host, user, version, profile, spec);"
    "CREATE TABLE task_lists (job, part, bytes, UNIQUE (job, part));"
    "CREATE TABLE stages (job, place, name, tasks, PRIMARY KEY (job, place)) WITHOUT ROWID;"
    "CREATE TABLE attempts (job, serial, task, number, outcome, marks, stage, subject, agent, lane,"
    " started, download, setup, work, upload, counters, PRIMARY KEY (job, serial)) WITHOUT ROWID;"
    "CREATE TABLE events (job, serial, kind, time, task, agent, text, PRIMARY KEY (job, serial))"
    " WITHOUT ROWID;"
    "PRAGMA user_version = 1";

static lsw_status check_format(const char *folder, uint64_t format, lsw_error *error)
{
    if (format > FORMAT) {
        return lsw_error_set(error, LSW_E_VERSION,
                             "the store %s has format %lu, from a newer lightswarm; this one "
                             "(" LSW_VERSION ") reads format %d, and has left it untouched",
                             folder, format, FORMAT);
    }
    return LSW_OK;
}

/* The format is in a file of its own, since merely opening the index would write beside it. */
static lsw_status open_format_file(const char *folder, int flags, int *descriptor, lsw_error *error)
{
    char *path = lsw_format("%s/format", folder), text[64] = "";
    *descriptor = open(path, flags | O_CLOEXEC, 0666);
    free(path);
    if (*descriptor < 0 && errno == ENOENT) {
        return lsw_error_set(error, LSW_E_INPUT, "%s is not a lightswarm store", folder);
    }
    if (*descriptor < 0 || read(*descriptor, text, sizeof text - 1) < 0) {
        return lsw_error_from_errno(error, LSW_E_INPUT, "opening the store %s", folder);
    }
    if (text[0] != '\0' && strncmp(text, FORMAT_PREFIX, strlen(FORMAT_PREFIX)) != 0) {
        return lsw_error_set(error, LSW_E_INPUT, "%s is not a lightswarm store", folder);
    }
    return check_format(folder, strtoull(text + strlen(FORMAT_PREFIX), NULL, 10), error);
}

static lsw_status take_lock(const char *folder, int descriptor, bool wait, lsw_error *error)
{
    int result = flock(descriptor, LOCK_EX | LOCK_NB);
    if (result != 0 && errno == EWOULDBLOCK) {
        if (!wait) {
            return lsw_error_set(error, LSW_E_CONFLICT,
                                 "the store %s is in use by another coordinator or bake", folder);
        }
        lsw_log("waiting for the store %s, which another bake or coordinator is using", folder);
        result = flock(descriptor, LOCK_EX);
    }
    if (result != 0) {
        return lsw_error_from_errno(error, errno == EINTR ? LSW_E_CANCELLED : LSW_E_IO,
                                    "locking the store %s", folder);
    }
    static const char text[] = FORMAT_PREFIX "1\n";
    if (lseek(descriptor, 0, SEEK_END) == 0 && !lsw_write_all(descriptor, text, strlen(text))) {
        return lsw_error_from_errno(error, LSW_E_IO, "writing %s/format", folder);
    }
    return LSW_OK;
}

static lsw_status make_folders(const char *folder, lsw_error *error)
{
    char *incoming = lsw_format("%s/bodies/incoming", folder);
    lsw_status status = lsw_path_remove(incoming, error);
    status = status != LSW_OK ? status : lsw_folder_make(incoming, error);
    free(incoming);
    return status;
}

/* A power cut keeps a folder only if the one above it has been synced. One that may not be read
 * was not made here, and some file systems sync no folders. */
static lsw_status sync_way_to(const char *folder, lsw_error *error)
{
    char *path = realpath(folder, NULL);
    lsw_status status = LSW_OK;
    for (char *slash = NULL; status == LSW_OK && path != NULL && (slash = strrchr(path, '/'));) {
        slash[1] = '\0';
        int descriptor = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
        if (descriptor >= 0) {
            if (fsync(descriptor) != 0 && errno != EINVAL && errno != EROFS) {
                status = lsw_error_from_errno(error, LSW_E_IO, "syncing %s", path);
            }
            close(descriptor);
        }
        *slash = '\0';
    }
    free(path);
    return status;
}

void lsw_store_keep_reserve(const char *folder)
{
    char *path = lsw_format("%s/reserve", folder);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
    if (descriptor >= 0) {
        if (fallocate(descriptor, 0, 0, RESERVE_BYTES) != 0) {
            unlink(path);
        }
        close(descriptor);
    }
    free(path);
}

bool lsw_store_spend_reserve(const char *folder)
{
    char *path = lsw_format("%s/reserve", folder);
    bool spent = unlink(path) == 0;
    free(path);
    return spent;
}

static void create_tables(lsw_db *db)
{
    lsw_guid farm;
    uv_random(NULL, NULL, &farm, sizeof farm, 0, NULL);
    lsw_db_script(db, schema);
    LSW_RUN(db, "INSERT INTO farm VALUES (?, 0, ?, 0, 0, 0, 0)", LSW_BLOB(&farm, sizeof farm),
            LSW_INT(lsw_wall_clock_us()));
}

static lsw_status begin_run(lsw_store *store, lsw_store_limits limits, bool is_private,
                            lsw_error *error)
{
    lsw_db *db = store->db;
    uint64_t format = LSW_NUMBER(db, "PRAGMA user_version", LSW_NO_VALUES);
    LSW_TRY(check_format(db->folder, format, error));
    db->unsynced = is_private;
    if (is_private) {
        /* A store that is only being made has nothing to lose. */
        lsw_db_script(db, format == 0 ? "PRAGMA synchronous = OFF" : "PRAGMA synchronous = NORMAL");
    }
    if (format == 0) {
        lsw_db_script(db, "PRAGMA page_size = 8192;"
                          "PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL");
    }
    lsw_db_begin(db);
    if (format == 0) {
        create_tables(db);
    }
    limits = is_private ? lsw_store_limits_of(db, limits) : limits;
    LSW_RUN(db, "DELETE FROM holds", LSW_NO_VALUES);
    LSW_RUN(db, "UPDATE farm SET runs = runs + 1, max_size = ?, max_age_ms = ?, max_jobs = ?",
            LSW_INT(limits.max_size), LSW_INT(limits.max_age_ms), LSW_INT(limits.max_jobs));
    sqlite3_stmt *row = LSW_ROW(db, "SELECT id, runs, collected FROM farm", LSW_NO_VALUES);
    if (row != NULL && lsw_row_bytes(row, 0).count == sizeof store->farm) {
        memcpy(&store->farm, lsw_row_bytes(row, 0).items, sizeof store->farm);
        store->runs = (uint32_t)lsw_row_number(row, 1);
        uint64_t since_ms = (lsw_wall_clock_us() - lsw_row_number(row, 2)) / 1000;
        store->gc_due_in_ms = LSW_GC_PERIOD_MS - LSW_MIN(since_ms, LSW_GC_PERIOD_MS);
    }
    LSW_TRY(lsw_db_commit(db, error));
    lsw_db_script(db, is_private ? "PRAGMA synchronous = NORMAL" : "");
    return lsw_db_finish(db, error);
}

static lsw_status open_store(const char *folder, lsw_store_limits limits, bool is_private,
                             lsw_store *store, lsw_error *error)
{
    if (lsw_folder_make(folder, error) != LSW_OK) {
        return error->status = LSW_E_INPUT;
    }
    LSW_TRY(open_format_file(folder, O_RDWR | O_CREAT, &store->lock, error));
    LSW_TRY(take_lock(folder, store->lock, is_private, error));
    LSW_TRY(make_folders(folder, error));
    if (!is_private) {
        LSW_TRY(sync_way_to(folder, error));
    }
    store->db = lsw_db_open(folder, true);
    LSW_TRY(begin_run(store, limits, is_private, error));
    if (!is_private) {
        lsw_store_keep_reserve(folder);
    }
    return LSW_OK;
}

lsw_status lsw_store_open(const char *folder, lsw_store_limits limits, bool is_private,
                          lsw_store *store, lsw_error *error)
{
    *store = (lsw_store){.lock = -1};
    lsw_status status = open_store(folder, limits, is_private, store, error);
    if (status != LSW_OK) {
        lsw_store_close(store);
    }
    return status;
}

void lsw_store_close(lsw_store *store)
{
    lsw_db_close(store->db);
    if (store->lock >= 0) {
        close(store->lock);
    }
    *store = (lsw_store){.lock = -1};
}

lsw_status lsw_store_visit(const char *folder, lsw_db **db, lsw_error *error)
{
    int descriptor = -1;
    *db = NULL;
    lsw_status status = open_format_file(folder, O_RDONLY, &descriptor, error);
    if (descriptor >= 0) {
        close(descriptor);
    }
    LSW_TRY(status);
    *db = lsw_db_open(folder, false);
    uint64_t format = LSW_NUMBER(*db, "PRAGMA user_version", LSW_NO_VALUES);
    status = lsw_db_finish(*db, error);
    status = status != LSW_OK ? status : check_format(folder, format, error);
    if (status != LSW_OK) {
        lsw_db_close(*db);
        *db = NULL;
    }
    return status;
}

static uint64_t first_set(uint64_t given, uint64_t kept, uint64_t usual)
{
    return given != 0 ? given : kept != 0 ? kept : usual;
}

lsw_store_limits lsw_store_limits_of(lsw_db *db, lsw_store_limits given)
{
    sqlite3_stmt *row =
        LSW_ROW(db, "SELECT max_size, max_age_ms, max_jobs FROM farm", LSW_NO_VALUES);
    if (row == NULL) {
        return default_limits;
    }
    lsw_store_limits limits = {
        first_set(given.max_size, lsw_row_number(row, 0), default_limits.max_size),
        first_set(given.max_age_ms, lsw_row_number(row, 1), default_limits.max_age_ms),
        (uint32_t)first_set(given.max_jobs, lsw_row_number(row, 2), default_limits.max_jobs)};
    sqlite3_reset(row);
    return limits;
}

uint64_t lsw_store_bytes(lsw_db *db)
{
    return LSW_NUMBER(db,
                      "SELECT file_bytes + (page_count - freelist_count) * page_size"
                      " FROM farm, pragma_page_count, pragma_freelist_count, pragma_page_size",
                      LSW_NO_VALUES);
}

bool lsw_store_is_past_limits(lsw_db *db)
{
    lsw_store_limits limits = lsw_store_limits_of(db, (lsw_store_limits){0});
    return lsw_store_bytes(db) > limits.max_size ||
           LSW_NUMBER(db, "SELECT count(*) FROM jobs WHERE state > ?", LSW_INT(LSW_JOB_RUNNING)) >
               limits.max_jobs;
}
