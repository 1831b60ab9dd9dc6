/*
 * The journal, which stands between the stage interfaces and an engine.
 *
 * Most rows die within milliseconds: a message is pending, selected, routed and gone in three
 * commits. Keeping indexes for them was most of what storage cost. So a new row, and every change
 * to it, is appended to the one entry that its transaction adds to the table `journal`. It is also
 * applied to a copy in memory (journal_rows.h), which reads merge with what the engine finds. A row
 * is either in the journal or in its table, never both.
 *
 * At a probe and on closing, the rows that still live are moved into their tables and the
 * journal is emptied, in one transaction. A journal that fills before that is replaced by one that
 * begins with the rows in flight, unless they are many. After a crash or a failed commit the copy
 * is rebuilt from the journal.
 *
 * An entry is a run of operations and a checksum. An operation's head is a byte for the table and
 * one for the kind, as the enums of sql.h number them, and then the statement's parameters: an id
 * is 16 bytes, and an integer or a size is LEB128. The bytes that were given by size follow the
 * head.
 *
 * This is stored, and a migration runs before the journal is replayed, so the columns of a
 * journalled table cannot change: tests/contract/test_journal_format.c fails if they do.
 * What is new goes into a record's content, a note, the ledger or another table.
 *
 * The checksum runs over every head since the journal began, as a wrong head or a missing
 * entry could lose or revive any row: that is a damaged database. It leaves out the bytes, so that
 * a damaged envelope, which has a checksum of its own, costs only its message.
 */
#pragma once

#include "backends/sql/sql.h"

struct journal_bounds {
    /* When it is full. These bound its memory, the time of a list, and the pause of a move. */
    size_t rows; /* of one table */
    size_t bytes;
    int64_t entries;

    /* After this many statuses outlive a journal, the next few journals leave them out. */
    size_t survivors;
    unsigned journals_without_statuses;
};

/* In place of the usual ones, so that a test reaches them with a few messages. */
void journal_set_bounds(struct sql_engine *engine, struct journal_bounds bounds);

/* Lowers the bound in bytes, if it is higher. */
void journal_limit_bytes(struct sql_engine *engine, size_t bytes);

/* As the engine's write and read. */
void journal_write(struct sql_engine *engine, enum sql_statement statement,
                   const union sql_value *row);
struct sql_rows journal_read(struct sql_engine *engine, enum sql_statement statement,
                             struct sql_rows parameters, struct arena *arena);

/*
 * At a probe: moves the journal's rows into their tables, in the present transaction. One that has
 * filled since the last probe is left, as it holds nothing older and its rows are about to die.
 */
void journal_age(struct sql_engine *engine);

/* An engine calls these: first thing in its commit, after any rollback, and before it closes. */
void journal_finish(struct sql_engine *engine);
void journal_forget(struct sql_engine *engine);
void journal_close(struct sql_engine *engine);
