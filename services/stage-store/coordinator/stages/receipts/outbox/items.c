#include "receipts/outbox/items.h"

#include "common/checksummed.h"

/* `sign` is 1 for an item that is stored, and -1 for one that is removed. */
static void count(struct receipts *receipts, const struct outbox_record *item, int sign)
{
    struct outbox_endpoint *endpoint = outbox_obtain_endpoint(&receipts->outbox, item->endpoint);
    if (sign > 0 && endpoint->depth.value == 0)
        endpoint->waiting_since = MIN(item->due, receipts->step->now_us);
    if (sign > 0)
        lane_expect(&endpoint->lane, item->due);
    tally_add(receipts->step, &endpoint->depth, sign);
    receipts->outbox.depth += sign;
    if (endpoint->owner != NULL)
        shares_count_outbox_item(receipts->step,
                                 party_obtain(receipts->step, endpoint->owner->party),
                                 item->content.size, sign);
}

bool outbox_read(struct receipts *receipts, struct message_id id, struct arena *arena,
                 struct outbox_record *item)
{
    struct outbox_records found = {0};
    STORE(receipts, read_outbox, (struct message_ids){&id, 1}, arena, &found);
    if (found.count > 0)
        *item = found.items[0];
    return found.count > 0;
}

void outbox_add(struct receipts *receipts, const struct outbox_record *item)
{
    STORE(receipts, post, item);
    count(receipts, item, 1);
}

void outbox_remove(struct receipts *receipts, const struct outbox_record *item)
{
    STORE(receipts, settle, item->id);
    count(receipts, item, -1);
}

void outbox_drop_damaged(struct receipts *receipts, const struct outbox_record *item)
{
    log_error("outbox item %s is damaged in storage; it is dropped",
              message_id_format(item->id).text);
    receipts->step->counters.quarantined++;
    outbox_remove(receipts, item);
}

void outbox_replace(struct receipts *receipts, const struct outbox_record *old,
                    const struct outbox_record *item)
{
    STORE(receipts, repost, item);
    /* In this order, so that an endpoint whose one item is put off is never seen empty. */
    count(receipts, item, 1);
    count(receipts, old, -1);
}

void outbox_move(struct receipts *receipts, const struct outbox_record *item, struct bytes endpoint,
                 int64_t due)
{
    struct outbox_record moved = *item;
    moved.endpoint = endpoint;
    moved.due = due;
    outbox_replace(receipts, item, &moved);
}

struct bytes outbox_endpoint_for(struct receipts *receipts, const struct envelope *envelope)
{
    struct arena *arena = &receipts->step->arena;
    struct bytes party = party_name(receipts->step, envelope);
    if (envelope->origin == ORIGIN_PROVIDER)
        return endpoint_name(arena, USE_INBOUND, party);
    if (envelope->origin == ORIGIN_SMPP)
        return endpoint_name(arena, USE_BINDS, party);
    return endpoint_name_for_url(&receipts->outbox, arena, party, envelope->callback_url);
}

static void post_as(struct receipts *receipts, struct message_id id,
                    const struct envelope *envelope, const struct rpc_event *event)
{
    struct outbox_record item = {
        .id = id,
        .endpoint = outbox_endpoint_for(receipts, envelope),
        .due = receipts->step->now_us,
        .content = checksummed_encode(RPC_EVENT_FIELDS, event, &receipts->step->scratch),
    };
    outbox_add(receipts, &item);
}

void outbox_post(struct receipts *receipts, const struct envelope *envelope,
                 const struct rpc_event *event)
{
    if (envelope->origin == ORIGIN_SMPP || envelope->callback_url.size > 0)
        post_as(receipts, message_id_next(&receipts->step->ids, receipts->step->now), envelope,
                event);
}

void outbox_post_inbound(struct receipts *receipts, const struct envelope *envelope,
                         struct bytes encoded, bool incomplete)
{
    struct rpc_event event = {
        .envelope = encoded,
        .occurred_at = envelope->accepted_at,
        .message_id = envelope->id,
        .provider = envelope->ingress,
        .incomplete = incomplete,
    };
    post_as(receipts, envelope->id, envelope, &event);
}

struct outbox_records outbox_list(struct receipts *receipts, const struct outbox_endpoint *endpoint,
                                  struct position after, size_t limit)
{
    struct outbox_records page = {0};
    if (endpoint->depth.value > 0)
        STORE(receipts, list_outbox, endpoint->name, after, limit, &receipts->step->arena, &page);
    return page;
}

struct outbox_records outbox_pass_due(struct receipts *receipts, struct outbox_endpoint *endpoint,
                                      size_t limit)
{
    struct lane *lane = &endpoint->lane;
    if (endpoint->depth.value == 0 || !lane_is_due(lane, receipts->step->now_us))
        return (struct outbox_records){0};
    struct outbox_records page = outbox_list(receipts, endpoint, lane->cursor, limit);
    lane_listed(lane, page.count, limit);
    for (size_t i = 0; i < page.count; i++) {
        struct position position = {.due = page.items[i].due, .id = page.items[i].id};
        if (!lane_pass(lane, position, receipts->step->now_us))
            page.count = i;
    }
    return page;
}
