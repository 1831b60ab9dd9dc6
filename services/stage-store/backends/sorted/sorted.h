/*
 * A sorted set of rows, which it does not own. A zeroed struct is an empty set.
 *
 * It is a sorted array cut into chunks: an entry costs 16 bytes, a search reads rows only to break
 * ties, and a change moves the entries of one chunk. No chunk is empty.
 */
#pragma once

#include "message/id.h"

/* How every stored record begins. */
struct row {
    struct message_id id;
    uint32_t slot;
    uint32_t size; /* of the whole record */
};

/* Keys compare by `order`, then id, then slot. */
struct sort_key {
    uint64_t order;
    struct message_id id;
    uint32_t slot;
};

struct sorted_entry {
    uint64_t order;
    const struct row *row;
};

struct sorted {
    struct chunk *chunks;
    size_t count;
    size_t capacity;
};

/* Any change to the set invalidates it. A zeroed cursor is at its end. */
struct cursor {
    const struct sorted *set;
    size_t chunk;
    size_t index;
};

void sorted_free(struct sorted *set);

/* The entry's key must be new to `sorted_insert`, and present for the other two. */
void sorted_insert(struct sorted *set, struct sorted_entry entry);
void sorted_remove(struct sorted *set, struct sorted_entry entry);
void sorted_replace(struct sorted *set, struct sorted_entry entry);

/* At the first entry that is not before `key`. */
struct cursor sorted_seek(const struct sorted *set, const struct sort_key *key);

/* NULL at the end. */
const struct sorted_entry *cursor_peek(const struct cursor *cursor);
const struct sorted_entry *cursor_next(struct cursor *cursor);

int sorted_compare(const struct sorted_entry *entry, const struct sort_key *key);
