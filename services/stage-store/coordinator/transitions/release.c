/* Dispatcher -> routed work. Release returns what a dispatcher cannot send now. */
#include "receipts/statuses.h"
#include "routed_work/claim_spans.h"
#include "routed_work/claims.h"
#include "routed_work/records.h"
#include "transitions/support/begun.h"
#include "transitions/support/in_doubt.h"
#include "transitions/transitions.h"

/* Whether the work comes back other than it went out. */
static bool is_changed(const struct rpc_returned *returned)
{
    return returned->delay > 0 || returned->reroute || returned->attempts > 0 ||
           returned->begun.parts.count > 0 || returned->in_doubt;
}

static bool check_release(const struct rpc_release_request *request, struct error *error)
{
    EACH(returned, request->work) {
        if (returned->begun.parts.count > MESSAGE_MOST_PARTS)
            return FAIL(error, ERROR_INVALID, "message %s has too many parts",
                        message_id_format(returned->id).text);
    }
    return true;
}

static void load_changed(struct stages *stages, const struct rpc_release_request *request)
{
    struct message_ids changed = {0}, begun = {0};
    EACH(returned, request->work) {
        if (is_changed(returned))
            *ARRAY_ADD(&stages->step->arena, changed) = returned->id;
        if (returned->begun.parts.count > 0)
            *ARRAY_ADD(&stages->step->arena, begun) = returned->id;
    }
    pending_load(&stages->pending, changed);
    records_load(&stages->routed_work, changed);
    statuses_load(&stages->receipts, begun);
}

static struct work *find_work(const struct stages *stages, struct bytes provider,
                              const struct rpc_returned *returned)
{
    return record_find_work(records_find(&stages->routed_work, returned->id), provider,
                            returned->generation);
}

/* What the provider has, or may have. `work` is NULL if it was lost with a memory stage. */
static void keep_evidence(struct stages *stages, struct bytes provider,
                          const struct rpc_returned *returned, struct work *work)
{
    if (returned->in_doubt)
        in_doubt_mark(stages, returned->id, work);
    if (returned->begun.parts.count > 0 &&
        (work != NULL || work_may_be_lost(&stages->routed_work, returned->id)))
        begun_keep(stages, returned->id, provider, work, &returned->begun);
}

static void release(struct stages *stages, struct claim *claim, const struct rpc_returned *returned)
{
    struct work *work = NULL;
    if (is_changed(returned)) {
        work = find_work(stages, claim->key.provider->name, returned);
        keep_evidence(stages, claim->key.provider->name, returned, work);
    }
    if (work == NULL) {
        claims_return(&stages->routed_work, claim);
        return;
    }
    struct work changed = *work;
    changed.attempts = returned->attempts;
    if (returned->delay > 0 || returned->reroute)
        changed.due = due_after(stages->step, returned->delay);
    if (returned->reroute) {
        begun_drop(stages, work);
        changed.lane.state = WORK_REROUTING;
        changed.returns++;
    }
    work_transfer(&stages->routed_work, work, &changed);
}

/* The claim is gone, but its evidence counts, unless the work has moved on or is held again. */
static void release_late(struct stages *stages, struct bytes provider,
                         const struct rpc_returned *returned)
{
    if (!is_changed(returned) || !provider_name_is_valid(provider))
        return;
    struct work *work = find_work(stages, provider, returned);
    if (work == NULL ||
        (work->lane.state == WORK_WAITING && !claims_hold_work(&stages->routed_work, work)))
        keep_evidence(stages, provider, returned, work);
}

void release_work(struct stages *stages, struct call *call)
{
    const struct rpc_release_request *request = call->request;
    if (!check_release(request, &call->failure))
        return;
    const struct session *session =
        session_of_call(stages->step, call, request->session, RPC_ROLE_PROVIDER);
    struct provider *provider = session != NULL ? session->provider : NULL;
    load_changed(stages, request);

    EACH(returned, request->work) {
        struct claim *claim =
            claims_find(&stages->routed_work.claims,
                        (struct claim_key){returned->id, provider, returned->generation});
        if (claim != NULL && claim->holder == session)
            release(stages, claim, returned);
        else if (session == NULL)
            release_late(stages, request->provider, returned);
    }
    match_early_receipts(stages);
    /* No sweep may follow, and what came back unsent must not be in doubt after the restart. */
    if (stages->step->stopping)
        claim_spans_narrow(&stages->routed_work);
}
