/*
 * A circuit breaker for a set of messages: all of a provider's, one sender's or one recipient's. It
 * does no I/O; times are monotonic.
 *
 * It opens after a run of strikes with no acceptance among them. While it is open, it alternates a
 * stop with two probes. The first is the message whose turn it is. If that fails, the second
 * follows at once and should be as unlike it as possible. An accepted probe closes the breaker, and
 * each acceptance then lets one more part be in flight.
 *
 * A second probe that succeeds right after the first failed shows that the trouble was those
 * messages' own. That is a false alarm, and for a while it takes a far longer run to open again.
 *
 * Parts are named by their serial, which rises with every part that the provider sends.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum breaker_state {
    BREAKER_CLOSED,
    BREAKER_FIRST_PROBE,
    BREAKER_SECOND_PROBE,
};

/* A zeroed breaker is closed and holds nothing back. */
struct breaker {
    enum breaker_state state;
    uint32_t strikes;      /* since the last acceptance */
    uint64_t first_strike; /* the serial of the first of them */
    uint64_t accepted;     /* the highest serial that was accepted */

    uint32_t patience; /* the strikes that open it, until `patient_until` */
    int64_t patient_until;
    int64_t throttles_until; /* until then, congestion is taken at its word */

    uint64_t round; /* the first serial since the last stop; answers to earlier ones are stale */
    int64_t opened_at;
    int64_t stopped_until;
    int64_t failed_for; /* from its opening to the last probe that failed */
    bool paired;        /* the second probe followed the first at once */

    uint32_t allowance; /* parts of this round that may be in flight; 0: any number */
    uint32_t in_flight;
    int64_t sent_at;
};

static inline bool breaker_is_open(const struct breaker *breaker)
{
    return breaker->state != BREAKER_CLOSED;
}

/* Whether its probes have failed for longer than a provider's rate limit would explain. */
bool breaker_is_down(const struct breaker *breaker);

/* Whether it has lately had a false alarm. */
bool breaker_is_patient(const struct breaker *breaker, int64_t now);

/* Whether a part that was refused for congestion has lately been accepted after a wait. */
bool breaker_is_throttled(const struct breaker *breaker, int64_t now);
void breaker_confirm_throttling(struct breaker *breaker, int64_t now);

/* When the next part may go, unless an answer comes sooner. */
int64_t breaker_ready_at(const struct breaker *breaker);

void breaker_sent(struct breaker *breaker, int64_t now);

/* Every part that was sent lands. It may then be accepted or struck. */
void breaker_landed(struct breaker *breaker, uint64_t serial);
void breaker_accepted(struct breaker *breaker, uint64_t serial, int64_t now);

/* The trouble was none: it closes, and any number of parts may be in flight at once. */
void breaker_lift(struct breaker *breaker);

struct strike {
    uint64_t serial;
    uint64_t next_serial;
    bool congestion;
    bool is_news;  /* false if a narrower cause is known; it then only counts against a probe */
    bool may_open; /* false to count it and no more */
};

void breaker_strike(struct breaker *breaker, struct strike strike, int64_t now);
