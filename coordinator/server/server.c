/* The server's start and end, and what it does once a turn and once a second. */

#include "coordinator/server/server.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "common/log.h"
#include "coordinator/store/keys.h"
#include "protocol/link/address.h"

enum {
    TICK_MS = 1000,
    CHECKPOINT_MS = 50, /* after its start, an attempt that still runs is listed in the store */
    LINGER_MS = 100,    /* that results may wait for more to share their transaction */
    READERS = 4,
    CHECKERS = 3,
    DEFAULT_AGENT_TIMEOUT_MS = 8000,
    DEFAULT_MAX_CONNECTIONS = 4096,
};

static void log_line(const char *format, va_list arguments)
{
    char line[2048];
    vsnprintf(line, sizeof line, format, arguments);
    lsw_log("%s", line);
}

void lsw_server_log(const lsw_server *server, const char *format, ...)
{
    if (!server->config.private_farm) {
        va_list arguments;
        va_start(arguments, format);
        log_line(format, arguments);
        va_end(arguments);
    }
}

void lsw_server_complain(lsw_server *server, const char *format, ...)
{
    if (!server->config.private_farm && uv_now(&server->loop) >= server->last_complaint_ms + 1000) {
        server->last_complaint_ms = uv_now(&server->loop);
        va_list arguments;
        va_start(arguments, format);
        log_line(format, arguments);
        va_end(arguments);
    }
}

void lsw_server_note_store_failure(lsw_server *server, const lsw_error *failure)
{
    if (failure->status == LSW_E_IO) {
        server->totals.store_failures++;
        lsw_server_complain(server, "%s", failure->message);
    }
}

lsw_status lsw_server_check_store(lsw_server *server, lsw_error *error)
{
    LSW_TRY(lsw_db_pool_check(server->writer, error));
    LSW_TRY(lsw_db_pool_check(server->readers, error));
    return lsw_db_pool_check(server->checkers, error);
}

void lsw_server_write(lsw_server *server, lsw_db_job *db_job)
{
    lsw_write_batch_flush(server);
    lsw_db_pool_send(server->writer, db_job);
}

static void on_wake(uv_timer_t *timer)
{
    lsw_server *server = timer->loop->data;
    server->dispatch_is_due = true;
}

static void on_checkpoint(uv_timer_t *timer)
{
    lsw_server_step(timer->loop->data, (lsw_event){.kind = LSW_EVENT_CHECKPOINT});
}

static void on_linger(uv_timer_t *timer)
{
    lsw_write_batch_flush(timer->loop->data);
}

static void dispatch(lsw_server *server)
{
    lsw_server_step(server, (lsw_event){.kind = LSW_EVENT_DISPATCH});
    server->dispatch_is_due = false;
    uint64_t now_ms = uv_now(&server->loop), wake_ms = lsw_scheduler_wake_ms(server->scheduler);
    uv_timer_start(&server->wake, on_wake, wake_ms > now_ms ? wake_ms - now_ms : 1, 0);
    lsw_cache_lookups_flush(server);
    /* A private farm's jobs are not resumed. */
    if (!server->config.private_farm && !uv_is_active((uv_handle_t *)&server->checkpoint)) {
        uv_timer_start(&server->checkpoint, on_checkpoint, CHECKPOINT_MS, 0);
    }
}

/* All that came in one turn shares one dispatch, one transaction and one write to each agent. */
static void on_turn(uv_prepare_t *turn)
{
    lsw_server *server = turn->loop->data;
    lsw_peers_begin_turn(server);
    if (server->dispatch_is_due && !lsw_write_batch_is_full(server)) {
        dispatch(server);
    }
    if (!lsw_write_batch_may_wait(server)) {
        lsw_write_batch_flush(server);
    } else if (!uv_is_active((uv_handle_t *)&server->linger)) {
        uv_timer_start(&server->linger, on_linger, LINGER_MS, 0);
    }
    for (size_t i = 0; i < server->members.count; i++) {
        if (server->members.items[i] != NULL) {
            lsw_member_flush(server->members.items[i]);
        }
    }
}

static void on_tick(uv_timer_t *timer)
{
    lsw_server *server = timer->loop->data;
    lsw_peers_review(server);
    lsw_membership_prune(server, false);
    for (size_t i = 0; i < server->jobs.count; i++) {
        lsw_live_job *job = server->jobs.items[i];
        if (job->phase == LSW_PHASE_SCHEDULED && uv_now(&server->loop) >= job->unclaimed_until_ms) {
            lsw_history_lose_unclaimed(server, job);
        }
        lsw_live_jobs_save_end(server, job); /* if the disk refused it before */
    }
    lsw_collector_tick(server);
}

static lsw_status listen_on(lsw_server *server, const char *address, lsw_error *error)
{
    struct sockaddr_storage resolved;
    LSW_TRY(lsw_address_resolve(address, &resolved, error));
    int failure = uv_tcp_bind(&server->listener, (struct sockaddr *)&resolved, 0);
    if (failure == 0) {
        failure = uv_listen((uv_stream_t *)&server->listener, SOMAXCONN, lsw_peers_accept);
    }
    if (failure != 0) {
        return lsw_error_set(error, LSW_E_INPUT, "cannot listen on %s: %s; pick another --listen",
                             address, uv_strerror(failure));
    }
    return LSW_OK;
}

static lsw_status load_farm(lsw_server *server, char **key_file, lsw_error *error)
{
    lsw_db *db = server->store.db;
    lsw_db_begin(db);
    if (server->config.private_farm) {
        *key_file = lsw_keys_improvise(db, &server->keys);
    } else {
        *key_file = lsw_keys_own_path(db->folder);
        lsw_keys_load(db, &server->keys);
        sqlite3_stmt *row = LSW_QUERY(db, "SELECT name FROM drained", LSW_NO_VALUES);
        while (lsw_db_next(db, row) != NULL) {
            lsw_texts_add(&server->drained, "%s", lsw_row_text(row, 0));
        }
    }
    return lsw_db_commit(db, error);
}

static void prepare_loop(lsw_server *server, const lsw_coordinator_config *config)
{
    server->config = (lsw_coordinator_config){
        .agent_timeout_ms =
            config->agent_timeout_ms ? config->agent_timeout_ms : DEFAULT_AGENT_TIMEOUT_MS,
        .handshake_timeout_ms =
            config->handshake_timeout_ms ? config->handshake_timeout_ms : LSW_HANDSHAKE_MS,
        .max_connections =
            config->max_connections ? config->max_connections : DEFAULT_MAX_CONNECTIONS,
        .private_farm = config->private_farm,
    };
    server->started_us = lsw_wall_clock_us();
    TAILQ_INIT(&server->strangers);
    TAILQ_INIT(&server->peers);
    server->loop.data = server;
    uv_tcp_init(&server->loop, &server->listener);
    uv_prepare_init(&server->loop, &server->turn);
    uv_timer_init(&server->loop, &server->wake);
    uv_timer_init(&server->loop, &server->tick);
    uv_timer_init(&server->loop, &server->moment);
    uv_timer_init(&server->loop, &server->checkpoint);
    uv_timer_init(&server->loop, &server->linger);
}

lsw_status lsw_server_open(lsw_server *server, const lsw_coordinator_config *config,
                           char **key_file, lsw_error *error)
{
    prepare_loop(server, config);
    lsw_store_limits limits = {config->max_size, config->max_age_ms, config->max_jobs};
    LSW_TRY(lsw_store_open(config->store, limits, config->private_farm, &server->store, error));
    uv_update_time(&server->loop);
    const char *folder = server->store.db->folder;
    server->writer = lsw_db_pool_of_writer(&server->loop, server->store.db);
    server->readers = lsw_db_pool_of_readers(&server->loop, folder, READERS);
    server->checkers = lsw_db_pool_of_readers(&server->loop, folder, CHECKERS);
    /* Multiples of the golden ratio keep any few runs' attempt numbers far apart. */
    server->scheduler = lsw_scheduler_create((server->store.runs - 1) * 0x9E3779B9U + 1);
    LSW_TRY(load_farm(server, key_file, error));
    server->links =
        lsw_link_server_create(&server->keys, (uint32_t)server->config.handshake_timeout_ms);
    const char *usual = config->private_farm ? "127.0.0.1:0" : LSW_DEFAULT_ADDRESS;
    LSW_TRY(listen_on(server, config->listen != NULL ? config->listen : usual, error));
    char *reason_to_wait = lsw_collector_reason_to_wait(server, server->store.db);
    lsw_collector_set_full(server, reason_to_wait);
    free(reason_to_wait);
    LSW_TRY(lsw_live_jobs_resume(server, error));
    server->gc_due_ms = uv_now(&server->loop) + server->store.gc_due_in_ms;
    uv_prepare_start(&server->turn, on_turn);
    uv_timer_start(&server->tick, on_tick, 0, TICK_MS);
    return LSW_OK;
}

void lsw_server_stop(lsw_server *server)
{
    if (uv_is_active((uv_handle_t *)&server->checkpoint)) {
        on_checkpoint(&server->checkpoint);
    }
    server->stopping = true;
    lsw_peers_close_all(server);
    lsw_write_batch_flush(server);
    uv_close((uv_handle_t *)&server->listener, NULL);
    uv_close((uv_handle_t *)&server->turn, NULL);
    uv_close((uv_handle_t *)&server->wake, NULL);
    uv_close((uv_handle_t *)&server->tick, NULL);
    uv_close((uv_handle_t *)&server->moment, NULL);
    uv_close((uv_handle_t *)&server->checkpoint, NULL);
    uv_close((uv_handle_t *)&server->linger, NULL);
}

void lsw_server_close(lsw_server *server)
{
    do {
        lsw_write_batch_flush(server);
        uv_run(&server->loop, UV_RUN_DEFAULT);
    } while (server->write_batch != NULL);
    if (server->writer != NULL) {
        lsw_db_pool_close(server->checkers);
        lsw_db_pool_close(server->readers);
        lsw_db_pool_close(server->writer);
        lsw_scheduler_free(server->scheduler);
        lsw_store_close(&server->store);
    }
    uv_run(&server->loop, UV_RUN_DEFAULT);
    for (size_t i = 0; i < server->jobs.count; i++) {
        lsw_live_job_release(server->jobs.items[i]);
    }
    for (size_t i = 0; i < server->followers.count; i++) {
        lsw_peer_release(server->followers.items[i].peer);
    }
    lsw_membership_prune(server, true);
    lsw_link_server_free(server->links);
    lsw_texts_free(&server->drained);
    free(server->followers.items);
    free(server->jobs.items);
    free(server->hold_reason);
    free(server->effects.items);
    free(server->members.items);
    free(server->known_members.items);
    free(server->keys.items);
}
