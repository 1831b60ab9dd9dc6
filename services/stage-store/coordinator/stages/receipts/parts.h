/*
 * The parts of a status's handoffs, and the correlations through which their receipts find them.
 * A part is awaited if it has a correlation, and only the parts whose receipts can still change the
 * status are given one. It is stored with a tag of the recipient; see recipient_key.
 */
#pragma once

#include "common/recipients.h"
#include "receipts/statuses.h"

static inline bool state_is_final(enum rpc_state state)
{
    return state != RPC_STATE_NONE && state != RPC_STATE_ENROUTE && state != RPC_STATE_ACCEPTED;
}

/*
 * Adds a handoff as a dispatcher gave it. It takes the place of the destination's unfinished one,
 * and keeps what receipts have said of those parts. The result lasts until the handoffs change.
 */
const struct rpc_handoff *parts_record(struct receipts *receipts, struct status *status,
                                       struct rpc_handoff given);

/* The destination's unfinished handoff, or NULL. */
const struct rpc_handoff *parts_find_unfinished(const struct status *status,
                                                struct bytes destination);

/* Removes one of the status's handoffs, with its correlations. */
void parts_drop(struct receipts *receipts, struct status *status,
                const struct rpc_handoff *handoff);

/* Removes what other providers had begun of the message, which this one is to send whole. */
void parts_drop_superseded(struct receipts *receipts, struct status *status,
                           struct bytes destination);

/* Removes all of the status's correlations. */
void parts_stop_awaiting(struct receipts *receipts, const struct status *status);

bool parts_are_awaited(const struct rpc_handoff *handoff);

/* The correlation of a stored part, as its dispatcher gave it. */
uint64_t parts_correlation(const struct rpc_handoff *handoff, const struct rpc_part *part);

struct number parts_recipient(const struct status *status, const struct rpc_handoff *handoff);

/* Of a handoff with no failed part: DELIVERED, UNKNOWN, or SUBMITTED while there is more to hear.
 */
enum rpc_progress parts_verdict(const struct rpc_handoff *handoff);
