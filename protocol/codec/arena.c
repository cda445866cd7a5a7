#include <stdlib.h>

#include "common/memory.h"
#include "protocol/message.h"

enum {
    FIRST_BLOCK_BYTES = 448,
    LARGEST_BLOCK_BYTES = 64 << 10,
};

struct lsw_arena_block {
    struct lsw_arena_block *next;
    size_t used, capacity;
    uint64_t words[];
};

void *lsw_arena_alloc(lsw_arena *arena, size_t count, size_t size)
{
    size_t wanted = (count * size + 7) & ~(size_t)7;
    struct lsw_arena_block *block = arena->blocks;
    if (block == NULL || wanted > block->capacity - block->used) {
        size_t usual =
            block ? LSW_MIN(2 * block->capacity, LARGEST_BLOCK_BYTES) : FIRST_BLOCK_BYTES;
        block = lsw_alloc(1, sizeof *block + LSW_MAX(wanted, usual));
        block->next = arena->blocks;
        block->capacity = LSW_MAX(wanted, usual);
        arena->blocks = block;
    }
    block->used += wanted;
    return (uint8_t *)block->words + block->used - wanted;
}

void lsw_arena_free(lsw_arena *arena)
{
    while (arena->blocks != NULL) {
        struct lsw_arena_block *next = arena->blocks->next;
        free(arena->blocks);
        arena->blocks = next;
    }
}
