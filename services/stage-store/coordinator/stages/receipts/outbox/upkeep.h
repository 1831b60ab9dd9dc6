/* What becomes of the outbox's items while nobody holds them: replay, adoption and retention. */
#pragma once

#include "receipts/receipts.h"

/* The ReplayOutbox call. */
void outbox_replay(struct receipts *receipts, struct call *call);

/*
 * Moves items that the first release stored to their owner's endpoint, and drops those that were
 * not claimed within the retention.
 * True if it left some for the next step.
 */
bool outbox_sweep(struct receipts *receipts);
