/*
 * The rows that wait for one INSERT. SQLite takes half as long over a row that comes with others in
 * one statement, as its cursors stay at the end of each tree.
 *
 * The caller flushes before any other statement on the same table, and before the commit. After
 * false, the database has the error.
 */
#pragma once

#include "backends/sql/sql.h"

#include <sqlite3.h>

struct inserts {
    sqlite3_stmt *one;
    sqlite3_stmt *many;
    const char *types;
    size_t width;
    struct sql_rows waiting;
    struct arena arena; /* for their bytes */
};

/* `text` ends with one row of VALUES, whose parameters are in the order of `types`. */
MUST_CHECK bool inserts_open(struct inserts *inserts, sqlite3 *database, const char *text,
                             const char *types);
void inserts_close(struct inserts *inserts);

MUST_CHECK bool inserts_add(struct inserts *inserts, const union sql_value *row);

/* These two do nothing to a zeroed struct. */
MUST_CHECK bool inserts_flush(struct inserts *inserts);
void inserts_discard(struct inserts *inserts);
