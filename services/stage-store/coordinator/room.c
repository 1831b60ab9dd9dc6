#include "coordinator/state.h"

enum {
    /* In bytes. */
    ROW_OVERHEAD = 96, /* its key, its other columns and its index entries */
    LONGEST_INLINE_ROW = 900,
    DISK_PAGE = 4096,
    WORK_SIZE = 64,
    HANDOFF_SIZE = 96,
    PART_SIZE = 128, /* the provider's id for it, and its correlation */
    EVENT_SIZE = 256,
    SHORTEST_PART = 134,
    LEAST_PROMISE = 512, /* for a message that was stored without one */
    SMALLEST_SWEEP = 256 * 1024,
    LARGEST_FLOOR = 32 * 1024 * 1024,

    MOST_EVICTED_PAGES = 16,
};

void room_init(struct room *room)
{
    tally_init(&room->promised_to_messages, STAGE_PENDING, LEDGER_PROMISED "\tmessages");
    tally_init(&room->promised_to_statuses, STAGE_RECEIPTS, LEDGER_PROMISED "\tstatuses");
}

void room_free(struct room *room)
{
    tally_free(&room->promised_to_messages);
    tally_free(&room->promised_to_statuses);
}

static bool ends_on_disk(const struct coordinator *coordinator)
{
    return coordinator->settings->profile.receipts == BACKEND_FILE;
}

int64_t room_weigh_record(const struct coordinator *coordinator, size_t size)
{
    int64_t row = (int64_t)size + ROW_OVERHEAD;
    if (coordinator->settings->profile.pending != BACKEND_FILE)
        return row;
    /* The pages of a tree are partly empty, and a long row ends in a page of its own. */
    return row <= LONGEST_INLINE_ROW ? row * 3 / 2 : row + DISK_PAGE;
}

/* Each part that a joined message came in gets callbacks of its own. */
static int64_t count_callbacks(const struct envelope *envelope, unsigned events)
{
    events &= envelope->receipt_events;
    int64_t each = ((events & RECEIPT_SUBMITTED) != 0) + ((events & RECEIPT_INTERIM) != 0) +
                   ((events & RECEIPT_ANY_FINAL) != 0);
    return envelope->segments.size > 0 ? each * envelope->concatenation.total : each;
}

static int64_t weigh_callback(const struct coordinator *coordinator, size_t summary_size)
{
    bool takes_room = storage_shares(&coordinator->storage, STAGE_PENDING, STAGE_RECEIPTS);
    return takes_room ? room_weigh_record(coordinator, summary_size + EVENT_SIZE) : 0;
}

struct weight room_weigh_message(const struct coordinator *coordinator,
                                 const struct envelope *envelope, size_t encoded_size)
{
    size_t summary_size =
        encoded_size - envelope->body.size - envelope->udh.size - envelope->tlvs.size;
    size_t parts = envelope->body.size / SHORTEST_PART + 1;
    int64_t callbacks = count_callbacks(envelope, ~0U);
    struct weight weight = {.taken = room_weigh_record(coordinator, encoded_size),
                            .promised = callbacks * weigh_callback(coordinator, summary_size),
                            .places = MAX(callbacks, envelope_has_listener(envelope))};
    if (ends_on_disk(coordinator)) {
        weight.promised +=
            room_weigh_record(coordinator, WORK_SIZE) +
            room_weigh_record(coordinator, summary_size + HANDOFF_SIZE + parts * PART_SIZE);
    }
    return weight;
}

struct weight room_weigh_status(const struct coordinator *coordinator,
                                const struct envelope *summary, size_t encoded_size)
{
    int64_t callbacks = count_callbacks(summary, RECEIPT_INTERIM | RECEIPT_ANY_FINAL);
    return (struct weight){
        .taken = room_weigh_record(coordinator, encoded_size + HANDOFF_SIZE + PART_SIZE),
        .promised = callbacks * weigh_callback(coordinator, encoded_size),
        .places = MAX(callbacks, 1),
    };
}

static int64_t measure(struct coordinator *coordinator)
{
    struct step *step = &coordinator->step;
    struct backend *pending = coordinator->storage.backends[STAGE_PENDING];
    if (!step->room_is_known)
        step->room = pending->type->room(pending);
    step->room_is_known = true;
    return step->room;
}

int64_t room_left(struct coordinator *coordinator)
{
    const struct room *room = &coordinator->room;
    int64_t least =
        ends_on_disk(coordinator) ? coordinator->sources.depth.value * LEAST_PROMISE : 0;
    return measure(coordinator) - room->promised_to_statuses.value -
           MAX(room->promised_to_messages.value, least);
}

void room_take(struct coordinator *coordinator, int64_t bytes)
{
    coordinator->step.room -= bytes;
}

int64_t room_for_a_sweep(struct coordinator *coordinator)
{
    if (!ends_on_disk(coordinator))
        return NO_BOUND;
    room_make(coordinator, 0);
    int64_t reserve = coordinator->settings->storage.reserve;
    if (measure(coordinator) + reserve < MIN(reserve / 2, LARGEST_FLOOR))
        return 0;
    return MAX(reserve / 16, SMALLEST_SWEEP);
}

bool room_holds_back_work(struct coordinator *coordinator)
{
    return coordinator->outbox.depth >= PAGE_SIZE && room_for_a_sweep(coordinator) == 0;
}

void room_make(struct coordinator *coordinator, int64_t wanted)
{
    const struct tally *finished = &coordinator->statuses.finished;
    if (!ends_on_disk(coordinator) || finished->value == 0)
        return;
    for (int pages = 0; pages < MOST_EVICTED_PAGES; pages++) {
        /* If something else has filled the disk, losing every status might gain nothing. */
        int64_t left = room_left(coordinator);
        if (left >= wanted || left + finished->value * 2 * DISK_PAGE < 0)
            return;
        int64_t count = (wanted - left) / room_weigh_record(coordinator, HANDOFF_SIZE) + 1;
        bool more = sweeps_evict_oldest(coordinator, (size_t)MIN(MAX(count, 32), PAGE_SIZE));
        coordinator->step.room_is_known = false;
        if (!more)
            return;
    }
}

void room_settle(struct coordinator *coordinator)
{
    if (coordinator->sources.depth.value == 0)
        tally_clear(coordinator, &coordinator->room.promised_to_messages);
    if (coordinator->statuses.awaited.value == 0)
        tally_clear(coordinator, &coordinator->room.promised_to_statuses);
}
