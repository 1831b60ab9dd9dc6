#include "ingress/smpp/metrics.h"

#include "base/collections.h"
#include "ingress/smpp/bind.h"
#include "observe/metrics.h"

static const struct metric_family binds = {
    "sendium_smpp_server_binds", METRIC_GAUGE, "Clients that are bound.", {"instance_name"}};

static const struct {
    struct metric_family family;
    size_t offset;
} counters[] = {
#define COUNTER(member, help)                                                               \
    {                                                                                       \
        {"sendium_smpp_server_" #member "_total", METRIC_COUNTER, help, {"instance_name"}}, \
            offsetof(struct smpp_instance, member)                                          \
    }
    COUNTER(refused_binds, "Binds that were refused."),
    COUNTER(accepted_submissions, "Messages and parts that were acknowledged."),
    COUNTER(refused_submissions, "Messages and parts that were refused."),
    COUNTER(delivered_receipts, "Receipts that a client acknowledged."),
    COUNTER(failed_receipts, "Receipts that a client refused or did not answer."),
#undef COUNTER
};

static uint64_t count_bound(const struct smpp_instance *instance)
{
    uint64_t count = 0;
    const struct smpp_bind *bind;
    DL_FOREACH(instance->binds, bind)
        count += bind->command != 0;
    return count;
}

/* A retired instance is left out, as its successor may have the same name. */
void smpp_metrics_write(const struct smpp_instance *instances, struct buffer *out)
{
    const struct smpp_instance *instance;
    metric_describe(out, &binds);
    DL_FOREACH(instances, instance) {
        if (!instance->retired)
            metric_sample(out, &binds, LABELS(instance->policy.name), count_bound(instance));
    }
    for (size_t i = 0; i < COUNT_OF(counters); i++) {
        metric_describe(out, &counters[i].family);
        DL_FOREACH(instances, instance) {
            const uint64_t *value = (const void *)((const char *)instance + counters[i].offset);
            if (!instance->retired)
                metric_sample(out, &counters[i].family, LABELS(instance->policy.name), *value);
        }
    }
}
