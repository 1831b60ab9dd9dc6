/*
 * What each party holds of the bounds that all share: sendium.sms.pending.capacity,
 * sendium.dlr.capacity, and the disk or the memory limit. A party is a login, or a provider that
 * delivers inbound messages.
 *
 * A party is refused once it holds nine times as much of a bound as is left of it. So one alone
 * gets nine tenths, the next nine tenths of the rest, and whoever holds little is always served.
 */
#pragma once

#include "base/collections.h"
#include "common/room.h"

struct step;

enum {
    SHARE_RATIO = 9,
};

enum share {
    SHARE_MESSAGES,      /* in pending */
    SHARE_MESSAGE_BYTES, /* what those take and were promised */
    SHARE_LISTENERS,     /* the places in the receipt store that those will need */
    SHARE_RECEIPTS,      /* the places of unfinished statuses and of outbox items */
    SHARE_RECEIPT_BYTES, /* what those take and were promised */
    SHARE_COUNT,
};

struct party {
    char *name;
    struct tally holds[SHARE_COUNT];
    UT_hash_handle hh;
};

struct shares {
    struct party *by_name;
    int64_t totals[SHARE_COUNT];
    uint64_t refused_parties; /* as many as shares_describe listed at the last sweep */
};

/* Whether a party that holds this much of a bound, of which so much is left, may have no more. */
static inline bool share_is_spent(int64_t held, int64_t left)
{
    return held / SHARE_RATIO >= left;
}

void shares_free(struct shares *shares);

/* Takes up a ledger entry of this backend, if it is one of ours. */
void shares_restore(struct step *step, const struct backend *backend,
                    const struct ledger_entry *entry);

/* "http:LOGIN", "smpp:LOGIN" or "provider:NAME", in the step's arena. These names are stored. */
struct bytes party_name(struct step *step, const struct envelope *envelope);

/* Valid for the step. */
struct party *party_obtain(struct step *step, struct bytes name);

/* `sign` is 1 for what is stored, and -1 for what is removed. */
void shares_count_message(struct step *step, struct party *party, struct weight weight, int sign);
void shares_count_status(struct step *step, const struct envelope *summary, size_t size, int sign);
void shares_count_outbox_item(struct step *step, struct party *party, size_t size, int sign);

/* Forgets the parties that hold nothing, and what damaged records left in the counts. */
void shares_sweep(struct step *step, bool none_outstanding);
