#ifndef LSW_COMMON_MEMORY_H
#define LSW_COMMON_MEMORY_H

/* Allocation that cannot fail: sizes from outside are checked against a limit before they get
 * here, so running out of memory ends the process, which the farm survives. Release with free. */

#include <stddef.h>

#define LSW_COUNT(array) (sizeof(array) / sizeof *(array))
#define LSW_MIN(a, b) ((a) < (b) ? (a) : (b))
#define LSW_MAX(a, b) ((a) > (b) ? (a) : (b))

/** Zeroed, and never NULL, even for no elements. */
void *lsw_alloc(size_t count, size_t size) __attribute__((returns_nonnull, malloc));
void *lsw_resize(void *memory, size_t count, size_t size) __attribute__((returns_nonnull));
void *lsw_copy(const void *memory, size_t count, size_t size) __attribute__((returns_nonnull));

/** As lsw_alloc, for a table that is read at random: it asks for huge pages, which spare the
 * processor a walk of the page tables on each read. */
void *lsw_alloc_table(size_t count, size_t size) __attribute__((returns_nonnull, malloc));

/** Makes room for `wanted` elements, at least doubling `*capacity` if it must grow. */
void *lsw_grow(void *memory, size_t *capacity, size_t wanted, size_t size);

/** Sorts as qsort does, drops repeats, and returns how many are left. */
size_t lsw_sort_unique(void *items, size_t count, size_t size,
                       int (*compare)(const void *, const void *));

/** A growing array, empty when zeroed. Release with free(list.items). */
#define LSW_LIST(type)                                                                             \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type takes none */                   \
        size_t count, capacity;                                                                    \
    }

/** Makes room for `wanted` items in all. Room that is never touched costs no memory. */
#define LSW_RESERVE(list, wanted)                                                                  \
    ((list)->items =                                                                               \
         lsw_grow((list)->items, &(list)->capacity, wanted, sizeof(__typeof__((list)->items[0]))))

/** Appends a value to the list that `list` points to. */
#define LSW_PUSH(list, ...)                                                                        \
    do {                                                                                           \
        if ((list)->count == (list)->capacity) {                                                   \
            (list)->items = lsw_grow((list)->items, &(list)->capacity, (list)->count + 1,          \
                                     sizeof(__typeof__((list)->items[0])));                        \
        }                                                                                          \
        (list)->items[(list)->count] = (__VA_ARGS__);                                              \
        (list)->count++;                                                                           \
    } while (0)

#endif
