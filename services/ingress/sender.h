/*
 * What one login has going on in this ingress, over all of its connections: its rate, and what it
 * holds of the bounds that all logins share. It does no I/O.
 */
#pragma once

#include "accounts/credentials.h"
#include "base/bucket.h"
#include "base/collections.h"
#include "ingress/admission/turns.h"
#include "ingress/refusal.h"

/* There is at most one for each login that was ever configured, and it lives as long as the set. */
struct sender {
    struct senders *all;
    char *login;
    struct bucket bucket;
    struct turn_queue queues[SIZE_CLASS_COUNT];
    size_t lookups; /* that are at the store */

    /* The present run of refusals whose end cannot be known, on the monotonic clock. */
    int64_t refused_since;
    int64_t refused_until;

    UT_hash_handle hh;
};

/* A zeroed struct is ready for use. */
struct senders {
    struct sender *by_login[CREDENTIAL_TYPE_COUNT];
    size_t lookups;
};

void senders_free(struct senders *senders);
struct sender *senders_obtain(struct senders *senders, const struct credential *credential);

/*
 * Counts `count` messages at `now`, in monotonic microseconds, or refuses them all with the wait
 * after which they would pass. A sender that has been quiet may send a second's worth at once, or
 * more in one request, and pays for that by the wait that follows. A `rate` of 0 is no limit.
 */
MUST_CHECK bool sender_take_rate(struct sender *sender, double rate, size_t count, int64_t now,
                                 struct refusal *refusal);

/* A call that reads or cancels a message. Each one that begins must be ended. */
MUST_CHECK bool sender_begin_lookup(struct sender *sender);
void sender_end_lookup(struct sender *sender);

/*
 * The wait to advise when the store is full or unavailable. Nobody knows when that will end, but
 * trouble that has lasted is likely to last, so the wait grows with it until the store serves the
 * sender again.
 */
int64_t sender_advise_wait(struct sender *sender, int64_t now);
void sender_note_served(struct sender *sender);
