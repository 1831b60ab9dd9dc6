#include "console/message.h"

#include "command/report.h"
#include "console/reply.h"
#include "history/history.h"
#include "server/worker.h"

#include <ctype.h>

enum {
    MOST_LOOKUPS = 8, /* in one step, which every other caller waits for */
    MOST_DIGITS = 4,  /* more might be a phone number */
};

/* Lives in its request's arena. */
struct lookup {
    struct store_call submitted;
    struct store *store;
    struct http_request *http;
    struct rpc_reference reference;
    struct rpc_read_messages_request request;
    struct rpc_read_messages_response response;
};

static void refuse(struct http_request *request, unsigned status, const char *reason)
{
    reply_json(request, status, json_pack("{so}", "error", json_text(bytes_of(reason))));
}

static bool is_short_code(const char *text)
{
    return strlen(text) <= MOST_DIGITS && text[strspn(text, "0123456789ABCDEFabcdef")] == '\0';
}

static const char *without_numbers(const char *text, struct arena *arena)
{
    char *masked = ARENA_NEW(arena, char, strlen(text) + 1);
    size_t digits = 0;
    for (size_t i = 0; text[i] != '\0'; i++) {
        masked[i] = text[i];
        if (isdigit((unsigned char)text[i])) {
            masked[i] = '#';
            digits++;
        }
    }
    return digits > MOST_DIGITS ? masked : text;
}

/* A provider may put anything into its ids and error codes, and a filter's reason is free text. */
static void redact(struct history *history, struct arena *arena)
{
    EACH(destination, history->destinations)
        destination->provider_ids.count = 0;
    EACH(event, history->timeline) {
        event->reason = without_numbers(event->reason, arena);
        if (!is_short_code(event->error))
            event->error = "";
    }
}

static json_t *describe(const struct lookup *lookup, struct arena *arena)
{
    const struct rpc_whereabouts *found = &lookup->response.messages.items[0];
    if (found->result != RPC_RESULT_OK)
        return json_null();
    struct history history = history_of(lookup->reference.id, found, arena);
    redact(&history, arena);
    return history_json(&history, HISTORY_WITHOUT_ADDRESSES);
}

static void on_answer(struct store_call *submitted)
{
    struct lookup *lookup = CONTAINER_OF(submitted, struct lookup, submitted);
    struct http_request *http = lookup->http;
    lookup->store->console_lookups--;
    if (submitted->call.failure.kind != ERROR_NONE)
        refuse(http, 503, submitted->call.failure.text);
    else
        reply_json(http, 200, json_pack("{so}", "message", describe(lookup, http->arena)));
}

void message_look_up(struct store *store, struct http_request *request, struct bytes id)
{
    struct lookup *lookup = ARENA_NEW(request->arena, struct lookup, 1);
    if (!message_id_parse(id, &lookup->reference.id)) {
        refuse(request, 400, "that is not a message id");
        return;
    }
    if (store->console_lookups == MOST_LOOKUPS) {
        refuse(request, 503, "too many look-ups are waiting");
        return;
    }
    store->console_lookups++;
    lookup->store = store;
    lookup->http = request;
    lookup->request.messages.items = &lookup->reference;
    lookup->request.messages.count = 1;
    lookup->submitted = (struct store_call){
        .call = {.method = RPC_METHOD_READ_MESSAGES,
                 .request = &lookup->request,
                 .response = &lookup->response,
                 .arena = request->arena},
        .on_answer = on_answer,
    };
    worker_submit(store, &lookup->submitted);
}
