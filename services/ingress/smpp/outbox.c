#include "ingress/smpp/outbox.h"

#include "base/clock.h"
#include "base/collections.h"
#include "base/log.h"
#include "base/random.h"
#include "ingress/smpp/deliver.h"
#include "rpc/batch.h"
#include "rpc/session.h"

enum {
    MOST_PER_CLAIM = 512,
    MOST_UNSETTLED = 16384, /* beyond it nothing is claimed until the store has caught up */
    CLAIM_WAIT = 60 * SECOND,
    CLAIM_TIMEOUT = CLAIM_WAIT + 10 * SECOND,
    FIRST_RETRY = 500,
    LONGEST_RETRY = 5 * MINUTE,
    MOST_ATTEMPTS = 1000, /* about three days; then it waits for an operator's replay */
};

struct smpp_delivery {
    struct message_id id;
    uint32_t attempts;
};

struct smpp_outbox {
    struct smpp_outbox *prev, *next;
    struct smpp_outboxes *all;
    char *login;
    struct smpp_receiver *receivers;
    struct random random;

    struct rpc_session *session;
    struct rpc_batch *settlements;
    struct rpc_pending *claim;
    uint64_t claimed_in; /* the session of the last claim */
    size_t unsettled;    /* claimed, and the store has not confirmed their settlement */
    bool detaching;
};

static void claim(struct smpp_outbox *outbox);

static void free_outbox(struct smpp_outbox *outbox)
{
    rpc_client_cancel(outbox->claim);
    rpc_session_free(outbox->session);
    rpc_batch_free(outbox->settlements);
    DL_DELETE(outbox->all->list, outbox);
    free(outbox->login);
    free(outbox);
}

void smpp_outboxes_free(struct smpp_outboxes *outboxes)
{
    struct smpp_outbox *outbox, *following;
    DL_FOREACH_SAFE(outboxes->list, outbox, following)
        free_outbox(outbox);
    buffer_free(&outboxes->text);
}

static void on_detached(void *context)
{
    struct smpp_outbox *outbox = context;
    struct smpp_outboxes *outboxes = outbox->all;
    free_outbox(outbox);
    outboxes->ended(outboxes->context);
}

/* Not before the settlements are in: the store would hand those receipts out again. */
static void detach_if_unused(struct smpp_outbox *outbox)
{
    if (outbox->receivers != NULL || !rpc_batch_is_empty(outbox->settlements))
        return;
    outbox->detaching = true;
    rpc_client_cancel(outbox->claim);
    outbox->claim = NULL;
    rpc_session_detach(outbox->session, on_detached);
}

static void settle(struct smpp_outbox *outbox, struct rpc_settled settled)
{
    struct arena *arena;
    struct rpc_settle_outbox_request *request =
        rpc_batch_add(outbox->settlements, sizeof(settled), &arena);
    *ARRAY_ADD(arena, request->items) = settled;
}

static void on_settled(void *context, const void *request, const void *response)
{
    (void)response;
    struct smpp_outbox *outbox = context;
    outbox->unsettled -= ((const struct rpc_settle_outbox_request *)request)->items.count;
    claim(outbox);
    detach_if_unused(outbox);
}

static struct rpc_settled after_failure(struct smpp_outbox *outbox, struct smpp_delivery delivery)
{
    uint32_t failures = delivery.attempts + 1;
    if (failures >= MOST_ATTEMPTS)
        return (struct rpc_settled){.id = delivery.id, .settlement = RPC_SETTLEMENT_EXHAUSTED};
    return (struct rpc_settled){
        .id = delivery.id,
        .settlement = RPC_SETTLEMENT_RETRY,
        .delay = random_backoff(&outbox->random, failures, FIRST_RETRY, LONGEST_RETRY),
    };
}

void smpp_outbox_settle(const struct smpp_receiver *receiver, struct smpp_delivery *delivery,
                        bool acknowledged)
{
    struct smpp_outbox *outbox = receiver->outbox;
    if (outbox != NULL && acknowledged) {
        receiver->client->instance->delivered_receipts++;
        settle(outbox, (struct rpc_settled){.id = delivery->id, .settlement = RPC_SETTLEMENT_DONE});
    } else if (outbox != NULL) {
        receiver->client->instance->failed_receipts++;
        settle(outbox, after_failure(outbox, *delivery));
    }
    free(delivery);
}

static uint32_t room_of(const struct smpp_receiver *receiver)
{
    return receiver->client->instance->policy.paused
               ? 0
               : smpp_connection_room(receiver->client->connection);
}

/* The one with the most room, so that a slow bind gets less. NULL if none has any. */
static struct smpp_receiver *choose_receiver(const struct smpp_outbox *outbox)
{
    struct smpp_receiver *receiver, *chosen = NULL;
    uint32_t most = 0;
    DL_FOREACH(outbox->receivers, receiver) {
        uint32_t room = room_of(receiver);
        if (room > most) {
            most = room;
            chosen = receiver;
        }
    }
    return chosen;
}

static void deliver(struct smpp_outbox *outbox, const struct rpc_outbox_item *item)
{
    outbox->unsettled++;
    struct smpp_receiver *receiver = choose_receiver(outbox);
    struct smpp_pdu pdu;
    struct error error;
    if (receiver == NULL) {
        settle(outbox, (struct rpc_settled){.id = item->id, .settlement = RPC_SETTLEMENT_RETURN});
    } else if (!smpp_deliver_pdu(&item->event, receiver->client, &outbox->all->text, &pdu,
                                 &error)) {
        log_error("cannot read the receipt of %s: %s",
                  message_id_format(item->event.message_id).text, error.text);
        settle(outbox,
               (struct rpc_settled){.id = item->id, .settlement = RPC_SETTLEMENT_EXHAUSTED});
    } else {
        struct smpp_delivery *delivery = NEW(struct smpp_delivery);
        *delivery = (struct smpp_delivery){item->id, item->attempts};
        smpp_connection_request(receiver->client->connection, &pdu, delivery);
    }
}

static void on_claimed(void *context, const struct rpc_reply *reply)
{
    struct smpp_outbox *outbox = context;
    outbox->claim = NULL;
    if (reply->error != NULL) {
        rpc_session_failed(outbox->session, outbox->claimed_in, reply->error);
    } else {
        const struct rpc_claim_outbox_response *response = reply->response;
        EACH(item, response->items)
            deliver(outbox, item);
    }
    claim(outbox);
}

static void claim(struct smpp_outbox *outbox)
{
    const struct rpc_session_state *state = rpc_session_state(outbox->session);
    uint64_t session = state->id;
    if (session == 0 || state->stopping || outbox->claim != NULL ||
        outbox->unsettled >= MOST_UNSETTLED)
        return;
    /* What an earlier session still has out is due in the store, and would come a second time. */
    if (session != outbox->claimed_in && outbox->unsettled > 0)
        return;

    uint64_t room = 0;
    const struct smpp_receiver *receiver;
    DL_FOREACH(outbox->receivers, receiver)
        room += room_of(receiver);
    if (room == 0)
        return;
    struct rpc_claim_outbox_request request = {
        .session = session,
        .limit = (uint32_t)MIN(room, MOST_PER_CLAIM),
        .wait = CLAIM_WAIT,
        .login = bytes_of(outbox->login),
    };
    outbox->claimed_in = session;
    outbox->claim = rpc_client_call(outbox->all->store, RPC_METHOD_CLAIM_OUTBOX, &request,
                                    CLAIM_TIMEOUT, on_claimed, outbox);
}

void smpp_outbox_ask(const struct smpp_receiver *receiver)
{
    if (receiver->outbox != NULL)
        claim(receiver->outbox);
}

static void on_session_changed(void *context)
{
    struct smpp_outbox *outbox = context;
    if (rpc_session_state(outbox->session)->id != outbox->claimed_in) {
        rpc_client_cancel(outbox->claim);
        outbox->claim = NULL;
    }
    claim(outbox);
}

static struct smpp_outbox *create_outbox(struct smpp_outboxes *outboxes, struct bytes login)
{
    struct smpp_outbox *outbox = NEW(struct smpp_outbox);
    outbox->all = outboxes;
    outbox->login = bytes_to_string(login);
    outbox->random = random_seeded_by_kernel();

    char *holder = string_format("%s/%s", outboxes->holder, outbox->login);
    struct rpc_session_options session = {.role = RPC_ROLE_OUTBOX,
                                          .holder = holder,
                                          .changed = on_session_changed,
                                          .context = outbox};
    outbox->session = rpc_session_start(outboxes->store, &session);
    free(holder);

    struct rpc_batch_options settlements = {
        .method = RPC_METHOD_SETTLE_OUTBOX, .answered = on_settled, .context = outbox};
    outbox->settlements = rpc_batch_create(outboxes->store, &settlements);
    DL_APPEND(outboxes->list, outbox);
    return outbox;
}

void smpp_outbox_join(struct smpp_outboxes *outboxes, struct smpp_receiver *receiver)
{
    struct bytes login = receiver->client->credential.login;
    struct smpp_outbox *outbox;
    DL_FOREACH(outboxes->list, outbox) {
        if (!outbox->detaching && bytes_is(login, outbox->login))
            break;
    }
    receiver->outbox = outbox != NULL ? outbox : create_outbox(outboxes, login);
    DL_APPEND(receiver->outbox->receivers, receiver);
    claim(receiver->outbox);
}

void smpp_outbox_leave(struct smpp_receiver *receiver)
{
    struct smpp_outbox *outbox = receiver->outbox;
    if (outbox == NULL)
        return;
    DL_DELETE(outbox->receivers, receiver);
    receiver->outbox = NULL;
    detach_if_unused(outbox);
}
