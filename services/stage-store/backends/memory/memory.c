#include "backends/memory/memory.h"

#include "backends/memory/store.h"
#include "config/settings.h"

static struct backend *open_store(const struct settings *settings, struct error *error)
{
    (void)error;
    struct memory_store *store = NEW(struct memory_store);
    struct backend *backend = &store->backend;
    backend->type = &memory_backend;
    store->limit = (size_t)settings->sms.pending_memory_limit;
    store->undo_log.failure = &backend->failure;
    for (size_t i = 0; i < TABLE_COUNT; i++)
        store->tables[i].undo_log = &store->undo_log;
    memory_pending_init(backend);
    memory_routed_work_init(backend);
    memory_receipts_init(backend);
    return backend;
}

static void begin(struct backend *backend)
{
    backend->failure.kind = ERROR_NONE;
}

static void rollback(struct backend *backend)
{
    undo_log_rollback(&store_of(backend)->undo_log);
}

static void commit(struct backend *backend)
{
    if (backend->failure.kind == ERROR_NONE)
        undo_log_commit(&store_of(backend)->undo_log);
    else
        rollback(backend);
}

static void close_store(struct backend *backend)
{
    struct memory_store *store = store_of(backend);
    rollback(backend);
    for (size_t i = 0; i < TABLE_COUNT; i++)
        table_free(&store->tables[i]);
    arena_free(&store->undo_log.arena);
    buffer_free(&store->scratch);
    free(store);
}

/* Statuses and receipts are left out, as they are small and sendium.dlr.capacity bounds them. */
static int64_t room(struct backend *backend)
{
    const struct memory_store *store = store_of(backend);
    size_t used = store->tables[TABLE_MESSAGES].size + store->tables[TABLE_NOTES].size +
                  store->tables[TABLE_WORK].size + store->tables[TABLE_OUTBOX].size;
    return (int64_t)MIN(store->limit, (size_t)NO_BOUND) - (int64_t)used;
}

const struct backend_type memory_backend = {
    .name = "memory",
    .open = open_store,
    .close = close_store,
    .begin = begin,
    .commit = commit,
    .rollback = rollback,
    .room = room,
    .pending = &memory_pending,
    .router_queue = &memory_router_queue,
    .routed_work = &memory_routed_work,
    .receipts = &memory_receipts,
    .ledger = &memory_ledger,
};
