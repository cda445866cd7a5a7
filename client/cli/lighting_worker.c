#include "baker/lighting/finish/oidn.h"
#include "baker/passes/worker.h"
#include "baker/version/version.h"
#include "client/cli/workers.h"
#include "common/log.h"
#include "protocol/command.h"
#include "protocol/limits.h"
#include "protocol/shipping.h"

static lsw_agent_worker *offer(lsw_agent_config *agent, const char *name)
{
    lsw_agent_worker *worker = lsw_workers_add_own(agent, name, LSW_LIGHTING_WORKER);
    worker->version = lsw_format("%s", lsw_lighting_version);
    worker->replace_when_stalled = true;
    return worker;
}

void lsw_workers_add_lighting(lsw_agent_config *agent)
{
    char profile[LSW_MAX_LABEL + 1];
    lsw_lighting_profile(profile, sizeof profile);
    offer(agent, LSW_LIGHTING_WORKER)->profile = lsw_format("%s", profile);

    lsw_oidn_version oidn;
    lsw_error error;
    lsw_status status = lsw_oidn_find(&oidn, &error);
    if (status == LSW_OK) {
        lsw_agent_worker *worker = offer(agent, LSW_OIDN_LIGHTING_WORKER);
        worker->profile = lsw_format("%s/oidn-%s", profile, oidn.text);
        lsw_texts_add(&worker->argv, "%s", oidn.text);
    } else if (status != LSW_E_NOT_FOUND && !agent->quiet) {
        lsw_log("warning: this agent takes no job with 'denoise: oidn': %s", error.message);
    }
}

void lsw_workers_add_built_in(lsw_agent_config *agent, bool run_shipped)
{
    size_t first = agent->workers.count;
    lsw_workers_add_lighting(agent);
    size_t end = agent->workers.count;
    lsw_workers_add_preparation(agent);
    if (!run_shipped) {
        return;
    }
    for (size_t i = first; i < end; i++) {
        lsw_agent_worker own = agent->workers.items[i], twin = own;
        twin.name = lsw_format("%s", own.name);
        twin.version = lsw_format("%s", lsw_shipped_version_here().text);
        twin.profile = lsw_format("%s", own.profile);
        twin.argv = (lsw_texts){0};
        for (size_t word = 0; word < own.argv.count; word++) {
            lsw_texts_add(&twin.argv, "%s", own.argv.items[word]);
        }
        LSW_PUSH(&agent->workers, twin);
    }
    lsw_workers_add_own(agent, LSW_SHIPPED_WORKER, "command");
}
