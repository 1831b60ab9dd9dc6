/*
 * Keeps a provider's configured rate, which is spread evenly over the second. It does no I/O; times
 * are monotonic.
 */
#pragma once

#include <stdint.h>

struct pacer {
    int64_t interval; /* nanoseconds between parts; 0 if the rate is unlimited */
    int64_t next_at;  /* nanoseconds: when the rate allows the next part */
    int64_t stopped_until;
};

/* Parts a second, or 0 for no limit. A zeroed pacer has no limit. */
void pacer_set_rate(struct pacer *pacer, double rate);

/* When the next part may go. */
int64_t pacer_ready_at(const struct pacer *pacer);

void pacer_sent(struct pacer *pacer, int64_t now);

/* Nothing goes before `until`. */
void pacer_stop(struct pacer *pacer, int64_t until);
