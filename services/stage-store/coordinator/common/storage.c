#include "common/storage.h"

#include "base/failure_point.h"

enum {
    CALLS_FOR_ONE_TIMING = 16,
    QUICK_CALL = 10, /* microseconds */
};

static const struct {
    enum stage stage;
    const char *name;
} operations[STORAGE_OPERATION_COUNT] = {
#define ROW(stage, operation) {STAGE_OF_##stage, #operation},
    STORAGE_OPERATIONS(ROW)
#undef ROW
};

const char *stage_name(enum stage stage)
{
    static const char *const names[] = {"pending", "router-queue", "routed-work", "receipts"};
    return names[stage];
}

enum backend_kind profile_backend(const struct profile *profile, enum stage stage)
{
    const enum backend_kind kinds[] = {profile->pending, profile->router_queue,
                                       profile->routed_work, profile->receipts};
    return kinds[stage];
}

enum stage storage_operation_stage(enum storage_operation operation)
{
    return operations[operation].stage;
}

const char *storage_operation_name(enum storage_operation operation)
{
    return operations[operation].name;
}

static enum stage first_user(const struct storage *storage, enum stage stage)
{
    enum stage first = STAGE_PENDING;
    while (!storage_shares(storage, first, stage))
        first++;
    return first;
}

bool storage_is_first_user(const struct storage *storage, enum stage stage)
{
    return first_user(storage, stage) == stage;
}

static void note_failure(struct storage *storage, enum storage_operation operation,
                         const struct error *failure)
{
    if (failure->kind == ERROR_NONE || storage_failed(storage))
        return;
    storage->failure = *failure;
    storage->failed_stage = operations[operation].stage;
    storage->meters[operation].errors++;
}

/*
 * Most writes take less time than reading the clock twice. So among the like calls of one
 * transaction only a few are timed, and each stands for those that follow it, unless it was slow.
 */
int64_t storage_start_measuring(struct storage *storage, enum storage_operation operation)
{
    struct storage_meter *meter = &storage->meters[operation];
    bool is_timed = meter->calls++ % CALLS_FOR_ONE_TIMING == 0 || meter->latest > QUICK_CALL;
    return is_timed ? clock_monotonic_microseconds() : 0;
}

void storage_measure(struct storage *storage, enum storage_operation operation, int64_t started)
{
    struct storage_meter *meter = &storage->meters[operation];
    if (started != 0)
        meter->latest = clock_monotonic_microseconds() - started;
    histogram_observe(&meter->duration, meter->latest);
    note_failure(storage, operation, &storage->backends[operations[operation].stage]->failure);
}

static enum storage_operation open_operation(enum stage stage)
{
    return stage == STAGE_RECEIPTS ? OPERATION_receipts_open : OPERATION_pending_open;
}

void storage_fail_to_open(struct storage *storage, enum stage stage, const struct error *failure)
{
    note_failure(storage, open_operation(stage), failure);
}

bool storage_open(struct storage *storage, const struct settings *settings)
{
    storage->failure.kind = ERROR_NONE;
    if (storage->gate.pass != NULL && !storage->gate.pass(storage->gate.context, settings, storage))
        return false;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        if (storage->backends[stage] == NULL)
            storage->backends[stage] = storage->backends[first_user(storage, stage)];
        if (storage->backends[stage] != NULL)
            continue;

        int64_t started = clock_monotonic_microseconds();
        struct error error;
        storage->backends[stage] = storage->types[stage]->open(settings, &error);
        if (storage->backends[stage] == NULL) {
            storage_fail_to_open(storage, stage, &error);
            return false;
        }
        storage_measure(storage, open_operation(stage), started);
    }
    return true;
}

void storage_close(struct storage *storage)
{
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        if (storage->backends[stage] != NULL && storage_is_first_user(storage, stage))
            storage->types[stage]->close(storage->backends[stage]);
        storage->backends[stage] = NULL;
    }
}

void storage_begin(struct storage *storage)
{
    for (size_t i = 0; i < STORAGE_OPERATION_COUNT; i++)
        storage->meters[i].calls = 0;
    storage->failure.kind = ERROR_NONE;
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++) {
        if (storage_is_first_user(storage, stage))
            storage->types[stage]->begin(storage->backends[stage]);
    }
}

static enum storage_operation commit_operation(enum stage stage)
{
    return stage == STAGE_RECEIPTS ? OPERATION_receipts_commit : OPERATION_pending_commit;
}

void storage_pretend_failure(struct storage *storage, enum stage stage, const char *point)
{
    if (FAILURE_POINT_IS_ARMED(point))
        error_set(&storage->backends[stage]->failure, ERROR_UNAVAILABLE, "failure point %s", point);
}

bool storage_commit(struct storage *storage, bool hands_off)
{
    static const enum stage order[] = {STAGE_RECEIPTS, STAGE_PENDING, STAGE_ROUTER_QUEUE,
                                       STAGE_ROUTED_WORK};

    if (hands_off)
        storage_pretend_failure(storage, STAGE_RECEIPTS, "receipt-handoff");

    /* The ledger's operations have no meter, so their failures are first seen here. */
    for (enum stage stage = 0; stage < STAGE_COUNT; stage++)
        note_failure(storage, commit_operation(stage), &storage->backends[stage]->failure);

    for (size_t i = 0; i < COUNT_OF(order); i++) {
        enum stage stage = order[i];
        struct backend *backend = storage->backends[stage];
        if (!storage_is_first_user(storage, stage))
            continue;
        if (storage_failed(storage)) {
            backend->type->rollback(backend);
            continue;
        }
        int64_t started = clock_monotonic_microseconds();
        backend->type->commit(backend);
        /* Any other stage's own backend is memory, whose commit cannot fail. */
        if (stage == STAGE_RECEIPTS || stage == STAGE_PENDING)
            storage_measure(storage, commit_operation(stage), started);
        if (stage == STAGE_RECEIPTS && hands_off)
            FAILURE_POINT("between-commits");
    }
    return !storage_failed(storage);
}

static int compare_ids(const void *a, const void *b)
{
    return memcmp(a, b, sizeof(struct message_id));
}

void message_ids_make_distinct(struct message_ids *ids)
{
    if (ids->count < 2)
        return;
    qsort(ids->items, ids->count, sizeof(*ids->items), compare_ids);
    size_t kept = 1;
    for (size_t i = 1; i < ids->count; i++) {
        if (!message_id_equal(ids->items[i], ids->items[kept - 1]))
            ids->items[kept++] = ids->items[i];
    }
    ids->count = kept;
}

bool message_ids_contain(struct message_ids ids, struct message_id id)
{
    return ids.count > 0 && bsearch(&id, ids.items, ids.count, sizeof(id), compare_ids) != NULL;
}
