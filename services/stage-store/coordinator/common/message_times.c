#include "common/message_times.h"

/* An interval runs from the message's acceptance, or from now if the clock may have stepped since.
 */
static int64_t on_our_clock(const struct step *step, const struct envelope *envelope, int64_t time,
                            bool is_relative)
{
    int64_t wall = to_wall_clock(step, step->now);
    bool is_fresh = envelope->accepted_at <= wall && envelope->accepted_at > wall - SECOND;
    if (time <= 0 || !is_relative || is_fresh)
        return from_wall_clock(step, time);
    return step->now + MAX(MIN(time, NEVER / 4) - MAX(envelope->accepted_at, 0), 0);
}

struct message_times message_times_of(const struct step *step, const struct envelope *envelope)
{
    struct message_times times = {
        on_our_clock(step, envelope, envelope->not_before, envelope->not_before_is_relative),
        on_our_clock(step, envelope, envelope->expires_at, envelope->expiry_is_relative),
    };
    if (times.expires_at == 0)
        times.expires_at = MAX(step->now, times.not_before) + step->settings->sms.max_age;
    return times;
}
