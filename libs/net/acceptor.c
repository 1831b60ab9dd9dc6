#include "net/acceptor.h"

#include "base/memory.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    PAUSE = 50
};

struct acceptor {
    int socket;
    uint16_t port;
    uv_poll_t poll;
    uv_timer_t pause;
    acceptor_handler *knocked;
    void *context;
};

/* The socket, with `port` set to the one that it got; or -1, with errno set. */
static int listen_on(const struct addrinfo *address, uint16_t *port)
{
    int listening = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (listening < 0)
        return -1;

    /* "::" takes IPv4 too, whatever the system's default. */
    if (address->ai_family == AF_INET6)
        (void)setsockopt(listening, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    struct sockaddr_in6 bound = {0}; /* IPv4 keeps its port in the same place */
    socklen_t size = sizeof(bound);
    if (setsockopt(listening, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)) != 0 ||
        bind(listening, address->ai_addr, address->ai_addrlen) != 0 ||
        listen(listening, SOMAXCONN) != 0 ||
        getsockname(listening, (struct sockaddr *)&bound, &size) != 0) {
        int cause = errno;
        close(listening);
        errno = cause;
        return -1;
    }
    *port = ntohs(bound.sin6_port);
    return listening;
}

static int open_socket(const char *host, uint16_t *port, struct error *error)
{
    char service[sizeof("65535")];
    (void)snprintf(service, sizeof(service), "%u", *port);
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_PASSIVE | AI_NUMERICSERV};
    struct addrinfo *addresses;
    int status = getaddrinfo(host, service, &hints, &addresses);
    if (status != 0) {
        error_set(error, ERROR_INVALID, "cannot listen on %s: %s", host, gai_strerror(status));
        return -1;
    }
    /* Only the first address: falling back to a second would hide a port that is taken. */
    int listening = listen_on(addresses, port);
    if (listening < 0)
        error_set(error, ERROR_UNAVAILABLE, "cannot listen on %s:%u: %s", host, *port,
                  strerror(errno));
    freeaddrinfo(addresses);
    return listening;
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status, (void)events;
    struct acceptor *acceptor = poll->data;
    acceptor->knocked(acceptor->context);
}

static void watch(uv_timer_t *pause)
{
    struct acceptor *acceptor = pause->data;
    uv_poll_start(&acceptor->poll, UV_READABLE, on_readable);
}

struct acceptor *acceptor_open(uv_loop_t *loop, const char *host, uint16_t port,
                               acceptor_handler *knocked, void *context, struct error *error)
{
    int listening = open_socket(host, &port, error);
    if (listening < 0)
        return NULL;
    struct acceptor *acceptor = NEW(struct acceptor);
    *acceptor = (struct acceptor){listening, port, .knocked = knocked, .context = context};
    ENSURE(uv_poll_init(loop, &acceptor->poll, listening) == 0);
    uv_timer_init(loop, &acceptor->pause);
    acceptor->poll.data = acceptor->pause.data = acceptor;
    watch(&acceptor->pause);
    return acceptor;
}

static void on_pause_closed(uv_handle_t *pause)
{
    struct acceptor *acceptor = pause->data;
    free(acceptor->context);
    free(acceptor);
}

static void on_poll_closed(uv_handle_t *poll)
{
    struct acceptor *acceptor = poll->data;
    uv_close((uv_handle_t *)&acceptor->pause, on_pause_closed);
}

void acceptor_close(struct acceptor *acceptor)
{
    uv_timer_stop(&acceptor->pause);
    uv_close((uv_handle_t *)&acceptor->poll, on_poll_closed);
    close(acceptor->socket);
}

uint16_t acceptor_port(const struct acceptor *acceptor)
{
    return acceptor->port;
}

int acceptor_take(struct acceptor *acceptor, struct sockaddr *peer, socklen_t *size)
{
    return accept4(acceptor->socket, peer, size, SOCK_NONBLOCK | SOCK_CLOEXEC);
}

bool acceptor_is_starved(int cause)
{
    return cause == EMFILE || cause == ENFILE || cause == ENOBUFS || cause == ENOMEM;
}

void acceptor_pause(struct acceptor *acceptor)
{
    uv_poll_stop(&acceptor->poll);
    uv_timer_start(&acceptor->pause, watch, PAUSE, 0);
}

unsigned acceptor_afford(unsigned wanted, unsigned share)
{
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) != 0)
        return wanted;
    return (unsigned)MIN(wanted, MAX(descriptors.rlim_cur / share, 1));
}
