#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#include <uv.h>

#include "client/commands/commands.h"
#include "client/launch/engines.h"
#include "common/file.h"
#include "common/log.h"
#include "protocol/limits.h"
#include "protocol/link/address.h"

enum {
    DEFAULT_IDLE_SECONDS = 300
};

static void add_flag(lsw_texts *command, const char *flag, const char *value)
{
    if (value != NULL) {
        lsw_texts_add(command, "%s", flag);
        lsw_texts_add(command, "%s", value);
    }
}

static void compose_agent_command(const lsw_cli *cli, lsw_texts *command)
{
    char own[PATH_MAX] = "lightswarm";
    uv_exepath(own, &(size_t){sizeof own});
    lsw_texts_add(command, "%s", cli->launch.program ? cli->launch.program : own);
    add_flag(command, "agent", "start");
    add_flag(command, "--coordinator", cli->farm.coordinator);
    add_flag(command, "--group", cli->launch.group);
    char *config = cli->launch.agent_config ? lsw_path_absolute(cli->launch.agent_config) : NULL;
    add_flag(command, "--config", config);
    free(config);
    lsw_texts_add(command, "--idle-exit");
    lsw_texts_add(command, "%.15gs",
                  cli->launch.idle_exit_ms ? (double)cli->launch.idle_exit_ms / 1000
                                           : DEFAULT_IDLE_SECONDS);
}

static lsw_status check_flags(const lsw_cli *cli, const lsw_cluster_engine *engine,
                              lsw_error *error)
{
    const char *variable = cli->launch.key_variable;
    if (variable != NULL && (!engine->has_variables || strchr(variable, '`') != NULL)) {
        return lsw_error_set(error, LSW_E_INPUT, "--key-variable takes a Nomad variable's path");
    }
    if (cli->farm.coordinator == NULL || (cli->farm.key_file == NULL && variable == NULL)) {
        return lsw_error_set(error, LSW_E_INPUT,
                             "give --coordinator and --key-file, both as the nodes see them");
    }
    const char *queue = cli->launch.queue;
    if (queue != NULL && strpbrk(queue, "\r\n") != NULL) {
        return lsw_error_set(error, LSW_E_INPUT, "--queue holds a line break");
    }
    lsw_address address;
    LSW_TRY(lsw_address_parse(cli->farm.coordinator, &address, error));
    if (strncmp(address.host, "127.", 4) == 0 || strcmp(address.host, "localhost") == 0 ||
        strcmp(address.host, "::1") == 0) {
        lsw_log("warning: %s is on loopback, so agents on other nodes will not reach it",
                cli->farm.coordinator);
    }
    return LSW_OK;
}

static lsw_status hand_in(lsw_cli *cli, const lsw_cluster_engine *engine, const lsw_launch *launch,
                          const lsw_buffer *script, lsw_error *error)
{
    const char *text = (const char *)script->bytes;
    if (cli->launch.print) {
        cli->answer = json_pack("{so}", "script", lsw_json_from_text(text));
        fputs(cli->json ? "" : text, stdout);
        return LSW_OK;
    }
    char *id = NULL;
    LSW_TRY(
        lsw_cluster_engine_submit(engine, launch, script, &cli->launch.engine_options, &id, error));
    cli->answer = json_pack("{ss so}", "engine", engine->name, "id", lsw_json_from_text(id));
    if (!cli->json) {
        lsw_print("%s", id);
    }
    lsw_log("asked for %" PRIu32 " agent%s; they leave when idle, or after: %s %s", launch->count,
            lsw_plural(launch->count), engine->stop, id);
    free(id);
    return LSW_OK;
}

static lsw_status run_launch(lsw_cli *cli, lsw_error *error)
{
    const lsw_cluster_engine *engine = lsw_cluster_engine_find(cli->operands.items[0]);
    if (engine == NULL) {
        return lsw_error_set(error, LSW_E_INPUT, "'%s' is not slurm or nomad",
                             cli->operands.items[0]);
    }
    LSW_TRY(check_flags(cli, engine, error));
    char name[64];
    snprintf(name, sizeof name, "lightswarm-agents-%jx-%x", (uintmax_t)time(NULL),
             (unsigned)getpid());
    char *key_file = cli->farm.key_file ? lsw_path_absolute(cli->farm.key_file) : NULL;
    lsw_launch launch = {
        .name = name,
        .key_file = key_file,
        .key_variable = cli->launch.key_variable,
        .queue = cli->launch.queue,
        .count = LSW_MAX(cli->launch.count, 1),
        .threads = LSW_MAX(cli->launch.threads, 1),
        .memory = cli->launch.memory,
    };
    compose_agent_command(cli, &launch.command);
    lsw_buffer script = {0};
    engine->write_script(&launch, &script);
    lsw_status status = hand_in(cli, engine, &launch, &script, error);
    lsw_buffer_free(&script);
    lsw_texts_free(&launch.command);
    free(key_file);
    return status;
}

const lsw_cli_command lsw_agent_launch_command = {
    .name = "agent launch",
    .operands = "slurm|nomad",
    .summary = "Ask a cluster engine to start agents, and print its job id",
    .details = "Hands a script to sbatch or nomad. The program, the key file and any config must "
               "be at the same paths on the nodes; the script holds no secret. Each agent takes "
               "its threads from its allocation, drains when it is pre-empted, and leaves when it "
               "is idle.",
    .examples = {{"Eight agents of 16 threads",
                  "lightswarm agent launch slurm --count 8 --threads 16"},
                 {"With the key in Nomad's own store",
                  "lightswarm agent launch nomad --count 8 --key-variable nomad/jobs"},
                 {"A script to edit",
                  "lightswarm agent launch slurm --count 8 --print > agents.sh"}},
    .groups =
        {LSW_OWN_FLAGS(
             {LSW_FLAG("count", U32, launch.count), "How many agents; 1 by default", 1, 100000},
             {LSW_FLAG("threads", U32, launch.threads), "Cores to ask for, for each; 1 by default",
              1, LSW_MAX_THREADS},
             {LSW_FLAG("memory", SIZE, launch.memory),
              "Memory to ask for, for each; Slurm's default, or 4GiB on Nomad"},
             {LSW_FLAG("queue", TEXT, launch.queue), "Slurm's partition or Nomad's node pool",
              .value_name = "NAME"},
             {LSW_FLAG("group", TEXT, launch.group), "The group that the agents join",
              .value_name = "GROUP"},
             {LSW_FLAG("idle_exit", DURATION, launch.idle_exit_ms),
              "Leave after this long without work; 5m by default", .low = 1},
             {LSW_FLAG("program", TEXT, launch.program),
              "lightswarm on the nodes; at this one's path by default", .value_name = "FILE"},
             {LSW_FLAG("agent_config", PATH, launch.agent_config), "The agents' config",
              .value_name = "FILE"},
             {LSW_FLAG("key_variable", TEXT, launch.key_variable),
              "Take the key from the item 'key' of this Nomad variable", .value_name = "PATH"},
             {LSW_FLAG("engine_option", TEXTS, launch.engine_options),
              "A word for sbatch or nomad, as in --engine-option=--time=60; may be repeated",
              .value_name = "WORD"},
             {LSW_FLAG("print", SWITCH, launch.print),
              "Print the script instead of handing it in"}),
         &lsw_farm_flags},
    .run = run_launch,
};
