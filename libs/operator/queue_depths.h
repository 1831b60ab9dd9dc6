/* How many messages wait in each queue: CountScheduled, page by page, and then a Describe. */
#pragma once

#include "protocol/protocol.h"

#include <jansson.h>

/* The queues that have no destination. */
struct queue_depths {
    struct rpc_schedule_cursor cursor; /* the next request */
    uint64_t scheduled;                /* as counted so far */
    uint64_t most; /* the least that any page saw, so that the count ends while more arrive */
    uint64_t of[RPC_WAITING_UNROUTABLE + 1]; /* the result, by enum rpc_waiting */
};

struct queue_depths queue_depths_begin(void);

/* True if another call is needed. */
bool queue_depths_add(struct queue_depths *depths,
                      const struct rpc_count_scheduled_response *response);

/* By provider, and then by pool. */
void queues_sort(struct rpc_describe_response *description);

/* "paused", "bound" or "unbound". */
const char *queue_provider_state(const struct rpc_describe_response *description,
                                 struct bytes name);

/* "scheduled", and so on. */
const char *waiting_name(enum rpc_waiting waiting);

/* The caller releases it. */
json_t *queues_json(const struct rpc_describe_response *description,
                    const struct queue_depths *depths);
