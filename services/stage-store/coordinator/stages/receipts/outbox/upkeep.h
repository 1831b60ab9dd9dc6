/* What becomes of the outbox's items while nobody holds them: replay, adoption and retention. */
#pragma once

#include "receipts/receipts.h"

/* The ReplayOutbox call. */
void outbox_replay(struct receipts *receipts, struct call *call);

/*
 * Gives the items that have no owner theirs, and drops what nobody has come for within retention.
 * True if it left some for the next step.
 */
bool outbox_sweep(struct receipts *receipts);
