/* The input of a step, which is calls and the time, and the counts that it keeps. */
#pragma once

#include "base/error.h"
#include "protocol/method.h"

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
