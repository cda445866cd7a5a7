#ifndef LSW_AGENT_LIGHTING_TUNE_H
#define LSW_AGENT_LIGHTING_TUNE_H

/* Constants that the environment can override while the solver is being tuned. */

#include <stdlib.h>

#define TUNE(name, fallback)                                                                       \
    ({                                                                                             \
        static float tune_;                                                                        \
        static int tuned_;                                                                         \
        if (!tuned_) {                                                                             \
            const char *tune_text = getenv("T_" #name);                                            \
            tune_ = tune_text ? strtof(tune_text, NULL) : (float)(fallback);                       \
            tuned_ = 1;                                                                            \
        }                                                                                          \
        tune_;                                                                                     \
    })

#endif
