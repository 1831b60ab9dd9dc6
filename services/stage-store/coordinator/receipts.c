#include "coordinator/receipts.h"

#include "coordinator/handoff.h"
#include "coordinator/key_search.h"
#include "coordinator/late_receipts.h"
#include "coordinator/parts.h"
#include "coordinator/sealed.h"
#include "coordinator/state.h"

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
        if (match.status->content.finished_at == 0 && match.part->state != state &&
            match.part == first_undelivered(match.handoff))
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

/* Returns its latency. */
static int64_t apply_timed(struct coordinator *coordinator, struct match match,
                           const struct rpc_receipt *receipt)
{
    apply(coordinator, match, receipt);
    return receipt->final ? MAX(receipt->received_at - match.handoff->sent_at, 0) : -1;
}

/* Under the key that its message will have, as far as its addresses tell. */
static void hold(struct matching *matching, const struct rpc_receipt *receipt)
{
    struct number recipient = number_of_address(receipt->from);
    struct number other = number_of_address(receipt->to);
    if (other.digits > 0) {
        struct number in_flight = matching_recipient_in_flight(matching, receipt);
        recipient = in_flight.digits > 0 ? in_flight : recipient.digits > 0 ? recipient : other;
    }
    unmatched_hold(matching->coordinator, receipt, recipient_key(receipt->correlation, recipient));
}

/* For a receipt that names none of those who await its id. Returns its latency. */
static int64_t resolve_unnamed(struct matching *matching, const struct rpc_receipt *receipt)
{
    struct match match = late_receipts_match(matching, receipt);
    if (match.status == NULL)
        match = matching_find(matching, receipt);
    if (match.status != NULL)
        return apply_timed(matching->coordinator, match, receipt);
    hold(matching, receipt);
    return -1;
}

struct rpc_receipt_result *receipts_resolve(struct coordinator *coordinator,
                                            const struct rpc_receipt *given, size_t count,
                                            struct arena *arena)
{
    if (count == 0)
        return NULL;
    struct rpc_receipt *receipts = ARENA_NEW(&coordinator->arena, struct rpc_receipt, count);
    for (size_t i = 0; i < count; i++) {
        receipts[i] = given[i];
        receipts[i].received_at = stamp_of_receipt(coordinator, given[i].received_at);
    }
    struct matching matching = matching_begin(coordinator, receipts, count);

    struct rpc_receipt_result *results = ARENA_NEW(arena, struct rpc_receipt_result, count);
    ARRAY(const struct rpc_receipt *) unnamed = {0};
    for (size_t i = 0; i < count; i++) {
        struct match match = matching_find(&matching, &receipts[i]);
        if (receipts[i].correlation == 0)
            results[i] = (struct rpc_receipt_result){RPC_RESULT_INVALID, -1};
        else if (match.naming > 0)
            results[i].latency = apply_timed(coordinator, match, &receipts[i]);
        else
            *ARRAY_ADD(&coordinator->arena, unnamed) = &receipts[i];
    }
    late_receipts_load(coordinator, unnamed.items, unnamed.count);
    EACH(receipt, unnamed)
        results[*receipt - receipts].latency = resolve_unnamed(&matching, *receipt);
    unmatched_trim(coordinator);
    return results;
}

/* Early receipts */

/* The context gathers the records, some of them more than once. */
static void find_unmatched(struct coordinator *coordinator, struct key_ranges ranges, void *context,
                           struct correlations *found)
{
    struct unmatched_receipts *records = context;
    size_t known = records->count;
    STORE(&coordinator->storage, receipts, find_unmatched, ranges, &coordinator->arena, records);
    for (size_t i = known; i < records->count; i++) {
        *ARRAY_ADD(&coordinator->arena, *found) =
            (struct correlation){records->items[i].key, records->items[i].id};
    }
}

static int compare_arrival(const void *a, const void *b)
{
    return message_id_compare(((const struct unmatched_receipt *)a)->id,
                              ((const struct unmatched_receipt *)b)->id);
}

/* Receipts that were held, in the order of their arrival. */
struct early_receipts {
    ARRAY(struct rpc_receipt) receipts;
    struct message_ids ids; /* of their records */
};

static struct early_receipts find_early(struct coordinator *coordinator,
                                        struct correlations correlated)
{
    struct unmatched_receipts records = {0};
    key_search(coordinator, correlated, find_unmatched, &records);
    if (records.count > 1)
        qsort(records.items, records.count, sizeof(*records.items), compare_arrival);

    struct early_receipts early = {0};
    EACH(record, records) {
        struct rpc_receipt receipt;
        if ((record != records.items && compare_arrival(record - 1, record) == 0) ||
            !sealed_decode(RPC_RECEIPT_FIELDS, record->content, &receipt, &coordinator->arena))
            continue;
        *ARRAY_ADD(&coordinator->arena, early.receipts) = receipt;
        *ARRAY_ADD(&coordinator->arena, early.ids) = record->id;
    }
    return early;
}

void receipts_match_early(struct coordinator *coordinator)
{
    struct correlations correlated = coordinator->step.correlated;
    coordinator->step.correlated = (struct correlations){0};
    if (correlated.count == 0 || coordinator->statuses.unmatched.value == 0)
        return;
    struct early_receipts early = find_early(coordinator, correlated);
    if (early.ids.count == 0)
        return;

    /* Any older message with the same id was passed over when the receipt came. */
    struct message_ids newcomers = {0};
    EACH(correlation, correlated)
        *ARRAY_ADD(&coordinator->arena, newcomers) = correlation->id;
    message_ids_make_distinct(&newcomers);

    struct matching matching = matching_begin(coordinator, early.receipts.items, early.ids.count);
    for (size_t i = 0; i < early.ids.count; i++) {
        const struct rpc_receipt *receipt = &early.receipts.items[i];
        struct match match = matching_find(&matching, receipt);
        if (match.status != NULL && message_ids_contain(newcomers, match.status->id)) {
            apply(coordinator, match, receipt);
            unmatched_remove(coordinator, early.ids.items[i], receipt->provider);
        }
    }
}

void receipts_give_up(struct coordinator *coordinator, struct status *status)
{
    if (handoff_extend_wait(coordinator, status))
        return;
    struct rpc_event event = {0};
    EACH(handoff, status->content.handoffs) {
        if (handoff->reports)
            event = handoff_event(handoff);
    }
    event.kind = RECEIPT_FAILED;
    event.state = RPC_STATE_UNKNOWN;
    event.text = BYTES("no receipt came in time");
    late_receipts_expect(coordinator, status);
    handoff_conclude(coordinator, status, RPC_PROGRESS_UNKNOWN, event);
    coordinator->counters.receipts_timed_out++;
}
