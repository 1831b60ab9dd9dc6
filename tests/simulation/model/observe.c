#include "model/observe.h"

#include "common/checksummed.h"
#include "faults/engine.h"
#include "model/model.h"

static void note_stored(struct message *message)
{
    if (message->stored_at == 0) {
        message->stored_at = world.now;
        if (message->key != NULL) {
            REQUIRE(message->key->used_by == NULL || message->key->used_by == message->request ||
                        message->lost,
                    RULE_KEY, "%s was stored under the key of another request", message->name);
            if (!message->lost)
                message->key->used_by = message->request;
        }
    }
}

/* Of a source, or of the summary in a status or an event, which has no body. */
static void observe_envelope(struct message *message, struct bytes encoded, bool has_body)
{
    struct envelope envelope;
    struct error error;
    note_stored(message);
    if (message->damaged || bytes_equal(encoded, message->encoded))
        return;
    REQUIRE(envelope_decode(encoded, &envelope, &error) &&
                (!has_body || envelope.segments.size > 0),
            RULE_ACKNOWLEDGE, "%s is not stored as it was admitted", message->name);

    struct reader segments = reader_of(envelope.segments), body = reader_of(envelope.body);
    uint8_t number = 0;
    for (struct segment segment; segment_next(&segments, &segment);) {
        struct message *part = model_find(segment.id);
        const struct concatenation *own = &part->envelope.concatenation;
        REQUIRE(own->number == ++number && own->reference == envelope.concatenation.reference &&
                    (!has_body ||
                     bytes_equal(reader_bytes(&body, segment.body_size), part->envelope.body)),
                RULE_MULTIPART, "%s is out of place in %s", part->name, message->name);
        REQUIRE(part->carrier == part || part->carrier == message, RULE_MULTIPART,
                "%s is in two messages", part->name);
        if (part->carrier != message)
            count(FIGURE_JOINED);
        part->carrier = message;
        part->lost &= !has_body;
        note_stored(part);
    }
    REQUIRE(number == 0 || number == envelope.concatenation.total, RULE_MULTIPART,
            "%s lacks a part", message->name);
}

static void observe_stages(void)
{
    EACH(row, engine_image(STAGE_PENDING)->pending) {
        struct message *message = model_find(row->id);
        message->now.pending = true;
        message->now.place = row->place;
        message->lost = false;
        observe_envelope(message, row->envelope, true);
    }
    EACH(row, engine_image(STAGE_ROUTER_QUEUE)->selections)
        model_find(row->id)->now.selected = true;
    EACH(row, engine_image(STAGE_ROUTED_WORK)->works) {
        struct message *message = model_find(row->id);
        struct standing *now = &message->now;
        if (row->reports &&
            (provider_named(row->lane.destination) != message->begun.provider ||
             row->generation > message->begun.generation || row->lane.state != WORK_WAITING))
            message->begun.part_count = 0;
        ENSURE(row->slot < MOST_DESTINATIONS);
        now->destination_count++;
        now->destinations[row->slot] = (struct destination){
            .provider = provider_named(row->lane.destination),
            .generation = row->generation,
            .reports = row->reports,
            .state = row->lane.state,
            .due = row->due,
            .envelope = row->envelope.size > 0 ? bytes_hash(row->envelope, 0) : 0,
        };
    }
    EACH(row, engine_image(STAGE_ROUTED_WORK)->works) {
        const struct message *message = model_find(row->id);
        REQUIRE(message->now.destination_count == row->slot_count, RULE_RECORD,
                "%s has only some of its destinations", message->name);
    }
}

static void check_receipts_count(const struct message *message, const struct rpc_handoff *handoff)
{
    EACH(part, handoff->parts) {
        REQUIRE(part->correlation == 0 || part->state == RPC_STATE_DELIVERED ||
                    !model.parts.items[part->correlation - 1].acknowledged,
                RULE_STATUS, "%s still awaits a receipt that was acknowledged", message->name);
    }
}

static void observe_status(const struct status_record *row, struct arena *arena)
{
    struct message *message = model_find(row->id);
    struct standing *now = &message->now;
    struct rpc_status status;
    ENSURE(checksummed_decode(RPC_STATUS_FIELDS, row->content, &status, arena));
    ENSURE(status.handoffs.count <= MOST_HANDOFFS);
    now->has_status = true;
    now->progress = status.progress;
    now->finished_at = status.finished_at;
    now->deadline = row->due;
    EACH(handoff, status.handoffs) {
        if (handoff->unfinished)
            continue;
        now->handoffs[now->handoff_count++] = (struct destination){
            .provider = provider_named(handoff->destination),
            .generation = handoff->generation,
            .reports = handoff->reports,
        };
        /* A crowded store may drop a receipt that came early. */
        if (status.finished_at == 0 && !world.crowded)
            check_receipts_count(message, handoff);
    }
    if (!message->before.has_status)
        observe_envelope(message, status.envelope, false);
}

static bool is_true(const struct message *message, enum rpc_state state, int64_t at)
{
    int64_t expires_at = message->envelope.expires_at;
    switch (state) {
    case RPC_STATE_DELIVERED:
        count(FIGURE_DELIVERED);
        return message->may_be_delivered;
    case RPC_STATE_EXPIRED:
        count(FIGURE_EXPIRED);
        return expires_at != 0 && expires_at <= at;
    case RPC_STATE_DELETED:
        count(FIGURE_CANCELLED);
        return message->cancel_asked;
    case RPC_STATE_UNKNOWN:
        count(FIGURE_UNKNOWN);
        return at >= message->envelope.accepted_at + world.settings.dlr.timeout ||
               (expires_at != 0 && expires_at <= at) || message->may_fail || message->damaged;
    default:
        return message->may_fail || message->damaged;
    }
}

static void observe_event(const struct outbox_record *row, struct arena *arena)
{
    struct rpc_event event;
    struct envelope summary;
    struct error error;
    ENSURE(checksummed_decode(RPC_EVENT_FIELDS, row->content, &event, arena));
    ENSURE(envelope_decode(event.envelope, &summary, &error));
    struct message *carrier = model_find(summary.id), *message = model_find(event.message_id);
    observe_envelope(carrier, event.envelope, false);
    *ADD(model.events) = (struct event){.id = row->id, .message = message, .stored = true};
    trace("%s is told state %d", message->name, event.state);

    REQUIRE(++message->told == 1, RULE_STATUS, "%s is told its end twice", message->name);
    int64_t at = world.clock_steps ? world.now : event.occurred_at;
    REQUIRE(is_true(carrier, event.state, at), RULE_STATUS,
            "%s is told state %d, for which nothing gave cause", message->name, event.state);
}

static void observe_outbox(struct arena *arena)
{
    EACH(event, model.events)
        event->stored = false;
    EACH(row, engine_image(STAGE_RECEIPTS)->outbox) {
        struct event *event = model_find_event(row->id);
        if (event != NULL)
            event->stored = true;
        else
            observe_event(row, arena);
    }
    EACH(event, model.events) {
        REQUIRE(event->stored || event->heard, RULE_STATUS,
                "the event of %s left the outbox unheard", event->message->name);
    }
}

void observe_storage(void)
{
    EACH(message, model.messages) {
        (*message)->before = (*message)->now;
        (*message)->now = (struct standing){0};
    }
    struct arena arena = {0};
    observe_stages();
    EACH(row, engine_image(STAGE_RECEIPTS)->statuses)
        observe_status(row, &arena);
    observe_outbox(&arena);
    arena_free(&arena);
}
