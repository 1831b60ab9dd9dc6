#include "coordinator/state.h"

/* An interval runs from the message's acceptance, or from now if the clock may have stepped since.
 */
static int64_t on_our_clock(const struct coordinator *coordinator, const struct envelope *envelope,
                            int64_t time, bool is_relative)
{
    int64_t wall = to_wall_clock(coordinator, coordinator->now);
    bool is_fresh = envelope->accepted_at <= wall && envelope->accepted_at > wall - SECOND;
    if (time <= 0 || !is_relative || is_fresh)
        return from_wall_clock(coordinator, time);
    return coordinator->now + MAX(MIN(time, NEVER / 4) - MAX(envelope->accepted_at, 0), 0);
}

struct message_times message_times_of(const struct coordinator *coordinator,
                                      const struct envelope *envelope)
{
    struct message_times times = {
        on_our_clock(coordinator, envelope, envelope->not_before, envelope->not_before_is_relative),
        on_our_clock(coordinator, envelope, envelope->expires_at, envelope->expiry_is_relative),
    };
    if (times.expires_at == 0)
        times.expires_at =
            MAX(coordinator->now, times.not_before) + coordinator->settings->sms.max_age;
    return times;
}

bool named_times_are_current(const struct coordinator *coordinator)
{
    return coordinator->clock.applied_lead == coordinator->clock.lead;
}

/* A part that is held for the rest of its message is due when its group's wait ends. */
static bool waits_for_named_time(const struct coordinator *coordinator, const struct source *source,
                                 const struct envelope *envelope)
{
    const struct pending_place *place = &source->message.place;
    return envelope->not_before > 0 && !envelope->not_before_is_relative && !place->unroutable &&
           place->due > coordinator->turn &&
           (envelope->concatenation.number == 0 ||
            from_wall_clock(coordinator, envelope->not_before) > place->due / 1000);
}

static void follow_wall_clock(struct coordinator *coordinator, const struct source *source)
{
    struct envelope envelope = source_envelope(source);
    struct message_times times = message_times_of(coordinator, &envelope);
    bool waits = waits_for_named_time(coordinator, source, &envelope);
    if (waits)
        selection_reschedule(coordinator, source, times.not_before);
    if (envelope.expires_at > 0 ? !envelope.expiry_is_relative : waits)
        sources_set_expiry(coordinator, envelope.id, times.expires_at);
}

bool named_times_sweep(struct coordinator *coordinator)
{
    struct store_clock *clock = &coordinator->clock;
    struct named_times_sweep *sweep = &coordinator->sweeps.named_times;
    if (sweep->lead != clock->lead)
        *sweep = (struct named_times_sweep){.lead = clock->lead};
    if (named_times_are_current(coordinator))
        return false;
    /* Should the wall clock step back meanwhile, those that were moved must be moved again. */
    clock->must_save |= clock->applied_lead != NEVER;
    clock->applied_lead = NEVER;

    struct message_ids page = {0};
    STORE(&coordinator->storage, pending, list, sweep->after, PAGE_SIZE, &coordinator->arena,
          &page);
    sources_load(coordinator, page);
    EACH(id, page) {
        const struct source *source = sources_find(coordinator, *id);
        if (source != NULL)
            follow_wall_clock(coordinator, source);
        sweep->after = *id;
    }
    if (page.count == PAGE_SIZE)
        return true;
    clock->applied_lead = clock->lead;
    clock->must_save = true;
    return false;
}
