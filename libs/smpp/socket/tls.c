#include "smpp-socket/tls.h"

#include "base/memory.h"
#include "smpp-socket/tls_session.h"

#include <errno.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>

struct smpp_tls {
    SSL_CTX *context;
};

struct tls_session {
    SSL *ssl;
    bool failed;
};

/* Empties OpenSSL's queue of errors, and describes the first, which is the cause. */
static const char *take_reason(void)
{
    unsigned long code = ERR_get_error();
    ERR_clear_error();
    const char *reason =
        ERR_SYSTEM_ERROR(code) ? strerror(ERR_GET_REASON(code)) : ERR_reason_error_string(code);
    return reason ? reason : "no reason given";
}

static struct smpp_tls *create(const SSL_METHOD *method)
{
    struct smpp_tls *tls = NEW(struct smpp_tls);
    tls->context = SSL_CTX_new(method);
    ENSURE(tls->context != NULL);
    SSL_CTX_set_min_proto_version(tls->context, TLS1_2_VERSION);
    SSL_CTX_set_options(tls->context, SSL_OP_NO_RENEGOTIATION);
    return tls;
}

static struct smpp_tls *abandon(struct smpp_tls *tls, const char *what, const char *path,
                                struct error *error)
{
    unsigned long code = ERR_peek_error();
    int cause = ERR_SYSTEM_ERROR(code) ? ERR_GET_REASON(code) : 0;
    bool passing = cause == EMFILE || cause == ENFILE;
    error_set(error, passing ? ERROR_UNAVAILABLE : ERROR_INVALID, "cannot use the TLS %s in %s: %s",
              what, path, take_reason());
    smpp_tls_free(tls);
    return NULL;
}

struct smpp_tls *smpp_tls_server(const char *certificate_path, const char *key_path,
                                 struct error *error)
{
    struct smpp_tls *tls = create(TLS_server_method());
    /* An encrypted key fails with this empty passphrase, where OpenSSL would prompt for one. */
    SSL_CTX_set_default_passwd_cb_userdata(tls->context, (void *)"");
    if (SSL_CTX_use_certificate_chain_file(tls->context, certificate_path) != 1)
        return abandon(tls, "certificate", certificate_path, error);
    if (SSL_CTX_use_PrivateKey_file(tls->context, key_path, SSL_FILETYPE_PEM) != 1 ||
        SSL_CTX_check_private_key(tls->context) != 1)
        return abandon(tls, "key", key_path, error);
    return tls;
}

struct smpp_tls *smpp_tls_client(bool verify, const char *authorities_path, struct error *error)
{
    struct smpp_tls *tls = create(TLS_client_method());
    if (!verify)
        return tls;
    SSL_CTX_set_verify(tls->context, SSL_VERIFY_PEER, NULL);
    int loaded = authorities_path ? SSL_CTX_load_verify_file(tls->context, authorities_path)
                                  : SSL_CTX_set_default_verify_paths(tls->context);
    if (loaded != 1)
        return abandon(tls, "authorities", authorities_path ? authorities_path : "the system",
                       error);
    return tls;
}

void smpp_tls_free(struct smpp_tls *tls)
{
    if (tls != NULL)
        SSL_CTX_free(tls->context);
    free(tls);
}

struct tls_session *tls_session_new(struct smpp_tls *tls, const char *host)
{
    SSL *ssl = SSL_new(tls->context);
    BIO *input = BIO_new(BIO_s_mem());
    BIO *output = BIO_new(BIO_s_mem());
    if (ssl == NULL || input == NULL || output == NULL)
        memory_exhausted();
    SSL_set_bio(ssl, input, output);

    struct tls_session *session = NEW(struct tls_session);
    session->ssl = ssl;
    if (host == NULL) {
        SSL_set_accept_state(ssl);
        return session;
    }
    SSL_set_connect_state(ssl);
    if (X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(ssl), host) != 1)
        session->failed = SSL_set1_host(ssl, host) != 1 || SSL_set_tlsext_host_name(ssl, host) != 1;
    return session;
}

void tls_session_free(struct tls_session *session)
{
    if (session != NULL)
        SSL_free(session->ssl);
    free(session);
}

bool tls_session_is_established(const struct tls_session *session)
{
    return !session->failed && SSL_is_init_finished(session->ssl);
}

bool tls_session_receive(struct tls_session *session, struct bytes records, struct buffer *plain,
                         struct error *error)
{
    if (session->failed)
        return FAIL(error, ERROR_INVALID, "TLS cannot be used with this host name");
    SSL *ssl = session->ssl;
    size_t size;
    ERR_clear_error();
    if (records.size > 0 && !BIO_write_ex(SSL_get_rbio(ssl), records.data, records.size, &size))
        memory_exhausted();
    while (SSL_read_ex(ssl, buffer_reserve(plain, SSL3_RT_MAX_PLAIN_LENGTH),
                       SSL3_RT_MAX_PLAIN_LENGTH, &size))
        plain->size += size;

    int outcome = SSL_get_error(ssl, 0);
    if (outcome == SSL_ERROR_WANT_READ)
        return true;
    if (outcome == SSL_ERROR_ZERO_RETURN)
        return FAIL(error, ERROR_UNAVAILABLE, "the peer closed the connection");

    session->failed = true;
    const char *reason = take_reason();
    long verdict = SSL_get_verify_result(ssl);
    if (SSL_get_verify_mode(ssl) != SSL_VERIFY_NONE && verdict != X509_V_OK)
        return FAIL(error, ERROR_DENIED, "the peer's TLS certificate is not trusted: %s",
                    X509_verify_cert_error_string(verdict));
    return FAIL(error, ERROR_UNAVAILABLE, "TLS failed: %s", reason);
}

void tls_session_send(struct tls_session *session, struct buffer *plain, bool last,
                      struct buffer *records)
{
    size_t size;
    if (tls_session_is_established(session)) {
        if (plain->size > 0 && !SSL_write_ex(session->ssl, plain->data, plain->size, &size))
            session->failed = true;
        else if (last)
            SSL_shutdown(session->ssl);
    }
    buffer_clear(plain);

    BIO *output = SSL_get_wbio(session->ssl);
    size_t due = BIO_ctrl_pending(output);
    if (due > 0 && BIO_read_ex(output, buffer_reserve(records, due), due, &size))
        records->size += size;
}
