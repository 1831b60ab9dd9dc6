/*
 * The calls to each endpoint: how many are running, and which wait their turn. Events are claimed
 * ahead for an endpoint that answers, or every few calls would wait for a commit.
 */
#pragma once

#include "base/collections.h"
#include "protocol/protocol.h"

struct waiting_item {
    struct rpc_outbox_item item;
    struct arena arena;
    struct waiting_item *prev, *next;
};

struct endpoint_queue {
    size_t running;
    struct waiting_item *waiting;
    UT_hash_handle hh;
    uint8_t endpoint[];
};

struct endpoint_queue *endpoint_queue_obtain(struct endpoint_queue **queues, struct bytes endpoint);

/* Frees the queue if nothing runs or waits in it. */
void endpoint_queue_tidy(struct endpoint_queue **queues, struct endpoint_queue *queue);
void endpoint_queues_free(struct endpoint_queue **queues);

/* Keeps a copy of the item. */
void endpoint_queue_join(struct endpoint_queue *queue, const struct rpc_outbox_item *item);

/* Frees the first that waits. */
void endpoint_queue_drop_first(struct endpoint_queue *queue);
