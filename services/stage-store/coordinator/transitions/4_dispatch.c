/* Routed work -> dispatcher. ClaimWork gives due work to the session that leases its provider. */
#include "routed_work/claim_spans.h"
#include "transitions/support/begun.h"
#include "transitions/transitions.h"

void dispatch_claim(struct stages *stages, struct call *call)
{
    const struct rpc_claim_work_request *request = call->request;
    wait_for(stages->step, call, request->wait);
}

static void take(struct stages *stages, struct provider *provider, struct taking *taking)
{
    for (uint8_t priority = PRIORITY_COUNT; priority-- > 0;) {
        struct queue *queue;
        DL_FOREACH(provider->queues, queue) {
            if (queue->state == WORK_WAITING)
                take_work(stages, queue, priority, taking);
        }
    }
    /* A provider's own work and that of its pools take turns at being first. */
    struct queue *first = provider->queues;
    if (taking->taken.count > 0 && first != NULL) {
        DL_DELETE(provider->queues, first);
        DL_APPEND(provider->queues, first);
    }
}

bool dispatch_poll(struct stages *stages, struct call *call)
{
    const struct rpc_claim_work_request *request = call->request;
    struct rpc_claim_work_response *response = call->response;
    const struct session *session =
        session_of_call(stages->step, call, request->session, RPC_ROLE_PROVIDER);
    if (session == NULL)
        return true;
    if (stages->step->stopping || session->provider->paused || room_holds_back_work(stages))
        return false;

    struct taking taking = {.holder = session, .limit = MIN(request->limit, 8 * PAGE_SIZE)};
    take(stages, session->provider, &taking);
    response->work.items = ARENA_NEW(call->arena, struct rpc_work, taking.taken.count);
    struct message_ids ids = {
        ARENA_NEW(&stages->step->arena, struct message_id, taking.taken.count), 0};
    EACH(taken, taking.taken) {
        ids.items[ids.count++] = taken->work.id;
        response->work.items[response->work.count++] = (struct rpc_work){
            .id = taken->work.id,
            .generation = taken->work.generation,
            .envelope = arena_copy(call->arena, taken->envelope),
            .reports = taken->work.reports,
            .lifetime = taken->expires_at - stages->step->now,
            .attempts = taken->work.attempts,
            .begun = begun_resume(stages, &taken->work, call->arena),
            .in_doubt = taken->in_doubt,
        };
    }
    claim_spans_cover(&stages->routed_work, session->provider, ids);
    return response->work.count > 0;
}
