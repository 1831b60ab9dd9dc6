#include "coordinator/assembly.h"

#include "coordinator/inbound.h"
#include "coordinator/joining.h"
#include "coordinator/sealed.h"
#include "coordinator/state.h"

enum {
    SHARE_OF_CAPACITY = 10,
    LARGEST_ASSEMBLY = MESSAGE_MOST_PARTS * 512,
    RELEASED_AT_A_TIME = 64, /* for one provider; each may have 255 parts */
};

struct part {
    struct envelope envelope;
    struct bytes encoded;
};

struct assembly {
    struct coordinator *coordinator;
    struct arena *arena;
    struct outbox_record record; /* only its id, unless it is stored */
    struct rpc_assembly content;
    ARRAY(struct part) parts; /* those that have been read */
    size_t size;              /* of all its parts, read or not */
};

static bool is_stored(const struct assembly *assembly)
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
    return sealed_decode(RPC_EVENT_FIELDS, item->content, &event, arena) &&
           decode_part(event.envelope, part);
}

/* A damaged one is dropped, and opens as empty. Its later parts go singly at their deadline. */
static struct assembly open_assembly(struct coordinator *coordinator,
                                     const struct outbox_record *record, struct arena *arena)
{
    struct assembly assembly = {coordinator, arena, .record = *record};
    bool whole = sealed_decode(RPC_ASSEMBLY_FIELDS, record->content, &assembly.content, arena);
    for (size_t i = 0; whole && i < assembly.content.parts.count; i++) {
        struct part *part = ARRAY_ADD(arena, assembly.parts);
        whole = decode_part(assembly.content.parts.items[i].envelope, part);
        /* The first release repeated the provider's URL in each part. */
        assembly.size += part->encoded.size - part->envelope.callback_url.size;
    }
    assembly.size += assembly.content.later_size;
    if (whole && assembly.parts.count > 0)
        return assembly;
    outbox_drop_damaged(coordinator, record);
    return (struct assembly){coordinator, arena, .record.id = record->id};
}

static struct assembly find_assembly(struct coordinator *coordinator, const struct envelope *part,
                                     struct arena *arena)
{
    struct buffer *key = &coordinator->scratch;
    buffer_clear(key);
    joining_append_group(key, part->ingress, part);
    struct outbox_record record = {.id = hash_to_id(buffer_bytes(key))};
    return outbox_read(coordinator, record.id, arena, &record)
               ? open_assembly(coordinator, &record, arena)
               : (struct assembly){coordinator, arena, .record = record};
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
    bool is_repeat = outbox_read(assembly->coordinator, id_of_later_part(assembly, number),
                                 assembly->arena, &item) &&
                     open_later_part(&item, assembly->arena, &held) &&
                     joining_is_repeat(&held.envelope, part);
    return is_repeat ? PART_IS_REPEAT : PART_IS_ANOTHER_MESSAGES;
}

/* Releasing */

static void post(struct coordinator *coordinator, const struct part *message, bool incomplete,
                 struct arena *arena)
{
    /* The first release could hold a repeat of a part beside the message that was made of it. */
    struct outbox_record earlier;
    if (!outbox_read(coordinator, message->envelope.id, arena, &earlier))
        outbox_post_inbound(coordinator, &message->envelope, message->encoded, incomplete);
}

/* Removes the item. False if it was damaged. */
static bool take_later_part(struct coordinator *coordinator, const struct outbox_record *item,
                            struct arena *arena, struct part *part)
{
    bool whole = open_later_part(item, arena, part);
    (whole ? outbox_remove : outbox_drop_damaged)(coordinator, item);
    return whole;
}

static void take_later_parts(struct assembly *assembly)
{
    struct coordinator *coordinator = assembly->coordinator;
    struct bytes numbers = assembly->content.later_numbers;
    struct message_ids ids = {0};
    for (size_t i = 0; i < numbers.size; i++)
        *ARRAY_ADD(assembly->arena, ids) = id_of_later_part(assembly, numbers.data[i]);

    struct outbox_records found = {0};
    if (ids.count > 0)
        STORE(&coordinator->storage, receipts, read_outbox, ids, assembly->arena, &found);
    EACH(item, found) {
        struct part part;
        if (take_later_part(coordinator, item, assembly->arena, &part))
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
        post(assembly->coordinator, &joined, incomplete, assembly->arena);
        return;
    }
    EACH(part, assembly->parts)
        post(assembly->coordinator, part, true, assembly->arena);
}

/* Posts what the assembly has, with `last` unless that is NULL, and leaves it empty. */
static void release(struct assembly *assembly, const struct part *last)
{
    if (is_stored(assembly)) {
        take_later_parts(assembly);
        outbox_remove(assembly->coordinator, &assembly->record);
    }
    if (last != NULL)
        *ARRAY_ADD(assembly->arena, assembly->parts) = *last;
    if (assembly->parts.count > 0)
        post_parts(assembly);
    *assembly =
        (struct assembly){assembly->coordinator, assembly->arena, .record.id = assembly->record.id};
}

/* Holding */

/* A provider may hold as much as is left of the tenth, so whatever it does some is left. */
static bool may_hold_more(const struct assembly *assembly, struct bytes party, struct error *error)
{
    const struct outbox *outbox = &assembly->coordinator->outbox;
    int64_t left = MAX(assembly->coordinator->settings->dlr.capacity / SHARE_OF_CAPACITY, 1);
    int64_t held = 0;
    for (enum endpoint_use use = USE_ASSEMBLING; use <= USE_PARTS; use++) {
        left -= outbox_depth_of_use(outbox, use);
        held += outbox_depth_of(outbox, endpoint_name(assembly->arena, use, party));
    }
    return held < left ||
           FAIL(error, ERROR_CAPACITY, "too many of the provider's messages are unfinished");
}

static void hold_first(const struct assembly *assembly, struct bytes party,
                       struct rpc_inbound inbound)
{
    struct coordinator *coordinator = assembly->coordinator;
    struct rpc_assembly content = {.parts = {&inbound, 1}};
    struct outbox_record record = {
        .id = assembly->record.id,
        .endpoint = endpoint_name(assembly->arena, USE_ASSEMBLING, party),
        .due = turn_after(coordinator, inbound.hold),
        .content = sealed_encode(RPC_ASSEMBLY_FIELDS, &content, &coordinator->scratch),
    };
    outbox_add(coordinator, &record);
}

static void hold_later(const struct assembly *assembly, struct bytes party, const struct part *part)
{
    struct coordinator *coordinator = assembly->coordinator;
    uint8_t number = part->envelope.concatenation.number;
    struct rpc_event event = {.envelope = part->encoded};
    struct outbox_record item = {
        .id = id_of_later_part(assembly, number),
        .endpoint = endpoint_name(assembly->arena, USE_PARTS, party),
        .due = assembly->record.due,
        .content = sealed_encode(RPC_EVENT_FIELDS, &event, &coordinator->scratch),
    };
    outbox_add(coordinator, &item);

    struct rpc_assembly content = assembly->content;
    struct buffer numbers = {0};
    buffer_append(&numbers, content.later_numbers);
    buffer_append_u8(&numbers, number);
    content.later_numbers = buffer_bytes(&numbers);
    content.later_size += (uint32_t)part->encoded.size;
    struct outbox_record record = assembly->record;
    record.content = sealed_encode(RPC_ASSEMBLY_FIELDS, &content, &coordinator->scratch);
    outbox_replace(coordinator, &assembly->record, &record);
    buffer_free(&numbers);
}

bool assembly_add(struct coordinator *coordinator, const struct envelope *part,
                  const struct rpc_inbound *inbound, struct arena *arena, struct error *error)
{
    struct assembly assembly = find_assembly(coordinator, part, arena);
    enum novelty novelty = judge(&assembly, part);
    if (novelty == PART_IS_REPEAT)
        return true;
    if (novelty == PART_IS_ANOTHER_MESSAGES)
        release(&assembly, NULL);

    struct part arrived = {*part, inbound->envelope};
    size_t count = assembly.parts.count + assembly.content.later_numbers.size + 1;
    bool ends = count >= part->concatenation.total ||
                assembly.size + arrived.encoded.size > LARGEST_ASSEMBLY;
    struct bytes party = party_name(coordinator, part);
    if (!ends && !may_hold_more(&assembly, party, error))
        return false;
    /* The part that ends an assembly needs no item of its own, so it is never refused. */
    bool needs_item = !ends || !is_stored(&assembly);
    if (needs_item && !inbound_take_room(coordinator, part, arrived.encoded.size, error))
        return false;

    if (ends)
        release(&assembly, &arrived);
    else if (is_stored(&assembly))
        hold_later(&assembly, party, &arrived);
    else
        hold_first(&assembly, party, *inbound);
    return true;
}

/* Deadlines */

static void release_assembly(struct coordinator *coordinator, const struct outbox_record *item,
                             struct arena *arena)
{
    struct assembly assembly = open_assembly(coordinator, item, arena);
    release(&assembly, NULL);
}

static void release_stray_part(struct coordinator *coordinator, const struct outbox_record *item,
                               struct arena *arena)
{
    struct part part;
    if (take_later_part(coordinator, item, arena, &part))
        post(coordinator, &part, true, arena);
}

/* True if it left some. */
static bool release_due(struct coordinator *coordinator, enum endpoint_use use,
                        void (*release_item)(struct coordinator *, const struct outbox_record *,
                                             struct arena *))
{
    bool more = false;
    struct arena arena = {0};
    struct outbox_endpoint *endpoint;
    DL_FOREACH(coordinator->outbox.by_use[use], endpoint) {
        struct outbox_records overdue = outbox_pass_due(coordinator, endpoint, RELEASED_AT_A_TIME);
        EACH(item, overdue) {
            release_item(coordinator, item, &arena);
            arena_reset(&arena);
        }
        more |= overdue.count == RELEASED_AT_A_TIME;
    }
    arena_free(&arena);
    return more;
}

bool assembly_release_overdue(struct coordinator *coordinator)
{
    /* A part that is still overdue once no assembly is has lost its assembly to damage. */
    return release_due(coordinator, USE_ASSEMBLING, release_assembly) ||
           release_due(coordinator, USE_PARTS, release_stray_part);
}
