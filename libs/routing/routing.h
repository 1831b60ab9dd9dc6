/*
 * routingTable.conf, loaded, and the decision that it makes for each message.
 *
 * A struct routing owns all that it needs, so it may outlive the instances that it was made from.
 * Deciding does no I/O and reads no clock. It serves one thread.
 */
#pragma once

#include "config/instance.h"
#include "message/envelope.h"

struct routing;

/* Both return NULL if they added an error to `problems`. Pools and filters are checked here too. */
MUST_CHECK struct routing *routing_load(const char *path, struct instance_list instances,
                                        struct problems *problems);
MUST_CHECK struct routing *routing_parse(const char *name, struct bytes content,
                                         struct instance_list instances, struct problems *problems);

/* A routing without tables, which serves only routing_filter. */
MUST_CHECK struct routing *routing_of_filters(struct instance_list instances,
                                              struct problems *problems);

/* Takes NULL too. */
void routing_free(struct routing *routing);

size_t routing_rule_count(const struct routing *routing);

/* What pools and queueSize follow. Until it is told, a provider is bound and has no queue. */
struct provider_state {
    bool bound;
    bool paused;
    int64_t down_for; /* how long it has had no bind */
    uint64_t queue_size;
};

/* Asks `state_of` about every provider, and keeps the answers until the next call. */
void routing_observe(struct routing *routing,
                     struct provider_state (*state_of)(void *context, const char *provider),
                     void *context);

/*
 * How much longer the work that `pool` (or, if that is empty, a rule) queued for `provider` should
 * stay there: 0 if it should be routed again now, NEVER if nothing but news can change that.
 */
int64_t routing_time_to_evacuation(const struct routing *routing, struct bytes provider,
                                   struct bytes pool);

/* What became of one rule. */
enum step_outcome {
    STEP_NO_MATCH,
    STEP_UNDECIDED, /* a regular expression reached its bound, which counts as no match */
    STEP_SKIPPED,   /* it matched, but its target cannot take the message */
    STEP_ENTERED,   /* the steps of that table follow */
    STEP_FILTERED,
    STEP_REJECTED,
    STEP_COPIED,
    STEP_ROUTED,
};

/* For a filter that an instance's key names, `table` is the instance and `rule` the filter. */
struct routing_step {
    const char *table;
    unsigned depth;   /* 0 in the default table */
    unsigned line;    /* 0 for such a filter */
    const char *rule; /* as it was written */
    enum step_outcome outcome;
    const char *detail; /* the provider if copied or routed, the reason if skipped or rejected */
};

/* The outcome in a word or two, for people. */
const char *step_outcome_name(enum step_outcome outcome);

struct routing_request {
    const struct envelope *envelope;

    /* For work that needs another destination. It gets one, and no filter or copy is repeated. */
    const struct transfer {
        struct bytes provider; /* where it was */
        struct bytes pool;     /* that chose it, or empty */
        uint32_t returns;
        bool copy; /* it does not report, so only a rule with "+" may take it */
        struct {
            const struct bytes *items;
            size_t count;
        } others; /* the providers and pools that have the message already */
    } * transfer;

    /* If set, it is told of every rule that is tried, in order. */
    void (*trace)(void *context, const struct routing_step *step);
    void *context;
};

enum routing_verdict {
    ROUTING_ROUTED,
    ROUTING_UNROUTABLE,
    ROUTING_REJECTED,
    ROUTING_VERDICT_COUNT,
};

const char *routing_verdict_name(enum routing_verdict verdict);

struct destination {
    const char *provider;
    const char *pool; /* that chose it, or NULL */
    bool reports;     /* the final destination, or with copies alone the first */
};

/* It points into the routing and the request's envelope, and lives until the next decision. */
struct decision {
    enum routing_verdict verdict;
    struct {
        const struct destination *items;
        size_t count;
    } destinations;                   /* if routed: each provider at most once */
    const struct envelope *rewritten; /* for every destination; NULL if no filter changed it */
    const char *reason;               /* if rejected */
    unsigned undecided_line;          /* of the last STEP_UNDECIDED, or 0 */
};

struct decision routing_decide(struct routing *routing, const struct routing_request *request);

/*
 * Runs a provider's own filters on a message that is about to leave through it. They come this late
 * so that work which moves to another provider does not carry them along. It names no destination.
 */
struct decision routing_filter(struct routing *routing, const char *provider,
                               const struct routing_request *request);
