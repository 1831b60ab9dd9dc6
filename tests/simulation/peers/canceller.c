/* Cancels messages, mostly recent ones, wherever they are. */
#include "peers/peer.h"

static void act(struct peer *peer)
{
    if (world.calm || model.messages.count == 0)
        return;
    size_t back = draw(MIN(model.messages.count, 40));
    struct message *message = model.messages.items[model.messages.count - 1 - back];
    /* What a dispatcher has sent and the store has not yet heard of is the hard case. */
    if (one_in(2)) {
        EACH(other, model.messages) {
            if ((*other)->sends > 0 && (*other)->now.pending && !(*other)->now.has_status)
                message = *other;
        }
    }
    if (!message->acknowledged)
        return;

    /* A part may be joined in this very step, so the whole group may end. */
    uint16_t reference = message->envelope.concatenation.reference;
    message->cancel_asked = true;
    EACH(other, model.messages)
        (*other)->cancel_asked |=
            reference != 0 && (*other)->envelope.concatenation.reference == reference;
    struct rpc_cancel_request *request = NEW_REQUEST(rpc_cancel_request);
    ADD(request->messages)->id = message->envelope.id;
    peer_call(peer, RPC_METHOD_CANCEL, request);
}

static void check(struct peer *peer, const struct call *call, bool heard)
{
    (void)peer, (void)heard;
    const struct rpc_cancel_request *request = call->request;
    const struct rpc_cancel_response *response = call->response;
    struct message *message = model_find(request->messages.items->id)->carrier;
    enum rpc_result result = response->results.items->result;
    trace("%s is cancelled with result %d", message->name, result);
    REQUIRE(result != RPC_RESULT_NOT_FOUND || message->lost || world.crowded || message->damaged,
            RULE_ACKNOWLEDGE, "%s is not found", message->name);
    if (result != RPC_RESULT_OK || message->cancelled)
        return;

    REQUIRE(message->sends == 0, RULE_CANCEL, "%s is cancelled although it was sent",
            message->name);
    REQUIRE(!message->before.pending || !peers_hold_for_sending(message), RULE_CANCEL,
            "%s is cancelled while a dispatcher holds it", message->name);
    REQUIRE(!message->now.pending, RULE_CANCEL, "%s is cancelled and still pending", message->name);
    message->cancelled = true;
}

const struct role canceller_role = {.act = act, .check = check};
