#include "client/cli/workers.h"

#include <stdlib.h>
#include <string.h>

#include "baker/passes/worker.h"
#include "client/cli/config.h"
#include "protocol/command.h"
#include "protocol/preparation.h"

static lsw_agent_worker *add_worker(lsw_agent_config *agent, const char *name)
{
    LSW_PUSH(&agent->workers, (lsw_agent_worker){.name = lsw_format("%s", name)});
    return &agent->workers.items[agent->workers.count - 1];
}

lsw_agent_worker *lsw_workers_add_own(lsw_agent_config *agent, const char *name, const char *kind)
{
    lsw_agent_worker *worker = add_worker(agent, name);
    worker->executable = lsw_own_program();
    worker->runs_commands = strcmp(kind, "command") == 0;
    lsw_texts_add(&worker->argv, "%s", lsw_own_name());
    lsw_texts_add(&worker->argv, "worker");
    lsw_texts_add(&worker->argv, "%s", kind);
    return worker;
}

void lsw_workers_free(lsw_agent_config *agent)
{
    for (size_t i = 0; i < agent->workers.count; i++) {
        lsw_agent_worker *worker = &agent->workers.items[i];
        free(worker->name);
        free(worker->version);
        free(worker->profile);
        lsw_texts_free(&worker->argv);
    }
    free(agent->workers.items);
}

typedef struct worker_keys {
    lsw_texts command, program;
    char *version;
    bool replace_when_stalled;
} worker_keys;

static const lsw_option worker_options[] = {
    {.key = "command", LSW_OPTION_TEXTS, offsetof(worker_keys, command)},
    {.key = "program", LSW_OPTION_TEXTS, offsetof(worker_keys, program)},
    {.key = "version", LSW_OPTION_TEXT, offsetof(worker_keys, version)},
    {.key = "replace_when_stalled", LSW_OPTION_BOOL, offsetof(worker_keys, replace_when_stalled)},
    {0},
};

static lsw_status read_worker(const lsw_yaml_entry *entry, worker_keys *keys,
                              lsw_agent_config *agent, lsw_error *error)
{
    const char *name = entry->key->text;
    if (lsw_is_lighting_worker(name) || strcmp(name, LSW_SHIPPED_WORKER) == 0 ||
        strcmp(name, LSW_PREPARATION_WORKER) == 0) {
        return lsw_yaml_fail(entry->key, error, "the worker '%s' is built in; pick another name",
                             name);
    }
    LSW_TRY(lsw_yaml_read_options(entry->value, worker_options, NULL, keys, error));
    bool plain = keys->command.count > 0;
    if (plain == (keys->program.count > 0)) {
        return lsw_yaml_fail(entry->key, error,
                             "the worker '%s' needs either 'command' (any program) or 'program' "
                             "(one linked to liblightswarm)",
                             name);
    }
    lsw_texts *words = plain ? &keys->command : &keys->program;
    LSW_TRY(lsw_config_anchor_program(&words->items[0], entry->value, error));
    lsw_agent_worker *worker =
        plain ? lsw_workers_add_own(agent, name, "command") : add_worker(agent, name);
    for (size_t i = 0; i < words->count; i++) {
        lsw_texts_add(&worker->argv, "%s", words->items[i]);
    }
    worker->version = keys->version;
    worker->replace_when_stalled = keys->replace_when_stalled;
    keys->version = NULL;
    return LSW_OK;
}

lsw_status lsw_workers_read(const lsw_yaml_node *workers, lsw_agent_config *agent, lsw_error *error)
{
    lsw_status status = lsw_yaml_expect(workers, LSW_YAML_MAPPING, "'workers'", error);
    for (size_t i = 0; status == LSW_OK && i < workers->entries.count; i++) {
        worker_keys keys = {0};
        status = read_worker(&workers->entries.items[i], &keys, agent, error);
        lsw_options_free(worker_options, &keys);
    }
    return status;
}
