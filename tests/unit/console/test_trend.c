#include "server/trend.h"

#include <criterion/criterion.h>

static void record(struct trend *trend, int64_t now, enum error_kind outage)
{
    struct rpc_stage pending = {.depth = (uint64_t)now};
    struct coordinator_report report = {.outage.kind = outage};
    if (outage == ERROR_NONE) {
        report.description.stages.items = &pending;
        report.description.stages.count = 1;
    }
    trend_record(trend, &report, now);
}

Test(trend, keeps_one_sample_for_each_interval_of_the_last_ten_minutes)
{
    struct trend trend = {0};
    for (int64_t now = 0; now <= HOUR; now += 100)
        record(&trend, now, ERROR_NONE);

    cr_assert_eq(trend_count(&trend), 301);
    for (size_t i = 0; i < trend_count(&trend); i++) {
        const struct sample *sample = trend_sample(&trend, i);
        cr_assert_eq(sample->at, 50 * MINUTE + (int64_t)i * 2 * SECOND);
        cr_assert_eq(sample->values[SERIES_PENDING], sample->at);
    }
}

Test(trend, has_no_sample_of_an_outage)
{
    struct trend trend = {0};
    record(&trend, 0, ERROR_NONE);
    record(&trend, 2 * SECOND, ERROR_UNAVAILABLE);
    record(&trend, 5 * SECOND, ERROR_NONE);

    cr_assert_eq(trend_count(&trend), 2);
    cr_assert_eq(trend_sample(&trend, 1)->at, 5 * SECOND);
}
