#include "support.h"

#include "base/clock.h"
#include "smpp-socket/listener.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>
#include <signal.h>
#include <unistd.h>

/* Together these are far more than the output's bound. */
enum {
    MESSAGE_COUNT = 400,
    MESSAGE_SIZE = 60000
};

struct side {
    struct smpp_connection *connection;
    int sent, received, answered;
    struct error reason;
};

static struct side client, server;
static struct smpp_listener *listener;
static struct smpp_tls *offered_tls;
static char pem_path[] = "/tmp/sendium-tls-XXXXXX";
static const struct smpp_link_settings settings = {.window = 1000, .response_timeout = MINUTE};

static void on_request(void *context, const struct smpp_pdu *request)
{
    struct side *side = context;
    side->received += smpp_pdu_user_data(request).size == MESSAGE_SIZE;
    struct smpp_pdu response = smpp_response_to(request, SMPP_ROK);
    smpp_connection_respond(side->connection, &response);
}

static void on_response(void *context, void *tag, const struct smpp_pdu *response)
{
    struct side *side = context;
    side->answered += tag == side && response->status == SMPP_ROK;
}

static void on_ready(void *context)
{
    static const uint8_t text[MESSAGE_SIZE];
    struct smpp_pdu submit = {.command = SMPP_SUBMIT_SM, .short_message = {text, sizeof(text)}};
    struct side *side = context;
    for (; side->sent < MESSAGE_COUNT && smpp_connection_room(side->connection) > 0; side->sent++)
        smpp_connection_request(side->connection, &submit, side);
}

static void on_server_ready(void *context)
{
    if (server.received > 0)
        on_ready(context);
    if (server.answered == MESSAGE_COUNT && server.received == MESSAGE_COUNT)
        smpp_connection_unbind(server.connection, MINUTE);
}

static void on_closed(void *context, const struct error *reason)
{
    struct side *side = context;
    side->reason = *reason;
    smpp_listener_close(listener);
    listener = NULL;
}

static void on_offer(void *context, struct smpp_connection *connection)
{
    static const struct smpp_handlers handlers = {
        .link = {.request = on_request, .response = on_response},
        .ready = on_server_ready,
        .closed = on_closed};
    cr_assert_str_eq(smpp_connection_peer(connection), "127.0.0.1");
    if (context == NULL)
        return;
    server.connection = connection;
    smpp_connection_accept(connection, &settings, &handlers, context);
    if (offered_tls != NULL)
        smpp_connection_secure(connection, offered_tls);
}

static void converse(const char *host, struct smpp_tls *client_tls, struct smpp_tls *server_tls,
                     struct side *accepting)
{
    static const struct smpp_handlers handlers = {
        .link = {.request = on_request, .response = on_response},
        .ready = on_ready,
        .closed = on_closed};
    offered_tls = server_tls;
    signal(SIGPIPE, SIG_IGN);
    uv_loop_t loop;
    struct error error;
    cr_assert_eq(uv_loop_init(&loop), 0);
    listener = smpp_listen(&loop, "127.0.0.1", 0, on_offer, accepting, &error);
    cr_assert_not_null(listener);
    struct smpp_target target = {host, smpp_listener_port(listener), MINUTE, client_tls, NULL};
    client.connection = smpp_connect(&loop, &target, &settings, &handlers, &client);
    uv_run(&loop, UV_RUN_DEFAULT);
    cr_assert_eq(uv_loop_close(&loop), 0);
    smpp_tls_free(client_tls);
    smpp_tls_free(server_tls);
}

static void assert_all_was_exchanged(void)
{
    cr_assert_eq(client.reason.kind, ERROR_NONE, "%s", client.reason.text);
    cr_assert_eq(server.reason.kind, ERROR_NONE, "%s", server.reason.text);
    cr_assert(client.received == MESSAGE_COUNT && client.answered == MESSAGE_COUNT);
    cr_assert(server.received == MESSAGE_COUNT && server.answered == MESSAGE_COUNT);
}

/* Writes a key and its self-signed certificate, which names only 127.0.0.1. */
static struct smpp_tls *server_tls(void)
{
    EVP_PKEY *key = EVP_EC_gen("P-256");
    X509 *certificate = X509_new();
    X509_EXTENSION *name = X509V3_EXT_conf_nid(NULL, NULL, NID_subject_alt_name, "IP:127.0.0.1");
    X509_set_version(certificate, X509_VERSION_3);
    X509_add_ext(certificate, name, -1);
    X509_gmtime_adj(X509_getm_notBefore(certificate), -60);
    X509_gmtime_adj(X509_getm_notAfter(certificate), 3600);
    X509_set_pubkey(certificate, key);
    X509_sign(certificate, key, EVP_sha256());
    FILE *file = fdopen(mkstemp(pem_path), "w");
    cr_assert(PEM_write_X509(file, certificate));
    cr_assert(PEM_write_PrivateKey(file, key, NULL, NULL, 0, NULL, NULL));
    fclose(file);
    X509_EXTENSION_free(name);
    X509_free(certificate);
    EVP_PKEY_free(key);
    return smpp_tls_server(pem_path, pem_path, &server.reason);
}

static void converse_over_tls(const char *host, const char *authorities_path)
{
    struct smpp_tls *tls = server_tls();
    struct smpp_tls *client_tls = smpp_tls_client(true, authorities_path, &client.reason);
    unlink(pem_path);
    cr_assert(tls != NULL && client_tls != NULL);
    converse(host, client_tls, tls, &server);
}

Test(connection, both_sides_can_flood_each_other_and_unbind)
{
    converse("127.0.0.1", NULL, NULL, &server);
    assert_all_was_exchanged();
}

Test(connection, an_offer_that_is_not_taken_is_closed)
{
    converse("127.0.0.1", NULL, NULL, NULL);
    cr_assert(client.reason.kind == ERROR_UNAVAILABLE && client.answered == 0);
}

Test(connection, tls_carries_the_same_traffic)
{
    converse_over_tls("127.0.0.1", pem_path);
    assert_all_was_exchanged();
}

Test(connection, nothing_is_sent_to_a_server_of_an_unknown_authority)
{
    converse_over_tls("127.0.0.1", NULL);
    cr_assert(client.reason.kind == ERROR_DENIED && client.sent == 0, "%s", client.reason.text);
}

Test(connection, nothing_is_sent_to_a_server_of_another_name)
{
    converse_over_tls("localhost", pem_path);
    cr_assert(strstr(client.reason.text, "mismatch") && client.sent == 0, "%s", client.reason.text);
}
