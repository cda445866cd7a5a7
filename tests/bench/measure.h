#ifndef LSW_TESTS_BENCH_MEASURE_H
#define LSW_TESTS_BENCH_MEASURE_H

#include <uv.h>

static inline double seconds_since(uint64_t began_ns)
{
    return (double)(uv_hrtime() - began_ns) * 1e-9;
}

#endif
