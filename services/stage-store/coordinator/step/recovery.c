#include "coordinator/step/recovery.h"

#include "receipts/statuses.h"
#include "transitions/transitions.h"

#include <inttypes.h>

static void restore_clock(struct stages *stages, bool is_first)
{
    if (is_first) {
        enum stage stage = storage_lasting_stage(stages->step->settings);
        store_clock_restore(stages->step, ledger_read(stages->step, stage));
    } else if (stages->step->clock.lead != 0 || stages->step->clock.applied_lead != 0) {
        /* The commit that failed may have been the last of a sweep. */
        stages->step->clock.applied_lead = NEVER;
    }
    stages->step->clock.must_save = true;
}

struct recovery_summary recovery_run(struct stages *stages, bool is_first)
{
    restore_clock(stages, is_first);
    stages->routed_work.began = stages->step->monotonic;
    stages->routed_work.version = random_next(&stages->step->random) >> 1;

    struct message_ids handed_off = {0};
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        struct backend *backend = stages->step->storage.backends[stage];
        if (!storage_is_first_user(&stages->step->storage, stage))
            continue;
        struct ledger_entries entries = ledger_read(stages->step, stage);
        /* A store that can be read but not written, or not synced, has not recovered. */
        ledger_write(
            stages->step, stage,
            &(struct ledger_entry){.name = BYTES(LEDGER_RECOVERED), .number = stages->step->now});
        EACH(entry, entries) {
            stages_restore(stages, backend, entry);
            if (backend == stages->step->storage.backends[STAGE_RECEIPTS] &&
                bytes_is(entry->name, LEDGER_HANDOFFS))
                handed_off = (struct message_ids){(struct message_id *)entry->data.data,
                                                  entry->data.size / sizeof(struct message_id)};
        }
    }
    /* With pending in memory, the clocks alone tell which ids an earlier process may have seen. */
    int64_t latest = to_wall_clock(stages->step, stages->step->now);
    if (!profile_is_durable(&stages->step->settings->profile))
        latest = MAX(latest, stages->step->now);
    stages->step->recovered_rank =
        MAX((uint64_t)stages->pending.newest.value, message_id_rank(message_id_first_at(latest)));
    select_recover(stages);

    struct recovery_summary summary = {.reconciled = reconcile_handoffs(stages, handed_off)};
    stages_measure_ages(stages);
    uint64_t *restored = summary.restored;
    restored[STAGE_PENDING] = (uint64_t)stages->pending.depth.value;
    restored[STAGE_ROUTER_QUEUE] = HASH_COUNT(stages->router_queue.by_id);
    restored[STAGE_ROUTED_WORK] = (uint64_t)stages->routed_work.work_depth;
    restored[STAGE_RECEIPTS] = (uint64_t)statuses_count_outstanding(&stages->receipts);
    summary.to_route = restored[STAGE_PENDING] -
                       MIN(restored[STAGE_PENDING], (uint64_t)stages->routed_work.routed.value);
    summary.to_select = summary.to_route - MIN(summary.to_route, restored[STAGE_ROUTER_QUEUE]);
    return summary;
}

void recovery_log(const struct stages *stages, const struct recovery_summary *summary)
{
    const uint64_t *restored = summary->restored;
    log_info("recovered: pending=%" PRIu64 " router-queue=%" PRIu64 " routed-work=%" PRIu64
             " receipts=%" PRIu64 " to-select=%" PRIu64 " to-route=%" PRIu64 " reconciled=%" PRIu64
             " quarantined=%" PRIu64,
             restored[STAGE_PENDING], restored[STAGE_ROUTER_QUEUE], restored[STAGE_ROUTED_WORK],
             restored[STAGE_RECEIPTS], summary->to_select, summary->to_route, summary->reconciled,
             stages->step->counters.quarantined);
}
