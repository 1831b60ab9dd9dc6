#include "coordinator/receipts.h"

#include "coordinator/handoff.h"
#include "coordinator/parts.h"
#include "coordinator/sealed.h"
#include "coordinator/state.h"

/* How far the clocks of two dispatchers may differ. */
#define CLOCK_SLACK (2 * SECOND)

/* The part of a message that a receipt speaks of. */
struct match {
    struct status *status;
    const struct rpc_handoff *handoff;
    struct rpc_part *part;
    bool exact;
};

struct keys {
    uint64_t *items;
    size_t count;
};

static int compare_keys(const void *a, const void *b)
{
    return COMPARE(*(const uint64_t *)a, *(const uint64_t *)b);
}

static void keys_make_distinct(struct keys *keys)
{
    qsort(keys->items, keys->count, sizeof(uint64_t), compare_keys);
    size_t kept = 0;
    EACH(key, *keys) {
        if (kept == 0 || *key != keys->items[kept - 1])
            keys->items[kept++] = *key;
    }
    keys->count = kept;
}

/* A correlation begins with its key, so compare_keys orders correlations too. */
static void sort_correlations(struct correlations *correlations)
{
    if (correlations->count > 0)
        qsort(correlations->items, correlations->count, sizeof(struct correlation), compare_keys);
}

static struct correlations with_key(struct correlations sorted, uint64_t key)
{
    size_t low = 0;
    for (size_t high = sorted.count; low < high;) {
        size_t middle = low + (high - low) / 2;
        if (sorted.items[middle].key < key)
            low = middle + 1;
        else
            high = middle;
    }
    size_t count = 0;
    while (low + count < sorted.count && sorted.items[low + count].key == key)
        count++;
    return (struct correlations){count > 0 ? &sorted.items[low] : NULL, count};
}

/* An exact id beats a normal form; then, as a provider may reuse ids, the newest message wins. */
static bool is_better(const struct match *a, const struct match *b)
{
    if (b->status == NULL || a->exact != b->exact)
        return b->status == NULL || a->exact;
    if (a->handoff->sent_at != b->handoff->sent_at)
        return a->handoff->sent_at > b->handoff->sent_at;
    return message_id_compare(a->status->id, b->status->id) > 0;
}

static void consider(struct status *status, const struct rpc_receipt *receipt, struct match *best)
{
    EACH(handoff, status->content.handoffs) {
        /* A receipt from before the message was sent belongs to an earlier use of its id. */
        int64_t slack = bytes_equal(handoff->destination, receipt->provider) ? 0 : CLOCK_SLACK;
        bool too_early = receipt->received_at + slack < handoff->sent_at;
        EACH(part, handoff->parts) {
            struct match match = {status, handoff, part,
                                  bytes_equal(part->provider_id, receipt->provider_id)};
            if (part->correlation == receipt->correlation && !state_is_final(part->state) &&
                !too_early && is_better(&match, best))
                *best = match;
        }
    }
}

static struct match find_match(const struct coordinator *coordinator, struct correlations sorted,
                               const struct rpc_receipt *receipt)
{
    struct match best = {0};
    struct correlations candidates = with_key(sorted, receipt->correlation);
    EACH(correlation, candidates) {
        struct status *status = statuses_find(coordinator, correlation->id);
        if (status != NULL && status->content.finished_at == 0)
            consider(status, receipt, &best);
    }
    return best;
}

static const struct rpc_part *first_undelivered(const struct rpc_handoff *handoff)
{
    EACH(part, handoff->parts) {
        if (part->correlation != 0 && part->state != RPC_STATE_DELIVERED)
            return part;
    }
    return NULL;
}

static void apply(struct coordinator *coordinator, struct match match,
                  const struct rpc_receipt *receipt)
{
    struct rpc_event event = handoff_event(match.handoff);
    event.state = receipt->state;
    event.error = receipt->error;
    event.text = receipt->text;
    event.from_receipt = true;

    if (!receipt->final) {
        enum rpc_state state = state_is_final(receipt->state) ? RPC_STATE_ENROUTE : receipt->state;
        /* One part speaks for a long message, and says each thing once. */
        event.kind = RECEIPT_INTERIM;
        if (match.part->state != state && match.part == first_undelivered(match.handoff))
            handoff_tell(coordinator, match.status, event);
        match.part->state = state;
    } else if (receipt->state == RPC_STATE_DELIVERED || receipt->state == RPC_STATE_ACCEPTED) {
        match.part->state = RPC_STATE_DELIVERED;
        handoff_judge(coordinator, match.status, match.handoff, event);
    } else if (receipt->state == RPC_STATE_UNKNOWN || !state_is_final(receipt->state)) {
        match.part->state = RPC_STATE_UNKNOWN;
        handoff_judge(coordinator, match.status, match.handoff, event);
    } else {
        match.part->state = receipt->state;
        bool expired = receipt->state == RPC_STATE_EXPIRED;
        event.kind = expired ? RECEIPT_EXPIRED : RECEIPT_FAILED;
        handoff_conclude(coordinator, match.status,
                         expired ? RPC_PROGRESS_EXPIRED : RPC_PROGRESS_FAILED, event);
    }
    match.status->changed = true;
}

struct rpc_receipt_result *receipts_resolve(struct coordinator *coordinator,
                                            const struct rpc_receipt *receipts, size_t count,
                                            struct arena *arena)
{
    if (count == 0)
        return NULL;
    struct keys keys = {ARENA_NEW(&coordinator->arena, uint64_t, count), count};
    for (size_t i = 0; i < count; i++)
        keys.items[i] = receipts[i].correlation;
    keys_make_distinct(&keys);
    struct correlations found = {0};
    STORE(&coordinator->storage, receipts, resolve, keys.items, keys.count, &coordinator->arena,
          &found);
    sort_correlations(&found);

    struct message_ids ids = {0};
    EACH(correlation, found)
        *ARRAY_ADD(&coordinator->arena, ids) = correlation->id;
    statuses_load(coordinator, ids);

    struct rpc_receipt_result *results = ARENA_NEW(arena, struct rpc_receipt_result, count);
    for (size_t i = 0; i < count; i++) {
        const struct rpc_receipt *receipt = &receipts[i];
        results[i].latency = -1;
        if (receipt->correlation == 0) {
            results[i].result = RPC_RESULT_INVALID;
            continue;
        }
        struct match match = find_match(coordinator, found, receipt);
        if (match.status == NULL) {
            unmatched_hold(coordinator, receipt);
            continue;
        }
        if (receipt->final)
            results[i].latency = MAX(receipt->received_at - match.handoff->sent_at, 0);
        apply(coordinator, match, receipt);
    }
    unmatched_trim(coordinator);
    return results;
}

static int compare_arrival(const void *a, const void *b)
{
    return message_id_compare(((const struct unmatched_receipt *)a)->id,
                              ((const struct unmatched_receipt *)b)->id);
}

void receipts_match_early(struct coordinator *coordinator)
{
    struct correlations correlated = coordinator->step.correlated;
    coordinator->step.correlated = (struct correlations){0};
    if (correlated.count == 0 || coordinator->statuses.unmatched.value == 0)
        return;

    sort_correlations(&correlated);
    struct keys keys = {ARENA_NEW(&coordinator->arena, uint64_t, correlated.count), 0};
    EACH(correlation, correlated)
        keys.items[keys.count++] = correlation->key;
    keys_make_distinct(&keys);
    struct unmatched_receipts found = {0};
    STORE(&coordinator->storage, receipts, find_unmatched, keys.items, keys.count,
          &coordinator->arena, &found);
    if (found.count == 0)
        return;

    qsort(found.items, found.count, sizeof(*found.items), compare_arrival);
    EACH(unmatched, found) {
        struct rpc_receipt receipt;
        if (!sealed_decode(RPC_RECEIPT_FIELDS, unmatched->content, &receipt, &coordinator->arena))
            continue;
        struct match match = find_match(coordinator, correlated, &receipt);
        if (match.status != NULL) {
            apply(coordinator, match, &receipt);
            unmatched_remove(coordinator, unmatched->id, receipt.provider);
        }
    }
}

void receipts_give_up(struct coordinator *coordinator, struct status *status)
{
    struct rpc_event event = {0};
    EACH(handoff, status->content.handoffs) {
        if (handoff->reports)
            event = handoff_event(handoff);
    }
    event.kind = RECEIPT_FAILED;
    event.state = RPC_STATE_UNKNOWN;
    event.text = BYTES("no receipt came within sendium.dlr.timeout");
    handoff_conclude(coordinator, status, RPC_PROGRESS_UNKNOWN, event);
    coordinator->counters.receipts_timed_out++;
}
