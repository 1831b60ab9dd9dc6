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

#define PENDING_COLUMNS "id, priority, unroutable, due, expires_at, sender, envelope"
#define TRANSFER_COLUMNS \
    "id, slot, destination, pool, state, priority, due, generation, attempts, returns"
#define WORK_COLUMNS TRANSFER_COLUMNS ", slot_count, reports, envelope"
#define STATUS_COLUMNS "id, finished, due, content"
#define OUTBOX_COLUMNS "id, endpoint, due, attempts, content"

#define INSERT(table, columns, arrays) \
    "INSERT INTO " table " (" columns ") SELECT * FROM unnest(" arrays ")"

/* Rows that come from the journal are long committed, so a conflict must not fail their move. */
#define SETTLE(table, columns, arrays) INSERT(table, columns, arrays) " ON CONFLICT DO NOTHING"

/* Joins the arrays, as the rows `given`, to the rows of the table that `match` them. */
#define GIVEN(table, columns, arrays, match)                                         \
    " unnest(" arrays ") AS given (" columns ") WHERE " table ".ctid = (SELECT ctid" \
    " FROM " table " WHERE " match ")"

/* The first rows of each key_range. */
#define RANGES(table, columns, order)                                                             \
    "SELECT found.* FROM unnest($1, $2, $3) AS given (low, high, most), LATERAL (SELECT " columns \
    " FROM " table " WHERE key BETWEEN given.low AND given.high ORDER BY " order                  \
    " LIMIT given.most) AS found"

#define SAME_ID "id = given.id"
#define SAME_WORK "id = given.id AND slot = given.slot"

/* clang-format off */
const char *const postgresql_statements[SQL_STATEMENT_COUNT] = {
    [SQL_PENDING_ADMIT] = SETTLE("pending", PENDING_COLUMNS, "$1, $2, $3, $4, $5, $6, $7"),
    [SQL_PENDING_READ] = "SELECT " PENDING_COLUMNS " FROM pending WHERE id = ANY ($1)",
    [SQL_PENDING_DEFER] =
        "UPDATE pending SET priority = given.priority, unroutable = given.unroutable,"
        " due = given.due FROM"
        GIVEN("pending", "id, priority, unroutable, due", "$1, $2, $3, $4", SAME_ID),
    [SQL_PENDING_COMPLETE] = "DELETE FROM pending WHERE id = ANY ($1)",
    [SQL_PENDING_LIST_SCHEDULED] =
        "SELECT due, id FROM pending WHERE due != 0 AND priority = $1 AND unroutable = $2"
        " AND (due, id) > ($3, $4) ORDER BY due, id LIMIT $5",
    [SQL_PENDING_LIST_EXPIRED] =
        "SELECT expires_at, id FROM pending WHERE expires_at >= 0"
        " AND (expires_at, id) > ($1, $2) AND expires_at <= $3 ORDER BY expires_at, id LIMIT $4",
    [SQL_PENDING_LIST] = "SELECT id FROM pending WHERE id > $1 ORDER BY id LIMIT $2",
    [SQL_QUARANTINE_ADD] = INSERT("quarantine", "id, envelope", "$1, $2")
        " ON CONFLICT (id) DO UPDATE SET envelope = excluded.envelope",

    [SQL_NOTE_WRITE] = INSERT("notes", "key, value, expires_at", "$1, $2, $3")
        " ON CONFLICT (key) DO UPDATE SET value = excluded.value, expires_at = excluded.expires_at",
    [SQL_NOTE_READ] = "SELECT key, value, expires_at FROM notes WHERE key = ANY ($1)",
    [SQL_NOTE_REMOVE] = "DELETE FROM notes WHERE key = ANY ($1)",
    [SQL_NOTE_LIST_EXPIRED] =
        "SELECT key FROM notes WHERE expires_at <= $1 ORDER BY expires_at LIMIT $2",
    [SQL_NOTE_LIST] =
        "SELECT key, value, expires_at FROM notes WHERE key > $1 ORDER BY key LIMIT $2",

    [SQL_SELECTION_ADD] = SETTLE("router_queue", "id, priority", "$1, $2"),
    [SQL_SELECTION_LIST] =
        "SELECT id, priority FROM router_queue WHERE id > $1 ORDER BY id LIMIT $2",
    [SQL_SELECTION_REMOVE] = "DELETE FROM router_queue WHERE id = ANY ($1)",

    [SQL_WORK_RECORD] = SETTLE("routed_work", WORK_COLUMNS,
                               "$1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13"),
    [SQL_WORK_READ] = "SELECT " WORK_COLUMNS " FROM routed_work WHERE id = ANY ($1)",
    [SQL_WORK_LIST] =
        "SELECT " WORK_COLUMNS " FROM routed_work WHERE state != 2 AND destination = $1"
        " AND pool = $2 AND state = $3 AND priority = $4 AND (due, id, slot) > ($5, $6, $7)"
        " ORDER BY due, id, slot LIMIT $8",
    [SQL_WORK_TRANSFER] =
        "UPDATE routed_work SET destination = given.destination, pool = given.pool,"
        " state = given.state, priority = given.priority, due = given.due,"
        " generation = given.generation, attempts = given.attempts, returns = given.returns FROM"
        GIVEN("routed_work", TRANSFER_COLUMNS, "$1, $2, $3, $4, $5, $6, $7, $8, $9, $10",
              SAME_WORK),
    [SQL_WORK_COMPLETE] =
        "DELETE FROM routed_work USING" GIVEN("routed_work", "id, slot", "$1, $2", SAME_WORK),

    [SQL_STATUS_ADD] = SETTLE("statuses", STATUS_COLUMNS, "$1, $2, $3, $4"),
    [SQL_STATUS_UPDATE] =
        "UPDATE statuses SET finished = given.finished, due = given.due, content = given.content"
        " FROM" GIVEN("statuses", STATUS_COLUMNS, "$1, $2, $3, $4", SAME_ID),
    [SQL_STATUS_REMOVE] = "DELETE FROM statuses WHERE id = ANY ($1)",
    [SQL_STATUS_READ] = "SELECT " STATUS_COLUMNS " FROM statuses WHERE id = ANY ($1)",
    [SQL_STATUS_LIST] =
        "SELECT " STATUS_COLUMNS " FROM statuses WHERE due >= 0 AND finished = $1"
        " AND (due, id) > ($2, $3) AND due <= $4 ORDER BY due, id LIMIT $5",

    [SQL_CORRELATION_ADD] = SETTLE("correlations", "key, id", "$1, $2"),
    [SQL_CORRELATION_REMOVE] = "DELETE FROM correlations USING"
        GIVEN("correlations", "key, id", "$1, $2", "key = given.key AND " SAME_ID),
    [SQL_CORRELATION_FIND] = RANGES("correlations", "key, id", "key, id"),

    [SQL_UNMATCHED_ADD] = INSERT("unmatched", "id, key, content", "$1, $2, $3"),
    [SQL_UNMATCHED_REMOVE] = "DELETE FROM unmatched WHERE id = ANY ($1)",
    [SQL_UNMATCHED_FIND] = RANGES("unmatched", "id, key, content", "key"),
    [SQL_UNMATCHED_LIST] =
        "SELECT id, key, content FROM unmatched WHERE id > $1 ORDER BY id LIMIT $2",

    [SQL_OUTBOX_ADD] = SETTLE("outbox", OUTBOX_COLUMNS, "$1, $2, $3, $4, $5"),
    [SQL_OUTBOX_UPDATE] =
        "UPDATE outbox SET endpoint = given.endpoint, due = given.due, attempts = given.attempts,"
        " content = given.content FROM"
        GIVEN("outbox", OUTBOX_COLUMNS, "$1, $2, $3, $4, $5", SAME_ID),
    [SQL_OUTBOX_REMOVE] = "DELETE FROM outbox WHERE id = ANY ($1)",
    [SQL_OUTBOX_READ] = "SELECT " OUTBOX_COLUMNS " FROM outbox WHERE id = ANY ($1)",
    [SQL_OUTBOX_LIST] =
        "SELECT " OUTBOX_COLUMNS " FROM outbox WHERE due >= 0 AND endpoint = $1"
        " AND (due, id) > ($2, $3) ORDER BY due, id LIMIT $4",

    [SQL_JOURNAL_ADD] = INSERT("journal", "number, entry", "$1, $2"),
    [SQL_JOURNAL_REMOVE] = "DELETE FROM journal WHERE number = ANY ($1)",
    [SQL_JOURNAL_LIST] =
        "SELECT number, entry FROM journal WHERE number > $1 ORDER BY number LIMIT $2",

    [SQL_LEDGER_WRITE] = INSERT("ledger", "name, number, data", "$1, $2, $3")
        " ON CONFLICT (name) DO UPDATE SET number = excluded.number, data = excluded.data",
    [SQL_LEDGER_ERASE] = "DELETE FROM ledger WHERE name = ANY ($1)",
    [SQL_LEDGER_LIST] = "SELECT name, number, data FROM ledger ORDER BY name LIMIT $1",
};
/* clang-format on */
