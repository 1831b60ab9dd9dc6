/* What a rule can name: a table or an instance. Private to this library. */
#pragma once

#include "base/collections.h"
#include "routing/condition.h"
#include "routing/routing.h"

enum {
    TABLES_DEEPEST = 64,
};

enum target_kind {
    TARGET_TABLE,
    TARGET_PROVIDER,
    TARGET_POOL,
    TARGET_REWRITE,
    TARGET_REJECT,
    TARGET_SERVER,
};

struct rule {
    unsigned line;
    const char *text;
    bool copies;
    struct bytes target_name;
    struct target *target; /* NULL for an SMPP server that does not exist */
    ARRAY(struct condition) conditions;
};

struct table {
    ARRAY(struct rule) rules;
    unsigned height; /* of the tables that it leads to, itself included; 0 until it is known */
    bool filters;    /* it leads to a filter that is on; known with its height */
    bool measuring;  /* it is on the path of the search for cycles */
    bool reached;    /* a message can get to it; known once it is reviewed */
    const struct rule *last; /* of a table that is reached: the rule that no message gets past */
};

struct member {
    struct target *provider;
    uint32_t weight;
};

struct pool {
    ARRAY(struct member) members;
    ARRAY(struct member) fallbacks; /* in order of preference */
    int64_t evacuate_after;
};

struct field_rewrite {
    const struct pattern *pattern; /* NULL if the field is left alone */
    struct bytes replacement;
};

struct rewrite {
    struct field_rewrite from;
    struct field_rewrite to;
    struct field_rewrite text;
};

struct reject {
    const char *reason;
    const struct pattern *from; /* NULL matches anything */
    const struct pattern *to;
    const struct pattern *text;
};

struct target {
    const char *name;
    enum target_kind kind;
    bool enabled;
    bool undecided; /* as in its instance */
    bool suspended;
    bool named;         /* by a rule or a filters.* key; the default table always is */
    int64_t skip_after; /* of a provider, as in its settings */
    uint64_t used_in;   /* the `pass` in which a table was last tried, or an instance last used */
    const struct pool *listed_in;   /* while loading: the last pool that named this provider */
    ARRAY(struct target *) filters; /* that a server's or a provider's filters.* key names */
    union {
        struct table table;
        struct provider_state provider;
        struct pool pool;
        struct rewrite rewrite;
        struct reject reject;
    };
    UT_hash_handle hh;
};

struct routing {
    struct arena arena;
    struct target *tables;    /* by name */
    struct target *instances; /* by name */
    struct target *first_table;
    struct pattern_set patterns;
    size_t rule_count;

    /* What a decision works in. */
    uint64_t pass; /* rises with each message, and again each time a filter changes it */
    struct subject subject;
    struct destination *destinations; /* room for every instance */
    struct envelope rewritten;
    struct arena rewritten_bytes;
};

/* NULL if `targets` has none of that name. */
struct target *target_find(struct target *targets, struct bytes name);

/* The caller completes it. `name` must live in the routing's arena. */
struct target *target_add(struct routing *routing, enum target_kind kind, const char *name);

/* By "name" or "type.name". */
struct target *target_find_instance(const struct routing *routing, struct instance_list instances,
                                    struct bytes name);

/* Fails for an instance that is off although nobody said so, as skipping it may let more pass. */
MUST_CHECK bool target_check_decided(const struct target *target, struct error *error);

/* Whether it is a rewrite or a reject, and for the second also on. Both take NULL too. */
bool target_is_filter(const struct target *target);
bool target_is_working_filter(const struct target *target);

/* Why no message may go to an instance, or NULL if one may. */
const char *target_obstacle(const struct target *target);
