/*
 * What the file and postgresql backends share: the stage interfaces in terms of statements on rows
 * of values. An engine supplies each statement's text, and runs it.
 */
#pragma once

#include "backends/backend.h"

/* The numbers of these two enums are stored in the journal. */
enum sql_table {
    TABLE_PENDING,
    TABLE_QUARANTINE,
    TABLE_NOTES,
    TABLE_ROUTER_QUEUE,
    TABLE_ROUTED_WORK,
    TABLE_STATUSES,
    TABLE_CORRELATIONS,
    TABLE_UNMATCHED,
    TABLE_OUTBOX,
    TABLE_LEDGER,
    TABLE_JOURNAL,
    TABLE_COUNT,
};

enum sql_kind {
    SQL_INSERT,
    SQL_UPSERT,
    SQL_UPDATE,
    SQL_DELETE,
    SQL_LOOKUP, /* takes many rows, each a key or a key_range, and finds what matches any */
    SQL_LIST,   /* takes one row */
};

/*
 * Every statement: its name, table and kind, how many leading parameters are the key of the row
 * that it writes, and the types of its parameters and of its result's columns, a letter each:
 *
 *   d  a message id      i  a 64-bit integer      s  a small integer (32 bits, unsigned)
 *   f  a flag            b  bytes
 *
 * Each stage's file in this folder shows what the columns are. A list's last parameter is its
 * limit.
 */
/* clang-format off */
#define SQL_STATEMENTS(X)                                                          \
    X(PENDING_ADMIT,          PENDING,      INSERT, 1, "dsfiibb",     "")            \
    X(PENDING_READ,           PENDING,      LOOKUP, 0, "d",           "dsfiibb")     \
    X(PENDING_DEFER,          PENDING,      UPDATE, 1, "dsfi",        "")            \
    X(PENDING_COMPLETE,       PENDING,      DELETE, 1, "d",           "")            \
    X(PENDING_LIST_SCHEDULED, PENDING,      LIST,   0, "sfidi",       "id")          \
    X(PENDING_LIST_EXPIRED,   PENDING,      LIST,   0, "idii",        "id")          \
    X(PENDING_LIST,           PENDING,      LIST,   0, "di",          "d")           \
    X(QUARANTINE_ADD,         QUARANTINE,   UPSERT, 1, "db",          "")            \
    X(NOTE_WRITE,             NOTES,        UPSERT, 1, "bbi",         "")            \
    X(NOTE_READ,              NOTES,        LOOKUP, 0, "b",           "bbi")         \
    X(NOTE_REMOVE,            NOTES,        DELETE, 1, "b",           "")            \
    X(NOTE_LIST_EXPIRED,      NOTES,        LIST,   0, "ii",          "b")           \
    X(NOTE_LIST,              NOTES,        LIST,   0, "bi",          "bbi")         \
    X(SELECTION_ADD,          ROUTER_QUEUE, INSERT, 1, "ds",          "")            \
    X(SELECTION_LIST,         ROUTER_QUEUE, LIST,   0, "di",          "ds")          \
    X(SELECTION_REMOVE,       ROUTER_QUEUE, DELETE, 1, "d",           "")            \
    X(WORK_RECORD,            ROUTED_WORK,  INSERT, 2, "dsbbssissssfb", "")          \
    X(WORK_READ,              ROUTED_WORK,  LOOKUP, 0, "d",           "dsbbssissssfb") \
    X(WORK_LIST,              ROUTED_WORK,  LIST,   0, "bbssidsi",    "dsbbssissssfb") \
    X(WORK_TRANSFER,          ROUTED_WORK,  UPDATE, 2, "dsbbssisss",  "")            \
    X(WORK_COMPLETE,          ROUTED_WORK,  DELETE, 2, "ds",          "")            \
    X(STATUS_ADD,             STATUSES,     INSERT, 1, "dfib",        "")            \
    X(STATUS_UPDATE,          STATUSES,     UPDATE, 1, "dfib",        "")            \
    X(STATUS_REMOVE,          STATUSES,     DELETE, 1, "d",           "")            \
    X(STATUS_READ,            STATUSES,     LOOKUP, 0, "d",           "dfib")        \
    X(STATUS_LIST,            STATUSES,     LIST,   0, "fidii",       "dfib")        \
    X(CORRELATION_ADD,        CORRELATIONS, INSERT, 2, "id",          "")            \
    X(CORRELATION_REMOVE,     CORRELATIONS, DELETE, 2, "id",          "")            \
    X(CORRELATION_FIND,       CORRELATIONS, LOOKUP, 0, "iii",         "id")          \
    X(UNMATCHED_ADD,          UNMATCHED,    INSERT, 1, "dib",         "")            \
    X(UNMATCHED_REMOVE,       UNMATCHED,    DELETE, 1, "d",           "")            \
    X(UNMATCHED_FIND,         UNMATCHED,    LOOKUP, 0, "iii",         "dib")         \
    X(UNMATCHED_LIST,         UNMATCHED,    LIST,   0, "di",          "dib")         \
    X(OUTBOX_ADD,             OUTBOX,       INSERT, 1, "dbisb",       "")            \
    X(OUTBOX_UPDATE,          OUTBOX,       UPDATE, 1, "dbisb",       "")            \
    X(OUTBOX_REMOVE,          OUTBOX,       DELETE, 1, "d",           "")            \
    X(OUTBOX_READ,            OUTBOX,       LOOKUP, 0, "d",           "dbisb")       \
    X(OUTBOX_LIST,            OUTBOX,       LIST,   0, "bidi",        "dbisb")       \
    X(JOURNAL_ADD,            JOURNAL,      INSERT, 1, "ib",          "")            \
    X(JOURNAL_REMOVE,         JOURNAL,      DELETE, 1, "i",           "")            \
    X(JOURNAL_LIST,           JOURNAL,      LIST,   0, "ii",          "ib")          \
    X(LEDGER_WRITE,           LEDGER,       UPSERT, 1, "bib",         "")            \
    X(LEDGER_ERASE,           LEDGER,       DELETE, 1, "b",           "")            \
    X(LEDGER_LIST,            LEDGER,       LIST,   0, "i",           "bib")

enum sql_statement {
#define SQL_STATEMENT_CONSTANT(name, table, kind, key_size, parameters, results) SQL_##name,
    SQL_STATEMENTS(SQL_STATEMENT_CONSTANT)
#undef SQL_STATEMENT_CONSTANT
    SQL_STATEMENT_COUNT
};
/* clang-format on */

struct sql_shape {
    const char *name;
    enum sql_table table;
    enum sql_kind kind;
    size_t key_size;
    const char *parameters;
    const char *results;
};

extern const struct sql_shape sql_shapes[SQL_STATEMENT_COUNT];

/* The shape says which member counts. There are no NULLs: unset bytes are stored as empty. */
union sql_value {
    int64_t integer; /* i, s and f */
    struct message_id id;
    struct bytes bytes;
};

/* Row after row, each as wide as its statement's parameters or results. */
struct sql_rows {
    union sql_value *values;
    size_t count;
};

/* The start of an engine's state. Neither function is called once the transaction has failed. */
struct sql_engine {
    struct backend backend;
    struct sql_journal *journal;
    void (*write)(struct sql_engine *engine, enum sql_statement statement,
                  const union sql_value *row);

    /* The result and its bytes are in `arena`. */
    struct sql_rows (*read)(struct sql_engine *engine, enum sql_statement statement,
                            struct sql_rows parameters, struct arena *arena);
};

extern const struct pending_interface sql_pending;
extern const struct router_queue_interface sql_router_queue;
extern const struct routed_work_interface sql_routed_work;
extern const struct receipts_interface sql_receipts;
extern const struct ledger_interface sql_ledger;
