/*
 * What the store knows of each provider: its binds, whether it is paused, and who has the lease on
 * it. A provider lasts for the epoch.
 */
#pragma once

#include "common/sessions.h"
#include "routed_work/routed_work.h"

struct queue;

struct claim_span {
    uint64_t first;
    uint64_t last;
};

struct claim_span_list {
    struct claim_span *items;
    size_t count;
};

struct claim_spans {
    struct claim_span_list stored; /* in order, and apart */
    struct claim_span_list held;   /* while they are being narrowed */
    unsigned writes;               /* since they were narrowed */
};

struct provider {
    struct bytes name; /* followed by a NUL */
    struct queue *queues;
    uint32_t binds;
    int64_t down_since;
    bool paused;

    char *holder;            /* of the lease; NULL if nobody has it */
    struct session *session; /* NULL while the holder from an earlier epoch is awaited */
    struct claim_spans spans;
    bool names_recipients; /* a receipt of its has had the recipient as its source address */
    bool holder_vanished;  /* with claims, whose outcomes it may yet report */
    UT_hash_handle hh;
};

/* Whether the name can be a provider's or a pool's. */
bool provider_name_is_valid(struct bytes name);

struct provider *provider_find(const struct routed_work *routed_work, struct bytes name);
struct provider *provider_obtain(struct routed_work *routed_work, struct bytes name);
void provider_set_binds(struct routed_work *routed_work, struct provider *provider, uint32_t binds);
void provider_set_paused(struct routed_work *routed_work, struct provider *provider, bool paused);

/* The name of the ledger's entry for its lease, which lasts the step. */
struct bytes lease_name(struct routed_work *routed_work, const struct provider *provider);

/*
 * Whether every dispatcher of an earlier epoch has reported or lost its lease. Until then, work
 * that looks unclaimed may be on its way to a provider.
 */
bool leases_are_settled(const struct routed_work *routed_work);

/* Whether its holder from an earlier epoch has yet to come back. */
bool lease_awaits_holder(const struct provider *provider);

/* Whether its holder from an earlier epoch has not yet had the time to come back. */
bool lease_is_reserved(const struct routed_work *routed_work, const struct provider *provider);
