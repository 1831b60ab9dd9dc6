/*
 * The queues of routed work. A provider has one for each pool and state, which lasts until it has
 * been empty for a while.
 */
#pragma once

#include "common/lane.h"
#include "routed_work/providers.h"

/* The lanes of one destination, pool and state. */
struct queue {
    struct provider *provider;
    struct bytes pool;
    enum work_state state;
    struct lane lanes[PRIORITY_COUNT];
    struct tally depths[PRIORITY_COUNT];
    int64_t oldest_at;
    struct queue *prev, *next;
};

struct queue *queue_obtain(struct routed_work *routed_work, const struct work_lane *lane);
struct work_lane queue_lane(const struct queue *queue, uint8_t priority);
int64_t queue_depth(const struct queue *queue);

/* Counts work into or out of its lane. Terminal work is in none. */
void queues_enter(struct routed_work *routed_work, const struct work *work);
void queues_leave(struct routed_work *routed_work, const struct work *work);

/* Up to `limit` of one lane's work, due or not. */
struct works queue_list(struct routed_work *routed_work, const struct queue *queue,
                        uint8_t priority, struct position after, size_t limit);

void queues_free_idle(struct provider *provider);
void queue_free(struct queue *queue);
