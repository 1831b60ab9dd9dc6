#include "coordinator/sealed.h"
#include "coordinator/state.h"

#define SMPP_PREFIX "smpp:"
#define URL_PREFIX "url:"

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

static bool is_url(const struct outbox_endpoint *endpoint)
{
    return bytes_starts_with(endpoint->name, BYTES(URL_PREFIX));
}

static void endpoint_free(struct outbox_endpoint *endpoint)
{
    tally_free(&endpoint->depth);
    free((void *)endpoint->name.data);
    free(endpoint);
}

void outbox_free(struct outbox *outbox)
{
    HASH_RELEASE(outbox->claims, free);
    HASH_RELEASE(outbox->by_name, endpoint_free);
    *outbox = (struct outbox){0};
}

static struct outbox_endpoint *find_endpoint(const struct outbox *outbox, struct bytes name)
{
    struct outbox_endpoint *endpoint = NULL;
    if (name.data != NULL)
        HASH_FIND(hh, outbox->by_name, name.data, name.size, endpoint);
    return endpoint;
}

struct outbox_endpoint *outbox_obtain_endpoint(struct outbox *outbox, struct bytes name)
{
    struct outbox_endpoint *endpoint = find_endpoint(outbox, name);
    if (endpoint == NULL) {
        endpoint = NEW(struct outbox_endpoint);
        endpoint->name = bytes_at(bytes_to_string(name), name.size);
        tally_init(&endpoint->depth, STAGE_RECEIPTS, LEDGER_OUTBOX "\t%.*s", BYTES_ARGUMENTS(name));
        HASH_ADD_KEYPTR(hh, outbox->by_name, endpoint->name.data, name.size, endpoint);
        if (is_url(endpoint))
            DL_APPEND(outbox->urls, endpoint);
    }
    return endpoint;
}

int64_t outbox_depth_of(const struct outbox *outbox, struct bytes endpoint)
{
    const struct outbox_endpoint *found = find_endpoint(outbox, endpoint);
    return found != NULL ? found->depth.value : 0;
}

size_t outbox_count_claims(const struct outbox *outbox)
{
    return HASH_COUNT(outbox->claims);
}

static struct outbox_endpoint *count(struct coordinator *coordinator, struct bytes name, int amount)
{
    struct outbox_endpoint *endpoint = outbox_obtain_endpoint(&coordinator->outbox, name);
    tally_add(coordinator, &endpoint->depth, amount);
    coordinator->outbox.depth += amount;
    return endpoint;
}

void outbox_add(struct coordinator *coordinator, const struct outbox_record *item)
{
    STORE(&coordinator->storage, receipts, post, item);
    lane_expect(&count(coordinator, item->endpoint, 1)->lane, item->due);
}

void outbox_remove(struct coordinator *coordinator, const struct outbox_record *item)
{
    STORE(&coordinator->storage, receipts, settle, item->id);
    count(coordinator, item->endpoint, -1);
}

static struct bytes smpp_endpoint(struct coordinator *coordinator, struct bytes login)
{
    return bytes_of(arena_format(&coordinator->arena, SMPP_PREFIX "%.*s", BYTES_ARGUMENTS(login)));
}

/* The scheme and the authority, without any user and password. */
static struct bytes url_endpoint(struct coordinator *coordinator, struct bytes url)
{
    struct bytes scheme = {0};
    bytes_split(&url, BYTES("://"), &scheme);
    size_t start = 0, end = 0;
    for (; end < url.size && strchr("/?#", url.data[end]) == NULL; end++) {
        if (url.data[end] == '@')
            start = end + 1;
    }
    struct bytes host = bytes_head(bytes_skip(bytes_head(url, end), start), 255);
    return bytes_of(arena_format(&coordinator->arena, URL_PREFIX "%.*s://%.*s",
                                 BYTES_ARGUMENTS(bytes_head(scheme, 8)), BYTES_ARGUMENTS(host)));
}

static struct bytes endpoint_of(struct coordinator *coordinator, const struct envelope *envelope)
{
    return envelope->origin == ORIGIN_SMPP ? smpp_endpoint(coordinator, envelope->login)
                                           : url_endpoint(coordinator, envelope->callback_url);
}

void outbox_post_as(struct coordinator *coordinator, struct message_id id,
                    const struct envelope *envelope, const struct rpc_event *event)
{
    if (envelope->origin != ORIGIN_SMPP && envelope->callback_url.size == 0)
        return;
    struct outbox_record item = {
        .id = id,
        .endpoint = endpoint_of(coordinator, envelope),
        .due = coordinator->turn,
        .content = sealed_encode(RPC_EVENT_FIELDS, event, &coordinator->scratch),
    };
    outbox_add(coordinator, &item);
}

void outbox_post(struct coordinator *coordinator, const struct envelope *envelope,
                 const struct rpc_event *event)
{
    outbox_post_as(coordinator, message_id_next(&coordinator->ids, coordinator->now), envelope,
                   event);
}

/* Claims */

static struct outbox_claim *find_claim(const struct outbox *outbox, struct message_id id)
{
    struct outbox_claim *claim;
    HASH_FIND_ID(outbox->claims, id, claim);
    return claim;
}

static void drop_claim(struct outbox *outbox, struct outbox_claim *claim)
{
    claim->endpoint->claimed--;
    outbox->url_claims -= is_url(claim->endpoint);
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

struct outbox_records outbox_pass_due(struct coordinator *coordinator,
                                      struct outbox_endpoint *endpoint, size_t limit)
{
    struct lane *lane = &endpoint->lane;
    struct outbox_records page = {0};
    if (endpoint->depth.value == 0 || !lane_is_due(lane, coordinator->turn))
        return page;
    STORE(&coordinator->storage, receipts, list_outbox, endpoint->name, lane->cursor, limit,
          &coordinator->arena, &page);
    lane_listed(lane, page.count, limit);
    for (size_t i = 0; i < page.count; i++) {
        struct position position = {.due = page.items[i].due, .id = page.items[i].id};
        if (!lane_pass(lane, position, coordinator->turn))
            page.count = i;
    }
    return page;
}

static void drop_damaged(struct coordinator *coordinator, const struct outbox_record *record)
{
    log_error("outbox item %s is damaged in storage; it is dropped",
              message_id_format(record->id).text);
    coordinator->counters.quarantined++;
    outbox_remove(coordinator, record);
}

/* Returns how many bytes it added to the response. */
static size_t take_item(struct coordinator *coordinator, struct call *call,
                        const struct session *holder, struct outbox_endpoint *endpoint,
                        const struct outbox_record *record)
{
    struct outbox *outbox = &coordinator->outbox;
    struct rpc_claim_outbox_response *response = call->response;
    struct rpc_outbox_item item = {.id = record->id, .attempts = record->attempts};
    if (find_claim(outbox, record->id) != NULL)
        return 0;
    if (!sealed_decode(RPC_EVENT_FIELDS, arena_copy(call->arena, record->content), &item.event,
                       call->arena)) {
        drop_damaged(coordinator, record);
        return 0;
    }

    struct outbox_claim *claim = NEW(struct outbox_claim);
    *claim = (struct outbox_claim){.id = record->id, .holder = holder, .endpoint = endpoint};
    HASH_ADD_ID(outbox->claims, id, claim);
    endpoint->claimed++;
    item.endpoint = arena_copy(call->arena, endpoint->name);
    outbox->url_claims += is_url(endpoint);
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
    call->wait_until = coordinator->monotonic + MIN(request->wait, HOUR);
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
        struct outbox_endpoint *endpoint =
            find_endpoint(outbox, smpp_endpoint(coordinator, request->login));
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
    count(coordinator, record->endpoint, -1);
    record->attempts++;
    record->due = turn_after(coordinator, settled->delay);
    if (settled->settlement == RPC_SETTLEMENT_EXHAUSTED) {
        record->endpoint = ENDPOINT_EXHAUSTED;
        record->due = coordinator->turn;
    }
    STORE(&coordinator->storage, receipts, repost, record);
    lane_expect(&count(coordinator, record->endpoint, 1)->lane, record->due);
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

/* Replay */

static bool revive(struct coordinator *coordinator, struct outbox_record *record)
{
    struct rpc_event event;
    struct envelope envelope;
    struct error error;
    if (!sealed_decode(RPC_EVENT_FIELDS, record->content, &event, &coordinator->arena) ||
        !envelope_decode(event.envelope, &envelope, &error)) {
        drop_damaged(coordinator, record);
        return false;
    }
    count(coordinator, record->endpoint, -1);
    record->endpoint = endpoint_of(coordinator, &envelope);
    record->attempts = 0;
    record->due = coordinator->turn;
    STORE(&coordinator->storage, receipts, repost, record);
    lane_expect(&count(coordinator, record->endpoint, 1)->lane, record->due);
    return true;
}

void outbox_replay(struct coordinator *coordinator, struct call *call)
{
    const struct rpc_replay_outbox_request *request = call->request;
    struct rpc_replay_outbox_response *response = call->response;
    response->mark = request->mark != 0 ? request->mark : (uint64_t)coordinator->turn;

    struct lane *lane = &outbox_obtain_endpoint(&coordinator->outbox, ENDPOINT_EXHAUSTED)->lane;
    struct outbox_records page = {0};
    STORE(&coordinator->storage, receipts, list_outbox, ENDPOINT_EXHAUSTED, lane->cursor, PAGE_SIZE,
          &coordinator->arena, &page);
    EACH(record, page) {
        if ((uint64_t)record->due > response->mark)
            return;
        lane->cursor = (struct position){.due = record->due, .id = record->id};
        response->replayed += revive(coordinator, record);
    }
    response->more = page.count == PAGE_SIZE;
}

/* Retention */

static bool sweep_endpoint(struct coordinator *coordinator, const struct outbox_endpoint *endpoint)
{
    int64_t too_old = coordinator->now - coordinator->settings->dlr.retention;
    bool exhausted = bytes_equal(endpoint->name, ENDPOINT_EXHAUSTED);
    struct outbox_records page = {0};
    STORE(&coordinator->storage, receipts, list_outbox, endpoint->name, (struct position){0},
          PAGE_SIZE, &coordinator->arena, &page);
    EACH(record, page) {
        int64_t since = exhausted ? record->due / 1000 : message_id_time(record->id);
        if (since > too_old || find_claim(&coordinator->outbox, record->id) != NULL)
            return false;
        outbox_remove(coordinator, record);
        coordinator->counters.outbox_dropped++;
    }
    return page.count == PAGE_SIZE;
}

bool outbox_sweep(struct coordinator *coordinator)
{
    struct outbox *outbox = &coordinator->outbox;
    struct outbox_endpoint *endpoint, *next;
    HASH_ITER(hh, outbox->by_name, endpoint, next) {
        if (tally_is_idle(&endpoint->depth) && endpoint->claimed == 0) {
            if (is_url(endpoint))
                DL_DELETE(outbox->urls, endpoint);
            HASH_DISCARD(outbox->by_name, endpoint, endpoint_free);
            continue;
        }
        /* A URL's items run out of attempts instead, and assemblies have their deadline. */
        if (!is_url(endpoint) && !bytes_equal(endpoint->name, ENDPOINT_ASSEMBLING) &&
            sweep_endpoint(coordinator, endpoint))
            return true;
    }
    return false;
}
