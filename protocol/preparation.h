#ifndef LSW_PROTOCOL_PREPARATION_H
#define LSW_PROTOCOL_PREPARATION_H

/* A client may hand a part of its own work to the farm while it puts a job together. It does that
 * with a job for this worker, which it removes again, so no job_hook hears of it. */

#define LSW_PREPARATION_WORKER "input-preparation"

#endif
