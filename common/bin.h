#ifndef LSW_COMMON_BIN_H
#define LSW_COMMON_BIN_H

#include <stddef.h>
#include <stdint.h>

/** A stable counting sort. Replaces each item's bin number by its place in the sorted order, and
 * returns where each bin starts, with one more entry for the end. The caller frees that. */
uint32_t *lsw_bin(uint32_t *bins, size_t count, size_t bin_count);

#endif
