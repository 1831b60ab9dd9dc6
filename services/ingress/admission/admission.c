#include "ingress/admission/admission.h"

#include "base/clock.h"
#include "callback/guard.h"
#include "ingress/admission/admit_calls.h"
#include "ingress/admission/login_state.h"
#include "ingress/admission/validator.h"

struct admission {
    struct login_states *logins;
    struct callback_guard *callbacks;
    struct admit_calls *calls;
    struct admission_metrics metrics;

    bool stopping;
    void (*drained)(void *context);
    void *drained_context;
};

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

/* The text is judged once, or a short request could keep the loop from everybody else. */
static bool prepare_fan_out(struct admission *admission, const struct submission *submission,
                            size_t *parts, struct refusal *refusal)
{
    struct envelope *envelopes = submission->envelopes;
    if (!prepare(admission, submission->credential, envelopes, parts, refusal))
        return false;
    for (size_t i = 1; i < submission->count; i++) {
        struct address to = envelopes[i].to;
        envelopes[i] = envelopes[0];
        envelopes[i].to = to;
        if (!validate_recipient(to, refusal))
            return false;
    }
    *parts *= submission->count;
    return true;
}

/* The rate counts parts, so a text costs the same whether we split it or its sender does. */
static bool may_wait(struct admission *admission, const struct ticket *ticket, double rate,
                     size_t parts, struct refusal *refusal)
{
    if (admission->stopping)
        refusal_set(refusal, REFUSAL_UNAVAILABLE, "The gateway is stopping");
    else if (!admit_calls_have_room(admission->calls, ticket))
        refusal_set(refusal, REFUSAL_FULL,
                    "Too many messages of this login are waiting to be stored");
    else
        return ticket->submission.count == 0 ||
               login_state_take_rate(ticket->login, rate, parts, ticket->since, refusal);
    refusal->wait = SECOND; /* what waits is stored or refused within a few seconds */
    return false;
}

static bool submit(struct admission *admission, const struct submission *submission,
                   struct refusal *refusal)
{
    const struct credential *credential = submission->credential;
    size_t parts = submission->prepared_parts;
    if (submission->is_fan_out && !prepare_fan_out(admission, submission, &parts, refusal))
        return false;

    struct ticket *ticket =
        ticket_create(submission, login_states_obtain(admission->logins, credential),
                      clock_monotonic_microseconds());
    if (!may_wait(admission, ticket, credential->limits.most_rate, parts, refusal)) {
        ticket_free(ticket);
        return false;
    }
    admit_calls_add(admission->calls, ticket);
    return true;
}

bool admission_submit(struct admission *admission, const struct submission *submission,
                      struct refusal *refusal)
{
    ENSURE(submission->count > 0 || submission->key != NULL);
    if (submit(admission, submission, refusal))
        return true;
    admission->metrics.refused[refusal->cause] += submission->count;
    return false;
}

void admission_forget(struct admission *admission, const void *context)
{
    admit_calls_forget(admission->calls, context);
}

static void report_if_drained(void *context)
{
    struct admission *admission = context;
    void (*drained)(void *) = admission->drained;
    if (drained == NULL || !admit_calls_are_idle(admission->calls))
        return;
    admission->drained = NULL;
    drained(admission->drained_context);
}

void admission_stop(struct admission *admission, void (*drained)(void *context), void *context)
{
    admission->stopping = true;
    admission->drained = drained;
    admission->drained_context = context;
    report_if_drained(admission);
}

struct admission *admission_create(struct rpc_client *store, struct login_states *logins,
                                   struct callback_guard *callbacks)
{
    struct admission *admission = NEW(struct admission);
    admission->logins = logins;
    admission->callbacks = callbacks;
    admission->calls = admit_calls_create(store, &admission->metrics, report_if_drained, admission);
    return admission;
}

void admission_destroy(struct admission *admission)
{
    if (admission == NULL)
        return;
    admit_calls_destroy(admission->calls);
    free(admission);
}

void admission_write_metrics(const struct admission *admission, struct buffer *out)
{
    admission_metrics_write(&admission->metrics, admit_calls_count_messages(admission->calls), out);
}
