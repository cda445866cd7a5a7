#include "coordinator/store/channels.h"

#include "coordinator/store/bodies.h"

bool lsw_channel_find(lsw_db *db, lsw_job_id job, lsw_entry *entry)
{
    lsw_channel_text name = lsw_channel_format(entry->channel.name);
    sqlite3_stmt *row = LSW_ROW(db,
                                "SELECT hash, stored_size, size, compressed FROM channels"
                                " WHERE job = ? AND scope = ? AND name = ?",
                                LSW_INT(job), LSW_INT(entry->channel.scope), LSW_TEXT(name.text));
    if (row != NULL) {
        entry->body = lsw_row_body(row, 0);
        sqlite3_reset(row);
    }
    return row != NULL;
}

void lsw_channel_bind(lsw_db *db, lsw_job_id job, const lsw_entry *entry, int64_t task)
{
    lsw_channel_text name = lsw_channel_format(entry->channel.name);
    lsw_entry old = {.channel = entry->channel};
    /* A task that runs again, because one of its outputs was lost, replaces them all. */
    if (task < 0 && lsw_channel_find(db, job, &old)) {
        if (!lsw_bodies_match(db, &old.body, &entry->body)) {
            lsw_db_fail(db, LSW_E_CONFLICT, "channel %s already exists with other bytes",
                        name.text);
        }
        LSW_RUN(db,
                "UPDATE channels SET used = ?, shared = shared OR ?"
                " WHERE job = ? AND scope = ? AND name = ?",
                LSW_INT(lsw_wall_clock_us()), LSW_INT(entry->shared_input), LSW_INT(job),
                LSW_INT(entry->channel.scope), LSW_TEXT(name.text));
        return;
    }
    LSW_RUN(db, "INSERT OR REPLACE INTO channels VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            LSW_INT(job), LSW_INT(entry->channel.scope), LSW_TEXT(name.text),
            LSW_BODY(&entry->body), LSW_INT(entry->shared_input), LSW_INT(task),
            LSW_INT(lsw_wall_clock_us()));
}

void lsw_channel_report_missing(lsw_db *db, lsw_job_id job, lsw_channel_ref channel)
{
    lsw_channel_text name = lsw_channel_format(channel.name);
    sqlite3_stmt *row =
        LSW_ROW(db, "SELECT name FROM channels WHERE job = ? AND scope = ? AND name GLOB 'v*' || ?",
                LSW_INT(job), LSW_INT(channel.scope), LSW_TEXT(strchr(name.text, '.')));
    if (row != NULL) {
        lsw_db_fail(db, LSW_E_VERSION, "channel %s exists only in another version, as %s",
                    name.text, lsw_row_text(row, 0));
    } else if (job == 0) {
        lsw_db_fail(db, LSW_E_NOT_FOUND, "there is no persistent channel %s", name.text);
    } else {
        lsw_db_fail(db, LSW_E_NOT_FOUND, "job %lu has no channel %s", job, name.text);
    }
}

void lsw_result_save(lsw_db *db, const lsw_hash *key, const lsw_result *result)
{
    lsw_entries outputs = result->outputs;
    lsw_buffer warnings = {0}; /* each with its terminator */
    for (size_t i = 0; i < result->warnings.count; i++) {
        lsw_put_bytes(&warnings, result->warnings.items[i], strlen(result->warnings.items[i]) + 1);
    }
    LSW_RUN(db, "INSERT OR REPLACE INTO results VALUES (?, ?, ?)", LSW_HASH(key),
            LSW_INT(lsw_wall_clock_us()), LSW_BLOB(warnings.bytes, warnings.size));
    lsw_buffer_free(&warnings);
    for (size_t i = 0; i < outputs.count; i++) {
        LSW_RUN(db, "INSERT OR REPLACE INTO outputs VALUES (?, ?, ?, ?, ?, ?)", LSW_HASH(key),
                LSW_INT(i), LSW_BODY(&outputs.items[i].body));
    }
}

static lsw_text_span split_warnings(lsw_bytes stored, lsw_arena *arena)
{
    if (stored.count == 0) {
        return (lsw_text_span){0};
    }
    char *text = memcpy(lsw_arena_alloc(arena, stored.count + 1, 1), stored.items, stored.count);
    char **warnings = lsw_arena_alloc(arena, LSW_MAX_WARNINGS, sizeof *warnings);
    size_t count = 0;
    for (size_t at = 0; at < stored.count && count < LSW_MAX_WARNINGS;
         at += strlen(text + at) + 1) {
        warnings[count++] = text + at;
    }
    return (lsw_text_span){(const char *const *)warnings, count};
}

bool lsw_result_find(lsw_db *db, const lsw_hash *key, lsw_entry *outputs, size_t count,
                     lsw_arena *arena, lsw_text_span *warnings)
{
    sqlite3_stmt *row = LSW_ROW(db, "SELECT warnings FROM results WHERE key = ?", LSW_HASH(key));
    if (row == NULL) {
        return false;
    }
    *warnings = split_warnings(lsw_row_bytes(row, 0), arena);
    row = LSW_QUERY(
        db, "SELECT hash, stored_size, size, compressed FROM outputs WHERE key = ? ORDER BY place",
        LSW_HASH(key));
    size_t found = 0;
    while (found < count && lsw_db_next(db, row) != NULL) {
        outputs[found++].body = lsw_row_body(row, 0);
    }
    return found == count;
}

void lsw_result_touch(lsw_db *db, const lsw_hash *key)
{
    LSW_RUN(db, "UPDATE results SET used = ? WHERE key = ?", LSW_INT(lsw_wall_clock_us()),
            LSW_HASH(key));
}
