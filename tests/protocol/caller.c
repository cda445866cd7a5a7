#include "tests/protocol/caller.h"

static void on_open(void *context)
{
    ((caller *)context)->opened = true;
}

static void on_message(void *context, const lsw_message *message)
{
    caller *self = context;
    self->message_count++;
    if (message->type == LSW_MSG_REPLY) {
        lsw_buffer_print(&self->reply_text, "%s", message->reply.text);
    }
}

static void on_close(void *context, const lsw_error *why)
{
    caller *self = context;
    self->link = NULL;
    self->why_closed = *why;
}

void caller_dial(caller *self, test_peer *peer, const char *address, const lsw_key *key)
{
    lsw_link_handler handler = {self, on_open, on_message, on_close};
    *self = (caller){.link = lsw_link_dial(&peer->loop, address, key, handler)};
}

test_peer *caller_connect(caller *self)
{
    test_peer *peer = test_peer_start(0);
    caller_dial(self, peer, peer->address.text, peer->ring.items);
    TEST_PEER_AWAIT(peer, self->opened && lsw_link_key(peer->link) != NULL)
    return peer;
}

void caller_finish(caller *self, test_peer *peer)
{
    if (self->link != NULL) {
        lsw_link_close(self->link, NULL);
    }
    TEST_PEER_AWAIT(peer, self->link == NULL)
    lsw_buffer_free(&self->reply_text);
    test_peer_stop(peer);
}

static int socket_for(const char *address, struct sockaddr_storage *resolved)
{
    lsw_error error;
    ASSERT_OK(lsw_address_resolve(address, resolved, &error));
    return socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
}

int plain_connect(const char *address)
{
    struct sockaddr_storage resolved;
    int connection = socket_for(address, &resolved);
    ck_assert_int_eq(connect(connection, (struct sockaddr *)&resolved, sizeof resolved), 0);
    return connection;
}

int plain_listen(lsw_address_text *address)
{
    struct sockaddr_storage bound;
    int listener = socket_for("127.0.0.1:0", &bound);
    ck_assert(bind(listener, (struct sockaddr *)&bound, sizeof bound) == 0 &&
              listen(listener, 4) == 0);
    getsockname(listener, (struct sockaddr *)&bound, &(socklen_t){sizeof bound});
    *address = lsw_address_format(&bound);
    return listener;
}
