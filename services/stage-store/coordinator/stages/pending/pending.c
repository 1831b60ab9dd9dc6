#include "pending/pending.h"

#include "pending/messages.h"
#include "pending/notes.h"

bool pending_sweep_notes(struct pending *pending)
{
    size_t removed = 0;
    STORE(pending, sweep_notes, pending->step->now, 8 * PAGE_SIZE, &removed);
    return removed == 8 * PAGE_SIZE;
}

void pending_measure_age(struct pending *pending)
{
    if (pending->depth.value == 0)
        return;
    /* From just before the last oldest, so that no deleted row is walked over twice. */
    struct message_ids first =
        pending_list(pending, message_id_first_at(message_id_time(pending->oldest)), 1);
    if (first.count > 0)
        pending->oldest = first.items[0];
}

void pending_init(struct pending *pending, struct step *step)
{
    *pending = (struct pending){.step = step};
    tally_init(&pending->depth, STAGE_PENDING, LEDGER_PENDING);
    tally_init(&pending->unroutable, STAGE_PENDING, LEDGER_UNROUTABLE);
    tally_init(&pending->newest, STAGE_PENDING, LEDGER_NEWEST);
}

void pending_free(struct pending *pending)
{
    pending_trim_cache(pending);
    HASH_RELEASE(pending->cache, free);
    tally_free(&pending->depth);
    tally_free(&pending->unroutable);
    tally_free(&pending->newest);
}

void pending_restore(struct pending *pending, const struct backend *backend,
                     const struct ledger_entry *entry)
{
    tally_restore(pending->step, &pending->depth, backend, entry);
    tally_restore(pending->step, &pending->unroutable, backend, entry);
    tally_restore(pending->step, &pending->newest, backend, entry);
}

void pending_end_step(struct pending *pending)
{
    notes_end_step(pending);
    pending_trim_cache(pending);
    pending->damaged = (struct message_ids){0};
}

struct positions pending_list_expired(struct pending *pending)
{
    struct positions page = {0};
    if (pending->depth.value > 0 && named_times_are_current(pending))
        STORE(pending, list_expired, pending->expired_cursor, pending->step->now, PAGE_SIZE,
              &pending->step->arena, &page);
    return page;
}
