#include "backends/memory/named.h"
#include "backends/memory/store.h"
#include "base/clock.h"

enum {
    BY_SCHEDULE,
    BY_EXPIRY,
};

struct schedule_lane {
    uint8_t priority;
    bool unroutable;
};

/* The sender and the envelope follow. */
struct message_row {
    struct row row;
    int64_t due;
    int64_t expires_at;
    uint32_t sender_size;
    struct schedule_lane lane;
};

static bool place_in_schedule(const struct row *row, struct placement *placement)
{
    const struct message_row *message = (const struct message_row *)row;
    placement->lane = bytes_at(&message->lane, sizeof(message->lane));
    placement->order = (uint64_t)message->due;
    return message->due != 0;
}

static bool place_by_expiry(const struct row *row, struct placement *placement)
{
    placement->order = (uint64_t)((const struct message_row *)row)->expires_at;
    return true;
}

void memory_pending_init(struct backend *backend)
{
    struct table *messages = table_of(backend, TABLE_MESSAGES);
    messages->indexes[BY_SCHEDULE].place = place_in_schedule;
    messages->indexes[BY_EXPIRY].place = place_by_expiry;
    named_index_by_number(table_of(backend, TABLE_NOTES));
}

static void set_place(struct message_row *message, struct pending_place place)
{
    message->due = place.due;
    message->lane = (struct schedule_lane){place.priority, place.unroutable};
}

static void admit(struct backend *backend, const struct pending_message *message)
{
    struct message_row head = {
        .row.id = message->id,
        .expires_at = message->expires_at,
        .sender_size = (uint32_t)message->sender.size,
    };
    set_place(&head, message->place);
    table_insert(table_of(backend, TABLE_MESSAGES),
                 row_create(&head, sizeof(head), message->sender, message->envelope));
}

static void read_messages(struct backend *backend, struct message_ids ids, struct arena *arena,
                          struct pending_messages *found)
{
    EACH(id, ids) {
        const struct message_row *message = table_find(table_of(backend, TABLE_MESSAGES), *id, 0);
        if (message == NULL)
            continue;
        struct bytes tail = row_tail(&message->row, sizeof(*message));
        *ARRAY_ADD(arena, *found) = (struct pending_message){
            .id = *id,
            .place = {message->lane.priority, message->lane.unroutable, message->due},
            .expires_at = message->expires_at,
            .sender = bytes_head(tail, message->sender_size),
            .envelope = bytes_skip(tail, message->sender_size),
        };
    }
}

static void defer(struct backend *backend, struct message_id id, struct pending_place place)
{
    struct table *messages = table_of(backend, TABLE_MESSAGES);
    const struct row *before = table_find(messages, id, 0);
    if (before == NULL)
        return;
    struct row *after = row_copy(before);
    set_place((struct message_row *)after, place);
    table_update(messages, after);
}

static void complete(struct backend *backend, struct message_id id)
{
    table_remove(table_of(backend, TABLE_MESSAGES), id, 0);
}

static void list_scheduled(struct backend *backend, uint8_t priority, bool unroutable,
                           struct position after, size_t limit, struct arena *arena,
                           struct positions *found)
{
    struct schedule_lane lane = {priority, unroutable};
    struct scan scan = table_scan_lane(table_of(backend, TABLE_MESSAGES), BY_SCHEDULE,
                                       bytes_at(&lane, sizeof(lane)), after, NEVER, limit);
    EACH_ROW(struct message_row, message, scan)
        *ARRAY_ADD(arena, *found) = (struct position){.due = message->due, .id = message->row.id};
}

static void list_expired(struct backend *backend, struct position after, int64_t until,
                         size_t limit, struct arena *arena, struct positions *found)
{
    struct scan scan = table_scan_lane(table_of(backend, TABLE_MESSAGES), BY_EXPIRY, BYTES(""),
                                       after, until, limit);
    EACH_ROW(struct message_row, message, scan)
        *ARRAY_ADD(arena, *found) =
            (struct position){.due = message->expires_at, .id = message->row.id};
}

static void list(struct backend *backend, struct message_id after, size_t limit,
                 struct arena *arena, struct message_ids *found)
{
    struct scan scan = table_scan_after(table_of(backend, TABLE_MESSAGES), after, limit);
    EACH_ROW(struct row, row, scan)
        *ARRAY_ADD(arena, *found) = row->id;
}

static void remember(struct backend *backend, const struct pending_note *note)
{
    named_write(table_of(backend, TABLE_NOTES), note->key, note->expires_at, note->value);
}

static void recall(struct backend *backend, const struct bytes *keys, size_t count,
                   struct arena *arena, struct pending_notes *found)
{
    for (size_t i = 0; i < count; i++) {
        const struct named_row *note = named_find(table_of(backend, TABLE_NOTES), keys[i]);
        if (note != NULL)
            *ARRAY_ADD(arena, *found) =
                (struct pending_note){named_name(note), named_value(note), note->number};
    }
}

static void list_notes(struct backend *backend, struct bytes after, size_t limit,
                       struct arena *arena, struct pending_notes *found)
{
    struct scan scan = named_scan_after(table_of(backend, TABLE_NOTES), after, limit);
    EACH_ROW(struct named_row, note, scan)
        *ARRAY_ADD(arena, *found) =
            (struct pending_note){named_name(note), named_value(note), note->number};
}

static void sweep_notes(struct backend *backend, int64_t until, size_t limit, size_t *removed)
{
    struct table *notes = table_of(backend, TABLE_NOTES);
    for (*removed = 0; *removed < limit; ++*removed) {
        struct scan scan =
            table_scan_lane(notes, NAMED_BY_NUMBER, BYTES(""), (struct position){0}, until, 1);
        const struct row *oldest = scan_next(&scan);
        if (oldest == NULL)
            return;
        table_remove(notes, oldest->id, oldest->slot);
    }
}

const struct pending_interface memory_pending = {
    .admit = admit,
    .read = read_messages,
    .defer = defer,
    .complete = complete,
    .quarantine = complete,
    .list_scheduled = list_scheduled,
    .list_expired = list_expired,
    .list = list,
    .remember = remember,
    .recall = recall,
    .list_notes = list_notes,
    .sweep_notes = sweep_notes,
};
