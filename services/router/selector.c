#include "router/selector.h"

#include "base/clock.h"
#include "base/failure_point.h"
#include "router/batch.h"
#include "router/provider_news.h"

enum {
    LARGEST_BATCH = 1024,
    SLICE = 100,
    LONGEST_WAIT = 30 * SECOND,
    COMMIT_ALLOWANCE = 15 * SECOND, /* on top of the wait, before a call counts as lost */
};

static void on_reply(void *context, const struct rpc_reply *reply);

static void call(struct selector *selector, struct rpc_record_destinations_request *request)
{
    request->select.session = selector->session_id;
    bool takes_more =
        !rpc_session_state(selector->session)->stopping && selector->rest.messages.count == 0;
    request->select.limit = takes_more ? selector->limit : 0;
    if (request->select.limit > 0 || request->routes.count > 0)
        selector->call =
            rpc_client_call(selector->client, RPC_METHOD_RECORD_DESTINATIONS, request,
                            request->select.wait + COMMIT_ALLOWANCE, on_reply, selector);
}

static void cancel_call(struct selector *selector)
{
    rpc_client_cancel(selector->call);
    selector->call = NULL;
    selector->rest.messages.count = 0;
}

/* Keeps the messages that follow the first `routed`. `selected` may be the rest itself. */
static void keep_rest(struct selector *selector, const struct rpc_select_response *selected,
                      size_t routed)
{
    struct rpc_select_response *rest = &selector->rest;
    if (routed < selected->messages.count)
        selector->limit = (uint32_t)routed;
    if (selected != rest) {
        arena_free(&selector->rest_arena);
        if (routed == selected->messages.count)
            return;
        protocol_copy(RPC_SELECT_RESPONSE_FIELDS, selected, rest, &selector->rest_arena);
    }
    rest->messages.items += routed;
    rest->messages.count -= routed;
}

static void route_and_record(struct selector *selector, const struct rpc_select_response *selected)
{
    struct provider_news news = {selected, selector->attached_at, clock_now()};
    struct rpc_record_destinations_request request = {
        .select = {.wait = LONGEST_WAIT, .providers_version = selected->providers_version},
    };
    arena_reset(&selector->arena);
    tally_providers(&selector->tally, selected);
    provider_news_inform(&news, selector->routing);
    provider_news_plan_evacuation(&news, selector->routing, &request.select, &selector->arena);

    if (selected->messages.count > 0) {
        FAILURE_POINT("router-dequeue");
        batch_route(selector->routing, selected, clock_monotonic() + SLICE, &request,
                    &selector->arena, &selector->tally);
        keep_rest(selector, selected, request.routes.count);
        FAILURE_POINT("route-publication");
    }
    call(selector, &request);
}

static void on_reply(void *context, const struct rpc_reply *reply)
{
    struct selector *selector = context;
    selector->call = NULL;
    if (reply->error != NULL) {
        /* Long messages, rewritten for many copies, can outgrow a request. */
        if (reply->error->kind == ERROR_CAPACITY)
            selector->limit = MAX(selector->limit / 8, 1);
        selector->obstacle = error_kind_name(reply->error->kind);
        selector->tally.failed_calls++;
        rpc_session_failed(selector->session, selector->session_id, reply->error);
        selector->session_id = 0;
        selector->rest.messages.count = 0;
        return;
    }

    const struct rpc_record_destinations_response *response = reply->response;
    if (!rpc_session_state(selector->session)->stopping)
        selector->obstacle = NULL;
    EACH(recorded, response->results)
        selector->tally.unrecorded += recorded->result != RPC_RESULT_OK;
    if (selector->rest.messages.count > 0) {
        route_and_record(selector, &selector->rest);
        return;
    }
    selector->limit = MIN(selector->limit * 2, LARGEST_BATCH);
    route_and_record(selector, &response->selected);
}

static void on_session_changed(void *context)
{
    struct selector *selector = context;
    const struct rpc_session_state *state = rpc_session_state(selector->session);
    if (state->id == 0)
        selector->obstacle = error_kind_name(state->failure.kind);
    else if (state->stopping)
        selector->obstacle = "stopping";
    if (selector->stopped != NULL || state->id == selector->session_id)
        return;

    cancel_call(selector);
    selector->session_id = state->id;
    if (state->id == 0)
        return;
    selector->attached_at = clock_now();
    /* It does not wait, as its answer tells of the providers and shows that selection works. */
    call(selector, &(struct rpc_record_destinations_request){.select.routes_changed = true});
}

static void attach(struct selector *selector)
{
    struct rpc_session_options options = {
        .role = RPC_ROLE_ROUTER,
        .holder = selector->holder,
        .changed = on_session_changed,
        .context = selector,
    };
    selector->session_id = 0;
    selector->session = rpc_session_start(selector->client, &options);
}

void selector_start(struct selector *selector, struct rpc_client *client, const char *holder,
                    struct routing *routing)
{
    selector->obstacle = "connecting";
    selector->client = client;
    selector->holder = holder;
    selector->routing = routing;
    selector->limit = LARGEST_BATCH;
    attach(selector);
}

void selector_use(struct selector *selector, struct routing *routing)
{
    selector->routing = routing;
    if (selector->stopped != NULL)
        return;
    /* A new session ends the call that waits at the store, and returns what that had claimed. */
    cancel_call(selector);
    rpc_session_free(selector->session);
    attach(selector);
}

static void on_detached(void *context)
{
    struct selector *selector = context;
    selector->stopped(selector->stopped_context);
}

void selector_stop(struct selector *selector, void (*stopped)(void *context), void *context)
{
    selector->stopped = stopped;
    selector->stopped_context = context;
    cancel_call(selector);
    rpc_session_detach(selector->session, on_detached);
}

void selector_free(struct selector *selector)
{
    cancel_call(selector);
    rpc_session_free(selector->session);
    arena_free(&selector->arena);
    arena_free(&selector->rest_arena);
    tally_free(&selector->tally);
}
