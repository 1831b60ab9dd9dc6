/*
 * The model: what the peers did and were told, and beside it where storage has each message.
 *
 * It does not predict the store's choices. The checks say which of them are allowed.
 */
#pragma once

#include "backends/pending.h"
#include "backends/routed_work.h"
#include "message/envelope.h"
#include "protocol/protocol.h"
#include "world.h"

#define HOLD (3 * SECOND) /* how long a group waits for its parts */

enum provider {
    PROVIDER_A,
    PROVIDER_B,
    PROVIDER_COPY, /* takes only copies */
    PROVIDER_COUNT,
    PROVIDER_NONE = PROVIDER_COUNT,
};

enum {
    MOST_DESTINATIONS = 2,
    MOST_HANDOFFS = 16,
};

struct destination {
    enum provider provider;
    uint32_t generation;
    bool reports;
    enum work_state state; /* the rest is not set in a handoff */
    int64_t due;
    uint64_t envelope; /* a hash of the filtered one, or 0 */
};

/* Where storage has a message. */
struct standing {
    bool pending;
    struct pending_place place;
    bool selected;
    size_t destination_count;
    struct destination destinations[MOST_DESTINATIONS];

    bool has_status;
    enum rpc_progress progress;
    int64_t finished_at;
    int64_t deadline;
    size_t handoff_count;
    struct destination handoffs[MOST_HANDOFFS];
};

struct key {
    struct bytes name;
    const struct rpc_admit_request *used_by;
};

struct message {
    const char *name;
    struct envelope envelope; /* with the true times */
    struct bytes encoded;     /* with those of the wall clock */
    struct key *key;
    const struct rpc_admit_request *request;

    struct standing before, now; /* after the last two steps that succeeded */
    struct message *carrier;     /* itself, or the message that it was joined into */
    int64_t stored_at;           /* when storage was first seen to have it; 0 until then */
    bool acknowledged;
    bool ended;            /* it has left pending */
    bool lost;             /* with a memory backend, as the profile allows */
    bool damaged;          /* by the simulation */
    unsigned told;         /* final events */
    int64_t overlooked_at; /* since when it has been due while the router queue had room */

    bool cancel_asked;
    bool cancelled;
    bool may_fail; /* a filter or a provider has refused it, or a receipt says that it failed */
    bool may_be_delivered;
    unsigned sends;

    /* The accepted parts whose Release was answered, until they are sent on or their work moves. */
    struct begun {
        size_t part_count;
        enum provider provider;
        uint32_t generation;
    } begun;
};

/* A part that a provider accepted. Its correlation is its index and one. */
struct part {
    struct message *message;
    enum provider provider;
    enum rpc_state fate;
    int64_t receipt_at; /* NEVER if none is coming, or once it is acknowledged */
    bool acknowledged;
};

/* An item of the outbox. */
struct event {
    struct message_id id;
    struct message *message;
    bool stored;
    bool heard; /* its listener has settled it as done, or has tried to */
};

struct model {
    ARRAY(struct message *) messages; /* in the order of their ids */
    struct message_ids ids;
    ARRAY(struct key *) keys;
    ARRAY(struct part) parts;
    ARRAY(struct event) events;
};

extern struct model model;

struct bytes provider_name(enum provider provider);
enum provider provider_named(struct bytes name);

/* Gives the envelope its id. */
struct message *model_add(struct envelope envelope);
struct message *model_find(struct message_id id);
struct event *model_find_event(struct message_id id);

/* What memory held is gone. */
void model_restart(void);

/* The destination, or the handoff, of that provider and generation; or NULL. */
const struct destination *standing_destination(const struct standing *standing,
                                               enum provider provider, uint32_t generation);
const struct destination *standing_handoff(const struct standing *standing, enum provider provider,
                                           uint32_t generation);

/* Whether it is in pending and in no later stage. */
bool standing_is_unselected(const struct standing *standing);
