#include "server/trend.h"

const char *series_name(enum series series)
{
    static const char *const names[SERIES_COUNT] = {
        [SERIES_ACCEPTED] = "accepted", [SERIES_SELECTED] = "selected",
        [SERIES_ROUTED] = "routed",     [SERIES_SUBMITTED] = "submitted",
        [SERIES_FAILED] = "failed",     [SERIES_PENDING] = "pending",
        [SERIES_AWAITED] = "awaited",
    };
    return names[series];
}

size_t trend_count(const struct trend *trend)
{
    return MIN(trend->recorded, (size_t)TREND_LENGTH);
}

const struct sample *trend_sample(const struct trend *trend, size_t index)
{
    return &trend->ring[(trend->recorded - trend_count(trend) + index) % TREND_LENGTH];
}

static bool is_due(const struct trend *trend, int64_t now)
{
    size_t count = trend_count(trend);
    return count == 0 || now / TREND_INTERVAL > trend_sample(trend, count - 1)->at / TREND_INTERVAL;
}

void trend_record(struct trend *trend, const struct coordinator_report *report, int64_t now)
{
    if (report->outage.kind != ERROR_NONE || !is_due(trend, now))
        return;
    const struct coordinator_counters *counters = &report->counters;
    uint64_t ended = 0;
    for (size_t ending = 0; ending < COUNT_OF(counters->endings); ending++)
        ended += counters->endings[ending];

    struct sample *sample = &trend->ring[trend->recorded++ % TREND_LENGTH];
    sample->at = now;
    sample->values[SERIES_ACCEPTED] = counters->admitted;
    sample->values[SERIES_SELECTED] = counters->selected;
    sample->values[SERIES_ROUTED] = counters->routed;
    sample->values[SERIES_SUBMITTED] = counters->endings[RPC_ENDING_SUBMITTED];
    sample->values[SERIES_FAILED] = ended - counters->endings[RPC_ENDING_SUBMITTED];
    sample->values[SERIES_PENDING] = report->description.stages.items[STAGE_PENDING].depth;
    sample->values[SERIES_AWAITED] = report->description.awaited_receipts;
}
