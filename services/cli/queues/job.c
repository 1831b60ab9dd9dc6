#include "cli/queues/job.h"

#include "base/clock.h"
#include "command/interruption.h"

#include <inttypes.h>

#define SETTLING_POLL (SECOND / 4)

bool queue_step(struct queue_job *job, enum rpc_method method, const char *verb,
                struct rpc_queue_response *response, struct error *error)
{
    if (interruption_await(response->unsettled ? SETTLING_POLL : 0))
        return FAIL(error, ERROR_TIMEOUT, "interrupted");
    if (!store_call(&job->store, method, &job->walk.request, response, error))
        return false;
    queue_walk_advance(&job->walk, response);
    if (response->unsettled)
        progress_show(&job->progress, "waiting for the dispatchers to say what they hold");
    else if (progress_is_due(&job->progress))
        progress_show(&job->progress, "%s %" PRIu64 " of the %" PRIu64 " messages seen so far",
                      verb, job->walk.counts.done, job->walk.counts.examined);
    return true;
}
