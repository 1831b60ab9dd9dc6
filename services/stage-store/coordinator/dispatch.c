#include "coordinator/dispatch.h"

#include "coordinator/begun.h"
#include "coordinator/doubts.h"
#include "coordinator/receipts.h"
#include "coordinator/state.h"

void dispatch_claim(struct coordinator *coordinator, struct call *call)
{
    const struct rpc_claim_work_request *request = call->request;
    wait_for(coordinator, call, request->wait);
}

static void take(struct coordinator *coordinator, struct link *link, struct taking *taking)
{
    for (uint8_t priority = PRIORITY_COUNT; priority-- > 0;) {
        struct queue *queue;
        DL_FOREACH(link->queues, queue) {
            if (queue->state == WORK_WAITING)
                claims_take(coordinator, queue, priority, taking);
        }
    }
    /* A provider's own work and that of its pools take turns at being first. */
    struct queue *first = link->queues;
    if (taking->taken.count > 0 && first != NULL) {
        DL_DELETE(link->queues, first);
        DL_APPEND(link->queues, first);
    }
}

bool dispatch_poll_claim(struct coordinator *coordinator, struct call *call)
{
    const struct rpc_claim_work_request *request = call->request;
    struct rpc_claim_work_response *response = call->response;
    const struct session *session =
        session_of_call(coordinator, call, request->session, RPC_ROLE_PROVIDER);
    if (session == NULL)
        return true;
    if (coordinator->stopping || session->link->paused || room_holds_back_work(coordinator))
        return false;

    struct taking taking = {.holder = session, .limit = MIN(request->limit, 8 * PAGE_SIZE)};
    take(coordinator, session->link, &taking);
    response->work.items = ARENA_NEW(call->arena, struct rpc_work, taking.taken.count);
    struct message_ids ids = {ARENA_NEW(&coordinator->arena, struct message_id, taking.taken.count),
                              0};
    EACH(taken, taking.taken) {
        ids.items[ids.count++] = taken->work.id;
        response->work.items[response->work.count++] = (struct rpc_work){
            .id = taken->work.id,
            .generation = taken->work.generation,
            .envelope = arena_copy(call->arena, taken->envelope),
            .reports = taken->work.reports,
            .lifetime = taken->expires_at - coordinator->now,
            .attempts = taken->work.attempts,
            .begun = begun_resume(coordinator, &taken->work, call->arena),
            .in_doubt = taken->in_doubt,
        };
    }
    claim_spans_cover(coordinator, session->link, ids);
    return response->work.count > 0;
}

/* Releasing */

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

static void load_changed(struct coordinator *coordinator, const struct rpc_release_request *request)
{
    struct message_ids changed = {0}, begun = {0};
    EACH(returned, request->work) {
        if (is_changed(returned))
            *ARRAY_ADD(&coordinator->arena, changed) = returned->id;
        if (returned->begun.parts.count > 0)
            *ARRAY_ADD(&coordinator->arena, begun) = returned->id;
    }
    sources_load(coordinator, changed);
    records_load(coordinator, changed);
    statuses_load(coordinator, begun);
}

static struct work *find_work(const struct coordinator *coordinator, struct bytes provider,
                              const struct rpc_returned *returned)
{
    return record_find_work(records_find(coordinator, returned->id), provider,
                            returned->generation);
}

/* What the provider has, or may have. `work` is NULL if it was lost with a memory stage. */
static void keep_evidence(struct coordinator *coordinator, struct bytes provider,
                          const struct rpc_returned *returned, struct work *work)
{
    if (returned->in_doubt)
        doubts_record(coordinator, returned->id, work);
    if (returned->begun.parts.count > 0 &&
        (work != NULL || work_may_be_lost(coordinator, returned->id)))
        begun_keep(coordinator, returned->id, provider, work, &returned->begun);
}

static void release(struct coordinator *coordinator, struct claim *claim,
                    const struct rpc_returned *returned)
{
    struct work *work = NULL;
    if (is_changed(returned)) {
        work = find_work(coordinator, claim->key.link->provider, returned);
        keep_evidence(coordinator, claim->key.link->provider, returned, work);
    }
    if (work == NULL) {
        claims_return(coordinator, claim);
        return;
    }
    struct work changed = *work;
    changed.attempts = returned->attempts;
    if (returned->delay > 0 || returned->reroute)
        changed.due = turn_after(coordinator, returned->delay);
    if (returned->reroute) {
        begun_drop(coordinator, work);
        changed.lane.state = WORK_REROUTING;
        changed.returns++;
    }
    work_transfer(coordinator, work, &changed);
}

/* The claim is gone, but its evidence counts, unless the work has moved on or is held again. */
static void release_late(struct coordinator *coordinator, struct bytes provider,
                         const struct rpc_returned *returned)
{
    if (!is_changed(returned) || !link_name_is_valid(provider))
        return;
    struct work *work = find_work(coordinator, provider, returned);
    if (work == NULL || (work->lane.state == WORK_WAITING && !claims_hold_work(coordinator, work)))
        keep_evidence(coordinator, provider, returned, work);
}

void dispatch_release(struct coordinator *coordinator, struct call *call)
{
    const struct rpc_release_request *request = call->request;
    if (!check_release(request, &call->failure))
        return;
    const struct session *session =
        session_of_call(coordinator, call, request->session, RPC_ROLE_PROVIDER);
    struct link *link = session != NULL ? session->link : NULL;
    load_changed(coordinator, request);

    EACH(returned, request->work) {
        struct claim *claim = claims_find(
            &coordinator->claims, (struct claim_key){returned->id, link, returned->generation});
        if (claim != NULL && claim->holder == session)
            release(coordinator, claim, returned);
        else if (session == NULL)
            release_late(coordinator, request->provider, returned);
    }
    receipts_match_early(coordinator);
    /* No sweep may follow, and what came back unsent must not be in doubt after the restart. */
    if (coordinator->stopping)
        claim_spans_narrow(coordinator);
}
