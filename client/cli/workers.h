#ifndef LSW_CLIENT_CLI_WORKERS_H
#define LSW_CLIENT_CLI_WORKERS_H

/* The workers that an agent offers: this program's own, and those that its config lists. */

#include "agent/agent.h"
#include "common/settings/yaml.h"

/** Offers the worker that this program becomes as `lightswarm worker KIND`. */
lsw_agent_worker *lsw_workers_add_own(lsw_agent_config *agent, const char *name, const char *kind);
void lsw_workers_add_lighting(lsw_agent_config *agent);
/** Each program defines this; only one that can also bake offers the worker. */
void lsw_workers_add_preparation(lsw_agent_config *agent);

lsw_status lsw_workers_read(const lsw_yaml_node *workers, lsw_agent_config *agent,
                            lsw_error *error);
/** Adds the built-in workers to those of the config. With `run_shipped`, jobs may bring programs,
 * among them their own build of the lighting worker. */
void lsw_workers_add_built_in(lsw_agent_config *agent, bool run_shipped);

void lsw_workers_free(lsw_agent_config *agent);

#endif
