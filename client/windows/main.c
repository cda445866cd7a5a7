#include <string.h>

#include "client/cli/program.h"
#include "client/cli/workers.h"
#include "client/commands/commands.h"
#include "client/windows/service.h"
#include "common/log.h"
#include "common/platform/windows/service.h"
#include "common/platform/windows/startup.h"

const lsw_cli_command *const lsw_cli_commands[] = {
    &lsw_agent_start_command, &lsw_service_install_command, &lsw_service_remove_command, NULL};

const lsw_cli_example lsw_cli_examples[] = {
    {"Work for a farm until Ctrl-C", LSW_PROGRAM " agent start --key-file agent.key"},
    {"Work for it whenever this machine is on and quiet",
     LSW_PROGRAM " service install --key-file agent.key --when-idle"},
    {0},
};

/* Clients run on Linux, and would take no unwrap from another C library. */
void lsw_workers_add_preparation(lsw_agent_config *agent)
{
    (void)agent;
}

static int run(char *const *words)
{
    if (words[0] == NULL || strcmp(words[0], LSW_AS_SERVICE) != 0) {
        return lsw_program_run(words);
    }
    lsw_error error;
    lsw_status status = lsw_service_run(lsw_program_run, words + 1, &error);
    if (status != LSW_OK) {
        lsw_log("%s", error.message);
    }
    return lsw_exit_status(status);
}

int wmain(int argc, wchar_t **argv);

int wmain(int argc, wchar_t **argv)
{
    lsw_texts arguments = lsw_windows_startup(argc, argv);
    int exit_status = run(arguments.items + (argc > 0));
    lsw_texts_free(&arguments);
    return exit_status;
}
