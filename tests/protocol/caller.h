#ifndef LSW_TESTS_PROTOCOL_CALLER_H
#define LSW_TESTS_PROTOCOL_CALLER_H

/* The dialling end of a link, on the loop of a test_peer. */

#include "tests/support/peer.h"

typedef struct caller {
    lsw_link *link; /* NULL once it has closed */
    bool opened;
    lsw_error why_closed;
    size_t message_count;
    lsw_buffer reply_text; /* of all its REPLY messages, joined */
} caller;

void caller_dial(caller *self, test_peer *peer, const char *address, const lsw_key *key);

/** Starts a peer, dials it with its key, and waits until both ends are open. */
test_peer *caller_connect(caller *self);

/** Closes the link if it is open, and stops the peer. */
void caller_finish(caller *self, test_peer *peer);

/** A blocking TCP connection to a loopback HOST:PORT. */
int plain_connect(const char *address);

/** A blocking listener on a free loopback port. */
int plain_listen(lsw_address_text *address);

#endif
