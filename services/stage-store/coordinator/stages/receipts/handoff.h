/* Records how a destination ended in its message's status, and posts the sender's callback. */
#pragma once

#include "receipts/matching.h"

/*
 * Adds the outcome to the message's status, which is loaded if it exists. A repeat changes nothing,
 * and a status that is finished stays as it is.
 */
void handoff_record(struct receipts *receipts, const struct envelope *envelope, int64_t expires_at,
                    const struct rpc_outcome *outcome);

/* The message's status, which is loaded if it exists, or else a new one. */
struct status *handoff_obtain_status(struct receipts *receipts, const struct envelope *envelope,
                                     int64_t expires_at);

/*
 * Moves the deadline of a message that is still valid, as after the wall clock has stepped back or
 * if an earlier release set it. False if its validity has passed.
 */
bool handoff_extend_wait(struct receipts *receipts, struct status *status);

/* NULL unless that destination has ended. */
const struct rpc_handoff *handoff_find(const struct status *status, struct bytes destination,
                                       uint32_t generation);

/* Finishes a status that waited: stops expecting its receipts, and tells the sender. */
void handoff_conclude(struct receipts *receipts, struct status *status, enum rpc_progress progress,
                      struct rpc_event event);

/* An event of the handoff's provider, still without its kind and state. */
struct rpc_event handoff_event(const struct rpc_handoff *handoff);

/* Records what the receipt says of its part, and tells the sender if that decides anything. */
void handoff_apply_receipt(struct receipts *receipts, struct match match,
                           const struct rpc_receipt *receipt);
