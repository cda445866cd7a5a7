#ifndef LSW_CLIENT_COLLECT_ASSEMBLE_H
#define LSW_CLIENT_COLLECT_ASSEMBLE_H

#include "client/collect/description.h"

/** Makes the output folder from a job's channels, one page at a time. `result` may hold warnings
 * already; this adds its own, and the manifest. */
lsw_status lsw_assemble(lsw_description *description, lsw_channel_source source,
                        const lsw_job_status *job, const lsw_collect_options *options,
                        lsw_collected *result, lsw_error *error);

#endif
