#include "backends/file/file.h"

#include "backends/file/correlations.h"
#include "backends/file/database.h"
#include "backends/file/inserts.h"
#include "backends/file/schema.h"
#include "backends/sql/correlation_set.h"
#include "backends/sql/journal.h"
#include "base/failure_point.h"
#include "base/file.h"
#include "config/settings.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/statvfs.h>
#include <unistd.h>

enum {
    PAGE_BYTES = 4096,
    SHORTEST_LOG = 250, /* pages */
    LONGEST_LOG = 5000,
    SHORTEST_JOURNAL = 256 * 1024, /* bytes */
};

struct file {
    struct sql_engine engine;
    int lock;
    int64_t reserve;
    sqlite3 *database;
    sqlite3_stmt *statements[SQL_STATEMENT_COUNT];
    struct inserts inserts[TABLE_COUNT];
    sqlite3_stmt *begin;
    sqlite3_stmt *commit;
    sqlite3_stmt *count_free_pages;
    struct recent_correlations *correlations;
    struct error damage; /* once seen, it fails every transaction */
};

static struct file *file_of(struct backend *backend)
{
    return CONTAINER_OF(backend, struct file, engine.backend);
}

/* Unless `done`, fails the transaction with the connection's error. */
static bool check(struct file *file, bool done)
{
    if (done)
        return true;
    struct error *failure = &file->engine.backend.failure;
    database_failure(file->database, failure);
    if (failure->kind == ERROR_CORRUPT)
        file->damage = *failure;
    return false;
}

/* The journal gets one large row in a transaction, and correlations gather by themselves. */
static bool gathers(const struct sql_shape *shape)
{
    return shape->kind == SQL_INSERT && shape->table != TABLE_JOURNAL &&
           shape->table != TABLE_CORRELATIONS;
}

/* The transaction opens with its first statement, so one that has none costs nothing. */
static bool enter_transaction(struct file *file)
{
    return !sqlite3_get_autocommit(file->database) || check(file, database_run(file->begin));
}

static void write_row(struct sql_engine *engine, enum sql_statement name,
                      const union sql_value *row)
{
    struct file *file = file_of(&engine->backend);
    const struct sql_shape *shape = &sql_shapes[name];
    struct inserts *inserts = &file->inserts[shape->table];
    if (!enter_transaction(file))
        return;
    if (shape->table == TABLE_CORRELATIONS) {
        struct correlation correlation = correlation_of(row);
        check(file, shape->kind == SQL_INSERT
                        ? correlations_add(file->correlations, correlation)
                        : correlations_remove(file->correlations, correlation));
    } else if (gathers(shape)) {
        check(file, inserts_add(inserts, row));
    } else if (check(file, inserts_flush(inserts))) {
        database_bind(file->statements[name], 0, shape->parameters, row);
        check(file, database_run(file->statements[name]));
    }
}

static struct sql_rows find_correlations(struct file *file, struct sql_rows ranges,
                                         struct arena *arena)
{
    struct correlations found = {0};
    for (size_t i = 0; i < ranges.count; i++) {
        if (!check(file,
                   correlations_find(file->correlations, key_range_of(ranges, i), arena, &found)))
            break;
    }
    return correlation_rows((struct sql_rows){0}, found, arena);
}

static void read_row(struct file *file, sqlite3_stmt *statement, const char *types,
                     union sql_value *row, struct arena *arena)
{
    for (int i = 0; types[i] != '\0'; i++) {
        if (types[i] != SQL_ID && types[i] != SQL_BYTES) {
            row[i].integer = sqlite3_column_int64(statement, i);
            continue;
        }
        const void *data = sqlite3_column_blob(statement, i);
        struct bytes bytes =
            bytes_at(data != NULL ? data : "", (size_t)sqlite3_column_bytes(statement, i));
        if (types[i] == SQL_BYTES) {
            row[i].bytes = arena_copy(arena, bytes);
        } else if (!message_id_from_bytes(bytes, &row[i].id)) {
            error_set(&file->damage, ERROR_CORRUPT,
                      "the database file is damaged: a key is not a message id");
            file->engine.backend.failure = file->damage;
        }
    }
}

static struct sql_rows read_rows(struct sql_engine *engine, enum sql_statement name,
                                 struct sql_rows parameters, struct arena *arena)
{
    struct file *file = file_of(&engine->backend);
    const char *types = sql_shapes[name].results;
    size_t width = strlen(types);
    struct sql_rows rows = {0};
    if (!enter_transaction(file) ||
        !check(file, inserts_flush(&file->inserts[sql_shapes[name].table])))
        return rows;
    if (name == SQL_CORRELATION_FIND)
        return find_correlations(file, parameters, arena);
    for (size_t i = 0; i < parameters.count && engine->backend.failure.kind == ERROR_NONE; i++) {
        sqlite3_stmt *statement = file->statements[name];
        const char *given = sql_shapes[name].parameters;
        database_bind(statement, 0, given,
                      &parameters.values[i * sql_shapes[name].parameter_count]);
        int status;
        while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
            rows.values = arena_grow(arena, rows.values, rows.count, width * sizeof(*rows.values));
            read_row(file, statement, types, &rows.values[width * rows.count++], arena);
        }
        check(file, status == SQLITE_DONE);
        sqlite3_reset(statement);
    }
    return rows;
}

static void begin(struct backend *backend)
{
    struct file *file = file_of(backend);
    backend->failure.kind = ERROR_NONE;
    if (file->damage.kind != ERROR_NONE)
        backend->failure = file->damage;
}

/*
 * The connection stays open after a failed sync. Its next commit then overwrites the frames whose
 * fate is unknown, whereas a new connection could find them in the page cache and trust them.
 */
static void rollback(struct backend *backend)
{
    struct file *file = file_of(backend);
    if (!sqlite3_get_autocommit(file->database))
        sqlite3_exec(file->database, "ROLLBACK", NULL, NULL, NULL);
    for (size_t table = 0; table < TABLE_COUNT; table++)
        inserts_discard(&file->inserts[table]);
    correlations_forget(file->correlations);
    journal_forget(&file->engine);
}

static bool flush(struct file *file)
{
    for (size_t table = 0; table < TABLE_COUNT; table++) {
        if (!inserts_flush(&file->inserts[table]))
            return false;
    }
    return correlations_flush(file->correlations);
}

static void commit(struct backend *backend)
{
    struct file *file = file_of(backend);
    journal_finish(&file->engine);
    if (backend->failure.kind == ERROR_NONE && !sqlite3_get_autocommit(file->database) &&
        check(file, flush(file))) {
        if (sqlite3_txn_state(file->database, NULL) == SQLITE_TXN_WRITE)
            FAILURE_POINT("partial-commit");
        check(file, database_run(file->commit));
    }
    if (backend->failure.kind != ERROR_NONE)
        rollback(backend);
}

/*
 * A long log outlasts a few journals, whose pages are the same each time, so a checkpoint copies
 * them once. But what it holds has yet to take its room in the database file, out of the reserve.
 */
static int64_t log_pages(const struct file *file)
{
    return MIN(MAX(file->reserve / 8 / PAGE_BYTES, SHORTEST_LOG), LONGEST_LOG);
}

static int64_t room(struct backend *backend)
{
    struct file *file = file_of(backend);
    struct statvfs disk;
    if (fstatvfs(file->lock, &disk) != 0)
        return NO_BOUND;
    int64_t available = (int64_t)(disk.f_bavail * disk.f_frsize);

    /*
     * The file never shrinks, so after a backlog has drained the room is inside it. That is of use
     * only while the log, which is another file, can grow to its length.
     */
    int64_t pages = 0;
    if (available >= log_pages(file) * PAGE_BYTES && backend->failure.kind == ERROR_NONE &&
        enter_transaction(file) && check(file, sqlite3_step(file->count_free_pages) == SQLITE_ROW))
        pages = sqlite3_column_int64(file->count_free_pages, 0);
    sqlite3_reset(file->count_free_pages);
    return available + pages * PAGE_BYTES - file->reserve;
}

static void close_file(struct backend *backend)
{
    struct file *file = file_of(backend);
    journal_close(&file->engine);
    for (size_t i = 0; i < SQL_STATEMENT_COUNT; i++)
        sqlite3_finalize(file->statements[i]);
    for (size_t table = 0; table < TABLE_COUNT; table++)
        inserts_close(&file->inserts[table]);
    correlations_close(file->correlations);
    sqlite3_finalize(file->begin);
    sqlite3_finalize(file->commit);
    sqlite3_finalize(file->count_free_pages);
    sqlite3_close(file->database);
    if (file->lock >= 0)
        close(file->lock);
    free(file);
}

static bool prepare(struct file *file, enum sql_statement name)
{
    const struct sql_shape *shape = &sql_shapes[name];
    if (!gathers(shape))
        return database_prepare(file->database, file_statements[name], &file->statements[name]);
    return inserts_open(&file->inserts[shape->table], file->database, file_statements[name],
                        shape->parameters);
}

/* Preparing every statement is what validates the schema. */
static bool prepare_all(struct file *file, struct error *error)
{
    bool done = database_prepare(file->database, "BEGIN", &file->begin) &&
                database_prepare(file->database, "COMMIT", &file->commit) &&
                database_prepare(file->database, "PRAGMA freelist_count", &file->count_free_pages);
    for (enum sql_statement name = 0; done && name < SQL_STATEMENT_COUNT; name++)
        done = prepare(file, name);
    if (done && (file->correlations = correlations_open(file->database)) != NULL)
        return true;
    if (sqlite3_errcode(file->database) != SQLITE_ERROR)
        return database_failure(file->database, error);
    return FAIL(error, ERROR_CORRUPT,
                "the database file does not have the schema of its version (%s); restore a backup",
                sqlite3_errmsg(file->database));
}

static bool is_absent(const char *directory)
{
    char *path = string_format("%s/" FILE_DATABASE_NAME, directory);
    bool absent = access(path, F_OK) != 0 && errno == ENOENT;
    free(path);
    return absent;
}

/* A log that a large transaction made longer must shrink, or it would keep part of the reserve. */
static bool bound_log(struct file *file, struct error *error)
{
    sqlite3_wal_autocheckpoint(file->database, (int)log_pages(file));
    char *pragma =
        string_format("PRAGMA journal_size_limit = %" PRId64, log_pages(file) * PAGE_BYTES * 3 / 2);
    bool done = sqlite3_exec(file->database, pragma, NULL, NULL, NULL) == SQLITE_OK;
    free(pragma);
    return done || database_failure(file->database, error);
}

static struct backend *open_file(const struct settings *settings, struct error *error)
{
    if (settings->storage.must_exist && is_absent(settings->storage.path)) {
        error_set(error, ERROR_NOT_FOUND, "the data directory has no database file");
        return NULL;
    }
    struct file *file = NEW(struct file);
    file->engine =
        (struct sql_engine){.backend.type = &file_backend, .write = write_row, .read = read_rows};
    file->reserve = settings->storage.reserve;
    char *lock_path = string_format("%s/" FILE_LOCK_NAME, settings->storage.path);
    char *path = string_format("%s/" FILE_DATABASE_NAME, settings->storage.path);
    file->lock = directory_create(settings->storage.path, error) ? file_lock(lock_path, error) : -1;
    file->database = file->lock >= 0 ? database_open(path, error) : NULL;
    free(lock_path);
    free(path);

    if (file->database != NULL && prepare_all(file, error) && bound_log(file, error)) {
        /* Its rows may take five times their size once they are in their tables. */
        journal_limit_bytes(&file->engine, (size_t)MAX(file->reserve / 32, SHORTEST_JOURNAL));
        return &file->engine.backend;
    }
    close_file(&file->engine.backend);
    return NULL;
}

const struct backend_type file_backend = {
    .name = "file",
    .open = open_file,
    .close = close_file,
    .begin = begin,
    .commit = commit,
    .rollback = rollback,
    .room = room,
    .pending = &sql_pending,
    .router_queue = &sql_router_queue,
    .routed_work = &sql_routed_work,
    .receipts = &sql_receipts,
    .ledger = &sql_ledger,
};
