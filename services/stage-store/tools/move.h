/*
 * Taking records out of one store and putting them into another, or nowhere. What the destination
 * already has is not added again, so a move that was interrupted is simply repeated. The ledgers'
 * counts are left for a census to correct.
 */
#pragma once

#include "guard/durable_store.h"

struct moved {
    int64_t messages;
    int64_t statuses;
    int64_t unmatched;
    int64_t outbox;
};

/* Messages with their destinations, notes, pauses and leases. */
MUST_CHECK bool move_pending(const struct durable_store *from, const struct durable_store *to,
                             struct moved *moved, struct error *error);

/* Statuses with their correlations, unmatched receipts and the outbox. */
MUST_CHECK bool move_receipts(const struct durable_store *from, const struct durable_store *to,
                              struct moved *moved, struct error *error);

/* Deletes what is outstanding, and keeps the history. */
MUST_CHECK bool move_to_nowhere(const struct durable_store *from, struct moved *moved,
                                struct error *error);

/*
 * Makes the store's messages fit the profile, by the rule in transitions/2_select.c. Selections
 * are dropped, and so are destinations if the profile keeps them in memory: those messages return
 * to the schedule. `rerouted` counts the latter.
 */
MUST_CHECK bool move_into_place(const struct durable_store *store, const struct profile *profile,
                                int64_t *rerouted, struct error *error);
