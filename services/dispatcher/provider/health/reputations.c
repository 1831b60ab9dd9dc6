#include "health/reputations.h"

#include "base/clock.h"

#define REMEMBERED_FOR (5 * MINUTE)

enum {
    MOST_REPUTATIONS = 16384
};

void reputations_free(struct reputations *reputations)
{
    HASH_RELEASE(reputations->by_key, free);
}

struct reputation *reputations_find(const struct reputations *reputations, uint64_t key)
{
    struct reputation *reputation = NULL;
    HASH_FIND(hh, reputations->by_key, &key, sizeof(key), reputation);
    return reputation;
}

static void forget_quietest(struct reputations *reputations)
{
    struct reputation *quietest = reputations->by_key;
    HASH_DISCARD(reputations->by_key, quietest, free);
}

struct reputation *reputations_obtain(struct reputations *reputations, uint64_t key, int64_t now)
{
    struct reputation *reputation = reputations_find(reputations, key);
    if (reputation != NULL) {
        HASH_DELETE(hh, reputations->by_key, reputation);
    } else {
        if (HASH_COUNT(reputations->by_key) >= MOST_REPUTATIONS)
            forget_quietest(reputations);
        reputation = NEW(struct reputation);
        reputation->key = key;
    }
    reputation->troubled_at = now;
    HASH_ADD(hh, reputations->by_key, key, sizeof(reputation->key), reputation);
    return reputation;
}

void reputations_forget_quiet(struct reputations *reputations, int64_t now)
{
    while (reputations->by_key != NULL && now - reputations->by_key->troubled_at >= REMEMBERED_FOR)
        forget_quietest(reputations);
}
