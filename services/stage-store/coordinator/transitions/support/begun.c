#include "transitions/support/begun.h"

#include "pending/messages.h"
#include "receipts/handoff.h"
#include "receipts/parts.h"
#include "receipts/stamps.h"
#include "routed_work/records.h"

void begun_keep(struct stages *stages, struct message_id id, struct bytes provider,
                struct work *work, const struct rpc_begun *begun)
{
    const struct loaded_message *message = pending_find(&stages->pending, id);
    if (message == NULL)
        return;
    if (work != NULL && !work->begun) {
        work->begun = true;
        work_amend(&stages->routed_work, work);
    }
    struct envelope envelope = loaded_envelope(message);
    struct status *status =
        handoff_obtain_status(&stages->receipts, &envelope, message->stored.expires_at);
    const struct rpc_handoff *known = parts_find_unfinished(status, provider);
    if (known != NULL && known->parts.count >= begun->parts.count &&
        bytes_equal(known->split, begun->split))
        return;

    struct rpc_handoff handoff = {
        .destination = provider,
        .parts = {begun->parts.items, begun->parts.count},
        .sent_at = stamp_of_sending(&stages->receipts, begun->sent_at),
        .recipient = begun->recipient,
        .unfinished = true,
        .split = begun->split,
    };
    handoff.reports = work != NULL ? work->reports : parts_are_awaited(&handoff);
    parts_record(&stages->receipts, status, handoff);
}

bool begun_is_possible(const struct stages *stages, const struct work *work)
{
    return work->begun || work_may_be_lost(&stages->routed_work, work->id);
}

static struct status *status_of(const struct stages *stages, const struct work *work)
{
    return begun_is_possible(stages, work) ? statuses_find(&stages->receipts, work->id) : NULL;
}

bool begun_has_ended(const struct stages *stages, const struct work *work)
{
    const struct status *status = status_of(stages, work);
    if (status == NULL || !work->reports || status->content.finished_at == 0)
        return false;
    EACH(handoff, status->content.handoffs) {
        if (handoff->unfinished && handoff->reports)
            return true;
    }
    return false;
}

struct rpc_begun begun_resume(struct stages *stages, const struct work *work, struct arena *arena)
{
    struct status *status = status_of(stages, work);
    if (status == NULL)
        return (struct rpc_begun){0};
    /* After a restart, the router may have chosen another provider. */
    if (work->reports)
        parts_drop_superseded(&stages->receipts, status, work->lane.destination);
    const struct rpc_handoff *handoff = parts_find_unfinished(status, work->lane.destination);
    if (handoff == NULL)
        return (struct rpc_begun){0};

    struct rpc_begun begun = {.sent_at = to_wall_clock(stages->step, handoff->sent_at),
                              .split = arena_copy(arena, handoff->split),
                              .recipient = arena_copy(arena, handoff->recipient)};
    EACH(part, handoff->parts) {
        *ARRAY_ADD(arena, begun.parts) = (struct rpc_part){
            .provider_id = arena_copy(arena, part->provider_id),
            .correlation = parts_correlation(handoff, part),
            .number = part->number,
        };
    }
    return begun;
}

void begun_drop(struct stages *stages, const struct work *work)
{
    if (!begun_is_possible(stages, work))
        return;
    struct message_id id = work->id;
    statuses_load(&stages->receipts, (struct message_ids){&id, 1});
    struct status *status = statuses_find(&stages->receipts, id);
    if (status == NULL || begun_has_ended(stages, work))
        return;
    const struct rpc_handoff *handoff = parts_find_unfinished(status, work->lane.destination);
    if (handoff != NULL)
        parts_drop(&stages->receipts, status, handoff);
}
