#ifndef LSW_TESTS_FARM_FIXTURE_H
#define LSW_TESTS_FARM_FIXTURE_H

/* What the tests of a whole farm share. The client and the puppets last until the test ends. */

#include "common/text.h"
#include "tests/support/puppet.h"
#include "tests/support/toy_job.h"

typedef struct farm {
    test_process *coordinator;
    lsw_client *client;
} farm;

/** Unless `config` says otherwise, it never gives up on a silent agent, such as a puppet. */
farm farm_start(const char *config);

/** Ends the coordinator with the signal, and starts it again. */
void farm_restart(farm *self, int signal_number);

/** A puppet that has joined; see test_puppet_create. */
test_puppet *farm_puppet(const char *name);

/** A real agent whose worker "work", of this version, is tests/agent/acting_worker.c. */
test_process *farm_agent(const char *name, const char *version);

/** Has a puppet do this many tasks, each with its number as the seed of its output. */
void farm_work(test_puppet *puppet, uint32_t tasks, size_t size);

/** The answer to a request about a job, as text that lasts until the test ends. */
const char *farm_text(const farm *self, const char *request, lsw_job_id job);

/** The row of `agent list`, which must be there, and its state. */
json_t *farm_agent_row(const farm *self, const char *name);
bool farm_agent_is(const farm *self, const char *name, const char *state);

/** How many of a job's attempts had this outcome, by its trace. */
size_t farm_count_attempts(const farm *self, lsw_job_id job, const char *outcome);
size_t farm_count_in_trace(const json_t *trace, const char *outcome);

#endif
