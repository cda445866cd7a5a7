#ifndef LSW_TESTS_SUPPORT_PUPPET_H
#define LSW_TESTS_SUPPORT_PUPPET_H

/* An agent or client that a test plays by hand, over a real link to the farm that the environment
 * names. It sends no heartbeat. Its loop turns only inside these calls, and a wait that times out
 * fails the test. */

#include "protocol/link/link.h"
#include "tests/support/support.h"

typedef struct test_puppet {
    uv_loop_t loop;
    uv_timer_t tick;
    lsw_link *link; /* NULL once it has closed */
    lsw_error why_closed;
    lsw_hello hello;
    lsw_worker_offer worker;
    uint64_t last_request;
    lsw_arena arena;             /* holds all that it has been sent */
    LSW_LIST(lsw_message) inbox; /* where each task, ACK and REVOKE is a message of its own */
} test_puppet;

/** Not yet connected. With a name it is an agent of one thread that offers version 1 of the worker
 * "work", and without one a client. */
test_puppet *test_puppet_create(const char *name);
void test_puppet_free(test_puppet *self);

/** Dials without a word. */
void test_puppet_dial(test_puppet *self);

/** Dials, greets and waits to be welcomed. It claims to hold `kept`, unless that is NULL. */
test_puppet *test_puppet_join(test_puppet *self, const lsw_attempt_id *kept);

/** Closes the link, and forgets what it brought. */
void test_puppet_cut(test_puppet *self);

/** Returns once the message has left. */
void test_puppet_send(test_puppet *self, lsw_message message);

/** Takes the earliest message of `type`, if one comes within a moment. */
bool test_puppet_poll(test_puppet *self, lsw_message_type type, lsw_message *message);
lsw_message test_puppet_expect(test_puppet *self, lsw_message_type type);
lsw_assignment test_puppet_take(test_puppet *self);

/** Asserts that the coordinator closes the link, with this status and these words. */
void test_puppet_expect_close(test_puppet *self, lsw_status status, const char *words);

/** Reports an attempt that has no outputs, or that came to nothing. */
void test_puppet_report(test_puppet *self, lsw_attempt_id id, lsw_outcome outcome,
                        const char *reason);

/** Reports a task done, with test_noise(size, seed) as its one output, and a count of 1 in the
 * counter "runs". If the upload is refused, it reports that failure. */
void test_puppet_finish(test_puppet *self, const lsw_assignment *task, size_t size, uint64_t seed);

#endif
