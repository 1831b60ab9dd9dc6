#include "smpp-socket/dial.h"

#include "base/memory.h"

#include <stdio.h>

struct dial {
    uv_getaddrinfo_t lookup;
    uv_connect_t attempt;
    char *host;
    char service[sizeof("65535")];
    const char *step; /* for an error */
    struct addrinfo *local_addresses;
    struct addrinfo *addresses;
    struct addrinfo *untried;
    uv_tcp_t *socket;   /* during an attempt */
    dial_handler *done; /* NULL once cancelled */
    void *context;
};

uv_tcp_t *socket_new(uv_loop_t *loop)
{
    uv_tcp_t *socket = NEW(uv_tcp_t);
    ENSURE(uv_tcp_init(loop, socket) == 0);
    return socket;
}

static void free_handle(uv_handle_t *handle)
{
    free(handle);
}

void socket_close(uv_tcp_t *socket)
{
    if (socket != NULL)
        uv_close((uv_handle_t *)socket, free_handle);
}

static void drop_socket(struct dial *dial)
{
    socket_close(dial->socket);
    dial->socket = NULL;
}

static void dial_free(struct dial *dial)
{
    uv_freeaddrinfo(dial->local_addresses);
    uv_freeaddrinfo(dial->addresses);
    free(dial->host);
    free(dial);
}

static void finish(struct dial *dial, int status)
{
    struct error error = {0};
    if (status != 0)
        error_set(&error, ERROR_UNAVAILABLE, "cannot %s: %s", dial->step, uv_strerror(status));
    if (dial->done)
        dial->done(dial->context, dial->socket, &error);
    dial_free(dial);
}

static void on_attempt(uv_connect_t *attempt, int status);

static int bind_locally(struct dial *dial, int family)
{
    dial->step = "connect from the local host";
    for (const struct addrinfo *local = dial->local_addresses; local; local = local->ai_next)
        if (local->ai_family == family)
            return uv_tcp_bind(dial->socket, local->ai_addr, 0);
    return UV_EAFNOSUPPORT;
}

static void try_next_address(struct dial *dial, int last_status)
{
    while (dial->done && dial->untried) {
        const struct sockaddr *address = dial->untried->ai_addr;
        dial->untried = dial->untried->ai_next;
        dial->socket = socket_new(dial->lookup.loop);
        dial->step = "connect";
        last_status = dial->local_addresses ? bind_locally(dial, address->sa_family) : 0;
        if (last_status == 0)
            last_status = uv_tcp_connect(&dial->attempt, dial->socket, address, on_attempt);
        if (last_status == 0)
            return;
        drop_socket(dial);
    }
    finish(dial, last_status);
}

static void on_attempt(uv_connect_t *attempt, int status)
{
    struct dial *dial = CONTAINER_OF(attempt, struct dial, attempt);
    if (status == 0) {
        finish(dial, 0);
        return;
    }
    drop_socket(dial);
    try_next_address(dial, status);
}

static void on_lookup(uv_getaddrinfo_t *lookup, int status, struct addrinfo *addresses)
{
    struct dial *dial = CONTAINER_OF(lookup, struct dial, lookup);
    dial->addresses = dial->untried = addresses;
    try_next_address(dial, status);
}

static int look_up(struct dial *dial, uv_loop_t *loop, const char *host, const char *service,
                   uv_getaddrinfo_cb found)
{
    struct addrinfo hints = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_NUMERICSERV};
    dial->step = found == on_lookup ? "look up the host" : "look up the local host";
    return uv_getaddrinfo(loop, &dial->lookup, found, host, service, &hints);
}

static void on_local_lookup(uv_getaddrinfo_t *lookup, int status, struct addrinfo *addresses)
{
    struct dial *dial = CONTAINER_OF(lookup, struct dial, lookup);
    dial->local_addresses = addresses;
    if (status == 0 && dial->done != NULL)
        status = look_up(dial, lookup->loop, dial->host, dial->service, on_lookup);
    if (status != 0 || dial->done == NULL)
        finish(dial, status);
}

struct dial *dial_start(uv_loop_t *loop, const char *host, uint16_t port, const char *local_host,
                        dial_handler *done, void *context, struct error *error)
{
    struct dial *dial = NEW(struct dial);
    *dial = (struct dial){.host = string_copy(host), .done = done, .context = context};
    snprintf(dial->service, sizeof(dial->service), "%u", port);
    int status = local_host ? look_up(dial, loop, local_host, NULL, on_local_lookup)
                            : look_up(dial, loop, host, dial->service, on_lookup);
    if (status == 0)
        return dial;
    error_set(error, ERROR_INVALID, "cannot %s: %s", dial->step, uv_strerror(status));
    dial_free(dial);
    return NULL;
}

/* Every step still ends in its callback, which frees the dial. */
void dial_cancel(struct dial *dial)
{
    dial->done = NULL;
    if (dial->socket != NULL)
        drop_socket(dial);
    else
        uv_cancel((uv_req_t *)&dial->lookup);
}
