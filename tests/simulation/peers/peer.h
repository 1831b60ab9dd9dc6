/*
 * The other services, as the store sees them. A peer has one call under way at a time. It keeps to
 * the internal API as the real service does, chooses by chance wherever that leaves it a choice,
 * and checks each answer against the model.
 */
#pragma once

#include "coordinator/coordinator.h"
#include "model/model.h"

/* Something that a peer was handed: a selected message, routed work or an event. */
struct holding {
    struct message *message;
    struct message_id id;   /* the message's, or the event's */
    enum provider provider; /* PROVIDER_NONE unless it is routed work */
    uint32_t generation;
    bool reports;
    struct bytes envelope;
    bool claimed;                /* the store must give it to nobody else while the session lives */
    struct rpc_outcome *outcome; /* once a dispatcher has ended it */
    struct rpc_begun begun;      /* its parts that a provider has accepted */
    bool must_wait;              /* a part was refused or not answered, so it is to be released */
};

struct peer {
    const char *name;
    const struct role *role;
    enum provider provider; /* of a dispatcher */
    const char *login;      /* of a listener to SMPP receipts */
    uint32_t laziness;      /* it acts in one step of this many */

    uint32_t connection;
    struct call *call;
    const void *unanswered; /* a request that needs no session, and is repeated */
    int64_t silent_until;
    uint64_t session;
    uint64_t epoch; /* of the session */
    int64_t renewed_at;
    ARRAY(struct holding) held;
    bool starved; /* it asked for work in this step, or still asks, and got none */
};

struct role {
    bool has_session;
    enum rpc_role session_role;

    /* It has no call under way, and has a session if it needs one. */
    void (*act)(struct peer *peer);

    /* The call succeeded. With `heard` false the answer never reaches the peer. */
    void (*check)(struct peer *peer, const struct call *call, bool heard);
};

extern const struct role ingress_role, canceller_role, router_role, dispatcher_role, receipts_role,
    listener_role;

/* For the run */

/* Lets the peers act, and gathers their calls and disconnects. */
void peers_act(struct step_input *input);

/* `served`: the step succeeded, and the model shows what it left. */
void peers_answer(struct call *calls, bool served);

/* For the roles */

#define NEW_REQUEST(type) ARENA_NEW(&world.arena, struct type, 1)

void peer_call(struct peer *peer, enum rpc_method method, const void *request);

/* Whether the store is bound to still honour its session. */
bool peer_is_attached(const struct peer *peer);

/* The store has handed this out, so it must have been free. */
void peer_take(struct peer *peer, struct holding holding, bool heard);

/* A call is about to end whatever claim there is on this. */
void peers_unclaim(const struct holding *holding);

/* Whether a dispatcher has the message in hand, and the store knows it or must wait to hear. */
bool peers_hold_for_sending(const struct message *message);
