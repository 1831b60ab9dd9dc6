/* Reads of a journalled table: what the engine finds, together with the rows in the journal. */
#pragma once

#include "backends/sql/journal_rows.h"

enum {
    MOST_ORDER_COLUMNS = 3,
};

/*
 * For a few lanes, a position after which the engine's table has nothing, which spares asking it.
 * Zero it whenever a row enters or moves within a table.
 */
struct lane_ends {
    struct lane_end {
        uint64_t lane; /* a hash; 0 if unused */
        union sql_value position[MOST_ORDER_COLUMNS];
    } slots[64];
};

struct sql_rows merge_lookup(struct sql_engine *engine, const struct journal_rows *live,
                             enum sql_statement statement, struct sql_rows keys,
                             struct arena *arena);
struct sql_rows merge_correlations(struct sql_engine *engine, const struct journal_rows *live,
                                   struct sql_rows ranges, struct arena *arena);
struct sql_rows merge_list(struct sql_engine *engine, const struct journal_rows *live,
                           struct lane_ends *ends, enum sql_statement statement,
                           union sql_value *parameters, struct arena *arena);
