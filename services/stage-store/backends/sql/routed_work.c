#include "backends/routed_work.h"
#include "backends/sql/rows.h"

/* The table's columns cannot change, so two flags share that of the returns. These are stored. */
enum {
    RETURNS = (1 << 28) - 1,
    BEGUN = 1 << 28,
    IN_DOUBT = 1 << 29,
};

/* A transfer's parameters are the first of these. */
static void write_work(struct backend *backend, enum sql_statement statement,
                       const struct work *work)
{
    const struct work_lane *lane = &work->lane;
    uint32_t returns = MIN(work->returns, (uint32_t)RETURNS) | (work->begun ? BEGUN : 0) |
                       (work->in_doubt ? IN_DOUBT : 0);
    rows_write(backend, statement,
               ROW([WORK_ID] = ID(work->id), [WORK_SLOT] = NUMBER(work->slot),
                   [WORK_DESTINATION] = DATA(lane->destination), [WORK_POOL] = DATA(lane->pool),
                   [WORK_STATE] = NUMBER(lane->state), [WORK_PRIORITY] = NUMBER(lane->priority),
                   [WORK_DUE] = NUMBER(work->due), [WORK_GENERATION] = NUMBER(work->generation),
                   [WORK_ATTEMPTS] = NUMBER(work->attempts), [WORK_RETURNS] = NUMBER(returns),
                   [WORK_SLOT_COUNT] = NUMBER(work->slot_count),
                   [WORK_REPORTS] = NUMBER(work->reports), [WORK_ENVELOPE] = DATA(work->envelope)));
}

static void add_works(struct result result, struct arena *arena, struct works *found)
{
    EACH_RESULT(row, result) {
        *ARRAY_ADD(arena, *found) = (struct work){
            .id = row[WORK_ID].id,
            .slot = (uint32_t)row[WORK_SLOT].integer,
            .lane = {row[WORK_DESTINATION].bytes, row[WORK_POOL].bytes,
                     (uint8_t)row[WORK_STATE].integer, (uint8_t)row[WORK_PRIORITY].integer},
            .due = row[WORK_DUE].integer,
            .generation = (uint32_t)row[WORK_GENERATION].integer,
            .attempts = (uint32_t)row[WORK_ATTEMPTS].integer,
            .begun = (row[WORK_RETURNS].integer & BEGUN) != 0,
            .in_doubt = (row[WORK_RETURNS].integer & IN_DOUBT) != 0,
            .returns = (uint32_t)row[WORK_RETURNS].integer & RETURNS,
            .slot_count = (uint32_t)row[WORK_SLOT_COUNT].integer,
            .reports = row[WORK_REPORTS].integer != 0,
            .envelope = row[WORK_ENVELOPE].bytes,
        };
    }
}

static void record(struct backend *backend, const struct work *work)
{
    write_work(backend, SQL_WORK_RECORD, work);
}

static void read_work(struct backend *backend, struct message_ids ids, struct arena *arena,
                      struct works *found)
{
    add_works(rows_look_up_ids(backend, SQL_WORK_READ, ids, arena), arena, found);
}

static void list_work(struct backend *backend, const struct work_lane *lane, struct position after,
                      size_t limit, struct arena *arena, struct works *found)
{
    union sql_value *row =
        ROW(DATA(lane->destination), DATA(lane->pool), NUMBER(lane->state), NUMBER(lane->priority),
            NUMBER(after.due), ID(after.id), NUMBER(after.slot), NUMBER(limit));
    add_works(rows_list(backend, SQL_WORK_LIST, row, arena), arena, found);
}

static void transfer(struct backend *backend, const struct work *work)
{
    write_work(backend, SQL_WORK_TRANSFER, work);
}

static void complete_work(struct backend *backend, struct message_id id, uint32_t slot)
{
    rows_write(backend, SQL_WORK_COMPLETE, ROW([WORK_ID] = ID(id), [WORK_SLOT] = NUMBER(slot)));
}

const struct routed_work_interface sql_routed_work = {
    .record = record,
    .read = read_work,
    .list = list_work,
    .transfer = transfer,
    .complete = complete_work,
};
