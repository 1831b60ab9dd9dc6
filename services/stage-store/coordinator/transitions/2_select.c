/*
 * Pending -> router queue. Selection takes the messages that are due, most urgent first.
 *
 * A message leaves pending's schedule only when a later stage that survives as long as pending has
 * it for good. Until then it stays in the schedule behind the cursor, where a restart finds it.
 */
#include "common/message_times.h"
#include "routed_work/records.h"
#include "transitions/transitions.h"

enum {
    MOST_PAGES_IN_A_STEP = 4,
};

static bool survives_with_pending(const struct stages *stages, enum stage stage)
{
    return storage_shares(&stages->step->storage, STAGE_PENDING, stage);
}

static bool selecting_unschedules(const struct stages *stages)
{
    return survives_with_pending(stages, STAGE_ROUTER_QUEUE) &&
           survives_with_pending(stages, STAGE_ROUTED_WORK);
}

void select_on_arrival(struct stages *stages, const struct envelope *envelope, struct bytes encoded,
                       int64_t held_until)
{
    struct message_times times = message_times_of(stages->step, envelope);
    struct pending_message message = {
        .id = envelope->id,
        .place.priority = envelope->priority,
        .expires_at = times.expires_at,
        .sender = party_name(stages->step, envelope),
        .envelope = encoded,
    };
    int64_t not_before = MAX(times.not_before, held_until);
    if (not_before > stages->step->now || router_queue_room(&stages->router_queue) == 0 ||
        schedule_next_due(&stages->pending.schedule) <= stages->step->now_us) {
        schedule_admit(&stages->pending, &message, envelope, not_before);
        return;
    }
    schedule_admit_passed(&stages->pending, &message, envelope, !selecting_unschedules(stages));
    router_queue_add(&stages->router_queue, (struct selection){message.id, message.place.priority},
                     false);
}

/* Whether a message that the schedule lists went further in an earlier epoch of this process. */
static bool is_beyond_schedule(struct stages *stages, struct message_id id)
{
    return router_queue_find(&stages->router_queue, id) != NULL ||
           (!survives_with_pending(stages, STAGE_ROUTED_WORK) &&
            record_is_stored(&stages->routed_work, id));
}

static void select_page(struct stages *stages, struct lane *lane, uint8_t priority, bool unroutable,
                        int64_t until)
{
    size_t limit = unroutable ? router_queue_room_for_unroutable(&stages->router_queue)
                              : MIN(router_queue_room(&stages->router_queue), PAGE_SIZE);
    struct positions page =
        schedule_list(&stages->pending, priority, unroutable, lane->cursor, limit);
    lane_listed(lane, page.count, limit);
    EACH(position, page) {
        if (!lane_pass(lane, *position, until))
            break;
        if (is_beyond_schedule(stages, position->id))
            continue;
        router_queue_add(&stages->router_queue, (struct selection){position->id, priority},
                         unroutable);
        if (selecting_unschedules(stages) || unroutable) {
            /* The earliest due is behind any cursor that has moved. */
            struct pending_place place = {.priority = priority,
                                          .due = selecting_unschedules(stages) ? 0 : 1};
            pending_defer(&stages->pending, position->id, unroutable, place);
        }
    }
}

/* Selects a page from the most urgent of these lanes that is due. False if none is. */
static bool select_from(struct stages *stages, struct lane lanes[PRIORITY_COUNT], bool unroutable,
                        int64_t until)
{
    for (uint8_t priority = PRIORITY_COUNT; priority-- > 0;) {
        if (lane_is_due(&lanes[priority], until)) {
            select_page(stages, &lanes[priority], priority, unroutable, until);
            return true;
        }
    }
    return false;
}

void select_refill(struct stages *stages)
{
    int64_t woken = MAX(stages->step->now_us, stages->pending.schedule.woken_until);
    for (int pages = 0;
         pages < MOST_PAGES_IN_A_STEP && router_queue_room(&stages->router_queue) > 0; pages++) {
        if (!select_from(stages, stages->pending.schedule.lanes, false, stages->step->now_us) &&
            (router_queue_room_for_unroutable(&stages->router_queue) == 0 ||
             !select_from(stages, stages->pending.schedule.unroutable, true, woken)))
            return;
    }
}

int64_t select_next_due(const struct stages *stages)
{
    return MIN(router_queue_room(&stages->router_queue) > 0
                   ? schedule_next_due(&stages->pending.schedule)
                   : NEVER,
               router_queue_room_for_unroutable(&stages->router_queue) > 0
                   ? schedule_next_unroutable(&stages->pending.schedule)
                   : NEVER);
}

void select_hand_over(struct stages *stages, const struct loaded_message *message)
{
    const struct pending_message *stored = &message->stored;
    router_queue_forget(&stages->router_queue, stored->id);
    if (stored->place.due != 0 && survives_with_pending(stages, STAGE_ROUTED_WORK)) {
        pending_defer(&stages->pending, stored->id, stored->place.unroutable,
                      (struct pending_place){.priority = stored->place.priority});
    }
}

void select_recover(struct stages *stages)
{
    struct message_id after = {0};
    struct message_ids page;
    do {
        page = router_queue_restore(&stages->router_queue, after);
        /* A commit that seemed to fail may have recorded what a queue in memory still lists. */
        records_load(&stages->routed_work, page);
        EACH(id, page) {
            if (records_find(&stages->routed_work, *id)->works.count > 0)
                router_queue_forget(&stages->router_queue, *id);
            after = *id;
        }
    } while (page.count == PAGE_SIZE);
    schedule_recover(&stages->pending);
}
