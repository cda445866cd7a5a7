#include <string.h>

#include "baker/preparation/worker.h"
#include "client/cli/help.h"
#include "client/cli/interrupt.h"
#include "client/cli/program.h"
#include "common/log.h"
#include "common/platform/system.h"
#include "protocol/preparation.h"

static int write_manual(const char *folder)
{
    lsw_error error;
    lsw_status status = lsw_help_write_manual(folder, &error);
    if (status != LSW_OK) {
        lsw_log("%s", error.message);
    }
    return lsw_exit_status(status);
}

int main(int argc, char **argv)
{
    signal(SIGPIPE, SIG_IGN);
    const char *first = argc > 1 ? argv[1] : "";
    /* These three are for shells, the build and agents, so help leaves them out. */
    if (strcmp(first, "complete") == 0) {
        lsw_help_complete(argv + 2);
        return lsw_exit_status(LSW_OK);
    }
    if (strcmp(first, "write-manual") == 0 && argc == 3) {
        return write_manual(argv[2]);
    }
    if (strcmp(first, "worker") == 0 && argc == 3 && strcmp(argv[2], LSW_PREPARATION_WORKER) == 0) {
        lsw_show_own_name();
        lsw_reuse_freed_memory();
        return lsw_preparation_main();
    }
    if (strcmp(first, "bake") == 0) {
        lsw_reuse_freed_memory();
    }
    int exit_status = lsw_program_run(argv + (argc > 0));
    lsw_interrupt_deliver();
    return exit_status;
}
