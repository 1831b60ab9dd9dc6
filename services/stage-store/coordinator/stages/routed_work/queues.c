#include "routed_work/queues.h"

void queue_free(struct queue *queue)
{
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++)
        tally_free(&queue->depths[priority]);
    free((void *)queue->pool.data);
    free(queue);
}

struct queue *queue_obtain(struct routed_work *routed_work, const struct work_lane *lane)
{
    struct provider *provider = provider_obtain(routed_work, lane->destination);
    struct queue *queue;
    DL_FOREACH(provider->queues, queue) {
        if (queue->state == lane->state && bytes_equal(queue->pool, lane->pool))
            return queue;
    }

    queue = NEW(struct queue);
    queue->provider = provider;
    queue->pool = bytes_at(bytes_to_string(lane->pool), lane->pool.size);
    queue->state = lane->state;
    for (int priority = 0; priority < PRIORITY_COUNT; priority++) {
        tally_init(&queue->depths[priority], STAGE_ROUTED_WORK, LEDGER_WORK_FORMAT, lane->state,
                   priority, BYTES_ARGUMENTS(lane->destination), BYTES_ARGUMENTS(lane->pool));
    }
    DL_APPEND(provider->queues, queue);
    routed_work->version++;
    return queue;
}

struct work_lane queue_lane(const struct queue *queue, uint8_t priority)
{
    return (struct work_lane){queue->provider->name, queue->pool, (uint8_t)queue->state, priority};
}

int64_t queue_depth(const struct queue *queue)
{
    int64_t depth = 0;
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++)
        depth += queue->depths[priority].value;
    return depth;
}

static struct queue *count(struct routed_work *routed_work, const struct work *work, int amount)
{
    if (work->lane.state == WORK_TERMINAL)
        return NULL;
    struct queue *queue = queue_obtain(routed_work, &work->lane);
    tally_add(routed_work->step, &queue->depths[work->lane.priority], amount);
    routed_work->work_depth += amount;
    return queue;
}

void queues_enter(struct routed_work *routed_work, const struct work *work)
{
    struct queue *queue = count(routed_work, work, 1);
    if (queue == NULL)
        return;
    lane_expect(&queue->lanes[work->lane.priority], work->due);
    if (queue_depth(queue) == 1) {
        queue->oldest_at = message_id_time(work->id);
        /* A router may have to move work that waits for a provider which cannot take it. */
        if (queue->provider->binds == 0)
            routed_work->version++;
    }
}

void queues_leave(struct routed_work *routed_work, const struct work *work)
{
    count(routed_work, work, -1);
}

static bool queue_is_idle(const struct queue *queue)
{
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++) {
        if (!tally_is_idle(&queue->depths[priority]))
            return false;
    }
    /* While the provider is bound, its cursors spare the next work a walk over deleted rows. */
    return queue->provider->binds == 0;
}

struct works queue_list(struct routed_work *routed_work, const struct queue *queue,
                        uint8_t priority, struct position after, size_t limit)
{
    struct work_lane lane = queue_lane(queue, priority);
    struct works page = {0};
    STORE(routed_work, list, &lane, after, limit, &routed_work->step->arena, &page);
    return page;
}

void queues_free_idle(struct provider *provider)
{
    struct queue *queue, *next;
    DL_FOREACH_SAFE(provider->queues, queue, next) {
        if (queue_is_idle(queue)) {
            /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it cannot follow utlist. */
            DL_DELETE(provider->queues, queue);
            queue_free(queue);
        }
    }
}
