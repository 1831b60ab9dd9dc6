#include "receipts/outbox/claims.h"

#include "common/checksummed.h"
#include "receipts/outbox/items.h"

enum {
    CLAIMS_IN_DOUBT = 4, /* for an endpoint that is not known to answer */

    /* The claims of each stay below this fraction of the room that is free. */
    ENDPOINT_SHARE = 16,
    OWNER_SHARE = 4,

    KEPT_FOR_INBOUND = 16, /* this fraction of the room */
};

struct outbox_claim {
    struct message_id id;
    const struct session *holder;
    struct outbox_endpoint *endpoint;
    int64_t due;
    size_t size; /* of the item's content */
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

static void add_claim(struct outbox *outbox, const struct session *holder,
                      struct outbox_endpoint *endpoint, const struct outbox_record *record)
{
    struct outbox_claim *claim = NEW(struct outbox_claim);
    *claim = (struct outbox_claim){record->id, holder, endpoint, .due = record->due,
                                   .size = record->content.size};
    HASH_ADD_ID(outbox->claims, id, claim);
    endpoint->claimed++;
    endpoint->owner->claimed++;
    outbox->url_claims += endpoint->use != USE_BINDS;
}

static void drop_claim(struct outbox *outbox, struct outbox_claim *claim)
{
    claim->endpoint->claimed--;
    claim->endpoint->owner->claimed--;
    outbox->url_claims -= claim->endpoint->use != USE_BINDS;
    HASH_DISCARD(outbox->claims, claim, free);
}

void outbox_return_all(struct receipts *receipts, const struct session *holder)
{
    struct outbox_claim *claim, *next;
    HASH_ITER(hh, receipts->outbox.claims, claim, next) {
        if (claim->holder == holder) {
            lane_rewind(&claim->endpoint->lane);
            drop_claim(&receipts->outbox, claim);
        }
    }
}

/* Claiming */

/* Returns how many bytes it added to the response. */
static size_t take_item(struct receipts *receipts, struct call *call, const struct session *holder,
                        struct outbox_endpoint *endpoint, const struct outbox_record *record)
{
    struct outbox *outbox = &receipts->outbox;
    struct rpc_claim_outbox_response *response = call->response;
    struct rpc_outbox_item item = {.id = record->id, .attempts = record->attempts};
    if (find_claim(outbox, record->id) != NULL)
        return 0;
    if (!checksummed_decode(RPC_EVENT_FIELDS, arena_copy(call->arena, record->content), &item.event,
                            call->arena)) {
        outbox_drop_damaged(receipts, record);
        return 0;
    }

    add_claim(outbox, holder, endpoint, record);
    item.endpoint = arena_copy(call->arena, endpoint->name);
    *ARRAY_ADD(call->arena, response->items) = item;
    return record->content.size;
}

/*
 * The part of the room that is open to the endpoint. A call that hangs keeps its place until it
 * times out, so failing web servers never get the second half, and inbound messages have some
 * alone.
 */
static size_t room_open_to(const struct outbox_endpoint *endpoint, size_t capacity)
{
    if (endpoint->use == USE_INBOUND)
        return capacity;
    return endpoint->health == ENDPOINT_FAILING ? capacity / 2
                                                : capacity - capacity / KEPT_FOR_INBOUND;
}

/* How many calls the endpoint has earned by its answers. */
static size_t earned(const struct outbox_endpoint *endpoint,
                     const struct rpc_claim_outbox_request *request)
{
    size_t most = request->per_endpoint > 0 ? request->per_endpoint : SIZE_MAX;
    if (endpoint->health == ENDPOINT_ANSWERING && request->per_endpoint > 0)
        return most + MIN(request->prefetch, endpoint->streak / most * most);
    /* A provider has one webhook, and a few messages on which it hangs must not stop the rest. */
    bool in_doubt = endpoint->health != ENDPOINT_ANSWERING && endpoint->use == USE_WEB;
    return in_doubt ? MIN(most, CLAIMS_IN_DOUBT) : most;
}

/* How many claims the endpoint may have now. Its share and its owner's shrink as the room does. */
static size_t allowance(const struct outbox *outbox, const struct outbox_endpoint *endpoint,
                        const struct rpc_claim_outbox_request *request)
{
    if (request->capacity == 0)
        return request->per_endpoint > 0 ? request->per_endpoint : SIZE_MAX;
    size_t open = room_open_to(endpoint, request->capacity);
    if (outbox->url_claims >= open)
        return 0;
    size_t room = open - outbox->url_claims;
    size_t owner_may = 1 + room / OWNER_SHARE;
    size_t elsewhere = endpoint->owner->claimed - endpoint->claimed;
    if (elsewhere >= owner_may)
        return 0;
    return MIN(earned(endpoint, request), MIN(owner_may - elsewhere, 1 + room / ENDPOINT_SHARE));
}

/* False once the response is full. */
static bool take(struct receipts *receipts, struct call *call, const struct session *holder,
                 struct outbox_endpoint *endpoint, size_t *bytes)
{
    const struct rpc_claim_outbox_request *request = call->request;
    const struct rpc_claim_outbox_response *response = call->response;
    size_t cap = allowance(&receipts->outbox, endpoint, request);
    endpoint->wanted_at = receipts->step->monotonic;
    while (response->items.count < request->limit && *bytes < MOST_RESPONSE_BYTES) {
        if (endpoint->claimed >= cap)
            return true;
        /* A page of the largest items must still fit in what a caller can receive. */
        size_t limit =
            MIN(MIN(request->limit - response->items.count, cap - endpoint->claimed), 128);
        struct outbox_records page = outbox_pass_due(receipts, endpoint, limit);
        if (page.count == 0)
            return true;
        EACH(record, page)
            *bytes += take_item(receipts, call, holder, endpoint, record);
    }
    return false;
}

static bool is_listed(const struct bytes *names, size_t count, struct bytes name)
{
    for (size_t i = 0; i < count; i++) {
        if (bytes_equal(names[i], name))
            return true;
    }
    return false;
}

static bool is_asked_for(const struct outbox_endpoint *endpoint,
                         const struct rpc_claim_outbox_request *request)
{
    return endpoint->depth.value > 0 &&
           (endpoint->use == USE_WEB ||
            is_listed(request->providers.items, request->providers.count,
                      endpoint_owner_name(endpoint)));
}

/* Makes a page of what was put off due. */
static void hurry(struct receipts *receipts, struct outbox_endpoint *endpoint)
{
    struct position later = {.due = receipts->step->now_us + 1};
    struct outbox_records page = outbox_list(receipts, endpoint, later, PAGE_SIZE);
    EACH(record, page)
        outbox_move(receipts, record, endpoint->name, receipts->step->now_us);
    endpoint->hurried = page.count == PAGE_SIZE;
    receipts->step->unfinished |= endpoint->hurried;
}

/* Those that were served go to the back, so that scarce room goes round. */
static void take_in_turns(struct receipts *receipts, struct call *call,
                          const struct session *holder, enum endpoint_use use, size_t *bytes)
{
    const struct rpc_claim_outbox_response *response = call->response;
    struct outbox_endpoint **line = &receipts->outbox.by_use[use];
    struct outbox_endpoint *endpoint, *next, *served = NULL;
    DL_FOREACH_SAFE(*line, endpoint, next) {
        if (!is_asked_for(endpoint, call->request))
            continue;
        if (endpoint->hurried)
            hurry(receipts, endpoint);
        size_t before = response->items.count;
        bool has_room = take(receipts, call, holder, endpoint, bytes);
        if (response->items.count > before) {
            DL_DELETE(*line, endpoint);
            DL_APPEND(served, endpoint);
        }
        if (!has_room)
            break;
    }
    DL_CONCAT(*line, served);
}

static struct outbox_endpoint *find_binds(struct receipts *receipts, struct bytes login)
{
    struct envelope of_login = {.origin = ORIGIN_SMPP, .login = login};
    return outbox_find_endpoint(&receipts->outbox, outbox_endpoint_for(receipts, &of_login));
}

void outbox_claim(struct receipts *receipts, struct call *call)
{
    const struct rpc_claim_outbox_request *request = call->request;
    struct outbox_endpoint *endpoint;
    DL_FOREACH(receipts->outbox.by_use[USE_INBOUND], endpoint)
        endpoint->hurried |=
            is_listed(request->moved.items, request->moved.count, endpoint_owner_name(endpoint));
    wait_for(receipts->step, call, request->wait);
}

bool outbox_poll_claim(struct receipts *receipts, struct call *call)
{
    const struct rpc_claim_outbox_request *request = call->request;
    const struct rpc_claim_outbox_response *response = call->response;
    const struct session *holder =
        session_of_call(receipts->step, call, request->session, RPC_ROLE_OUTBOX);
    if (holder == NULL)
        return true;
    if (receipts->step->stopping || receipts->outbox.depth == 0)
        return false;

    size_t bytes = 0;
    if (request->login.size == 0) {
        take_in_turns(receipts, call, holder, USE_INBOUND, &bytes);
        take_in_turns(receipts, call, holder, USE_WEB, &bytes);
    } else {
        struct outbox_endpoint *endpoint = find_binds(receipts, request->login);
        if (endpoint != NULL)
            take(receipts, call, holder, endpoint, &bytes);
    }
    return response->items.count > 0;
}

/* Settling */

static void settle_record(struct receipts *receipts, struct outbox_record *record,
                          const struct rpc_settled *settled)
{
    if (settled->settlement == RPC_SETTLEMENT_DONE) {
        outbox_remove(receipts, record);
        return;
    }
    /* What is not due cannot have been attempted since it was last settled, so this is a repeat. */
    if (record->due > receipts->step->now_us ||
        bytes_starts_with(record->endpoint, ENDPOINT_EXHAUSTED))
        return;
    /* Nobody can have claimed what has no owner yet. */
    struct bytes party = endpoint_party(record->endpoint);
    if (party.data == NULL)
        return;
    record->attempts++;
    if (settled->settlement == RPC_SETTLEMENT_EXHAUSTED)
        outbox_move(receipts, record, endpoint_name(&receipts->step->arena, USE_EXHAUSTED, party),
                    receipts->step->now_us);
    else
        outbox_move(receipts, record, record->endpoint, due_after(receipts->step, settled->delay));
}

static void note_answer(struct outbox_endpoint *endpoint, bool succeeded)
{
    endpoint->health = succeeded ? ENDPOINT_ANSWERING : ENDPOINT_FAILING;
    endpoint->streak = succeeded ? endpoint->streak + 1 : 0;
}

static void remove_delivered(struct receipts *receipts, const struct outbox_claim *claim)
{
    struct outbox_endpoint *endpoint = claim->endpoint;
    endpoint->waiting_since = MAX(endpoint->waiting_since, claim->due);
    outbox_remove(receipts,
                  &(struct outbox_record){claim->id, endpoint->name, .content.size = claim->size});
}

void outbox_settle(struct receipts *receipts, struct call *call)
{
    const struct rpc_settle_outbox_request *request = call->request;
    struct outbox *outbox = &receipts->outbox;
    struct message_ids to_read = {0};
    EACH(settled, request->items) {
        struct outbox_claim *claim = find_claim(outbox, settled->id);
        if (claim != NULL && settled->settlement != RPC_SETTLEMENT_RETURN)
            note_answer(claim->endpoint, settled->settlement == RPC_SETTLEMENT_DONE);
        if (claim != NULL && settled->settlement == RPC_SETTLEMENT_DONE)
            remove_delivered(receipts, claim);
        else if (claim != NULL && settled->settlement == RPC_SETTLEMENT_RETURN)
            lane_rewind(&claim->endpoint->lane);
        else if (settled->settlement != RPC_SETTLEMENT_RETURN)
            *ARRAY_ADD(&receipts->step->arena, to_read) = settled->id;
        if (claim != NULL)
            drop_claim(outbox, claim);
    }
    if (to_read.count == 0)
        return;

    message_ids_make_distinct(&to_read);
    struct outbox_records found = {0};
    STORE(receipts, read_outbox, to_read, &receipts->step->arena, &found);
    EACH(record, found) {
        EACH(settled, request->items) {
            if (message_id_equal(settled->id, record->id) &&
                settled->settlement != RPC_SETTLEMENT_RETURN) {
                settle_record(receipts, record, settled);
                break;
            }
        }
    }
}
