/*
 * A backend stores; it decides nothing. Each offers the four stage interfaces and a ledger, and a
 * profile uses one instance of a backend for all the stages that name it.
 *
 * Every operation happens between begin and commit (or rollback), and sees the earlier writes of
 * its transaction. Two habits let a backend make one set-based round trip of a whole batch:
 *
 * - Writes are blind. They return nothing, so they may be queued until a read or the commit. A
 *   backend copies what it keeps. Updating or removing what is absent does nothing; adding what is
 *   present is the caller's bug.
 * - Failures are sticky. The first one is left in `failure`; later operations do nothing, reads
 *   find nothing, and the commit fails.
 *
 * A read appends to its result in the given arena. The bytes that it points at live until the
 * transaction ends. Reads by key return what exists, in any order; the keys are distinct.
 *
 * One thread at a time uses a backend, and it may block.
 */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "message/id.h"

struct settings;

#define NO_BOUND (INT64_MAX / 2)

/* Embedded in each backend's own state. */
struct backend {
    const struct backend_type *type;
    struct error failure; /* of the present transaction; ERROR_NONE while all is well */
};

/*
 * A place in an ordered list: by `due`, then id, then slot. Lists return what comes after a given
 * position, and the zeroed one precedes everything, as every stored `due` is positive.
 */
struct position {
    int64_t due;
    struct message_id id;
    uint32_t slot;
};

struct message_ids {
    struct message_id *items;
    size_t count;
};

struct backend_type {
    const char *name;

    /*
     * Takes ownership of the store, creating or migrating it as needed. ERROR_OWNERSHIP if another
     * process has it. After ERROR_UNAVAILABLE or ERROR_CAPACITY it is worth trying again.
     */
    struct backend *(*open)(const struct settings *settings, struct error *error);
    void (*close)(struct backend *backend);

    /* Clears `failure`, and reconnects if it must. A transaction that does nothing costs nothing.
     */
    void (*begin)(struct backend *backend);

    /*
     * Returns once the writes would survive a power cut, if the backend is durable. If it leaves a
     * failure, the transaction is over and has happened either wholly or not at all.
     */
    void (*commit)(struct backend *backend);
    void (*rollback)(struct backend *backend);

    /* How many more bytes may be admitted: negative past its bound, and NO_BOUND without one. */
    int64_t (*room)(struct backend *backend);

    const struct pending_interface *pending;
    const struct router_queue_interface *router_queue;
    const struct routed_work_interface *routed_work;
    const struct receipts_interface *receipts;
    const struct ledger_interface *ledger;
};

/* The backend of that name, or NULL. */
const struct backend_type *backend_type_find(const char *name);
