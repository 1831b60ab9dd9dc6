#include "coordinator/recovery.h"

#include "coordinator/completion.h"
#include "coordinator/state.h"

#include <inttypes.h>

void recovery_init_epoch(struct coordinator *coordinator)
{
    sources_init(&coordinator->sources);
    room_init(&coordinator->room);
    links_init(&coordinator->links);
    statuses_init(&coordinator->statuses);
    coordinator->sweeps = (struct sweeps){0};
    tally_init(&coordinator->sweeps.dropped_until, STAGE_RECEIPTS, LEDGER_DROPPED);
}

void recovery_free_epoch(struct coordinator *coordinator)
{
    tally_free(&coordinator->sweeps.dropped_until);
    sessions_free(coordinator);
    claims_free(&coordinator->claims);
    holdings_free(&coordinator->unmatched.holdings);
    outbox_free(&coordinator->outbox);
    links_free(&coordinator->links);
    selection_free(&coordinator->router_queue);
    statuses_free(&coordinator->statuses);
    sources_free(&coordinator->sources);
    shares_free(&coordinator->shares);
    room_free(&coordinator->room);
}

static struct bytes next_field(struct bytes *rest)
{
    struct bytes field = {0};
    bytes_split(rest, BYTES("\t"), &field);
    return field;
}

static void restore_work_depth(struct coordinator *coordinator, struct bytes subject, int64_t depth)
{
    int64_t state, priority;
    if (!bytes_to_integer(next_field(&subject), &state) || state < 0 || state >= WORK_TERMINAL ||
        !bytes_to_integer(next_field(&subject), &priority) || priority < 0 ||
        priority >= PRIORITY_COUNT)
        return;
    struct work_lane lane = {.destination = next_field(&subject), .state = (uint8_t)state};
    lane.pool = subject;
    queue_obtain(coordinator, &lane)->depths[priority].value = depth;
    coordinator->links.work_depth += depth;
}

static void restore_entry(struct coordinator *coordinator, const struct backend *backend,
                          const struct ledger_entry *entry, struct message_ids *handed_off)
{
    struct backend *const *backends = coordinator->storage.backends;
    struct tally *const single[] = {
        &coordinator->sources.depth,
        &coordinator->sources.unroutable,
        &coordinator->sources.newest,
        &coordinator->statuses.awaited,
        &coordinator->statuses.finished,
        &coordinator->statuses.unmatched,
        &coordinator->links.routed,
        &coordinator->sweeps.dropped_until,
        &coordinator->room.promised_to_messages,
        &coordinator->room.promised_to_statuses,
    };
    for (size_t i = 0; i < COUNT_OF(single); i++) {
        if (backend == backends[single[i]->stage] && bytes_is(entry->name, single[i]->name))
            single[i]->value = entry->number;
    }

    shares_restore(coordinator, backend, entry);

    /* A backend may keep entries from a profile in which it held other stages. */
    bool pending = backend == backends[STAGE_PENDING];
    bool receipts = backend == backends[STAGE_RECEIPTS];
    struct bytes subject = entry->name;
    struct bytes kind = next_field(&subject);
    if (pending && bytes_is(kind, LEDGER_PAUSED)) {
        link_obtain(coordinator, subject)->paused = true;
    } else if (pending && bytes_is(kind, LEDGER_LEASE)) {
        link_obtain(coordinator, subject)->holder = bytes_to_string(entry->data);
    } else if (backend == backends[STAGE_ROUTED_WORK] && bytes_is(kind, LEDGER_WORK)) {
        restore_work_depth(coordinator, subject, entry->number);
    } else if (receipts && bytes_is(kind, LEDGER_OUTBOX)) {
        outbox_obtain_endpoint(&coordinator->outbox, subject)->depth.value = entry->number;
        coordinator->outbox.depth += entry->number;
    } else if (receipts && bytes_is(kind, LEDGER_HANDOFFS)) {
        *handed_off = (struct message_ids){(struct message_id *)entry->data.data,
                                           entry->data.size / sizeof(struct message_id)};
    }
}

static struct ledger_entries read_ledger(struct coordinator *coordinator, enum stage stage)
{
    struct backend *backend = coordinator->storage.backends[stage];
    struct ledger_entries entries = {0};
    backend->type->ledger->read_all(backend, &coordinator->arena, &entries);
    return entries;
}

static void restore_clock(struct coordinator *coordinator)
{
    if (coordinator->epoch == 0) {
        enum stage stage = storage_lasting_stage(coordinator->settings);
        store_clock_restore(coordinator, read_ledger(coordinator, stage));
    } else if (coordinator->clock.lead != 0 || coordinator->clock.applied_lead != 0) {
        /* The commit that failed may have been the last of a sweep. */
        coordinator->clock.applied_lead = NEVER;
    }
    coordinator->clock.must_save = true;
}

struct recovery_summary recovery_run(struct coordinator *coordinator)
{
    restore_clock(coordinator);
    coordinator->links.began = coordinator->monotonic;
    coordinator->links.version = random_next(&coordinator->random) >> 1;

    struct message_ids handed_off = {0};
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        struct backend *backend = coordinator->storage.backends[stage];
        if (!storage_is_first_user(&coordinator->storage, stage))
            continue;
        struct ledger_entries entries = read_ledger(coordinator, stage);
        /* A store that can be read but not written, or not synced, has not recovered. */
        ledger_write(
            coordinator, stage,
            &(struct ledger_entry){.name = BYTES(LEDGER_RECOVERED), .number = coordinator->now});
        EACH(entry, entries)
            restore_entry(coordinator, backend, entry, &handed_off);
    }
    /* With pending in memory, the clocks alone tell which ids an earlier process may have seen. */
    int64_t latest = to_wall_clock(coordinator, coordinator->now);
    if (!profile_is_durable(&coordinator->settings->profile))
        latest = MAX(latest, coordinator->now);
    coordinator->recovered_rank = MAX((uint64_t)coordinator->sources.newest.value,
                                      message_id_rank(message_id_first_at(latest)));
    selection_restore(coordinator);

    struct recovery_summary summary = {.reconciled = completion_reconcile(coordinator, handed_off)};
    sweeps_measure_ages(coordinator);
    uint64_t *restored = summary.restored;
    restored[STAGE_PENDING] = (uint64_t)coordinator->sources.depth.value;
    restored[STAGE_ROUTER_QUEUE] = HASH_COUNT(coordinator->router_queue.by_id);
    restored[STAGE_ROUTED_WORK] = (uint64_t)coordinator->links.work_depth;
    restored[STAGE_RECEIPTS] = (uint64_t)statuses_count_outstanding(coordinator);
    summary.to_route = restored[STAGE_PENDING] -
                       MIN(restored[STAGE_PENDING], (uint64_t)coordinator->links.routed.value);
    summary.to_select = summary.to_route - MIN(summary.to_route, restored[STAGE_ROUTER_QUEUE]);
    return summary;
}

void recovery_log(const struct coordinator *coordinator, const struct recovery_summary *summary)
{
    const uint64_t *restored = summary->restored;
    log_info("recovered: pending=%" PRIu64 " router-queue=%" PRIu64 " routed-work=%" PRIu64
             " receipts=%" PRIu64 " to-select=%" PRIu64 " to-route=%" PRIu64 " reconciled=%" PRIu64
             " quarantined=%" PRIu64,
             restored[STAGE_PENDING], restored[STAGE_ROUTER_QUEUE], restored[STAGE_ROUTED_WORK],
             restored[STAGE_RECEIPTS], summary->to_select, summary->to_route, summary->reconciled,
             coordinator->counters.quarantined);
}
