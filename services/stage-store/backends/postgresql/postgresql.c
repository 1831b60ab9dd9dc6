/*
 * The server's transaction begins only when the first write is sent. As nobody else writes, the
 * reads before that need none around them, and a step that only reads has nothing to commit.
 */
#include "backends/postgresql/postgresql.h"

#include "backends/postgresql/session.h"
#include "backends/postgresql/values.h"
#include "backends/postgresql/writes.h"
#include "backends/sql/journal.h"
#include "base/failure_point.h"

/* Bounds our memory, and keeps each exchange well inside its time limit. */
enum {
    MOST_UNSENT_BYTES = 2 * 1024 * 1024
};

struct postgresql {
    struct sql_engine engine;
    struct session session;
    struct writes writes;
    size_t unsent;            /* bytes of writes since all were last exchanged */
    bool writing;             /* BEGIN has been queued */
    struct buffer parameters; /* of a read */
};

static struct postgresql *postgresql_of(struct backend *backend)
{
    return CONTAINER_OF(backend, struct postgresql, engine.backend);
}

static void send_table(struct postgresql *store, enum sql_table table)
{
    if (!writes_touch(&store->writes, table))
        return;
    if (!store->writing) {
        connection_queue(&store->session.connection, "BEGIN", NULL);
        session_queue_owner_check(&store->session, true);
        store->writing = true;
    }
    writes_send(&store->writes, table, &store->session.connection);
}

static void forget_writes(struct postgresql *store)
{
    writes_clear(&store->writes);
    store->unsent = 0;
}

static void send_all(struct postgresql *store)
{
    for (enum sql_table table = 0; table < TABLE_COUNT; table++)
        send_table(store, table);
    forget_writes(store);
}

static bool exchange(struct postgresql *store)
{
    return connection_run(&store->session.connection, &store->engine.backend.failure);
}

static void write_row(struct sql_engine *engine, enum sql_statement statement,
                      const union sql_value *row)
{
    struct postgresql *store = postgresql_of(&engine->backend);
    size_t added;
    while ((added = writes_add(&store->writes, statement, row)) == 0)
        send_table(store, sql_shapes[statement].table);
    store->unsent += added;
    if (store->unsent > MOST_UNSENT_BYTES) {
        send_all(store);
        exchange(store);
    }
}

/* As an array. */
static void append_column(struct buffer *out, const char *types, size_t column,
                          struct sql_rows rows)
{
    struct buffer array = {0};
    size_t width = strlen(types);
    for (size_t row = 0; row < rows.count; row++)
        value_append_element(&array, types[column], &rows.values[row * width + column]);
    buffer_append(out, buffer_bytes(&array));
    buffer_free(&array);
}

static struct binary_parameters encode(struct buffer *out, const struct sql_shape *shape,
                                       struct sql_rows rows)
{
    struct binary_parameters parameters = {.count = (int)shape->parameter_count};
    buffer_clear(out);
    for (int i = 0; i < parameters.count; i++) {
        size_t start = out->size;
        if (shape->kind == SQL_LIST)
            value_append(out, shape->parameters[i], &rows.values[i]);
        else
            append_column(out, shape->parameters, (size_t)i, rows);
        parameters.sizes[i] = (int)(out->size - start);
    }

    /* Only now has the buffer stopped moving. */
    const char *next = (const char *)buffer_bytes(out).data;
    for (int i = 0; i < parameters.count; next += parameters.sizes[i++])
        parameters.values[i] = next;
    return parameters;
}

static struct sql_rows read_rows(struct sql_engine *engine, enum sql_statement statement,
                                 struct sql_rows keys, struct arena *arena)
{
    struct postgresql *store = postgresql_of(&engine->backend);
    struct connection *connection = &store->session.connection;
    const struct sql_shape *shape = &sql_shapes[statement];
    send_table(store, shape->table);
    if (!store->writing)
        session_queue_owner_check(&store->session, false);
    struct binary_parameters parameters = encode(&store->parameters, shape, keys);
    connection_queue_prepared(connection, shape->name, &parameters);

    struct error *failure = &engine->backend.failure;
    PGresult *result = connection_exchange(connection, CONNECTION_PATIENCE, failure);
    struct sql_rows rows;
    if (result == NULL || !values_read(result, shape->results, arena, &rows, failure))
        rows = (struct sql_rows){0};
    PQclear(result);
    return rows;
}

static void begin(struct backend *backend)
{
    struct session *session = &postgresql_of(backend)->session;
    struct error error;
    backend->failure.kind = ERROR_NONE;
    if (session->connection.handle != NULL)
        return;
    journal_forget(&postgresql_of(backend)->engine);
    if (!session_connect(session, &error))
        backend->failure = error;
}

/* The connection is kept if it can be, because the lock goes with it. */
static void rollback(struct backend *backend)
{
    struct postgresql *store = postgresql_of(backend);
    struct connection *connection = &store->session.connection;
    forget_writes(store);
    journal_forget(&store->engine);
    if (store->writing && connection->handle != NULL) {
        struct error error;
        connection_queue(connection, "ROLLBACK", NULL);
        if (!connection_run(connection, &error))
            connection_close(connection);
    }
    store->writing = false;
}

static void commit(struct backend *backend)
{
    struct postgresql *store = postgresql_of(backend);
    journal_finish(&store->engine);
    if (backend->failure.kind == ERROR_NONE) {
        send_all(store);
        if (!store->writing)
            return;
        if (FAILURE_POINT_IS_ARMED("partial-commit") && exchange(store))
            FAILURE_POINT("partial-commit");
        connection_queue(&store->session.connection, "COMMIT", NULL);
        store->writing = !exchange(store);
    }
    if (backend->failure.kind != ERROR_NONE)
        rollback(backend);
}

/* A client cannot see the server's disk. A full one fails the commit, with ERROR_CAPACITY. */
static int64_t room(struct backend *backend)
{
    (void)backend;
    return NO_BOUND;
}

static void close_postgresql(struct backend *backend)
{
    struct postgresql *store = postgresql_of(backend);
    journal_close(&store->engine);
    session_free(&store->session);
    writes_free(&store->writes);
    buffer_free(&store->parameters);
    free(store);
}

static struct backend *open_postgresql(const struct settings *settings, struct error *error)
{
    struct postgresql *store = NEW(struct postgresql);
    store->engine = (struct sql_engine){
        .backend.type = &postgresql_backend, .write = write_row, .read = read_rows};
    session_init(&store->session, settings);
    if (session_connect(&store->session, error))
        return &store->engine.backend;
    close_postgresql(&store->engine.backend);
    return NULL;
}

const struct backend_type postgresql_backend = {
    .name = "postgresql",
    .open = open_postgresql,
    .close = close_postgresql,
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
