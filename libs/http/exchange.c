/*
 * A request whose answer comes later is a suspended connection, which the library neither reads nor
 * closes; that is what keeps the request valid.
 */
#include "http/exchange.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/collections.h"
#include "http/callback_mark.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    /* Most clients read no answer until they have sent all, so this much is read and dropped. */
    LONGEST_REFUSED_BODY = 8 * HTTP_LONGEST_BODY,
    MOST_HEADERS = 100, /* each takes some of the connection's memory */

    /* Any connection may hold a small body or answer. The large ones share a bound. */
    SMALL = 8 * 1024,
    MOST_HELD = 32 * HTTP_LONGEST_BODY,
    HOLDING_GRACE = 2000, /* after which one gives way to a newer, at that bound */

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
    struct http_seat seat;
    struct arena arena;
    enum phase phase;
    const char *target_end;
    struct buffer body;
    size_t announced;                    /* of the body; 0 if it is chunked */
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

#define REFUSAL(code, text)                                                    \
    {                                                                          \
        .status = (code), .body = {(const uint8_t *)(text), sizeof(text) - 1 } \
    }

static const struct http_response line_too_long =
    REFUSAL(414, "The request line is longer than 48 KiB; send a long text by POST");
static const struct http_response head_too_long =
    REFUSAL(431, "The request line and headers are longer than 48 KiB");
static const struct http_response too_many_headers =
    REFUSAL(431, "The request has more than 100 headers and cookies");
static const struct http_response nul_in_target =
    REFUSAL(400, "The URL has a NUL, which only a parameter may have, as %00");
static const struct http_response unclear_length =
    REFUSAL(400, "The body must have one Content-Length, or else Transfer-Encoding: chunked");
static const struct http_response body_too_long =
    REFUSAL(413, "The request body is longer than 4 MiB");
static const struct http_response too_many_bodies =
    REFUSAL(503, "Too many large requests are in progress");
static const struct http_response is_callback = REFUSAL(
    403, "A login's callback may not reach a gateway, whatever sendium.callbacks.allow says");
static const struct http_response stopping = REFUSAL(503, "The server is stopping");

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

/* What it holds still counts, but can no longer be taken away. */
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
        http_seat_evict(holder->all->listener, &holder->seat);
    let_go(holder);
}

/* Whether the exchange may hold `size` bytes in all, once older holders have given way. */
static bool make_room(struct exchange *exchange, size_t size)
{
    struct exchanges *all = exchange->all;
    size_t most = MOST_HELD + (MAX(size, exchange->announced) <= MODEST ? KEPT_FOR_MODEST : 0);
    while (size > SMALL && all->held - exchange->held + size > most) {
        struct exchange *oldest = all->holders;
        if (oldest == NULL || oldest == exchange ||
            uv_now(all->loop) - oldest->seat.waiting_since < HOLDING_GRACE)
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
        http_seat_take(
            all->listener, &exchange->seat,
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd);
    } else if (exchange != NULL) {
        free_request(exchange);
        http_seat_leave(all->listener, &exchange->seat);
        free(exchange);
    }
}

void *exchange_on_request_line(void *context, const char *target, struct MHD_Connection *connection)
{
    struct exchanges *all = context;
    struct exchange *exchange =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    http_seat_wait(all->listener, &exchange->seat);
    exchange->request.query = BYTES("");
    exchange->target_end = NULL;
    if (target == NULL)
        return exchange;

    size_t size = strlen(target);
    char *mark = memchr(target, '?', size);
    exchange->target_end = target + size;
    if (size > HTTP_LONGEST_HEAD)
        exchange->refusal = &line_too_long;
    else if (memmem(target, mark ? (size_t)(mark - target) : size, "%00", 3) != NULL)
        exchange->refusal = &nul_in_target;
    else if (mark != NULL)
        exchange->request.query = arena_copy(&exchange->arena, bytes_of(mark + 1));

    /*
     * The target lies in the connection's own read buffer, where the library is about to parse the
     * query. It cannot be told not to, and some hundred parameters exhaust its memory so that the
     * client gets no answer. So it is left an empty one.
     */
    if (mark != NULL && mark[1] != '\0')
        mark[1] = '\0';
    return exchange;
}

/*
 * A head that all but fills the connection's memory leaves the library no room to write an answer,
 * and it hangs up. Without TLS the refusal can still go straight to the socket.
 */
static void refuse_directly(const struct exchange *exchange)
{
    const struct http_response *refusal = exchange->refusal;
    if (exchange->all->tls || refusal == NULL || (refusal->status != 414 && refusal->status != 431))
        return;
    char *answer = string_format("HTTP/1.1 %u %s\r\nConnection: close\r\nContent-Type: " HTTP_TEXT
                                 "\r\nContent-Length: %zu\r\n\r\n%.*s",
                                 refusal->status, http_status_title(refusal->status),
                                 refusal->body.size, BYTES_ARGUMENTS(refusal->body));
    (void)send(exchange->seat.socket, answer, strlen(answer), MSG_NOSIGNAL | MSG_DONTWAIT);
    free(answer);
}

void exchange_on_completed(void *context, struct MHD_Connection *connection, void **slot,
                           enum MHD_RequestTerminationCode reason)
{
    (void)context, (void)connection;
    struct exchange *exchange = *slot;
    if (exchange == NULL)
        return;
    if (reason == MHD_REQUEST_TERMINATED_WITH_ERROR && exchange->phase == PHASE_ANSWERED)
        refuse_directly(exchange);
    free_request(exchange);
    exchange->refusal = NULL;
    exchange->announced = exchange->received = 0;
    exchange->phase = PHASE_HEAD;
}

/* What a request's headers come to. */
struct survey {
    size_t count;
    size_t cookie_size; /* which the library keeps twice */
    size_t framings;    /* ways in which the body's length is given */
    bool unknown_coding;
    bool is_callback;
    struct bytes length;
};

static enum MHD_Result survey_header(void *context, enum MHD_ValueKind kind, const char *key,
                                     size_t key_size, const char *value, size_t value_size)
{
    struct survey *survey = context;
    struct bytes name = bytes_at(key, key_size), text = bytes_at(value, value_size);
    survey->count++;
    if (kind != MHD_HEADER_KIND)
        return MHD_YES;
    if (bytes_equal_ignoring_case(name, BYTES("Cookie"))) {
        survey->cookie_size += value_size;
    } else if (bytes_equal_ignoring_case(name, BYTES("Content-Length"))) {
        survey->framings += survey->length.data == NULL || !bytes_equal(survey->length, text);
        survey->length = text;
    } else if (bytes_equal_ignoring_case(name, BYTES("Transfer-Encoding"))) {
        survey->framings++;
        survey->unknown_coding |= !bytes_equal_ignoring_case(text, BYTES("chunked"));
    } else if (bytes_equal_ignoring_case(name, BYTES(HTTP_CALLBACK_MARK))) {
        survey->is_callback = true;
    }
    return MHD_YES;
}

/* NULL if it passes, and then the connection's memory has room for the answer's head. */
static const struct http_response *check_head(const struct exchange *exchange,
                                              const struct survey *survey, const char *version)
{
    size_t size =
        MHD_get_connection_info(exchange->connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE)
            ->header_size;
    if (size + survey->cookie_size > HTTP_LONGEST_HEAD)
        return &head_too_long;
    if (survey->count > MOST_HEADERS)
        return &too_many_headers;
    if (survey->is_callback)
        return &is_callback;
    /* The version follows the target in the read buffer, unless a NUL made the target seem short.
     */
    return version == exchange->target_end + 1 ? NULL : &nul_in_target;
}

/* A refusal here costs the connection, so it waits for the body's end if that is known and near. */
static void take_head(struct exchange *exchange, const char *version)
{
    struct http_request *request = &exchange->request;
    struct survey survey = {0};
    (void)MHD_get_connection_values_n(exchange->connection, MHD_HEADER_KIND | MHD_COOKIE_KIND,
                                      survey_header, &survey);
    exchange->phase = PHASE_BODY;
    if (exchange->refusal == NULL)
        exchange->refusal = check_head(exchange, &survey, version);

    int64_t length = 0;
    if (survey.length.data != NULL && !bytes_to_integer(survey.length, &length))
        length = INT64_MAX;
    exchange->announced = (size_t)length;
    if (survey.framings > 1 || survey.unknown_coding) {
        exchange->refusal = &unclear_length;
        exchange->all->refuse(request, exchange->refusal);
    } else if (length > HTTP_LONGEST_BODY) {
        exchange->refusal = &body_too_long;
        if (length > LONGEST_REFUSED_BODY || http_request_header(request, "Expect").data != NULL)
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
    http_seat_serve(all->listener, &exchange->seat);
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
    http_seat_wait(exchange->all->listener, &exchange->seat);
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
    if (exchange->seat.evicted)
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
