#include "pending/named_times.h"

#include "common/message_times.h"
#include "pending/messages.h"

bool named_times_are_current(const struct pending *pending)
{
    return pending->step->clock.applied_lead == pending->step->clock.lead;
}

/* A part that is held for the rest of its message is due when its group's wait ends. */
static bool waits_for_named_time(const struct pending *pending,
                                 const struct loaded_message *message,
                                 const struct envelope *envelope)
{
    const struct pending_place *place = &message->stored.place;
    return envelope->not_before > 0 && !envelope->not_before_is_relative && !place->unroutable &&
           place->due > pending->step->now_us &&
           (envelope->concatenation.number == 0 ||
            from_wall_clock(pending->step, envelope->not_before) > place->due / 1000);
}

static void follow_wall_clock(struct pending *pending, const struct loaded_message *message)
{
    struct envelope envelope = loaded_envelope(message);
    struct message_times times = message_times_of(pending->step, &envelope);
    bool waits = waits_for_named_time(pending, message, &envelope);
    if (waits)
        schedule_move(pending, message, times.not_before);
    if (envelope.expires_at > 0 ? !envelope.expiry_is_relative : waits)
        pending_set_expiry(pending, envelope.id, times.expires_at);
}

bool named_times_sweep(struct pending *pending)
{
    struct store_clock *clock = &pending->step->clock;
    struct named_times_sweep *sweep = &pending->named_times;
    if (sweep->lead != clock->lead)
        *sweep = (struct named_times_sweep){.lead = clock->lead};
    if (named_times_are_current(pending))
        return false;
    /* Should the wall clock step back meanwhile, those that were moved must be moved again. */
    clock->must_save |= clock->applied_lead != NEVER;
    clock->applied_lead = NEVER;

    struct message_ids page = pending_list(pending, sweep->after, PAGE_SIZE);
    pending_load(pending, page);
    EACH(id, page) {
        const struct loaded_message *message = pending_find(pending, *id);
        if (message != NULL)
            follow_wall_clock(pending, message);
        sweep->after = *id;
    }
    if (page.count == PAGE_SIZE)
        return true;
    clock->applied_lead = clock->lead;
    clock->must_save = true;
    return false;
}
