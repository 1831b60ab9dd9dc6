#include "queries/walk.h"

#include "routed_work/queues.h"
#include "routed_work/records.h"

/* How far an ingress's clock may run ahead of ours. */
#define CLOCK_TOLERANCE MINUTE

enum {
    SHORT_QUEUE = 8 * PAGE_SIZE, /* the lanes of a shorter one are read whole */
};

static int64_t count_unrouted(const struct stages *stages)
{
    return MAX(stages->pending.depth.value - stages->routed_work.routed.value -
                   stages->pending.unroutable.value,
               0);
}

static bool is_named(const struct rpc_queue_request *request, struct bytes provider,
                     struct bytes pool)
{
    return bytes_equal(request->name, provider) || bytes_equal(request->name, pool);
}

static void gather_lane(struct stages *stages, const struct queue *queue, uint8_t priority,
                        struct message_ids *ids)
{
    int64_t depth = queue->depths[priority].value;
    if (depth == 0)
        return;
    struct works works =
        queue_list(&stages->routed_work, queue, priority, (struct position){0}, (size_t)depth);
    EACH(work, works)
        *ARRAY_ADD(&stages->step->arena, *ids) = work->id;
}

/* This and the next add all of a short queue, or else return false. */
static bool gather_work(struct stages *stages, const struct rpc_queue_request *request,
                        struct message_ids *ids)
{
    ARRAY(const struct queue *) queues = {0};
    int64_t depth = 0;
    for (const struct provider *provider = stages->routed_work.providers; provider;
         provider = provider->hh.next) {
        for (const struct queue *queue = provider->queues; queue != NULL; queue = queue->next) {
            if (is_named(request, provider->name, queue->pool)) {
                *ARRAY_ADD(&stages->step->arena, queues) = queue;
                depth += queue_depth(queue);
            }
        }
    }
    if (depth >= SHORT_QUEUE)
        return false;
    EACH(queue, queues) {
        for (size_t priority = 0; priority < PRIORITY_COUNT; priority++)
            gather_lane(stages, *queue, (uint8_t)priority, ids);
    }
    return true;
}

static bool gather_schedule(struct stages *stages, bool unroutable, struct message_ids *ids)
{
    int64_t depth = unroutable ? stages->pending.unroutable.value : count_unrouted(stages);
    if (depth >= SHORT_QUEUE)
        return false;

    /* What is behind the cursor of a lane has been selected. */
    for (const struct selected *selected = stages->router_queue.by_id;
         selected != NULL && !unroutable; selected = selected->hh.next)
        *ARRAY_ADD(&stages->step->arena, *ids) = selected->selection.id;
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++) {
        const struct lane *lane = &(unroutable ? stages->pending.schedule.unroutable
                                               : stages->pending.schedule.lanes)[priority];
        struct positions page = schedule_list(&stages->pending, (uint8_t)priority, unroutable,
                                              lane->cursor, SHORT_QUEUE);
        if (page.count == SHORT_QUEUE)
            return false;
        EACH(position, page)
            *ARRAY_ADD(&stages->step->arena, *ids) = position->id;
    }
    return true;
}

/* Ids in order, among which are the queue's next after `after`. Less than a page is the end. */
static struct message_ids list_candidates(struct stages *stages,
                                          const struct rpc_queue_request *request,
                                          struct message_id after)
{
    struct message_ids all = {0}, page = {0};
    bool is_short = request->waiting == RPC_WAITING_ROUTED
                        ? gather_work(stages, request, &all)
                        : gather_schedule(stages, request->waiting == RPC_WAITING_UNROUTABLE, &all);
    if (is_short) {
        message_ids_make_distinct(&all);
        EACH(id, all) {
            if (message_id_compare(*id, after) > 0 && page.count < PAGE_SIZE)
                *ARRAY_ADD(&stages->step->arena, page) = *id;
        }
        return page;
    }

    /* This spares the first page a walk over deleted rows. */
    struct message_id start = message_id_first_at(message_id_time(stages->pending.oldest));
    return pending_list(&stages->pending, message_id_compare(after, start) > 0 ? after : start,
                        PAGE_SIZE);
}

/* The highest rank of an id that the walk takes. */
static uint64_t make_mark(const struct stages *stages, int64_t older_than)
{
    uint64_t newest = MAX((uint64_t)stages->pending.newest.value, stages->step->recovered_rank);
    int64_t until = to_wall_clock(stages->step, stages->step->now) +
                    (older_than > 0 ? -older_than : CLOCK_TOLERANCE);
    return MIN(newest, message_id_rank(message_id_first_at(MAX(until, 1))));
}

static struct work *find_work(const struct rpc_queue_request *request, const struct record *record)
{
    EACH(work, record->works) {
        if (work->lane.state != WORK_TERMINAL &&
            is_named(request, work->lane.destination, work->lane.pool))
            return work;
    }
    return NULL;
}

static enum rpc_waiting why_unrouted(const struct stages *stages, struct pending_place place)
{
    if (place.unroutable)
        return RPC_WAITING_UNROUTABLE;
    return place.due > stages->step->now_us ? RPC_WAITING_SCHEDULED : RPC_WAITING_UNROUTED;
}

/* Records first, so that the envelopes of other queues are never read. */
static struct waiting_messages sift(struct stages *stages, const struct rpc_queue_request *request,
                                    struct message_ids candidates)
{
    bool routed = request->waiting == RPC_WAITING_ROUTED;
    struct message_ids ids = {0};
    records_load(&stages->routed_work, candidates);
    EACH(id, candidates) {
        const struct record *record = records_find(&stages->routed_work, *id);
        if (routed ? find_work(request, record) != NULL : record->works.count == 0)
            *ARRAY_ADD(&stages->step->arena, ids) = *id;
    }

    struct waiting_messages found = {0};
    pending_load(&stages->pending, ids);
    EACH(id, ids) {
        const struct loaded_message *message = pending_find(&stages->pending, *id);
        if (message == NULL ||
            (!routed && why_unrouted(stages, message->stored.place) != request->waiting) ||
            (request->login.size > 0 &&
             !bytes_equal(loaded_envelope(message).login, request->login)))
            continue;
        *ARRAY_ADD(&stages->step->arena, found) = (struct waiting_message){
            message, find_work(request, records_find(&stages->routed_work, *id))};
    }
    return found;
}

struct waiting_messages walk_next_page(struct stages *stages,
                                       const struct rpc_queue_request *request,
                                       struct rpc_queue_response *response)
{
    struct rpc_walk walk = request->walk;
    if (walk.mark == 0)
        walk.mark = make_mark(stages, request->older_than);

    struct message_ids ids = list_candidates(stages, request, walk.after_id);
    while (ids.count > 0 && message_id_rank(ids.items[ids.count - 1]) > walk.mark)
        ids.count--;
    if (ids.count > 0)
        walk.after_id = ids.items[ids.count - 1];
    response->walk = walk;
    response->more = ids.count == PAGE_SIZE;
    response->counts.examined = ids.count;
    return sift(stages, request, ids);
}

void walk_count_scheduled(struct stages *stages, struct call *call)
{
    struct rpc_count_scheduled_response *response = call->response;
    struct rpc_schedule_cursor cursor = *(const struct rpc_schedule_cursor *)call->request;
    response->unroutable = (uint64_t)stages->pending.unroutable.value;
    response->others = (uint64_t)count_unrouted(stages);
    while (cursor.priority < PRIORITY_COUNT && response->scheduled < SHORT_QUEUE) {
        struct position after = {.due = cursor.due, .id = cursor.after_id};
        if (after.due <= stages->step->now_us)
            after = (struct position){.due = stages->step->now_us + 1};
        struct positions page =
            schedule_list(&stages->pending, (uint8_t)cursor.priority, false, after, PAGE_SIZE);
        response->scheduled += page.count;
        if (page.count < PAGE_SIZE) {
            cursor = (struct rpc_schedule_cursor){.priority = cursor.priority + 1};
        } else {
            cursor.due = page.items[PAGE_SIZE - 1].due;
            cursor.after_id = page.items[PAGE_SIZE - 1].id;
        }
    }
    response->more = cursor.priority < PRIORITY_COUNT;
    response->cursor = cursor;
}
