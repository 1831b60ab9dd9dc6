/* The memory backend's state, shared by the files that implement its interfaces. */
#pragma once

#include "backends/ledger.h"
#include "backends/memory/table.h"
#include "backends/pending.h"
#include "backends/receipts.h"
#include "backends/routed_work.h"
#include "backends/router_queue.h"
#include "base/buffer.h"

enum table_name {
    TABLE_MESSAGES,
    TABLE_NOTES,
    TABLE_SELECTIONS,
    TABLE_WORK,
    TABLE_STATUSES,
    TABLE_CORRELATIONS,
    TABLE_UNMATCHED,
    TABLE_OUTBOX,
    TABLE_LEDGER,
    TABLE_COUNT,
};

struct memory_store {
    struct backend backend;
    size_t limit; /* in bytes, at which admission stops */
    struct undo_log undo_log;
    struct buffer scratch;
    struct table tables[TABLE_COUNT];
};

static inline struct memory_store *store_of(struct backend *backend)
{
    return CONTAINER_OF(backend, struct memory_store, backend);
}

static inline struct table *table_of(struct backend *backend, enum table_name name)
{
    return &store_of(backend)->tables[name];
}

/* Each declares the indexes of its tables. */
void memory_pending_init(struct backend *backend);
void memory_routed_work_init(struct backend *backend);
void memory_receipts_init(struct backend *backend);

extern const struct pending_interface memory_pending;
extern const struct router_queue_interface memory_router_queue;
extern const struct routed_work_interface memory_routed_work;
extern const struct receipts_interface memory_receipts;
extern const struct ledger_interface memory_ledger;
