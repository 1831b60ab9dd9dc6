#include "receipts/outbox/assembly.h"

#include "common/checksummed.h"
#include "common/joining.h"
#include "receipts/outbox/items.h"

enum {
    SHARE_OF_CAPACITY = 10,
    LARGEST_ASSEMBLY = MESSAGE_MOST_PARTS * 512,
    RELEASED_AT_A_TIME = 64, /* for one provider; each may have 255 parts */
};

bool assembly_may_hold(const struct assembly *assembly, struct bytes party, struct error *error)
{
    const struct outbox *outbox = &assembly->receipts->outbox;
    int64_t left = MAX(assembly->receipts->step->settings->dlr.capacity / SHARE_OF_CAPACITY, 1);
    int64_t held = 0;
    for (enum endpoint_use use = USE_ASSEMBLING; use <= USE_PARTS; use++) {
        left -= outbox_depth_of_use(outbox, use);
        held += outbox_depth_of(outbox, endpoint_name(assembly->arena, use, party));
    }
    return held < left ||
           FAIL(error, ERROR_CAPACITY, "too many of the provider's messages are unfinished");
}

bool assembly_is_stored(const struct assembly *assembly)
{
    return assembly->content.parts.count > 0;
}

static struct message_id hash_to_id(struct bytes key)
{
    uint64_t halves[] = {bytes_hash(key, 1), bytes_hash(key, 2)};
    struct message_id id;
    for (size_t i = 0; i < sizeof(id.bytes); i++)
        id.bytes[i] = (uint8_t)(halves[i / 8] >> i % 8 * 8);
    return id;
}

/* From the first part's own id, so that no later assembly of the same group has it too. */
static struct message_id id_of_later_part(const struct assembly *assembly, uint8_t number)
{
    ENSURE(assembly->parts.count > 0);
    struct {
        struct message_id first;
        uint8_t number;
    } key = {assembly->parts.items[0].envelope.id, number};
    return hash_to_id(bytes_at(&key, sizeof(key)));
}

/* Reading */

static bool decode_part(struct bytes encoded, struct part *part)
{
    struct error error;
    part->encoded = encoded;
    return envelope_decode(encoded, &part->envelope, &error);
}

static bool open_later_part(const struct outbox_record *item, struct arena *arena,
                            struct part *part)
{
    struct rpc_event event;
    return checksummed_decode(RPC_EVENT_FIELDS, item->content, &event, arena) &&
           decode_part(event.envelope, part);
}

/* A damaged one is dropped, and opens as empty. Its later parts go singly at their deadline. */
static struct assembly open_assembly(struct receipts *receipts, const struct outbox_record *record,
                                     struct arena *arena)
{
    struct assembly assembly = {receipts, arena, .record = *record};
    bool whole = checksummed_decode(RPC_ASSEMBLY_FIELDS, record->content, &assembly.content, arena);
    for (size_t i = 0; whole && i < assembly.content.parts.count; i++) {
        struct part *part = ARRAY_ADD(arena, assembly.parts);
        whole = decode_part(assembly.content.parts.items[i].envelope, part);
        /* The first release repeated the provider's URL in each part. */
        assembly.size += part->encoded.size - part->envelope.callback_url.size;
    }
    assembly.size += assembly.content.later_size;
    if (whole && assembly.parts.count > 0)
        return assembly;
    outbox_drop_damaged(receipts, record);
    return (struct assembly){receipts, arena, .record.id = record->id};
}

static struct assembly find_assembly(struct receipts *receipts, const struct envelope *part,
                                     struct arena *arena)
{
    struct buffer *key = &receipts->step->scratch;
    buffer_clear(key);
    joining_append_group(key, part->ingress, part);
    struct outbox_record record = {.id = hash_to_id(buffer_bytes(key))};
    return outbox_read(receipts, record.id, arena, &record)
               ? open_assembly(receipts, &record, arena)
               : (struct assembly){receipts, arena, .record = record};
}

enum novelty {
    PART_IS_NEW,
    PART_IS_REPEAT,
    PART_IS_ANOTHER_MESSAGES, /* the number is held, with other bytes */
};

static enum novelty judge(const struct assembly *assembly, const struct envelope *part)
{
    uint8_t number = part->concatenation.number;
    EACH(held, assembly->parts) {
        if (held->envelope.concatenation.number == number)
            return joining_is_repeat(&held->envelope, part) ? PART_IS_REPEAT
                                                            : PART_IS_ANOTHER_MESSAGES;
    }
    struct bytes later = assembly->content.later_numbers;
    if (later.size == 0 || memchr(later.data, number, later.size) == NULL)
        return PART_IS_NEW;

    struct outbox_record item;
    struct part held;
    bool is_repeat = outbox_read(assembly->receipts, id_of_later_part(assembly, number),
                                 assembly->arena, &item) &&
                     open_later_part(&item, assembly->arena, &held) &&
                     joining_is_repeat(&held.envelope, part);
    return is_repeat ? PART_IS_REPEAT : PART_IS_ANOTHER_MESSAGES;
}

/* Releasing */

static void post(struct receipts *receipts, const struct part *message, bool incomplete,
                 struct arena *arena)
{
    /* The first release could hold a repeat of a part beside the message that was made of it. */
    struct outbox_record earlier;
    if (!outbox_read(receipts, message->envelope.id, arena, &earlier))
        outbox_post_inbound(receipts, &message->envelope, message->encoded, incomplete);
}

/* Removes the item. False if it was damaged. */
static bool take_later_part(struct receipts *receipts, const struct outbox_record *item,
                            struct arena *arena, struct part *part)
{
    bool whole = open_later_part(item, arena, part);
    (whole ? outbox_remove : outbox_drop_damaged)(receipts, item);
    return whole;
}

static void take_later_parts(struct assembly *assembly)
{
    struct receipts *receipts = assembly->receipts;
    struct bytes numbers = assembly->content.later_numbers;
    struct message_ids ids = {0};
    for (size_t i = 0; i < numbers.size; i++)
        *ARRAY_ADD(assembly->arena, ids) = id_of_later_part(assembly, numbers.data[i]);

    struct outbox_records found = {0};
    if (ids.count > 0)
        STORE(receipts, read_outbox, ids, assembly->arena, &found);
    EACH(item, found) {
        struct part part;
        if (take_later_part(receipts, item, assembly->arena, &part))
            *ARRAY_ADD(assembly->arena, assembly->parts) = part;
    }
}

/* As one message, or singly if they cannot be one. */
static void post_parts(const struct assembly *assembly)
{
    struct parts envelopes = {0};
    EACH(part, assembly->parts)
        *ARRAY_ADD(assembly->arena, envelopes) = part->envelope;
    struct part joined;
    joined.encoded = joining_join(envelopes, assembly->arena, &joined.envelope);
    if (joined.encoded.data != NULL) {
        bool incomplete = envelopes.count < joined.envelope.concatenation.total;
        post(assembly->receipts, &joined, incomplete, assembly->arena);
        return;
    }
    EACH(part, assembly->parts)
        post(assembly->receipts, part, true, assembly->arena);
}

/* Posts what the assembly has, with `last` unless that is NULL, and leaves it empty. */
static void release(struct assembly *assembly, const struct part *last)
{
    if (assembly_is_stored(assembly)) {
        take_later_parts(assembly);
        outbox_remove(assembly->receipts, &assembly->record);
    }
    if (last != NULL)
        *ARRAY_ADD(assembly->arena, assembly->parts) = *last;
    if (assembly->parts.count > 0)
        post_parts(assembly);
    *assembly =
        (struct assembly){assembly->receipts, assembly->arena, .record.id = assembly->record.id};
}

/* Holding */

static void hold_first(const struct assembly *assembly, struct bytes party,
                       struct rpc_inbound inbound)
{
    struct receipts *receipts = assembly->receipts;
    struct rpc_assembly content = {.parts = {&inbound, 1}};
    struct outbox_record record = {
        .id = assembly->record.id,
        .endpoint = endpoint_name(assembly->arena, USE_ASSEMBLING, party),
        .due = due_after(receipts->step, inbound.hold),
        .content = checksummed_encode(RPC_ASSEMBLY_FIELDS, &content, &receipts->step->scratch),
    };
    outbox_add(receipts, &record);
}

static void hold_later(const struct assembly *assembly, struct bytes party, const struct part *part)
{
    struct receipts *receipts = assembly->receipts;
    uint8_t number = part->envelope.concatenation.number;
    struct rpc_event event = {.envelope = part->encoded};
    struct outbox_record item = {
        .id = id_of_later_part(assembly, number),
        .endpoint = endpoint_name(assembly->arena, USE_PARTS, party),
        .due = assembly->record.due,
        .content = checksummed_encode(RPC_EVENT_FIELDS, &event, &receipts->step->scratch),
    };
    outbox_add(receipts, &item);

    struct rpc_assembly content = assembly->content;
    struct buffer numbers = {0};
    buffer_append(&numbers, content.later_numbers);
    buffer_append_u8(&numbers, number);
    content.later_numbers = buffer_bytes(&numbers);
    content.later_size += (uint32_t)part->encoded.size;
    struct outbox_record record = assembly->record;
    record.content = checksummed_encode(RPC_ASSEMBLY_FIELDS, &content, &receipts->step->scratch);
    outbox_replace(receipts, &assembly->record, &record);
    buffer_free(&numbers);
}

/* Deadlines */

static void release_assembly(struct receipts *receipts, const struct outbox_record *item,
                             struct arena *arena)
{
    struct assembly assembly = open_assembly(receipts, item, arena);
    release(&assembly, NULL);
}

static void release_stray_part(struct receipts *receipts, const struct outbox_record *item,
                               struct arena *arena)
{
    struct part part;
    if (take_later_part(receipts, item, arena, &part))
        post(receipts, &part, true, arena);
}

/* True if it left some. */
static bool release_due(struct receipts *receipts, enum endpoint_use use,
                        void (*release_item)(struct receipts *, const struct outbox_record *,
                                             struct arena *))
{
    bool more = false;
    struct arena arena = {0};
    struct outbox_endpoint *endpoint;
    DL_FOREACH(receipts->outbox.by_use[use], endpoint) {
        struct outbox_records overdue = outbox_pass_due(receipts, endpoint, RELEASED_AT_A_TIME);
        EACH(item, overdue) {
            release_item(receipts, item, &arena);
            arena_reset(&arena);
        }
        more |= overdue.count == RELEASED_AT_A_TIME;
    }
    arena_free(&arena);
    return more;
}

bool assembly_release_overdue(struct receipts *receipts)
{
    /* A part that is still overdue once no assembly is has lost its assembly to damage. */
    return release_due(receipts, USE_ASSEMBLING, release_assembly) ||
           release_due(receipts, USE_PARTS, release_stray_part);
}

bool assembly_open_for(struct receipts *receipts, const struct envelope *part, struct arena *arena,
                       struct assembly *assembly)
{
    *assembly = find_assembly(receipts, part, arena);
    enum novelty novelty = judge(assembly, part);
    if (novelty == PART_IS_ANOTHER_MESSAGES)
        release(assembly, NULL);
    return novelty != PART_IS_REPEAT;
}

bool assembly_ends_with(const struct assembly *assembly, const struct part *part)
{
    size_t count = assembly->parts.count + assembly->content.later_numbers.size + 1;
    return count >= part->envelope.concatenation.total ||
           assembly->size + part->encoded.size > LARGEST_ASSEMBLY;
}

void assembly_add(struct assembly *assembly, const struct part *part,
                  const struct rpc_inbound *inbound)
{
    struct bytes party = party_name(assembly->receipts->step, &part->envelope);
    if (assembly_ends_with(assembly, part))
        release(assembly, part);
    else if (assembly_is_stored(assembly))
        hold_later(assembly, party, part);
    else
        hold_first(assembly, party, *inbound);
}
