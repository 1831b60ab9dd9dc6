/* Takes selected messages and transfers, and routes, copies, filters, refuses or defers them. */
#include "peers/peer.h"

static void select_more(struct peer *peer)
{
    struct rpc_record_destinations_request *no_routes =
        NEW_REQUEST(rpc_record_destinations_request);
    struct rpc_select_request *request = &no_routes->select;
    request->session = peer->session;
    request->limit = 1 + draw(6);
    request->routes_changed = one_in(world.calm ? 2 : 20);
    if (mishap(10))
        ADD(request->evacuate)->destination = provider_name(draw(PROVIDER_COPY));
    peer_call(peer, RPC_METHOD_RECORD_DESTINATIONS, no_routes);
}

static struct bytes filter(struct bytes encoded)
{
    struct envelope envelope;
    struct error error;
    struct buffer filtered = {0};
    ENSURE(envelope_decode(encoded, &envelope, &error));
    envelope.from.text = bytes_of(arena_format(&world.arena, "Filter%u", draw(1000)));
    envelope_encode(&envelope, &filtered);
    encoded = arena_copy(&world.arena, buffer_bytes(&filtered));
    buffer_free(&filtered);
    return encoded;
}

static struct rpc_route decide(const struct holding *holding)
{
    struct rpc_route route = {.id = holding->id,
                              .transfer = holding->provider != PROVIDER_NONE,
                              .generation = holding->generation,
                              .destination = provider_name(holding->provider)};
    if (mishap(8)) {
        route.verdict = RPC_VERDICT_UNROUTABLE;
        return route;
    }
    if (mishap(25)) {
        route.verdict = RPC_VERDICT_REJECTED;
        holding->message->may_fail = true;
        return route;
    }
    bool copies = route.transfer ? !holding->reports : one_in(3);
    if (copies)
        ADD(route.destinations)->name = provider_name(PROVIDER_COPY);
    if (!copies || !route.transfer) {
        *ADD(route.destinations) = (struct rpc_destination){
            .name = provider_name(draw(PROVIDER_COPY)),
            .envelope = one_in(4) ? filter(holding->envelope) : (struct bytes){0},
            .reports = true,
        };
    }
    return route;
}

static void act(struct peer *peer)
{
    struct rpc_record_destinations_request *request = (void *)peer->unanswered;
    if (request == NULL && peer->held.count == 0) {
        select_more(peer);
        return;
    }
    if (request == NULL) {
        request = NEW_REQUEST(rpc_record_destinations_request);
        EACH(holding, peer->held)
            *ADD(request->routes) = decide(holding);
        peer->held.count = 0;
    }
    EACH(route, request->routes) {
        trace("%s gives %s verdict %d", peer->name, model_find(route->id)->name, route->verdict);
        peers_unclaim(&(struct holding){.id = route->id,
                                        .provider = provider_named(route->destination),
                                        .generation = route->generation});
    }
    peer->unanswered = request;
    peer_call(peer, RPC_METHOD_RECORD_DESTINATIONS, request);
}

static void take(struct peer *peer, const struct rpc_selected *selected, bool heard)
{
    struct message *message = model_find(selected->id);
    const struct standing *now = &message->now;
    struct holding holding = {.message = message,
                              .id = selected->id,
                              .provider = provider_named(selected->destination),
                              .generation = selected->generation,
                              .reports = !selected->copy,
                              .envelope = selected->envelope};
    if (selected->transfer) {
        REQUIRE(standing_destination(now, holding.provider, holding.generation) != NULL,
                RULE_VISIBLE, "%s is offered for transfer, and has no such work", message->name);
    } else {
        REQUIRE(now->selected && now->pending, RULE_VISIBLE,
                "%s is handed to a router, and is not selected", message->name);
        REQUIRE(now->destination_count == 0, RULE_RECORD,
                "%s is handed to a router although it has destinations", message->name);
    }
    peer_take(peer, holding, heard);
}

static void check_recorded(const struct rpc_route *route, const struct rpc_recorded *result)
{
    const struct message *message = model_find(route->id);
    const struct standing *now = &message->now;
    REQUIRE(result->result != RPC_RESULT_INVALID, RULE_RECORD, "the route of %s is called invalid",
            message->name);
    if (route->transfer || !now->pending)
        return;
    if (message->before.destination_count > 0) {
        REQUIRE(result->earlier.count == now->destination_count, RULE_RECORD,
                "recording %s again does not return its first record", message->name);
    } else if (result->result == RPC_RESULT_OK && route->verdict == RPC_VERDICT_ROUTED &&
               result->earlier.count == 0) {
        REQUIRE(now->destination_count == route->destinations.count && !now->selected, RULE_RECORD,
                "the destinations of %s are not recorded", message->name);
        for (size_t i = 0; i < route->destinations.count; i++) {
            const struct rpc_destination *asked = &route->destinations.items[i];
            REQUIRE(now->destinations[i].provider == provider_named(asked->name) &&
                        now->destinations[i].envelope ==
                            (asked->envelope.size > 0 ? bytes_hash(asked->envelope, 0) : 0),
                    RULE_RECORD, "%s is not recorded as it was routed", message->name);
        }
    }
}

static void check(struct peer *peer, const struct call *call, bool heard)
{
    const struct rpc_record_destinations_request *request = call->request;
    const struct rpc_record_destinations_response *response = call->response;
    if (request->select.limit > 0) {
        EACH(selected, response->selected.messages)
            take(peer, selected, heard);
        return;
    }
    for (size_t i = 0; i < request->routes.count; i++)
        check_recorded(&request->routes.items[i], &response->results.items[i]);
    if (heard)
        peer->unanswered = NULL;
}

const struct role router_role = {true, RPC_ROLE_ROUTER, act, check};
