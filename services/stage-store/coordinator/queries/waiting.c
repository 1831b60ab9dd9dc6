#include "queries/waiting.h"

#include "pending/in_doubt_notes.h"
#include "receipts/statuses.h"
#include "routed_work/claims.h"
#include "routed_work/records.h"

static bool check(const struct rpc_queue_request *request, struct error *error)
{
    if (request->waiting > RPC_WAITING_UNROUTABLE || request->older_than < 0)
        return FAIL(error, ERROR_INVALID, "the request is malformed");
    if (request->waiting == RPC_WAITING_ROUTED && !provider_name_is_valid(request->name))
        return FAIL(error, ERROR_INVALID, "that is not the name of a provider or a pool");
    if (request->to.size > 0 && !provider_name_is_valid(request->to))
        return FAIL(error, ERROR_INVALID, "that is not the name of a provider");
    return true;
}

static void visit_page(struct stages *stages, struct call *call, visitor *visit)
{
    const struct rpc_queue_request *request = call->request;
    struct rpc_queue_response *response = call->response;
    struct waiting_messages page = walk_next_page(stages, request, response);

    struct message_ids ids = {0};
    EACH(waiting, page)
        *ARRAY_ADD(&stages->step->arena, ids) = waiting->message->stored.id;
    statuses_load(&stages->receipts, ids);
    in_doubt_load(&stages->pending, ids);

    EACH(waiting, page) {
        visit(stages, call, waiting);
        if (request->limit > 0 && response->counts.done == request->limit) {
            response->walk.after_id = waiting->message->stored.id;
            response->more = true;
            return;
        }
    }
}

void waiting_visit_settled(struct stages *stages, struct call *call, const char *activity,
                           visitor *visit)
{
    const struct rpc_queue_request *request = call->request;
    struct rpc_queue_response *response = call->response;
    if (!check(request, &call->failure))
        return;
    if (!leases_are_settled(&stages->routed_work)) {
        *response =
            (struct rpc_queue_response){.walk = request->walk, .more = true, .unsettled = true};
        return;
    }
    if (!request->dry_run && message_id_rank(request->walk.after_id) == 0) {
        struct bytes name =
            request->waiting == RPC_WAITING_ROUTED ? request->name : BYTES("a route");
        log_info("an operator is %s messages that wait for %.*s", activity, BYTES_ARGUMENTS(name));
    }
    visit_page(stages, call, visit);
}

enum rpc_standing waiting_standing(struct stages *stages, const struct waiting_message *waiting)
{
    struct message_id id = waiting->message->stored.id;
    const struct work *work = waiting->work;
    if (claims_hold_lost(&stages->routed_work, id) ||
        (work != NULL && claims_dispatcher_holds(&stages->routed_work, work)))
        return RPC_STANDING_CLAIMED;
    if (is_in_doubt(&stages->pending, id, work))
        return RPC_STANDING_TRIED;

    /* With routed work in memory, an outcome may have arrived for a destination that was lost. */
    const struct status *status = statuses_find(&stages->receipts, id);
    if (work == NULL)
        return status != NULL ? RPC_STANDING_TRIED : RPC_STANDING_WAITING;
    if (work_was_tried(work) ||
        (work->reports && status != NULL && status->content.progress != RPC_PROGRESS_QUEUED))
        return RPC_STANDING_TRIED;
    return work->lane.state == WORK_REROUTING ? RPC_STANDING_REROUTING : RPC_STANDING_WAITING;
}

static void list(struct stages *stages, struct call *call, const struct waiting_message *waiting)
{
    struct rpc_queue_response *response = call->response;
    const struct pending_message *stored = &waiting->message->stored;
    int64_t due = waiting->work != NULL ? waiting->work->due : stored->place.due;
    struct rpc_queued *queued = ARRAY_ADD(call->arena, response->messages);
    *queued = (struct rpc_queued){
        .id = stored->id,
        .login = arena_copy(call->arena, loaded_envelope(waiting->message).login),
        .priority = stored->place.priority,
        .age = message_age(stages->step, stored->id),
        .due_at = instant_if_ahead(stages->step, due),
        .standing = waiting_standing(stages, waiting),
    };
    if (waiting->work != NULL)
        queued->destination = work_describe(waiting->work, call->arena);
    response->counts.done++;
}

void waiting_list(struct stages *stages, struct call *call)
{
    if (check(call->request, &call->failure))
        visit_page(stages, call, list);
}
