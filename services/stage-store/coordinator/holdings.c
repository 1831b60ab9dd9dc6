#include "coordinator/holdings.h"

void holdings_free(struct holdings *holdings)
{
    HASH_RELEASE(holdings->by_provider, free);
    holdings->total = 0;
}

struct holding *holdings_obtain(struct holdings *holdings, struct bytes provider)
{
    struct holding *holding;
    if (provider.data == NULL)
        provider = BYTES("");
    HASH_FIND(hh, holdings->by_provider, provider.data, provider.size, holding);
    if (holding == NULL) {
        holding = memory_allocate(1, sizeof(*holding) + provider.size + 1);
        memcpy(holding->provider, provider.data, provider.size);
        HASH_ADD_KEYPTR(hh, holdings->by_provider, holding->provider, provider.size, holding);
    }
    return holding;
}

void holdings_add(struct holdings *holdings, struct holding *holding, int64_t amount)
{
    amount = MAX(amount, -holding->amount);
    holding->amount += amount;
    holdings->total += amount;
}

struct holding *holdings_largest(const struct holdings *holdings)
{
    struct holding *largest = holdings->by_provider;
    for (struct holding *holding = largest; holding != NULL; holding = holding->hh.next) {
        if (holding->amount > largest->amount)
            largest = holding;
    }
    return largest;
}
