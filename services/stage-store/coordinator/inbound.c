#include "coordinator/inbound.h"

#include "coordinator/joining.h"
#include "coordinator/receipts.h"
#include "coordinator/sealed.h"
#include "coordinator/state.h"

enum {
    SHARE_OF_CAPACITY = 10, /* for all assemblies, by weight */
    BYTES_IN_A_WEIGHT = 4096,
    LARGEST_ASSEMBLY = MESSAGE_MOST_PARTS * 512, /* without the URL that each part repeats */
};

/* The parts of one inbound message that have arrived. */
struct assembly {
    struct arena *arena; /* not the step's, as each new part reads all that came before it */
    struct outbox_record record;
    int64_t weight; /* as it is stored; 0 if it is not */
    struct rpc_assembly content;
    struct parts parts; /* the content's, decoded */
    size_t size;
};

static int64_t weight_of(const struct outbox_record *record)
{
    return 1 + (int64_t)record->content.size / BYTES_IN_A_WEIGHT;
}

static bool read_item(struct coordinator *coordinator, struct message_id id, struct arena *arena,
                      struct outbox_record *record)
{
    struct outbox_records found = {0};
    STORE(&coordinator->storage, receipts, read_outbox, (struct message_ids){&id, 1}, arena,
          &found);
    if (found.count > 0)
        *record = found.items[0];
    return found.count > 0;
}

static void post(struct coordinator *coordinator, const struct envelope *envelope,
                 struct bytes encoded, enum rpc_inbound_format format, bool incomplete)
{
    struct outbox_record earlier;
    if (read_item(coordinator, envelope->id, &coordinator->arena, &earlier))
        return;
    struct rpc_event event = {
        .envelope = encoded,
        .occurred_at = envelope->accepted_at,
        .message_id = envelope->id,
        .provider = envelope->ingress,
        .format = format,
        .incomplete = incomplete,
    };
    outbox_post_as(coordinator, envelope->id, envelope, &event);
}

static void add_part(struct assembly *assembly, const struct rpc_inbound *inbound)
{
    struct envelope part;
    struct error error;
    if (envelope_decode(inbound->envelope, &part, &error)) {
        *ARRAY_ADD(assembly->arena, assembly->content.parts) = *inbound;
        *ARRAY_ADD(assembly->arena, assembly->parts) = part;
        assembly->size += inbound->envelope.size - part.callback_url.size;
    }
}

static struct assembly open_assembly(struct coordinator *coordinator,
                                     const struct outbox_record *record, struct arena *arena)
{
    struct assembly assembly = {.arena = arena, .record = *record, .weight = weight_of(record)};
    struct rpc_assembly content;
    if (!sealed_decode(RPC_ASSEMBLY_FIELDS, record->content, &content, arena)) {
        log_error("the held parts of an inbound message are damaged in storage; they are dropped");
        coordinator->counters.quarantined++;
        return assembly;
    }
    EACH(inbound, content.parts)
        add_part(&assembly, inbound);
    return assembly;
}

static struct holding *holding_of(struct coordinator *coordinator, const struct assembly *assembly)
{
    return holdings_obtain(&coordinator->assemblies, assembly->parts.items[0].ingress);
}

/* Posts what the assembly has, and leaves it empty. */
static void release(struct coordinator *coordinator, struct assembly *assembly)
{
    if (assembly->weight > 0)
        outbox_remove(coordinator, &assembly->record);
    if (assembly->parts.count > 0) {
        holdings_add(&coordinator->assemblies, holding_of(coordinator, assembly),
                     -assembly->weight);
        enum rpc_inbound_format format = assembly->content.parts.items[0].format;
        struct envelope joined;
        struct bytes encoded = joining_join(assembly->parts, assembly->arena, &joined);
        if (encoded.data != NULL)
            post(coordinator, &joined, encoded, format,
                 assembly->parts.count < joined.concatenation.total);
        EACH(inbound, assembly->content.parts) {
            struct envelope part;
            struct error error;
            if (encoded.data == NULL && envelope_decode(inbound->envelope, &part, &error))
                post(coordinator, &part, inbound->envelope, format, true);
        }
    }
    *assembly = (struct assembly){.arena = assembly->arena, .record.id = assembly->record.id};
}

static struct assembly find_assembly(struct coordinator *coordinator, const struct envelope *part,
                                     struct arena *arena)
{
    struct buffer *key = &coordinator->scratch;
    buffer_clear(key);
    joining_append_group(key, part->ingress, part);
    uint64_t halves[] = {bytes_hash(buffer_bytes(key), 1), bytes_hash(buffer_bytes(key), 2)};
    struct outbox_record record = {0};
    for (size_t i = 0; i < sizeof(record.id.bytes); i++)
        record.id.bytes[i] = (uint8_t)(halves[i / 8] >> i % 8 * 8);
    return read_item(coordinator, record.id, arena, &record)
               ? open_assembly(coordinator, &record, arena)
               : (struct assembly){.arena = arena, .record = record};
}

/* A provider may hold as much as is left of the share, so whatever it does some is left. */
static bool may_hold_more(const struct coordinator *coordinator, const struct holding *holding)
{
    int64_t share = MAX(coordinator->settings->dlr.capacity / SHARE_OF_CAPACITY, 1);
    int64_t depth = outbox_depth_of(&coordinator->outbox, ENDPOINT_ASSEMBLING);
    return holding->amount < share - MAX(coordinator->assemblies.total, depth);
}

static bool keep(struct coordinator *coordinator, struct assembly *assembly, int64_t hold,
                 struct error *error)
{
    struct outbox_record *record = &assembly->record;
    record->content = sealed_encode(RPC_ASSEMBLY_FIELDS, &assembly->content, &coordinator->scratch);
    struct holding *holding = holding_of(coordinator, assembly);
    int64_t gain = weight_of(record) - assembly->weight;
    if (gain > 0 && !may_hold_more(coordinator, holding))
        return FAIL(error, ERROR_CAPACITY, "too many of the provider's messages are unfinished");
    holdings_add(&coordinator->assemblies, holding, gain);

    if (assembly->weight > 0) {
        STORE(&coordinator->storage, receipts, repost, record);
    } else {
        record->endpoint = ENDPOINT_ASSEMBLING;
        record->due = turn_after(coordinator, hold);
        outbox_add(coordinator, record);
    }
    return true;
}

static bool assemble(struct coordinator *coordinator, const struct envelope *part,
                     const struct rpc_inbound *inbound, struct arena *arena, struct error *error)
{
    struct assembly assembly = find_assembly(coordinator, part, arena);
    EACH(held, assembly.parts) {
        if (held->concatenation.number != part->concatenation.number)
            continue;
        if (joining_is_repeat(held, part))
            return true;
        release(coordinator, &assembly);
        break;
    }
    add_part(&assembly, inbound);
    if (assembly.parts.count < part->concatenation.total && assembly.size <= LARGEST_ASSEMBLY)
        return keep(coordinator, &assembly, inbound->hold, error);
    release(coordinator, &assembly);
    return true;
}

static bool take(struct coordinator *coordinator, const struct rpc_inbound *inbound,
                 struct arena *arena, struct error *error)
{
    struct envelope envelope;
    if (!envelope_decode(inbound->envelope, &envelope, error) || envelope.origin != ORIGIN_PROVIDER)
        return FAIL(error, ERROR_INVALID, "this is not the envelope of an inbound message");
    struct demand demand = {.needs_receipt_store = true,
                            .bytes = room_weigh_record(coordinator, inbound->envelope.size)};
    if (!shares_allow(coordinator, NULL, demand, error))
        return false;
    if (envelope.concatenation.number > 0)
        return assemble(coordinator, &envelope, inbound, arena, error);
    post(coordinator, &envelope, inbound->envelope, inbound->format, false);
    return true;
}

void inbound_report(struct coordinator *coordinator, struct call *call)
{
    const struct rpc_report_deliveries_request *request = call->request;
    struct rpc_report_deliveries_response *response = call->response;
    response->receipts.count = request->receipts.count;
    response->receipts.items = receipts_resolve(coordinator, request->receipts.items,
                                                request->receipts.count, call->arena);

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
    if (outbox_depth_of(&coordinator->outbox, ENDPOINT_ASSEMBLING) == 0) {
        holdings_free(&coordinator->assemblies); /* nobody could be credited with damaged ones */
        return false;
    }
    struct outbox_endpoint *endpoint =
        outbox_obtain_endpoint(&coordinator->outbox, ENDPOINT_ASSEMBLING);
    struct outbox_records overdue = outbox_pass_due(coordinator, endpoint, PAGE_SIZE);
    struct arena arena = {0};
    EACH(record, overdue) {
        struct assembly assembly = open_assembly(coordinator, record, &arena);
        release(coordinator, &assembly);
        arena_reset(&arena);
    }
    arena_free(&arena);
    return overdue.count == PAGE_SIZE;
}
