#ifndef LSW_BAKER_PASSES_PASSES_H
#define LSW_BAKER_PASSES_PASSES_H

/* The table of passes. Row NAME is the file NAME_pass.c, which defines `lsw_NAME_pass`. Tasks are
 * planned in the table's order, and each runs as soon as its inputs exist. */

#include "baker/passes/plan/plan.h"
#include "baker/passes/task/pass.h"

#define LSW_PASSES(ROW)                                                                            \
    ROW(survey)                                                                                    \
    ROW(link)                                                                                      \
    ROW(solve)                                                                                     \
    ROW(gather)                                                                                    \
    ROW(shadow_edges)                                                                              \
    ROW(shadow_field)                                                                              \
    ROW(depth_map)                                                                                 \
    ROW(depth_join)                                                                                \
    ROW(probes)                                                                                    \
    ROW(probe_shadows)                                                                             \
    ROW(probe_join)                                                                                \
    ROW(reflections)                                                                               \
    ROW(prefilter)                                                                                 \
    ROW(filter)                                                                                    \
    ROW(finish)                                                                                    \
    ROW(mipmap)                                                                                    \
    ROW(encode)

#define LSW_DECLARE_PASS(name) extern const lsw_pass lsw_##name##_pass;
LSW_PASSES(LSW_DECLARE_PASS)
#undef LSW_DECLARE_PASS

/** Ends with NULL. */
extern const lsw_pass *const lsw_passes[];

/** Plans the mappings for which `only` is true, or all if it is NULL. Adds to the
 * scene's warnings, and makes static a stationary light that finds no shadow channel. The
 * arguments must outlive the plan. Free it even after a failure. */
lsw_status lsw_plan_make(lsw_scene *scene, const lsw_layout *layout, const lsw_settings *settings,
                         const bool *only, lsw_plan *plan, lsw_error *error);

/** The same, but nothing that `only` leaves out is lit for the filter's sake, or has a say in the
 * bounce cache. That saves most of the work, and the result then differs a little from a whole
 * bake's. */
lsw_status lsw_plan_make_sketch(lsw_scene *scene, const lsw_layout *layout,
                                const lsw_settings *settings, const bool *only, lsw_plan *plan,
                                lsw_error *error);

#endif
