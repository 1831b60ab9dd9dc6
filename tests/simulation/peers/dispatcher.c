/* Claims the work of one provider, and sends it, reports it or gives it back. */
#include "peers/peer.h"

static void accept_part(struct rpc_part *part, const struct holding *holding)
{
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

/* Until the run calms down, the provider takes only two of such a message's three parts. */
static bool has_troubled_recipient(const struct holding *holding)
{
    return !world.calm && holding->reports &&
           bytes_hash(bytes_of(holding->message->name), 0) % 8 == 0;
}

static void begin_sending(struct holding *holding)
{
    holding->must_wait = true;
    if (holding->begun.parts.count > 0)
        return;
    holding->begun.sent_at = wall_clock();
    holding->message->sends++;
    for (uint32_t number = 1; number <= 2; number++) {
        struct rpc_part *part = ADD(holding->begun.parts);
        accept_part(part, holding);
        part->number = number;
    }
}

static void finish_sending(struct rpc_outcome *outcome, const struct holding *holding)
{
    EACH(part, holding->begun.parts)
        *ADD(outcome->parts) = *part;
    size_t count = outcome->parts.count > 0 || one_in(4) ? 3 : 1;
    while (outcome->parts.count < count)
        accept_part(ADD(outcome->parts), holding);
    holding->message->sends++;
}

static void send_to_provider(const struct peer *peer, struct holding *holding)
{
    struct message *message = holding->message;
    trace("%s sends %s", peer->name, message->name);
    REQUIRE(!message->cancelled, RULE_CANCEL, "%s is sent although it was cancelled",
            message->name);
    int64_t expires_at = message->envelope.expires_at;
    bool has_expired = expires_at != 0 && expires_at <= world.now;
    if (!has_expired && has_troubled_recipient(holding)) {
        begin_sending(holding);
        return;
    }
    struct rpc_outcome *outcome = holding->outcome = NEW_REQUEST(rpc_outcome);
    *outcome = (struct rpc_outcome){
        .id = holding->id,
        .generation = holding->generation,
        .destination = provider_name(holding->provider),
        .sent_at = holding->begun.parts.count > 0 ? holding->begun.sent_at : wall_clock(),
        .reports = holding->reports,
        .envelope = holding->reports ? holding->envelope : (struct bytes){0},
    };
    if (has_expired) {
        outcome->ending = RPC_ENDING_EXPIRED;
    } else if (one_in(12)) {
        outcome->ending = one_in(2) ? RPC_ENDING_REJECTED : RPC_ENDING_FAILED;
        message->may_fail |= holding->reports;
    } else {
        finish_sending(outcome, holding);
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
    if (request->work.items->reroute && holding->reports)
        holding->message->begun.part_count = 0;
    trace("%s releases %s", peer->name, holding->message->name);
    REMOVE(peer->held, holding);
    peer_call(peer, RPC_METHOD_RELEASE, request);
}

/* The dispatcher holds it until it hears that its parts are committed. */
static void release_begun(struct peer *peer, const struct holding *holding)
{
    struct rpc_release_request *request = NEW_REQUEST(rpc_release_request);
    request->session = peer->session;
    request->provider = provider_name(peer->provider);
    *ADD(request->work) = (struct rpc_returned){.id = holding->id,
                                                .generation = holding->generation,
                                                .delay = one_in(4) ? 0 : draw(4 * SECOND),
                                                .begun = holding->begun};
    trace("%s releases %s with its accepted parts", peer->name, holding->message->name);
    peers_unclaim(holding);
    peer_call(peer, RPC_METHOD_RELEASE, request);
}

static void act(struct peer *peer)
{
    EACH(holding, peer->held) {
        if (holding->must_wait && peer_is_attached(peer)) {
            release_begun(peer, holding);
            return;
        }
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
    REQUIRE(!work->reports || work->begun.parts.count >= message->begun.part_count, RULE_HAND_OFF,
            "the accepted parts of %s are handed out to be sent again", message->name);
    peer->starved = false;
    peer_take(peer,
              (struct holding){.message = message,
                               .id = work->id,
                               .provider = peer->provider,
                               .generation = work->generation,
                               .reports = work->reports,
                               .envelope = work->envelope,
                               .begun = work->begun},
              heard);
}

static void let_go(struct peer *peer, const struct message *message, uint32_t generation)
{
    EACH(holding, peer->held) {
        if (holding->message == message && holding->generation == generation) {
            REMOVE(peer->held, holding);
            return;
        }
    }
}

static void check_outcome(struct peer *peer, const struct rpc_outcome *outcome, bool heard)
{
    struct message *message = model_find(outcome->id);
    if (outcome->reports)
        message->begun.part_count = 0;
    const struct destination *was =
        standing_destination(&message->before, peer->provider, outcome->generation);
    const struct destination *is =
        standing_destination(&message->now, peer->provider, outcome->generation);
    REQUIRE(was == NULL || is == NULL || is->state == WORK_TERMINAL, RULE_HAND_OFF,
            "the outcome of %s is acknowledged, and its work remains", message->name);
    if (heard)
        let_go(peer, message, outcome->generation);
}

static void check_returned(struct peer *peer, const struct rpc_returned *returned, bool heard)
{
    struct message *message = model_find(returned->id);
    if (returned->begun.parts.count == 0)
        return;
    const struct destination *work =
        standing_destination(&message->now, peer->provider, returned->generation);
    if (work != NULL && work->state == WORK_WAITING)
        message->begun =
            (struct begun){returned->begun.parts.count, peer->provider, returned->generation};
    if (heard)
        let_go(peer, message, returned->generation);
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
    } else if (call->method == RPC_METHOD_RELEASE) {
        const struct rpc_release_request *request = call->request;
        EACH(returned, request->work)
            check_returned(peer, returned, heard);
    }
}

const struct role dispatcher_role = {true, RPC_ROLE_PROVIDER, act, check};
