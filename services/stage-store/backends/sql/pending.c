#include "backends/pending.h"
#include "backends/sql/rows.h"

static void admit(struct backend *backend, const struct pending_message *message)
{
    const struct pending_place *place = &message->place;
    rows_write(
        backend, SQL_PENDING_ADMIT,
        ROW([PENDING_ID] = ID(message->id), [PENDING_PRIORITY] = NUMBER(place->priority),
            [PENDING_UNROUTABLE] = NUMBER(place->unroutable), [PENDING_DUE] = NUMBER(place->due),
            [PENDING_EXPIRES_AT] = NUMBER(message->expires_at),
            [PENDING_SENDER] = DATA(message->sender),
            [PENDING_ENVELOPE] = DATA(message->envelope)));
}

static void read_pending(struct backend *backend, struct message_ids ids, struct arena *arena,
                         struct pending_messages *found)
{
    struct result result = rows_look_up_ids(backend, SQL_PENDING_READ, ids, arena);
    EACH_RESULT(row, result) {
        *ARRAY_ADD(arena, *found) = (struct pending_message){
            .id = row[PENDING_ID].id,
            .place = {(uint8_t)row[PENDING_PRIORITY].integer, row[PENDING_UNROUTABLE].integer != 0,
                      row[PENDING_DUE].integer},
            .expires_at = row[PENDING_EXPIRES_AT].integer,
            .sender = row[PENDING_SENDER].bytes,
            .envelope = row[PENDING_ENVELOPE].bytes,
        };
    }
}

static void defer(struct backend *backend, struct message_id id, struct pending_place place)
{
    rows_write(
        backend, SQL_PENDING_DEFER,
        ROW([PENDING_ID] = ID(id), [PENDING_PRIORITY] = NUMBER(place.priority),
            [PENDING_UNROUTABLE] = NUMBER(place.unroutable), [PENDING_DUE] = NUMBER(place.due)));
}

static void complete_pending(struct backend *backend, struct message_id id)
{
    rows_write(backend, SQL_PENDING_COMPLETE, ROW(ID(id)));
}

static void quarantine(struct backend *backend, struct message_id id)
{
    struct arena arena = {0};
    struct pending_messages found = {0};
    read_pending(backend, (struct message_ids){&id, 1}, &arena, &found);
    EACH(message, found)
        rows_write(backend, SQL_QUARANTINE_ADD,
                   ROW([QUARANTINE_ID] = ID(id), [QUARANTINE_ENVELOPE] = DATA(message->envelope)));
    complete_pending(backend, id);
    arena_free(&arena);
}

/* These lists select a time and then the id. */
static void add_positions(struct result result, struct arena *arena, struct positions *found)
{
    EACH_RESULT(row, result)
        *ARRAY_ADD(arena, *found) = (struct position){.due = row[0].integer, .id = row[1].id};
}

static void list_scheduled(struct backend *backend, uint8_t priority, bool unroutable,
                           struct position after, size_t limit, struct arena *arena,
                           struct positions *found)
{
    union sql_value *row =
        ROW(NUMBER(priority), NUMBER(unroutable), NUMBER(after.due), ID(after.id), NUMBER(limit));
    add_positions(rows_list(backend, SQL_PENDING_LIST_SCHEDULED, row, arena), arena, found);
}

static void list_expired(struct backend *backend, struct position after, int64_t until,
                         size_t limit, struct arena *arena, struct positions *found)
{
    union sql_value *row = ROW(NUMBER(after.due), ID(after.id), NUMBER(until), NUMBER(limit));
    add_positions(rows_list(backend, SQL_PENDING_LIST_EXPIRED, row, arena), arena, found);
}

static void list_pending(struct backend *backend, struct message_id after, size_t limit,
                         struct arena *arena, struct message_ids *found)
{
    struct result result =
        rows_list(backend, SQL_PENDING_LIST, ROW(ID(after), NUMBER(limit)), arena);
    EACH_RESULT(row, result)
        *ARRAY_ADD(arena, *found) = row[0].id;
}

static void remember(struct backend *backend, const struct pending_note *note)
{
    rows_write(backend, SQL_NOTE_WRITE,
               ROW([NOTE_KEY] = DATA(note->key), [NOTE_VALUE] = DATA(note->value),
                   [NOTE_EXPIRES_AT] = NUMBER(note->expires_at)));
}

static void add_notes(struct result result, struct arena *arena, struct pending_notes *found)
{
    EACH_RESULT(row, result)
        *ARRAY_ADD(arena, *found) = (struct pending_note){
            row[NOTE_KEY].bytes, row[NOTE_VALUE].bytes, row[NOTE_EXPIRES_AT].integer};
}

static void recall(struct backend *backend, const struct bytes *keys, size_t count,
                   struct arena *arena, struct pending_notes *found)
{
    add_notes(rows_look_up(backend, SQL_NOTE_READ, keys, sizeof(*keys), count, arena), arena,
              found);
}

static void list_notes(struct backend *backend, struct bytes after, size_t limit,
                       struct arena *arena, struct pending_notes *found)
{
    add_notes(rows_list(backend, SQL_NOTE_LIST, ROW(DATA(after), NUMBER(limit)), arena), arena,
              found);
}

static void sweep_notes(struct backend *backend, int64_t until, size_t limit, size_t *removed)
{
    struct arena arena = {0};
    struct result result =
        rows_list(backend, SQL_NOTE_LIST_EXPIRED, ROW(NUMBER(until), NUMBER(limit)), &arena);
    *removed = result.rows.count;
    EACH_RESULT(row, result)
        rows_write(backend, SQL_NOTE_REMOVE, row);
    arena_free(&arena);
}

const struct pending_interface sql_pending = {
    .admit = admit,
    .read = read_pending,
    .defer = defer,
    .complete = complete_pending,
    .quarantine = quarantine,
    .list_scheduled = list_scheduled,
    .list_expired = list_expired,
    .list = list_pending,
    .remember = remember,
    .recall = recall,
    .list_notes = list_notes,
    .sweep_notes = sweep_notes,
};
