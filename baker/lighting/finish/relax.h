#ifndef LSW_BAKER_LIGHTING_FINISH_RELAX_H
#define LSW_BAKER_LIGHTING_FINISH_RELAX_H

/* Least squares on relative errors, by Gauss-Seidel, which lets each step keep a texel within
 * bounds: a shadow's edge across a seam must not ring. */

#include "baker/lighting/finish/canvas.h"
#include "common/lanes.h"

/** One texel's part in the lookup of one constraint. */
typedef struct lsw_tap {
    uint32_t constraint, texel;
    float weight;
} lsw_tap;

typedef struct lsw_constraints {
    LSW_LIST(lsw_lanes) errors; /* the target less the lookup */
    LSW_LIST(float) weights;    /* beside the errors */
    LSW_LIST(lsw_tap) taps;
    float largest_change; /* of a texel of padding; one that shows gets a share of it */
} lsw_constraints;

/** Moves the `values` of the texels that have a tap from `first_tap` on, keeping them near their
 * `originals`, and brings the errors up to date. */
void lsw_canvas_relax(const lsw_canvas *canvas, vec3s *values, const vec3s *originals,
                      lsw_constraints *constraints, size_t first_tap, int sweeps);

#endif
