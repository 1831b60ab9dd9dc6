#include "server/rpc_calls.h"

#include "server/readiness.h"
#include "server/worker.h"

struct served_call {
    struct store_call submitted;
    struct rpc_call *rpc;
};

static void answer_rpc(struct store_call *submitted)
{
    struct rpc_call *rpc = CONTAINER_OF(submitted, struct served_call, submitted)->rpc;
    if (submitted->call.failure.kind == ERROR_NONE)
        rpc_call_answer(rpc);
    else
        rpc_call_fail(rpc, &submitted->call.failure);
}

static void on_call(void *context, struct rpc_call *rpc)
{
    struct store *store = context;
    if (rpc->method == RPC_METHOD_WATCH) {
        watchers_add(store, rpc);
        return;
    }
    struct served_call *served = ARENA_NEW(rpc->arena, struct served_call, 1);
    served->rpc = rpc;
    served->submitted.on_answer = answer_rpc;
    struct call *call = &served->submitted.call;
    call->method = rpc->method;
    call->request = rpc->request;
    call->response = rpc->response;
    call->arena = rpc->arena;
    call->peer = rpc->peer;
    call->deadline = rpc->deadline;
    worker_submit(store, &served->submitted);
}

static void on_disconnected(void *context, uint32_t peer)
{
    worker_note_departure(context, peer);
}

struct rpc_server *rpc_calls_listen(struct store *store, struct error *error)
{
    const struct service *service = store->service;
    struct rpc_endpoint endpoint = rpc_endpoint_of(&service->config->settings.rpc);
    struct rpc_server_handlers handlers = {on_call, on_disconnected, store};
    return rpc_server_open(service->loop, &endpoint, (uint64_t)clock_now_microseconds(), handlers,
                           error);
}
