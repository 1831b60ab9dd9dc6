/*
 * A queue's statistics are always stale: a plan is made for an empty table, and then runs on a
 * million rows. So each statement is left one way to run, whatever the planner believes:
 *
 * - The session forbids sequential scans, bitmap scans and sorts.
 * - An index that ends in the id is partial, and only the list that it serves repeats its
 *   condition. Otherwise a lookup by id could take it for the primary key, and read all of it.
 * - A write that joins its arrays to a table finds each row's ctid in a subquery. A plain join
 *   could be turned round, to walk the table.
 */
#include "backends/postgresql/schema.h"

#include "backends/postgresql/connection.h"
#include "backends/sql/text.h"

/*
 * Every row soon dies, so vacuum comes early and runs unthrottled. It does not truncate, which
 * would lock the table to free pages that are about to be needed again.
 */
#define QUEUE_OPTIONS                                                                   \
    " WITH (autovacuum_vacuum_threshold = 2000, autovacuum_vacuum_scale_factor = 0.02," \
    " autovacuum_vacuum_cost_delay = 0, vacuum_truncate = false);"

const char *const postgresql_migrations[] = {
    "CREATE TABLE migrations (version integer PRIMARY KEY,"
    " applied_at timestamptz NOT NULL DEFAULT now());"

    "CREATE TABLE owner (epoch bigint NOT NULL);"
    "INSERT INTO owner VALUES (0);"
    /* A writer locks the row, so a successor's claim waits for it. A reader would log the lock. */
    "CREATE FUNCTION require_owner(expected bigint, writing boolean) RETURNS void"
    " LANGUAGE plpgsql AS $$ BEGIN"
    "  IF writing THEN PERFORM FROM owner WHERE epoch = expected FOR SHARE;"
    "  ELSE PERFORM FROM owner WHERE epoch = expected; END IF;"
    "  IF NOT FOUND THEN RAISE 'another process has taken over the PostgreSQL schema'"
    "   USING ERRCODE = '" SQLSTATE_NOT_OWNER "'; END IF;"
    " END $$;"

    "CREATE TABLE pending (id uuid PRIMARY KEY, priority bigint NOT NULL, due bigint NOT NULL,"
    " expires_at bigint NOT NULL, unroutable boolean NOT NULL, sender bytea NOT NULL,"
    " envelope bytea NOT NULL)" QUEUE_OPTIONS
    "CREATE INDEX pending_schedule ON pending (priority, unroutable, due, id) WHERE due != 0;"
    "CREATE INDEX pending_expiry ON pending (expires_at, id) WHERE expires_at >= 0;"

    "CREATE TABLE quarantine (id uuid PRIMARY KEY, envelope bytea NOT NULL);"

    "CREATE TABLE notes (key bytea PRIMARY KEY, value bytea NOT NULL,"
    " expires_at bigint NOT NULL)" QUEUE_OPTIONS "CREATE INDEX notes_expiry ON notes (expires_at);"

    "CREATE TABLE router_queue (id uuid PRIMARY KEY, priority bigint NOT NULL)" QUEUE_OPTIONS

    "CREATE TABLE routed_work (id uuid, slot bigint, destination bytea NOT NULL,"
    " pool bytea NOT NULL, state bigint NOT NULL, priority bigint NOT NULL, due bigint NOT NULL,"
    " generation bigint NOT NULL, attempts bigint NOT NULL, returns bigint NOT NULL,"
    " slot_count bigint NOT NULL, reports boolean NOT NULL, envelope bytea NOT NULL,"
    " PRIMARY KEY (id, slot))" QUEUE_OPTIONS "CREATE INDEX routed_work_lanes ON routed_work"
    " (destination, pool, state, priority, due, id, slot) WHERE state != 2;"

    "CREATE TABLE statuses (id uuid PRIMARY KEY, due bigint NOT NULL, finished boolean NOT NULL,"
    " content bytea NOT NULL)" QUEUE_OPTIONS
    "CREATE INDEX statuses_due ON statuses (finished, due, id) WHERE due >= 0;"

    "CREATE TABLE correlations (key bigint, id uuid, PRIMARY KEY (key, id))" QUEUE_OPTIONS

    "CREATE TABLE unmatched (id uuid PRIMARY KEY, key bigint NOT NULL,"
    " content bytea NOT NULL)" QUEUE_OPTIONS "CREATE INDEX unmatched_keys ON unmatched (key);"

    "CREATE TABLE outbox (id uuid PRIMARY KEY, endpoint bytea NOT NULL, due bigint NOT NULL,"
    " attempts bigint NOT NULL, content bytea NOT NULL)" QUEUE_OPTIONS
    "CREATE INDEX outbox_lanes ON outbox (endpoint, due, id) WHERE due >= 0;"

    /* Half of each page stays free, so that updating a count touches no index. */
    "CREATE TABLE ledger (name bytea PRIMARY KEY, number bigint NOT NULL, data bytea NOT NULL)"
    " WITH (fillfactor = 50, vacuum_truncate = false);",

    /* See sql/journal.h. An entry is gone within a second, so compressing it would be a waste. */
    "CREATE TABLE journal (number bigint PRIMARY KEY, entry bytea NOT NULL)" QUEUE_OPTIONS
    "ALTER TABLE journal ALTER entry SET STORAGE EXTERNAL, SET (toast.vacuum_truncate = false,"
    " toast.autovacuum_vacuum_cost_delay = 0);",

    /* A table that a publication includes can be updated only if its rows can be named. */
    "ALTER TABLE owner REPLICA IDENTITY FULL;",
};

const size_t postgresql_migration_count = COUNT_OF(postgresql_migrations);

const char postgresql_indexes[] =
    "pending_pkey pending_schedule pending_expiry quarantine_pkey notes_pkey notes_expiry "
    "router_queue_pkey routed_work_pkey routed_work_lanes statuses_pkey statuses_due "
    "correlations_pkey unmatched_pkey unmatched_keys outbox_pkey outbox_lanes ledger_pkey "
    "journal_pkey";

/* Joins the arrays, as the rows `given`, to the rows of the table that have their keys. */
static const char *word_join(const struct sql_text *text)
{
    const struct sql_shape *shape = text->shape;
    const char *table = sql_layouts[shape->table].name;
    return arena_format(text->arena,
                        "unnest(%s) AS given (%s) WHERE %s.ctid = (SELECT ctid FROM %s WHERE %s)",
                        sql_each(text, shape->written, "?", ", "), sql_names(text, shape->written),
                        table, table, sql_each(text, shape->key, "@ = given.@", " AND "));
}

/* Rows that come from the journal are long committed, so a conflict must not fail their move. */
static const char *word_insert(const struct sql_text *text)
{
    const struct sql_shape *shape = text->shape;
    const struct sql_layout *table = &sql_layouts[shape->table];
    const char *conflict = table->journalled ? " ON CONFLICT DO NOTHING" : "";
    if (shape->kind == SQL_UPSERT)
        conflict = arena_format(text->arena, " ON CONFLICT (%s) DO UPDATE SET %s",
                                sql_names(text, shape->key),
                                sql_each(text, sql_changed(shape), "@ = excluded.@", ", "));
    return arena_format(text->arena, "INSERT INTO %s (%s) SELECT * FROM unnest(%s)%s", table->name,
                        sql_names(text, shape->written), sql_each(text, shape->written, "?", ", "),
                        conflict);
}

static const char *word_write(const struct sql_text *text)
{
    const struct sql_shape *shape = text->shape;
    const char *table = sql_layouts[shape->table].name;
    if (shape->kind == SQL_UPDATE)
        return arena_format(text->arena, "UPDATE %s SET %s FROM %s", table,
                            sql_each(text, sql_changed(shape), "@ = given.@", ", "),
                            word_join(text));
    if (shape->kind != SQL_DELETE)
        return word_insert(text);
    if (shape->key.count > 1)
        return arena_format(text->arena, "DELETE FROM %s USING %s", table, word_join(text));
    return arena_format(text->arena, "DELETE FROM %s WHERE %s = ANY ($1)", table,
                        sql_names(text, shape->key));
}

static const char *word_read(const struct sql_text *text)
{
    const struct sql_shape *shape = text->shape;
    const char *table = sql_layouts[shape->table].name, *leading = sql_leading_name(text);
    if (shape->kind == SQL_LIST) {
        /* An index that ends in the id, and would otherwise hold every row, has this condition. */
        bool partial = shape->index != NULL && shape->order.count > 1 && !shape->unlisted.column;
        return sql_list(text, table,
                        partial ? arena_format(text->arena, "%s >= 0", leading) : NULL);
    }
    const char *select = arena_format(text->arena, "SELECT %s FROM %s WHERE %s",
                                      sql_names(text, shape->selected), table, leading);
    if (!shape->ranged)
        return arena_format(text->arena, "%s = ANY ($1)", select);
    return arena_format(text->arena,
                        "SELECT found.* FROM unnest($1, $2, $3) AS given (low, high, most), LATERAL"
                        " (%s BETWEEN given.low AND given.high ORDER BY %s LIMIT given.most)"
                        " AS found",
                        select, sql_names(text, shape->order));
}

const char *postgresql_statement(const struct sql_shape *shape, struct arena *arena)
{
    struct sql_text text = {shape, arena, '$'};
    return shape->kind <= SQL_DELETE ? word_write(&text) : word_read(&text);
}
