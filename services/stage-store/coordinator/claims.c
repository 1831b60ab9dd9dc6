#include "coordinator/begun.h"
#include "coordinator/completion.h"
#include "coordinator/doubts.h"
#include "coordinator/state.h"

void claims_free(struct claims *claims)
{
    HASH_RELEASE(claims->by_key, free);
    claims->held = claims->lost = 0;
}

struct claim *claims_find(const struct claims *claims, struct claim_key key)
{
    struct claim *claim;
    HASH_FIND_ID(claims->by_key, key, claim);
    return claim;
}

struct claim *claims_find_work(const struct coordinator *coordinator, const struct work *work)
{
    struct link *link = link_find(&coordinator->links, work->lane.destination);
    return claims_find(&coordinator->claims, (struct claim_key){work->id, link, work->generation});
}

bool claims_hold_work(const struct coordinator *coordinator, const struct work *work)
{
    return claims_find_work(coordinator, work) != NULL;
}

bool claims_dispatcher_holds(const struct coordinator *coordinator, const struct work *work)
{
    const struct claim *claim = claims_find_work(coordinator, work);
    return claim != NULL && claim->holder->link != NULL;
}

bool claims_hold_lost(const struct coordinator *coordinator, struct message_id id)
{
    if (coordinator->claims.lost == 0)
        return false;
    for (const struct claim *claim = coordinator->claims.by_key; claim; claim = claim->hh.next) {
        if (claim->work.slot_count == 0 && message_id_equal(claim->key.id, id))
            return true;
    }
    return false;
}

struct claim *claims_grant(struct coordinator *coordinator, struct claim_key key,
                           const struct work *work, const struct session *holder)
{
    struct claims *claims = &coordinator->claims;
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
        claim->work.lane = queue_lane(queue_obtain(coordinator, &work->lane), work->lane.priority);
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

void claims_return(struct coordinator *coordinator, struct claim *claim)
{
    /* Every lane, since work with no record at the claim's start may have been routed here since.
     */
    struct queue *queue;
    DL_FOREACH(claim->key.link->queues, queue) {
        for (size_t priority = 0; priority < PRIORITY_COUNT; priority++) {
            if (claim->work.slot_count == 0 || priority == claim->work.lane.priority)
                lane_rewind(&queue->lanes[priority]);
        }
    }
    claims_drop(&coordinator->claims, claim);
}

void claims_return_all(struct coordinator *coordinator, const struct session *holder)
{
    ARRAY(struct claim_key) doubted = {0};
    struct message_ids ids = {0};
    struct claim *claim, *next;
    HASH_ITER(hh, coordinator->claims.by_key, claim, next) {
        if (claim->holder != holder)
            continue;
        if (holder->link != NULL) {
            *ARRAY_ADD(&coordinator->arena, doubted) = claim->key;
            *ARRAY_ADD(&coordinator->arena, ids) = claim->key.id;
        }
        claims_return(coordinator, claim);
    }
    if (doubted.count > 0)
        holder->link->holder_vanished = true;
    sources_load(coordinator, ids);
    records_load(coordinator, ids);
    EACH(key, doubted) {
        doubts_record(coordinator, key->id,
                      record_find_work(records_find(coordinator, key->id), key->link->provider,
                                       (uint32_t)key->generation));
    }
}

static bool envelope_is_sound(struct bytes encoded)
{
    struct envelope envelope;
    struct error error;
    return envelope_decode(encoded, &envelope, &error);
}

static void take(struct coordinator *coordinator, struct queue *queue, const struct work *work,
                 struct taking *taking)
{
    const struct source *source = sources_find(coordinator, work->id);
    if (source == NULL) {
        completion_drop_orphan(coordinator, work->id);
        return;
    }
    if (work->envelope.size > 0 && !envelope_is_sound(work->envelope)) {
        completion_quarantine_work(coordinator, work);
        return;
    }
    if (begun_has_ended(coordinator, work)) {
        completion_fail_work(coordinator, work, BYTES("a part that was sent has failed"));
        return;
    }

    struct claim_key key = {work->id, queue->link, work->generation};
    claims_grant(coordinator, key, work, taking->holder)->since = coordinator->now;
    struct taken *taken = ARRAY_ADD(&coordinator->arena, taking->taken);
    *taken = (struct taken){
        .work = *work,
        .envelope = work->envelope.size > 0 ? work->envelope : source->message.envelope,
        .expires_at = source->message.expires_at,
        .in_doubt = doubts_concern(coordinator, work->id, work),
    };
    taking->bytes += taken->envelope.size;
}

static void take_page(struct coordinator *coordinator, struct queue *queue, uint8_t priority,
                      struct taking *taking)
{
    struct lane *lane = &queue->lanes[priority];
    struct work_lane name = queue_lane(queue, priority);

    /* After a rewind the claimed work comes first, so a page of only `limit` could crawl. */
    size_t limit = lane->cursor.due == 0
                       ? PAGE_SIZE
                       : MIN(MAX(taking->limit - taking->taken.count, 16), PAGE_SIZE);
    struct works page = {0};
    STORE(&coordinator->storage, routed_work, list, &name, lane->cursor, limit, &coordinator->arena,
          &page);

    struct message_ids wanted = {0}, with_past = {0};
    EACH(work, page) {
        if (work->due > coordinator->turn || taking->taken.count + wanted.count == taking->limit)
            break;
        if (claims_hold_work(coordinator, work))
            continue;
        *ARRAY_ADD(&coordinator->arena, wanted) = work->id;
        if (begun_is_possible(coordinator, work))
            *ARRAY_ADD(&coordinator->arena, with_past) = work->id;
    }
    sources_load(coordinator, wanted);
    statuses_load(coordinator, with_past);
    doubts_load(coordinator, with_past);

    size_t loaded = wanted.count;
    EACH(work, page) {
        bool claimed = claims_hold_work(coordinator, work);
        if (!claimed && work->due <= coordinator->turn &&
            (loaded-- == 0 || taking_is_full(taking, MOST_RESPONSE_BYTES)))
            return;
        if (!lane_pass(lane, (struct position){work->due, work->id, work->slot}, coordinator->turn))
            return;
        if (!claimed)
            take(coordinator, queue, work, taking);
    }
    lane_listed(lane, page.count, limit);
}

void claims_take(struct coordinator *coordinator, struct queue *queue, uint8_t priority,
                 struct taking *taking)
{
    while (queue->depths[priority].value > 0 &&
           lane_is_due(&queue->lanes[priority], coordinator->turn) &&
           !taking_is_full(taking, MOST_RESPONSE_BYTES))
        take_page(coordinator, queue, priority, taking);
}
