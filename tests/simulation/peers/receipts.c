/* Reports the providers' receipts, which may overtake their outcomes, come late or come twice. */
#include "peers/peer.h"

static void act(struct peer *peer)
{
    struct rpc_report_deliveries_request *request = NEW_REQUEST(rpc_report_deliveries_request);
    for (size_t i = 0; i < model.parts.count; i++) {
        const struct part *part = &model.parts.items[i];
        if (part->receipt_at > world.now)
            continue;
        bool final = !mishap(10);
        part->message->may_be_delivered |= final && part->fate == RPC_STATE_DELIVERED;
        part->message->may_fail |= final && part->fate != RPC_STATE_DELIVERED;
        *ADD(request->receipts) = (struct rpc_receipt){
            .correlation = i + 1,
            .provider_id = bytes_of(arena_format(&world.arena, "%zu", i + 1)),
            .provider = provider_name(part->provider),
            .state = final ? part->fate : RPC_STATE_ENROUTE,
            .final = final,
            .received_at = wall_clock(),
        };
    }
    if (request->receipts.count > 0)
        peer_call(peer, RPC_METHOD_REPORT_DELIVERIES, request);
}

static void check(struct peer *peer, const struct call *call, bool heard)
{
    (void)peer;
    const struct rpc_report_deliveries_request *request = call->request;
    EACH(receipt, request->receipts) {
        struct part *part = &model.parts.items[receipt->correlation - 1];
        part->acknowledged |= receipt->final;
        if (heard && receipt->final)
            part->receipt_at = NEVER;
    }
}

const struct role receipts_role = {.act = act, .check = check};
