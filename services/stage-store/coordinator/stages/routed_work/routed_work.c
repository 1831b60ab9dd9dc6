#include "routed_work/routed_work.h"

#include "routed_work/claim_spans.h"
#include "routed_work/claims.h"
#include "routed_work/queues.h"

static void provider_free(struct provider *provider)
{
    struct queue *queue, *next;
    DL_FOREACH_SAFE(provider->queues, queue, next)
        queue_free(queue);
    free((void *)provider->name.data);
    free(provider->holder);
    free(provider->spans.stored.items);
    free(provider);
}

static void restore_work_depth(struct routed_work *routed_work, struct bytes subject, int64_t depth)
{
    int64_t state, priority;
    if (!bytes_to_integer(ledger_next_field(&subject), &state) || state < 0 ||
        state >= WORK_TERMINAL || !bytes_to_integer(ledger_next_field(&subject), &priority) ||
        priority < 0 || priority >= PRIORITY_COUNT)
        return;
    struct work_lane lane = {.destination = ledger_next_field(&subject), .state = (uint8_t)state};
    lane.pool = subject;
    queue_obtain(routed_work, &lane)->depths[priority].value = depth;
    routed_work->work_depth += depth;
}

size_t routed_work_room(const struct routed_work *routed_work)
{
    if (routed_work->step->settings->profile.routed_work != BACKEND_MEMORY)
        return SIZE_MAX;
    int64_t room = routed_work->step->settings->sms.routed_work_capacity - routed_work->work_depth;
    return (size_t)MAX(room, 0);
}

static void measure_queue_age(struct routed_work *routed_work, struct queue *queue)
{
    queue->oldest_at = to_wall_clock(routed_work->step, routed_work->step->now);
    for (size_t priority = 0; priority < PRIORITY_COUNT; priority++) {
        if (queue->depths[priority].value == 0)
            continue;

        struct position *cursor = &queue->lanes[priority].cursor;
        struct works first = queue_list(routed_work, queue, (uint8_t)priority, *cursor, 1);
        if (first.count == 0)
            continue;
        queue->oldest_at = MIN(queue->oldest_at, message_id_time(first.items[0].id));

        /* A purge or expiry empties a lane without passing, and leaves deleted rows to walk over.
         */
        int64_t due = MIN(first.items[0].due, routed_work->step->now_us);
        if (due > cursor->due)
            *cursor = (struct position){.due = due};
    }
}

void routed_work_init(struct routed_work *routed_work, struct step *step)
{
    *routed_work = (struct routed_work){.step = step};
    tally_init(&routed_work->routed, STAGE_ROUTED_WORK, LEDGER_ROUTED);
}

void routed_work_free(struct routed_work *routed_work)
{
    HASH_RELEASE(routed_work->claims.by_key, free);
    HASH_RELEASE(routed_work->providers, provider_free);
    tally_free(&routed_work->routed);
}

void routed_work_restore(struct routed_work *routed_work, const struct backend *backend,
                         const struct ledger_entry *entry)
{
    tally_restore(routed_work->step, &routed_work->routed, backend, entry);

    /* Pauses and leases are in pending's ledger, as routed work may be in memory. */
    struct backend *const *backends = routed_work->step->storage.backends;
    struct bytes subject = entry->name;
    struct bytes kind = ledger_next_field(&subject);
    if (backend == backends[STAGE_PENDING] && bytes_is(kind, LEDGER_PAUSED))
        provider_obtain(routed_work, subject)->paused = true;
    else if (backend == backends[STAGE_PENDING] && bytes_is(kind, LEDGER_LEASE))
        provider_obtain(routed_work, subject)->holder = bytes_to_string(entry->data);
    else if (backend == backends[STAGE_ROUTED_WORK] && bytes_is(kind, LEDGER_WORK))
        restore_work_depth(routed_work, subject, entry->number);
}

void routed_work_sweep(struct routed_work *routed_work)
{
    claim_spans_narrow(routed_work);
    for (struct provider *provider = routed_work->providers; provider; provider = provider->hh.next)
        queues_free_idle(provider);
}

void routed_work_measure_ages(struct routed_work *routed_work)
{
    for (struct provider *provider = routed_work->providers; provider;
         provider = provider->hh.next) {
        struct queue *queue;
        DL_FOREACH(provider->queues, queue)
            measure_queue_age(routed_work, queue);
    }
    /* Claimed work is behind the cursors. */
    for (struct claim *claim = routed_work->claims.by_key; claim; claim = claim->hh.next) {
        if (claim->work.slot_count > 0) {
            struct queue *queue = queue_obtain(routed_work, &claim->work.lane);
            queue->oldest_at = MIN(queue->oldest_at, message_id_time(claim->key.id));
        }
    }
}
