/* Any stage -> finished, for a message whose validity has passed before it was sent. */
#include "pending/in_doubt_notes.h"
#include "routed_work/claims.h"
#include "transitions/support/finish.h"
#include "transitions/transitions.h"

void expire_messages(struct stages *stages, struct message_ids ids)
{
    finish_load(stages, ids);
    in_doubt_load(&stages->pending, ids);
    EACH(id, ids) {
        const struct loaded_message *message = pending_find(&stages->pending, *id);
        if (message != NULL && !claims_hold_lost(&stages->routed_work, *id))
            finish_loaded_message(stages, message, RPC_ENDING_EXPIRED,
                                  BYTES("it expired before it could be sent"));
    }
}

/* As many as have room to end in this step. */
static size_t count_that_fit(struct stages *stages, struct message_ids ids, int64_t room)
{
    pending_load(&stages->pending, ids);
    size_t count = 0;
    for (; count < ids.count && room > 0; count++) {
        const struct loaded_message *message = pending_find(&stages->pending, ids.items[count]);
        room -= message != NULL ? message->weight.promised : 0;
    }
    return count;
}

bool expire_sweep(struct stages *stages)
{
    struct positions page = {0};
    if (leases_are_settled(&stages->routed_work))
        page = pending_list_expired(&stages->pending);

    struct message_ids ids = {0};
    EACH(position, page)
        *ARRAY_ADD(&stages->step->arena, ids) = position->id;
    if (ids.count > 0)
        ids.count = count_that_fit(stages, ids, room_for_a_sweep(stages));
    expire_messages(stages, ids);

    bool has_more = ids.count > 0 && (ids.count < page.count || page.count == PAGE_SIZE);
    stages->pending.expired_cursor = has_more ? page.items[ids.count - 1] : (struct position){0};
    return has_more;
}
