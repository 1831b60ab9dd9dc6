#include "backends/postgresql/writes.h"

#include "backends/postgresql/values.h"
#include "base/collections.h"

/* Two keys with one hash are taken for the same, which at worst sends their table early. */
struct written_key {
    uint64_t hash;
    enum sql_kind last;
    UT_hash_handle hh;
};

/* A buffer that has grown past this is not kept for the next transaction. */
enum {
    LARGEST_KEPT_COLUMN = 256 * 1024
};

_Static_assert(SQL_INSERT < SQL_UPSERT && SQL_UPSERT < SQL_UPDATE && SQL_UPDATE < SQL_DELETE,
               "the kinds are in the order in which they run");

static void clear_columns(struct buffer *columns)
{
    for (size_t i = 0; i < CONNECTION_MOST_PARAMETERS && columns[i].size > 0; i++) {
        if (columns[i].capacity > LARGEST_KEPT_COLUMN)
            buffer_free(&columns[i]);
        buffer_clear(&columns[i]);
    }
}

void writes_clear(struct writes *writes)
{
    for (size_t statement = 0; statement < SQL_STATEMENT_COUNT; statement++)
        clear_columns(writes->columns[statement]);
    for (size_t table = 0; table < TABLE_COUNT; table++)
        HASH_CLEAR(hh, writes->keys[table]);
    arena_reset(&writes->arena);
}

void writes_free(struct writes *writes)
{
    writes_clear(writes);
    for (size_t statement = 0; statement < SQL_STATEMENT_COUNT; statement++) {
        for (size_t i = 0; i < CONNECTION_MOST_PARAMETERS; i++)
            buffer_free(&writes->columns[statement][i]);
    }
    arena_free(&writes->arena);
}

static uint64_t hash_key(const struct sql_shape *shape, const union sql_value *row)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < shape->key.count; i++)
        hash = bytes_hash(sql_value_bytes(shape->parameters[i], &row[i]), hash);
    return hash;
}

size_t writes_add(struct writes *writes, enum sql_statement statement, const union sql_value *row)
{
    const struct sql_shape *shape = &sql_shapes[statement];
    uint64_t hash = hash_key(shape, row);
    struct written_key *key;
    HASH_FIND(hh, writes->keys[shape->table], &hash, sizeof(hash), key);
    if (key == NULL) {
        key = ARENA_NEW(&writes->arena, struct written_key, 1);
        key->hash = hash;
        HASH_ADD(hh, writes->keys[shape->table], hash, sizeof(hash), key);
    } else if (shape->kind <= key->last) {
        return 0;
    }
    key->last = shape->kind;

    size_t added = sizeof(*key);
    for (size_t i = 0; shape->parameters[i] != '\0'; i++) {
        struct buffer *column = &writes->columns[statement][i];
        size_t before = column->size;
        value_append_element(column, shape->parameters[i], &row[i]);
        added += column->size - before;
    }
    return added;
}

static void send_statement(const struct sql_shape *shape, struct buffer *columns,
                           struct connection *connection)
{
    struct binary_parameters parameters = {.count = (int)shape->parameter_count};
    for (int i = 0; i < parameters.count; i++) {
        parameters.values[i] = (const char *)columns[i].data;
        parameters.sizes[i] = (int)columns[i].size;
    }
    connection_queue_prepared(connection, shape->name, &parameters);
    clear_columns(columns);
}

void writes_send(struct writes *writes, enum sql_table table, struct connection *connection)
{
    for (enum sql_kind kind = SQL_INSERT; kind <= SQL_DELETE; kind++) {
        for (size_t statement = 0; statement < SQL_STATEMENT_COUNT; statement++) {
            const struct sql_shape *shape = &sql_shapes[statement];
            struct buffer *columns = writes->columns[statement];
            if (shape->table == table && shape->kind == kind && columns[0].size > 0)
                send_statement(shape, columns, connection);
        }
    }
    HASH_CLEAR(hh, writes->keys[table]);
}
