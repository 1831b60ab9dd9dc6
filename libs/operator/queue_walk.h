/*
 * A walk through one queue by ListQueue, PurgeQueue or RerouteQueue. The caller sends `request`
 * and passes each response to queue_walk_advance, after a short pause if the last was `unsettled`.
 */
#pragma once

#include "base/arena.h"
#include "protocol/protocol.h"

#include <jansson.h>

struct queue_walk {
    struct rpc_queue_request request; /* the queue and its filters, and where the walk stands */
    struct rpc_queue_counts counts;   /* so far */
};

void queue_walk_advance(struct queue_walk *walk, const struct rpc_queue_response *response);

/* Before each call of a change: does no more than `most` in all, and beyond that only counts. */
void queue_walk_limit(struct queue_walk *walk, uint64_t most);

/* After a count, goes back over the same messages. Returns the count, as the limit for that. */
uint64_t queue_walk_rewind(struct queue_walk *walk);

/* `did` is the key of the count, and `late` how many joined the queue after it was counted. */
json_t *queue_change_json(const struct rpc_queue_counts *counts, const char *did, uint64_t late,
                          bool finished);

/* As many messages as the request's limit. The caller frees the arena. */
struct queue_page {
    struct arena arena;
    uint64_t size;
    ARRAY(struct rpc_queued) messages;
    bool more; /* another page follows */
};

struct queue_page queue_page_begin(struct queue_walk *walk);

/* Copies the messages. True if another call is needed. */
bool queue_page_add(struct queue_page *page, struct queue_walk *walk,
                    const struct rpc_queue_response *response);

json_t *queue_page_json(const struct queue_page *page);

const char *standing_name(enum rpc_standing standing);
bool queued_is_copy(const struct rpc_queued *message);
