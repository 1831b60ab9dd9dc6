#include "routed_work/claims.h"

#include "routed_work/queues.h"

struct claim *claims_find(const struct claims *claims, struct claim_key key)
{
    struct claim *claim;
    HASH_FIND_ID(claims->by_key, key, claim);
    return claim;
}

struct claim *claims_find_work(const struct routed_work *routed_work, const struct work *work)
{
    struct provider *provider = provider_find(routed_work, work->lane.destination);
    return claims_find(&routed_work->claims,
                       (struct claim_key){work->id, provider, work->generation});
}

bool claims_hold_work(const struct routed_work *routed_work, const struct work *work)
{
    return claims_find_work(routed_work, work) != NULL;
}

bool claims_dispatcher_holds(const struct routed_work *routed_work, const struct work *work)
{
    const struct claim *claim = claims_find_work(routed_work, work);
    return claim != NULL && claim->holder->provider != NULL;
}

bool claims_hold_lost(const struct routed_work *routed_work, struct message_id id)
{
    if (routed_work->claims.lost == 0)
        return false;
    for (const struct claim *claim = routed_work->claims.by_key; claim; claim = claim->hh.next) {
        if (claim->work.slot_count == 0 && message_id_equal(claim->key.id, id))
            return true;
    }
    return false;
}

struct claim *claims_grant(struct routed_work *routed_work, struct claim_key key,
                           const struct work *work, const struct session *holder)
{
    struct claims *claims = &routed_work->claims;
    struct claim *claim = claims_find(claims, key);
    if (claim == NULL) {
        claim = NEW(struct claim);
        claim->key = key;
        HASH_ADD_ID(claims->by_key, key, claim);
        claims->held++;
        claims->lost++;
    }
    claim->holder = holder;
    if (work != NULL) {
        claims->lost -= claim->work.slot_count == 0;
        /* The queue's names outlive the claim, as the queue is not empty. */
        claim->work = *work;
        claim->work.lane = queue_lane(queue_obtain(routed_work, &work->lane), work->lane.priority);
        claim->work.envelope = (struct bytes){0};
    }
    return claim;
}

void claims_drop(struct claims *claims, struct claim *claim)
{
    if (claim == NULL)
        return;
    claims->held--;
    claims->lost -= claim->work.slot_count == 0;
    HASH_DISCARD(claims->by_key, claim, free);
}

void claims_return(struct routed_work *routed_work, struct claim *claim)
{
    /* Every lane, since work with no record at the claim's start may have been routed here since.
     */
    struct queue *queue;
    DL_FOREACH(claim->key.provider->queues, queue) {
        for (size_t priority = 0; priority < PRIORITY_COUNT; priority++) {
            if (claim->work.slot_count == 0 || priority == claim->work.lane.priority)
                lane_rewind(&queue->lanes[priority]);
        }
    }
    claims_drop(&routed_work->claims, claim);
}

int64_t claims_held_since(const struct routed_work *routed_work)
{
    int64_t since = NEVER;
    for (const struct provider *provider = routed_work->providers; provider;
         provider = provider->hh.next) {
        if (lease_awaits_holder(provider) || provider->holder_vanished)
            return 0;
    }
    for (const struct claim *claim = routed_work->claims.by_key; claim; claim = claim->hh.next) {
        if (claim->holder->provider != NULL)
            since = MIN(since, claim->since);
    }
    return since;
}
