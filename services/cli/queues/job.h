/* What the actions of `sendium queue` share. */
#pragma once

#include "cli/store.h"
#include "command/progress.h"
#include "operator/queue_walk.h"

struct queue_job {
    struct store store;
    struct queue_walk walk;
    struct progress progress;
    bool json;
    bool yes;
};

/*
 * Takes the walk one page further, counts it and shows progress, in which `verb` names what is
 * done. `response` starts zeroed, and lives until the next call. Fails if the command is
 * interrupted.
 */
MUST_CHECK bool queue_step(struct queue_job *job, enum rpc_method method, const char *verb,
                           struct rpc_queue_response *response, struct error *error);

/* These print their results. */
MUST_CHECK bool queue_show_all(struct queue_job *job, struct error *error);
MUST_CHECK bool queue_list(struct queue_job *job, struct error *error);
MUST_CHECK bool queue_purge(struct queue_job *job, struct error *error);
MUST_CHECK bool queue_reroute(struct queue_job *job, struct error *error);
