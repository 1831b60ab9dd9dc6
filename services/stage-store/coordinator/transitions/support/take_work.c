#include "transitions/support/take_work.h"

#include "pending/in_doubt_notes.h"
#include "receipts/statuses.h"
#include "routed_work/claims.h"
#include "transitions/support/begun.h"
#include "transitions/support/finish.h"

static bool envelope_is_sound(struct bytes encoded)
{
    struct envelope envelope;
    struct error error;
    return envelope_decode(encoded, &envelope, &error);
}

static void take(struct stages *stages, struct queue *queue, const struct work *work,
                 struct taking *taking)
{
    const struct loaded_message *message = pending_find(&stages->pending, work->id);
    if (message == NULL) {
        finish_orphan(stages, work->id);
        return;
    }
    if (work->envelope.size > 0 && !envelope_is_sound(work->envelope)) {
        finish_damaged_work(stages, work);
        return;
    }
    if (begun_has_ended(stages, work)) {
        finish_failed_work(stages, work, BYTES("a part that was sent has failed"));
        return;
    }

    struct claim_key key = {work->id, queue->provider, work->generation};
    claims_grant(&stages->routed_work, key, work, taking->holder)->since = stages->step->now;
    struct taken *taken = ARRAY_ADD(&stages->step->arena, taking->taken);
    *taken = (struct taken){
        .work = *work,
        .envelope = work->envelope.size > 0 ? work->envelope : message->stored.envelope,
        .expires_at = message->stored.expires_at,
        .in_doubt = is_in_doubt(&stages->pending, work->id, work),
    };
    taking->bytes += taken->envelope.size;
}

static void take_page(struct stages *stages, struct queue *queue, uint8_t priority,
                      struct taking *taking)
{
    struct lane *lane = &queue->lanes[priority];

    /* After a rewind the claimed work comes first, so a page of only `limit` could crawl. */
    size_t limit = lane->cursor.due == 0
                       ? PAGE_SIZE
                       : MIN(MAX(taking->limit - taking->taken.count, 16), PAGE_SIZE);
    struct works page = queue_list(&stages->routed_work, queue, priority, lane->cursor, limit);

    struct message_ids wanted = {0}, with_past = {0};
    bool *is_free = ARENA_NEW(&stages->step->arena, bool, page.count);
    EACH(work, page) {
        if (work->due > stages->step->now_us || taking->taken.count + wanted.count == taking->limit)
            break;
        if (claims_hold_work(&stages->routed_work, work))
            continue;
        is_free[work - page.items] = true;
        *ARRAY_ADD(&stages->step->arena, wanted) = work->id;
        if (begun_is_possible(stages, work))
            *ARRAY_ADD(&stages->step->arena, with_past) = work->id;
    }
    pending_load(&stages->pending, wanted);
    statuses_load(&stages->receipts, with_past);
    in_doubt_load(&stages->pending, with_past);

    size_t loaded = wanted.count;
    EACH(work, page) {
        bool claimed = !is_free[work - page.items] && claims_hold_work(&stages->routed_work, work);
        if (!claimed && work->due <= stages->step->now_us &&
            (loaded-- == 0 || taking_is_full(taking, MOST_RESPONSE_BYTES)))
            return;
        if (!lane_pass(lane, (struct position){work->due, work->id, work->slot},
                       stages->step->now_us))
            return;
        if (!claimed)
            take(stages, queue, work, taking);
    }
    lane_listed(lane, page.count, limit);
}

void take_work(struct stages *stages, struct queue *queue, uint8_t priority, struct taking *taking)
{
    while (queue->depths[priority].value > 0 &&
           lane_is_due(&queue->lanes[priority], stages->step->now_us) &&
           !taking_is_full(taking, MOST_RESPONSE_BYTES))
        take_page(stages, queue, priority, taking);
}
