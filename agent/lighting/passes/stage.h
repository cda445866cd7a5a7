#ifndef LSW_AGENT_LIGHTING_PASSES_STAGE_H
#define LSW_AGENT_LIGHTING_PASSES_STAGE_H

/* What all tasks of a job share, each part made by the first task that needs it. A worker serves
 * one job, and a job has one world and one cache, so nothing here is ever replaced. */

#include <pthread.h>

#include "agent/lighting/cache/cache.h"
#include "agent/lighting/texels/raster.h"
#include "protocol/passes/order.h"

typedef struct lsw_stage_part {
    pthread_mutex_t lock;
    bool ready;
} lsw_stage_part;

typedef struct lsw_stage {
    unsigned threads;
    lsw_stage_part scene_part, cells_part, cache_part;
    lsw_guid world;
    lsw_texts warnings;
    lsw_geometry geometry;
    lsw_lights all_lights, static_lights;
    const lsw_lights *baked_lights; /* one of those two */
    lsw_cells cells;
    lsw_cache cache;
} lsw_stage;

void lsw_stage_start(lsw_stage *stage, unsigned threads);
void lsw_stage_free(lsw_stage *stage);

/** One task on one thread. */
typedef struct lsw_errand {
    lsw_stage *stage;
    lsw_task *task;
    lsw_order order;
    lsw_rays rays;
    lsw_channel_name
        charts_name; /* these two outlive the task: the next is often of their mapping */
    lsw_charts charts;
    lsw_error error;
} lsw_errand;

/** Each makes its part of the stage ready, and those before it. */
lsw_status lsw_errand_need_scene(lsw_errand *errand);
lsw_status lsw_errand_need_cells(lsw_errand *errand);
lsw_status lsw_errand_need_cache(lsw_errand *errand);

/** Loads `errand->charts`. */
lsw_status lsw_errand_need_charts(lsw_errand *errand, lsw_guid charts);

/** Draws one of the order's stretches. Free `raster` even after a failure. */
lsw_status lsw_errand_draw(lsw_errand *errand, size_t stretch, lsw_raster *raster);

typedef void lsw_record_reader(lsw_reader *reader, void *record);

lsw_status lsw_errand_read(lsw_errand *errand, lsw_channel_ref channel, lsw_record_reader *get,
                           void *record);

/** Reads each of the task's inputs that has this extension, in order. */
lsw_status lsw_errand_read_all(lsw_errand *errand, const char *extension, lsw_record_reader *get,
                               void *record);

/** Writes the task's output number `output`, and frees `bytes`. */
lsw_status lsw_errand_write(lsw_errand *errand, size_t output, lsw_buffer *bytes);

#endif
