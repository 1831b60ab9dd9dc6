/*
 * The backends of one profile as a whole: one transaction across them, and a meter on every
 * operation.
 */
#pragma once

#include "backends/ledger.h"
#include "backends/pending.h"
#include "backends/receipts.h"
#include "backends/routed_work.h"
#include "backends/router_queue.h"
#include "base/clock.h"
#include "config/settings.h"
#include "observe/metrics.h"

enum stage {
    STAGE_PENDING,
    STAGE_ROUTER_QUEUE,
    STAGE_ROUTED_WORK,
    STAGE_RECEIPTS,
    STAGE_COUNT,
};

#define STAGE_OF_pending STAGE_PENDING
#define STAGE_OF_router_queue STAGE_ROUTER_QUEUE
#define STAGE_OF_routed_work STAGE_ROUTED_WORK
#define STAGE_OF_receipts STAGE_RECEIPTS

/* clang-format off */
#define STORAGE_OPERATIONS(X)                                                                      \
    X(pending, open) X(pending, commit) X(pending, admit) X(pending, read) X(pending, defer)       \
    X(pending, complete) X(pending, quarantine) X(pending, list_scheduled)                         \
    X(pending, list_expired) X(pending, list) X(pending, remember) X(pending, recall)              \
    X(pending, sweep_notes)                                                                        \
    X(router_queue, select) X(router_queue, restore) X(router_queue, forget)                       \
    X(routed_work, record) X(routed_work, read) X(routed_work, list) X(routed_work, transfer)      \
    X(routed_work, complete)                                                                       \
    X(receipts, open) X(receipts, commit) X(receipts, add_status) X(receipts, update_status)       \
    X(receipts, remove_status) X(receipts, read_statuses) X(receipts, list_statuses)               \
    X(receipts, correlate) X(receipts, uncorrelate) X(receipts, resolve)                           \
    X(receipts, hold_unmatched) X(receipts, remove_unmatched) X(receipts, find_unmatched)          \
    X(receipts, list_unmatched) X(receipts, post) X(receipts, repost) X(receipts, settle)          \
    X(receipts, read_outbox) X(receipts, list_outbox)

enum storage_operation {
#define STORAGE_OPERATION_CONSTANT(stage, operation) OPERATION_##stage##_##operation,
    STORAGE_OPERATIONS(STORAGE_OPERATION_CONSTANT)
#undef STORAGE_OPERATION_CONSTANT
    STORAGE_OPERATION_COUNT
};
/* clang-format on */

struct storage_meter {
    struct histogram duration;
    uint64_t errors;
    unsigned calls; /* in the present transaction */
    int64_t latest; /* microseconds */
};

struct storage;

/* Decides whether storage may be opened, and may open backends itself. False leaves `failure`. */
struct storage_gate {
    bool (*pass)(void *context, const struct settings *settings, struct storage *storage);
    void *context;
};

struct storage {
    struct storage_gate gate; /* optional */
    const struct backend_type *types[STAGE_COUNT];
    struct backend *backends[STAGE_COUNT]; /* stages of one type share an instance */
    struct error failure;                  /* the first of the present transaction */
    enum stage failed_stage;
    struct storage_meter meters[STORAGE_OPERATION_COUNT];
};

const char *stage_name(enum stage stage);
enum backend_kind profile_backend(const struct profile *profile, enum stage stage);
enum stage storage_operation_stage(enum storage_operation operation);
const char *storage_operation_name(enum storage_operation operation);

/* Whether the two stages commit, and survive, together. */
static inline bool storage_shares(const struct storage *storage, enum stage a, enum stage b)
{
    return storage->types[a] == storage->types[b];
}

/* Pending, unless only the receipt store survives a restart. */
static inline enum stage storage_lasting_stage(const struct settings *settings)
{
    return settings->profile.pending != BACKEND_MEMORY ? STAGE_PENDING : STAGE_RECEIPTS;
}

/* Whether no earlier stage has this stage's backend. */
bool storage_is_first_user(const struct storage *storage, enum stage stage);

static inline bool storage_failed(const struct storage *storage)
{
    return storage->failure.kind != ERROR_NONE;
}

/* Opens the backends that are not yet open. False leaves `failure`. */
MUST_CHECK bool storage_open(struct storage *storage, const struct settings *settings);
void storage_fail_to_open(struct storage *storage, enum stage stage, const struct error *failure);
void storage_close(struct storage *storage);

void storage_begin(struct storage *storage);

/*
 * Commits the receipt store, then pending, then what is in memory, so that a failure in between can
 * only leave a handoff whose work is not yet complete. False leaves `failure`.
 */
MUST_CHECK bool storage_commit(struct storage *storage, bool hands_off);

/* Fails the transaction if a test has armed this failure point. */
void storage_pretend_failure(struct storage *storage, enum stage stage, const char *point);

/* Around a call of a backend. */
int64_t storage_start_measuring(struct storage *storage, enum storage_operation operation);
void storage_measure(struct storage *storage, enum storage_operation operation, int64_t started);

/* Sorts the ids and drops repeats, as reads by key require. */
void message_ids_make_distinct(struct message_ids *ids);

/* Of ids that were made distinct. */
bool message_ids_contain(struct message_ids ids, struct message_id id);
