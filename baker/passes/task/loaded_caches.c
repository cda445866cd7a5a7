#include "baker/passes/task/loaded_caches.h"

#include <string.h>

#include "baker/scene/fields.h"
#include "common/guid.h"

enum {
    IDLE_CACHES = 8 /* at their largest, about 25 MB each */
};

static lsw_loaded_cache *take_out(lsw_loaded_caches *loaded, size_t index)
{
    lsw_loaded_cache *entry = loaded->entries.items[index];
    memmove(&loaded->entries.items[index], &loaded->entries.items[index + 1],
            (--loaded->entries.count - index) * sizeof(lsw_loaded_cache *));
    return entry;
}

static void free_entry(lsw_loaded_cache *entry)
{
    lsw_cache_free(&entry->cache);
    free(entry);
}

static lsw_loaded_cache *use_entry(lsw_loaded_caches *loaded, lsw_guid channel)
{
    lsw_loaded_cache *entry = NULL;
    size_t idle = 0;
    for (size_t i = loaded->entries.count; i-- > 0;) {
        if (lsw_guid_equal(loaded->entries.items[i]->channel, channel)) {
            entry = take_out(loaded, i);
        } else if (loaded->entries.items[i]->users == 0 && ++idle > IDLE_CACHES) {
            free_entry(take_out(loaded, i));
        }
    }
    if (entry == NULL) {
        entry = lsw_alloc(1, sizeof *entry);
        *entry = (lsw_loaded_cache){.channel = channel, .lock = PTHREAD_MUTEX_INITIALIZER};
    }
    entry->users++;
    LSW_PUSH(&loaded->entries, entry);
    return entry;
}

static lsw_status load(lsw_stack *stack, lsw_channel_ref channel, const lsw_geometry *geometry,
                       lsw_bounce_cache *cache, lsw_error *error)
{
    void *bytes = NULL;
    size_t size = 0;
    lsw_cache_free(cache);
    LSW_TRY(lsw_stack_load(stack, channel, &bytes, &size, error));
    lsw_reader reader = lsw_reader_of(bytes, size, error);
    lsw_cache_get(&reader, cache);
    free(bytes);
    lsw_reader_require(&reader, lsw_cache_fits(cache, geometry), "cells", "are of another scene");
    LSW_TRY(lsw_reader_finish_channel(&reader, channel.name));
    lsw_cells_index(&cache->cells);
    lsw_pools_index(&cache->pools);
    return LSW_OK;
}

lsw_status lsw_loaded_cache_acquire(lsw_loaded_caches *loaded, lsw_stack *stack,
                                    lsw_channel_ref channel, const lsw_geometry *geometry,
                                    lsw_loaded_cache **entry, lsw_error *error)
{
    pthread_mutex_lock(&loaded->lock);
    lsw_loaded_cache *found = *entry = use_entry(loaded, channel.name.guid);
    pthread_mutex_unlock(&loaded->lock);
    pthread_mutex_lock(&found->lock);
    lsw_status status =
        found->ready ? LSW_OK : load(stack, channel, geometry, &found->cache, error);
    found->ready = status == LSW_OK;
    pthread_mutex_unlock(&found->lock);
    return status;
}

void lsw_loaded_cache_release(lsw_loaded_caches *loaded, lsw_loaded_cache *entry)
{
    if (entry != NULL) {
        pthread_mutex_lock(&loaded->lock);
        entry->users--;
        pthread_mutex_unlock(&loaded->lock);
    }
}

void lsw_loaded_caches_free(lsw_loaded_caches *loaded)
{
    for (size_t i = 0; i < loaded->entries.count; i++) {
        free_entry(loaded->entries.items[i]);
    }
    free(loaded->entries.items);
}
