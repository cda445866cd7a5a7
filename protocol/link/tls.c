#include "protocol/link/tls.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <stdlib.h>
#include <string.h>

#include "common/log.h"

struct lsw_tls_context {
    SSL_CTX *ssl;
    BIO_METHOD *buffers;
    const lsw_key_ring *ring;
};

struct lsw_tls {
    SSL *ssl;
    lsw_tls_context *context; /* a client owns its own */
    lsw_key key;
    bool proved;
    lsw_bytes input;
    lsw_buffer *wire;
};

static void require(bool succeeded)
{
    if (!succeeded) {
        lsw_log("OpenSSL cannot provide TLS 1.3: %s", ERR_error_string(ERR_get_error(), NULL));
        abort();
    }
}

/* OpenSSL's own memory BIO would copy and wipe every byte once more. */
static int write_wire(BIO *bio, const char *bytes, size_t size, size_t *written)
{
    lsw_tls *tls = BIO_get_data(bio);
    lsw_put_bytes(tls->wire, bytes, size);
    *written = size;
    return 1;
}

static int read_input(BIO *bio, char *bytes, size_t capacity, size_t *size)
{
    lsw_tls *tls = BIO_get_data(bio);
    BIO_clear_retry_flags(bio);
    *size = LSW_MIN(capacity, tls->input.count);
    if (*size == 0) {
        BIO_set_retry_read(bio);
        return 0;
    }
    memcpy(bytes, tls->input.items, *size);
    tls->input = (lsw_bytes){tls->input.items + *size, tls->input.count - *size};
    return 1;
}

static long control_buffers(BIO *bio, int command, long number, void *pointer)
{
    (void)bio, (void)number, (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

static SSL_SESSION *session_of(SSL *ssl, const lsw_key *key)
{
    static const unsigned char aes_128_gcm_sha256[] = {0x13, 0x01};
    SSL_SESSION *session = SSL_SESSION_new();
    require(session != NULL &&
            SSL_SESSION_set1_master_key(session, key->secret, sizeof key->secret) &&
            SSL_SESSION_set_cipher(session, SSL_CIPHER_find(ssl, aes_128_gcm_sha256)) &&
            SSL_SESSION_set_protocol_version(session, TLS1_3_VERSION));
    return session;
}

static int use_key(SSL *ssl, const EVP_MD *digest, const unsigned char **id, size_t *length,
                   SSL_SESSION **session)
{
    (void)digest;
    const lsw_tls *tls = SSL_get_app_data(ssl);
    *id = (const unsigned char *)tls->key.id;
    *length = strlen(tls->key.id);
    *session = session_of(ssl, &tls->key);
    return 1;
}

static int find_key(SSL *ssl, const unsigned char *id, size_t length, SSL_SESSION **session)
{
    lsw_tls *tls = SSL_get_app_data(ssl);
    char text[sizeof tls->key.id] = {0};
    memcpy(text, id, length < sizeof text ? length : 0);
    const lsw_key *key = lsw_key_ring_find(tls->context->ring, text);
    *session = NULL;
    if (key != NULL) {
        tls->key = *key;
        *session = session_of(ssl, key);
    }
    return 1;
}

lsw_tls_context *lsw_tls_context_create(const lsw_key_ring *ring)
{
    lsw_tls_context *context = lsw_alloc(1, sizeof *context);
    SSL_CTX *ssl = SSL_CTX_new(TLS_method());
    BIO_METHOD *buffers = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "buffers");
    require(ssl != NULL && buffers != NULL && SSL_CTX_set_min_proto_version(ssl, TLS1_3_VERSION) &&
            SSL_CTX_set_ciphersuites(ssl, "TLS_AES_128_GCM_SHA256") &&
            SSL_CTX_set_num_tickets(ssl, 0));
    SSL_CTX_set_mode(ssl, SSL_MODE_RELEASE_BUFFERS);
    SSL_CTX_set_session_cache_mode(ssl, SSL_SESS_CACHE_OFF);
    SSL_CTX_clear_options(ssl, SSL_OP_ALLOW_NO_DHE_KEX);
    BIO_meth_set_write_ex(buffers, write_wire);
    BIO_meth_set_read_ex(buffers, read_input);
    BIO_meth_set_ctrl(buffers, control_buffers);
    *context = (lsw_tls_context){ssl, buffers, ring};
    return context;
}

void lsw_tls_context_free(lsw_tls_context *context)
{
    SSL_CTX_free(context->ssl);
    BIO_meth_free(context->buffers);
    free(context);
}

static lsw_tls *create(lsw_tls_context *context, lsw_buffer *wire)
{
    lsw_tls *tls = lsw_alloc(1, sizeof *tls);
    *tls = (lsw_tls){.ssl = SSL_new(context->ssl), .context = context, .wire = wire};
    BIO *bio = BIO_new(context->buffers);
    require(tls->ssl != NULL && bio != NULL && SSL_set_app_data(tls->ssl, tls));
    BIO_set_data(bio, tls);
    BIO_set_init(bio, 1);
    SSL_set_bio(tls->ssl, bio, bio);
    return tls;
}

lsw_tls *lsw_tls_accept(lsw_tls_context *context, lsw_buffer *wire)
{
    lsw_tls *tls = create(context, wire);
    SSL_set_psk_find_session_callback(tls->ssl, find_key);
    SSL_set_accept_state(tls->ssl);
    return tls;
}

lsw_tls *lsw_tls_connect(const lsw_key *key, lsw_buffer *wire)
{
    lsw_tls *tls = create(lsw_tls_context_create(NULL), wire);
    tls->key = *key;
    SSL_set_psk_use_session_callback(tls->ssl, use_key);
    /* By default a server could ignore the key and show any certificate. None is trusted. */
    SSL_set_verify(tls->ssl, SSL_VERIFY_PEER, NULL);
    SSL_connect(tls->ssl);
    return tls;
}

void lsw_tls_free(lsw_tls *tls)
{
    bool owns_context = !SSL_is_server(tls->ssl);
    SSL_free(tls->ssl);
    if (owns_context) {
        lsw_tls_context_free(tls->context);
    }
    OPENSSL_cleanse(tls, sizeof *tls);
    free(tls);
}

static lsw_status refuse_impostor(lsw_error *error)
{
    return lsw_error_set(error, LSW_E_DENIED,
                         "the other side does not hold the farm's key; check the address");
}

/* OpenSSL's own words for a wrong key speak of ciphers and certificates. */
static lsw_status explain_handshake(const lsw_tls *tls, lsw_error *error)
{
    int reason = ERR_GET_REASON(ERR_peek_error());
    ERR_clear_error();
    if (SSL_is_server(tls->ssl)) {
        return lsw_error_set(error, LSW_E_DENIED, "it did not present a key of this farm");
    }
    if (reason == SSL_R_CERTIFICATE_VERIFY_FAILED) {
        return refuse_impostor(error);
    }
    if (reason > SSL_AD_REASON_OFFSET) {
        return lsw_error_set(error, LSW_E_DENIED,
                             "key %s was refused: it is revoked or belongs to another farm",
                             tls->key.id);
    }
    return lsw_error_set(error, LSW_E_UNREACHABLE,
                         "what answers there is not a lightswarm coordinator; check the port");
}

static lsw_status shake_hands(lsw_tls *tls, lsw_error *error)
{
    int result = SSL_do_handshake(tls->ssl);
    if (result != 1) {
        bool waiting = SSL_get_error(tls->ssl, result) == SSL_ERROR_WANT_READ;
        return waiting ? LSW_OK : explain_handshake(tls, error);
    }
    if (!SSL_session_reused(tls->ssl)) {
        return refuse_impostor(error);
    }
    OPENSSL_cleanse(tls->key.secret, sizeof tls->key.secret);
    tls->proved = true;
    return LSW_OK;
}

lsw_status lsw_tls_receive(lsw_tls *tls, lsw_bytes input, lsw_buffer *plain, lsw_error *error)
{
    ERR_clear_error();
    tls->input = input;
    if (!tls->proved) {
        LSW_TRY(shake_hands(tls, error));
    }
    while (tls->proved) {
        size_t room = SSL3_RT_MAX_PLAIN_LENGTH, size = 0;
        int result = SSL_read_ex(tls->ssl, lsw_buffer_extend(plain, room), room, &size);
        plain->size -= room - size;
        if (result != 1) {
            bool waiting = SSL_get_error(tls->ssl, result) == SSL_ERROR_WANT_READ;
            return waiting ? LSW_OK
                           : lsw_error_set(error, LSW_E_UNREACHABLE, "the TLS session broke off");
        }
    }
    return LSW_OK;
}

const lsw_key *lsw_tls_key(const lsw_tls *tls)
{
    return tls->proved ? &tls->key : NULL;
}

void lsw_tls_send(lsw_tls *tls, const void *bytes, size_t size)
{
    /* This fails only in a session that lsw_tls_receive has reported as broken. */
    size_t written = 0;
    SSL_write_ex(tls->ssl, bytes, size, &written);
}
