#include "rpc/client.h"

#include "base/clock.h"
#include "base/collections.h"
#include "rpc/channel.h"
#include "rpc/frame.h"
#include "rpc/peer_clock.h"
#include "rpc/transport.h"

#define DIAL_TIMEOUT (5 * SECOND)

/* If a call times out on a connection that was silent this long, the server is taken for dead. */
#define LONGEST_SILENCE (20 * SECOND)

struct rpc_pending {
    struct rpc_client *client;
    uint32_t number;
    enum rpc_method method;
    int64_t made_at; /* these three are on the monotonic clock */
    int64_t deadline;
    int64_t times_out_at;
    rpc_reply_handler *handler;
    void *context;
    struct buffer unsent;  /* the request, while it waits for a connection */
    struct error *failure; /* known already, and reported from the timer */
    UT_hash_handle hh;
};

struct rpc_client {
    char *url;
    char *token;
    bool impatient; /* calls fail with the first attempt to connect */
    bool closed;
    struct mailbox mailbox;

    nng_stream_dialer *dialer;
    struct operation dial;
    bool dialing;
    uv_timer_t dial_timer; /* until the next attempt, or the end of this one */
    const char *last_trouble;
    struct channel *channel;
    bool connected; /* the server has greeted us on it */
    bool denied;    /* its latest reply refused our token */
    int64_t heard_at;
    struct peer_clock clock;

    struct rpc_pending *out;
    uint32_t last_number;
    uv_timer_t timer; /* for the earliest deadline */
    struct buffer encoded;
    struct arena arena; /* of the reply being handled */
};

static void pending_free(struct rpc_pending *pending)
{
    buffer_free(&pending->unsent);
    free(pending->failure);
    free(pending);
}

static void deliver(struct rpc_pending *pending, const struct rpc_reply *reply)
{
    HASH_DEL(pending->client->out, pending);
    pending->handler(pending->context, reply);
    pending_free(pending);
}

static void on_deadline(uv_timer_t *timer);

static void watch_deadline(struct rpc_client *client, int64_t remaining)
{
    uint64_t wait = (uint64_t)MAX(remaining, 0);
    if (!uv_is_active((uv_handle_t *)&client->timer) || wait < uv_timer_get_due_in(&client->timer))
        uv_timer_start(&client->timer, on_deadline, wait, 0);
}

/* The handler runs from the timer, where it is free to make and cancel other calls. */
static void fail_soon(struct rpc_pending *pending, const struct error *error)
{
    if (pending->failure != NULL)
        return;
    pending->failure = NEW(struct error);
    *pending->failure = *error;
    buffer_free(&pending->unsent);
    watch_deadline(pending->client, 0);
}

static void fail_unreached(struct rpc_pending *pending)
{
    struct error error;
    error_set(&error, ERROR_UNAVAILABLE, "cannot reach the stage-store at %s: %s",
              pending->client->url, pending->client->last_trouble);
    fail_soon(pending, &error);
}

/* The connection */

static void on_dial_timer(uv_timer_t *timer);

static void on_broken(void *context, const char *cause)
{
    struct rpc_client *client = context;
    if (client->channel != NULL)
        channel_close(client->channel);
    client->channel = NULL;
    client->connected = false;
    client->last_trouble = cause;
    uv_timer_start(&client->dial_timer, on_dial_timer, TRANSPORT_RETRY_TIME, 0);

    struct error error;
    error_set(&error, ERROR_UNAVAILABLE, "the connection to the stage-store broke: %s", cause);
    for (struct rpc_pending *pending = client->out; pending != NULL; pending = pending->hh.next) {
        if (pending->unsent.size == 0)
            fail_soon(pending, &error);
        else if (client->impatient)
            fail_unreached(pending);
    }
}

static void on_dial_timer(uv_timer_t *timer)
{
    struct rpc_client *client = CONTAINER_OF(timer, struct rpc_client, dial_timer);
    if (client->dialing) {
        nng_aio_abort(client->dial.aio, NNG_ETIMEDOUT);
    } else if (client->channel != NULL) {
        on_broken(client, "it does not greet");
    } else {
        client->dialing = true;
        uv_timer_start(timer, on_dial_timer, DIAL_TIMEOUT, 0);
        nng_stream_dialer_dial(client->dialer, client->dial.aio);
    }
}

static void on_greeted(struct rpc_client *client)
{
    client->connected = true;
    client->clock = peer_clock_start(client->heard_at);
    uv_timer_stop(&client->dial_timer);
    for (struct rpc_pending *pending = client->out; pending != NULL; pending = pending->hh.next) {
        if (pending->unsent.size == 0)
            continue;
        frame_change_deadline(buffer_bytes(&pending->unsent),
                              peer_clock_at(client->clock, pending->deadline), &client->encoded);
        channel_send(client->channel, pending->number, buffer_bytes(&client->encoded));
        buffer_free(&pending->unsent);
    }
}

static void on_message(void *context, uint32_t number, struct bytes message)
{
    struct rpc_client *client = context;
    client->heard_at = clock_monotonic();
    if (!client->connected) {
        on_greeted(client);
        return;
    }
    struct rpc_pending *pending;
    HASH_FIND(hh, client->out, &number, sizeof(number), pending);
    if (pending == NULL)
        return;

    struct error error;
    struct rpc_reply reply = {0};
    struct frame_stamp stamp = {0};
    size_t size = protocol_size_of(rpc_method_describe(pending->method)->response);
    void *response = arena_allocate(&client->arena, 1, size);
    if (frame_decode_response(message, pending->method, response, &stamp, &client->arena, &error))
        reply.response = response;
    else
        reply.error = &error;
    reply.epoch = stamp.epoch;
    if (stamp.epoch != 0)
        peer_clock_hear(&client->clock, stamp.clock, pending->made_at, client->heard_at);
    client->denied = reply.error != NULL && error.kind == ERROR_DENIED;
    deliver(pending, &reply);
    arena_reset(&client->arena);
}

static void on_dialed(struct operation *dial)
{
    struct rpc_client *client = CONTAINER_OF(dial, struct rpc_client, dial);
    int result = nng_aio_result(dial->aio);
    client->dialing = false;
    if (result != 0) {
        on_broken(client, nng_strerror(result));
        return;
    }
    client->channel =
        channel_open(&client->mailbox, nng_aio_get_output(dial->aio, 0),
                     (struct channel_handlers){on_message, on_broken, .context = client});
    uv_timer_start(&client->dial_timer, on_dial_timer, DIAL_TIMEOUT, 0);
}

/* Calls */

static struct rpc_pending *first_failed(const struct rpc_client *client)
{
    struct rpc_pending *pending = client->out;
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it cannot follow uthash's links. */
    while (pending != NULL && pending->failure == NULL)
        pending = pending->hh.next;
    return pending;
}

static void on_deadline(uv_timer_t *timer)
{
    struct rpc_client *client = CONTAINER_OF(timer, struct rpc_client, timer);
    int64_t now = clock_monotonic();
    struct error timeout;
    error_set(&timeout, ERROR_TIMEOUT, "the stage-store did not answer in time");
    bool unanswered = false;
    for (struct rpc_pending *pending = client->out; pending != NULL; pending = pending->hh.next) {
        if (pending->times_out_at > now) {
            watch_deadline(client, pending->times_out_at - now);
        } else if (pending->unsent.size > 0) {
            fail_unreached(pending);
        } else {
            fail_soon(pending, &timeout);
            unanswered = true;
        }
    }
    if (unanswered && client->connected && now - client->heard_at >= LONGEST_SILENCE)
        on_broken(client, "it has fallen silent");

    /* From the start each time, as a handler may cancel any other call. */
    for (struct rpc_pending *failed; (failed = first_failed(client)) != NULL;)
        deliver(failed, &(struct rpc_reply){.error = failed->failure});
}

struct rpc_pending *rpc_client_call_until(struct rpc_client *client, enum rpc_method method,
                                          const void *request, int64_t deadline, int64_t grace,
                                          rpc_reply_handler *handler, void *context)
{
    ENSURE(!client->closed && handler != NULL);
    struct rpc_pending *pending = NEW(struct rpc_pending);
    *pending = (struct rpc_pending){
        .client = client,
        .number = ++client->last_number,
        .method = method,
        .made_at = clock_monotonic(),
        .deadline = deadline,
        .times_out_at = deadline + grace,
        .handler = handler,
        .context = context,
    };
    HASH_ADD(hh, client->out, number, sizeof(pending->number), pending);
    watch_deadline(client, pending->times_out_at - pending->made_at);

    struct error error;
    struct buffer *encoded = client->connected ? &client->encoded : &pending->unsent;
    int64_t told = client->connected ? peer_clock_at(client->clock, deadline) : NEVER;
    if (!frame_encode_request(method, request, told, bytes_of(client->token), encoded, &error))
        fail_soon(pending, &error);
    else if (client->connected)
        channel_send(client->channel, pending->number, buffer_bytes(encoded));
    return pending;
}

struct rpc_pending *rpc_client_call(struct rpc_client *client, enum rpc_method method,
                                    const void *request, int64_t timeout,
                                    rpc_reply_handler *handler, void *context)
{
    return rpc_client_call_until(client, method, request, clock_monotonic() + MAX(timeout, 1), 0,
                                 handler, context);
}

void rpc_client_cancel(struct rpc_pending *pending)
{
    if (pending != NULL)
        HASH_DISCARD(pending->client->out, pending, pending_free);
}

struct rpc_client *rpc_client_open(uv_loop_t *loop, const struct rpc_endpoint *endpoint,
                                   struct error *error)
{
    nng_stream_dialer *dialer = transport_dialer(endpoint, error);
    if (dialer == NULL)
        return NULL;
    struct rpc_client *client = NEW(struct rpc_client);
    client->dialer = dialer;
    client->url = string_copy(endpoint->url);
    client->token = endpoint->token ? string_copy(endpoint->token) : NULL;
    client->last_trouble = "no connection";
    mailbox_init(&client->mailbox, loop);
    operation_init(&client->dial, &client->mailbox, on_dialed);
    uv_timer_init(loop, &client->timer);
    uv_timer_init(loop, &client->dial_timer);
    on_dial_timer(&client->dial_timer);
    return client;
}

static void on_closed(uv_handle_t *bell)
{
    struct rpc_client *client = CONTAINER_OF(bell, struct rpc_client, mailbox.bell);
    buffer_free(&client->encoded);
    arena_free(&client->arena);
    free(client->url);
    free(client->token);
    free(client);
}

static void on_timers_closed(uv_handle_t *timer)
{
    mailbox_close(&CONTAINER_OF(timer, struct rpc_client, dial_timer)->mailbox, on_closed);
}

void rpc_client_close(struct rpc_client *client)
{
    if (client == NULL)
        return;
    client->closed = true;
    HASH_RELEASE(client->out, pending_free);
    if (client->channel != NULL)
        channel_close(client->channel);
    client->channel = NULL;
    nng_stream_dialer_close(client->dialer);
    transport_abandon(&client->dial);
    nng_stream_dialer_free(client->dialer);

    uv_close((uv_handle_t *)&client->timer, NULL);
    uv_close((uv_handle_t *)&client->dial_timer, on_timers_closed);
}

uv_loop_t *rpc_client_loop(const struct rpc_client *client)
{
    return client->timer.loop;
}

bool rpc_client_is_connected(const struct rpc_client *client)
{
    return client->connected;
}

const char *rpc_client_obstacle(const struct rpc_client *client)
{
    if (!client->connected)
        return "the stage-store is unreachable";
    return client->denied ? "the stage-store refuses sendium.rpc.token" : NULL;
}

/* Blocking calls */

struct blocking {
    struct rpc_client *client;
    const pb_msgdesc_t *descriptor;
    void *response;
    struct arena *arena;
    struct error *error;
    bool answered;
};

static void on_blocking_reply(void *context, const struct rpc_reply *reply)
{
    struct blocking *call = context;
    if (reply->error != NULL) {
        *call->error = *reply->error;
    } else {
        protocol_copy(call->descriptor, reply->response, call->response, call->arena);
        call->answered = true;
    }
    rpc_client_close(call->client);
}

bool rpc_call_blocking(const struct rpc_endpoint *endpoint, enum rpc_method method,
                       const void *request, int64_t timeout, void *response, struct arena *arena,
                       struct error *error)
{
    uv_loop_t loop;
    ENSURE(uv_loop_init(&loop) == 0);
    struct blocking call = {rpc_client_open(&loop, endpoint, error),
                            rpc_method_describe(method)->response,
                            response,
                            arena,
                            error,
                            false};
    if (call.client != NULL) {
        call.client->impatient = true;
        rpc_client_call(call.client, method, request, timeout, on_blocking_reply, &call);
        uv_run(&loop, UV_RUN_DEFAULT);
    }
    ENSURE(uv_loop_close(&loop) == 0);
    return call.answered;
}
