#ifndef LSW_CLIENT_LAUNCH_ENGINES_H
#define LSW_CLIENT_LAUNCH_ENGINES_H

/* Cluster engines that supply machines: the script that starts agents, and how it is handed in. */

#include "common/bytes.h"
#include "common/text.h"

typedef struct lsw_launch {
    const char *name;     /* of the engine's job; unique to this launch */
    lsw_texts command;    /* starts an agent, but for its --name and --key-file */
    const char *key_file; /* as the nodes see it; NULL if `key_variable` is used */
    const char *key_variable;
    const char *queue; /* a partition or node pool, or NULL */
    uint32_t count, threads;
    uint64_t memory; /* bytes; 0 if not given */
} lsw_launch;

typedef struct lsw_cluster_engine {
    const char *name;
    bool has_variables;
    void (*write_script)(const lsw_launch *launch, lsw_buffer *out);
    const char *submit[4]; /* reads the script from stdin */
    const char *stdin_operand;
    bool prints_job_id; /* else the job's id is the launch's name */
    const char *stop;   /* the command that ends a job */
} lsw_cluster_engine;

/** NULL if there is none of that name. */
const lsw_cluster_engine *lsw_cluster_engine_find(const char *name);

/** Hands in a script, with further `options` for the engine's command. The caller frees `*id`. */
lsw_status lsw_cluster_engine_submit(const lsw_cluster_engine *engine, const lsw_launch *launch,
                                     const lsw_buffer *script, const lsw_texts *options, char **id,
                                     lsw_error *error);

#endif
