/*
 * A table: rows by (id, slot), with indexes, whose changes go into an undo log so that it can roll
 * back.
 *
 * A stored row never changes. An update puts a new row in its place, and the old one lives until
 * the commit, which is why a read may point into rows. sql/journal_rows.h says why the SQL backends
 * keep their few rows in memory another way.
 */
#pragma once

#include "backends/backend.h"
#include "backends/sorted/sorted.h"

enum {
    TABLE_MOST_INDEXES = 2,
};

/* Where a row is in an index, which keeps one order for each lane. */
struct placement {
    struct bytes lane; /* points into the row */
    uint64_t order;
};

/* False if the row is not in the index. */
typedef bool place_function(const struct row *row, struct placement *placement);

struct index {
    place_function *place; /* NULL if the table has no such index */
    struct sorted unnamed; /* the lane whose name is empty */
    struct lane *lanes;
};

/* The changes of the open transaction. */
struct undo_log {
    struct error *failure; /* once it is set, tables neither change nor find anything */
    struct arena arena;
    ARRAY(struct change) changes;
};

struct table {
    struct undo_log *undo_log;
    struct sorted by_id;
    struct index indexes[TABLE_MOST_INDEXES];
    size_t size; /* roughly the memory that it holds */
};

/* A bounded walk along a lane. Any change to the table invalidates it. */
struct scan {
    struct cursor cursor;
    uint64_t last_order;
    size_t left;
};

/* A copy of `head`, which begins with a struct row, followed by the two runs of bytes. */
struct row *row_create(const void *head, size_t head_size, struct bytes first, struct bytes second);
struct row *row_copy(const struct row *row);

/* What follows the first `offset` bytes of the row. */
static inline struct bytes row_tail(const struct row *row, size_t offset)
{
    return bytes_at((const uint8_t *)row + offset, row->size - offset);
}

void undo_log_commit(struct undo_log *undo_log);
void undo_log_rollback(struct undo_log *undo_log);

void table_free(struct table *table);

/* Takes the row. If its key is present, the transaction fails with ERROR_CONFLICT. */
void table_insert(struct table *table, struct row *row);

/* Takes the row, and puts it in the place of the one with its key, if there is one. */
void table_update(struct table *table, struct row *row);

void table_remove(struct table *table, struct message_id id, uint32_t slot);

/* NULL if it is absent. */
const void *table_find(const struct table *table, struct message_id id, uint32_t slot);

/* The rows of one id, by slot. */
struct scan table_scan_id(const struct table *table, struct message_id id);

/* Up to `limit` rows by id, after (`after`, slot 0). */
struct scan table_scan_after(const struct table *table, struct message_id after, size_t limit);

/* Up to `limit` rows of a lane whose order is a time, after `after` and up to `until`. */
struct scan table_scan_lane(const struct table *table, size_t index, struct bytes lane,
                            struct position after, int64_t until, size_t limit);

/* Up to `limit` rows of the unnamed lane, whose order is from `first` to `last`. */
struct scan table_scan_keys(const struct table *table, size_t index, uint64_t first, uint64_t last,
                            size_t limit);

/* NULL after the last. */
const void *scan_next(struct scan *scan);

/* NOLINTBEGIN(bugprone-macro-parentheses): `type` is a type, and `row` a name being declared. */
#define EACH_ROW(type, row, scan) for (const type *row; (row = scan_next(&(scan))) != NULL;)
/* NOLINTEND(bugprone-macro-parentheses) */
