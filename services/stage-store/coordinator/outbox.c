#include "coordinator/outbox_claims.h"
#include "coordinator/sealed.h"
#include "coordinator/state.h"

#define SMPP_PREFIX "smpp:"
#define URL_PREFIX "url:"

enum {
    MOST_ENDPOINTS = 4096, /* as every step looks at each, and senders choose their hosts */
};

static void endpoint_free(struct outbox_endpoint *endpoint)
{
    tally_free(&endpoint->depth);
    free((void *)endpoint->name.data);
    free(endpoint);
}

void outbox_free(struct outbox *outbox)
{
    outbox_claims_free(outbox);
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
        endpoint->is_url = bytes_starts_with(name, BYTES(URL_PREFIX));
        if (endpoint->is_url)
            DL_APPEND(outbox->urls, endpoint);
    }
    return endpoint;
}

int64_t outbox_depth_of(const struct outbox *outbox, struct bytes endpoint)
{
    const struct outbox_endpoint *found = find_endpoint(outbox, endpoint);
    return found != NULL ? found->depth.value : 0;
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

void outbox_move(struct coordinator *coordinator, struct outbox_record *item, struct bytes endpoint,
                 int64_t due)
{
    count(coordinator, item->endpoint, -1);
    item->endpoint = endpoint;
    item->due = due;
    STORE(&coordinator->storage, receipts, repost, item);
    lane_expect(&count(coordinator, endpoint, 1)->lane, due);
}

static struct bytes smpp_endpoint(struct coordinator *coordinator, struct bytes login)
{
    return bytes_of(arena_format(&coordinator->arena, SMPP_PREFIX "%.*s", BYTES_ARGUMENTS(login)));
}

struct outbox_endpoint *outbox_find_login(struct coordinator *coordinator, struct bytes login)
{
    return find_endpoint(&coordinator->outbox, smpp_endpoint(coordinator, login));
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
    if (envelope->origin == ORIGIN_SMPP)
        return smpp_endpoint(coordinator, envelope->login);
    const struct outbox *outbox = &coordinator->outbox;
    struct bytes name = url_endpoint(coordinator, envelope->callback_url);
    if (HASH_COUNT(outbox->by_name) < MOST_ENDPOINTS || find_endpoint(outbox, name) != NULL)
        return name;
    return bytes_of(arena_format(&coordinator->arena, URL_PREFIX "login:%.*s",
                                 BYTES_ARGUMENTS(envelope->login)));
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

void outbox_drop_damaged(struct coordinator *coordinator, const struct outbox_record *record)
{
    log_error("outbox item %s is damaged in storage; it is dropped",
              message_id_format(record->id).text);
    coordinator->counters.quarantined++;
    outbox_remove(coordinator, record);
}

/* Replay */

static bool revive(struct coordinator *coordinator, struct outbox_record *record)
{
    struct rpc_event event;
    struct envelope envelope;
    struct error error;
    if (!sealed_decode(RPC_EVENT_FIELDS, record->content, &event, &coordinator->arena) ||
        !envelope_decode(event.envelope, &envelope, &error)) {
        outbox_drop_damaged(coordinator, record);
        return false;
    }
    record->attempts = 0;
    outbox_move(coordinator, record, endpoint_of(coordinator, &envelope), coordinator->turn);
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
        if (since > too_old || outbox_is_claimed(&coordinator->outbox, record->id))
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
            if (endpoint->is_url)
                DL_DELETE(outbox->urls, endpoint);
            HASH_DISCARD(outbox->by_name, endpoint, endpoint_free);
            continue;
        }
        /* A URL's items run out of attempts instead, and assemblies have their deadline. */
        if (!endpoint->is_url && !bytes_equal(endpoint->name, ENDPOINT_ASSEMBLING) &&
            sweep_endpoint(coordinator, endpoint))
            return true;
    }
    return false;
}
