#include "model/model.h"

struct model model;

static const char *const provider_names[] = {"a", "b", "copy", ""};

struct bytes provider_name(enum provider provider)
{
    return bytes_of(provider_names[provider]);
}

enum provider provider_named(struct bytes name)
{
    enum provider provider = PROVIDER_A;
    while (provider < PROVIDER_NONE && !bytes_is(name, provider_names[provider]))
        provider++;
    return provider;
}

struct message *model_add(struct envelope envelope)
{
    static struct message_id_generator ids;
    struct message *message = ARENA_NEW(&world.arena, struct message, 1);
    envelope.id = message_id_next(&ids, wall_clock());
    message->name = arena_format(&world.arena, "m%zu", model.messages.count);
    message->envelope = envelope;
    message->carrier = message;

    envelope.accepted_at += world.clock_error;
    envelope.not_before += envelope.not_before != 0 ? world.clock_error : 0;
    envelope.expires_at += envelope.expires_at != 0 ? world.clock_error : 0;
    struct buffer encoded = {0};
    envelope_encode(&envelope, &encoded);
    message->encoded = arena_copy(&world.arena, buffer_bytes(&encoded));
    buffer_free(&encoded);
    *ADD(model.ids) = envelope.id;
    *ADD(model.messages) = message;
    return message;
}

static int compare_ids(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct message_id));
}

struct message *model_find(struct message_id id)
{
    const struct message_id *found =
        bsearch(&id, model.ids.items, model.ids.count, sizeof(id), compare_ids);
    REQUIRE(found != NULL, RULE_VISIBLE, "nobody sent message %s", message_id_format(id).text);
    return model.messages.items[found - model.ids.items];
}

struct event *model_find_event(struct message_id id)
{
    for (size_t i = model.events.count; i-- > 0;) {
        if (message_id_equal(model.events.items[i].id, id))
            return &model.events.items[i];
    }
    return NULL;
}

static void lose_pending(struct message *message, bool keeps_receipts)
{
    struct standing *now = &message->now;
    now->pending = false;
    message->lost = true;
    message->ended = false;
    message->sends = 0;
    message->begun.part_count = 0;
    if (keeps_receipts && message->carrier->now.has_status)
        return;
    /* A late repeat of its admission makes it a new message. */
    *now = (struct standing){0};
    message->carrier = message;
    message->stored_at = 0;
    message->told = 0;
    message->cancelled = false;
}

void model_restart(void)
{
    const struct profile *profile = &world.settings.profile;
    EACH(entry, model.messages) {
        struct message *message = *entry;
        message->now.selected &= profile->router_queue != BACKEND_MEMORY;
        if (profile->routed_work == BACKEND_MEMORY)
            message->now.destination_count = 0;
        if (profile->pending == BACKEND_MEMORY)
            lose_pending(message, profile->receipts != BACKEND_MEMORY);
    }
    if (profile->pending == BACKEND_MEMORY) {
        EACH(key, model.keys)
            (*key)->used_by = NULL;
    }
    if (profile->receipts == BACKEND_MEMORY) {
        model.events.count = 0;
        EACH(part, model.parts)
            part->acknowledged = false;
    }
}

static const struct destination *find(const struct destination *destinations, size_t count,
                                      enum provider provider, uint32_t generation)
{
    for (size_t i = 0; i < count; i++) {
        if (destinations[i].provider == provider && destinations[i].generation == generation)
            return &destinations[i];
    }
    return NULL;
}

const struct destination *standing_destination(const struct standing *standing,
                                               enum provider provider, uint32_t generation)
{
    return find(standing->destinations, standing->destination_count, provider, generation);
}

const struct destination *standing_handoff(const struct standing *standing, enum provider provider,
                                           uint32_t generation)
{
    return find(standing->handoffs, standing->handoff_count, provider, generation);
}

bool standing_is_unselected(const struct standing *standing)
{
    return standing->pending && !standing->selected && standing->destination_count == 0;
}
