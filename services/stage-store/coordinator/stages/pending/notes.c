#include "pending/notes.h"

#include "base/reader.h"

struct note {
    struct pending_note stored; /* expired, if the backend has none */
    UT_hash_handle hh;
};

static struct note *find(const struct pending *pending, struct bytes key)
{
    struct note *note;
    HASH_FIND(hh, pending->notes, key.data, key.size, note);
    return note;
}

static void keep(struct pending *pending, const struct pending_note *stored)
{
    struct note *note = find(pending, stored->key);
    if (note == NULL) {
        note = ARENA_NEW(&pending->step->arena, struct note, 1);
        HASH_ADD_KEYPTR(hh, pending->notes, stored->key.data, stored->key.size, note);
    }
    note->stored = *stored;
}

void notes_load(struct pending *pending, struct note_keys keys)
{
    struct note_keys missing = {0};
    EACH(key, keys) {
        if (find(pending, *key) == NULL) {
            keep(pending, &(struct pending_note){.key = *key});
            *ARRAY_ADD(&pending->step->arena, missing) = *key;
        }
    }
    if (missing.count == 0)
        return;

    struct pending_notes found = {0};
    STORE(pending, recall, missing.items, missing.count, &pending->step->arena, &found);
    EACH(stored, found)
        keep(pending, stored);
}

const struct pending_note *notes_find(const struct pending *pending, struct bytes key)
{
    const struct note *note = find(pending, key);
    return note != NULL && note->stored.expires_at > pending->step->now ? &note->stored : NULL;
}

void notes_write(struct pending *pending, const struct pending_note *note)
{
    STORE(pending, remember, note);
    keep(pending, note);
}

void notes_end_step(struct pending *pending)
{
    HASH_CLEAR(hh, pending->notes);
}

struct bytes note_key_of_id(struct pending *pending, char letter, struct message_id id)
{
    uint8_t *key = ARENA_NEW(&pending->step->arena, uint8_t, 1 + sizeof(id));
    key[0] = (uint8_t)letter;
    memcpy(key + 1, &id, sizeof(id));
    return bytes_at(key, 1 + sizeof(id));
}

struct bytes alias_key(struct pending *pending, struct message_id id)
{
    return note_key_of_id(pending, 'a', id);
}

bool alias_find(struct pending *pending, struct message_id id, struct alias *alias)
{
    const struct pending_note *note = notes_find(pending, alias_key(pending, id));
    if (note == NULL || note->value.size != sizeof(*alias))
        return false;
    memcpy(alias, note->value.data, sizeof(*alias));
    return true;
}

void alias_write(struct pending *pending, struct message_id id, struct alias alias,
                 int64_t expires_at)
{
    notes_write(pending,
                &(struct pending_note){
                    .key = alias_key(pending, id),
                    .value = arena_copy(&pending->step->arena, bytes_at(&alias, sizeof(alias))),
                    .expires_at = expires_at,
                });
}

void aliases_write_for_parts(struct pending *pending, const struct envelope *joined,
                             int64_t expires_at)
{
    struct reader segments = reader_of(joined->segments);
    for (struct segment segment; segment_next(&segments, &segment);) {
        if (!message_id_equal(segment.id, joined->id))
            alias_write(pending, segment.id, (struct alias){segment.id, joined->id}, expires_at);
    }
}
