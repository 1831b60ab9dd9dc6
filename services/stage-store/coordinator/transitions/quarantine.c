/* Any stage -> finished, for a message that is damaged in storage. */
#include "pending/in_doubt_notes.h"
#include "receipts/statuses.h"
#include "routed_work/claims.h"
#include "routed_work/records.h"
#include "transitions/support/finish.h"
#include "transitions/transitions.h"

static bool may_be_with_provider(struct stages *stages, struct message_id id)
{
    EACH(work, records_find(&stages->routed_work, id)->works) {
        if (work->reports &&
            (work->in_doubt || claims_dispatcher_holds(&stages->routed_work, work)))
            return true;
    }
    return is_in_doubt(&stages->pending, id, NULL) || claims_hold_lost(&stages->routed_work, id);
}

void quarantine_damaged(struct stages *stages)
{
    struct message_ids damaged = stages->pending.damaged;
    stages->pending.damaged = (struct message_ids){0};
    records_load(&stages->routed_work, damaged);
    statuses_load(&stages->receipts, damaged);
    in_doubt_load(&stages->pending, damaged);
    EACH(id, damaged) {
        struct envelope envelope = finish_envelope(stages, *id, (struct bytes){0});
        struct rpc_outcome outcome =
            finish_own_outcome(stages, may_be_with_provider(stages, *id), RPC_ENDING_FAILED,
                               finish_log_damage(stages, *id));
        finish_hand_off(stages, &envelope, &outcome);
        finish_everywhere(stages, &envelope);
    }
}
