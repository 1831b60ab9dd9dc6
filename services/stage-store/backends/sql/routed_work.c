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
               ROW(ID(work->id), NUMBER(work->slot), DATA(lane->destination), DATA(lane->pool),
                   NUMBER(lane->state), NUMBER(lane->priority), NUMBER(work->due),
                   NUMBER(work->generation), NUMBER(work->attempts), NUMBER(returns),
                   NUMBER(work->slot_count), NUMBER(work->reports), DATA(work->envelope)));
}

static void add_works(struct result result, struct arena *arena, struct works *found)
{
    EACH_RESULT(row, result) {
        *ARRAY_ADD(arena, *found) = (struct work){
            .id = row[0].id,
            .slot = (uint32_t)row[1].integer,
            .lane = {row[2].bytes, row[3].bytes, (uint8_t)row[4].integer, (uint8_t)row[5].integer},
            .due = row[6].integer,
            .generation = (uint32_t)row[7].integer,
            .attempts = (uint32_t)row[8].integer,
            .begun = (row[9].integer & BEGUN) != 0,
            .in_doubt = (row[9].integer & IN_DOUBT) != 0,
            .returns = (uint32_t)row[9].integer & RETURNS,
            .slot_count = (uint32_t)row[10].integer,
            .reports = row[11].integer != 0,
            .envelope = row[12].bytes,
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
    rows_write(backend, SQL_WORK_COMPLETE, ROW(ID(id), NUMBER(slot)));
}

const struct routed_work_interface sql_routed_work = {
    .record = record,
    .read = read_work,
    .list = list_work,
    .transfer = transfer,
    .complete = complete_work,
};
