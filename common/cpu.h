#ifndef LSW_COMMON_CPU_H
#define LSW_COMMON_CPU_H

/* Choosing AVX2 at run time. Write a loop once, as an LSW_KERNEL, and call it from a plain
 * function and from an LSW_AVX2 one. Nothing is fused or reordered, so both give the same bits. */

#include <stdbool.h>

#define LSW_KERNEL static inline __attribute__((always_inline))

#if defined(__x86_64__)
#define LSW_AVX2 __attribute__((target("avx2")))

static inline bool lsw_cpu_has_avx2(void)
{
    return __builtin_cpu_supports("avx2");
}

static inline const char *lsw_cpu_maker(void)
{
    return __builtin_cpu_is("amd") ? "amd" : __builtin_cpu_is("intel") ? "intel" : "x86";
}
#else
#define LSW_AVX2

static inline bool lsw_cpu_has_avx2(void)
{
    return false;
}

static inline const char *lsw_cpu_maker(void)
{
    return "other";
}
#endif

#endif
