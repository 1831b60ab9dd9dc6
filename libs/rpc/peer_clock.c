#include "rpc/peer_clock.h"

enum {
    DRIFT_DIVISOR = 1000, /* NTP makes each of two clocks up to 0.05% fast or slow */
    ROUNDING = 2,         /* both clocks are read in whole milliseconds */
};

struct peer_clock peer_clock_start(int64_t now)
{
    return (struct peer_clock){.heard_at = now};
}

int64_t peer_clock_at(struct peer_clock clock, int64_t instant)
{
    int64_t elapsed = instant - clock.heard_at;
    return clock.reading + elapsed - elapsed / DRIFT_DIVISOR - ROUNDING;
}

/*
 * A response that lay in a buffer tells less than we knew, and is passed over. One that shows less
 * than we expected even for the time of asking proves that the server's clock has stood still.
 */
void peer_clock_hear(struct peer_clock *clock, int64_t reading, int64_t asked_at, int64_t now)
{
    if (reading >= peer_clock_at(*clock, now) + ROUNDING ||
        reading < peer_clock_at(*clock, asked_at))
        *clock = (struct peer_clock){reading, now};
}
