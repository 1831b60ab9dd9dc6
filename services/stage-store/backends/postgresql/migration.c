#include "backends/postgresql/migration.h"

#include "backends/postgresql/schema.h"
#include "backends/postgresql/values.h"
#include "base/log.h"

/* IF NOT EXISTS would need the right to create schemas even when this one was made for us. */
static const char create_schema[] =
    "DO $$ BEGIN IF current_schema() IS NULL THEN"
    " EXECUTE 'CREATE SCHEMA ' || current_setting('search_path'); END IF; END $$";

static const char find_missing_indexes[] =
    "SELECT string_agg(name, ', ') FROM unnest(string_to_array($1, ' ')) AS name WHERE NOT EXISTS"
    " (SELECT FROM pg_index JOIN pg_class ON pg_class.oid = indexrelid"
    "  WHERE indexrelid = to_regclass(name) AND indisvalid AND relpersistence = 'p')";

static bool read_version(struct connection *connection, int64_t *version, struct error *error)
{
    return connection_ask(connection, "SELECT count(to_regclass('migrations'))", NULL, version,
                          error) &&
           (*version == 0 ||
            connection_ask(connection, "SELECT max(version) FROM migrations WHERE version > 0",
                           NULL, version, error));
}

static bool apply(struct connection *connection, size_t version, struct error *error)
{
    char *text = string_format("DO $migration$ BEGIN %s INSERT INTO migrations VALUES (%zu);"
                               " END $migration$",
                               postgresql_migrations[version - 1], version);
    connection_queue(connection, "BEGIN", NULL);
    connection_queue(connection, "SET LOCAL statement_timeout = '1h'", NULL);
    connection_queue(connection, create_schema, NULL);
    connection_queue(connection, text, NULL);
    connection_queue(connection, "COMMIT", NULL);
    free(text);

    /* Any but the first may have a backlog to rewrite. */
    PGresult *result = connection_exchange(connection, version == 1 ? 10 * SECOND : HOUR, error);
    bool done = result != NULL;
    PQclear(result);
    return done;
}

bool migration_apply_all(struct connection *connection, bool must_exist, struct error *error)
{
    int64_t found;
    if (!read_version(connection, &found, error))
        return false;
    size_t version = (size_t)found;
    if (version == 0 && must_exist)
        return FAIL(error, ERROR_NOT_FOUND, "the PostgreSQL schema does not exist, or is empty");
    if (version > postgresql_migration_count) {
        return FAIL(error, ERROR_UNSUPPORTED,
                    "the PostgreSQL schema has version %zu, newer than this program's %zu; run a "
                    "newer release",
                    version, postgresql_migration_count);
    }
    if (version > 0 && version < postgresql_migration_count)
        log_info("migrating the PostgreSQL schema from version %zu to %zu", version,
                 postgresql_migration_count);
    while (version < postgresql_migration_count) {
        if (!apply(connection, ++version, error))
            return false;
    }
    return true;
}

_Static_assert((int)SQL_MOST_COLUMNS <= CONNECTION_MOST_PARAMETERS, "every statement fits");

static void queue_prepare(struct connection *connection, const struct sql_shape *shape)
{
    struct arena arena = {0};
    Oid types[SQL_MOST_COLUMNS];
    for (size_t i = 0; i < shape->parameter_count; i++)
        types[i] = value_oid(shape->parameters[i], shape->kind != SQL_LIST);
    connection_queue_prepare(connection, shape->name, postgresql_statement(shape, &arena), types,
                             (int)shape->parameter_count);
    arena_free(&arena);
}

bool migration_validate(struct connection *connection, struct error *error)
{
    for (enum sql_statement statement = 0; statement < SQL_STATEMENT_COUNT; statement++)
        queue_prepare(connection, &sql_shapes[statement]);
    connection_queue(connection, find_missing_indexes, PARAMETERS(postgresql_indexes));
    PGresult *missing = connection_exchange(connection, CONNECTION_PATIENCE, error);
    bool valid =
        missing != NULL &&
        (PQgetisnull(missing, 0, 0) ||
         FAIL(error, ERROR_CORRUPT,
              "in the PostgreSQL schema, these indexes are missing, invalid or unlogged: %s",
              PQgetvalue(missing, 0, 0)));
    PQclear(missing);
    return valid;
}
