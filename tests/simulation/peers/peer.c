#include "peers/peer.h"

#include "base/collections.h"
#include "model/image.h"

#include <inttypes.h>

/* clang-format off */
static struct peer peers[] = {
    {"ingress 1",      &ingress_role,    .laziness = 8},
    {"ingress 2",      &ingress_role,    .laziness = 12},
    {"canceller",      &canceller_role,  .laziness = 15},
    {"router 1",       &router_role,     .laziness = 3},
    {"router 2",       &router_role,     .laziness = 8},
    {"dispatcher a",   &dispatcher_role, PROVIDER_A,    .laziness = 2},
    {"rival for a",    &dispatcher_role, PROVIDER_A,    .laziness = 4},
    {"dispatcher b",   &dispatcher_role, PROVIDER_B,    .laziness = 2},
    {"dispatcher copy", &dispatcher_role, PROVIDER_COPY, .laziness = 3},
    {"receipts",       &receipts_role,   .laziness = 3},
    {"webhooks 1",     &listener_role,   .laziness = 4},
    {"webhooks 2",     &listener_role,   .laziness = 10},
    {"bind",           &listener_role,   .login = SMPP_LOGIN, .laziness = 4},
};
/* clang-format on */

static const struct {
    struct peer *items;
    size_t count;
} everyone = {peers, COUNT_OF(peers)};

static struct {
    uint32_t connections;
    ARRAY(uint32_t) departed;
    const struct peer *lessees[PROVIDER_COUNT]; /* whose lease a new epoch must wait for */
} network;

/* Claims */

bool peer_is_attached(const struct peer *peer)
{
    return peer->session != 0 && peer->epoch == world.epoch &&
           world.now < peer->renewed_at + world.settings.rpc.lease;
}

static struct holding *find_holding(const struct peer *peer, const struct holding *wanted)
{
    EACH(holding, peer->held) {
        if (message_id_equal(holding->id, wanted->id) && holding->provider == wanted->provider &&
            holding->generation == wanted->generation)
            return holding;
    }
    return NULL;
}

void peer_take(struct peer *peer, struct holding holding, bool heard)
{
    trace("%s takes %s, provider %d, generation %u", peer->name, holding.message->name,
          holding.provider, holding.generation);
    REQUIRE(!world.stopping, RULE_STOP, "%s was handed %s by a store that is stopping", peer->name,
            holding.message->name);
    EACH(other, everyone) {
        const struct holding *held = find_holding(other, &holding);
        REQUIRE(held == NULL || !held->claimed || !peer_is_attached(other), RULE_CLAIM,
                "%s was handed %s, which %s holds", peer->name, holding.message->name, other->name);
    }
    holding.claimed = true;
    if (heard && find_holding(peer, &holding) == NULL)
        *ADD(peer->held) = holding;
}

void peers_unclaim(const struct holding *holding)
{
    EACH(peer, everyone) {
        struct holding *held = find_holding(peer, holding);
        if (held != NULL)
            held->claimed = false;
    }
}

bool peers_hold_for_sending(const struct message *message)
{
    EACH(peer, everyone) {
        if (peer->role != &dispatcher_role)
            continue;
        bool is_awaited = network.lessees[peer->provider] == peer &&
                          world.now < peer->renewed_at + world.settings.rpc.lease;
        EACH(holding, peer->held) {
            if (holding->message == message &&
                (holding->outcome != NULL ? is_awaited
                                          : holding->claimed && peer_is_attached(peer)))
                return true;
        }
    }
    return false;
}

static bool anyone_holds(const struct holding *wanted)
{
    EACH(peer, everyone) {
        if (find_holding(peer, wanted) != NULL)
            return true;
    }
    return false;
}

/* Whatever holds up other providers, a dispatcher that asks gets the work that is due for it. */
static void check_hunger(const struct peer *peer)
{
    EACH(entry, model.messages) {
        const struct message *message = *entry;
        for (size_t i = 0; i < message->now.destination_count && message->now.pending; i++) {
            const struct destination *work = &message->now.destinations[i];
            struct holding wanted = {.id = message->envelope.id,
                                     .provider = work->provider,
                                     .generation = work->generation};
            REQUIRE(work->provider != peer->provider || work->state != WORK_WAITING ||
                        work->due > world.now * 1000 || anyone_holds(&wanted),
                    RULE_CLAIM, "%s is not given %s, which nobody holds", peer->name,
                    message->name);
        }
    }
}

/* Sessions */

/* Only a dispatcher keeps anything, and only what it has begun. */
static void lose_session(struct peer *peer)
{
    peer->session = 0;
    for (size_t i = peer->held.count; i-- > 0;) {
        peer->held.items[i].claimed = false;
        if (peer->held.items[i].outcome == NULL && !peer->held.items[i].must_wait)
            REMOVE(peer->held, &peer->held.items[i]);
    }
}

static void disconnect(struct peer *peer)
{
    trace("%s disconnects", peer->name);
    count(FIGURE_DISCONNECTS);
    *ADD(network.departed) = peer->connection;
    peer->connection = ++network.connections;
    peer->call = NULL;
    lose_session(peer);
}

static void crash(struct peer *peer)
{
    disconnect(peer);
    trace("%s has died", peer->name);
    peer->held.count = 0;
    peer->unanswered = NULL;
    peer->silent_until = world.now + draw(3 * SECOND);
}

static void attach(struct peer *peer)
{
    struct rpc_attach_request *request = NEW_REQUEST(rpc_attach_request);
    request->role = peer->role->session_role;
    request->holder = bytes_of(peer->name);
    if (peer->role == &dispatcher_role) {
        request->provider = provider_name(peer->provider);
        request->binds = 1;
        if (network.lessees[peer->provider] != peer)
            network.lessees[peer->provider] = NULL;
    }
    EACH(holding, peer->held)
        *ADD(request->held) = (struct rpc_work_key){holding->id, holding->generation};
    peer_call(peer, RPC_METHOD_ATTACH, request);
}

static void renew(struct peer *peer)
{
    struct rpc_renew_request *request = NEW_REQUEST(rpc_renew_request);
    *request = (struct rpc_renew_request){.session = peer->session, .binds = 1};
    peer_call(peer, RPC_METHOD_RENEW, request);
}

static void on_attached(struct peer *peer, const struct rpc_attach_response *response)
{
    if (peer->role == &dispatcher_role) {
        EACH(other, everyone) {
            REQUIRE(other->role != peer->role || other->provider != peer->provider ||
                        !peer_is_attached(other),
                    RULE_CLAIM, "%s was given the lease of %s", peer->name, other->name);
        }
        network.lessees[peer->provider] = peer;
    }
    peer->session = response->session;
    peer->epoch = world.epoch;
    peer->renewed_at = world.now;
    EACH(holding, peer->held) {
        peers_unclaim(holding);
        holding->claimed = true;
    }
}

/* Calls */

void peer_call(struct peer *peer, enum rpc_method method, const void *request)
{
    const struct rpc_method_description *description = rpc_method_describe(method);
    trace("%s calls %s", peer->name, description->name);
    peer->call = ARENA_NEW(&world.arena, struct call, 1);
    peer->call->method = method;
    peer->call->request = request;
    peer->call->response = arena_allocate(&world.arena, 1, protocol_size_of(description->response));
    peer->call->arena = &world.arena;
    peer->call->peer = peer->connection;
}

static void act(struct peer *peer)
{
    if (peer->role->has_session && peer->session == 0) {
        /* An outcome needs no session, so it may come first. */
        if (peer->held.count > 0 && one_in(2))
            peer->role->act(peer);
        else
            attach(peer);
    } else if (peer->role->has_session &&
               world.now > peer->renewed_at + world.settings.rpc.lease / 3) {
        renew(peer);
    } else {
        peer->role->act(peer);
    }
}

void peers_act(struct step_input *input)
{
    size_t first = draw(COUNT_OF(peers));
    for (size_t i = 0; i < COUNT_OF(peers); i++) {
        struct peer *peer = &peers[(first + i) % COUNT_OF(peers)];
        if (peer->connection == 0)
            peer->connection = ++network.connections;
        if (mishap(300))
            (one_in(2) ? crash : disconnect)(peer);
        else if (mishap(1000))
            peer->silent_until = world.now + draw(2 * (uint64_t)world.settings.rpc.lease);

        if (peer->call != NULL || peer->silent_until > world.now || mishap(20) ||
            !one_in(world.calm ? 1 : peer->laziness))
            continue;
        act(peer);
        if (peer->call != NULL)
            DL_APPEND(input->calls, peer->call);
    }
    input->departed.items = network.departed.items;
    input->departed.count = network.departed.count;
    network.departed.items = NULL;
    network.departed.count = 0;
}

static void trace_answer(const struct peer *peer, const struct call *call)
{
    struct buffer encoded = {0};
    protocol_encode(rpc_method_describe(call->method)->response, call->response, &encoded);
    trace("%s is answered: %s, %016" PRIx64, peer->name, error_kind_name(call->failure.kind),
          call->failure.kind == ERROR_NONE ? bytes_hash(buffer_bytes(&encoded), 0) : 0);
    buffer_free(&encoded);
}

/* False if the answer is lost. */
static bool answer(struct peer *peer, const struct call *call, bool served)
{
    if (world.plan.traces)
        trace_answer(peer, call);
    peer->call = NULL;
    if (call->failure.kind != ERROR_NONE) {
        REQUIRE(!served || call->failure.kind == ERROR_OWNERSHIP ||
                    (call->failure.kind == ERROR_CONFLICT && !peer_is_attached(peer)),
                RULE_CLAIM, "the call of %s failed: %s", peer->name, call->failure.text);
        lose_session(peer);
        return true;
    }

    bool heard = !mishap(100);
    if (call->method == RPC_METHOD_ATTACH)
        on_attached(peer, call->response);
    else if (call->method == RPC_METHOD_RENEW)
        peer->renewed_at = world.now;
    else
        peer->role->check(peer, call, heard);
    if (!heard)
        disconnect(peer);
    return heard;
}

void peers_answer(struct call *calls, bool served)
{
    EACH(peer, everyone)
        peer->starved = peer->call != NULL && peer->call->method == RPC_METHOD_CLAIM_WORK;
    bool all_heard = true;
    for (const struct call *call = calls; call != NULL; call = call->next) {
        EACH(peer, everyone) {
            if (peer->call == call)
                all_heard &= answer(peer, call, served);
        }
    }
    EACH(peer, everyone) {
        if (served && all_heard && !world.stopping && peer->starved && peer_is_attached(peer))
            check_hunger(peer);
    }
}
