/*
 * Which part of which message a receipt speaks of.
 *
 * Of the parts that await a receipt with its id, one whose recipient it names comes first, then one
 * whose id is exactly the same, then one whose sender address it names, and then the newest. If
 * that leaves two recipients, or if the receipt evidently names somebody else, it matches nothing.
 */
#pragma once

#include "coordinator/in_flight.h"
#include "coordinator/statuses.h"

struct match {
    struct status *status; /* NULL if there is no match */
    const struct rpc_handoff *handoff;
    struct rpc_part *part;
    unsigned naming; /* how well the receipt names its recipient; 0 if it does not */
    bool exact;
};

/* What is loaded for one batch of receipts, whose stamps are on the store's clock. */
struct matching {
    struct coordinator *coordinator;
    struct correlations candidates;
    struct in_flight in_flight;
};

struct matching matching_begin(struct coordinator *coordinator, const struct rpc_receipt *receipts,
                               size_t count);

/* Of one of those receipts. */
struct match matching_find(struct matching *matching, const struct rpc_receipt *receipt);

/* Of one status alone, finished or not, and only if the receipt names its recipient. */
struct match matching_find_in(struct matching *matching, struct status *status,
                              const struct rpc_receipt *receipt);

/* The recipient in flight that the receipt names, or no number. */
struct number matching_recipient_in_flight(struct matching *matching,
                                           const struct rpc_receipt *receipt);
