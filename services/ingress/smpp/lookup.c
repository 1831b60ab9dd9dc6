#include "ingress/smpp/lookup.h"

#include "base/collections.h"
#include "rpc/client.h"
#include "smpp/timestamp.h"

enum {
    MOST_LOOKUPS = 256, /* of one bind, at once */
    LOOKUP_TIMEOUT = 4000,
};

struct smpp_lookup {
    struct smpp_lookup *prev, *next;
    struct smpp_lookups *all;
    struct login_state *login;
    struct rpc_pending *call;
    uint32_t command;
    uint32_t sequence;
    struct message_id id;
};

static void free_lookup(struct smpp_lookup *lookup)
{
    struct smpp_lookups *lookups = lookup->all;
    ENSURE(lookups->waiting != NULL);
    DL_DELETE(lookups->waiting, lookup);
    lookups->count--;
    login_state_end_lookup(lookup->login);
    free(lookup);
}

static void answer(struct smpp_lookup *lookup, struct smpp_pdu response)
{
    response.command = lookup->command | SMPP_RESPONSE;
    response.sequence = lookup->sequence;
    smpp_connection_respond(lookup->all->client->connection, &response);
    free_lookup(lookup);
}

static uint32_t status_of(enum rpc_result result)
{
    switch (result) {
    case RPC_RESULT_OK:
        return SMPP_ROK;
    case RPC_RESULT_NOT_FOUND:
        return SMPP_RINVMSGID;
    case RPC_RESULT_CONFLICT:
        return SMPP_RCANCELFAIL;
    default:
        return SMPP_RSYSERR;
    }
}

static enum smpp_state state_of(const struct rpc_status *status)
{
    switch (status->progress) {
    case RPC_PROGRESS_QUEUED:
    case RPC_PROGRESS_SCHEDULED:
        return SMPP_STATE_ENROUTE;
    case RPC_PROGRESS_SUBMITTED:
        /* Without a receipt to wait for, the provider's acceptance is the last that we learn. */
        return status->finished_at == 0 ? SMPP_STATE_ENROUTE : SMPP_STATE_ACCEPTED;
    case RPC_PROGRESS_DELIVERED:
        return SMPP_STATE_DELIVERED;
    case RPC_PROGRESS_FAILED:
        return SMPP_STATE_UNDELIVERABLE;
    case RPC_PROGRESS_EXPIRED:
        return SMPP_STATE_EXPIRED;
    case RPC_PROGRESS_CANCELLED:
        return SMPP_STATE_DELETED;
    default:
        return SMPP_STATE_UNKNOWN;
    }
}

/* The field is one octet, where a provider's code may be any text. */
static uint8_t error_code_of(const struct rpc_status *status)
{
    int64_t code;
    bool fits = bytes_to_integer(status->error, &code) && code >= 0 && code <= UINT8_MAX;
    return fits ? (uint8_t)code : 0;
}

static void on_read(void *context, const struct rpc_reply *reply)
{
    struct smpp_lookup *lookup = context;
    const struct rpc_read_messages_response *response = reply->response;
    if (response == NULL || response->messages.count != 1) {
        answer(lookup, (struct smpp_pdu){.status = SMPP_RSYSERR});
        return;
    }
    const struct rpc_whereabouts *found = response->messages.items;
    struct message_id_text id = message_id_format(lookup->id);
    struct smpp_time final_date = {""};
    if (found->status.finished_at != 0)
        final_date = smpp_time_absolute(found->status.finished_at);
    answer(lookup, (struct smpp_pdu){
                       .status = status_of(found->result),
                       .message_id = bytes_of(id.text),
                       .final_date = bytes_of(final_date.text),
                       .message_state = (uint8_t)state_of(&found->status),
                       .error_code = error_code_of(&found->status),
                   });
}

static void on_cancelled(void *context, const struct rpc_reply *reply)
{
    const struct rpc_cancel_response *response = reply->response;
    bool answered = response != NULL && response->results.count == 1;
    uint32_t status = answered ? status_of(response->results.items[0].result) : SMPP_RSYSERR;
    answer(context, (struct smpp_pdu){.status = status});
}

static struct rpc_pending *ask_store(struct smpp_lookup *lookup)
{
    struct rpc_client *store = lookup->all->store;
    struct rpc_reference message = {lookup->id};
    struct rpc_owner owner = {.login = lookup->all->client->credential.login, .smpp = true};
    if (lookup->command == SMPP_CANCEL_SM) {
        struct rpc_cancel_request request = {.messages = {&message, 1}, .owner = owner};
        return rpc_client_call(store, RPC_METHOD_CANCEL, &request, LOOKUP_TIMEOUT, on_cancelled,
                               lookup);
    }
    struct rpc_read_messages_request request = {{&message, 1}, owner};
    return rpc_client_call(store, RPC_METHOD_READ_MESSAGES, &request, LOOKUP_TIMEOUT, on_read,
                           lookup);
}

void smpp_lookup(struct smpp_lookups *lookups, const struct smpp_pdu *request)
{
    struct message_id id;
    bool known = message_id_parse(request->message_id, &id);
    struct login_state *login = login_states_obtain(lookups->logins, &lookups->client->credential);
    if (!known || lookups->count >= MOST_LOOKUPS || !login_state_begin_lookup(login)) {
        struct smpp_pdu refusal =
            smpp_response_to(request, known ? SMPP_RTHROTTLED : SMPP_RINVMSGID);
        smpp_connection_respond(lookups->client->connection, &refusal);
        return;
    }
    struct smpp_lookup *lookup = NEW(struct smpp_lookup);
    *lookup = (struct smpp_lookup){.all = lookups,
                                   .login = login,
                                   .command = request->command,
                                   .sequence = request->sequence,
                                   .id = id};
    DL_APPEND(lookups->waiting, lookup);
    lookups->count++;
    lookup->call = ask_store(lookup);
}

void smpp_lookup_forget(struct smpp_lookups *lookups)
{
    struct smpp_lookup *lookup, *following;
    DL_FOREACH_SAFE(lookups->waiting, lookup, following) {
        rpc_client_cancel(lookup->call);
        free_lookup(lookup);
    }
}
