#include "dispatcher/provider.h"

#include "base/clock.h"
#include "base/failure_point.h"
#include "base/log.h"
#include "dispatcher/inbound.h"
#include "dispatcher/outcome.h"
#include "dispatcher/receipts.h"
#include "dispatcher/sender.h"
#include "rpc/session.h"
#include "smpp/receipt.h"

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

    struct binds *binds;
    struct backlog backlog;
    struct sender sender;
    struct receipts receipts;
    struct inbound inbound;
    struct statistics statistics;

    int64_t finish_by; /* NEVER until it is told to stop */
    bool unbinding;
    bool detaching;
};

static void advance(struct provider *provider);

/* Sending */

static void on_answer(void *context, void *tag, const struct smpp_pdu *response)
{
    struct provider *provider = context;
    sender_answered(&provider->sender, tag, response);
}

static void on_lost(void *context, void *tag, struct binds_loss loss)
{
    struct provider *provider = context;
    sender_lost(&provider->sender, tag, loss);
}

/* Reporting */

static void report_ended(struct provider *provider)
{
    for (struct work *work; (work = backlog_take_ended(&provider->backlog)) != NULL;)
        outcome_report(work, &provider->settings, &provider->statistics, provider->completions);
}

static void on_completed(void *context, const void *asked, const void *answered)
{
    struct provider *provider = context;
    const struct rpc_complete_request *request = asked;
    receipts_completed(&provider->receipts, request, answered);
    EACH(outcome, request->outcomes)
        backlog_forget(&provider->backlog, (struct work_key){outcome->id, outcome->generation});
    advance(provider);
}

static void on_delivery(void *context, uint64_t connection, const struct smpp_pdu *request)
{
    struct provider *provider = context;
    struct delivery delivery = delivery_of(connection, request);
    if (!smpp_pdu_is_receipt(request)) {
        inbound_take(&provider->inbound, delivery, request);
        return;
    }
    report_ended(provider); /* so that a receipt does not overtake an outcome of the same read */
    receipts_take(&provider->receipts, delivery, request);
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
            backlog_add(&provider->backlog, work, now);
    }
    advance(provider);
}

static void claim_more(struct provider *provider, uint32_t window, int64_t now)
{
    size_t wanted = sender_appetite(&provider->sender, window, now);
    size_t ready = backlog_fresh_count(&provider->backlog);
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
        backlog_released(&provider->backlog);
    advance(provider);
}

static void release_returning(struct provider *provider, int64_t now)
{
    struct backlog *backlog = &provider->backlog;
    if (backlog->returning.count == 0 || provider->release != NULL || provider->session_id == 0)
        return;
    struct arena arena = {0};
    struct rpc_release_request request = {
        .session = provider->session_id,
        .provider = bytes_of(provider->name),
    };
    size_t size = 0;
    for (struct work *work; size < LARGEST_RELEASE && (work = backlog_release(backlog)) != NULL;) {
        struct rpc_returned returned = work_returned(work, &arena, now);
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
    struct backlog *backlog = &provider->backlog;
    enter_session(provider, 0);
    backlog_drop_claims(backlog);
    for (const struct work *work = backlog->held; work != NULL; work = work->hh.next)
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
    return releasing || provider->backlog.uncommitted > 0 ||
           !rpc_batch_is_empty(provider->completions);
}

static void continue_stopping(struct provider *provider, struct binds_census census, int64_t now)
{
    if (!backlog_has_begun(&provider->backlog) || census.submitting == 0 ||
        now >= provider->finish_by) {
        provider->unbinding = true;
        binds_want(provider->binds, false);
    }
    if (provider->unbinding && census.open == 0 && !has_more_to_tell(provider)) {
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
    binds_want(provider->binds, provider->leased && !provider->unbinding);
    struct binds_census census = binds_count(provider->binds);
    rpc_session_set_binds(provider->session, census.submitting);
    if (!provider->leased && census.open == 0)
        backlog_abandon(&provider->backlog);

    bool stopping = provider->finish_by != NEVER;
    bool taking_work = session->id != 0 && census.submitting > 0 && !stopping &&
                       !session->stopping && !session->paused && !provider->paused;
    int64_t send_at = sender_advance(&provider->sender, taking_work, census, now);
    int64_t refuse_at = receipts_advance(&provider->receipts, now);
    int64_t inbound_at = inbound_advance(&provider->inbound, now);
    report_ended(provider);
    if (taking_work)
        claim_more(provider, census.window, now);
    else
        backlog_return_fresh(&provider->backlog);
    release_returning(provider, now);
    if (stopping)
        continue_stopping(provider, census, now);

    int64_t wake_at = MIN(send_at, MIN(refuse_at, inbound_at));
    if (!provider->unbinding)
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
    sender_configure(&provider->sender);
}

struct provider *provider_start(struct provider_host *host, const struct instance *instance)
{
    static const struct binds_handlers handlers = {on_delivery, on_answer, on_lost, on_changed};
    uv_loop_t *loop = rpc_client_loop(host->client);
    struct provider *provider = NEW(struct provider);
    uv_timer_init(loop, &provider->timer);
    provider->host = host;
    provider->name = string_copy(instance->name);
    provider->statistics.provider = provider->name;
    provider->backlog.filters = &host->filters;
    provider->backlog.provider = provider->name;
    provider->finish_by = NEVER;
    random_secret(&provider->backlog.split.reference, sizeof(provider->backlog.split.reference));
    provider->sender = (struct sender){
        .settings = &provider->settings,
        .backlog = &provider->backlog,
        .statistics = &provider->statistics,
    };
    adopt_settings(provider, instance);

    provider->binds = binds_create(loop, provider->name, &provider->settings, &handlers, provider);
    provider->sender.binds = provider->binds;
    struct rpc_batch_options completions = {RPC_METHOD_COMPLETE, on_completed, provider};
    provider->completions = rpc_batch_create(host->client, &completions);
    provider->receipts = (struct receipts){
        .settings = &provider->settings,
        .binds = provider->binds,
        .statistics = &provider->statistics,
        .completions = provider->completions,
    };
    provider->inbound = (struct inbound){
        .settings = &provider->settings,
        .binds = provider->binds,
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
    binds_reconfigure(provider->binds);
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
    sender_free(&provider->sender);
    binds_free(provider->binds);
    backlog_free(&provider->backlog);
    arena_free(&provider->arena);
    free(provider->name);
    uv_close((uv_handle_t *)&provider->timer, on_timer_closed);
}

struct statistics *provider_statistics(struct provider *provider)
{
    provider->statistics.binds = binds_count(provider->binds).bound;
    provider->statistics.paused = provider->paused || rpc_session_state(provider->session)->paused;
    provider->statistics.in_flight = provider->backlog.in_flight;
    return &provider->statistics;
}
