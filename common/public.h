#ifndef LSW_COMMON_PUBLIC_H
#define LSW_COMMON_PUBLIC_H

/* Errors and GUIDs. The build copies this part into the installed lightswarm.h. */

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define LSW_API __attribute__((visibility("default")))

/* The values cross the wire, so new ones go at the end. */
#define LSW_STATUS_TABLE(X)                                                                        \
    X(LSW_OK, "ok")                                                                                \
    X(LSW_E_FAILED, "the work failed")                                                             \
    X(LSW_E_INPUT, "bad usage or input")                                                           \
    X(LSW_E_IO, "input or output failed")                                                          \
    X(LSW_E_NOT_FOUND, "not found")                                                                \
    X(LSW_E_CONFLICT, "conflicts with what exists")                                                \
    X(LSW_E_VERSION, "another version")                                                            \
    X(LSW_E_CORRUPT, "damaged data")                                                               \
    X(LSW_E_LIMIT, "past a limit")                                                                 \
    X(LSW_E_UNREACHABLE, "coordinator unreachable")                                                \
    X(LSW_E_DENIED, "key refused")                                                                 \
    X(LSW_E_PROTOCOL, "protocol violated")                                                         \
    X(LSW_E_STATE, "not possible in this state")                                                   \
    X(LSW_E_CANCELLED, "cancelled")                                                                \
    X(LSW_E_TIMEOUT, "timed out")

#define LSW_STATUS_ENUMERATOR(name, text) name,
typedef enum lsw_status {
    LSW_STATUS_TABLE(LSW_STATUS_ENUMERATOR)
} lsw_status;

/** Filled by a call that fails: one line that says what, where and what to do. */
typedef struct lsw_error {
    lsw_status status;
    char message[1024];
} lsw_error;

/** A few static words for `status`. */
LSW_API const char *lsw_status_text(lsw_status status);

/** Fills `error` and returns `status`. */
LSW_API lsw_status lsw_error_set(lsw_error *error, lsw_status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/** Puts "context: " before the message and returns the error's status. */
LSW_API lsw_status lsw_error_wrap(lsw_error *error, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

typedef struct lsw_guid {
    uint32_t words[4];
} lsw_guid;

/** 32 upper-case hex digits and a terminator. */
typedef struct lsw_guid_text {
    char text[33];
} lsw_guid_text;

/** The GUID that these bytes always give: the first half of their SHA-256. */
LSW_API lsw_guid lsw_guid_of(const void *bytes, size_t size);
LSW_API lsw_guid_text lsw_guid_format(lsw_guid guid);

#endif
