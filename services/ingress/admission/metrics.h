/* What admission counts, and how it is shown. */
#pragma once

#include "ingress/admission/refusal.h"
#include "message/envelope.h"
#include "observe/metrics.h"

enum {
    ORIGIN_COUNT = ORIGIN_SMPP + 1, /* of those that are admitted */
};

struct admission_metrics {
    uint64_t admitted[ORIGIN_COUNT];
    uint64_t refused[REFUSAL_CAUSE_COUNT];
    uint64_t calls;
    uint64_t retries;
    uint64_t repeats;
    struct histogram latency;
};

void admission_metrics_write(const struct admission_metrics *metrics, size_t waiting,
                             struct buffer *out);
