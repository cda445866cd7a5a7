#include "common/bin.h"

#include "common/memory.h"

uint32_t *lsw_bin(uint32_t *bins, size_t count, size_t bin_count)
{
    uint32_t *starts = lsw_alloc(bin_count + 2, sizeof *starts);
    for (size_t i = 0; i < count; i++) {
        starts[bins[i] + 2]++;
    }
    for (size_t bin = 2; bin < bin_count + 2; bin++) {
        starts[bin] += starts[bin - 1];
    }
    for (size_t i = 0; i < count; i++) {
        bins[i] = starts[bins[i] + 1]++;
    }
    return starts;
}
