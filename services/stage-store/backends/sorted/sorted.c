#include "backends/sorted/sorted.h"

#include "base/error.h"
#include "base/memory.h"

enum {
    CHUNK_FIRST_CAPACITY = 4, /* many sets stay tiny, such as the outbox of a quiet endpoint */
    CHUNK_MOST_ENTRIES = 128,
};

struct chunk {
    uint64_t first_order; /* a copy, so that finding the chunk stays within one array */
    struct sorted_entry *entries;
    uint32_t count;
    uint32_t capacity;
};

void sorted_free(struct sorted *set)
{
    for (size_t i = 0; i < set->count; i++)
        free(set->chunks[i].entries);
    free(set->chunks);
    *set = (struct sorted){0};
}

int sorted_compare(const struct sorted_entry *entry, const struct sort_key *key)
{
    if (entry->order != key->order)
        return COMPARE(entry->order, key->order);
    int order = message_id_compare(entry->row->id, key->id);
    return order != 0 ? order : COMPARE(entry->row->slot, key->slot);
}

static bool starts_after(const struct chunk *chunk, const struct sort_key *key)
{
    if (chunk->first_order != key->order)
        return chunk->first_order > key->order;
    return sorted_compare(&chunk->entries[0], key) > 0;
}

/* Where the key is or would go, which may be just past the end of a chunk. */
static struct cursor locate(const struct sorted *set, const struct sort_key *key)
{
    struct cursor at = {.set = set};
    /* Most keys are new, and follow all the others. */
    const struct chunk *last = &set->chunks[set->count - 1];
    if (last->count > 0 && sorted_compare(&last->entries[last->count - 1], key) < 0) {
        at.chunk = set->count - 1;
        at.index = last->count;
        return at;
    }
    for (size_t end = set->count; end - at.chunk > 1;) {
        size_t middle = at.chunk + (end - at.chunk) / 2;
        if (starts_after(&set->chunks[middle], key))
            end = middle;
        else
            at.chunk = middle;
    }
    const struct chunk *chunk = &set->chunks[at.chunk];
    for (size_t end = chunk->count; at.index < end;) {
        size_t middle = at.index + (end - at.index) / 2;
        if (sorted_compare(&chunk->entries[middle], key) < 0)
            at.index = middle + 1;
        else
            end = middle;
    }
    return at;
}

static struct sort_key key_of(struct sorted_entry entry)
{
    return (struct sort_key){entry.order, entry.row->id, entry.row->slot};
}

static struct cursor locate_present(const struct sorted *set, struct sorted_entry entry)
{
    struct sort_key key = key_of(entry);
    struct cursor at = sorted_seek(set, &key);
    const struct sorted_entry *found = cursor_peek(&at);
    ENSURE(found != NULL && sorted_compare(found, &key) == 0);
    return at;
}

static void add_chunk(struct sorted *set, size_t at)
{
    if (set->count == set->capacity) {
        set->capacity = MAX(set->capacity * 2, 1);
        set->chunks = memory_resize(set->chunks, set->capacity, sizeof(struct chunk));
    }
    memmove(&set->chunks[at + 1], &set->chunks[at], (set->count - at) * sizeof(struct chunk));
    set->chunks[at] = (struct chunk){0};
    set->count++;
}

static void drop_chunk(struct sorted *set, size_t at)
{
    free(set->chunks[at].entries);
    set->count--;
    memmove(&set->chunks[at], &set->chunks[at + 1], (set->count - at) * sizeof(struct chunk));
}

static void put(struct chunk *chunk, size_t index, const struct sorted_entry *entries, size_t count)
{
    size_t needed = chunk->count + count;
    if (needed > chunk->capacity) {
        chunk->capacity =
            needed <= CHUNK_FIRST_CAPACITY ? CHUNK_FIRST_CAPACITY : CHUNK_MOST_ENTRIES;
        chunk->entries = memory_resize(chunk->entries, chunk->capacity, sizeof(*entries));
    }
    ENSURE(chunk->entries != NULL);
    struct sorted_entry *gap = &chunk->entries[index];
    memmove(gap + count, gap, (chunk->count - index) * sizeof(*entries));
    memcpy(gap, entries, count * sizeof(*entries));
    chunk->count = (uint32_t)needed;
    chunk->first_order = chunk->entries[0].order;
}

/* Makes room at `at`, which is in a full chunk, and returns where that place is now. */
static struct cursor split(struct sorted *set, struct cursor at)
{
    /* Keys mostly rise, and leaving the last chunk full keeps such a set dense. */
    bool appending = at.chunk == set->count - 1 && at.index == CHUNK_MOST_ENTRIES;
    uint32_t kept = appending ? CHUNK_MOST_ENTRIES : CHUNK_MOST_ENTRIES / 2;
    add_chunk(set, at.chunk + 1);
    struct chunk *left = &set->chunks[at.chunk];
    if (!appending)
        put(left + 1, 0, &left->entries[kept], left->count - kept);
    left->count = kept;
    return at.index < kept ? at : (struct cursor){set, at.chunk + 1, at.index - kept};
}

void sorted_insert(struct sorted *set, struct sorted_entry entry)
{
    if (set->count == 0)
        add_chunk(set, 0);
    struct sort_key key = key_of(entry);
    struct cursor at = locate(set, &key);
    if (set->chunks[at.chunk].count == CHUNK_MOST_ENTRIES)
        at = split(set, at);
    put(&set->chunks[at.chunk], at.index, &entry, 1);
}

/* So that a few survivors cannot each hold on to a whole chunk. */
static bool merge_with_next(struct sorted *set, size_t at)
{
    struct chunk *left = &set->chunks[at];
    if (at + 1 == set->count || left[0].count + left[1].count > CHUNK_MOST_ENTRIES / 2)
        return false;
    put(left, left->count, left[1].entries, left[1].count);
    drop_chunk(set, at + 1);
    return true;
}

void sorted_remove(struct sorted *set, struct sorted_entry entry)
{
    struct cursor at = locate_present(set, entry);
    struct chunk *chunk = &set->chunks[at.chunk];
    if (--chunk->count == 0) {
        drop_chunk(set, at.chunk);
        return;
    }
    struct sorted_entry *gap = &chunk->entries[at.index];
    memmove(gap, gap + 1, (chunk->count - at.index) * sizeof(*gap));
    chunk->first_order = chunk->entries[0].order;
    if (!merge_with_next(set, at.chunk) && at.chunk > 0)
        merge_with_next(set, at.chunk - 1);
}

void sorted_replace(struct sorted *set, struct sorted_entry entry)
{
    struct cursor at = locate_present(set, entry);
    set->chunks[at.chunk].entries[at.index] = entry;
}

static void leave_finished_chunk(struct cursor *cursor)
{
    if (cursor->index == cursor->set->chunks[cursor->chunk].count)
        *cursor = (struct cursor){cursor->set, cursor->chunk + 1, 0};
}

struct cursor sorted_seek(const struct sorted *set, const struct sort_key *key)
{
    if (set->count == 0)
        return (struct cursor){0};
    struct cursor at = locate(set, key);
    leave_finished_chunk(&at);
    return at;
}

const struct sorted_entry *cursor_peek(const struct cursor *cursor)
{
    if (cursor->set == NULL || cursor->chunk == cursor->set->count)
        return NULL;
    return &cursor->set->chunks[cursor->chunk].entries[cursor->index];
}

const struct sorted_entry *cursor_next(struct cursor *cursor)
{
    const struct sorted_entry *entry = cursor_peek(cursor);
    if (entry != NULL) {
        cursor->index++;
        leave_finished_chunk(cursor);
    }
    return entry;
}
