/*
 * Any stage -> finished, for a message whose handoff committed while the rest of its step did not.
 */
#include "receipts/handoff.h"
#include "routed_work/records.h"
#include "transitions/support/finish.h"
#include "transitions/transitions.h"

static bool reconcile(struct stages *stages, const struct status *status)
{
    const struct loaded_message *message = pending_find(&stages->pending, status->id);
    if (message == NULL)
        return false;
    struct envelope envelope = loaded_envelope(message);
    /* A cancelled message has ended whole, whatever destinations it would be given now. */
    if (handoff_find(status, BYTES(""), 0) != NULL ||
        status->content.progress == RPC_PROGRESS_CANCELLED) {
        finish_everywhere(stages, &envelope);
        return true;
    }
    bool changed = false;
    struct works works = records_find(&stages->routed_work, status->id)->works;
    EACH(work, works) {
        if (work->lane.state != WORK_TERMINAL &&
            handoff_find(status, work->lane.destination, work->generation) != NULL) {
            finish_destination(stages, &envelope, work);
            changed = true;
        }
    }
    return changed;
}

size_t reconcile_handoffs(struct stages *stages, struct message_ids ids)
{
    statuses_load(&stages->receipts, ids);
    struct message_ids known = {0};
    EACH(id, ids) {
        if (statuses_find(&stages->receipts, *id) != NULL)
            *ARRAY_ADD(&stages->step->arena, known) = *id;
    }
    finish_load(stages, known);

    size_t count = 0;
    EACH(id, known)
        count += reconcile(stages, statuses_find(&stages->receipts, *id));
    return count;
}
