/*
 * Finding what is stored under the keys of a provider's id, at a cost that does not grow with the
 * number of messages that were given that id. See recipient_key.
 *
 * An id usually has a few rows at most, and one read finds them all. Of an id with more, the search
 * finds enough under each wanted key and under the id's first key, and one row beyond that.
 */
#pragma once

#include "receipts/receipts.h"

enum {
    KEY_SEARCH_DEPTH = 64, /* rows of one key, and one more for each time that it is wanted */
};

/* Appends the keys and ids of the rows that it finds in the ranges. */
typedef void key_finder(struct receipts *receipts, struct key_ranges ranges, void *context,
                        struct correlations *found);

/* Only the keys of `wanted` count, and it is reordered. The result is sorted, without repeats. */
struct correlations key_search(struct receipts *receipts, struct correlations wanted,
                               key_finder *find, void *context);

/* The rows of a result that have this key, or any key of the same id. */
struct correlations key_search_with_key(struct correlations sorted, uint64_t key);
struct correlations key_search_with_id(struct correlations sorted, uint64_t key);
