/*
 * The coordinator owns every transition and all policy. It has no sockets, threads or clock: it is
 * given the calls that have gathered and the time, and takes one step, which is one transaction.
 *
 * No call is answered before its step has committed. If the commit fails, the coordinator forgets
 * all that it knew and recovers from the backends as it would after a restart, in a new epoch.
 * Whether a commit with a lost answer happened is then simply what the backends say.
 */
#pragma once

#include "config/settings.h"
#include "coordinator/storage.h"
#include "protocol/method.h"

struct coordinator;

/* One call of the internal API. It is the coordinator's from its arrival until it is answered. */
struct call {
    enum rpc_method method;
    const void *request;
    void *response;      /* zeroed */
    struct arena *arena; /* for what the response points to */
    uint32_t peer;
    int64_t deadline;     /* on the monotonic clock: when the caller gives up; 0 if it never does */
    struct error failure; /* set instead of a response */

    int64_t wait_until; /* of a long poll, on the monotonic clock */
    uint64_t renewal;   /* of a Renew, its number within the session */
    struct call *prev, *next;
};

struct step_input {
    int64_t now;       /* the wall clock, in microseconds since the Unix epoch */
    int64_t monotonic; /* milliseconds */
    uint64_t boot;     /* the same for as long as `monotonic` runs on; 0 if that is not known */
    struct call *calls;
    ARRAY(uint32_t) departed; /* peers that disconnected after making those calls */
    bool stopping;
};

/* Counts since the process started, of the steps that are known to have committed. */
struct coordinator_counters {
    uint64_t admitted;
    uint64_t refused;
    uint64_t selected;
    uint64_t routed; /* destinations recorded */
    uint64_t endings[RPC_ENDING_UNANSWERED + 1];
    uint64_t quarantined;
    uint64_t receipts_timed_out;
    uint64_t receipts_dropped;
    uint64_t outbox_dropped;
    uint64_t statuses_evicted;
};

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
