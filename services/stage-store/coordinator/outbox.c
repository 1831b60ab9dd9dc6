#include "coordinator/outbox_claims.h"
#include "coordinator/sealed.h"
#include "coordinator/state.h"

void outbox_free(struct outbox *outbox)
{
    outbox_claims_free(outbox);
    outbox_free_endpoints(outbox);
    *outbox = (struct outbox){0};
}

/* `sign` is 1 for an item that is stored, and -1 for one that is removed. */
static void count(struct coordinator *coordinator, const struct outbox_record *item, int sign)
{
    struct outbox_endpoint *endpoint = outbox_obtain_endpoint(&coordinator->outbox, item->endpoint);
    if (sign > 0 && endpoint->depth.value == 0)
        endpoint->waiting_since = MIN(item->due, coordinator->turn);
    if (sign > 0)
        lane_expect(&endpoint->lane, item->due);
    tally_add(coordinator, &endpoint->depth, sign);
    coordinator->outbox.depth += sign;
    if (endpoint->owner != NULL)
        shares_count_outbox_item(coordinator, party_obtain(coordinator, endpoint->owner->party),
                                 item->content.size, sign);
}

bool outbox_read(struct coordinator *coordinator, struct message_id id, struct arena *arena,
                 struct outbox_record *item)
{
    struct outbox_records found = {0};
    STORE(&coordinator->storage, receipts, read_outbox, (struct message_ids){&id, 1}, arena,
          &found);
    if (found.count > 0)
        *item = found.items[0];
    return found.count > 0;
}

void outbox_add(struct coordinator *coordinator, const struct outbox_record *item)
{
    STORE(&coordinator->storage, receipts, post, item);
    count(coordinator, item, 1);
}

void outbox_remove(struct coordinator *coordinator, const struct outbox_record *item)
{
    STORE(&coordinator->storage, receipts, settle, item->id);
    count(coordinator, item, -1);
}

void outbox_drop_damaged(struct coordinator *coordinator, const struct outbox_record *item)
{
    log_error("outbox item %s is damaged in storage; it is dropped",
              message_id_format(item->id).text);
    coordinator->counters.quarantined++;
    outbox_remove(coordinator, item);
}

void outbox_replace(struct coordinator *coordinator, const struct outbox_record *old,
                    const struct outbox_record *item)
{
    STORE(&coordinator->storage, receipts, repost, item);
    /* In this order, so that an endpoint whose one item is put off is never seen empty. */
    count(coordinator, item, 1);
    count(coordinator, old, -1);
}

void outbox_move(struct coordinator *coordinator, const struct outbox_record *item,
                 struct bytes endpoint, int64_t due)
{
    struct outbox_record moved = *item;
    moved.endpoint = endpoint;
    moved.due = due;
    outbox_replace(coordinator, item, &moved);
}

struct bytes outbox_endpoint_for(struct coordinator *coordinator, const struct envelope *envelope)
{
    struct arena *arena = &coordinator->arena;
    struct bytes party = party_name(coordinator, envelope);
    if (envelope->origin == ORIGIN_PROVIDER)
        return endpoint_name(arena, USE_INBOUND, party);
    if (envelope->origin == ORIGIN_SMPP)
        return endpoint_name(arena, USE_BINDS, party);
    return endpoint_name_for_url(&coordinator->outbox, arena, party, envelope->callback_url);
}

static void post_as(struct coordinator *coordinator, struct message_id id,
                    const struct envelope *envelope, const struct rpc_event *event)
{
    struct outbox_record item = {
        .id = id,
        .endpoint = outbox_endpoint_for(coordinator, envelope),
        .due = coordinator->turn,
        .content = sealed_encode(RPC_EVENT_FIELDS, event, &coordinator->scratch),
    };
    outbox_add(coordinator, &item);
}

void outbox_post(struct coordinator *coordinator, const struct envelope *envelope,
                 const struct rpc_event *event)
{
    if (envelope->origin == ORIGIN_SMPP || envelope->callback_url.size > 0)
        post_as(coordinator, message_id_next(&coordinator->ids, coordinator->now), envelope, event);
}

void outbox_post_inbound(struct coordinator *coordinator, const struct envelope *envelope,
                         struct bytes encoded, bool incomplete)
{
    struct rpc_event event = {
        .envelope = encoded,
        .occurred_at = envelope->accepted_at,
        .message_id = envelope->id,
        .provider = envelope->ingress,
        .incomplete = incomplete,
    };
    post_as(coordinator, envelope->id, envelope, &event);
}

struct outbox_records outbox_list(struct coordinator *coordinator,
                                  const struct outbox_endpoint *endpoint, struct position after,
                                  size_t limit)
{
    struct outbox_records page = {0};
    if (endpoint->depth.value > 0)
        STORE(&coordinator->storage, receipts, list_outbox, endpoint->name, after, limit,
              &coordinator->arena, &page);
    return page;
}

struct outbox_records outbox_pass_due(struct coordinator *coordinator,
                                      struct outbox_endpoint *endpoint, size_t limit)
{
    struct lane *lane = &endpoint->lane;
    if (endpoint->depth.value == 0 || !lane_is_due(lane, coordinator->turn))
        return (struct outbox_records){0};
    struct outbox_records page = outbox_list(coordinator, endpoint, lane->cursor, limit);
    lane_listed(lane, page.count, limit);
    for (size_t i = 0; i < page.count; i++) {
        struct position position = {.due = page.items[i].due, .id = page.items[i].id};
        if (!lane_pass(lane, position, coordinator->turn))
            page.count = i;
    }
    return page;
}
