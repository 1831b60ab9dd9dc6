#include "guard/guard.h"

#include "base/log.h"

static enum guarded_store index_of(enum backend_kind kind)
{
    return kind == BACKEND_FILE ? GUARDED_FILE : GUARDED_SCHEMA;
}

static bool is_wanted(const struct guard *guard, enum guarded_store store)
{
    return store != GUARDED_FORMER_SCHEMA &&
           layout_uses(&guard->wanted, store == GUARDED_FILE ? BACKEND_FILE : BACKEND_POSTGRESQL);
}

static bool marker_uses(const struct guard *guard, enum backend_kind kind)
{
    return guard->marker.state != MARKER_ABSENT && layout_uses(&guard->marker.layout, kind);
}

static bool is_markers_schema(const struct guard *guard, enum guarded_store index)
{
    const struct durable_store *store = &guard->stores[index];
    return store->backend != NULL && store->stamped &&
           strcmp(store->stamp.identity, guard->marker.layout.identity) == 0;
}

/* A database is only ever reached through the configured URL, as the marker has no credentials. */
static void open_former(struct guard *guard)
{
    const struct layout *known = &guard->marker.layout;
    struct settings former = *guard->settings;
    former.profile = known->profile;
    former.storage.postgresql.schema = known->schema;
    if (former.storage.postgresql.url == NULL || layout_has_same_address(known, &guard->wanted))
        return;
    struct layout reachable = layout_of(&former);
    if (layout_has_same_address(known, &reachable))
        durable_store_open(&guard->stores[GUARDED_FORMER_SCHEMA], BACKEND_POSTGRESQL, &former);
}

bool guard_survey(struct guard *guard, const struct settings *settings, struct error *error)
{
    *guard = (struct guard){.settings = settings, .wanted = layout_of(settings)};
    if (!marker_read(settings->storage.path, &guard->marker, error))
        return false;
    durable_store_open(&guard->stores[GUARDED_FILE], BACKEND_FILE, settings);
    struct durable_store *database = &guard->stores[GUARDED_SCHEMA];
    if (is_wanted(guard, GUARDED_SCHEMA) &&
        (durable_store_open(database, BACKEND_POSTGRESQL, settings) ||
         durable_store_is_absent(database)))
        durable_store_identify(database, &guard->wanted);
    if (marker_uses(guard, BACKEND_POSTGRESQL) && !is_markers_schema(guard, GUARDED_SCHEMA))
        open_former(guard);
    return true;
}

static bool is_unreachable(const struct guard *guard, enum guarded_store index)
{
    const struct durable_store *store = &guard->stores[index];
    return is_wanted(guard, index) && store->backend == NULL && !durable_store_is_absent(store);
}

static const char *find_vanished(const struct guard *guard)
{
    if (marker_uses(guard, BACKEND_FILE) && is_wanted(guard, GUARDED_FILE) &&
        durable_store_is_absent(&guard->stores[GUARDED_FILE]))
        return "file";
    if (marker_uses(guard, BACKEND_POSTGRESQL) &&
        layout_has_same_address(&guard->marker.layout, &guard->wanted) &&
        !is_unreachable(guard, GUARDED_SCHEMA) && !is_markers_schema(guard, GUARDED_SCHEMA))
        return "schema";
    return NULL;
}

/* For a store that the marker knows and that is not open, uses the marker's counts. */
static void consult_marker(const struct guard *guard, enum backend_kind kind,
                           struct obstacles *obstacles)
{
    const struct marker *marker = &guard->marker;
    bool open = kind == BACKEND_FILE ? guard->stores[GUARDED_FILE].backend != NULL
                                     : is_markers_schema(guard, GUARDED_SCHEMA) ||
                                           is_markers_schema(guard, GUARDED_FORMER_SCHEMA);
    /* A configured store that is down is checked when it comes up. */
    if (!marker_uses(guard, kind) || open || is_unreachable(guard, index_of(kind)))
        return;

    struct outstanding counts = marker->outstanding;
    if (marker->layout.profile.pending != kind)
        counts.messages = 0;
    if (marker->layout.profile.receipts != kind)
        counts.receipts = counts.outbox = 0;
    if (marker->state == MARKER_STOPPED && !outstanding_any(counts))
        return;
    obstacles->from = &marker->layout;
    obstacles->out_of_reach = true;
    obstacles->uncounted = marker->state != MARKER_STOPPED;
    outstanding_add(&obstacles->counted, counts);
}

struct obstacles guard_find_obstacles(const struct guard *guard)
{
    const struct marker *marker = &guard->marker;
    struct obstacles obstacles = {.migrating = marker->state == MARKER_MIGRATING,
                                  .vanished = find_vanished(guard)};
    for (enum guarded_store index = 0; index < GUARDED_COUNT; index++) {
        const struct durable_store *store = &guard->stores[index];
        if (store->backend == NULL)
            continue;
        obstacles.migrating |= store->migrating;
        if (!store->stamped || !outstanding_any(store->outstanding) ||
            (is_wanted(guard, index) && layout_is_same(&store->stamp, &guard->wanted)))
            continue;
        obstacles.from = &store->stamp;
        obstacles.blocks[index] = true;
        outstanding_add(&obstacles.counted, store->outstanding);
    }
    if (marker->state != MARKER_ABSENT &&
        (obstacles.vanished != NULL || !layout_is_same(&marker->layout, &guard->wanted))) {
        consult_marker(guard, BACKEND_FILE, &obstacles);
        consult_marker(guard, BACKEND_POSTGRESQL, &obstacles);
    }
    return obstacles;
}

static bool check_obstacles(const struct guard *guard, struct error *error)
{
    struct obstacles obstacles = guard_find_obstacles(guard);
    if (obstacles.migrating)
        return FAIL(error, ERROR_INVALID,
                    "a migration was interrupted; run the same `sendium store migrate` again to "
                    "finish it, or give up its records with `sendium store abandon --yes`");
    if (obstacles.vanished != NULL)
        return FAIL(
            error, ERROR_CORRUPT,
            "the database %s of the last run has vanished, and is not created anew; restore "
            "it, or start empty after `sendium store abandon --yes`",
            obstacles.vanished);
    if (obstacles.from == NULL)
        return true;

    struct outstanding_text counts = outstanding_describe(obstacles.counted);
    return FAIL(error, ERROR_INVALID,
                "this start would strand work: %s%s. Finish it with `sendium drain` under the old "
                "settings, move it with `sendium store migrate --from %s`, or give it up with "
                "`sendium store abandon --yes`. The old settings are %s; the new ones are %s",
                obstacles.uncounted ? "the last run did not stop cleanly and its store cannot be "
                                      "opened, so it may hold more than the known "
                                    : "",
                counts.text, obstacles.from->profile.name, layout_describe(obstacles.from).text,
                layout_describe(&guard->wanted).text);
}

bool guard_check_reach(const struct guard *guard, enum stage *stage, struct error *error)
{
    for (enum guarded_store index = 0; index < GUARDED_COUNT; index++) {
        const struct durable_store *store = &guard->stores[index];
        if (is_unreachable(guard, index)) {
            *stage = store->kind == guard->wanted.profile.pending ? STAGE_PENDING : STAGE_RECEIPTS;
            *error = store->failure;
            return false;
        }
    }
    return true;
}

bool guard_adopt(struct guard *guard, struct error *error)
{
    for (enum guarded_store index = 0; index < GUARDED_COUNT; index++) {
        struct durable_store *store = &guard->stores[index];
        if (is_wanted(guard, index) && !(durable_store_create(store, error) &&
                                         durable_store_stamp(store, &guard->wanted, error)))
            return false;
    }
    guard->marker = (struct marker){.state = MARKER_RUNNING, .layout = guard->wanted};
    return marker_write(guard->settings->storage.path, &guard->marker, error);
}

void guard_close(struct guard *guard)
{
    for (enum guarded_store index = 0; index < GUARDED_COUNT; index++)
        durable_store_close(&guard->stores[index]);
}

bool guard_open_storage(void *context, const struct settings *settings, struct storage *storage)
{
    struct guard *guard = context;
    if (guard->passed)
        return true;
    struct error error;
    enum stage failed = STAGE_PENDING;
    guard->passed = guard_survey(guard, settings, &error) && check_obstacles(guard, &error) &&
                    guard_check_reach(guard, &failed, &error) && guard_adopt(guard, &error);
    if (!guard->passed) {
        if (guard->wanted.profile.pending == BACKEND_MEMORY)
            failed = STAGE_RECEIPTS;
        storage_fail_to_open(storage, failed, &error);
    }

    /* Handed over open, so that no other process can take a store between the check and its use. */
    for (enum stage stage = 0; guard->passed && stage < STAGE_COUNT; stage++) {
        enum backend_kind kind = profile_backend(&guard->wanted.profile, stage);
        if (kind != BACKEND_MEMORY && storage_is_first_user(storage, stage)) {
            storage->backends[stage] = guard->stores[index_of(kind)].backend;
            guard->stores[index_of(kind)].backend = NULL;
        }
    }
    guard_close(guard);
    return guard->passed;
}

void guard_record_stop(struct guard *guard, struct outstanding outstanding)
{
    if (!profile_is_durable(&guard->wanted.profile))
        outstanding.messages = 0;
    guard->marker.state = MARKER_STOPPED;
    guard->marker.outstanding = outstanding;
    struct error error;
    if (!marker_write(guard->settings->storage.path, &guard->marker, &error))
        log_warning("the marker does not record this clean stop: %s", error.text);
}
