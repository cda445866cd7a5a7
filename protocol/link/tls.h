#ifndef LSW_PROTOCOL_LINK_TLS_H
#define LSW_PROTOCOL_LINK_TLS_H

/* TLS 1.3 with a pre-shared key, from buffer to buffer. Neither side has or takes a certificate. */

#include "protocol/link/key.h"
#include "protocol/message.h"

typedef struct lsw_tls_context lsw_tls_context;
typedef struct lsw_tls lsw_tls;

/** For a server, which borrows `ring`. */
lsw_tls_context *lsw_tls_context_create(const lsw_key_ring *ring);
void lsw_tls_context_free(lsw_tls_context *context);

/** A session appends all that it has to send to `wire`; a client's greeting is there at once. */
lsw_tls *lsw_tls_accept(lsw_tls_context *context, lsw_buffer *wire);
lsw_tls *lsw_tls_connect(const lsw_key *key, lsw_buffer *wire);
void lsw_tls_free(lsw_tls *tls);

/** Takes bytes from the peer, and appends what they decrypt to. */
lsw_status lsw_tls_receive(lsw_tls *tls, lsw_bytes input, lsw_buffer *plain, lsw_error *error);

/** The key that the peer has proved to hold, with a blank secret; NULL until then. */
const lsw_key *lsw_tls_key(const lsw_tls *tls);

/** Only once the peer has proved its key. */
void lsw_tls_send(lsw_tls *tls, const void *bytes, size_t size);

#endif
