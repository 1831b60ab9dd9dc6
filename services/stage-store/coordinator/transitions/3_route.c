/*
 * Router queue -> routed work. RecordDestinations stores what a router decided, and gives it more.
 */
#include "queries/capacity.h"
#include "queries/queries.h"
#include "routed_work/claims.h"
#include "routed_work/records.h"
#include "transitions/support/finish.h"
#include "transitions/transitions.h"

static struct message_ids next_unclaimed(struct stages *stages, size_t limit)
{
    size_t room = routers_wait_for_room(stages) ? 0 : routed_work_room(&stages->routed_work);
    limit = MIN(limit, room - MIN(room, stages->router_queue.claimed));

    struct message_ids ids = {0};
    for (size_t list = 0; list < UNCLAIMED_COUNT; list++) {
        for (const struct selected *selected = stages->router_queue.unclaimed[list];
             selected != NULL && ids.count < limit; selected = selected->next)
            *ARRAY_ADD(&stages->step->arena, ids) = selected->selection.id;
    }
    return ids;
}

static void take_selected(struct stages *stages, struct call *call, struct taking *taking,
                          struct rpc_select_response *response)
{
    struct message_ids ids = next_unclaimed(stages, taking->limit - taking->taken.count);
    pending_load(&stages->pending, ids);

    struct message_ids expired = {0};
    EACH(id, ids) {
        const struct loaded_message *message = pending_find(&stages->pending, *id);
        if (message == NULL) {
            router_queue_forget(&stages->router_queue, *id);
            stages->step->unfinished = true;
        } else if (message->stored.expires_at <= stages->step->now &&
                   leases_are_settled(&stages->routed_work) &&
                   !claims_hold_lost(&stages->routed_work, *id)) {
            *ARRAY_ADD(&stages->step->arena, expired) = *id;
            stages->step->unfinished = true;
        } else if (taking->bytes < MOST_RESPONSE_BYTES) {
            router_queue_claim(&stages->router_queue, router_queue_find(&stages->router_queue, *id),
                               taking->holder);
            *ARRAY_ADD(call->arena, response->messages) = (struct rpc_selected){
                .id = *id, .envelope = arena_copy(call->arena, message->stored.envelope)};
            taking->bytes += message->stored.envelope.size;
        }
    }
    expire_messages(stages, expired);
}

static bool poll(struct stages *stages, struct call *call, const struct rpc_select_request *request,
                 struct rpc_select_response *response)
{
    const struct session *session =
        session_of_call(stages->step, call, request->session, RPC_ROLE_ROUTER);
    if (session == NULL)
        return true;

    if (!stages->step->stopping && !room_holds_back_work(stages)) {
        /* Transfers get half at most, so that an evacuation does not hold up new messages. */
        size_t limit = MIN(request->limit, 2 * PAGE_SIZE);
        struct taking taking = {.holder = session, .limit = (limit + 1) / 2};
        reroute_take(stages, call, request, &taking, response);
        taking.limit = limit;
        take_selected(stages, call, &taking, response);
    }
    if (response->messages.count == 0 &&
        request->providers_version == stages->routed_work.version &&
        call->wait_until > stages->step->monotonic)
        return false;

    struct rpc_describe_response description = {0};
    describe_providers(stages, call->arena, &description);
    response->providers_version = stages->routed_work.version;
    response->providers.items = description.providers.items;
    response->providers.count = description.providers.count;
    response->queues.items = description.queues.items;
    response->queues.count = description.queues.count;
    return true;
}

bool route_poll(struct stages *stages, struct call *call)
{
    const struct rpc_record_destinations_request *request = call->request;
    struct rpc_record_destinations_response *response = call->response;
    return request->select.limit == 0 || poll(stages, call, &request->select, &response->selected);
}

static void record(struct stages *stages, const struct loaded_message *message,
                   const struct rpc_route *route)
{
    struct works works = {ARENA_NEW(&stages->step->arena, struct work, route->destinations.count),
                          0};
    EACH(destination, route->destinations) {
        works.items[works.count] = (struct work){
            .id = route->id,
            .slot = (uint32_t)works.count,
            .slot_count = (uint32_t)route->destinations.count,
            .lane = {destination->name, destination->pool, WORK_WAITING,
                     message->stored.place.priority},
            .due = stages->step->now_us,
            .reports = destination->reports,
            .envelope = destination->envelope,
        };
        works.count++;
    }
    select_hand_over(stages, message);
    records_add(&stages->routed_work, works);
    stages->step->counters.routed += works.count;
}

static enum rpc_result decide(struct stages *stages, struct selected *selected,
                              const struct rpc_route *route)
{
    const struct loaded_message *message = pending_find(&stages->pending, route->id);
    if (message == NULL) {
        router_queue_forget(&stages->router_queue, route->id);
        return RPC_RESULT_NOT_FOUND;
    }
    /* Waiting as unroutable keeps a router's mistake from spinning. */
    if (!route_is_valid(route) || route->verdict == RPC_VERDICT_UNROUTABLE) {
        defer_unroutable(stages, message);
        return route_is_valid(route) ? RPC_RESULT_OK : RPC_RESULT_INVALID;
    }
    if (route->verdict == RPC_VERDICT_REJECTED) {
        finish_message(stages, message, RPC_ENDING_REJECTED, route->reason);
        return RPC_RESULT_OK;
    }
    if (route->destinations.count > routed_work_room(&stages->routed_work) &&
        stages->routed_work.work_depth > 0) {
        stages->router_queue.room_wanted = route->destinations.count;
        router_queue_return(&stages->router_queue, selected);
        return RPC_RESULT_CAPACITY;
    }
    stages->router_queue.room_wanted = 0;
    record(stages, message, route);
    return RPC_RESULT_OK;
}

static enum rpc_result recall_record(struct stages *stages, struct call *call, struct message_id id,
                                     struct rpc_recorded *result)
{
    records_load(&stages->routed_work, (struct message_ids){&id, 1});
    const struct record *record = records_find(&stages->routed_work, id);
    EACH(work, record->works) {
        *ARRAY_ADD(call->arena, result->earlier) = work_describe(work, call->arena);
    }
    return record->works.count > 0 ? RPC_RESULT_OK : RPC_RESULT_NOT_FOUND;
}

void route_record(struct stages *stages, struct call *call)
{
    const struct rpc_record_destinations_request *request = call->request;
    struct rpc_record_destinations_response *response = call->response;

    struct message_ids ids = {0}, to_read = {0}, older = {0};
    EACH(route, request->routes) {
        *ARRAY_ADD(&stages->step->arena, ids) = route->id;
        if (route->transfer || route->verdict == RPC_VERDICT_REJECTED ||
            router_queue_find(&stages->router_queue, route->id) == NULL)
            *ARRAY_ADD(&stages->step->arena, to_read) = route->id;
    }
    pending_load(&stages->pending, ids);
    records_load(&stages->routed_work, to_read);

    EACH(route, request->routes) {
        struct rpc_recorded *result = ARRAY_ADD(call->arena, response->results);
        struct selected *selected = router_queue_find(&stages->router_queue, route->id);
        if (route->transfer) {
            result->result = reroute_record(stages, route);
        } else if (selected == NULL) {
            result->result = recall_record(stages, call, route->id, result);
        } else {
            result->result = decide(stages, selected, route);
            if (predates_epoch(stages->step, route->id))
                *ARRAY_ADD(&stages->step->arena, older) = route->id;
        }
    }

    /* Destinations that were lost with a memory stage may have been handed off all the same. */
    if (stages->step->settings->profile.routed_work == BACKEND_MEMORY)
        reconcile_handoffs(stages, older);
    wait_for(stages->step, call, request->select.wait);
    if (request->select.routes_changed)
        schedule_wake_unroutable(&stages->pending);
}
