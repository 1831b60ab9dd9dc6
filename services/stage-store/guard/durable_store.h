/*
 * One durable store, the database file or a PostgreSQL schema, as its own ledger
 * describes it. This process owns an open one, and its struct must not move.
 */
#pragma once

#include "common/tally.h"
#include "guard/marker.h"

struct durable_store {
    enum backend_kind kind;
    struct settings settings;
    struct backend *backend; /* NULL unless it is open */
    struct error failure;    /* why it is not: ERROR_NOT_FOUND if there is no such store */

    bool stamped;
    struct layout stamp; /* under which its records were written */
    bool migrating;      /* some of its records may be in another store too */
    struct outstanding outstanding;
};

/* Opens the store if it exists. The strings of `settings` outlive the store. */
bool durable_store_open(struct durable_store *store, enum backend_kind kind,
                        const struct settings *settings);

/* Creates the store that durable_store_open did not find. Does nothing to one that is open. */
MUST_CHECK bool durable_store_create(struct durable_store *store, struct error *error);
void durable_store_close(struct durable_store *store);

static inline bool durable_store_is_absent(const struct durable_store *store)
{
    return store->backend == NULL && store->failure.kind == ERROR_NOT_FOUND;
}

/* Begins with a probe, on a new connection if the old one lapsed while it was idle. */
void durable_store_begin(const struct durable_store *store);
MUST_CHECK bool durable_store_commit(const struct durable_store *store, struct error *error);

/* The whole ledger, copied into `arena`, in a transaction of its own. */
MUST_CHECK bool durable_store_read_ledger(const struct durable_store *store, struct arena *arena,
                                          struct ledger_entries *entries, struct error *error);

/* Whether the entry is of this kind. If it is, `subject` is the rest of its name. */
bool ledger_entry_is(const struct ledger_entry *entry, const char *kind, struct bytes *subject);

MUST_CHECK bool durable_store_stamp(struct durable_store *store, const struct layout *layout,
                                    struct error *error);
MUST_CHECK bool durable_store_set_migrating(struct durable_store *store, bool migrating,
                                            struct error *error);

/* Gives `layout` the identity of this schema, or a new one if the schema has none yet. */
void durable_store_identify(const struct durable_store *store, struct layout *layout);
