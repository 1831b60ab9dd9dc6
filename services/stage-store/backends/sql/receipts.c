#include "backends/receipts.h"
#include "backends/sql/correlation_set.h"
#include "backends/sql/rows.h"

static void write_status(struct backend *backend, enum sql_statement statement,
                         const struct status_record *status)
{
    rows_write(backend, statement,
               ROW([STATUS_ID] = ID(status->id), [STATUS_FINISHED] = NUMBER(status->finished),
                   [STATUS_DUE] = NUMBER(status->due), [STATUS_CONTENT] = DATA(status->content)));
}

static void add_status(struct backend *backend, const struct status_record *status)
{
    write_status(backend, SQL_STATUS_ADD, status);
}

static void update_status(struct backend *backend, const struct status_record *status)
{
    write_status(backend, SQL_STATUS_UPDATE, status);
}

static void remove_status(struct backend *backend, struct message_id id)
{
    rows_write(backend, SQL_STATUS_REMOVE, ROW(ID(id)));
}

static void add_statuses(struct result result, struct arena *arena, struct status_records *found)
{
    EACH_RESULT(row, result) {
        *ARRAY_ADD(arena, *found) =
            (struct status_record){row[STATUS_ID].id, row[STATUS_FINISHED].integer != 0,
                                   row[STATUS_DUE].integer, row[STATUS_CONTENT].bytes};
    }
}

static void read_statuses(struct backend *backend, struct message_ids ids, struct arena *arena,
                          struct status_records *found)
{
    add_statuses(rows_look_up_ids(backend, SQL_STATUS_READ, ids, arena), arena, found);
}

static void list_statuses(struct backend *backend, bool finished, struct position after,
                          int64_t until, size_t limit, struct arena *arena,
                          struct status_records *found)
{
    union sql_value *row =
        ROW(NUMBER(finished), NUMBER(after.due), ID(after.id), NUMBER(until), NUMBER(limit));
    add_statuses(rows_list(backend, SQL_STATUS_LIST, row, arena), arena, found);
}

static void correlate(struct backend *backend, const struct correlation *correlation)
{
    rows_write(
        backend, SQL_CORRELATION_ADD,
        ROW([CORRELATION_KEY] = NUMBER(correlation->key), [CORRELATION_ID] = ID(correlation->id)));
}

static void uncorrelate(struct backend *backend, const struct correlation *correlation)
{
    rows_write(
        backend, SQL_CORRELATION_REMOVE,
        ROW([CORRELATION_KEY] = NUMBER(correlation->key), [CORRELATION_ID] = ID(correlation->id)));
}

static void resolve_ranges(struct backend *backend, struct key_ranges ranges, struct arena *arena,
                           struct correlations *found)
{
    struct result result = rows_look_up_ranges(backend, SQL_CORRELATION_FIND, ranges, arena);
    EACH_RESULT(row, result)
        *ARRAY_ADD(arena, *found) = correlation_of(row);
}

static void resolve(struct backend *backend, const uint64_t *keys, size_t count,
                    struct arena *arena, struct correlations *found)
{
    struct key_ranges ranges = {0};
    for (size_t i = 0; i < count; i++)
        *ARRAY_ADD(arena, ranges) = (struct key_range){keys[i], keys[i], SIZE_MAX};
    resolve_ranges(backend, ranges, arena, found);
}

static void hold_unmatched(struct backend *backend, const struct unmatched_receipt *receipt)
{
    rows_write(backend, SQL_UNMATCHED_ADD,
               ROW([UNMATCHED_ID] = ID(receipt->id), [UNMATCHED_KEY] = NUMBER(receipt->key),
                   [UNMATCHED_CONTENT] = DATA(receipt->content)));
}

static void remove_unmatched(struct backend *backend, struct message_id id)
{
    rows_write(backend, SQL_UNMATCHED_REMOVE, ROW(ID(id)));
}

static void add_unmatched(struct result result, struct arena *arena,
                          struct unmatched_receipts *found)
{
    EACH_RESULT(row, result)
        *ARRAY_ADD(arena, *found) =
            (struct unmatched_receipt){row[UNMATCHED_ID].id, (uint64_t)row[UNMATCHED_KEY].integer,
                                       row[UNMATCHED_CONTENT].bytes};
}

static void find_unmatched(struct backend *backend, struct key_ranges ranges, struct arena *arena,
                           struct unmatched_receipts *found)
{
    add_unmatched(rows_look_up_ranges(backend, SQL_UNMATCHED_FIND, ranges, arena), arena, found);
}

static void list_unmatched(struct backend *backend, struct message_id after, size_t limit,
                           struct arena *arena, struct unmatched_receipts *found)
{
    add_unmatched(rows_list(backend, SQL_UNMATCHED_LIST, ROW(ID(after), NUMBER(limit)), arena),
                  arena, found);
}

static void write_item(struct backend *backend, enum sql_statement statement,
                       const struct outbox_record *item)
{
    rows_write(backend, statement,
               ROW([OUTBOX_ID] = ID(item->id), [OUTBOX_ENDPOINT] = DATA(item->endpoint),
                   [OUTBOX_DUE] = NUMBER(item->due), [OUTBOX_ATTEMPTS] = NUMBER(item->attempts),
                   [OUTBOX_CONTENT] = DATA(item->content)));
}

static void post(struct backend *backend, const struct outbox_record *item)
{
    write_item(backend, SQL_OUTBOX_ADD, item);
}

static void repost(struct backend *backend, const struct outbox_record *item)
{
    write_item(backend, SQL_OUTBOX_UPDATE, item);
}

static void settle(struct backend *backend, struct message_id id)
{
    rows_write(backend, SQL_OUTBOX_REMOVE, ROW(ID(id)));
}

static void add_items(struct result result, struct arena *arena, struct outbox_records *found)
{
    EACH_RESULT(row, result) {
        *ARRAY_ADD(arena, *found) = (struct outbox_record){
            row[OUTBOX_ID].id, row[OUTBOX_ENDPOINT].bytes, row[OUTBOX_DUE].integer,
            (uint32_t)row[OUTBOX_ATTEMPTS].integer, row[OUTBOX_CONTENT].bytes};
    }
}

static void read_outbox(struct backend *backend, struct message_ids ids, struct arena *arena,
                        struct outbox_records *found)
{
    add_items(rows_look_up_ids(backend, SQL_OUTBOX_READ, ids, arena), arena, found);
}

static void list_outbox(struct backend *backend, struct bytes endpoint, struct position after,
                        size_t limit, struct arena *arena, struct outbox_records *found)
{
    union sql_value *row = ROW(DATA(endpoint), NUMBER(after.due), ID(after.id), NUMBER(limit));
    add_items(rows_list(backend, SQL_OUTBOX_LIST, row, arena), arena, found);
}

const struct receipts_interface sql_receipts = {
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
