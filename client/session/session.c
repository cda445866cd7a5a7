#include "client/session/session.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>

#include "client/cli/config.h"
#include "client/cli/interrupt.h"
#include "common/file.h"
#include "common/log.h"
#include "protocol/client/operator.h"
#include "protocol/limits.h"

lsw_status lsw_session_connect(lsw_cli *cli, lsw_error *error)
{
    if (cli->client != NULL) {
        return LSW_OK;
    }
    lsw_status status =
        lsw_client_open(cli->farm.coordinator, cli->farm.key_file, &cli->client, error);
    if (status == LSW_OK) {
        lsw_client_release_only_explicitly(cli->client);
    }
    if (status == LSW_E_VERSION || status == LSW_E_PROTOCOL || status == LSW_E_TIMEOUT) {
        status = error->status = LSW_E_UNREACHABLE;
    }
    return status;
}

void lsw_session_defer_interrupts(lsw_cli *cli)
{
    lsw_client_set_interrupt(cli->client, lsw_interrupt_defer());
}

lsw_status lsw_session_call(lsw_cli *cli, const char *request, json_t *fields, json_t **answer,
                            lsw_error *error)
{
    char *question = json_dumps(fields, JSON_COMPACT);
    json_decref(fields);
    char *text = NULL;
    lsw_status status = lsw_session_connect(cli, error);
    if (status == LSW_OK) {
        status = lsw_client_call(cli->client, request, question, &text, error);
    }
    json_error_t problem;
    if (status == LSW_OK && (*answer = json_loads(text, JSON_DECODE_ANY, &problem)) == NULL) {
        status = lsw_error_set(error, LSW_E_PROTOCOL, "the answer to '%s' is not JSON: %s", request,
                               problem.text);
    }
    free(text);
    free(question);
    return status;
}

lsw_status lsw_session_call_paged(lsw_cli *cli, const char *request, json_t *fields,
                                  const char *cursor, json_t **rows, lsw_error *error)
{
    json_t *all = json_array();
    lsw_status status = LSW_OK;
    for (size_t count = 1; status == LSW_OK && count > 0;) {
        json_t *page = NULL;
        status = lsw_session_call(cli, request, json_incref(fields), &page, error);
        count = json_array_size(page);
        json_array_extend(all, page);
        json_object_set(fields, "after", json_object_get(json_array_get(page, count - 1), cursor));
        json_decref(page);
    }
    *rows = status == LSW_OK ? json_incref(all) : NULL;
    json_decref(all);
    json_decref(fields);
    return status;
}

/* Machines may share a home folder, and a farm may have several addresses. */
static char *last_job_path(const lsw_cli *cli)
{
    struct utsname machine;
    uname(&machine);
    char *name = lsw_format("last-job/%s-%s", machine.nodename,
                            lsw_guid_format(lsw_client_farm(cli->client)).text);
    char *path = lsw_user_file(LSW_USER_STATE, name);
    free(name);
    return path;
}

void lsw_session_remember_job(lsw_cli *cli, lsw_job_id id)
{
    char *path = last_job_path(cli);
    char *folder = lsw_path_beside(path, ".");
    char *text = lsw_format("%" PRIu64, id);
    lsw_error error;
    if (lsw_folder_make(folder, &error) != LSW_OK ||
        lsw_file_replace(path, text, strlen(text), 0644, &error) != LSW_OK) {
        lsw_log("'last' will not name job %s: %s", text, error.message);
    }
    free(text);
    free(folder);
    free(path);
}

static bool parse_job_id(const char *text, lsw_job_id *id)
{
    size_t digits = strspn(text, "0123456789");
    *id = strtoull(text, NULL, 10);
    return text[digits] == '\0' && digits <= 18 && *id > 0;
}

lsw_status lsw_session_find_job(lsw_cli *cli, const char *text, lsw_job_id *id, lsw_error *error)
{
    bool last = strcmp(text, "last") == 0;
    if (!last && !parse_job_id(text, id)) {
        return lsw_error_set(error, LSW_E_INPUT, "'%s' is not a job's number or 'last'", text);
    }
    LSW_TRY(lsw_session_connect(cli, error));
    if (!last) {
        return LSW_OK;
    }
    char *path = last_job_path(cli);
    lsw_buffer saved = {0};
    bool known =
        lsw_file_read(path, 32, &saved, error) == LSW_OK && parse_job_id((char *)saved.bytes, id);
    lsw_buffer_free(&saved);
    free(path);
    return known ? LSW_OK
                 : lsw_error_set(error, LSW_E_INPUT,
                                 "there is no last job: you have submitted none to this farm from "
                                 "this machine; see 'lightswarm job list'");
}

/* Ends the list with NULL, past its count. */
static const char *const *terminated(lsw_texts *texts)
{
    if (texts->count == 0) {
        return NULL;
    }
    LSW_PUSH(texts, NULL);
    texts->count--;
    return (const char *const *)texts->items;
}

lsw_job_spec lsw_session_job_spec(lsw_cli *cli, lsw_job_spec spec)
{
    spec.priority = cli->job.priority;
    spec.group = cli->job.group;
    spec.allow = terminated(&cli->job.allow);
    spec.deny = terminated(&cli->job.deny);
    spec.avoid_local = cli->job.avoid_local;
    spec.cache = spec.cache && !cli->job.no_cache;
    spec.timeout_ms = cli->job.timeout_ms;
    spec.max_attempts = cli->job.max_attempts;
    return spec;
}

lsw_status lsw_session_open_job(lsw_cli *cli, lsw_job_spec spec, const char *source, lsw_job **job,
                                lsw_error *error)
{
    const char *file_name = strrchr(source, '/') ? strrchr(source, '/') + 1 : source;
    spec = lsw_session_job_spec(cli, spec);
    spec.name = cli->job.name ? cli->job.name : spec.name ? spec.name : file_name;
    if (strlen(spec.name) > LSW_MAX_LABEL) {
        return lsw_error_set(error, LSW_E_LIMIT, "a job's name may have at most %d bytes",
                             LSW_MAX_LABEL);
    }
    return lsw_job_open(cli->client, &spec, job, error);
}

lsw_status lsw_session_claim(lsw_cli *cli, lsw_job_id job, lsw_error *error)
{
    /* A coordinator whose disk is full cannot note it, and needs the job collected all the more. */
    lsw_status status = lsw_client_claim(cli->client, job, error);
    return status == LSW_E_IO ? LSW_OK : status;
}

void lsw_session_release(lsw_cli *cli, lsw_job_id job)
{
    lsw_error error;
    if (lsw_client_release(cli->client, job, &error) != LSW_OK && error.status != LSW_E_NOT_FOUND) {
        lsw_log("the farm will keep job %" PRIu64 " as if it had not been collected: %s", job,
                error.message);
    }
}

lsw_status lsw_session_check_strict(const lsw_cli *cli, size_t warnings, lsw_error *error)
{
    if (cli->strict && warnings > 0) {
        return lsw_error_set(error, LSW_E_FAILED, "--strict allows no warning, and there %s %zu",
                             warnings == 1 ? "was" : "were", warnings);
    }
    return LSW_OK;
}
