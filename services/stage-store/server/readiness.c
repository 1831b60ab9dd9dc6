#include "server/readiness.h"

#include "base/collections.h"

struct watchers {
    struct store *store;
    struct rpc_call *calls; /* each with its `deadline` moved to the end of its wait */
    uint64_t version;       /* a hash of what was last told */
    uv_timer_t timer;
};

const char *readiness_outage(const struct store *store)
{
    if (store->report.outage.kind != ERROR_NONE)
        return store->report.outage.text;
    return store->stalled ? "storage does not answer" : NULL;
}

/* Why a store that works admits nothing, or NULL. */
static const char *why_closed(const struct store *store)
{
    if (store->stopping)
        return "the store is stopping";
    if (store->report.description.draining)
        return "the store is draining";
    return store->report.full.kind != ERROR_NONE ? store->report.full.text : NULL;
}

static struct rpc_check check_of(const char *reason)
{
    return (struct rpc_check){.up = reason == NULL, .reason = bytes_of(reason)};
}

static struct rpc_watch_response observe(const struct store *store)
{
    const struct profile *profile = &store->settings.profile;
    const char *outage = readiness_outage(store);
    /* Messages cannot move without the receipt store, so its failure is theirs too. */
    bool receipts_spared = profile->receipts != profile->pending && !store->stalled &&
                           store->report.failed_stage != STAGE_RECEIPTS;
    struct rpc_watch_response response = {
        .pending = bytes_of(backend_kind_name(profile->pending)),
        .router_queue = bytes_of(backend_kind_name(profile->router_queue)),
        .routed_work = bytes_of(backend_kind_name(profile->routed_work)),
        .receipts = bytes_of(backend_kind_name(profile->receipts)),
        .sms_storage = check_of(outage != NULL ? outage : why_closed(store)),
        .dlr_storage = check_of(receipts_spared ? NULL : outage),
    };
    EACH(provider, store->report.description.providers)
        response.any_provider_bound |= provider->binds > 0;

    uint64_t flags = response.dlr_storage.up | (uint64_t)response.any_provider_bound << 1;
    response.version = bytes_hash(response.sms_storage.reason, flags) | 1;
    return response;
}

void store_readiness(void *state, struct health *health)
{
    struct rpc_watch_response now = observe(state);
    health_add_check(health, "sendium-sms-storage", now.sms_storage.up,
                     (const char *)now.sms_storage.reason.data);
    health_add_fact(health, "pending", (const char *)now.pending.data);
    health_add_fact(health, "router-queue", (const char *)now.router_queue.data);
    health_add_fact(health, "routed-work", (const char *)now.routed_work.data);
    health_add_check(health, "sendium-dlr-storage", now.dlr_storage.up,
                     (const char *)now.dlr_storage.reason.data);
    health_add_fact(health, "backend", (const char *)now.receipts.data);
}

static void on_timer(uv_timer_t *timer);

/* Answers the watchers that know another version, or whose wait is over by `now`. */
static void answer(struct watchers *watchers, struct rpc_watch_response response, int64_t now)
{
    int64_t next = NEVER;
    struct rpc_call *call, *following;
    DL_FOREACH_SAFE(watchers->calls, call, following) {
        const struct rpc_watch_request *request = call->request;
        if (request->version == response.version && call->deadline > now) {
            next = MIN(next, call->deadline);
            continue;
        }
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it cannot follow utlist's links. */
        DL_DELETE(watchers->calls, call);
        *(struct rpc_watch_response *)call->response = response;
        rpc_call_answer(call);
    }
    watchers->version = response.version;
    if (next != NEVER)
        uv_timer_start(&watchers->timer, on_timer, (uint64_t)(next - now), 0);
}

static void on_timer(uv_timer_t *timer)
{
    struct watchers *watchers = CONTAINER_OF(timer, struct watchers, timer);
    answer(watchers, observe(watchers->store), clock_monotonic());
}

struct watchers *watchers_create(struct store *store)
{
    struct watchers *watchers = NEW(struct watchers);
    watchers->store = store;
    uv_timer_init(store->service->loop, &watchers->timer);
    return watchers;
}

static void on_closed(uv_handle_t *timer)
{
    free(CONTAINER_OF(timer, struct watchers, timer));
}

void watchers_destroy(struct watchers *watchers)
{
    answer(watchers, observe(watchers->store), NEVER);
    uv_close((uv_handle_t *)&watchers->timer, on_closed);
}

void watchers_add(struct store *store, struct rpc_call *call)
{
    const struct rpc_watch_request *request = call->request;
    int64_t now = clock_monotonic();
    call->deadline = now + MIN(request->wait, HOUR);
    DL_APPEND(store->watchers->calls, call);
    answer(store->watchers, observe(store), now);
}

void watchers_update(struct store *store)
{
    struct rpc_watch_response response = observe(store);
    if (response.version != store->watchers->version)
        answer(store->watchers, response, clock_monotonic());
}
