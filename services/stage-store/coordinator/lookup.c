#include "coordinator/lookup.h"

#include "coordinator/completion.h"
#include "coordinator/doubts.h"
#include "coordinator/state.h"

/* Loads all that is known of the messages, and returns their own ids in place of their parts'. */
static struct message_ids load(struct coordinator *coordinator,
                               const struct rpc_reference *references, size_t count)
{
    struct note_keys keys = {0};
    for (size_t i = 0; i < count; i++)
        *ARRAY_ADD(&coordinator->arena, keys) = alias_key(coordinator, references[i].id);
    notes_load(coordinator, keys);

    struct message_ids ids = {0};
    for (size_t i = 0; i < count; i++) {
        struct alias alias;
        bool aliased = alias_find(coordinator, references[i].id, &alias);
        *ARRAY_ADD(&coordinator->arena, ids) = aliased ? alias.message : references[i].id;
    }
    sources_load(coordinator, ids);
    records_load(coordinator, ids);
    statuses_load(coordinator, ids);
    completion_quarantine(coordinator);
    return ids;
}

static bool is_visible(const struct coordinator *coordinator, struct message_id id,
                       const struct rpc_owner *owner)
{
    const struct source *source = sources_find(coordinator, id);
    const struct status *status = statuses_find(coordinator, id);
    if (source == NULL && status == NULL)
        return false;
    if (owner->login.size == 0)
        return true;
    struct envelope envelope;
    struct error error;
    return envelope_decode(source ? source->message.envelope : status->content.envelope, &envelope,
                           &error) &&
           bytes_equal(envelope.login, owner->login) &&
           (envelope.origin == ORIGIN_SMPP) == owner->smpp;
}

/* A dispatcher counts refusals in the low 16 bits, and sends without an answer in the high 8. */
static uint32_t count_failed_attempts(const struct work *work)
{
    return MAX((work->attempts & 0xFFFF) + (work->attempts >> 24), (uint32_t)work->in_doubt);
}

static struct rpc_outstanding describe_outstanding(const struct coordinator *coordinator,
                                                   const struct work *work, struct arena *arena)
{
    return (struct rpc_outstanding){
        .name = arena_copy(arena, work->lane.destination),
        .pool = arena_copy(arena, work->lane.pool),
        .reports = work->reports,
        .claimed = claims_dispatcher_holds(coordinator, work),
        .rerouting = work->lane.state == WORK_REROUTING,
        .attempts = count_failed_attempts(work),
        .due_at = instant_if_ahead(coordinator, work->due),
    };
}

static void locate(struct coordinator *coordinator, struct message_id id, struct arena *arena,
                   struct rpc_whereabouts *found)
{
    const struct status *status = statuses_find(coordinator, id);
    if (status != NULL)
        protocol_copy(RPC_STATUS_FIELDS, &status->content, &found->status, arena);
    found->status.finished_at = to_wall_clock(coordinator, found->status.finished_at);
    EACH(handoff, found->status.handoffs)
        handoff->sent_at = to_wall_clock(coordinator, handoff->sent_at);
    const struct source *source = sources_find(coordinator, id);
    if (source == NULL)
        return;

    if (status == NULL) {
        struct envelope envelope = source_envelope(source);
        found->status.envelope = status_summarise(coordinator, &envelope, arena);
        const struct pending_place *place = &source->message.place;
        bool waits =
            envelope.not_before != 0 && !place->unroutable && place->due > coordinator->turn;
        found->status.progress = waits ? RPC_PROGRESS_SCHEDULED : RPC_PROGRESS_QUEUED;
    }
    EACH(work, records_find(coordinator, id)->works) {
        if (work->lane.state != WORK_TERMINAL) {
            *ARRAY_ADD(arena, found->waiting) = describe_outstanding(coordinator, work, arena);
        }
    }
    bool selected = router_queue_find(&coordinator->router_queue, id) != NULL;
    found->stage = bytes_of(stage_name(found->waiting.count > 0 ? STAGE_ROUTED_WORK
                                       : selected               ? STAGE_ROUTER_QUEUE
                                                                : STAGE_PENDING));
    if (found->waiting.count == 0 && !selected) {
        found->unroutable = source->message.place.unroutable;
        found->due_at = instant_if_ahead(coordinator, source->message.place.due);
    }
}

void lookup_read(struct coordinator *coordinator, struct call *call)
{
    const struct rpc_read_messages_request *request = call->request;
    struct rpc_read_messages_response *response = call->response;
    struct message_ids ids = load(coordinator, request->messages.items, request->messages.count);
    EACH(id, ids) {
        struct rpc_whereabouts *found = ARRAY_ADD(call->arena, response->messages);
        if (is_visible(coordinator, *id, &request->owner))
            locate(coordinator, *id, call->arena, found);
        else
            found->result = RPC_RESULT_NOT_FOUND;
    }
}

/* Whether any of the message may have reached a provider, or be about to. */
static bool may_have_left(struct coordinator *coordinator, struct message_id id)
{
    EACH(work, records_find(coordinator, id)->works) {
        if (work->lane.state == WORK_TERMINAL || work_was_tried(work) ||
            claims_dispatcher_holds(coordinator, work))
            return true;
    }
    return claims_hold_lost(coordinator, id) || doubts_concern(coordinator, id, NULL) ||
           statuses_find(coordinator, id) != NULL;
}

static struct rpc_item_result cancel(struct coordinator *coordinator, struct message_id id,
                                     const struct rpc_owner *owner)
{
    if (!is_visible(coordinator, id, owner))
        return (struct rpc_item_result){RPC_RESULT_NOT_FOUND, BYTES("there is no such message")};
    const struct status *status = statuses_find(coordinator, id);
    if (status != NULL && status->content.progress == RPC_PROGRESS_CANCELLED)
        return (struct rpc_item_result){.result = RPC_RESULT_OK};
    if (may_have_left(coordinator, id))
        return (struct rpc_item_result){
            RPC_RESULT_CONFLICT, BYTES("the message has been sent, is being sent or has ended")};
    if (predates_epoch(coordinator, id) && !links_are_settled(&coordinator->links))
        return (struct rpc_item_result){
            RPC_RESULT_UNAVAILABLE,
            BYTES("a dispatcher has not yet said what it holds; try again")};

    /* Only routers can hold any of it, and they will find it gone. */
    EACH(work, records_find(coordinator, id)->works)
        claims_drop(&coordinator->claims, claims_find_work(coordinator, work));
    completion_end_message(coordinator, sources_find(coordinator, id), RPC_ENDING_CANCELLED,
                           BYTES("it was cancelled"));
    return (struct rpc_item_result){.result = RPC_RESULT_OK};
}

void lookup_cancel(struct coordinator *coordinator, struct call *call)
{
    const struct rpc_cancel_request *request = call->request;
    struct rpc_cancel_response *response = call->response;
    struct message_ids ids = load(coordinator, request->messages.items, request->messages.count);
    doubts_load(coordinator, ids);
    EACH(id, ids) {
        struct rpc_item_result result = cancel(coordinator, *id, &request->owner);
        *ARRAY_ADD(call->arena, response->results) = result;
    }
}
