/*
 * The coordinator owns every transition and all policy. It has no sockets, threads or clock: it is
 * given the calls that have gathered and the time, and takes one step, which is one transaction.
 *
 * No call is answered before its step has committed. If the commit fails, the coordinator forgets
 * all that it knew and recovers from the backends as it would after a restart, in a new epoch.
 * Whether a commit with a lost answer happened is then simply what the backends say.
 */
#pragma once

#include "common/call.h"
#include "common/storage.h"

struct coordinator;

/* What the first recovery found. */
struct recovery_summary {
    uint64_t restored[STAGE_COUNT];
    uint64_t to_select;
    uint64_t to_route;
    uint64_t reconciled;
};

/* The state of the store as its last commit left it. */
struct coordinator_report {
    struct error outage;     /* why calls fail; ERROR_NONE while they are served */
    enum stage failed_stage; /* whose backend caused it */
    bool fatal;              /* it will never serve again */
    struct error full;       /* why nothing is admitted although storage works; else ERROR_NONE */
    size_t claims;
    bool awaits_holders; /* of an earlier epoch, who may have outcomes to report */
    struct rpc_describe_response description;
    struct coordinator_counters counters;
    struct recovery_summary recovery;
    struct storage_meter meters[STORAGE_OPERATION_COUNT];
};

/* `settings` outlive the coordinator. The first step opens the backends. */
struct coordinator *coordinator_create(const struct settings *settings,
                                       const struct backend_type *const types[STAGE_COUNT],
                                       uint64_t seed);

/* Before the first step. */
void coordinator_set_gate(struct coordinator *coordinator, struct storage_gate gate);

/* Returns the calls that it still held, each with a failure. */
struct call *coordinator_destroy(struct coordinator *coordinator);

/* Returns the calls that are now answered, which may have arrived in earlier steps. */
struct call *coordinator_step(struct coordinator *coordinator, const struct step_input *input);

/* When, on the monotonic clock, to step again even if nothing arrives. */
int64_t coordinator_next_step(const struct coordinator *coordinator);

/* Touches no backend. The report's strings and arrays go into `arena`. */
void coordinator_report(const struct coordinator *coordinator, struct arena *arena,
                        struct coordinator_report *report);
