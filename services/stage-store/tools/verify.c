#include "backends/file/maintenance.h"
#include "tools/census.h"
#include "tools/tool.h"

#include <inttypes.h>
#include <stdio.h>

static bool examine(struct tool *tool, const struct durable_store *store, struct census *census,
                    struct error *error)
{
    if (store->kind != BACKEND_FILE)
        return census_take(census, store, error);
    /* Opening the store has moved the journal's rows into the tables, where they are counted. */
    struct file_rows rows;
    if (!file_database_check(tool_database(tool, store->settings.storage.path), &rows, error) ||
        !census_take(census, store, error))
        return false;
    if (rows.routed_work != census->destinations)
        census_add_fault(census, "there is routed work that belongs to no message");
    if (rows.outbox != census->outbox)
        census_add_fault(census, "there are outbox items that the ledger does not know");
    return true;
}

/* A backup, or the file of a running store, is examined in a copy. */
static bool open_store(struct tool *tool, enum backend_kind kind, struct durable_store *store,
                       struct error *error)
{
    const char *backup = tool->invocation->operands[0];
    if (backup != NULL)
        return tool_open_copy(tool, backup, store, error);
    if (durable_store_open(store, kind, tool->settings))
        return true;
    if (kind == BACKEND_FILE && store->failure.kind == ERROR_OWNERSHIP)
        return tool_open_copy(tool, tool_database(tool, tool->settings->storage.path), store,
                              error);
    *error = store->failure;
    return false;
}

static json_t *describe(const char *backend, const struct census *census)
{
    json_t *faults = json_array();
    EACH(fault, census->faults)
        json_array_append_new(faults, json_text(bytes_of(*fault)));
    return json_pack("{ss sI sI sI sI sI sI so}", "backend", backend, "messages",
                     (json_int_t)census->messages, "destinations", (json_int_t)census->destinations,
                     "statuses", (json_int_t)census->statuses, "unmatched_receipts",
                     (json_int_t)census->unmatched, "outbox", (json_int_t)census->outbox,
                     "fault_count", (json_int_t)census->fault_count, "faults", faults);
}

static void print_census(const char *backend, const struct census *census)
{
    printf("%s: %" PRId64 " messages, %" PRId64 " destinations, %" PRId64 " statuses, %" PRId64
           " unmatched receipts and %" PRId64 " outbox items; %s\n",
           backend, census->messages, census->destinations, census->statuses, census->unmatched,
           census->outbox, census->fault_count == 0 ? "sound" : "NOT SOUND");
    EACH(fault, census->faults)
        printf("  %s\n", *fault);
}

/* Damage is a finding. Any other failure means that nothing was found out. */
static bool verify_store(struct tool *tool, enum backend_kind kind, json_t *stores, int64_t *faults,
                         struct error *error)
{
    struct durable_store store = {0};
    struct census census = {0};
    bool done = open_store(tool, kind, &store, error) && examine(tool, &store, &census, error);
    if (!done && error->kind == ERROR_CORRUPT) {
        census_add_fault(&census, error->text);
        done = true;
    }
    if (store.migrating)
        census_add_fault(&census, "a migration was interrupted");
    if (done && !tool->invocation->json)
        print_census(backend_kind_name(kind), &census);
    json_array_append_new(stores, describe(backend_kind_name(kind), &census));
    *faults += census.fault_count;
    census_free(&census);
    durable_store_close(&store);
    return done;
}

static bool verify(struct tool *tool, struct error *error)
{
    struct layout layout = layout_of(tool->settings);
    bool is_backup = tool->invocation->operands[0] != NULL;
    if (!is_backup && layout.profile.receipts == BACKEND_MEMORY)
        return FAIL(error, ERROR_INVALID, "%s stores nothing", layout.profile.name);

    json_t *stores = json_array();
    int64_t faults = 0;
    bool done = true;
    if (is_backup || layout_uses(&layout, BACKEND_FILE))
        done = verify_store(tool, BACKEND_FILE, stores, &faults, error);
    if (done && !is_backup && layout_uses(&layout, BACKEND_POSTGRESQL))
        done = verify_store(tool, BACKEND_POSTGRESQL, stores, &faults, error);
    if (done && tool->invocation->json)
        report_print(json_pack("{sb sO}", "sound", faults == 0, "stores", stores));
    json_decref(stores);
    return done && (faults == 0 || FAIL(error, ERROR_CORRUPT, "faults found: %" PRId64, faults));
}

static enum exit_status run(const struct invocation *invocation)
{
    return tool_run(invocation, verify);
}

const struct command verify_command = {
    .name = "verify",
    .summary = "Check the database or a backup, every checksum, and the ledger's counts",
    .operands = "[FILE]",
    .most_operands = 1,
    .reports = true,
    .run = run,
};
