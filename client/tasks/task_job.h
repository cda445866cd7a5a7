#ifndef LSW_CLIENT_TASKS_TASK_JOB_H
#define LSW_CLIENT_TASKS_TASK_JOB_H

/* Jobs for any program: a job file that names a `worker` and lists its tasks. */

#include "client/cli/cli.h"

bool lsw_task_file_names_worker(const char *path);

/** Submits the job file that is the command's operand; under --dry-run, lists its tasks. */
lsw_status lsw_task_job_submit(lsw_cli *cli, lsw_job_id *id, lsw_error *error);

/** Writes the outputs of a job that has ended under --output, and never outside it. */
lsw_status lsw_task_job_collect(lsw_cli *cli, const lsw_job_status *job, lsw_error *error);

#endif
