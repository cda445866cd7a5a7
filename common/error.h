#ifndef LSW_COMMON_ERROR_H
#define LSW_COMMON_ERROR_H

#include "common/public.h"

/** Returns from the caller with the status of `call`, unless that is LSW_OK. */
#define LSW_TRY(call)                                                                              \
    do {                                                                                           \
        lsw_status tried_ = (call);                                                                \
        if (tried_ != LSW_OK) {                                                                    \
            return tried_;                                                                         \
        }                                                                                          \
    } while (0)

/** Fills `error` with "context: " and the text of errno, and returns `status`. */
lsw_status lsw_error_from_errno(lsw_error *error, lsw_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
