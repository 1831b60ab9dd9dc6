#include "coordinator/routing.h"

#include "coordinator/completion.h"
#include "coordinator/inspection.h"
#include "coordinator/state.h"

enum {
    MOST_DESTINATIONS = 256,
};

/* Taking */

/* How many more destinations routed work can take. Only memory has a capacity of its own. */
static size_t routed_work_room(const struct coordinator *coordinator)
{
    if (coordinator->settings->profile.routed_work != BACKEND_MEMORY)
        return SIZE_MAX;
    int64_t room = coordinator->settings->sms.routed_work_capacity - coordinator->links.work_depth;
    return (size_t)MAX(room, 0);
}

bool routing_waits_for_room(const struct coordinator *coordinator)
{
    return coordinator->links.work_depth > 0 &&
           routed_work_room(coordinator) < MAX(coordinator->router_queue.room_wanted, 1);
}

static struct message_ids next_unclaimed(struct coordinator *coordinator, size_t limit)
{
    const struct router_queue *queue = &coordinator->router_queue;
    size_t room = routing_waits_for_room(coordinator) ? 0 : routed_work_room(coordinator);
    limit = MIN(limit, room - MIN(room, queue->claimed));

    struct message_ids ids = {0};
    for (size_t list = 0; list < UNCLAIMED_COUNT; list++) {
        for (const struct selected *selected = queue->unclaimed[list];
             selected != NULL && ids.count < limit; selected = selected->next)
            *ARRAY_ADD(&coordinator->arena, ids) = selected->selection.id;
    }
    return ids;
}

static void take_selected(struct coordinator *coordinator, struct call *call, struct taking *taking,
                          struct rpc_select_response *response)
{
    struct router_queue *queue = &coordinator->router_queue;
    struct message_ids ids = next_unclaimed(coordinator, taking->limit - taking->taken.count);
    sources_load(coordinator, ids);

    struct message_ids expired = {0};
    EACH(id, ids) {
        const struct source *source = sources_find(coordinator, *id);
        if (source == NULL) {
            router_queue_forget(coordinator, *id);
            coordinator->step.unfinished = true;
        } else if (source->message.expires_at <= coordinator->now &&
                   links_are_settled(&coordinator->links) && !claims_hold_lost(coordinator, *id)) {
            *ARRAY_ADD(&coordinator->arena, expired) = *id;
            coordinator->step.unfinished = true;
        } else if (taking->bytes < MOST_RESPONSE_BYTES) {
            router_queue_claim(queue, router_queue_find(queue, *id), taking->holder);
            *ARRAY_ADD(call->arena, response->messages) = (struct rpc_selected){
                .id = *id, .envelope = arena_copy(call->arena, source->message.envelope)};
            taking->bytes += source->message.envelope.size;
        }
    }
    completion_expire(coordinator, expired);
}

static bool is_evacuated(const struct rpc_select_request *request, const struct queue *queue)
{
    EACH(named, request->evacuate) {
        if (bytes_equal(named->destination, queue->link->provider) &&
            bytes_equal(named->pool, queue->pool))
            return true;
    }
    return false;
}

static void take_transfers(struct coordinator *coordinator, struct call *call,
                           const struct rpc_select_request *request, struct taking *taking,
                           struct rpc_select_response *response)
{
    bool settled = links_are_settled(&coordinator->links);
    for (uint8_t priority = PRIORITY_COUNT; priority-- > 0;) {
        for (struct link *link = coordinator->links.by_provider; link; link = link->hh.next) {
            struct queue *queue;
            DL_FOREACH(link->queues, queue) {
                if (queue->state == WORK_REROUTING || (settled && is_evacuated(request, queue)))
                    claims_take(coordinator, queue, priority, taking);
            }
        }
    }
    EACH(taken, taking->taken) {
        struct rpc_selected *selected = ARRAY_ADD(call->arena, response->messages);
        *selected = (struct rpc_selected){
            .id = taken->work.id,
            .envelope = arena_copy(call->arena, taken->envelope),
            .transfer = true,
            .generation = taken->work.generation,
            .destination = arena_copy(call->arena, taken->work.lane.destination),
            .pool = arena_copy(call->arena, taken->work.lane.pool),
            .returns = taken->work.returns,
            .copy = !taken->work.reports,
        };
        if (taken->work.slot_count == 1)
            continue;
        records_load(coordinator, (struct message_ids){&selected->id, 1});
        EACH(other, records_find(coordinator, selected->id)->works) {
            if (other->slot != taken->work.slot)
                *ARRAY_ADD(call->arena, selected->others) = work_describe(other, call->arena);
        }
    }
}

static bool poll(struct coordinator *coordinator, struct call *call,
                 const struct rpc_select_request *request, struct rpc_select_response *response)
{
    const struct session *session =
        session_of_call(coordinator, call, request->session, RPC_ROLE_ROUTER);
    if (session == NULL)
        return true;

    if (!coordinator->stopping && !room_holds_back_work(coordinator)) {
        /* Transfers get half at most, so that an evacuation does not hold up new messages. */
        size_t limit = MIN(request->limit, 2 * PAGE_SIZE);
        struct taking taking = {.holder = session, .limit = (limit + 1) / 2};
        take_transfers(coordinator, call, request, &taking, response);
        taking.limit = limit;
        take_selected(coordinator, call, &taking, response);
    }
    if (response->messages.count == 0 && request->links_version == coordinator->links.version &&
        call->wait_until > coordinator->monotonic)
        return false;

    struct rpc_describe_response description = {0};
    inspection_describe_links(coordinator, call->arena, &description);
    response->links_version = coordinator->links.version;
    response->links.items = description.links.items;
    response->links.count = description.links.count;
    response->queues.items = description.queues.items;
    response->queues.count = description.queues.count;
    return true;
}

static void begin_select(struct coordinator *coordinator, struct call *call,
                         const struct rpc_select_request *request)
{
    wait_for(coordinator, call, request->wait);
    if (request->routes_changed)
        selection_wake_unroutable(coordinator);
}

void routing_select(struct coordinator *coordinator, struct call *call)
{
    begin_select(coordinator, call, call->request);
}

bool routing_poll_select(struct coordinator *coordinator, struct call *call)
{
    return poll(coordinator, call, call->request, call->response);
}

bool routing_poll_record(struct coordinator *coordinator, struct call *call)
{
    const struct rpc_record_destinations_request *request = call->request;
    struct rpc_record_destinations_response *response = call->response;
    return request->select.limit == 0 ||
           poll(coordinator, call, &request->select, &response->selected);
}

/* Recording */

static bool route_is_valid(const struct rpc_route *route)
{
    if (route->verdict != RPC_VERDICT_ROUTED)
        return route->verdict <= RPC_VERDICT_REJECTED;
    size_t reporting = 0;
    EACH(destination, route->destinations) {
        if (!link_name_is_valid(destination->name) ||
            (destination->pool.size > 0 && !link_name_is_valid(destination->pool)))
            return false;
        for (const struct rpc_destination *earlier = route->destinations.items;
             earlier < destination; earlier++) {
            if (bytes_equal(earlier->name, destination->name))
                return false;
        }
        reporting += destination->reports;
    }
    if (route->transfer)
        return route->destinations.count == 1;
    return reporting == 1 && route->destinations.count <= MOST_DESTINATIONS;
}

static void record(struct coordinator *coordinator, const struct source *source,
                   const struct rpc_route *route)
{
    struct works works = {ARENA_NEW(&coordinator->arena, struct work, route->destinations.count),
                          0};
    EACH(destination, route->destinations) {
        works.items[works.count] = (struct work){
            .id = route->id,
            .slot = (uint32_t)works.count,
            .slot_count = (uint32_t)route->destinations.count,
            .lane = {destination->name, destination->pool, WORK_WAITING,
                     source->message.place.priority},
            .due = coordinator->turn,
            .reports = destination->reports,
            .envelope = destination->envelope,
        };
        works.count++;
    }
    selection_hand_over(coordinator, source);
    records_add(coordinator, works);
    coordinator->counters.routed += works.count;
}

static enum rpc_result decide(struct coordinator *coordinator, struct selected *selected,
                              const struct rpc_route *route)
{
    struct router_queue *queue = &coordinator->router_queue;
    const struct source *source = sources_find(coordinator, route->id);
    if (source == NULL) {
        router_queue_forget(coordinator, route->id);
        return RPC_RESULT_NOT_FOUND;
    }
    /* Waiting as unroutable keeps a router's mistake from spinning. */
    if (!route_is_valid(route) || route->verdict == RPC_VERDICT_UNROUTABLE) {
        selection_defer_unroutable(coordinator, source);
        return route_is_valid(route) ? RPC_RESULT_OK : RPC_RESULT_INVALID;
    }
    if (route->verdict == RPC_VERDICT_REJECTED) {
        completion_end_message(coordinator, source, RPC_ENDING_REJECTED, route->reason);
        return RPC_RESULT_OK;
    }
    if (route->destinations.count > routed_work_room(coordinator) &&
        coordinator->links.work_depth > 0) {
        queue->room_wanted = route->destinations.count;
        router_queue_return(queue, selected);
        return RPC_RESULT_CAPACITY;
    }
    queue->room_wanted = 0;
    record(coordinator, source, route);
    return RPC_RESULT_OK;
}

static enum rpc_result transfer(struct coordinator *coordinator, const struct rpc_route *route)
{
    struct record *record = records_find(coordinator, route->id);
    struct work *work = record_find_work(record, route->destination, route->generation);
    if (work == NULL || work->lane.state == WORK_TERMINAL)
        return RPC_RESULT_NOT_FOUND;
    const struct claim *claim = claims_find_work(coordinator, work);
    if (claim == NULL || claim->holder == NULL || claim->holder->role != RPC_ROLE_ROUTER)
        return RPC_RESULT_CONFLICT;

    bool valid = route_is_valid(route);
    if (valid && route->verdict == RPC_VERDICT_REJECTED) {
        completion_end_work(coordinator, work, RPC_ENDING_REJECTED, route->reason);
        return RPC_RESULT_OK;
    }
    if (valid && route->verdict == RPC_VERDICT_ROUTED) {
        const struct rpc_destination *chosen = &route->destinations.items[0];
        work_move(coordinator, work, chosen->name, chosen->pool);
        return RPC_RESULT_OK;
    }
    struct work changed = *work;
    int64_t waited = message_age(coordinator, work->id);
    changed.due = turn_after(coordinator, MIN(MAX(waited / 4, SECOND), MINUTE));
    work_transfer(coordinator, work, &changed);
    return valid ? RPC_RESULT_OK : RPC_RESULT_INVALID;
}

static enum rpc_result recall_record(struct coordinator *coordinator, struct call *call,
                                     struct message_id id, struct rpc_recorded *result)
{
    records_load(coordinator, (struct message_ids){&id, 1});
    const struct record *record = records_find(coordinator, id);
    EACH(work, record->works) {
        *ARRAY_ADD(call->arena, result->earlier) = work_describe(work, call->arena);
    }
    return record->works.count > 0 ? RPC_RESULT_OK : RPC_RESULT_NOT_FOUND;
}

void routing_record(struct coordinator *coordinator, struct call *call)
{
    const struct rpc_record_destinations_request *request = call->request;
    struct rpc_record_destinations_response *response = call->response;
    struct router_queue *queue = &coordinator->router_queue;

    struct message_ids ids = {0}, to_read = {0}, older = {0};
    EACH(route, request->routes) {
        *ARRAY_ADD(&coordinator->arena, ids) = route->id;
        if (route->transfer || route->verdict == RPC_VERDICT_REJECTED ||
            router_queue_find(queue, route->id) == NULL)
            *ARRAY_ADD(&coordinator->arena, to_read) = route->id;
    }
    sources_load(coordinator, ids);
    records_load(coordinator, to_read);

    EACH(route, request->routes) {
        struct rpc_recorded *result = ARRAY_ADD(call->arena, response->results);
        struct selected *selected = router_queue_find(queue, route->id);
        if (route->transfer) {
            result->result = transfer(coordinator, route);
        } else if (selected == NULL) {
            result->result = recall_record(coordinator, call, route->id, result);
        } else {
            result->result = decide(coordinator, selected, route);
            if (predates_epoch(coordinator, route->id))
                *ARRAY_ADD(&coordinator->arena, older) = route->id;
        }
    }

    /* Destinations that were lost with a memory stage may have been handed off all the same. */
    if (coordinator->settings->profile.routed_work == BACKEND_MEMORY)
        completion_reconcile(coordinator, older);
    begin_select(coordinator, call, &request->select);
}
