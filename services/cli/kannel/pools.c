/*
 * Kannel gives a message to the least loaded of the providers that share it, and a pool draws by
 * weight. An even draw would queue half the traffic behind the slower of two providers, so where
 * their throughputs differ, those are the weights.
 */
#include "kannel/parts.h"

enum {
    FASTEST_WEIGHT = 100,
};

struct rates {
    double fastest;
    bool differ; /* for an instance */
    bool all_limited;
};

static struct rates compare_rates(const struct draft *draft, const char *roles)
{
    struct rates rates = {.all_limited = true};
    const struct provider *first = NULL;
    EACH(provider, draft->providers) {
        if (*roles++ != ROLE_MEMBER)
            continue;
        first = first ? first : provider;
        rates.fastest = MAX(rates.fastest, provider->rate * (double)provider->instances);
        rates.differ = rates.differ || provider->rate != first->rate;
        rates.all_limited = rates.all_limited && provider->rate > 0;
    }
    return rates;
}

static int64_t weigh(struct draft *draft, const struct provider *provider, struct rates rates)
{
    if (!rates.differ)
        return provider->instances;
    struct kannel_setting *throughput = setting_take(provider->group, "throughput");
    if (rates.all_limited) {
        setting_remark(draft->conf, throughput, FATE_CHANGED,
                       "it is also the link's weight in a pool, where Kannel shares by load");
        double share = provider->rate * (double)provider->instances / rates.fastest;
        return (int64_t)MAX(share * FASTEST_WEIGHT + 0.5, 1);
    }
    if (provider->rate > 0)
        setting_remark(draft->conf, throughput, FATE_CHANGED,
                       "a pool gives this link as much as one without a throughput, where Kannel "
                       "shares by load; set weights in the pool's members");
    return provider->instances;
}

static const char *add_pool(struct draft *draft, const char *roles)
{
    struct rates rates = compare_rates(draft, roles);
    struct buffer members = {0}, fallback = {0};
    EACH(provider, draft->providers) {
        char role = *roles++;
        if (role == ROLE_NONE)
            continue;
        struct buffer *list = role == ROLE_MEMBER ? &members : &fallback;
        buffer_format(list, "%s%s", list->size > 0 ? "," : "", provider->name);
        int64_t weight = role == ROLE_MEMBER ? weigh(draft, provider, rates) : 1;
        if (weight > 1)
            buffer_format(list, ":%d", (int)weight);
    }
    const char *name = draft_instance(draft, "pool", "pool", true);
    draft_set(draft, name, "members", buffer_string(&members));
    if (fallback.size > 0)
        draft_set(draft, name, "fallback", buffer_string(&fallback));
    buffer_free(&members);
    buffer_free(&fallback);
    return name;
}

const char *pools_target(struct draft *draft, const char *roles)
{
    const char *target = NULL;
    size_t usable = 0;
    for (size_t i = 0; i < draft->providers.count; i++) {
        if (roles[i] != ROLE_NONE) {
            target = draft->providers.items[i].name;
            usable++;
        }
    }
    if (usable <= 1)
        return target;
    target = dictionary_find(draft->pools, roles);
    if (target == NULL) {
        target = add_pool(draft, roles);
        dictionary_add(&draft->pools, arena_string(draft->arena, bytes_of(roles)), target);
    }
    return target;
}
