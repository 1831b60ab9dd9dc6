/*
 * Providers' receipts: deciding what they mean for the messages that they match, and holding the
 * others. A message is delivered when all of its awaited parts are, and fails with the first that
 * fails. It is unknown if none fails and the provider does not know the fate of one.
 */
#pragma once

#include "coordinator/statuses.h"

/* Applies or holds each receipt, and returns a result for each in `arena`. */
struct rpc_receipt_result *receipts_resolve(struct coordinator *coordinator,
                                            const struct rpc_receipt *given, size_t count,
                                            struct arena *arena);

/* Applies the held receipts of the parts that this step has correlated. */
void receipts_match_early(struct coordinator *coordinator);

/* Ends a status whose receipt never came, unless the provider may still deliver. */
void receipts_give_up(struct coordinator *coordinator, struct status *status);
