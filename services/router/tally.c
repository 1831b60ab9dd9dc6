#include "router/tally.h"

#include "base/clock.h"
#include "base/collections.h"
#include "base/log.h"

struct provider_tally {
    char *name;
    uint64_t destinations;
    bool bound;
    UT_hash_handle hh;
};

enum {
    RULES,
    DECISIONS,
    DESTINATIONS,
    BOUND,
    TRANSFERS,
    UNDECIDED,
    UNRECORDED,
    FAILED_CALLS,
    BATCH_TIME,
};

static const struct metric_family families[] = {
    [RULES] = {"sendium_router_rules", METRIC_GAUGE,
               .help = "Rules in the routing table in force."},
    [DECISIONS] = {"sendium_router_decisions_total",
                   METRIC_COUNTER,
                   "Decisions made. An unroutable message counts each time it is tried.",
                   {"verdict"}},
    [DESTINATIONS] = {"sendium_router_destinations_total",
                      METRIC_COUNTER,
                      "Destinations chosen, copies and transfers included.",
                      {"provider"}},
    [BOUND] = {"sendium_router_provider_bound",
               METRIC_GAUGE,
               "Whether the router believes that the provider has a bind.",
               {"provider"}},
    [TRANSFERS] = {"sendium_router_transfers_total", METRIC_COUNTER,
                   .help = "Routed work that was given a destination again."},
    [UNDECIDED] = {"sendium_router_pattern_limits_total", METRIC_COUNTER,
                   .help = "Decisions in which a regular expression reached its bound."},
    [UNRECORDED] = {"sendium_router_unrecorded_total", METRIC_COUNTER,
                    .help =
                        "Decisions that the stage-store did not take, as for a cancelled message."},
    [FAILED_CALLS] = {"sendium_router_failed_calls_total", METRIC_COUNTER,
                      .help = "Calls to the stage-store that failed."},
    [BATCH_TIME] = {"sendium_router_batch_seconds", METRIC_HISTOGRAM,
                    .help = "Time spent deciding for one batch."},
};

static void free_provider(struct provider_tally *provider)
{
    free(provider->name);
    free(provider);
}

void tally_free(struct tally *tally)
{
    HASH_RELEASE(tally->providers, free_provider);
}

static struct provider_tally *provider_named(struct tally *tally, struct bytes name)
{
    struct provider_tally *provider;
    HASH_FIND(hh, tally->providers, name.data, (unsigned)name.size, provider);
    if (provider == NULL) {
        provider = NEW(struct provider_tally);
        provider->name = bytes_to_string(name);
        HASH_ADD_KEYPTR(hh, tally->providers, provider->name, (unsigned)name.size, provider);
    }
    return provider;
}

void tally_providers(struct tally *tally, const struct rpc_select_response *news)
{
    for (struct provider_tally *one = tally->providers; one; one = one->hh.next)
        one->bound = false;
    EACH(provider, news->providers)
        provider_named(tally, provider->name)->bound = provider->binds > 0;
}

/* Senders can cause these warnings at any rate, so the log gets one a minute. */
static bool may_warn(int64_t *next_warning)
{
    int64_t now = clock_monotonic();
    if (now < *next_warning)
        return false;
    *next_warning = now + MINUTE;
    return true;
}

void tally_decision(struct tally *tally, struct message_id id, bool transfer,
                    const struct decision *decision)
{
    tally->verdicts[decision->verdict]++;
    tally->transfers += transfer && decision->verdict == ROUTING_ROUTED;
    tally->undecided += decision->undecided_line != 0;
    EACH(destination, decision->destinations)
        provider_named(tally, bytes_of(destination->provider))->destinations++;

    if (decision->verdict == ROUTING_UNROUTABLE && may_warn(&tally->next_unroutable_warning))
        log_warning("no route for message %s; such messages wait for one until they expire",
                    message_id_format(id).text);
    if (decision->undecided_line != 0 && may_warn(&tally->next_undecided_warning))
        log_warning("the regular expression on line %u of the routing table gave up on message %s; "
                    "simplify its nested repetitions",
                    decision->undecided_line, message_id_format(id).text);
}

void tally_write(const struct tally *tally, size_t rule_count, struct buffer *out)
{
    metric_write(out, &families[RULES], rule_count);
    metric_describe(out, &families[DECISIONS]);
    for (enum routing_verdict i = 0; i < ROUTING_VERDICT_COUNT; i++)
        metric_sample(out, &families[DECISIONS], LABELS(routing_verdict_name(i)),
                      tally->verdicts[i]);
    metric_describe(out, &families[DESTINATIONS]);
    for (const struct provider_tally *one = tally->providers; one; one = one->hh.next)
        metric_sample(out, &families[DESTINATIONS], LABELS(one->name), one->destinations);
    metric_describe(out, &families[BOUND]);
    for (const struct provider_tally *one = tally->providers; one; one = one->hh.next)
        metric_sample(out, &families[BOUND], LABELS(one->name), one->bound);
    metric_write(out, &families[TRANSFERS], tally->transfers);
    metric_write(out, &families[UNDECIDED], tally->undecided);
    metric_write(out, &families[UNRECORDED], tally->unrecorded);
    metric_write(out, &families[FAILED_CALLS], tally->failed_calls);
    metric_describe(out, &families[BATCH_TIME]);
    metric_sample_histogram(out, &families[BATCH_TIME], NULL, &tally->batch_time);
}
