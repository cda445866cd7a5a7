#ifndef LSW_COMMON_HASH_H
#define LSW_COMMON_HASH_H

/* SHA-256 for content, and a quick mixer for tables and random numbers. */

#include "common/public.h"

typedef struct lsw_hash {
    uint8_t bytes[32];
} lsw_hash;

typedef struct lsw_hash_text {
    char text[65];
} lsw_hash_text;

typedef struct evp_md_ctx_st lsw_hasher;

lsw_hasher *lsw_hasher_start(void);
void lsw_hasher_add(lsw_hasher *hasher, const void *bytes, size_t size);
/** Releases the hasher. */
lsw_hash lsw_hasher_finish(lsw_hasher *hasher);

lsw_hash lsw_hash_of(const void *bytes, size_t size);
bool lsw_hash_equal(const lsw_hash *a, const lsw_hash *b);
/** Lower-case hex. */
lsw_hash_text lsw_hash_format(const lsw_hash *hash);

/** A bijection in which every input bit reaches every output bit: SplitMix64's constants. */
static inline uint64_t lsw_mix(uint64_t value)
{
    value = (value ^ (value >> 30)) * 0xBF58476D1CE4E5B9U;
    value = (value ^ (value >> 27)) * 0x94D049BB133111EBU;
    return value ^ (value >> 31);
}

/** The next of a repeatable sequence; any `*state` is a good seed. */
static inline uint64_t lsw_random(uint64_t *state)
{
    *state += 0x9E3779B97F4A7C15U;
    return lsw_mix(*state);
}

/** From 0 up to, but never, 1. */
static inline float lsw_random_unit(uint64_t *state)
{
    return (float)(lsw_random(state) >> 40) * 0x1p-24F;
}

#endif
