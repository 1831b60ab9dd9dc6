/* Any stage -> finished, by the sender's Cancel or an operator's PurgeQueue. */
#include "base/failure_point.h"
#include "pending/in_doubt_notes.h"
#include "queries/queries.h"
#include "queries/waiting.h"
#include "receipts/handoff.h"
#include "receipts/statuses.h"
#include "routed_work/claims.h"
#include "routed_work/records.h"
#include "transitions/support/finish.h"
#include "transitions/transitions.h"

/* Whether any of the message may have reached a provider, or be about to. */
static bool may_have_left(struct stages *stages, struct message_id id)
{
    EACH(work, records_find(&stages->routed_work, id)->works) {
        if (work->lane.state == WORK_TERMINAL || work_was_tried(work) ||
            claims_dispatcher_holds(&stages->routed_work, work))
            return true;
    }
    return claims_hold_lost(&stages->routed_work, id) || is_in_doubt(&stages->pending, id, NULL) ||
           statuses_find(&stages->receipts, id) != NULL;
}

static struct rpc_item_result cancel(struct stages *stages, struct message_id id,
                                     const struct rpc_cancel_request *request)
{
    if (!lookup_is_visible(stages, id, &request->owner))
        return (struct rpc_item_result){RPC_RESULT_NOT_FOUND, BYTES("there is no such message")};
    const struct status *status = statuses_find(&stages->receipts, id);
    if (status != NULL && status->content.progress == RPC_PROGRESS_CANCELLED)
        return (struct rpc_item_result){.result = RPC_RESULT_OK};
    if (may_have_left(stages, id))
        return (struct rpc_item_result){
            RPC_RESULT_CONFLICT, BYTES("the message has been sent, is being sent or has ended")};
    if (predates_epoch(stages->step, id) && !leases_are_settled(&stages->routed_work))
        return (struct rpc_item_result){
            RPC_RESULT_UNAVAILABLE,
            BYTES("a dispatcher has not yet said what it holds; try again")};

    /* Only routers can hold any of it, and they will find it gone. */
    EACH(work, records_find(&stages->routed_work, id)->works)
        claims_drop(&stages->routed_work.claims, claims_find_work(&stages->routed_work, work));
    const struct loaded_message *message = pending_find(&stages->pending, id);
    if (request->silent) {
        struct envelope envelope = loaded_envelope(message);
        handoff_obtain_status(&stages->receipts, &envelope, message->stored.expires_at)->is_silent =
            true;
    }
    finish_message(stages, message, RPC_ENDING_CANCELLED, BYTES("it was cancelled"));
    return (struct rpc_item_result){.result = RPC_RESULT_OK};
}

void cancel_messages(struct stages *stages, struct call *call)
{
    const struct rpc_cancel_request *request = call->request;
    struct rpc_cancel_response *response = call->response;
    struct message_ids ids = lookup_load(stages, request->messages.items, request->messages.count);
    quarantine_damaged(stages);
    in_doubt_load(&stages->pending, ids);
    EACH(id, ids) {
        struct rpc_item_result result = cancel(stages, *id, request);
        *ARRAY_ADD(call->arena, response->results) = result;
    }
}

/*
 * Ends one destination that no dispatcher holds or, if `work` is NULL, a message that has none. Its
 * record, status and note of doubt are loaded.
 */
static void purge_message(struct stages *stages, const struct loaded_message *message,
                          struct work *work)
{
    /* "Cancelled" promises that nothing was sent or will be, which a try or a copy belies. */
    bool untouched = statuses_find(&stages->receipts, message->stored.id) == NULL &&
                     (work == NULL || (work->slot_count == 1 && !work_was_tried(work)));
    enum rpc_ending ending = untouched ? RPC_ENDING_CANCELLED : RPC_ENDING_FAILED;
    if (work == NULL)
        finish_loaded_message(stages, message, ending, BYTES("an operator purged it"));
    else
        finish_unsent(stages, work, ending, BYTES("an operator purged it"));
}

static void purge(struct stages *stages, struct call *call, const struct waiting_message *waiting)
{
    const struct rpc_queue_request *request = call->request;
    struct rpc_queue_counts *counts = &((struct rpc_queue_response *)call->response)->counts;
    enum rpc_standing standing = waiting_standing(stages, waiting);
    if (standing == RPC_STANDING_CLAIMED) {
        counts->claimed++;
        return;
    }
    counts->done++;
    counts->tried += standing == RPC_STANDING_TRIED;
    if (!request->dry_run)
        purge_message(stages, waiting->message, waiting->work);
}

void purge_queue(struct stages *stages, struct call *call)
{
    const struct rpc_queue_request *request = call->request;
    waiting_visit_settled(stages, call, "purging", purge);
    if (!request->dry_run && message_id_rank(request->walk.after_id) != 0)
        FAILURE_POINT("half-purged");
}
