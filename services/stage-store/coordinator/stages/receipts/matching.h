/*
 * Which part of which message a receipt speaks of.
 *
 * Of the parts that await a receipt with its id, one whose recipient it names comes first, then one
 * whose id is exactly the same, then one whose sender address it names, and then the newest. If
 * that leaves two recipients, it matches nothing.
 */
#pragma once

#include "receipts/statuses.h"

struct match {
    struct status *status; /* NULL if there is no match */
    const struct rpc_handoff *handoff;
    struct rpc_part *part;
    unsigned naming; /* how well the receipt names its recipient; 0 if it does not */
    bool exact;
    bool names_another; /* its source address is a full number, and not the recipient's */
};

/* What is loaded for one batch of receipts, whose stamps are on the store's clock. */
struct matching {
    struct receipts *receipts;
    struct correlations candidates;
};

struct matching matching_begin(struct receipts *receipts, const struct rpc_receipt *batch,
                               size_t count);

/* Of one of those receipts. */
struct match matching_find(struct matching *matching, const struct rpc_receipt *receipt);

/* Of one status alone, finished or not, and only if the receipt names its recipient. */
struct match matching_find_in(struct matching *matching, struct status *status,
                              const struct rpc_receipt *receipt);
