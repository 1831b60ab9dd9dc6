/*
 * Receipts that match no message, as they came before its outcome or belong to none. They wait for
 * sendium.dlr.unmatched-timeout, or for as long as that outcome may be held up, and take a tenth of
 * the capacity at most. Past that, the provider that has the most loses its oldest.
 */
#pragma once

#include "base/collections.h"
#include "common/tally.h"
#include "message/envelope.h"
#include "protocol/method.h"

struct receipts;

struct provider_count {
    int64_t amount;
    struct message_id cursor; /* where its oldest may be */
    UT_hash_handle hh;
    char provider[];
};

/* How many receipts each provider has here. Those from an earlier epoch count for no provider. */
struct provider_counts {
    struct provider_count *by_provider;
    int64_t total;
};

struct unmatched {
    struct tally depth;
    struct message_id cursor; /* of the sweep */
    struct provider_counts counts;
    struct message_id first; /* the first that was counted, once one was */
};

/* Receipts that were held, in the order of their arrival. */
struct early_receipts {
    ARRAY(struct rpc_receipt) receipts;
    struct message_ids ids; /* of their records */
};

/* Leaves it empty. */
void provider_counts_free(struct provider_counts *counts);

/* Call unmatched_trim after the last of a batch. */
void unmatched_hold(struct receipts *receipts, const struct rpc_receipt *receipt, uint64_t key);

/* Drops the excess. `held_since` is the time of the oldest claim whose outcome may still arrive. */
void unmatched_trim(struct receipts *receipts, int64_t held_since);

void unmatched_remove(struct receipts *receipts, struct message_id id, struct bytes provider);

/* Drops those that are too old or too many. True if it left some for the next step. */
bool unmatched_sweep(struct receipts *receipts, int64_t held_since);

/* How many are held beyond their share. */
int64_t unmatched_excess(const struct receipts *receipts);

/* The held receipts that these new correlations may match. */
struct early_receipts unmatched_find_early(struct receipts *receipts,
                                           struct correlations correlated);
