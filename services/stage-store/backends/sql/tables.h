/*
 * Every table and its columns, declared once. A row is an array of values, and a column's constant
 * is its index there. Each engine's migrations create the same columns, in an order of their own.
 *
 * A table's KEY columns come first. Its FIXED ones come last, and an UPDATE leaves them alone.
 * The columns of a JOURNALLED table can never change; journal.h says why.
 */
#pragma once

/* clang-format off */
#define SQL_TABLES(TABLE, COLUMN)                                   \
    TABLE(PENDING, "pending", JOURNALLED,                           \
        COLUMN(PENDING_ID,          "id",          ID,      KEY)    \
        COLUMN(PENDING_PRIORITY,    "priority",    SMALL,   VALUE)  \
        COLUMN(PENDING_UNROUTABLE,  "unroutable",  FLAG,    VALUE)  \
        COLUMN(PENDING_DUE,         "due",         INTEGER, VALUE)  \
        COLUMN(PENDING_EXPIRES_AT,  "expires_at",  INTEGER, FIXED)  \
        COLUMN(PENDING_SENDER,      "sender",      BYTES,   FIXED)  \
        COLUMN(PENDING_ENVELOPE,    "envelope",    BYTES,   FIXED)) \
    TABLE(QUARANTINE, "quarantine", DIRECT,                         \
        COLUMN(QUARANTINE_ID,       "id",          ID,      KEY)    \
        COLUMN(QUARANTINE_ENVELOPE, "envelope",    BYTES,   VALUE)) \
    TABLE(NOTES, "notes", DIRECT,                                   \
        COLUMN(NOTE_KEY,            "key",         BYTES,   KEY)    \
        COLUMN(NOTE_VALUE,          "value",       BYTES,   VALUE)  \
        COLUMN(NOTE_EXPIRES_AT,     "expires_at",  INTEGER, VALUE)) \
    TABLE(ROUTER_QUEUE, "router_queue", JOURNALLED,                 \
        COLUMN(SELECTION_ID,        "id",          ID,      KEY)    \
        COLUMN(SELECTION_PRIORITY,  "priority",    SMALL,   VALUE)) \
    TABLE(ROUTED_WORK, "routed_work", JOURNALLED,                   \
        COLUMN(WORK_ID,             "id",          ID,      KEY)    \
        COLUMN(WORK_SLOT,           "slot",        SMALL,   KEY)    \
        COLUMN(WORK_DESTINATION,    "destination", BYTES,   VALUE)  \
        COLUMN(WORK_POOL,           "pool",        BYTES,   VALUE)  \
        COLUMN(WORK_STATE,          "state",       SMALL,   VALUE)  \
        COLUMN(WORK_PRIORITY,       "priority",    SMALL,   VALUE)  \
        COLUMN(WORK_DUE,            "due",         INTEGER, VALUE)  \
        COLUMN(WORK_GENERATION,     "generation",  SMALL,   VALUE)  \
        COLUMN(WORK_ATTEMPTS,       "attempts",    SMALL,   VALUE)  \
        COLUMN(WORK_RETURNS,        "returns",     SMALL,   VALUE)  \
        COLUMN(WORK_SLOT_COUNT,     "slot_count",  SMALL,   FIXED)  \
        COLUMN(WORK_REPORTS,        "reports",     FLAG,    FIXED)  \
        COLUMN(WORK_ENVELOPE,       "envelope",    BYTES,   FIXED)) \
    TABLE(STATUSES, "statuses", JOURNALLED,                         \
        COLUMN(STATUS_ID,           "id",          ID,      KEY)    \
        COLUMN(STATUS_FINISHED,     "finished",    FLAG,    VALUE)  \
        COLUMN(STATUS_DUE,          "due",         INTEGER, VALUE)  \
        COLUMN(STATUS_CONTENT,      "content",     BYTES,   VALUE)) \
    TABLE(CORRELATIONS, "correlations", JOURNALLED,                 \
        COLUMN(CORRELATION_KEY,     "key",         INTEGER, KEY)    \
        COLUMN(CORRELATION_ID,      "id",          ID,      KEY))   \
    TABLE(UNMATCHED, "unmatched", DIRECT,                           \
        COLUMN(UNMATCHED_ID,        "id",          ID,      KEY)    \
        COLUMN(UNMATCHED_KEY,       "key",         INTEGER, VALUE)  \
        COLUMN(UNMATCHED_CONTENT,   "content",     BYTES,   VALUE)) \
    TABLE(OUTBOX, "outbox", JOURNALLED,                             \
        COLUMN(OUTBOX_ID,           "id",          ID,      KEY)    \
        COLUMN(OUTBOX_ENDPOINT,     "endpoint",    BYTES,   VALUE)  \
        COLUMN(OUTBOX_DUE,          "due",         INTEGER, VALUE)  \
        COLUMN(OUTBOX_ATTEMPTS,     "attempts",    SMALL,   VALUE)  \
        COLUMN(OUTBOX_CONTENT,      "content",     BYTES,   VALUE)) \
    TABLE(LEDGER, "ledger", DIRECT,                                 \
        COLUMN(LEDGER_NAME,         "name",        BYTES,   KEY)    \
        COLUMN(LEDGER_NUMBER,       "number",      INTEGER, VALUE)  \
        COLUMN(LEDGER_DATA,         "data",        BYTES,   VALUE)) \
    TABLE(JOURNAL, "journal", DIRECT,                               \
        COLUMN(JOURNAL_NUMBER,      "number",      INTEGER, KEY)    \
        COLUMN(JOURNAL_ENTRY,       "entry",       BYTES,   VALUE))

#define COLUMN_CONSTANT(constant, name, type, role) constant,
#define COLUMN_CONSTANTS(table, name, path, ...) enum { __VA_ARGS__ };
SQL_TABLES(COLUMN_CONSTANTS, COLUMN_CONSTANT)
#undef COLUMN_CONSTANTS
#undef COLUMN_CONSTANT
/* clang-format on */
