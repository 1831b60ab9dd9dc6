/*
 * A listening TCP socket, whose owner takes connections at its own pace. The rest wait in the
 * kernel's queue. uv_listen will not do: it takes all that wait before anything else may run, and
 * without a free descriptor it drops them or spins.
 */
#pragma once

#include "base/error.h"

#include <uv.h>

struct acceptor;

/* Called in every loop iteration while a connection waits: take one, or pause. */
typedef void acceptor_handler(void *context);

/* NULL on failure. */
MUST_CHECK struct acceptor *acceptor_open(uv_loop_t *loop, const char *host, uint16_t port,
                                          acceptor_handler *knocked, void *context,
                                          struct error *error);

/* Frees the port at once. The next loop iteration frees the memory, and the context by free(). */
void acceptor_close(struct acceptor *acceptor);

/* The port, which the system chose if 0 was asked for. */
uint16_t acceptor_port(const struct acceptor *acceptor);

/* A connected socket that does not block; or -1, with errno set. `peer` may be NULL. */
MUST_CHECK int acceptor_take(struct acceptor *acceptor, struct sockaddr *peer, socklen_t *size);

/* Whether that errno means a lack of descriptors or memory, so that the connection still waits. */
bool acceptor_is_starved(int cause);

/* The handler is not called for a moment. */
void acceptor_pause(struct acceptor *acceptor);

/* `wanted`, or less if that is more than one part in `share` of the descriptors we may open. */
unsigned acceptor_afford(unsigned wanted, unsigned share);
