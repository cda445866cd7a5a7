/* --watch: after each save, a rough bake and then the one that was asked for. */

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <uv.h>

#include "client/bake/bake.h"
#include "client/cli/interrupt.h"
#include "common/file.h"
#include "common/log.h"

enum {
    ROUGH_SAMPLES = 16,
    SETTLE_MS = 40, /* of quiet after a change, so that a save in several writes is one */
    SIGNAL_CHECK_MS = 200
};

typedef struct watched_file {
    uv_fs_event_t event;
    char *path;
} watched_file;

typedef struct watcher {
    uv_loop_t loop;
    LSW_LIST(watched_file *) files;
    bool changed;
    struct timespec round_started;
} watcher;

static void on_folder_event(uv_fs_event_t *event, const char *name, int kinds, int status)
{
    (void)kinds;
    const char *path = ((watched_file *)event)->path;
    if (status == 0 && name != NULL &&
        strcmp(name, strrchr(path, '/') ? strrchr(path, '/') + 1 : path) == 0) {
        ((watcher *)event->loop->data)->changed = true;
    }
}

static bool changed_since(const char *path, struct timespec time)
{
    struct stat info;
    return stat(path, &info) == 0 &&
           (info.st_ctim.tv_sec == time.tv_sec ? info.st_ctim.tv_nsec > time.tv_nsec
                                               : info.st_ctim.tv_sec > time.tv_sec);
}

/* Editors save by renaming a new file over the old, so it is the folder that is watched. */
static void watch_name(watcher *self, const char *path)
{
    for (size_t i = 0; i < self->files.count; i++) {
        if (strcmp(self->files.items[i]->path, path) == 0) {
            return;
        }
    }
    watched_file *file = lsw_alloc(1, sizeof *file);
    file->path = lsw_format("%s", path);
    LSW_PUSH(&self->files, file);
    char *folder = lsw_path_beside(path, ".");
    uv_fs_event_init(&self->loop, &file->event);
    int failure = uv_fs_event_start(&file->event, on_folder_event, folder, 0);
    if (failure != 0) {
        lsw_log("cannot watch %s: %s", path, uv_strerror(failure));
    }
    free(folder);
    self->changed |= changed_since(path, self->round_started);
}

static void watch_file(watcher *self, const char *path)
{
    watch_name(self, path);
    struct stat info;
    char *target = lstat(path, &info) == 0 && S_ISLNK(info.st_mode) ? realpath(path, NULL) : NULL;
    if (target != NULL) {
        watch_name(self, target);
        free(target);
    }
}

static bool has_changed(void *context)
{
    watcher *self = context;
    uv_run(&self->loop, UV_RUN_NOWAIT);
    return self->changed;
}

static void wait_for_save(watcher *self)
{
    struct pollfd events = {.fd = uv_backend_fd(&self->loop), .events = POLLIN};
    while (!has_changed(self) && !lsw_interrupt_pending()) {
        poll(&events, 1, SIGNAL_CHECK_MS);
    }
    do {
        self->changed = false;
        poll(NULL, 0, SETTLE_MS);
    } while (has_changed(self) && !lsw_interrupt_pending());
}

/* Only the samples differ in a rough pass, so both have the same UVs. `*rough` is cleared if the
 * settings ask for so little that one pass will do. */
static lsw_status bake_pass(lsw_cli *cli, lsw_private_farm *farm, watcher *self, lsw_bake *bake,
                            bool *rough, lsw_error *error)
{
    bool first_pass = *rough;
    watch_file(self, cli->operands.items[0]);
    LSW_TRY(lsw_bake_load(cli, bake, error));
    watch_file(self, bake->settings.scene);
    *rough = *rough && bake->settings.samples >= 2 * ROUGH_SAMPLES;
    if (*rough) {
        bake->settings.samples = ROUGH_SAMPLES;
    }
    lsw_status status = lsw_bake_prepare(cli, bake, error);
    for (size_t i = 0; i < bake->scene.source_files.count; i++) {
        watch_file(self, bake->scene.source_files.items[i]);
    }
    LSW_TRY(status);
    if (first_pass) {
        LSW_TRY(lsw_bake_show_warnings(cli, bake, error));
    }
    lsw_wait_options options = {.superseded = has_changed, .token = self};
    LSW_TRY(lsw_bake_run(cli, farm, bake, options, error));
    LSW_TRY(lsw_bake_collect(cli, bake, error));
    lsw_bake_print_summary(cli, bake, *rough ? "Sketched" : "Baked");
    return LSW_OK;
}

static lsw_status bake_round(lsw_cli *cli, lsw_private_farm *farm, watcher *self, lsw_error *error)
{
    clock_gettime(CLOCK_REALTIME, &self->round_started);
    for (bool rough = true;; rough = false) {
        bool first_result = cli->answer == NULL;
        lsw_bake bake = {0};
        lsw_status status = bake_pass(cli, farm, self, &bake, &rough, error);
        lsw_bake_free(&bake);
        if (status == LSW_OK && first_result) {
            lsw_bake_print_view_command(cli);
        }
        if (status != LSW_OK || !rough || has_changed(self)) {
            return status;
        }
    }
}

static void free_watched_file(uv_handle_t *handle)
{
    free(((watched_file *)handle)->path);
    free(handle);
}

lsw_status lsw_bake_watch(lsw_cli *cli, lsw_private_farm *farm, lsw_error *error)
{
    watcher self = {0};
    int failure = uv_loop_init(&self.loop);
    if (failure != 0) {
        return lsw_error_set(error, LSW_E_IO, "watching files: %s", uv_strerror(failure));
    }
    self.loop.data = &self;
    lsw_status status = LSW_OK;
    while (!lsw_interrupt_pending()) {
        status = bake_round(cli, farm, &self, error);
        /* The next save may mend a scene, but not a farm. */
        if (status == LSW_E_UNREACHABLE || status == LSW_E_DENIED ||
            (farm->awaited && cli->client == NULL) || lsw_interrupt_pending()) {
            break;
        }
        if (!has_changed(&self)) {
            if (status != LSW_OK) {
                lsw_log("%s", error->message);
            }
            lsw_log("waiting for a save; Ctrl-C stops");
        }
        status = LSW_OK;
        wait_for_save(&self);
    }
    for (size_t i = 0; i < self.files.count; i++) {
        uv_close((uv_handle_t *)&self.files.items[i]->event, free_watched_file);
    }
    uv_run(&self.loop, UV_RUN_DEFAULT);
    uv_loop_close(&self.loop);
    free(self.files.items);
    return status;
}
