/*
 * Finished -> gone. A status is removed when its retention ends, or sooner if its room is wanted.
 */
#include "common/checksummed.h"
#include "pending/notes.h"
#include "queries/capacity.h"
#include "receipts/statuses.h"
#include "routed_work/records.h"
#include "transitions/transitions.h"

enum {
    SMALLEST_SWEEP = 256 * 1024,
    LARGEST_FLOOR = 32 * 1024 * 1024,

    MOST_EVICTED_PAGES = 16,
};

/* The finished status is being removed: if its message was joined, the parts' ids go with it. */
static void drop_aliases_of_parts(struct stages *stages, const struct status_record *record)
{
    struct rpc_status status;
    struct envelope summary;
    struct error error;
    if (checksummed_decode(RPC_STATUS_FIELDS, record->content, &status, &stages->step->arena) &&
        envelope_decode(status.envelope, &summary, &error))
        aliases_write_for_parts(&stages->pending, &summary, record->due + ADMISSION_RETRY_WINDOW);
}

static void remove_status(struct stages *stages, const struct status_record *record)
{
    statuses_remove(&stages->receipts, record);
    drop_aliases_of_parts(stages, record);
    /* A status is what makes a late retry of its admission harmless. */
    if (stages->step->now - record->due < ADMISSION_RETRY_WINDOW) {
        alias_write(&stages->pending, record->id, (struct alias){record->id, record->id},
                    record->due + ADMISSION_RETRY_WINDOW);
    }
}

/*
 * Looks at up to `limit` statuses that finished by `until`, and says whether more may follow. One
 * stays for as long as its message is pending, or the sender would be told of another end.
 */
static bool remove_finished(struct stages *stages, int64_t until, size_t limit)
{
    struct position *cursor = &stages->receipts.finished_cursor;
    struct status_records page = statuses_list(&stages->receipts, true, *cursor, until, limit);
    struct message_ids pending = pending_find_among(&stages->pending, page);
    bool commits_apart = !storage_shares(&stages->step->storage, STAGE_PENDING, STAGE_RECEIPTS);
    EACH(record, page) {
        /* It may have left pending in this step, whose commit of pending may yet fail. */
        if (commits_apart && records_are_loaded(&stages->routed_work, record->id))
            return true;
        if (!message_ids_contain(pending, record->id))
            remove_status(stages, record);
        *cursor = (struct position){.due = record->due, .id = record->id};
    }
    return page.count == limit;
}

bool forget_sweep(struct stages *stages)
{
    int64_t until = stages->step->now - stages->step->settings->dlr.retention;
    return stages->receipts.finished.value > 0 && remove_finished(stages, until, PAGE_SIZE);
}

/* Evicts up to `limit` finished statuses, and says whether more may follow. */
static bool evict_oldest(struct stages *stages, size_t limit)
{
    int64_t before = stages->receipts.finished.value;
    bool more = remove_finished(stages, NEVER, limit);
    stages->step->counters.statuses_evicted += (uint64_t)(before - stages->receipts.finished.value);
    return more;
}

static int64_t count_excess_statuses(const struct stages *stages)
{
    int64_t finished = stages->receipts.finished.value;
    int64_t outstanding = statuses_count_outstanding(&stages->receipts);
    return MIN(finished + outstanding - stages->step->settings->dlr.capacity, finished);
}

void forget_excess(struct stages *stages)
{
    int64_t excess = count_excess_statuses(stages);
    if (excess > 0 && evict_oldest(stages, (size_t)MIN(excess, 8 * PAGE_SIZE)))
        stages->step->unfinished |= count_excess_statuses(stages) > 0;
}

void forget_for_room(struct stages *stages, int64_t wanted)
{
    const struct tally *finished = &stages->receipts.finished;
    if (!room_ends_on_disk(stages->step) || finished->value == 0)
        return;
    for (int pages = 0; pages < MOST_EVICTED_PAGES; pages++) {
        /* If something else has filled the disk, losing every status might gain nothing. */
        int64_t left = room_left(stages);
        if (left >= wanted || left + finished->value * 2 * DISK_PAGE < 0)
            return;
        int64_t count = (wanted - left) / room_weigh_record(stages->step, HANDOFF_SIZE) + 1;
        bool more = evict_oldest(stages, (size_t)MIN(MAX(count, 32), PAGE_SIZE));
        stages->step->room.is_measured = false;
        if (!more)
            return;
    }
}

int64_t room_for_a_sweep(struct stages *stages)
{
    if (!room_ends_on_disk(stages->step))
        return NO_BOUND;
    forget_for_room(stages, 0);
    int64_t reserve = stages->step->settings->storage.reserve;
    if (room_measure(stages->step) + reserve < MIN(reserve / 2, LARGEST_FLOOR))
        return 0;
    return MAX(reserve / 16, SMALLEST_SWEEP);
}

bool room_holds_back_work(struct stages *stages)
{
    return stages->receipts.outbox.depth >= PAGE_SIZE && room_for_a_sweep(stages) == 0;
}
