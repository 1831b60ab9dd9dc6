#include "coordinator/inspection.h"

#include "coordinator/routing.h"
#include "coordinator/state.h"

enum {
    MOST_STALLED_LOGINS = 100,
    STALLED_AFTER = MINUTE,
};

static void describe_queue(const struct queue *queue, struct bytes provider, struct arena *arena,
                           struct rpc_describe_response *description)
{
    uint64_t depth = (uint64_t)queue_depth(queue);
    if (depth == 0)
        return;
    /* Work that waits to be routed again is shown with the queue that it comes from. */
    EACH(listed, description->queues) {
        if (listed->destination.data == provider.data && bytes_equal(listed->pool, queue->pool)) {
            listed->depth += depth;
            listed->oldest_at = MIN(listed->oldest_at, queue->oldest_at);
            return;
        }
    }
    *ARRAY_ADD(arena, description->queues) = (struct rpc_queue){
        .destination = provider,
        .pool = arena_copy(arena, queue->pool),
        .depth = depth,
        .oldest_at = queue->oldest_at,
    };
}

void inspection_describe_links(const struct coordinator *coordinator, struct arena *arena,
                               struct rpc_describe_response *description)
{
    for (const struct link *link = coordinator->links.by_provider; link; link = link->hh.next) {
        struct bytes provider = arena_copy(arena, link->provider);
        *ARRAY_ADD(arena, description->links) = (struct rpc_link){
            .provider = provider,
            .binds = link->binds,
            .paused = link->paused,
            .down_since = to_wall_clock(coordinator, link->down_since),
            .holder = arena_copy(arena, bytes_of(link->holder)),
            .awaited = link_awaits_holder(link),
        };
        const struct queue *queue;
        DL_FOREACH(link->queues, queue)
            describe_queue(queue, provider, arena, description);
    }
}

static int64_t waited_for(const struct coordinator *coordinator,
                          const struct outbox_endpoint *endpoint)
{
    bool waits = endpoint->depth.value > 0 && endpoint->waiting_since > 0;
    return waits ? (coordinator->turn - endpoint->waiting_since) / 1000 : 0;
}

static struct rpc_outbox_backlog backlog_of(const struct coordinator *coordinator,
                                            const struct outbox_endpoint *endpoint,
                                            struct arena *arena)
{
    return (struct rpc_outbox_backlog){
        .name = arena_copy(arena, endpoint_owner_name(endpoint)),
        .smpp = endpoint->use == USE_BINDS,
        .depth = (uint64_t)endpoint->depth.value,
        .waited = waited_for(coordinator, endpoint),
        .failing = endpoint->health == ENDPOINT_FAILING,
    };
}

/* After the links, so that a provider is listed even while nothing of its waits. */
static void describe_inbound(const struct coordinator *coordinator, struct arena *arena,
                             struct rpc_describe_response *description)
{
    const struct outbox_endpoint *endpoint;
    DL_FOREACH(coordinator->outbox.by_use[USE_INBOUND], endpoint)
        *ARRAY_ADD(arena, description->inbound) = backlog_of(coordinator, endpoint, arena);
    size_t with_endpoint = description->inbound.count;
    EACH(link, description->links) {
        size_t i = 0;
        while (i < with_endpoint &&
               !bytes_equal(description->inbound.items[i].name, link->provider))
            i++;
        if (i == with_endpoint)
            ARRAY_ADD(arena, description->inbound)->name = link->provider;
    }
}

/* A login's endpoints are added up. */
static void add_stalled(struct rpc_outbox_backlog backlog, struct arena *arena,
                        struct rpc_describe_response *description)
{
    EACH(listed, description->stalled) {
        if (listed->smpp == backlog.smpp && bytes_equal(listed->name, backlog.name)) {
            listed->depth += backlog.depth;
            listed->waited = MAX(listed->waited, backlog.waited);
            listed->failing |= backlog.failing;
            return;
        }
    }
    if (description->stalled.count < MOST_STALLED_LOGINS)
        *ARRAY_ADD(arena, description->stalled) = backlog;
}

static void describe_stalled(const struct coordinator *coordinator, struct arena *arena,
                             struct rpc_describe_response *description)
{
    for (enum endpoint_use use = USE_WEB; use <= USE_BINDS; use++) {
        const struct outbox_endpoint *endpoint;
        DL_FOREACH(coordinator->outbox.by_use[use], endpoint) {
            if (waited_for(coordinator, endpoint) >= STALLED_AFTER)
                add_stalled(backlog_of(coordinator, endpoint, arena), arena, description);
        }
    }
}

void inspection_describe_store(const struct coordinator *coordinator, struct arena *arena,
                               struct rpc_describe_response *description)
{
    inspection_describe_links(coordinator, arena, description);
    int64_t oldest_work = NEVER;
    EACH(queue, description->queues)
        oldest_work = MIN(oldest_work, queue->oldest_at);
    const struct selected *first = coordinator->router_queue.by_id;
    const struct {
        int64_t depth;
        int64_t oldest_at;
    } stages[] = {
        [STAGE_PENDING] = {coordinator->sources.depth.value,
                           message_id_time(coordinator->sources.oldest)},
        [STAGE_ROUTER_QUEUE] = {HASH_COUNT(first),
                                first ? message_id_time(first->selection.id) : 0},
        [STAGE_ROUTED_WORK] = {coordinator->links.work_depth, oldest_work},
    };
    for (enum stage stage = 0; stage < COUNT_OF(stages); stage++) {
        *ARRAY_ADD(arena, description->stages) = (struct rpc_stage){
            .name = bytes_of(stage_name(stage)),
            .backend = bytes_of(coordinator->storage.types[stage]->name),
            .depth = (uint64_t)stages[stage].depth,
            .oldest_at = stages[stage].depth > 0 ? stages[stage].oldest_at : 0,
        };
    }

    int64_t exhausted = outbox_depth_of_use(&coordinator->outbox, USE_EXHAUSTED);
    description->unroutable = (uint64_t)coordinator->sources.unroutable.value;
    description->awaited_receipts = (uint64_t)coordinator->statuses.awaited.value;
    description->unmatched_receipts = (uint64_t)coordinator->statuses.unmatched.value;
    description->finished_statuses = (uint64_t)coordinator->statuses.finished.value;
    description->outbox = (uint64_t)(coordinator->outbox.depth - exhausted);
    description->exhausted = (uint64_t)exhausted;
    description->draining = coordinator->draining;
    description->refused_parties = coordinator->shares.refused_parties;
    describe_inbound(coordinator, arena, description);
}

void inspection_describe(struct coordinator *coordinator, struct call *call)
{
    struct rpc_describe_response *description = call->response;
    sweeps_measure_ages(coordinator);
    inspection_describe_store(coordinator, call->arena, description);
    describe_stalled(coordinator, call->arena, description);

    for (struct session *session = coordinator->sessions; session; session = session->hh.next)
        description->routers += session->role == RPC_ROLE_ROUTER;
    struct error full;
    if (!shares_are_open(coordinator, &full))
        description->full = arena_copy(call->arena, bytes_of(full.text));
    shares_describe(coordinator, call->arena, description);
    description->routed_work_full = routing_waits_for_room(coordinator);
}

void inspection_drain(struct coordinator *coordinator, struct call *call)
{
    const struct rpc_drain_request *request = call->request;
    if (request->draining != coordinator->draining)
        log_info("admission is %s", request->draining ? "closed for draining" : "open again");
    coordinator->draining = request->draining;
}

void inspection_pause(struct coordinator *coordinator, struct call *call)
{
    const struct rpc_pause_providers_request *request = call->request;
    EACH(provider, request->providers) {
        if (!link_name_is_valid(*provider)) {
            error_set(&call->failure, ERROR_INVALID, "that is not the name of a provider");
            return;
        }
    }
    EACH(provider, request->providers)
        link_set_paused(coordinator, link_obtain(coordinator, *provider), request->paused);
}
