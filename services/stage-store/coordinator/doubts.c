#include "coordinator/doubts.h"

#include "coordinator/state.h"

static struct bytes key_of(struct coordinator *coordinator, struct message_id id)
{
    return note_key_of_id(coordinator, 'd', id);
}

static bool work_outlives_restart(const struct coordinator *coordinator)
{
    return storage_shares(&coordinator->storage, STAGE_PENDING, STAGE_ROUTED_WORK);
}

void doubts_record(struct coordinator *coordinator, struct message_id id, struct work *work)
{
    const struct source *source = sources_find(coordinator, id);
    if (source == NULL || (work != NULL && work->in_doubt))
        return;
    if (work != NULL) {
        work->in_doubt = true;
        work_amend(coordinator, work);
    }
    if (work != NULL && work_outlives_restart(coordinator))
        return;
    /* With a margin, as expiry waits for leases and claims. */
    int64_t expires_at = MAX(source->message.expires_at, coordinator->now) + DAY;
    notes_write(coordinator, &(struct pending_note){.key = key_of(coordinator, id),
                                                    .value = BYTES(""),
                                                    .expires_at = expires_at});
}

static bool is_scheduled(const struct coordinator *coordinator, const struct source *source)
{
    return !source->message.place.unroutable && source->message.place.due > coordinator->turn;
}

void doubts_inherit(struct coordinator *coordinator, struct link *link)
{
    struct message_ids ids = claim_spans_recall(coordinator, link);
    link->holder_vanished = ids.count > 0;
    sources_load(coordinator, ids);
    records_load(coordinator, ids);
    EACH(id, ids) {
        const struct source *source = sources_find(coordinator, *id);
        if (source == NULL || is_scheduled(coordinator, source))
            continue;
        /* Where it is routed now says nothing of where it was. */
        if (!work_outlives_restart(coordinator))
            doubts_record(coordinator, *id, NULL);
        EACH(work, records_find(coordinator, *id)->works) {
            if (work->lane.state == WORK_WAITING &&
                bytes_equal(work->lane.destination, link->provider))
                doubts_record(coordinator, *id, work);
        }
    }
}

void doubts_load(struct coordinator *coordinator, struct message_ids ids)
{
    struct note_keys keys = {0};
    EACH(id, ids) {
        if (predates_epoch(coordinator, *id))
            *ARRAY_ADD(&coordinator->arena, keys) = key_of(coordinator, *id);
    }
    notes_load(coordinator, keys);
}

bool doubts_concern(struct coordinator *coordinator, struct message_id id, const struct work *work)
{
    return (work != NULL && work->in_doubt) ||
           (predates_epoch(coordinator, id) &&
            notes_find(coordinator, key_of(coordinator, id)) != NULL);
}
