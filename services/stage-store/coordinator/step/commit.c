#include "coordinator/step/commit.h"

#include "base/failure_point.h"
#include "receipts/statuses.h"
#include "transitions/transitions.h"

#define RETRY_INTERVAL (SECOND / 4)

void commit_begin_outage(struct coordinator *coordinator)
{
    const struct error *failure = &coordinator->step.storage.failure;
    if (strcmp(failure->text, coordinator->outage.text) != 0)
        log_error("storage failed (%s): %s", error_kind_name(failure->kind), failure->text);
    coordinator->outage = *failure;
    coordinator->fatal = failure->kind == ERROR_OWNERSHIP ||
                         (coordinator->epoch == 0 &&
                          (failure->kind == ERROR_INVALID || failure->kind == ERROR_UNSUPPORTED));
    coordinator->next_step = coordinator->step.monotonic +
                             (failure->kind == ERROR_CORRUPT ? 10 * SECOND : RETRY_INTERVAL);
    stages_free(&coordinator->stages);
    stages_init(&coordinator->stages, &coordinator->step);
    coordinator->sweeps = (struct sweeps){0};
}

static void write_what_gathered(struct coordinator *coordinator)
{
    quarantine_damaged(&coordinator->stages);
    statuses_write(&coordinator->stages.receipts);
    forget_excess(&coordinator->stages);
    const struct stages *stages = &coordinator->stages;
    int64_t held = stages->pending.depth.value + statuses_count_outstanding(&stages->receipts);
    store_clock_save(&coordinator->step, held > 0);
    tallies_write(&coordinator->step);

    /*
     * If only the receipt store commits, recovery learns from this what to complete. Routed work in
     * memory is left behind like that by a commit that seemed to fail.
     */
    const struct storage *storage = &coordinator->step.storage;
    bool commit_together = storage_shares(storage, STAGE_RECEIPTS, STAGE_PENDING) &&
                           storage_shares(storage, STAGE_RECEIPTS, STAGE_ROUTED_WORK);
    struct message_ids ids = coordinator->stages.receipts.handed_off;
    if (ids.count > 0 && !commit_together) {
        struct ledger_entry entry = {.name = BYTES(LEDGER_HANDOFFS),
                                     .data = bytes_at(ids.items, ids.count * sizeof(*ids.items))};
        ledger_write(&coordinator->step, STAGE_RECEIPTS, &entry);
    }
}

bool commit_step(struct coordinator *coordinator)
{
    const struct step *step = &coordinator->step;
    write_what_gathered(coordinator);
    if (step->admitted)
        FAILURE_POINT("before-admission-commit");
    bool committed = storage_commit(&coordinator->step.storage,
                                    coordinator->stages.receipts.handed_off.count > 0);
    if (committed && step->admitted)
        FAILURE_POINT("after-admission-commit");
    if (committed && step->selected)
        FAILURE_POINT("batch-selection");
    if (committed && step->copy_ended)
        FAILURE_POINT("copy-half-complete");

    coordinator->next_step = step->unfinished ? coordinator->step.monotonic : NEVER;
    stages_end_step(&coordinator->stages);
    if (committed) {
        coordinator->committed_counters = coordinator->step.counters;
    } else {
        coordinator->step.counters = coordinator->committed_counters;
        commit_begin_outage(coordinator);
    }
    return committed;
}
