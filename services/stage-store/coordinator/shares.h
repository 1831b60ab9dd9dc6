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
#include "coordinator/room.h"
#include "protocol/protocol.h"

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

/* What one more message or outbox item would take. */
struct demand {
    bool is_message;
    bool has_own_limit; /* the operator has said how many messages this login may queue */
    int64_t places;     /* in the receipt store */
    int64_t bytes;
};

/* Whether a party that holds this much of a bound, of which so much is left, may have no more. */
static inline bool share_is_spent(int64_t held, int64_t left)
{
    return held / SHARE_RATIO >= left;
}

void shares_free(struct shares *shares);

/* Takes up a ledger entry of this backend, if it is one of ours. */
void shares_restore(struct coordinator *coordinator, const struct backend *backend,
                    const struct ledger_entry *entry);

/* "http:LOGIN", "smpp:LOGIN" or "provider:NAME", in the step's arena. These names are stored. */
struct bytes party_name(struct coordinator *coordinator, const struct envelope *envelope);

/* Valid for the step. */
struct party *party_obtain(struct coordinator *coordinator, struct bytes name);

/* `sign` is 1 for what is stored, and -1 for what is removed. */
void shares_count_message(struct coordinator *coordinator, struct party *party,
                          struct weight weight, int sign);
void shares_count_status(struct coordinator *coordinator, struct bytes summary, int sign);
void shares_count_outbox_item(struct coordinator *coordinator, struct party *party, size_t size,
                              int sign);

/* ERROR_CAPACITY if a bound is reached, or the party's share of it. No party holds nothing. */
MUST_CHECK bool shares_allow(struct coordinator *coordinator, const struct party *party,
                             struct demand demand, struct error *error);

/* The places of sendium.dlr.capacity that are neither taken nor promised. */
int64_t shares_places_left(const struct coordinator *coordinator);

/* How much room must be left for this many more bytes to be allowed, whoever asks. */
int64_t shares_room_for(const struct coordinator *coordinator, int64_t bytes);

/* Whether a party that holds nothing could have an ordinary message admitted. */
MUST_CHECK bool shares_are_open(struct coordinator *coordinator, struct error *error);

/* Adds the parties that are refused while others are not. */
void shares_describe(struct coordinator *coordinator, struct arena *arena,
                     struct rpc_describe_response *description);

/* Forgets the parties that hold nothing, and what damaged records left in the counts. */
void shares_sweep(struct coordinator *coordinator);
