/* A TCP connection to a host, by trying each of its addresses in turn. Internal. */
#pragma once

#include "base/error.h"

#include <uv.h>

struct dial;

/* Gets a connected socket, to release with socket_close, or NULL and an error. The dial is over. */
typedef void dial_handler(void *context, uv_tcp_t *socket, const struct error *error);

/*
 * From `local_host`, unless that is NULL. Gives NULL, and no call of the handler, if not even the
 * look-up can start.
 */
MUST_CHECK struct dial *dial_start(uv_loop_t *loop, const char *host, uint16_t port,
                                   const char *local_host, dial_handler *done, void *context,
                                   struct error *error);

/* The handler will not be called. */
void dial_cancel(struct dial *dial);

/* A socket on the heap, which frees itself once it is closed. */
uv_tcp_t *socket_new(uv_loop_t *loop);
void socket_close(uv_tcp_t *socket);
