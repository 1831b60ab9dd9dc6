#include "ingress/smpp/bind.h"

#include "base/collections.h"
#include "base/log.h"
#include "smpp/describe.h"
#include "smpp/tlv.h"

#include <openssl/crypto.h>

enum {
    UNBIND_TIMEOUT = 6000, /* for what is outstanding: longer than an admission can take */
    MOST_RECEIVED_UNBOUND = 16 * 1024, /* ample for a PROXY header, a TLS handshake and a bind */
    MOST_OWED = 256 * 1024, /* so that no client takes all the room of what waits for the store */
    /* Sendium's own, in the range that SMPP leaves to vendors. */
    STATUS_TOO_MANY_FOR_ADDRESS = 0x40D,
    STATUS_TOO_MANY_FOR_ACCOUNT = 0x40E,
};

struct verdict {
    uint32_t status;
    const char *reason;
};

static const struct verdict authentication_verdicts[] = {
    [AUTHENTICATION_OK] = {SMPP_ROK, NULL},
    [AUTHENTICATION_UNKNOWN_LOGIN] = {SMPP_RINVSYSID, "the system_id is unknown"},
    [AUTHENTICATION_WRONG_PASSWORD] = {SMPP_RINVPASWD, "the password is wrong"},
    [AUTHENTICATION_ADDRESS_REFUSED] = {SMPP_RBINDFAIL, "the address is not in allowedIps"},
    [AUTHENTICATION_UNVERIFIED] = {SMPP_RSYSERR, "too many passwords wait to be checked"},
};

bool smpp_bind_is_active(const struct smpp_bind *bind)
{
    return bind->command != 0 && !bind->revoked;
}

/* Whether `limit` clients are bound already: from `peer` and of `account`, where those are set. */
static bool is_full(const struct smpp_instance *instance, uint32_t limit, const char *peer,
                    struct bytes account)
{
    if (limit == 0)
        return false;
    uint32_t count = 0;
    const struct smpp_bind *bind;
    DL_FOREACH(instance->binds, bind) {
        count +=
            smpp_bind_is_active(bind) &&
            (peer == NULL || strcmp(peer, smpp_connection_peer(bind->client.connection)) == 0) &&
            (account.data == NULL || bytes_equal(account, bind->client.credential.account));
    }
    return count >= limit;
}

static struct verdict judge_room(const struct smpp_bind *bind)
{
    const struct smpp_instance *instance = bind->client.instance;
    const struct server_settings *settings = &instance->policy.settings;
    const struct bytes anyone = {0};
    if (is_full(instance, settings->most_connections, NULL, anyone))
        return (struct verdict){SMPP_RBINDFAIL, "srv.maxConnections is reached"};
    if (is_full(instance, settings->most_connections_per_ip,
                smpp_connection_peer(bind->client.connection), anyone))
        return (struct verdict){STATUS_TOO_MANY_FOR_ADDRESS, "srv.maxConnectionsPerIP is reached"};
    return (struct verdict){SMPP_ROK, NULL};
}

static struct verdict judge(const struct smpp_bind *bind, enum authentication authentication,
                            const struct credential *credential)
{
    struct verdict verdict = judge_room(bind);
    if (verdict.status == SMPP_ROK)
        verdict = authentication_verdicts[authentication];
    if (verdict.status != SMPP_ROK)
        return verdict;
    uint32_t limit =
        smpp_policy_account(&bind->client.instance->policy, credential->account)->most_connections;
    if (is_full(bind->client.instance, limit, NULL, credential->account))
        return (struct verdict){STATUS_TOO_MANY_FOR_ACCOUNT, "maxConnectionsPerUser is reached"};
    return verdict;
}

static struct smpp_link_settings link_settings(const struct smpp_bind *bind)
{
    const struct smpp_policy *policy = &bind->client.instance->policy;
    const struct account_settings *account =
        smpp_policy_account(policy, bind->client.credential.account);
    return (struct smpp_link_settings){
        .window = account->window,
        .response_timeout = account->response_timeout,
        .write_timeout = account->write_timeout,
        .enquire_interval = policy->settings.inactivity_timeout,
        .most_received = bind->command == 0 ? MOST_RECEIVED_UNBOUND : 0,
        .most_owed = MOST_OWED,
        .traced = policy->settings.log_pdus || policy->settings.log_bytes,
    };
}

static void apply_policy(struct smpp_bind *bind)
{
    const struct smpp_policy *policy = &bind->client.instance->policy;
    struct smpp_link_settings link = link_settings(bind);
    smpp_connection_configure(bind->client.connection, &link);
    bind->submitter.most_rate =
        smpp_policy_account(policy, bind->client.credential.account)->most_rate;
}

/* The lists are left out: they have been checked, and would not outlive their file. */
static void adopt_credential(struct smpp_bind *bind, const struct credential *credential)
{
    arena_reset(&bind->names);
    bind->client.credential = *credential;
    bind->client.credential.login = arena_copy(&bind->names, credential->login);
    bind->client.credential.account = arena_copy(&bind->names, credential->account);
    bind->client.credential.accounts = (struct string_list){0};
    bind->client.credential.allowed_ips = (struct cidr_list){0};
}

static void respond(struct smpp_bind *bind, const struct smpp_pdu *request, uint32_t status)
{
    struct smpp_pdu response = smpp_response_to(request, status);
    smpp_connection_respond(bind->client.connection, &response);
}

static void welcome(struct smpp_bind *bind, const struct smpp_pdu *request)
{
    struct buffer tlvs = {0};
    if (bind->client.takes_tlvs)
        smpp_tlv_append_u8(&tlvs, SMPP_TAG_SC_INTERFACE_VERSION, SMPP_VERSION);
    struct smpp_pdu response = smpp_response_to(request, SMPP_ROK);
    response.system_id = bytes_of(bind->client.instance->policy.settings.system_id);
    response.tlvs = buffer_bytes(&tlvs);
    smpp_connection_respond(bind->client.connection, &response);
    buffer_free(&tlvs);
}

static void on_authenticated(void *context, enum authentication authentication,
                             const struct credential *credential)
{
    struct smpp_bind *bind = context;
    const struct smpp_pdu *request = &bind->request;
    const char *name = bind->client.instance->policy.name;
    const char *peer = smpp_connection_peer(bind->client.connection);
    struct verdict verdict = judge(bind, authentication, credential);
    if (verdict.status != SMPP_ROK) {
        /* Not the system_id: people do put their password there. */
        log_warning("SMPP server %s refused a bind from %s: %s", name, peer, verdict.reason);
        bind->client.instance->refused_binds++;
        respond(bind, request, verdict.status);
        smpp_connection_close(bind->client.connection);
        return;
    }

    uv_timer_stop(&bind->bind_timer);
    bind->command = request->command;
    adopt_credential(bind, credential);
    apply_policy(bind);
    welcome(bind, request);
    log_info("SMPP server %s: %s by %.*s from %s", name, smpp_command_name(request->command),
             BYTES_ARGUMENTS(bind->client.credential.login), peer);
    if (request->command != SMPP_BIND_TRANSMITTER)
        smpp_outbox_join(&bind->shared->outboxes, &bind->receiver);
}

/* The client's address, in `storage`, or NULL if it is not known. */
static const struct sockaddr *address_of(const struct smpp_bind *bind,
                                         struct sockaddr_storage *storage)
{
    const char *peer = smpp_connection_peer(bind->client.connection);
    bool known = uv_ip4_addr(peer, 0, (struct sockaddr_in *)storage) == 0 ||
                 uv_ip6_addr(peer, 0, (struct sockaddr_in6 *)storage) == 0;
    return known ? (struct sockaddr *)storage : NULL;
}

static void handle_bind(struct smpp_bind *bind, const struct smpp_pdu *request)
{
    if (bind->request.command != 0) {
        respond(bind, request, SMPP_RALYBND);
        return;
    }
    bind->request = (struct smpp_pdu){.command = request->command, .sequence = request->sequence};
    bind->client.takes_tlvs = request->interface_version >= SMPP_VERSION;
    bind->system_id = bytes_at(bytes_to_string(request->system_id), request->system_id.size);
    bind->password = bytes_at(bytes_to_string(request->password), request->password.size);

    struct sockaddr_storage address;
    struct login_attempt attempt = {
        .type = CREDENTIAL_SMPP,
        .name = request->system_id,
        .password = request->password,
        .peer = address_of(bind, &address),
        .done = on_authenticated,
        .context = bind,
    };
    authenticator_check(bind->shared->authenticator, &attempt);
}

static void on_request(void *context, const struct smpp_pdu *request)
{
    struct smpp_bind *bind = context;
    bool submits = request->command == SMPP_SUBMIT_SM || request->command == SMPP_DATA_SM;
    bool looks_up = request->command == SMPP_QUERY_SM || request->command == SMPP_CANCEL_SM;
    if (bind->client.instance == NULL) {
        respond(bind, request, SMPP_RSYSERR);
    } else if (smpp_command_is_bind(request->command)) {
        handle_bind(bind, request);
    } else if (!submits && !looks_up) {
        struct smpp_pdu nack = {
            .command = SMPP_GENERIC_NACK, .status = SMPP_RINVCMDID, .sequence = request->sequence};
        smpp_connection_respond(bind->client.connection, &nack);
    } else if (!smpp_bind_is_active(bind) || bind->command == SMPP_BIND_RECEIVER) {
        bind->client.instance->refused_submissions += submits;
        respond(bind, request, SMPP_RINVBNDSTS);
    } else if (submits) {
        smpp_submit(&bind->submitter, request);
    } else {
        smpp_lookup(&bind->lookups, request);
    }
}

static void on_response(void *context, void *tag, const struct smpp_pdu *response)
{
    const struct smpp_bind *bind = context;
    smpp_outbox_settle(&bind->receiver, tag, response->status == SMPP_ROK);
}

static void on_lost(void *context, void *tag)
{
    const struct smpp_bind *bind = context;
    smpp_outbox_settle(&bind->receiver, tag, false);
}

/* For log.pdus and log.bytes. */
static void on_trace(void *context, bool sent, struct bytes frame)
{
    const struct smpp_bind *bind = context;
    if (bind->client.instance == NULL)
        return;
    const struct smpp_policy *policy = &bind->client.instance->policy;
    if (integer_list_contains(policy->settings.unlogged_commands, smpp_frame_command(frame)))
        return;
    struct buffer words = {0};
    smpp_frame_describe(frame, policy->settings.log_bytes, &words);
    log_info("SMPP server %s %s %s: %s", policy->name, sent ? "to" : "from",
             smpp_connection_peer(bind->client.connection), buffer_string(&words));
    buffer_free(&words);
}

static void on_ready(void *context)
{
    struct smpp_bind *bind = context;
    smpp_outbox_ask(&bind->receiver);
}

static void leave_server(struct smpp_bind *bind)
{
    authenticator_forget(bind->shared->authenticator, bind);
    smpp_lookup_forget(&bind->lookups);
    admission_forget(bind->shared->admission, &bind->client);
    smpp_outbox_leave(&bind->receiver);
    DL_DELETE(bind->client.instance->binds, bind);
    bind->client.instance = NULL;
    uv_timer_stop(&bind->bind_timer);
}

static void on_timer_closed(uv_handle_t *timer)
{
    struct smpp_bind *bind = timer->data;
    OPENSSL_cleanse((void *)bind->password.data, bind->password.size);
    free((void *)bind->password.data);
    free((void *)bind->system_id.data);
    arena_free(&bind->names);
    free(bind);
}

static void on_closed(void *context, const struct error *reason)
{
    struct smpp_bind *bind = context;
    if (bind->client.instance != NULL) {
        if (bind->command != 0)
            log_info("SMPP server %s: the bind of %.*s ended: %s",
                     bind->client.instance->policy.name,
                     BYTES_ARGUMENTS(bind->client.credential.login), reason->text);
        else if (reason->kind != ERROR_NONE)
            /* Health checks connect and leave all day. */
            log_write(reason->kind == ERROR_INVALID ? LOG_LEVEL_WARNING : LOG_LEVEL_DEBUG,
                      "SMPP server %s: the connection from %s ended before its bind: %s",
                      bind->client.instance->policy.name,
                      smpp_connection_peer(bind->client.connection), reason->text);
        leave_server(bind);
        bind->shared->ended(bind->shared->context);
    }
    uv_close((uv_handle_t *)&bind->bind_timer, on_timer_closed);
}

static void on_bind_timeout(uv_timer_t *timer)
{
    struct smpp_bind *bind = timer->data;
    log_debug("SMPP server %s: %s did not bind in time", bind->client.instance->policy.name,
              smpp_connection_peer(bind->client.connection));
    smpp_connection_close(bind->client.connection);
}

static const struct smpp_handlers handlers = {
    .link = {.request = on_request, .response = on_response, .lost = on_lost, .trace = on_trace},
    .ready = on_ready,
    .closed = on_closed,
};

void smpp_bind_accept(struct smpp_port *port, struct smpp_connection *connection,
                      struct ip_address socket_peer)
{
    struct smpp_instance *instance = port->instance;
    struct smpp_bind *bind = NEW(struct smpp_bind);
    struct smpp_bind_context *shared = port->shared;
    struct smpp_client *client = &bind->client;
    *bind = (struct smpp_bind){
        .shared = shared,
        .client = {.instance = instance, .connection = connection},
        .port = port,
        .socket_peer = socket_peer,
        .submitter = {.client = client,
                      .admission = shared->admission,
                      .scratch = &shared->scratch},
        .lookups = {.client = client, .store = shared->store, .logins = shared->logins},
        .receiver = {.client = client},
    };
    DL_APPEND(instance->binds, bind);
    uv_timer_init(shared->loop, &bind->bind_timer);
    bind->bind_timer.data = bind;
    int64_t timeout = instance->policy.settings.bind_timeout;
    if (timeout > 0)
        uv_timer_start(&bind->bind_timer, on_bind_timeout, (uint64_t)timeout, 0);
    struct smpp_link_settings link = link_settings(bind);
    smpp_connection_accept(connection, &link, &handlers, bind);
}

void smpp_bind_revoke(struct smpp_bind *bind, const char *reason)
{
    bind->revoked = true;
    if (bind->command != 0)
        log_warning("SMPP server %s unbinds %.*s from %s: %s", bind->client.instance->policy.name,
                    BYTES_ARGUMENTS(bind->client.credential.login),
                    smpp_connection_peer(bind->client.connection), reason);
    authenticator_forget(bind->shared->authenticator, bind);
    smpp_bind_end(bind);
}

/* A hash that has changed cannot be checked without a wait, and counts as another password. */
static void authenticate_again(struct smpp_bind *bind)
{
    static const char *const changes[] = {
        [AUTHENTICATION_UNKNOWN_LOGIN] = "the login has been removed",
        [AUTHENTICATION_WRONG_PASSWORD] = "the password has changed",
        [AUTHENTICATION_ADDRESS_REFUSED] = "the address is no longer in allowedIps",
        [AUTHENTICATION_UNVERIFIED] = "the password's hash has changed",
    };
    struct sockaddr_storage address;
    const struct credential *credential;
    enum authentication result =
        credentials_authenticate(bind->shared->credentials, CREDENTIAL_SMPP, bind->system_id,
                                 bind->password, address_of(bind, &address), &credential);
    if (result == AUTHENTICATION_OK)
        adopt_credential(bind, credential);
    else
        smpp_bind_revoke(bind, changes[result]);
}

/* A bind whose password is still being hashed is judged by the new credentials when that ends. */
void smpp_bind_refresh(struct smpp_bind *bind)
{
    const struct smpp_port *port = bind->port;
    if (!bind->revoked && port != NULL &&
        !smpp_policy_trusts(&port->instance->policy, port->kind, bind->socket_peer))
        smpp_bind_revoke(bind, "its proxy is no longer in srv.proxy.trusted");
    if (smpp_bind_is_active(bind))
        authenticate_again(bind);
    apply_policy(bind);
    on_ready(bind);
}

void smpp_bind_end(struct smpp_bind *bind)
{
    if (bind->command != 0)
        smpp_connection_unbind(bind->client.connection, UNBIND_TIMEOUT);
    else
        smpp_connection_close(bind->client.connection);
}

void smpp_bind_drop(struct smpp_bind *bind)
{
    leave_server(bind);
    smpp_connection_close(bind->client.connection);
}
