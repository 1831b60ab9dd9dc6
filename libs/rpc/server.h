/*
 * The serving side of the internal API, on one libuv loop.
 *
 * The server checks each request's version and token, decodes it and hands it out as a call. The
 * owner ends every call exactly once, at any later time and in any order, with rpc_call_answer or
 * rpc_call_fail: also when its deadline has passed or its peer has gone.
 *
 * Until a peer has sent a frame with the right version and token it is a stranger, of whom the
 * owner hears nothing. Strangers get little memory, and the oldest makes way for a new connection.
 */
#pragma once

#include "protocol/method.h"
#include "rpc/endpoint.h"

#include <uv.h>

struct rpc_server;

/* All of it lives until the call is ended. */
struct rpc_call {
    enum rpc_method method;
    const void *request; /* the method's request struct */
    void *response;      /* its response struct, zeroed; what it points to is read by the answer */
    struct arena *arena;
    int64_t deadline; /* on clock_monotonic; the caller waits until then, however late it came */
    uint32_t peer;    /* the connection; never 0 */

    /* For the owner's use; zeroed. */
    struct rpc_call *prev, *next;
};

struct rpc_server_handlers {
    void (*call)(void *context, struct rpc_call *call);
    void (*disconnected)(void *context, uint32_t peer); /* no call of that peer follows */
    void *context;
};

/* Listens. `epoch`, which is not 0, goes out with every answer. */
MUST_CHECK struct rpc_server *rpc_server_open(uv_loop_t *loop, const struct rpc_endpoint *endpoint,
                                              uint64_t epoch, struct rpc_server_handlers handlers,
                                              struct error *error);

/*
 * Gives the last answers a moment to leave, and disconnects everyone. Calls that were not ended
 * are void. No handler runs afterwards, and the memory is released when the loop next runs. NULL is
 * allowed.
 */
void rpc_server_close(struct rpc_server *server);

void rpc_call_answer(struct rpc_call *call);

/* The caller gets the same kind and sentence. ERROR_CONFLICT travels as ABORTED. */
void rpc_call_fail(struct rpc_call *call, const struct error *error);
