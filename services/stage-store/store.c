#include "stage-store/store.h"

#include "base/collections.h"
#include "base/file.h"
#include "base/log.h"
#include "base/random.h"
#include "stage-store/readiness.h"

#include <unistd.h>

/* Long enough for a slow disk's checkpoint, and short enough for a refusal within 5 s. */
#define STALL (3 * SECOND)

struct served_call {
    struct store_call submitted;
    struct rpc_call *rpc;
};

static void step(struct store *store);

static void answer(struct call *call)
{
    struct store_call *submitted = CONTAINER_OF(call, struct store_call, call);
    submitted->on_answer(submitted);
}

static void answer_all(struct call *calls)
{
    struct call *call, *next;
    DL_FOREACH_SAFE(calls, call, next)
        answer(call);
}

static void refuse(const struct store *store, struct call *call)
{
    error_set(&call->failure, ERROR_UNAVAILABLE, "%s", readiness_outage(store));
    answer(call);
}

/*
 * Ingress cancels what it refused during a stall. Kept for the next step, that call comes before
 * the router's, and so finds the messages of a late commit unsent.
 */
static bool waits_out_a_stall(const struct store *store, const struct call *call)
{
    const struct rpc_cancel_request *cancel = call->request;
    return store->report.outage.kind == ERROR_NONE && call->method == RPC_METHOD_CANCEL &&
           cancel->owner.login.size == 0 && call->deadline > clock_monotonic();
}

static void refuse_arrived(struct store *store)
{
    struct call *arrived = store->arrived, *call, *next;
    store->arrived = NULL;
    DL_FOREACH_SAFE(arrived, call, next) {
        if (waits_out_a_stall(store, call))
            DL_APPEND(store->arrived, call);
        else
            refuse(store, call);
    }
}

static void on_gathered(uv_check_t *check)
{
    step(CONTAINER_OF(check, struct store, gathered));
}

static void want_step(struct store *store)
{
    if (!store->stepping)
        uv_check_start(&store->gathered, on_gathered);
}

static void on_timer(uv_timer_t *timer)
{
    struct store *store = CONTAINER_OF(timer, struct store, timer);
    if (!store->stepping) {
        step(store);
        return;
    }
    if (store->report.outage.kind == ERROR_NONE)
        log_error("storage has not answered for %d s; refusing calls", (int)(STALL / SECOND));
    store->stalled = true;
    refuse_arrived(store);
    watchers_update(store);
}

static bool may_block(const struct store *store)
{
    const struct profile *profile = &store->settings.profile;
    return profile->pending != BACKEND_MEMORY || profile->receipts != BACKEND_MEMORY;
}

static void run_step(uv_work_t *work)
{
    struct store *store = CONTAINER_OF(work, struct store, work);
    store->answered = coordinator_step(store->coordinator, &store->input);
}

static void take_report(struct store *store)
{
    arena_reset(&store->report_arena);
    coordinator_report(store->coordinator, &store->report_arena, &store->report);
    trend_record(&store->console.trend, &store->report, clock_monotonic());
}

static void plan_next_step(struct store *store)
{
    int64_t wait = coordinator_next_step(store->coordinator) - clock_monotonic();
    /* A check handle does not keep the loop from sleeping, so a timer backs it up. */
    if (store->arrived != NULL || store->departed.size > 0 ||
        store->stopping != store->input.stopping) {
        want_step(store);
        wait = 0;
    }
    uv_timer_start(&store->timer, on_timer, (uint64_t)MAX(wait, 0), 0);
}

static void end_step(uv_work_t *work, int status)
{
    (void)status;
    struct store *store = CONTAINER_OF(work, struct store, work);
    store->stepping = store->stalled = false;
    store->steps++;
    if (store->released)
        return;
    struct call *answered = store->answered;
    take_report(store);
    watchers_update(store);

    /* The worker need not wait while the answers are encoded. */
    bool goes_on =
        store->arrived != NULL && store->report.outage.kind == ERROR_NONE && may_block(store);
    if (goes_on)
        step(store);
    answer_all(answered);
    if (goes_on)
        return;

    if (store->report.outage.kind != ERROR_NONE)
        refuse_arrived(store);
    store->finished =
        store->report.fatal || (store->input.stopping && store->report.claims == 0 &&
                                !store->report.awaits_holders && store->arrived == NULL);
    if (store->report.fatal)
        service_fail(store->service, &store->report.outage);
    else if (store->finished)
        service_stopped(store->service);
    else
        plan_next_step(store);
}

static void prepare_input(struct store *store)
{
    struct buffer departed = store->departed;
    store->departed = store->departed_in_step;
    store->departed_in_step = departed;
    buffer_clear(&store->departed);
    store->input = (struct step_input){
        .now = clock_now_microseconds(),
        .monotonic = clock_monotonic(),
        .boot = store->boot,
        .calls = store->arrived,
        .departed = {(uint32_t *)(void *)departed.data, departed.size / sizeof(uint32_t)},
        .stopping = store->stopping,
    };
    store->arrived = NULL;
}

static void step(struct store *store)
{
    uv_check_stop(&store->gathered);
    if (store->finished)
        return;
    prepare_input(store);
    store->stepping = true;
    if (!may_block(store)) {
        run_step(&store->work);
        end_step(&store->work, 0);
        return;
    }
    uv_timer_start(&store->timer, on_timer, STALL, 0);
    uv_queue_work(store->service->loop, &store->work, run_step, end_step);
}

void store_submit(struct store *store, struct store_call *submitted)
{
    if (readiness_outage(store) != NULL && !waits_out_a_stall(store, &submitted->call)) {
        refuse(store, &submitted->call);
        return;
    }
    DL_APPEND(store->arrived, &submitted->call);
    want_step(store);
}

static void answer_rpc(struct store_call *submitted)
{
    struct rpc_call *rpc = CONTAINER_OF(submitted, struct served_call, submitted)->rpc;
    if (submitted->call.failure.kind == ERROR_NONE)
        rpc_call_answer(rpc);
    else
        rpc_call_fail(rpc, &submitted->call.failure);
}

static void on_call(void *context, struct rpc_call *rpc)
{
    struct store *store = context;
    if (rpc->method == RPC_METHOD_WATCH) {
        watchers_add(store, rpc);
        return;
    }
    struct served_call *served = ARENA_NEW(rpc->arena, struct served_call, 1);
    served->rpc = rpc;
    served->submitted.on_answer = answer_rpc;
    struct call *call = &served->submitted.call;
    call->method = rpc->method;
    call->request = rpc->request;
    call->response = rpc->response;
    call->arena = rpc->arena;
    call->peer = rpc->peer;
    call->deadline = rpc->deadline;
    store_submit(store, &served->submitted);
}

static void on_disconnected(void *context, uint32_t peer)
{
    struct store *store = context;
    buffer_append(&store->departed, bytes_at(&peer, sizeof(peer)));
    want_step(store);
}

static const char *keep(struct store *store, const char *text)
{
    return text != NULL ? arena_string(&store->settings_arena, bytes_of(text)) : NULL;
}

/* A reload frees the configuration, and storage goes on with what it was started with. */
static void keep_settings(struct store *store, const struct settings *settings)
{
    struct settings *kept = &store->settings;
    *kept = (struct settings){
        .profile = settings->profile,
        .storage = settings->storage,
        .sms = settings->sms,
        .dlr = settings->dlr,
        .rpc.lease = settings->rpc.lease,
    };
    kept->storage.path = keep(store, settings->storage.path);
    kept->storage.postgresql.url = keep(store, settings->storage.postgresql.url);
    kept->storage.postgresql.password = keep(store, settings->storage.postgresql.password);
    kept->storage.postgresql.schema = keep(store, settings->storage.postgresql.schema);
}

static void log_profile(const struct profile *profile)
{
    log_info("storage profile %s, receipts in %s. %s", profile->name,
             backend_kind_name(profile->receipts), profile->guarantee);
    if (!profile_is_durable(profile))
        log_warning("NON-DURABLE: messages are held in memory only, and a restart loses them");
}

static bool start_coordinator(struct store *store, struct error *error)
{
    const struct profile *profile = &store->settings.profile;
    const struct backend_type *types[STAGE_COUNT];
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        types[stage] = backend_type_find(backend_kind_name(profile_backend(profile, stage)));
        ENSURE(types[stage] != NULL);
    }
    store->coordinator =
        coordinator_create(&store->settings, types, random_seeded_by_kernel().state);
    coordinator_set_gate(store->coordinator,
                         (struct storage_gate){guard_open_storage, &store->guard});

    /* The first step is taken before anything listens, so that a second owner never does. */
    prepare_input(store);
    coordinator_step(store->coordinator, &store->input);
    take_report(store);
    if (store->report.fatal)
        *error = store->report.outage;
    return !store->report.fatal;
}

bool store_start(void *state, struct service *service, struct error *error)
{
    struct store *store = state;
    store->service = service;
    store->boot = clock_boot();
    uv_check_init(service->loop, &store->gathered);
    uv_timer_init(service->loop, &store->timer);
    store->watchers = watchers_create(store);
    keep_settings(store, &service->config->settings);
    log_profile(&store->settings.profile);

    /* One worker, so that the coordinator's memory stays with one thread. */
    setenv("UV_THREADPOOL_SIZE", "1", 1);
    /* Whatever the profile, one stage-store at a time has the data directory and its socket. */
    const char *directory = store->settings.storage.path;
    store->directory_lock = directory_claim(directory, error);
    if (store->directory_lock < 0 || !start_coordinator(store, error))
        return false;

    struct rpc_endpoint endpoint = rpc_endpoint_of(&service->config->settings.rpc);
    struct rpc_server_handlers handlers = {on_call, on_disconnected, store};
    store->server = rpc_server_open(service->loop, &endpoint, (uint64_t)clock_now_microseconds(),
                                    handlers, error);
    if (store->server == NULL)
        return false;
    watchers_update(store);
    plan_next_step(store);
    return true;
}

bool store_reload(void *state, const struct config *next, struct error *error)
{
    (void)error;
    const struct store *store = state;
    const struct profile *now = &store->settings.profile, *then = &next->settings.profile;
    if (strcmp(now->name, then->name) != 0 || now->receipts != then->receipts)
        log_warning("the storage profile stays %s until the stage-store restarts", now->name);
    return true;
}

void store_stop(void *state)
{
    struct store *store = state;
    store->stopping = true;
    if (store->report.claims > 0)
        log_info("waiting for %zu claims to come back", store->report.claims);
    watchers_update(store);
    if (!store->stepping)
        plan_next_step(store);
}

/* After a failed commit the counts are not known, and the marker goes on saying so. */
static void record_stop(struct store *store)
{
    const struct rpc_describe_response *last = &store->report.description;
    if (last->stages.count == 0)
        return;
    guard_record_stop(&store->guard,
                      (struct outstanding){
                          .messages = (int64_t)last->stages.items[STAGE_PENDING].depth,
                          .receipts = (int64_t)last->awaited_receipts,
                          .outbox = (int64_t)last->outbox,
                      });
}

void store_release(void *state)
{
    struct store *store = state;
    store->released = true;
    if (store->stepping) {
        /* Nothing of that step has been acknowledged, so this is as safe as any crash. */
        log_warning("exiting while storage is busy; the next start will recover");
        _exit(store->stalled ? EXIT_FAILURE : EXIT_SUCCESS);
    }
    record_stop(store);
    error_set(&store->report.outage, ERROR_UNAVAILABLE, "the store has stopped");
    refuse_arrived(store);
    if (store->coordinator != NULL)
        answer_all(coordinator_destroy(store->coordinator));
    watchers_destroy(store->watchers);
    rpc_server_close(store->server);
    uv_close((uv_handle_t *)&store->gathered, NULL);
    uv_close((uv_handle_t *)&store->timer, NULL);
    if (store->directory_lock >= 0)
        close(store->directory_lock);
    buffer_free(&store->departed);
    buffer_free(&store->departed_in_step);
    arena_free(&store->report_arena);
    arena_free(&store->settings_arena);
}
