/* Routed work -> another provider's queue, by a router's choice or by an operator's. */
#include "queries/waiting.h"
#include "routed_work/claims.h"
#include "routed_work/records.h"
#include "transitions/support/begun.h"
#include "transitions/support/finish.h"
#include "transitions/transitions.h"

enum {
    MOST_DESTINATIONS = 256,
};

static bool is_evacuated(const struct rpc_select_request *request, const struct queue *queue)
{
    EACH(named, request->evacuate) {
        if (bytes_equal(named->destination, queue->provider->name) &&
            bytes_equal(named->pool, queue->pool))
            return true;
    }
    return false;
}

void reroute_take(struct stages *stages, struct call *call,
                  const struct rpc_select_request *request, struct taking *taking,
                  struct rpc_select_response *response)
{
    bool settled = leases_are_settled(&stages->routed_work);
    for (uint8_t priority = PRIORITY_COUNT; priority-- > 0;) {
        for (struct provider *provider = stages->routed_work.providers; provider;
             provider = provider->hh.next) {
            struct queue *queue;
            DL_FOREACH(provider->queues, queue) {
                if (queue->state == WORK_REROUTING || (settled && is_evacuated(request, queue)))
                    take_work(stages, queue, priority, taking);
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
        records_load(&stages->routed_work, (struct message_ids){&selected->id, 1});
        EACH(other, records_find(&stages->routed_work, selected->id)->works) {
            if (other->slot != taken->work.slot)
                *ARRAY_ADD(call->arena, selected->others) = work_describe(other, call->arena);
        }
    }
}

bool route_is_valid(const struct rpc_route *route)
{
    if (route->verdict != RPC_VERDICT_ROUTED)
        return route->verdict <= RPC_VERDICT_REJECTED;
    size_t reporting = 0;
    EACH(destination, route->destinations) {
        if (!provider_name_is_valid(destination->name) ||
            (destination->pool.size > 0 && !provider_name_is_valid(destination->pool)))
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

/* The other provider sends every part, whatever this one had begun. */
static void move(struct stages *stages, struct work *work, struct bytes provider, struct bytes pool)
{
    begun_drop(stages, work);
    work_move(&stages->routed_work, work, provider, pool);
}

enum rpc_result reroute_record(struct stages *stages, const struct rpc_route *route)
{
    struct record *record = records_find(&stages->routed_work, route->id);
    struct work *work = record_find_work(record, route->destination, route->generation);
    if (work == NULL || work->lane.state == WORK_TERMINAL)
        return RPC_RESULT_NOT_FOUND;
    const struct claim *claim = claims_find_work(&stages->routed_work, work);
    if (claim == NULL || claim->holder == NULL || claim->holder->role != RPC_ROLE_ROUTER)
        return RPC_RESULT_CONFLICT;

    bool valid = route_is_valid(route);
    if (valid && route->verdict == RPC_VERDICT_REJECTED) {
        finish_work(stages, work, RPC_ENDING_REJECTED, route->reason);
        return RPC_RESULT_OK;
    }
    if (valid && route->verdict == RPC_VERDICT_ROUTED) {
        const struct rpc_destination *chosen = &route->destinations.items[0];
        move(stages, work, chosen->name, chosen->pool);
        return RPC_RESULT_OK;
    }
    struct work changed = *work;
    int64_t waited = message_age(stages->step, work->id);
    changed.due = due_after(stages->step, MIN(MAX(waited / 4, SECOND), MINUTE));
    work_transfer(&stages->routed_work, work, &changed);
    return valid ? RPC_RESULT_OK : RPC_RESULT_INVALID;
}

static bool has_destination(const struct record *record, struct bytes provider)
{
    EACH(work, record->works) {
        if (bytes_equal(work->lane.destination, provider))
            return true;
    }
    return false;
}

/* No provider returned it, so `returns` stays, and it may still be cancelled. */
static void hand_to_router(struct stages *stages, struct work *work)
{
    if (claims_hold_work(&stages->routed_work, work))
        return;
    struct work changed = *work;
    changed.lane.state = WORK_REROUTING;
    changed.due = stages->step->now_us;
    work_transfer(&stages->routed_work, work, &changed);
}

static void reroute(struct stages *stages, struct call *call, const struct waiting_message *waiting)
{
    const struct rpc_queue_request *request = call->request;
    struct rpc_queue_counts *counts = &((struct rpc_queue_response *)call->response)->counts;
    struct work *work = waiting->work;
    if (waiting_standing(stages, waiting) == RPC_STANDING_CLAIMED) {
        counts->claimed++;
    } else if (has_destination(records_find(&stages->routed_work, work->id), request->to)) {
        counts->duplicates++;
    } else {
        counts->done++;
        if (request->dry_run)
            return;
        if (request->to.size > 0)
            move(stages, work, request->to, (struct bytes){0});
        else
            hand_to_router(stages, work);
    }
}

void reroute_queue(struct stages *stages, struct call *call)
{
    const struct rpc_queue_request *request = call->request;
    if (request->waiting == RPC_WAITING_ROUTED)
        waiting_visit_settled(stages, call, "rerouting", reroute);
    else
        error_set(&call->failure, ERROR_INVALID, "only routed work can be rerouted");
}
