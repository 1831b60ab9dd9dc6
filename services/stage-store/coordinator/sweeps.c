#include "coordinator/completion.h"
#include "coordinator/inbound.h"
#include "coordinator/multipart.h"
#include "coordinator/receipts.h"
#include "coordinator/state.h"

enum {
    ROOM_TO_BE_READY = 128 * 1024, /* for the largest message */
};

/* As many as have room to end in this step. */
static size_t count_that_fit(struct coordinator *coordinator, struct message_ids ids, int64_t room)
{
    sources_load(coordinator, ids);
    size_t count = 0;
    for (; count < ids.count && room > 0; count++) {
        const struct source *source = sources_find(coordinator, ids.items[count]);
        room -= source != NULL ? source->weight.promised : 0;
    }
    return count;
}

static bool expire_messages(struct coordinator *coordinator)
{
    struct position *cursor = &coordinator->sweeps.expired;
    struct positions page = {0};
    if (coordinator->sources.depth.value > 0 && links_are_settled(&coordinator->links) &&
        named_times_are_current(coordinator)) {
        STORE(&coordinator->storage, pending, list_expired, *cursor, coordinator->now, PAGE_SIZE,
              &coordinator->arena, &page);
    }
    struct message_ids ids = {0};
    EACH(position, page)
        *ARRAY_ADD(&coordinator->arena, ids) = position->id;
    if (ids.count > 0)
        ids.count = count_that_fit(coordinator, ids, room_for_a_sweep(coordinator));
    completion_expire(coordinator, ids);

    bool has_more = ids.count > 0 && (ids.count < page.count || page.count == PAGE_SIZE);
    *cursor = has_more ? page.items[ids.count - 1] : (struct position){0};
    return has_more;
}

static bool give_up_on_receipts(struct coordinator *coordinator)
{
    if (coordinator->statuses.awaited.value == 0)
        return false;
    struct position *cursor = &coordinator->sweeps.awaited;
    struct status_records page = {0};
    STORE(&coordinator->storage, receipts, list_statuses, false, *cursor, coordinator->now - 1,
          PAGE_SIZE, &coordinator->arena, &page);
    int64_t room = page.count > 0 ? room_for_a_sweep(coordinator) : 0;
    EACH(record, page) {
        if (room <= 0)
            return record > page.items;
        struct status *status = statuses_adopt(coordinator, record);
        if (status->content.finished_at == 0 && status->deadline <= coordinator->now)
            receipts_give_up(coordinator, status);
        room -= 2 * room_weigh_record(coordinator, record->content.size);
        *cursor = (struct position){.due = record->due, .id = record->id};
    }
    return page.count == PAGE_SIZE;
}

void sweeps_expect_finished(struct sweeps *sweeps, int64_t finished_at)
{
    if (finished_at <= sweeps->finished.due)
        sweeps->finished = (struct position){.due = finished_at};
}

/* Sorted. What is older than all of pending, as nearly every such status is, needs no read. */
static struct message_ids find_still_pending(struct coordinator *coordinator,
                                             struct status_records statuses)
{
    const struct sources *sources = &coordinator->sources;
    struct message_ids recent = {0}, ids = {0};
    EACH(record, statuses) {
        if (sources->depth.value > 0 && message_id_compare(record->id, sources->oldest) >= 0)
            *ARRAY_ADD(&coordinator->arena, recent) = record->id;
    }
    struct pending_messages found = {0};
    if (recent.count > 0)
        STORE(&coordinator->storage, pending, read, recent, &coordinator->arena, &found);
    EACH(message, found)
        *ARRAY_ADD(&coordinator->arena, ids) = message->id;
    message_ids_make_distinct(&ids);
    return ids;
}

static void remove_status(struct coordinator *coordinator, const struct status_record *record)
{
    STORE(&coordinator->storage, receipts, remove_status, record->id);
    tally_add(coordinator, &coordinator->statuses.finished, -1);
    struct tally *dropped_until = &coordinator->sweeps.dropped_until;
    tally_add(coordinator, dropped_until, MAX(record->due - dropped_until->value, 0));
    multipart_drop_aliases(coordinator, record);
    /* A status is what makes a late retry of its admission harmless. */
    if (coordinator->now - record->due < ADMISSION_RETRY_WINDOW) {
        alias_write(coordinator, record->id, (struct alias){record->id, record->id},
                    record->due + ADMISSION_RETRY_WINDOW);
    }
}

/*
 * Looks at up to `limit` statuses that finished by `until`, and says whether more may follow. One
 * stays for as long as its message is pending, or the sender would be told of another end.
 */
static bool remove_finished(struct coordinator *coordinator, int64_t until, size_t limit)
{
    struct position *cursor = &coordinator->sweeps.finished;
    struct status_records page = {0};
    STORE(&coordinator->storage, receipts, list_statuses, true, *cursor, until, limit,
          &coordinator->arena, &page);
    struct message_ids pending = find_still_pending(coordinator, page);
    bool commits_apart = !storage_shares(&coordinator->storage, STAGE_PENDING, STAGE_RECEIPTS);
    EACH(record, page) {
        /* It may have left pending in this step, whose commit of pending may yet fail. */
        if (commits_apart && records_are_loaded(coordinator, record->id))
            return true;
        if (!message_ids_contain(pending, record->id))
            remove_status(coordinator, record);
        *cursor = (struct position){.due = record->due, .id = record->id};
    }
    return page.count == limit;
}

static bool end_retention(struct coordinator *coordinator)
{
    int64_t until = coordinator->now - coordinator->settings->dlr.retention;
    return coordinator->statuses.finished.value > 0 &&
           remove_finished(coordinator, until, PAGE_SIZE);
}

bool sweeps_evict_oldest(struct coordinator *coordinator, size_t limit)
{
    int64_t before = coordinator->statuses.finished.value;
    bool more = remove_finished(coordinator, NEVER, limit);
    coordinator->counters.statuses_evicted +=
        (uint64_t)(before - coordinator->statuses.finished.value);
    return more;
}

static int64_t count_excess_statuses(const struct coordinator *coordinator)
{
    int64_t finished = coordinator->statuses.finished.value;
    int64_t outstanding = statuses_count_outstanding(coordinator);
    return MIN(finished + outstanding - coordinator->settings->dlr.capacity, finished);
}

void sweeps_evict(struct coordinator *coordinator)
{
    int64_t excess = count_excess_statuses(coordinator);
    if (excess > 0 && sweeps_evict_oldest(coordinator, (size_t)MIN(excess, 8 * PAGE_SIZE)))
        coordinator->step.unfinished |= count_excess_statuses(coordinator) > 0;
}

static bool sweep_notes(struct coordinator *coordinator)
{
    size_t removed = 0;
    STORE(&coordinator->storage, pending, sweep_notes, coordinator->now, 8 * PAGE_SIZE, &removed);
    return removed == 8 * PAGE_SIZE;
}

static bool sweep_outbox(struct coordinator *coordinator)
{
    /* It reads the head of every lane, so it runs only as often as the retention calls for. */
    struct sweeps *sweeps = &coordinator->sweeps;
    if (coordinator->monotonic < sweeps->next_outbox_at)
        return false;
    if (outbox_sweep(coordinator))
        return true;
    sweeps->next_outbox_at =
        coordinator->monotonic + MIN(coordinator->settings->dlr.retention / 10, MINUTE);
    return false;
}

static void measure_pending_age(struct coordinator *coordinator)
{
    struct sources *sources = &coordinator->sources;
    if (sources->depth.value == 0)
        return;
    /* From just before the last oldest, so that no deleted row is walked over twice. */
    struct message_ids first = {0};
    STORE(&coordinator->storage, pending, list,
          message_id_first_at(message_id_time(sources->oldest)), 1, &coordinator->arena, &first);
    if (first.count > 0)
        sources->oldest = first.items[0];
}

static void measure_queue_age(struct coordinator *coordinator, struct queue *queue)
{
    queue->oldest_at = to_wall_clock(coordinator, coordinator->now);
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++) {
        if (queue->depths[priority].value == 0)
            continue;
        struct work_lane lane = queue_lane(queue, (uint8_t)priority);
        struct position *cursor = &queue->lanes[priority].cursor;
        struct works first = {0};
        STORE(&coordinator->storage, routed_work, list, &lane, *cursor, 1, &coordinator->arena,
              &first);
        if (first.count == 0)
            continue;
        queue->oldest_at = MIN(queue->oldest_at, message_id_time(first.items[0].id));

        /* A purge or expiry empties a lane without passing, and leaves deleted rows to walk over.
         */
        int64_t due = MIN(first.items[0].due, coordinator->turn);
        if (due > cursor->due)
            *cursor = (struct position){.due = due};
    }
}

void sweeps_measure_ages(struct coordinator *coordinator)
{
    measure_pending_age(coordinator);
    for (struct link *link = coordinator->links.by_provider; link; link = link->hh.next) {
        struct queue *queue;
        DL_FOREACH(link->queues, queue)
            measure_queue_age(coordinator, queue);
    }
    /* Claimed work is behind the cursors. */
    for (struct claim *claim = coordinator->claims.by_key; claim; claim = claim->hh.next) {
        if (claim->work.slot_count > 0) {
            struct queue *queue = queue_obtain(coordinator, &claim->work.lane);
            queue->oldest_at = MIN(queue->oldest_at, message_id_time(claim->key.id));
        }
    }
}

static bool keep_house(struct coordinator *coordinator)
{
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        struct backend *backend = coordinator->storage.backends[stage];
        if (storage_is_first_user(&coordinator->storage, stage))
            backend->type->ledger->probe(backend);
    }
    room_settle(coordinator);
    room_make(coordinator, ROOM_TO_BE_READY);
    if (shares_are_open(coordinator, &coordinator->full))
        coordinator->full.kind = ERROR_NONE;
    sessions_end_lapsed(coordinator);
    links_sweep(coordinator);
    shares_sweep(coordinator);
    sweeps_measure_ages(coordinator);
    return false;
}

void sweeps_run(struct coordinator *coordinator)
{
    /* Each returns whether it has more to do. */
    static bool (*const all[])(struct coordinator *) = {
        keep_house,  named_times_sweep, expire_messages,         give_up_on_receipts, end_retention,
        sweep_notes, unmatched_sweep,   inbound_release_overdue, sweep_outbox,
    };
    struct sweeps *sweeps = &coordinator->sweeps;
    if (coordinator->monotonic >= sweeps->next_at) {
        sweeps->next_at = coordinator->monotonic + SWEEP_INTERVAL;
        sweeps->running = (1U << COUNT_OF(all)) - 1;
    }
    for (unsigned i = 0; i < COUNT_OF(all); i++) {
        if ((sweeps->running & 1U << i) && !all[i](coordinator))
            sweeps->running &= ~(1U << i);
    }
    coordinator->step.unfinished |= sweeps->running != 0;
}
