/*
 * The socket that a server listens on, and the sockets of the clients that it has let in.
 *
 * Connections and descriptors are both limited. When either runs out, a newcomer takes the place
 * of the client that has kept the server waiting longest, so that idle and slow clients shut nobody
 * out. While there is no such client, newcomers wait in the kernel's queue.
 */
#pragma once

#include "base/error.h"

#include <uv.h>

/* One client's socket. Its owner keeps the memory, and closes the descriptor. */
struct http_socket {
    int descriptor;
    bool evicted;           /* the socket is shut down, for the owner to notice and close */
    uint64_t waiting_since; /* by the loop's clock */
    struct http_socket *prev, *next; /* among those waited for; `prev` is NULL otherwise */
};

struct http_listener_options {
    const char *host;
    uint16_t port;
    unsigned most_connections;

    /* Takes over a non-blocking socket: calls http_socket_add before returning, or closes it. */
    void (*accepted)(void *context, int socket, const struct sockaddr *peer, socklen_t peer_size);
    void *context;
};

struct http_listener;

/* NULL with ERROR_INVALID if the host is no address or name, ERROR_UNAVAILABLE if it is taken. */
MUST_CHECK struct http_listener *http_listener_open(uv_loop_t *loop,
                                                    const struct http_listener_options *options,
                                                    struct error *error);

/* Accepts no more. Sockets may still be removed until the loop next runs and releases the memory.
 */
void http_listener_close(struct http_listener *listener);

uint16_t http_listener_port(const struct http_listener *listener);

/* The server begins by waiting for a new client. */
void http_socket_add(struct http_listener *listener, struct http_socket *socket, int descriptor);
void http_socket_remove(struct http_listener *listener, struct http_socket *socket);

/* From now on the server waits for the client: to send a request, or to read an answer. */
void http_socket_wait(struct http_listener *listener, struct http_socket *socket);

/* The client waits for the server, and cannot be evicted meanwhile. */
void http_socket_serve(struct http_listener *listener, struct http_socket *socket);

void http_socket_evict(struct http_listener *listener, struct http_socket *socket);
