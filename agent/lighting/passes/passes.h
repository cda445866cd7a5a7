#ifndef LSW_AGENT_LIGHTING_PASSES_PASSES_H
#define LSW_AGENT_LIGHTING_PASSES_PASSES_H

/* One function for each lsw_pass: it reads the task's inputs, works, and writes its outputs. */

#include "agent/lighting/passes/stage.h"

lsw_status lsw_run_link(lsw_errand *errand);
lsw_status lsw_run_solve(lsw_errand *errand);
lsw_status lsw_run_gather(lsw_errand *errand);
lsw_status lsw_run_filter(lsw_errand *errand);
lsw_status lsw_run_finish(lsw_errand *errand);
lsw_status lsw_run_edges(lsw_errand *errand);
lsw_status lsw_run_field(lsw_errand *errand);
lsw_status lsw_run_depths(lsw_errand *errand);
lsw_status lsw_run_join(lsw_errand *errand);
lsw_status lsw_run_probes(lsw_errand *errand);
lsw_status lsw_run_fill(lsw_errand *errand);

#endif
