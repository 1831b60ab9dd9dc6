#include "operator/status.h"
#include "base/clock.h"
#include "cli/commands.h"
#include "cli/store.h"
#include "command/report.h"
#include "command/table.h"

#include <inttypes.h>
#include <stdio.h>

static void add_row(struct table *table, struct bytes name, const char *detail, uint64_t depth,
                    int64_t age)
{
    table_add(table, "%s\t%s\t%" PRIu64 "\t%s", table_text(table, name), detail, depth,
              depth > 0 ? table_duration(table, age) : "-");
}

static void print_tables(const struct status *status)
{
    const struct rpc_describe_response *description = &status->description;
    struct table table = {0};
    putchar('\n');
    table_add(&table, "STAGE\tBACKEND\tDEPTH\tOLDEST");
    EACH(stage, description->stages)
        add_row(&table, stage->name, table_text(&table, stage->backend), stage->depth,
                status->now - stage->oldest_at);
    table_print(&table);

    putchar('\n');
    table_add(&table, "PROVIDER\tLINK\tDEPTH\tOLDEST");
    EACH(view, status->diagnosis.providers) {
        const char *link = provider_state_name(view->state);
        if (view->state == PROVIDER_BOUND)
            link = arena_format(&table.arena, "%s (%" PRIu32 ")", link, view->provider.binds);
        add_row(&table, view->provider.name, link, view->depth, status->now - view->oldest_at);
    }
    table_print(&table);

    printf("\nRouters    %" PRIu32 "\n", description->routers);
    printf("Receipts   %" PRIu64 " awaited, %" PRIu64 " unmatched\n", description->awaited_receipts,
           description->unmatched_receipts);
    printf("Outbox     %" PRIu64 " to deliver, %" PRIu64 " given up\n", description->outbox,
           description->exhausted);
    printf("Inbound    %" PRIu64 " of those to deliver\n", status_count_inbound(status));
    printf("Finished   %" PRIu64 "\n", description->finished_statuses);
}

static void print_text(const struct status *status)
{
    const struct profile *profile = &status->profile;
    printf("Profile    %s, receipts in %s\n           %s%s\n", profile->name,
           backend_kind_name(profile->receipts),
           profile_is_durable(profile) ? "" : "NON-DURABLE: ", profile->guarantee);
    const struct rpc_watch_response *readiness = &status->readiness;
    struct bytes reason =
        readiness->sms_storage.up ? readiness->dlr_storage.reason : readiness->sms_storage.reason;
    printf("Ready      %s%.*s\n",
           status_is_ready(status) ? "yes" : "no: ", BYTES_ARGUMENTS(reason));
    if (status->described)
        print_tables(status);

    if (status->diagnosis.findings.count > 0)
        puts("\nProblems");
    else if (status->described)
        puts("\nNo problems were found.");
    EACH(finding, status->diagnosis.findings)
        printf("- %s\n", finding->text);
}

/* Readiness is answered even while storage is down, so that much is reported before failing. */
static bool report_status(struct status *status, struct store *store, bool json,
                          struct error *error)
{
    struct rpc_watch_response readiness;
    if (!store_call(store, RPC_METHOD_WATCH, &(struct rpc_watch_request){0}, &readiness, error) ||
        !status_begin(status, &readiness, error)) {
        if (json)
            report_print(status_json_without_store(error));
        return false;
    }
    struct rpc_describe_response description;
    bool described = store_describe(store, &description, error);
    status_finish(status, described ? &description : NULL, store->config->instances, clock_now());
    if (json)
        report_print(status_json(status));
    else
        print_text(status);
    return status->described;
}

static enum exit_status show_status(const struct invocation *invocation)
{
    struct error error;
    struct store store;
    struct status status = {0};
    bool done = store_open(&store, invocation->directory, &error) &&
                report_status(&status, &store, invocation->json, &error);
    store_close(&store);
    arena_free(&status.arena);
    return done ? EXIT_DONE : command_fail(invocation, &error);
}

const struct command status_command = {
    .name = "status",
    .summary = "Show the profile, readiness, queues and provider links, and what is wrong",
    .reports = true,
    .run = show_status,
};
