#include "webhooks/webhooks.h"

#include "base/clock.h"
#include "base/collections.h"
#include "base/log.h"
#include "base/random.h"
#include "callback/guard.h"
#include "observe/metrics.h"
#include "rpc/batch.h"
#include "rpc/session.h"
#include "webhooks/endpoint_queue.h"
#include "webhooks/request.h"

enum {
    LEAST_CAPACITY = 4096,
    CAPACITY_PER_CONCURRENCY = 32, /* so that the store's sharing lets an endpoint reach it */
    MOST_PER_CLAIM = 256,
    PREFETCH_PER_CONCURRENCY = 7,
    CLAIM_WAIT = 60 * SECOND,
    CLAIM_TIMEOUT = CLAIM_WAIT + 10 * SECOND,
    WARNING_INTERVAL = 10 * SECOND,

    /* A resolver waits 5 s for a dead name server, and again for each domain that it searches. */
    CONNECTION_TIMEOUT = 30 * SECOND,
    CONNECTION_TIMEOUT_AT_STOP = SECOND,
    LONGEST_RETRY_AFTER = HOUR,
};

enum {
    CALLS,
    UNSETTLED,
    DURATION
};

static const struct metric_family families[] = {
    [CALLS] = {"sendium_webhook_calls_total",
               METRIC_COUNTER,
               "Attempts to deliver a receipt or an inbound message to a URL.",
               {"outcome"}},
    [UNSETTLED] = {"sendium_webhook_unsettled",
                   METRIC_GAUGE,
                   "Events that are being delivered, or whose outcome is being stored.",
                   {0}},
    [DURATION] = {"sendium_webhook_call_seconds", METRIC_HISTOGRAM, "How long attempts took.", {0}},
};

static const char *const outcomes[] = {
    [RPC_SETTLEMENT_DONE] = "delivered",
    [RPC_SETTLEMENT_RETRY] = "retried",
    [RPC_SETTLEMENT_EXHAUSTED] = "exhausted",
};

/* It is kept until the store has confirmed its settlement. */
struct attempt {
    struct message_id event;
    struct webhooks *webhooks;
    struct endpoint_queue *queue; /* NULL once the call has ended */
    struct message_id message;
    enum callback_rule rule;
    bool is_inbound;
    uint64_t revision;  /* of the providers' URLs, when it began */
    uint32_t failures;  /* before this attempt */
    int64_t started_at; /* in microseconds */
    UT_hash_handle hh;
};

struct webhooks {
    struct callback_settings settings; /* only its numbers */
    struct rpc_client *store;
    struct rpc_session *session;
    struct rpc_batch *settlements;
    struct rpc_pending *claim;
    uint64_t claimed_in; /* the session of the last claim */
    size_t unsettled;    /* claimed, and the store has not confirmed their settlement */

    struct http_client *http;
    struct callback_guard *guard;
    struct attempt *attempts; /* by event */
    size_t running;
    struct endpoint_queue *queues;
    struct webhook_request request; /* reused */
    uint64_t revision;              /* counts the changes of its providers' URLs */
    struct random random;

    void (*stopped)(void *context); /* set once it is stopping */
    void *stopped_context;
    bool detaching;

    int64_t receipts_quiet_until, inbound_quiet_until;
    uint64_t calls[COUNT_OF(outcomes)];
    struct histogram duration;
};

static void advance(struct webhooks *webhooks);
static void start_waiting(struct webhooks *webhooks, struct endpoint_queue *queue);

static void settle(struct webhooks *webhooks, struct rpc_settled settled)
{
    struct arena *arena;
    struct rpc_settle_outbox_request *request =
        rpc_batch_add(webhooks->settlements, sizeof(settled), &arena);
    *ARRAY_ADD(arena, request->items) = settled;
    webhooks->calls[settled.settlement]++;
}

static void settle_as(struct webhooks *webhooks, struct message_id event,
                      enum rpc_settlement settlement)
{
    settle(webhooks, (struct rpc_settled){.id = event, .settlement = settlement});
}

/* Gives back what was claimed ahead, which is better off in the store. */
static void return_waiting(struct webhooks *webhooks, struct endpoint_queue *queue)
{
    for (; queue->waiting != NULL; endpoint_queue_drop_first(queue))
        settle_as(webhooks, queue->waiting->item.id, RPC_SETTLEMENT_RETURN);
}

/* An endpoint that is down fails thousands of calls alike. A login's must not hide a provider's. */
static void warn_of_retry(const struct attempt *attempt, const struct error *error)
{
    struct webhooks *webhooks = attempt->webhooks;
    int64_t *quiet_until =
        attempt->is_inbound ? &webhooks->inbound_quiet_until : &webhooks->receipts_quiet_until;
    int64_t now = clock_monotonic();
    if (now < *quiet_until)
        return;
    *quiet_until = now + WARNING_INTERVAL;
    log_warning("the callback for %smessage %s failed and will be retried: %s",
                attempt->is_inbound ? "inbound " : "", message_id_format(attempt->message).text,
                error->text);
}

static void settle_failure(const struct attempt *attempt, const struct error *error,
                           int64_t retry_after)
{
    struct webhooks *webhooks = attempt->webhooks;
    const struct callback_settings *settings = &webhooks->settings;
    uint32_t failures = attempt->failures + 1;
    bool may_pass = error->kind == ERROR_UNAVAILABLE || error->kind == ERROR_TIMEOUT;
    struct rpc_settled settled = {.id = attempt->event, .settlement = RPC_SETTLEMENT_EXHAUSTED};

    if (may_pass && failures < settings->attempts) {
        settled.settlement = RPC_SETTLEMENT_RETRY;
        int64_t backoff = random_backoff(&webhooks->random, failures, settings->retry_first,
                                         settings->retry_longest);
        settled.delay = MAX(backoff, MIN(retry_after, LONGEST_RETRY_AFTER));
        warn_of_retry(attempt, error);
    } else {
        log_warning("the callback for message %s is given up after attempt %u: %s",
                    message_id_format(attempt->message).text, failures, error->text);
    }
    settle(webhooks, settled);
}

static void settle_call(const struct attempt *attempt, struct http_answer answer,
                        const struct error *error)
{
    struct webhooks *webhooks = attempt->webhooks;
    bool cut_short = error != NULL && error->kind == ERROR_TIMEOUT && webhooks->stopped != NULL;
    bool url_may_be_old = attempt->is_inbound && attempt->revision != webhooks->revision;
    if (error == NULL && answer.status < 300) {
        settle_as(webhooks, attempt->event, RPC_SETTLEMENT_DONE);
    } else if (cut_short || url_may_be_old) {
        /* Neither counts against the event. */
        settle_as(webhooks, attempt->event, RPC_SETTLEMENT_RETURN);
    } else if (error != NULL) {
        settle_failure(attempt, error, 0);
    } else {
        struct error refusal;
        error_set(&refusal, ERROR_UNAVAILABLE, "the answer was HTTP %d%s", answer.status,
                  answer.status < 400 ? ", and redirects are not followed" : "");
        settle_failure(attempt, &refusal, answer.retry_after);
    }
}

static void on_called(void *context, struct http_answer answer, const struct error *error)
{
    struct attempt *attempt = context;
    struct webhooks *webhooks = attempt->webhooks;
    histogram_observe(&webhooks->duration, clock_monotonic_microseconds() - attempt->started_at);
    settle_call(attempt, answer, error);

    struct endpoint_queue *queue = attempt->queue;
    attempt->queue = NULL;
    webhooks->running--;
    queue->running--;
    if (error != NULL)
        return_waiting(webhooks, queue);
    start_waiting(webhooks, queue);
    endpoint_queue_tidy(&webhooks->queues, queue);
}

static bool permits(void *context, struct ip_address address, uint16_t port, struct error *error)
{
    const struct attempt *attempt = context;
    enum callback_verdict verdict =
        callback_guard_judge(attempt->webhooks->guard, attempt->rule, address, port);
    return verdict == CALLBACK_ALLOWED ||
           FAIL(error, ERROR_DENIED, "the address %s", callback_verdict_text(verdict));
}

static struct attempt *find_attempt(const struct webhooks *webhooks, struct message_id event)
{
    struct attempt *attempt;
    HASH_FIND_ID(webhooks->attempts, event, attempt);
    return attempt;
}

static void start_attempt(struct webhooks *webhooks, struct endpoint_queue *queue,
                          const struct rpc_outbox_item *item)
{
    struct attempt *attempt = NEW(struct attempt);
    *attempt = (struct attempt){
        .event = item->id,
        .webhooks = webhooks,
        .message = item->event.message_id,
        .revision = webhooks->revision,
        .failures = item->attempts,
        .started_at = clock_monotonic_microseconds(),
    };
    HASH_ADD_ID(webhooks->attempts, event, attempt);

    struct envelope envelope;
    struct error error;
    if (!envelope_decode(item->event.envelope, &envelope, &error)) {
        settle_failure(attempt, &error, 0);
        return;
    }
    attempt->rule = callback_rule_of(&envelope);
    attempt->is_inbound = envelope.origin == ORIGIN_PROVIDER;
    attempt->queue = queue;
    queue->running++;
    webhooks->running++;

    struct http_call call = {.timeouts = {CONNECTION_TIMEOUT, webhooks->settings.timeout},
                             .permits = permits};
    webhook_request_build(&webhooks->request, item, &envelope, clock_now(), &call);
    http_client_call(webhooks->http, &call, on_called, attempt);
}

static void start_waiting(struct webhooks *webhooks, struct endpoint_queue *queue)
{
    for (; queue->waiting != NULL && queue->running < webhooks->settings.concurrency;
         endpoint_queue_drop_first(queue))
        start_attempt(webhooks, queue, &queue->waiting->item);
}

static void take(struct webhooks *webhooks, const struct rpc_outbox_item *item)
{
    /* A new session is handed the calls that are still out. Settling those ends its claims too. */
    const struct attempt *earlier = find_attempt(webhooks, item->id);
    if (earlier != NULL && earlier->queue != NULL)
        return;
    webhooks->unsettled++;
    if (earlier != NULL) {
        /* We cannot tell whether the store has seen its settlement, which this will follow. */
        settle_as(webhooks, item->id, RPC_SETTLEMENT_RETURN);
        return;
    }

    struct endpoint_queue *queue = endpoint_queue_obtain(&webhooks->queues, item->endpoint);
    if (queue->running < webhooks->settings.concurrency && queue->waiting == NULL)
        start_attempt(webhooks, queue, item);
    else
        endpoint_queue_join(queue, item);
    endpoint_queue_tidy(&webhooks->queues, queue);
}

static void on_claimed(void *context, const struct rpc_reply *reply)
{
    struct webhooks *webhooks = context;
    const struct rpc_claim_outbox_response *response = reply->response;
    webhooks->claim = NULL;
    if (response == NULL) {
        rpc_session_failed(webhooks->session, webhooks->claimed_in, reply->error);
    } else {
        webhook_providers_heard(&webhooks->request.providers);
        EACH(item, response->items)
            take(webhooks, item);
    }
    advance(webhooks);
}

static void claim(struct webhooks *webhooks, uint64_t session)
{
    size_t most = MAX(LEAST_CAPACITY, CAPACITY_PER_CONCURRENCY * webhooks->settings.concurrency);
    if (webhooks->unsettled >= most)
        return;
    /* What an earlier session has yet to report is due in the store, and would come again. */
    if (session != webhooks->claimed_in && webhooks->unsettled > webhooks->running)
        return;
    struct rpc_claim_outbox_request request = {
        .session = session,
        .limit = (uint32_t)MIN(most - webhooks->unsettled, MOST_PER_CLAIM),
        .wait = CLAIM_WAIT,
        .per_endpoint = webhooks->settings.concurrency,
        .capacity = (uint32_t)most,
        .prefetch = PREFETCH_PER_CONCURRENCY * webhooks->settings.concurrency,
    };
    struct arena arena = {0};
    webhook_providers_ask(&webhooks->request.providers, &request, &arena);
    webhooks->claimed_in = session;
    webhooks->claim = rpc_client_call(webhooks->store, RPC_METHOD_CLAIM_OUTBOX, &request,
                                      CLAIM_TIMEOUT, on_claimed, webhooks);
    arena_free(&arena);
}

static void on_detached(void *context)
{
    struct webhooks *webhooks = context;
    webhooks->stopped(webhooks->stopped_context);
}

/* Does whatever the present state calls for. */
static void advance(struct webhooks *webhooks)
{
    const struct rpc_session_state *session = rpc_session_state(webhooks->session);
    if (webhooks->stopped != NULL || session->id != webhooks->claimed_in) {
        rpc_client_cancel(webhooks->claim);
        webhooks->claim = NULL;
    }
    if (webhooks->stopped != NULL || session->id != webhooks->claimed_in || session->stopping) {
        for (struct endpoint_queue *queue = webhooks->queues; queue != NULL; queue = queue->hh.next)
            return_waiting(webhooks, queue);
    }
    if (webhooks->stopped == NULL) {
        if (session->id != 0 && !session->stopping && webhooks->claim == NULL)
            claim(webhooks, session->id);
    } else if (webhooks->unsettled == 0 && !webhooks->detaching) {
        webhooks->detaching = true;
        rpc_session_detach(webhooks->session, on_detached);
    }
}

static void on_session_changed(void *context)
{
    advance(context);
}

static void on_settled(void *context, const void *request, const void *response)
{
    (void)response;
    struct webhooks *webhooks = context;
    const struct rpc_settle_outbox_request *settled = request;
    webhooks->unsettled -= settled->items.count;
    EACH(item, settled->items) {
        struct attempt *attempt = find_attempt(webhooks, item->id);
        if (attempt != NULL && attempt->queue == NULL)
            HASH_DISCARD(webhooks->attempts, attempt, free);
    }
    advance(webhooks);
}

/* Returns whether any provider's URL is now another. */
static bool configure(struct webhooks *webhooks, const struct config *config,
                      struct credentials *credentials)
{
    credentials_free(webhooks->request.credentials);
    webhooks->request.credentials = credentials;

    const struct callback_settings *settings = &config->settings.callbacks;
    http_client_trust(webhooks->http, settings->authorities);
    webhooks->settings = (struct callback_settings){
        .timeout = settings->timeout,
        .retry_first = settings->retry_first,
        .retry_longest = settings->retry_longest,
        .attempts = settings->attempts,
        .concurrency = settings->concurrency,
    };
    return webhook_providers_load(&webhooks->request.providers, config->instances);
}

struct webhooks *webhooks_create(struct rpc_client *store, const char *holder,
                                 const struct config *config, struct credentials *credentials)
{
    struct webhooks *webhooks = NEW(struct webhooks);
    webhooks->store = store;
    webhooks->random = random_seeded_by_kernel();
    webhooks->http = http_client_open(rpc_client_loop(store));
    webhooks->guard = callback_guard_create(config);
    configure(webhooks, config, credentials);

    struct rpc_batch_options settlements = {
        .method = RPC_METHOD_SETTLE_OUTBOX, .answered = on_settled, .context = webhooks};
    webhooks->settlements = rpc_batch_create(store, &settlements);
    struct rpc_session_options session = {.role = RPC_ROLE_OUTBOX,
                                          .holder = holder,
                                          .changed = on_session_changed,
                                          .context = webhooks};
    webhooks->session = rpc_session_start(store, &session);
    return webhooks;
}

void webhooks_reload(struct webhooks *webhooks, const struct config *config,
                     struct credentials *credentials)
{
    callback_guard_configure(webhooks->guard, config);
    if (!configure(webhooks, config, credentials))
        return;
    webhooks->revision++;
    if (webhooks->stopped != NULL)
        return;

    /* The claim that is out names the old providers, and only the end of its session undoes it. */
    struct error reason;
    error_set(&reason, ERROR_CONFLICT, "a forward.mo.url has changed, so it attaches again");
    rpc_session_failed(webhooks->session, webhooks->claimed_in, &reason);
    advance(webhooks);
}

void webhooks_stop(struct webhooks *webhooks, int64_t grace, void (*stopped)(void *context),
                   void *context)
{
    webhooks->stopped = stopped;
    webhooks->stopped_context = context;
    http_client_hurry(webhooks->http,
                      (struct http_timeouts){MIN(grace, CONNECTION_TIMEOUT_AT_STOP), grace});
    advance(webhooks);
}

void webhooks_metrics(const struct webhooks *webhooks, struct buffer *out)
{
    metric_describe(out, &families[CALLS]);
    for (size_t i = 0; i < COUNT_OF(outcomes); i++) {
        if (outcomes[i] != NULL)
            metric_sample(out, &families[CALLS], LABELS(outcomes[i]), webhooks->calls[i]);
    }
    metric_write(out, &families[UNSETTLED], webhooks->unsettled);
    metric_describe(out, &families[DURATION]);
    metric_sample_histogram(out, &families[DURATION], NULL, &webhooks->duration);
}

void webhooks_destroy(struct webhooks *webhooks)
{
    if (webhooks == NULL)
        return;
    rpc_client_cancel(webhooks->claim);
    rpc_session_free(webhooks->session);
    rpc_batch_free(webhooks->settlements);
    http_client_close(webhooks->http);
    callback_guard_destroy(webhooks->guard);
    HASH_RELEASE(webhooks->attempts, free);
    endpoint_queues_free(&webhooks->queues);
    credentials_free(webhooks->request.credentials);
    webhook_request_free(&webhooks->request);
    webhook_providers_free(&webhooks->request.providers);
    free(webhooks);
}
