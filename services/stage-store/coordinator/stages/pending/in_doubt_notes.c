#include "pending/in_doubt_notes.h"

#include "pending/notes.h"

static struct bytes key_of(struct pending *pending, struct message_id id)
{
    return note_key_of_id(pending, 'd', id);
}

void in_doubt_load(struct pending *pending, struct message_ids ids)
{
    struct note_keys keys = {0};
    EACH(id, ids) {
        if (predates_epoch(pending->step, *id))
            *ARRAY_ADD(&pending->step->arena, keys) = key_of(pending, *id);
    }
    notes_load(pending, keys);
}

bool is_in_doubt(struct pending *pending, struct message_id id, const struct work *work)
{
    return (work != NULL && work->in_doubt) ||
           (predates_epoch(pending->step, id) && notes_find(pending, key_of(pending, id)) != NULL);
}

void in_doubt_note(struct pending *pending, const struct loaded_message *message)
{
    /* With a margin, as expiry waits for leases and claims. */
    int64_t expires_at = MAX(message->stored.expires_at, pending->step->now) + DAY;
    notes_write(pending, &(struct pending_note){.key = key_of(pending, message->stored.id),
                                                .value = BYTES(""),
                                                .expires_at = expires_at});
}
