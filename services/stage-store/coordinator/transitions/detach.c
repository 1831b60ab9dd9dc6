/* A session ends, and its claims return to their queues. */
#include "routed_work/claim_spans.h"
#include "routed_work/claims.h"
#include "routed_work/records.h"
#include "transitions/support/in_doubt.h"
#include "transitions/transitions.h"

/* A dispatcher releases what it has not begun, so whatever it still holds is in doubt. */
static void claims_return_all(struct stages *stages, const struct session *holder)
{
    ARRAY(struct claim_key) in_doubt = {0};
    struct message_ids ids = {0};
    struct claim *claim, *next;
    HASH_ITER(hh, stages->routed_work.claims.by_key, claim, next) {
        if (claim->holder != holder)
            continue;
        if (holder->provider != NULL) {
            *ARRAY_ADD(&stages->step->arena, in_doubt) = claim->key;
            *ARRAY_ADD(&stages->step->arena, ids) = claim->key.id;
        }
        claims_return(&stages->routed_work, claim);
    }
    if (in_doubt.count > 0)
        holder->provider->holder_vanished = true;
    pending_load(&stages->pending, ids);
    records_load(&stages->routed_work, ids);
    EACH(key, in_doubt) {
        in_doubt_mark(stages, key->id,
                      record_find_work(records_find(&stages->routed_work, key->id),
                                       key->provider->name, (uint32_t)key->generation));
    }
}

void detach(struct stages *stages, struct session *session)
{
    if (session->role == RPC_ROLE_ROUTER)
        router_queue_return_all(&stages->router_queue, session);
    if (session->role == RPC_ROLE_OUTBOX)
        outbox_return_all(&stages->receipts, session);
    claims_return_all(stages, session);
    if (session->provider != NULL) {
        session->provider->session = NULL;
        provider_set_binds(&stages->routed_work, session->provider, 0);
        lease_set_holder(&stages->routed_work, session->provider, (struct bytes){0});
    }
    session_discard(stages->step, session);
}

void detach_session(struct stages *stages, struct call *call)
{
    const struct rpc_detach_request *request = call->request;
    struct session *session = session_find(stages->step, request->session);
    if (session != NULL)
        detach(stages, session);
}

void detach_peer(struct stages *stages, uint32_t peer)
{
    struct session *session, *next;
    HASH_ITER(hh, stages->step->sessions, session, next) {
        if (session->peer == peer) {
            log_info("%s disconnected; its claims return to their queues", session->holder);
            detach(stages, session);
        }
    }
}

void detach_lapsed_sessions(struct stages *stages)
{
    struct session *session, *next;
    HASH_ITER(hh, stages->step->sessions, session, next) {
        if (session->lapses_at <= stages->step->monotonic) {
            log_warning("%s stopped renewing; its claims return to their queues", session->holder);
            detach(stages, session);
        }
    }
}

void detach_lapsed_leases(struct stages *stages)
{
    struct routed_work *routed_work = &stages->routed_work;
    if (stages->step->monotonic - routed_work->began < stages->step->settings->rpc.lease)
        return;
    for (struct provider *provider = routed_work->providers; provider;
         provider = provider->hh.next) {
        if (!lease_awaits_holder(provider))
            continue;
        log_warning("%s did not come back for provider %.*s; its lease has lapsed",
                    provider->holder, BYTES_ARGUMENTS(provider->name));
        in_doubt_inherit(stages, provider);
        lease_set_holder(routed_work, provider, (struct bytes){0});
    }
}
