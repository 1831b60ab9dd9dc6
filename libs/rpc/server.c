#include "rpc/server.h"

#include "base/clock.h"
#include "base/collections.h"
#include "net/acceptor.h"
#include "rpc/channel.h"
#include "rpc/frame.h"
#include "rpc/transport.h"

enum {
    MOST_PEERS = 1024,
    MOST_STRANGERS = 256,
    MOST_REFUSALS = 256, /* of one stranger, who may never read them */
    MOST_CALLS = 16384,
    MOST_SPARES = 16,
    LINGER_TIME = 500,
};

struct peer {
    uint32_t number;
    struct rpc_server *server;
    struct channel *channel;
    int64_t greeted_at; /* where the connection's clock starts */
    bool trusted;
    uint32_t refusals;
    struct peer *prev, *next; /* among the strangers */
    UT_hash_handle hh;
};

/* A call and its memory. A few are kept for the next calls. */
struct exchange {
    struct rpc_call call;
    struct rpc_server *server;
    uint32_t number; /* the peer's for it */
    int64_t greeted_at;
    struct arena arena;
    struct exchange *prev, *next;
};

struct rpc_server {
    char *token;
    uint64_t epoch;
    struct rpc_server_handlers handlers;
    struct mailbox mailbox;
    nng_stream_listener *listener;
    struct operation accept;
    uv_timer_t accept_timer; /* after a failure, such as having no descriptor left */

    struct peer *peers;
    uint32_t last_peer;
    struct peer *strangers; /* the peers that are not trusted yet, oldest first */
    size_t stranger_count;
    size_t most_strangers;
    struct exchange *open;
    size_t open_count;
    struct exchange *spare;
    size_t spare_count;
    struct buffer encoded;
};

static struct exchange *open_exchange(struct rpc_server *server)
{
    struct exchange *exchange = server->spare;
    if (exchange != NULL) {
        DL_DELETE(server->spare, exchange);
        server->spare_count--;
    } else {
        exchange = NEW(struct exchange);
        exchange->server = server;
    }
    DL_APPEND(server->open, exchange);
    server->open_count++;
    return exchange;
}

static void exchange_free(struct exchange *exchange)
{
    arena_free(&exchange->arena);
    free(exchange);
}

static void send_encoded(struct exchange *exchange)
{
    struct rpc_server *server = exchange->server;
    struct peer *peer;
    HASH_FIND(hh, server->peers, &exchange->call.peer, sizeof(peer->number), peer);
    if (peer != NULL)
        channel_send(peer->channel, exchange->number, buffer_bytes(&server->encoded));

    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): it cannot follow utlist's links. */
    DL_DELETE(server->open, exchange);
    server->open_count--;
    if (server->spare_count == MOST_SPARES) {
        exchange_free(exchange);
        return;
    }
    arena_reset(&exchange->arena);
    DL_PREPEND(server->spare, exchange);
    server->spare_count++;
}

static struct frame_stamp stamp_of(const struct exchange *exchange)
{
    return (struct frame_stamp){exchange->server->epoch, clock_monotonic() - exchange->greeted_at};
}

void rpc_call_fail(struct rpc_call *call, const struct error *error)
{
    struct exchange *exchange = CONTAINER_OF(call, struct exchange, call);
    frame_encode_failure(error, stamp_of(exchange), &exchange->server->encoded);
    send_encoded(exchange);
}

void rpc_call_answer(struct rpc_call *call)
{
    struct exchange *exchange = CONTAINER_OF(call, struct exchange, call);
    struct rpc_server *server = exchange->server;
    struct error error;
    if (frame_encode_response(call->method, call->response, stamp_of(exchange), &server->encoded,
                              &error))
        send_encoded(exchange);
    else
        rpc_call_fail(call, &error);
}

static void peer_free(struct peer *peer)
{
    channel_close(peer->channel);
    free(peer);
}

static void unlist_stranger(struct peer *peer)
{
    DL_DELETE(peer->server->strangers, peer);
    peer->server->stranger_count--;
}

static void drop(struct peer *peer)
{
    struct rpc_server *server = peer->server;
    uint32_t number = peer->number;
    bool trusted = peer->trusted;
    if (!trusted)
        unlist_stranger(peer);
    HASH_DISCARD(server->peers, peer, peer_free);
    if (trusted && server->handlers.disconnected != NULL)
        server->handlers.disconnected(server->handlers.context, number);
}

static void on_broken(void *context, const char *cause)
{
    (void)cause;
    drop(context);
}

/* Whether the peer is trusted, perhaps thanks to the request that starts so. */
static bool vet(struct peer *peer, struct bytes start)
{
    if (!peer->trusted && frame_is_trusted(start, bytes_of(peer->server->token))) {
        peer->trusted = true;
        unlist_stranger(peer);
    }
    return peer->trusted;
}

static void on_partial(void *context, struct bytes start)
{
    if (!vet(context, start) && start.size >= FRAME_LARGEST)
        drop(context);
}

static void on_message(void *context, uint32_t number, struct bytes message)
{
    struct peer *peer = context;
    struct rpc_server *server = peer->server;
    if (!vet(peer, message) && ++peer->refusals > MOST_REFUSALS) {
        drop(peer);
        return;
    }

    struct exchange *exchange = open_exchange(server);
    struct rpc_call *call = &exchange->call;
    exchange->number = number;
    exchange->greeted_at = peer->greeted_at;
    *call = (struct rpc_call){.arena = &exchange->arena, .peer = peer->number};

    struct frame_request request;
    struct error error;
    bool valid =
        server->open_count <= MOST_CALLS
            ? frame_decode_request(arena_copy(call->arena, message), bytes_of(server->token),
                                   &request, call->arena, &error)
            : FAIL(&error, ERROR_UNAVAILABLE, "the stage-store has too many calls in hand");
    if (!valid) {
        rpc_call_fail(call, &error);
        return;
    }
    call->method = request.method;
    call->request = request.message;
    call->response = arena_allocate(
        call->arena, 1, protocol_size_of(rpc_method_describe(request.method)->response));
    call->deadline = peer->greeted_at +
                     MIN(MAX(request.deadline, 0), clock_monotonic() - peer->greeted_at + DAY);
    server->handlers.call(server->handlers.context, call);
}

static void accept_next(uv_timer_t *timer)
{
    struct rpc_server *server = CONTAINER_OF(timer, struct rpc_server, accept_timer);
    nng_stream_listener_accept(server->listener, server->accept.aio);
}

/* By now one of our services that took the last descriptor has sent its token, and is safe. */
static void make_room_and_accept(uv_timer_t *timer)
{
    struct rpc_server *server = CONTAINER_OF(timer, struct rpc_server, accept_timer);
    for (size_t left = server->stranger_count; left > 0; left--)
        drop(server->strangers);
    accept_next(timer);
}

static void add_peer(struct rpc_server *server, nng_stream *stream)
{
    struct peer *peer = NEW(struct peer);
    server->last_peer = server->last_peer % UINT32_MAX + 1;
    peer->number = server->last_peer;
    peer->server = server;
    peer->channel =
        channel_open(&server->mailbox, stream,
                     (struct channel_handlers){on_message, on_broken, peer, on_partial});
    HASH_ADD(hh, server->peers, number, sizeof(peer->number), peer);
    DL_APPEND(server->strangers, peer);
    server->stranger_count++;
    peer->greeted_at = clock_monotonic();
    channel_send(peer->channel, 0, BYTES(""));
}

static void on_accepted(struct operation *accept)
{
    struct rpc_server *server = CONTAINER_OF(accept, struct rpc_server, accept);
    int result = nng_aio_result(accept->aio);
    if (result != 0) {
        uv_timer_start(&server->accept_timer,
                       result == NNG_ENOFILES ? make_room_and_accept : accept_next,
                       TRANSPORT_RETRY_TIME, 0);
        return;
    }
    nng_stream *stream = nng_aio_get_output(accept->aio, 0);
    if (server->stranger_count == server->most_strangers)
        drop(server->strangers);
    if (HASH_COUNT(server->peers) - server->stranger_count < MOST_PEERS)
        add_peer(server, stream);
    else
        nng_stream_free(stream);
    accept_next(&server->accept_timer);
}

struct rpc_server *rpc_server_open(uv_loop_t *loop, const struct rpc_endpoint *endpoint,
                                   uint64_t epoch, struct rpc_server_handlers handlers,
                                   struct error *error)
{
    nng_stream_listener *listener = transport_listen(endpoint, error);
    if (listener == NULL)
        return NULL;
    struct rpc_server *server = NEW(struct rpc_server);
    server->token = endpoint->token ? string_copy(endpoint->token) : NULL;
    server->epoch = epoch;
    server->handlers = handlers;
    server->listener = listener;
    /* Most descriptors stay free for storage and for the services. */
    server->most_strangers = acceptor_afford(MOST_STRANGERS, 4);
    mailbox_init(&server->mailbox, loop);
    operation_init(&server->accept, &server->mailbox, on_accepted);
    uv_timer_init(loop, &server->accept_timer);
    accept_next(&server->accept_timer);
    return server;
}

static void on_closed(uv_handle_t *bell)
{
    struct rpc_server *server = CONTAINER_OF(bell, struct rpc_server, mailbox.bell);
    struct exchange *exchange, *following;
    DL_CONCAT(server->open, server->spare);
    DL_FOREACH_SAFE(server->open, exchange, following)
        exchange_free(exchange);
    buffer_free(&server->encoded);
    free(server->token);
    free(server);
}

static void on_timer_closed(uv_handle_t *timer)
{
    mailbox_close(&CONTAINER_OF(timer, struct rpc_server, accept_timer)->mailbox, on_closed);
}

void rpc_server_close(struct rpc_server *server)
{
    if (server == NULL)
        return;
    nng_stream_listener_close(server->listener);
    transport_abandon(&server->accept);
    nng_stream_listener_free(server->listener);

    int64_t deadline = clock_monotonic() + LINGER_TIME;
    for (struct peer *peer = server->peers; peer != NULL; peer = peer->hh.next)
        channel_flush(peer->channel, deadline);
    HASH_RELEASE(server->peers, peer_free);
    uv_close((uv_handle_t *)&server->accept_timer, on_timer_closed);
}
