/* The stage-store service: the coordinator behind the internal API, and its start and stop. */
#pragma once

#include "coordinator/coordinator.h"
#include "guard/guard.h"
#include "rpc/server.h"
#include "server/trend.h"
#include "service/service.h"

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
    bool finished; /* the loop is about to end, and a step begun now would never end */
    bool released;
    uv_work_t work;
    uv_check_t gathered; /* runs once the loop has read all that is ready */
    uv_timer_t timer;    /* until the next step is due, or the present one counts as stalled */

    struct coordinator_report report;
    struct arena report_arena;
    uint64_t steps;
    struct watchers *watchers;
    struct trend trend;
    unsigned console_lookups; /* that wait for a step */
};

bool store_start(void *state, struct service *service, struct error *error);
bool store_reload(void *state, const struct config *next, struct error *error);
void store_stop(void *state);
void store_release(void *state);
