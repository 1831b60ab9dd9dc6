/* Describe: the store as a whole, as operators and routers see it. */
#include "queries/capacity.h"
#include "queries/queries.h"
#include "routed_work/queues.h"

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

void describe_providers(const struct stages *stages, struct arena *arena,
                        struct rpc_describe_response *description)
{
    for (const struct provider *provider = stages->routed_work.providers; provider;
         provider = provider->hh.next) {
        struct bytes name = arena_copy(arena, provider->name);
        *ARRAY_ADD(arena, description->providers) = (struct rpc_provider){
            .name = name,
            .binds = provider->binds,
            .paused = provider->paused,
            .down_since = to_wall_clock(stages->step, provider->down_since),
            .holder = arena_copy(arena, bytes_of(provider->holder)),
            .awaited = lease_awaits_holder(provider),
        };
        const struct queue *queue;
        DL_FOREACH(provider->queues, queue)
            describe_queue(queue, name, arena, description);
    }
}

static int64_t waited_for(const struct stages *stages, const struct outbox_endpoint *endpoint)
{
    bool waits = endpoint->depth.value > 0 && endpoint->waiting_since > 0;
    return waits ? (stages->step->now_us - endpoint->waiting_since) / 1000 : 0;
}

static struct rpc_outbox_backlog
waiting_at(const struct stages *stages, const struct outbox_endpoint *endpoint, struct arena *arena)
{
    return (struct rpc_outbox_backlog){
        .name = arena_copy(arena, endpoint_owner_name(endpoint)),
        .smpp = endpoint->use == USE_BINDS,
        .depth = (uint64_t)endpoint->depth.value,
        .waited = waited_for(stages, endpoint),
        .failing = endpoint->health == ENDPOINT_FAILING,
    };
}

/* After the providers, so that a provider is listed even while nothing of its waits. */
static void describe_inbound(const struct stages *stages, struct arena *arena,
                             struct rpc_describe_response *description)
{
    const struct outbox_endpoint *endpoint;
    DL_FOREACH(stages->receipts.outbox.by_use[USE_INBOUND], endpoint)
        *ARRAY_ADD(arena, description->inbound) = waiting_at(stages, endpoint, arena);
    size_t with_endpoint = description->inbound.count;
    EACH(provider, description->providers) {
        size_t i = 0;
        while (i < with_endpoint &&
               !bytes_equal(description->inbound.items[i].name, provider->name))
            i++;
        if (i == with_endpoint)
            ARRAY_ADD(arena, description->inbound)->name = provider->name;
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

static void describe_stalled(const struct stages *stages, struct arena *arena,
                             struct rpc_describe_response *description)
{
    for (enum endpoint_use use = USE_WEB; use <= USE_BINDS; use++) {
        const struct outbox_endpoint *endpoint;
        DL_FOREACH(stages->receipts.outbox.by_use[use], endpoint) {
            if (waited_for(stages, endpoint) >= STALLED_AFTER)
                add_stalled(waiting_at(stages, endpoint, arena), arena, description);
        }
    }
}

void describe_store(const struct stages *stages, struct arena *arena,
                    struct rpc_describe_response *description)
{
    describe_providers(stages, arena, description);
    int64_t oldest_work = NEVER;
    EACH(queue, description->queues)
        oldest_work = MIN(oldest_work, queue->oldest_at);
    const struct selected *first = stages->router_queue.by_id;
    const struct {
        int64_t depth;
        int64_t oldest_at;
    } figures[] = {
        [STAGE_PENDING] = {stages->pending.depth.value, message_id_time(stages->pending.oldest)},
        [STAGE_ROUTER_QUEUE] = {HASH_COUNT(first),
                                first ? message_id_time(first->selection.id) : 0},
        [STAGE_ROUTED_WORK] = {stages->routed_work.work_depth, oldest_work},
    };
    for (enum stage stage = 0; stage < COUNT_OF(figures); stage++) {
        *ARRAY_ADD(arena, description->stages) = (struct rpc_stage){
            .name = bytes_of(stage_name(stage)),
            .backend = bytes_of(stages->step->storage.types[stage]->name),
            .depth = (uint64_t)figures[stage].depth,
            .oldest_at = figures[stage].depth > 0 ? figures[stage].oldest_at : 0,
        };
    }

    int64_t exhausted = outbox_depth_of_use(&stages->receipts.outbox, USE_EXHAUSTED);
    description->unroutable = (uint64_t)stages->pending.unroutable.value;
    description->awaited_receipts = (uint64_t)stages->receipts.awaited.value;
    description->unmatched_receipts = (uint64_t)stages->receipts.unmatched.depth.value;
    description->finished_statuses = (uint64_t)stages->receipts.finished.value;
    description->outbox = (uint64_t)(stages->receipts.outbox.depth - exhausted);
    description->exhausted = (uint64_t)exhausted;
    description->draining = stages->draining;
    description->refused_parties = stages->step->shares.refused_parties;
    describe_inbound(stages, arena, description);
}

void describe_all(struct stages *stages, struct call *call)
{
    struct rpc_describe_response *description = call->response;
    stages_measure_ages(stages);
    describe_store(stages, call->arena, description);
    describe_stalled(stages, call->arena, description);

    for (struct session *session = stages->step->sessions; session; session = session->hh.next)
        description->routers += session->role == RPC_ROLE_ROUTER;
    struct error full;
    if (!shares_are_open(stages, &full))
        description->full = arena_copy(call->arena, bytes_of(full.text));
    shares_describe(stages, call->arena, description);
    description->routed_work_full = routers_wait_for_room(stages);
}
