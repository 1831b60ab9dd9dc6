/*
 * What time alone brings about: expiry, receipts that never come, retention, lapsed leases and the
 * ages that operators watch. Each sweep does a page at most in a step, and goes on in the next.
 */
#pragma once

#include "coordinator/named_times.h"
#include "coordinator/tally.h"

struct coordinator;

#define SWEEP_INTERVAL SECOND

struct sweeps {
    int64_t next_at;        /* on the monotonic clock */
    int64_t next_outbox_at; /* likewise */
    struct tally dropped_until;
    unsigned running; /* a bit for each sweep that has more to do */

    /* Cursors. The first passes over claimed work, and the third over pending messages. */
    struct position expired;
    struct position awaited;
    struct position finished;
    struct message_id unmatched;
    struct named_times_sweep named_times;
};

void sweeps_run(struct coordinator *coordinator);

/* A status that finished at this time has become one that may be removed. */
void sweeps_expect_finished(struct sweeps *sweeps, int64_t finished_at);

/* Evicts finished statuses while the receipt store is over its capacity. Follows statuses_write. */
void sweeps_evict(struct coordinator *coordinator);

/* Evicts up to `limit` finished statuses, and says whether more may follow. */
bool sweeps_evict_oldest(struct coordinator *coordinator, size_t limit);

/* Finds the oldest message of pending and of each queue. */
void sweeps_measure_ages(struct coordinator *coordinator);
