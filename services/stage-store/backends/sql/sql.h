/*
 * What the file and postgresql backends share: the stage interfaces in terms of statements on rows
 * of values. tables.h and statements.h declare them, and an engine words each in SQL and runs it.
 */
#pragma once

#include "backends/backend.h"
#include "backends/sql/statements.h"
#include "backends/sql/value.h"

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
    SQL_INSERT, /* takes every column */
    SQL_UPSERT, /* takes every column */
    SQL_UPDATE, /* takes all but the fixed columns */
    SQL_DELETE, /* takes the key */
    SQL_LOOKUP, /* takes many values of the first column, and finds what matches any */
    SQL_LIST,   /* takes the lane, the position to start after, the bound, and the limit */
};

enum {
    SQL_MOST_COLUMNS = 16,
};

/* In the order in which they come in a table. */
enum sql_role {
    ROLE_KEY,
    ROLE_VALUE,
    ROLE_FIXED,
};

/* A table, as tables.h declares it. */
struct sql_layout {
    const char *name;
    bool journalled;
    struct sql_column {
        const char *name; /* NULL after the last */
        char type;        /* enum sql_type */
        enum sql_role role;
    } columns[SQL_MOST_COLUMNS + 1];
};

/* Some columns of one table, by the constants of tables.h. */
struct sql_columns {
    uint8_t items[SQL_MOST_COLUMNS];
    size_t count;
};

struct sql_shape {
    /* What statements.h declares. */
    const char *name;
    enum sql_table table;
    enum sql_kind kind;
    const char *index;           /* that a read uses; NULL for the table's key */
    struct sql_columns lane;     /* a list finds the rows that have given values in these */
    struct sql_columns order;    /* a row's values in these are its position */
    struct sql_columns selected; /* what a read returns; every column unless it is declared */
    bool from_start;             /* the list takes no position */
    bool bounded;                /* the list takes the last value of the first `order` column */
    bool ranged;                 /* the look-up takes key_ranges of the first `order` column */
    struct {
        uint8_t column; /* if not 0, a row is in no lane while this column has the value */
        int64_t value;
    } unlisted;

    /* What follows from that and from the table. */
    struct sql_columns key;                /* the table's, which are a write's first parameters */
    struct sql_columns written;            /* all of a write's parameters */
    char parameters[SQL_MOST_COLUMNS + 1]; /* their types, as a string */
    char results[SQL_MOST_COLUMNS + 1];    /* the types of `selected` */
    size_t parameter_count;
};

extern const struct sql_layout sql_layouts[TABLE_COUNT];
extern const struct sql_shape *const sql_shapes; /* by enum sql_statement */

/* The table's one write of that kind, or SQL_STATEMENT_COUNT if it has none. */
enum sql_statement sql_write_of(enum sql_table table, enum sql_kind kind);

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
