#include "baker/preparation/worker.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#include "baker/atlas/unwrap_record.h"
#include "baker/scene/texture_reduction.h"
#include "baker/version/version.h"
#include "common/log.h"
#include "common/parallel.h"
#include "common/platform/system.h"
#include "protocol/lightswarm.h"

static const lsw_derivation *const DERIVATIONS[] = {&lsw_unwrap_derivation, &lsw_texture_derivation,
                                                    NULL};

lsw_preparation_version lsw_preparation_version_here(void)
{
    uv_utsname_t system = {0};
    uv_os_uname(&system);
    char *c_library = lsw_c_library_name();
    lsw_preparation_version version;
    snprintf(version.text, sizeof version.text, "%.16s/cc-%d.%d/%.20s/%.12s", lsw_unwrap_version,
             __GNUC__, __GNUC_MINOR__, c_library, system.machine);
    free(c_library);
    return version;
}

/* NULL on failure. */
static const lsw_derivation *get_derivation(lsw_reader *params)
{
    char *name = lsw_get_text(params, LSW_MAX_NAME, "derivation");
    const lsw_derivation *found = NULL;
    for (size_t i = 0; DERIVATIONS[i] != NULL; i++) {
        found = strcmp(DERIVATIONS[i]->name, name) == 0 ? DERIVATIONS[i] : found;
    }
    free(name);
    lsw_reader_require(params, found != NULL, "derivation", "is unknown");
    return found;
}

/* A damaged source fails no task. It gets an empty result, and the client says what is wrong. */
static lsw_status derive_inputs(lsw_task *task, lsw_buffer *results, lsw_error *error)
{
    const lsw_task_spec *spec = lsw_task_describe(task);
    lsw_reader params = lsw_reader_of(spec->parameters, spec->parameter_size, error);
    const lsw_derivation *derivation = get_derivation(&params);
    lsw_reader_require(&params, spec->output_count == 1, "outputs", "are not one");
    for (size_t i = 0; derivation != NULL && i < spec->input_count; i++) {
        uint32_t option = lsw_get_u32(&params, "option");
        if (params.failed) {
            break;
        }
        if (!lsw_task_progress(task, (double)i / (double)spec->input_count)) {
            return lsw_error_set(error, LSW_E_CANCELLED, "the result is no longer wanted");
        }
        void *source = NULL;
        size_t size = 0;
        LSW_TRY(lsw_stack_load(lsw_task_stack(task), spec->inputs[i], &source, &size, error));
        lsw_buffer result = {0};
        derivation->make(source, size, option, &result);
        lsw_put_array(results, result.bytes, result.size, 1);
        lsw_buffer_free(&result);
        free(source);
    }
    return lsw_reader_finish(&params);
}

static void run_thread(void *worker, size_t thread)
{
    (void)thread;
    for (lsw_task *task; (task = lsw_worker_take(worker)) != NULL;) {
        lsw_buffer results = {0};
        lsw_error error;
        if (derive_inputs(task, &results, &error) == LSW_OK &&
            lsw_stack_save(lsw_task_stack(task), lsw_task_describe(task)->outputs[0],
                           LSW_CHANNEL_JOB, results.bytes, results.size, &error) == LSW_OK) {
            lsw_task_complete(task);
        } else {
            lsw_task_fail(task, error.message);
        }
        lsw_buffer_free(&results);
    }
}

int lsw_preparation_main(void)
{
    lsw_worker *worker = NULL;
    lsw_error error;
    if (lsw_worker_open(&worker, &error) != LSW_OK) {
        lsw_log("%s", error.message);
        return 1;
    }
    unsigned threads = lsw_worker_threads(worker);
    lsw_parallel_for(threads, threads, run_thread, worker);
    lsw_worker_close(worker);
    return 0;
}
