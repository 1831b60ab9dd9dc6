#include "base/clock.h"
#include "cli/commands.h"
#include "cli/diagnosis.h"
#include "cli/store.h"
#include "command/report.h"
#include "command/table.h"

#include <inttypes.h>
#include <stdio.h>

struct status {
    struct arena arena;
    struct rpc_watch_response readiness;
    struct profile profile; /* that the store runs on, whatever the files say by now */
    bool described;
    struct rpc_describe_response description;
    struct diagnosis diagnosis;
    int64_t now;
};

static bool read_readiness(struct status *status, struct store *store, struct error *error)
{
    struct rpc_watch_response answer;
    if (!store_call(store, RPC_METHOD_WATCH, &(struct rpc_watch_request){0}, &answer, error))
        return false;
    struct arena *arena = &status->arena;
    protocol_copy(RPC_WATCH_RESPONSE_FIELDS, &answer, &status->readiness, arena);
    struct profile_request backends = {
        .pending = arena_string(arena, answer.pending),
        .router_queue = arena_string(arena, answer.router_queue),
        .routed_work = arena_string(arena, answer.routed_work),
        .receipts = arena_string(arena, answer.receipts),
    };
    return profile_resolve(backends, &status->profile, error);
}

static bool is_ready(const struct status *status)
{
    return status->readiness.sms_storage.up && status->readiness.dlr_storage.up;
}

/* Text */

static void add_row(struct table *table, struct bytes name, const char *detail, uint64_t depth,
                    int64_t age)
{
    table_add(table, "%s\t%s\t%" PRIu64 "\t%s", table_text(table, name), detail, depth,
              depth > 0 ? table_duration(table, age) : "-");
}

static uint64_t count_inbound(const struct rpc_describe_response *description)
{
    uint64_t count = 0;
    EACH(backlog, description->inbound)
        count += backlog->depth;
    return count;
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
            link = arena_format(&table.arena, "%s (%" PRIu32 ")", link, view->link.binds);
        add_row(&table, view->link.provider, link, view->depth, status->now - view->oldest_at);
    }
    table_print(&table);

    printf("\nRouters    %" PRIu32 "\n", description->routers);
    printf("Receipts   %" PRIu64 " awaited, %" PRIu64 " unmatched\n", description->awaited_receipts,
           description->unmatched_receipts);
    printf("Outbox     %" PRIu64 " to deliver, %" PRIu64 " given up\n", description->outbox,
           description->exhausted);
    printf("Inbound    %" PRIu64 " of those to deliver\n", count_inbound(description));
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
    printf("Ready      %s%.*s\n", is_ready(status) ? "yes" : "no: ", BYTES_ARGUMENTS(reason));
    if (status->described)
        print_tables(status);

    if (status->diagnosis.findings.count > 0)
        puts("\nProblems");
    else if (status->described)
        puts("\nNo problems were found.");
    EACH(finding, status->diagnosis.findings)
        printf("- %s\n", finding->text);
}

/* JSON */

static json_t *check_json(const char *name, struct rpc_check check)
{
    return json_pack("{ss sb so*}", "name", name, "up", check.up, "reason",
                     check.up ? NULL : report_text(check.reason));
}

static json_t *finding_json(const struct finding *finding)
{
    return json_pack("{ss so* so}", "kind", finding->kind, "provider",
                     finding->provider.data ? report_text(finding->provider) : NULL, "text",
                     report_text(bytes_of(finding->text)));
}

static json_t *with_depth(json_t *object, uint64_t depth, int64_t age)
{
    json_object_set_new(object, "depth", json_integer((json_int_t)depth));
    json_object_set_new(object, "oldest_age_seconds",
                        json_integer(depth > 0 ? MAX(age, 0) / SECOND : 0));
    return object;
}

static json_t *provider_json(const struct provider_view *view, int64_t now)
{
    const struct rpc_link *link = &view->link;
    json_t *object = json_pack(
        "{so ss sI so* so*}", "name", report_text(link->provider), "state",
        provider_state_name(view->state), "binds", (json_int_t)link->binds, "dispatcher",
        link->holder.size > 0 && !link->awaited ? report_text(link->holder) : NULL, "down_since",
        link->down_since != 0 ? json_string(clock_format(link->down_since).text) : NULL);
    return with_depth(object, view->depth, now - view->oldest_at);
}

static void add_description(json_t *report, const struct status *status)
{
    const struct rpc_describe_response *description = &status->description;
    json_t *stages = json_array();
    EACH(stage, description->stages) {
        json_t *object = json_pack("{so so}", "name", report_text(stage->name), "backend",
                                   report_text(stage->backend));
        json_array_append_new(stages,
                              with_depth(object, stage->depth, status->now - stage->oldest_at));
    }
    json_object_set_new(report, "stages", stages);
    json_t *providers = json_array();
    EACH(view, status->diagnosis.providers)
        json_array_append_new(providers, provider_json(view, status->now));
    json_object_set_new(report, "providers", providers);

    const struct {
        const char *name;
        uint64_t value;
    } counts[] = {
        {"routers", description->routers},
        {"unroutable", description->unroutable},
        {"awaited_receipts", description->awaited_receipts},
        {"unmatched_receipts", description->unmatched_receipts},
        {"outbox", description->outbox},
        {"inbound", count_inbound(description)},
        {"given_up", description->exhausted},
        {"finished", description->finished_statuses},
    };
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        json_object_set_new(report, counts[i].name, json_integer((json_int_t)counts[i].value));
}

static void print_json(const struct status *status)
{
    const struct profile *profile = &status->profile;
    json_t *report =
        json_pack("{ss ss sb ss sb s[oo]}", "profile", profile->name, "receipts_backend",
                  backend_kind_name(profile->receipts), "durable", profile_is_durable(profile),
                  "guarantee", profile->guarantee, "ready", is_ready(status), "checks",
                  check_json("sendium-sms-storage", status->readiness.sms_storage),
                  check_json("sendium-dlr-storage", status->readiness.dlr_storage));
    if (status->described)
        add_description(report, status);
    json_t *problems = json_array();
    EACH(finding, status->diagnosis.findings)
        json_array_append_new(problems, finding_json(finding));
    json_object_set_new(report, "problems", problems);
    report_print(report);
}

/* Readiness is answered even while storage is down, so that much is reported before failing. */
static bool report_status(struct status *status, struct store *store, bool json,
                          struct error *error)
{
    if (!read_readiness(status, store, error)) {
        struct finding finding = {.kind = "no-store", .text = error->text};
        if (json)
            report_print(
                json_pack("{sb s[o]}", "ready", false, "problems", finding_json(&finding)));
        return false;
    }
    status->described =
        store_call(store, RPC_METHOD_DESCRIBE, &(struct rpc_empty){0}, &status->description, error);
    status->now = clock_now();
    status->diagnosis =
        diagnose(&status->readiness, status->described ? &status->description : NULL,
                 store->config->instances, status->now, &status->arena);
    if (status->described)
        diagnose_applications(&status->diagnosis, &status->description, store->config->instances,
                              &status->arena);
    if (json)
        print_json(status);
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
