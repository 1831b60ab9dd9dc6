#include "server/worker.h"

#include "base/collections.h"
#include "base/log.h"
#include "server/readiness.h"

/* Long enough for a slow disk's checkpoint, and short enough for a refusal within 5 s. */
#define STALL (3 * SECOND)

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
           cancel->silent && call->deadline > clock_monotonic();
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
    trend_record(&store->trend, &store->report, clock_monotonic());
}

void worker_plan(struct store *store)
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
        worker_plan(store);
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

void worker_submit(struct store *store, struct store_call *submitted)
{
    if (readiness_outage(store) != NULL && !waits_out_a_stall(store, &submitted->call)) {
        refuse(store, &submitted->call);
        return;
    }
    DL_APPEND(store->arrived, &submitted->call);
    want_step(store);
}

void worker_note_departure(struct store *store, uint32_t peer)
{
    buffer_append(&store->departed, bytes_at(&peer, sizeof(peer)));
    want_step(store);
}

void worker_init(struct store *store)
{
    uv_check_init(store->service->loop, &store->gathered);
    uv_timer_init(store->service->loop, &store->timer);
}

void worker_step_now(struct store *store)
{
    prepare_input(store);
    coordinator_step(store->coordinator, &store->input);
    take_report(store);
}

void worker_stop(struct store *store)
{
    error_set(&store->report.outage, ERROR_UNAVAILABLE, "the store has stopped");
    refuse_arrived(store);
    if (store->coordinator != NULL)
        answer_all(coordinator_destroy(store->coordinator));
}

void worker_close(struct store *store)
{
    uv_close((uv_handle_t *)&store->gathered, NULL);
    uv_close((uv_handle_t *)&store->timer, NULL);
    buffer_free(&store->departed);
    buffer_free(&store->departed_in_step);
}
