/*
 * The stage-store service: the coordinator behind the internal API.
 *
 * The loop gathers calls while a step runs, and hands them all to the next: that is the group
 * commit. A step that may block runs on a worker thread, which has the coordinator to itself
 * meanwhile, so health and metrics answer from the last step's report even while storage hangs.
 */
#pragma once

#include "coordinator/coordinator.h"
#include "guard/guard.h"
#include "rpc/server.h"
#include "service/service.h"
#include "stage-store/console/console.h"

struct store {
    struct service *service;
    struct settings settings; /* as they were at the start */
    struct arena settings_arena;
    uint64_t boot;
    int directory_lock;
    struct guard guard;
    struct coordinator *coordinator;
    struct rpc_server *server;

    struct call *arrived;   /* since the present step began */
    struct buffer departed; /* peers, likewise */
    struct step_input input;
    struct buffer departed_in_step;
    struct call *answered;
    bool stepping;
    bool stalled; /* the present step has taken too long */
    bool stopping;
    bool finished; /* the loop is in its last turn, and a step begun now would never end */
    bool released;
    uv_work_t work;
    uv_check_t gathered; /* runs once the loop has read all that is ready */
    uv_timer_t timer;    /* until the next step is due, or the present one counts as stalled */

    struct coordinator_report report;
    struct arena report_arena;
    uint64_t steps;
    struct watchers *watchers;
    struct console console;
};

/* A call for the coordinator, from another service or from this one. */
struct store_call {
    struct call call;
    void (*on_answer)(struct store_call *); /* on the loop; the store is then done with the call */
};

/* Puts the call into the next step. During an outage it fails before this returns. */
void store_submit(struct store *store, struct store_call *submitted);

bool store_start(void *state, struct service *service, struct error *error);
bool store_reload(void *state, const struct config *next, struct error *error);
void store_stop(void *state);
void store_release(void *state);
