/*
 * Every store that a migration touches is first marked as migrating, which no stage-store accepts,
 * and is unmarked only when each record is in one place. Every step between may be repeated.
 */
#include "base/failure_point.h"
#include "tools/census.h"
#include "tools/move.h"
#include "tools/tool.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    OPTION_FROM,
    OPTION_FROM_URL,
    OPTION_FROM_SCHEMA,
};

struct migration {
    struct tool *tool;
    struct marker marker; /* as it was found */
    struct layout old;
    struct layout new;
    struct durable_store stores[GUARDED_COUNT];
    struct durable_store
        *from[BACKEND_KIND_COUNT]; /* NULL for a backend that the layout does not use */
    struct durable_store *to[BACKEND_KIND_COUNT];
    struct moved moved;
    int64_t rerouted;
};

static bool open_old_file(struct migration *migration, struct error *error)
{
    struct durable_store *file = &migration->stores[GUARDED_FILE];
    migration->from[BACKEND_FILE] = file;
    if (!durable_store_open(file, BACKEND_FILE, migration->tool->settings))
        *error = file->failure;
    return file->backend != NULL;
}

static bool open_old_schema(struct migration *migration, struct error *error)
{
    struct tool *tool = migration->tool;
    const char *const *options = tool->invocation->values;
    struct settings settings = *tool->settings;
    settings.profile = migration->old.profile;
    if (options[OPTION_FROM_URL] != NULL) {
        settings.storage.postgresql.url = options[OPTION_FROM_URL];
        settings.storage.postgresql.password = NULL;
    }
    if (options[OPTION_FROM_SCHEMA] != NULL)
        settings.storage.postgresql.schema = options[OPTION_FROM_SCHEMA];
    else if (migration->old.schema[0] != '\0')
        settings.storage.postgresql.schema =
            arena_string(&tool->arena, bytes_of(migration->old.schema));
    if (settings.storage.postgresql.url == NULL)
        return FAIL(error, ERROR_INVALID, "name the old database with --from-url");

    struct layout address = layout_of(&settings);
    bool is_new_too = layout_has_same_address(&address, &migration->new);
    struct durable_store *store =
        &migration->stores[is_new_too ? GUARDED_SCHEMA : GUARDED_FORMER_SCHEMA];
    migration->from[BACKEND_POSTGRESQL] = store;
    if (!durable_store_open(store, BACKEND_POSTGRESQL, &settings) &&
        !durable_store_is_absent(store)) {
        *error = store->failure;
        return false;
    }
    const char *expected = migration->old.identity;
    bool named = options[OPTION_FROM_URL] != NULL || options[OPTION_FROM_SCHEMA] != NULL;
    if (store->backend == NULL ||
        (!named && expected[0] != '\0' && strcmp(store->stamp.identity, expected) != 0))
        return FAIL(error, ERROR_INVALID,
                    "the old records are not in schema %s at %s; say where they are with "
                    "--from-url and --from-schema",
                    address.schema, address.database);
    address.profile = migration->old.profile;
    migration->old = address;
    durable_store_identify(store, &migration->old);
    /* The identity must be the same when an interrupted migration is run again. */
    return store->stamped || durable_store_stamp(store, &migration->old, error);
}

/* The operator names the profile. The marker, or else the old store, tells the rest. */
static bool open_old(struct migration *migration, struct error *error)
{
    const struct tool *tool = migration->tool;
    struct layout *old = &migration->old;
    const struct marker *marker = &migration->marker;
    if (!layout_parse_profile(bytes_of(tool->invocation->values[OPTION_FROM]), NULL, &old->profile,
                              error) ||
        !marker_read(tool->settings->storage.path, &migration->marker, error))
        return false;
    const char *name = old->profile.name;
    bool marked = marker->state != MARKER_ABSENT && strcmp(marker->layout.profile.name, name) == 0;
    if (marked)
        *old = marker->layout;
    /* Any other migration would leave behind what the interrupted one has moved. */
    if (marker->state == MARKER_MIGRATING &&
        (!marked || strcmp(marker->towards.text, layout_describe(&migration->new).text) != 0))
        return FAIL(error, ERROR_INVALID, "first finish the interrupted migration from %s to %s",
                    marker->layout.profile.name, marker->towards.text);
    if (old->profile.receipts == BACKEND_MEMORY)
        return FAIL(error, ERROR_INVALID, "%s keeps nothing that could be moved", name);

    if (layout_uses(old, BACKEND_FILE)) {
        if (!open_old_file(migration, error))
            return false;
        const struct durable_store *file = migration->from[BACKEND_FILE];
        if (marker->state != MARKER_MIGRATING &&
            strcmp(name, file->stamped ? file->stamp.profile.name : "") == 0)
            *old = file->stamp;
    }
    if (layout_uses(old, BACKEND_POSTGRESQL) && !open_old_schema(migration, error))
        return false;

    /* A store that already has the new profile was migrated by an earlier run. */
    const struct durable_store *origin = migration->from[old->profile.pending];
    if (origin != NULL && origin->stamped && strcmp(origin->stamp.profile.name, name) != 0 &&
        strcmp(origin->stamp.profile.name, migration->new.profile.name) != 0)
        return FAIL(error, ERROR_INVALID, "the old store was written under %s, not %s",
                    origin->stamp.profile.name, name);
    return true;
}

static bool open_new(struct migration *migration, enum backend_kind kind, struct error *error)
{
    if (!layout_uses(&migration->new, kind))
        return true;
    struct durable_store *store =
        &migration->stores[kind == BACKEND_FILE ? GUARDED_FILE : GUARDED_SCHEMA];
    migration->to[kind] = store;
    if (store->backend == NULL)
        durable_store_open(store, kind, migration->tool->settings);
    if (!durable_store_create(store, error))
        return false;
    if (kind == BACKEND_POSTGRESQL)
        durable_store_identify(store, &migration->new);
    return true;
}

/* The new marker forgets the schema of the last run, so that must be empty or take part. */
static bool check_nothing_is_left_out(const struct migration *migration, struct error *error)
{
    const struct marker *marker = &migration->marker;
    if (!layout_uses(&marker->layout, BACKEND_POSTGRESQL) ||
        (marker->state == MARKER_STOPPED && !outstanding_any(marker->outstanding)) ||
        strcmp(marker->layout.identity, migration->old.identity) == 0 ||
        strcmp(marker->layout.identity, migration->new.identity) == 0)
        return true;
    return FAIL(error, ERROR_INVALID, "the last run used %s; migrate from that first",
                layout_describe(&marker->layout).text);
}

static bool mark_stores(struct migration *migration, bool migrating, struct error *error)
{
    for (struct durable_store *store = migration->stores; store < migration->stores + GUARDED_COUNT;
         store++) {
        if (store->backend != NULL && !durable_store_set_migrating(store, migrating, error))
            return false;
    }
    return true;
}

static bool move_all(struct migration *migration, struct error *error)
{
    const struct profile *old = &migration->old.profile, *new = &migration->new.profile;
    const struct durable_store *from = migration->from[old->pending],
                               *to = migration->to[new->pending];
    if (from != NULL && from != to && !move_pending(from, to, &migration->moved, error))
        return false;
    if (!move_into_place(to, new, &migration->rerouted, error))
        return false;
    from = migration->from[old->receipts];
    to = migration->to[new->receipts];
    return from == to || move_receipts(from, to, &migration->moved, error);
}

static bool settle_stores(struct migration *migration, struct error *error)
{
    for (struct durable_store *store = migration->stores; store < migration->stores + GUARDED_COUNT;
         store++) {
        if (store->backend == NULL)
            continue;
        if (!census_correct_ledger(store, error) ||
            (store == migration->to[store->kind] &&
             !durable_store_stamp(store, &migration->new, error)))
            return false;
    }
    return true;
}

static bool carry_out(struct migration *migration, struct error *error)
{
    const char *directory = migration->tool->settings->storage.path;
    struct marker during = {.state = MARKER_MIGRATING,
                            .layout = migration->old,
                            .towards = layout_describe(&migration->new)};
    struct marker after = {.state = MARKER_RUNNING, .layout = migration->new};
    if (!marker_write(directory, &during, error) || !mark_stores(migration, true, error) ||
        !move_all(migration, error) || !settle_stores(migration, error))
        return false;
    FAILURE_POINT("finishing the migration");
    return mark_stores(migration, false, error) && marker_write(directory, &after, error);
}

static void print_result(const struct migration *migration)
{
    const struct moved *moved = &migration->moved;
    if (migration->tool->invocation->json) {
        report_print(json_pack("{ss ss sI sI sI sI sI}", "from", migration->old.profile.name, "to",
                               migration->new.profile.name, "messages", (json_int_t)moved->messages,
                               "statuses", (json_int_t)moved->statuses, "unmatched_receipts",
                               (json_int_t)moved->unmatched, "outbox", (json_int_t)moved->outbox,
                               "to_route_again", (json_int_t)migration->rerouted));
        return;
    }
    printf("migrated to %s\n", layout_describe(&migration->new).text);
    printf("moved to another store: %" PRId64 " messages, %" PRId64 " statuses, %" PRId64
           " unmatched receipts and %" PRId64 " outbox items\n",
           moved->messages, moved->statuses, moved->unmatched, moved->outbox);
    if (migration->rerouted > 0)
        printf("%" PRId64 " messages will be routed again, as this profile stores no routed work\n",
               migration->rerouted);
}

static bool migrate(struct tool *tool, struct error *error)
{
    struct migration migration = {.tool = tool, .new = layout_of(tool->settings)};
    if (!profile_is_durable(&migration.new.profile))
        return FAIL(error, ERROR_INVALID,
                    "the configured profile, %s, is not durable, so nothing can be moved into it",
                    migration.new.profile.name);
    bool done = tool_lock(tool, error) && open_old(&migration, error) &&
                open_new(&migration, BACKEND_FILE, error) &&
                open_new(&migration, BACKEND_POSTGRESQL, error) &&
                check_nothing_is_left_out(&migration, error) && carry_out(&migration, error);
    if (done)
        print_result(&migration);
    for (size_t i = 0; i < GUARDED_COUNT; i++)
        durable_store_close(&migration.stores[i]);
    return done;
}

static enum exit_status run(const struct invocation *invocation)
{
    return tool_run(invocation, migrate);
}

const struct command migrate_command = {
    .name = "migrate",
    .summary = "Move the records of another profile into the configured one, while stopped",
    .options =
        {
            [OPTION_FROM] =
                {.name = "from", .value = "P/R/W", .help = "the old profile", .required = true},
            [OPTION_FROM_URL] = {.name = "from-url",
                                 .value = "URL",
                                 .help = "the old database, if not the configured one"},
            [OPTION_FROM_SCHEMA] = {.name = "from-schema",
                                    .value = "NAME",
                                    .help = "the old schema, if not that of the last run"},
        },
    .reports = true,
    .run = run,
};
