#include "dispatcher/provider.h"

#include "base/clock.h"
#include "base/failure_point.h"
#include "base/log.h"
#include "dispatcher/backlog.h"
#include "dispatcher/dialect.h"
#include "dispatcher/inbound.h"
#include "dispatcher/outcome.h"
#include "dispatcher/pacer.h"
#include "dispatcher/receipts.h"
#include "rpc/session.h"
#include "smpp/receipt.h"

#define CLAIM_WAIT (30 * SECOND)
#define CALL_TIMEOUT (10 * SECOND)

enum {
    LARGEST_PREFETCH = 4096,
    PACED_PREFETCH_MILLISECONDS = 200,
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
    struct pacer pacer;
    struct receipts receipts;
    struct inbound inbound;
    struct statistics statistics;
    struct random random;
    struct submit_storage submit_storage;

    int64_t finish_by; /* NEVER until it is told to stop */
    bool unbinding;
    bool detaching;
};

static void advance(struct provider *provider);

/* Sending */

static void submit(struct provider *provider, struct smpp_connection *connection, struct part *part,
                   const struct sms_part *content, int64_t now)
{
    struct smpp_pdu pdu =
        dialect_submit(&provider->settings, part->work, content, now, &provider->submit_storage);
    if (part->work->sent_at == 0)
        part->work->sent_at = clock_now();
    part->receipt_asked = pdu.registered_delivery != 0;
    part->round = pacer_sent(&provider->pacer, now);
    smpp_connection_request(connection, &pdu, part);
}

/* Returns when the pacer allows more, or NEVER if something else must happen first. */
static int64_t send_parts(struct provider *provider, bool taking_work, uint32_t window, int64_t now)
{
    struct backlog *backlog = &provider->backlog;
    for (;;) {
        /* A crash repeats what the store has not committed, so that is kept small. */
        bool may_begin = taking_work && backlog->uncommitted < 2 * (size_t)window;
        if (!backlog_has_ready(backlog, may_begin))
            return NEVER;
        int64_t ready_at = pacer_ready_at(&provider->pacer, backlog->in_flight);
        if (ready_at > now)
            return ready_at;
        struct smpp_connection *connection = binds_choose(provider->binds);
        if (connection == NULL)
            return NEVER;
        const struct sms_part *content;
        struct part *part = backlog_next(backlog, may_begin, now, &content);
        if (part != NULL)
            submit(provider, connection, part, content, now);
    }
}

static void on_answer(void *context, void *tag, const struct smpp_pdu *response)
{
    struct provider *provider = context;
    struct part *part = tag;
    const struct provider_settings *settings = &provider->settings;
    uint64_t *counters = provider->statistics.counters;
    int64_t now = clock_monotonic();

    if (response == NULL) {
        counters[COUNTER_SUBMITS_UNANSWERED]++;
        backlog_unanswered(&provider->backlog, part, settings->most_resends, now);
    } else if (response->status == SMPP_ROK) {
        FAILURE_POINT("provider-sent");
        counters[COUNTER_SUBMITS_ACCEPTED]++;
        pacer_accepted(&provider->pacer, part->round);
        part->correlation = dialect_part_correlation(settings, part, response->message_id);
        backlog_accepted(&provider->backlog, part, response->message_id, now);
    } else {
        struct ruling ruling =
            policy_rule(settings, response->status, work_refusals_with_this(part->work, now),
                        &provider->random);
        counters[ruling.slows_link ? COUNTER_SUBMITS_THROTTLED : COUNTER_SUBMITS_REFUSED]++;
        if (ruling.slows_link)
            pacer_throttled(&provider->pacer, part->round, now);
        if (ruling.link_delay > 0)
            pacer_stop(&provider->pacer, now + ruling.link_delay);
        backlog_refused(&provider->backlog, part, response->status, ruling, now);
    }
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

/* Holds enough to keep the windows full, and no more: an urgent message waits for the next claim.
 */
static void claim_more(struct provider *provider, uint32_t window)
{
    if (provider->pacer.allowance != 0)
        window = MIN(window, provider->pacer.allowance);
    size_t prefetch = MIN(2 * (size_t)window, (size_t)LARGEST_PREFETCH);
    double paced = provider->settings.tps * PACED_PREFETCH_MILLISECONDS / SECOND;
    if (paced > 0 && paced < (double)prefetch)
        prefetch = (size_t)paced + 1;
    if (provider->claim != NULL || provider->backlog.fresh_count > prefetch / 2)
        return;

    struct rpc_claim_work_request request = {
        .session = provider->session_id,
        .limit = (uint32_t)(prefetch - provider->backlog.fresh_count),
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
    advance(provider);
}

/* The work is forgotten at once: if the call fails, the session ends, which returns it too. */
static void release_returning(struct provider *provider, int64_t now)
{
    struct backlog *backlog = &provider->backlog;
    if (backlog->returning == NULL || provider->release != NULL || provider->session_id == 0)
        return;
    struct arena arena = {0};
    struct rpc_release_request request = {.session = provider->session_id};
    while (backlog->returning != NULL) {
        *ARRAY_ADD(&arena, request.work) = work_returned(backlog->returning, now);
        backlog_forget(backlog, backlog->returning->key);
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
    backlog_return_fresh(backlog);
    while (backlog->returning != NULL)
        backlog_forget(backlog, backlog->returning->key);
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

static void continue_stopping(struct provider *provider, struct binds_census census, int64_t now)
{
    if (provider->backlog.unfinished == 0 || census.submitting == 0 || now >= provider->finish_by) {
        provider->unbinding = true;
        binds_want(provider->binds, false);
    }
    bool releasing = provider->release != NULL && rpc_client_is_connected(provider->host->client);
    if (provider->unbinding && census.open == 0 && !releasing &&
        rpc_batch_is_empty(provider->completions)) {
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
        backlog_abandon_begun(&provider->backlog);

    bool stopping = provider->finish_by != NEVER;
    bool taking_work = session->id != 0 && census.submitting > 0 && !stopping &&
                       !session->stopping && !session->paused && !provider->paused;
    int64_t retry_at = backlog_advance(&provider->backlog, now);
    int64_t send_at = send_parts(provider, taking_work, census.window, now);
    int64_t refuse_at = receipts_advance(&provider->receipts, now);
    int64_t inbound_at = inbound_advance(&provider->inbound, now);
    report_ended(provider);
    if (taking_work)
        claim_more(provider, census.window);
    else
        backlog_return_fresh(&provider->backlog);
    release_returning(provider, now);
    if (stopping)
        continue_stopping(provider, census, now);

    int64_t wake_at = MIN(MIN(retry_at, send_at), MIN(refuse_at, inbound_at));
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
    provider->backlog.split = dialect_split(&provider->settings, provider->backlog.split.reference);
    pacer_set_rate(&provider->pacer, provider->settings.tps);
}

struct provider *provider_start(struct provider_host *host, const struct instance *instance)
{
    static const struct binds_handlers handlers = {on_delivery, on_answer, on_changed};
    uv_loop_t *loop = rpc_client_loop(host->client);
    struct provider *provider = NEW(struct provider);
    uv_timer_init(loop, &provider->timer);
    provider->host = host;
    provider->name = string_copy(instance->name);
    provider->statistics.provider = provider->name;
    provider->backlog.filters = &host->filters;
    provider->backlog.provider = provider->name;
    provider->finish_by = NEVER;
    provider->random = random_seeded_by_kernel();
    provider->backlog.split.reference = (uint16_t)random_next(&provider->random);
    adopt_settings(provider, instance);

    provider->binds = binds_create(loop, provider->name, &provider->settings, &handlers, provider);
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
    subject_free(&provider->submit_storage.subject);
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
