/* What the router has done, for its metrics and its log. A zeroed struct is a fresh one. */
#pragma once

#include "observe/metrics.h"
#include "protocol/protocol.h"
#include "routing/routing.h"

struct tally {
    uint64_t verdicts[ROUTING_VERDICT_COUNT];
    uint64_t transfers;
    uint64_t undecided;
    uint64_t unrecorded;
    uint64_t failed_calls;
    struct histogram batch_time;
    struct provider_tally *providers; /* by name; they outlive a reload */

    /* On clock_monotonic: when each warning may be logged again. */
    int64_t next_unroutable_warning;
    int64_t next_undecided_warning;
};

void tally_free(struct tally *tally);

void tally_decision(struct tally *tally, struct message_id id, bool transfer,
                    const struct decision *decision);

/* Replaces what is known of the providers. */
void tally_providers(struct tally *tally, const struct rpc_select_response *news);

void tally_write(const struct tally *tally, size_t rule_count, struct buffer *out);
