#include "backends/memory/table.h"

#include "base/collections.h"

enum {
    ROW_OVERHEAD = 80, /* the allocator's, and the entries that point at the row */
};

/* It exists only while it has rows. */
struct lane {
    UT_hash_handle hh;
    struct sorted rows;
    uint8_t name[];
};

/* Either row may be NULL. */
struct change {
    struct table *table;
    const struct row *before;
    const struct row *after;
};

struct row *row_create(const void *head, size_t head_size, struct bytes first, struct bytes second)
{
    size_t size = head_size + first.size + second.size;
    ENSURE(size <= UINT32_MAX);
    struct row *row = memory_resize(NULL, 1, size);
    uint8_t *end = mempcpy(row, head, head_size);
    if (first.size > 0)
        end = mempcpy(end, first.data, first.size);
    if (second.size > 0)
        memcpy(end, second.data, second.size);
    row->size = (uint32_t)size;
    return row;
}

struct row *row_copy(const struct row *row)
{
    return row_create(row, row->size, BYTES(""), BYTES(""));
}

static struct lane *find_lane(const struct index *index, struct bytes name)
{
    struct lane *lane;
    HASH_FIND(hh, index->lanes, name.data, (unsigned)name.size, lane);
    return lane;
}

static void free_lane(struct lane *lane)
{
    sorted_free(&lane->rows);
    free(lane);
}

static struct sorted *open_lane(struct index *index, struct bytes name)
{
    if (name.size == 0)
        return &index->unnamed;
    struct lane *lane = find_lane(index, name);
    if (lane == NULL) {
        lane = memory_allocate(1, sizeof(*lane) + name.size);
        memcpy(lane->name, name.data, name.size);
        HASH_ADD_KEYPTR(hh, index->lanes, lane->name, (unsigned)name.size, lane);
    }
    return &lane->rows;
}

static void close_lane_if_empty(struct index *index, struct sorted *rows)
{
    if (rows->count > 0 || rows == &index->unnamed)
        return;
    struct lane *lane = CONTAINER_OF(rows, struct lane, rows);
    ENSURE(index->lanes != NULL);
    HASH_DELETE(hh, index->lanes, lane);
    free_lane(lane);
}

static void update_index(struct index *index, const struct row *before, const struct row *after)
{
    struct placement from = {0};
    struct placement to = {0};
    bool leaves = before != NULL && index->place(before, &from);
    bool enters = after != NULL && index->place(after, &to);
    if (leaves && enters && from.order == to.order && bytes_equal(from.lane, to.lane)) {
        sorted_replace(open_lane(index, to.lane), (struct sorted_entry){to.order, after});
        return;
    }
    if (enters)
        sorted_insert(open_lane(index, to.lane), (struct sorted_entry){to.order, after});
    if (leaves) {
        struct sorted *rows = open_lane(index, from.lane);
        sorted_remove(rows, (struct sorted_entry){from.order, before});
        close_lane_if_empty(index, rows);
    }
}

static struct sorted_entry entry_by_id(const struct row *row)
{
    return (struct sorted_entry){message_id_rank(row->id), row};
}

static size_t memory_of(const struct row *row)
{
    return row ? row->size + ROW_OVERHEAD : 0;
}

static void apply(struct table *table, const struct row *before, const struct row *after)
{
    if (before != NULL && after != NULL)
        sorted_replace(&table->by_id, entry_by_id(after));
    else if (after != NULL)
        sorted_insert(&table->by_id, entry_by_id(after));
    else if (before != NULL)
        sorted_remove(&table->by_id, entry_by_id(before));
    for (size_t i = 0; i < TABLE_MOST_INDEXES && table->indexes[i].place != NULL; i++)
        update_index(&table->indexes[i], before, after);
    table->size = table->size + memory_of(after) - memory_of(before);
}

static void change(struct table *table, const struct row *before, const struct row *after)
{
    struct undo_log *undo_log = table->undo_log;
    *ARRAY_ADD(&undo_log->arena, undo_log->changes) = (struct change){table, before, after};
    apply(table, before, after);
}

static void clear_undo_log(struct undo_log *undo_log)
{
    arena_reset(&undo_log->arena);
    undo_log->changes.items = NULL;
    undo_log->changes.count = 0;
}

void undo_log_commit(struct undo_log *undo_log)
{
    EACH(done, undo_log->changes)
        free((void *)done->before);
    clear_undo_log(undo_log);
}

void undo_log_rollback(struct undo_log *undo_log)
{
    for (size_t i = undo_log->changes.count; i-- > 0;) {
        const struct change *done = &undo_log->changes.items[i];
        apply(done->table, done->after, done->before);
        free((void *)done->after);
    }
    clear_undo_log(undo_log);
}

void table_free(struct table *table)
{
    struct cursor cursor = sorted_seek(&table->by_id, &(struct sort_key){0});
    for (const struct sorted_entry *entry; (entry = cursor_next(&cursor)) != NULL;)
        free((void *)entry->row);
    sorted_free(&table->by_id);
    for (size_t i = 0; i < TABLE_MOST_INDEXES; i++) {
        sorted_free(&table->indexes[i].unnamed);
        HASH_RELEASE(table->indexes[i].lanes, free_lane);
    }
}

static bool has_failed(const struct table *table)
{
    return table->undo_log->failure->kind != ERROR_NONE;
}

void table_insert(struct table *table, struct row *row)
{
    if (table_find(table, row->id, row->slot) != NULL) {
        error_set(table->undo_log->failure, ERROR_CONFLICT, "the record %s is already stored",
                  message_id_format(row->id).text);
    }
    if (has_failed(table))
        free(row);
    else
        change(table, NULL, row);
}

void table_update(struct table *table, struct row *row)
{
    const struct row *before = table_find(table, row->id, row->slot);
    if (before != NULL)
        change(table, before, row);
    else
        free(row);
}

void table_remove(struct table *table, struct message_id id, uint32_t slot)
{
    const struct row *before = table_find(table, id, slot);
    if (before != NULL)
        change(table, before, NULL);
}

static struct cursor seek(const struct table *table, const struct sorted *rows,
                          const struct sort_key *key)
{
    return has_failed(table) ? (struct cursor){0} : sorted_seek(rows, key);
}

static bool is_at(const struct cursor *cursor, const struct sort_key *key)
{
    const struct sorted_entry *entry = cursor_peek(cursor);
    return entry != NULL && sorted_compare(entry, key) == 0;
}

static struct cursor seek_after(const struct table *table, const struct sorted *rows,
                                const struct sort_key *key)
{
    struct cursor cursor = seek(table, rows, key);
    if (is_at(&cursor, key))
        cursor_next(&cursor);
    return cursor;
}

const void *table_find(const struct table *table, struct message_id id, uint32_t slot)
{
    struct sort_key key = {message_id_rank(id), id, slot};
    struct cursor cursor = seek(table, &table->by_id, &key);
    return is_at(&cursor, &key) ? cursor_peek(&cursor)->row : NULL;
}

struct scan table_scan_id(const struct table *table, struct message_id id)
{
    struct sort_key key = {message_id_rank(id), id, 0};
    struct scan scan = {.cursor = seek(table, &table->by_id, &key), .last_order = key.order};
    struct cursor ahead = scan.cursor;
    for (const struct sorted_entry *entry;
         (entry = cursor_next(&ahead)) != NULL && message_id_equal(entry->row->id, id);)
        scan.left++;
    return scan;
}

struct scan table_scan_after(const struct table *table, struct message_id after, size_t limit)
{
    struct sort_key key = {message_id_rank(after), after, 0};
    return (struct scan){seek_after(table, &table->by_id, &key), UINT64_MAX, limit};
}

struct scan table_scan_lane(const struct table *table, size_t index, struct bytes lane,
                            struct position after, int64_t until, size_t limit)
{
    const struct lane *named = lane.size > 0 ? find_lane(&table->indexes[index], lane) : NULL;
    if (until < 0 || (lane.size > 0 && named == NULL))
        return (struct scan){0};
    const struct sorted *rows = named ? &named->rows : &table->indexes[index].unnamed;
    struct sort_key key = {(uint64_t)MAX(after.due, 0), after.id, after.slot};
    return (struct scan){seek_after(table, rows, &key), (uint64_t)until, limit};
}

struct scan table_scan_keys(const struct table *table, size_t index, uint64_t first, uint64_t last,
                            size_t limit)
{
    struct sort_key start = {.order = first};
    return (struct scan){seek(table, &table->indexes[index].unnamed, &start), last, limit};
}

const void *scan_next(struct scan *scan)
{
    const struct sorted_entry *entry = scan->left > 0 ? cursor_next(&scan->cursor) : NULL;
    if (entry == NULL || entry->order > scan->last_order)
        return NULL;
    scan->left--;
    return entry->row;
}
