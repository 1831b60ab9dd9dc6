#include "receipts/outbox/upkeep.h"

#include "common/checksummed.h"
#include "receipts/outbox/items.h"

/* How long past their retention items wait for a taker after a start, or after the last one. */
#define GRACE (10 * MINUTE)

enum {
    ADOPTED_AT_A_TIME = 64, /* from one endpoint, so that a long one does not delay the others */
};

/* The envelope of an event, or of an assembly's first part. A damaged item is dropped. */
static bool open_item(struct receipts *receipts, const struct outbox_endpoint *endpoint,
                      const struct outbox_record *item, struct envelope *envelope)
{
    struct arena *arena = &receipts->step->arena;
    struct rpc_assembly assembly;
    struct rpc_event event;
    struct bytes encoded = {0};
    if (endpoint->use != USE_ASSEMBLING) {
        if (checksummed_decode(RPC_EVENT_FIELDS, item->content, &event, arena))
            encoded = event.envelope;
    } else if (checksummed_decode(RPC_ASSEMBLY_FIELDS, item->content, &assembly, arena) &&
               assembly.parts.count > 0) {
        encoded = assembly.parts.items[0].envelope;
    }
    struct error error;
    if (envelope_decode(encoded, envelope, &error))
        return true;
    outbox_drop_damaged(receipts, item);
    return false;
}

/* Replay */

/* Returns how many items it looked at. */
static size_t replay_endpoint(struct receipts *receipts, struct outbox_endpoint *endpoint,
                              size_t limit, struct rpc_replay_outbox_response *response)
{
    struct outbox_records page = outbox_list(receipts, endpoint, endpoint->lane.cursor, limit);
    size_t taken = 0;
    EACH(item, page) {
        if ((uint64_t)item->due > response->mark)
            break;
        endpoint->lane.cursor = (struct position){.due = item->due, .id = item->id};
        taken++;
        struct envelope envelope;
        if (!open_item(receipts, endpoint, item, &envelope))
            continue;
        item->attempts = 0;
        outbox_move(receipts, item, outbox_endpoint_for(receipts, &envelope),
                    receipts->step->now_us);
        response->replayed++;
    }
    return taken;
}

void outbox_replay(struct receipts *receipts, struct call *call)
{
    const struct rpc_replay_outbox_request *request = call->request;
    struct rpc_replay_outbox_response *response = call->response;
    response->mark = request->mark != 0 ? request->mark : (uint64_t)receipts->step->now_us;

    size_t left = PAGE_SIZE;
    struct outbox_endpoint *endpoint = receipts->outbox.by_use[USE_EXHAUSTED];
    for (; endpoint != NULL && left > 0; endpoint = endpoint->next)
        left -= replay_endpoint(receipts, endpoint, left, response);
    response->more = left == 0;
}

/* Adoption */

/* The item keeps its time and its count of attempts. */
static void adopt(struct receipts *receipts, const struct outbox_endpoint *from,
                  const struct outbox_record *item)
{
    struct envelope envelope;
    if (!open_item(receipts, from, item, &envelope))
        return;
    struct bytes to = from->use == USE_FORMER
                          ? outbox_endpoint_for(receipts, &envelope)
                          : endpoint_name(&receipts->step->arena, from->use,
                                          party_name(receipts->step, &envelope));
    outbox_move(receipts, item, to, item->due);
}

/* True if it found any. */
static bool adopt_some(struct receipts *receipts)
{
    size_t adopted = 0;
    struct outbox_endpoint *endpoint = receipts->outbox.by_name;
    for (; endpoint != NULL && adopted < 4 * PAGE_SIZE; endpoint = endpoint->hh.next) {
        if (endpoint->owner != NULL)
            continue;
        struct outbox_records page =
            outbox_list(receipts, endpoint, endpoint->lane.cursor, ADOPTED_AT_A_TIME);
        EACH(item, page) {
            endpoint->lane.cursor = (struct position){.due = item->due, .id = item->id};
            adopt(receipts, endpoint, item);
        }
        adopted += page.count;
    }
    return adopted > 0;
}

/* Retention */

/* Items that are being taken end by delivery, or run out of attempts. */
static bool is_abandoned(const struct receipts *receipts, const struct outbox_endpoint *endpoint)
{
    int64_t grace = MIN(receipts->step->settings->dlr.retention, GRACE);
    return endpoint->use == USE_EXHAUSTED ||
           (endpoint->claimed == 0 && receipts->step->monotonic - endpoint->wanted_at >= grace);
}

/* True if it left some. */
static bool end_retention(struct receipts *receipts, struct outbox_endpoint *endpoint)
{
    if (!is_abandoned(receipts, endpoint))
        return false;
    int64_t too_old = receipts->step->now - receipts->step->settings->dlr.retention;
    struct outbox_records page = outbox_list(receipts, endpoint, (struct position){0}, PAGE_SIZE);
    size_t dropped = 0;
    for (; dropped < page.count && page.items[dropped].due / 1000 <= too_old; dropped++)
        outbox_remove(receipts, &page.items[dropped]);
    if (dropped == 0)
        return false;

    log_warning("%zu outbox items of %.*s are dropped, as nobody took them within "
                "sendium.dlr.retention",
                dropped, BYTES_ARGUMENTS(endpoint_party(endpoint->name)));
    receipts->step->counters.outbox_dropped += dropped;
    endpoint->waiting_since = MAX(endpoint->waiting_since, too_old * 1000);
    return dropped == PAGE_SIZE;
}

/* For an endpoint that this epoch has not seen before. */
static void start_clocks(struct receipts *receipts, struct outbox_endpoint *endpoint)
{
    if (endpoint->wanted_at == 0)
        endpoint->wanted_at = receipts->step->monotonic;
    if (endpoint->waiting_since == 0) {
        struct outbox_records first = outbox_list(receipts, endpoint, (struct position){0}, 1);
        endpoint->waiting_since =
            MIN(first.count > 0 ? first.items[0].due : NEVER, receipts->step->now_us);
    }
}

bool outbox_sweep(struct receipts *receipts)
{
    if (adopt_some(receipts))
        return true;
    struct outbox_endpoint *endpoint, *next;
    HASH_ITER(hh, receipts->outbox.by_name, endpoint, next) {
        if (outbox_tidy_endpoint(&receipts->outbox, endpoint))
            continue;
        start_clocks(receipts, endpoint);
        /* A web server's items run out of attempts instead, and parts have their deadline. */
        enum endpoint_use use = endpoint->use;
        if ((use == USE_BINDS || use == USE_INBOUND || use == USE_EXHAUSTED) &&
            end_retention(receipts, endpoint))
            return true;
    }
    return false;
}
