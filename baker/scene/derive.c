#include "baker/scene/derive.h"

#include <stdlib.h>
#include <string.h>

#include "baker/version/version.h"
#include "common/parallel.h"
#include "common/text.h"

/* Anything quicker is made as soon as a file is opened. */
static const float LEAST_CACHED_SECONDS = 0.0005F;

static bool take(lsw_derive_batch *batch, const lsw_derived *item, const uint8_t *result,
                 size_t size)
{
    bool taken = size > 0;
    for (; item != NULL && taken; item = item->alike) {
        taken = batch->take(batch->context, (size_t)(item - batch->items), result, size);
    }
    return taken;
}

static bool take_and_cache(lsw_derive_batch *batch, const lsw_derived *item, const uint8_t *result,
                           size_t size)
{
    bool taken = take(batch, item, result, size);
    if (taken && item->seconds >= LEAST_CACHED_SECONDS &&
        lsw_file_cache_put(&batch->cache, &item->key, result, size)) {
        batch->cache_grew = true;
    }
    return taken;
}

static void make(lsw_derive_batch *batch, const lsw_derived *item)
{
    lsw_buffer result = {0};
    batch->derivation->make(item->source, item->size, item->option, &result);
    take_and_cache(batch, item, result.bytes, result.size);
    lsw_buffer_free(&result);
}

static void look_up(void *context, size_t index)
{
    lsw_derive_batch *batch = context;
    lsw_derived *item = &batch->items[index];
    item->source_hash = lsw_hash_of(item->source, item->size);
    lsw_buffer bytes = {0};
    lsw_put_text(&bytes, lsw_unwrap_version);
    lsw_put_text(&bytes, batch->derivation->name);
    lsw_put_u32(&bytes, item->option);
    lsw_put_bytes(&bytes, &item->source_hash, sizeof item->source_hash);
    item->key = lsw_hash_of(bytes.bytes, bytes.size);
    lsw_buffer_free(&bytes);
    item->claimed = item->seconds >= LEAST_CACHED_SECONDS &&
                    lsw_file_cache_get(&batch->cache, &item->key, &bytes) &&
                    take(batch, item, bytes.bytes, bytes.size);
    lsw_buffer_free(&bytes);
}

static int costliest_first(const void *a, const void *b)
{
    const lsw_derived *left = *(lsw_derived *const *)a;
    const lsw_derived *right = *(lsw_derived *const *)b;
    int order = (left->seconds < right->seconds) - (left->seconds > right->seconds);
    return order != 0 ? order : memcmp(&left->key, &right->key, sizeof left->key);
}

static void list_missing(lsw_derive_batch *batch)
{
    for (size_t i = 0; i < batch->count; i++) {
        if (!batch->items[i].claimed) {
            LSW_PUSH(&batch->missing, &batch->items[i]);
        }
    }
    lsw_derived **missing = batch->missing.items;
    if (batch->missing.count == 0) {
        return;
    }
    qsort((void *)missing, batch->missing.count, sizeof(lsw_derived *), costliest_first);
    size_t kept = 1;
    for (size_t i = 1; i < batch->missing.count; i++) {
        lsw_derived *leader = missing[kept - 1];
        if (lsw_hash_equal(&missing[i]->key, &leader->key)) {
            missing[i]->alike = leader->alike;
            leader->alike = missing[i];
        } else {
            missing[kept++] = missing[i];
        }
    }
    batch->missing.count = kept;
}

static void make_unless_claimed(void *context, size_t position)
{
    lsw_derive_batch *batch = context;
    lsw_derived *item = batch->missing.items[position];
    if (!atomic_exchange(&item->claimed, true)) {
        make(batch, item);
    }
}

void lsw_derive_here(lsw_derive_batch *batch)
{
    lsw_parallel_for(batch->threads, batch->missing.count, make_unless_claimed, batch);
}

bool lsw_derive_deliver(lsw_derive_batch *batch, lsw_derived *item, const uint8_t *result,
                        size_t size)
{
    if (atomic_exchange(&item->claimed, true)) {
        return false;
    }
    bool taken = take_and_cache(batch, item, result, size);
    if (!taken) {
        make(batch, item);
    }
    return taken;
}

void lsw_derive(const lsw_deriver *deriver, lsw_derive_batch *batch)
{
    lsw_deriver how = deriver != NULL ? *deriver : (lsw_deriver){0};
    char *suffix = lsw_format(".%s", batch->derivation->name);
    batch->cache = (lsw_file_cache){how.cache_folder, suffix, batch->derivation->cache_bytes};
    batch->threads = how.threads;
    lsw_parallel_for(batch->threads, batch->count, look_up, batch);
    list_missing(batch);
    if (how.delegate != NULL && batch->missing.count > 0) {
        how.delegate(how.context, batch);
    }
    lsw_derive_here(batch);
    if (batch->cache_grew) {
        lsw_file_cache_trim(&batch->cache);
    }
    free((void *)batch->missing.items);
    free(suffix);
}
