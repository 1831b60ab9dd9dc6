#include "http/listener.h"

#include "base/clock.h"
#include "base/collections.h"
#include "base/log.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    MOST_IN_A_TURN = 32,
    GRACE = 250, /* for which every client keeps its seat, so that a crowd still makes progress */
    PAUSE = 50,
    WARNING_INTERVAL = MINUTE,
};

struct http_listener {
    struct http_listener_options options; /* with the port and the seats as they turned out */
    int socket;
    uv_poll_t poll;
    uv_timer_t pause;
    unsigned seated;
    struct http_seat *waiting; /* the longest first */
    uint64_t quiet_until;
};

union socket_address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

void http_seat_serve(struct http_listener *listener, struct http_seat *seat)
{
    if (seat->prev != NULL)
        DL_DELETE(listener->waiting, seat);
    seat->prev = NULL;
}

void http_seat_wait(struct http_listener *listener, struct http_seat *seat)
{
    if (seat->evicted)
        return;
    http_seat_serve(listener, seat);
    seat->waiting_since = uv_now(listener->poll.loop);
    DL_APPEND(listener->waiting, seat);
}

void http_seat_take(struct http_listener *listener, struct http_seat *seat, int socket)
{
    *seat = (struct http_seat){.socket = socket};
    listener->seated++;
    http_seat_wait(listener, seat);
}

void http_seat_leave(struct http_listener *listener, struct http_seat *seat)
{
    http_seat_serve(listener, seat);
    listener->seated -= !seat->evicted;
}

void http_seat_evict(struct http_listener *listener, struct http_seat *seat)
{
    http_seat_leave(listener, seat);
    seat->evicted = true;
    (void)shutdown(seat->socket, SHUT_RDWR);
}

static void on_newcomer(uv_poll_t *poll, int status, int events);

static void on_paused(uv_timer_t *pause)
{
    struct http_listener *listener = pause->data;
    uv_poll_start(&listener->poll, UV_READABLE, on_newcomer);
}

/* If it cannot, it stops listening for a moment, or the newcomer would wake the loop without end.
 */
static bool make_room(struct http_listener *listener, const char *cause)
{
    uint64_t now = uv_now(listener->poll.loop);
    if (now >= listener->quiet_until) {
        listener->quiet_until = now + WARNING_INTERVAL;
        log_warning("port %u is full at %u connections (%s); idle ones make room for new ones",
                    listener->options.port, listener->seated, cause);
    }
    if (listener->waiting != NULL && now - listener->waiting->waiting_since >= GRACE) {
        http_seat_evict(listener, listener->waiting);
        return true;
    }
    uv_poll_stop(&listener->poll);
    uv_timer_start(&listener->pause, on_paused, PAUSE, 0);
    return false;
}

/* False, with errno set, if there was none to be had. */
static bool accept_one(struct http_listener *listener)
{
    union socket_address peer;
    socklen_t size = sizeof(peer);
    int socket = accept4(listener->socket, &peer.any, &size, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (socket >= 0)
        listener->options.accepted(listener->options.context, socket, &peer.any, size);
    return socket >= 0;
}

static bool is_full(const struct http_listener *listener)
{
    return listener->seated >= listener->options.seats;
}

/* Room is made only for the first newcomer, since only that one is known to be there. */
static void on_newcomer(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    struct http_listener *listener = poll->data;
    if (is_full(listener) && !make_room(listener, "its limit"))
        return;
    if (!accept_one(listener)) {
        if (errno == EMFILE || errno == ENFILE || errno == ENOBUFS || errno == ENOMEM)
            (void)make_room(listener, strerror(errno));
        return;
    }
    for (int count = 1; count < MOST_IN_A_TURN && !is_full(listener); count++) {
        if (!accept_one(listener))
            break;
    }
}

/* The socket, with `port` set to the one that it got; or -1, with errno set. */
static int listen_on(const struct addrinfo *address, uint16_t *port)
{
    int descriptor = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return -1;

    union socket_address bound = {.v6 = {0}};
    socklen_t size = sizeof(bound);
    if (setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(descriptor, address->ai_addr, address->ai_addrlen) != 0 ||
        listen(descriptor, SOMAXCONN) != 0 || getsockname(descriptor, &bound.any, &size) != 0) {
        int cause = errno;
        close(descriptor);
        errno = cause;
        return -1;
    }
    *port = ntohs(address->ai_family == AF_INET ? bound.v4.sin_port : bound.v6.sin6_port);
    return descriptor;
}

static int open_socket(const char *host, uint16_t *port, struct error *error)
{
    char digits[sizeof("65535")];
    (void)snprintf(digits, sizeof(digits), "%u", *port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_PASSIVE | AI_NUMERICSERV};
    struct addrinfo *addresses;
    int status = getaddrinfo(host, digits, &hints, &addresses);
    if (status != 0) {
        error_set(error, ERROR_INVALID, "cannot listen on %s: %s", host, gai_strerror(status));
        return -1;
    }
    /* Only the first address: falling back to a second would hide a port that is taken. */
    int descriptor = listen_on(addresses, port);
    if (descriptor < 0)
        error_set(error, ERROR_UNAVAILABLE, "cannot listen on %s:%u: %s", host, *port,
                  strerror(errno));
    freeaddrinfo(addresses);
    return descriptor;
}

struct http_listener *http_listener_open(uv_loop_t *loop,
                                         const struct http_listener_options *options,
                                         struct error *error)
{
    uint16_t port = options->port;
    int socket = open_socket(options->host, &port, error);
    if (socket < 0)
        return NULL;

    struct http_listener *listener = NEW(struct http_listener);
    listener->options = *options;
    listener->options.port = port;
    listener->socket = socket;
    /* The process's other ports, its files and its link to the store need descriptors too. */
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0)
        listener->options.seats = (unsigned)MIN(options->seats, descriptors.rlim_cur / 2);

    ENSURE(uv_poll_init(loop, &listener->poll, socket) == 0);
    uv_timer_init(loop, &listener->pause);
    listener->poll.data = listener->pause.data = listener;
    uv_poll_start(&listener->poll, UV_READABLE, on_newcomer);
    return listener;
}

uint16_t http_listener_port(const struct http_listener *listener)
{
    return listener->options.port;
}

static void on_pause_closed(uv_handle_t *pause)
{
    free(pause->data);
}

static void on_poll_closed(uv_handle_t *poll)
{
    struct http_listener *listener = poll->data;
    uv_close((uv_handle_t *)&listener->pause, on_pause_closed);
}

void http_listener_close(struct http_listener *listener)
{
    uv_timer_stop(&listener->pause);
    uv_close((uv_handle_t *)&listener->poll, on_poll_closed);
    close(listener->socket);
}
