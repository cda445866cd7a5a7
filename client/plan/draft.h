#ifndef LSW_CLIENT_PLAN_DRAFT_H
#define LSW_CLIENT_PLAN_DRAFT_H

/* One task as it is put together. */

#include "client/plan/work.h"

typedef struct lsw_draft {
    const char *stage, *subject;
    double cost; /* in rays, or what takes as long */
    lsw_order order;
    LSW_LIST(lsw_channel_ref) inputs;
    LSW_LIST(lsw_channel_name) outputs;
} lsw_draft;

lsw_draft lsw_draft_start(const lsw_plan_work *work, lsw_pass pass, const char *stage,
                          const char *subject);

/** A private channel between two passes. */
lsw_channel_name lsw_pass_channel(lsw_guid guid, const char *extension);

void lsw_draft_read(lsw_draft *draft, lsw_channel_name job_channel);

/** Adds pieces of a mapping to the order, and its charts to the inputs. */
void lsw_draft_stretch(lsw_draft *draft, const lsw_plan *plan, uint32_t mapping, uint32_t first,
                       uint32_t count);

/** Adds the task to the job, and frees the draft. */
lsw_status lsw_draft_add(lsw_draft *draft, lsw_job *job, lsw_error *error);

#endif
