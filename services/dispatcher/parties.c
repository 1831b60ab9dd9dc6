#include "dispatcher/parties.h"

#include "base/clock.h"

#define REMEMBERED_FOR (5 * MINUTE)

enum {
    MOST_PARTIES = 16384
};

void parties_free(struct parties *parties)
{
    HASH_RELEASE(parties->by_key, free);
}

struct party *parties_find(const struct parties *parties, uint64_t key)
{
    struct party *party = NULL;
    HASH_FIND(hh, parties->by_key, &key, sizeof(key), party);
    return party;
}

static void forget_quietest(struct parties *parties)
{
    struct party *quietest = parties->by_key;
    HASH_DISCARD(parties->by_key, quietest, free);
}

struct party *parties_obtain(struct parties *parties, uint64_t key, int64_t now)
{
    struct party *party = parties_find(parties, key);
    if (party != NULL) {
        HASH_DELETE(hh, parties->by_key, party);
    } else {
        if (HASH_COUNT(parties->by_key) >= MOST_PARTIES)
            forget_quietest(parties);
        party = NEW(struct party);
        party->key = key;
    }
    party->troubled_at = now;
    HASH_ADD(hh, parties->by_key, key, sizeof(party->key), party);
    return party;
}

void parties_forget_quiet(struct parties *parties, int64_t now)
{
    while (parties->by_key != NULL && now - parties->by_key->troubled_at >= REMEMBERED_FOR)
        forget_quietest(parties);
}
