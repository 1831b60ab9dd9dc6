/*
 * A request whose answer comes later is a suspended connection, which the library neither reads nor
 * closes; that is what keeps the request valid.
 */
#include "http/exchange.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/collections.h"

#include <gnutls/gnutls.h>
#include <inttypes.h>
#include <stdio.h>

enum {
    /* Most clients read no answer until they have sent all, so this much is read and dropped. */
    LONGEST_REFUSED_BODY = 8 * HTTP_LONGEST_BODY,

    /* Any connection may hold a small body or answer. The large ones share a bound. */
    SMALL = 8 * 1024,
    MOST_HELD = 32 * HTTP_LONGEST_BODY,
    HOLDING_GRACE = 2000, /* at that bound, one that is this old gives way to a newer */

    /* Any one message fits a modest body. Larger ones cannot take the last room from those. */
    MODEST = 256 * 1024,
    KEPT_FOR_MODEST = 16 * 1024 * 1024,
};

enum phase {
    PHASE_HEAD,
    PHASE_BODY,
    PHASE_HANDLING,
    PHASE_SUSPENDED,
    PHASE_ANSWERED,
};

/* A connection and its current request. */
struct exchange {
    struct http_request request;
    struct exchanges *all;
    struct MHD_Connection *connection;
    struct http_socket socket;
    struct arena arena;
    enum phase phase;
    struct head head;
    struct buffer body;
    size_t received;                     /* of the body, kept or not */
    const struct http_response *refusal; /* set once a limit is passed */
    struct MHD_Response *response;       /* given, and not yet passed to the library */
    size_t response_size;
    unsigned status;
    struct exchange *prev, *next;    /* among the suspended */
    struct exchange *ahead, *behind; /* among those that wait for their turn */

    size_t held;
    struct exchange *older, *newer; /* among the holders; `older` is NULL otherwise */
};

static const struct http_response body_too_long =
    HTTP_REFUSAL(413, "The request body is longer than 4 MiB");
static const struct http_response too_many_bodies =
    HTTP_REFUSAL(503, "Too many large requests are in progress");
static const struct http_response stopping = HTTP_REFUSAL(503, "The server is stopping");

static void add_header(struct MHD_Response *response, const char *name, const char *value)
{
    /* It fails only without memory, or for a line break, which no caller may pass on. */
    ENSURE(MHD_add_response_header(response, name, value) == MHD_YES);
}

/* In whole seconds, rounded up so that a client that obeys it is not too early. */
static void add_retry_after(struct MHD_Response *response, int64_t wait)
{
    char seconds[24];
    (void)snprintf(seconds, sizeof(seconds), "%" PRId64, (MAX(wait, 1) + SECOND - 1) / SECOND);
    add_header(response, "Retry-After", seconds);
}

void http_respond(struct http_request *request, const struct http_response *response)
{
    struct exchange *exchange = CONTAINER_OF(request, struct exchange, request);
    struct exchanges *all = exchange->all;
    ENSURE(exchange->phase != PHASE_ANSWERED);

    exchange->status = response->status;
    exchange->response_size = response->body.size;
    exchange->response = MHD_create_response_from_buffer(
        response->body.size, (void *)response->body.data, MHD_RESPMEM_MUST_COPY);
    if (exchange->response == NULL)
        memory_exhausted();
    add_header(exchange->response, "Content-Type",
               response->content_type ? response->content_type : HTTP_TEXT);
    for (size_t i = 0; i < HTTP_MOST_RESPONSE_HEADERS; i++) {
        if (response->headers[i].name != NULL)
            add_header(exchange->response, response->headers[i].name, response->headers[i].value);
    }
    if (response->status == 429 || response->status == 503)
        add_retry_after(exchange->response, response->wait);
    if (all->closing)
        add_header(exchange->response, "Connection", "close");

    if (exchange->phase == PHASE_SUSPENDED) {
        DL_DELETE(all->suspended, exchange);
        MHD_resume_connection(exchange->connection);
        all->resumed(all);
    }
    exchange->phase = PHASE_ANSWERED;
}

void http_respond_text(struct http_request *request, unsigned status, const char *text)
{
    http_respond(request, &(struct http_response){.status = status, .body = bytes_of(text)});
}

const char *http_status_title(unsigned status)
{
    return MHD_get_reason_phrase_for(status);
}

struct bytes http_request_header(const struct http_request *request, const char *name)
{
    const struct exchange *exchange = CONTAINER_OF(request, struct exchange, request);
    const char *value = NULL;
    size_t size = 0;
    (void)MHD_lookup_connection_value_n(exchange->connection, MHD_HEADER_KIND, name, strlen(name),
                                        &value, &size);
    return bytes_at(value, size);
}

/* Its memory still counts against the bound, but it can no longer be displaced. */
static void leave_holders(struct exchange *exchange)
{
    if (exchange->older == NULL)
        return;
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it cannot follow utlist's links. */
    DL_DELETE2(exchange->all->holders, exchange, older, newer);
    exchange->older = NULL;
}

static void let_go(struct exchange *exchange)
{
    leave_holders(exchange);
    exchange->all->held -= exchange->held;
    exchange->held = 0;
    buffer_free(&exchange->body);
}

static void displace(struct exchange *holder)
{
    if (holder->phase == PHASE_BODY)
        holder->refusal = &too_many_bodies;
    else
        http_socket_evict(holder->all->listener, &holder->socket);
    let_go(holder);
}

/* Whether the exchange may hold `size` bytes in all, once older holders have given way. */
static bool make_room(struct exchange *exchange, size_t size)
{
    struct exchanges *all = exchange->all;
    size_t most = MOST_HELD + (MAX(size, exchange->head.body_size) <= MODEST ? KEPT_FOR_MODEST : 0);
    while (size > SMALL && all->held - exchange->held + size > most) {
        struct exchange *oldest = all->holders;
        if (oldest == NULL || oldest == exchange ||
            uv_now(all->loop) - oldest->socket.waiting_since < HOLDING_GRACE)
            return false;
        displace(oldest);
    }
    return true;
}

static void hold(struct exchange *exchange, size_t size)
{
    if (size <= SMALL)
        return;
    if (exchange->older == NULL)
        DL_APPEND2(exchange->all->holders, exchange, older, newer);
    exchange->all->held += size - exchange->held;
    exchange->held = size;
}

/* The arena goes too, or every idle connection would keep what its largest request needed. */
static void free_request(struct exchange *exchange)
{
    if (exchange->response != NULL)
        MHD_destroy_response(exchange->response);
    exchange->response = NULL;
    let_go(exchange);
    arena_free(&exchange->arena);
}

void exchange_on_connection(void *context, struct MHD_Connection *connection, void **slot,
                            enum MHD_ConnectionNotificationCode event)
{
    struct exchanges *all = context;
    struct exchange *exchange = *slot;
    if (event == MHD_CONNECTION_NOTIFY_STARTED) {
        *slot = exchange = NEW(struct exchange);
        exchange->all = all;
        exchange->connection = connection;
        exchange->request.arena = &exchange->arena;
        exchange->request.peer =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS)->client_addr;
        http_socket_add(
            all->listener, &exchange->socket,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    } else if (exchange != NULL) {
        free_request(exchange);
        http_socket_remove(all->listener, &exchange->socket);
        free(exchange);
    }
}

/* For a head that leaves the library no memory to answer with. The connection must then close. */
static void refuse_directly(const struct exchange *exchange, const struct http_response *refusal)
{
    char *answer = string_format("HTTP/1.1 %u %s\r\nConnection: close\r\nContent-Type: " HTTP_TEXT
                                 "\r\nContent-Length: %zu\r\n\r\n%.*s",
                                 refusal->status, http_status_title(refusal->status),
                                 refusal->body.size, BYTES_ARGUMENTS(refusal->body));
    if (exchange->all->tls)
        (void)gnutls_record_send(
            MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_GNUTLS_SESSION)
                ->tls_session,
            answer, strlen(answer));
    else
        (void)send(exchange->socket.descriptor, answer, strlen(answer),
                   MSG_NOSIGNAL | MSG_DONTWAIT);
    free(answer);
}

void *exchange_on_request_line(void *context, const char *target, struct MHD_Connection *connection)
{
    struct exchanges *all = context;
    struct exchange *exchange =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    http_socket_wait(all->listener, &exchange->socket);
    exchange->request.query = BYTES("");
    if (target == NULL || exchange->socket.evicted)
        return exchange;

    struct bytes query = head_check_target(&exchange->head, target);
    if (exchange->head.is_fatal) {
        refuse_directly(exchange, exchange->head.refusal);
        http_socket_evict(all->listener, &exchange->socket);
    } else if (query.size > 0) {
        exchange->request.query = arena_copy(&exchange->arena, query);
    }
    return exchange;
}

void exchange_on_completed(void *context, struct MHD_Connection *connection, void **slot,
                           enum MHD_RequestTerminationCode reason)
{
    (void)context, (void)connection;
    struct exchange *exchange = *slot;
    if (exchange == NULL)
        return;
    /* After headers that all but fill the connection's memory, the library hangs up instead. */
    if (reason == MHD_REQUEST_TERMINATED_WITH_ERROR && exchange->phase == PHASE_ANSWERED &&
        exchange->refusal != NULL && exchange->refusal->status == 431)
        refuse_directly(exchange, exchange->refusal);
    free_request(exchange);
    exchange->head = (struct head){0};
    exchange->refusal = NULL;
    exchange->received = 0;
    exchange->phase = PHASE_HEAD;
}

/* A refusal here costs the connection, so it waits for the body's end if that is known and near. */
static void take_head(struct exchange *exchange, const char *version)
{
    struct http_request *request = &exchange->request;
    struct head *head = &exchange->head;
    exchange->phase = PHASE_BODY;
    head_check_headers(head, exchange->connection, version);
    exchange->refusal = head->refusal;
    if (head->is_fatal) {
        exchange->all->refuse(request, exchange->refusal);
    } else if (head->body_size > HTTP_LONGEST_BODY) {
        exchange->refusal = &body_too_long;
        if (head->body_size > LONGEST_REFUSED_BODY ||
            http_request_header(request, "Expect").data != NULL)
            exchange->all->refuse(request, exchange->refusal);
    }
}

/* False if the client should be cut off. */
static bool take_body(struct exchange *exchange, struct bytes piece)
{
    exchange->received += piece.size;
    if (exchange->received > HTTP_LONGEST_BODY)
        exchange->refusal = &body_too_long;
    else if (exchange->refusal == NULL && !make_room(exchange, exchange->received))
        exchange->refusal = &too_many_bodies;

    if (exchange->refusal != NULL) {
        let_go(exchange);
        return exchange->received <= LONGEST_REFUSED_BODY;
    }
    buffer_append(&exchange->body, piece);
    hold(exchange, exchange->received);
    return true;
}

/* The handler's work grows with the body, and the loop serves nobody else meanwhile. */
static void await_turn(struct exchange *exchange)
{
    struct exchanges *all = exchange->all;
    struct exchange **line = exchange->received <= MODEST ? &all->modest_line : &all->large_line;
    DL_APPEND2(*line, exchange, ahead, behind);
    all->resumed(all);
}

static void serve_line(struct exchanges *all, struct exchange **line)
{
    for (size_t served = 0; *line != NULL && served < MODEST;) {
        struct exchange *exchange = *line;
        DL_DELETE2(*line, exchange, ahead, behind);
        served += exchange->received;
        all->handler(all->context, &exchange->request);
    }
}

bool exchanges_take_turn(struct exchanges *all)
{
    serve_line(all, &all->modest_line);
    serve_line(all, &all->large_line);
    return all->modest_line != NULL || all->large_line != NULL;
}

static void handle(struct exchange *exchange)
{
    struct exchanges *all = exchange->all;
    exchange->phase = PHASE_HANDLING;
    exchange->request.body = buffer_bytes(&exchange->body);
    leave_holders(exchange);
    http_socket_serve(all->listener, &exchange->socket);
    if (exchange->refusal != NULL)
        all->refuse(&exchange->request, exchange->refusal);
    else if (all->closing)
        all->refuse(&exchange->request, &stopping);
    else if (exchange->received > SMALL)
        await_turn(exchange);
    else
        all->handler(all->context, &exchange->request);

    if (exchange->phase == PHASE_HANDLING) {
        exchange->phase = PHASE_SUSPENDED;
        DL_APPEND(all->suspended, exchange);
        MHD_suspend_connection(exchange->connection);
    }
}

static enum MHD_Result queue_answer(struct exchange *exchange)
{
    enum MHD_Result queued =
        MHD_queue_response(exchange->connection, exchange->status, exchange->response);
    free_request(exchange);
    http_socket_wait(exchange->all->listener, &exchange->socket);
    (void)make_room(exchange, exchange->response_size); /* it is too late to refuse */
    hold(exchange, exchange->response_size);
    return queued;
}

enum MHD_Result exchange_on_progress(void *context, struct MHD_Connection *connection,
                                     const char *path, const char *method, const char *version,
                                     const char *piece, size_t *piece_size, void **slot)
{
    (void)connection;
    struct exchanges *all = context;
    all->runs_without_news = 0;
    struct exchange *exchange = *slot;
    if (exchange->socket.evicted)
        return MHD_NO; /* it could not be answered */
    if (exchange->phase == PHASE_HEAD) {
        exchange->request.method = method;
        exchange->request.path = path;
        take_head(exchange, version);
    } else if (*piece_size > 0) {
        if (!take_body(exchange, bytes_at(piece, *piece_size)))
            return MHD_NO;
        *piece_size = 0;
    } else if (exchange->phase == PHASE_BODY) {
        handle(exchange);
    }
    return exchange->response == NULL ? MHD_YES : queue_answer(exchange);
}

void exchanges_close(struct exchanges *all)
{
    all->closing = true;
    all->modest_line = all->large_line = NULL;
    while (all->suspended != NULL)
        all->refuse(&all->suspended->request, &stopping);
}
