#include "base/clock.h"
#include "base/log.h"
#include "smpp-transport/bind.h"
#include "smpp/describe.h"

#define FIRST_REDIAL INT64_C(100)
#define LONGEST_REDIAL_AFTER_LOSS SECOND  /* a message may have closed the connection */
#define FIRST_REDIAL_AFTER_REFUSAL SECOND /* providers lock out those who keep guessing */
#define FIRST_RENEWAL INT64_C(200)

/* Dials what is due, and unbinds what is no longer wanted or is to be renewed. */
static void maintain(struct binds *binds);

static uint64_t signature_of(const struct provider_settings *settings)
{
    const char *texts[] = {settings->host,          settings->system_id,
                           settings->password,      settings->system_type,
                           settings->address_range, settings->tls_authorities,
                           settings->local_host};
    const uint32_t numbers[] = {
        settings->port,
        settings->interface_version,
        settings->address_range_ton,
        settings->transceivers,
        settings->transmitters,
        settings->address_range_npi,
        settings->receivers,
        settings->tls_trust_all,
        settings->tls,
        (uint32_t)settings->extra_hosts.count,
    };
    uint64_t hash = bytes_hash(bytes_at(numbers, sizeof(numbers)), 0);
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        hash = bytes_hash(bytes_of(texts[i]), hash);
    EACH(endpoint, settings->extra_hosts)
        hash = bytes_hash(bytes_of(endpoint->host), hash + endpoint->port);
    EACH(endpoint, settings->backup_hosts)
        hash = bytes_hash(bytes_of(endpoint->host), hash + endpoint->port);
    return hash;
}

static void add_host(struct binds *binds, const char *host, uint16_t port, bool backup)
{
    const struct {
        uint32_t command, count;
    } kinds[] = {
        {SMPP_BIND_TRANSCEIVER, binds->settings->transceivers},
        {SMPP_BIND_TRANSMITTER, binds->settings->transmitters},
        {SMPP_BIND_RECEIVER, binds->settings->receivers},
    };
    host = arena_string(&binds->arena, bytes_of(host));
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        for (uint32_t i = 0; i < kinds[kind].count; i++)
            *ARRAY_ADD(&binds->arena, binds->list) =
                (struct bind){binds, host, port, kinds[kind].command, .backup = backup};
}

static void clear_list(struct binds *binds)
{
    arena_free(&binds->arena);
    binds->list.items = NULL;
    binds->list.count = 0;
    smpp_tls_free(binds->tls);
    binds->tls = NULL;
}

static void make_list(struct binds *binds)
{
    clear_list(binds);
    add_host(binds, binds->settings->host, binds->settings->port, false);
    EACH(endpoint, binds->settings->extra_hosts)
        add_host(binds, endpoint->host, endpoint->port, false);
    EACH(endpoint, binds->settings->backup_hosts)
        add_host(binds, endpoint->host, endpoint->port, true);
    binds->signature = signature_of(binds->settings);
    binds->outdated = false;
}

static void free_when_closed(struct binds *binds)
{
    if (binds->open > 0 || !binds->timer_closed)
        return;
    clear_list(binds);
    free(binds);
}

static void on_connected(void *context)
{
    struct bind *bind = context;
    if (bind->leaving)
        return;
    const struct provider_settings *settings = bind->binds->settings;
    struct smpp_pdu request = {
        .command = bind->command,
        .system_id = bytes_of(settings->system_id),
        .password = bytes_of(settings->password),
        .system_type = bytes_of(settings->system_type),
        .interface_version = settings->interface_version,
        .address_range = {bytes_of(settings->address_range), settings->address_range_ton,
                          settings->address_range_npi},
    };
    smpp_connection_request(bind->connection, &request, bind);
}

static void bind_answered(struct bind *bind, const struct smpp_pdu *response)
{
    if (bind->leaving)
        return;
    if (response == NULL || response->status != SMPP_ROK) {
        bind->refusal = response ? response->status : SMPP_ROK;
        smpp_connection_close(bind->connection);
        return;
    }
    bind->bound = true;
    bind->bound_at = clock_monotonic();
    /* Or suspects could close one connection after another before anything else is sent. */
    int64_t head_start = MIN(MAX(bind->redial_wait, FIRST_REDIAL), LONGEST_REDIAL_AFTER_LOSS);
    bind->isolation = (struct isolation){.first_turn_at = bind->bound_at + head_start};
    log_info("provider %s: bound to %s:%u with %s", bind->binds->name, bind->host, bind->port,
             smpp_command_name(bind->command));
}

/*
 * A provider may say this of one recipient too, so the bind gets a moment in which to have
 * something accepted. That moment grows while binding again does not help.
 */
static void question_session(struct bind *bind)
{
    struct binds *binds = bind->binds;
    if (bind->renew_at != 0 || bind->leaving)
        return;
    int64_t longest = MAX(binds->settings->reconnect_interval, FIRST_RENEWAL);
    bind->renew_at = clock_monotonic() +
                     random_backoff(&binds->random, bind->renewals + 1, FIRST_RENEWAL, longest);
    maintain(binds);
}

static enum loss loss_on(const struct bind *bind, bool closed, bool isolated)
{
    if (!closed)
        return LOSS_TIMEOUT;
    if (bind->leaving)
        return LOSS_ABANDONED;
    return isolated ? LOSS_CLOSED_ALONE : LOSS_CLOSED;
}

/* `response` is NULL if none will come. */
static void submit_ended(struct bind *bind, void *tag, const struct smpp_pdu *response)
{
    const struct binds *binds = bind->binds;
    uint32_t parts = bind->in_flight--;
    bool isolated =
        bind->isolation.suspect != NULL && isolation_end(&bind->isolation, tag, clock_monotonic());
    if (response == NULL) {
        bool closed = smpp_connection_has_ended(bind->connection);
        bind->lost_together = closed ? MAX(bind->lost_together, parts) : 0;
        binds->handlers->lost(binds->context, tag, loss_on(bind, closed, isolated),
                              bind->lost_together);
        return;
    }
    if (response->status == SMPP_ROK) {
        bind->has_accepted = true;
        bind->renew_at = bind->renewals = 0;
    } else if (response->status == SMPP_RINVBNDSTS) {
        question_session(bind);
    }
    binds->handlers->answer(binds->context, tag, response);
}

static void on_response(void *context, void *tag, const struct smpp_pdu *response)
{
    struct bind *bind = context;
    if (tag == bind)
        bind_answered(bind, response);
    else if (bind->binds->handlers != NULL)
        submit_ended(bind, tag, response);
}

static void on_lost(void *context, void *tag)
{
    on_response(context, tag, NULL);
}

static void on_request(void *context, const struct smpp_pdu *request)
{
    struct bind *bind = context;
    bool is_delivery = request->command == SMPP_DELIVER_SM || request->command == SMPP_DATA_SM;
    if (is_delivery && bind->binds->handlers != NULL) {
        bind->binds->handlers->delivery(bind->binds->context, bind->serial, request);
        return;
    }
    struct smpp_pdu response =
        smpp_response_to(request, is_delivery ? SMPP_RX_T_APPN : SMPP_RINVCMDID);
    smpp_connection_respond(bind->connection, &response);
}

static void on_trace(void *context, bool sent, struct bytes frame)
{
    const struct bind *bind = context;
    const struct binds *binds = bind->binds;
    if (binds->handlers == NULL ||
        integer_list_contains(binds->settings->unlogged_commands, smpp_frame_command(frame)))
        return;
    struct buffer words = {0};
    smpp_frame_describe(frame, binds->settings->log_bytes, &words);
    log_info("provider %s %s %s:%u: %s", binds->name, sent ? "to" : "from", bind->host, bind->port,
             buffer_string(&words));
    buffer_free(&words);
}

static void on_ready(void *context)
{
    struct binds *binds = ((struct bind *)context)->binds;
    if (binds->handlers != NULL)
        binds->handlers->changed(binds->context);
}

static void plan_redial(struct bind *bind, const char *cause)
{
    struct binds *binds = bind->binds;
    int64_t now = clock_monotonic();
    int64_t wait = 0;
    if (bind->has_accepted)
        bind->failures = 0;
    if (bind->bound && now - bind->bound_at >= MAX(binds->settings->stable_after, FIRST_REDIAL)) {
        bind->failures = 0;
    } else {
        int64_t longest = MAX(binds->settings->reconnect_interval, 1);
        if (bind->lost_together > 0)
            longest = MIN(longest, LONGEST_REDIAL_AFTER_LOSS);
        int64_t first = bind->refusal ? FIRST_REDIAL_AFTER_REFUSAL : FIRST_REDIAL;
        wait = random_backoff(&binds->random, ++bind->failures, MIN(first, longest), longest);
    }
    bind->dial_at = now + wait;
    bind->redial_wait = wait;
    log_warning("provider %s: %s %s:%u: %s; trying again in %lld ms", binds->name,
                bind->bound ? "lost the bind to" : "cannot bind to", bind->host, bind->port, cause,
                (long long)wait);
}

static void on_closed(void *context, const struct error *reason)
{
    struct bind *bind = context;
    struct binds *binds = bind->binds;
    bind->connection = NULL;
    binds->open--;
    if (binds->handlers == NULL) {
        free_when_closed(binds);
        return;
    }

    struct error refusal;
    if (bind->refusal != SMPP_ROK) {
        error_set(&refusal, ERROR_DENIED, "it answered %s (0x%02X), %s",
                  smpp_status_name(bind->refusal), bind->refusal,
                  smpp_status_meaning(bind->refusal));
        reason = &refusal;
    }
    if (!bind->leaving)
        plan_redial(bind, reason->text);
    bind->bound = bind->has_accepted = false;
    bind->renew_at = bind->lost_together = 0;
    maintain(binds);
    binds->handlers->changed(binds->context);
}

static struct smpp_link_settings link_settings(const struct provider_settings *settings)
{
    return (struct smpp_link_settings){
        .window = settings->window,
        .response_timeout = settings->request_timeout,
        .late_timeout = settings->request_timeout,
        /* One that talks and does not read would otherwise keep a bind that carries nothing. */
        .write_timeout = 2 * settings->request_timeout,
        .enquire_interval = settings->enquire_interval,
        .enquire_when_busy = !settings->enquire_when_idle,
        .spare_probes = MAX(settings->enquire_tries, 1U) - 1,
        .traced = settings->log_pdus || settings->log_bytes,
    };
}

static void dial(struct bind *bind)
{
    static const struct smpp_handlers handlers = {
        .link = {.request = on_request,
                 .response = on_response,
                 .lost = on_lost,
                 .trace = on_trace},
        .connected = on_connected,
        .ready = on_ready,
        .closed = on_closed,
    };
    struct binds *binds = bind->binds;
    const struct provider_settings *settings = binds->settings;
    bind->leaving = false;
    bind->refusal = SMPP_ROK;

    if (settings->tls && binds->tls == NULL) {
        struct error error;
        binds->tls = smpp_tls_client(!settings->tls_trust_all, settings->tls_authorities, &error);
        if (binds->tls == NULL) {
            plan_redial(bind, error.text);
            return;
        }
    }
    struct smpp_target target = {bind->host, bind->port, settings->connect_timeout, binds->tls,
                                 settings->local_host};
    struct smpp_link_settings link = link_settings(settings);
    bind->connection = smpp_connect(binds->timer.loop, &target, &link, &handlers, bind);
    bind->serial = ++binds->last_serial;
    binds->open++;
}

static void leave(struct bind *bind)
{
    if (bind->connection == NULL || bind->leaving)
        return;
    bind->leaving = true;
    if (bind->bound)
        smpp_connection_unbind(bind->connection, bind->binds->settings->unbind_timeout);
    else
        smpp_connection_close(bind->connection);
}

static void renew(struct bind *bind)
{
    log_warning("provider %s: %s:%u no longer knows our session; binding again", bind->binds->name,
                bind->host, bind->port);
    bind->renew_at = 0;
    bind->renewals++;
    leave(bind);
}

static void on_timer(uv_timer_t *timer)
{
    maintain(CONTAINER_OF(timer, struct binds, timer));
}

static void maintain(struct binds *binds)
{
    if (binds->outdated && binds->open == 0)
        make_list(binds);

    int64_t now = clock_monotonic();
    int64_t again_at = NEVER;
    EACH(bind, binds->list) {
        if (!binds->wanted || binds->outdated) {
            leave(bind);
            continue;
        }
        if (bind->renew_at != 0 && bind->renew_at <= now)
            renew(bind);
        if (bind->renew_at != 0)
            again_at = MIN(again_at, bind->renew_at);
        if (bind->connection == NULL && bind->dial_at <= now)
            dial(bind);
        if (bind->connection == NULL)
            again_at = MIN(again_at, bind->dial_at);
    }
    if (again_at != NEVER)
        uv_timer_start(&binds->timer, on_timer, (uint64_t)MAX(again_at - now, 1), 0);
}

struct binds *binds_create(uv_loop_t *loop, const char *name,
                           const struct provider_settings *settings,
                           const struct binds_handlers *handlers, void *context)
{
    struct binds *binds = NEW(struct binds);
    uv_timer_init(loop, &binds->timer);
    binds->name = name;
    binds->settings = settings;
    binds->handlers = handlers;
    binds->context = context;
    binds->random = random_seeded_by_kernel();
    make_list(binds);
    return binds;
}

static void on_timer_closed(uv_handle_t *timer)
{
    struct binds *binds = CONTAINER_OF(timer, struct binds, timer);
    binds->timer_closed = true;
    free_when_closed(binds);
}

void binds_free(struct binds *binds)
{
    binds->handlers = NULL;
    EACH(bind, binds->list) {
        bind->leaving = true;
        if (bind->connection != NULL)
            smpp_connection_close(bind->connection);
    }
    uv_close((uv_handle_t *)&binds->timer, on_timer_closed);
}

void binds_want(struct binds *binds, bool wanted)
{
    if (binds->wanted == wanted)
        return;
    binds->wanted = wanted;
    maintain(binds);
}

void binds_reconfigure(struct binds *binds)
{
    if (signature_of(binds->settings) != binds->signature)
        binds->outdated = true;
    struct smpp_link_settings link = link_settings(binds->settings);
    EACH(bind, binds->list)
        if (bind->connection != NULL)
            smpp_connection_configure(bind->connection, &link);
    maintain(binds);
}

void binds_respond(struct binds *binds, uint64_t connection, const struct smpp_pdu *response)
{
    EACH(bind, binds->list)
        if (bind->connection != NULL && bind->serial == connection)
            smpp_connection_respond(bind->connection, response);
}
