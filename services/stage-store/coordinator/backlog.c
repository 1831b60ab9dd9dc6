#include "coordinator/backlog.h"

#include "base/failure_point.h"
#include "coordinator/completion.h"
#include "coordinator/doubts.h"
#include "coordinator/state.h"
#include "coordinator/walk.h"

/* Deals with one message whose status and doubt are loaded, and counts it in the call's response.
 */
typedef void visitor(struct coordinator *coordinator, struct call *call,
                     const struct waiting_message *waiting);

static bool check(const struct rpc_queue_request *request, struct error *error)
{
    if (request->waiting > RPC_WAITING_UNROUTABLE || request->older_than < 0)
        return FAIL(error, ERROR_INVALID, "the request is malformed");
    if (request->waiting == RPC_WAITING_ROUTED && !link_name_is_valid(request->name))
        return FAIL(error, ERROR_INVALID, "that is not the name of a provider or a pool");
    if (request->to.size > 0 && !link_name_is_valid(request->to))
        return FAIL(error, ERROR_INVALID, "that is not the name of a provider");
    return true;
}

static void visit_page(struct coordinator *coordinator, struct call *call, visitor *visit)
{
    const struct rpc_queue_request *request = call->request;
    struct rpc_queue_response *response = call->response;
    struct waiting_messages page = walk_next_page(coordinator, request, response);

    struct message_ids ids = {0};
    EACH(waiting, page)
        *ARRAY_ADD(&coordinator->arena, ids) = waiting->source->message.id;
    statuses_load(coordinator, ids);
    doubts_load(coordinator, ids);

    EACH(waiting, page) {
        visit(coordinator, call, waiting);
        if (request->limit > 0 && response->counts.done == request->limit) {
            response->walk.after_id = waiting->source->message.id;
            response->more = true;
            return;
        }
    }
}

/* Until the dispatchers of an earlier epoch have reported, any message may be on its way. */
static void change_page(struct coordinator *coordinator, struct call *call, const char *activity,
                        visitor *visit)
{
    const struct rpc_queue_request *request = call->request;
    struct rpc_queue_response *response = call->response;
    if (!check(request, &call->failure))
        return;
    if (!links_are_settled(&coordinator->links)) {
        *response =
            (struct rpc_queue_response){.walk = request->walk, .more = true, .unsettled = true};
        return;
    }
    if (!request->dry_run && message_id_rank(request->walk.after_id) == 0) {
        struct bytes name =
            request->waiting == RPC_WAITING_ROUTED ? request->name : BYTES("a route");
        log_info("an operator is %s messages that wait for %.*s", activity, BYTES_ARGUMENTS(name));
    }
    visit_page(coordinator, call, visit);
}

static enum rpc_standing standing_of(struct coordinator *coordinator,
                                     const struct waiting_message *waiting)
{
    struct message_id id = waiting->source->message.id;
    const struct work *work = waiting->work;
    if (claims_hold_lost(coordinator, id) ||
        (work != NULL && claims_dispatcher_holds(coordinator, work)))
        return RPC_STANDING_CLAIMED;
    if (doubts_concern(coordinator, id, work))
        return RPC_STANDING_TRIED;

    /* With routed work in memory, an outcome may have arrived for a destination that was lost. */
    const struct status *status = statuses_find(coordinator, id);
    if (work == NULL)
        return status != NULL ? RPC_STANDING_TRIED : RPC_STANDING_WAITING;
    if (work_was_tried(work) ||
        (work->reports && status != NULL && status->content.progress != RPC_PROGRESS_QUEUED))
        return RPC_STANDING_TRIED;
    return work->lane.state == WORK_REROUTING ? RPC_STANDING_REROUTING : RPC_STANDING_WAITING;
}

/* Listing */

static void list(struct coordinator *coordinator, struct call *call,
                 const struct waiting_message *waiting)
{
    struct rpc_queue_response *response = call->response;
    const struct pending_message *message = &waiting->source->message;
    int64_t due = waiting->work != NULL ? waiting->work->due : message->place.due;
    struct rpc_queued *queued = ARRAY_ADD(call->arena, response->messages);
    *queued = (struct rpc_queued){
        .id = message->id,
        .login = arena_copy(call->arena, source_envelope(waiting->source).login),
        .priority = message->place.priority,
        .age = message_age(coordinator, message->id),
        .due_at = instant_if_ahead(coordinator, due),
        .standing = standing_of(coordinator, waiting),
    };
    if (waiting->work != NULL)
        queued->destination = work_describe(waiting->work, call->arena);
    response->counts.done++;
}

void backlog_list(struct coordinator *coordinator, struct call *call)
{
    if (check(call->request, &call->failure))
        visit_page(coordinator, call, list);
}

/* Purging */

static void purge(struct coordinator *coordinator, struct call *call,
                  const struct waiting_message *waiting)
{
    const struct rpc_queue_request *request = call->request;
    struct rpc_queue_counts *counts = &((struct rpc_queue_response *)call->response)->counts;
    enum rpc_standing standing = standing_of(coordinator, waiting);
    if (standing == RPC_STANDING_CLAIMED) {
        counts->claimed++;
        return;
    }
    counts->done++;
    counts->tried += standing == RPC_STANDING_TRIED;
    if (!request->dry_run)
        completion_purge(coordinator, waiting->source, waiting->work);
}

void backlog_purge(struct coordinator *coordinator, struct call *call)
{
    const struct rpc_queue_request *request = call->request;
    change_page(coordinator, call, "purging", purge);
    if (!request->dry_run && message_id_rank(request->walk.after_id) != 0)
        FAILURE_POINT("half-purged");
}

/* Rerouting */

static bool has_destination(const struct record *record, struct bytes provider)
{
    EACH(work, record->works) {
        if (bytes_equal(work->lane.destination, provider))
            return true;
    }
    return false;
}

/* No provider returned it, so `returns` stays, and it may still be cancelled. */
static void hand_to_router(struct coordinator *coordinator, struct work *work)
{
    if (claims_hold_work(coordinator, work))
        return;
    struct work changed = *work;
    changed.lane.state = WORK_REROUTING;
    changed.due = coordinator->turn;
    work_transfer(coordinator, work, &changed);
}

static void reroute(struct coordinator *coordinator, struct call *call,
                    const struct waiting_message *waiting)
{
    const struct rpc_queue_request *request = call->request;
    struct rpc_queue_counts *counts = &((struct rpc_queue_response *)call->response)->counts;
    struct work *work = waiting->work;
    if (standing_of(coordinator, waiting) == RPC_STANDING_CLAIMED) {
        counts->claimed++;
    } else if (has_destination(records_find(coordinator, work->id), request->to)) {
        counts->duplicates++;
    } else {
        counts->done++;
        if (request->dry_run)
            return;
        if (request->to.size > 0)
            work_move(coordinator, work, request->to, (struct bytes){0});
        else
            hand_to_router(coordinator, work);
    }
}

void backlog_reroute(struct coordinator *coordinator, struct call *call)
{
    const struct rpc_queue_request *request = call->request;
    if (request->waiting == RPC_WAITING_ROUTED)
        change_page(coordinator, call, "rerouting", reroute);
    else
        error_set(&call->failure, ERROR_INVALID, "only routed work can be rerouted");
}
