/* One message that a dispatcher has claimed for a provider, and the fate of each of its parts. */
#pragma once

#include "health/triage.h"
#include "protocol/protocol.h"
#include "routing/routing.h"
#include "transports/transport.h"

#define WORK_UNANSWERED_REASON "the provider never answered, and may have sent it"

enum part_state {
    PART_WAITING,
    PART_IN_FLIGHT,
    PART_ACCEPTED,
};

struct part {
    struct work *work;
    enum part_state state;
    struct flight flight; /* its last */
    bool in_doubt;        /* it was once sent and not answered */
    bool receipt_asked;
    uint64_t correlation;
    uint8_t provider_id_size;
    uint8_t provider_id[PROVIDER_ID_LONGEST];
};

/* What has gone wrong since a part was last accepted. The store keeps it while the work waits. */
struct tries {
    uint32_t refusals; /* that count toward maxRetries */
    uint32_t waits;    /* after refusals that do not */
    uint32_t losses;   /* attempts without an answer that count toward request.resends */
    uint32_t excused;  /* those that do not */
    bool suspect;      /* it was in flight when a connection closed, so it goes alone */
};

/* Has no padding, so that it can be hashed. */
struct work_key {
    struct message_id id;
    uint32_t generation;
};

struct work {
    struct work_key key;
    UT_hash_handle hh;
    struct work_list *list; /* that it is in, if any */
    struct work *prev, *next;
    uint64_t arrival; /* rises with each that is claimed */

    struct bytes encoded; /* the envelope, which `envelope` points into */
    struct envelope envelope;
    bool filtered; /* the provider's filters changed it */
    bool reports;
    int64_t expires_at; /* monotonic, as is due_at */
    int64_t due_at;
    bool waits_here; /* until due_at, and not in the store */
    int64_t sent_at; /* by the wall clock; 0 until a part is sent */

    struct standing standing;
    struct tries tries;
    bool claimed_in_doubt;
    bool lost; /* a part has gone unanswered since it was claimed */
    bool reroute;

    struct split_options split; /* fixed when it is first split, whatever a reload changes */
    uint64_t digest;            /* of what the split gave, if that was several parts */
    struct part *parts;         /* NULL until then */
    size_t part_count;
    size_t in_flight;
    size_t accepted;
    size_t committed; /* those of the accepted that it was claimed with */

    enum rpc_ending ending; /* SUBMITTED until something goes wrong for good */
    uint32_t status;        /* of a rejection */
    char *reason;

    struct part only_part; /* saves most messages an allocation */
    uint8_t storage[];
};

struct work_list {
    struct work *first;
    size_t count;
};

/* Copies `envelope`. Work whose envelope is damaged has failed already. `now` is monotonic. */
struct work *work_create(const struct rpc_work *claimed, struct bytes envelope, int64_t now);
/* Runs the provider's filters on new work. What it returns takes the place of `work`. */
struct work *work_filter(struct work *work, struct routing *filters, const char *provider);

void work_free(struct work *work);

/* Replaces any parts that it had with ones that wait. */
void work_set_parts(struct work *work, size_t count);

void part_set_provider_id(struct part *part, struct bytes id);

/* No more parts are sent. The first cause stays. */
void work_fail(struct work *work, enum rpc_ending ending, const char *reason);
void work_reject(struct work *work, uint32_t status, const char *reason);

static inline bool work_has_failed(const struct work *work)
{
    return work->ending != RPC_ENDING_SUBMITTED;
}

/* The parts that the provider has, or may be about to have, without the store's knowing. */
static inline size_t work_uncommitted(const struct work *work)
{
    return work->in_flight + work->accepted - work->committed;
}

static inline uint32_t work_losses(const struct work *work)
{
    return work->tries.losses + work->tries.excused;
}

/* Whether the provider may have the parts that it has not accepted. */
bool work_is_in_doubt(const struct work *work);

/* What is left of its validity. A time that its sender named also follows the wall clock. */
int64_t work_lifetime(const struct work *work, int64_t now);

/* Makes it wait in the store, or here. It is due again when it expires, at the latest. */
void work_delay(struct work *work, int64_t delay, int64_t now);
void work_delay_briefly(struct work *work, int64_t delay, int64_t now);
