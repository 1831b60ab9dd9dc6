#include "coordinator/walk.h"

#include "coordinator/state.h"

/* How far an ingress's clock may run ahead of ours. */
#define CLOCK_TOLERANCE MINUTE

enum {
    SHORT_QUEUE = 8 * PAGE_SIZE, /* the lanes of a shorter one are read whole */
};

static int64_t count_unrouted(const struct coordinator *coordinator)
{
    const struct sources *sources = &coordinator->sources;
    return MAX(sources->depth.value - coordinator->links.routed.value - sources->unroutable.value,
               0);
}

static bool is_named(const struct rpc_queue_request *request, struct bytes provider,
                     struct bytes pool)
{
    return bytes_equal(request->name, provider) || bytes_equal(request->name, pool);
}

/* Candidates */

static void gather_lane(struct coordinator *coordinator, const struct queue *queue,
                        uint8_t priority, struct message_ids *ids)
{
    int64_t depth = queue->depths[priority].value;
    if (depth == 0)
        return;
    struct work_lane lane = queue_lane(queue, priority);
    struct works works = {0};
    STORE(&coordinator->storage, routed_work, list, &lane, (struct position){0}, (size_t)depth,
          &coordinator->arena, &works);
    EACH(work, works)
        *ARRAY_ADD(&coordinator->arena, *ids) = work->id;
}

/* This and the next add all of a short queue, or else return false. */
static bool gather_work(struct coordinator *coordinator, const struct rpc_queue_request *request,
                        struct message_ids *ids)
{
    ARRAY(const struct queue *) queues = {0};
    int64_t depth = 0;
    for (const struct link *link = coordinator->links.by_provider; link; link = link->hh.next) {
        for (const struct queue *queue = link->queues; queue != NULL; queue = queue->next) {
            if (is_named(request, link->provider, queue->pool)) {
                *ARRAY_ADD(&coordinator->arena, queues) = queue;
                depth += queue_depth(queue);
            }
        }
    }
    if (depth >= SHORT_QUEUE)
        return false;
    EACH(queue, queues) {
        for (size_t priority = 0; priority < PRIORITY_COUNT; priority++)
            gather_lane(coordinator, *queue, (uint8_t)priority, ids);
    }
    return true;
}

static bool gather_schedule(struct coordinator *coordinator, bool unroutable,
                            struct message_ids *ids)
{
    const struct router_queue *queue = &coordinator->router_queue;
    int64_t depth =
        unroutable ? coordinator->sources.unroutable.value : count_unrouted(coordinator);
    if (depth >= SHORT_QUEUE)
        return false;

    /* What is behind the cursor of a lane has been selected. */
    for (const struct selected *selected = queue->by_id; selected != NULL && !unroutable;
         selected = selected->hh.next)
        *ARRAY_ADD(&coordinator->arena, *ids) = selected->selection.id;
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++) {
        const struct lane *lane = &(unroutable ? queue->unroutable : queue->schedule)[priority];
        struct positions page = {0};
        STORE(&coordinator->storage, pending, list_scheduled, (uint8_t)priority, unroutable,
              lane->cursor, SHORT_QUEUE, &coordinator->arena, &page);
        if (page.count == SHORT_QUEUE)
            return false;
        EACH(position, page)
            *ARRAY_ADD(&coordinator->arena, *ids) = position->id;
    }
    return true;
}

/* Ids in order, among which are the queue's next after `after`. Less than a page is the end. */
static struct message_ids list_candidates(struct coordinator *coordinator,
                                          const struct rpc_queue_request *request,
                                          struct message_id after)
{
    struct message_ids all = {0}, page = {0};
    bool is_short =
        request->waiting == RPC_WAITING_ROUTED
            ? gather_work(coordinator, request, &all)
            : gather_schedule(coordinator, request->waiting == RPC_WAITING_UNROUTABLE, &all);
    if (is_short) {
        message_ids_make_distinct(&all);
        EACH(id, all) {
            if (message_id_compare(*id, after) > 0 && page.count < PAGE_SIZE)
                *ARRAY_ADD(&coordinator->arena, page) = *id;
        }
        return page;
    }

    /* This spares the first page a walk over deleted rows. */
    struct message_id start = message_id_first_at(message_id_time(coordinator->sources.oldest));
    STORE(&coordinator->storage, pending, list,
          message_id_compare(after, start) > 0 ? after : start, PAGE_SIZE, &coordinator->arena,
          &page);
    return page;
}

/* The page */

/* The highest rank of an id that the walk takes. */
static uint64_t make_mark(const struct coordinator *coordinator, int64_t older_than)
{
    uint64_t newest = MAX((uint64_t)coordinator->sources.newest.value, coordinator->recovered_rank);
    int64_t until = to_wall_clock(coordinator, coordinator->now) +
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

static enum rpc_waiting why_unrouted(const struct coordinator *coordinator,
                                     struct pending_place place)
{
    if (place.unroutable)
        return RPC_WAITING_UNROUTABLE;
    return place.due > coordinator->turn ? RPC_WAITING_SCHEDULED : RPC_WAITING_UNROUTED;
}

/* Records first, so that the envelopes of other queues are never read. */
static struct waiting_messages sift(struct coordinator *coordinator,
                                    const struct rpc_queue_request *request,
                                    struct message_ids candidates)
{
    bool routed = request->waiting == RPC_WAITING_ROUTED;
    struct message_ids ids = {0};
    records_load(coordinator, candidates);
    EACH(id, candidates) {
        const struct record *record = records_find(coordinator, *id);
        if (routed ? find_work(request, record) != NULL : record->works.count == 0)
            *ARRAY_ADD(&coordinator->arena, ids) = *id;
    }

    struct waiting_messages found = {0};
    sources_load(coordinator, ids);
    EACH(id, ids) {
        const struct source *source = sources_find(coordinator, *id);
        if (source == NULL ||
            (!routed && why_unrouted(coordinator, source->message.place) != request->waiting) ||
            (request->login.size > 0 &&
             !bytes_equal(source_envelope(source).login, request->login)))
            continue;
        *ARRAY_ADD(&coordinator->arena, found) =
            (struct waiting_message){source, find_work(request, records_find(coordinator, *id))};
    }
    return found;
}

struct waiting_messages walk_next_page(struct coordinator *coordinator,
                                       const struct rpc_queue_request *request,
                                       struct rpc_queue_response *response)
{
    struct rpc_walk walk = request->walk;
    if (walk.mark == 0)
        walk.mark = make_mark(coordinator, request->older_than);

    struct message_ids ids = list_candidates(coordinator, request, walk.after_id);
    while (ids.count > 0 && message_id_rank(ids.items[ids.count - 1]) > walk.mark)
        ids.count--;
    if (ids.count > 0)
        walk.after_id = ids.items[ids.count - 1];
    response->walk = walk;
    response->more = ids.count == PAGE_SIZE;
    response->counts.examined = ids.count;
    return sift(coordinator, request, ids);
}

void walk_count_scheduled(struct coordinator *coordinator, struct call *call)
{
    struct rpc_count_scheduled_response *response = call->response;
    struct rpc_schedule_cursor cursor = *(const struct rpc_schedule_cursor *)call->request;
    response->unroutable = (uint64_t)coordinator->sources.unroutable.value;
    response->others = (uint64_t)count_unrouted(coordinator);
    while (cursor.priority < PRIORITY_COUNT && response->scheduled < SHORT_QUEUE) {
        struct position after = {.due = cursor.due, .id = cursor.after_id};
        if (after.due <= coordinator->turn)
            after = (struct position){.due = coordinator->turn + 1};
        struct positions page = {0};
        STORE(&coordinator->storage, pending, list_scheduled, (uint8_t)cursor.priority, false,
              after, PAGE_SIZE, &coordinator->arena, &page);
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
