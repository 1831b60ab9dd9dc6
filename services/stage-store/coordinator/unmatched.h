/*
 * Receipts that match no message, as they came before its outcome or belong to none. They wait for
 * sendium.dlr.unmatched-timeout, or for as long as that outcome may be held up, and take a tenth of
 * the capacity at most. Past that, the provider that has the most loses its oldest.
 */
#pragma once

#include "coordinator/holdings.h"
#include "protocol/protocol.h"

struct coordinator;

/* Of the receipts that were held in this epoch. */
struct unmatched {
    struct holdings holdings;
    struct message_id first; /* set once there is a holding */
};

/* Call unmatched_trim after the last of a batch. */
void unmatched_hold(struct coordinator *coordinator, const struct rpc_receipt *receipt,
                    uint64_t key);
void unmatched_trim(struct coordinator *coordinator);

void unmatched_remove(struct coordinator *coordinator, struct message_id id, struct bytes provider);

/* Drops those that are too old or too many. True if it left some for the next step. */
bool unmatched_sweep(struct coordinator *coordinator);
