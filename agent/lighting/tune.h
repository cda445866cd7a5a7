#ifndef LSW_AGENT_LIGHTING_TUNE_H
#define LSW_AGENT_LIGHTING_TUNE_H

/* Constants that the environment can override while the solver is being tuned. */

#include <stdlib.h>

#define TUNE(name, fallback)                                                                       \
    ({                                                                                             \
        static float value;                                                                        \
        static int known;                                                                          \
        if (!known) {                                                                              \
            const char *text = getenv("T_" #name);                                                 \
            value = text ? strtof(text, NULL) : (float)(fallback);                                 \
            known = 1;                                                                             \
        }                                                                                          \
        value;                                                                                     \
    })

#endif
