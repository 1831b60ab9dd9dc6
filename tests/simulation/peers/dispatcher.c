/* Claims the work of one provider, and sends it, reports it or gives it back. */
#include "peers/peer.h"

static void accept_part(struct rpc_outcome *outcome, const struct holding *holding)
{
    struct rpc_part *part = ADD(outcome->parts);
    part->provider_id = bytes_of(arena_format(&world.arena, "%zu", model.parts.count + 1));
    if (!holding->reports)
        return;
    struct part *accepted = ADD(model.parts);
    *accepted = (struct part){
        .message = holding->message,
        .provider = holding->provider,
        .fate = one_in(8) ? RPC_STATE_UNDELIVERABLE : RPC_STATE_DELIVERED,
        .receipt_at = world.now + (one_in(2) ? 0 : draw(3 * SECOND)),
    };
    if (one_in(10))
        accepted->receipt_at = one_in(2) ? NEVER : world.now + world.settings.dlr.timeout;
    part->correlation = model.parts.count;
}

static void send_to_provider(const struct peer *peer, struct holding *holding)
{
    struct message *message = holding->message;
    trace("%s sends %s", peer->name, message->name);
    REQUIRE(!message->cancelled, RULE_CANCEL, "%s is sent although it was cancelled",
            message->name);
    struct rpc_outcome *outcome = holding->outcome = NEW_REQUEST(rpc_outcome);
    *outcome = (struct rpc_outcome){
        .id = holding->id,
        .generation = holding->generation,
        .destination = provider_name(holding->provider),
        .sent_at = world.now,
        .reports = holding->reports,
        .envelope = holding->reports ? holding->envelope : (struct bytes){0},
    };
    int64_t expires_at = message->envelope.expires_at;
    if (expires_at != 0 && expires_at <= world.now) {
        outcome->ending = RPC_ENDING_EXPIRED;
    } else if (one_in(12)) {
        outcome->ending = one_in(2) ? RPC_ENDING_REJECTED : RPC_ENDING_FAILED;
        message->may_fail |= holding->reports;
    } else {
        for (uint32_t parts = one_in(4) ? 3 : 1; parts > 0; parts--)
            accept_part(outcome, holding);
        message->sends++;
        message->sent_in = world.epoch;
    }
}

static bool report(struct peer *peer)
{
    struct rpc_complete_request *request = NEW_REQUEST(rpc_complete_request);
    EACH(holding, peer->held) {
        if (holding->outcome != NULL && !mishap(4)) {
            trace("%s reports %s", peer->name, holding->message->name);
            *ADD(request->outcomes) = *holding->outcome;
            peers_unclaim(holding);
        }
    }
    if (request->outcomes.count > 0)
        peer_call(peer, RPC_METHOD_COMPLETE, request);
    return request->outcomes.count > 0;
}

static void release(struct peer *peer, struct holding *holding)
{
    struct rpc_release_request *request = NEW_REQUEST(rpc_release_request);
    request->session = peer->session;
    uint32_t attempts = draw(2);
    *ADD(request->work) = (struct rpc_returned){.id = holding->id,
                                                .generation = holding->generation,
                                                .delay = attempts * draw(2 * SECOND),
                                                .attempts = attempts,
                                                .reroute = one_in(2)};
    trace("%s releases %s", peer->name, holding->message->name);
    REMOVE(peer->held, holding);
    peer_call(peer, RPC_METHOD_RELEASE, request);
}

static void act(struct peer *peer)
{
    EACH(holding, peer->held) {
        if (holding->outcome != NULL || !peer_is_attached(peer) || mishap(3))
            continue;
        if (world.stopping || mishap(8)) {
            release(peer, holding);
            return;
        }
        send_to_provider(peer, holding);
    }
    if (report(peer) || peer->session == 0)
        return;
    struct rpc_claim_work_request *request = NEW_REQUEST(rpc_claim_work_request);
    *request = (struct rpc_claim_work_request){peer->session, 1 + draw(4),
                                               peer->held.count == 0 ? draw(SECOND) : 0};
    peer_call(peer, RPC_METHOD_CLAIM_WORK, request);
}

static void take(struct peer *peer, const struct rpc_work *work, bool heard)
{
    struct message *message = model_find(work->id);
    const struct destination *recorded =
        standing_destination(&message->now, peer->provider, work->generation);
    REQUIRE(recorded != NULL && message->now.pending, RULE_VISIBLE,
            "%s is handed to %s, and has no such work", message->name, peer->name);
    /* Once a record is lost with memory, a transfer may take the new one where the old one went. */
    bool may_repeat = world.settings.profile.routed_work == BACKEND_MEMORY && work->generation > 0;
    REQUIRE(recorded->state == WORK_WAITING &&
                (may_repeat ||
                 standing_handoff(&message->now, peer->provider, work->generation) == NULL),
            RULE_HAND_OFF, "%s is handed to %s again after its outcome", message->name, peer->name);
    REQUIRE(recorded->due <= world.now * 1000, RULE_CLAIM, "%s is handed out before its delay ends",
            message->name);
    REQUIRE(recorded->envelope == 0 || recorded->envelope == bytes_hash(work->envelope, 0),
            RULE_RECORD, "%s is not handed out as the filters left it", message->name);
    peer->starved = false;
    peer_take(peer,
              (struct holding){.message = message,
                               .id = work->id,
                               .provider = peer->provider,
                               .generation = work->generation,
                               .reports = work->reports,
                               .envelope = work->envelope},
              heard);
}

static void check_outcome(struct peer *peer, const struct rpc_outcome *outcome, bool heard)
{
    const struct message *message = model_find(outcome->id);
    const struct destination *was =
        standing_destination(&message->before, peer->provider, outcome->generation);
    const struct destination *is =
        standing_destination(&message->now, peer->provider, outcome->generation);
    REQUIRE(was == NULL || is == NULL || is->state == WORK_TERMINAL, RULE_HAND_OFF,
            "the outcome of %s is acknowledged, and its work remains", message->name);
    EACH(holding, peer->held) {
        if (heard && holding->message == message && holding->generation == outcome->generation) {
            REMOVE(peer->held, holding);
            break;
        }
    }
}

static void check(struct peer *peer, const struct call *call, bool heard)
{
    if (call->method == RPC_METHOD_CLAIM_WORK) {
        const struct rpc_claim_work_response *response = call->response;
        EACH(work, response->work)
            take(peer, work, heard);
    } else if (call->method == RPC_METHOD_COMPLETE) {
        const struct rpc_complete_request *request = call->request;
        EACH(outcome, request->outcomes)
            check_outcome(peer, outcome, heard);
    }
}

const struct role dispatcher_role = {true, RPC_ROLE_PROVIDER, act, check};
