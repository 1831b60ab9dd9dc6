#include "backends/file/database.h"

#include "backends/file/gather.h"
#include "backends/file/schema.h"
#include "base/file.h"
#include "base/log.h"

#include <errno.h>
#include <stdio.h>
#include <unistd.h>

#define DAMAGE_ADVICE "check it with `sendium store verify`, or restore a backup"

/* secure_delete, because a completed message's text must not linger in free pages. */
static const char connection_settings[] = "PRAGMA journal_mode = WAL;"
                                          "PRAGMA synchronous = FULL;"
                                          "PRAGMA secure_delete = ON;"
                                          "PRAGMA temp_store = MEMORY;"
                                          "PRAGMA cache_size = -12000;"
                                          "PRAGMA busy_timeout = 2000;";

bool database_failure(sqlite3 *database, struct error *error)
{
    const char *cause = sqlite3_errmsg(database);
    switch (sqlite3_errcode(database) & 0xFF) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return FAIL(error, ERROR_CORRUPT, "the database file is damaged (%s); " DAMAGE_ADVICE,
                    cause);
    case SQLITE_FULL:
        return FAIL(error, ERROR_CAPACITY, "the disk of the data directory is full");
    case SQLITE_CONSTRAINT:
        return FAIL(error, ERROR_CONFLICT, "the database file refused a write: %s", cause);
    case SQLITE_IOERR:
        return FAIL(
            error, ERROR_UNAVAILABLE, "the disk failed to %s the database file (SQLite error %d)",
            sqlite3_extended_errcode(database) == SQLITE_IOERR_FSYNC ? "sync" : "read or write",
            sqlite3_extended_errcode(database));
    case SQLITE_CANTOPEN:
        return FAIL(error, ERROR_UNAVAILABLE, "the database file failed: %s (%s)", cause,
                    strerror(sqlite3_system_errno(database)));
    default:
        return FAIL(error, ERROR_UNAVAILABLE, "the database file failed: %s", cause);
    }
}

bool database_execute(sqlite3 *database, const char *text, struct error *error)
{
    return sqlite3_exec(database, text, NULL, NULL, NULL) == SQLITE_OK ||
           database_failure(database, error);
}

bool database_ask(sqlite3 *database, const char *text, int64_t *value, struct error *error)
{
    sqlite3_stmt *statement = NULL;
    bool done = sqlite3_prepare_v2(database, text, -1, &statement, NULL) == SQLITE_OK &&
                sqlite3_step(statement) == SQLITE_ROW;
    *value = done ? sqlite3_column_int64(statement, 0) : 0;
    if (!done)
        database_failure(database, error);
    sqlite3_finalize(statement);
    return done;
}

bool database_prepare(sqlite3 *database, const char *text, sqlite3_stmt **statement)
{
    return sqlite3_prepare_v3(database, text, -1, SQLITE_PREPARE_PERSISTENT, statement, NULL) ==
           SQLITE_OK;
}

void database_bind(sqlite3_stmt *statement, size_t skipped, const char *types,
                   const union sql_value *row)
{
    for (size_t i = 0; types[i] != '\0'; i++) {
        int number = (int)(skipped + i + 1);
        struct bytes bytes = types[i] == SQL_ID ? message_id_bytes(&row[i].id) : row[i].bytes;
        if (types[i] != SQL_ID && types[i] != SQL_BYTES)
            sqlite3_bind_int64(statement, number, row[i].integer);
        else
            sqlite3_bind_blob64(statement, number, bytes.size > 0 ? (const void *)bytes.data : "",
                                bytes.size, SQLITE_STATIC);
    }
}

bool database_run(sqlite3_stmt *statement)
{
    sqlite3_step(statement);
    return sqlite3_reset(statement) == SQLITE_OK;
}

static sqlite3 *connect_to(const char *path, struct error *error)
{
    sqlite3 *database = NULL;
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX;
    if (sqlite3_open_v2(path, &database, flags, gather_file_system()) == SQLITE_OK)
        return database;
    database_failure(database, error);
    sqlite3_close(database);
    return NULL;
}

static bool migrate(sqlite3 *database, size_t version, struct error *error)
{
    bool done = true;
    for (; done && version < file_migration_count; version++) {
        char *text = string_format(
            "BEGIN IMMEDIATE; %s PRAGMA application_id = %d; PRAGMA user_version = %zu; COMMIT",
            file_migrations[version], FILE_APPLICATION_ID, version + 1);
        done = database_execute(database, text, error);
        free(text);
    }
    return done;
}

/* Built aside and renamed, so that a file under the real name has always been whole. */
static bool create(const char *path, struct error *error)
{
    char *log = string_format("%s-wal", path);
    bool orphaned = access(log, F_OK) == 0;
    free(log);
    if (orphaned)
        return FAIL(
            error, ERROR_CORRUPT,
            "the database file is missing, but its write-ahead log is there; restore a backup");

    char *draft = string_format("%s.draft", path);
    sqlite3 *database = file_replace(draft, BYTES(""), error) ? connect_to(draft, error) : NULL;
    bool done = database != NULL &&
                database_execute(database, "PRAGMA journal_mode = OFF", error) &&
                migrate(database, 0, error);
    sqlite3_close(database);
    if (done && rename(draft, path) != 0)
        done =
            FAIL(error, ERROR_UNAVAILABLE, "cannot create the database file: %s", strerror(errno));
    free(draft);
    return done && file_sync_parent(path, error);
}

static bool bring_up_to_date(sqlite3 *database, struct error *error)
{
    int64_t application, version;
    if (!database_ask(database, "PRAGMA application_id", &application, error) ||
        !database_ask(database, "PRAGMA user_version", &version, error))
        return false;
    if (application != FILE_APPLICATION_ID || version < 1)
        return FAIL(error, ERROR_CORRUPT,
                    "the database file is damaged, or is not Sendium's; " DAMAGE_ADVICE);
    if ((size_t)version > file_migration_count) {
        return FAIL(error, ERROR_UNSUPPORTED,
                    "the database file has schema version %d, newer than this program's %zu; run a "
                    "newer release",
                    (int)version, file_migration_count);
    }
    if ((size_t)version < file_migration_count)
        log_info("migrating the database file from schema version %d to %zu", (int)version,
                 file_migration_count);
    return database_execute(database, connection_settings, error) &&
           migrate(database, (size_t)version, error);
}

sqlite3 *database_open(const char *path, struct error *error)
{
    /* Counting allocations takes a lock for each. This works only before SQLite's first use. */
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    if (access(path, F_OK) != 0 && errno == ENOENT && !create(path, error))
        return NULL;
    sqlite3 *database = connect_to(path, error);
    if (database != NULL && !bring_up_to_date(database, error)) {
        sqlite3_close(database);
        return NULL;
    }
    return database;
}
