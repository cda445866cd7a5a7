#ifndef LSW_CLIENT_CLI_INTERRUPT_H
#define LSW_CLIENT_CLI_INTERRUPT_H

/* SIGINT, SIGTERM and SIGHUP. They end the program at once, unless it has something to tidy. */

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>

/** Names a child to kill and reap before a signal ends the program; 0 for none. */
void lsw_interrupt_adopt(pid_t child);

/** From now on a first signal only sets the flag to its number. */
const volatile sig_atomic_t *lsw_interrupt_defer(void);

/** The deferred signal that has come, or 0. */
int lsw_interrupt_pending(void);

/** Ends deferring, and ends the program by the pending signal if there is one. */
void lsw_interrupt_deliver(void);

void lsw_interrupt_ignore(void);

#endif
