#ifndef LSW_AGENT_LIGHTING_FILTER_FIT_H
#define LSW_AGENT_LIGHTING_FILTER_FIT_H

/* A weighted least-squares plane through samples. Unlike their mean, it keeps a gradient right up
 * to the edge of a surface. */

#include "common/vector.h"

enum {
    LSW_FIT_FEATURES = 3
};

typedef struct lsw_fit_sample {
    float features[LSW_FIT_FEATURES]; /* zero at the point whose value is wanted */
    float weight;
} lsw_fit_sample;

/** Replaces each weight by that sample's share in the plane's value at zero. The shares sum to 1.
 * `ridge` damps each slope, as a variance in its feature's units. False if nothing has weight. */
bool lsw_fit_shares(lsw_fit_sample *samples, size_t count, const float ridge[LSW_FIT_FEATURES]);

#endif
