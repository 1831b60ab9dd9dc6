/* The postgresql backend's tables and statements. Names are found through the search path. */
#pragma once

#include "backends/sql/sql.h"

/* Migration n, counted from 1, is PL/pgSQL that makes version n. A released one never changes. */
extern const char *const postgresql_migrations[];
extern const size_t postgresql_migration_count;

/* The indexes of the newest version, with spaces between them. */
extern const char postgresql_indexes[];

/* The parameters of a list are single values. Those of any other statement are arrays. */
const char *postgresql_statement(const struct sql_shape *shape, struct arena *arena);
