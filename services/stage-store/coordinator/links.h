/*
 * What the store knows of each provider: its lease, its binds, whether it is paused, and its queues
 * of routed work. A link lasts for the epoch, and a queue until it has been empty for a while.
 */
#pragma once

#include "base/collections.h"
#include "coordinator/claim_spans.h"
#include "coordinator/lane.h"
#include "coordinator/tally.h"
#include "message/envelope.h"

/* The lanes of one destination, pool and state. */
struct queue {
    struct link *link;
    struct bytes pool;
    enum work_state state;
    struct lane lanes[PRIORITY_COUNT];
    struct tally depths[PRIORITY_COUNT];
    int64_t oldest_at;
    struct queue *prev, *next;
};

struct link {
    struct bytes provider; /* followed by a NUL */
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

struct links {
    struct link *by_provider;
    uint64_t version;    /* rises when a router would see a change */
    int64_t work_depth;  /* of all queues */
    struct tally routed; /* messages, each of which may have several destinations */
    int64_t began;       /* the epoch, on the monotonic clock */
};

void links_init(struct links *links);
void links_free(struct links *links);

/* Whether the name can be a provider's or a pool's. */
bool link_name_is_valid(struct bytes name);

struct link *link_find(const struct links *links, struct bytes provider);
struct link *link_obtain(struct coordinator *coordinator, struct bytes provider);
void link_set_binds(struct coordinator *coordinator, struct link *link, uint32_t binds);
void link_set_paused(struct coordinator *coordinator, struct link *link, bool paused);

/* Stores who has the lease, so that the next epoch waits for that holder. Unset: nobody. */
void link_set_holder(struct coordinator *coordinator, struct link *link, struct bytes holder);

/* The name of the ledger's entry for its lease, which lasts the step. */
struct bytes link_lease_name(struct coordinator *coordinator, const struct link *link);

/*
 * Whether every dispatcher of an earlier epoch has reported or lost its lease. Until then, work
 * that looks unclaimed may be on its way to a provider.
 */
bool links_are_settled(const struct links *links);

/* Whether its holder from an earlier epoch has yet to come back. */
bool link_awaits_holder(const struct link *link);

/* Whether its holder from an earlier epoch has not yet had the time to come back. */
bool link_is_reserved(const struct coordinator *coordinator, const struct link *link);

struct queue *queue_obtain(struct coordinator *coordinator, const struct work_lane *lane);
struct work_lane queue_lane(const struct queue *queue, uint8_t priority);
int64_t queue_depth(const struct queue *queue);

/* Counts work into or out of its lane. Terminal work is in none. */
void queues_enter(struct coordinator *coordinator, const struct work *work);
void queues_leave(struct coordinator *coordinator, const struct work *work);

/* Frees the empty queues and the leases that nobody came back for, and narrows the claim spans. */
void links_sweep(struct coordinator *coordinator);
