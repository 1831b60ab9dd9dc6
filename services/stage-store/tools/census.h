/*
 * A census reads every record of a store, checks its checksum, and works out what the ledger's
 * counts should be.
 */
#pragma once

#include "base/collections.h"
#include "guard/durable_store.h"

enum {
    MOST_LISTED_FAULTS = 100,
};

struct census_count {
    struct bytes name; /* of its ledger entry */
    int64_t found;
    int64_t recorded;
    UT_hash_handle hh;
};

/* A zeroed one is empty. */
struct census {
    struct arena arena;
    struct census_count *counts;
    int64_t messages;
    int64_t destinations;
    int64_t statuses;
    int64_t unmatched;
    int64_t outbox;
    int64_t fault_count;
    ARRAY(const char *) faults; /* the first few, as sentences */
};

/* Damaged records and wrong counts are faults; an error means that the store could not be read. */
MUST_CHECK bool census_take(struct census *census, const struct durable_store *store,
                            struct error *error);
void census_add_fault(struct census *census, const char *sentence);
void census_free(struct census *census);

/* Takes a census, and makes the ledger agree with it. */
MUST_CHECK bool census_correct_ledger(const struct durable_store *store, struct error *error);
