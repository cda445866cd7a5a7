#include "common/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static void *checked(void *memory, size_t count, size_t size)
{
    if (memory == NULL) {
        fprintf(stderr, "lightswarm: out of memory, wanting %zu times %zu bytes\n", count, size);
        abort();
    }
    return memory;
}

void *lsw_alloc(size_t count, size_t size)
{
    return checked(calloc(LSW_MAX(count, 1), LSW_MAX(size, 1)), count, size);
}

void *lsw_resize(void *memory, size_t count, size_t size)
{
    return checked(reallocarray(memory, LSW_MAX(count, 1), LSW_MAX(size, 1)), count, size);
}

void *lsw_copy(const void *memory, size_t count, size_t size)
{
    void *copy = lsw_resize(NULL, count, size);
    return count > 0 && size > 0 ? memcpy(copy, memory, count * size) : copy;
}

void *lsw_grow(void *memory, size_t *capacity, size_t wanted, size_t size)
{
    if (wanted <= *capacity) {
        return memory;
    }
    *capacity = LSW_MAX(wanted, 2 * *capacity + 4);
    return lsw_resize(memory, *capacity, size);
}
