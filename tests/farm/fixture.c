#include "tests/farm/fixture.h"

#include <stdlib.h>

static void close_client(int exit_status, void *client)
{
    (void)exit_status;
    lsw_client_close(client);
}

static void free_puppet(int exit_status, void *puppet)
{
    (void)exit_status;
    test_puppet_free(puppet);
}

static void free_text(int exit_status, void *text)
{
    (void)exit_status;
    free(text);
}

farm farm_start(const char *config)
{
    char *lines =
        lsw_format("%s%s", config, strstr(config, "agent_timeout") ? "" : "\nagent_timeout: 1h");
    farm self = {.coordinator = test_start_coordinator(lines)};
    free(lines);
    self.client = test_connect(NULL);
    on_exit(close_client, self.client);
    return self;
}

void farm_restart(farm *self, int signal_number)
{
    test_stop(self->coordinator, signal_number);
    *self = farm_start("");
}

test_puppet *farm_puppet(const char *name)
{
    test_puppet *puppet = test_puppet_create(name);
    on_exit(free_puppet, puppet);
    return test_puppet_join(puppet, NULL);
}

test_process *farm_agent(const char *name, const char *version)
{
    char *config = lsw_format("stop_grace: 20s\nworkers:\n  work:\n    version: '%s'\n"
                              "    program: ['%s/tests/agent/acting_worker']\n",
                              version, getenv("LIGHTSWARM_BUILD"));
    test_process *agent = test_start_agent(name, config);
    free(config);
    return agent;
}

void farm_work(test_puppet *puppet, uint32_t tasks, size_t size)
{
    for (uint32_t i = 0; i < tasks; i++) {
        lsw_assignment task = test_puppet_take(puppet);
        test_puppet_finish(puppet, &task, size, task.id.task);
        test_puppet_expect(puppet, LSW_MSG_ACK);
    }
}

const char *farm_text(const farm *self, const char *request, lsw_job_id job)
{
    char *text = json_dumps(test_ask(self->client, request, "{\"job\": %lu}", job), JSON_COMPACT);
    on_exit(free_text, text);
    return text;
}

json_t *farm_agent_row(const farm *self, const char *name)
{
    json_t *agents = test_ask(self->client, "agent list", "{}");
    size_t at = 0;
    while (strcmp(lsw_json_text(json_array_get(agents, at), "name"), name) != 0) {
        ck_assert_msg(++at < json_array_size(agents), "there is no agent '%s'", name);
    }
    return json_array_get(agents, at);
}

bool farm_agent_is(const farm *self, const char *name, const char *state)
{
    return strcmp(lsw_json_text(farm_agent_row(self, name), "state"), state) == 0;
}

size_t farm_count_in_trace(const json_t *trace, const char *outcome)
{
    size_t count = 0;
    const json_t *events = json_object_get(trace, "traceEvents");
    for (size_t i = 0; i < json_array_size(events); i++) {
        json_t *arguments = json_object_get(json_array_get(events, i), "args");
        count += strcmp(lsw_json_text(arguments, "outcome"), outcome) == 0;
    }
    return count;
}

size_t farm_count_attempts(const farm *self, lsw_job_id job, const char *outcome)
{
    size_t count = 0;
    uint64_t after = 0;
    do {
        json_t *page =
            test_ask(self->client, "job trace", "{\"job\": %lu, \"after\": %lu}", job, after);
        count += farm_count_in_trace(page, outcome);
        after = lsw_json_count(page, "next");
    } while (after != 0);
    return count;
}
