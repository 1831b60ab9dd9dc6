#include "pending/key_count.h"

#include "base/reader.h"

/* The note is a list of these. */
struct hour {
    int64_t end;
    int64_t messages;
};

struct bytes key_count_note(struct pending *pending, struct bytes party)
{
    return bytes_of(arena_format(&pending->step->arena, "k%.*s", BYTES_ARGUMENTS(party)));
}

static struct reader read_hours(const struct pending *pending, struct bytes note_key)
{
    const struct pending_note *note = notes_find(pending, note_key);
    return reader_of(note ? note->value : (struct bytes){0});
}

/* Passes over those that have ended. */
static bool next_hour(struct reader *hours, int64_t now, struct hour *hour)
{
    do {
        hour->end = (int64_t)reader_u64(hours);
        hour->messages = (int64_t)reader_u64(hours);
    } while (!hours->failed && hour->end <= now);
    return !hours->failed;
}

static void append_hour(struct buffer *hours, struct hour hour)
{
    buffer_append_u64(hours, (uint64_t)hour.end);
    buffer_append_u64(hours, (uint64_t)hour.messages);
}

int64_t key_count_read(const struct pending *pending, struct bytes note_key)
{
    struct reader hours = read_hours(pending, note_key);
    int64_t count = 0;
    for (struct hour hour; next_hour(&hours, pending->step->now, &hour);)
        count += hour.messages;
    return count;
}

void key_count_add(struct pending *pending, struct bytes note_key, size_t messages,
                   int64_t expires_at)
{
    struct hour added = {(expires_at / HOUR + 1) * HOUR, (int64_t)messages};
    struct pending_note note = {.key = note_key, .expires_at = added.end};
    struct reader hours = read_hours(pending, note_key);
    buffer_clear(&pending->step->scratch);
    for (struct hour hour; next_hour(&hours, pending->step->now, &hour);) {
        note.expires_at = MAX(note.expires_at, hour.end);
        if (hour.end == added.end)
            added.messages += hour.messages;
        else
            append_hour(&pending->step->scratch, hour);
    }
    append_hour(&pending->step->scratch, added);
    note.value = arena_copy(&pending->step->arena, buffer_bytes(&pending->step->scratch));
    notes_write(pending, &note);
}
