#ifndef LSW_AGENT_PROCESS_TAIL_H
#define LSW_AGENT_PROCESS_TAIL_H

/* How a process ended, and the last that it printed. */

#include <stddef.h>

/** Empty when zeroed. */
typedef struct lsw_tail {
    char text[4096];
    size_t size;
} lsw_tail;

void lsw_tail_add(lsw_tail *tail, const char *bytes, size_t size);

/** Such as "exited with status 3". The caller frees this and the next. */
char *lsw_describe_exit(int exit_status, int signal_number);

/** `fate`, and the tail if there is one. */
char *lsw_tail_describe(const lsw_tail *tail, const char *fate);

#endif
