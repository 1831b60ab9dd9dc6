/*
 * Every statement: its name, its table and its kind. A read adds the fields of `struct sql_shape`
 * that say what it finds. The types, both engines' SQL and the journal's merge follow from this.
 */
#pragma once

/* clang-format off */
#define SQL_STATEMENTS(X)                                                                         \
    X(PENDING_ADMIT,          PENDING,      INSERT)                                               \
    X(PENDING_READ,           PENDING,      LOOKUP)                                               \
    X(PENDING_DEFER,          PENDING,      UPDATE)                                               \
    X(PENDING_COMPLETE,       PENDING,      DELETE)                                               \
    X(PENDING_LIST_SCHEDULED, PENDING,      LIST, .index = "pending_schedule",                    \
      .lane = COLUMNS(PENDING_PRIORITY, PENDING_UNROUTABLE), .unlisted = {PENDING_DUE, 0},        \
      .order = COLUMNS(PENDING_DUE, PENDING_ID), .selected = COLUMNS(PENDING_DUE, PENDING_ID))    \
    X(PENDING_LIST_EXPIRED,   PENDING,      LIST, .index = "pending_expiry",                      \
      .order = COLUMNS(PENDING_EXPIRES_AT, PENDING_ID), .bounded = true,                          \
      .selected = COLUMNS(PENDING_EXPIRES_AT, PENDING_ID))                                        \
    X(PENDING_LIST,           PENDING,      LIST, .order = COLUMNS(PENDING_ID),                   \
      .selected = COLUMNS(PENDING_ID))                                                            \
    X(QUARANTINE_ADD,         QUARANTINE,   UPSERT)                                               \
    X(NOTE_WRITE,             NOTES,        UPSERT)                                               \
    X(NOTE_READ,              NOTES,        LOOKUP)                                               \
    X(NOTE_REMOVE,            NOTES,        DELETE)                                               \
    X(NOTE_LIST_EXPIRED,      NOTES,        LIST, .index = "notes_expiry", .from_start = true,    \
      .order = COLUMNS(NOTE_EXPIRES_AT), .bounded = true, .selected = COLUMNS(NOTE_KEY))          \
    X(NOTE_LIST,              NOTES,        LIST, .order = COLUMNS(NOTE_KEY))                     \
    X(SELECTION_ADD,          ROUTER_QUEUE, INSERT)                                               \
    X(SELECTION_LIST,         ROUTER_QUEUE, LIST, .order = COLUMNS(SELECTION_ID))                 \
    X(SELECTION_REMOVE,       ROUTER_QUEUE, DELETE)                                               \
    X(WORK_RECORD,            ROUTED_WORK,  INSERT)                                               \
    X(WORK_READ,              ROUTED_WORK,  LOOKUP)                                               \
    X(WORK_LIST,              ROUTED_WORK,  LIST, .index = "routed_work_lanes",                   \
      .lane = COLUMNS(WORK_DESTINATION, WORK_POOL, WORK_STATE, WORK_PRIORITY),                    \
      .unlisted = {WORK_STATE, WORK_TERMINAL}, .order = COLUMNS(WORK_DUE, WORK_ID, WORK_SLOT))    \
    X(WORK_TRANSFER,          ROUTED_WORK,  UPDATE)                                               \
    X(WORK_COMPLETE,          ROUTED_WORK,  DELETE)                                               \
    X(STATUS_ADD,             STATUSES,     INSERT)                                               \
    X(STATUS_UPDATE,          STATUSES,     UPDATE)                                               \
    X(STATUS_REMOVE,          STATUSES,     DELETE)                                               \
    X(STATUS_READ,            STATUSES,     LOOKUP)                                               \
    X(STATUS_LIST,            STATUSES,     LIST, .index = "statuses_due",                        \
      .lane = COLUMNS(STATUS_FINISHED), .order = COLUMNS(STATUS_DUE, STATUS_ID), .bounded = true) \
    X(CORRELATION_ADD,        CORRELATIONS, INSERT)                                               \
    X(CORRELATION_REMOVE,     CORRELATIONS, DELETE)                                               \
    X(CORRELATION_FIND,       CORRELATIONS, LOOKUP, .ranged = true,                               \
      .order = COLUMNS(CORRELATION_KEY, CORRELATION_ID))                                          \
    X(UNMATCHED_ADD,          UNMATCHED,    INSERT)                                               \
    X(UNMATCHED_REMOVE,       UNMATCHED,    DELETE)                                               \
    X(UNMATCHED_FIND,         UNMATCHED,    LOOKUP, .ranged = true, .index = "unmatched_keys",    \
      .order = COLUMNS(UNMATCHED_KEY))                                                            \
    X(UNMATCHED_LIST,         UNMATCHED,    LIST, .order = COLUMNS(UNMATCHED_ID))                 \
    X(OUTBOX_ADD,             OUTBOX,       INSERT)                                               \
    X(OUTBOX_UPDATE,          OUTBOX,       UPDATE)                                               \
    X(OUTBOX_REMOVE,          OUTBOX,       DELETE)                                               \
    X(OUTBOX_READ,            OUTBOX,       LOOKUP)                                               \
    X(OUTBOX_LIST,            OUTBOX,       LIST, .index = "outbox_lanes",                        \
      .lane = COLUMNS(OUTBOX_ENDPOINT), .order = COLUMNS(OUTBOX_DUE, OUTBOX_ID))                  \
    X(JOURNAL_ADD,            JOURNAL,      INSERT)                                               \
    X(JOURNAL_REMOVE,         JOURNAL,      DELETE)                                               \
    X(JOURNAL_LIST,           JOURNAL,      LIST, .order = COLUMNS(JOURNAL_NUMBER))               \
    X(LEDGER_WRITE,           LEDGER,       UPSERT)                                               \
    X(LEDGER_ERASE,           LEDGER,       DELETE)                                               \
    X(LEDGER_LIST,            LEDGER,       LIST,                                                 \
      .order = COLUMNS(LEDGER_NAME), .from_start = true)

enum sql_statement {
#define STATEMENT_CONSTANT(name, ...) SQL_##name,
    SQL_STATEMENTS(STATEMENT_CONSTANT)
#undef STATEMENT_CONSTANT
    SQL_STATEMENT_COUNT
};
/* clang-format on */
