/* The coordinator's own state, for the step and for tests that look inside. */
#pragma once

#include "coordinator/coordinator.h"
#include "coordinator/step/sweeps.h"

struct coordinator {
    struct step step;
    struct stages stages;
    struct sweeps sweeps;
    struct call *polls; /* long polls that wait */
    int64_t next_step;
    uint64_t epoch; /* how many recoveries have succeeded */
    struct error outage;
    bool fatal;
    struct coordinator_counters committed_counters;
    struct recovery_summary recovery;
};
