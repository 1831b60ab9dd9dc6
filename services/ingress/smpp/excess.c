#include "ingress/smpp/excess.h"

#include "base/collections.h"
#include "ingress/smpp/bind.h"
#include "ingress/smpp/policy.h"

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

void smpp_excess_revoke(struct smpp_instance *instance)
{
    const struct smpp_policy *policy = &instance->policy;
    struct arena arena = {0};
    struct tally *by_peer = NULL, *by_account = NULL;
    uint32_t count = 0;
    for (struct smpp_bind *bind = instance->binds; bind != NULL; bind = bind->next) {
        if (!smpp_bind_is_active(bind) || bind->port == NULL)
            continue;
        struct bytes account = bind->credential.account;
        struct tally *of_account = obtain_tally(&by_account, account, &arena);
        struct tally *of_peer =
            obtain_tally(&by_peer, bytes_of(smpp_connection_peer(bind->connection)), &arena);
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
