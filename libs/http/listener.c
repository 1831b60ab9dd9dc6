#include "http/listener.h"

#include "base/clock.h"
#include "base/collections.h"
#include "base/log.h"
#include "net/acceptor.h"

#include <errno.h>

enum {
    MOST_AT_ONCE = 32,
    GRACE = 250, /* for which every client is safe from eviction, so that a crowd still makes
                    progress */
    SHARE_OF_DESCRIPTORS = 2, /* other ports, files and the connection to the store need the rest */
    WARNING_INTERVAL = MINUTE,
};

struct http_listener {
    struct http_listener_options options; /* with the port and the limit as they turned out */
    uv_loop_t *loop;
    struct acceptor *acceptor;
    unsigned connections;
    struct http_socket *waiting; /* the longest first */
    uint64_t quiet_until;
};

void http_socket_serve(struct http_listener *listener, struct http_socket *socket)
{
    if (socket->prev != NULL)
        DL_DELETE(listener->waiting, socket);
    socket->prev = NULL;
}

void http_socket_wait(struct http_listener *listener, struct http_socket *socket)
{
    if (socket->evicted)
        return;
    http_socket_serve(listener, socket);
    socket->waiting_since = uv_now(listener->loop);
    DL_APPEND(listener->waiting, socket);
}

void http_socket_add(struct http_listener *listener, struct http_socket *socket, int descriptor)
{
    *socket = (struct http_socket){.descriptor = descriptor};
    listener->connections++;
    http_socket_wait(listener, socket);
}

void http_socket_remove(struct http_listener *listener, struct http_socket *socket)
{
    http_socket_serve(listener, socket);
    listener->connections -= !socket->evicted;
}

void http_socket_evict(struct http_listener *listener, struct http_socket *socket)
{
    http_socket_remove(listener, socket);
    socket->evicted = true;
    (void)shutdown(socket->descriptor, SHUT_RDWR);
}

/* With nobody to evict it stops listening for a moment, or the newcomer would spin the loop. */
static bool make_room(struct http_listener *listener, const char *cause)
{
    uint64_t now = uv_now(listener->loop);
    if (now >= listener->quiet_until) {
        listener->quiet_until = now + WARNING_INTERVAL;
        log_warning("port %u is full at %u connections (%s); idle ones make room for new ones",
                    listener->options.port, listener->connections, cause);
    }
    if (listener->waiting != NULL && now - listener->waiting->waiting_since >= GRACE) {
        http_socket_evict(listener, listener->waiting);
        return true;
    }
    acceptor_pause(listener->acceptor);
    return false;
}

/* False, with errno set, if there was none to be had. */
static bool accept_one(struct http_listener *listener)
{
    struct sockaddr_storage storage;
    struct sockaddr *peer = (struct sockaddr *)&storage;
    socklen_t size = sizeof(storage);
    int socket = acceptor_take(listener->acceptor, peer, &size);
    if (socket >= 0)
        listener->options.accepted(listener->options.context, socket, peer, size);
    return socket >= 0;
}

static bool is_full(const struct http_listener *listener)
{
    return listener->connections >= listener->options.most_connections;
}

/* Room is made only for the first newcomer, since only that one is known to be there. */
static void on_newcomer(void *context)
{
    struct http_listener *listener = context;
    if (is_full(listener) && !make_room(listener, "its limit"))
        return;
    if (!accept_one(listener)) {
        if (acceptor_is_starved(errno))
            (void)make_room(listener, strerror(errno));
        return;
    }
    for (int count = 1; count < MOST_AT_ONCE && !is_full(listener); count++) {
        if (!accept_one(listener))
            break;
    }
}

struct http_listener *http_listener_open(uv_loop_t *loop,
                                         const struct http_listener_options *options,
                                         struct error *error)
{
    struct http_listener *listener = NEW(struct http_listener);
    *listener = (struct http_listener){.options = *options, .loop = loop};
    listener->acceptor =
        acceptor_open(loop, options->host, options->port, on_newcomer, listener, error);
    if (listener->acceptor == NULL) {
        free(listener);
        return NULL;
    }
    listener->options.port = acceptor_port(listener->acceptor);
    listener->options.most_connections =
        acceptor_afford(options->most_connections, SHARE_OF_DESCRIPTORS);
    return listener;
}

uint16_t http_listener_port(const struct http_listener *listener)
{
    return listener->options.port;
}

void http_listener_close(struct http_listener *listener)
{
    acceptor_close(listener->acceptor);
}
