#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>
#include <uv.h>

#include "client/session/session.h"
#include "common/file.h"

enum {
    CHUNK_BYTES = 1 << 20
};

lsw_status lsw_channel_copy(lsw_stack *stack, lsw_channel_ref channel, int descriptor,
                            const char *name, uint64_t *size, lsw_error *error)
{
    LSW_TRY(lsw_stack_open(stack, channel.name, channel.scope | LSW_CHANNEL_READ, error));
    uint8_t *chunk = lsw_resize(NULL, CHUNK_BYTES, 1);
    lsw_status status = LSW_OK;
    for (size_t got = CHUNK_BYTES; status == LSW_OK && got == CHUNK_BYTES; *size += got) {
        got = lsw_stack_read(stack, chunk, CHUNK_BYTES);
        if (!lsw_write_all(descriptor, chunk, got)) {
            status = lsw_error_from_errno(error, LSW_E_IO, "writing %s", name);
        }
    }
    free(chunk);
    lsw_error later;
    lsw_status closed = lsw_stack_close(stack, status == LSW_OK ? error : &later);
    return status == LSW_OK ? closed : status;
}

lsw_status lsw_channel_download(lsw_stack *stack, lsw_channel_ref channel, int folder,
                                const char *name, uint64_t *size, lsw_error *error)
{
    char draft[64];
    snprintf(draft, sizeof draft, ".lightswarm-%d-%jx.part", getpid(), (uintmax_t)uv_hrtime());
    int descriptor = openat(folder, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (descriptor < 0) {
        return lsw_error_from_errno(error, LSW_E_INPUT, "writing %s", name);
    }
    lsw_status status = lsw_channel_copy(stack, channel, descriptor, name, size, error);
    if (close(descriptor) != 0 && status == LSW_OK) {
        status = lsw_error_from_errno(error, LSW_E_IO, "writing %s", name);
    }
    if (status == LSW_OK && renameat(folder, draft, folder, name) != 0) {
        status = lsw_error_from_errno(error, LSW_E_INPUT, "writing %s", name);
    }
    if (status != LSW_OK) {
        unlinkat(folder, draft, 0);
    }
    return status;
}
