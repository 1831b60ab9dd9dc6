/*
 * Providers' receipts: matching them with messages, holding those that come before their message's
 * outcome, and deciding what they mean. A message is delivered when all of its awaited parts are,
 * and fails with the first that fails.
 */
#pragma once

#include "coordinator/statuses.h"

/* Applies or holds each receipt, and returns a result for each in `arena`. */
struct rpc_receipt_result *receipts_resolve(struct coordinator *coordinator,
                                            const struct rpc_receipt *receipts, size_t count,
                                            struct arena *arena);

/* Applies the held receipts of the parts that this step has correlated. */
void receipts_match_early(struct coordinator *coordinator);

/* Ends a status whose receipt never came. */
void receipts_give_up(struct coordinator *coordinator, struct status *status);
