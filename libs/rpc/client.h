/*
 * Calls to the stage-store, from one libuv loop.
 *
 * The client connects, and reconnects, by itself. A call made while there is no connection waits
 * for one until its deadline. Any number of calls may be out at once; they arrive in order, and may
 * be answered in any. Nothing is sent twice: repeating a call is the caller's decision.
 *
 * A call fails with the server's error (ABORTED is ERROR_CONFLICT), with ERROR_UNAVAILABLE if no
 * connection came or it broke, or with ERROR_TIMEOUT. After the last two it may have taken effect.
 * By the time that a call times out, the deadline that the server sees has passed too.
 */
#pragma once

#include "protocol/method.h"
#include "rpc/endpoint.h"

#include <uv.h>

struct rpc_client;
struct rpc_pending; /* a call that is out */

/* All of it lives until the handler returns. */
struct rpc_reply {
    const struct error *error; /* NULL if the call succeeded */
    const void *response;      /* the method's response struct; NULL if the call failed */
    uint64_t epoch;            /* the server's; 0 if it did not answer */
};

/* It may call and cancel, and close the client. */
typedef void rpc_reply_handler(void *context, const struct rpc_reply *reply);

/* Fails only for a bad endpoint. An open client keeps the loop running. */
MUST_CHECK struct rpc_client *rpc_client_open(uv_loop_t *loop, const struct rpc_endpoint *endpoint,
                                              struct error *error);

/* Cancels every call. The memory is released when the loop next runs. NULL is allowed. */
void rpc_client_close(struct rpc_client *client);

uv_loop_t *rpc_client_loop(const struct rpc_client *client);
bool rpc_client_is_connected(const struct rpc_client *client);

/* Why no call can succeed at present, as a constant phrase for a readiness check; or NULL. */
const char *rpc_client_obstacle(const struct rpc_client *client);

/*
 * Encodes `request`, the method's request struct, before it returns. The handler runs once, later,
 * from the loop. The result is for rpc_client_cancel, and is valid until the handler starts.
 */
struct rpc_pending *rpc_client_call(struct rpc_client *client, enum rpc_method method,
                                    const void *request, int64_t timeout,
                                    rpc_reply_handler *handler, void *context);

/*
 * The same, but the server is told `deadline`, on the monotonic clock, and the call times out
 * `grace` later. What the server begins just in time can then still be answered.
 */
struct rpc_pending *rpc_client_call_until(struct rpc_client *client, enum rpc_method method,
                                          const void *request, int64_t deadline, int64_t grace,
                                          rpc_reply_handler *handler, void *context);

/* The handler will not run. The server is not told, and may still act. NULL is allowed. */
void rpc_client_cancel(struct rpc_pending *pending);

/*
 * For commands, which have no loop: connects, calls and disconnects. It fails at once if nothing
 * listens. All that `response` points to is in `arena`.
 */
MUST_CHECK bool rpc_call_blocking(const struct rpc_endpoint *endpoint, enum rpc_method method,
                                  const void *request, int64_t timeout, void *response,
                                  struct arena *arena, struct error *error);
