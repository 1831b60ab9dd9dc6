/*
 * One provider's receipts, on their way to the store. One that is refused as overdue is still
 * stored in the end, which is harmless, and until then all others are refused at once.
 */
#pragma once

#include "provider/acknowledgement.h"
#include "rpc/batch.h"

/* The owner zeroes it and sets the first group of fields. */
struct receipts {
    const struct provider_settings *settings;
    struct transport *transport;
    struct statistics *statistics;
    struct rpc_batch *completions; /* receipts follow the outcomes that they belong to */

    struct uncommitted_receipt *all;        /* in the order of the batch's items */
    struct uncommitted_receipt *unanswered; /* the first in `all` that is not overdue */
    size_t count;
};

void receipts_free(struct receipts *receipts);

/* Sees to the response, now or later. */
void receipts_take(struct receipts *receipts, struct delivery delivery,
                   const struct rpc_receipt *receipt);

/* Give it every answer to `completions`. */
void receipts_completed(struct receipts *receipts, const struct rpc_complete_request *request,
                        const struct rpc_complete_response *response);

/* Refuses those that are overdue. Returns when to call again, on the monotonic clock. */
int64_t receipts_advance(struct receipts *receipts, int64_t now);
