#include "provider/pacer.h"

#include "base/clock.h"
#include "base/macros.h"

#define NANOSECONDS INT64_C(1000000) /* in a millisecond */

/* Timers fire late. Making up for this much keeps the rate exact without a noticeable burst. */
#define CATCH_UP (5 * NANOSECONDS)

void pacer_set_rate(struct pacer *pacer, double rate)
{
    int64_t interval = rate > 0 ? (int64_t)((double)(SECOND * NANOSECONDS) / rate) : 0;
    pacer->next_at += interval - pacer->interval;
    pacer->interval = interval;
}

int64_t pacer_ready_at(const struct pacer *pacer)
{
    int64_t by_rate = (pacer->next_at + NANOSECONDS - 1) / NANOSECONDS;
    return MAX(by_rate, pacer->stopped_until);
}

void pacer_sent(struct pacer *pacer, int64_t now)
{
    bool was_idle = now * NANOSECONDS - pacer->next_at > CATCH_UP;
    pacer->next_at = (was_idle ? now * NANOSECONDS : pacer->next_at) + pacer->interval;
}

void pacer_stop(struct pacer *pacer, int64_t until)
{
    pacer->stopped_until = MAX(pacer->stopped_until, until);
}
