#include "backends/file/schema.h"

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

#define WORK_COLUMNS                                                                    \
    "id, slot, destination, pool, state, priority, due, generation, attempts, returns," \
    " slot_count, reports, envelope"

/*
 * INDEXED BY makes a statement fail to prepare if its index is missing. OR FAIL spares SQLite the
 * journal with which it could undo one statement: any failure rolls the whole transaction back.
 * Rows that come from the journal are long committed, so a conflict must not fail their move.
 */
const char *const file_statements[SQL_STATEMENT_COUNT] = {
    [SQL_PENDING_ADMIT] = "INSERT OR IGNORE INTO pending VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)",
    [SQL_PENDING_READ] = "SELECT id, priority, unroutable, due, expires_at, sender, envelope"
                         " FROM pending WHERE id = ?1",
    [SQL_PENDING_DEFER] =
        "UPDATE OR FAIL pending SET priority = ?2, unroutable = ?3, due = ?4 WHERE id = ?1",
    [SQL_PENDING_COMPLETE] = "DELETE FROM pending WHERE id = ?1",
    [SQL_PENDING_LIST_SCHEDULED] = "SELECT due, id FROM pending INDEXED BY pending_schedule"
                                   " WHERE due != 0 AND priority = ?1 AND unroutable = ?2"
                                   " AND (due, id) > (?3, ?4) ORDER BY due, id LIMIT ?5",
    [SQL_PENDING_LIST_EXPIRED] = "SELECT expires_at, id FROM pending INDEXED BY pending_expiry"
                                 " WHERE (expires_at, id) > (?1, ?2) AND expires_at <= ?3"
                                 " ORDER BY expires_at, id LIMIT ?4",
    [SQL_PENDING_LIST] = "SELECT id FROM pending WHERE id > ?1 ORDER BY id LIMIT ?2",
    [SQL_QUARANTINE_ADD] = "INSERT OR REPLACE INTO quarantine VALUES (?1, ?2)",

    [SQL_NOTE_WRITE] = "INSERT OR REPLACE INTO notes VALUES (?1, ?2, ?3)",
    [SQL_NOTE_READ] = "SELECT key, value, expires_at FROM notes WHERE key = ?1",
    [SQL_NOTE_REMOVE] = "DELETE FROM notes WHERE key = ?1",
    [SQL_NOTE_LIST_EXPIRED] = "SELECT key FROM notes INDEXED BY notes_expiry"
                              " WHERE expires_at <= ?1 ORDER BY expires_at LIMIT ?2",
    [SQL_NOTE_LIST] =
        "SELECT key, value, expires_at FROM notes WHERE key > ?1 ORDER BY key LIMIT ?2",

    [SQL_SELECTION_ADD] = "INSERT OR IGNORE INTO router_queue VALUES (?1, ?2)",
    [SQL_SELECTION_LIST] =
        "SELECT id, priority FROM router_queue WHERE id > ?1 ORDER BY id LIMIT ?2",
    [SQL_SELECTION_REMOVE] = "DELETE FROM router_queue WHERE id = ?1",

    [SQL_WORK_RECORD] = "INSERT OR IGNORE INTO routed_work"
                        " VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13)",
    [SQL_WORK_READ] = "SELECT " WORK_COLUMNS " FROM routed_work WHERE id = ?1",
    [SQL_WORK_LIST] = "SELECT " WORK_COLUMNS " FROM routed_work INDEXED BY routed_work_lanes"
                      " WHERE state != 2 AND destination = ?1 AND pool = ?2 AND state = ?3"
                      " AND priority = ?4 AND (due, id, slot) > (?5, ?6, ?7)"
                      " ORDER BY due, id, slot LIMIT ?8",
    [SQL_WORK_TRANSFER] = "UPDATE OR FAIL routed_work SET destination = ?3, pool = ?4, state = ?5,"
                          " priority = ?6, due = ?7, generation = ?8, attempts = ?9, returns = ?10"
                          " WHERE id = ?1 AND slot = ?2",
    [SQL_WORK_COMPLETE] = "DELETE FROM routed_work WHERE id = ?1 AND slot = ?2",

    [SQL_STATUS_ADD] = "INSERT OR IGNORE INTO statuses VALUES (?1, ?2, ?3, ?4)",
    [SQL_STATUS_UPDATE] =
        "UPDATE OR FAIL statuses SET finished = ?2, due = ?3, content = ?4 WHERE id = ?1",
    [SQL_STATUS_REMOVE] = "DELETE FROM statuses WHERE id = ?1",
    [SQL_STATUS_READ] = "SELECT id, finished, due, content FROM statuses WHERE id = ?1",
    [SQL_STATUS_LIST] = "SELECT id, finished, due, content FROM statuses INDEXED BY statuses_due"
                        " WHERE finished = ?1 AND (due, id) > (?2, ?3) AND due <= ?4"
                        " ORDER BY due, id LIMIT ?5",

    [SQL_CORRELATION_ADD] = "INSERT OR IGNORE INTO correlations VALUES (?1, ?2)",
    [SQL_CORRELATION_REMOVE] = "DELETE FROM correlations WHERE key = ?1 AND id = ?2",
    [SQL_CORRELATION_FIND] =
        "SELECT key, id FROM correlations WHERE key BETWEEN ?1 AND ?2 ORDER BY key, id LIMIT ?3",

    [SQL_UNMATCHED_ADD] = "INSERT OR FAIL INTO unmatched VALUES (?1, ?2, ?3)",
    [SQL_UNMATCHED_REMOVE] = "DELETE FROM unmatched WHERE id = ?1",
    [SQL_UNMATCHED_FIND] = "SELECT id, key, content FROM unmatched INDEXED BY unmatched_keys WHERE "
                           "key BETWEEN ?1 AND ?2 ORDER BY key LIMIT ?3",
    [SQL_UNMATCHED_LIST] =
        "SELECT id, key, content FROM unmatched WHERE id > ?1 ORDER BY id LIMIT ?2",

    [SQL_OUTBOX_ADD] = "INSERT OR IGNORE INTO outbox VALUES (?1, ?2, ?3, ?4, ?5)",
    [SQL_OUTBOX_UPDATE] = "UPDATE OR FAIL outbox SET endpoint = ?2, due = ?3, attempts = ?4,"
                          " content = ?5 WHERE id = ?1",
    [SQL_OUTBOX_REMOVE] = "DELETE FROM outbox WHERE id = ?1",
    [SQL_OUTBOX_READ] = "SELECT id, endpoint, due, attempts, content FROM outbox WHERE id = ?1",
    [SQL_OUTBOX_LIST] = "SELECT id, endpoint, due, attempts, content FROM outbox"
                        " INDEXED BY outbox_lanes WHERE endpoint = ?1 AND (due, id) > (?2, ?3)"
                        " ORDER BY due, id LIMIT ?4",

    [SQL_JOURNAL_ADD] = "INSERT OR FAIL INTO journal VALUES (?1, ?2)",
    [SQL_JOURNAL_REMOVE] = "DELETE FROM journal WHERE number = ?1",
    [SQL_JOURNAL_LIST] =
        "SELECT number, entry FROM journal WHERE number > ?1 ORDER BY number LIMIT ?2",

    [SQL_LEDGER_WRITE] = "INSERT OR REPLACE INTO ledger VALUES (?1, ?2, ?3)",
    [SQL_LEDGER_ERASE] = "DELETE FROM ledger WHERE name = ?1",
    [SQL_LEDGER_LIST] = "SELECT name, number, data FROM ledger LIMIT ?1",
};
