#include "coordinator/store/keys.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/file.h"
#include "common/text.h"

enum {
    MAX_KEYS = 4096
};

char *lsw_keys_own_path(const char *folder)
{
    return lsw_format("%s/farm.key", folder);
}

static void save(lsw_db *db, const char *name, lsw_key *keys, size_t count)
{
    char *path = lsw_format("%s/%s", db->folder, name);
    if (lsw_db_is_sound(db)) {
        lsw_key_ring_save(path, &(lsw_key_ring){keys, count, count}, &db->failure);
    }
    free(path);
}

static void load(lsw_db *db, const char *name, lsw_key_ring *ring)
{
    char *path = lsw_format("%s/%s", db->folder, name);
    lsw_key_ring found = {0};
    if (lsw_db_is_sound(db) && lsw_key_ring_load(path, &found, &db->failure) == LSW_E_NOT_FOUND) {
        db->failure.status = LSW_OK;
    }
    for (size_t i = 0; i < found.count; i++) {
        if (lsw_key_ring_find(ring, found.items[i].id) == NULL) {
            LSW_PUSH(ring, found.items[i]);
        }
    }
    free(found.items);
    free(path);
}

static void note_birth(lsw_db *db, const lsw_key *key)
{
    LSW_RUN(db, "INSERT OR IGNORE INTO keys VALUES (?, ?)", LSW_TEXT(key->id),
            LSW_INT(lsw_wall_clock_us()));
}

void lsw_keys_load(lsw_db *db, lsw_key_ring *ring)
{
    load(db, "farm.key", ring);
    if (ring->count == 0) {
        LSW_PUSH(ring, lsw_key_generate(LSW_ROLE_FULL));
        save(db, "farm.key", ring->items, 1);
    }
    note_birth(db, &ring->items[0]);
    load(db, "keys", ring);
}

/* The farm's own key joins the others before it is replaced, so that no crash can drop it. */
void lsw_keys_add(lsw_db *db, lsw_key_ring *ring, const lsw_key *key, bool as_own)
{
    if (ring->count >= MAX_KEYS) {
        lsw_db_fail(db, LSW_E_LIMIT, "a farm may have %d keys; revoke some first", MAX_KEYS);
    }
    note_birth(db, key);
    LSW_PUSH(ring, *key);
    save(db, "keys", ring->items + !as_own, ring->count - 1);
    if (as_own) {
        save(db, "farm.key", &ring->items[ring->count - 1], 1);
    }
}

void lsw_keys_revoke(lsw_db *db, lsw_key_ring *ring, const char *id)
{
    const lsw_key *key = lsw_key_ring_find(ring, id);
    if (key == NULL) {
        lsw_db_fail(db, LSW_E_NOT_FOUND, "the farm has no key %.16s; see 'lightswarm key list'",
                    id);
    } else if (key == ring->items) {
        lsw_db_fail(db, LSW_E_STATE,
                    "key %s is the farm's own; replace it first, with 'lightswarm key rotate'", id);
    } else {
        ring->items[key - ring->items] = ring->items[--ring->count];
        LSW_RUN(db, "DELETE FROM keys WHERE id = ?", LSW_TEXT(id));
        save(db, "keys", ring->items + 1, ring->count - 1);
    }
}

char *lsw_keys_improvise(lsw_db *db, lsw_key_ring *ring)
{
    LSW_PUSH(ring, lsw_key_generate(LSW_ROLE_FULL));
    lsw_key_text line = lsw_key_format(ring->items);
    char *path = lsw_format("%s/private.key", db->folder);
    unlink(path);
    int descriptor = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0 || !lsw_write_all(descriptor, line.text, strlen(line.text))) {
        lsw_db_fail(db, LSW_E_IO, "writing %s: %s", path, strerror(errno));
    }
    if (descriptor >= 0) {
        close(descriptor);
    }
    return path;
}
