#include "rpc/session.h"

#include "base/clock.h"
#include "base/log.h"
#include "base/random.h"

enum {
    ATTACH_TIMEOUT = 5 * SECOND,
    DETACH_TIMEOUT = 2 * SECOND,
    SHORTEST_LEASE = 100,
    FIRST_RETRY = 10,
    LONGEST_RETRY = 500,
    SETTLED_AFTER = SECOND, /* a session that ends sooner counts as one more failure in a row */
};

struct rpc_session {
    struct rpc_client *client;
    struct rpc_session_options options;
    struct arena names;
    struct rpc_session_state state;
    uint64_t last_id; /* which the store may hold after we have given it up */
    int64_t lease;
    int64_t attached_at;
    uint32_t binds;
    uint32_t failures;
    struct random random;

    /* One of these two is under way at any time. */
    struct rpc_pending *call;
    uv_timer_t timer;

    void (*detached)(void *context);
};

static void renew(struct rpc_session *session);
static void attach(uv_timer_t *timer);

static void cancel_call(struct rpc_session *session)
{
    rpc_client_cancel(session->call);
    session->call = NULL;
}

static const char *purpose(const struct rpc_session *session)
{
    if (session->options.provider != NULL)
        return session->options.provider;
    return session->options.role == RPC_ROLE_ROUTER ? "routing" : "the outbox";
}

static void start_over(struct rpc_session *session, const struct error *error)
{
    if (strcmp(error->text, session->state.failure.text) != 0)
        log_warning("no session for %s: %s", purpose(session), error->text);
    if (session->state.id != 0 && clock_monotonic() - session->attached_at > SETTLED_AFTER)
        session->failures = 0;
    session->state.id = 0;
    session->state.failure = *error;
    cancel_call(session);
    int64_t delay =
        random_backoff(&session->random, ++session->failures, FIRST_RETRY, LONGEST_RETRY);
    uv_timer_start(&session->timer, attach, (uint64_t)delay, 0);
}

static void on_renewed(void *context, const struct rpc_reply *reply)
{
    struct rpc_session *session = context;
    struct rpc_session_state *state = &session->state;
    const struct rpc_renew_response *response = reply->response;
    session->call = NULL;
    bool changed = true;
    if (reply->error != NULL) {
        start_over(session, reply->error);
    } else {
        changed = response->paused != state->paused || response->stopping != state->stopping;
        state->paused = response->paused;
        state->stopping = response->stopping;
        renew(session);
    }
    if (changed)
        session->options.changed(session->options.context);
}

static void renew(struct rpc_session *session)
{
    struct rpc_renew_request request = {
        .session = session->state.id,
        .wait = session->lease / 3,
        .binds = session->binds,
        .paused = session->state.paused,
        .stopping = session->state.stopping,
    };
    /* The holder must learn that it has lost its claims no later than they go to another. */
    session->call = rpc_client_call(session->client, RPC_METHOD_RENEW, &request,
                                    session->lease - request.wait, on_renewed, session);
}

static void on_attached(void *context, const struct rpc_reply *reply)
{
    struct rpc_session *session = context;
    const struct rpc_attach_response *response = reply->response;
    session->call = NULL;
    if (reply->error != NULL) {
        start_over(session, reply->error);
    } else {
        if (session->state.failure.text[0] != '\0')
            log_info("the session for %s is attached", purpose(session));
        session->state =
            (struct rpc_session_state){.id = response->session, .paused = response->paused};
        session->last_id = response->session;
        session->lease = MAX(response->lease, SHORTEST_LEASE);
        session->attached_at = clock_monotonic();
        renew(session);
    }
    session->options.changed(session->options.context);
}

static void attach(uv_timer_t *timer)
{
    struct rpc_session *session = timer->data;
    struct rpc_attach_request request = {
        .role = session->options.role,
        .holder = bytes_of(session->options.holder),
        .provider = bytes_of(session->options.provider),
        .binds = session->binds,
    };
    struct arena arena = {0};
    if (session->options.list_held != NULL)
        session->options.list_held(session->options.context, &request, &arena);
    session->call = rpc_client_call(session->client, RPC_METHOD_ATTACH, &request, ATTACH_TIMEOUT,
                                    on_attached, session);
    arena_free(&arena);
}

struct rpc_session *rpc_session_start(struct rpc_client *client,
                                      const struct rpc_session_options *options)
{
    struct rpc_session *session = NEW(struct rpc_session);
    session->client = client;
    session->options = *options;
    session->options.holder = arena_string(&session->names, bytes_of(options->holder));
    if (options->provider != NULL)
        session->options.provider = arena_string(&session->names, bytes_of(options->provider));
    session->random = random_seeded_by_kernel();
    uv_timer_init(rpc_client_loop(client), &session->timer);
    session->timer.data = session;
    uv_timer_start(&session->timer, attach, 0, 0);
    return session;
}

static void on_timer_closed(uv_handle_t *timer)
{
    struct rpc_session *session = timer->data;
    arena_free(&session->names);
    free(session);
}

void rpc_session_free(struct rpc_session *session)
{
    if (session == NULL)
        return;
    cancel_call(session);
    uv_close((uv_handle_t *)&session->timer, on_timer_closed);
}

const struct rpc_session_state *rpc_session_state(const struct rpc_session *session)
{
    return &session->state;
}

void rpc_session_set_binds(struct rpc_session *session, uint32_t binds)
{
    bool news = binds != session->binds;
    session->binds = binds;
    if (news && session->state.id != 0) {
        cancel_call(session);
        renew(session);
    }
}

void rpc_session_failed(struct rpc_session *session, uint64_t id, const struct error *error)
{
    if (id != 0 && id == session->state.id)
        start_over(session, error);
}

static void on_nothing_to_detach(uv_timer_t *timer)
{
    struct rpc_session *session = timer->data;
    session->detached(session->options.context);
}

/* A failure changes nothing: the session then ends with its connection or its lease. */
static void on_detached(void *context, const struct rpc_reply *reply)
{
    (void)reply;
    struct rpc_session *session = context;
    session->call = NULL;
    session->detached(session->options.context);
}

void rpc_session_detach(struct rpc_session *session, void (*detached)(void *context))
{
    cancel_call(session);
    uv_timer_stop(&session->timer);
    session->detached = detached;
    session->state.id = 0;
    if (session->last_id == 0 || !rpc_client_is_connected(session->client)) {
        uv_timer_start(&session->timer, on_nothing_to_detach, 0, 0);
        return;
    }
    struct rpc_detach_request request = {.session = session->last_id};
    session->call = rpc_client_call(session->client, RPC_METHOD_DETACH, &request, DETACH_TIMEOUT,
                                    on_detached, session);
}
