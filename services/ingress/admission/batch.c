#include "ingress/admission/batch.h"

#include "base/clock.h"
#include "ingress/admission/login_state.h"

enum {
    DEFAULT_HOLD = 30 * SECOND,
};

void batch_free(struct batch *batch)
{
    arena_free(&batch->arena);
}

void batch_add_waiters(struct batch *batch, struct slice slice)
{
    const struct ticket *ticket = slice.ticket;
    const struct submission *submission = &ticket->submission;
    if (submission->key != NULL)
        *ARRAY_ADD(&batch->arena, batch->key_waiters) =
            (struct key_waiter){submission->key_done, submission->context, ticket->login};
    for (size_t i = slice.first; i < slice.first + slice.count; i++) {
        ENSURE(submission->envelopes[i].origin < ORIGIN_COUNT);
        *ARRAY_ADD(&batch->arena, batch->waiters) = (struct waiter){
            .done = submission->done,
            .context = submission->context,
            .login = ticket->login,
            .since = ticket->since,
            .tag = submission->tag + (uint32_t)i,
            .origin = submission->envelopes[i].origin,
        };
    }
}

/* Before its envelopes. */
static void add_key(struct batch *batch, const struct submission *submission)
{
    struct rpc_idempotency_key *key = ARRAY_ADD(&batch->arena, batch->request.keys);
    protocol_copy(RPC_IDEMPOTENCY_KEY_FIELDS, submission->key, key, &batch->arena);
    key->first = (uint32_t)batch->request.admissions.count;
    key->count = (uint32_t)submission->count;
}

static void add_envelope(struct batch *batch, const struct ticket *ticket,
                         const struct envelope *envelope, struct buffer *scratch)
{
    const struct submission *submission = &ticket->submission;
    buffer_clear(scratch);
    envelope_encode(envelope, scratch);
    struct rpc_admission *item = ARRAY_ADD(&batch->arena, batch->request.admissions);
    item->envelope = arena_copy(&batch->arena, buffer_bytes(scratch));
    item->max_queued = ticket->most_queued;
    /* Parts that come over HTTP are not joined, as each has a callback of its own. */
    if (envelope->concatenation.total > 0 && envelope->origin == ORIGIN_SMPP)
        item->hold = submission->hold > 0 ? submission->hold : DEFAULT_HOLD;
    else if (submission->key == NULL)
        *ARRAY_ADD(&batch->arena, batch->withdrawable) = envelope->id;
}

void batch_add(struct batch *batch, struct slice slice, struct message_id_generator *ids,
               struct buffer *scratch)
{
    const struct submission *submission = &slice.ticket->submission;
    if (submission->key != NULL)
        add_key(batch, submission);
    for (size_t i = slice.first; i < slice.first + slice.count; i++) {
        struct envelope *envelope = &submission->envelopes[i];
        envelope->id = message_id_next(ids, envelope->accepted_at);
        add_envelope(batch, slice.ticket, envelope, scratch);
    }
    batch_add_waiters(batch, slice);
    batch->bytes += slice.bytes;
}

bool batch_is_answered_by(const struct batch *batch, const struct rpc_admit_response *response)
{
    return response != NULL && response->results.count == batch->waiters.count &&
           response->keys.count == batch->key_waiters.count;
}

static void tell(const struct waiter *waiter, struct admission_result result)
{
    result.tag = waiter->tag;
    if (waiter->done != NULL)
        waiter->done(waiter->context, &result);
}

static void refuse(const struct waiter *waiter, struct refusal *refusal, int64_t now,
                   struct admission_metrics *metrics)
{
    metrics->refused[refusal->cause]++;
    refusal->wait = login_state_advise_wait(waiter->login, now);
    tell(waiter, (struct admission_result){.refusal = refusal});
}

static void refuse_key(const struct key_waiter *waiter, struct refusal *refusal, int64_t now)
{
    refusal->wait = login_state_advise_wait(waiter->login, now);
    if (waiter->done != NULL)
        waiter->done(waiter->context, NULL, refusal);
}

static void answer(const struct waiter *waiter, const struct rpc_admitted *admitted,
                   int64_t microseconds, struct admission_metrics *metrics)
{
    if (admitted->result == RPC_RESULT_OK) {
        metrics->admitted[waiter->origin]++;
        histogram_observe(&metrics->latency, microseconds - waiter->since);
        login_state_note_served(waiter->login);
        tell(waiter, (struct admission_result){.id = admitted->id});
        return;
    }
    struct refusal refusal;
    refusal_from_store(&refusal, admitted->result, admitted->reason);
    if (admitted->result == RPC_RESULT_CONFLICT) /* a used key, whose own result follows */
        tell(waiter, (struct admission_result){.refusal = &refusal});
    else
        refuse(waiter, &refusal, microseconds / 1000, metrics);
}

static void answer_key(const struct key_waiter *waiter, const struct rpc_key_result *result,
                       int64_t now, struct admission_metrics *metrics)
{
    if (result->result != RPC_RESULT_OK && result->result != RPC_RESULT_CONFLICT) {
        struct refusal refusal;
        refusal_from_store(&refusal, result->result, result->reason);
        refuse_key(waiter, &refusal, now);
        return;
    }
    metrics->repeats += result->is_repeat;
    if (waiter->done != NULL)
        waiter->done(waiter->context, result, NULL);
}

void batch_answer(const struct batch *batch, const struct rpc_admit_response *response,
                  struct admission_metrics *metrics)
{
    int64_t microseconds = clock_monotonic_microseconds();
    for (size_t i = 0; i < batch->waiters.count; i++)
        answer(&batch->waiters.items[i], &response->results.items[i], microseconds, metrics);
    for (size_t i = 0; i < batch->key_waiters.count; i++)
        answer_key(&batch->key_waiters.items[i], &response->keys.items[i], microseconds / 1000,
                   metrics);
}

void batch_refuse(const struct batch *batch, struct refusal *refusal,
                  struct admission_metrics *metrics)
{
    int64_t now = clock_monotonic();
    EACH(waiter, batch->waiters)
        refuse(waiter, refusal, now, metrics);
    EACH(waiter, batch->key_waiters)
        refuse_key(waiter, refusal, now);
}

void batch_forget(struct batch *batch, const void *context)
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
