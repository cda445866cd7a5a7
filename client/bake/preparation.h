#ifndef LSW_CLIENT_BAKE_PREPARATION_H
#define LSW_CLIENT_BAKE_PREPARATION_H

/* Has a farm unwrap a large scene's meshes and reduce its textures, in short jobs ahead of the
 * bake's own. It only ever saves time: whatever the farm does not deliver is made here. */

#include "baker/scene/derive.h"
#include "client/bake/private_farm.h"
#include "client/cli/cli.h"

typedef struct lsw_preparing_farm {
    lsw_cli *cli;
    lsw_private_farm
        *private_farm; /* zeroed if the farm is a shared one, to which `cli` is linked */
} lsw_preparing_farm;

/** An lsw_deriver's delegate, whose context is an lsw_preparing_farm. Ctrl-C during it removes the
 * job, and ends the process. */
void lsw_prepare_on_farm(void *context, lsw_derive_batch *batch);

#endif
