#include "tests/support/farm.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/file.h"
#include "common/text.h"

enum {
    LOOK_EVERY_US = 4000,
    MAX_LOOKS = 15000,
};

static void stop_cleanly(int exit_status, void *process)
{
    (void)exit_status;
    if (test_is_running(process)) {
        test_signal(process, SIGCONT);
        test_expect(test_stop(process, SIGTERM), 0, "");
    } else {
        test_finish(process);
    }
}

static void add_default(lsw_buffer *config, const char *key, const char *value)
{
    char *line = lsw_format("\n%s:", key);
    if (strstr((char *)config->bytes, line) == NULL) {
        lsw_buffer_print(config, "%s %s\n", line, value);
    }
    free(line);
}

static test_process *start(const char *daemon, const char *name, lsw_buffer *config)
{
    char *path = lsw_format("%s-%s.yaml", daemon, name);
    test_write(path, (char *)config->bytes);
    test_process *process = SPAWN(daemon, "start", "--config", path);
    on_exit(stop_cleanly, process);
    lsw_buffer_free(config);
    free(path);
    return process;
}

test_process *test_start_coordinator(const char *config)
{
    const char *earlier = getenv("LIGHTSWARM_COORDINATOR");
    lsw_buffer lines = {0};
    lsw_buffer_print(&lines, "\n%s", config);
    add_default(&lines, "store", "store");
    add_default(&lines, "listen", earlier != NULL ? earlier : "127.0.0.1:0");
    add_default(&lines, "http", "\"off\"");
    test_process *coordinator = start("coordinator", "config", &lines);
    setenv("LIGHTSWARM_COORDINATOR", test_wait_for(coordinator, "listening on "), 1);
    char *key_file = realpath("store/farm.key", NULL);
    ck_assert_ptr_nonnull(key_file);
    setenv("LIGHTSWARM_KEY_FILE", key_file, 1);
    free(key_file);
    return coordinator;
}

test_process *test_start_agent(const char *name, const char *config)
{
    char *cache = lsw_format("cache-%s", name);
    lsw_buffer lines = {0};
    lsw_buffer_print(&lines, "\n%s", config);
    add_default(&lines, "name", name);
    add_default(&lines, "threads", "1");
    add_default(&lines, "cache", cache);
    add_default(&lines, "stop_grace", "1ms");
    add_default(&lines, "normal_priority", "true"); /* or a busy machine starves its tasks */
    free(cache);
    test_process *agent = start("agent", name, &lines);
    test_wait_for(agent, "joined the farm");
    return agent;
}

lsw_client *test_connect(const char *key_file)
{
    lsw_error error;
    lsw_client *client = NULL;
    ASSERT_OK(lsw_client_open(NULL, key_file, &client, &error));
    return client;
}

static void release_json(int exit_status, void *value)
{
    (void)exit_status;
    json_decref(value);
}

json_t *test_ask(lsw_client *client, const char *request, const char *fields, ...)
{
    char question[1024], *text = NULL;
    va_list arguments;
    va_start(arguments, fields);
    vsnprintf(question, sizeof question, fields, arguments);
    va_end(arguments);
    lsw_error error;
    ck_assert_msg(lsw_client_call(client, request, question, &text, &error) == LSW_OK, "%s: %s",
                  request, error.message);
    json_t *answer = json_loads(text, 0, NULL);
    ck_assert_msg(answer != NULL, "not JSON: %.1000s", text);
    free(text);
    on_exit(release_json, answer);
    return answer;
}

uint64_t test_memory_kib(const test_process *process, const char *field)
{
    lsw_error error;
    lsw_buffer text = {0};
    char *path = lsw_format("/proc/%d/status", process->pid);
    ASSERT_OK(lsw_file_read(path, 1 << 16, &text, &error));
    uint64_t kib = strtoull(strstr((char *)text.bytes, field) + strlen(field), NULL, 10);
    lsw_buffer_free(&text);
    free(path);
    return kib;
}

void test_pause_before_look(unsigned looks, const char *condition)
{
    ck_assert_msg(looks < MAX_LOOKS, "never came true: %s", condition);
    usleep(LOOK_EVERY_US);
}
