#include <inttypes.h>

#include "client/commands/commands.h"
#include "coordinator/store/upkeep.h"

static const lsw_flag_group store_flags = {
    .title = "Flags",
    (const lsw_option[]){
        {LSW_FLAG("store", PATH, coordinator.store), "The store's folder", .value_name = "DIR"},
        {0},
    },
};

static lsw_status run_verify(lsw_cli *cli, lsw_error *error)
{
    lsw_verify_report report = {0};
    lsw_status status = lsw_store_verify(cli->coordinator.store, &report, error);
    size_t problems = report.problems.count;
    if (status == LSW_OK && cli->json) {
        cli->answer =
            json_pack("{sI sI so}", "bodies", (json_int_t)report.bodies, "bytes",
                      (json_int_t)report.bytes, "problems", lsw_json_from_texts(&report.problems));
    } else if (status == LSW_OK) {
        for (size_t i = 0; i < problems; i++) {
            lsw_print("%s", report.problems.items[i]);
        }
        lsw_print("Checked %" PRIu64 " bodies, %s: %zu problem%s", report.bodies,
                  lsw_format_bytes(report.bytes).text, problems, lsw_plural(problems));
    }
    lsw_texts_free(&report.problems);
    if (status == LSW_OK && problems > 0) {
        return lsw_error_set(error, LSW_E_CORRUPT,
                             "%s was damaged; what is lost will be sent or computed again",
                             cli->coordinator.store);
    }
    return status;
}

const lsw_cli_command lsw_store_verify_command = {
    .name = "store verify",
    .required = "store",
    .summary = "Check everything in a store against its checksum",
    .details = "Safe beside a running coordinator. Damaged data is listed and forgotten, so that "
               "it is sent or computed again, and the exit status is then 1.",
    .examples = {{"After a disk fault", "lightswarm store verify --store farm"}},
    .groups = {&store_flags},
    .run = run_verify,
};

static lsw_status run_gc(lsw_cli *cli, lsw_error *error)
{
    const lsw_coordinator_config *config = &cli->coordinator;
    lsw_store_limits limits = {config->max_size, config->max_age_ms, config->max_jobs};
    lsw_gc_report report = {0};
    LSW_TRY(lsw_store_gc(config->store, limits, &report, error));
    cli->answer =
        json_pack("{sI sI sI sI}", "jobs_removed", (json_int_t)report.jobs_removed,
                  "bodies_removed", (json_int_t)report.bodies_removed, "bytes_removed",
                  (json_int_t)report.bytes_removed, "bytes_kept", (json_int_t)report.bytes_kept);
    if (!cli->json) {
        lsw_print("Removed %" PRIu64 " job%s and %s; %s remain", report.jobs_removed,
                  lsw_plural(report.jobs_removed), lsw_format_bytes(report.bytes_removed).text,
                  lsw_format_bytes(report.bytes_kept).text);
    }
    return LSW_OK;
}

const lsw_cli_command lsw_store_gc_command = {
    .name = "store gc",
    .required = "store",
    .summary = "Shrink a store to its limits",
    .details = "Safe beside a running coordinator; what a live job needs always stays. A limit "
               "that is not given is the one that the coordinator last ran with.",
    .examples = {{"Make room", "lightswarm store gc --store farm --max-size 20GiB --max-age 7d"}},
    .groups = {&store_flags, LSW_OWN_FLAGS({LSW_FLAG("max_size", SIZE, coordinator.max_size),
                                            "Keep at most this much"},
                                           {LSW_FLAG("max_age", DURATION, coordinator.max_age_ms),
                                            "Remove what has not been used for this long"},
                                           {LSW_FLAG("max_jobs", U32, coordinator.max_jobs),
                                            "Keep at most this many jobs that have ended"})},
    .run = run_gc,
};
