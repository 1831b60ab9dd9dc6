#include "ingress/smpp/gate.h"

#include "base/collections.h"
#include "base/log.h"
#include "ingress/smpp/bind.h"
#include "net/acceptor.h"

enum {
    MOST_UNBOUND = 1024,
    SHARE_OF_DESCRIPTORS = 4,
};

static void prepare_transport(struct smpp_port *port, struct smpp_connection *connection)
{
    struct smpp_policy *policy = &port->instance->policy;
    if (smpp_policy_is_proxied(policy, port->kind))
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
            (peer == NULL || strcmp(peer, smpp_connection_peer(bind->client.connection)) == 0) &&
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
        const char *peer = smpp_connection_peer(bind->client.connection);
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
    if (!smpp_policy_trusts(&port->instance->policy, port->kind, address)) {
        log_warning("SMPP server %s refused %s, which is not in srv.proxy.trusted",
                    port->instance->policy.name, peer);
        port->instance->refused_binds++;
        return;
    }
    make_room(port->instance);
    smpp_bind_accept(port, connection, address);
    prepare_transport(port, connection);
}

/* The binds that stay, of one address or one account. */
struct tally {
    uint32_t count;
    UT_hash_handle hh;
};

static struct tally *obtain_tally(struct tally **tallies, struct bytes name, struct arena *arena)
{
    struct tally *tally;
    HASH_FIND(hh, *tallies, name.data, (unsigned)name.size, tally);
    if (tally == NULL) {
        tally = ARENA_NEW(arena, struct tally, 1);
        HASH_ADD_KEYPTR(hh, *tallies, name.data, (unsigned)name.size, tally);
    }
    return tally;
}

static bool is_reached(uint32_t limit, uint32_t count)
{
    return limit != 0 && count >= limit;
}

void smpp_gate_revoke_excess(struct smpp_instance *instance)
{
    const struct smpp_policy *policy = &instance->policy;
    struct arena arena = {0};
    struct tally *by_peer = NULL, *by_account = NULL;
    uint32_t count = 0;
    for (struct smpp_bind *bind = instance->binds; bind != NULL; bind = bind->next) {
        if (!smpp_bind_is_active(bind) || bind->port == NULL)
            continue;
        struct bytes account = bind->client.credential.account;
        struct tally *of_account = obtain_tally(&by_account, account, &arena);
        struct tally *of_peer =
            obtain_tally(&by_peer, bytes_of(smpp_connection_peer(bind->client.connection)), &arena);
        if (is_reached(smpp_policy_account(policy, account)->most_connections, of_account->count)) {
            smpp_bind_revoke(bind, "it is over maxConnectionsPerUser");
        } else if (is_reached(policy->settings.most_connections_per_ip, of_peer->count)) {
            smpp_bind_revoke(bind, "it is over srv.maxConnectionsPerIP");
        } else if (is_reached(policy->settings.most_connections, count)) {
            smpp_bind_revoke(bind, "it is over srv.maxConnections");
        } else {
            of_account->count++;
            of_peer->count++;
            count++;
        }
    }
    HASH_CLEAR(hh, by_peer);
    HASH_CLEAR(hh, by_account);
    arena_free(&arena);
}
