/*
 * Claims on routed work, by dispatchers and by routers that transfer it. They live in memory only;
 * claim_spans.h has what is left of them after a crash.
 */
#pragma once

#include "common/recipients.h"
#include "routed_work/providers.h"

/* Has no padding, as it is hashed whole. */
struct claim_key {
    struct message_id id;
    struct provider *provider;
    uint64_t generation;
};

struct claim {
    struct claim_key key;
    const struct session *holder;
    struct work work;        /* without its envelope; slot_count is 0 if it is not known */
    int64_t since;           /* 0 if it was claimed again, after a time that is not known */
    struct number recipient; /* once in_flight.c has read it */
    UT_hash_handle hh;
};

/* No outcome that may still arrive is of a message that was claimed before this. NEVER if none. */
int64_t claims_held_since(const struct routed_work *routed_work);

struct claim *claims_find(const struct claims *claims, struct claim_key key);
struct claim *claims_find_work(const struct routed_work *routed_work, const struct work *work);
bool claims_hold_work(const struct routed_work *routed_work, const struct work *work);
bool claims_dispatcher_holds(const struct routed_work *routed_work, const struct work *work);

/* Whether a dispatcher holds work of the message that has since been lost or moved. */
bool claims_hold_lost(const struct routed_work *routed_work, struct message_id id);

/* Gives the claim to `holder`, whoever had it. `work` is NULL if there is no record of it. */
struct claim *claims_grant(struct routed_work *routed_work, struct claim_key key,
                           const struct work *work, const struct session *holder);

/* The work has ended or moved. NULL is allowed. */
void claims_drop(struct claims *claims, struct claim *claim);

/* The work is still in its queue, and may be taken again. */
void claims_return(struct routed_work *routed_work, struct claim *claim);
