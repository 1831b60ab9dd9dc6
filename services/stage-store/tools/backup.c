/* `backup` and `restore`, which are for the file engine. */
#include "backends/file/maintenance.h"
#include "base/file.h"
#include "tools/tool.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

struct restoration {
    struct durable_store copy;
    ARRAY(const char *) paused;
    const char *replaced; /* where the earlier database went; NULL if there was none */
};

static bool require_files(const struct tool *tool, struct error *error)
{
    const struct profile *profile = &tool->settings->profile;
    return profile->pending == BACKEND_FILE ||
           FAIL(error, ERROR_UNSUPPORTED, "this is for the file engine, and the profile is %s%s",
                profile->name, profile_is_durable(profile) ? "; use PostgreSQL's own tools" : "");
}

static bool back_up(struct tool *tool, struct error *error)
{
    const struct settings *settings = tool->settings;
    const char *path = tool->invocation->operands[0];
    if (!require_files(tool, error) ||
        !file_database_copy(tool_database(tool, settings->storage.path), path, error))
        return false;
    if (settings->profile.receipts != BACKEND_FILE)
        log_warning("receipts are in PostgreSQL, and are not in this backup");
    if (tool->invocation->json)
        report_print(json_pack("{so}", "file", json_text(bytes_of(path))));
    else
        printf("backed up to %s\n", path);
    return true;
}

static void add_pause(struct tool *tool, struct restoration *restoration, const char *name)
{
    EACH(listed, restoration->paused) {
        if (strcmp(*listed, name) == 0)
            return;
    }
    *ARRAY_ADD(&tool->arena, restoration->paused) = name;
}

/* What was sent since the backup would be sent again, so the operator decides when that starts. */
static bool pause_providers(struct tool *tool, struct restoration *restoration, struct error *error)
{
    const struct durable_store *store = &restoration->copy;
    struct ledger_entries entries;
    if (!durable_store_read_ledger(store, &tool->arena, &entries, error))
        return false;
    EACH(instance, tool->config->instances) {
        if (instance->type == INSTANCE_SMPP_CLIENT)
            add_pause(tool, restoration, instance->name);
    }
    EACH(entry, entries) {
        struct bytes rest, state, priority, destination;
        if (ledger_entry_is(entry, LEDGER_WORK, &rest) && bytes_split(&rest, BYTES("\t"), &state) &&
            bytes_split(&rest, BYTES("\t"), &priority) &&
            bytes_split(&rest, BYTES("\t"), &destination))
            add_pause(tool, restoration, arena_string(&tool->arena, destination));
    }

    durable_store_begin(store);
    EACH(provider, restoration->paused) {
        const char *name = arena_format(&tool->arena, LEDGER_PAUSED "\t%s", *provider);
        store->backend->type->ledger->write(
            store->backend, &(struct ledger_entry){.name = bytes_of(name), .number = 1});
    }
    return durable_store_commit(store, error);
}

static bool rename_if_present(const char *from, const char *to, struct error *error)
{
    return rename(from, to) == 0 || errno == ENOENT ||
           FAIL(error, ERROR_UNAVAILABLE, "cannot rename %s: %s", from, strerror(errno));
}

/* The earlier log must be gone for good before the new file takes the name that it belongs to. */
static bool install(struct tool *tool, struct restoration *restoration, struct error *error)
{
    static const char *const suffixes[] = {"", "-wal", "-shm"};
    struct arena *arena = &tool->arena;
    const char *path = tool_database(tool, tool->settings->storage.path);
    const char *copy = tool_database(tool, tool->scratch);
    if (access(arena_format(arena, "%s-wal", copy), F_OK) == 0)
        return FAIL(error, ERROR_UNAVAILABLE, "the restored copy could not be written out in full");

    const char *aside = arena_format(arena, "%s.replaced-%" PRId64, path, clock_now());
    restoration->replaced = access(path, F_OK) == 0 ? aside : NULL;
    for (size_t i = 0; i < COUNT_OF(suffixes); i++) {
        if (!rename_if_present(arena_format(arena, "%s%s", path, suffixes[i]),
                               arena_format(arena, "%s%s", aside, suffixes[i]), error))
            return false;
    }
    return file_sync_parent(path, error) && rename_if_present(copy, path, error) &&
           file_sync_parent(path, error);
}

static void print_restoration(const struct restoration *restoration, bool json)
{
    const struct outstanding *counts = &restoration->copy.outstanding;
    if (json) {
        json_t *paused = json_array();
        EACH(name, restoration->paused)
            json_array_append_new(paused, json_text(bytes_of(*name)));
        const char *replaced = restoration->replaced;
        report_print(json_pack("{sI sI sI so so}", "messages", (json_int_t)counts->messages,
                               "awaited_receipts", (json_int_t)counts->receipts, "outbox",
                               (json_int_t)counts->outbox, "paused", paused, "replaced",
                               replaced ? json_text(bytes_of(replaced)) : json_null()));
        return;
    }
    printf("restored %s\n", outstanding_describe(*counts).text);
    if (restoration->replaced != NULL)
        printf("the earlier database is now %s\n", restoration->replaced);
    if (restoration->paused.count == 0)
        return;
    printf("providers are paused, as messages sent since the backup would be sent again; when the "
           "gateway runs:\n  sendium provider resume");
    EACH(name, restoration->paused)
        printf(" %s", *name);
    putchar('\n');
}

static bool restore(struct tool *tool, struct error *error)
{
    struct restoration restoration = {0};
    struct file_rows rows;
    bool done = require_files(tool, error) && tool_lock(tool, error) &&
                tool_open_copy(tool, tool->invocation->operands[0], &restoration.copy, error) &&
                file_database_check(tool_database(tool, tool->scratch), &rows, error) &&
                pause_providers(tool, &restoration, error);
    durable_store_close(&restoration.copy);
    if (!done) {
        error_prefix(error, "nothing was restored");
        return false;
    }
    if (!install(tool, &restoration, error))
        return false;
    print_restoration(&restoration, tool->invocation->json);
    return true;
}

static enum exit_status run_backup(const struct invocation *invocation)
{
    return tool_run(invocation, back_up);
}

static enum exit_status run_restore(const struct invocation *invocation)
{
    return tool_run(invocation, restore);
}

const struct command backup_command = {
    .name = "backup",
    .summary = "Copy the database file as of one instant, even while the gateway runs",
    .operands = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .reports = true,
    .run = run_backup,
};

const struct command restore_command = {
    .name = "restore",
    .summary = "Put a backup in place of the database file, with providers paused, while stopped",
    .operands = "FILE",
    .least_operands = 1,
    .most_operands = 1,
    .reports = true,
    .run = run_restore,
};
