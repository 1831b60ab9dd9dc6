/*
 * What time alone brings about: expiry, receipts that never come, retention, lapsed leases and the
 * ages that operators watch. Each sweep does a page at most in a step, and goes on in the next.
 */
#pragma once

#include "stages/stages.h"

struct sweeps {
    int64_t next_at;  /* on the monotonic clock */
    unsigned running; /* a bit for each sweep that has more to do */
};

#define SWEEP_INTERVAL SECOND

void sweeps_run(struct stages *stages, struct sweeps *sweeps);
