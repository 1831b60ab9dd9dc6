/* The file backend's tables and statements. */
#pragma once

#include "backends/sql/sql.h"

enum {
    FILE_APPLICATION_ID = 0x536E646D, /* "Sndm", in the database's header */
};

/* Migration n, counted from 1, takes a database to user_version n. A released one never changes. */
extern const char *const file_migrations[];
extern const size_t file_migration_count;

/* By enum sql_statement. A look-up takes one key, or one range, at a time. */
extern const char *const *const file_statements;
