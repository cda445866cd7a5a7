#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "client/commands/commands.h"
#include "common/file.h"

enum {
    CHUNK_BYTES = 1 << 20
};

static const lsw_flag_group scope_flags = {
    .title = "Flags",
    (const lsw_option[]){
        {LSW_FLAG("job", TEXT, job_id), "The job whose channels are meant", .value_name = "JOB"},
        {0},
    },
};

static lsw_status connect_to_scope(lsw_cli *cli, lsw_job_id *job, lsw_error *error)
{
    return cli->job_id ? lsw_session_find_job(cli, cli->job_id, job, error)
                       : lsw_session_connect(cli, error);
}

static void answer_with(lsw_cli *cli, lsw_channel_name name, uint64_t size)
{
    cli->answer =
        json_pack("{ss sI}", "name", lsw_channel_format(name).text, "size", (json_int_t)size);
}

static lsw_status run_list(lsw_cli *cli, lsw_error *error)
{
    static const lsw_column columns[] = {
        {"NAME", .key = "name"},
        {"SIZE", "size", LSW_CELL_BYTES},
        {"STORED", "stored_size", LSW_CELL_BYTES},
        {"TASK", .key = "task"},
        {0},
    };
    lsw_job_id job = 0;
    LSW_TRY(connect_to_scope(cli, &job, error));
    json_t *fields = job ? json_pack("{sI}", "job", (json_int_t)job) : json_object();
    LSW_TRY(lsw_session_call_paged(cli, "channel list", fields, "name", &cli->answer, error));
    lsw_print_listing(cli, columns, "there are no such channels");
    return LSW_OK;
}

const lsw_cli_command lsw_channel_list_command = {
    .name = "channel list",
    .summary = "List the persistent channels, or a job's",
    .examples = {{"What your last job read and wrote", "lightswarm channel list --job last"}},
    .groups = {&scope_flags, &lsw_farm_flags},
    .run = run_list,
};

/* A pipe, a device or a link is written through; a plain file is replaced once it is whole. */
static lsw_status save_channel(lsw_stack *stack, lsw_channel_ref channel, const char *path,
                               uint64_t *size, lsw_error *error)
{
    if (strcmp(path, "-") == 0) {
        return lsw_channel_copy(stack, channel, STDOUT_FILENO, "standard output", size, error);
    }
    struct stat info;
    bool through = lstat(path, &info) == 0 && !S_ISREG(info.st_mode);
    char *folder = lsw_path_beside(path, ".");
    int descriptor = through ? open(path, O_WRONLY | O_TRUNC | O_CLOEXEC)
                             : open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
    free(folder);
    if (descriptor < 0) {
        return lsw_error_from_errno(error, LSW_E_INPUT, "writing %s", path);
    }
    const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
    lsw_status status = through
                            ? lsw_channel_copy(stack, channel, descriptor, path, size, error)
                            : lsw_channel_download(stack, channel, descriptor, name, size, error);
    close(descriptor);
    return status;
}

static lsw_status run_get(lsw_cli *cli, lsw_error *error)
{
    if (cli->json && strcmp(cli->output, "-") == 0) {
        return lsw_error_set(error, LSW_E_INPUT, "--json and '-o -' both want standard output");
    }
    lsw_channel_ref channel = {.scope = cli->job_id ? LSW_CHANNEL_JOB : LSW_CHANNEL_PERSISTENT};
    lsw_job_id job = 0;
    LSW_TRY(lsw_channel_parse(cli->operands.items[0], &channel.name, error));
    LSW_TRY(connect_to_scope(cli, &job, error));
    lsw_session_defer_interrupts(cli);
    lsw_stack *stack = lsw_client_stack(cli->client, job);
    uint64_t size = 0;
    lsw_status status = save_channel(stack, channel, cli->output, &size, error);
    if (status == LSW_E_NOT_FOUND && job != 0) {
        /* A job's inputs are persistent. */
        lsw_error other;
        channel.scope = LSW_CHANNEL_PERSISTENT;
        status = save_channel(stack, channel, cli->output, &size, &other);
        *error = status == LSW_OK || status == LSW_E_NOT_FOUND ? *error : other;
    }
    LSW_TRY(status);
    answer_with(cli, channel.name, size);
    return LSW_OK;
}

const lsw_cli_command lsw_channel_get_command = {
    .name = "channel get",
    .operands = "NAME",
    .required = "output",
    .summary = "Save a channel's bytes, as they were written",
    .examples =
        {{"Fetch one of a job's results",
          "lightswarm channel get v1.0123456789ABCDEF0123456789ABCDEF.tmap --job 7 -o a.tmap"}},
    .groups = {LSW_OWN_FLAGS({LSW_FLAG("output", PATH, output),
                              "The file to write, or '-' for standard output", .value_name = "FILE",
                              .letter = 'o'}),
               &scope_flags, &lsw_farm_flags},
    .run = run_get,
};

static lsw_status upload(lsw_cli *cli, lsw_channel_name name, FILE *source, lsw_error *error)
{
    LSW_TRY(lsw_session_connect(cli, error));
    lsw_stack *stack = lsw_client_stack(cli->client, 0);
    unsigned flags = LSW_CHANNEL_WRITE | (cli->compress ? LSW_CHANNEL_COMPRESS : 0);
    LSW_TRY(lsw_stack_open(stack, name, flags, error));
    uint8_t *chunk = lsw_resize(NULL, CHUNK_BYTES, 1);
    for (size_t got = 0; (got = fread(chunk, 1, CHUNK_BYTES, source)) > 0;) {
        lsw_stack_write(stack, chunk, got);
    }
    free(chunk);
    if (ferror(source)) {
        /* Left unclosed, the part that was sent never becomes visible. */
        return lsw_error_from_errno(error, LSW_E_INPUT, "reading %s", cli->operands.items[1]);
    }
    uint64_t size = lsw_stack_size(stack);
    LSW_TRY(lsw_stack_close(stack, error));
    answer_with(cli, name, size);
    return LSW_OK;
}

static lsw_status run_put(lsw_cli *cli, lsw_error *error)
{
    lsw_channel_name name;
    LSW_TRY(lsw_channel_parse(cli->operands.items[0], &name, error));
    const char *path = cli->operands.items[1];
    FILE *source = strcmp(path, "-") == 0 ? stdin : fopen(path, "rbe");
    if (source == NULL) {
        return lsw_error_from_errno(error, LSW_E_INPUT, "reading %s", path);
    }
    lsw_status status = upload(cli, name, source, error);
    fclose(source);
    return status;
}

const lsw_cli_command lsw_channel_put_command = {
    .name = "channel put",
    .operands = "NAME FILE",
    .summary = "Store a file as a persistent channel",
    .details = "NAME is v<version>.<GUID as 32 upper-case hex digits>.<extension>, and FILE may be "
               "'-' for standard input. A channel never changes: other bytes under an existing "
               "name are refused.",
    .examples = {{"Store a table",
                  "lightswarm channel put v1.0123456789ABCDEF0123456789ABCDEF.csv table.csv"}},
    .groups = {LSW_OWN_FLAGS({LSW_FLAG("compress", SWITCH, compress),
                              "Send and store it as zlib; readers see no difference"}),
               &lsw_farm_flags},
    .run = run_put,
};
