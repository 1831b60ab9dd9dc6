/* `sendium queue purge` and `reroute`: count, ask, walk, and say what was done and left. */
#include "cli/queues/job.h"
#include "command/confirm.h"
#include "command/report.h"
#include "operator/queue_depths.h"

#include <inttypes.h>
#include <stdio.h>

struct change {
    enum rpc_method method;
    const char *does; /* "this purges" */
    const char *did;
    const char *consequence;
};

static bool walk(struct queue_job *job, const struct change *change, uint64_t most,
                 struct error *error)
{
    struct rpc_queue_response response = {.more = true};
    while (response.more) {
        queue_walk_limit(&job->walk, most);
        const char *verb = job->walk.request.dry_run ? "counted" : change->did;
        if (!queue_step(job, change->method, verb, &response, error))
            return false;
    }
    return true;
}

/* Such as "12 messages of login web from alpha to beta". */
static const char *describe(const struct queue_job *job, struct buffer *out)
{
    const struct rpc_queue_request *request = &job->walk.request;
    bool routed = request->waiting == RPC_WAITING_ROUTED;
    buffer_format(out, "%" PRIu64 " ", job->walk.counts.done);
    if (!routed)
        buffer_format(out, "%s ", waiting_name(request->waiting));
    buffer_append_string(out, job->walk.counts.done == 1 ? "message" : "messages");
    if (request->login.size > 0)
        buffer_format(out, " of login %.*s", BYTES_ARGUMENTS(request->login));
    if (routed)
        buffer_format(out, " from %.*s", BYTES_ARGUMENTS(request->name));
    if (request->to.size > 0)
        buffer_format(out, " to %.*s", BYTES_ARGUMENTS(request->to));
    return buffer_string(out);
}

static void print_left(uint64_t count, const char *which)
{
    if (count > 0)
        printf("left %" PRIu64 " that %s\n", count, which);
}

static void print_result(const struct queue_job *job, const struct change *change, uint64_t late,
                         bool finished)
{
    const struct rpc_queue_counts *counts = &job->walk.counts;
    if (job->json) {
        report_print(queue_change_json(counts, change->did, late, finished));
        return;
    }
    struct buffer what = {0};
    printf("%s %s\n", change->did, describe(job, &what));
    buffer_free(&what);
    if (counts->tried > 0)
        printf("%" PRIu64 " of them had been tried, so a provider may have them\n", counts->tried);
    print_left(counts->claimed, "a dispatcher holds; pause the provider to have them back");
    print_left(counts->duplicates, "the new provider has already");
    print_left(late, "joined the queue after the count");
}

static bool ask(const struct queue_job *job, const struct change *change, struct error *error)
{
    struct buffer what = {0};
    bool confirmed = confirm(false, error, "this %s %s%s", change->does, describe(job, &what),
                             change->consequence);
    buffer_free(&what);
    return confirmed;
}

static bool run(struct queue_job *job, const struct change *change, struct error *error)
{
    uint64_t most = UINT64_MAX;
    if (!job->yes) {
        if (!walk(job, change, 0, error))
            return false;
        if (job->walk.counts.done == 0) {
            print_result(job, change, 0, true);
            return true;
        }
        if (!ask(job, change, error))
            return false;
        most = queue_walk_rewind(&job->walk);
    }

    bool finished = walk(job, change, most, error);
    uint64_t late = job->walk.counts.done - MIN(job->walk.counts.done, most);
    job->walk.counts.done -= late;
    print_result(job, change, late, finished);
    if (!finished)
        error_prefix(error, "it did not finish, and is safe to run again");
    return finished;
}

bool queue_purge(struct queue_job *job, struct error *error)
{
    struct change change = {RPC_METHOD_PURGE_QUEUE, "purges", "purged", " for good"};
    return run(job, &change, error);
}

bool queue_reroute(struct queue_job *job, struct error *error)
{
    struct change change = {RPC_METHOD_REROUTE_QUEUE, "reroutes", "rerouted",
                            job->walk.request.to.size > 0 ? "" : " by the routing table"};
    return run(job, &change, error);
}
