#include "server/store.h"

#include "base/file.h"
#include "base/log.h"
#include "base/random.h"
#include "server/readiness.h"
#include "server/rpc_calls.h"
#include "server/worker.h"

#include <unistd.h>

static const char *keep(struct store *store, const char *text)
{
    return text != NULL ? arena_string(&store->settings_arena, bytes_of(text)) : NULL;
}

/* A reload frees the configuration, and storage goes on with what it was started with. */
static void keep_settings(struct store *store, const struct settings *settings)
{
    struct settings *kept = &store->settings;
    *kept = (struct settings){
        .profile = settings->profile,
        .storage = settings->storage,
        .sms = settings->sms,
        .dlr = settings->dlr,
        .rpc.lease = settings->rpc.lease,
    };
    kept->storage.path = keep(store, settings->storage.path);
    kept->storage.postgresql.url = keep(store, settings->storage.postgresql.url);
    kept->storage.postgresql.password = keep(store, settings->storage.postgresql.password);
    kept->storage.postgresql.schema = keep(store, settings->storage.postgresql.schema);
}

static void log_profile(const struct profile *profile)
{
    log_info("storage profile %s, receipts in %s. %s", profile->name,
             backend_kind_name(profile->receipts), profile->guarantee);
    if (!profile_is_durable(profile))
        log_warning("NON-DURABLE: messages are held in memory only, and a restart loses them");
}

static bool start_coordinator(struct store *store, struct error *error)
{
    const struct profile *profile = &store->settings.profile;
    const struct backend_type *types[STAGE_COUNT];
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        types[stage] = backend_type_find(backend_kind_name(profile_backend(profile, stage)));
        ENSURE(types[stage] != NULL);
    }
    store->coordinator =
        coordinator_create(&store->settings, types, random_seeded_by_kernel().state);
    coordinator_set_gate(store->coordinator,
                         (struct storage_gate){guard_open_storage, &store->guard});

    /* The first step is taken before anything listens, so that a second owner never does. */
    worker_step_now(store);
    if (store->report.fatal)
        *error = store->report.outage;
    return !store->report.fatal;
}

bool store_start(void *state, struct service *service, struct error *error)
{
    struct store *store = state;
    store->service = service;
    store->boot = clock_boot();
    worker_init(store);
    store->watchers = watchers_create(store);
    keep_settings(store, &service->config->settings);
    log_profile(&store->settings.profile);

    /* One worker, so that the coordinator's memory stays with one thread. */
    setenv("UV_THREADPOOL_SIZE", "1", 1);
    /* Whatever the profile, one stage-store at a time has the data directory and its socket. */
    const char *directory = store->settings.storage.path;
    store->directory_lock = directory_claim(directory, error);
    if (store->directory_lock < 0 || !start_coordinator(store, error))
        return false;

    store->server = rpc_calls_listen(store, error);
    if (store->server == NULL)
        return false;
    watchers_update(store);
    worker_plan(store);
    return true;
}

bool store_reload(void *state, const struct config *next, struct error *error)
{
    (void)error;
    const struct store *store = state;
    const struct profile *now = &store->settings.profile, *then = &next->settings.profile;
    if (strcmp(now->name, then->name) != 0 || now->receipts != then->receipts)
        log_warning("the storage profile stays %s until the stage-store restarts", now->name);
    return true;
}

void store_stop(void *state)
{
    struct store *store = state;
    store->stopping = true;
    if (store->report.claims > 0)
        log_info("waiting for %zu claims to come back", store->report.claims);
    watchers_update(store);
    if (!store->stepping)
        worker_plan(store);
}

/* After a failed commit the counts are not known, and the marker goes on saying so. */
static void record_stop(struct store *store)
{
    const struct rpc_describe_response *last = &store->report.description;
    if (last->stages.count == 0)
        return;
    guard_record_stop(&store->guard,
                      (struct outstanding){
                          .messages = (int64_t)last->stages.items[STAGE_PENDING].depth,
                          .receipts = (int64_t)last->awaited_receipts,
                          .outbox = (int64_t)last->outbox,
                      });
}

void store_release(void *state)
{
    struct store *store = state;
    store->released = true;
    if (store->stepping) {
        /* Nothing of that step has been acknowledged, so this is as safe as any crash. */
        log_warning("exiting while storage is busy; the next start will recover");
        _exit(store->stalled ? EXIT_FAILURE : EXIT_SUCCESS);
    }
    record_stop(store);
    worker_stop(store);
    watchers_destroy(store->watchers);
    rpc_server_close(store->server);
    worker_close(store);
    if (store->directory_lock >= 0)
        close(store->directory_lock);
    arena_free(&store->report_arena);
    arena_free(&store->settings_arena);
}
