/*
 * Routed work -> awaiting receipt, or finished. Complete takes the providers' answers. Receipts may
 * ride along, and go on to 6_match_receipt.c.
 */
#include "receipts/statuses.h"
#include "routed_work/claims.h"
#include "routed_work/records.h"
#include "transitions/support/finish.h"
#include "transitions/transitions.h"

/* Whether an outcome that matches no recorded destination is for one that a restart lost. */
static bool was_lost(const struct stages *stages, const struct rpc_outcome *outcome)
{
    if (!work_may_be_lost(&stages->routed_work, outcome->id))
        return false;
    if (pending_find(&stages->pending, outcome->id) != NULL)
        return true;
    return !profile_is_durable(&stages->step->settings->profile) && outcome->envelope.size > 0 &&
           statuses_find(&stages->receipts, outcome->id) == NULL;
}

static struct claim *find_claim(const struct stages *stages, const struct rpc_outcome *outcome)
{
    struct provider *provider = provider_find(&stages->routed_work, outcome->destination);
    return claims_find(&stages->routed_work.claims,
                       (struct claim_key){outcome->id, provider, outcome->generation});
}

static void apply_outcome(struct stages *stages, const struct rpc_outcome *outcome)
{
    struct work *work = record_find_work(records_find(&stages->routed_work, outcome->id),
                                         outcome->destination, outcome->generation);
    if (work != NULL && work->lane.state != WORK_TERMINAL) {
        finish_with_outcome(stages, work, *outcome);
        return;
    }
    if (work == NULL && was_lost(stages, outcome)) {
        struct envelope envelope = finish_envelope(stages, outcome->id, outcome->envelope);
        finish_hand_off(stages, &envelope, outcome);
    }
    claims_drop(&stages->routed_work.claims, find_claim(stages, outcome));
}

static bool check_outcomes(const struct rpc_complete_request *request, struct error *error)
{
    EACH(outcome, request->outcomes) {
        if (outcome->ending > RPC_ENDING_UNANSWERED ||
            !provider_name_is_valid(outcome->destination) ||
            outcome->parts.count > MESSAGE_MOST_PARTS)
            return FAIL(error, ERROR_INVALID, "the outcome of message %s is malformed",
                        message_id_format(outcome->id).text);
    }
    return true;
}

void complete_work(struct stages *stages, struct call *call)
{
    const struct rpc_complete_request *request = call->request;
    struct rpc_complete_response *response = call->response;
    if (!check_outcomes(request, &call->failure))
        return;

    /* The usual message has one destination and no past, and its claim says all there is. */
    struct message_ids ids = {0}, unusual = {0};
    EACH(outcome, request->outcomes) {
        const struct claim *claim = find_claim(stages, outcome);
        bool alone = claim != NULL && claim->work.slot_count == 1;
        if (alone)
            records_assume(&stages->routed_work, &claim->work);
        if (!alone || claim->work.begun || predates_epoch(stages->step, outcome->id))
            *ARRAY_ADD(&stages->step->arena, unusual) = outcome->id;
        *ARRAY_ADD(&stages->step->arena, ids) = outcome->id;
    }
    pending_load(&stages->pending, ids);
    finish_load(stages, unusual);

    EACH(outcome, request->outcomes)
        apply_outcome(stages, outcome);
    match_early_receipts(stages);
    response->receipts.count = request->receipts.count;
    response->receipts.items =
        match_receipts(stages, request->receipts.items, request->receipts.count, call->arena);
}
