/*
 * Pending parts -> one pending message.
 *
 * A part that waits for its group is an ordinary pending message, due at the group's deadline, so
 * at the deadline it goes out singly with no further ado, before a restart or after one. The group
 * is a note that lists its parts' ids and expires at the same moment. The last part replaces them
 * all with one joined message, which each part's id names for as long as the message has a status.
 */
#include "common/joining.h"
#include "common/message_times.h"
#include "pending/notes.h"
#include "transitions/transitions.h"

struct group {
    struct bytes key;
    int64_t deadline;
    struct message_ids held; /* none if no group is open; there is room for one more */
};

struct bytes join_parts_group_key(struct stages *stages, const struct envelope *part)
{
    struct buffer key = {0};
    buffer_append_u8(&key, 'g');
    joining_append_group(&key, party_name(stages->step, part), part);
    struct bytes copy = arena_copy(&stages->step->arena, buffer_bytes(&key));
    buffer_free(&key);
    return copy;
}

static void write_group(struct stages *stages, const struct group *group)
{
    struct pending_note note = {
        .key = group->key,
        .value = bytes_at(group->held.items, group->held.count * sizeof(struct message_id)),
        .expires_at = group->held.count > 0 ? group->deadline : stages->step->now,
    };
    notes_write(&stages->pending, &note);
}

/* Lets the held parts go out singly, as the deadline would. */
static void release(struct stages *stages, struct group *group)
{
    EACH(id, group->held) {
        const struct loaded_message *message = pending_find(&stages->pending, *id);
        struct envelope part = loaded_envelope(message);
        schedule_move(&stages->pending, message, message_times_of(stages->step, &part).not_before);
    }
    group->held.count = 0;
}

static struct group read_group(struct stages *stages, const struct envelope *part)
{
    struct group group = {.key = join_parts_group_key(stages, part)};
    const struct pending_note *note = notes_find(&stages->pending, group.key);
    struct message_ids ids = {0};
    if (note != NULL) {
        group.deadline = note->expires_at;
        ids = (struct message_ids){(struct message_id *)note->value.data,
                                   note->value.size / sizeof(struct message_id)};
    }
    group.held.items = ARENA_NEW(&stages->step->arena, struct message_id, ids.count + 1);
    pending_load(&stages->pending, ids);
    EACH(id, ids) {
        const struct loaded_message *message = pending_find(&stages->pending, *id);
        if (message != NULL && message->stored.place.due > stages->step->now_us &&
            !message->stored.place.unroutable)
            group.held.items[group.held.count++] = *id;
    }
    /* A part was cancelled or has expired, so the group can never be whole. */
    if (group.held.count < ids.count)
        release(stages, &group);
    return group;
}

/* Past any status that the message can have. It counts only if that status is lost or damaged. */
static int64_t latest_alias_expiry(const struct stages *stages, const struct envelope *joined)
{
    const struct settings *settings = stages->step->settings;
    return MAX(message_times_of(stages->step, joined).expires_at, stages->step->now) +
           settings->dlr.timeout + settings->dlr.retention + DAY;
}

/* The group, whose last part is stored like the others, has all of its parts. */
static void join(struct stages *stages, struct group *group)
{
    struct parts parts = {ARENA_NEW(&stages->step->arena, struct envelope, group->held.count), 0};
    EACH(id, group->held)
        parts.items[parts.count++] = loaded_envelope(pending_find(&stages->pending, *id));
    struct envelope joined;
    struct bytes encoded = joining_join(parts, &stages->step->arena, &joined);
    if (encoded.data == NULL) {
        release(stages, group);
        return;
    }
    EACH(id, group->held)
        pending_remove(&stages->pending, *id);
    select_on_arrival(stages, &joined, encoded, 0);
    aliases_write_for_parts(&stages->pending, &joined, latest_alias_expiry(stages, &joined));
    group->held.count = 0;
}

struct message_id join_parts_admit(struct stages *stages, const struct envelope *part,
                                   const struct rpc_admission *admission)
{
    struct group group = read_group(stages, part);
    EACH(id, group.held) {
        if (pending_part_number(&stages->pending, *id) != part->concatenation.number)
            continue;
        struct envelope held = loaded_envelope(pending_find(&stages->pending, *id));
        if (joining_is_repeat(&held, part)) {
            alias_write(&stages->pending, part->id, (struct alias){held.id, held.id},
                        stages->step->now + ADMISSION_RETRY_WINDOW);
            return held.id;
        }
        release(stages, &group);
        break;
    }

    if (group.held.count == 0)
        group.deadline = due_after(stages->step, MAX(admission->hold, 1)) / 1000;
    select_on_arrival(stages, part, admission->envelope, group.deadline);
    group.held.items[group.held.count++] = part->id;
    if (group.held.count >= part->concatenation.total)
        join(stages, &group);
    write_group(stages, &group);
    return part->id;
}
