/* libmicrohttpd runs without threads: the loop watches its epoll descriptor and calls it. */
#include "http/server.h"

#include "base/file.h"
#include "http/exchange.h"

#include <limits.h>

enum {
    IDLE_SECONDS = 75, /* longer than the minute for which load balancers keep a connection */
    LARGEST_PEM_FILE = 1024 * 1024,
    MOST_CLOSING_RUNS = 16,
    RUNS_BEFORE_PAUSING = 8,
    LONGEST_PAUSE = 50,
};

struct http_server {
    struct MHD_Daemon *daemon;
    struct exchanges exchanges;
    struct buffer certificate;
    struct buffer key;

    uv_poll_t poll;   /* the library's sockets have news */
    uv_idle_t soon;   /* it has work that no socket will announce */
    uv_timer_t later; /* a connection may have been idle for too long */
    unsigned open_handles;
};

static void on_soon(uv_idle_t *soon);
static void on_later(uv_timer_t *later);

static void run(struct http_server *server)
{
    (void)MHD_run(server->daemon);

    MHD_UNSIGNED_LONG_LONG timeout;
    bool timed = MHD_get_timeout(server->daemon, &timeout) == MHD_YES;
    /* While a client stalls in its TLS handshake, the library always asks to run again at once. */
    if (timed && timeout == 0 && server->exchanges.tls &&
        ++server->exchanges.runs_without_news > RUNS_BEFORE_PAUSING)
        timeout = MIN(server->exchanges.runs_without_news - RUNS_BEFORE_PAUSING, LONGEST_PAUSE);
    if (timed && timeout == 0) {
        uv_idle_start(&server->soon, on_soon);
        return;
    }
    if (timed)
        uv_timer_start(&server->later, on_later, timeout, 0);
    else
        uv_timer_stop(&server->later);
}

static void on_soon(uv_idle_t *soon)
{
    struct http_server *server = soon->data;
    if (!exchanges_take_turn(&server->exchanges))
        uv_idle_stop(soon);
    run(server);
}

static void on_later(uv_timer_t *later)
{
    run(later->data);
}

static void on_readable(uv_poll_t *poll, int status, int events)
{
    (void)status;
    (void)events;
    struct http_server *server = poll->data;
    server->exchanges.runs_without_news = 0;
    run(server);
}

static void on_resumed(struct exchanges *exchanges)
{
    uv_idle_start(&CONTAINER_OF(exchanges, struct http_server, exchanges)->soon, on_soon);
}

/* If the library cannot take the socket, it closes it. */
static void on_accepted(void *context, int socket, const struct sockaddr *peer, socklen_t peer_size)
{
    const struct http_server *server = context;
    (void)MHD_add_connection(server->daemon, socket, peer, peer_size);
}

static bool read_pem_files(struct http_server *server, const struct http_server_options *options,
                           struct error *error)
{
    if (options->certificate_path == NULL || options->key_path == NULL)
        return FAIL(error, ERROR_INVALID, "TLS needs both a certificate and a key");
    if (file_read(options->certificate_path, LARGEST_PEM_FILE, &server->certificate, error) &&
        file_read(options->key_path, LARGEST_PEM_FILE, &server->key, error))
        return true;
    error->kind = ERROR_INVALID;
    return false;
}

static bool start_daemon(struct http_server *server, const struct http_server_options *options,
                         struct error *error)
{
    bool tls = server->exchanges.tls;
    if (tls && !read_pem_files(server, options, error))
        return false;

    struct MHD_OptionItem tls_options[] = {
        {tls ? MHD_OPTION_HTTPS_MEM_CERT : MHD_OPTION_END, 0,
         (void *)buffer_string(&server->certificate)},
        {MHD_OPTION_HTTPS_MEM_KEY, 0, (void *)buffer_string(&server->key)},
        {MHD_OPTION_HTTPS_PRIORITIES, 0, (void *)"NORMAL:-VERS-TLS1.0:-VERS-TLS1.1"},
        {MHD_OPTION_END, 0, NULL},
    };
    /* The library's own log stays off: it quotes requests, which hold passwords. */
    unsigned flags = MHD_USE_EPOLL | MHD_USE_NO_LISTEN_SOCKET | MHD_ALLOW_SUSPEND_RESUME |
                     (tls ? MHD_USE_TLS : 0U);
    struct exchanges *all = &server->exchanges;
    /* clang-format off */
    server->daemon = MHD_start_daemon(flags, 0, NULL, NULL, exchange_on_progress, all,
        MHD_OPTION_CONNECTION_LIMIT, UINT_MAX, /* the listener has the limit */
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_NOTIFY_CONNECTION, exchange_on_connection, all,
        MHD_OPTION_URI_LOG_CALLBACK, exchange_on_request_line, all,
        MHD_OPTION_NOTIFY_COMPLETED, exchange_on_completed, all,
        MHD_OPTION_ARRAY, tls_options,
        MHD_OPTION_END);
    /* clang-format on */
    if (server->daemon != NULL)
        return true;
    if (tls)
        return FAIL(error, ERROR_INVALID, "%s and %s are not a PEM certificate and its key",
                    options->certificate_path, options->key_path);
    return FAIL(error, ERROR_UNAVAILABLE, "cannot start an HTTP server on port %u", options->port);
}

static bool start(struct http_server *server, const struct http_server_options *options,
                  struct error *error)
{
    if (!start_daemon(server, options, error))
        return false;
    struct http_listener_options listener = {.host = options->host,
                                             .port = options->port,
                                             .most_connections = options->most_connections,
                                             .accepted = on_accepted,
                                             .context = server};
    server->exchanges.listener = http_listener_open(server->exchanges.loop, &listener, error);
    if (server->exchanges.listener == NULL)
        MHD_stop_daemon(server->daemon);
    return server->exchanges.listener != NULL;
}

static void free_server(struct http_server *server)
{
    buffer_free(&server->certificate);
    buffer_free(&server->key);
    free(server);
}

struct http_server *http_server_open(uv_loop_t *loop, const struct http_server_options *options,
                                     struct error *error)
{
    struct http_server *server = NEW(struct http_server);
    server->exchanges = (struct exchanges){
        .loop = loop,
        .tls = options->certificate_path != NULL || options->key_path != NULL,
        .handler = options->handler,
        .context = options->context,
        .refuse = options->refuse ? options->refuse : http_respond,
        .resumed = on_resumed,
    };
    if (!start(server, options, error)) {
        free_server(server);
        return NULL;
    }

    int descriptor = MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    ENSURE(uv_poll_init(loop, &server->poll, descriptor) == 0);
    uv_idle_init(loop, &server->soon);
    uv_timer_init(loop, &server->later);
    server->poll.data = server->soon.data = server->later.data = server;
    server->open_handles = 3;
    uv_poll_start(&server->poll, UV_READABLE, on_readable);
    return server;
}

uint16_t http_server_port(const struct http_server *server)
{
    return http_listener_port(server->exchanges.listener);
}

static void on_closed(uv_handle_t *handle)
{
    struct http_server *server = handle->data;
    if (--server->open_handles == 0)
        free_server(server);
}

void http_server_close(struct http_server *server)
{
    if (server == NULL)
        return;
    http_listener_close(server->exchanges.listener);
    exchanges_close(&server->exchanges);

    /* Until all is written that the sockets take without waiting. */
    for (int runs = 0; runs < MOST_CLOSING_RUNS; runs++) {
        uv_idle_stop(&server->soon);
        run(server);
        if (!uv_is_active((uv_handle_t *)&server->soon))
            break;
    }

    uv_close((uv_handle_t *)&server->poll, on_closed);
    uv_close((uv_handle_t *)&server->soon, on_closed);
    uv_close((uv_handle_t *)&server->later, on_closed);
    MHD_stop_daemon(server->daemon);
}
