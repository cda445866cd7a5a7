#ifndef LSW_COORDINATOR_HTTP_HTTP_H
#define LSW_COORDINATOR_HTTP_HTTP_H

/* The dashboard, the JSON API and the metrics, served from the coordinator's loop. What is live
 * comes from operator's requests that change nothing; history is read from the store on threads of
 * its own, so that a browser never waits in line with an agent. */

#include <jansson.h>
#include <uv.h>

#include "common/error.h"

/** Called once, on the loop, perhaps before the request returns. It takes over `answer`, which is
 * NULL if the request failed with `error`. */
typedef void lsw_http_answered(void *asker, json_t *answer, const lsw_error *error);

typedef struct lsw_http_config {
    const char *address;    /* HOST:PORT; port 0 picks a free one */
    const char *token_file; /* or NULL, which only loopback allows */
    const char *store;      /* its folder */
    /** Makes an operator's request, such as "job show". `fields` is borrowed, and may be NULL. */
    void (*ask)(void *farm, const char *request, const json_t *fields, lsw_http_answered *answered,
                void *asker);
    void *farm;
} lsw_http_config;

typedef struct lsw_http lsw_http;

/** Call it on the loop's thread, or before the loop runs. */
lsw_status lsw_http_start(uv_loop_t *loop, const lsw_http_config *config, lsw_http **http,
                          lsw_error *error);

/** Such as "http://127.0.0.1:7441/". */
const char *lsw_http_url(const lsw_http *http);

/** Asks nothing more from here on. The loop releases it, once what it has asked is answered. */
void lsw_http_stop(lsw_http *http);

#endif
