/* The SQLite connection: creating, recognising and migrating its file, statements and errors. */
#pragma once

#include "backends/sql/sql.h"

#include <sqlite3.h>
#include <stdint.h>

/*
 * Opens the database for its owner, who holds the lock. It is created only if there is no such
 * file: one that is empty, foreign or damaged is ERROR_CORRUPT, and is left as it is.
 */
MUST_CHECK sqlite3 *database_open(const char *path, struct error *error);

/* Fills `error` from the connection's last failure, and returns false. */
bool database_failure(sqlite3 *database, struct error *error);

MUST_CHECK bool database_execute(sqlite3 *database, const char *text, struct error *error);

/* Runs a statement whose result is one integer. */
MUST_CHECK bool database_ask(sqlite3 *database, const char *text, int64_t *value,
                             struct error *error);

/* After false from these two, the connection has the error. */
MUST_CHECK bool database_prepare(sqlite3 *database, const char *text, sqlite3_stmt **statement);
MUST_CHECK bool database_run(sqlite3_stmt *statement);

/* Binds the parameters that follow the first `skipped`. `row` must last until the reset. */
void database_bind(sqlite3_stmt *statement, size_t skipped, const char *types,
                   const union sql_value *row);
