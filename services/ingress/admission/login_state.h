/*
 * What one login has going on in this ingress, over all of its connections: its rate, and what it
 * holds of the bounds that all logins share. It does no I/O.
 */
#pragma once

#include "accounts/credentials.h"
#include "base/bucket.h"
#include "base/collections.h"
#include "ingress/admission/refusal.h"
#include "ingress/admission/turns.h"

/* There is at most one for each login that was ever configured, and it lives as long as the set. */
struct login_state {
    struct login_states *all;
    char *name;
    struct bucket bucket;
    struct turn_queue queues[SIZE_CLASS_COUNT];
    size_t lookups; /* that are at the store */

    /* The present run of refusals whose end cannot be known, on the monotonic clock. */
    int64_t refused_since;
    int64_t refused_until;

    UT_hash_handle hh;
};

/* A zeroed struct is ready for use. */
struct login_states {
    struct login_state *by_login[CREDENTIAL_TYPE_COUNT];
    size_t lookups;
};

void login_states_free(struct login_states *logins);
struct login_state *login_states_obtain(struct login_states *logins,
                                        const struct credential *credential);

/*
 * Counts `count` messages at `now`, in monotonic microseconds, or refuses them all with the wait
 * after which they would pass. A login that has been quiet may send a second's worth at once, or
 * more in one request, and pays for that by the wait that follows. A `rate` of 0 is no limit.
 */
MUST_CHECK bool login_state_take_rate(struct login_state *login, double rate, size_t count,
                                      int64_t now, struct refusal *refusal);

/* A call that reads or cancels a message. Each one that begins must be ended. */
MUST_CHECK bool login_state_begin_lookup(struct login_state *login);
void login_state_end_lookup(struct login_state *login);

/*
 * The wait to advise when the store is full or unavailable. Nobody knows when that will end, but
 * trouble that has lasted is likely to last, so the wait grows with it until the store serves the
 * login again.
 */
int64_t login_state_advise_wait(struct login_state *login, int64_t now);
void login_state_note_served(struct login_state *login);
