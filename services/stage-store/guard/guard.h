/*
 * The guard against stranding work. Before a stage-store uses its storage, the guard compares the
 * configured layout with the marker's and with the one in each store's ledger. A change is allowed
 * only while nothing is outstanding, and a store that the marker knows is never created anew.
 *
 * The caller holds the lock on the data directory.
 */
#pragma once

#include "guard/durable_store.h"

enum guarded_store {
    GUARDED_SCHEMA, /* the configured schema */
    GUARDED_FILE,
    GUARDED_FORMER_SCHEMA, /* the marker's schema, if it is another one in the configured database
                            */
    GUARDED_COUNT,
};

struct guard {
    const struct settings *settings;
    struct layout wanted;
    struct marker marker;
    struct durable_store stores[GUARDED_COUNT];
    bool passed;
};

/* What stands in the way of the configured layout. */
struct obstacles {
    bool migrating;
    const char *vanished;       /* "file" or "schema", if it is wanted and known but not there */
    const struct layout *from;  /* under which work is outstanding; NULL if none is stranded */
    bool blocks[GUARDED_COUNT]; /* the open stores that hold it */
    struct outstanding counted; /* by their ledgers, or else by the marker */
    bool out_of_reach;          /* some of it is in a store that is not open */
    bool uncounted;             /* and that store's last owner crashed */
};

/* Reads the marker and opens every store that may matter. `settings` outlive the guard. */
MUST_CHECK bool guard_survey(struct guard *guard, const struct settings *settings,
                             struct error *error);
struct obstacles guard_find_obstacles(const struct guard *guard);

/* False if a configured store exists, or may exist, but is not open. */
MUST_CHECK bool guard_check_reach(const struct guard *guard, enum stage *stage,
                                  struct error *error);

/* Creates the configured stores if need be, and records the layout in them and in the marker. */
MUST_CHECK bool guard_adopt(struct guard *guard, struct error *error);
void guard_close(struct guard *guard);

/*
 * The coordinator's gate: all of the above, after which the storage owns the open backends. A
 * refusal is ERROR_INVALID, and a store that has vanished ERROR_CORRUPT.
 */
MUST_CHECK bool guard_open_storage(void *context, const struct settings *settings,
                                   struct storage *storage);

/* Leaves the exact counts in the marker. Call it when nothing more will be committed. */
void guard_record_stop(struct guard *guard, struct outstanding outstanding);
