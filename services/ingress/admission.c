/*
 * Batches wait in a queue, oldest first. They leave in that order, and only the last takes more
 * messages, so the store sees messages in the order of their ids. A few are out at once, so that
 * one is already waiting at the store whenever it begins a commit. A submission stays in one
 * batch, and so commits as a whole, unless it is too large for a call.
 */
#include "ingress/admission.h"

#include "base/clock.h"
#include "base/collections.h"
#include "base/log.h"
#include "callback/guard.h"
#include "ingress/admission_metrics.h"
#include "ingress/rate_limit.h"
#include "ingress/validator.h"
#include "rpc/client.h"

enum {
    /*
     * Commits that admit more than they send on build a backlog, where a message costs the store
     * twice as much. So few are out at once, unless so many wait that their time could run out.
     */
    USUAL_MESSAGES_OUT = 512,
    CROWD = 4096,
    BATCH_USUAL_MESSAGES = 256,
    BATCH_MOST_MESSAGES = 2048,
    BATCH_MOST_BYTES = 4 * 1024 * 1024,
    /* Only copies of a long text reach this. A request with a key comes to twice its body at most.
     */
    BATCH_OVERFLOW_BYTES = RPC_LARGEST_MESSAGE - 2 * 1024 * 1024,
    MOST_CALLS_OUT = 4,
    /* Worth a call without waiting for the end of a long turn, so the store works meanwhile. */
    BATCH_ENOUGH_MESSAGES = 48,
    MOST_WAITING_MESSAGES = 100 * 1000,
    MOST_WAITING_BYTES = 128 * 1024 * 1024,

    /* A batch gives up as a whole, so it takes messages only while it is young. */
    BATCH_OPEN_TIME = 250,
    BATCH_LIFE = BATCH_OPEN_TIME + 4 * SECOND,
    RETRY_PAUSE = 50,
    DEFAULT_HOLD = 30 * SECOND,
};

struct waiter {
    admission_done *done; /* NULL once forgotten */
    void *context;
    uint32_t tag;
    uint8_t origin;
    int64_t since; /* monotonic microseconds */
};

struct key_waiter {
    admission_key_done *done; /* NULL once forgotten */
    void *context;
};

struct batch {
    struct admission *admission;
    struct rpc_pending *call;
    struct arena arena;
    struct rpc_admit_request request;
    ARRAY(struct waiter) waiters;         /* one for each admission */
    ARRAY(struct key_waiter) key_waiters; /* and for each key */
    size_t bytes;
    int64_t opened_at;
    unsigned attempts;
    struct batch *prev, *next;
};

struct admission {
    struct rpc_client *store;
    struct callback_guard *callbacks;
    uv_idle_t flush; /* sends what one turn of the loop has gathered */
    uv_timer_t retry;
    size_t calls_out;
    size_t messages_out;
    struct batch *batches;
    struct batch *answering; /* off the queue, while its results are given */
    size_t waiting;
    size_t waiting_bytes;

    struct message_id_source ids;
    struct rate_limits rates;
    struct buffer encoded;
    bool stopping;
    void (*drained)(void *context);
    void *drained_context;
    bool store_silent; /* logged once for each outage */
    struct admission_metrics metrics;
};

static void on_reply(void *context, const struct rpc_reply *reply);

static int64_t time_left(const struct batch *batch)
{
    return batch->opened_at + BATCH_LIFE - clock_monotonic();
}

static bool may_send(const struct admission *admission)
{
    return admission->calls_out < MOST_CALLS_OUT &&
           (admission->messages_out < USUAL_MESSAGES_OUT || admission->waiting > CROWD);
}

static void send_next(struct admission *admission)
{
    if (uv_is_active((uv_handle_t *)&admission->retry))
        return;
    for (struct batch *batch = admission->batches; batch != NULL && may_send(admission);
         batch = batch->next) {
        if (batch->call != NULL)
            continue;
        batch->attempts++;
        admission->metrics.calls++;
        admission->calls_out++;
        admission->messages_out += batch->waiters.count;
        int64_t timeout = time_left(batch);
        batch->call = rpc_client_call(admission->store, RPC_METHOD_ADMIT, &batch->request,
                                      MAX(timeout, 1), on_reply, batch);
    }
}

static void on_flush(uv_idle_t *flush)
{
    uv_idle_stop(flush);
    send_next(flush->data);
}

static void on_retry(uv_timer_t *retry)
{
    send_next(retry->data);
}

static void free_batch(struct batch *batch)
{
    arena_free(&batch->arena);
    free(batch);
}

static void report_if_drained(struct admission *admission)
{
    void (*drained)(void *) = admission->drained;
    if (drained == NULL || admission->batches != NULL || admission->answering != NULL)
        return;
    admission->drained = NULL;
    drained(admission->drained_context);
}

static void answer_keys(struct batch *batch, const struct rpc_admit_response *response,
                        struct refusal *refusal)
{
    for (size_t i = 0; i < batch->key_waiters.count; i++) {
        const struct key_waiter *waiter = &batch->key_waiters.items[i];
        const struct rpc_key_result *result = response ? &response->keys.items[i] : NULL;
        if (result != NULL && result->result != RPC_RESULT_OK &&
            result->result != RPC_RESULT_CONFLICT) {
            refusal_from_store(refusal, result->result, result->reason);
            result = NULL;
        }
        batch->admission->metrics.repeats += result != NULL && result->is_repeat;
        if (waiter->done != NULL)
            waiter->done(waiter->context, result, result ? NULL : refusal);
    }
}

/* Gives the batch its results: `response`, or without one `refusal` for all. */
static void answer_batch(struct batch *batch, const struct rpc_admit_response *response,
                         struct refusal *refusal)
{
    struct admission *admission = batch->admission;
    admission->answering = batch;
    DL_DELETE(admission->batches, batch);
    admission->waiting -= batch->waiters.count;
    admission->waiting_bytes -= batch->bytes;
    send_next(admission); /* first, so that the store works while we answer */

    int64_t now = clock_monotonic_microseconds();
    for (size_t i = 0; i < batch->waiters.count; i++) {
        const struct waiter *waiter = &batch->waiters.items[i];
        const struct rpc_admitted *admitted = response ? &response->results.items[i] : NULL;
        struct admission_result result = {.tag = waiter->tag};
        if (admitted != NULL && admitted->result == RPC_RESULT_OK) {
            result.id = admitted->id;
            admission->metrics.admitted[waiter->origin]++;
            histogram_observe(&admission->metrics.latency, now - waiter->since);
        } else {
            if (admitted != NULL)
                refusal_from_store(refusal, admitted->result, admitted->reason);
            result.refusal = refusal;
            if (admitted == NULL || admitted->result != RPC_RESULT_CONFLICT) /* a used key */
                admission->metrics.refused[refusal->cause]++;
        }
        if (waiter->done != NULL)
            waiter->done(waiter->context, &result);
    }
    answer_keys(batch, response, refusal);
    admission->answering = NULL;
    free_batch(batch);
    report_if_drained(admission);
}

static void on_reply(void *context, const struct rpc_reply *reply)
{
    struct batch *batch = context;
    struct admission *admission = batch->admission;
    const struct rpc_admit_response *response = reply->response;
    struct refusal refusal = {0};
    batch->call = NULL;
    admission->calls_out--;
    admission->messages_out -= batch->waiters.count;
    if (response != NULL && response->results.count == batch->waiters.count &&
        response->keys.count == batch->key_waiters.count) {
        admission->store_silent = false;
        answer_batch(batch, response, &refusal);
        return;
    }

    /* After silence the batch may be stored, so a refusal by a recovering store is not the end. */
    bool uncertain = reply->epoch == 0 || batch->attempts > 1;
    if (uncertain && time_left(batch) > RETRY_PAUSE) {
        admission->metrics.retries++;
        if (!uv_is_active((uv_handle_t *)&admission->retry))
            uv_timer_start(&admission->retry, on_retry, RETRY_PAUSE, 0);
        return;
    }
    if (!admission->store_silent)
        log_warning("refusing messages: %s",
                    reply->error ? reply->error->text : "the stage-store's answer is incomplete");
    admission->store_silent = true;
    bool full = reply->error != NULL && reply->error->kind == ERROR_CAPACITY;
    refusal_set(&refusal, full ? REFUSAL_FULL : REFUSAL_UNAVAILABLE, "The message store is %s",
                full ? "full" : "unavailable");
    answer_batch(batch, NULL, &refusal);
}

static bool is_open(const struct batch *batch, int64_t now)
{
    size_t most = batch->admission->waiting > CROWD ? BATCH_MOST_MESSAGES : BATCH_USUAL_MESSAGES;
    return batch->attempts == 0 && batch->waiters.count + batch->key_waiters.count < most &&
           batch->bytes < BATCH_MOST_BYTES && now - batch->opened_at < BATCH_OPEN_TIME;
}

static struct batch *open_batch(struct admission *admission, int64_t now)
{
    if (admission->batches != NULL && is_open(admission->batches->prev, now))
        return admission->batches->prev;
    struct batch *batch = NEW(struct batch);
    batch->admission = admission;
    batch->opened_at = now;
    DL_APPEND(admission->batches, batch);
    return batch;
}

static void enqueue(struct batch *batch, const struct submission *submission, size_t index,
                    int64_t microseconds)
{
    struct admission *admission = batch->admission;
    struct envelope *envelope = &submission->envelopes[index];
    ENSURE(envelope->origin < ORIGIN_COUNT);
    envelope->id = message_id_next(&admission->ids, envelope->accepted_at);
    buffer_clear(&admission->encoded);
    envelope_encode(envelope, &admission->encoded);

    struct rpc_admission *item = ARRAY_ADD(&batch->arena, batch->request.admissions);
    item->envelope = arena_copy(&batch->arena, buffer_bytes(&admission->encoded));
    item->max_queued = submission->credential->limits.most_queued;
    /* Parts that come over HTTP are not joined, as each has a callback of its own. */
    if (envelope->concatenation.total > 0 && envelope->origin == ORIGIN_SMPP)
        item->hold = submission->hold > 0 ? submission->hold : DEFAULT_HOLD;
    *ARRAY_ADD(&batch->arena, batch->waiters) = (struct waiter){
        .done = submission->done,
        .context = submission->context,
        .tag = submission->tag + (uint32_t)index,
        .origin = envelope->origin,
        .since = microseconds,
    };
    batch->bytes += item->envelope.size;
    admission->waiting_bytes += item->envelope.size;
    admission->waiting++;
}

/* Before its envelopes. */
static void enqueue_key(struct batch *batch, const struct submission *submission)
{
    struct rpc_idempotency_key *key = ARRAY_ADD(&batch->arena, batch->request.keys);
    protocol_copy(RPC_IDEMPOTENCY_KEY_FIELDS, submission->key, key, &batch->arena);
    key->first = (uint32_t)batch->waiters.count;
    key->count = (uint32_t)submission->count;
    *ARRAY_ADD(&batch->arena, batch->key_waiters) =
        (struct key_waiter){.done = submission->key_done, .context = submission->context};

    size_t bytes = sizeof(*key);
    EACH(verdict, key->verdicts)
        bytes += sizeof(*verdict) + verdict->detail.size;
    batch->bytes += bytes;
    batch->admission->waiting_bytes += bytes;
}

static bool check_callback_address(struct admission *admission, const struct envelope *envelope,
                                   struct refusal *refusal)
{
    if (envelope->callback_url.size == 0)
        return true;
    enum callback_verdict verdict = callback_guard_judge_url(
        admission->callbacks, callback_rule_of(envelope), envelope->callback_url);
    return verdict == CALLBACK_ALLOWED ||
           REFUSE(refusal, REFUSAL_CALLBACK_ADDRESS, "The callback URL's address %s",
                  callback_verdict_text(verdict));
}

static bool prepare(struct admission *admission, const struct credential *credential,
                    struct envelope *envelope, size_t *parts, struct refusal *refusal)
{
    envelope->login = credential->login;
    if (envelope->account.data == NULL)
        envelope->account = credential->account;
    else if (!credential_allows_account(credential, envelope->account))
        return REFUSE(refusal, REFUSAL_ACCOUNT, "This login may not send for that account");
    if (!validate_envelope(envelope, parts, refusal) ||
        !check_callback_address(admission, envelope, refusal))
        return false;
    if (credential->limits.caps_priority) {
        envelope->priority = MIN(envelope->priority, credential->limits.highest_priority);
        envelope->priority_flag = MIN(envelope->priority_flag, credential->limits.highest_priority);
    }
    return true;
}

bool admission_prepare(struct admission *admission, const struct credential *credential,
                       struct envelope *envelope, size_t *parts, struct refusal *refusal)
{
    if (prepare(admission, credential, envelope, parts, refusal))
        return true;
    admission->metrics.refused[refusal->cause]++;
    return false;
}

static bool may_admit(struct admission *admission, const struct submission *submission,
                      int64_t microseconds, struct refusal *refusal)
{
    size_t cost =
        submission->prepared_parts; /* the same whether the sender splits a text or we do */
    for (size_t i = 0; i < submission->count && submission->prepared_parts == 0; i++) {
        size_t parts;
        if (!prepare(admission, submission->credential, &submission->envelopes[i], &parts, refusal))
            return false;
        cost += parts;
    }
    if (admission->stopping)
        return REFUSE(refusal, REFUSAL_UNAVAILABLE, "The gateway is stopping");
    if (admission->waiting + submission->count > MOST_WAITING_MESSAGES ||
        admission->waiting_bytes >= MOST_WAITING_BYTES)
        return REFUSE(refusal, REFUSAL_FULL, "Too many messages are waiting to be stored");
    if (submission->count > 0 &&
        !rate_limits_take(&admission->rates, submission->credential, cost, microseconds))
        return REFUSE(refusal, REFUSAL_RATE, "This login is over its limit of %g messages a second",
                      submission->credential->limits.most_rate);
    return true;
}

bool admission_submit(struct admission *admission, const struct submission *submission,
                      struct refusal *refusal)
{
    int64_t microseconds = clock_monotonic_microseconds();
    if (!may_admit(admission, submission, microseconds, refusal)) {
        admission->metrics.refused[refusal->cause] += submission->count;
        return false;
    }
    if (submission->count == 0 && submission->key == NULL)
        return true;
    struct batch *batch = open_batch(admission, microseconds / 1000);
    if (submission->key != NULL)
        enqueue_key(batch, submission);
    for (size_t i = 0; i < submission->count; i++) {
        if (batch->bytes >= BATCH_OVERFLOW_BYTES && submission->key == NULL)
            batch = open_batch(admission, microseconds / 1000);
        enqueue(batch, submission, i, microseconds);
    }
    if (!may_send(admission))
        return true;
    if (batch->waiters.count >= BATCH_ENOUGH_MESSAGES)
        send_next(admission);
    else
        uv_idle_start(&admission->flush, on_flush);
    return true;
}

static void forget_in(struct batch *batch, const void *context)
{
    EACH(waiter, batch->waiters) {
        if (waiter->context == context)
            waiter->done = NULL;
    }
    EACH(waiter, batch->key_waiters) {
        if (waiter->context == context)
            waiter->done = NULL;
    }
}

void admission_forget(struct admission *admission, const void *context)
{
    if (admission->answering != NULL)
        forget_in(admission->answering, context);
    for (struct batch *batch = admission->batches; batch != NULL; batch = batch->next)
        forget_in(batch, context);
}

void admission_stop(struct admission *admission, void (*drained)(void *context), void *context)
{
    admission->stopping = true;
    admission->drained = drained;
    admission->drained_context = context;
    report_if_drained(admission);
}

struct admission *admission_create(uv_loop_t *loop, struct rpc_client *store,
                                   struct callback_guard *callbacks)
{
    struct admission *admission = NEW(struct admission);
    admission->store = store;
    admission->callbacks = callbacks;
    uv_idle_init(loop, &admission->flush);
    uv_timer_init(loop, &admission->retry);
    admission->flush.data = admission->retry.data = admission;
    return admission;
}

static void on_retry_closed(uv_handle_t *retry)
{
    free(retry->data);
}

static void on_flush_closed(uv_handle_t *flush)
{
    struct admission *admission = flush->data;
    uv_close((uv_handle_t *)&admission->retry, on_retry_closed);
}

void admission_destroy(struct admission *admission)
{
    if (admission == NULL)
        return;
    for (struct batch *batch = admission->batches, *next; batch != NULL; batch = next) {
        next = batch->next;
        rpc_client_cancel(batch->call);
        free_batch(batch);
    }
    admission->batches = NULL;
    rate_limits_free(&admission->rates);
    buffer_free(&admission->encoded);
    uv_timer_stop(&admission->retry);
    uv_close((uv_handle_t *)&admission->flush, on_flush_closed);
}

void admission_write_metrics(const struct admission *admission, struct buffer *out)
{
    admission_metrics_write(&admission->metrics, admission->waiting, out);
}
