#include "ingress/smpp/gate.h"

#include "base/collections.h"
#include "base/log.h"
#include "ingress/smpp/bind.h"
#include "net/acceptor.h"

enum {
    MOST_UNBOUND = 1024,
    SHARE_OF_DESCRIPTORS = 4,
};

static bool is_proxied(const struct smpp_port *port)
{
    return port->kind == LISTENER_PROXY ||
           port->instance->policy.settings.listeners[port->kind].proxied;
}

/* Whoever may send a PROXY header may claim any address. */
bool smpp_gate_trusts(const struct smpp_port *port, struct ip_address peer)
{
    struct cidr_list trusted = port->instance->policy.settings.trusted_proxies;
    return !is_proxied(port) || trusted.count == 0 || cidr_list_contains(trusted, peer);
}

static void prepare_transport(struct smpp_port *port, struct smpp_connection *connection)
{
    struct smpp_policy *policy = &port->instance->policy;
    if (is_proxied(port))
        smpp_connection_expect_proxy(connection);
    if (port->kind != LISTENER_TLS)
        return;
    if (policy->settings.tls_reload)
        certificate_refresh(&policy->certificate);
    smpp_connection_secure(connection, policy->certificate.tls);
}

/* Those of an instance's connections that have not bound, from one address or, with NULL, any. */
struct unbound {
    size_t count;
    struct smpp_bind *oldest;
};

static struct unbound find_unbound(const struct smpp_instance *instance, const char *peer)
{
    struct unbound found = {0};
    struct smpp_bind *bind;
    DL_FOREACH(instance->binds, bind) {
        if (bind->command == 0 &&
            (peer == NULL || strcmp(peer, smpp_connection_peer(bind->connection)) == 0) &&
            found.count++ == 0)
            found.oldest = bind;
    }
    return found;
}

/* The address of more than half of the unbound, if there is one: Boyer and Moore's vote. */
static const char *likely_flooder(const struct smpp_instance *instance)
{
    const char *leader = "";
    size_t lead = 0;
    const struct smpp_bind *bind;
    DL_FOREACH(instance->binds, bind) {
        if (bind->command != 0)
            continue;
        const char *peer = smpp_connection_peer(bind->connection);
        if (lead == 0)
            leader = peer;
        lead = strcmp(peer, leader) == 0 ? lead + 1 : lead - 1;
    }
    return leader;
}

static void make_room(struct smpp_instance *instance)
{
    struct unbound all = find_unbound(instance, NULL);
    if (all.count < acceptor_afford(MOST_UNBOUND, SHARE_OF_DESCRIPTORS))
        return;
    struct unbound flood = find_unbound(instance, likely_flooder(instance));
    instance->refused_binds++;
    smpp_bind_drop(flood.count > all.count / 2 ? flood.oldest : all.oldest);
}

void smpp_gate_offer(void *context, struct smpp_connection *connection)
{
    struct smpp_port *port = context;
    const char *peer = smpp_connection_peer(connection);
    struct ip_address address;
    if (!ip_address_parse(bytes_of(peer), &address))
        address = (struct ip_address){0};
    if (!smpp_gate_trusts(port, address)) {
        log_warning("SMPP server %s refused %s, which is not in srv.proxy.trusted",
                    port->instance->policy.name, peer);
        port->instance->refused_binds++;
        return;
    }
    make_room(port->instance);
    smpp_bind_accept(port, connection, address);
    prepare_transport(port, connection);
}
