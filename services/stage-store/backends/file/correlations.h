/*
 * Correlations, whose keys are random. Put straight into a large index, each would dirty a page of
 * its own in its commit, and another when its receipt comes.
 *
 * So a new one is appended to the table recent_correlations, which a set in memory mirrors,
 * and most are removed again before they go any further. When too many have stayed, they are moved
 * into the table correlations in the order of their keys, a few with each that is added.
 *
 * These run inside the caller's transaction. After false, the database has the error.
 */
#pragma once

#include "backends/receipts.h"

#include <sqlite3.h>

enum {
    CORRELATIONS_MOST_RECENT = 128 * 1024,
};

struct recent_correlations;

/* NULL if its statements cannot be prepared. */
MUST_CHECK struct recent_correlations *correlations_open(sqlite3 *database);
void correlations_close(struct recent_correlations *recent);

MUST_CHECK bool correlations_add(struct recent_correlations *recent,
                                 struct correlation correlation);
MUST_CHECK bool correlations_remove(struct recent_correlations *recent,
                                    struct correlation correlation);
MUST_CHECK bool correlations_find(struct recent_correlations *recent, struct key_range range,
                                  struct arena *arena, struct correlations *found);

/* Before the commit. */
MUST_CHECK bool correlations_flush(struct recent_correlations *recent);

/* The transaction was rolled back, so the mirror must be read again. */
void correlations_forget(struct recent_correlations *recent);
