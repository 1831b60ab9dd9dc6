#include "ingress/http/v1/lookup.h"

#include "base/clock.h"
#include "history/history.h"
#include "message/envelope.h"
#include "rpc/client.h"
#include "json/append.h"

enum {
    LOOKUP_TIMEOUT = 4000,
};

/* A request that waits for the store. It lives in the request's arena. */
struct lookup {
    struct http_request *request;
    struct login_state *login;
    struct message_id id;
};

static const struct v1_problem not_found = {
    .status = 404, .detail = "This login has no such message, or its status is no longer kept"};
static const struct v1_problem too_many = {
    .status = 429, .detail = "This login is reading or cancelling too many messages at once"};

/* Takes over `object`. */
static void respond(const struct lookup *lookup, json_t *object)
{
    struct buffer body = {0};
    buffer_append_json(&body, object, 0);
    http_respond(lookup->request,
                 &(struct http_response){.status = 200,
                                         .content_type = HTTP_JSON,
                                         .body = buffer_bytes(&body),
                                         .headers = {{"Cache-Control", "no-store"}}});
    buffer_free(&body);
    json_decref(object);
}

/* A 503 gets its wait here. */
static void refuse(const struct lookup *lookup, struct v1_problem problem)
{
    if (problem.status == 503)
        problem.wait = login_state_advise_wait(lookup->login, clock_monotonic());
    v1_problem_respond(lookup->request, &problem);
}

/* Copies are made for the operator, and say nothing of what became of the message. */
static void hide_copies(struct history *history)
{
    size_t kept = 0;
    EACH(event, history->timeline) {
        if (!event->copy)
            history->timeline.items[kept++] = *event;
    }
    history->timeline.count = kept;
}

/* The addresses and the reference, as the sender wrote them and as its callbacks have them. */
static void add_senders_words(json_t *object, const struct history *history, struct bytes summary)
{
    struct envelope envelope;
    struct error error;
    if (!envelope_decode(summary, &envelope, &error))
        return;
    json_object_set_new(object, "from",
                        json_sprintf("%s%s", address_prefix(&envelope.from), history->from));
    json_object_set_new(object, "to",
                        json_sprintf("%s%s", address_prefix(&envelope.to), history->to));
    if (envelope.reference.data != NULL)
        json_object_set_new(
            object, "reference",
            json_stringn((const char *)envelope.reference.data, envelope.reference.size));
}

static json_t *describe(const struct lookup *lookup, const struct rpc_whereabouts *found)
{
    struct history history = history_of(lookup->id, found, lookup->request->arena);
    hide_copies(&history);
    json_t *object = history_json(&history, HISTORY_WITHOUT_ADDRESSES);
    /* Only the operator may see where it waits, and why. */
    json_object_del(object, "stage");
    json_object_del(object, "unroutable");
    json_object_del(object, "destinations");
    add_senders_words(object, &history, found->status.envelope);
    return object;
}

static void on_read(void *context, const struct rpc_reply *reply)
{
    const struct lookup *lookup = context;
    const struct rpc_read_messages_response *response = reply->response;
    login_state_end_lookup(lookup->login);
    if (response == NULL || response->messages.count != 1)
        refuse(lookup, (struct v1_problem){.status = 503, .detail = "The store is unavailable"});
    else if (response->messages.items[0].result != RPC_RESULT_OK)
        refuse(lookup, not_found);
    else
        respond(lookup, describe(lookup, response->messages.items));
}

static struct v1_problem cancel_problem(const struct rpc_item_result *answer)
{
    if (answer == NULL)
        return (struct v1_problem){
            .status = 503,
            .detail = "The store is unavailable; repeat this to learn if the message is cancelled"};
    switch (answer->result) {
    case RPC_RESULT_NOT_FOUND:
        return not_found;
    case RPC_RESULT_CONFLICT:
        return (struct v1_problem){
            .status = 409, .detail = "The message has been sent, is being sent or has ended"};
    default:
        return (struct v1_problem){
            .status = 503,
            .detail = "After a restart, it is not yet known whether the message is being sent"};
    }
}

static void on_cancelled(void *context, const struct rpc_reply *reply)
{
    const struct lookup *lookup = context;
    const struct rpc_cancel_response *response = reply->response;
    const struct rpc_item_result *answer =
        response != NULL && response->results.count == 1 ? response->results.items : NULL;
    login_state_end_lookup(lookup->login);
    if (answer != NULL && answer->result == RPC_RESULT_OK) {
        respond(lookup, json_pack("{s:s, s:s}", "id", message_id_format(lookup->id).text, "status",
                                  progress_name(RPC_PROGRESS_CANCELLED)));
        return;
    }
    refuse(lookup, cancel_problem(answer));
}

/* NULL once it has refused the request. */
static struct lookup *begin(const struct v1_call *call, const struct credential *credential)
{
    struct lookup *lookup = ARENA_NEW(call->request->arena, struct lookup, 1);
    lookup->request = call->request;
    lookup->login = login_states_obtain(call->ingress->logins, credential);
    if (!message_id_parse(call->request->wildcard, &lookup->id))
        refuse(lookup, not_found);
    else if (!login_state_begin_lookup(lookup->login))
        refuse(lookup, too_many);
    else
        return lookup;
    return NULL;
}

void v1_read(const struct v1_call *call, const struct credential *credential)
{
    struct lookup *lookup = begin(call, credential);
    if (lookup == NULL)
        return;
    struct rpc_reference message = {lookup->id};
    struct rpc_read_messages_request request = {.messages = {&message, 1},
                                                .owner.login = credential->login};
    rpc_client_call(call->ingress->store, RPC_METHOD_READ_MESSAGES, &request, LOOKUP_TIMEOUT,
                    on_read, lookup);
}

void v1_cancel(const struct v1_call *call, const struct credential *credential)
{
    struct lookup *lookup = begin(call, credential);
    if (lookup == NULL)
        return;
    struct rpc_reference message = {lookup->id};
    struct rpc_cancel_request request = {.messages = {&message, 1},
                                         .owner.login = credential->login};
    rpc_client_call(call->ingress->store, RPC_METHOD_CANCEL, &request, LOOKUP_TIMEOUT, on_cancelled,
                    lookup);
}
