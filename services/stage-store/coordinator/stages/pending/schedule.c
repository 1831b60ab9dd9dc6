#include "pending/schedule.h"

#include "pending/messages.h"

#define SHORTEST_BACK_OFF SECOND
#define LONGEST_BACK_OFF (5 * MINUTE)

static int64_t due_time(const struct pending *pending, int64_t not_before)
{
    return not_before > pending->step->now ? MIN(not_before, NEVER / 2000) * 1000
                                           : pending->step->now_us;
}

int64_t schedule_next_due(const struct schedule *schedule)
{
    int64_t due = NEVER;
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++)
        due = MIN(due, schedule->lanes[priority].next_due);
    return due;
}

int64_t schedule_next_unroutable(const struct schedule *schedule)
{
    int64_t due = NEVER;
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++)
        due = MIN(due, schedule->unroutable[priority].next_due);
    return due <= schedule->woken_until ? 0 : due;
}

void schedule_move(struct pending *pending, const struct loaded_message *message,
                   int64_t not_before)
{
    struct pending_place place = {.priority = message->stored.place.priority,
                                  .due = due_time(pending, not_before)};
    pending_defer(pending, message->stored.id, message->stored.place.unroutable, place);
    lane_expect(&pending->schedule.lanes[place.priority], place.due);
}

void schedule_defer_unroutable(struct pending *pending, const struct loaded_message *message)
{
    const struct pending_message *stored = &message->stored;

    /* Waiting as long as it has waited doubles the back-off without keeping a count. */
    int64_t waited = message_age(pending->step, stored->id);
    int64_t due = due_after(pending->step, MIN(MAX(waited, SHORTEST_BACK_OFF), LONGEST_BACK_OFF));
    struct pending_place place = {.priority = stored->place.priority,
                                  .unroutable = true,
                                  .due = MAX(due, pending->schedule.woken_until + 1)};

    pending_defer(pending, stored->id, stored->place.unroutable, place);
    lane_expect(&pending->schedule.unroutable[place.priority], place.due);
    pending->schedule.last_unroutable = MAX(pending->schedule.last_unroutable, place.due);
}

void schedule_wake_unroutable(struct pending *pending)
{
    pending->schedule.woken_until = pending->schedule.last_unroutable;
}

void schedule_admit(struct pending *pending, struct pending_message *message,
                    const struct envelope *envelope, int64_t not_before)
{
    message->place.due = due_time(pending, not_before);
    lane_expect(&pending->schedule.lanes[message->place.priority], message->place.due);
    pending_admit(pending, message, envelope);
}

void schedule_admit_passed(struct pending *pending, struct pending_message *message,
                           const struct envelope *envelope, bool listed)
{
    /* All that was due before this step has been passed, so the cursor may stand just before it. */
    int64_t now_us = pending->step->now_us;
    pending->schedule.lanes[message->place.priority].cursor = (struct position){.due = now_us};
    message->place.due = listed ? now_us - 1 : 0;
    pending_admit(pending, message, envelope);
}

struct positions schedule_list(struct pending *pending, uint8_t priority, bool unroutable,
                               struct position after, size_t limit)
{
    struct positions page = {0};
    STORE(pending, list_scheduled, priority, unroutable, after, limit, &pending->step->arena,
          &page);
    return page;
}

void schedule_recover(struct pending *pending)
{
    if (pending->unroutable.value > 0)
        pending->schedule.last_unroutable = due_after(pending->step, LONGEST_BACK_OFF);
}
