#ifndef LSW_TESTS_SUPPORT_FARM_H
#define LSW_TESTS_SUPPORT_FARM_H

/* A real coordinator and real agents, as processes on loopback. Those that still run when the test
 * ends are stopped with SIGTERM, and must end cleanly. */

#include "common/json.h"
#include "protocol/client/operator.h"
#include "tests/support/process.h"

/** Starts a coordinator on the store "store", with these lines in its config, and names it in the
 * environment. One that is started again takes the same address. By default it serves no HTTP. */
test_process *test_start_coordinator(const char *config);

/** Starts an agent, with these lines in its config, and waits until it has joined. By default it
 * has one thread, and its own cache. */
test_process *test_start_agent(const char *name, const char *config);

/** A client of that farm, with its own key unless `key_file` names another. The test closes it. */
lsw_client *test_connect(const char *key_file);

/** Makes an operator's request, which must succeed. Its fields are formatted as by printf, and the
 * answer lasts until the test ends. */
json_t *test_ask(lsw_client *client, const char *request, const char *fields, ...)
    __attribute__((format(printf, 3, 4)));

/** A figure from the process's status in /proc, such as "VmHWM:". */
uint64_t test_memory_kib(const test_process *process, const char *field);

/** Looks again and again, and fails the test if `condition` stays false for a minute. */
#define EVENTUALLY(condition)                                                                      \
    for (unsigned looks_ = 0; !(condition); looks_++) {                                            \
        test_pause_before_look(looks_, #condition);                                                \
    }
void test_pause_before_look(unsigned looks, const char *condition);

#endif
