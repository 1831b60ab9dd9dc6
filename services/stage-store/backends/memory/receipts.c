#include "backends/memory/store.h"
#include "base/clock.h"

/* Each of these tables has one index. */
enum {
    INDEX,
};

/* The content follows. */
struct status_row {
    struct row row;
    int64_t due;
    bool finished;
};

/* A correlation, in its own slot of its message, or an unmatched receipt and its content. */
struct keyed_row {
    struct row row;
    uint64_t key;
};

/* The endpoint and the content follow. */
struct outbox_row {
    struct row row;
    int64_t due;
    uint32_t attempts;
    uint32_t endpoint_size;
};

static bool place_status(const struct row *row, struct placement *placement)
{
    const struct status_row *status = (const struct status_row *)row;
    placement->lane = bytes_at(&status->finished, sizeof(status->finished));
    placement->order = (uint64_t)status->due;
    return true;
}

static bool place_by_key(const struct row *row, struct placement *placement)
{
    placement->order = ((const struct keyed_row *)row)->key;
    return true;
}

static struct bytes endpoint_of(const struct outbox_row *item)
{
    return bytes_head(row_tail(&item->row, sizeof(*item)), item->endpoint_size);
}

static bool place_in_outbox(const struct row *row, struct placement *placement)
{
    const struct outbox_row *item = (const struct outbox_row *)row;
    *placement = (struct placement){endpoint_of(item), (uint64_t)item->due};
    return true;
}

void memory_receipts_init(struct backend *backend)
{
    table_of(backend, TABLE_STATUSES)->indexes[INDEX].place = place_status;
    table_of(backend, TABLE_CORRELATIONS)->indexes[INDEX].place = place_by_key;
    table_of(backend, TABLE_UNMATCHED)->indexes[INDEX].place = place_by_key;
    table_of(backend, TABLE_OUTBOX)->indexes[INDEX].place = place_in_outbox;
}

static struct row *make_status(const struct status_record *status)
{
    struct status_row head = {
        .row.id = status->id, .due = status->due, .finished = status->finished};
    return row_create(&head, sizeof(head), status->content, BYTES(""));
}

static void collect_statuses(struct scan scan, struct arena *arena, struct status_records *found)
{
    EACH_ROW(struct status_row, status, scan) {
        *ARRAY_ADD(arena, *found) = (struct status_record){
            .id = status->row.id,
            .finished = status->finished,
            .due = status->due,
            .content = row_tail(&status->row, sizeof(*status)),
        };
    }
}

static void add_status(struct backend *backend, const struct status_record *status)
{
    table_insert(table_of(backend, TABLE_STATUSES), make_status(status));
}

static void update_status(struct backend *backend, const struct status_record *status)
{
    table_update(table_of(backend, TABLE_STATUSES), make_status(status));
}

static void remove_status(struct backend *backend, struct message_id id)
{
    table_remove(table_of(backend, TABLE_STATUSES), id, 0);
}

static void read_statuses(struct backend *backend, struct message_ids ids, struct arena *arena,
                          struct status_records *found)
{
    EACH(id, ids)
        collect_statuses(table_scan_id(table_of(backend, TABLE_STATUSES), *id), arena, found);
}

static void list_statuses(struct backend *backend, bool finished, struct position after,
                          int64_t until, size_t limit, struct arena *arena,
                          struct status_records *found)
{
    struct table *statuses = table_of(backend, TABLE_STATUSES);
    struct bytes lane = bytes_at(&finished, sizeof(finished));
    collect_statuses(table_scan_lane(statuses, INDEX, lane, after, until, limit), arena, found);
}

/* Whether the correlation is stored. `slot` is where it is, or else a free one for it. */
static bool locate_correlation(const struct table *table, const struct correlation *correlation,
                               uint32_t *slot)
{
    *slot = 0;
    struct scan scan = table_scan_id(table, correlation->id);
    EACH_ROW(struct keyed_row, stored, scan) {
        *slot = stored->row.slot;
        if (stored->key == correlation->key)
            return true;
        ++*slot;
    }
    return false;
}

static void correlate(struct backend *backend, const struct correlation *correlation)
{
    struct table *table = table_of(backend, TABLE_CORRELATIONS);
    struct keyed_row head = {.row.id = correlation->id, .key = correlation->key};
    if (!locate_correlation(table, correlation, &head.row.slot))
        table_insert(table, row_create(&head, sizeof(head), BYTES(""), BYTES("")));
}

static void uncorrelate(struct backend *backend, const struct correlation *correlation)
{
    struct table *table = table_of(backend, TABLE_CORRELATIONS);
    uint32_t slot;
    if (locate_correlation(table, correlation, &slot))
        table_remove(table, correlation->id, slot);
}

static struct scan scan_range(struct backend *backend, enum table_name table,
                              struct key_range range)
{
    return table_scan_keys(table_of(backend, table), INDEX, range.first, range.last, range.limit);
}

static void resolve_ranges(struct backend *backend, struct key_ranges ranges, struct arena *arena,
                           struct correlations *found)
{
    EACH(range, ranges) {
        struct scan scan = scan_range(backend, TABLE_CORRELATIONS, *range);
        EACH_ROW(struct keyed_row, stored, scan)
            *ARRAY_ADD(arena, *found) = (struct correlation){stored->key, stored->row.id};
    }
}

static void resolve(struct backend *backend, const uint64_t *keys, size_t count,
                    struct arena *arena, struct correlations *found)
{
    for (size_t i = 0; i < count; i++) {
        struct key_range range = {keys[i], keys[i], SIZE_MAX};
        resolve_ranges(backend, (struct key_ranges){&range, 1}, arena, found);
    }
}

static void collect_unmatched(struct scan scan, struct arena *arena,
                              struct unmatched_receipts *found)
{
    EACH_ROW(struct keyed_row, receipt, scan) {
        *ARRAY_ADD(arena, *found) = (struct unmatched_receipt){
            .id = receipt->row.id,
            .key = receipt->key,
            .content = row_tail(&receipt->row, sizeof(*receipt)),
        };
    }
}

static void hold_unmatched(struct backend *backend, const struct unmatched_receipt *receipt)
{
    struct keyed_row head = {.row.id = receipt->id, .key = receipt->key};
    table_insert(table_of(backend, TABLE_UNMATCHED),
                 row_create(&head, sizeof(head), receipt->content, BYTES("")));
}

static void remove_unmatched(struct backend *backend, struct message_id id)
{
    table_remove(table_of(backend, TABLE_UNMATCHED), id, 0);
}

static void find_unmatched(struct backend *backend, struct key_ranges ranges, struct arena *arena,
                           struct unmatched_receipts *found)
{
    EACH(range, ranges)
        collect_unmatched(scan_range(backend, TABLE_UNMATCHED, *range), arena, found);
}

static void list_unmatched(struct backend *backend, struct message_id after, size_t limit,
                           struct arena *arena, struct unmatched_receipts *found)
{
    collect_unmatched(table_scan_after(table_of(backend, TABLE_UNMATCHED), after, limit), arena,
                      found);
}

static struct row *make_outbox_row(const struct outbox_record *item)
{
    struct outbox_row head = {
        .row.id = item->id,
        .due = item->due,
        .attempts = item->attempts,
        .endpoint_size = (uint32_t)item->endpoint.size,
    };
    return row_create(&head, sizeof(head), item->endpoint, item->content);
}

static void collect_outbox(struct scan scan, struct arena *arena, struct outbox_records *found)
{
    EACH_ROW(struct outbox_row, item, scan) {
        *ARRAY_ADD(arena, *found) = (struct outbox_record){
            .id = item->row.id,
            .endpoint = endpoint_of(item),
            .due = item->due,
            .attempts = item->attempts,
            .content = row_tail(&item->row, sizeof(*item) + item->endpoint_size),
        };
    }
}

static void post(struct backend *backend, const struct outbox_record *item)
{
    table_insert(table_of(backend, TABLE_OUTBOX), make_outbox_row(item));
}

static void repost(struct backend *backend, const struct outbox_record *item)
{
    table_update(table_of(backend, TABLE_OUTBOX), make_outbox_row(item));
}

static void settle(struct backend *backend, struct message_id id)
{
    table_remove(table_of(backend, TABLE_OUTBOX), id, 0);
}

static void read_outbox(struct backend *backend, struct message_ids ids, struct arena *arena,
                        struct outbox_records *found)
{
    EACH(id, ids)
        collect_outbox(table_scan_id(table_of(backend, TABLE_OUTBOX), *id), arena, found);
}

static void list_outbox(struct backend *backend, struct bytes endpoint, struct position after,
                        size_t limit, struct arena *arena, struct outbox_records *found)
{
    struct table *outbox = table_of(backend, TABLE_OUTBOX);
    collect_outbox(table_scan_lane(outbox, INDEX, endpoint, after, NEVER, limit), arena, found);
}

const struct receipts_interface memory_receipts = {
    .add_status = add_status,
    .update_status = update_status,
    .remove_status = remove_status,
    .read_statuses = read_statuses,
    .list_statuses = list_statuses,
    .correlate = correlate,
    .uncorrelate = uncorrelate,
    .resolve_ranges = resolve_ranges,
    .resolve = resolve,
    .hold_unmatched = hold_unmatched,
    .remove_unmatched = remove_unmatched,
    .find_unmatched = find_unmatched,
    .list_unmatched = list_unmatched,
    .post = post,
    .repost = repost,
    .settle = settle,
    .read_outbox = read_outbox,
    .list_outbox = list_outbox,
};
