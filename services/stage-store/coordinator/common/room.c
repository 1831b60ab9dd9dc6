#include "common/room.h"

#include "common/step.h"

enum {
    /* In bytes. */
    ROW_OVERHEAD = 96, /* its key, its other columns and its index entries */
    LONGEST_INLINE_ROW = 900,
    WORK_SIZE = 64,
    PART_SIZE = 128, /* the provider's id for it, and its correlation */
    EVENT_SIZE = 256,
    SHORTEST_PART = 134,
};

bool room_ends_on_disk(const struct step *step)
{
    return step->settings->profile.receipts == BACKEND_FILE;
}

int64_t room_measure(struct step *step)
{

    struct backend *pending = step->storage.backends[STAGE_PENDING];
    if (!step->room.is_measured)
        step->room.measured = pending->type->room(pending);
    step->room.is_measured = true;
    return step->room.measured;
}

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

int64_t room_weigh_record(const struct step *step, size_t size)
{
    int64_t row = (int64_t)size + ROW_OVERHEAD;
    if (step->settings->profile.pending != BACKEND_FILE)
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

static int64_t weigh_callback(const struct step *step, size_t summary_size)
{
    bool takes_room = storage_shares(&step->storage, STAGE_PENDING, STAGE_RECEIPTS);
    return takes_room ? room_weigh_record(step, summary_size + EVENT_SIZE) : 0;
}

struct weight room_weigh_message(const struct step *step, const struct envelope *envelope,
                                 size_t encoded_size)
{
    size_t summary_size =
        encoded_size - envelope->body.size - envelope->udh.size - envelope->tlvs.size;
    size_t parts = envelope->body.size / SHORTEST_PART + 1;
    int64_t callbacks = count_callbacks(envelope, ~0U);
    struct weight weight = {.taken = room_weigh_record(step, encoded_size),
                            .promised = callbacks * weigh_callback(step, summary_size),
                            .places = MAX(callbacks, envelope_has_listener(envelope))};
    if (room_ends_on_disk(step)) {
        weight.promised += room_weigh_record(step, WORK_SIZE) +
                           room_weigh_record(step, summary_size + HANDOFF_SIZE + parts * PART_SIZE);
    }
    return weight;
}

struct weight room_weigh_status(const struct step *step, const struct envelope *summary,
                                size_t encoded_size)
{
    int64_t callbacks = count_callbacks(summary, RECEIPT_INTERIM | RECEIPT_ANY_FINAL);
    return (struct weight){
        .taken = room_weigh_record(step, encoded_size + HANDOFF_SIZE + PART_SIZE),
        .promised = callbacks * weigh_callback(step, encoded_size),
        .places = MAX(callbacks, 1),
    };
}

void room_take(struct step *step, int64_t bytes)
{
    step->room.measured -= bytes;
}
