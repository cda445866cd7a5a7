#ifndef LSW_COMMON_PARALLEL_H
#define LSW_COMMON_PARALLEL_H

#include <stddef.h>

/** Calls `body` once for each index below `count` on up to `threads` threads, the caller's among
 * them, and returns when all are done. 0 threads means one for each core. */
void lsw_parallel_for(unsigned threads, size_t count, void (*body)(void *context, size_t index),
                      void *context);

#endif
