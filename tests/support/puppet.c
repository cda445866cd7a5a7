#include "tests/support/puppet.h"

#include <stdlib.h>

#include "protocol/link/address.h"
#include "protocol/link/greeting.h"
#include "protocol/link/stream.h"
#include "tests/support/peer.h"

enum {
    PATIENCE_SECONDS = 60,
    TICK_MS = 1,
};

#define AWAIT(self, condition)                                                                     \
    for (uint64_t began_ns = uv_hrtime(); !(condition); uv_run(&(self)->loop, UV_RUN_ONCE)) {      \
        if ((uv_hrtime() - began_ns) / 1000000000 >= PATIENCE_SECONDS) {                           \
            ck_abort_msg("a puppet gave up waiting for %s", #condition);                           \
        }                                                                                          \
    }

static void on_message(void *context, const lsw_message *message)
{
    test_puppet *self = context;
    lsw_message whole = lsw_message_copy(message, &self->arena), part = whole;
    if (whole.type == LSW_MSG_TASKS) {
        for (part.tasks.count = 1; whole.tasks.count-- > 0; part.tasks.items++) {
            LSW_PUSH(&self->inbox, part);
        }
    } else if (whole.type == LSW_MSG_ACK || whole.type == LSW_MSG_REVOKE) {
        for (part.attempts.count = 1; whole.attempts.count-- > 0; part.attempts.items++) {
            LSW_PUSH(&self->inbox, part);
        }
    } else {
        LSW_PUSH(&self->inbox, whole);
    }
}

static void on_close(void *context, const lsw_error *why)
{
    test_puppet *self = context;
    self->link = NULL;
    self->why_closed = *why;
}

static void on_tick(uv_timer_t *tick)
{
    uv_stop(tick->loop);
}

test_puppet *test_puppet_create(const char *name)
{
    test_puppet *self = lsw_alloc(1, sizeof *self);
    self->worker = (lsw_worker_offer){"work", "1", "any"};
    self->hello = (lsw_hello){.is_agent = name != NULL,
                              .software = "puppet",
                              .host = "stage",
                              .name = name,
                              .group = "default",
                              .instance = lsw_guid_random(),
                              .threads = 1,
                              .workers = {&self->worker, 1}};
    ck_assert_int_eq(uv_loop_init(&self->loop), 0);
    uv_timer_init(&self->loop, &self->tick);
    uv_timer_start(&self->tick, on_tick, TICK_MS, TICK_MS);
    return self;
}

void test_puppet_free(test_puppet *self)
{
    test_puppet_cut(self);
    uv_close((uv_handle_t *)&self->tick, NULL);
    uv_run(&self->loop, UV_RUN_DEFAULT);
    uv_loop_close(&self->loop);
    lsw_arena_free(&self->arena);
    free(self->inbox.items);
    free(self);
}

void test_puppet_dial(test_puppet *self)
{
    lsw_key key;
    lsw_error error;
    ASSERT_OK(lsw_key_load(NULL, &key, &error));
    self->link = lsw_link_dial(&self->loop, lsw_address_or_default(NULL), &key,
                               (lsw_link_handler){self, NULL, on_message, on_close});
}

test_puppet *test_puppet_join(test_puppet *self, const lsw_attempt_id *kept)
{
    test_puppet_dial(self);
    lsw_message hello = {LSW_MSG_HELLO, .hello = self->hello};
    if (kept != NULL) {
        hello.hello.attempts = (lsw_attempt_ids){kept, 1};
        hello.hello.jobs.items = &kept->job;
        hello.hello.jobs.count = 1;
    }
    test_puppet_send(self, hello);
    self->hello.farm = test_puppet_expect(self, LSW_MSG_WELCOME).welcome.farm;
    return self;
}

void test_puppet_cut(test_puppet *self)
{
    if (self->link != NULL) {
        lsw_link_close(self->link, NULL);
    }
    AWAIT(self, self->link == NULL)
    self->inbox.count = 0;
}

void test_puppet_send(test_puppet *self, lsw_message message)
{
    ck_assert_msg(self->link != NULL, "the link has closed: %s", self->why_closed.message);
    lsw_link_send(self->link, &message);
    uv_run(&self->loop, UV_RUN_NOWAIT);
    AWAIT(self, self->link == NULL || lsw_link_backlog(self->link) == 0)
}

static bool take_from_inbox(test_puppet *self, lsw_message_type type, lsw_message *message)
{
    for (size_t at = 0; at < self->inbox.count; at++) {
        lsw_message *place = &self->inbox.items[at];
        if (place->type == type) {
            *message = *place;
            memmove(place, place + 1, (--self->inbox.count - at) * sizeof *place);
            return true;
        }
    }
    return false;
}

bool test_puppet_poll(test_puppet *self, lsw_message_type type, lsw_message *message)
{
    if (take_from_inbox(self, type, message)) {
        return true;
    }
    uv_run(&self->loop, UV_RUN_ONCE);
    return take_from_inbox(self, type, message);
}

lsw_message test_puppet_expect(test_puppet *self, lsw_message_type type)
{
    lsw_message found = {0};
    AWAIT(self, take_from_inbox(self, type, &found) || self->link == NULL)
    ck_assert_msg(found.type == type, "no %s came before the link closed: %s",
                  lsw_message_name(type), self->why_closed.message);
    return found;
}

lsw_assignment test_puppet_take(test_puppet *self)
{
    return test_puppet_expect(self, LSW_MSG_TASKS).tasks.items[0];
}

void test_puppet_expect_close(test_puppet *self, lsw_status status, const char *words)
{
    AWAIT(self, self->link == NULL)
    ASSERT_CONTAINS(self->why_closed.message, words);
    ck_assert_int_eq(self->why_closed.status, status);
}

void test_puppet_report(test_puppet *self, lsw_attempt_id id, lsw_outcome outcome,
                        const char *reason)
{
    lsw_result result = {id, outcome, .reason = reason};
    test_puppet_send(self, (lsw_message){LSW_MSG_RESULTS, .results = {&result, 1}});
}

static lsw_reply upload(test_puppet *self, lsw_bytes bytes)
{
    lsw_stream stream = {++self->last_request, .sending = true};
    lsw_link_send(self->link, &(lsw_message){LSW_MSG_UPLOAD, .transfer.request = stream.number});
    lsw_stream_open(self->link, &stream);
    lsw_stream_send(&stream, bytes);
    AWAIT(self, stream.pending.count == 0)
    lsw_stream_end(&stream, NULL);
    return test_puppet_expect(self, LSW_MSG_REPLY).reply;
}

void test_puppet_finish(test_puppet *self, const lsw_assignment *task, size_t size, uint64_t seed)
{
    uint8_t *bytes = test_noise(size, seed);
    lsw_entry output = {{task->outputs.items[0], LSW_CHANNEL_JOB},
                        {lsw_hash_of(bytes, size), size, size, false},
                        .bytes = {bytes, size <= LSW_INLINE_BYTES ? size : 0}};
    lsw_reply stored = {0};
    if (!lsw_entry_is_inline(&output)) {
        stored = upload(self, (lsw_bytes){bytes, size});
    }
    if (stored.status == LSW_OK) {
        /* A long time keeps the window at its usual two tasks for each thread. */
        lsw_result result = {task->id, LSW_OUTCOME_DONE, .times.work_us = 600000000,
                             .outputs = {&output, 1}, .counters = {&(lsw_counter){"runs", 1}, 1}};
        test_puppet_send(self, (lsw_message){LSW_MSG_RESULTS, .results = {&result, 1}});
    } else {
        test_puppet_report(self, task->id, LSW_OUTCOME_FAILED, stored.text);
    }
    free(bytes);
}
