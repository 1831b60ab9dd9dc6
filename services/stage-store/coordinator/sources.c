#include "coordinator/state.h"

enum {
    CACHE_BYTES = 8 * 1024 * 1024,
};

void sources_init(struct sources *sources)
{
    *sources = (struct sources){0};
    tally_init(&sources->depth, STAGE_PENDING, LEDGER_PENDING);
    tally_init(&sources->unroutable, STAGE_PENDING, LEDGER_UNROUTABLE);
    tally_init(&sources->newest, STAGE_PENDING, LEDGER_NEWEST);
}

void sources_free(struct sources *sources)
{
    sources_end_step(sources);
    HASH_RELEASE(sources->cache, free);
    tally_free(&sources->depth);
    tally_free(&sources->unroutable);
    tally_free(&sources->newest);
}

static size_t source_size(const struct pending_message *message)
{
    return sizeof(struct source) + message->sender.size + message->envelope.size;
}

static struct source *cache_add(struct sources *sources, const struct pending_message *message)
{
    struct source *source = memory_resize(NULL, 1, source_size(message));
    *source = (struct source){.message = *message};
    struct buffer bytes = {source->bytes, 0, message->sender.size + message->envelope.size};
    buffer_append(&bytes, message->sender);
    buffer_append(&bytes, message->envelope);
    source->message.sender.data = source->bytes;
    source->message.envelope.data = source->bytes + message->sender.size;

    HASH_ADD_ID(sources->cache, message.id, source);
    sources->cached_bytes += source_size(message);
    return source;
}

static struct source *cache_find(const struct sources *sources, struct message_id id)
{
    struct source *source;
    HASH_FIND_ID(sources->cache, id, source);
    return source;
}

static void cache_remove(struct sources *sources, struct source *source)
{
    HASH_DEL(sources->cache, source);
    sources->cached_bytes -= source_size(&source->message);
    LL_PREPEND2(sources->removed, source, next_removed);
}

void sources_end_step(struct sources *sources)
{
    while (sources->cache != NULL && sources->cached_bytes > CACHE_BYTES)
        cache_remove(sources, sources->cache);
    while (sources->removed != NULL) {
        struct source *source = sources->removed;
        sources->removed = source->next_removed;
        free(source);
    }
}

static void weigh(const struct coordinator *coordinator, struct source *source,
                  const struct envelope *envelope)
{
    source->weight = room_weigh_message(coordinator, envelope, source->message.envelope.size);
}

static void count(struct coordinator *coordinator, const struct source *source, int sign)
{
    tally_add(coordinator, &coordinator->sources.depth, sign);
    shares_count_message(coordinator, party_obtain(coordinator, source->message.sender),
                         source->weight, sign);
}

void sources_load(struct coordinator *coordinator, struct message_ids ids)
{
    struct message_ids missing = {0};
    EACH(id, ids) {
        if (cache_find(&coordinator->sources, *id) == NULL)
            *ARRAY_ADD(&coordinator->arena, missing) = *id;
    }
    if (missing.count == 0)
        return;

    message_ids_make_distinct(&missing);
    struct pending_messages found = {0};
    STORE(&coordinator->storage, pending, read, missing, &coordinator->arena, &found);
    EACH(message, found) {
        struct source *source = cache_add(&coordinator->sources, message);
        struct envelope envelope;
        struct error error;
        source->damaged = !envelope_decode(message->envelope, &envelope, &error) ||
                          !message_id_equal(envelope.id, message->id) ||
                          message->place.priority >= PRIORITY_COUNT;
        if (source->damaged)
            *ARRAY_ADD(&coordinator->arena, coordinator->step.damaged) = message->id;
        else
            weigh(coordinator, source, &envelope);
    }
}

const struct source *sources_find(const struct coordinator *coordinator, struct message_id id)
{
    const struct source *source = cache_find(&coordinator->sources, id);
    return source != NULL && !source->damaged ? source : NULL;
}

bool sources_contain(const struct coordinator *coordinator, struct message_id id)
{
    return cache_find(&coordinator->sources, id) != NULL;
}

struct envelope source_envelope(const struct source *source)
{
    struct envelope envelope;
    struct error error;
    ENSURE(envelope_decode(source->message.envelope, &envelope, &error));
    return envelope;
}

uint8_t sources_part_number(struct coordinator *coordinator, struct message_id id)
{
    struct source *source = cache_find(&coordinator->sources, id);
    ENSURE(source != NULL);
    if (source->part_number == 0)
        source->part_number = source_envelope(source).concatenation.number;
    return source->part_number;
}

void sources_admit(struct coordinator *coordinator, const struct pending_message *message,
                   const struct envelope *envelope)
{
    struct sources *sources = &coordinator->sources;
    STORE(&coordinator->storage, pending, admit, message);
    struct source *source = cache_add(sources, message);
    weigh(coordinator, source, envelope);
    room_take(coordinator, source->weight.taken);
    if (sources->depth.value == 0 || message_id_compare(message->id, sources->oldest) < 0)
        sources->oldest = message->id;
    count(coordinator, source, 1);
}

void sources_defer(struct coordinator *coordinator, struct message_id id, bool was_unroutable,
                   struct pending_place place)
{
    STORE(&coordinator->storage, pending, defer, id, place);
    struct source *source = cache_find(&coordinator->sources, id);
    if (source != NULL)
        source->message.place = place;
    if (place.unroutable != was_unroutable)
        tally_add(coordinator, &coordinator->sources.unroutable, place.unroutable ? 1 : -1);
}

void sources_set_expiry(struct coordinator *coordinator, struct message_id id, int64_t expires_at)
{
    struct source *source = cache_find(&coordinator->sources, id);
    ENSURE(source != NULL);
    source->message.expires_at = expires_at;
    STORE(&coordinator->storage, pending, complete, id);
    STORE(&coordinator->storage, pending, admit, &source->message);
}

void sources_remove(struct coordinator *coordinator, struct message_id id)
{
    struct sources *sources = &coordinator->sources;
    struct source *source = cache_find(sources, id);
    if (source == NULL)
        return;

    if (source->damaged)
        STORE(&coordinator->storage, pending, quarantine, id);
    else
        STORE(&coordinator->storage, pending, complete, id);
    count(coordinator, source, -1);
    if (source->message.place.unroutable)
        tally_add(coordinator, &sources->unroutable, -1);
    cache_remove(sources, source);
}
