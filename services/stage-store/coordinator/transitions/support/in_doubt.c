#include "transitions/support/in_doubt.h"

#include "pending/in_doubt_notes.h"
#include "queries/in_flight.h"
#include "routed_work/records.h"

static bool work_outlives_restart(const struct stages *stages)
{
    return storage_shares(&stages->step->storage, STAGE_PENDING, STAGE_ROUTED_WORK);
}

void in_doubt_mark(struct stages *stages, struct message_id id, struct work *work)
{
    const struct loaded_message *message = pending_find(&stages->pending, id);
    if (message == NULL || (work != NULL && work->in_doubt))
        return;
    if (work != NULL) {
        work->in_doubt = true;
        work_amend(&stages->routed_work, work);
    }
    if (work == NULL || !work_outlives_restart(stages))
        in_doubt_note(&stages->pending, message);
}

static bool is_scheduled(const struct stages *stages, const struct loaded_message *message)
{
    return !message->stored.place.unroutable && message->stored.place.due > stages->step->now_us;
}

void in_doubt_inherit(struct stages *stages, struct provider *provider)
{
    struct message_ids ids = in_flight_inherited(stages, provider);
    provider->holder_vanished = ids.count > 0;
    pending_load(&stages->pending, ids);
    records_load(&stages->routed_work, ids);
    EACH(id, ids) {
        const struct loaded_message *message = pending_find(&stages->pending, *id);
        if (message == NULL || is_scheduled(stages, message))
            continue;
        /* Where it is routed now says nothing of where it was. */
        if (!work_outlives_restart(stages))
            in_doubt_mark(stages, *id, NULL);
        EACH(work, records_find(&stages->routed_work, *id)->works) {
            if (work->lane.state == WORK_WAITING &&
                bytes_equal(work->lane.destination, provider->name))
                in_doubt_mark(stages, *id, work);
        }
    }
}
