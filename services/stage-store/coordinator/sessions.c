#include "coordinator/doubts.h"
#include "coordinator/outbox_claims.h"
#include "coordinator/state.h"

static void session_free(struct session *session)
{
    free(session->holder);
    free(session->provider);
    free(session);
}

void sessions_free(struct coordinator *coordinator)
{
    HASH_RELEASE(coordinator->sessions, session_free);
}

static struct session *find(const struct coordinator *coordinator, uint64_t id)
{
    struct session *session;
    HASH_FIND(hh, coordinator->sessions, &id, sizeof(id), session);
    return session;
}

static void end(struct coordinator *coordinator, struct session *session)
{
    if (session->role == RPC_ROLE_ROUTER)
        router_queue_return_all(&coordinator->router_queue, session);
    if (session->role == RPC_ROLE_OUTBOX)
        outbox_return_all(coordinator, session);
    claims_return_all(coordinator, session);
    if (session->link != NULL) {
        session->link->session = NULL;
        link_set_binds(coordinator, session->link, 0);
        link_set_holder(coordinator, session->link, (struct bytes){0});
    }
    HASH_DISCARD(coordinator->sessions, session, session_free);
}

static bool may_lease(const struct coordinator *coordinator, const struct link *link,
                      struct bytes holder, struct error *error)
{
    if (link->holder == NULL || bytes_is(holder, link->holder) ||
        (link->session == NULL && !link_is_reserved(coordinator, link)))
        return true;
    return FAIL(error, ERROR_OWNERSHIP, "provider %.*s is leased to %s",
                BYTES_ARGUMENTS(link->provider), link->holder);
}

static void claim_again(struct coordinator *coordinator, struct session *session,
                        const struct rpc_attach_request *request)
{
    struct message_ids ids = {0};
    EACH(key, request->held)
        *ARRAY_ADD(&coordinator->arena, ids) = key->id;
    records_load(coordinator, ids);
    sources_load(coordinator, ids);

    EACH(key, request->held) {
        const struct record *record = records_find(coordinator, key->id);
        const struct work *work =
            record_find_work(record, session->link->provider, key->generation);
        /* Work without a record is claimed too: it may be sent, or be routed here again. */
        bool lost = work == NULL && sources_contain(coordinator, key->id);
        if (lost || (work != NULL && work->lane.state == WORK_WAITING)) {
            claims_grant(coordinator, (struct claim_key){key->id, session->link, key->generation},
                         work, session);
        }
    }
    claim_spans_cover(coordinator, session->link, ids);
}

/*
 * Puts in doubt what the last holder had and this one does not name. A holder that names anything
 * has not been restarted, so it knows all that it had before the epoch.
 */
static void succeed(struct coordinator *coordinator, struct link *link,
                    const struct rpc_attach_request *request)
{
    if (link_awaits_holder(link) &&
        (request->held.count == 0 || !bytes_is(request->holder, link->holder)))
        doubts_inherit(coordinator, link);
    EACH(key, request->held) {
        struct claim *claim =
            claims_find(&coordinator->claims, (struct claim_key){key->id, link, key->generation});
        if (claim != NULL && claim->holder == link->session)
            claims_return(coordinator, claim);
    }
}

static bool check_attach(const struct rpc_attach_request *request, struct error *error)
{
    if (request->role > RPC_ROLE_OUTBOX)
        return FAIL(error, ERROR_UNSUPPORTED, "unknown role %u", (unsigned)request->role);
    if (request->holder.size == 0 || memchr(request->holder.data, 0, request->holder.size) != NULL)
        return FAIL(error, ERROR_INVALID, "a session needs a holder");
    if (request->role == RPC_ROLE_PROVIDER && !link_name_is_valid(request->provider))
        return FAIL(error, ERROR_INVALID, "a lease needs the name of a provider");
    return true;
}

void sessions_attach(struct coordinator *coordinator, struct call *call)
{
    const struct rpc_attach_request *request = call->request;
    if (!check_attach(request, &call->failure))
        return;
    struct link *link = NULL;
    if (request->role == RPC_ROLE_PROVIDER) {
        link = link_obtain(coordinator, request->provider);
        if (!may_lease(coordinator, link, request->holder, &call->failure))
            return;
        succeed(coordinator, link, request);
    }

    struct session *session;
    for (session = coordinator->sessions; session != NULL; session = session->hh.next) {
        if (session->role == request->role && bytes_is(request->holder, session->holder) &&
            bytes_is(request->provider, session->provider)) {
            end(coordinator, session);
            break;
        }
    }

    session = NEW(struct session);
    *session = (struct session){
        .id = random_next(&coordinator->random) | 1,
        .role = request->role,
        .holder = bytes_to_string(request->holder),
        .provider = bytes_to_string(request->provider),
        .link = link,
        .peer = call->peer,
        .lapses_at = coordinator->monotonic + coordinator->settings->rpc.lease,
    };
    HASH_ADD(hh, coordinator->sessions, id, sizeof(session->id), session);
    if (link != NULL) {
        link->session = session;
        link->holder_vanished = false;
        link_set_holder(coordinator, link, request->holder);
        link_set_binds(coordinator, link, request->binds);
        claim_again(coordinator, session, request);
    }
    *(struct rpc_attach_response *)call->response = (struct rpc_attach_response){
        .session = session->id,
        .lease = coordinator->settings->rpc.lease,
        .paused = link != NULL && link->paused,
    };
}

static struct session *find_for_call(const struct coordinator *coordinator, struct call *call,
                                     uint64_t id)
{
    struct session *session = find(coordinator, id);
    if (session == NULL)
        error_set(&call->failure, ERROR_CONFLICT, "the session has ended; attach again");
    return session;
}

struct session *session_of_call(struct coordinator *coordinator, struct call *call, uint64_t id,
                                enum rpc_role role)
{
    struct session *session = find_for_call(coordinator, call, id);
    if (session == NULL || session->role == role)
        return session;
    error_set(&call->failure, ERROR_INVALID, "the session's role does not allow %s",
              rpc_method_describe(call->method)->name);
    return NULL;
}

void sessions_renew(struct coordinator *coordinator, struct call *call)
{
    const struct rpc_renew_request *request = call->request;
    struct session *session = find_for_call(coordinator, call, request->session);
    if (session == NULL)
        return;
    int64_t lease = coordinator->settings->rpc.lease;
    session->lapses_at = coordinator->monotonic + lease;
    call->renewal = ++session->renewals;
    call->wait_until = coordinator->monotonic + MIN(request->wait, lease / 2);
    if (session->link != NULL)
        link_set_binds(coordinator, session->link, request->binds);
}

bool sessions_poll_renewal(struct coordinator *coordinator, struct call *call)
{
    const struct rpc_renew_request *request = call->request;
    struct rpc_renew_response *response = call->response;
    const struct session *session = find_for_call(coordinator, call, request->session);
    if (session == NULL)
        return true;
    response->paused = session->link != NULL && session->link->paused;
    response->stopping = coordinator->stopping;
    return call->renewal != session->renewals || response->paused != request->paused ||
           response->stopping != request->stopping;
}

void sessions_detach(struct coordinator *coordinator, struct call *call)
{
    const struct rpc_detach_request *request = call->request;
    struct session *session = find(coordinator, request->session);
    if (session != NULL)
        end(coordinator, session);
}

void sessions_end_peer(struct coordinator *coordinator, uint32_t peer)
{
    struct session *session, *next;
    HASH_ITER(hh, coordinator->sessions, session, next) {
        if (session->peer == peer) {
            log_info("%s disconnected; its claims return to their queues", session->holder);
            end(coordinator, session);
        }
    }
}

void sessions_end_lapsed(struct coordinator *coordinator)
{
    struct session *session, *next;
    HASH_ITER(hh, coordinator->sessions, session, next) {
        if (session->lapses_at <= coordinator->monotonic) {
            log_warning("%s stopped renewing; its claims return to their queues", session->holder);
            end(coordinator, session);
        }
    }
}

void sessions_extend(struct coordinator *coordinator, int64_t duration)
{
    for (struct session *session = coordinator->sessions; session; session = session->hh.next)
        session->lapses_at += duration;
}
