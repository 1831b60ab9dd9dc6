/* ReadMessages: single messages, by the id that their sender was given. */
#include "pending/messages.h"
#include "pending/notes.h"
#include "queries/queries.h"
#include "receipts/statuses.h"
#include "routed_work/claims.h"
#include "routed_work/records.h"

struct message_ids lookup_load(struct stages *stages, const struct rpc_reference *references,
                               size_t count)
{
    struct note_keys keys = {0};
    for (size_t i = 0; i < count; i++)
        *ARRAY_ADD(&stages->step->arena, keys) = alias_key(&stages->pending, references[i].id);
    notes_load(&stages->pending, keys);

    struct message_ids ids = {0};
    for (size_t i = 0; i < count; i++) {
        struct alias alias;
        bool aliased = alias_find(&stages->pending, references[i].id, &alias);
        *ARRAY_ADD(&stages->step->arena, ids) = aliased ? alias.message : references[i].id;
    }
    pending_load(&stages->pending, ids);
    records_load(&stages->routed_work, ids);
    statuses_load(&stages->receipts, ids);

    return ids;
}

bool lookup_is_visible(const struct stages *stages, struct message_id id,
                       const struct rpc_owner *owner)
{
    const struct loaded_message *message = pending_find(&stages->pending, id);
    const struct status *status = statuses_find(&stages->receipts, id);
    if (message == NULL && status == NULL)
        return false;
    if (owner->login.size == 0)
        return true;
    struct envelope envelope;
    struct error error;
    return envelope_decode(message ? message->stored.envelope : status->content.envelope, &envelope,
                           &error) &&
           bytes_equal(envelope.login, owner->login) &&
           (envelope.origin == ORIGIN_SMPP) == owner->smpp;
}

/* A dispatcher counts refusals in the low 16 bits, and sends without an answer in the high 8. */
static uint32_t count_failed_attempts(const struct work *work)
{
    return MAX((work->attempts & 0xFFFF) + (work->attempts >> 24), (uint32_t)work->in_doubt);
}

static struct rpc_outstanding describe_outstanding(const struct stages *stages,
                                                   const struct work *work, struct arena *arena)
{
    return (struct rpc_outstanding){
        .name = arena_copy(arena, work->lane.destination),
        .pool = arena_copy(arena, work->lane.pool),
        .reports = work->reports,
        .claimed = claims_dispatcher_holds(&stages->routed_work, work),
        .rerouting = work->lane.state == WORK_REROUTING,
        .attempts = count_failed_attempts(work),
        .due_at = instant_if_ahead(stages->step, work->due),
    };
}

static void locate(struct stages *stages, struct message_id id, struct arena *arena,
                   struct rpc_whereabouts *found)
{
    const struct status *status = statuses_find(&stages->receipts, id);
    if (status != NULL)
        protocol_copy(RPC_STATUS_FIELDS, &status->content, &found->status, arena);
    found->status.finished_at = to_wall_clock(stages->step, found->status.finished_at);
    EACH(handoff, found->status.handoffs)
        handoff->sent_at = to_wall_clock(stages->step, handoff->sent_at);
    const struct loaded_message *message = pending_find(&stages->pending, id);
    if (message == NULL)
        return;

    if (status == NULL) {
        struct envelope envelope = loaded_envelope(message);
        found->status.envelope = status_summarise(&stages->receipts, &envelope, arena);
        const struct pending_place *place = &message->stored.place;
        bool waits =
            envelope.not_before != 0 && !place->unroutable && place->due > stages->step->now_us;
        found->status.progress = waits ? RPC_PROGRESS_SCHEDULED : RPC_PROGRESS_QUEUED;
    }
    EACH(work, records_find(&stages->routed_work, id)->works) {
        if (work->lane.state != WORK_TERMINAL) {
            *ARRAY_ADD(arena, found->waiting) = describe_outstanding(stages, work, arena);
        }
    }
    bool selected = router_queue_find(&stages->router_queue, id) != NULL;
    found->stage = bytes_of(stage_name(found->waiting.count > 0 ? STAGE_ROUTED_WORK
                                       : selected               ? STAGE_ROUTER_QUEUE
                                                                : STAGE_PENDING));
    if (found->waiting.count == 0 && !selected) {
        found->unroutable = message->stored.place.unroutable;
        found->due_at = instant_if_ahead(stages->step, message->stored.place.due);
    }
}

void lookup_read(struct stages *stages, struct call *call, struct message_ids ids)
{
    const struct rpc_read_messages_request *request = call->request;
    struct rpc_read_messages_response *response = call->response;

    EACH(id, ids) {
        struct rpc_whereabouts *found = ARRAY_ADD(call->arena, response->messages);
        if (lookup_is_visible(stages, *id, &request->owner))
            locate(stages, *id, call->arena, found);
        else
            found->result = RPC_RESULT_NOT_FOUND;
    }
}
