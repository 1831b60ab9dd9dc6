/*
 * The rows of one table that are in the journal and not yet in the database's table. There are few
 * enough to search one by one for a list; a key is found through its first column. Any number of
 * correlations may share that, so they are found by both columns, or by a range in `correlations`.
 *
 * This is not the memory backend's table (memory/table.h), as the two need opposite things:
 *
 * - That holds a whole backlog, so its rows are packed and every list has a sorted index. This
 *   holds a few thousand rows that mostly die within milliseconds, and the journal exists to spare
 *   them the upkeep of indexes. So a row here is only in a hash bucket and in one list.
 * - That rolls back with an undo log. This needs none, as it is rebuilt from the stored journal.
 * - A row here is an array of the values that the journal and the engines take, so it moves into
 *   its table without being converted.
 */
#pragma once

#include "backends/sql/correlation_set.h"
#include "backends/sql/sql.h"

struct journal_row {
    struct journal_row *prev, *next; /* in the order of insertion */
    struct journal_row *next_in_bucket;
    size_t bytes;
    union sql_value values[]; /* the table's columns, and then the bytes that they point at */
};

struct journal_rows {
    const struct sql_shape *shape; /* of the table's INSERT */
    struct journal_row *rows;
    size_t count;
    size_t bytes; /* that the rows point at */
    struct journal_row **buckets;
    struct correlation_set correlations; /* the same rows, if they are that table's */
    size_t time_column; /* if not 0, a column in whose order rows are usually inserted */
    bool out_of_order;  /* some were not */
};

void journal_rows_clear(struct journal_rows *table);
void journal_rows_free(struct journal_rows *table);

/* The first row whose first `count` columns are `values`, after `previous` unless that is NULL. */
struct journal_row *journal_rows_find(const struct journal_rows *table,
                                      const union sql_value *values, size_t count,
                                      const struct journal_row *previous);

/*
 * Runs an INSERT, UPDATE or DELETE, whose parameters are the table's leading columns. False if it
 * has no effect: the key of an INSERT is present, or that of another is absent.
 */
bool journal_rows_apply(struct journal_rows *table, enum sql_kind kind, const union sql_value *row,
                        size_t count);

int sql_value_compare(char type, const union sql_value *a, const union sql_value *b);
