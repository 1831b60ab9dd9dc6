/*
 * Whatever changes a connection wakes it, and `on_wake` then does all that follows from the change
 * once per turn of the loop: it writes, pauses or resumes reading, sets the timer, and closes.
 */
#include "smpp-socket/connection.h"

#include "base/clock.h"
#include "base/memory.h"
#include "smpp-socket/dial.h"
#include "smpp-socket/proxy.h"
#include "smpp-socket/tls_session.h"

enum {
    /* A read that fills the input doubles it, so a quiet connection costs little. */
    FIRST_READ_SIZE = 1024,
    LARGEST_READ_SIZE = 64 * 1024,
    /* Requests stop well before reading does, so that two such peers cannot block each other. */
    UNSENT_STOPS_REQUESTS = 512 * 1024,
    UNSENT_STOPS_READING = 2 * 1024 * 1024,
};

#define LINGER SECOND

struct smpp_connection {
    struct smpp_link link;
    const struct smpp_handlers *handlers; /* NULL unless accepted */
    void *context;
    struct dial *dial; /* until there is a socket */
    uv_tcp_t *socket;
    struct tls_session *tls;
    char peer[INET6_ADDRSTRLEN];
    bool expects_proxy;
    struct buffer proxy_header; /* as much as has come */

    uv_idle_t waker;
    uv_timer_t timer;
    int64_t timer_due;
    int64_t give_up_at; /* on connecting, or on the last output */
    int open_handles;
    bool connecting;
    bool reading;
    bool lingering;
    bool broken; /* nothing more can be written */

    uv_write_t write;
    int64_t write_began_at;
    struct buffer writing;   /* what the socket did not take at once */
    struct buffer records;   /* TLS output */
    struct buffer decrypted; /* TLS input */
    struct buffer input;     /* only its room is used */
    size_t read_size;
    uint64_t received; /* bytes, in all */
};

static void on_wake(uv_idle_t *waker);

static int64_t now_of(const struct smpp_connection *connection)
{
    return (int64_t)uv_now(connection->timer.loop);
}

bool smpp_connection_has_ended(const struct smpp_connection *connection)
{
    return connection->link.phase == SMPP_LINK_ENDED;
}

static size_t unsent_bytes(const struct smpp_connection *connection)
{
    return connection->link.output.size + connection->writing.size;
}

static void wake(struct smpp_connection *connection)
{
    if (!uv_is_closing((uv_handle_t *)&connection->waker))
        uv_idle_start(&connection->waker, on_wake);
}

static void end(struct smpp_connection *connection, const struct error *reason)
{
    smpp_link_end(&connection->link, reason);
    wake(connection);
}

static void end_by_socket(struct smpp_connection *connection, int status)
{
    struct error reason;
    if (status == UV_EOF) {
        bool unbinding = connection->link.phase >= SMPP_LINK_UNBIND_SENT;
        error_set(&reason, unbinding ? ERROR_NONE : ERROR_UNAVAILABLE,
                  "the peer closed the connection");
    } else {
        error_set(&reason, ERROR_UNAVAILABLE, "the connection broke: %s", uv_strerror(status));
        connection->broken = true;
    }
    end(connection, &reason);
}

static void announce_ready(struct smpp_connection *connection)
{
    if (!connection->connecting && connection->handlers->ready)
        connection->handlers->ready(connection->context);
    wake(connection);
}

static void announce_connected(struct smpp_connection *connection)
{
    if (!connection->connecting || smpp_connection_has_ended(connection))
        return;
    connection->connecting = false;
    connection->link.heard_at = now_of(connection);
    if (connection->handlers->connected)
        connection->handlers->connected(connection->context);
}

static void receive(struct smpp_connection *connection, struct bytes input)
{
    struct error error;
    bool healthy = true;
    if (connection->tls != NULL) {
        buffer_clear(&connection->decrypted);
        healthy = tls_session_receive(connection->tls, input, &connection->decrypted, &error);
        input = buffer_bytes(&connection->decrypted);
    }
    if (connection->tls == NULL || tls_session_is_established(connection->tls))
        announce_connected(connection);
    smpp_link_receive(&connection->link, input, now_of(connection));
    if (!healthy)
        end(connection, &error);
    announce_ready(connection);
}

static void receive_proxy_header(struct smpp_connection *connection, struct bytes input)
{
    buffer_append(&connection->proxy_header, input);
    struct bytes stream = buffer_bytes(&connection->proxy_header);
    struct proxy_header header;
    struct error error;
    if (!proxy_header_parse(stream, &header, &error)) {
        end(connection, &error);
    } else if (header.size > 0) {
        connection->expects_proxy = false;
        if (header.source[0] != '\0')
            memcpy(connection->peer, header.source, sizeof(connection->peer));
        receive(connection, bytes_skip(stream, header.size));
        buffer_free(&connection->proxy_header);
    }
}

static void lend_input(uv_handle_t *socket, size_t suggested, uv_buf_t *space)
{
    (void)suggested;
    struct smpp_connection *connection = socket->data;
    space->base = (char *)buffer_reserve(&connection->input, connection->read_size);
    space->len = connection->read_size;
}

static void regulate_reading(struct smpp_connection *connection);

static void on_read(uv_stream_t *socket, ssize_t size, const uv_buf_t *space)
{
    struct smpp_connection *connection = socket->data;
    if (size < 0)
        end_by_socket(connection, (int)size);
    if (size <= 0 || smpp_connection_has_ended(connection))
        return;
    struct bytes input = bytes_at(space->base, (size_t)size);
    (connection->expects_proxy ? receive_proxy_header : receive)(connection, input);
    if (input.size == connection->read_size)
        connection->read_size = MIN(2 * input.size, LARGEST_READ_SIZE);

    connection->received += input.size;
    uint32_t most = connection->link.settings.most_received;
    if (most > 0 && connection->received > most) {
        struct error reason;
        error_set(&reason, ERROR_INVALID, "the peer sent more than %u bytes", most);
        end(connection, &reason);
    }
    regulate_reading(connection); /* now, as libuv would read many times more in this turn */
}

static void regulate_reading(struct smpp_connection *connection)
{
    bool wanted = !smpp_connection_has_ended(connection) &&
                  unsent_bytes(connection) < UNSENT_STOPS_READING &&
                  !smpp_link_is_behind(&connection->link);
    if (wanted == connection->reading)
        return;
    connection->reading = wanted;
    uv_stream_t *socket = (uv_stream_t *)connection->socket;
    int status = wanted ? uv_read_start(socket, lend_input, on_read) : uv_read_stop(socket);
    if (status != 0)
        end_by_socket(connection, status);
}

static void on_written(uv_write_t *write, int status)
{
    struct smpp_connection *connection = CONTAINER_OF(write, struct smpp_connection, write);
    buffer_clear(&connection->writing);
    if (status != 0)
        end_by_socket(connection, status);
    else if (!smpp_connection_has_ended(connection))
        announce_ready(connection);
    wake(connection);
}

static void flush(struct smpp_connection *connection)
{
    struct buffer *due = &connection->link.output;
    if (connection->tls != NULL) {
        tls_session_send(connection->tls, due, smpp_connection_has_ended(connection),
                         &connection->records);
        due = &connection->records;
    }
    if (due->size == 0)
        return;

    uv_stream_t *socket = (uv_stream_t *)connection->socket;
    uv_buf_t rest = {.base = (char *)due->data, .len = due->size};
    int status = uv_try_write(socket, &rest, 1);
    if (status > 0) {
        rest.base += status;
        rest.len -= (size_t)status;
    }
    if (rest.len > 0 && (status >= 0 || status == UV_EAGAIN)) {
        struct buffer spare = connection->writing;
        connection->writing = *due;
        *due = spare;
        connection->write_began_at = now_of(connection);
        status = uv_write(&connection->write, socket, &rest, 1, on_written);
    }
    buffer_clear(due);
    if (status < 0)
        end_by_socket(connection, status);
}

static void on_handle_closed(uv_handle_t *handle)
{
    struct smpp_connection *connection = handle->data;
    if (handle->type == UV_TCP)
        free(handle);
    if (--connection->open_handles > 0)
        return;
    smpp_link_free(&connection->link);
    if (connection->handlers != NULL)
        connection->handlers->closed(connection->context, &connection->link.reason);
    tls_session_free(connection->tls);
    buffer_free(&connection->proxy_header);
    buffer_free(&connection->writing);
    buffer_free(&connection->records);
    buffer_free(&connection->decrypted);
    buffer_free(&connection->input);
    free(connection);
}

static void tear_down(struct smpp_connection *connection)
{
    if (connection->dial != NULL)
        dial_cancel(connection->dial);
    void *handles[] = {connection->socket, &connection->waker, &connection->timer};
    for (size_t i = 0; i < COUNT_OF(handles); i++) {
        if (handles[i] != NULL) {
            connection->open_handles++;
            uv_close(handles[i], on_handle_closed);
        }
    }
}

static int64_t write_deadline(const struct smpp_connection *connection)
{
    int64_t timeout = connection->link.settings.write_timeout;
    return timeout > 0 && connection->writing.size > 0 ? connection->write_began_at + timeout
                                                       : NEVER;
}

static void on_deadline(uv_timer_t *timer)
{
    struct smpp_connection *connection = timer->data;
    int64_t now = now_of(connection);
    connection->timer_due = NEVER;
    if (connection->connecting || connection->lingering) {
        if (connection->give_up_at <= now) {
            connection->broken = true;
            end(connection, &(struct error){ERROR_TIMEOUT, "cannot connect: no answer in time"});
        }
    } else if (write_deadline(connection) <= now) {
        connection->broken = true;
        end(connection, &(struct error){ERROR_TIMEOUT, "the peer does not read what we send"});
    } else if (smpp_link_deadline(&connection->link) <= now) {
        smpp_link_tick(&connection->link, now);
        announce_ready(connection);
    }
    wake(connection);
}

/* One more turn of the loop reads what is waiting, so that our own delay expires nothing. */
static void on_timer(uv_timer_t *timer)
{
    uv_timer_start(timer, on_deadline, 1, 0);
}

/* The timer is only ever brought forward: ringing early is cheaper than moving it for each PDU. */
static void set_timer(struct smpp_connection *connection)
{
    int64_t due = connection->connecting || connection->lingering
                      ? connection->give_up_at
                      : MIN(smpp_link_deadline(&connection->link), write_deadline(connection));
    if (due >= connection->timer_due)
        return;
    connection->timer_due = due;
    uv_timer_start(&connection->timer, on_timer, (uint64_t)MAX(due - now_of(connection), 0), 0);
}

static void on_wake(uv_idle_t *waker)
{
    struct smpp_connection *connection = waker->data;
    uv_idle_stop(waker);
    bool was_backed_up = unsent_bytes(connection) >= UNSENT_STOPS_REQUESTS;
    if (connection->socket != NULL && !connection->broken) {
        if (connection->writing.size == 0)
            flush(connection);
        regulate_reading(connection);
    }
    if (smpp_connection_has_ended(connection)) {
        if (connection->broken || connection->writing.size == 0) {
            tear_down(connection);
            return;
        }
        if (!connection->lingering)
            connection->give_up_at = now_of(connection) + LINGER;
        connection->lingering = true;
    } else if (was_backed_up && unsent_bytes(connection) < UNSENT_STOPS_REQUESTS) {
        announce_ready(connection);
    }
    set_timer(connection);
}

static struct smpp_connection *create(uv_loop_t *loop)
{
    struct smpp_connection *connection = NEW(struct smpp_connection);
    uv_idle_init(loop, &connection->waker);
    uv_timer_init(loop, &connection->timer);
    connection->waker.data = connection->timer.data = connection;
    connection->timer_due = NEVER;
    connection->read_size = FIRST_READ_SIZE;
    wake(connection);
    return connection;
}

static void attach(struct smpp_connection *connection, uv_tcp_t *socket)
{
    connection->socket = socket;
    socket->data = connection;
    uv_tcp_nodelay(socket, true);

    struct sockaddr_in6 address = {0};
    int size = sizeof(address);
    if (uv_tcp_getpeername(socket, (struct sockaddr *)&address, &size) != 0)
        return;
    /* A listener on "::" sees an IPv4 peer as ::ffff:a.b.c.d, which no IPv4 rule would match. */
    if (address.sin6_family == AF_INET6 && IN6_IS_ADDR_V4MAPPED(&address.sin6_addr))
        uv_inet_ntop(AF_INET, address.sin6_addr.s6_addr + 12, connection->peer, INET6_ADDRSTRLEN);
    else
        uv_ip_name((struct sockaddr *)&address, connection->peer, INET6_ADDRSTRLEN);
}

static void on_dialed(void *context, uv_tcp_t *socket, const struct error *error)
{
    struct smpp_connection *connection = context;
    connection->dial = NULL;
    if (socket == NULL) {
        end(connection, error);
        return;
    }
    attach(connection, socket);
    receive(connection, BYTES(""));
}

struct smpp_connection *smpp_connect(uv_loop_t *loop, const struct smpp_target *target,
                                     const struct smpp_link_settings *settings,
                                     const struct smpp_handlers *handlers, void *context)
{
    struct smpp_connection *connection = create(loop);
    smpp_connection_accept(connection, settings, handlers, context);
    connection->connecting = true;
    connection->give_up_at = now_of(connection) + target->connect_timeout;
    if (target->tls != NULL)
        connection->tls = tls_session_new(target->tls, target->host);
    struct error error;
    connection->dial = dial_start(loop, target->host, target->port, target->local_host, on_dialed,
                                  connection, &error);
    if (connection->dial == NULL)
        end(connection, &error);
    return connection;
}

void smpp_connection_offer(uv_tcp_t *socket, smpp_offer_handler *offer, void *context)
{
    struct smpp_connection *connection = create(socket->loop);
    attach(connection, socket);
    offer(context, connection);
    if (connection->handlers == NULL)
        end(connection, NULL);
}

void smpp_connection_secure(struct smpp_connection *connection, struct smpp_tls *tls)
{
    connection->tls = tls_session_new(tls, NULL);
}

void smpp_connection_expect_proxy(struct smpp_connection *connection)
{
    connection->expects_proxy = true;
}

void smpp_connection_accept(struct smpp_connection *connection,
                            const struct smpp_link_settings *settings,
                            const struct smpp_handlers *handlers, void *context)
{
    connection->handlers = handlers;
    connection->context = context;
    smpp_link_init(&connection->link, settings, &handlers->link, context, now_of(connection));
}

void smpp_connection_configure(struct smpp_connection *connection,
                               const struct smpp_link_settings *settings)
{
    connection->link.settings = *settings;
    wake(connection);
}

const char *smpp_connection_peer(const struct smpp_connection *connection)
{
    return connection->peer;
}

uint32_t smpp_connection_room(const struct smpp_connection *connection)
{
    if (connection->connecting || unsent_bytes(connection) >= UNSENT_STOPS_REQUESTS)
        return 0;
    return smpp_link_room(&connection->link);
}

void smpp_connection_request(struct smpp_connection *connection, const struct smpp_pdu *request,
                             void *tag)
{
    smpp_link_request(&connection->link, request, tag, now_of(connection));
    wake(connection);
}

void smpp_connection_overlook(struct smpp_connection *connection, smpp_request_filter *chosen,
                              void *context)
{
    smpp_link_overlook(&connection->link, chosen, context);
}

void smpp_connection_respond(struct smpp_connection *connection, const struct smpp_pdu *response)
{
    smpp_link_respond(&connection->link, response);
    wake(connection);
}

void smpp_connection_unbind(struct smpp_connection *connection, int64_t timeout)
{
    if (connection->connecting)
        smpp_link_end(&connection->link, NULL);
    smpp_link_unbind(&connection->link, now_of(connection) + timeout);
    wake(connection);
}

void smpp_connection_close(struct smpp_connection *connection)
{
    end(connection, NULL);
}
