#include "coordinator/begun.h"

#include "coordinator/handoff.h"
#include "coordinator/parts.h"
#include "coordinator/state.h"

void begun_keep(struct coordinator *coordinator, struct message_id id, struct bytes provider,
                struct work *work, const struct rpc_begun *begun)
{
    const struct source *source = sources_find(coordinator, id);
    if (source == NULL)
        return;
    if (work != NULL && !work->begun) {
        work->begun = true;
        work_amend(coordinator, work);
    }
    struct envelope envelope = source_envelope(source);
    struct status *status = handoff_obtain_status(coordinator, &envelope);
    const struct rpc_handoff *known = parts_find_unfinished(status, provider);
    if (known != NULL && known->parts.count >= begun->parts.count &&
        bytes_equal(known->split, begun->split))
        return;

    struct rpc_handoff handoff = {
        .destination = provider,
        .parts = {begun->parts.items, begun->parts.count},
        .sent_at = stamp_of_sending(coordinator, begun->sent_at),
        .recipient = begun->recipient,
        .unfinished = true,
        .split = begun->split,
    };
    handoff.reports = work != NULL ? work->reports : parts_are_awaited(&handoff);
    parts_record(coordinator, status, handoff);
}

bool begun_is_possible(const struct coordinator *coordinator, const struct work *work)
{
    return work->begun || work_may_be_lost(coordinator, work->id);
}

static struct status *status_of(const struct coordinator *coordinator, const struct work *work)
{
    return begun_is_possible(coordinator, work) ? statuses_find(coordinator, work->id) : NULL;
}

bool begun_has_ended(const struct coordinator *coordinator, const struct work *work)
{
    const struct status *status = status_of(coordinator, work);
    if (status == NULL || !work->reports || status->content.finished_at == 0)
        return false;
    EACH(handoff, status->content.handoffs) {
        if (handoff->unfinished && handoff->reports)
            return true;
    }
    return false;
}

struct rpc_begun begun_resume(struct coordinator *coordinator, const struct work *work,
                              struct arena *arena)
{
    struct status *status = status_of(coordinator, work);
    if (status == NULL)
        return (struct rpc_begun){0};
    /* After a restart, the router may have chosen another provider. */
    if (work->reports)
        parts_drop_superseded(coordinator, status, work->lane.destination);
    const struct rpc_handoff *handoff = parts_find_unfinished(status, work->lane.destination);
    if (handoff == NULL)
        return (struct rpc_begun){0};

    struct rpc_begun begun = {.sent_at = to_wall_clock(coordinator, handoff->sent_at),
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

void begun_drop(struct coordinator *coordinator, const struct work *work)
{
    if (!begun_is_possible(coordinator, work))
        return;
    struct message_id id = work->id;
    statuses_load(coordinator, (struct message_ids){&id, 1});
    struct status *status = statuses_find(coordinator, id);
    if (status == NULL || begun_has_ended(coordinator, work))
        return;
    const struct rpc_handoff *handoff = parts_find_unfinished(status, work->lane.destination);
    if (handoff != NULL)
        parts_drop(coordinator, status, handoff);
}
