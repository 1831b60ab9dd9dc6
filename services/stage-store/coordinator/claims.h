/*
 * Claims on routed work, by dispatchers and by routers that transfer it. They live in memory only;
 * claim_spans.h has what is left of them after a crash.
 */
#pragma once

#include "base/collections.h"
#include "coordinator/links.h"
#include "coordinator/recipients.h"

/* Has no padding, as it is hashed whole. */
struct claim_key {
    struct message_id id;
    struct link *link;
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

struct claims {
    struct claim *by_key;
    size_t held;
    size_t lost; /* those whose work is not known */
};

/* Work that was taken, with the envelope to send and its source. */
struct taken {
    struct work work;
    struct bytes envelope;
    int64_t expires_at;
    bool in_doubt;
};

/* A poll's growing answer. */
struct taking {
    const struct session *holder;
    size_t limit;
    size_t bytes;
    ARRAY(struct taken) taken; /* valid for the step */
};

static inline bool taking_is_full(const struct taking *taking, size_t most_bytes)
{
    return taking->taken.count >= taking->limit || taking->bytes >= most_bytes;
}

void claims_free(struct claims *claims);

struct claim *claims_find(const struct claims *claims, struct claim_key key);
struct claim *claims_find_work(const struct coordinator *coordinator, const struct work *work);
bool claims_hold_work(const struct coordinator *coordinator, const struct work *work);
bool claims_dispatcher_holds(const struct coordinator *coordinator, const struct work *work);

/* Whether a dispatcher holds work of the message that has since been lost or moved. */
bool claims_hold_lost(const struct coordinator *coordinator, struct message_id id);

/* Gives the claim to `holder`, whoever had it. `work` is NULL if there is no record of it. */
struct claim *claims_grant(struct coordinator *coordinator, struct claim_key key,
                           const struct work *work, const struct session *holder);

/* The work has ended or moved. NULL is allowed. */
void claims_drop(struct claims *claims, struct claim *claim);

/* The work is still in its queue, and may be taken again. */
void claims_return(struct coordinator *coordinator, struct claim *claim);

/* A dispatcher releases what it has not begun, so whatever it still holds is in doubt. */
void claims_return_all(struct coordinator *coordinator, const struct session *holder);

/* Claims the work that is due in one lane, until `taking` is full. */
void claims_take(struct coordinator *coordinator, struct queue *queue, uint8_t priority,
                 struct taking *taking);
