/*
 * The walk through the tables.
 *
 * Targets are stamped with the pass in which they were used. That gives a message each provider and
 * filter once, and keeps tables that lead to the same tables from multiplying the work.
 */
#include "routing/pool.h"
#include "routing/reject.h"
#include "routing/rewrite.h"
#include "routing/rule.h"

struct walk {
    struct routing *routing;
    const struct routing_request *request;
    struct pool_query query; /* has the envelope as the filters have left it so far */
    struct decision decision;
    struct target *spare; /* of a transfer: the first copy rule's, in case there are copies alone */
};

const char *step_outcome_name(enum step_outcome outcome)
{
    static const char *const names[] = {
        [STEP_NO_MATCH] = "no match", [STEP_UNDECIDED] = "undecided", [STEP_SKIPPED] = "skipped",
        [STEP_ENTERED] = "entered",   [STEP_FILTERED] = "filtered",   [STEP_REJECTED] = "rejected",
        [STEP_COPIED] = "copied",     [STEP_ROUTED] = "routed",
    };
    return names[outcome];
}

const char *routing_verdict_name(enum routing_verdict verdict)
{
    static const char *const names[ROUTING_VERDICT_COUNT] = {
        [ROUTING_ROUTED] = "routed",
        [ROUTING_UNROUTABLE] = "unroutable",
        [ROUTING_REJECTED] = "rejected",
    };
    return names[verdict];
}

static enum step_outcome because(enum step_outcome outcome, const char *why, const char **detail)
{
    *detail = why;
    return outcome;
}

static bool was_used(const struct walk *walk, const struct target *instance)
{
    return instance->used_in >= walk->query.first_pass;
}

static struct destination *add_destination(struct walk *walk, struct target *provider,
                                           const char *pool)
{
    struct destination *added = &walk->routing->destinations[walk->decision.destinations.count++];
    *added = (struct destination){.provider = provider->name, .pool = pool};
    provider->used_in = walk->routing->pass;
    return added;
}

/* A final rule for a target that has a copy already makes that copy the final destination. */
static struct destination *find_copy(const struct walk *walk, const struct target *target)
{
    for (size_t i = 0; i < walk->decision.destinations.count; i++) {
        struct destination *copy = &walk->routing->destinations[i];
        if (copy->provider == target->name || copy->pool == target->name)
            return copy;
    }
    return NULL;
}

static struct destination *find_copy_in_pool(const struct walk *walk, const struct pool *pool)
{
    struct pool_query any = walk->query;
    any.first_pass = UINT64_MAX;
    const struct target *provider = pool_choose(pool, &any);
    return provider ? find_copy(walk, provider) : NULL;
}

/* NULL if the target has no provider that may take the message. */
static struct destination *reach(struct walk *walk, struct target *target)
{
    struct destination *copy = find_copy(walk, target);
    if (copy != NULL)
        return copy;
    if (was_used(walk, target))
        return NULL;
    if (target->kind == TARGET_PROVIDER)
        return add_destination(walk, target, NULL);
    struct target *provider = pool_choose(&target->pool, &walk->query);
    return provider ? add_destination(walk, provider, target->name)
                    : find_copy_in_pool(walk, &target->pool);
}

static enum step_outcome send_to(struct walk *walk, struct target *target, bool copies,
                                 const char **detail)
{
    size_t earlier = walk->decision.destinations.count;
    struct destination *destination = reach(walk, target);
    if (destination == NULL)
        return because(STEP_SKIPPED, "it has no provider that may take the message", detail);
    if (copies && walk->decision.destinations.count == earlier)
        return because(STEP_SKIPPED, "it has a copy already", detail);
    destination->reports = !copies;
    return because(copies ? STEP_COPIED : STEP_ROUTED, destination->provider, detail);
}

/* A transfer keeps its part: a copy, perhaps for an archive, must not become a second delivery. */
static enum step_outcome transfer_to(struct walk *walk, struct target *target, bool copies,
                                     const char **detail)
{
    if (copies == walk->request->transfer->copy)
        return send_to(walk, target, false, detail);
    if (!copies)
        return because(STEP_SKIPPED, "a copy follows only rules that copy", detail);
    if (walk->spare == NULL && !was_used(walk, target))
        walk->spare = target;
    return because(STEP_SKIPPED, "copies are not repeated", detail);
}

static enum step_outcome reject(struct walk *walk, const char *reason, const char **detail)
{
    walk->decision.reason = reason;
    return because(STEP_REJECTED, reason, detail);
}

static enum step_outcome filter(struct walk *walk, struct target *target, const char **detail)
{
    struct routing *routing = walk->routing;
    if (walk->request->transfer || was_used(walk, target))
        return because(STEP_SKIPPED, "filters are not repeated", detail);
    if (target->kind == TARGET_REJECT)
        return reject_applies(&target->reject, &routing->subject)
                   ? reject(walk, target->reject.reason, detail)
                   : because(STEP_SKIPPED, "the filter's patterns do not match", detail);
    target->used_in = routing->pass;

    struct envelope envelope = *walk->query.envelope;
    struct arena *arena = &routing->rewritten_bytes;
    struct error error;
    bool changed = false;
    if (!rewrite_apply(&target->rewrite, &envelope, &routing->subject, arena, &changed, &error))
        return reject(walk, arena_format(arena, "rewrite %s: %s", target->name, error.text),
                      detail);
    if (changed) {
        routing->rewritten = envelope;
        walk->decision.rewritten = walk->query.envelope = &routing->rewritten;
        subject_begin(&routing->subject, &routing->rewritten);
        routing->pass++;
    }
    return STEP_FILTERED;
}

/* Such a target can neither be passed over nor be applied on a guess. */
static bool guards_a_filter(const struct walk *walk, const struct target *target)
{
    if (target == NULL || walk->request->transfer)
        return false;
    if (target->kind == TARGET_TABLE)
        return target->table.filters;
    return target->kind == TARGET_REWRITE && target_is_working_filter(target);
}

static enum step_outcome try_rule(struct walk *walk, const struct rule *rule, const char **detail)
{
    struct target *target = rule->target;
    enum match match = rule_test(rule, &walk->routing->subject);
    if (match == MATCH_NO)
        return STEP_NO_MATCH;
    if (match == MATCH_UNDECIDED) {
        walk->decision.undecided_line = rule->line;
        /* A sender must not get past a filter by making a pattern give up. */
        if (guards_a_filter(walk, target))
            return reject(walk, "a rule that leads to a filter takes too long to match", detail);
        if (target == NULL || target->kind != TARGET_REJECT)
            return STEP_UNDECIDED;
    }

    if (target != NULL && target->kind == TARGET_TABLE)
        return target->used_in == walk->routing->pass
                   ? because(STEP_SKIPPED, "the table has been tried", detail)
                   : STEP_ENTERED;
    if (target == NULL || target_obstacle(target) != NULL)
        return because(STEP_SKIPPED, target_obstacle(target), detail);
    if (target->kind == TARGET_REWRITE || target->kind == TARGET_REJECT)
        return filter(walk, target, detail);
    if (walk->request->transfer)
        return transfer_to(walk, target, rule->copies, detail);
    return send_to(walk, target, rule->copies, detail);
}

static void trace(const struct walk *walk, struct routing_step step)
{
    if (walk->request->trace != NULL)
        walk->request->trace(walk->request->context, &step);
}

/* True if one of the instance's own filters rejected the message. */
static bool try_filters_of(struct walk *walk, struct bytes name)
{
    const struct target *instance = target_find(walk->routing->instances, name);
    if (instance == NULL)
        return false;
    EACH(each, instance->filters) {
        const char *detail = target_obstacle(*each);
        enum step_outcome outcome = detail ? STEP_SKIPPED : filter(walk, *each, &detail);
        trace(walk, (struct routing_step){instance->name, 0, 0, (*each)->name, outcome, detail});
        if (outcome == STEP_REJECTED)
            return true;
    }
    return false;
}

/* True if a rule ended the walk. */
static bool try_table(struct walk *walk, struct target *table, unsigned depth)
{
    table->used_in = walk->routing->pass;
    EACH(rule, table->table.rules) {
        const char *detail = NULL;
        enum step_outcome outcome = try_rule(walk, rule, &detail);
        trace(walk,
              (struct routing_step){table->name, depth, rule->line, rule->text, outcome, detail});
        if (outcome == STEP_ROUTED || outcome == STEP_REJECTED ||
            (outcome == STEP_ENTERED && try_table(walk, rule->target, depth + 1)))
            return true;
    }
    return false;
}

/* True if the transfer's own pool took it back, which leaves the tables out of it. */
static bool begin_transfer(struct walk *walk, const struct transfer *transfer)
{
    struct routing *routing = walk->routing;
    routing->subject.returns = transfer->returns;
    routing->subject.last_provider = transfer->provider;
    struct target *previous = target_find(routing->instances, transfer->provider);
    walk->query.unwelcome = previous;
    EACH(name, transfer->others) {
        struct target *other = target_find(routing->instances, *name);
        if (other != NULL)
            other->used_in = routing->pass;
    }

    struct target *pool = target_find(routing->instances, transfer->pool);
    if (pool == NULL || pool->kind != TARGET_POOL || target_obstacle(pool) != NULL ||
        routing_time_to_evacuation(routing, transfer->provider, transfer->pool) != 0)
        return false;
    /* Sent back to the queue that is being emptied, it would go round in circles. */
    if (previous != NULL)
        previous->used_in = routing->pass;
    const char *provider;
    return send_to(walk, pool, false, &provider) == STEP_ROUTED;
}

static struct walk begin_walk(struct routing *routing, const struct routing_request *request)
{
    arena_reset(&routing->rewritten_bytes);
    subject_begin(&routing->subject, request->envelope);
    return (struct walk){
        .routing = routing,
        .request = request,
        .query = {.envelope = request->envelope, .first_pass = ++routing->pass},
        .decision.destinations.items = routing->destinations,
    };
}

struct decision routing_filter(struct routing *routing, const char *provider,
                               const struct routing_request *request)
{
    struct walk walk = begin_walk(routing, request);
    if (try_filters_of(&walk, bytes_of(provider)))
        walk.decision.verdict = ROUTING_REJECTED;
    return walk.decision;
}

struct decision routing_decide(struct routing *routing, const struct routing_request *request)
{
    struct walk walk = begin_walk(routing, request);
    bool ended = (request->transfer ? begin_transfer(&walk, request->transfer)
                                    : try_filters_of(&walk, request->envelope->ingress)) ||
                 try_table(&walk, routing->first_table, 0);
    if (!ended && walk.spare != NULL)
        reach(&walk, walk.spare);
    if (walk.decision.reason != NULL) {
        walk.decision.verdict = ROUTING_REJECTED;
        walk.decision.destinations.count = 0;
    } else if (walk.decision.destinations.count == 0) {
        walk.decision.verdict = ROUTING_UNROUTABLE;
    } else if (!ended) {
        routing->destinations[0].reports = true;
    }
    return walk.decision;
}
