/*
 * A session begins or is renewed. A dispatcher takes the lease on its provider, and claims again
 * what it still holds.
 */
#include "routed_work/claim_spans.h"
#include "routed_work/claims.h"
#include "routed_work/records.h"
#include "transitions/support/in_doubt.h"
#include "transitions/transitions.h"

static bool may_lease(const struct stages *stages, const struct provider *provider,
                      struct bytes holder, struct error *error)
{
    if (provider->holder == NULL || bytes_is(holder, provider->holder) ||
        (provider->session == NULL && !lease_is_reserved(&stages->routed_work, provider)))
        return true;
    return FAIL(error, ERROR_OWNERSHIP, "provider %.*s is leased to %s",
                BYTES_ARGUMENTS(provider->name), provider->holder);
}

static void claim_again(struct stages *stages, struct session *session,
                        const struct rpc_attach_request *request)
{
    struct message_ids ids = {0};
    EACH(key, request->held)
        *ARRAY_ADD(&stages->step->arena, ids) = key->id;
    records_load(&stages->routed_work, ids);
    pending_load(&stages->pending, ids);

    EACH(key, request->held) {
        const struct record *record = records_find(&stages->routed_work, key->id);
        const struct work *work =
            record_find_work(record, session->provider->name, key->generation);
        /* Work without a record is claimed too: it may be sent, or be routed here again. */
        bool lost = work == NULL && pending_contains(&stages->pending, key->id);
        if (lost || (work != NULL && work->lane.state == WORK_WAITING)) {
            claims_grant(&stages->routed_work,
                         (struct claim_key){key->id, session->provider, key->generation}, work,
                         session);
        }
    }
    claim_spans_cover(&stages->routed_work, session->provider, ids);
}

/*
 * Puts in doubt what the last holder had and this one does not name. A holder that names anything
 * has not been restarted, so it knows all that it had before the epoch.
 */
static void succeed(struct stages *stages, struct provider *provider,
                    const struct rpc_attach_request *request)
{
    if (lease_awaits_holder(provider) &&
        (request->held.count == 0 || !bytes_is(request->holder, provider->holder)))
        in_doubt_inherit(stages, provider);
    EACH(key, request->held) {
        struct claim *claim = claims_find(&stages->routed_work.claims,
                                          (struct claim_key){key->id, provider, key->generation});
        if (claim != NULL && claim->holder == provider->session)
            claims_return(&stages->routed_work, claim);
    }
}

static bool check_attach(const struct rpc_attach_request *request, struct error *error)
{
    if (request->role > RPC_ROLE_OUTBOX)
        return FAIL(error, ERROR_UNSUPPORTED, "unknown role %u", (unsigned)request->role);
    if (request->holder.size == 0 || memchr(request->holder.data, 0, request->holder.size) != NULL)
        return FAIL(error, ERROR_INVALID, "a session needs a holder");
    if (request->role == RPC_ROLE_PROVIDER && !provider_name_is_valid(request->provider))
        return FAIL(error, ERROR_INVALID, "a lease needs the name of a provider");
    return true;
}

void attach_session(struct stages *stages, struct call *call)
{
    const struct rpc_attach_request *request = call->request;
    if (!check_attach(request, &call->failure))
        return;
    struct provider *provider = NULL;
    if (request->role == RPC_ROLE_PROVIDER) {
        provider = provider_obtain(&stages->routed_work, request->provider);
        if (!may_lease(stages, provider, request->holder, &call->failure))
            return;
        succeed(stages, provider, request);
    }

    struct session *session;
    for (session = stages->step->sessions; session != NULL; session = session->hh.next) {
        if (session->role == request->role && bytes_is(request->holder, session->holder) &&
            bytes_is(request->provider, session->provider_name)) {
            detach(stages, session);
            break;
        }
    }

    session = NEW(struct session);
    *session = (struct session){
        .id = random_next(&stages->step->random) | 1,
        .role = request->role,
        .holder = bytes_to_string(request->holder),
        .provider_name = bytes_to_string(request->provider),
        .provider = provider,
        .peer = call->peer,
        .lapses_at = stages->step->monotonic + stages->step->settings->rpc.lease,
    };
    HASH_ADD(hh, stages->step->sessions, id, sizeof(session->id), session);
    if (provider != NULL) {
        provider->session = session;
        provider->holder_vanished = false;
        lease_set_holder(&stages->routed_work, provider, request->holder);
        provider_set_binds(&stages->routed_work, provider, request->binds);
        claim_again(stages, session, request);
    }
    *(struct rpc_attach_response *)call->response = (struct rpc_attach_response){
        .session = session->id,
        .lease = stages->step->settings->rpc.lease,
        .paused = provider != NULL && provider->paused,
    };
}

void attach_renew(struct stages *stages, struct call *call)
{
    const struct rpc_renew_request *request = call->request;
    struct session *session = session_named_by(stages->step, call, request->session);
    if (session == NULL)
        return;
    int64_t lease = stages->step->settings->rpc.lease;
    session->lapses_at = stages->step->monotonic + lease;
    call->renewal = ++session->renewals;
    call->wait_until = stages->step->monotonic + MIN(request->wait, lease / 2);
    if (session->provider != NULL)
        provider_set_binds(&stages->routed_work, session->provider, request->binds);
}

bool attach_poll_renewal(struct stages *stages, struct call *call)
{
    const struct rpc_renew_request *request = call->request;
    struct rpc_renew_response *response = call->response;
    const struct session *session = session_named_by(stages->step, call, request->session);
    if (session == NULL)
        return true;
    response->paused = session->provider != NULL && session->provider->paused;
    response->stopping = stages->step->stopping;
    return call->renewal != session->renewals || response->paused != request->paused ||
           response->stopping != request->stopping;
}
