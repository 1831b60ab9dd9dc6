#include "model/checks.h"

#include "faults/engine.h"
#include "model/model.h"

#include <inttypes.h>

/* One step reads only a few pages, and a step that follows at once takes a millisecond. */
#define SELECTION_SLACK (SECOND / 10)

/* One message */

static bool is_held(const struct message *message)
{
    const struct standing *now = &message->now;
    return message->envelope.concatenation.number > 0 && standing_is_unselected(now) &&
           !now->place.unroutable && now->place.due > world.now * 1000;
}

static bool is_due(const struct standing *standing)
{
    return standing_is_unselected(standing) && standing->place.due < world.now * 1000;
}

static void check_pending(struct message *message, bool recovered)
{
    const struct standing *before = &message->before, *now = &message->now;
    REQUIRE(!now->pending || (!message->ended && message->carrier == message), RULE_REPEAT,
            "%s is back in pending", message->name);
    REQUIRE(!now->pending || before->pending || !world.stopping || recovered, RULE_STOP,
            "%s was admitted by a store that is stopping", message->name);
    message->ended |= message->stored_at != 0 && !now->pending && !message->lost;

    if (before->pending && !now->pending && message->carrier == message && !message->damaged) {
        bool is_awaited = now->progress == RPC_PROGRESS_SUBMITTED;
        REQUIRE(is_awaited || message->told > 0, RULE_HAND_OFF,
                "%s left pending, and is neither told its end nor awaits a receipt", message->name);
    }
    if ((now->selected || now->destination_count > 0) && standing_is_unselected(before)) {
        REQUIRE(message->envelope.not_before <= world.now, RULE_SELECT,
                "%s was selected before its time", message->name);
    }
    REQUIRE(!is_held(message) || now->place.due <= (message->stored_at + HOLD) * 1000,
            RULE_MULTIPART, "the deadline of %s was extended", message->name);
}

static void check_destination(const struct message *message, size_t slot)
{
    const struct standing *now = &message->now;
    const struct destination *was = &message->before.destinations[slot];
    const struct destination *is = slot < now->destination_count ? &now->destinations[slot] : NULL;
    if (is == NULL) {
        REQUIRE(!now->pending, RULE_RECORD, "%s lost its destinations", message->name);
    } else {
        REQUIRE(is->reports == was->reports && is->envelope == was->envelope, RULE_RECORD,
                "%s was routed or filtered again", message->name);
        REQUIRE(is->generation > was->generation ||
                    (is->generation == was->generation && is->provider == was->provider),
                RULE_RECORD, "%s was moved without a new generation", message->name);
        REQUIRE(was->state != WORK_TERMINAL || is->state == WORK_TERMINAL, RULE_RECORD,
                "a finished destination of %s came back", message->name);
        if (is->generation > was->generation)
            count(FIGURE_TRANSFERS);
    }

    bool ends = was->state != WORK_TERMINAL && (is == NULL || is->state == WORK_TERMINAL);
    if (!ends || !message->before.pending || message->damaged || world.crowded)
        return;
    bool handed_off = false;
    for (size_t i = 0; i < now->handoff_count; i++)
        handed_off |= now->handoffs[i].reports == was->reports;
    REQUIRE(handed_off || now->progress == RPC_PROGRESS_CANCELLED, RULE_HAND_OFF,
            "a destination of %s ended without a handoff", message->name);
}

static void check_status(const struct message *message)
{
    const struct standing *before = &message->before, *now = &message->now;
    if (before->has_status && !now->has_status) {
        REQUIRE(world.crowded && (message->told > 0 || message->damaged), RULE_STATUS,
                "%s lost its status", message->name);
        count(FIGURE_EVICTED);
    }
    if (!now->has_status)
        return;
    REQUIRE(before->finished_at == 0 ||
                (now->finished_at == before->finished_at && now->progress == before->progress),
            RULE_STATUS, "the final status of %s was overwritten", message->name);
    REQUIRE(now->finished_at == 0 || message->told > 0 || message->damaged, RULE_STATUS,
            "%s is finished, and nobody is told", message->name);
    int64_t validity = MAX(message->envelope.expires_at - message->envelope.accepted_at, 0);
    REQUIRE(now->progress != RPC_PROGRESS_SUBMITTED ||
                now->deadline <= world.now + validity + world.settings.dlr.timeout,
            RULE_END, "%s awaits its receipt for too long", message->name);
}

/* Messages among each other */

static void check_order(const struct message *chosen)
{
    const struct pending_place *place = &chosen->before.place;
    EACH(entry, model.messages) {
        const struct message *other = *entry;
        const struct pending_place *rival = &other->before.place;
        if (!is_due(&other->before) || !is_due(&other->now) || rival->unroutable ||
            rival->due != other->now.place.due)
            continue;
        REQUIRE(!place->unroutable &&
                    (rival->priority < place->priority ||
                     (rival->priority == place->priority && rival->due >= place->due)),
                RULE_SELECT, "%s was selected before %s", chosen->name, other->name);
    }
}

static void check_selection(bool recovered)
{
    bool has_room = (int64_t)engine_image(STAGE_ROUTER_QUEUE)->selections.count <
                        world.settings.sms.router_queue_capacity &&
                    !world.stopping && !recovered;
    bool has_selected = engine_image(STAGE_ROUTER_QUEUE)->selections.count > 0;
    EACH(entry, model.messages) {
        struct message *message = *entry;
        /* What was unroutable takes only part of the room, and check_all_ended sees that it ends.
         */
        if (!has_room || !is_due(&message->now) || (message->now.place.unroutable && has_selected))
            message->overlooked_at = 0;
        else if (message->overlooked_at == 0)
            message->overlooked_at = world.now;
        REQUIRE(
            message->overlooked_at == 0 || world.now <= message->overlooked_at + SELECTION_SLACK,
            RULE_SELECT, "%s is due, and is not selected although there is room", message->name);
        if (!recovered && is_due(&message->before) && message->now.selected)
            check_order(message);
    }
}

static void check_group(const struct message *part)
{
    const struct concatenation *own = &part->envelope.concatenation;
    unsigned held = 0;
    EACH(entry, model.messages) {
        const struct concatenation *other = &(*entry)->envelope.concatenation;
        if (!is_held(*entry) || other->reference != own->reference ||
            (*entry)->now.place.due != part->now.place.due)
            continue;
        held++;
        REQUIRE(*entry == part || other->number != own->number, RULE_MULTIPART,
                "%s and %s are held as the same part", part->name, (*entry)->name);
    }
    REQUIRE(held < own->total, RULE_MULTIPART, "the group of %s is whole and not joined",
            part->name);
}

/* Counts and bounds */

static void check_count(const char *what, uint64_t reported, size_t stored, int64_t bound)
{
    REQUIRE(reported == stored, RULE_VISIBLE, "the store counts %" PRIu64 " %s, and holds %zu",
            reported, what, stored);
    REQUIRE((int64_t)stored <= bound, RULE_END, "%zu %s are more than the bound of %" PRId64,
            stored, what, bound);
}

static void check_counts(const struct rpc_describe_response *said)
{
    const struct settings *settings = &world.settings;
    const struct image *receipts = engine_image(STAGE_RECEIPTS);
    size_t unroutable = 0, waiting = 0, awaited = 0;
    EACH(row, engine_image(STAGE_PENDING)->pending)
        unroutable += row->place.unroutable;
    EACH(row, engine_image(STAGE_ROUTED_WORK)->works)
        waiting += row->lane.state != WORK_TERMINAL;
    EACH(row, receipts->statuses)
        awaited += !row->finished;

    check_count("pending messages", said->stages.items[STAGE_PENDING].depth,
                engine_image(STAGE_PENDING)->pending.count, settings->sms.pending_capacity);
    check_count("selected messages", said->stages.items[STAGE_ROUTER_QUEUE].depth,
                engine_image(STAGE_ROUTER_QUEUE)->selections.count,
                settings->sms.router_queue_capacity);
    bool is_bounded = settings->profile.routed_work == BACKEND_MEMORY;
    check_count("destinations", said->stages.items[STAGE_ROUTED_WORK].depth, waiting,
                is_bounded ? settings->sms.routed_work_capacity : NEVER);
    check_count("unroutable messages", said->unroutable, unroutable, NEVER);
    check_count("awaited receipts", said->awaited_receipts, awaited, settings->dlr.capacity);
    check_count("finished statuses", said->finished_statuses, receipts->statuses.count - awaited,
                settings->dlr.capacity);
    check_count("unmatched receipts", said->unmatched_receipts, receipts->unmatched.count,
                settings->dlr.capacity / 10);
    check_count("events", said->outbox, receipts->outbox.count, NEVER);
}

static void trace_standing(const struct message *message)
{
    const struct standing *before = &message->before, *now = &message->now;
    if (before->pending != now->pending || before->selected != now->selected ||
        before->destination_count != now->destination_count ||
        before->has_status != now->has_status || before->handoff_count != now->handoff_count ||
        before->progress != now->progress) {
        trace("%s: pending %d, selected %d, destinations %zu, status %d, handoffs %zu, progress %d",
              message->name, now->pending, now->selected, now->destination_count, now->has_status,
              now->handoff_count, now->progress);
    }
}

void check_step(const struct coordinator_report *report, bool recovered)
{
    EACH(entry, model.messages) {
        struct message *message = *entry;
        trace_standing(message);
        check_pending(message, recovered);
        for (size_t slot = 0; slot < message->before.destination_count; slot++)
            check_destination(message, slot);
        check_status(message);
        if (is_held(message))
            check_group(message);
    }
    check_selection(recovered);
    check_counts(&report->description);
}

/* The end */

static bool is_unfinished(const struct message *message)
{
    const struct standing *now = &message->now;
    return now->pending || now->selected || now->destination_count > 0 ||
           (now->has_status && now->finished_at == 0 && !message->lost);
}

bool check_finds_work(void)
{
    EACH(message, model.messages) {
        if (is_unfinished(*message))
            return true;
    }
    return engine_image(STAGE_RECEIPTS)->outbox.count > 0;
}

void check_all_ended(void)
{
    EACH(entry, model.messages) {
        const struct message *message = *entry;
        REQUIRE(!is_unfinished(message), RULE_END, "%s never ends", message->name);
        bool is_owed = (message->acknowledged || message->stored_at != 0) && !message->lost;
        REQUIRE(!is_owed || message->told == 1 || message->damaged || message->carrier->damaged,
                RULE_END, "%s is never told its end", message->name);
    }
    EACH(event, model.events)
        REQUIRE(!event->stored, RULE_END, "the event of %s stays unsettled", event->message->name);
}

void check_nothing_left(void)
{
    const struct image *receipts = engine_image(STAGE_RECEIPTS);
    size_t notes = engine_image(STAGE_PENDING)->notes.count;
    REQUIRE(notes + receipts->statuses.count + receipts->correlations.count +
                    receipts->unmatched.count ==
                0,
            RULE_END, "%zu notes, %zu statuses, %zu correlations and %zu receipts stay for ever",
            notes, receipts->statuses.count, receipts->correlations.count,
            receipts->unmatched.count);
}
