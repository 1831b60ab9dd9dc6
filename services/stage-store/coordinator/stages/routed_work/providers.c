#include "routed_work/providers.h"

/*
 * How long a new epoch keeps a provider for its last holder. A live one reconnects within a
 * fraction of this, and a dead one should not hold up its successor for a whole lease.
 */
#define RESERVATION (3 * SECOND)

enum {
    LONGEST_NAME = 255,
};

bool provider_name_is_valid(struct bytes name)
{
    for (size_t i = 0; i < name.size; i++) {
        if (name.data[i] < ' ')
            return false;
    }
    return name.size > 0 && name.size <= LONGEST_NAME;
}

struct provider *provider_find(const struct routed_work *routed_work, struct bytes name)
{
    struct provider *provider;
    HASH_FIND(hh, routed_work->providers, name.size ? (const void *)name.data : "", name.size,
              provider);
    return provider;
}

struct provider *provider_obtain(struct routed_work *routed_work, struct bytes name)
{
    struct provider *provider = provider_find(routed_work, name);
    if (provider == NULL) {
        provider = NEW(struct provider);
        provider->name = bytes_at(bytes_to_string(name), name.size);
        provider->down_since = routed_work->step->now;
        HASH_ADD_KEYPTR(hh, routed_work->providers, provider->name.data, name.size, provider);
        routed_work->version++;
    }
    return provider;
}

void provider_set_binds(struct routed_work *routed_work, struct provider *provider, uint32_t binds)
{
    if (binds == provider->binds)
        return;
    provider->binds = binds;
    provider->down_since = binds > 0 ? 0 : routed_work->step->now;
    routed_work->version++;
}

static struct bytes entry_name(struct routed_work *routed_work, const char *kind,
                               const struct provider *provider)
{
    return bytes_of(
        arena_format(&routed_work->step->arena, "%s\t%.*s", kind, BYTES_ARGUMENTS(provider->name)));
}

void provider_set_paused(struct routed_work *routed_work, struct provider *provider, bool paused)
{
    provider->paused = paused;
    routed_work->version++;
    struct ledger_entry entry = {.name = entry_name(routed_work, LEDGER_PAUSED, provider),
                                 .number = paused};
    ledger_write(routed_work->step, STAGE_PENDING, &entry);
}

struct bytes lease_name(struct routed_work *routed_work, const struct provider *provider)
{
    return entry_name(routed_work, LEDGER_LEASE, provider);
}

bool lease_awaits_holder(const struct provider *provider)
{
    return provider->holder != NULL && provider->session == NULL;
}

bool lease_is_reserved(const struct routed_work *routed_work, const struct provider *provider)
{
    return lease_awaits_holder(provider) &&
           routed_work->step->monotonic - routed_work->began < RESERVATION;
}

bool leases_are_settled(const struct routed_work *routed_work)
{
    for (const struct provider *provider = routed_work->providers; provider != NULL;
         provider = provider->hh.next) {
        if (lease_awaits_holder(provider))
            return false;
    }
    return true;
}
