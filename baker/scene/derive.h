#ifndef LSW_BAKER_SCENE_DERIVE_H
#define LSW_BAKER_SCENE_DERIVE_H

/* What a bake derives from one part of its scene before it can be planned or lit, such as a mesh's
 * unwrap. Each result is a pure function of some bytes, so it may come from a cache, from a farm or
 * from this process, and is the same from all three. */

#include <stdatomic.h>

#include "common/file_cache.h"
#include "common/memory.h"

typedef struct lsw_derivation {
    const char *name;     /* users see it as a task's stage; also the suffix of cached results */
    const char *title;    /* and this as a job's name */
    uint64_t cache_bytes; /* for all its results */

    /* Fills an empty buffer, or leaves it empty if the source is damaged. */
    void (*make)(const uint8_t *source, size_t size, uint32_t option, lsw_buffer *result);
} lsw_derivation;

/** One result that is wanted. */
typedef struct lsw_derived {
    const uint8_t *source;
    size_t size;
    uint32_t option;
    float seconds;       /* that making it takes, roughly */
    const char *subject; /* for users */

    /* lsw_derive sets the rest. */
    lsw_hash source_hash, key;
    struct lsw_derived *alike; /* the next with the same key, which shares this one's result */
    atomic_bool claimed;       /* its result is there, or some thread here is making it */
} lsw_derived;

struct lsw_derive_batch;

typedef struct lsw_deriver {
    const char *cache_folder; /* NULL to remember nothing */
    unsigned threads;         /* 0 for one on each core */

    /* May be NULL. Gets some of the batch's missing results from elsewhere, all or none. */
    void (*delegate)(void *context, struct lsw_derive_batch *batch);
    void *context;
} lsw_deriver;

typedef struct lsw_derive_batch {
    const lsw_derivation *derivation;
    lsw_derived *items;
    size_t count;

    /* Checks and keeps an item's result, on any thread. One that it refuses is made again here. */
    bool (*take)(void *context, size_t index, const uint8_t *result, size_t size);
    void *context;

    /* lsw_derive sets the rest. */
    LSW_LIST(lsw_derived *) missing; /* from the cache; the costliest first, and no two alike */
    lsw_file_cache cache;
    unsigned threads;
    atomic_bool cache_grew;
} lsw_derive_batch;

/** Has `take` called for each item whose source is sound. `deriver` may be NULL. */
void lsw_derive(const lsw_deriver *deriver, lsw_derive_batch *batch);

/** For a delegate: makes the missing results that nobody has claimed, in their order. */
void lsw_derive_here(lsw_derive_batch *batch);

/** For a delegate, which may call it while another thread is in lsw_derive_here. False if the
 * result came too late, or was refused. */
bool lsw_derive_deliver(lsw_derive_batch *batch, lsw_derived *item, const uint8_t *result,
                        size_t size);

#endif
