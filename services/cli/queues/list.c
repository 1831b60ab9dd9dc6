/* `sendium queue list`: all the queues, or a page of the messages in one. */
#include "base/clock.h"
#include "cli/queues/job.h"
#include "command/interruption.h"
#include "command/report.h"
#include "command/table.h"
#include "operator/queue_depths.h"

#include <inttypes.h>
#include <stdio.h>

/* All the queues */

static bool count_unrouted(struct queue_job *job, struct queue_depths *depths, struct error *error)
{
    for (bool more = true; more;) {
        struct rpc_count_scheduled_response response;
        if (interruption_await(0))
            return FAIL(error, ERROR_TIMEOUT, "interrupted");
        if (!store_call(&job->store, RPC_METHOD_COUNT_SCHEDULED, &depths->cursor, &response, error))
            return false;
        more = queue_depths_add(depths, &response);
        if (progress_is_due(&job->progress))
            progress_show(&job->progress, "counted %" PRIu64 " scheduled messages",
                          depths->scheduled);
    }
    return true;
}

static void print_queues(const struct rpc_describe_response *description,
                         const struct queue_depths *depths)
{
    struct table table = {0};
    table_add(&table, "QUEUE\tPOOL\tMESSAGES\tOLDEST\tLINK");
    EACH(queue, description->queues) {
        table_add(&table, "%s\t%s\t%" PRIu64 "\t%s\t%s", table_text(&table, queue->destination),
                  table_text(&table, queue->pool), queue->depth,
                  table_duration(&table, clock_now() - queue->oldest_at),
                  queue_provider_state(description, queue->destination));
    }
    for (enum rpc_waiting why = RPC_WAITING_UNROUTED; why <= RPC_WAITING_UNROUTABLE; why++)
        table_add(&table, "--%s\t\t%" PRIu64, waiting_name(why), depths->of[why]);
    table_print(&table);
}

bool queue_show_all(struct queue_job *job, struct error *error)
{
    struct queue_depths depths = queue_depths_begin();
    struct rpc_describe_response description;
    if (!count_unrouted(job, &depths, error) || !store_describe(&job->store, &description, error))
        return false;
    queues_sort(&description);
    if (job->json)
        report_print(queues_json(&description, &depths));
    else
        print_queues(&description, &depths);
    return true;
}

/* The messages of one */

static void print_page(const struct queue_page *page)
{
    struct table table = {0};
    table_add(&table, "ID\tLOGIN\tPRIORITY\tAGE\tPROVIDER\tSTATE");
    EACH(message, page->messages) {
        table_add(
            &table, "%s\t%s\t%" PRIu32 "\t%s\t%s%s\t%s%s%s", message_id_format(message->id).text,
            table_text(&table, message->login), message->priority,
            table_duration(&table, message->age), table_text(&table, message->destination.name),
            queued_is_copy(message) ? " (copy)" : "", standing_name(message->standing),
            message->due_at != 0 ? ", due in " : "",
            message->due_at != 0 ? table_duration(&table, message->due_at - clock_now()) : "");
    }
    table_print(&table);
    if (page->more)
        (void)fprintf(stderr, "there are more: add --after %s\n",
                      message_id_format(page->messages.items[page->messages.count - 1].id).text);
}

bool queue_list(struct queue_job *job, struct error *error)
{
    struct queue_page page = queue_page_begin(&job->walk);
    struct rpc_queue_response response = {0};
    bool done;
    do
        done = queue_step(job, RPC_METHOD_LIST_QUEUE, "found", &response, error);
    while (done && queue_page_add(&page, &job->walk, &response));
    if (done && job->json)
        report_print(queue_page_json(&page));
    else if (done)
        print_page(&page);
    arena_free(&page.arena);
    return done;
}
