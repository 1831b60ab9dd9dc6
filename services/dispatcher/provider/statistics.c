#include "provider/statistics.h"

#include "base/log.h"

enum family {
    BINDS,
    PAUSED,
    IN_FLIGHT,
    LATENCY,
    SUBMITS,
    OUTCOMES,
    RECEIPTS,
    INBOUND,
    REFUSED,
};

static const struct metric_family families[] = {
    [BINDS] = {"sendium_provider_binds", METRIC_GAUGE, "Binds that are up.", {"provider"}},
    [PAUSED] = {"sendium_provider_paused",
                METRIC_GAUGE,
                "1 while the configuration or a command holds its messages.",
                {"provider"}},
    [IN_FLIGHT] = {"sendium_provider_submits_in_flight",
                   METRIC_GAUGE,
                   "Parts that await a response.",
                   {"provider"}},
    [LATENCY] = {"sendium_provider_receipt_latency_seconds",
                 METRIC_HISTOGRAM,
                 "Time from sending a message to its final receipt.",
                 {"provider"}},
    [SUBMITS] = {"sendium_provider_submits_total",
                 METRIC_COUNTER,
                 "Parts sent, by the provider's answer.",
                 {"provider", "result"}},
    [OUTCOMES] = {"sendium_provider_outcomes_total",
                  METRIC_COUNTER,
                  "Messages whose sending has ended.",
                  {"provider", "outcome"}},
    [RECEIPTS] = {"sendium_provider_receipts_total",
                  METRIC_COUNTER,
                  "Receipts stored.",
                  {"provider", "state"}},
    [INBOUND] = {"sendium_provider_inbound_total",
                 METRIC_COUNTER,
                 "Inbound parts that were stored and acknowledged.",
                 {"provider", "result"}},
    [REFUSED] = {"sendium_provider_deliveries_refused_total",
                 METRIC_COUNTER,
                 "Receipts and inbound parts answered with an error.",
                 {"provider", "reason"}},
};

static const struct {
    enum family family;
    const char *label;
} counters[] = {
#define X(constant, family, label) {family, label},
    PROVIDER_COUNTERS(X)
#undef X
};

static void write_samples(const struct statistics *statistics, enum family family,
                          struct buffer *out)
{
    const char *name = statistics->provider;
    if (family == BINDS)
        metric_sample(out, &families[family], LABELS(name), statistics->binds);
    if (family == PAUSED)
        metric_sample(out, &families[family], LABELS(name), statistics->paused);
    if (family == IN_FLIGHT)
        metric_sample(out, &families[family], LABELS(name), statistics->in_flight);
    if (family == LATENCY)
        metric_sample_histogram(out, &families[family], LABELS(name), &statistics->receipt_latency);
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        if (counters[i].family == family)
            metric_sample(out, &families[family], LABELS(name, counters[i].label),
                          statistics->counters[i]);
}

void statistics_write(const struct statistics *first, struct buffer *out)
{
    for (size_t family = 0; family < COUNT_OF(families); family++) {
        metric_describe(out, &families[family]);
        for (const struct statistics *each = first; each != NULL; each = each->next)
            write_samples(each, (enum family)family, out);
    }
}

void statistics_warn(struct statistics *statistics, enum counter counter, const char *what)
{
    uint64_t count = ++statistics->counters[counter];
    if ((count & (count - 1)) == 0)
        log_warning("provider %s: %s (%llu so far)", statistics->provider, what,
                    (unsigned long long)count);
}
