/*
 * The socket that a server listens on, and the seats of the clients that it has let in.
 *
 * There are only so many seats, and descriptors. When either runs out, a newcomer takes the place
 * of the client that has kept the server waiting longest, so that idle and slow clients shut nobody
 * out. While there is no such client, newcomers wait in the kernel's backlog.
 */
#pragma once

#include "base/error.h"

#include <uv.h>

/* One client's place. Its owner keeps the memory and the socket. */
struct http_seat {
    int socket;
    bool evicted;                  /* the socket is shut down, for the owner to notice and close */
    uint64_t waiting_since;        /* by the loop's clock */
    struct http_seat *prev, *next; /* among those waited for; `prev` is NULL otherwise */
};

struct http_listener_options {
    const char *host;
    uint16_t port;
    unsigned seats;

    /* Takes over a non-blocking socket: gives it a seat before returning, or closes it. */
    void (*accepted)(void *context, int socket, const struct sockaddr *peer, socklen_t peer_size);
    void *context;
};

struct http_listener;

/* NULL with ERROR_INVALID if the host is no address or name, ERROR_UNAVAILABLE if it is taken. */
MUST_CHECK struct http_listener *http_listener_open(uv_loop_t *loop,
                                                    const struct http_listener_options *options,
                                                    struct error *error);

/* Accepts no more. Seats may still be left, until the loop next runs and releases the memory. */
void http_listener_close(struct http_listener *listener);

uint16_t http_listener_port(const struct http_listener *listener);

/* A new client is waited for. */
void http_seat_take(struct http_listener *listener, struct http_seat *seat, int socket);
void http_seat_leave(struct http_listener *listener, struct http_seat *seat);

/* From now on the server waits for the client: to send a request, or to read an answer. */
void http_seat_wait(struct http_listener *listener, struct http_seat *seat);

/* The client waits for the server, and cannot lose its seat meanwhile. */
void http_seat_serve(struct http_listener *listener, struct http_seat *seat);

void http_seat_evict(struct http_listener *listener, struct http_seat *seat);
