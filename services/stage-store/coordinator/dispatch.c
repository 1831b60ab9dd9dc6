#include "coordinator/dispatch.h"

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
    if (coordinator->stopping || session->link->paused)
        return false;

    struct taking taking = {.holder = session, .limit = MIN(request->limit, 8 * PAGE_SIZE)};
    take(coordinator, session->link, &taking);
    response->work.items = ARENA_NEW(call->arena, struct rpc_work, taking.taken.count);
    EACH(taken, taking.taken) {
        response->work.items[response->work.count++] = (struct rpc_work){
            .id = taken->work.id,
            .generation = taken->work.generation,
            .envelope = arena_copy(call->arena, taken->envelope),
            .reports = taken->work.reports,
            .lifetime = taken->expires_at - coordinator->now,
            .attempts = taken->work.attempts,
        };
    }
    return response->work.count > 0;
}

void dispatch_release(struct coordinator *coordinator, struct call *call)
{
    const struct rpc_release_request *request = call->request;
    const struct session *session =
        session_of_call(coordinator, call, request->session, RPC_ROLE_PROVIDER);
    if (session == NULL)
        return;

    struct message_ids moving = {0};
    EACH(returned, request->work) {
        if (returned->delay > 0 || returned->reroute)
            *ARRAY_ADD(&coordinator->arena, moving) = returned->id;
    }
    records_load(coordinator, moving);

    EACH(returned, request->work) {
        struct claim_key key = {returned->id, session->link, returned->generation};
        struct claim *claim = claims_find(&coordinator->claims, key);
        if (claim == NULL || claim->holder != session)
            continue;
        struct work *work = NULL;
        if (returned->delay > 0 || returned->reroute) {
            work = record_find_work(records_find(coordinator, returned->id),
                                    session->link->provider, returned->generation);
        }
        if (work == NULL) {
            claims_return(coordinator, claim);
            continue;
        }
        struct work changed = *work;
        changed.due = turn_after(coordinator, returned->delay);
        changed.attempts = MAX(returned->attempts, (uint32_t)claim->doubtful);
        if (returned->reroute) {
            changed.lane.state = WORK_REROUTING;
            changed.returns++;
        }
        work_transfer(coordinator, work, &changed);
    }
}
