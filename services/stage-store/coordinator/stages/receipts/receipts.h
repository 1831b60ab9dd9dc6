/*
 * The receipt store: the status of each message that has left or ended, the receipts that match
 * none, and the outbox of what applications have yet to be told.
 */
#pragma once

#include "receipts/outbox/endpoints.h"
#include "receipts/unmatched.h"

struct status;

struct receipts {
    struct step *step;
    struct tally awaited; /* statuses that are not finished */
    struct tally finished;
    struct tally dropped_until; /* when the latest status that was removed had finished */
    struct unmatched unmatched;
    struct outbox outbox;

    /* Where the sweeps stand. The second skips statuses whose messages are still pending. */
    struct position awaited_cursor;
    struct position finished_cursor;

    /* These last for the step. */
    struct status *statuses;
    struct message_ids handed_off;
    struct correlations correlated;
};

void receipts_init(struct receipts *receipts, struct step *step);
void receipts_free(struct receipts *receipts);
void receipts_restore(struct receipts *receipts, const struct backend *backend,
                      const struct ledger_entry *entry);
void receipts_end_step(struct receipts *receipts);
bool receipts_sweep_outbox(struct receipts *receipts);
