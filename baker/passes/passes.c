#include "baker/passes/passes.h"

#include "baker/passes/plan/work.h"

#define ADDRESS(name) &lsw_##name##_pass,
const lsw_pass *const lsw_passes[] = {LSW_PASSES(ADDRESS) NULL};

static void add_tasks(lsw_plan *plan)
{
    for (const lsw_pass *const *pass = lsw_passes; *pass != NULL; pass++) {
        lsw_pass_graph_add_pass(&plan->work->graph, *pass, plan);
    }
}

lsw_status lsw_plan_make(lsw_scene *scene, const lsw_layout *layout, const lsw_settings *settings,
                         const bool *only, lsw_plan *plan, lsw_error *error)
{
    LSW_TRY(lsw_plan_cut_scene(scene, layout, settings, only, false, plan, error));
    add_tasks(plan);
    return LSW_OK;
}

lsw_status lsw_plan_make_sketch(lsw_scene *scene, const lsw_layout *layout,
                                const lsw_settings *settings, const bool *only, lsw_plan *plan,
                                lsw_error *error)
{
    LSW_TRY(lsw_plan_cut_scene(scene, layout, settings, only, true, plan, error));
    add_tasks(plan);
    return LSW_OK;
}
