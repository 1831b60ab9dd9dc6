#include "receipts/receipts.h"

#include "receipts/outbox/upkeep.h"

bool receipts_sweep_outbox(struct receipts *receipts)
{
    /* It reads the head of every lane, so it runs only as often as the retention calls for. */
    if (receipts->step->monotonic < receipts->outbox.next_sweep_at)
        return false;
    if (outbox_sweep(receipts))
        return true;
    receipts->outbox.next_sweep_at =
        receipts->step->monotonic + MIN(receipts->step->settings->dlr.retention / 10, MINUTE);
    return false;
}

void receipts_init(struct receipts *receipts, struct step *step)
{
    *receipts = (struct receipts){.step = step};
    tally_init(&receipts->awaited, STAGE_RECEIPTS, LEDGER_AWAITED);
    tally_init(&receipts->finished, STAGE_RECEIPTS, LEDGER_FINISHED);
    tally_init(&receipts->dropped_until, STAGE_RECEIPTS, LEDGER_DROPPED);
    tally_init(&receipts->unmatched.depth, STAGE_RECEIPTS, LEDGER_UNMATCHED);
}

void receipts_free(struct receipts *receipts)
{
    outbox_claims_free(&receipts->outbox);
    outbox_free_endpoints(&receipts->outbox);
    provider_counts_free(&receipts->unmatched.counts);
    tally_free(&receipts->awaited);
    tally_free(&receipts->finished);
    tally_free(&receipts->dropped_until);
    tally_free(&receipts->unmatched.depth);
}

void receipts_restore(struct receipts *receipts, const struct backend *backend,
                      const struct ledger_entry *entry)
{
    tally_restore(receipts->step, &receipts->awaited, backend, entry);
    tally_restore(receipts->step, &receipts->finished, backend, entry);
    tally_restore(receipts->step, &receipts->dropped_until, backend, entry);
    tally_restore(receipts->step, &receipts->unmatched.depth, backend, entry);

    struct bytes subject = entry->name;
    if (backend == receipts->step->storage.backends[STAGE_RECEIPTS] &&
        bytes_is(ledger_next_field(&subject), LEDGER_OUTBOX)) {
        outbox_obtain_endpoint(&receipts->outbox, subject)->depth.value = entry->number;
        receipts->outbox.depth += entry->number;
    }
}

void receipts_end_step(struct receipts *receipts)
{
    receipts->handed_off = (struct message_ids){0};
    receipts->correlated = (struct correlations){0};
}
