#include "coordinator/multipart.h"

#include "coordinator/admission.h"
#include "coordinator/joining.h"
#include "coordinator/sealed.h"
#include "coordinator/state.h"

struct group {
    struct bytes key;
    int64_t deadline;
    struct message_ids held; /* none if no group is open; there is room for one more */
};

struct bytes multipart_group_key(struct coordinator *coordinator, const struct envelope *part)
{
    struct buffer key = {0};
    buffer_append_u8(&key, 'g');
    joining_append_group(&key, party_name(coordinator, part), part);
    struct bytes copy = arena_copy(&coordinator->arena, buffer_bytes(&key));
    buffer_free(&key);
    return copy;
}

static void write_group(struct coordinator *coordinator, const struct group *group)
{
    struct pending_note note = {
        .key = group->key,
        .value = bytes_at(group->held.items, group->held.count * sizeof(struct message_id)),
        .expires_at = group->held.count > 0 ? group->deadline : coordinator->now,
    };
    notes_write(coordinator, &note);
}

/* Lets the held parts go out singly, as the deadline would. */
static void release(struct coordinator *coordinator, struct group *group)
{
    EACH(id, group->held) {
        const struct source *source = sources_find(coordinator, *id);
        struct envelope part = source_envelope(source);
        selection_reschedule(coordinator, source, message_times_of(coordinator, &part).not_before);
    }
    group->held.count = 0;
}

static struct group read_group(struct coordinator *coordinator, const struct envelope *part)
{
    struct group group = {.key = multipart_group_key(coordinator, part)};
    const struct pending_note *note = notes_find(coordinator, group.key);
    struct message_ids ids = {0};
    if (note != NULL) {
        group.deadline = note->expires_at;
        ids = (struct message_ids){(struct message_id *)note->value.data,
                                   note->value.size / sizeof(struct message_id)};
    }
    group.held.items = ARENA_NEW(&coordinator->arena, struct message_id, ids.count + 1);
    sources_load(coordinator, ids);
    EACH(id, ids) {
        const struct source *source = sources_find(coordinator, *id);
        if (source != NULL && source->message.place.due > coordinator->turn &&
            !source->message.place.unroutable)
            group.held.items[group.held.count++] = *id;
    }
    /* A part was cancelled or has expired, so the group can never be whole. */
    if (group.held.count < ids.count)
        release(coordinator, &group);
    return group;
}

/* Makes the ids of a joined message's other parts name it, until `expires_at`. */
static void keep_aliases(struct coordinator *coordinator, const struct envelope *joined,
                         int64_t expires_at)
{
    struct reader segments = reader_of(joined->segments);
    for (struct segment segment; segment_next(&segments, &segment);) {
        if (!message_id_equal(segment.id, joined->id))
            alias_write(coordinator, segment.id, (struct alias){segment.id, joined->id},
                        expires_at);
    }
}

void multipart_drop_aliases(struct coordinator *coordinator, const struct status_record *record)
{
    struct rpc_status status;
    struct envelope summary;
    struct error error;
    if (sealed_decode(RPC_STATUS_FIELDS, record->content, &status, &coordinator->arena) &&
        envelope_decode(status.envelope, &summary, &error))
        keep_aliases(coordinator, &summary, record->due + ADMISSION_RETRY_WINDOW);
}

/* Past any status that the message can have. It counts only if that status is lost or damaged. */
static int64_t latest_alias_expiry(const struct coordinator *coordinator,
                                   const struct envelope *joined)
{
    const struct settings *settings = coordinator->settings;
    return MAX(message_times_of(coordinator, joined).expires_at, coordinator->now) +
           settings->dlr.timeout + settings->dlr.retention + DAY;
}

/* The group, whose last part is stored like the others, has all of its parts. */
static void join(struct coordinator *coordinator, struct group *group)
{
    struct parts parts = {ARENA_NEW(&coordinator->arena, struct envelope, group->held.count), 0};
    EACH(id, group->held)
        parts.items[parts.count++] = source_envelope(sources_find(coordinator, *id));
    struct envelope joined;
    struct bytes encoded = joining_join(parts, &coordinator->arena, &joined);
    if (encoded.data == NULL) {
        release(coordinator, group);
        return;
    }
    EACH(id, group->held)
        sources_remove(coordinator, *id);
    admission_store(coordinator, &joined, encoded, 0);
    keep_aliases(coordinator, &joined, latest_alias_expiry(coordinator, &joined));
    group->held.count = 0;
}

struct message_id multipart_admit(struct coordinator *coordinator, const struct envelope *part,
                                  const struct rpc_admission *admission)
{
    struct group group = read_group(coordinator, part);
    EACH(id, group.held) {
        if (sources_part_number(coordinator, *id) != part->concatenation.number)
            continue;
        struct envelope held = source_envelope(sources_find(coordinator, *id));
        if (joining_is_repeat(&held, part)) {
            alias_write(coordinator, part->id, (struct alias){held.id, held.id},
                        coordinator->now + ADMISSION_RETRY_WINDOW);
            return held.id;
        }
        release(coordinator, &group);
        break;
    }

    if (group.held.count == 0)
        group.deadline = turn_after(coordinator, MAX(admission->hold, 1)) / 1000;
    admission_store(coordinator, part, admission->envelope, group.deadline);
    group.held.items[group.held.count++] = part->id;
    if (group.held.count >= part->concatenation.total)
        join(coordinator, &group);
    write_group(coordinator, &group);
    return part->id;
}
