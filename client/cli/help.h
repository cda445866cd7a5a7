#ifndef LSW_CLIENT_CLI_HELP_H
#define LSW_CLIENT_CLI_HELP_H

/* The table of commands as help, man pages and completions. */

#include <stdio.h>

#include "client/cli/cli.h"

/** `topic` is a command's name, its first word, or "" for the whole program. */
void lsw_help_print(FILE *out, const char *topic);

/** Writes lightswarm.1, and a page for each command, into `folder`. */
lsw_status lsw_help_write_manual(const char *folder, lsw_error *error);

/** Prints what the last of `words`, which end with NULL, could become; nothing for a file. */
void lsw_help_complete(char *const *words);

#endif
