#include "coordinator/outbox_claims.h"

#include "coordinator/sealed.h"
#include "coordinator/state.h"

enum {
    CLAIMS_IN_DOUBT = 4, /* for an endpoint that is not known to answer */
    SHARE_OF_ROOM = 16,  /* an endpoint's claims stay below this fraction of what is free */
};

struct outbox_claim {
    struct message_id id;
    const struct session *holder;
    struct outbox_endpoint *endpoint;
    UT_hash_handle hh;
};

void outbox_claims_free(struct outbox *outbox)
{
    HASH_RELEASE(outbox->claims, free);
}

size_t outbox_count_claims(const struct outbox *outbox)
{
    return HASH_COUNT(outbox->claims);
}

static struct outbox_claim *find_claim(const struct outbox *outbox, struct message_id id)
{
    struct outbox_claim *claim;
    HASH_FIND_ID(outbox->claims, id, claim);
    return claim;
}

bool outbox_is_claimed(const struct outbox *outbox, struct message_id id)
{
    return find_claim(outbox, id) != NULL;
}

static void drop_claim(struct outbox *outbox, struct outbox_claim *claim)
{
    claim->endpoint->claimed--;
    outbox->url_claims -= claim->endpoint->is_url;
    HASH_DISCARD(outbox->claims, claim, free);
}

void outbox_return_all(struct coordinator *coordinator, const struct session *holder)
{
    struct outbox_claim *claim, *next;
    HASH_ITER(hh, coordinator->outbox.claims, claim, next) {
        if (claim->holder == holder) {
            lane_rewind(&claim->endpoint->lane);
            drop_claim(&coordinator->outbox, claim);
        }
    }
}

/* Claiming */

/* Returns how many bytes it added to the response. */
static size_t take_item(struct coordinator *coordinator, struct call *call,
                        const struct session *holder, struct outbox_endpoint *endpoint,
                        const struct outbox_record *record)
{
    struct outbox *outbox = &coordinator->outbox;
    struct rpc_claim_outbox_response *response = call->response;
    struct rpc_outbox_item item = {.id = record->id, .attempts = record->attempts};
    if (outbox_is_claimed(outbox, record->id))
        return 0;
    if (!sealed_decode(RPC_EVENT_FIELDS, arena_copy(call->arena, record->content), &item.event,
                       call->arena)) {
        outbox_drop_damaged(coordinator, record);
        return 0;
    }

    struct outbox_claim *claim = NEW(struct outbox_claim);
    *claim = (struct outbox_claim){.id = record->id, .holder = holder, .endpoint = endpoint};
    HASH_ADD_ID(outbox->claims, id, claim);
    endpoint->claimed++;
    item.endpoint = arena_copy(call->arena, endpoint->name);
    outbox->url_claims += endpoint->is_url;
    *ARRAY_ADD(call->arena, response->items) = item;
    return record->content.size;
}

/*
 * How many claims the endpoint may have now. A call that hangs keeps its place until it times out,
 * so shares shrink as the room does, and the endpoints that are failing never get its second half.
 */
static size_t allowance(const struct outbox *outbox, const struct outbox_endpoint *endpoint,
                        const struct rpc_claim_outbox_request *request)
{
    size_t most = request->per_endpoint > 0 ? request->per_endpoint : SIZE_MAX;
    if (request->capacity == 0)
        return most;
    size_t open = endpoint->health == ENDPOINT_FAILING ? request->capacity / 2 : request->capacity;
    if (outbox->url_claims >= open)
        return 0;
    if (endpoint->health != ENDPOINT_ANSWERING)
        most = MIN(most, CLAIMS_IN_DOUBT);
    else if (request->per_endpoint > 0)
        most += MIN(request->prefetch, endpoint->streak / most * most);
    return MIN(most, 1 + (open - outbox->url_claims) / SHARE_OF_ROOM);
}

/* False once the response is full. */
static bool take(struct coordinator *coordinator, struct call *call, const struct session *holder,
                 struct outbox_endpoint *endpoint, size_t *bytes)
{
    const struct rpc_claim_outbox_request *request = call->request;
    const struct rpc_claim_outbox_response *response = call->response;
    size_t cap = allowance(&coordinator->outbox, endpoint, request);
    while (response->items.count < request->limit && *bytes < MOST_RESPONSE_BYTES) {
        if (endpoint->claimed >= cap)
            return true;
        /* A page of the largest items must still fit in what a caller can receive. */
        size_t limit =
            MIN(MIN(request->limit - response->items.count, cap - endpoint->claimed), 128);
        struct outbox_records page = outbox_pass_due(coordinator, endpoint, limit);
        if (page.count == 0)
            return true;
        EACH(record, page)
            *bytes += take_item(coordinator, call, holder, endpoint, record);
    }
    return false;
}

void outbox_claim(struct coordinator *coordinator, struct call *call)
{
    const struct rpc_claim_outbox_request *request = call->request;
    wait_for(coordinator, call, request->wait);
}

bool outbox_poll_claim(struct coordinator *coordinator, struct call *call)
{
    const struct rpc_claim_outbox_request *request = call->request;
    const struct rpc_claim_outbox_response *response = call->response;
    struct outbox *outbox = &coordinator->outbox;
    const struct session *holder =
        session_of_call(coordinator, call, request->session, RPC_ROLE_OUTBOX);
    if (holder == NULL)
        return true;
    if (coordinator->stopping || outbox->depth == 0)
        return false;

    size_t bytes = 0;
    if (request->login.size > 0) {
        struct outbox_endpoint *endpoint = outbox_find_login(coordinator, request->login);
        if (endpoint != NULL)
            take(coordinator, call, holder, endpoint, &bytes);
        return response->items.count > 0;
    }
    /* Those that were served go to the back, so that scarce room goes round. */
    struct outbox_endpoint *endpoint, *next, *served = NULL;
    DL_FOREACH_SAFE(outbox->urls, endpoint, next) {
        size_t before = response->items.count;
        bool has_room = take(coordinator, call, holder, endpoint, &bytes);
        if (response->items.count > before) {
            DL_DELETE(outbox->urls, endpoint);
            DL_APPEND(served, endpoint);
        }
        if (!has_room)
            break;
    }
    DL_CONCAT(outbox->urls, served);
    return response->items.count > 0;
}

/* Settling */

static void settle_record(struct coordinator *coordinator, struct outbox_record *record,
                          const struct rpc_settled *settled)
{
    if (settled->settlement == RPC_SETTLEMENT_DONE) {
        outbox_remove(coordinator, record);
        return;
    }
    /* What is not due cannot have been attempted since it was last settled, so this is a repeat. */
    if (record->due > coordinator->turn || bytes_equal(record->endpoint, ENDPOINT_EXHAUSTED))
        return;
    record->attempts++;
    if (settled->settlement == RPC_SETTLEMENT_EXHAUSTED)
        outbox_move(coordinator, record, ENDPOINT_EXHAUSTED, coordinator->turn);
    else
        outbox_move(coordinator, record, record->endpoint, turn_after(coordinator, settled->delay));
}

static void note_answer(struct outbox_endpoint *endpoint, bool succeeded)
{
    endpoint->health = succeeded ? ENDPOINT_ANSWERING : ENDPOINT_FAILING;
    endpoint->streak = succeeded ? endpoint->streak + 1 : 0;
}

void outbox_settle(struct coordinator *coordinator, struct call *call)
{
    const struct rpc_settle_outbox_request *request = call->request;
    struct outbox *outbox = &coordinator->outbox;
    struct message_ids to_read = {0};
    EACH(settled, request->items) {
        struct outbox_claim *claim = find_claim(outbox, settled->id);
        if (claim != NULL && settled->settlement != RPC_SETTLEMENT_RETURN)
            note_answer(claim->endpoint, settled->settlement == RPC_SETTLEMENT_DONE);
        if (claim != NULL && settled->settlement == RPC_SETTLEMENT_DONE)
            outbox_remove(coordinator, &(struct outbox_record){.id = claim->id,
                                                               .endpoint = claim->endpoint->name});
        else if (claim != NULL && settled->settlement == RPC_SETTLEMENT_RETURN)
            lane_rewind(&claim->endpoint->lane);
        else if (settled->settlement != RPC_SETTLEMENT_RETURN)
            *ARRAY_ADD(&coordinator->arena, to_read) = settled->id;
        if (claim != NULL)
            drop_claim(outbox, claim);
    }
    if (to_read.count == 0)
        return;

    message_ids_make_distinct(&to_read);
    struct outbox_records found = {0};
    STORE(&coordinator->storage, receipts, read_outbox, to_read, &coordinator->arena, &found);
    EACH(record, found) {
        EACH(settled, request->items) {
            if (message_id_equal(settled->id, record->id) &&
                settled->settlement != RPC_SETTLEMENT_RETURN) {
                settle_record(coordinator, record, settled);
                break;
            }
        }
    }
}
