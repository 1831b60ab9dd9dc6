/*
 * Each message gets a verdict here, and those that pass go to the store together. With an
 * Idempotency-Key the verdicts go too, and the store keeps them with its own results. It is asked
 * even when we would refuse the request, since it may have been accepted when it first came.
 */
#include "ingress/http/v1/send.h"

#include "base/clock.h"
#include "ingress/http/dialect/fields.h"
#include "ingress/http/v1/answer.h"
#include "ingress/http/v1/document.h"
#include "ingress/http/v1/draft.h"
#include "ingress/http/v1/key.h"

/* A request whose messages are on their way to the store. It lives in the request's arena. */
struct sending {
    struct http_request *request;
    struct outcome outcome;
    size_t awaited;                /* results */
    const struct refusal *refusal; /* of all its messages, unless the store knows its key */
};

/* False if the kept answer does not fit the request, which only damage can cause. */
static bool recall(struct outcome *outcome, const struct rpc_kept_answer *kept, struct arena *arena)
{
    size_t passed = 0;
    EACH(verdict, kept->verdicts)
        passed += verdict->status == 0;
    if (kept->verdicts.count != outcome->count || kept->results.count != passed)
        return false;

    outcome->is_repeat = true;
    outcome->verdicts = kept->verdicts.items;
    struct stored *next = outcome->stored;
    EACH(admitted, kept->results) {
        *next = (struct stored){.id = admitted->id};
        if (admitted->result != RPC_RESULT_OK) {
            struct refusal refusal;
            refusal_from_store(&refusal, admitted->result, admitted->reason);
            next->refusal = refusal_copy(arena, &refusal);
        }
        next++;
    }
    return true;
}

static void conclude(struct sending *sending)
{
    if (sending->refusal != NULL)
        answer_refusal(sending->request, sending->refusal);
    else
        answer_outcome(sending->request, &sending->outcome);
}

static void on_key_result(void *context, const struct rpc_key_result *result,
                          const struct refusal *refusal)
{
    static const struct v1_problem reused = {
        .status = 422, .detail = "This Idempotency-Key was used with another body"};
    static const struct v1_problem damaged = {
        .status = 500,
        .detail = "This Idempotency-Key was used before, and the answer to it is damaged"};
    struct sending *sending = context;
    struct http_request *request = sending->request;
    if (refusal != NULL)
        answer_refusal(request, refusal);
    else if (result->result == RPC_RESULT_CONFLICT)
        v1_problem_respond(request, &reused);
    else if (!result->is_repeat)
        conclude(sending);
    else if (recall(&sending->outcome, &result->earlier, request->arena))
        answer_outcome(request, &sending->outcome);
    else
        v1_problem_respond(request, &damaged);
}

static void on_result(void *context, const struct admission_result *result)
{
    struct sending *sending = context;
    struct stored *stored = &sending->outcome.stored[result->tag];
    stored->id = result->id;
    if (result->refusal != NULL)
        stored->refusal = refusal_copy(sending->request->arena, result->refusal);
    if (--sending->awaited == 0)
        conclude(sending);
}

/* Fills a zeroed envelope, or else gives a verdict with a status. */
static struct rpc_ingress_verdict judge(const struct v1_call *call,
                                        const struct credential *credential, json_t *message,
                                        int64_t now, struct envelope *envelope)
{
    struct arena *arena = call->request->arena;
    struct refusal refusal;
    const char *field;
    if (draft_read(message, now, arena, envelope, &field, &refusal)) {
        callback_rule_apply(call->request, envelope);
        size_t parts;
        if (admission_prepare(call->ingress->admission, credential, envelope, &parts, &refusal))
            return (struct rpc_ingress_verdict){.parts = (uint32_t)parts,
                                                .is_ucs2 = envelope->alphabet == ALPHABET_UCS2};
        field = draft_field_of(refusal.cause);
    }
    return (struct rpc_ingress_verdict){.status = refusal_http_status(refusal.cause),
                                        .field = bytes_of(field),
                                        .detail = arena_copy(arena, bytes_of(refusal.text))};
}

/* Gives the outcome its verdicts, and the submission the envelopes that passed. */
static void judge_all(const struct v1_call *call, json_t *body, struct outcome *outcome,
                      struct submission *submission)
{
    struct arena *arena = call->request->arena;
    json_t *batch = json_object_get(body, "messages");
    size_t count = batch ? json_array_size(batch) : 1;
    *outcome = (struct outcome){.is_batch = batch != NULL,
                                .count = count,
                                .verdicts = ARENA_NEW(arena, struct rpc_ingress_verdict, count),
                                .unknown_names = ARENA_NEW(arena, const char *, count),
                                .stored = ARENA_NEW(arena, struct stored, count)};
    submission->envelopes = ARENA_NEW(arena, struct envelope, count);

    int64_t now = clock_now();
    for (size_t i = 0; i < count; i++) {
        json_t *message = batch ? json_array_get(batch, i) : body;
        struct envelope *envelope = &submission->envelopes[submission->count];
        outcome->verdicts[i] = judge(call, submission->credential, message, now, envelope);
        if (outcome->verdicts[i].status == 0) {
            submission->count++;
            submission->prepared_parts += outcome->verdicts[i].parts;
            continue;
        }
        *envelope = (struct envelope){0};
        const char *unknown = draft_find_unknown(message);
        outcome->unknown_names[i] = unknown ? arena_string(arena, bytes_of(unknown)) : NULL;
    }
}

/* `key` is NULL if the request has none. */
static void submit(const struct v1_call *call, const struct credential *credential, json_t *body,
                   struct rpc_idempotency_key *key)
{
    struct admission *admission = call->ingress->admission;
    struct sending *sending = ARENA_NEW(call->request->arena, struct sending, 1);
    struct outcome *outcome = &sending->outcome;
    struct submission submission = {.credential = credential,
                                    .done = on_result,
                                    .context = sending,
                                    .key = key,
                                    .key_done = on_key_result};
    sending->request = call->request;
    judge_all(call, body, outcome, &submission);
    sending->awaited = submission.count + (key != NULL);
    if (sending->awaited == 0) {
        conclude(sending);
        return;
    }
    if (key != NULL && submission.count > 0) {
        key->verdicts.items = outcome->verdicts;
        key->verdicts.count = outcome->count;
    }

    struct refusal refusal;
    if (admission_submit(admission, &submission, &refusal))
        return;
    sending->refusal = refusal_copy(call->request->arena, &refusal);
    if (key != NULL) {
        submission.count = key->verdicts.count = 0;
        if (admission_submit(admission, &submission, &refusal))
            return;
    }
    answer_refusal(call->request, &refusal);
}

static bool check_shape(json_t *body, struct arena *arena, struct v1_problem *problem)
{
    if (!json_is_object(body))
        return V1_PROBLEM(problem, arena, 400, "",
                          "The body must be an object: one message, or {\"messages\": [...]}");
    json_t *batch = json_object_get(body, "messages");
    if (batch == NULL)
        return true;
    for (void *at = json_object_iter(body); at; at = json_object_iter_next(body, at)) {
        if (json_object_iter_value(at) != batch)
            return V1_PROBLEM(problem, arena, 400, pointer_to("", json_object_iter_key(at), arena),
                              "A batch has no field but 'messages'; each message has its own");
    }
    return json_array_size(batch) > 0 ||
           V1_PROBLEM(problem, arena, 400, "/messages",
                      "'messages' must be an array of from 1 to 1,000 messages");
}

static bool check_coding(const struct http_request *request, struct v1_problem *problem)
{
    struct bytes coding = http_request_header(request, "Content-Encoding");
    return coding.size == 0 || bytes_equal_ignoring_case(coding, BYTES("identity")) ||
           V1_PROBLEM(problem, request->arena, 415, NULL, "The body must not be compressed");
}

void v1_send(const struct v1_call *call, const struct credential *credential)
{
    struct http_request *request = call->request;
    struct arena *arena = request->arena;
    struct bytes header = bytes_trim(http_request_header(request, "Idempotency-Key"));
    struct bytes content_type = http_request_header(request, "Content-Type");
    struct v1_problem problem;
    json_t *body = NULL;
    if (check_coding(request, &problem) && (header.data == NULL || key_check(header, &problem)))
        body = document_read(content_type, request->body, arena, &problem);

    if (body == NULL || !check_shape(body, arena, &problem)) {
        v1_problem_respond(request, &problem);
    } else if (header.data == NULL) {
        submit(call, credential, body, NULL);
    } else {
        struct rpc_idempotency_key key = key_make(credential->login, header, body, arena);
        submit(call, credential, body, &key);
    }
    json_decref(body);
}
