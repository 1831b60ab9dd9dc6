/* What is counted for each provider, and how it is shown as metrics. */
#pragma once

#include "observe/metrics.h"
#include "protocol/protocol.h"

/* X(constant, metric family, label value) */
#define PROVIDER_COUNTERS(X)                       \
    X(SUBMITS_ACCEPTED, SUBMITS, "accepted")       \
    X(SUBMITS_THROTTLED, SUBMITS, "throttled")     \
    X(SUBMITS_REFUSED, SUBMITS, "refused")         \
    X(SUBMITS_UNANSWERED, SUBMITS, "unanswered")   \
    X(OUTCOMES_SUBMITTED, OUTCOMES, "submitted")   \
    X(OUTCOMES_REJECTED, OUTCOMES, "rejected")     \
    X(OUTCOMES_EXPIRED, OUTCOMES, "expired")       \
    X(OUTCOMES_FAILED, OUTCOMES, "failed")         \
    X(OUTCOMES_UNANSWERED, OUTCOMES, "unanswered") \
    X(RECEIPTS_DELIVERED, RECEIPTS, "delivered")   \
    X(RECEIPTS_FAILED, RECEIPTS, "failed")         \
    X(RECEIPTS_INTERIM, RECEIPTS, "interim")       \
    X(INBOUND_STORED, INBOUND, "stored")           \
    X(REFUSED_UNREADABLE, REFUSED, "unreadable")   \
    X(REFUSED_UNSTORED, REFUSED, "storage")

enum counter {
#define X(constant, family, label) COUNTER_##constant,
    PROVIDER_COUNTERS(X)
#undef X
    COUNTER_COUNT
};

struct statistics {
    struct statistics *next; /* for statistics_write */
    const char *provider;
    uint32_t binds;
    bool paused;
    uint32_t in_flight;
    uint64_t counters[COUNTER_COUNT];
    struct histogram receipt_latency;
};

/* Counts, and logs the first and then ever fewer, as a provider may send them by the thousand. */
void statistics_warn(struct statistics *statistics, enum counter counter, const char *what);

/* Writes a list of them, which may be empty. */
void statistics_write(const struct statistics *first, struct buffer *out);
