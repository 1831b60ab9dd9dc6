/*
 * Why messages do not move: what the stage-store says of itself, held against the configuration,
 * as sentences that say what to do. It makes no calls. Results point into the arena, the
 * configuration and the responses.
 */
#pragma once

#include "config/instance.h"
#include "protocol/protocol.h"

enum provider_state {
    PROVIDER_BOUND,
    PROVIDER_RECEIVES_ONLY,
    PROVIDER_PAUSED,
    PROVIDER_UNBOUND,
    PROVIDER_NO_DISPATCHER,
    PROVIDER_NOT_CONFIGURED,
};

struct provider_view {
    struct rpc_provider provider;    /* only its name, if the store has not heard of it */
    const struct instance *instance; /* NULL unless the configuration enables it */
    enum provider_state state;
    uint64_t depth;
    int64_t oldest_at;
};

struct finding {
    const char *kind;      /* one word, for programs */
    struct bytes provider; /* unset if it concerns the whole gateway */
    const char *text;
    bool stops_routing;
};

struct diagnosis {
    ARRAY(struct provider_view) providers; /* by name: all that are enabled, leased or have work */
    ARRAY(struct finding) findings;        /* the most general first */
};

/* Either response may be NULL, and then tells nothing. */
struct diagnosis diagnose(const struct rpc_watch_response *readiness,
                          const struct rpc_describe_response *description,
                          struct instance_list instances, int64_t now, struct arena *arena);

/* Adds why receipts and inbound messages do not reach their applications. */
void diagnose_applications(struct diagnosis *diagnosis,
                           const struct rpc_describe_response *description,
                           struct instance_list instances, struct arena *arena);

/* "bound", "no-dispatcher" and so on. */
const char *provider_state_name(enum provider_state state);
