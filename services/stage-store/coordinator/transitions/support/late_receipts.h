/*
 * Receipts that come after we gave up on them, and correct a status that is unknown.
 *
 * Its correlations are gone by then, so that they cannot get in the way of later uses of their ids.
 * Instead each part that was still awaited leaves a note in pending, which expires by itself. A
 * late receipt must name the recipient.
 */
#pragma once

#include "queries/in_flight.h"
#include "receipts/matching.h"

/* The status is about to end as unknown. */
void late_receipts_expect(struct stages *stages, const struct status *status);

/* Makes late_receipts_match answer for these receipts. */
void late_receipts_load(struct stages *stages, const struct rpc_receipt *const *receipts,
                        size_t count);

struct match late_receipts_match(struct stages *stages, struct matching *matching,
                                 struct in_flight *in_flight, const struct rpc_receipt *receipt);
