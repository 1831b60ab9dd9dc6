#include "coordinator/inbound.h"

#include "coordinator/assembly.h"
#include "coordinator/receipts.h"
#include "coordinator/state.h"

bool inbound_take_room(struct coordinator *coordinator, const struct envelope *envelope,
                       size_t size, struct error *error)
{
    const struct party *provider = party_obtain(coordinator, party_name(coordinator, envelope));
    struct demand demand = {.places = 1, .bytes = room_weigh_record(coordinator, size)};
    if (!shares_allow(coordinator, provider, demand, error))
        return false;
    if (storage_shares(&coordinator->storage, STAGE_PENDING, STAGE_RECEIPTS))
        room_take(coordinator, demand.bytes);
    return true;
}

static void make_room(struct coordinator *coordinator,
                      const struct rpc_report_deliveries_request *request)
{
    int64_t bytes = 0;
    EACH(inbound, request->inbound)
        bytes += room_weigh_record(coordinator, inbound->envelope.size);
    if (bytes > 0)
        room_make(coordinator, shares_room_for(coordinator, bytes));
}

static bool take(struct coordinator *coordinator, const struct rpc_inbound *inbound,
                 struct arena *arena, struct error *error)
{
    struct envelope envelope;
    if (!envelope_decode(inbound->envelope, &envelope, error) || envelope.origin != ORIGIN_PROVIDER)
        return FAIL(error, ERROR_INVALID, "this is not the envelope of an inbound message");

    /* A dispatcher repeats a call whose answer it did not get. */
    struct outbox_record earlier;
    if (outbox_read(coordinator, envelope.id, arena, &earlier))
        return true;
    if (envelope.concatenation.number > 0)
        return assembly_add(coordinator, &envelope, inbound, arena, error);
    if (!inbound_take_room(coordinator, &envelope, inbound->envelope.size, error))
        return false;
    outbox_post_inbound(coordinator, &envelope, inbound->envelope, false);
    return true;
}

void inbound_report(struct coordinator *coordinator, struct call *call)
{
    const struct rpc_report_deliveries_request *request = call->request;
    struct rpc_report_deliveries_response *response = call->response;
    response->receipts.count = request->receipts.count;
    response->receipts.items = receipts_resolve(coordinator, request->receipts.items,
                                                request->receipts.count, call->arena);

    make_room(coordinator, request);
    struct arena arena = {0};
    EACH(inbound, request->inbound) {
        struct rpc_item_result *result = ARRAY_ADD(call->arena, response->inbound);
        struct error error;
        if (!take(coordinator, inbound, &arena, &error)) {
            result->result = protocol_result_of(error.kind);
            result->reason = arena_copy(call->arena, bytes_of(error.text));
        }
        arena_reset(&arena);
    }
    arena_free(&arena);
}

bool inbound_release_overdue(struct coordinator *coordinator)
{
    return assembly_release_overdue(coordinator);
}
