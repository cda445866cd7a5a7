#ifndef LSW_PROTOCOL_LIMITS_H
#define LSW_PROTOCOL_LIMITS_H

/* What one peer may ask of another. The codec enforces the sizes and counts within a message. */

#include <stdint.h>

#define LSW_MAX_CHANNEL_BYTES (UINT64_C(1) << 40)

enum {
    LSW_MAX_FRAME_BYTES = 16 << 20,
    LSW_BATCH_BYTES = 1 << 20,   /* a sender starts a new batch once past about this */
    LSW_INLINE_BYTES = 64 << 10, /* a body stored in no more than this travels inside messages */
    LSW_MAX_FETCH = 64,          /* bodies in one FETCH */
    LSW_MAX_BATCH = 4096,        /* items in any other batch */
    LSW_MAX_STREAMS = 16,        /* open at once on one link */
    LSW_HANDSHAKE_MS = 10000,

    LSW_MAX_NAME = 63,   /* bytes in the name of an agent, group, worker, version or stage */
    LSW_MAX_LABEL = 255, /* in a job's name, a task's subject, a glob or a profile */
    LSW_MAX_TEXT = 8191, /* in a message or a reason */
    LSW_MAX_GLOBS = 256,
    LSW_MAX_WORKERS = 256, /* that one agent offers */
    LSW_MAX_THREADS = 1024,
    LSW_MAX_WINDOW = 4096, /* attempts that an agent was given and has not reported */
    LSW_MAX_HELD = 65536,  /* and those with the results that await an ACK */

    LSW_MAX_JOB_TASKS = 4 << 20,
    LSW_MAX_JOB_UPLOADS = 1 << 20,
    LSW_MAX_INPUTS = 65536, /* of one task, and shared by one job */
    LSW_MAX_OUTPUTS = 16384,
    LSW_MAX_PARAMETER_BYTES = 4 << 20,
    LSW_MAX_WARNINGS = 64, /* of one task */
};

#endif
