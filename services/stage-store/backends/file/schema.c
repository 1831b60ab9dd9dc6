#include "backends/file/schema.h"

#include "backends/sql/text.h"

/*
 * Every table is clustered by its key, and all keys but the correlations' rise with time, so a
 * commit touches a few pages at the end of each tree.
 */
const char *const file_migrations[] = {
    "CREATE TABLE pending (id BLOB PRIMARY KEY, priority INTEGER NOT NULL,"
    " unroutable INTEGER NOT NULL, due INTEGER NOT NULL, expires_at INTEGER NOT NULL,"
    " sender BLOB NOT NULL, envelope BLOB NOT NULL) WITHOUT ROWID;"
    "CREATE INDEX pending_schedule ON pending (priority, unroutable, due) WHERE due != 0;"
    "CREATE INDEX pending_expiry ON pending (expires_at);"

    "CREATE TABLE quarantine (id BLOB PRIMARY KEY, envelope BLOB NOT NULL) WITHOUT ROWID;"

    "CREATE TABLE notes (key BLOB PRIMARY KEY, value BLOB NOT NULL,"
    " expires_at INTEGER NOT NULL) WITHOUT ROWID;"
    "CREATE INDEX notes_expiry ON notes (expires_at);"

    "CREATE TABLE router_queue (id BLOB PRIMARY KEY, priority INTEGER NOT NULL) WITHOUT ROWID;"

    "CREATE TABLE routed_work (id BLOB, slot INTEGER, destination BLOB NOT NULL,"
    " pool BLOB NOT NULL, state INTEGER NOT NULL, priority INTEGER NOT NULL,"
    " due INTEGER NOT NULL, generation INTEGER NOT NULL, attempts INTEGER NOT NULL,"
    " returns INTEGER NOT NULL, slot_count INTEGER NOT NULL, reports INTEGER NOT NULL,"
    " envelope BLOB NOT NULL, PRIMARY KEY (id, slot)) WITHOUT ROWID;"
    "CREATE INDEX routed_work_lanes ON routed_work (destination, pool, state, priority, due)"
    " WHERE state != 2;"

    "CREATE TABLE statuses (id BLOB PRIMARY KEY, finished INTEGER NOT NULL,"
    " due INTEGER NOT NULL, content BLOB NOT NULL) WITHOUT ROWID;"
    "CREATE INDEX statuses_due ON statuses (finished, due);"

    "CREATE TABLE correlations (key INTEGER, id BLOB, PRIMARY KEY (key, id)) WITHOUT ROWID;"

    "CREATE TABLE unmatched (id BLOB PRIMARY KEY, key INTEGER NOT NULL,"
    " content BLOB NOT NULL) WITHOUT ROWID;"
    "CREATE INDEX unmatched_keys ON unmatched (key);"

    "CREATE TABLE outbox (id BLOB PRIMARY KEY, endpoint BLOB NOT NULL, due INTEGER NOT NULL,"
    " attempts INTEGER NOT NULL, content BLOB NOT NULL) WITHOUT ROWID;"
    "CREATE INDEX outbox_lanes ON outbox (endpoint, due);"

    "CREATE TABLE ledger (name BLOB PRIMARY KEY, number INTEGER NOT NULL,"
    " data BLOB NOT NULL) WITHOUT ROWID;",

    /* See correlations.h. */
    ("CREATE TABLE recent_correlations (sequence INTEGER PRIMARY KEY, key INTEGER NOT NULL,"
     " id BLOB NOT NULL);"),

    /* See sql/journal.h. */
    "CREATE TABLE journal (number INTEGER PRIMARY KEY, entry BLOB NOT NULL);",
};

const size_t file_migration_count = COUNT_OF(file_migrations);

/*
 * OR FAIL spares SQLite the log with which it could undo one statement: any failure rolls the whole
 * transaction back. Rows that come from the journal are long committed, so a conflict must not fail
 * their move.
 */
static const char *word_write(const struct sql_text *text)
{
    const struct sql_shape *shape = text->shape;
    const struct sql_layout *table = &sql_layouts[shape->table];
    const char *same_key = sql_each(text, shape->key, "@ = ?", " AND ");
    if (shape->kind == SQL_DELETE)
        return arena_format(text->arena, "DELETE FROM %s WHERE %s", table->name, same_key);
    if (shape->kind == SQL_UPDATE)
        return arena_format(text->arena, "UPDATE OR FAIL %s SET %s WHERE %s", table->name,
                            sql_each(text, sql_changed(shape), "@ = ?", ", "), same_key);
    const char *conflict = table->journalled ? "IGNORE" : "FAIL";
    return arena_format(text->arena, "INSERT OR %s INTO %s (%s) VALUES (%s)",
                        shape->kind == SQL_UPSERT ? "REPLACE" : conflict, table->name,
                        sql_names(text, shape->written), sql_each(text, shape->written, "?", ", "));
}

/* INDEXED BY makes a statement fail to prepare if its index is missing. */
static const char *word_read(const struct sql_text *text)
{
    const struct sql_shape *shape = text->shape;
    const char *from = sql_layouts[shape->table].name;
    if (shape->index != NULL)
        from = arena_format(text->arena, "%s INDEXED BY %s", from, shape->index);
    if (shape->kind == SQL_LIST)
        return sql_list(text, from, NULL);
    const char *match = "= ?1";
    if (shape->ranged)
        match = arena_format(text->arena, "BETWEEN ?1 AND ?2 ORDER BY %s LIMIT ?3",
                             sql_names(text, shape->order));
    return arena_format(text->arena, "SELECT %s FROM %s WHERE %s %s",
                        sql_names(text, shape->selected), from, sql_leading_name(text), match);
}

static const char *statements[SQL_STATEMENT_COUNT];
const char *const *const file_statements = statements;

/* It runs before main. The statements never change afterwards. */
__attribute__((constructor)) static void word_statements(void)
{
    struct arena arena = {0};
    for (enum sql_statement name = 0; name < SQL_STATEMENT_COUNT; name++) {
        struct sql_text text = {&sql_shapes[name], &arena, '?'};
        statements[name] =
            string_copy(text.shape->kind <= SQL_DELETE ? word_write(&text) : word_read(&text));
    }
    arena_free(&arena);
}
