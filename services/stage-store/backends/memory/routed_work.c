#include "backends/memory/store.h"
#include "base/clock.h"
#include "base/reader.h"

enum {
    BY_LANE,
};

/* The lane's name and the envelope follow. */
struct work_row {
    struct row row;
    int64_t due;
    uint32_t slot_count;
    uint32_t generation;
    uint32_t attempts;
    uint32_t returns;
    uint32_t lane_size;
    bool begun;
    bool in_doubt;
    bool reports;
};

/* The lane as one run of bytes, which lives until the next call. */
static struct bytes name_lane(struct backend *backend, const struct work_lane *lane)
{
    struct buffer *name = &store_of(backend)->scratch;
    buffer_clear(name);
    buffer_append_u8(name, lane->state);
    buffer_append_u8(name, lane->priority);
    buffer_append_u32(name, (uint32_t)lane->destination.size);
    buffer_append(name, lane->destination);
    buffer_append(name, lane->pool);
    return buffer_bytes(name);
}

static struct bytes lane_name_of(const struct work_row *work)
{
    return bytes_head(row_tail(&work->row, sizeof(*work)), work->lane_size);
}

static struct work_lane lane_of(const struct work_row *work)
{
    struct reader name = reader_of(lane_name_of(work));
    struct work_lane lane;
    lane.state = reader_u8(&name);
    lane.priority = reader_u8(&name);
    lane.destination = reader_bytes(&name, reader_u32(&name));
    lane.pool = name.rest;
    return lane;
}

static bool place_in_lane(const struct row *row, struct placement *placement)
{
    const struct work_row *work = (const struct work_row *)row;
    *placement = (struct placement){lane_name_of(work), (uint64_t)work->due};
    return placement->lane.data[0] != WORK_TERMINAL;
}

void memory_routed_work_init(struct backend *backend)
{
    table_of(backend, TABLE_WORK)->indexes[BY_LANE].place = place_in_lane;
}

static struct row *make_row(struct backend *backend, const struct work *work)
{
    struct bytes lane = name_lane(backend, &work->lane);
    struct work_row head = {
        .row = {.id = work->id, .slot = work->slot},
        .due = work->due,
        .slot_count = work->slot_count,
        .generation = work->generation,
        .attempts = work->attempts,
        .returns = work->returns,
        .lane_size = (uint32_t)lane.size,
        .begun = work->begun,
        .in_doubt = work->in_doubt,
        .reports = work->reports,
    };
    return row_create(&head, sizeof(head), lane, work->envelope);
}

static struct bytes envelope_of(const struct work_row *work)
{
    return row_tail(&work->row, sizeof(*work) + work->lane_size);
}

static void collect(struct scan scan, struct arena *arena, struct works *found)
{
    EACH_ROW(struct work_row, work, scan) {
        *ARRAY_ADD(arena, *found) = (struct work){
            .id = work->row.id,
            .slot = work->row.slot,
            .slot_count = work->slot_count,
            .lane = lane_of(work),
            .due = work->due,
            .generation = work->generation,
            .attempts = work->attempts,
            .returns = work->returns,
            .begun = work->begun,
            .in_doubt = work->in_doubt,
            .reports = work->reports,
            .envelope = envelope_of(work),
        };
    }
}

static void record(struct backend *backend, const struct work *work)
{
    table_insert(table_of(backend, TABLE_WORK), make_row(backend, work));
}

static void read_work(struct backend *backend, struct message_ids ids, struct arena *arena,
                      struct works *found)
{
    EACH(id, ids)
        collect(table_scan_id(table_of(backend, TABLE_WORK), *id), arena, found);
}

static void list(struct backend *backend, const struct work_lane *lane, struct position after,
                 size_t limit, struct arena *arena, struct works *found)
{
    struct table *table = table_of(backend, TABLE_WORK);
    collect(table_scan_lane(table, BY_LANE, name_lane(backend, lane), after, NEVER, limit), arena,
            found);
}

static void transfer(struct backend *backend, const struct work *work)
{
    struct table *table = table_of(backend, TABLE_WORK);
    const struct work_row *before = table_find(table, work->id, work->slot);
    if (before == NULL)
        return;
    struct work after = *work;
    after.slot_count = before->slot_count;
    after.reports = before->reports;
    after.envelope = envelope_of(before);
    table_update(table, make_row(backend, &after));
}

static void complete(struct backend *backend, struct message_id id, uint32_t slot)
{
    table_remove(table_of(backend, TABLE_WORK), id, slot);
}

const struct routed_work_interface memory_routed_work = {
    .record = record,
    .read = read_work,
    .list = list,
    .transfer = transfer,
    .complete = complete,
};
