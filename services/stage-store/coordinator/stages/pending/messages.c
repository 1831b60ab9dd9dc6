#include "pending/messages.h"

enum {
    FIRST_PAGE = 16, /* most spans hold one message */
};

enum {
    CACHE_BYTES = 8 * 1024 * 1024,
};

static size_t cached_size(const struct pending_message *stored)
{
    return sizeof(struct loaded_message) + stored->sender.size + stored->envelope.size;
}

static struct loaded_message *cache_add(struct pending *pending,
                                        const struct pending_message *stored)
{
    struct loaded_message *message = memory_resize(NULL, 1, cached_size(stored));
    *message = (struct loaded_message){.stored = *stored};
    struct buffer bytes = {message->bytes, 0, stored->sender.size + stored->envelope.size};
    buffer_append(&bytes, stored->sender);
    buffer_append(&bytes, stored->envelope);
    message->stored.sender.data = message->bytes;
    message->stored.envelope.data = message->bytes + stored->sender.size;

    HASH_ADD_ID(pending->cache, stored.id, message);
    pending->cached_bytes += cached_size(stored);
    return message;
}

static struct loaded_message *cache_find(const struct pending *pending, struct message_id id)
{
    struct loaded_message *message;
    HASH_FIND_ID(pending->cache, id, message);
    return message;
}

static void cache_remove(struct pending *pending, struct loaded_message *message)
{
    HASH_DEL(pending->cache, message);
    pending->cached_bytes -= cached_size(&message->stored);
    LL_PREPEND2(pending->removed, message, next_removed);
}

void pending_trim_cache(struct pending *pending)
{
    while (pending->cache != NULL && pending->cached_bytes > CACHE_BYTES)
        cache_remove(pending, pending->cache);
    while (pending->removed != NULL) {
        struct loaded_message *message = pending->removed;
        pending->removed = message->next_removed;
        free(message);
    }
}

static void weigh(const struct pending *pending, struct loaded_message *message,
                  const struct envelope *envelope)
{
    message->weight = room_weigh_message(pending->step, envelope, message->stored.envelope.size);
}

static void count(struct pending *pending, const struct loaded_message *message, int sign)
{
    tally_add(pending->step, &pending->depth, sign);
    shares_count_message(pending->step, party_obtain(pending->step, message->stored.sender),
                         message->weight, sign);
}

void pending_load(struct pending *pending, struct message_ids ids)
{
    struct message_ids missing = {0};
    EACH(id, ids) {
        if (cache_find(pending, *id) == NULL)
            *ARRAY_ADD(&pending->step->arena, missing) = *id;
    }
    if (missing.count == 0)
        return;

    message_ids_make_distinct(&missing);
    struct pending_messages found = {0};
    STORE(pending, read, missing, &pending->step->arena, &found);
    EACH(stored, found) {
        struct loaded_message *message = cache_add(pending, stored);
        struct envelope envelope;
        struct error error;
        message->damaged = !envelope_decode(stored->envelope, &envelope, &error) ||
                           !message_id_equal(envelope.id, stored->id) ||
                           stored->place.priority >= PRIORITY_COUNT;
        if (message->damaged)
            *ARRAY_ADD(&pending->step->arena, pending->damaged) = stored->id;
        else
            weigh(pending, message, &envelope);
    }
}

const struct loaded_message *pending_find(const struct pending *pending, struct message_id id)
{
    const struct loaded_message *message = cache_find(pending, id);
    return message != NULL && !message->damaged ? message : NULL;
}

bool pending_contains(const struct pending *pending, struct message_id id)
{
    return cache_find(pending, id) != NULL;
}

struct envelope loaded_envelope(const struct loaded_message *message)
{
    struct envelope envelope;
    struct error error;
    ENSURE(envelope_decode(message->stored.envelope, &envelope, &error));
    return envelope;
}

uint8_t pending_part_number(struct pending *pending, struct message_id id)
{
    struct loaded_message *message = cache_find(pending, id);
    ENSURE(message != NULL);
    if (message->part_number == 0)
        message->part_number = loaded_envelope(message).concatenation.number;
    return message->part_number;
}

void pending_admit(struct pending *pending, const struct pending_message *stored,
                   const struct envelope *envelope)
{
    STORE(pending, admit, stored);
    struct loaded_message *message = cache_add(pending, stored);
    weigh(pending, message, envelope);
    room_take(pending->step, message->weight.taken);
    if (pending->depth.value == 0 || message_id_compare(stored->id, pending->oldest) < 0)
        pending->oldest = stored->id;
    count(pending, message, 1);
}

void pending_defer(struct pending *pending, struct message_id id, bool was_unroutable,
                   struct pending_place place)
{
    STORE(pending, defer, id, place);
    struct loaded_message *message = cache_find(pending, id);
    if (message != NULL)
        message->stored.place = place;
    if (place.unroutable != was_unroutable)
        tally_add(pending->step, &pending->unroutable, place.unroutable ? 1 : -1);
}

void pending_set_expiry(struct pending *pending, struct message_id id, int64_t expires_at)
{
    struct loaded_message *message = cache_find(pending, id);
    ENSURE(message != NULL);
    message->stored.expires_at = expires_at;
    STORE(pending, complete, id);
    STORE(pending, admit, &message->stored);
}

void pending_remove(struct pending *pending, struct message_id id)
{
    struct loaded_message *message = cache_find(pending, id);
    if (message == NULL)
        return;

    if (message->damaged)
        STORE(pending, quarantine, id);
    else
        STORE(pending, complete, id);
    count(pending, message, -1);
    if (message->stored.place.unroutable)
        tally_add(pending->step, &pending->unroutable, -1);
    cache_remove(pending, message);
}

/* The last id that there can be before this rank. */
static struct message_id id_before(uint64_t rank)
{
    struct message_id id;
    memset(id.bytes, 0xFF, sizeof(id.bytes));
    for (size_t i = 0; i < sizeof(rank); i++)
        id.bytes[i] = (uint8_t)((MAX(rank, 1) - 1) >> (56 - 8 * i));
    return id;
}

void pending_list_ranks(struct pending *pending, uint64_t first, uint64_t last,
                        struct message_ids *ids)
{
    struct message_id after = id_before(first);
    for (size_t limit = FIRST_PAGE;; limit = PAGE_SIZE) {
        struct message_ids page = pending_list(pending, after, limit);
        EACH(id, page) {
            if (message_id_rank(*id) > last)
                return;
            after = *ARRAY_ADD(&pending->step->arena, *ids) = *id;
        }
        if (page.count < limit)
            return;
    }
}

struct message_ids pending_find_among(struct pending *pending, struct status_records statuses)
{
    struct message_ids recent = {0}, ids = {0};
    EACH(record, statuses) {
        if (pending->depth.value > 0 && message_id_compare(record->id, pending->oldest) >= 0)
            *ARRAY_ADD(&pending->step->arena, recent) = record->id;
    }
    struct pending_messages found = {0};
    if (recent.count > 0)
        STORE(pending, read, recent, &pending->step->arena, &found);
    EACH(message, found)
        *ARRAY_ADD(&pending->step->arena, ids) = message->id;
    message_ids_make_distinct(&ids);
    return ids;
}

struct message_ids pending_list(struct pending *pending, struct message_id after, size_t limit)
{
    struct message_ids page = {0};
    STORE(pending, list, after, limit, &pending->step->arena, &page);
    return page;
}
