#ifndef LSW_BAKER_JOB_BAKE_H
#define LSW_BAKER_JOB_BAKE_H

/* A bake, stage by stage: load, prepare, add to a job and, once the farm has done it, collect.
 * Finding a farm, waiting for it and telling the user are left to the caller. */

#include <jansson.h>

#include "baker/job/job_file.h"
#include "baker/job/snapshot.h"
#include "baker/output/collect.h"

/** What to bake and where to. All that it points to must outlive the bake. */
typedef struct lsw_bake_request {
    const char *path;              /* of a scene or a job file */
    const lsw_setting_flag *flags; /* these beat the job file */
    size_t flag_count;
    lsw_texts only;      /* globs of the meshes to bake; empty for all */
    lsw_deriver deriver; /* of unwraps and reduced textures */
    bool dry_run;        /* it will only be planned, which needs no texture */
    lsw_collect_options output;
} lsw_bake_request;

/** Starts zeroed but for its request. Free it whichever stage failed. */
typedef struct lsw_bake {
    lsw_bake_request request;
    lsw_settings settings;
    lsw_scene scene;
    /* With light groups the world is normalised until it is uploaded, and then gets these. */
    lsw_emissions emissions;
    lsw_layout layout;
    lsw_plan plan;
    lsw_description *description;
    lsw_preview *preview; /* from lsw_bake_start_collecting until the collect */
    lsw_job_id job;       /* set by whoever submits it */
    uint64_t started_ns;
} lsw_bake;

/** Reads the settings. */
lsw_status lsw_bake_load(lsw_bake *bake, lsw_error *error);

/** Imports, unwraps and plans. Notes and warnings are left in `bake->scene`. */
lsw_status lsw_bake_prepare(lsw_bake *bake, lsw_error *error);

/** The first half of preparing: imports, unwraps and reduces textures. */
lsw_status lsw_bake_lay_out(lsw_bake *bake, lsw_error *error);

/** The second half. */
lsw_status lsw_bake_plan(lsw_bake *bake, lsw_error *error);

/** The same for a sketch. The output folder holds a bake of `shown`, and this one is of `saved`. If
 * they differ in one place and that bake can supply the rest, only what is near is planned. */
lsw_status lsw_bake_plan_near_edit(lsw_bake *bake, const lsw_snapshot *shown,
                                   const lsw_snapshot *saved, lsw_error *error);

/** Fails if an agent on this machine could not light a loaded bake. */
lsw_status lsw_bake_check_this_machine(const lsw_bake *bake, lsw_error *error);

/** What a loaded bake needs of its job: the worker, its version and the settings for the farm. */
lsw_job_spec lsw_bake_job_spec(const lsw_bake *bake);

/** Adds a prepared bake's inputs and tasks to `job`. A `portable` job also carries all that another
 * machine needs to collect it. */
lsw_status lsw_bake_add_to_job(lsw_bake *bake, lsw_job *job, bool portable, lsw_error *error);

/** Starts the part of collecting that needs no result, so that it overlaps the farm's work. */
lsw_status lsw_bake_start_collecting(lsw_bake *bake, lsw_error *error);

/** Writes the output folder. A bake that was submitted elsewhere needs only its job and
 * `request.output`. Free `result` even after a failure. */
lsw_status lsw_bake_collect(lsw_bake *bake, lsw_client *client, lsw_collected *result,
                            lsw_error *error);

void lsw_bake_free(lsw_bake *bake);

#endif
