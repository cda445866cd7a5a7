#ifndef LSW_CLIENT_COLLECT_FOLDER_KEPT_H
#define LSW_CLIENT_COLLECT_FOLDER_KEPT_H

/* Mappings that `--only` left out of a bake, read back from the earlier output folder. */

#include <jansson.h>

#include "client/collect/pages/atlas.h"

typedef struct lsw_kept {
    const char *folder;
    const json_t *manifest; /* borrowed; may be NULL */
    json_t *by_guid;        /* its mappings and lights */
    lsw_atlas page;         /* the earlier page that was read last */
} lsw_kept;

void lsw_kept_start(const char *folder, const json_t *manifest, lsw_kept *kept);

/** The earlier page that holds a mapping. Reading mappings in that order loads each page once. */
uint32_t lsw_kept_page_of(const lsw_kept *kept, const lsw_described_mapping *mapping);

/** Free `baked` even after a failure. */
lsw_status lsw_kept_read(lsw_kept *kept, const lsw_description *description, uint32_t mapping,
                         lsw_baked_mapping *baked, float *shadow_range, lsw_error *error);
void lsw_kept_free(lsw_kept *kept);

#endif
