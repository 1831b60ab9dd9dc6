/*
 * The last ten minutes, so that a page's charts are full when it opens.
 *
 * It has no timer. The store steps every second for its sweeps, and the first report in each
 * interval is kept. While a step hangs nothing is, and the charts show a gap.
 */
#pragma once

#include "base/clock.h"
#include "coordinator/coordinator.h"

#define TREND_INTERVAL (2 * SECOND)

enum {
    TREND_LENGTH = 10 * MINUTE / TREND_INTERVAL + 1
};

enum series {
    /* Counts since the process started. */
    SERIES_ACCEPTED,
    SERIES_SELECTED,
    SERIES_ROUTED,
    SERIES_SUBMITTED,
    SERIES_FAILED, /* destinations that ended in any other way */
    /* Depths. */
    SERIES_PENDING,
    SERIES_AWAITED,
    SERIES_COUNT,
};

struct sample {
    int64_t at; /* on the monotonic clock */
    uint64_t values[SERIES_COUNT];
};

/* A zeroed one is empty. */
struct trend {
    struct sample ring[TREND_LENGTH];
    size_t recorded;
};

const char *series_name(enum series series);

/* A report of an outage has no depths, and is left out. */
void trend_record(struct trend *trend, const struct coordinator_report *report, int64_t now);

size_t trend_count(const struct trend *trend);

/* The oldest is 0. */
const struct sample *trend_sample(const struct trend *trend, size_t index);
