#include "health/breaker.h"

#include "base/clock.h"
#include "base/macros.h"

#define SHORTEST_STOP INT64_C(100)
#define LONGEST_STOP SECOND
#define DOWN_AFTER INT64_C(1100) /* most rate limits are counted by the second */
#define PAIRED_WITHIN INT64_C(500)
#define LONGEST_ANSWER_WAIT (2 * SECOND) /* an unanswered part must not stop the rest */
#define MEMORY MINUTE

enum {
    USUAL_PATIENCE = 4,
    PATIENCE_GROWTH = 64,
    MOST_PATIENCE = 1 << 14,
    LARGEST_ALLOWANCE = 1 << 20,
};

bool breaker_is_down(const struct breaker *breaker)
{
    return breaker_is_open(breaker) && breaker->failed_for >= DOWN_AFTER;
}

bool breaker_is_patient(const struct breaker *breaker, int64_t now)
{
    return now < breaker->patient_until;
}

bool breaker_is_throttled(const struct breaker *breaker, int64_t now)
{
    return now < breaker->throttles_until;
}

void breaker_confirm_throttling(struct breaker *breaker, int64_t now)
{
    breaker->throttles_until = now + MEMORY;
    breaker->patient_until = 0;
}

static uint32_t patience(const struct breaker *breaker, int64_t now)
{
    return breaker_is_patient(breaker, now) ? breaker->patience : USUAL_PATIENCE;
}

int64_t breaker_ready_at(const struct breaker *breaker)
{
    if (breaker->allowance != 0 && breaker->in_flight >= breaker->allowance)
        return breaker->sent_at + LONGEST_ANSWER_WAIT;
    return breaker->stopped_until;
}

void breaker_sent(struct breaker *breaker, int64_t now)
{
    if (breaker->allowance == 0)
        return;
    breaker->in_flight++;
    breaker->sent_at = now;
    breaker->paired =
        breaker->state == BREAKER_SECOND_PROBE && now - breaker->stopped_until <= PAIRED_WITHIN;
}

void breaker_landed(struct breaker *breaker, uint64_t serial)
{
    if (serial >= breaker->round && breaker->in_flight > 0)
        breaker->in_flight--;
}

static void note_false_alarm(struct breaker *breaker, int64_t now)
{
    breaker->patience = MIN(patience(breaker, now) * PATIENCE_GROWTH, (uint32_t)MOST_PATIENCE);
    breaker->patient_until = now + MEMORY;
    breaker->throttles_until = 0;
}

void breaker_accepted(struct breaker *breaker, uint64_t serial, int64_t now)
{
    breaker->accepted = MAX(breaker->accepted, serial);
    if (serial < breaker->round)
        return;
    if (breaker->state == BREAKER_SECOND_PROBE && breaker->paired)
        note_false_alarm(breaker, now);
    breaker->state = BREAKER_CLOSED;
    breaker->strikes = 0;
    if (breaker->allowance != 0)
        breaker->allowance = (breaker->allowance + 1) % LARGEST_ALLOWANCE;
}

void breaker_lift(struct breaker *breaker)
{
    breaker->state = BREAKER_CLOSED;
    breaker->strikes = breaker->allowance = breaker->in_flight = 0;
    breaker->stopped_until = 0;
}

/* A stop of a quarter of the time already lost overshoots the recovery by no more than that. */
static void stop(struct breaker *breaker, uint64_t next_serial, int64_t now)
{
    int64_t length = (now - breaker->opened_at) / 4;
    breaker->state = BREAKER_FIRST_PROBE;
    breaker->stopped_until = now + MIN(MAX(length, SHORTEST_STOP), LONGEST_STOP);
    breaker->round = next_serial;
    breaker->allowance = 1;
    breaker->in_flight = 0;
}

static void count_strike(struct breaker *breaker, struct strike strike, int64_t now)
{
    if (breaker->strikes++ == 0)
        breaker->first_strike = strike.serial;
    bool at_once = strike.congestion && breaker_is_throttled(breaker, now);
    if (strike.may_open && (at_once || breaker->strikes >= patience(breaker, now))) {
        breaker->opened_at = now;
        breaker->failed_for = 0;
        stop(breaker, strike.next_serial, now);
    }
}

void breaker_strike(struct breaker *breaker, struct strike strike, int64_t now)
{
    if (strike.serial < breaker->round || strike.serial < breaker->accepted)
        return;
    switch (breaker->state) {
    case BREAKER_CLOSED:
        if (strike.is_news)
            count_strike(breaker, strike, now);
        break;
    case BREAKER_FIRST_PROBE:
        breaker->state = BREAKER_SECOND_PROBE;
        breaker->stopped_until = now;
        breaker->failed_for = now - breaker->opened_at;
        breaker->paired = false;
        break;
    case BREAKER_SECOND_PROBE:
        stop(breaker, strike.next_serial, now);
        break;
    }
}
