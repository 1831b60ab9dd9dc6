/* One message that a dispatcher has claimed for a provider, and the fate of each of its parts. */
#pragma once

#include "base/collections.h"
#include "protocol/protocol.h"
#include "routing/routing.h"
#include "smpp/protocol.h"
#include "sms/split.h"

enum part_state {
    PART_WAITING,
    PART_IN_FLIGHT,
    PART_ACCEPTED,
};

struct part {
    struct work *work;
    enum part_state state;
    uint32_t unanswered; /* times that it was sent and no response came */
    uint32_t round;      /* the pacer's, when it was last sent */
    bool receipt_asked;
    uint64_t correlation;
    uint8_t provider_id_size;
    uint8_t provider_id[SMPP_MESSAGE_ID_LONGEST];
};

/* Has no padding, so that it can be hashed. */
struct work_key {
    struct message_id id;
    uint32_t generation;
};

struct work {
    struct work_key key;
    UT_hash_handle hh;
    struct work **queue; /* the list that it is in, if any */
    struct work *prev, *next;

    struct bytes encoded; /* the envelope, which `envelope` points into */
    struct envelope envelope;
    bool reports;
    int64_t expires_at; /* monotonic, as is due_at */
    int64_t due_at;
    int64_t sent_at; /* by the wall clock; 0 until a part is sent */

    uint32_t refusals;   /* since a part was last accepted */
    uint32_t unanswered; /* the most of any part */
    bool reroute;

    struct split_options split; /* fixed when it is first split, whatever a reload changes */
    struct part *parts;         /* NULL until then */
    size_t part_count;
    size_t in_flight;
    size_t accepted;

    enum rpc_ending ending; /* SUBMITTED until something goes wrong for good */
    uint32_t status;        /* of a rejection */
    char *reason;

    struct part only_part; /* saves most messages an allocation */
    uint8_t storage[];
};

/* Copies `claimed`. Work with a damaged envelope has failed already. `now` is monotonic. */
struct work *work_create(const struct rpc_work *claimed, int64_t now);
/* Runs the provider's filters on new work. What it returns takes the place of `work`. */
struct work *work_filter(struct work *work, struct routing *filters, const char *provider);

void work_free(struct work *work);

void work_set_parts(struct work *work, size_t count);

/* No more parts are sent. The first cause stays. */
void work_fail(struct work *work, enum rpc_ending ending, const char *reason);

static inline bool work_has_failed(const struct work *work)
{
    return work->ending != RPC_ENDING_SUBMITTED;
}

/* Whether the provider has, or may be about to have, some of it. */
static inline bool work_has_begun(const struct work *work)
{
    return work->accepted + work->in_flight > 0;
}

/* The count for a refusal that comes now. The parts of one attempt are refused together, and count
 * once. */
static inline uint32_t work_refusals_with_this(const struct work *work, int64_t now)
{
    return work->refusals + (work->due_at <= now);
}

/* How to give it back. The counts of its attempts come with it when it is next claimed. */
struct rpc_returned work_returned(const struct work *work, int64_t now);
