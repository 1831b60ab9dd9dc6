/*
 * Provider -> outbox. ReportDeliveries brings receipts, and inbound messages. An inbound message
 * belongs to its provider, and waits in the outbox until a dispatcher has a place for it. Its parts
 * are assembled first.
 */
#include "queries/capacity.h"
#include "receipts/outbox/assembly.h"
#include "receipts/outbox/items.h"
#include "transitions/transitions.h"

/* For one more message or part. ERROR_CAPACITY if the store or its provider's share is full. */
static bool take_room(struct stages *stages, const struct envelope *envelope, size_t size,
                      struct error *error)
{
    const struct party *provider = party_obtain(stages->step, party_name(stages->step, envelope));
    struct demand demand = {.places = 1, .bytes = room_weigh_record(stages->step, size)};
    if (!shares_allow(stages, provider, demand, error))
        return false;
    if (storage_shares(&stages->step->storage, STAGE_PENDING, STAGE_RECEIPTS))
        room_take(stages->step, demand.bytes);
    return true;
}

static void make_room(struct stages *stages, const struct rpc_report_deliveries_request *request)
{
    int64_t bytes = 0;
    EACH(inbound, request->inbound)
        bytes += room_weigh_record(stages->step, inbound->envelope.size);
    if (bytes > 0)
        forget_for_room(stages, shares_room_for(stages, bytes));
}

static bool take_part(struct stages *stages, const struct part *part,
                      const struct rpc_inbound *inbound, struct arena *arena, struct error *error)
{
    struct assembly assembly;
    if (!assembly_open_for(&stages->receipts, &part->envelope, arena, &assembly))
        return true;
    bool ends = assembly_ends_with(&assembly, part);
    if (!ends && !assembly_may_hold(&assembly, party_name(stages->step, &part->envelope), error))
        return false;
    /* The part that ends an assembly needs no item of its own, so it is never refused. */
    bool needs_item = !ends || !assembly_is_stored(&assembly);
    if (needs_item && !take_room(stages, &part->envelope, part->encoded.size, error))
        return false;
    assembly_add(&assembly, part, inbound);
    return true;
}

static bool take(struct stages *stages, const struct rpc_inbound *inbound, struct arena *arena,
                 struct error *error)
{
    struct envelope envelope;
    if (!envelope_decode(inbound->envelope, &envelope, error) || envelope.origin != ORIGIN_PROVIDER)
        return FAIL(error, ERROR_INVALID, "this is not the envelope of an inbound message");

    /* A dispatcher repeats a call whose answer it did not get. */
    struct outbox_record earlier;
    if (outbox_read(&stages->receipts, envelope.id, arena, &earlier))
        return true;
    if (envelope.concatenation.number > 0)
        return take_part(stages, &(struct part){envelope, inbound->envelope}, inbound, arena,
                         error);
    if (!take_room(stages, &envelope, inbound->envelope.size, error))
        return false;
    outbox_post_inbound(&stages->receipts, &envelope, inbound->envelope, false);
    return true;
}

void receive_deliveries(struct stages *stages, struct call *call)
{
    const struct rpc_report_deliveries_request *request = call->request;
    struct rpc_report_deliveries_response *response = call->response;
    response->receipts.count = request->receipts.count;
    response->receipts.items =
        match_receipts(stages, request->receipts.items, request->receipts.count, call->arena);

    make_room(stages, request);
    struct arena arena = {0};
    EACH(inbound, request->inbound) {
        struct rpc_item_result *result = ARRAY_ADD(call->arena, response->inbound);
        struct error error;
        if (!take(stages, inbound, &arena, &error)) {
            result->result = protocol_result_of(error.kind);
            result->reason = arena_copy(call->arena, bytes_of(error.text));
        }
        arena_reset(&arena);
    }
    arena_free(&arena);
}
