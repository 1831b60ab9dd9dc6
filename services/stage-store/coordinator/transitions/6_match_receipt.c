/*
 * Awaiting receipt -> finished. A provider's receipt is applied to the message that it matches, or
 * else held. A message is delivered when all of its awaited parts are, and fails with the first
 * that fails. It is unknown if none fails and the provider does not know the fate of one.
 */
#include "receipts/handoff.h"
#include "receipts/stamps.h"
#include "routed_work/claims.h"
#include "transitions/support/late_receipts.h"
#include "transitions/transitions.h"

/* Returns its latency. */
static int64_t apply_timed(struct stages *stages, struct match match,
                           const struct rpc_receipt *receipt)
{
    handoff_apply_receipt(&stages->receipts, match, receipt);
    return receipt->final ? MAX(receipt->received_at - match.handoff->sent_at, 0) : -1;
}

/* What is loaded for one batch of receipts. */
struct batch {
    struct stages *stages;
    struct matching matching;
    struct in_flight in_flight;
};

/* Under the key that its message will have, as far as its addresses tell. */
static void hold(struct batch *batch, const struct rpc_receipt *receipt)
{
    struct number recipient = number_of_address(receipt->from);
    struct number other = number_of_address(receipt->to);
    if (other.digits > 0) {
        struct number in_flight = in_flight_named_by(batch->stages, &batch->in_flight, receipt);
        recipient = in_flight.digits > 0 ? in_flight : recipient.digits > 0 ? recipient : other;
    }
    unmatched_hold(&batch->stages->receipts, receipt,
                   recipient_key(receipt->correlation, recipient));
}

/* A receipt that does not name its best match is refused if it evidently names somebody else. */
static struct match find_match(struct batch *batch, const struct rpc_receipt *receipt)
{
    struct match best = matching_find(&batch->matching, receipt);
    if (best.status == NULL)
        return best;
    /* Some providers put anything in the source address, so it counts only from the others. */
    struct provider *provider = provider_find(&batch->stages->routed_work, receipt->provider);
    if (provider != NULL && best.naming > LIKENESS_WHOLE)
        provider->names_recipients = true;
    bool names_another = provider != NULL && provider->names_recipients && best.names_another;
    if (best.naming == 0 &&
        (best.part->shared || names_another ||
         in_flight_named_by(batch->stages, &batch->in_flight, receipt).digits > 0))
        return (struct match){0};
    return best;
}

/* For a receipt that names none of those who await its id. Returns its latency. */
static int64_t resolve_unnamed(struct batch *batch, const struct rpc_receipt *receipt)
{
    struct match match =
        late_receipts_match(batch->stages, &batch->matching, &batch->in_flight, receipt);
    if (match.status == NULL)
        match = find_match(batch, receipt);
    if (match.status != NULL)
        return apply_timed(batch->stages, match, receipt);
    hold(batch, receipt);
    return -1;
}

struct rpc_receipt_result *match_receipts(struct stages *stages, const struct rpc_receipt *given,
                                          size_t count, struct arena *arena)
{
    if (count == 0)
        return NULL;
    struct rpc_receipt *receipts = ARENA_NEW(&stages->step->arena, struct rpc_receipt, count);
    for (size_t i = 0; i < count; i++) {
        receipts[i] = given[i];
        receipts[i].received_at = stamp_of_receipt(&stages->receipts, given[i].received_at);
    }
    struct batch batch = {stages, .matching = matching_begin(&stages->receipts, receipts, count)};

    struct rpc_receipt_result *results = ARENA_NEW(arena, struct rpc_receipt_result, count);
    ARRAY(const struct rpc_receipt *) unnamed = {0};
    for (size_t i = 0; i < count; i++) {
        struct match match = find_match(&batch, &receipts[i]);
        if (receipts[i].correlation == 0)
            results[i] = (struct rpc_receipt_result){RPC_RESULT_INVALID, -1};
        else if (match.naming > 0)
            results[i].latency = apply_timed(stages, match, &receipts[i]);
        else
            *ARRAY_ADD(&stages->step->arena, unnamed) = &receipts[i];
    }
    late_receipts_load(stages, unnamed.items, unnamed.count);
    EACH(receipt, unnamed)
        results[*receipt - receipts].latency = resolve_unnamed(&batch, *receipt);
    if (unmatched_excess(&stages->receipts) > 0)
        unmatched_trim(&stages->receipts, claims_held_since(&stages->routed_work));
    return results;
}

void match_early_receipts(struct stages *stages)
{
    struct correlations correlated = stages->receipts.correlated;
    stages->receipts.correlated = (struct correlations){0};
    if (correlated.count == 0 || stages->receipts.unmatched.depth.value == 0)
        return;
    struct early_receipts early = unmatched_find_early(&stages->receipts, correlated);
    if (early.ids.count == 0)
        return;

    /* Any older message with the same id was passed over when the receipt came. */
    struct message_ids newcomers = {0};
    EACH(correlation, correlated)
        *ARRAY_ADD(&stages->step->arena, newcomers) = correlation->id;
    message_ids_make_distinct(&newcomers);

    struct batch batch = {stages, .matching = matching_begin(
                                      &stages->receipts, early.receipts.items, early.ids.count)};
    for (size_t i = 0; i < early.ids.count; i++) {
        const struct rpc_receipt *receipt = &early.receipts.items[i];
        struct match match = find_match(&batch, receipt);
        if (match.status != NULL && message_ids_contain(newcomers, match.status->id)) {
            handoff_apply_receipt(&stages->receipts, match, receipt);
            unmatched_remove(&stages->receipts, early.ids.items[i], receipt->provider);
        }
    }
}
