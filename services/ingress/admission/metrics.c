#include "ingress/admission/metrics.h"

void admission_metrics_write(const struct admission_metrics *metrics, size_t waiting,
                             struct buffer *out)
{
    enum {
        ADMITTED,
        REFUSED,
        LATENCY,
        WAITING,
        CALLS,
        RETRIES,
        REPEATS
    };
    static const struct metric_family families[] = {
        [ADMITTED] = {"sendium_ingress_admitted_total",
                      METRIC_COUNTER,
                      "Messages that were stored and acknowledged.",
                      {"dialect"}},
        [REFUSED] = {"sendium_ingress_refused_total",
                     METRIC_COUNTER,
                     "Messages that the validator, a limit or the store refused.",
                     {"cause"}},
        [LATENCY] = {"sendium_ingress_admission_seconds",
                     METRIC_HISTOGRAM,
                     "Time from a message's arrival to its commit.",
                     {0}},
        [WAITING] = {"sendium_ingress_admissions_waiting",
                     METRIC_GAUGE,
                     "Messages that wait for the store's answer.",
                     {0}},
        [CALLS] = {"sendium_ingress_admit_calls_total",
                   METRIC_COUNTER,
                   "Batches sent to the store, repeats included.",
                   {0}},
        [RETRIES] = {"sendium_ingress_admit_retries_total",
                     METRIC_COUNTER,
                     "Batches sent again because the store did not answer.",
                     {0}},
        [REPEATS] = {"sendium_ingress_repeated_requests_total",
                     METRIC_COUNTER,
                     "Requests that got the answer kept for their Idempotency-Key.",
                     {0}},
    };
    static const char *const dialects[ORIGIN_COUNT] = {
        [ORIGIN_SENDSMS] = "sendsms",
        [ORIGIN_KANNEL] = "kannel",
        [ORIGIN_JSON] = "json",
        [ORIGIN_SMPP] = "smpp",
    };

    metric_describe(out, &families[ADMITTED]);
    for (size_t origin = 0; origin < ORIGIN_COUNT; origin++)
        metric_sample(out, &families[ADMITTED], LABELS(dialects[origin]),
                      metrics->admitted[origin]);
    metric_describe(out, &families[REFUSED]);
    for (enum refusal_cause cause = REFUSAL_NONE + 1; cause < REFUSAL_CAUSE_COUNT; cause++)
        metric_sample(out, &families[REFUSED], LABELS(refusal_cause_name(cause)),
                      metrics->refused[cause]);
    metric_describe(out, &families[LATENCY]);
    metric_sample_histogram(out, &families[LATENCY], NULL, &metrics->latency);
    metric_write(out, &families[WAITING], waiting);
    metric_write(out, &families[CALLS], metrics->calls);
    metric_write(out, &families[RETRIES], metrics->retries);
    metric_write(out, &families[REPEATS], metrics->repeats);
}
