#include "provider/provider.h"

#include "base/clock.h"
#include "base/failure_point.h"
#include "base/log.h"
#include "provider/inbound.h"
#include "provider/outcome.h"
#include "provider/receipts.h"
#include "provider/stored_work.h"
#include "provider/submitter.h"
#include "rpc/session.h"

#define CLAIM_WAIT (30 * SECOND)
#define CALL_TIMEOUT (10 * SECOND)

enum {
    LARGEST_RELEASE = 1 << 20 /* bytes, roughly */
};

struct provider {
    uv_timer_t timer;
    struct provider_host *host;
    char *name;
    struct arena arena; /* of the settings */
    struct provider_settings settings;
    bool paused; /* by the configuration */

    struct rpc_session *session;
    uint64_t session_id; /* that the two calls below were made in */
    struct rpc_pending *claim;
    struct rpc_pending *release;
    struct rpc_batch *completions;
    bool leased; /* we had the lease last, as far as we know */

    struct transport *transport;
    struct schedule schedule;
    struct submitter submitter;
    struct receipts receipts;
    struct inbound inbound;
    struct statistics statistics;

    int64_t finish_by; /* NEVER until it is told to stop */
    bool closing;
    bool detaching;
};

static void advance(struct provider *provider);

/* Sending */

static void on_accepted(void *context, void *tag, struct acceptance acceptance)
{
    submitter_accepted(&((struct provider *)context)->submitter, tag, acceptance);
}

static void on_refused(void *context, void *tag, struct refusal refusal)
{
    submitter_refused(&((struct provider *)context)->submitter, tag, refusal);
}

static void on_lost(void *context, void *tag, enum loss loss, uint32_t together)
{
    submitter_lost(&((struct provider *)context)->submitter, tag, loss, together);
}

/* Reporting */

static void report_ended(struct provider *provider)
{
    for (struct work *work; (work = schedule_take_ended(&provider->schedule)) != NULL;)
        outcome_report(work, &provider->settings, &provider->statistics, provider->completions);
}

static void on_completed(void *context, const void *asked, const void *answered)
{
    struct provider *provider = context;
    const struct rpc_complete_request *request = asked;
    receipts_completed(&provider->receipts, request, answered);
    EACH(outcome, request->outcomes)
        schedule_forget(&provider->schedule, (struct work_key){outcome->id, outcome->generation});
    advance(provider);
}

static void on_receipt(void *context, struct delivery_key key, const struct rpc_receipt *receipt)
{
    struct provider *provider = context;
    report_ended(provider); /* so that a receipt does not overtake an outcome of the same read */
    receipts_take(&provider->receipts, delivery_of(key), receipt);
}

static void on_inbound(void *context, struct delivery_key key, struct envelope *envelope)
{
    inbound_take(&((struct provider *)context)->inbound, delivery_of(key), envelope);
}

static void on_unreadable(void *context, const char *why)
{
    statistics_warn(&((struct provider *)context)->statistics, COUNTER_REFUSED_UNREADABLE, why);
}

/* Claims */

static void on_claimed(void *context, const struct rpc_reply *reply)
{
    struct provider *provider = context;
    const struct rpc_claim_work_response *response = reply->response;
    provider->claim = NULL;
    if (reply->error != NULL) {
        rpc_session_failed(provider->session, provider->session_id, reply->error);
    } else if (response->work.count > 0) {
        FAILURE_POINT("worker-processing");
        int64_t now = clock_monotonic();
        EACH(work, response->work)
            schedule_add(&provider->schedule, work, now);
    }
    advance(provider);
}

static void claim_more(struct provider *provider, uint32_t window, int64_t now)
{
    size_t wanted = submitter_appetite(&provider->submitter, window, now);
    size_t ready = schedule_fresh_count(&provider->schedule);
    if (provider->claim != NULL || ready > wanted / 2)
        return;

    struct rpc_claim_work_request request = {
        .session = provider->session_id,
        .limit = (uint32_t)(wanted - ready),
        .wait = CLAIM_WAIT,
    };
    provider->claim = rpc_client_call(provider->host->client, RPC_METHOD_CLAIM_WORK, &request,
                                      CLAIM_WAIT + CALL_TIMEOUT, on_claimed, provider);
}

static void on_released(void *context, const struct rpc_reply *reply)
{
    struct provider *provider = context;
    provider->release = NULL;
    if (reply->error != NULL)
        rpc_session_failed(provider->session, provider->session_id, reply->error);
    else
        schedule_released(&provider->schedule);
    advance(provider);
}

static void release_returning(struct provider *provider, int64_t now)
{
    struct schedule *schedule = &provider->schedule;
    if (schedule->returning.count == 0 || provider->release != NULL || provider->session_id == 0)
        return;
    struct arena arena = {0};
    struct rpc_release_request request = {
        .session = provider->session_id,
        .provider = bytes_of(provider->name),
    };
    size_t size = 0;
    for (struct work *work;
         size < LARGEST_RELEASE && (work = schedule_release(schedule)) != NULL;) {
        struct rpc_returned returned = stored_work_return(work, &arena, now);
        *ARRAY_ADD(&arena, request.work) = returned;
        size += returned.begun.split.size + (1 + work->accepted) * sizeof(struct part);
    }
    provider->release = rpc_client_call(provider->host->client, RPC_METHOD_RELEASE, &request,
                                        CALL_TIMEOUT, on_released, provider);
    arena_free(&arena);
}

static void enter_session(struct provider *provider, uint64_t id)
{
    rpc_client_cancel(provider->claim);
    rpc_client_cancel(provider->release);
    provider->claim = NULL;
    provider->release = NULL;
    provider->session_id = id;
}

/* What has not begun is given up, as it may have been cancelled or moved since the claim ended. */
static void list_held(void *context, struct rpc_attach_request *request, struct arena *arena)
{
    struct provider *provider = context;
    struct schedule *schedule = &provider->schedule;
    enter_session(provider, 0);
    schedule_drop_claims(schedule);
    for (const struct work *work = schedule->held; work != NULL; work = work->hh.next)
        *ARRAY_ADD(arena, request->held) =
            (struct rpc_work_key){.id = work->key.id, .generation = work->key.generation};
}

static void follow_session(struct provider *provider, const struct rpc_session_state *session)
{
    if (session->id != provider->session_id)
        enter_session(provider, session->id);
    if (session->id != 0) {
        provider->leased = true;
    } else if (provider->leased && session->failure.kind == ERROR_OWNERSHIP) {
        log_warning("provider %s: another dispatcher has taken it over", provider->name);
        provider->leased = false;
    }
}

/* The life cycle */

static void on_detached(void *context)
{
    struct provider *provider = context;
    provider->host->stopped(provider->host, provider);
}

/* Accepted parts are worth waiting for the store, like outcomes. Other work returns by itself. */
static bool has_more_to_tell(const struct provider *provider)
{
    bool releasing = provider->release != NULL && rpc_client_is_connected(provider->host->client);
    return releasing || provider->schedule.uncommitted > 0 ||
           !rpc_batch_is_empty(provider->completions);
}

static void continue_stopping(struct provider *provider, struct capacity capacity, int64_t now)
{
    if (!schedule_has_begun(&provider->schedule) || capacity.submitting == 0 ||
        now >= provider->finish_by) {
        provider->closing = true;
        provider->transport->type->want(provider->transport, false);
    }
    if (provider->closing && capacity.open == 0 && !has_more_to_tell(provider)) {
        provider->detaching = true;
        enter_session(provider, 0);
        rpc_session_detach(provider->session, on_detached);
    }
}

static void on_timer(uv_timer_t *timer)
{
    advance(CONTAINER_OF(timer, struct provider, timer));
}

/* Does whatever can be done now. Every event ends here, so no handler decides what comes next. */
static void advance(struct provider *provider)
{
    if (provider->detaching)
        return;
    int64_t now = clock_monotonic();
    const struct rpc_session_state *session = rpc_session_state(provider->session);
    follow_session(provider, session);
    struct transport *transport = provider->transport;
    transport->type->want(transport, provider->leased && !provider->closing);
    struct capacity capacity = transport->type->capacity(transport);
    rpc_session_set_binds(provider->session, capacity.submitting);
    if (!provider->leased && capacity.open == 0)
        schedule_abandon(&provider->schedule);

    bool stopping = provider->finish_by != NEVER;
    bool taking_work = session->id != 0 && capacity.submitting > 0 && !stopping &&
                       !session->stopping && !session->paused && !provider->paused;
    int64_t send_at = submitter_advance(&provider->submitter, taking_work, capacity, now);
    int64_t refuse_at = receipts_advance(&provider->receipts, now);
    int64_t inbound_at = inbound_advance(&provider->inbound, now);
    report_ended(provider);
    if (taking_work)
        claim_more(provider, capacity.window, now);
    else
        schedule_return_fresh(&provider->schedule);
    release_returning(provider, now);
    if (stopping)
        continue_stopping(provider, capacity, now);

    int64_t wake_at = MIN(send_at, MIN(refuse_at, inbound_at));
    if (!provider->closing)
        wake_at = MIN(wake_at, provider->finish_by);
    if (wake_at == NEVER)
        uv_timer_stop(&provider->timer);
    else
        uv_timer_start(&provider->timer, on_timer, (uint64_t)MAX(wake_at - now, 1), 0);
}

static void on_changed(void *context)
{
    advance(context);
}

static void adopt_settings(struct provider *provider, const struct instance *instance)
{
    arena_reset(&provider->arena);
    provider->settings = instance_copy(instance, &provider->arena).provider;
    provider->paused = instance->paused;
}

struct provider *provider_start(struct provider_host *host, const struct instance *instance,
                                const struct transport_type *type)
{
    static const struct transport_handlers handlers = {
        on_accepted, on_refused, on_lost, on_receipt, on_inbound, on_unreadable, on_changed,
    };
    uv_loop_t *loop = rpc_client_loop(host->client);
    struct provider *provider = NEW(struct provider);
    uv_timer_init(loop, &provider->timer);
    provider->host = host;
    provider->name = string_copy(instance->name);
    provider->statistics.provider = provider->name;
    provider->schedule.filters = &host->filters;
    provider->schedule.provider = provider->name;
    provider->finish_by = NEVER;
    random_secret(&provider->schedule.split.reference, sizeof(provider->schedule.split.reference));
    adopt_settings(provider, instance);

    provider->transport = type->create(&(struct transport_options){
        loop, provider->name, &provider->settings, &handlers, provider});
    provider->submitter = (struct submitter){
        .settings = &provider->settings,
        .schedule = &provider->schedule,
        .transport = provider->transport,
        .statistics = &provider->statistics,
    };
    submitter_configure(&provider->submitter);
    struct rpc_batch_options completions = {RPC_METHOD_COMPLETE, on_completed, provider};
    provider->completions = rpc_batch_create(host->client, &completions);
    provider->receipts = (struct receipts){
        .settings = &provider->settings,
        .transport = provider->transport,
        .statistics = &provider->statistics,
        .completions = provider->completions,
    };
    provider->inbound = (struct inbound){
        .settings = &provider->settings,
        .transport = provider->transport,
        .statistics = &provider->statistics,
        .client = host->client,
        .ids = &host->ids,
        .changed = on_changed,
        .context = provider,
    };

    struct rpc_session_options session = {
        .role = RPC_ROLE_PROVIDER,
        .holder = host->holder,
        .provider = provider->name,
        .list_held = list_held,
        .changed = on_changed,
        .context = provider,
    };
    provider->session = rpc_session_start(host->client, &session);
    return provider;
}

void provider_reconfigure(struct provider *provider, const struct instance *instance)
{
    adopt_settings(provider, instance);
    submitter_configure(&provider->submitter);
    provider->transport->type->reconfigure(provider->transport);
    advance(provider);
}

void provider_stop(struct provider *provider, int64_t within)
{
    if (provider->finish_by == NEVER)
        provider->finish_by = clock_monotonic() + within;
    advance(provider);
}

static void on_timer_closed(uv_handle_t *timer)
{
    free(CONTAINER_OF(timer, struct provider, timer));
}

void provider_free(struct provider *provider)
{
    enter_session(provider, 0);
    rpc_session_free(provider->session);
    rpc_batch_free(provider->completions);
    receipts_free(&provider->receipts);
    inbound_free(&provider->inbound);
    provider->transport->type->destroy(provider->transport);
    schedule_free(&provider->schedule);
    arena_free(&provider->arena);
    free(provider->name);
    uv_close((uv_handle_t *)&provider->timer, on_timer_closed);
}

struct statistics *provider_statistics(struct provider *provider)
{
    provider->statistics.binds = provider->transport->type->capacity(provider->transport).up;
    provider->statistics.paused = provider->paused || rpc_session_state(provider->session)->paused;
    provider->statistics.in_flight = provider->schedule.in_flight;
    return &provider->statistics;
}
