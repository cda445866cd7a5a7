/* bake and submit. */

#include <inttypes.h>
#include <stdlib.h>

#include "baker/job/dry_run.h"
#include "client/bake/preparation.h"
#include "client/bake/run.h"
#include "client/cli/config.h"
#include "client/commands/commands.h"
#include "client/tasks/task_job.h"
#include "common/file.h"
#include "common/log.h"
#include "protocol/limits.h"

static const lsw_flag_group job_flags = {
    .title = "Job",
    (const lsw_option[]){
        {LSW_FLAG("dry_run", SWITCH, job.dry_run),
         "Only report names, pages, texels, memory and warnings"},
        {LSW_FLAG("name", TEXT, job.name), "The job's name; its file's by default",
         .value_name = "NAME"},
        {LSW_FLAG("priority", I32, job.priority), "Higher runs first; 0 by default"},
        {LSW_FLAG("group", TEXT, job.group), "The group of agents to run on; 'default' by default",
         .value_name = "GROUP"},
        {LSW_FLAG("allow", TEXTS, job.allow), "Run only on agents of this name; may be repeated",
         .value_name = "GLOB"},
        {LSW_FLAG("deny", TEXTS, job.deny), "Never run on agents of this name; may be repeated",
         .value_name = "GLOB"},
        {LSW_FLAG("avoid_local", SWITCH, job.avoid_local), "Keep off agents on this machine"},
        {LSW_FLAG("timeout", DURATION, job.timeout_ms), "Fail the job after this long, such as 2h"},
        {LSW_FLAG("max_attempts", U32, job.max_attempts),
         "Fail the job once a task has failed this often", 1, 100},
        {LSW_FLAG("no_cache", SWITCH, job.no_cache), "Redo work whose result is already known"},
        {0},
    },
};

static const lsw_flag_group settings_flags = {
    .title = "Settings, which beat the job file", lsw_settings_options, .deferred = true};

/* NULL under --no-cache. The caller frees it. */
static char *unwrap_cache_of(const lsw_cli *cli)
{
    char *caches = cli->bake.store ? lsw_format("%s/unwrap", cli->bake.store)
                                   : lsw_user_file(LSW_USER_CACHE, "");
    /* The first release left its caches open to every user, and this bake may not touch them. */
    lsw_path_make_private(caches, &(lsw_error){0});
    char *unwrap = lsw_format("%s%s", caches, cli->bake.store ? "" : "unwrap");
    free(caches);
    if (cli->job.no_cache) {
        free(unwrap);
        return NULL;
    }
    return unwrap;
}

static lsw_bake_request request_of(lsw_preparing_farm *farm, const char *unwrap_cache)
{
    const lsw_cli *cli = farm->cli;
    return (lsw_bake_request){
        .path = cli->operands.items[0],
        .flags = cli->settings.items,
        .flag_count = cli->settings.count,
        .only = cli->bake.only,
        .deriver = {unwrap_cache, cli->bake.threads, cli->job.dry_run ? NULL : lsw_prepare_on_farm,
                    farm},
        .dry_run = cli->job.dry_run,
        .output = lsw_cli_collect_options(cli),
    };
}

static lsw_status dry_run(lsw_cli *cli, lsw_bake *bake, lsw_error *error)
{
    LSW_TRY(lsw_bake_prepare(bake, error));
    cli->answer = lsw_dry_run_report(bake);
    if (!cli->json) {
        lsw_dry_run_print(cli->answer);
        fflush(stdout);
    }
    return lsw_cli_show_warnings(cli, bake, error);
}

static lsw_status open_farm(lsw_cli *cli, const lsw_bake *bake, lsw_private_farm *farm,
                            lsw_error *error)
{
    if (cli->farm.coordinator != NULL && !cli->bake.private_farm) {
        if (cli->bake.store != NULL || cli->bake.threads != 0) {
            lsw_log(
                "baking on the farm at %s, with its own store and threads; --private bakes here",
                cli->farm.coordinator);
        }
        return lsw_session_connect(cli, error);
    }
    if (cli->job.avoid_local || cli->job.allow.count > 0 || cli->job.deny.count > 0 ||
        cli->job.group != NULL) {
        return lsw_error_set(error, LSW_E_INPUT,
                             "--group, --allow, --deny and --avoid-local choose among a farm's "
                             "agents; name the farm with --coordinator");
    }
    LSW_TRY(lsw_bake_check_this_machine(bake, error));
    char *store = cli->bake.store ? lsw_format("%s", cli->bake.store)
                                  : lsw_user_file(LSW_USER_CACHE, "store");
    lsw_status status = lsw_private_farm_start(store, cli->bake.threads, farm, error);
    free(store);
    return status;
}

static lsw_status run_tasks(lsw_cli *cli, lsw_error *error)
{
    const char *path = cli->operands.items[0];
    if (cli->bake.watch || cli->bake.only.count > 0) {
        return lsw_error_set(error, LSW_E_INPUT,
                             "--watch and --only are for scenes, but %s names a worker", path);
    }
    if (!cli->job.dry_run && (cli->farm.coordinator == NULL || cli->bake.private_farm)) {
        return lsw_error_set(error, LSW_E_INPUT,
                             "%s names a worker, but a private farm only lights scenes; name a "
                             "farm with --coordinator",
                             path);
    }
    if (!cli->job.dry_run) {
        LSW_TRY(lsw_output_check(cli->output, error));
    }
    lsw_job_id id = 0;
    LSW_TRY(lsw_task_job_submit(cli, &id, error));
    if (cli->job.dry_run) {
        return LSW_OK;
    }
    /* A failed job's logs and outputs are collected too, and then its cause is given. */
    lsw_status waited = lsw_cli_follow(cli, id, true, (lsw_wait_options){0}, error);
    LSW_TRY(waited == LSW_E_FAILED ? LSW_OK : waited);
    lsw_job_status job;
    LSW_TRY(lsw_client_status(cli->client, id, &job, error));
    return lsw_task_job_collect(cli, &job, error);
}

static lsw_status bake_on(lsw_cli *cli, lsw_private_farm *farm, lsw_bake *bake, lsw_error *error)
{
    LSW_TRY(lsw_bake_load(bake, error));
    if (cli->job.dry_run) {
        return dry_run(cli, bake, error);
    }
    LSW_TRY(lsw_output_check(cli->output, error));
    LSW_TRY(open_farm(cli, bake, farm, error));
    if (cli->bake.watch) {
        return lsw_cli_watch(cli, farm, &bake->request, error);
    }
    LSW_TRY(lsw_bake_prepare(bake, error));
    return lsw_cli_bake(cli, farm, bake, error);
}

static lsw_status run_bake(lsw_cli *cli, lsw_error *error)
{
    if (lsw_task_file_names_worker(cli->operands.items[0])) {
        return run_tasks(cli, error);
    }
    lsw_private_farm farm = {0};
    char *unwrap_cache = unwrap_cache_of(cli);
    lsw_preparing_farm preparing = {cli, &farm};
    lsw_bake bake = {.request = request_of(&preparing, unwrap_cache)};
    lsw_status status = bake_on(cli, &farm, &bake, error);
    if (cli->client != NULL) {
        lsw_client_close(cli->client);
        cli->client = NULL;
    }
    lsw_private_farm_dismiss(&farm);
    lsw_bake_free(&bake);
    free(unwrap_cache);
    lsw_private_farm_stop(&farm);
    return status;
}

const lsw_cli_command lsw_bake_command = {
    .name = "bake",
    .operands = "SCENE|JOB.yaml",
    .required = "output",
    .summary = "Bake a scene's lighting into a folder",
    .details = "Submits the scene, waits, and collects the result. Unless a farm is named, a "
               "private one runs on this machine for as long as the bake. Work that was done "
               "before is not done again, and what the folder held stays whole until the new "
               "result is complete.\nOn a farm that is named, the job file may instead name a "
               "'worker' and list tasks for it.",
    .examples =
        {{"A quick look", "lightswarm bake level.glb -o baked --quality preview"},
         {"Bake again on each save", "lightswarm bake job.yaml -o baked --watch"},
         {"Redo some meshes", "lightswarm bake job.yaml -o baked --only 'Kitchen*'"},
         {"A nightly build on a farm",
          "lightswarm bake job.yaml -o baked --coordinator host:7440 --strict --timeout 2h"}},
    .groups = {&lsw_collect_flags,
               LSW_OWN_FLAGS(
                   {LSW_FLAG("only", TEXTS, bake.only),
                    "Bake these meshes and keep the rest of the output folder; may be repeated",
                    .value_name = "GLOB"},
                   {LSW_FLAG("watch", SWITCH, bake.watch),
                    "Bake again when a file is saved, roughly at first"},
                   {LSW_FLAG("progress", SWITCH, bake.progress),
                    "Log progress as often as a terminal's bar shows it"},
                   {LSW_FLAG("detach", SWITCH, bake.detach),
                    "If interrupted, leave the job running on the farm"},
                   {LSW_FLAG("private", SWITCH, bake.private_farm),
                    "Use a private farm even if another is named"},
                   {LSW_FLAG("store", PATH, bake.store),
                    "A private farm's store; ~/.cache/lightswarm/store by default",
                    .value_name = "DIR"},
                   {LSW_FLAG("threads", U32, bake.threads),
                    "A private farm's threads; one for each core by default", 1, LSW_MAX_THREADS}),
               &lsw_strict_flags, &settings_flags, &job_flags, &lsw_farm_flags},
    .run = run_bake,
};

static lsw_status submit_bake(lsw_cli *cli, lsw_bake *bake, lsw_error *error)
{
    LSW_TRY(lsw_bake_load(bake, error));
    if (cli->job.dry_run) {
        return dry_run(cli, bake, error);
    }
    LSW_TRY(lsw_session_connect(cli, error));
    LSW_TRY(lsw_bake_prepare(bake, error));
    LSW_TRY(lsw_cli_show_warnings(cli, bake, error));
    return lsw_cli_submit(cli, bake, true, error);
}

static void announce(lsw_cli *cli, lsw_job_id id)
{
    lsw_session_remember_job(cli, id);
    cli->answer = json_pack("{sI}", "id", (json_int_t)id);
    if (!cli->json) {
        lsw_print("%" PRIu64, id);
        fflush(stdout);
    }
    lsw_job_status status;
    lsw_error error;
    if (lsw_client_status(cli->client, id, &status, &error) == LSW_OK &&
        status.state == LSW_JOB_WAITING && status.reason[0] != '\0') {
        lsw_log("warning: job %" PRIu64 " is waiting: %s", id, status.reason);
    }
}

static lsw_status run_submit(lsw_cli *cli, lsw_error *error)
{
    lsw_job_id id = 0;
    lsw_status status = LSW_OK;
    if (lsw_task_file_names_worker(cli->operands.items[0])) {
        status = lsw_task_job_submit(cli, &id, error);
    } else {
        char *unwrap_cache = unwrap_cache_of(cli);
        lsw_preparing_farm preparing = {cli, &(lsw_private_farm){0}};
        lsw_bake bake = {.request = request_of(&preparing, unwrap_cache)};
        status = submit_bake(cli, &bake, error);
        id = bake.job;
        lsw_bake_free(&bake);
        free(unwrap_cache);
    }
    if (status == LSW_OK && !cli->job.dry_run) {
        announce(cli, id);
    }
    return status;
}

const lsw_cli_command lsw_submit_command = {
    .name = "submit",
    .operands = "SCENE|JOB.yaml",
    .summary = "Start a job on a farm, and print its number",
    .details = "The job is a bake or, if the job file names a 'worker', a list of tasks for any "
               "program. It goes on after this command ends. A warning follows at once if no "
               "connected agent can run it.",
    .examples = {{"Submit, and fetch the result later",
                  "lightswarm submit job.yaml && lightswarm job collect last --wait -o baked"},
                 {"Go ahead of other jobs, on the night machines",
                  "lightswarm submit level.glb --priority 10 --group night"}},
    .groups = {&lsw_strict_flags, &settings_flags, &job_flags, &lsw_farm_flags},
    .run = run_submit,
};
