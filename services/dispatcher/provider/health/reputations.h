/*
 * What is remembered of the recipients, senders, logins and messages that have had trouble with a
 * provider. One that has had none for five minutes is forgotten, and so is the quietest when there
 * are too many. Each is known only by a hash.
 */
#pragma once

#include "base/collections.h"
#include "health/breaker.h"
#include "message/envelope.h"

struct reputation {
    uint64_t key;
    UT_hash_handle hh;
    int64_t troubled_at;
    struct breaker breaker;

    uint64_t failed;  /* the serial of its last part that failed; 0 after an acceptance */
    uint64_t stalled; /* the serial of its last part that stalled */
    uint32_t
        overtaken; /* how often it failed again although the provider had accepted a later part */
    bool at_fault; /* its failures have opened its breaker, so they say nothing of the provider */
    bool counts;   /* its last trouble was of a kind that uses up a message's tries */
    bool silent;   /* it has parts whose answers are long overdue */
    bool closes;   /* the connection closed when it was sent alone */
    double deferred_until[PRIORITY_COUNT]; /* when the last message put off for it is due */
};

/* A zeroed struct is empty. */
struct reputations {
    struct reputation *by_key; /* the quietest first */
};

void reputations_free(struct reputations *reputations);

/* NULL if it is not remembered. */
struct reputation *reputations_find(const struct reputations *reputations, uint64_t key);

/* Finds or adds one that is in trouble now. The last few that were obtained stay valid. */
struct reputation *reputations_obtain(struct reputations *reputations, uint64_t key, int64_t now);

void reputations_forget_quiet(struct reputations *reputations, int64_t now);
