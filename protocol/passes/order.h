#ifndef LSW_PROTOCOL_PASSES_ORDER_H
#define LSW_PROTOCOL_PASSES_ORDER_H

/* The parameters of a lighting task. Whatever is in them enters the task's key, so the planner
 * leaves at zero what a pass does not read. */

#include "common/bytes.h"
#include "common/memory.h"
#include "common/vector.h"
#include "protocol/lightswarm.h"

typedef enum lsw_pass {
    LSW_PASS_LINK,   /* a share of the cache's cells -> `links` */
    LSW_PASS_SOLVE,  /* every `links` -> `cache` */
    LSW_PASS_GATHER, /* `charts`, `cache` -> `texels` */
    LSW_PASS_FILTER, /* its tile's `texels`, then its neighbours' -> `texels` */
    LSW_PASS_FINISH, /* `charts` and their `texels` -> `tmap`, `png` */
    LSW_PASS_COUNT,
} lsw_pass;

typedef enum lsw_filter {
    LSW_FILTER_NONE,
    LSW_FILTER_BUILT_IN,
    LSW_FILTER_OIDN,
} lsw_filter;

/** A run of one mapping's pieces. */
typedef struct lsw_stretch {
    lsw_guid charts;
    uint32_t first, count;
} lsw_stretch;

typedef struct lsw_order {
    lsw_pass pass;
    /* These are alike in all tasks of a job. */
    lsw_guid world;
    double origin[3]; /* workers compute around it, where floats are finest */
    float max_albedo;
    uint32_t samples, bounces, seed;
    lsw_box cache_bounds; /* around `origin` */
    uint32_t cache_cells; /* about; 0 for no cache */

    uint32_t share, share_count; /* which part of the pass's work this is */
    LSW_LIST(lsw_stretch) stretches;
    lsw_filter filter;
    uint32_t padding;
    bool direction;
    float ao_distance; /* 0 for no occlusion layer */
    bool debug;
    lsw_guid debug_mapping;
    uint32_t debug_x, debug_y;
} lsw_order;

void lsw_order_put(lsw_buffer *out, const lsw_order *order);

/** Free the stretches even after a failure. */
lsw_status lsw_order_read(const void *bytes, size_t size, lsw_order *order, lsw_error *error);

/** The filter reads texels up to this many texel sizes away, which decides a tile's neighbours. */
#define LSW_FILTER_REACH 9.0F

enum {
    LSW_MAX_CACHE_CELLS = 1 << 17
};

#endif
