#include "router/batch.h"

#include "base/clock.h"
#include "base/log.h"

struct batch {
    struct routing *routing;
    struct arena *arena;
    struct tally *tally;
    struct buffer encoded;
};

static const enum rpc_verdict verdicts[ROUTING_VERDICT_COUNT] = {
    [ROUTING_ROUTED] = RPC_VERDICT_ROUTED,
    [ROUTING_UNROUTABLE] = RPC_VERDICT_UNROUTABLE,
    [ROUTING_REJECTED] = RPC_VERDICT_REJECTED,
};

static struct transfer transfer_of(const struct rpc_selected *message, struct arena *arena)
{
    struct bytes *names = ARENA_NEW(arena, struct bytes, 2 * message->others.count + 1);
    struct transfer transfer = {message->destination, message->pool, message->returns,
                                message->copy, .others.items = names};
    EACH(other, message->others) {
        names[transfer.others.count++] = other->name;
        names[transfer.others.count++] = other->pool;
    }
    return transfer;
}

static struct decision decide(const struct batch *batch, const struct rpc_selected *message,
                              struct envelope *envelope)
{
    struct error error;
    if (!envelope_decode(message->envelope, envelope, &error)) {
        log_error("cannot read message %s: %s", message_id_format(message->id).text, error.text);
        /* A newer format waits for a newer router. Damage does not heal. */
        if (error.kind == ERROR_UNSUPPORTED)
            return (struct decision){.verdict = ROUTING_UNROUTABLE};
        return (struct decision){.verdict = ROUTING_REJECTED, .reason = "its record is damaged"};
    }

    struct routing_request request = {.envelope = envelope};
    struct transfer transfer;
    if (message->transfer) {
        transfer = transfer_of(message, batch->arena);
        request.transfer = &transfer;
    }
    return routing_decide(batch->routing, &request);
}

static void add_destinations(struct batch *batch, const struct decision *decision,
                             struct rpc_route *route)
{
    struct bytes rewritten = {0};
    if (decision->rewritten != NULL) {
        buffer_clear(&batch->encoded);
        envelope_encode(decision->rewritten, &batch->encoded);
        rewritten = arena_copy(batch->arena, buffer_bytes(&batch->encoded));
    }

    route->destinations.items =
        ARENA_NEW(batch->arena, struct rpc_destination, decision->destinations.count);
    EACH(destination, decision->destinations)
        route->destinations.items[route->destinations.count++] = (struct rpc_destination){
            .name = bytes_of(destination->provider),
            .pool = bytes_of(destination->pool),
            .envelope = rewritten,
            .reports = destination->reports,
        };
}

static struct rpc_route route_one(struct batch *batch, const struct rpc_selected *message)
{
    struct envelope envelope;
    struct decision decision = decide(batch, message, &envelope);
    struct rpc_route route = {
        .id = message->id,
        .verdict = verdicts[decision.verdict],
        .reason = arena_copy(batch->arena, bytes_of(decision.reason)),
        .transfer = message->transfer,
        .generation = message->generation,
        .destination = message->destination,
    };
    if (decision.verdict == ROUTING_ROUTED)
        add_destinations(batch, &decision, &route);
    tally_decision(batch->tally, message->id, message->transfer, &decision);
    return route;
}

void batch_route(struct routing *routing, const struct rpc_select_response *selected, int64_t until,
                 struct rpc_record_destinations_request *request, struct arena *arena,
                 struct tally *tally)
{
    struct batch batch = {routing, arena, tally, .encoded = {0}};
    int64_t began = clock_monotonic_microseconds();
    request->routes.items = ARENA_NEW(arena, struct rpc_route, selected->messages.count);
    EACH(message, selected->messages) {
        request->routes.items[request->routes.count++] = route_one(&batch, message);
        if (clock_monotonic() >= until)
            break;
    }
    buffer_free(&batch.encoded);
    histogram_observe(&tally->batch_time, clock_monotonic_microseconds() - began);
}
