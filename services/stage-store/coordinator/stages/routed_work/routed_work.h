/*
 * The routed work stage: each destination of a routed message, in the queue of its provider, until
 * it has ended. It also keeps the providers' leases and the claims on their work.
 */
#pragma once

#include "common/step.h"

struct claim;
struct provider;
struct record;

struct claims {
    struct claim *by_key;
    size_t held;
    size_t lost; /* those whose work is not known */
};

struct routed_work {
    struct step *step;
    struct provider *providers;
    uint64_t version;    /* rises when a router would see a change */
    int64_t work_depth;  /* of all queues */
    struct tally routed; /* messages, each of which may have several destinations */
    int64_t began;       /* the epoch, on the monotonic clock */
    struct claims claims;
    struct record *records; /* those that this step has touched */
};

void routed_work_init(struct routed_work *routed_work, struct step *step);
void routed_work_free(struct routed_work *routed_work);
void routed_work_restore(struct routed_work *routed_work, const struct backend *backend,
                         const struct ledger_entry *entry);

/* Frees the empty queues, and narrows the claim spans. */
void routed_work_sweep(struct routed_work *routed_work);

/* Finds the oldest message of each queue. */
void routed_work_measure_ages(struct routed_work *routed_work);

/* How many more destinations routed work can take. Only memory has a capacity of its own. */
size_t routed_work_room(const struct routed_work *routed_work);
